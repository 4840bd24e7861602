"""The explorer's study: a K-Sil fit, and then its scores over k."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import checks
from ksil_core.parallel import Workers
from ksil_core.steps import Steps, stage
from ksil_viz.study import ksil
from ksil_viz.study.described import PLACED, DescribedSettings, DescribedStudy, color_by
from ksil_viz.study.result import Result
from ksil_viz.study.runs import RunSettings, RunStudy
from ksil_viz.study.setting import Control, Setting, Values
from ksil_viz.study.study import Results
from ksil_viz.study.table import Rows

CURVE_KS = 9
SCORES = ["objective", "micro", "macro"]
FULL_GRID_ROWS = 1_000


def _n_init(name: str, value: Any) -> Any:
    return value if checks.is_word(value, "auto") else checks.whole(name, value, 1, "'auto' or ")


@dataclass(frozen=True)
class ExplorerSettings(RunSettings, DescribedSettings):
    """The settings of `KSilExplorer`."""

    init_method: Any = ksil.init_method("k-means++", "start")
    n_init: Any = Setting(
        "auto",
        Control("select", "Starts", "The best is shown"),
        _n_init,
        [("auto", "several"), (1, "one")],
    ).field()
    approximation: Any = Setting(
        "auto",
        Control("select", "Silhouettes", "auto samples past 50,000 rows"),
        options=[("auto", "auto"), (False, "exact"), (True, "centroid formula"), ("sampled",) * 2],
    ).field()
    sample_size: float = ksil.sample_size(
        -1, Control("number", "Sample size", "Rows or a share; -1 is all")
    )
    spherical: bool = ksil.spherical()
    color_by: Any = color_by("weight")


@dataclass(frozen=True, eq=False)
class KCurve:
    """The fit's scores by k, NaN where undefined or not yet known, and the sample's size if any."""

    scores: pd.DataFrame
    done: bool = False
    sample_rows: int = 0


class ExplorerStudy(RunStudy[ExplorerSettings], DescribedStudy[ExplorerSettings]):
    """K-Sil at some settings. Its extras are a `KCurve`."""

    settings_type = ExplorerSettings
    widget, entry, title = "KSilExplorer", "explorer", "K-Sil explorer"
    question = "What do k, sensitivity, weighting and objective do to my clusters?"
    shown = ("n_clusters", "sensitivity", "weighting", "alpha", "init_method", "random_state")
    placed = (*PLACED, "silhouette_objective", "guard", "n_init")

    def implied(self, changes: Values, settings: ExplorerSettings) -> Values:
        """Whoever names a start wants to see that one."""
        alone = {"n_init": 1} if "init_method" in changes and "n_init" not in changes else {}
        return {**super().implied(changes, settings), **alone}

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Name the count of starts wherever the start would imply another."""
        counted = {"n_init": result.settings.n_init} if "init_method" in named else {}
        return super().arguments(result, {**named, **counted})

    def script(self, result: Result) -> str:
        """Write the fit, and the names."""
        return "\n".join([super().script(result).rstrip(), *self.placing_lines(result), ""])

    def known_extras(self, rows: Rows, settings: ExplorerSettings) -> KCurve:
        """Give the curve if it has been worked out, and else an empty one."""
        key = self._curve_key(settings)
        return rows.memo.find(key) or KCurve(pd.DataFrame(np.nan, key[1], SCORES))

    def refinements(self, result: Result, workers: Workers) -> Results:
        """Fit one k after another."""
        curve, settings = result.extras, result.settings
        if curve.done:
            return
        rows = self.few(result.clustering.rows, settings)  # so a new k's preview is known already
        curve = replace(curve, sample_rows=0 if rows.picked is None else len(rows.picked))
        for at, k in enumerate(curve.scores.index.tolist()):
            scores = curve.scores.copy()
            scores.loc[k] = yield from stage(
                self._scores(rows, settings, k, workers), at / CURVE_KS, (at + 1) / CURVE_KS
            )
            curve = replace(curve, scores=scores, done=at + 1 == CURVE_KS)
            yield replace(result, extras=curve)
        rows.memo.get(self._curve_key(settings), lambda: curve)

    def _curve_key(self, settings: ExplorerSettings) -> tuple[Any, ...]:
        k = settings.n_clusters
        first = 2 if k < 2 + CURVE_KS else k - CURVE_KS // 2
        return "curve", range(first, first + CURVE_KS), settings.key("n_clusters")

    def _scores(
        self, rows: Rows, settings: ExplorerSettings, k: int, workers: Workers
    ) -> Steps[list[float]]:
        start = settings.init_method if isinstance(settings.init_method, str) else "k-means++"
        model = self.estimator(rows, replace(settings, n_clusters=k, init_method=start))
        try:
            answer = (yield from self.fitted(rows, model, workers)).answer
        except ValueError:  # the settings suit another k, so it is this k that they cannot serve
            return [np.nan] * len(SCORES)
        objective = settings.alpha * answer.micro + (1 - settings.alpha) * answer.macro
        return [objective, answer.micro, answer.macro]

    def default_grid(self, result: Result) -> Mapping[str, Sequence[Any]]:
        """Give the main sliders a few stops each."""
        if len(result.dataset.positions) > FULL_GRID_ROWS:
            return {"n_clusters": range(2, 7), "sensitivity": (0, 2, 5), "alpha": (0, 1)}
        return {
            "n_clusters": range(2, 9),
            "sensitivity": (0, 1, 2, 4, 7, 10),
            "weighting": ("power", "exponential"),
            "alpha": (0, 0.5, 1),
        }
