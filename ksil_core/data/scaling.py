"""Put columns on one scale, and find the way back."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array, Matrix

SCALES = ("auto", "standard", "robust", "log", "none")
NOTES = {
    "standard": "Standardised each column to mean 0 and standard deviation 1.",
    "robust": "Centred each column on its median and divided it by its interquartile range.",
    "log": "Took logarithms, log(1 + x) with the sign kept where a column reaches 0 or below, "
    "then standardised each column.",
}


@dataclass(frozen=True, eq=False)
class Scaling:
    """``scaled = (f(original) - center) / spread``, where f is a logarithm for "log" alone."""

    method: str
    center: Array
    spread: Array
    positive: Array  # the columns that take a plain logarithm

    def undo(self, scaled: Array) -> Array:
        """Give scaled rows in the original units."""
        values = np.asarray(scaled, dtype=np.float64) * self.spread + self.center
        if self.method != "log":
            return values
        return np.where(self.positive, np.exp(values), np.sign(values) * np.expm1(np.abs(values)))


def scale_columns(X: Matrix, method: str) -> tuple[Matrix, Scaling]:
    """Scale a matrix, keeping its float type. The input is not changed."""
    n_features = X.shape[1]
    center, spread = np.zeros(n_features), np.ones(n_features)
    positive = np.zeros(n_features, dtype=bool)
    if method == "none":
        return X, Scaling(method, center, spread, positive)
    if sparse.issparse(X):
        raise ValueError(f'scale={method!r} would make sparse data dense. Use scale="none".')
    scaled = np.empty(X.shape, X.dtype)
    for feature in range(n_features):
        column = X[:, feature].astype(np.float64)
        if method == "log":
            positive[feature] = column.min() > 0
            signed = np.sign(column) * np.log1p(np.abs(column))
            column = np.log(column) if positive[feature] else signed
        center[feature], spread[feature] = _center_and_spread(column, method)
        scaled[:, feature] = (column - center[feature]) / spread[feature]
    return scaled, Scaling(method, center, spread, positive)


def _center_and_spread(column: Array, method: str) -> tuple[float, float]:
    if column.min() == column.max():
        return column[0], 1.0
    if method == "robust":
        low, median, high = np.percentile(column, [25, 50, 75])
        return median, high - low or column.std()  # a mostly constant column has no such range
    return column.mean(), column.std()
