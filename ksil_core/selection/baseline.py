"""Draw reference data that is like the user's rows, but has no clusters.

Some noise beats a uniform reference, and other noise a unimodal one, so groups must beat both.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.utils.extmath import row_norms

from ksil_core.arrays import Array, Matrix, divisor
from ksil_core.scoring.ties import MOST_STEPS, Spans, duplicate_of, redundancies, with_levels_dense

REFERENCE_ROWS = 1_000  # the score of structureless data hardly changes beyond this
# The seeds of each kind's draws. They are fixed, so that no verdict depends on `random_state`.
REFERENCES = {"uniform": range(0, 10, 2), "unimodal": range(1, 10, 2)}
LEAST_ATTENUATION = 0.85  # a flag says too little of the variable behind it to correct for more


def draw_reference(sample: Matrix, spans: Spans, kind: str, seed: int) -> Matrix:
    """Draw one reference of a kind, like a sample of the rows and with as many duplicates."""
    sample = with_levels_dense(sample, spans)
    rows, copies = np.unique(duplicate_of(sample, spans), return_inverse=True)
    return _drawn(sample[rows], spans, kind, np.random.default_rng(seed))[copies]


def _drawn(X: Matrix, spans: Spans, kind: str, rng: np.random.Generator) -> Matrix:
    if sparse.issparse(X):  # which either kind would make dense
        shuffle = _shuffled_columns if kind == "uniform" else _shuffled_entries
        return _with_norms_of(X, shuffle(X, rng))
    centered = X - X.mean(axis=0, dtype=np.float64)
    if kind == "uniform":
        return _uniform(centered, rng)
    is_number = np.ones(X.shape[1], dtype=bool)
    for _, decided in redundancies(X, spans):
        centered[:, decided], is_number[decided] = rng.permutation(centered[:, decided]), False
    if is_number.any():
        centered[:, is_number] = _unimodal(centered[:, is_number], rng)
    return centered


def _uniform(centered: Array, rng: np.random.Generator) -> Array:
    """Draw uniformly over the box that the principal axes span."""
    axes = np.linalg.svd(centered, full_matrices=False)[2]
    along = centered @ axes.T
    return rng.uniform(along.min(axis=0), along.max(axis=0), along.shape) @ axes


def _unimodal(X: Array, rng: np.random.Generator) -> Array:
    """Keep the rank correlations and each column's skew, tails and steps, but only one mode."""
    values = np.column_stack([_with_one_mode(np.sort(column)) for column in X.T])
    variances, axes = _latent_gaussian(X)
    cloud = rng.standard_normal((len(X), len(variances))) * np.sqrt(variances) @ axes
    return np.take_along_axis(values, cloud.argsort(axis=0).argsort(axis=0), axis=0)


def _latent_gaussian(X: Array) -> tuple[Array, Array]:
    """Return the variances and axes of a Gaussian that, once binned as X is, correlates as X does.

    Binning attenuates correlations. Unless that is undone, a reference is attenuated twice, and
    ratings that all measure one thing beat it.
    """
    smooth = ndtri((np.arange(len(X)) + 0.5) / len(X))
    scores = ndtri((rankdata(X, axis=0) - 0.5) / len(X))
    scores -= scores.mean(axis=0)
    scores /= scores.std(axis=0) + 1e-12
    kept = (smooth @ np.sort(scores, axis=0) / (len(X) * smooth.std())).clip(LEAST_ATTENUATION, 1)
    _, lengths, axes = np.linalg.svd(scores / kept, full_matrices=False)
    return (lengths**2 / len(X) - axes**2 @ (1 / kept**2 - 1)).clip(min=0), axes


def _with_one_mode(ordered: Array) -> Array:
    """Respace sorted values so that they crowd toward one place and thin out on either side."""
    if len(np.unique(ordered)) <= MOST_STEPS:
        return ordered
    steps, width = np.diff(ordered), len(ordered) // 5
    peak = int((ordered[width:] - ordered[:-width]).argmin()) + width // 2
    rising = isotonic_regression(steps[:peak], increasing=False).x
    falling = isotonic_regression(steps[peak:]).x
    return ordered[0] + np.cumsum(np.r_[0, rising, falling])


def _shuffled_columns(X: Matrix, rng: np.random.Generator) -> Matrix:
    columns = sparse.csc_array(X, copy=True)
    for start, stop in zip(columns.indptr[:-1], columns.indptr[1:], strict=True):
        if stop > start:
            columns.indices[start:stop] = np.sort(rng.choice(X.shape[0], stop - start, False))
            rng.shuffle(columns.data[start:stop])
    return columns.tocsr()


def _shuffled_entries(X: Matrix, rng: np.random.Generator) -> Matrix:
    """Give each row as many entries as it had, as a text of its length would draw its words."""
    order = rng.permutation(X.nnz)
    dealt = sparse.csr_array((X.data[order], X.indices[order], X.indptr.copy()), X.shape)
    dealt.sum_duplicates()
    return dealt


def _with_norms_of(X: Matrix, shuffled: Matrix) -> Matrix:
    """Give shuffled rows the data's norms, or the differences in norm would pass for structure."""
    factors = row_norms(X) / divisor(row_norms(shuffled))
    shuffled.data *= np.repeat(factors, np.diff(shuffled.indptr)).astype(shuffled.dtype)
    return shuffled
