"""The lesson widget's add-on: quiz questions, answered from the result, and curves over k."""

from typing import Any, TypedDict

from ksil_core import Dataset
from ksil_core.parallel import Workers
from ksil_core.steps import Steps
from ksil_viz.clusterers import given_labels as given
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Control, Setting, Settings, thawed
from ksil_viz.geometry import palette
from ksil_viz.geometry.sweep_table import SweepTable
from ksil_viz.lessons import course
from ksil_viz.lessons.course import COURSE, Step
from ksil_viz.lessons.scenarios import NAMES, SCENARIOS, Screen, lesson_sweep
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


class LessonResult(messages.RowScores, messages.OnlyFrames):
    """The lesson's points. ``own`` is true for the teacher's data, and false for a scenario's."""

    own: bool


class Question(TypedDict):
    """A multiple-choice question. ``right`` is the correct choice's index, or None until known."""

    question: str
    choices: list[str]
    right: int | None
    answer: str


class Puzzle(TypedDict):
    """A step of the lesson. ``shows`` holds the settings to apply when its answer is revealed."""

    scenario: str
    story: str
    questions: list[Question]
    takeaway: str
    shows: dict[str, Any]


class Course(TypedDict):
    """The fixed content: steps that need no clustering, and their board of draggable points."""

    steps: dict[str, Puzzle]
    over_k: list[str]
    board: list[int]
    points: list[list[float]]
    start: list[list[float]]  # where they lie until one is dragged
    codes: list[int]
    names: list[str]
    colors: list[str]


class Lesson(messages.Curves):
    """The lesson's curves, and the puzzle for the data shown, if there is one."""

    puzzle: Puzzle | None


def _as_puzzle(name: str, step: Step) -> Puzzle:
    questions = [
        Question(question=question, choices=list(choices), right=right, answer=answer)
        for question, choices, right, answer in step.questions
    ]
    return Puzzle(
        scenario=name, story=step.story, questions=questions, takeaway=step.takeaway, shows={}
    )


STEPS = {name: _as_puzzle(name, each) for name, each in COURSE.items() if isinstance(each, Step)}


def _course(result: Result, _: View) -> Course:
    clusters = range(max(course.CODES) + 1)
    return {
        "steps": STEPS,
        "over_k": [name for name, each in SCENARIOS.items() if each.over_k],
        "board": list(course.BOARD),
        "points": thawed(result.settings.points),
        "start": [list(each) for each in course.POINTS],
        "codes": list(course.CODES),
        "names": NAMES[clusters].tolist(),
        "colors": palette.cluster_colors(NAMES[clusters].tolist(), thawed(result.settings.palette)),
    }


def _largest_k(own: Rows, settings: Settings) -> int:
    labeling = given.labeling_of(own, given.shown_labels(own, settings), settings)
    return max(6, min(len(labeling.names) + 2, 12))


def _sweep(own: Rows, space: Dataset, settings: Settings, workers: Workers) -> Steps[SweepTable]:
    compsil = lesson_sweep(space, _largest_k(own, settings))
    yield from compsil.sweep.steps(workers)
    return SweepTable.of(compsil)


def _is_custom(result: Result) -> bool:
    return result.settings.data.keys is None


def _points(result: Result, view: View) -> LessonResult:
    frames = rows.frames(result, view)
    return {**rows.row_scores(result), "frames": frames, "own": _is_custom(result)}


def _payload(result: Result, _: View) -> Lesson:
    table = result.extras["lesson"]
    over_k = [curves.curve(*each) for each in table.curves()] if table else []
    return {
        "ks": list(range(2, _largest_k(result.found.rows.all_rows, result.settings) + 1)),
        "curves": [each for each in over_k if each["name"] in ("micro", "macro")],
        "notes": ["by k-means"],
        "puzzle": puzzle_of(result),
    }


def puzzle_of(result: Result) -> Puzzle | None:
    """Return the puzzle of the built-in scenario that the settings match, if any."""
    settings, table = result.settings, result.extras["lesson"]
    if settings.scenario in STEPS:
        return None if _is_custom(result) else STEPS[settings.scenario]
    name = next((name for name, each in SCENARIOS.items() if each.matches(dict(settings))), None)
    if name is None or _is_custom(result):
        return None
    scenario, sweep = SCENARIOS[name], table and table.results.set_index("k")
    answer = scenario.explain(Screen(result.report, settings.sampling, sweep))
    return {
        "scenario": name,
        "story": scenario.story,
        "questions": [
            {
                "question": scenario.question,
                "choices": list(scenario.choices),
                "right": answer.right if answer else None,
                "answer": answer.text if answer else "",
            }
        ],
        "takeaway": scenario.takeaway,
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
        Payload("lesson", _payload, ("lesson", "clustering", "scenario")),
        Payload("course", _course, ("points", "palette")),
    ),
)
