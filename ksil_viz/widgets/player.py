"""TrajectoryPlayer: how does K-Sil move its centroids, beside k-means from the same start?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ksil_core import KSil
from ksil_viz.plots.style import Picture, axes_or_new
from ksil_viz.plots.trajectories import draw_run
from ksil_viz.widgets import ksil_settings
from ksil_viz.widgets.live import Values
from ksil_viz.widgets.outcome import Outcome
from ksil_viz.widgets.run_card import RunCard


class TrajectoryPlayer(RunCard):
    """k-means and K-Sil side by side from one start, stepping through assign, score, weigh, move.

    With two features the cell borders are drawn, and the starting centroids can be dragged.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or Dataset
    features : list, optional
        As in `prepare`, as are ``scale`` and ``missing``.
    model : KSil or SphericalKSil, optional
        A configured estimator to take the settings from. Its ``n_init`` is not used.
    **settings
        ``n_clusters``, ``sensitivity``, ``weighting``, ``silhouette_objective``, ``alpha``,
        ``init_method`` and ``random_state`` as in `KSil`; ``x``, ``y`` and ``hover``. A drag sets
        ``init_method`` to the centres, in the scaled space.

    Attributes
    ----------
    model, kmeans : KSil
        The two fits; ``kmeans`` has sensitivity 0. The rest is as in `KSilExplorer`.
    """

    _title = "Trajectory player"
    _question = "How does K-Sil move its centroids, beside k-means from the same start?"
    _entry = "widgets/player.js"
    _shown = ("n_clusters", "sensitivity", "weighting", "init_method", "random_state")
    _placed = ("silhouette_objective",)

    n_clusters = ksil_settings.n_clusters(3, most=8)
    init_method = ksil_settings.init_method("random")

    def __init__(
        self, data: Any, features: Any = None, *, model: KSil | None = None, **settings: Any
    ) -> None:
        super().__init__(data, model, features=features, **settings)

    @property
    def kmeans(self) -> KSil:
        """The k-means side: the same model at sensitivity 0."""
        return self._current.details

    def _compute(self, values: Values) -> Outcome:
        fit = self._fit(values)
        stage, kmeans = self._stage(fit, values), self._kmeans_fit(values)
        payload = {
            "kmeans": kmeans.payload(*stage),
            "frames": fit.payload(*stage),
            "alpha": values["alpha"],
        }
        # The lesson stays where it is, so that a slider's effect on this very step can be seen.
        iteration = min(self.iteration, max(fit.model.n_iter_, kmeans.model.n_iter_) - 1)
        return replace(self._outcome_of(fit, stage, payload, iteration), details=kmeans.model)

    def _last_frame(self) -> int:
        return max(self.model.n_iter_, self.kmeans.n_iter_) - 1

    def _act(self, message: Values) -> None:
        if message["action"] != "drag":
            super()._act(message)
            return
        centers = np.array(self.model.history_.centers[0])
        centers[message["cluster"]] = self._current.scene.projection.lift(np.array(message["to"]))
        self.init_method = centers

    def _draw(self, figure: Picture) -> None:
        outcome, axes = self._current, figure.subplots(1, 2, sharex=True, sharey=True)
        for ax, model, name in zip(
            axes, (self.kmeans, self.model), ("k-means", "K-Sil"), strict=True
        ):
            draw_run(axes_or_new(ax), model.history_, outcome.scene.projection, outcome.slots)
            ax.set_title(f"{name}: objective {model.score_:.3f}", loc="right", size=10)

    def _default_grid(self) -> Mapping[str, Sequence[Any]]:
        grid: dict[str, Sequence[Any]] = {
            "sensitivity": (0, 1, 2, 4, 7, 10),
            "weighting": ("power", "exponential"),
        }
        return {"n_clusters": range(2, 6), **grid} if isinstance(self.init_method, str) else grid
