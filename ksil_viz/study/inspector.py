"""The inspector's study: the silhouettes of labels from anywhere, and which of several is best."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ksil_core import Dataset, SavedClustering, prepare
from ksil_core.data.labels import Labeling
from ksil_core.data.named import NamedMatrix
from ksil_core.data.sources import has_index
from ksil_core.parallel import SERIAL, Workers
from ksil_core.scoring import given_labels as reading
from ksil_core.scoring.diagnosis import Comparison, agreement, cross_table
from ksil_core.scoring.model_labels import last_step, not_these_rows, seen_by
from ksil_core.scoring.silhouette import Method
from ksil_core.selection.estimators import fit_labels, is_unfitted, seeded
from ksil_core.selection.ranking import Ranking
from ksil_core.selection.stability import Stability
from ksil_core.steps import Steps, finish, stage
from ksil_core.wording import quoted
from ksil_viz.study import snippets
from ksil_viz.study.clustering import Scored
from ksil_viz.study.described import PLACED, DescribedSettings, DescribedStudy, refitting
from ksil_viz.study.labelled import Labelled
from ksil_viz.study.result import Result, Stage
from ksil_viz.study.setting import Control, Setting, Values, anything, labelled
from ksil_viz.study.standings import Standings, completed
from ksil_viz.study.study import Results
from ksil_viz.study.table import Rows
from ksil_viz.study.tabular import preparing

METRICS = ("euclidean", "cosine", "manhattan", "chebyshev", "correlation", "sqeuclidean")
SAME_FIT = 0.8  # the ARI of a model's labels with those of a refit to the same rows
SCORING = {"noise_label": -1, "approximation": "auto", "p": None}


@dataclass(frozen=True)
class InspectorSettings(DescribedSettings):
    """The settings of `SilhouetteInspector`."""

    labeling: Any = Setting(
        None,
        Control("select", "Labels", "The clustering shown"),
        options=lambda study, _: labelled(*study.given),
    ).field()
    metric: Any = Setting(
        "euclidean",
        Control("select", "Distance", "How far apart rows are"),
        anything,
        lambda _, settings: labelled(*dict.fromkeys([*METRICS, settings.metric])),
    ).field()


class InspectorStudy(DescribedStudy[InspectorSettings]):
    """Scores one labeling. With several, its extras are their `Standings`."""

    settings_type = InspectorSettings
    widget, entry, title = "SilhouetteInspector", "inspector", "Silhouette inspector"
    question = "Which clusters and rows are weak, and why?"
    placed = (*PLACED, "labeling")
    looks = (*DescribedStudy.looks, "labeling")
    fits = False

    def __init__(self, data: Any, labels: Any, *, compare: Any = None, **given: Any) -> None:
        self.several = isinstance(labels, Mapping)
        self.given = dict(labels) if self.several else {"labels": labels}
        if not self.given:
            raise ValueError("labels is an empty dict. Give at least one labeling.")
        self.shown = (*["labeling"] * self.several, "cluster", "metric", "scale")
        self._options = {name: given.pop(name, default) for name, default in SCORING.items()}
        self.labelings, self.classes = list(self.given.values()), compare
        self._models = self.labelings if all(map(reading.is_model, self.labelings)) else []
        self._identity = object()
        sweeps = self.several and any(map(is_unfitted, self.labelings))
        defaults = InspectorSettings(labeling=next(iter(self.given)), follows_best=sweeps)
        super().__init__(data, defaults, {"scale": "none", **preparing(data, given)})
        if self.several and not sweeps and "labeling" not in given:
            self.settings = replace(self.settings, labeling=self._first_usable(self.settings))

    def line_up(self, data: Any) -> None:
        """Read the labels with the first dataset: a later one may keep other rows or columns."""
        super().line_up(data)
        dataset, source = self.rows(self.settings).dataset, self.table.source
        own = getattr(data, "source", data)
        indexed = has_index(own) or isinstance(own, pd.Series) or isinstance(source, NamedMatrix)

        def read(name: Any, each: Any) -> Any:
            if is_unfitted(each):
                return seeded(each, 0, keep_own=True)
            with self._naming(name):
                given = reading.labels_of(each, source, dataset, indexed)
            return Labelled(given, source, self._options["noise_label"])

        self.given = {name: read(name, each) for name, each in self.given.items()}
        self.labelings = ()
        if self.classes is not None:
            self.classes = reading.labels_of(self.classes, source, dataset, indexed)

    def models(self, settings: InspectorSettings) -> Sequence[Any]:
        """Plain labels may have come from any column."""
        return self._models

    @property
    def identity(self) -> Any:
        """Its labels are its own, so it shares no clustering."""
        return self._identity

    def ranking(self, settings: InspectorSettings) -> Ranking:
        """Give the comparison of all the labelings, which may have work left to do."""
        rows = self.rows(settings)

        def make() -> Ranking:
            return Ranking(
                rows.whole,
                {name: e.given if isinstance(e, Labelled) else e for name, e in self.given.items()},
                source=self.table.source,
                classes=self.classes,
                method=self._method(settings),
                noise_label=self._options["noise_label"],
            )

        # The study holds the latest, so that its fits are never lost to other work.
        self._latest = ranking = rows.memo.get((Ranking, self, settings.metric), make)
        return ranking

    def _method(self, settings: InspectorSettings) -> Method:
        metric, p = settings.metric, self._options["p"]
        options = {"p": p} if p is not None and metric == "minkowski" else {}
        return Method(metric, self._options["approximation"], options=options)

    def labelled(self, settings: InspectorSettings, workers: Workers = SERIAL) -> Steps[Labelled]:
        """Give the labels that are shown, after a fit if they are an estimator's."""
        if isinstance(found := self.given[settings.labeling], Labelled):
            return found
        given = yield from self.ranking(settings).labels_of(settings.labeling, workers)
        return self.rows(settings).memo.get(
            given, lambda: Labelled(given, self.table.source, self._options["noise_label"])
        )

    def _labeling(self, rows: Rows, settings: InspectorSettings) -> Labeling:
        with self._naming(settings.labeling):
            return finish(self.labelled(settings)).labeling(rows)

    @contextmanager
    def _naming(self, labeling: Any) -> Iterator[None]:
        """Say in any error which labeling it is about."""
        try:
            yield
        except ValueError as error:
            name = f"Labeling {quoted(labeling)}: " if self.several else ""
            raise ValueError(f"{name}{error}") from None

    def _first_usable(self, settings: InspectorSettings) -> Any:
        """Name the labeling that is asked for or, if it has no silhouettes, the first that has."""
        for name in dict.fromkeys([settings.labeling, *self.given]):
            with suppress(ValueError):
                self.labels(replace(settings, labeling=name))
                return name
        return settings.labeling

    def labels(self, settings: InspectorSettings) -> list[Any]:
        """List the labels of the labeling that is shown."""
        return self._labeling(self.rows(settings), settings).names.tolist()

    def has_model(self, settings: InspectorSettings) -> bool:
        """Tell whether the labels that are shown come from a model."""
        found = self.given[settings.labeling]
        return not isinstance(found, Labelled) or found.given.model is not None

    def implied(self, changes: Values, settings: InspectorSettings) -> Values:
        """A labeling that is picked stays."""
        picked = {"follows_best": False} if "labeling" in changes else {}
        return {**super().implied(changes, settings), **picked}

    def keeps_focus(self, changes: Values, settings: InspectorSettings) -> bool:
        """Given labels keep the focus for as long as its cluster has a row."""
        if settings.cluster is None or not isinstance(self.given[settings.labeling], Labelled):
            return super().keeps_focus(changes, settings)
        try:
            return "labeling" not in changes and settings.cluster in self.labels(settings)
        except ValueError:  # computing will show it
            return True

    def results(self, settings: InspectorSettings, workers: Workers, previews: bool) -> Results:
        """Rank first if the best is to be shown, with a look at one labeling meanwhile."""
        if settings.follows_best:
            whole, look = self.rows(settings), None
            settings = self.as_prepared(settings, whole.dataset)
            ranking = self.ranking(settings)
            if previews and not ranking.done:
                settings = replace(settings, labeling=self._first_usable(settings))
                yield (look := (yield from self.first_look(whole, settings, workers)))
            yield from _ranking(ranking, look, workers)
            best = replace(settings, labeling=ranking.table().index[0])
            settings = replace(settings, labeling=self._first_usable(best))
        yield from super().results(settings, workers, previews)

    def sample(self, whole: Rows, settings: InspectorSettings, count: int) -> Rows:
        """Give a fixed sample with rows of every cluster."""
        return finish(self.labelled(settings)).sample(whole, count)

    def cluster(self, rows: Rows, settings: InspectorSettings, workers: Workers) -> Steps[Scored]:
        """Score the labeling that is shown."""
        method = self._method(settings)
        self._labeling(rows, settings)  # any refusal comes before the work
        return finish(self.labelled(settings)).scoring(rows, method, workers)

    def result_on(
        self, rows: Rows, settings: InspectorSettings, workers: Workers, stage: Stage
    ) -> Steps[Result]:
        """Refuse at once known classes that cannot be compared."""
        result = yield from super().result_on(rows, settings, workers, stage)
        self.comparison(result)
        return result

    def comparison(self, result: Result) -> Comparison | None:
        """Cross the clusters with the known classes, if there are any."""
        if self.classes is None:
            return None
        rows, other = result.clustering.rows, self.classes.labels
        positions = rows.dataset.positions
        other = other if rows.picked is None else other.iloc[rows.in_input(positions)]
        return rows.memo.get(
            (Comparison, result.clustering),
            lambda: cross_table(result.report.labeling, other, other.name or "compare", positions),
        )

    def awaited(self, settings: InspectorSettings) -> Stage:
        """With several labelings, the card is for their table."""
        return Stage.EXTENDED if self.several else super().awaited(settings)

    def known_extras(self, rows: Rows, settings: InspectorSettings) -> Standings | None:
        """Give the comparison as far as it has got."""
        if not self.several:
            return None
        ranking = self.ranking(settings)
        return rows.memo.find((ranking, settings.labeling)) or Standings.of(ranking)

    def refinements(self, result: Result, workers: Workers) -> Results:
        """Score the other labelings, and set them against the one that is shown."""
        if self.several and not result.extras.done:
            ranking, name = self.ranking(result.settings), result.settings.labeling
            yield from _ranking(ranking, result, workers)
            making = result.clustering.rows.memo.steps(
                (ranking, name), lambda: completed(ranking, name, result.dataset.positions)
            )
            yield replace(result, extras=(yield from stage(making, 0.9, 1)))

    def space(self, rows: Rows, settings: InspectorSettings) -> Dataset:
        """Give the rows as the model clustered them, if it prepares its own."""
        shown = finish(self.labelled(settings))
        if (space := shown.own_space(rows)) is None:
            return rows.whole
        return rows.memo.get(("space", shown), lambda: prepare(space.X, scale="none"))

    def tested(self, result: Result, workers: Workers) -> Steps[Stability]:
        """Refit the model's last step to the rows as it saw them."""
        shown = finish(self.labelled(result.settings))
        model, X = (
            last_step(shown.given.model),
            seen_by(shown.given.model, shown.source, result.dataset),
        )
        found = yield from refitting(result, model, X, workers)
        # A model without centres cannot tell which scale it was fitted on, but a refit can.
        is_doubtful = shown is self.given[result.settings.labeling] and not hasattr(
            model, "predict"
        )
        if is_doubtful and 2 * found.sample_rows >= X.shape[0]:
            again = yield from fit_labels(seeded(model, 0, keep_own=True), X, workers)
            if agreement(result.found.answer.codes, again).ari < SAME_FIT:
                raise ValueError(not_these_rows(model))
        return found

    def saved(self, result: Result, **more: Any) -> SavedClustering:
        """Save by the distance that the labels are scored with, where centres can stand for it."""
        spherical = result.settings.metric == "cosine" and result.found.model is None
        more |= {"spherical": spherical, "noise_label": self._options["noise_label"]}
        return super().saved(result, **more)

    def script(self, result: Result) -> str:
        """Write the call of `silhouette`, after the fit if the inspector made that."""
        settings = result.settings
        shown = finish(self.labelled(settings))
        given, (scored, needed) = shown.given, shown.scored_in_code(result.clustering.rows)
        own = f"labels[{snippets.literal(settings.labeling)}]" if self.several else "labels"
        labels, fitting = own if given.model is None else "labels", []
        if given.column is not None:
            labels = self.column_in_code(given.column)
        elif shown is not self.given[settings.labeling]:
            rows = "dataset.X" if given.preparer is None else "raw_rows(dataset, model)"
            fitting = [f"model = seeded({own}, 0, keep_own=True)"]
            fitting += [f"labels = dataset.align(model.fit_predict({rows}))"]
            needed += [
                (seeded.__module__, name)
                for name in ("seeded", "raw_rows")
                if name in "".join(fitting)
            ]
        options = {"metric": settings.metric, **self._options}
        options |= {} if settings.metric == "minkowski" else {"p": None}
        defaults = {"metric": "euclidean", **SCORING}
        written = [f"{k}={snippets.literal(v)}" for k, v in options.items() if v != defaults[k]]
        naming = self.naming_lines(result, 'report.rows["cluster"]')
        return snippets.script(
            [("ksil_core", "prepare"), ("ksil_core", "silhouette"), *needed],
            snippets.GIVEN_LABELS,
            self.prepare_line(result.dataset),
            *fitting,
            snippets.call("silhouette", scored, labels, *written, target="report"),
            *naming,
            *[snippets.call("silhouette", scored, "labels", *written, target="report")]
            * len(naming),
        )

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Name what was given beside the table: as a column where it was one."""
        named = {**named, **{name: v for name, v in self._options.items() if v != SCORING[name]}}
        if not self.several:
            del named["labeling"]
        positional, written = super().arguments(result, named)
        source, scale = self.table.source, result.settings.scale
        written.pop("scale", None)  # here it is "none" unless named
        written |= {} if scale == self.settings.scale == "none" else {"scale": repr(scale)}

        def text(given: Any, variable: str) -> str:
            column = given.column if isinstance(given, reading.GivenLabels) else None
            return variable if column is None else snippets.column(column, source)

        if self.classes is not None:
            written["compare"] = text(self.classes, "compare")
        one = None if self.several else getattr(self.given["labels"], "given", None)
        return [*positional, text(one, "labels")], written

    def default_grid(self, result: Result) -> Mapping[str, Sequence[Any]]:
        """Let every labeling be shown."""
        return {"labeling": list(self.given)}


def _ranking(ranking: Ranking, shown: Result | None, workers: Workers) -> Results:
    """Take a comparison's steps, and yield the result that is shown anew as its table fills."""
    for fraction in stage(ranking.steps(workers), 0, 0.9):
        if shown and not (now := Standings.of(ranking)).table.equals(shown.extras.table):
            yield (shown := replace(shown, extras=now))
        yield fraction
