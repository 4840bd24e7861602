"""Ratings on one scale, and how to take from each the row's own mean over them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ksil_core.arrays import Matrix, nonzero, spread_rows
from ksil_core.data.columns.cells import TOP_RATING
from ksil_core.data.columns.reader import Reader

Batteries = tuple[tuple[int, ...], ...]  # the places of each one's columns among the readers
LEAST_ITEMS, PROBED_ROWS = 3, 200
TOPS = (5, 7, TOP_RATING)


def batteries_in(values: Matrix, readers: Sequence[Reader]) -> Batteries:
    """Gather the scales that have the same steps, and the numbers that have the same top."""
    if sparse.issparse(values):
        return ()
    few, found = values[spread_rows(len(values), PROBED_ROWS)], defaultdict[Any, list[int]](list)
    is_odd = (np.abs(few) > TOP_RATING) | (np.abs(few - few.round()) > 0)
    for at in np.flatnonzero(~is_odd.any(axis=0)).tolist():
        if (reader := readers[at]).line.scale:
            found[frozenset(map(str.casefold, vars(reader)["levels"]))].append(at)
        elif reader.takes_floats and len(reader.features) == 1 and not reader.is_time:
            low, high = np.nanmin(values[:, at]), np.nanmax(values[:, at])
            if high - low > 1 and high <= TOP_RATING:
                found[np.searchsorted(TOPS, high)].append(at)
    return tuple(tuple(each) for each in found.values() if len(each) >= LEAST_ITEMS)


def relative_to_row(values: Matrix, batteries: Batteries) -> Matrix:
    """Take from each rating the mean of those that its row gave in the same battery."""
    values = values.astype(np.float64) if batteries else values
    for places in map(list, batteries):
        given = np.isfinite(ratings := values[:, places])
        means = np.where(given, ratings, 0).sum(axis=1) / nonzero(given.sum(axis=1))
        values[:, places] = ratings - means[:, None]
    return values
