"""KSilExplorer: what do k, sensitivity, weighting and objective do to my clusters?"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import KSil, SavedClustering
from ksil_core.saving.refitting import lost_clusters, raw_centers
from ksil_viz.addons.diagnosis import NEIGHBOURS
from ksil_viz.addons.k_curve import AUTO_K, K_CURVE
from ksil_viz.addons.refit import REFIT, refit
from ksil_viz.addons.tracks import OBJECTIVE_TRACK, SENSITIVITY_TRACK, STOPS
from ksil_viz.cards.common import PLACED, PLOTS, with_usual_addons
from ksil_viz.clusterers.ksil_run import KSIL_RUN
from ksil_viz.clusterers.ksil_settings import INIT_METHOD, MODEL, SENSITIVITY
from ksil_viz.clusterers.saved_centers import refit_of, with_saved_model
from ksil_viz.engine.card import Card, Plot
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.settings import Values
from ksil_viz.page.modules import FRONTEND
from ksil_viz.plots.sensitivity import plot_sensitivity
from ksil_viz.sources.table import ABOUT, TABLE
from ksil_viz.widgets.base import search_sensitivity
from ksil_viz.widgets.clusters import ClustersWidget


def _draw_sensitivity(ax: Any, result: Result, _: View) -> None:
    plot_sensitivity(result.extras["sensitivity_track"].curve(), ax=ax)


EXPLORER = Card(
    source=TABLE.but(ABOUT),
    clusterer=KSIL_RUN.but(
        replace(MODEL, doc=f"{MODEL.doc} What `load` gave shows its saved centres instead."),
        SENSITIVITY.with_control(extra={"stride": STOPS["sensitivity"][1]}),
        INIT_METHOD.with_control(kind="start"),
    ),
    addons=(
        *with_usual_addons(NEIGHBOURS, REFIT, K_CURVE, AUTO_K, measures=("weight",)),
        *(SENSITIVITY_TRACK, OBJECTIVE_TRACK),
    ),
    name="KSilExplorer",
    title="K-Sil explorer",
    question="What are my clusters, and what do the settings do to them?",
    layout=FRONTEND / "widgets/explorer.js",
    plots={**PLOTS, "sensitivity": Plot(_draw_sensitivity, ("sensitivity_track",))},
    shown=("n_clusters", "sensitivity", "weighting", "alpha", "init_method", "random_state"),
    placed=(*PLACED, "silhouette_objective", "guard", "n_init"),
    grid=lambda _: {"n_clusters": range(2, 7), "sensitivity": (0, 2, 5), "alpha": (0, 1)},
)
REOPENED = with_saved_model(EXPLORER)  # the variant for a ``model`` that `load` returned


class KSilExplorer(ClustersWidget):
    """Live K-Sil: move a slider, and the silhouettes and centroid paths follow.

    {parameters}

    Attributes
    ----------
    model, report, labels, dataset
        The fit, its silhouettes, its labels on the input's index, and the prepared data.
    descriptions, stability
        What sets each cluster apart, and how well it survives a refit.
    selection, selected_rows
        The selected rows' positions, which can be set, and the rows themselves.
    error : str
        Why the last change failed, or empty.

    See Also
    --------
    KSelector : How many clusters there are.

    Examples
    --------
    >>> from ksil_core import make_overlapping
    >>> explorer = KSilExplorer(make_overlapping()[0])
    >>> explorer.n_clusters = 4
    >>> explorer.labels.nunique()
    4
    """

    card = EXPLORER

    def __init__(
        self,
        data: Any,
        features: Any = None,
        *,
        model: KSil | SavedClustering | None = None,
        n_clusters: int | str = 3,
        sensitivity: float | str = 2.0,
        weighting: str = "power",
        silhouette_objective: str = "macro",
        alpha: float = 0.0,
        init_method: Any = "k-means++",
        n_init: int | str = "auto",
        guard: bool = True,
        random_state: Any = 42,
        approximation: bool | str = "auto",
        sample_size: float = -1,
        spherical: bool = False,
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
        iteration: int | None = None,
        layout: Any = None,
    ) -> None:
        self._open(locals())

    def refit(self) -> pd.DataFrame:
        """Fit a reopened clustering to these rows, starting from its saved centres.

        It keeps the encoding, scaling, labels, names, colours, merges and splits, and warns of
        a cluster that has vanished or no longer resembles its name.

        Returns
        -------
        DataFrame
            By how much each cluster's centre has moved, in each clustered column's own units.
        """
        with self._working() as session:
            refit(session)
            if not (pair := refit_of(session.finish())):
                raise ValueError(session.error)
        for text in lost_clusters(*pair):
            warnings.warn(text, stacklevel=2)
        before, after = raw_centers(*pair)
        return (after - before).mask(np.isclose(after, before, 1e-12, 1e-12), 0)

    def _card_for(self, given: Values) -> tuple[Card, Values]:
        if isinstance(given.get("model"), SavedClustering):
            return REOPENED, {"saved": given.pop("model"), **given}
        return EXPLORER, given

    @property
    def sensitivity_curve(self) -> pd.DataFrame:
        """The scores at each sensitivity and weighting, and the share ``changed`` from k-means."""
        if (fits := self._final("sensitivity_track").extras["sensitivity_track"]) is None:
            raise ValueError("Only a fresh fit has this curve, and no saved clustering or refit.")
        return fits.curve()

    search_sensitivity = search_sensitivity
