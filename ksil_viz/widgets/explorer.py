"""KSilExplorer: what do k, sensitivity, weighting and objective do to my clusters?"""

from collections.abc import Mapping, Sequence
from typing import Any

from ksil_core import KSil, checks
from ksil_core.cache import Recent
from ksil_core.fitting.workspace import Workspace
from ksil_viz.plots.silhouette import plot_silhouette
from ksil_viz.plots.style import Picture, axes_or_new
from ksil_viz.plots.trajectories import draw_run
from ksil_viz.widgets import ksil_settings
from ksil_viz.widgets.k_curve import KCurve, curve_workspace
from ksil_viz.widgets.live import Values
from ksil_viz.widgets.outcome import Outcome
from ksil_viz.widgets.run_card import Fit, RunCard
from ksil_viz.widgets.setting import Control, Setting, labelled
from ksil_viz.widgets.table_card import color_by

CURVE_KS = 9
FULL_GRID_ROWS = 1_000


def _sample_size(name: str, value: Any) -> float:
    if not (checks.is_number(value) and value == -1):
        checks.row_count(name, value, 1, "-1 for all rows, ")
    return int(value) if checks.is_whole(value) else float(value)


class KSilExplorer(RunCard):
    """Live K-Sil: move a slider, and the silhouettes and centroid paths follow.

    It runs one start, so the paths are the ones that the controls describe.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or Dataset
    features : list, optional
        As in `prepare`, as are ``scale`` and ``missing``.
    model : KSil or SphericalKSil, optional
        A configured estimator to take the settings from. Its ``n_init`` is not used.
    hover : list, optional
        The columns that hovering shows. By default, the first eight features.
    **settings
        ``n_clusters``, ``sensitivity``, ``weighting``, ``silhouette_objective``, ``alpha``,
        ``init_method``, ``random_state``, ``approximation`` and ``sample_size`` as in `KSil`;
        ``spherical``; ``x`` and ``y`` (features to plot); ``color_by``. All are traits.

    Attributes
    ----------
    model, report, labels, dataset
        The current fit, its silhouettes, its labels on the input's index, and the prepared data.
    selection, selected_rows
        The selected rows' positions, which can be set, and the rows themselves.
    iteration : int
        The frame shown.
    error : str
        Why the last change failed, or empty.
    """

    _title = "K-Sil explorer"
    _question = "What do k, sensitivity, weighting and objective do to my clusters?"
    _entry = "widgets/explorer.js"
    _shown = ("n_clusters", "sensitivity", "weighting", "alpha", "init_method", "random_state")
    _placed = ("x", "y", "color_by", "silhouette_objective")

    n_clusters = ksil_settings.n_clusters(3)
    init_method = ksil_settings.init_method("k-means++")
    approximation = Setting(
        "auto",
        Control("select", "Silhouettes", "auto samples past 50,000 rows"),
        options=[("auto", "auto"), (False, "exact"), (True, "centroid formula"), ("sampled",) * 2],
    )
    sample_size = Setting(
        -1, Control("number", "Sample size", "Rows or a share; -1 is all"), _sample_size
    )
    spherical = Setting(
        False,
        Control("toggle", "Spherical", "By direction, as for text"),
        options=labelled(False, True),
    )
    color_by = color_by("silhouette", "weight")

    def __init__(
        self, data: Any, features: Any = None, *, model: KSil | None = None, **settings: Any
    ) -> None:
        self._curves: Recent[KCurve] = Recent(128)
        self._curve_workspaces: Recent[Workspace] = Recent(1)
        super().__init__(data, model, features=features, **settings)

    def _compute(self, values: Values) -> Outcome:
        fit = self._fit(values)
        stage, kmeans = self._stage(fit, values), self._kmeans_fit(values)
        at = kmeans.model.history_.best_iteration
        payload = {
            "frames": fit.payload(*stage),
            "alpha": values["alpha"],
            "kmeans": {"micro": float(kmeans.run.micro[at]), "macro": float(kmeans.run.macro[at])},
        }
        best = fit.model.history_.best_iteration
        return self._outcome_of(fit, stage, payload, best, self._curve(fit))

    def _curve(self, fit: Fit) -> KCurve:
        def fresh_workspace() -> Workspace:
            self._curves.clear()  # they would keep the old data alive
            return curve_workspace(fit.workspace)

        params = fit.model.get_params()
        k = params.pop("n_clusters")
        first = 2 if k < 2 + CURVE_KS else k - CURVE_KS // 2
        workspace = self._curve_workspaces.get(fit.workspace, fresh_workspace)
        ks, n_rows = range(first, first + CURVE_KS), fit.workspace.points.n_rows
        return self._curves.get(
            (first, repr(params)), lambda: KCurve(workspace, fit.model, ks, n_rows)
        )

    def _draw(self, figure: Picture) -> None:
        outcome, (left, right) = self._current, figure.subplots(1, 2, width_ratios=(4, 5))
        plot_silhouette(outcome.report, ax=left, slots=outcome.slots)
        draw_run(
            axes_or_new(right), outcome.model.history_, outcome.scene.projection, outcome.slots
        )

    def _default_grid(self) -> Mapping[str, Sequence[Any]]:
        if len(self.dataset.positions) > FULL_GRID_ROWS:
            return {"n_clusters": range(2, 7), "sensitivity": (0, 2, 5), "alpha": (0, 1)}
        return {
            "n_clusters": range(2, 9),
            "sensitivity": (0, 1, 2, 4, 7, 10),
            "weighting": ("power", "exponential"),
            "alpha": (0, 0.5, 1),
        }
