"""The inspector's study: the silhouettes of labels from anywhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import Dataset, SilhouetteReport, prepare
from ksil_core.arrays import Array
from ksil_core.data.labels import Labeling
from ksil_core.data.notes import Note, about
from ksil_core.parallel import Workers
from ksil_core.scoring import given as reading
from ksil_core.scoring.diagnosis import Comparison, cross_table
from ksil_core.scoring.silhouette import Method
from ksil_core.steps import Steps, stage
from ksil_core.wording import quoted
from ksil_viz.geometry.projection import Projection, given_plane, project
from ksil_viz.study import snippets
from ksil_viz.study.clustering import Scored
from ksil_viz.study.labelled import Labelled
from ksil_viz.study.result import Result
from ksil_viz.study.setting import Control, Options, Setting, Values, anything, labelled
from ksil_viz.study.table import Rows, Table
from ksil_viz.study.tabular import TableSettings, TableStudy, color_by, preparing

METRICS = ("euclidean", "cosine", "manhattan", "chebyshev", "correlation", "sqeuclidean")


def _clusters(study: "InspectorStudy", settings: Any) -> Options:
    return [
        (None, "all"),
        *labelled(*study.labeling(study.rows(settings), settings.labeling).names),
    ]


@dataclass(frozen=True)
class InspectorSettings(TableSettings):
    """The settings of `SilhouetteInspector`."""

    labeling: Any = Setting(
        None,
        Control("select", "Labels", "The clustering shown"),
        options=lambda study, _: labelled(*study.labelled),
    ).field()
    cluster: Any = Setting(
        None,
        Control("select", "Focus", "One cluster in every panel", page_only=True),
        options=_clusters,
    ).field()
    metric: Any = Setting(
        "euclidean",
        Control("select", "Distance", "How far apart rows are"),
        anything,
        lambda _, settings: labelled(*dict.fromkeys([*METRICS, settings.metric])),
    ).field()
    color_by: str = color_by("silhouette")


@dataclass(frozen=True, eq=False, kw_only=True)
class Inspection(Scored):
    """One labeling's report, beside every labeling's, and against the known classes."""

    reports: Mapping[Any, SilhouetteReport]
    comparison: Comparison | None

    def group(self, group: Mapping[str, int]) -> Array:
        """Give the input rows behind a finding, a cluster, or a cell of one of the matrices."""
        if "finding" in group:
            return self.rows.in_input(self.report.evidence[group["finding"]].rows)
        rows = self.report.labeling.codes == group["cluster"]
        if "neighbor" in group:
            rows &= self.report.neighbors == group["neighbor"]
        if "value" in group and self.comparison:
            rows &= self.comparison.codes == group["value"]
        return self.rows.in_input(np.flatnonzero(rows))


class InspectorStudy(TableStudy[InspectorSettings]):
    """Scores one or several labelings."""

    settings_type = InspectorSettings
    widget, entry, title = "SilhouetteInspector", "inspector", "Silhouette inspector"
    question = "Which clusters and rows are weak, and why?"
    placed = ("x", "y", "color_by", "labeling")
    fits = False

    def __init__(
        self,
        data: Any,
        labels: Any,
        *,
        embedding: Any = None,
        compare: Any = None,
        noise_label: Any = -1,
        approximation: bool | str = "auto",
        p: float | None = None,
        hover: Any = None,
        **given: Any,
    ) -> None:
        self._several = isinstance(labels, Mapping)
        labelings = dict(labels) if self._several else {"labels": labels}
        if not labelings:
            raise ValueError("labels is an empty dict. Give at least one labeling.")
        self.shown = (*["labeling"] * self._several, "cluster", "metric", "scale")
        self._options = {"noise_label": noise_label, "approximation": approximation, "p": p}
        table, given = Table.of(data), {"scale": "none", **preparing(data, given)}
        picking = given.get("features") is None and not isinstance(data, Dataset)
        reserved = reading.reserved_columns(
            table.source, picking, [*labelings.values(), compare], embedding
        )
        first: Values = {
            name: given.pop(name) for name in ("features", "scale", "missing") if name in given
        }
        super().__init__(
            table, InspectorSettings(labeling=next(iter(labelings))), first, hover, reserved
        )
        self.has_axes, self._identity = embedding is None, object()

        # Lined up once, with the first dataset: a later one may keep other rows or columns.
        dataset, source = self.rows(self.settings).dataset, table.source
        indexed = isinstance(getattr(data, "source", data), pd.DataFrame | pd.Series)
        self.labelled = {
            name: Labelled(reading.labels_of(each, source, dataset, indexed), source, noise_label)
            for name, each in labelings.items()
        }
        self._compared = (
            None if compare is None else reading.labels_of(compare, source, dataset, indexed)
        )
        self._coordinates = (
            None if embedding is None else reading.coordinates_of(embedding, source, dataset)
        )
        self._embedding = list(embedding) if reading.is_names(embedding) else None
        self.settings = self.changed(self.settings, given)

    @property
    def identity(self) -> Any:
        """Its labels are its own, so it shares no clustering."""
        return self._identity

    def labeling(self, rows: Rows, name: Any) -> Labeling:
        """Encode one labeling, and name it in any error."""
        try:
            return self.labelled[name].labeling(rows)
        except ValueError as error:
            raise ValueError(
                f"Labeling {quoted(name)}: {error}" if self._several else str(error)
            ) from None

    def implied(self, changes: Values, settings: InspectorSettings) -> Values:
        """The focus lapses with the labeling, and with its cluster."""
        implied = super().implied(changes, settings)
        if settings.cluster is None or "cluster" in changes or not changes:
            return implied
        try:
            kept = "labeling" not in changes and settings.cluster in dict(_clusters(self, settings))
        except ValueError:  # computing will show it
            kept = True
        return implied if kept else {**implied, "cluster": None}

    def sample(self, whole: Rows, settings: InspectorSettings, count: int) -> Rows:
        """Give a fixed sample with rows of every cluster."""
        return self.labelled[settings.labeling].sample(whole, count)

    def cluster(
        self, rows: Rows, settings: InspectorSettings, workers: Workers
    ) -> Steps[Inspection]:
        """Score the labelings. A preview has only the one that is shown."""
        metric, p = settings.metric, self._options["p"]
        options = {"p": p} if p is not None and metric == "minkowski" else {}
        method = Method(metric, self._options["approximation"], options=options)
        names = list(self.labelled) if rows.picked is None else [settings.labeling]
        for name in names:
            self.labeling(rows, name)  # any refusal comes before the work
        reports = {}
        for at, name in enumerate(names):
            making = rows.memo.steps(
                (self.labelled[name], rows, metric),
                partial(self.labelled[name].scoring, rows, method, workers),
            )
            reports[name] = yield from stage(making, at / len(names), (at + 1) / len(names))
        shown, report, comparison = (
            self.labelled[settings.labeling],
            reports[settings.labeling],
            None,
        )
        if self._compared is not None:
            other = self._compared.labels
            other = (
                other if rows.picked is None else other.iloc[rows.in_input(rows.dataset.positions)]
            )
            comparison = cross_table(report.labeling, other, other.name or "compare")
        return Inspection(
            rows=rows,
            model=shown.given.model,
            notes=shown.notes(rows),
            report=report,
            reports=reports,
            comparison=comparison,
        )

    def plane(self, rows: Rows, settings: InspectorSettings) -> Projection:
        """Give the user's own coordinates, or else a plane of the space that is scored."""
        if (coordinates := self._coordinates) is not None:
            return rows.memo.get(
                ("plane", self.identity), lambda: _own_plane(rows.whole, *coordinates)
            )
        space = self.labelled[settings.labeling].own_space(rows)
        if space is None or settings.x is not None or settings.y is not None:
            return super().plane(rows, settings)
        return rows.memo.get(
            ("plane", self.labelled[settings.labeling]),
            lambda: project(prepare(space.X, scale="none")),
        )

    def table_notes(self, dataset: Dataset) -> tuple[Note, ...]:
        """Also name the columns that hold labels or coordinates."""
        return (
            *about("reserved", list(self.reserved), "Kept out of the features: {}."),
            *dataset.record,
        )

    def script(self, result: Result) -> str:
        """Write the call of `silhouette`."""
        settings, source = result.settings, self.table.source
        shown = self.labelled[settings.labeling]
        given, (scored, needed) = shown.given, shown.scored_in_code(result.clustering.rows)
        labels = (
            f"labels[{snippets.literal(settings.labeling)}]"
            if self._several and given.model is None
            else "labels"
        )
        labels = (
            labels if given.column is None else f"data[{snippets.column(given.column, source)}]"
        )
        defaults = {"metric": "euclidean", "noise_label": -1, "approximation": "auto", "p": None}
        options = {"metric": settings.metric, **self._options} | (
            {} if settings.metric == "minkowski" else {"p": None}
        )
        written = [f"{k}={snippets.literal(v)}" for k, v in options.items() if v != defaults[k]]
        return snippets.script(
            [("ksil_core", "prepare"), ("ksil_core", "silhouette"), *needed],
            "# `data` and `labels` are as given to the inspector (for a `model`, its labels).",
            snippets.prepare_line(result.dataset, source),
            snippets.call("silhouette", scored, labels, *written, target="report"),
        )

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Name what was given beside the table: as a column where it was one."""
        defaults = {"noise_label": -1, "approximation": "auto", "p": None}
        named = {**named, **{name: v for name, v in self._options.items() if v != defaults[name]}}
        if not self._several:
            del named["labeling"]
        _, written = super().arguments(result, named)
        source, scale = self.table.source, result.settings.scale
        written.pop("scale", None)  # here it is "none" unless named
        written |= {} if scale == self.settings.scale == "none" else {"scale": repr(scale)}

        def text(given: reading.GivenLabels, variable: str) -> str:
            return variable if given.column is None else snippets.column(given.column, source)

        if self._compared is not None:
            written["compare"] = text(self._compared, "compare")
        if self._coordinates is not None:
            written["embedding"] = (
                snippets.columns(self._embedding, source) if self._embedding else "embedding"
            )
        labels = "labels" if self._several else text(self.labelled["labels"].given, "labels")
        return ["data", labels], written

    def default_grid(self, result: Result) -> Mapping[str, Sequence[Any]]:
        """Let every labeling be shown."""
        return {"labeling": list(self.labelled)}


def _own_plane(dataset: Dataset, coordinates: Array, titles: tuple[str, str]) -> Projection:
    points = coordinates[dataset.positions]
    if not np.isfinite(points).all():
        raise ValueError("embedding has a missing or infinite value for a row that is scored.")
    return given_plane(points, titles)
