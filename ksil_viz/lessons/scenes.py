"""The player widget's example data sets: K-Sil wins, ties, or is stopped by its guard."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ksil_core import make_elongated, make_outliers, make_overlapping
from ksil_core.arrays import Array

# Every scene opens with these settings. The data's seeds were chosen to suit them.
SETTINGS = {
    "n_clusters": 3,
    "sensitivity": 4.0,
    "weighting": "power",
    "alpha": 0.0,
    "init_method": "random",
    "random_state": 42,
    "scale": "none",
}


class SceneSpec(NamedTuple):
    """A scene's title, and the call that makes its rows."""

    title: str
    make: Callable[..., tuple[Array, Array]]
    arguments: dict[str, Any]
    guard: bool = False

    @property
    def preset(self) -> dict[str, Any]:
        """The settings that it opens with."""
        return {**SETTINGS, "guard": self.guard}


SCENES = {
    "win": SceneSpec(
        "Three long clusters", make_elongated, {"stretch": 2.5, "size": 70, "random_state": 21}
    ),
    "tie": SceneSpec(
        "Three round clusters", make_overlapping, {"overlap": 0.15, "size": 70, "random_state": 0}
    ),
    "guard": SceneSpec(
        "Two clusters and outliers",
        make_outliers,
        {"outliers": 10, "n_clusters": 2, "random_state": 84},
        guard=True,
    ),
}
