"""What the explorer, the selector and the inspector share: from clusters to a deliverable."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from ksil_core import Dataset, SavedClustering, checks
from ksil_core.arrays import Matrix
from ksil_core.data.sources import table_of
from ksil_core.describing.copies import copies_of
from ksil_core.describing.portraits import portraits
from ksil_core.parallel import Workers
from ksil_core.saving.saved import saved_from
from ksil_core.scoring import given_labels as reading
from ksil_core.selection.stability import Stability, stability
from ksil_core.steps import Steps, stage
from ksil_viz.geometry.projection import Projection
from ksil_viz.study import maps, names, snippets
from ksil_viz.study.account import Account, Steadiness
from ksil_viz.study.clustering import Clustering
from ksil_viz.study.result import Result, Stage
from ksil_viz.study.setting import (
    EDIT,
    Control,
    Options,
    Pairs,
    Setting,
    Values,
    anything,
    labelled,
)
from ksil_viz.study.study import Results, Work
from ksil_viz.study.table import Rows
from ksil_viz.study.tabular import TableSettings, TableStudy, preparing

PREPARING = ("features", "scale", "missing", "column_weights", "hover", "about")
MEASURES = ("cluster", "silhouette", "weight")  # what the page can colour by with no column
COMPANY = "company"
PLACED = ("projection", "x", "y", "color_by", "cluster")  # beside the scatter, or in the cards


def color_by(*measures: str) -> Any:
    """Declare what the points' colour shows: the cluster, some measures, or any column."""

    def options(study: "DescribedStudy[Any]", settings: Any) -> Options:
        refitted = [COMPANY] if study.has_model(settings) else []
        own = ["cluster", "silhouette", *measures, *refitted]
        return labelled(*dict.fromkeys([*own, *study.listed_columns(settings), settings.color_by]))

    control = Control("select", "colour", "What the points' colour shows", page_only=True)
    return Setting("cluster", control, anything, options).field()


def _clusters(study: "DescribedStudy[Any]", settings: Any) -> Options:
    given = dict(settings.names)
    by_name = {given.get(each, str(each)): each for each in study.labels(settings)[::-1]}
    return [(None, "all"), *((label, name) for name, label in reversed(by_name.items()))]


def _projections(study: "DescribedStudy[Any]", settings: Any) -> Options:
    own = study.embedding is not None
    return [(name, title) for name, title in maps.TITLES.items() if own or name != "embedding"]


@dataclass(frozen=True)
class DescribedSettings(TableSettings):
    """The names, the focus and the map."""

    after_fit = (
        *TableSettings.after_fit,
        "names",
        "anchors",
        "renamed",
        "cluster",
        "projection",
        "follows_best",
    )

    names: Pairs = Setting(
        Pairs(),
        Control(EDIT, "Names", "Each cluster's name, by label"),
        names.read_names,
        by_label=True,
    ).field()
    anchors: tuple[Any, ...] = ()  # the rows that names were given to, the latest first
    renamed: bool = False  # `names` is new, and has no anchor yet
    cluster: Any = Setting(
        None,
        Control("select", "Focus", "One cluster in every panel", page_only=True),
        anything,
        _clusters,
    ).field()
    projection: str = Setting(
        "pca", Control("select", "Map", "The plane that rows are drawn in"), options=_projections
    ).field()
    color_by: Any = color_by()
    follows_best: bool = False  # of several candidates, until one is picked or its clusters named

    def page_only(self) -> Values:
        """The focus is the page's own affair, unless the map follows it."""
        values = super().page_only()
        if self.projection == "neighbour":
            del values["cluster"]
        return values


S = TypeVar("S", bound=DescribedSettings)


