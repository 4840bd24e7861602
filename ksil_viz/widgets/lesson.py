"""MicroMacroLesson: why do the two averages disagree, and which should I trust?"""

import copy
from typing import Any

import pandas as pd

from ksil_viz.lessons import scenarios
from ksil_viz.study.lesson import LessonStudy
from ksil_viz.study.result import Stage
from ksil_viz.widgets.base import StudyWidget


class MicroMacroLesson(StudyWidget):
    """A lesson on the two averages of the silhouette. It needs no arguments.

    Parameters
    ----------
    data, labels, features, scale, missing, column_weights, hover : optional
        Your own table and its clusters, as in `SilhouetteInspector`, in place of the scenarios.
    scenario : str
        It sets the sliders that are not named.
    imbalance : float
        The large cluster's size over a small one's.
    overlap : float
        Of the small clusters, from 0 to 1.
    outliers : int
        The rows in a far group.
    sampling : {"all rows", "uniform", "per cluster"}
    counting : {"rows", "clusters"}
        What counts equally in the bands' heights. The rest is as in `KSilExplorer`.

    Attributes
    ----------
    scenarios : dict
        By name, each scenario's ``title``, ``preset``, ``story``, ``question`` and ``answer``.
    results : DataFrame
        The CompSil table behind the curves over k.

    Examples
    --------
    >>> report = MicroMacroLesson(scenario="micro_misleads").report
    >>> report.micro > report.macro
    True
    """

    study_type = LessonStudy

    def __init__(
        self,
        data: Any = None,
        labels: Any = None,
        features: Any = None,
        *,
        scenario: str = "micro_misleads",
        imbalance: float = 15.0,
        overlap: float = 0.85,
        outliers: int = 0,
        sampling: str = "all rows",
        counting: str = "rows",
        scale: str = "none",
        missing: str = "auto",
        column_weights: Any = None,
        hover: Any = None,
        selection: Any = None,
        layout: Any = None,
    ) -> None:
        self._open(locals())

    @property
    def scenarios(self) -> dict[str, dict[str, Any]]:
        """Each scenario's title, preset, story, question and answer, by name."""
        return copy.deepcopy(scenarios.texts())

    @property
    def results(self) -> pd.DataFrame:
        """The CompSil table behind the curves, indexed by k."""
        return self._final(Stage.EXTENDED).extras.results.set_index("k")
