"""Data that comes in steps or levels has gaps everywhere, which say nothing of groups."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array, Matrix

MOST_STEPS, MOST_LEVELS = 12, 500
MOSTLY_ZEROS, RARE_FILL = 0.5, 0.2


def categories_in(X: Array) -> list[slice]:
    """Find the runs of columns that are one category's indicators, however they were scaled."""
    return [span for span in _exclusive_runs(X) if _peaks(X[:, span]).any(axis=1).mean() > 0.5]


def with_levels_dense(X: Matrix) -> Matrix:
    """Return the sparse indicators of an encoder as an array, and any other rows as they are."""
    if not sparse.issparse(X) or X.shape[1] > MOST_LEVELS:
        return X
    rows = X.toarray()
    n_levels = sum(span.stop - span.start for span in categories_in(rows))
    return rows if 2 * n_levels > X.shape[1] else X


def is_mostly_absent(X: Matrix) -> bool:
    """Tell rows that each have some amount of a few of many things, as texts have words."""
    if sparse.issparse(X := with_levels_dense(X)):
        return True
    return bool(np.mean(X == 0) > MOSTLY_ZEROS and len(np.unique(X)) > 3 * X.shape[1])


def is_mostly_levels(X: Matrix) -> bool:
    """Tell rows whose columns are mostly flags, ratings and categories' indicators."""
    if sparse.issparse(X := with_levels_dense(X)):
        return False
    steps = np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0)
    return bool(np.mean(steps < MOST_STEPS) > 0.5)


def spread_ties(X: Matrix) -> Matrix:
    """Spread equal values evenly over their step, or every step would be a gap."""
    if sparse.issparse(X := with_levels_dense(X)):
        return X
    rng, spread = np.random.default_rng(0), X.astype(np.float64)
    is_level = np.zeros(X.shape[1], dtype=bool)
    for span in categories_in(X):
        spread[:, span], is_level[span] = _over_simplex(spread[:, span], rng), True
    for at in np.flatnonzero(~is_level):
        spread[:, at] = _over_steps(spread[:, at], rng)
    return spread


def _peaks(X: Array) -> Array:
    return X.max(axis=0) == X


def _exclusive_runs(X: Array) -> Iterator[slice]:
    # Between an indicator's two values lies only the share that fills a gap.
    inner = (X.min(axis=0) < X) & ~(peaks := _peaks(X))
    highest, lowest = (
        np.where(inner, X, -np.inf).max(axis=0),
        np.where(inner, X, np.inf).min(axis=0),
    )
    is_indicator, start, taken = highest <= lowest, 0, np.zeros(len(X), dtype=bool)
    for at in range(X.shape[1] + 1):
        if at == X.shape[1] or not is_indicator[at] or (taken & peaks[:, at]).any():
            if at - start > 1:
                yield slice(start, at)
            start, taken = at + (at < X.shape[1] and not is_indicator[at]), np.zeros_like(taken)
        if start <= at < X.shape[1]:
            taken |= peaks[:, at]


def _over_simplex(indicators: Array, rng: np.random.Generator) -> Array:
    """Put each row anywhere in its level's part of the simplex, so that together they fill it."""
    peaks, every = _peaks(indicators), np.arange(len(indicators))
    has_level, n_levels = peaks.any(axis=1), indicators.shape[1]
    levels = peaks.argmax(axis=1)
    levels[~has_level] = rng.choice(levels[has_level], np.count_nonzero(~has_level))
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
    if (fill := _filling(values, np.bincount(places))) is not None:
        is_filled = places == fill
        places[is_filled] = rng.choice(places[~is_filled], np.count_nonzero(is_filled))
        values, places = np.delete(values, fill), places - (places > fill)
    steps = np.diff(values)
    below, above = np.r_[steps[0], steps], np.r_[steps, steps[-1]]
    # A step far wider than its neighbours is a real gap, and stays one.
    if len(steps) > 1:
        below[0] = above[0] = min(steps[0], 2 * steps[1])
        below[-1] = above[-1] = min(steps[-1], 2 * steps[-2])
    below, above = np.minimum(below, 2 * above), np.minimum(above, 2 * below)
    return values[places] + rng.uniform(-below[places], above[places]) / 2


def _filling(values: Array, counts: Array) -> int | None:
    """Find the average that filled the gaps of a flag or a rating, between two of their steps."""
    if not 2 < len(values) <= MOST_STEPS:
        return None
    is_near = np.abs(values - np.average(values, weights=counts)) < 0.1 * np.ptp(values)
    is_rare = counts < RARE_FILL * counts.sum()  # one cluster's rows have another average than all
    inner = [at for at in range(1, len(values) - 1) if is_near[at] or is_rare[at]]
    # A flag's average may by chance lie midway, where only its few rows tell it from a step.
    if _are_even(values) and not (len(values) == 3 and counts.argmin() == 1):
        return None
    return next((at for at in inner if _are_even(np.delete(values, at))), None)


def _are_even(values: Array) -> bool:
    steps = np.diff(values)
    return bool(np.ptp(steps) < 1e-4 * steps.max())
