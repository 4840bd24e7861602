"""Reference data that has the data's outline and no clusters."""

import numpy as np
from scipy import sparse

from ksil_core.arrays import Matrix

REFERENCE_ROWS = 2_000  # the score of structureless data hardly changes beyond this


def structureless(X: Matrix, n_rows: int, seed: int) -> Matrix:
    """Draw uniformly over the box that the data's principal axes span.

    That would make sparse data dense, so there each column is shuffled on its own instead.
    """
    rng = np.random.default_rng(seed)
    sample = X[np.sort(rng.choice(X.shape[0], min(n_rows, REFERENCE_ROWS), replace=False))]
    if sparse.issparse(sample):
        return _shuffled_columns(sample, rng)
    centered = sample - sample.mean(axis=0, dtype=np.float64)
    axes = np.linalg.svd(centered, full_matrices=False)[2]
    along = centered @ axes.T
    return rng.uniform(along.min(axis=0), along.max(axis=0), along.shape) @ axes


def _shuffled_columns(X: Matrix, rng: np.random.Generator) -> Matrix:
    columns = sparse.csc_array(X, copy=True)
    for start, stop in zip(columns.indptr[:-1], columns.indptr[1:], strict=True):
        if stop > start:
            columns.indices[start:stop] = np.sort(rng.choice(X.shape[0], stop - start, False))
            rng.shuffle(columns.data[start:stop])
    shuffled = columns.tocsr()
    # Rows get the data's lengths back, or their differing lengths would pass for structure.
    lengths = [np.sqrt(np.ravel(rows.multiply(rows).sum(axis=1))) for rows in (X, shuffled)]
    factors = lengths[0] / np.where(lengths[1] > 0, lengths[1], 1)
    shuffled.data *= np.repeat(factors, np.diff(shuffled.indptr)).astype(shuffled.dtype)
    return shuffled
