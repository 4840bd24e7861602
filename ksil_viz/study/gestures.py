"""Which input rows a gesture in the page, or a value set in Python, selects."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.path import Path

from ksil_core.arrays import NO_ROWS, Array
from ksil_viz.study.inspector import InspectorStudy
from ksil_viz.study.result import Result


def in_lasso(result: Result, polygon: Sequence[Sequence[float]]) -> Array:
    """Give all the rows, drawn or not, inside a polygon in the plane."""
    return result.dataset.positions[Path(polygon).contains_points(result.scene.projection.points)]


def in_bands(result: Result, frame: int, spans: Sequence[Sequence[float]], negative: bool) -> Array:
    """Give the rows between two depths of each of some bands, or only the ``negative`` of them."""
    clustering, rows = result.clustering, result.clustering.rows
    frame = min(frame, clustering.n_frames - 1)
    partition, picked = clustering.partition(frame), [NO_ROWS]
    values = partition.values
    if partition.scored is not None:
        values = clustering.report_at(frame).values[rows.dataset.positions]
    for cluster, start, stop in spans:
        own = np.flatnonzero((partition.codes == cluster) & ~np.isnan(values))
        ranked = own[np.argsort(-values[own], kind="stable")]
        picked.append(ranked[int(start * len(own)) : int(np.ceil(stop * len(own)))])
    found = np.concatenate(picked)
    return rows.in_input(rows.dataset.positions[found[values[found] < 0] if negative else found])


def in_group(result: Result, group: Mapping[str, Any]) -> Array:
    """Give the rows behind a finding, a cluster, or a count in one of the inspector's tables."""
    if "finding" in group:
        return next((f.rows for f in result.findings if f.text == group["finding"]), NO_ROWS)
    if set(group) == {"cluster"}:  # which needs no report
        return result.dataset.positions[result.clustering.answer.codes == group["cluster"]]
    if "differing" in group:
        by_text = {str(name): each for name, each in result.extras.agreements.items()}
        return by_text[group["differing"]].differing
    if "neighbor" in group:
        own = result.report.labeling.codes == group["cluster"]
        return np.flatnonzero(own & (result.report.neighbors == group["neighbor"]))
    assert isinstance(result.study, InspectorStudy)
    table = result.study.comparison(result)
    assert table is not None
    return np.flatnonzero((table.lines == group["cluster"]) & (table.codes == group["value"]))
