"""The lesson's study: a scenario's points, or a teacher's own, scored and then swept over k."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import Dataset, prepare
from ksil_core.arrays import NO_ROWS, Array
from ksil_core.cache import Memo
from ksil_core.data.labels import Labeling
from ksil_core.data.notes import Note
from ksil_core.parallel import Workers
from ksil_core.scoring.given_labels import GivenLabels
from ksil_core.scoring.silhouette import Method
from ksil_core.steps import Steps, finish
from ksil_core.wording import listing
from ksil_viz.geometry.projection import Projection, fixed_plane
from ksil_viz.lessons import scenarios
from ksil_viz.lessons.scenarios import ALL_ROWS, SCENARIOS, SLIDERS
from ksil_viz.study import snippets
from ksil_viz.study.clustering import Clustering, Scored
from ksil_viz.study.inspector import InspectorStudy
from ksil_viz.study.labelled import Labelled
from ksil_viz.study.result import Result
from ksil_viz.study.setting import Control, Setting, Settings, Values, labelled, number
from ksil_viz.study.setting import whole as whole_number
from ksil_viz.study.study import Results, Study
from ksil_viz.study.survey import Survey
from ksil_viz.study.table import Rows

SAMPLES = (ALL_ROWS, "uniform", "per cluster")
SAMPLED = "estimate"
MOST_NAMED = 5
MAX_CLUSTERS = 40  # the sums are written out term by term


@dataclass(frozen=True)
class LessonSettings(Settings):
    """The settings of `MicroMacroLesson`."""

    scenario: str = Setting(
        "micro_misleads",
        Control(
            "select",
            "Scenario",
            "A case to predict",
            page_only=True,
            presets={name: each.preset for name, each in SCENARIOS.items()},
        ),
        options=[(name, each.title) for name, each in SCENARIOS.items()],
    ).field()
    imbalance: float = Setting(
        15.0, Control("slider", "Imbalance", "A's size over B's or C's", 1, 20, 0.5), number(1, 500)
    ).field()
    overlap: float = Setting(
        0.85, Control("slider", "Overlap", "Moves B and C together", 0, 1, 0.05), number(0, 1)
    ).field()
    outliers: int = Setting(
        0, Control("slider", "Outliers", "Rows in a far group", 0, 8), whole_number(0, 30)
    ).field()
    sampling: str = Setting(
        ALL_ROWS,
        Control("select", "Sample", "Score all rows, or a few"),
        options=labelled(*SAMPLES),
    ).field()
    counting: str = Setting(
        "rows",
        Control("tabs", "Band heights", "What counts equally", page_only=True),
        options=[
            ("rows", "Every row counts equally"),
            ("clusters", "Every cluster counts equally"),
        ],
    ).field()

    @property
    def sliders(self) -> tuple[float, float, int]:
        """The three values that fix the points."""
        return self.imbalance, self.overlap, self.outliers


@dataclass(frozen=True, eq=False)
class _Points:
    rows: Rows
    labels: Labelled


class LessonStudy(Study[LessonSettings]):
    """Scores the points. Its extras are a `Survey`, or None until that is done."""

    settings_type = LessonSettings
    widget, entry, title = "MicroMacroLesson", "lesson", "Micro and macro"
    question = "Why do the two averages disagree, and which should I trust?"
    placed = ("counting", "scenario", *SLIDERS)
    fits = False

    def __init__(self, data: Any = None, labels: Any = None, **given: Any) -> None:
        if (data is None) != (labels is None):
            raise ValueError("Pass both data and labels, or neither for the built-in scenarios.")
        reading = {
            name: given.pop(name)
            for name in ("features", "scale", "missing", "column_weights", "hover")
            if name in given
        }
        # A teacher's table is read just as the inspector reads it.
        self.own = None if data is None else InspectorStudy(data, labels, **reading)
        self.hover, self._memo = self.own.hover if self.own else reading.get("hover"), Memo()
        self.shown = ("sampling",) if self.own else ("scenario", *SLIDERS, "sampling")
        super().__init__(LessonSettings(), given)

    def implied(self, changes: Values, settings: LessonSettings) -> Values:
        """A scenario sets the sliders."""
        preset = SCENARIOS[changes["scenario"]].preset if "scenario" in changes else {}
        return {name: value for name, value in preset.items() if name not in changes}

    def _points(self, settings: LessonSettings) -> _Points:
        def make() -> _Points:
            if self.own:
                return _Points(
                    self.own.rows(self.own.settings), finish(self.own.labelled(self.own.settings))
                )
            X, names = scenarios.lesson_data(*settings.sliders)
            dataset = prepare(pd.DataFrame(X, columns=["x", "y"]), scale="none")
            return _Points(
                Rows.of(dataset), Labelled(GivenLabels(pd.Series(names)), dataset.source, -1)
            )

        return self._memo.get(None if self.own else settings.sliders, make)

    @property
    def identity(self) -> Any:
        """A teacher's labels are their own."""
        return type(self), self.own and self.own.identity

    def rows(self, settings: LessonSettings) -> Rows:
        """Give the points."""
        return self._points(settings).rows

    def sample(self, whole: Rows, settings: LessonSettings, count: int) -> Rows:
        """Give a fixed sample with rows of every cluster."""
        if settings.sampling != ALL_ROWS:
            raise ValueError("The lesson's own sample is quicker than any preview.")
        return self._points(settings).labels.sample(whole, count)

    def cluster(self, rows: Rows, settings: LessonSettings, workers: Workers) -> Steps[Scored]:
        """Score all the rows, or the lesson's sample of them."""
        labels = self._points(settings).labels
        labeling, notes = labels.labeling(rows), labels.notes(rows)
        if len(labeling.names) > MAX_CLUSTERS:
            raise ValueError(
                f"The lesson takes up to {MAX_CLUSTERS} clusters; got {len(labeling.names):,}."
            )
        if settings.sampling == ALL_ROWS:
            return replace((yield from labels.scoring(rows, Method(), workers)), notes=notes)
        kept = labeling.kept
        sample = kept[scenarios.sampled_rows(labeling.codes[kept], settings.sampling)]
        is_scored, caveat = _about_sample(labeling, sample)
        labels = _only(labels, sample) if is_scored else labels
        found = yield from labels.scoring(rows, Method(), workers)
        qualified = replace(found.report.labeling, left_out=(caveat, *labeling.left_out))
        return replace(found, notes=notes, report=replace(found.report, labeling=qualified))

    def plane(self, clustering: Clustering, settings: LessonSettings) -> Projection:
        """Show a scenario's points as they are, so that each stays put as others come and go."""
        if self.own:
            return self.own.plane(clustering, self.own.settings)
        rows = clustering.rows
        return rows.memo.get("plane", lambda: fixed_plane(rows.whole.X))

    def known_extras(self, rows: Rows, settings: LessonSettings) -> Survey | None:
        """Give the sweep, if it is done."""
        return rows.memo.find(("survey", self.identity))

    def refinements(self, result: Result, workers: Workers) -> Results:
        """Sweep over k."""
        if result.extras is None:
            rows = result.clustering.rows
            space = self.own.space(rows, self.own.settings) if self.own else rows.whole
            compsil = scenarios.lesson_sweep(space, self.largest_k(result.settings))
            yield from compsil.sweep.steps(workers, baseline=False)
            survey = rows.memo.get(("survey", self.identity), lambda: Survey.of(compsil))
            yield replace(result, extras=survey)

    def largest_k(self, settings: LessonSettings) -> int:
        """Give the last k of the sweep."""
        return max(6, min(len(self._names(settings)) + 2, 12))

    def _names(self, settings: LessonSettings) -> pd.Index:
        return self._points(settings).labels.labeling(self.rows(settings)).names

    def slots(self, result: Result) -> tuple[int, ...]:
        """Give each cluster its own colour, also when a sample has lost another."""
        return tuple(
            self._names(result.settings).get_indexer(result.clustering.answer.names).tolist()
        )

    def row_keys(self, result: Result) -> Array | None:
        """Number each point by its cluster and its place there, which no slider changes."""
        if self.own:
            return None
        points = self._points(result.settings)
        codes = pd.Series(points.labels.labeling(points.rows).codes, dtype=np.intp)
        return (codes.groupby(codes).cumcount() * len(scenarios.NAMES) + codes).to_numpy()

    def carried(self, selection: Array, before: Result, after: Result) -> Array:
        """A new scenario begins with nothing selected."""
        same = before.settings.scenario == after.settings.scenario
        return super().carried(selection, before, after) if same else NO_ROWS

    def table_notes(self, dataset: Dataset) -> tuple[Note, ...]:
        """Say what was done to a teacher's table."""
        return self.own.table_notes(dataset) if self.own else ()

    def hovered(self, result: Result) -> list[Any]:
        """Show of a teacher's table what the inspector would."""
        return self.own.hovered(result) if self.own else super().hovered(result)

    def source_of(self, result: Result) -> Any:
        """Give the teacher's table, or the points."""
        return self.own.table.source if self.own else result.dataset.source

    def script(self, result: Result) -> str:
        """Write the call of `silhouette`, with the sample if one is taken."""
        settings = result.settings
        sampled = any(note.kind == SAMPLED for note in result.report.labeling.left_out)
        rows = f"rows = {result.report.labeling.kept.tolist()}" if sampled else ""
        if self.own:
            shown = self._points(settings).labels
            scored, needed = shown.scored_in_code(result.clustering.rows)
            column = shown.given.column
            sample = [
                rows,
                "labels = Series(labels).reset_index(drop=True).convert_dtypes()",
                "labels = labels.where(labels.index.isin(rows)).array",
            ]
            return snippets.script(
                [
                    ("ksil_core", "prepare"),
                    ("ksil_core", "silhouette"),
                    *[("pandas", "Series")] * sampled,
                    *needed,
                ],
                snippets.GIVEN_LABELS,
                *([] if column is None else [f"labels = {self.own.column_in_code(column)}"]),
                self.own.prepare_line(result.dataset),
                *(sample if sampled else []),
                f"report = silhouette({scored}, labels)",
            )
        arguments = [f"{name}={getattr(settings, name)!r}" for name in SLIDERS]
        return snippets.script(
            [("ksil_core", "make_imbalanced"), ("ksil_core", "silhouette")],
            snippets.call(
                "make_imbalanced", *arguments, f"size={scenarios.SMALL}", target="X, labels"
            ),
            *([rows, "X, labels = X[rows], labels[rows]"] if sampled else []),
            "report = silhouette(X, labels)",
        )

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Name the teacher's table, or every slider that the scenario would set otherwise."""
        if self.own is None:
            preset = SCENARIOS[result.settings.scenario].preset
            moved = {
                name: value
                for name, value in result.settings.values().items()
                if preset.get(name, value) != value
            }
            return super().arguments(
                result, {**{n: v for n, v in named.items() if n not in preset}, **moved}
            )
        positional, written = self.own.arguments(
            replace(result, settings=self.own.settings), {"labeling": None}
        )
        return positional, written | super().arguments(result, named)[1]

    def default_grid(self, result: Result) -> Mapping[str, Sequence[Any]]:
        """Give the sliders a few stops each, among them every scenario's."""
        sliders = {
            "imbalance": (1, 2, 5, 10, 15, 20),
            "overlap": (0.2, 0.45, 0.6, 0.85, 1),
            "outliers": (0, 3),
        }
        return {**({} if self.own else sliders), "sampling": SAMPLES}


def _about_sample(labeling: Labeling, sample: Array) -> tuple[bool, Note]:
    """Tell whether a sample has silhouettes, and say which clusters it lost."""
    sizes = np.bincount(labeling.codes[sample], minlength=len(labeling.names))
    lost = listing([str(name) for name in labeling.names[sizes == 0]], MOST_NAMED)
    size = f"{len(sample)} of {len(labeling.kept):,} rows"
    if np.count_nonzero(sizes) > 1 and sizes.max() > 1:
        losing = f"; the sample lost {lost}" if sizes.min() == 0 else ""
        return True, Note(SAMPLED, (), f"scored on {size}{losing}")
    fault = "leaves one cluster" if sizes.max() > 1 else "leaves no cluster two rows"
    losing = f"lost {lost}, and " if sizes.min() == 0 else ""
    text = f"A sample of {size} {losing}{fault}. That has no silhouette, so all rows are scored."
    return False, Note("lost", (), text)


def _only(labels: Labelled, sample: Array) -> Labelled:
    """Take the labels away from all rows but some."""
    given = labels.given.labels.convert_dtypes()
    kept = given.where(np.isin(np.arange(len(given)), sample))
    return replace(labels, given=replace(labels.given, labels=kept))
