"""MicroMacroLesson: why do the two averages disagree, and which should I trust?"""

import copy
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import CompSil, Dataset, prepare, silhouette
from ksil_core.arrays import Array
from ksil_core.cache import Recent
from ksil_core.data.features import check_columns
from ksil_core.data.labels import encode, read_labels
from ksil_core.data.table import as_frame
from ksil_viz.geometry.projection import fixed_plane, project
from ksil_viz.geometry.thinning import drawn_rows
from ksil_viz.page import curves, diagnosis, frames
from ksil_viz.page.scene import Scene
from ksil_viz.plots.aggregation import plot_aggregation
from ksil_viz.plots.style import Picture
from ksil_viz.widgets import inspected, scenarios, snippets
from ksil_viz.widgets.card import Card
from ksil_viz.widgets.live import Values
from ksil_viz.widgets.outcome import Outcome
from ksil_viz.widgets.setting import Control, Setting, labelled, number, whole
from ksil_viz.widgets.survey import STEP_SECONDS

SLIDERS = ("imbalance", "overlap", "outliers")
MAX_CLUSTERS = 40  # the sums are written out term by term


class _Curves:
    """Micro, macro and composite over k, worked out once the sliders rest."""

    def __init__(self, compsil: CompSil) -> None:
        self.compsil, self._sweep = compsil, compsil.sweep

    @property
    def done(self) -> bool:
        return len(self._sweep.subsamples) == self._sweep.plan.num_samples

    def step(self) -> None:
        until = time.monotonic() + STEP_SECONDS
        while not self.done and time.monotonic() < until:
            self._sweep.step()

    def finish(self) -> None:
        self.compsil.evaluate()

    def payload(self) -> dict[str, Any]:
        shown = curves.compsil_curves(self.compsil.results_df) if self.done else []
        ks = list(self._sweep.plan.k_values)
        return {
            "ks": ks,
            "curves": shown,
            "note": "by k-means",
            "fraction": float(self.done),
        }


class MicroMacroLesson(Card):
    """A lesson on the two averages of the silhouette. It needs no arguments.

    Parameters
    ----------
    data, labels : optional
        Your own table and its clusters, as in `SilhouetteInspector`, in place of the scenarios.
    features, scale, missing
        As in `prepare`, for your own table.
    **settings
        ``scenario``; ``imbalance``, the large cluster's size over a small one's; ``overlap`` of
        the small clusters, 0 to 1; ``outliers``, the rows in a far group; ``sampling``; and
        ``counting``, "rows" or "clusters". All are traits.

    Attributes
    ----------
    scenarios : dict
        By name, each scenario's ``title``, ``preset``, ``story``, ``question`` and ``answer``.
    results : DataFrame
        The CompSil table behind the curves over k. The rest is as in `KSilExplorer`.
    """

    _title = "Micro and macro"
    _question = "Why do the two averages disagree, and which should I trust?"
    _entry = "widgets/lesson.js"
    _shown = ("scenario", *SLIDERS, "sampling")
    _placed = ("counting",)

    scenario = Setting(
        "micro_misleads",
        Control("select", "Scenario", "A case to predict", page_only=True),
        options=[(name, each.title) for name, each in scenarios.SCENARIOS.items()],
    )
    imbalance = Setting(
        15.0, Control("slider", "Imbalance", "A's size over B's or C's", 1, 20, 0.5), number(1, 500)
    )
    overlap = Setting(
        0.85, Control("slider", "Overlap", "Moves B and C together", 0, 1, 0.05), number(0, 1)
    )
    outliers = Setting(0, Control("slider", "Outliers", "Rows in a far group", 0, 8), whole(0, 30))
    sampling = Setting(
        "all rows",
        Control("select", "Sample", f"All, or just {scenarios.SAMPLE} rows"),
        options=labelled("all rows", "uniform", "per cluster"),
    )
    counting = Setting(
        "rows",
        Control("tabs", "Band heights", "What counts equally", page_only=True),
        options=[
            ("rows", "Every row counts equally"),
            ("clusters", "Every cluster counts equally"),
        ],
    )

    def __init__(
        self,
        data: Any = None,
        labels: Any = None,
        features: Any = None,
        *,
        scale: str = "auto",
        missing: str = "drop",
        **settings: Any,
    ) -> None:
        if (data is None) != (labels is None):
            raise ValueError("Pass both data and labels, or neither for the built-in scenarios.")
        self._own = None if data is None else _own_data(data, labels, features, scale, missing)
        self._curves: Recent[_Curves] = Recent(64)
        super().__init__(**settings)

    @property
    def scenarios(self) -> dict[str, dict[str, Any]]:
        """Each scenario's title, preset, story, question and answer, by name."""
        return copy.deepcopy(scenarios.texts())

    @property
    def labels(self) -> pd.Series:
        """Each row's cluster; missing outside the sample, if one is taken."""
        return self.report.rows["cluster"]

    @property
    def dataset(self) -> Dataset:
        """The points."""
        return self._current.scene.dataset

    @property
    def results(self) -> pd.DataFrame:
        """The CompSil table behind the curves, indexed by k."""
        with self._lock:
            later = self._current.later
            assert isinstance(later, _Curves)
            return later.compsil.get_results_dataframe()

    def _implied(self, changed: Values, values: Values) -> Values:
        preset = scenarios.SCENARIOS[changed["scenario"]].preset if "scenario" in changed else {}
        return {name: value for name, value in preset.items() if name not in changed}

    def _compute(self, values: Values) -> Outcome:
        sliders = tuple(values[name] for name in SLIDERS)
        dataset, labels = self._own or _generated(*sliders)
        names = encode(labels)[1]
        if len(names) > MAX_CLUSTERS:
            raise ValueError(f"The lesson takes up to {MAX_CLUSTERS} clusters; got {len(names):,}.")
        scored = _scored_rows(dataset, labels, values["sampling"])
        shown = labels if scored.all() else labels.convert_dtypes().where(scored)
        report = silhouette(dataset, shown.array, progress=self._report_progress)
        if not scored.all():
            caveat = f"scored on {scored.sum()} of {len(scored):,} rows"
            report = replace(report, labeling=replace(report.labeling, left_out=[caveat]))
        partition = frames.of_report(report, dataset.positions)
        plane = project(dataset) if self._own else fixed_plane(dataset.X)
        scene = Scene(dataset, dataset.source, plane, drawn_rows(partition.codes, partition.values))
        slots = names.get_indexer(report.labeling.names).tolist()
        later = self._curves.get(
            None if self._own else sliders,
            lambda: _Curves(scenarios.lesson_sweep(dataset, max(6, min(len(names) + 2, 12)))),
        )
        payload = {**diagnosis.distances_payload(report, scene), "own": self._own is not None}
        return Outcome.of_report(
            report,
            scene,
            slots,
            payload=payload,
            code=_code(dataset if self._own else None, values, np.flatnonzero(scored)),
            later=later,
            settled={} if self._own else {"selection": self._same_points(values)},
        )

    def _same_points(self, values: Values) -> list[int]:
        """Follow the selected points to their new positions, as clusters grow and shrink."""
        if not self.selection or values["scenario"] != self._answered["scenario"]:
            return []
        before, after = (_point_names(each) for each in (self._answered, values))
        return np.flatnonzero(after.isin(before[self.selection])).tolist()

    def _card_payload(self) -> dict[str, Any]:
        card = super()._card_payload()
        if self._own:
            return {**card, "shown": ["sampling"], "scenarios": {}}
        return {**card, "scenarios": scenarios.texts()}

    def _notes(self, dataset: Dataset) -> list[str]:
        return super()._notes(dataset) if self._own else []

    def close(self) -> None:
        """Remove the widget from the page and let go of its data."""
        super().close()
        self._own = None

    def _draw(self, figure: Picture) -> None:
        outcome, (left, right) = self._current, figure.subplots(1, 2, width_ratios=(4, 5))
        outcome.draw_rows(left)
        plot_aggregation(outcome.report, ax=right)

    def _default_grid(self) -> Mapping[str, Sequence[Any]]:
        samples = {"sampling": ("all rows", "uniform", "per cluster")}
        sliders = {"imbalance": (1, 2, 5, 10, 15, 20), "overlap": (0.2, 0.45, 0.6, 0.85, 1)}
        return samples if self._own else {**sliders, "outliers": (0, 3), **samples}


