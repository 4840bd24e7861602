"""The lesson's question, and its curves over k. Each sentence is written from the result."""

from typing import Any, TypedDict

from ksil_core import Dataset
from ksil_core.parallel import Workers
from ksil_core.steps import Steps
from ksil_viz.clusterers import given_labels as given
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Control, Setting, Settings
from ksil_viz.geometry.sweep_table import SweepTable
from ksil_viz.lessons.scenarios import SCENARIOS, Screen, lesson_sweep
from ksil_viz.page import curves, messages, rows

COUNTING = Setting(
    "counting",
    "rows",
    'What counts equally in the heights of the bands: "rows" or "clusters".',
    Control("tabs", "Band heights", "What counts equally"),
    options=[("rows", "Every row counts equally"), ("clusters", "Every cluster counts equally")],
    incidental=True,
    page_only=True,
)


class LessonResult(messages.RowScores):
    """The lesson's points: a scenario's, or the teacher's ``own``."""

    own: bool


class Puzzle(TypedDict):
    """A scenario's question. Until its answer is known, ``right`` is None."""

    scenario: str
    story: str
    question: str
    choices: list[str]
    right: int | None
    answer: str
    shows: dict[str, Any]


class Lesson(messages.Curves):
    """The lesson's curves, and the scenario that these very rows are, if any."""

    puzzle: Puzzle | None


def _largest_k(own: Rows, settings: Settings) -> int:
    labeling = given.labeling_of(own, given.shown_labels(own, settings), settings)
    return max(6, min(len(labeling.names) + 2, 12))


def _sweep(own: Rows, space: Dataset, settings: Settings, workers: Workers) -> Steps[SweepTable]:
    compsil = lesson_sweep(space, _largest_k(own, settings))
    yield from compsil.sweep.steps(workers, baseline=False)
    return SweepTable.of(compsil)


def _is_own(result: Result) -> bool:
    return result.settings.data.keys is None


def _points(result: Result, view: View) -> LessonResult:
    return {**rows.row_scores(result, view), "own": _is_own(result)}


def _payload(result: Result, _: View) -> Lesson:
    table = result.extras["lesson"]
    return {
        "ks": list(range(2, _largest_k(result.found.rows.all_rows, result.settings) + 1)),
        "curves": curves.silhouette_curves(table) if table else [],
        "notes": ["by k-means"],
        "puzzle": puzzle_of(result),
    }


def puzzle_of(result: Result) -> Puzzle | None:
    """Return the question about these very rows, if they are a scenario's."""
    settings, table = result.settings, result.extras["lesson"]
    name = next((name for name, each in SCENARIOS.items() if each.holds(dict(settings))), None)
    if name is None or _is_own(result):
        return None
    scenario, sweep = SCENARIOS[name], table and table.results.set_index("k")
    answer = scenario.explain(Screen(result.report, settings.sampling, sweep))
    return {
        "scenario": name,
        "story": scenario.story,
        "question": scenario.question,
        "choices": list(scenario.choices),
        "right": answer.right if answer else None,
        "answer": answer.text if answer else "",
        "shows": scenario.shows,
    }


PUZZLE = AddOn(
    name="lesson",
    settings=(COUNTING,),
    compute=_sweep,
    needs=("rows", "space"),
    reads=(*given.RANKED_BY, "labeling", "several"),
    payloads=(
        Payload("result", _points, rows.FRAMES_NEED),
        Payload("lesson", _payload, ("lesson", "clustering")),
    ),
)
