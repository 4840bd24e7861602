"""Facts about the data, beyond silhouettes, that a report's findings (its remarks) draw on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix, members, spaced_rows
from ksil_core.data.dataset import Dataset
from ksil_core.data.matrix import GivenMatrix
from ksil_core.data.scaling import fit_scale
from ksil_core.distances import metrics
from ksil_core.distances.metrics import Metric
from ksil_core.distances.points import Points
from ksil_core.ordering import canonical_order, fixed_shuffle
from ksil_core.scoring.ties import jitter, level_spans
from ksil_core.scoring.valleys import Borders, borders_of, sample_size_for

# The metrics in which a column with larger numbers counts for more.
SCALE_SENSITIVE = (*metrics.EUCLIDEAN, *metrics.MANHATTAN, "sqeuclidean", "chebyshev", "minkowski")
MOST_CLUSTERS = 250  # with more, the sample has too few rows of each to grade their borders
MOST_COLUMNS = 300  # wider tables are not searched for a long tail
NEARLY_ALL = 0.95  # a cluster and the rows that have one value must overlap this much, both ways


@dataclass(frozen=True, eq=False)
class Context:
    """A sample of the scored rows, if they have coordinates, and what was seen in all of them."""

    sample: Matrix | None = None
    codes: Array | None = None
    dominant: tuple[Any, float] | None = None  # as `dominant_column` gives it
    one_value: dict[Any, dict[int, Any]] = field(default_factory=dict)  # as `_one_value` gives it
    dataset: Dataset | None = None

    @cached_property
    def borders(self) -> Borders:
        """The borders between the clusters. Rows without coordinates have none."""
        if self.sample is None or self.codes is None or self.codes.max() >= MOST_CLUSTERS:
            return Borders({}, [], [], 0)
        # The same row order as in the choice of k, so that borderline cases get the same grade.
        order = fixed_shuffle(canonical_order(self.sample))
        rows = jitter(self.sample[order], level_spans(self.sample, self.dataset))
        return borders_of(rows, self.codes[order])

    @cached_property
    def needs_balancing(self) -> bool:
        """Whether balanced scaling would compress some column's long tail, or clip an outlier."""
        X, done = self.sample, self.dataset and self.dataset.scaling.method in ("balanced", "log")
        if done or X is None or sparse.issparse(X) or X.shape[1] > MOST_COLUMNS:
            return False
        columns = [column for column in X.T.astype(np.float64) if np.ptp(column)]
        return any(
            scale.curve != "line" or not scale.low <= column.min() <= column.max() <= scale.high
            for scale, column in zip(map(fit_scale, columns), columns, strict=True)
        )


def context_of(
    table: GivenMatrix, rows: Array, points: Points, codes: Array, metric: Metric
) -> Context:
    """Examine ``points``, the table's ``rows``, right away, as the user may modify them later."""
    if metric not in (*SCALE_SENSITIVE, "cosine"):
        return Context(dataset=table.dataset)
    size = min(len(codes), sample_size_for(points.X))
    few = np.random.default_rng(0).choice(len(codes), size, replace=False)
    sample = points.X[few]
    return Context(
        sample=metrics.unit_rows(sample) if metric == "cosine" else sample,
        codes=codes[few],
        dominant=None if metric == "cosine" else dominant_column(table, points),
        one_value={} if points.is_sparse else _one_value(table, rows, points.X, codes),
        dataset=table.dataset,
    )


def dominant_column(table: GivenMatrix, points: Points) -> tuple[Any, float] | None:
    """Return the unscaled column that holds most of the variance, and its share."""
    if points.is_sparse or (table.dataset and table.dataset.scaling.columns):
        return None
    shares = points.variances / (points.variances.sum() or 1)
    # With two columns one always holds half, so the bar is higher there.
    if len(shares) < 2 or shares.max() <= max(0.6, 1.8 / len(shares)):
        return None
    # Centred columns, such as principal components, differ in spread on purpose.
    if (points.X.mean(axis=0, dtype=np.float64) ** 2 <= 1e-4 * points.variances).all():
        return None
    return table.features[int(shares.argmax())], float(shares.max())


def _one_value(table: GivenMatrix, rows: Array, X: Array, codes: Array) -> dict[Any, Any]:
    """Return {column: {cluster: value}} for the clusters that coincide with one raw value."""
    found: dict[Any, dict[int, Any]] = {}
    for cluster, row, feature in _constant_features(X, codes):
        column, value = name, scaled = table.features[feature], X[row, feature]
        if dataset := table.dataset:
            clipped_rows, clipped_features = dataset.clipped
            if ((clipped_rows == rows[row]) & (clipped_features == feature)).any():
                continue  # its values may be equal only since they were clipped
            column, value = dataset.cell(rows[row], feature)
        # Skip a one-hot 0, which stands for all other categories, and an imputed value.
        is_real = (column == name or scaled != 0) and not pd.isna(value)
        if is_real and not any(cluster in each for each in found.values()):
            found.setdefault(column, {})[cluster] = value
    return found


def _constant_features(X: Array, codes: Array) -> Iterator[tuple[int, int, int]]:
    """Yield (cluster, example row, feature) where a cluster coincides with one feature value."""
    groups = members(codes, codes.max() + 1)
    sizes = np.bincount(codes)
    # A few members rule out nearly every feature, before any is read whole.
    probes = np.array([np.resize(rows[spaced_rows(len(rows), 7)], 7) for rows in groups])
    usual = np.median(X[probes], axis=1)
    likely = ((X[probes] == usual[:, None]).sum(axis=1) >= 6) & (sizes >= 5)[:, None]
    elsewhere = X[spaced_rows(len(X), 200)]
    for cluster, feature in zip(*likely.nonzero(), strict=True):
        value = usual[cluster, feature]
        if np.mean(elsewhere[:, feature] == value) > 0.15 + sizes[cluster] / len(X):
            continue  # a sample shows that many other rows have it too
        having = np.flatnonzero(X[:, feature] == value)
        inside = having[codes[having] == cluster]
        if len(inside) >= NEARLY_ALL * max(len(having), sizes[cluster]):
            yield int(cluster), int(inside[0]), int(feature)