def _generated(imbalance: float, overlap: float, outliers: int) -> tuple[Dataset, pd.Series]:
    X, labels = scenarios.lesson_data(imbalance, overlap, outliers)
    return prepare(pd.DataFrame(X, columns=["x", "y"]), scale="none"), pd.Series(labels)


def _scored_rows(dataset: Dataset, labels: pd.Series, sampling: str) -> Array:
    """Mark the sample, which is drawn from the rows that are in a cluster."""
    if sampling == "all rows":
        return np.ones(len(labels), dtype=bool)
    labeling = read_labels(labels, dataset.input_index, True, -1, dataset.positions)
    sample = labeling.kept[scenarios.sampled_rows(labeling.codes[labeling.kept], sampling)]
    return np.isin(np.arange(len(labels)), sample)


def _point_names(values: Values) -> pd.MultiIndex:
    """Name each point by its cluster and its number there, which no slider changes."""
    labels = pd.Series(scenarios.lesson_data(*(values[name] for name in SLIDERS))[1])
    return pd.MultiIndex.from_arrays([labels, labels.groupby(labels).cumcount()])


def _own_data(
    data: Any, labels: Any, features: Any, scale: str, missing: str
) -> tuple[Dataset, pd.Series]:
    reserved = inspected.reserved_columns(data, features, [labels])
    if isinstance(data, Dataset):
        data, features, scale, missing = (
            data.source,
            data.columns,
            data.scaling.method,
            data.missing,
        )
    frame = as_frame(data)
    if frame is not None and reserved:
        wanted = (
            prepare(frame.drop(columns=reserved), scale="none").columns
            if features is None
            else features
        )
        features = [name for name in check_columns(frame.columns, wanted) if name not in reserved]
    dataset = prepare(data, features, scale=scale, missing=missing)
    return dataset, inspected.labels_of(labels, dataset.source, dataset, frame is not None)


def _code(own: Dataset | None, values: Values, rows: Any) -> str:
    if own:
        return snippets.script(
            [("ksil_core", "prepare"), ("ksil_core", "silhouette")],
            "# `data` is your table, and `labels` the lesson's labels.",
            snippets.prepare_line(own, own.source),
            "report = silhouette(dataset, labels)",
        )
    arguments = [f"{name}={values[name]!r}" for name in SLIDERS]
    sample = [f"rows = {rows.tolist()}", "X, labels = X[rows], labels[rows]"]
    return snippets.script(
        [("ksil_core", "make_imbalanced"), ("ksil_core", "silhouette")],
        snippets.call("make_imbalanced", *arguments, f"size={scenarios.SMALL}", target="X, labels"),
        *([] if values["sampling"] == "all rows" else sample),
        "report = silhouette(X, labels)",
    )
