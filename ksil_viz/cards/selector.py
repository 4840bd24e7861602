"""KSelector: how many clusters are there, and how sure is that?"""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ksil_core.selection.verdict import Verdict
from ksil_viz.addons.sweep import CHOICE, K_RANGE, SWEEP, VERDICT
from ksil_viz.cards.common import PLACED, PLOTS, with_usual_addons
from ksil_viz.clusterers.any_estimator import ANY_ESTIMATOR
from ksil_viz.engine.card import Card, Plot
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.settings import Settings
from ksil_viz.geometry.sweep_table import SweepTable
from ksil_viz.page.modules import FRONTEND
from ksil_viz.plots.k_selection import draw_sweep
from ksil_viz.sources.table import ABOUT, TABLE
from ksil_viz.widgets.clusters import ClustersWidget

SWEEP_CONTROLS = ("k_values", "num_samples", "sample_size", "use_lcb", "clusterer", "random_state")
KSIL_SLIDERS = ("sensitivity", "weighting", "alpha")


def _draw_sweep(ax: Axes, result: Result, _: View) -> None:
    draw_sweep(ax, result.extras["sweep"], result.extras["verdict"], result.settings.use_lcb)


def _in_caption(settings: Settings) -> tuple[str, ...]:
    """Name the settings that a caption always states."""
    sliders = KSIL_SLIDERS if settings.clusterer == "k-sil" else ()
    return "n_clusters", "k_values", "num_samples", "clusterer", "random_state", *sliders


SELECTOR = Card(
    source=TABLE.but(ABOUT),
    clusterer=ANY_ESTIMATOR,
    addons=with_usual_addons(K_RANGE, CHOICE, VERDICT, SWEEP),
    name="KSelector",
    title="k selector",
    question="How many clusters are there, and how sure is that?",
    layout=FRONTEND / "widgets/selector.js",
    plots={**PLOTS, "sweep": Plot(_draw_sweep, width=1.25)},
    default_plots=("sweep", "silhouette"),
    shown=(*SWEEP_CONTROLS, *KSIL_SLIDERS),
    placed=("n_clusters", "criterion", "silhouette_objective", *PLACED),
    in_caption=_in_caption,
    grid=lambda result: {"n_clusters": result.settings.k_values, "use_lcb": (False, True)},
)


class KSelector(ClustersWidget):
    """Choose k: one recommendation with its reason, CompSil's curves, and a look at each k.

    The sweep over k runs in the background. Reading a result in Python waits for it to finish.

    {parameters}

    Attributes
    ----------
    best_k, levels, results, criteria, flows, verdict, has_structure
        What the sweep found.
    model, labels, report
        The fit to all rows at ``n_clusters``.

    Examples
    --------
    >>> from ksil_core import make_overlapping
    >>> KSelector(make_overlapping(0.1)[0], k_values=range(2, 6)).best_k
    3
    """

    card = SELECTOR

    def __init__(
        self,
        data: Any,
        features: Any = None,
        *,
        ground_truth: int | None = None,
        k_values: Any = None,
        num_samples: int = 10,
        sample_size: float | str | None = "auto",
        use_lcb: bool = False,
        clusterer: Any = "k-means",
        spherical: bool = False,
        random_state: Any = 42,
        sensitivity: float = 2.0,
        weighting: str = "power",
        silhouette_objective: str = "macro",
        alpha: float = 0.0,
        n_clusters: int | None = None,
        criterion: str = "evidence",
        scale: str = "auto",
        missing: str = "auto",
        column_weights: Any = None,
        sample_weight: Any = None,
        relative: bool = False,
        plan: Any = None,
        about: Any = None,
        embedding: Any = None,
        names: Any = None,
        excluded: Any = None,
        edits: Any = None,
        cluster: Any = None,
        projection: str = "pca",
        x: Any = None,
        y: Any = None,
        color_by: Any = "cluster",
        palette: Any = None,
        statistic: str = "mean",
        scales: str = "mean",
        hover: Any = None,
        selection: Any = None,
        layout: Any = None,
    ) -> None:
        self._open(locals())

    @property
    def _evidence(self) -> SweepTable:
        return self._final("sweep").extras["sweep"]

    @property
    def _verdict(self) -> Verdict:
        return self._final("verdict").extras["verdict"]

    @property
    def best_k(self) -> int:
        """The largest k with separate or distinct groups, or else with stable segments."""
        return self._final("choice").extras["choice"].recommended()

    @property
    def levels(self) -> list[int]:
        """Each k with separate or distinct groups, ascending. Empty if there are no groups."""
        return list(self._verdict.levels)

    @property
    def results(self) -> pd.DataFrame:
        """CompSil's table, indexed by k."""
        return self._evidence.results.set_index("k")

    @property
    def criteria(self) -> pd.DataFrame:
        """The other evidence, as in `CompSil.criteria_df`."""
        return pd.DataFrame(self._evidence.criteria, copy=True)

    @property
    def verdict(self) -> str:
        """`best_k` and the reason for it, in plain words."""
        return self._verdict.text

    @property
    def has_structure(self) -> bool:
        """Whether there are groups at all, and not just one cloud."""
        return self._verdict.kind != "cloud"

    @property
    def flows(self) -> pd.DataFrame:
        """How many ``rows`` go from each ``cluster`` at ``k`` to each cluster at ``next_k``."""
        lines = [
            (k, source, next_k, target, table[source, target])
            for (k, next_k), table in self._evidence.flows.items()
            for source, target in zip(*table.nonzero(), strict=True)
        ]
        return pd.DataFrame(lines, columns=["k", "cluster", "next_k", "next_cluster", "rows"])
