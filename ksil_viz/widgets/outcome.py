"""What a widget has worked out for one set of settings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.path import Path

from ksil_core import SilhouetteReport
from ksil_core.arrays import Array, members
from ksil_core.scoring.diagnosis import overlap
from ksil_viz.geometry import palette
from ksil_viz.page import frames
from ksil_viz.page.frames import Partition
from ksil_viz.page.scene import Scene
from ksil_viz.plots import scatter
from ksil_viz.plots.style import axes_or_new


class Later(Protocol):
    """Slow work that the page asks for a step at a time, so that the controls stay alive."""

    @property
    def done(self) -> bool:
        """Whether nothing is left to do."""

    def step(self) -> None:
        """Do a little."""

    def finish(self) -> None:
        """Do all that is left."""

    def payload(self) -> dict[str, Any]:
        """Give what is known so far."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """A result, for the page and for Python. ``codes`` are for the scene's dataset."""

    scene: Scene
    payload: dict[str, Any]
    code: str
    codes: Array
    slots: list[int]
    make_report: Callable[[], SilhouetteReport]
    partition: Callable[[int], Partition]
    model: Any = None
    later: Later | None = None
    settled: dict[str, Any] = field(default_factory=dict)  # what "auto" and None turned out to be
    groups: Callable[[Any], Array] | None = None  # input rows behind a finding or a table's cell
    details: Any = None  # whatever else one widget keeps

    @classmethod
    def of_report(
        cls,
        report: SilhouetteReport,
        scene: Scene,
        slots: list[int],
        payload: dict[str, Any],
        **rest: Any,
    ) -> "Outcome":
        """Make the outcome of one clustering that has been scored already."""
        partition = frames.of_report(report, scene.dataset.positions)
        return cls(
            scene=scene,
            payload={"frames": frames.report_payload(report, scene, slots), **payload},
            codes=partition.codes,
            slots=slots,
            make_report=lambda: report,
            partition=lambda _: partition,
            **rest,
        )

    @cached_property
    def report(self) -> SilhouetteReport:
        """The silhouettes, computed when first read."""
        return self.make_report()

    def draw_rows(self, ax: Axes) -> None:
        """Draw the scatter with matplotlib, each cluster named at its middle."""
        projection, names = self.scene.projection, self.report.labeling.names
        scatter.draw_rows(axes_or_new(ax), projection, self.scene.drawn, self.codes, self.slots)
        middles = [np.median(projection.points[r], axis=0) for r in members(self.codes, len(names))]
        scatter.name_clusters(ax, projection.in_ticks(np.array(middles)), names)

    def rows_for(self, query: dict[str, Any]) -> Array:
        """Give the input positions of all rows, drawn or not, that a gesture in the page means."""
        positions = self.scene.dataset.positions
        if "lasso" in query:
            inside = Path(query["lasso"]).contains_points(self.scene.projection.points)
            return positions[inside]
        if "bands" in query:
            return positions[_brushed(self.partition(query["frame"]), query["bands"])]
        if "group" in query and self.groups:
            return self.groups(query["group"])
        return self.scene.input_rows[np.array(query["drawn"], dtype=np.intp)]


def _brushed(partition: Partition, spans: list[list[float]]) -> Array:
    picked = [np.empty(0, dtype=np.intp)]
    for cluster, start, stop in spans:
        rows = np.flatnonzero((partition.codes == cluster) & ~np.isnan(partition.values))
        ranked = rows[np.argsort(-partition.values[rows], kind="stable")]
        picked.append(ranked[int(start * len(rows)) : int(np.ceil(stop * len(rows)))])
    return np.concatenate(picked)


def matched_slots(previous: Outcome | None, positions: Array, codes: Array, k: int) -> list[int]:
    """Give each cluster the colour and place of the one that it mostly was."""
    if previous is None:
        return list(range(k))
    before = np.full(len(previous.scene.dataset.input_index), -1)
    before[previous.scene.dataset.positions] = previous.codes
    shared = overlap(before[positions], codes, (len(previous.slots), k))
    return palette.inherit_slots(shared, previous.slots)
