"""What the lesson and the player show. Every sentence is written from the result beside it."""

from ksil_viz.lessons.outcome import Side, outcome
from ksil_viz.lessons.scenarios import SCENARIOS, Screen
from ksil_viz.page import curves, diagnosis, messages, rows
from ksil_viz.study.lesson import LessonStudy
from ksil_viz.study.result import Result, View
from ksil_viz.study.runs import Race


def race(result: Result, view: View) -> messages.RaceResult:
    """Give the player's two runs, and how they came out."""
    own, alpha = result.clustering, result.settings.alpha
    assert isinstance(own, Race)
    sides = [Side(fit.run, fit.best, fit.refused) for fit in (own, own.kmeans)]
    verdict, reasons = outcome(sides[0], sides[1], alpha, any(n.kind == "guard" for n in own.notes))
    return {
        "frames": rows.frames(own, result.scene, view.slots),
        "alpha": alpha,
        "kmeans": rows.frames(own.kmeans, result.scene, view.slots),
        "verdict": verdict if result.final else f"In this preview: {verdict}",
        "reasons": reasons,
    }


def lesson(result: Result, view: View) -> messages.LessonResult:
    """Give the lesson's rows, with the working of each one's silhouette."""
    assert isinstance(result.study, LessonStudy)
    return {**diagnosis.working(result, view.slots), "own": result.study.own is not None}


def lesson_extras(result: Result) -> messages.LessonExtras:
    """Give the lesson's curves over k, and its question."""
    assert isinstance(result.study, LessonStudy)
    return {
        "ks": list(range(2, result.study.largest_k(result.settings) + 1)),
        "curves": curves.silhouette_curves(result.extras) if result.extras else [],
        "notes": ["by k-means"],
        "puzzle": None if result.study.own else _puzzle(result),
    }


def _puzzle(result: Result) -> messages.Puzzle | None:
    settings = result.settings
    name = next((name for name, each in SCENARIOS.items() if each.holds(settings.values())), None)
    if name is None:
        return None
    scenario, sweep = SCENARIOS[name], result.extras and result.extras.results.set_index("k")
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
