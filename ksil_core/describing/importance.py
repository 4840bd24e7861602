"""What each column contributes to the distances between clusters, and to one row's assignment."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ksil_core.arrays import Array, dense, slices, spaced_rows, sum_by_cluster, take_rows
from ksil_core.cache import HasNbytes
from ksil_core.data.dataset import Dataset
from ksil_core.steps import Steps

VALUES_A_STEP = 4_000_000
MATCHED_ROWS, MATCHED_FEATURES = 500, 300
SAME_COLUMN = 0.95  # a feature with this rank correlation to a column is that column, rescaled


@dataclass(frozen=True, eq=False)
class Contributions(HasNbytes):
    """Cluster centres in feature space, and the column that each feature came from."""

    columns: pd.Index
    owners: Array  # the column behind each feature
    centers: Array
    groups: Array  # the cluster of each centre; a merged cluster has several
    between: Array  # each feature's sum of squares between the clusters

    def importance(self) -> pd.Series:
        """Return each column's share of the between-cluster sum of squares, largest first."""
        sums = self._by_column(self.between if self.between.any() else np.ones(len(self.between)))
        return (sums / sums.sum()).rename("importance").sort_values(ascending=False, kind="stable")

    def of_row(self, row: Array, cluster: int) -> tuple[int, pd.Series]:
        """Return a row's runner-up cluster, and by column the extra squared distance to it."""
        squares = (self.centers - row) ** 2
        nearest = np.argsort(squares.sum(axis=1), kind="stable")
        own, other = (nearest[(self.groups[nearest] == cluster) == e][0] for e in (True, False))
        return int(self.groups[other]), self._by_column(squares[other] - squares[own])

    def _by_column(self, values: Array) -> pd.Series:
        return pd.Series(np.bincount(self.owners, values, len(self.columns)), self.columns)


def contributions(
    space: Dataset, dataset: Dataset, codes: Array, centers: tuple[Array, Array] | None = None
) -> Steps[Contributions]:
    """Measure the clusters in ``space``: the rows of ``dataset`` as the model saw them.

    ``centers`` is a pair: the centres, and the cluster of each. By default, the clusters' means.
    """
    X, kept = space.X, np.flatnonzero(codes >= 0)
    sizes = np.bincount(codes[kept], take_rows(dataset.sample_weight, kept))
    sums = np.zeros((len(sizes), X.shape[1]))
    for span in slices(len(codes), VALUES_A_STEP * X.shape[0] // max(X.size, 1) + 1):
        part, weights = X[span].astype(np.float64), take_rows(dataset.sample_weight, span)
        by_code = sum_by_cluster(part, codes[span] + 1, len(sizes) + 1, weights)
        sums += dense(by_code)[1:]  # row 0 is the noise, whose code is -1
        yield span.stop / len(codes)
    means = sums / sizes[:, None]
    between = sizes @ (means - sums.sum(axis=0) / sizes.sum()) ** 2
    owners, columns = pd.Index(_source_columns(space, dataset), tupleize_cols=False).factorize()
    points, groups = centers or (means, np.arange(len(sizes)))
    return Contributions(columns.rename("column"), owners, points, groups, between)


def _source_columns(space: Dataset, dataset: Dataset) -> list[Any]:
    """Name the column behind each feature. If a pipeline mixed the columns, number them."""
    preparation = dataset.preparation
    own = [reader.column for reader in preparation.readers for _ in reader.features]
    own = dataset.features if preparation.is_space or preparation.is_text else own
    if space.source is dataset.source:
        return own
    widths = space.X.shape[1], dataset.X.shape[1]
    if max(widths) <= MATCHED_FEATURES:
        sample = spaced_rows(space.X.shape[0], MATCHED_ROWS)
        ranks = rankdata(np.c_[dense(space.X[sample]), dense(dataset.X[sample])], axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):
            corr = np.nan_to_num(np.abs(np.corrcoef(ranks.T)))[: widths[0], widths[0] :]
        if (corr.max(axis=1) > SAME_COLUMN).all():
            return [own[at] for at in corr.argmax(axis=1)]
    return [f"the model's feature {at}" for at in range(widths[0])]
