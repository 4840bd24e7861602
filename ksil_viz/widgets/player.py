"""TrajectoryPlayer: how does K-Sil move its centroids, beside k-means from the same start?"""

from typing import Any

from ksil_core import KSil
from ksil_core.data.models import own_copy
from ksil_viz.study.player import PlayerStudy
from ksil_viz.study.runs import Race
from ksil_viz.widgets.base import StudyWidget


class TrajectoryPlayer(StudyWidget):
    """k-means and K-Sil side by side from one start, stepping through assign, score, weigh, move.

    With two features the cell borders are drawn, and the starting centroids can be dragged.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or Dataset
    init_method : str or array
        A drag sets it to the centres, in the scaled space.
    guard : bool
        Off, so that the published method can be watched. The rest is as in `KSilExplorer`.

    Attributes
    ----------
    model, kmeans : KSil
        The two fits. ``kmeans`` has sensitivity 0, and like ``model`` holds its best frame.

    Examples
    --------
    >>> from ksil_core import make_elongated
    >>> player = TrajectoryPlayer(make_elongated()[0], sensitivity=4)
    >>> player.model.sensitivity_, player.kmeans.sensitivity_
    (4.0, 0.0)
    """

    study_type = PlayerStudy

    def __init__(
        self,
        data: Any,
        features: Any = None,
        *,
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
        missing: str = "drop",
        excluded: Any = None,
        x: Any = None,
        y: Any = None,
        hover: Any = None,
        selection: Any = None,
        iteration: int | None = None,
        layout: Any = None,
    ) -> None:
        self._open(locals())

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
