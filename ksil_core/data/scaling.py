"""Scale columns for clustering, and take scaled values back to their own units.

Balanced scaling standardises a well-behaved column, but keeps a long tail, an outlier or a rare
binary value from taking over the distances.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy import sparse

from ksil_core.arrays import NO_ROWS, Array, Matrix, in_order, slices, sorted_median

SCALES = ("auto", "balanced", "standard", "robust", "log", "none")
FLAG_LENGTH = 2**0.5  # the distance between two levels of a one-hot category
SKEWED = 1.5  # a skewness that marks a long tail: a normal has 0, and an exponential 2
# In standard deviations. A tail that passes FAR, as no normal one does, is clipped at LIMIT.
LIMIT, FAR = 3, 6
MOST_OUTLIERS = 0.05  # the share of rows at either end; more are part of the distribution
GROUP_ROWS = 10  # this many extreme values may be a small cluster, rather than outliers
CACHED_VALUES = 2**15  # values scaled at a time, to stay in the CPU cache


@dataclass(frozen=True)
class ColumnScale:
    """``scaled = (curve(original, clipped to low and high) - center) / spread``."""

    center: float = 0.0
    spread: float = 1.0
    curve: Literal["line", "log", "signed log", "asinh"] = "line"
    knee: float = 1.0  # asinh is a line below about this value, and a logarithm above it
    low: float = -math.inf
    high: float = math.inf
    unknown: float | None = None  # replaces out-of-range values, in saved files of version 1 only
    is_flag: bool = False  # it has two values, and was not standardised

    def times(self, weight: float) -> Self:
        """Return the scaling whose values are ``weight`` times as large."""
        return self if weight == 1 else replace(self, spread=self.spread / float(weight))

    def apply_curve(self, values: Array) -> Array:
        """Apply the curve alone."""
        if self.curve == "asinh":
            return np.arcsinh(values / self.knee)
        if self.curve == "signed log":
            return np.sign(values) * np.log1p(np.abs(values))
        return np.log(values) if self.curve == "log" else values

    def apply(self, values: Array) -> Array:
        """Scale values."""
        within = values.astype(np.float64, copy=False).clip(self.low, self.high)
        if self.unknown is not None:
            within[(values < self.low) | (values > self.high)] = self.unknown
        return (self.apply_curve(within) - self.center) / self.spread

    def undo(self, scaled: Array) -> Array:
        """Return scaled values in the original units. A clipped one stays clipped."""
        curved = scaled * self.spread + self.center
        if self.curve == "asinh":
            return np.sinh(curved) * self.knee
        if self.curve == "signed log":
            return np.sign(curved) * np.expm1(np.abs(curved))
        return np.exp(curved) if self.curve == "log" else curved


IDENTITY = ColumnScale()


@dataclass(frozen=True, eq=False)
class Scaling:
    """One `ColumnScale` per feature. Method "none" has them only to apply column weights."""

    method: str
    columns: tuple[ColumnScale, ...] = ()

    def of(self, feature: int) -> ColumnScale:
        """Return one feature's scaling."""
        return self.columns[feature] if self.columns else IDENTITY

    @cached_property
    def _linear(self) -> Array:
        """Four rows: each feature's lower and upper limit, its centre and its spread."""
        return np.array([(e.low, e.high, e.center, e.spread) for e in self.columns]).T

    @cached_property
    def _curved(self) -> list[int]:
        scales = enumerate(self.columns)
        return [at for at, scale in scales if scale.curve != "line" or scale.unknown is not None]

    def apply(self, X: Matrix) -> Matrix:
        """Scale a matrix, keeping its float type. The input is not changed."""
        if not self.columns:
            return X
        low, high, center, spread = self._linear
        if sparse.issparse(X):
            check_dense(X, self.method)
            return X @ sparse.diags_array(1 / spread, dtype=X.dtype)
        scaled = np.empty(X.shape, X.dtype)
        with np.errstate(over="ignore"):  # a curved feature may not fit float32 until it is redone
            for rows in slices(len(X), CACHED_VALUES // X.shape[1] + 16):
                scaled[rows] = (X[rows].clip(low, high) - center) / spread
        for feature in self._curved:
            scaled[:, feature] = self.columns[feature].apply(X[:, feature])
        return scaled

    def undo(self, scaled: Array) -> Array:
        """Return scaled rows in the original units."""
        values = np.array(scaled, dtype=np.float64)
        for feature, column in enumerate(self.columns):
            values[:, feature] = column.undo(values[:, feature])
        return values

    def clipped(self, X: Matrix) -> tuple[Array, Array]:
        """Return the row and the feature of each value that lies beyond its feature's limits."""
        if not self.columns or not np.isfinite(self._linear[:2]).any():  # no feature has limits
            return NO_ROWS, NO_ROWS
        low, high = self._linear[:2]
        return np.divmod(np.flatnonzero((low > X) | (high < X)), X.shape[1])


def check_dense(X: Matrix, method: str) -> None:
    """Refuse to scale a sparse matrix."""
    if sparse.issparse(X) and method != "none":
        raise ValueError(f'scale={method!r} would make sparse data dense. Use scale="none".')


def fit_scale(known: Array, method: str = "balanced") -> ColumnScale:
    """Fit one column's scaling. Sorting makes it the same to the last digit in any row order."""
    ordered, scale = in_order(known).astype(np.float64, copy=False), IDENTITY
    if method == "balanced" and ordered[0] < ordered[-1]:
        return _fit_balanced(ordered)
    if method == "log":
        scale = ColumnScale(curve="log" if ordered[0] > 0 else "signed log")
    curved = scale.apply_curve(ordered)
    if curved[0] == curved[-1]:
        return replace(scale, center=float(curved[0]))
    if method == "robust":
        low, median, high = np.percentile(curved, [25, 50, 75])
        # A mostly constant column has no interquartile range.
        return replace(scale, center=float(median), spread=float(high - low or curved.std()))
    return replace(scale, center=float(curved.mean()), spread=float(curved.std()))


def share_scale(scales: Sequence[ColumnScale], columns: Sequence[Array]) -> list[ColumnScale]:
    """Give columns of one unit a common curve and spread, uncentred so that rows keep shape."""
    knees = [scale.knee for scale in scales if scale.curve == "asinh"]
    if 2 * len(knees) > len(scales):
        curve = ColumnScale(curve="asinh", knee=float(np.median(knees)))
    else:
        agree = len({scale.curve for scale in scales}) == 1
        curve = ColumnScale(curve=scales[0].curve if agree else "line")
    limited = [replace(curve, low=scale.low, high=scale.high) for scale in scales]
    variances = [
        e.apply(in_order(column)).var() for e, column in zip(limited, columns, strict=True)
    ]
    return [replace(each, spread=float(np.sqrt(np.mean(variances))) or 1.0) for each in limited]


def _fit_balanced(ordered: Array) -> ColumnScale:
    low, high = float(ordered[0]), float(ordered[-1])
    if ordered[ordered.searchsorted(low, "right")] == high:  # only two distinct values
        return ColumnScale(low, (high - low) / FLAG_LENGTH, low=low, high=high, is_flag=True)
    below, above = _outliers(-ordered[::-1]), _outliers(ordered)
    curve = _curve_for(ordered[len(below) : len(ordered) - len(above)])
    # A small far cluster is no outlier: it counts in the spread, and is not clipped.
    n_below, n_above = (0 if _is_cluster(each) else len(each) for each in (below, above))
    curved = curve.apply_curve(ordered[n_below : len(ordered) - n_above])
    center = float(curved.sum()) / len(curved)  # quicker than `mean` on a short column
    spread = math.sqrt(np.square(curved - center).sum() / len(curved))
    scale = ColumnScale(center, spread, curve.curve, curve.knee)
    ends = np.abs(scale.apply(np.array([low, high])))
    lower, upper = scale.undo(np.array([-LIMIT, LIMIT])).tolist()
    return replace(
        scale,
        low=min(lower, low) if ends[0] <= FAR or _is_cluster(below) else lower,
        high=max(upper, high) if ends[1] <= FAR or _is_cluster(above) else upper,
    )


def _outliers(ordered: Array) -> Array:
    """Return the few highest values, if a gap wider than the range of the rest lies below them."""
    n_trimmed = int(MOST_OUTLIERS * len(ordered))
    most = max(n_trimmed, int(len(ordered) >= GROUP_ROWS))
    low, highest = ordered[n_trimmed], ordered[len(ordered) - most - 1 :]
    if highest[-1] - highest[0] <= highest[0] - low:  # no room for such a gap
        return highest[:0]
    rest = highest[:-1] - low
    is_gap = (highest[1:] - highest[:-1] > rest) & (rest > 0)
    return highest[is_gap.argmax() + 1 :] if is_gap.any() else highest[:0]


def _is_cluster(far: Array) -> bool:
    """Tell a tight group from a placeholder, which repeats one value, and from scattered typos."""
    return len(far) >= GROUP_ROWS and 0 < np.ptp(far) < np.abs(far).max() / 2


def _curve_for(usual: Array) -> ColumnScale:
    """Choose asinh if the values are skewed and of one sign, which may be negative."""
    if usual[0] < 0 < usual[-1]:
        return IDENTITY
    sizes = np.abs(usual)
    deviations = (sizes - sizes.mean()) / np.ptp(sizes)
    squares = deviations * deviations
    if (squares * deviations).mean() <= SKEWED * squares.mean() ** 1.5:
        return IDENTITY
    return ColumnScale(curve="asinh", knee=float(sorted_median(sizes[sizes > 0])))