class DescribedStudy(TableStudy[S]):
    """Names, maps, describes and saves whatever clusters a subclass finds."""

    edits = ("names", "anchors", "renamed", "excluded")
    looks: ClassVar[tuple[str, ...]] = ("x", "y", "cluster", "names")
    labelings: Sequence[Any] = ()  # labels given beside the table, which no trait may be made of
    classes: Any = None

    def __init__(self, data: Any, defaults: S, given: Values) -> None:
        given = preparing(data, given)
        self.embedding = given.pop("embedding", None)
        self._picking = given.get("features") is None and not isinstance(data, Dataset)
        defaults = defaults if self.embedding is None else replace(defaults, projection="embedding")
        # What is given beside the table is lined up once, and before any row is excluded here.
        first = {name: given.pop(name) for name in PREPARING if name in given}
        super().__init__(data, defaults, preparing(data, first))
        self.line_up(data)
        self.settings = self.changed(self.settings, given)

    def reserve(self) -> tuple[Any, ...]:
        """Keep the columns that hold labels, classes or coordinates out of the features."""
        source = self.table.source
        named = [each for each in self.labelings if pd.api.types.is_scalar(each)]
        self._untold = reading.reserved_columns(source, True, named, self.embedding)
        labelings = [*self.labelings, self.classes]
        return reading.reserved_columns(source, self._picking, labelings, self.embedding)

    def line_up(self, data: Any) -> None:
        """Copy what was given beside the table, in the order of its rows."""
        if self.embedding is not None:
            dataset = self.rows(self.settings).dataset
            self._coordinates = reading.coordinates_of(self.embedding, self.table.source, dataset)
            is_named = isinstance(self.embedding, str) or reading.is_names(self.embedding)
            self.embedding = self.embedding if is_named else self._coordinates[0]

    def labels(self, settings: S) -> list[Any]:
        """List the clusters' labels, without clustering."""
        return list(range(settings.values()["n_clusters"]))

    def changed(self, settings: S, changes: Values) -> S:
        """Check the focus and the colour last, since other changes decide what they can be."""
        if "names" in changes:  # these replace the names that are shown, and {} the lapsed too
            clears = not is_list_like(changes["names"]) or len(changes["names"]) == 0
            lapsed = () if clears else names.without(settings.anchors, settings.names)
            settings = replace(settings, anchors=lapsed, renamed=True)
        settings = super().changed(settings, changes)
        if "color_by" in changes:
            offered = settings.declared()["color_by"].offered(
                self, replace(settings, color_by=None)
            )
            if changes["color_by"] not in [value for value, _ in offered[:-1]]:
                self.check_column(changes["color_by"], "color_by")
        if changes.get("cluster") is None:
            return settings
        labels = self.labels(settings)
        known = {**{name: label for label, name in settings.names}, **{e: e for e in labels}}
        if not pd.api.types.is_hashable(settings.cluster) or settings.cluster not in known:
            checks.refuse("cluster", f"one of {[None, *labels[:20]]}", settings.cluster)
        return replace(settings, cluster=known[settings.cluster])

    def implied(self, changes: Values, settings: S) -> Values:
        """An axis needs the plane that has axes, and a focus needs its cluster."""
        implied = super().implied(changes, settings)
        if "projection" not in changes and any(changes.get(axis) is not None for axis in "xy"):
            implied["projection"] = "pca"
        if "cluster" not in changes and not self.keeps_focus(changes, settings):
            implied["cluster"] = None
        return implied

    def keeps_focus(self, changes: Values, settings: S) -> bool:
        """A refit numbers the clusters afresh, so the focus lapses."""
        return set(changes) <= {*settings.after_fit, *settings.page_only()}

    def restored(self, settings: S, edits: Values) -> S:
        """Put earlier edits back, with all that follows from them."""
        rows = {} if edits["excluded"] == settings.excluded else {"excluded": edits["excluded"]}
        return replace(self.changed(settings, rows), **edits)

    def can_preview(self, settings: S) -> bool:
        """New names go by the final result's labels, which a preview's are not."""
        return not (settings.names and settings.renamed)

    def edited(
        self, found: Clustering, settings: S, workers: Workers
    ) -> Steps[tuple[S, Clustering]]:
        """Give the names to the clusters that are mostly the rows that were named."""
        anchors = settings.anchors
        if settings.names and settings.renamed:
            anchors = (names.Anchor.of(found, settings.names), *anchors)
        given = names.names_in(found, anchors)
        follows_best = settings.follows_best and not anchors
        settings = replace(
            settings, names=given, anchors=anchors, renamed=False, follows_best=follows_best
        )
        if not given:
            return settings, found
        making = found.rows.memo.steps((found, given), lambda: names.named(found, given, workers))
        return settings, (yield from making)

    def plane(self, clustering: Clustering, settings: S) -> Projection:
        """Give the map that is asked for, or PCA while that is being worked out."""
        rows, kind = clustering.rows, settings.projection
        if kind == "pca":
            return super().plane(clustering, settings)
        if kind == "embedding":
            return rows.memo.get(
                (kind, self), lambda: maps.embedded(rows.whole, *self._coordinates)
            )
        space = self.space(rows, settings)
        if kind == "tsne":
            pca = super().plane(clustering, replace(settings, x=None, y=None))
            waiting = rows.memo.get((kind, pca), lambda: replace(pca, note=maps.WAITING))
            return rows.memo.find((kind, space)) or waiting
        if kind == "separating":
            return rows.memo.get((kind, clustering), lambda: maps.separating(space, clustering))
        focus = names.focus_in(clustering, settings.cluster)
        code = int(clustering.answer.means.argmin()) if focus is None else focus
        return rows.memo.get(
            (kind, clustering, code), lambda: maps.toward_neighbour(space, clustering, code)
        )

    def result_on(self, rows: Rows, settings: S, workers: Workers, stage: Stage) -> Steps[Result]:
        """Add what is known of the clusters already, so that a new name or axis hides nothing."""
        result = yield from super().result_on(rows, settings, workers, stage)
        account, steadiness = (
            rows.memo.find(self._known(k, result)) for k in (Account, Steadiness)
        )
        is_mapped = stage == Stage.FINAL and result.scene.projection.note != maps.WAITING
        stage = Stage.MAPPED if is_mapped else stage
        return replace(result, stage=stage, account=account, steadiness=steadiness)

    def _known(self, kind: type, result: Result) -> Any:
        shown = result.settings.exported and kind is Account
        return kind, self, result.found, names.groups_of(result.clustering).tobytes(), shown

    def later(self) -> dict[Stage, Work]:
        """Draw a slow map first, then describe the clusters, and test them last."""
        own = {Stage.MAPPED: self._map, Stage.DESCRIBED: self._describe, Stage.TESTED: self._test}
        return super().later() | own

    def awaited(self, settings: S) -> Stage:
        """Wait for t-SNE too."""
        return Stage.MAPPED if settings.projection == "tsne" else Stage.FINAL

    def _map(self, result: Result, workers: Workers) -> Results:
        clustering, settings = result.clustering, result.settings
        if settings.projection == "tsne":
            space, memo = self.space(clustering.rows, settings), clustering.rows.memo
            # Held here, since it takes long to make and a refit does not change it.
            self._tsne = yield from memo.steps(
                ("tsne", space), lambda: maps.tsne(space, clustering)
            )
            yield replace(result, scene=self.scene(clustering, settings))

    def _describe(self, result: Result, workers: Workers) -> Results:
        clustering, dataset = result.clustering, result.dataset

        def make() -> Steps[Account]:
            report = yield from stage(clustering.scoring_at(clustering.best, workers), 0, 0.5)
            copies = copies_of(result.found.labels, table_of(self.table.source))
            making = portraits(
                dataset,
                self.table.source,
                report.labeling.codes,
                report.neighbors,
                len(report.means),
                skipped=[*self._untold, *copies],
                only=self._told(result),
            )
            return Account((yield from stage(making, 0.5, 1)), report)

        account = yield from clustering.rows.memo.steps(self._known(Account, result), make)
        yield replace(result, account=account)

    def _told(self, result: Result) -> list[Any] | None:
        """Name the only columns that traits may be made of, if there is such a limit."""
        source, exported = self.table.source, result.settings.exported
        if result.clustering.answer.metric == "precomputed":
            return list(self.hovered(result) if exported else table_of(source))
        return [*result.dataset.columns, *self.hovered(result)] if exported else None

    def _test(self, result: Result, workers: Workers) -> Results:
        def make() -> Steps[Steadiness]:
            try:
                return Steadiness((yield from self.tested(result, workers)))
            except ValueError as error:
                return Steadiness(None, str(error))

        if self.has_model(result.settings):
            memo, key = result.found.rows.memo, self._known(Steadiness, result)
            yield replace(result, steadiness=(yield from memo.steps(key, make)))

    def tested(self, result: Result, workers: Workers) -> Steps[Stability]:
        """Work out each cluster's stability."""
        return refitting(result, result.found.model, result.dataset.X, workers)

    def saved(self, result: Result, **more: Any) -> SavedClustering:
        """Give a result as centres and names, which can label new rows."""
        found, settings = result.found, result.settings
        unfitted = {*settings.after_fit, *settings.page_only()}
        values = {
            name: value
            for name, value in settings.controlled().items()
            if name not in unfitted and isinstance(value, str | int | float)
        }
        return saved_from(
            result.dataset,
            found.labels,
            names=dict(settings.names),
            settings={"widget": self.widget, **values},
            source=self.table.source,
            centers=found.answer.centers,
            **{"model": found.model, "spherical": self.is_spherical(settings), **more},
        )

    def placing_lines(self, result: Result) -> list[str]:
        """Write what follows a fit: the line for rows without a direction, and the names."""
        unplaced = ["labels = labels.convert_dtypes().mask(labels == -1)  # all-zero rows"]
        return unplaced * bool(result.found.answer.codes.min() < 0) + self.naming_lines(result)

    def naming_lines(self, result: Result, labels: str = "labels") -> list[str]:
        """Write the line that turns the labels into names, if there are any."""
        if not isinstance(result.clustering, names.Named):
            return []
        return [f"labels = {labels}.map({snippets.literal(result.clustering.mapping)})"]

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Name the embedding, and the map wherever another would be implied."""
        settings, source = result.settings, self.table.source
        if self.embedding is not None or {"x", "y"} & set(named):
            named = {**named, "projection": settings.projection}
        positional, written = super().arguments(result, named)
        if "color_by" in named:
            written["color_by"] = snippets.column(settings.color_by, source)
        if isinstance(self.embedding, np.ndarray):
            written["embedding"] = "embedding"
        elif self.embedding is not None:
            is_key = isinstance(self.embedding, str)
            written["embedding"] = (snippets.column if is_key else snippets.columns)(
                self.embedding, source
            )
        return positional, written


def refitting(result: Result, model: Any, X: Matrix, workers: Workers) -> Steps[Stability]:
    """Test a result's clusters, merged as they are shown, by refits of a model to its rows."""
    groups = names.groups_of(result.clustering)
    merged = groups if groups.max() + 1 < len(groups) else None
    return stability(X, result.found.answer.codes, len(groups), model, workers, merged=merged)
