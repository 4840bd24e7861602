"""Which input rows a gesture in the page, or a value set in Python, selects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.path import Path

from ksil_core import Dataset
from ksil_core.arrays import Array
from ksil_core.data.labels import by_index
from ksil_core.wording import quoted
from ksil_viz.study.result import NO_ROWS, Result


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


def positions_of(given: Any, dataset: Dataset) -> Array:
    """Read a selection given as positions, a mask, or a pandas Index of labels."""
    index = dataset.input_index
    if isinstance(given, pd.Index) and given.dtype != bool:
        if len(absent := given[~given.isin(index)]):
            raise ValueError(f"selection holds {quoted(absent[0])}, which is not in the index.")
        return np.flatnonzero(index.isin(given))
    if isinstance(given, pd.Series) and pd.api.types.is_bool_dtype(given):
        given = by_index(given, index, "selection") if dataset.preparation.named else given
        given = given.to_numpy(bool, na_value=False)
    rows = NO_ROWS if given is None else np.atleast_1d(given)
    rows = np.array(list(rows)) if rows.dtype == object else rows
    if rows.dtype == bool and len(rows) == len(index):
        return np.flatnonzero(rows)
    if len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(index)):
        raise ValueError(
            f"selection must be row positions from 0 to {len(index) - 1}, a mask, or an Index."
        )
    return np.unique(rows).astype(np.intp)
