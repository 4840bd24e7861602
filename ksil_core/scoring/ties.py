"""Remove duplicates and jitter tied values, before any test of the rows' density.

Ratings, categories and duplicated rows leave empty space everywhere, which would pass for gaps
between clusters. A *level* is one value of a categorical column.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ksil_core.arrays import Array, Matrix, dense, spaced_rows
from ksil_core.data.dataset import Dataset
from ksil_core.distances.points import first_equal

MOST_STEPS = 12  # a column with up to this many values is a flag, a rating or a small count
LEAST_ROWS = 4  # a smaller cluster holds outliers, and has too few neighbours to be judged by
USABLE_ROWS = 10  # fewer rows are too few for a segment, or for a test

Spans = Sequence[slice]  # for each categorical column, the slice of its one-hot features
GUESSED_ROWS = 5_000  # enough to tell one-hot columns by
MOST_LEVELS = 500  # a wider sparse matrix holds words or counts


def level_spans(X: Matrix, dataset: Dataset | None) -> list[slice]:
    """Find the runs of features in ``X`` that are one category's one-hot indicators.

    A `Dataset` records where they are. For rows that came already encoded, they are guessed.
    """
    if dataset is not None and dataset.preparation.level_spans:
        return dataset.preparation.level_spans
    if sparse.issparse(X) and X.shape[1] > MOST_LEVELS:
        return []
    rows = dense(X[spaced_rows(X.shape[0], GUESSED_ROWS)])
    peaks = rows == rows.max(axis=0)
    return [e for e in _exclusive_runs(rows, peaks) if peaks[:, e].any(axis=1).mean() > 0.5]


def _exclusive_runs(X: Array, peaks: Array) -> Iterator[slice]:
    """Yield the runs of two-valued features of which no row has two at their maximum."""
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


class Jittered(NamedTuple):
    """Rows without duplicates or ties, and their positions among those that were given."""

    X: Matrix
    rows: Array


def jitter(X: Matrix, spans: Spans) -> Jittered:
    """Drop systematic duplicates, and spread tied values over the space between them."""
    X = with_levels_dense(X, spans)
    rows = np.unique(duplicate_of(X, spans))
    spread = _without_rare_words(X[rows]) if sparse.issparse(X) else _jitter_dense(X[rows], spans)
    return Jittered(spread, rows)


def with_levels_dense(X: Matrix, spans: Spans) -> Matrix:
    """Densify ``X`` if most of its features are one-hot, and otherwise return it unchanged."""
    return dense(X) if 2 * sum(span.stop - span.start for span in spans) > X.shape[1] else X


def duplicate_of(X: Matrix, spans: Spans) -> Array:
    """Map each row to its first duplicate if most repeat beyond chance, and else to itself."""
    every, is_sparse = np.arange(X.shape[0]), sparse.issparse(X)
    firsts = first_equal(X)
    rows, counts = np.unique(firsts, return_counts=True)
    if np.median(counts) == 1:
        return every
    columns = () if is_sparse else (first_equal(X[rows, each]) for each in _column_spans(X, spans))
    alike = np.prod([np.sum((np.bincount(codes) / len(rows)) ** 2) for codes in columns])
    # How many pairs of rows would be equal, if the columns were independent.
    return firsts if is_sparse or alike * len(rows) ** 2 / 2 < 1 else every


def redundancies(X: Array, spans: Spans) -> list[tuple[slice, Array]]:
    """List each categorical's span, with a mask of the features it determines, its own included.

    A categorical that another determines, as a town determines its region, is not listed.
    """
    found, taken = [], np.zeros(X.shape[1], dtype=bool)
    for span in sorted(spans, key=lambda span: span.start - span.stop):
        if not taken[span].all():
            firsts = first_equal(X[:, span])
            repeats = len(np.unique(firsts)) <= len(X) / 2
            decided = (X[firsts] == X).all(axis=0) & repeats & ~taken
            decided[span] = True
            found.append((span, decided))
            taken |= decided
    return found


def _without_rare_words(X: Matrix) -> Matrix:
    """Zero the rare words, as the few texts that share one lie far from all others in any data."""
    is_common = np.ravel((X != 0).sum(axis=0)) >= LEAST_ROWS
    return sparse.csr_array(X @ sparse.diags_array(is_common.astype(X.dtype)))


def _jitter_dense(X: Array, spans: Spans) -> Array:
    """Jitter tied values across the space to the next ones, or unit rows into the unit ball."""
    rng, spread = np.random.default_rng(0), X.astype(np.float64)
    if not spans and _is_on_sphere(spread):
        return _over_ball(spread, rng)
    is_number = np.ones(X.shape[1], dtype=bool)
    for span, decided in redundancies(X, spans):
        spread[:, decided], is_number[decided] = 0, False  # so that a recoded category counts once
        if (present := X[:, span][:, np.ptp(X[:, span], axis=0) > 0]).shape[1] > 1:
            spread[:, span.start : span.start + present.shape[1]] = _over_simplex(present, rng)
    for at in np.flatnonzero(is_number):
        spread[:, at] = _over_steps(spread[:, at], rng)
    return spread


def _column_spans(X: Array, spans: Spans) -> list[slice]:
    is_level = np.zeros(X.shape[1], dtype=bool)
    for span in spans:
        is_level[span] = True
    return [*spans, *(slice(at, at + 1) for at in np.flatnonzero(~is_level))]


def _is_on_sphere(X: Array) -> bool:
    return bool(np.allclose(row_norms(X), 1)) and len(np.unique(X[:, 0])) > MOST_STEPS


def _over_ball(X: Array, rng: np.random.Generator) -> Array:
    gram = X.T @ X if len(X) > X.shape[1] else X @ X.T
    dimensions = np.trace(gram) ** 2 / np.sum(gram**2)
    return X * rng.random((len(X), 1)) ** (1 / dimensions)


def _over_simplex(indicators: Array, rng: np.random.Generator) -> Array:
    """Put each row anywhere in its level's part of the simplex, so that together they fill it."""
    shares = (indicators - indicators.min(axis=0)) / np.ptp(indicators, axis=0)
    levels, every, n_levels = shares.argmax(axis=1), np.arange(len(shares)), shares.shape[1]
    points = rng.dirichlet(np.ones(n_levels), len(levels))
    largest = points.argmax(axis=1)
    points[every, largest], points[every, levels] = points[every, levels], points[every, largest]
    # On average a row stays where it was.
    own = (1 / np.arange(1, n_levels + 1)).mean()
    other = (1 - own) / (n_levels - 1)
    return indicators.min(axis=0) + (points - other) / (own - other) * np.ptp(indicators, axis=0)


def _over_steps(column: Array, rng: np.random.Generator) -> Array:
    values, places = np.unique(column, return_inverse=True)
    if not 1 < len(values) <= len(column) / 2:
        return column
    if len(values) <= MOST_STEPS:
        # Evenly and in order, since so few values have no shape that could show groups.
        ranks = np.argsort(np.lexsort((rng.random(len(column)), places)))
        return column.mean() + column.std() * (ranks - ranks.mean()) / ranks.std()
    steps = np.diff(values)
    below, above = np.r_[steps[1], steps], np.r_[steps, steps[-2]]
    # A step far wider than its neighbours is a real gap, and stays one.
    below, above = np.minimum(below, 2 * above), np.minimum(above, 2 * below)
    return values[places] + rng.uniform(-below[places], above[places]) / 2
