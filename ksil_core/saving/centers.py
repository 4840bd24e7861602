"""Mend centres that very nearly give the labels."""

import numpy as np
from scipy.optimize import minimize

from ksil_core.arrays import Array, Matrix
from ksil_core.distances.points import Points, extend, flip, own_entries, product

WATCHED_ROWS, ROUNDS = 2_000, 6
MARGINS = (1e-4, 1e-6, 1e-8)  # as shares of the typical squared distance to a centre


def nudged(points: Points, centers: Array, codes: Array) -> Array:
    """Look for centres near these that put every row in its cluster. The caller must check them.

    k-means stops before it is still, so its labels come from the centres of the step before, and
    the clusters' means disagree about a few rows on the borders.
    """
    watched = np.empty(0, np.intp)
    for turn in range(ROUNDS):
        leads, unit = _leads(points, centers, codes)
        if leads.min() > 0 or unit == 0:
            break
        watched = np.union1d(watched, np.argsort(leads)[: WATCHED_ROWS + (leads <= 0).sum()])
        rows = extend(points.X[watched], points.origin, unit=unit)
        margin = MARGINS[turn * len(MARGINS) // ROUNDS]
        start = ((centers - points.origin) / unit).ravel()
        options = {"maxiter": 300, "ftol": 0, "gtol": 0}
        arguments = (rows, codes[watched], margin)
        found = minimize(_trespass, start, arguments, "L-BFGS-B", jac=True, options=options)
        centers = points.origin + found.x.reshape(centers.shape) * unit
    return centers


def _leads(points: Points, centers: Array, codes: Array) -> tuple[Array, float]:
    """Return how much nearer each row is to its own centre than to another, and a typical reach."""
    leads, total = [], 0.0
    for span, squared in points.squared_chunks(centers):
        own = own_entries(squared, codes[span])
        squared[codes[span], np.arange(len(own))] = np.inf
        leads.append(squared.min(axis=0) - own)
        total += own.sum()
    return np.concatenate(leads), float(np.sqrt(total / len(codes)))


def _trespass(flat: Array, rows: Matrix, codes: Array, margin: float) -> tuple[float, Array]:
    """Return the squared hinge loss of extended rows lying in the wrong cell, and its gradient."""
    centers = flat.reshape(-1, rows.shape[1] - 2)
    squared = product(flip(extend(centers, np.zeros(centers.shape[1]))), rows)
    own = codes, np.arange(len(codes))
    over = np.maximum(squared[own] - squared + margin, 0)
    over[own] = 0
    pulls = -over
    pulls[own] = over.sum(axis=0)
    gradient = 4 * (pulls.sum(axis=1)[:, None] * centers - (pulls @ rows)[:, :-2])
    return float((over**2).sum()), gradient.ravel()
