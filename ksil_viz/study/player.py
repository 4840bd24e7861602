"""The player's study: K-Sil and k-means from one start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ksil_core import checks
from ksil_core.arrays import Array
from ksil_viz.lessons.scenes import SCENES
from ksil_viz.study import ksil, snippets
from ksil_viz.study.result import Result
from ksil_viz.study.runs import Race, RunSettings, RunStudy
from ksil_viz.study.setting import Control, Options, Setting, Values
from ksil_viz.study.table import Table


@dataclass(frozen=True)
class PlayerSettings(RunSettings):
    """The settings of `TrajectoryPlayer`."""

    scene: str | None = Setting(
        None,
        Control(
            "select",
            "Scene",
            "Sets the data and controls",
            presets={name: each.preset for name, each in SCENES.items()},
        ),
        options=lambda study, _: study.scenes,
    ).field()
    n_clusters: int = ksil.n_clusters(3, most=8)
    init_method: Any = ksil.init_method("random", "select")
    guard: bool = ksil.guard(False)


class PlayerStudy(RunStudy[PlayerSettings]):
    """Two runs to step through."""

    settings_type = PlayerSettings
    widget, entry, title = "TrajectoryPlayer", "player", "Trajectory player"
    question = "How do K-Sil and k-means move from the same start?"
    shown: tuple[str, ...] = (
        "n_clusters",
        "sensitivity",
        "weighting",
        "init_method",
        "random_state",
    )
    placed = ("silhouette_objective", "guard", "scene")
    numbers_by_size = False  # each cluster goes by its starting centroid, the same on both sides
    scenes: ClassVar[Options] = ((None, "your data"),)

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


class SceneStudy(PlayerStudy):
    """The player on its own scenes, which all have the same columns and as many rows."""

    shown = ("scene", *PlayerStudy.shown)
    scenes = tuple((name, each.title) for name, each in SCENES.items())

    def __init__(self, **given: Any) -> None:
        self._tables = {
            name: Table.of(pd.DataFrame(each.make(**each.arguments)[0], columns=["x", "y"]))
            for name, each in SCENES.items()
        }
        super().__init__(self._tables["win"].source, **{"scene": "win", **given})

    def changed(self, settings: PlayerSettings, changes: Values) -> PlayerSettings:
        """A scene sets whatever is not named with it."""
        if "scene" not in changes:
            return super().changed(settings, changes)
        preset = SCENES[checks.one_of("scene", changes["scene"], tuple(SCENES))].preset
        preset |= {} if changes["scene"] == settings.scene else {"excluded": ()}
        if {"alpha", "silhouette_objective"} & set(changes):  # each implies the other
            preset = {k: v for k, v in preset.items() if k not in ("alpha", "silhouette_objective")}
        return super().changed(settings, {**preset, **changes})

    def table_for(self, settings: PlayerSettings) -> Table:
        """Give the scene's rows."""
        return self._tables[str(settings.scene)]

    def row_keys(self, result: Result) -> Array:
        """No row is in two scenes."""
        n_rows = len(result.dataset.input_index)
        return np.arange(n_rows) + n_rows * list(SCENES).index(result.settings.scene)

    def script(self, result: Result) -> str:
        """Make the rows first."""
        _, make, arguments, _ = SCENES[result.settings.scene]
        written = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        making = f'data = DataFrame({make.__name__}({written})[0], columns=["x", "y"])'
        model = self.estimator(self.rows(result.settings), result.settings)
        return snippets.fit_script(
            self.prepare_line(result.dataset),
            model,
            imports=[("ksil_core", make.__name__), ("pandas", "DataFrame")],
            data=making,
        )

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Name the scene, and every setting that it would set otherwise."""
        values, preset = result.settings.values(), SCENES[result.settings.scene].preset
        own = {name: value for name, value in named.items() if name not in preset}
        moved = {name: values[name] for name in preset if values[name] != preset[name]}
        written = super().arguments(result, own | moved)[1]
        return [], {k: text for k, text in written.items() if k in moved or k not in preset}

    def default_grid(self, result: Result) -> Mapping[str, Sequence[Any]]:
        """Let every scene be shown, unless that would add settings that the grid lacks."""
        grid = {k: v for k, v in super().default_grid(result).items() if k != "n_clusters"}
        grid["guard"], values = (True, False), result.settings.values()
        preset = SCENES[result.settings.scene].preset
        as_staged = all(name in grid or values[name] == value for name, value in preset.items())
        return {**grid, "scene": list(SCENES)} if as_staged else grid
