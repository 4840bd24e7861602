"""TrajectoryPlayer: how does K-Sil move its centroids, beside k-means from the same start?"""

from typing import Any

from ksil_core import KSil
from ksil_core.data.models import own_copy
from ksil_viz.study.player import PlayerStudy, SceneStudy
from ksil_viz.study.runs import Race
from ksil_viz.study.setting import Values
from ksil_viz.widgets.base import StudyWidget


class TrajectoryPlayer(StudyWidget):
    """k-means and K-Sil side by side from one start, stepping through assign, score, weigh, move.

    With two features the cell borders are drawn, and the starting centroids can be dragged.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or Dataset, optional
        Without it, the player shows its own scenes.
    scene : {"win", "tie", "guard"}, optional
        In the first K-Sil beats k-means, in the second they agree, and in the third K-Sil splits
        off two stray rows and the guard refuses that. A scene sets what is not named with it.
    init_method : str or array
        A drag sets it to the centres, in the scaled space.
    guard : bool
        Off on your own data, so that the published method can be watched. The rest is as in
        `KSilExplorer`.

    Attributes
    ----------
    model, kmeans : KSil
        The two fits. ``kmeans`` has sensitivity 0, and like ``model`` holds its best frame.
        Where k-means stops is ``kmeans.history_.frame(-1)``.

    Examples
    --------
    >>> player = TrajectoryPlayer(scene="win")
    >>> round(player.model.score_, 2), round(player.kmeans.score_, 2)
    (0.51, 0.39)
    """

    study_type = PlayerStudy

    def __init__(
        self,
        data: Any = None,
        features: Any = None,
        *,
        scene: str | None = None,
        model: KSil | None = None,
        n_clusters: int = 3,
        sensitivity: float | str = 2.0,
        weighting: str = "power",
        silhouette_objective: str = "macro",
        alpha: float = 0.0,
        init_method: Any = "random",
        guard: bool = False,
        random_state: Any = 42,
        scale: str = "auto",
        missing: str = "auto",
        column_weights: Any = None,
        excluded: Any = None,
        x: Any = None,
        y: Any = None,
        hover: Any = None,
        selection: Any = None,
        iteration: int | None = None,
        layout: Any = None,
    ) -> None:
        self._open(locals())

    def _study_of(self, given: Values) -> PlayerStudy:
        if "data" not in given:
            return SceneStudy(**given)
        if "scene" in given:
            raise ValueError("A scene brings its own data. Pass data or scene, not both.")
        return PlayerStudy(**given)

    @property
    def kmeans(self) -> KSil:
        """The k-means side: the same model at sensitivity 0."""
        race = self.result.clustering
        assert isinstance(race, Race)
        model: KSil = own_copy(race.kmeans.model)
        return model

    def search_sensitivity(self) -> None:
        """Find the sensitivity with the best objective from this start, and move the slider."""
        self.update(sensitivity="auto")
        self._final()
