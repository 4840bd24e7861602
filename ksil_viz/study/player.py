"""The player's study: K-Sil and k-means from one start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ksil_viz.study import ksil
from ksil_viz.study.result import Result
from ksil_viz.study.runs import Race, RunSettings, RunStudy
from ksil_viz.study.setting import Values


@dataclass(frozen=True)
class PlayerSettings(RunSettings):
    """The settings of `TrajectoryPlayer`."""

    n_clusters: int = ksil.n_clusters(3, most=8)
    init_method: Any = ksil.init_method("random", "select")
    guard: bool = ksil.guard(False)


class PlayerStudy(RunStudy[PlayerSettings]):
    """Two runs to step through."""

    settings_type = PlayerSettings
    widget, entry, title = "TrajectoryPlayer", "player", "Trajectory player"
    question = "How does K-Sil move its centroids, beside k-means from the same start?"
    shown = ("n_clusters", "sensitivity", "weighting", "init_method", "random_state")
    placed = ("silhouette_objective",)

    def last_frame(self, result: Result) -> int:
        """Give the longer run's last frame."""
        assert isinstance(result.clustering, Race)
        return max(result.clustering.n_frames, result.clustering.kmeans.n_frames) - 1

    def opening_frame(self, result: Result, before: int | None) -> int:
        """The lesson stays where it is, so that a slider's effect on this very step can be seen."""
        return min(before or 0, self.last_frame(result))

    def dragged(self, result: Result, cluster: int, to: Sequence[float]) -> Values:
        """Give the start with one centroid moved to a place in the plane."""
        centers = np.array(result.clustering.partition(0).centers)
        centers[cluster] = result.scene.projection.lift(np.array(to))
        return {"init_method": centers}

    def default_grid(self, result: Result) -> Mapping[str, Sequence[Any]]:
        """Give the sliders a few stops each."""
        grid: dict[str, Sequence[Any]] = {
            "sensitivity": (0, 1, 2, 4, 7, 10),
            "weighting": ("power", "exponential"),
        }
        is_given = not isinstance(result.settings.init_method, str)
        return grid if is_given else {"n_clusters": range(2, 6), **grid}
