"""MicroMacroLesson: why do the two averages disagree, and which should I trust?"""

from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ksil_viz.addons.puzzle import PUZZLE, puzzle_of
from ksil_viz.clusterers.sampled_labels import SCENARIOS_LABELS, TEACHERS_LABELS
from ksil_viz.engine.card import Card, Plot
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.settings import Values
from ksil_viz.lessons import course, scenarios
from ksil_viz.page.modules import FRONTEND
from ksil_viz.plots.aggregation import plot_aggregation
from ksil_viz.plots.results import BANDS_AND_MAP, question_plot
from ksil_viz.sources.scenarios import POINTS, SCENARIO, SCENARIOS_SOURCE, TEACHERS_TABLE
from ksil_viz.widgets.base import CardWidget

# The sliders' values in an exported page, which include every scenario's.
STOPS = {
    "imbalance": (1, 2, 5, 10, 15, 20),
    "overlap": (0.2, 0.45, 0.6, 0.85, 1),
    "outliers": (0, 3),
}


def _draw_averages(ax: Axes, result: Result, view: View) -> None:
    plot_aggregation(result.report, ax=ax, palette=result.colors(view))


def _quiz_plots(result: Result) -> list[Plot]:
    """Put a scenario's question in place of the averages, which would answer it."""
    if (puzzle := puzzle_of(result)) is None:
        return []
    story, question = puzzle["story"], puzzle["questions"][0]["question"]
    return [BANDS_AND_MAP["map"], question_plot(story, question)]


LESSON: Card = Card(
    source=SCENARIOS_SOURCE,
    clusterer=SCENARIOS_LABELS,
    addons=(PUZZLE,),
    name="MicroMacroLesson",
    title="Micro and macro",
    question="Why do the two averages disagree, and which should I trust?",
    layout=FRONTEND / "widgets/lesson.js",
    plots={**BANDS_AND_MAP, "averages": Plot(_draw_averages, width=1.25)},
    default_plots=("map", "averages"),
    quiz_plots=_quiz_plots,
    shown=("scenario", *scenarios.SLIDERS, "sampling"),
    in_caption=lambda settings: LESSON.shown if settings.scenario in scenarios.SCENARIOS else (),
    placed=("counting", "scenario", *scenarios.SLIDERS),
    grid=lambda _: {**STOPS, "sampling": scenarios.SAMPLES},
    lesson_start={"scenario": SCENARIO.default, "points": POINTS.start, "counting": "rows"},
)
ON_OWN_TABLE = replace(
    LESSON,
    source=TEACHERS_TABLE,
    clusterer=TEACHERS_LABELS,
    shown=("sampling",),
    in_caption=None,
    lesson_start=None,
    grid=lambda _: {"sampling": scenarios.SAMPLES},
)


class MicroMacroLesson(CardWidget):
    """A lesson that builds a silhouette by hand, and then its two averages. It needs no arguments.

    With ``data`` and ``labels``, it teaches from your own table in place of its scenarios.

    {parameters}

    Attributes
    ----------
    scenarios : dict
        By name and in order, each scenario's ``title``, ``preset``, ``story``, ``question``,
        ``answer`` and ``takeaway``.
    results : DataFrame
        The CompSil table behind the curves over k.

    Examples
    --------
    >>> report = MicroMacroLesson(scenario="micro_misleads").report
    >>> report.micro > report.macro
    True
    """

    card = LESSON

    def __init__(
        self,
        data: Any = None,
        labels: Any = None,
        features: Any = None,
        *,
        scenario: str = "one_silhouette",
        points: Any = None,
        imbalance: float = 15.0,
        overlap: float = 0.85,
        outliers: int = 0,
        sampling: str = "all rows",
        counting: str = "rows",
        noise_label: Any = -1,
        scale: str = "none",
        missing: str = "auto",
        column_weights: Any = None,
        sample_weight: Any = None,
        relative: bool = False,
        plan: Any = None,
        palette: Any = None,
        hover: Any = None,
        selection: Any = None,
        layout: Any = None,
    ) -> None:
        self._open(locals())

    def _card_for(self, given: Values) -> tuple[Card, Values]:
        if ("data" in given) != ("labels" in given):
            raise ValueError("Pass both data and labels, or neither for the built-in scenarios.")
        return ON_OWN_TABLE if "data" in given else LESSON, given

    @property
    def scenarios(self) -> dict[str, dict[str, Any]]:
        """Each scenario's texts and preset, by name."""
        return course.texts()

    @property
    def results(self) -> pd.DataFrame:
        """The CompSil table behind the curves, indexed by k."""
        return self._final("lesson").extras["lesson"].results.set_index("k")
