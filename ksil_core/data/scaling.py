"""Put columns on one scale, and find the way back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ksil_core.arrays import NO_ROWS, Array, Matrix
from ksil_core.data.balance import balanced
from ksil_core.data.column_scale import ColumnScale
from ksil_core.data.notes import MOST_NAMED, Note, about
from ksil_core.wording import count

SCALES = ("auto", "balanced", "standard", "robust", "log", "none")
NOTES = {
    "standard": "Standardised each column to mean 0 and standard deviation 1.",
    "robust": "Centred each column on its median and divided it by its interquartile range.",
    "log": "Took logarithms, log(1 + x) with the sign kept where a column reaches 0 or below, "
    "then standardised each column.",
}
AS_IT_IS = ColumnScale()


@dataclass(frozen=True, eq=False)
class Scaling:
    """A method's scaling of each column. With "none" there are ``columns`` only for weights."""

    method: str
    columns: tuple[ColumnScale, ...] = ()

    def of(self, feature: int) -> ColumnScale:
        """Return one column's scaling."""
        return self.columns[feature] if self.columns else AS_IT_IS

    def apply(self, X: Matrix) -> Matrix:
        """Scale a matrix, keeping its float type. The input is not changed."""
        if not self.columns:
            return X
        if sparse.issparse(X):
            check_dense(X, self.method)
            return X @ sparse.diags_array([1 / each.spread for each in self.columns], dtype=X.dtype)
        scaled = np.empty_like(X)
        rest: Iterable[int] = range(len(self.columns))
        if X.shape[0] < X.shape[1]:  # then a loop over the columns would take most of the time
            (low, high, center, spread), rest = self._as_lines
            scaled[:] = (np.clip(X, low, high) - center) / spread
        for feature in rest:
            scaled[:, feature] = self.columns[feature].apply(X[:, feature])
        return scaled

    @cached_property
    def _as_lines(self) -> tuple[Array, list[int]]:
        """Every column's limits, centre and spread, and the columns that need more than these."""
        figures = [(each.low, each.high, each.center, each.spread) for each in self.columns]
        is_line = (each.curve == "line" and each.unknown is None for each in self.columns)
        return np.array(figures).T, [at for at, line in enumerate(is_line) if not line]

    def undo(self, scaled: Array) -> Array:
        """Return scaled rows in the original units."""
        values = np.array(scaled, dtype=np.float64)
        for feature, column in enumerate(self.columns):
            values[:, feature] = column.undo(values[:, feature])
        return values

    def pulled_in(self, X: Matrix) -> tuple[Array, Array]:
        """Return the row and the feature of each value that lies beyond its column's limits."""
        limits = np.array([(column.low, column.high) for column in self.columns]).T
        if not np.isfinite(limits).any():
            return NO_ROWS, NO_ROWS
        rows, features = np.nonzero((limits[0] > X) | (limits[1] < X))
        return rows, features


def scaling_notes(scaling: Scaling, far: Array, features: Sequence[Any]) -> list[Note]:
    """Say what a scaling does to which features, given the feature of each ``far`` value."""
    if scaling.method != "balanced":
        return [Note("scaled", (), NOTES[scaling.method])] if scaling.method in NOTES else []
    logged = [n for n, c in zip(features, scaling.columns, strict=True) if c.curve == "asinh"]
    pulled = f"Pulled in {count(len(far), 'far value')} of {{}}."
    n_levels = sum(column.is_flag for column in scaling.columns)
    rest = "the measurements" if n_levels else "each column"
    return [
        *about("logged", logged, "Took logarithms of the long-tailed {}.", MOST_NAMED),
        *about("far", [features[at] for at in np.unique(far).tolist()], pulled, MOST_NAMED),
        *([Note("scaled", (), f"Standardised {rest}.")] if n_levels < len(features) else []),
    ]


def check_dense(X: Matrix, method: str) -> None:
    """Refuse to scale a sparse matrix."""
    if sparse.issparse(X) and method != "none":
        raise ValueError(f'scale={method!r} would make sparse data dense. Use scale="none".')


def scale_of(known: Array, method: str) -> ColumnScale:
    """Work out one column's scaling, to the last digit the same in any order of the rows."""
    column = known.astype(np.float64, copy=False)
    if method == "balanced" and column.min() < column.max():
        return balanced(column)
    scale, column = ColumnScale(), np.sort(column)
    if method == "log":
        scale = ColumnScale(curve="log" if column.min() > 0 else "signed log")
    bent = scale.bend(column)
    if bent.min() == bent.max():
        return replace(scale, center=float(bent[0]))
    if method == "robust":
        low, median, high = np.percentile(bent, [25, 50, 75])
        # A mostly constant column has no interquartile range.
        return replace(scale, center=float(median), spread=float(high - low or bent.std()))
    return replace(scale, center=float(bent.mean()), spread=float(bent.std()))


def in_one_unit(scales: Sequence[ColumnScale], columns: Sequence[Array]) -> list[ColumnScale]:
    """Give some columns one curve and one spread. They keep their zero, and so rows their shape."""
    knees = [scale.knee for scale in scales if scale.curve == "asinh"]
    if 2 * len(knees) > len(scales):
        curve = ColumnScale(curve="asinh", knee=float(np.median(knees)))
    else:
        agree = len({scale.curve for scale in scales}) == 1
        curve = ColumnScale(curve=scales[0].curve if agree else "line")
    limited = [replace(curve, low=scale.low, high=scale.high) for scale in scales]
    variances = [e.apply(np.sort(column)).var() for e, column in zip(limited, columns, strict=True)]
    return [replace(each, spread=float(np.sqrt(np.mean(variances))) or 1.0) for each in limited]
