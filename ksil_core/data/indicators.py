"""Which features are one category's indicators: as a plan says or, without one, as they look."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array, Matrix, dense, spread_rows
from ksil_core.data.dataset import Dataset

GUESSED_ROWS = 5_000
MOST_LEVELS = 500  # a wider sparse matrix holds words or counts


def level_spans(X: Matrix, dataset: Dataset | None) -> list[slice]:
    """Return where each category lies among the features of ``X``, which are the dataset's if any.

    Rows that were encoded before they came have no category in their plan, and are guessed at.
    """
    if dataset is not None and dataset.preparation.level_spans:
        return dataset.preparation.level_spans
    if sparse.issparse(X) and X.shape[1] > MOST_LEVELS:
        return []
    rows = dense(X[spread_rows(X.shape[0], GUESSED_ROWS)])
    peaks = rows == rows.max(axis=0)
    return [e for e in _exclusive_runs(rows, peaks) if peaks[:, e].any(axis=1).mean() > 0.5]


def _exclusive_runs(X: Array, peaks: Array) -> Iterator[slice]:
    # Between an indicator's two values lies only the share that fills a missing value.
    inner = (X.min(axis=0) < X) & ~peaks
    highest = np.where(inner, X, -np.inf).max(axis=0)
    is_indicator = highest <= np.where(inner, X, np.inf).min(axis=0)
    start, taken = 0, np.zeros(len(X), dtype=bool)
    for at in range(X.shape[1] + 1):
        if at == X.shape[1] or not is_indicator[at] or (taken & peaks[:, at]).any():
            if at - start > 1:
                yield slice(start, at)
            start, taken = at + (at < X.shape[1] and not is_indicator[at]), np.zeros_like(taken)
        if start <= at < X.shape[1]:
            taken |= peaks[:, at]
