"""Which input rows a gesture in the page selects."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.path import Path

from ksil_core.arrays import NO_ROWS, Array
from ksil_viz.engine.card import Card
from ksil_viz.engine.result import Result, View


def in_lasso(result: Result, polygon: Sequence[Sequence[float]]) -> Array:
    """Return all the rows, drawn or not, inside a polygon in the plane."""
    plane = result.scene.projection
    return result.dataset.positions[Path(polygon).contains_points(plane.drawn(plane.points))]


def in_bands(result: Result, frame: int, spans: Sequence[Sequence[float]], negative: bool) -> Array:
    """Return the rows between two depths of some bands, or only the ``negative`` of them."""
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


def rows_for(card: Card, result: Result, view: View, query: Mapping[str, Any]) -> Array:
    """Return the rows of a gesture, or of a group such as a cluster or a finding."""
    if "lasso" in query:
        return in_lasso(result, query["lasso"])
    if "rows" in query:
        return np.array(query["rows"], dtype=np.intp)
    if result.clustering.rows.picked is not None:
        raise ValueError("A preview's clusters hold only a sample. Select from the final result.")
    if "bands" in query:
        return in_bands(result, query["frame"], query["bands"], query["negative"])
    group = query["group"]
    for name, find in (pair for part in card.parts for pair in part.queries.items()):
        if name in group:
            return find(result, view, group)
    return result.dataset.positions[result.clustering.answer.codes == group["cluster"]]
