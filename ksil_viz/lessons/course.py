"""The lesson's steps, in the order in which a student takes them."""

import copy
from typing import Any

from ksil_viz.lessons import by_hand, scenarios
from ksil_viz.lessons.questions import QUIZ, Step

COURSE: dict[str, Step | scenarios.Scenario] = {
    "one_silhouette": by_hand.ONE_SILHOUETTE,
    "two_averages": by_hand.TWO_AVERAGES,
    **scenarios.SCENARIOS,
    "quiz": QUIZ,
}


def texts() -> dict[str, dict[str, Any]]:
    """Return each step's texts. Several questions, and their answers, take a line each."""
    return {
        name: _texts_of(step) if isinstance(step, Step) else copy.deepcopy(scenarios.texts()[name])
        for name, step in COURSE.items()
    }


def _texts_of(step: Step) -> dict[str, Any]:
    return {
        "title": step.title,
        "preset": {},
        "story": step.story,
        "question": "\n".join(each.question for each in step.questions),
        "takeaway": step.takeaway,
        "shows": {},
        "answer": "\n".join(each.answer for each in step.questions),
    }
