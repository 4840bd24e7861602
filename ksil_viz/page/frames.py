"""One or more partitions of a scene's rows, as the page draws them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ksil_core import SilhouetteReport
from ksil_core.arrays import Array, code_type, scatter_into
from ksil_core.fitting.run import Run
from ksil_core.fitting.workspace import Workspace
from ksil_viz.geometry import bands, palette
from ksil_viz.page.codec import pack, pack_silhouettes
from ksil_viz.page.scene import Scene

OUTLINE_POINTS = 200


@dataclass(frozen=True, eq=False)
class Partition:
    """Codes and silhouettes for a dataset's rows, with each cluster's size and mean."""

    codes: Array
    values: Array
    sizes: Array
    means: Array
    weights: Array | None = None
    centers: Array | None = None


def of_report(report: SilhouetteReport, positions: Array) -> Partition:
    """Give a report's partition of the rows at ``positions``."""
    labeling = report.labeling
    return Partition(
        labeling.codes[positions], report.values[positions], labeling.sizes, report.means
    )


def of_run(run: Run, workspace: Workspace) -> Iterator[Partition]:
    """Yield a run's partitions one at a time, since all of a large one's would not fit."""

    def lined_up(values: Array, fill: float) -> Array:
        whole = len(values) == workspace.n_input
        return values if whole else scatter_into(values, workspace.kept, workspace.n_input, fill)

    for step, labels in run.replay():
        yield Partition(
            codes=lined_up(labels, -1),
            values=lined_up(run.on_all_rows(step, step.silhouettes), np.nan),
            sizes=step.sizes,
            means=step.means,
            weights=lined_up(run.on_all_rows(step, step.weights), np.nan),
            centers=step.centers,
        )


def frames_payload(
    partitions: Iterable[Partition],
    scene: Scene,
    names: Sequence[Any],
    slots: Sequence[int],
    caveats: Sequence[str],
    metric: str = "euclidean",
) -> dict[str, Any]:
    """Give what ``lib/types.js`` calls Frames."""
    drawn, k = scene.drawn, len(names)
    codes, values, weights, centers, outlines, sizes, means = [], [], [], [], [], [], []
    for each in partitions:
        codes.append(each.codes[drawn])
        values.append(each.values[drawn])
        sizes.append(each.sizes)
        means.append(each.means)
        if each.weights is not None:
            weights.append(np.rint(np.nan_to_num(each.weights[drawn]) * 255))
        if each.centers is not None:
            centers.append(scene.projection.place(each.centers))
        if len(drawn) < len(each.codes):  # the page cannot sort rows that it does not have
            whole = bands.outlines(each.values, each.codes, k, OUTLINE_POINTS)
            outlines.append([bands.resampled(band, OUTLINE_POINTS) for band in whole])
    return {
        "count": len(codes),
        "names": [str(name) for name in names],
        "colors": palette.colors(slots),
        "order": np.argsort(slots).tolist(),
        "codes": pack(codes, code_type(k)),
        "values": pack_silhouettes(values),
        "sizes": pack(sizes, np.int32),
        "means": pack(means, np.float64),
        "weights": pack(weights, np.uint8) if weights else None,
        "centers": pack(centers, np.float32) if centers else None,
        "outlines": pack_silhouettes(outlines) if outlines else None,
        "caveats": list(caveats),
        "metric": metric,
    }


def report_payload(report: SilhouetteReport, scene: Scene, slots: Sequence[int]) -> dict[str, Any]:
    """Give a report as a single frame."""
    partition, names = of_report(report, scene.dataset.positions), list(report.labeling.names)
    return frames_payload([partition], scene, names, slots, report.caveats, report.metric)
