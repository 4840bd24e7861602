"""What each column contributes to the distances between clusters, and to one row's assignment."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ksil_core.arrays import Array, dense, slices, spread_rows, sum_by_cluster, taken
from ksil_core.cache import Sized
from ksil_core.data.dataset import Dataset
from ksil_core.steps import Steps

VALUES_A_STEP = 4_000_000
MATCHED_ROWS, MATCHED_FEATURES = 500, 300
MATCHES = 0.95  # a model's feature with this rank correlation to a column is that column, rescaled


@dataclass(frozen=True, eq=False)
class Contributions(Sized):
    """Centres in the space that was clustered. A merged cluster has several."""

    columns: pd.Index
    owners: Array  # the column behind each feature
    centers: Array
    groups: Array  # the cluster of each centre
    between: Array  # each feature's sum of squares between the clusters

    def importance(self) -> pd.Series:
        """Return each column's share of the between-cluster sum of squares, largest first."""
        sums = self._by_column(self.between if self.between.any() else np.ones(len(self.between)))
        return (sums / sums.sum()).rename("importance").sort_values(ascending=False, kind="stable")

    def of_row(self, row: Array, cluster: int) -> tuple[int, pd.Series]:
        """Return a row's runner-up, and by column how much further it lies from that one."""
        squares = (self.centers - row) ** 2
        nearest = np.argsort(squares.sum(axis=1), kind="stable")
        own, other = (nearest[(self.groups[nearest] == cluster) == each][0] for each in (1, 0))
        return int(self.groups[other]), self._by_column(squares[other] - squares[own])

    def _by_column(self, values: Array) -> pd.Series:
        return pd.Series(np.bincount(self.owners, values, len(self.columns)), self.columns)


def contributions(
    space: Dataset, dataset: Dataset, codes: Array, centers: tuple[Array, Array] | None = None
) -> Steps[Contributions]:
    """Measure the clusters in ``space``, which holds the rows of ``dataset`` as they were fitted.

    Without ``centers``, and the cluster of each, the clusters' means serve.
    """
    X, kept = space.X, np.flatnonzero(codes >= 0)
    sizes = np.bincount(codes[kept], taken(dataset.sample_weight, kept))
    sums = np.zeros((len(sizes), X.shape[1]))
    for span in slices(len(codes), VALUES_A_STEP * X.shape[0] // max(X.size, 1) + 1):
        part, weights = X[span].astype(np.float64), taken(dataset.sample_weight, span)
        by_code = sum_by_cluster(part, codes[span] + 1, len(sizes) + 1, weights)
        sums += dense(by_code)[1:]  # without the noise
        yield span.stop / len(codes)
    means = sums / sizes[:, None]
    between = sizes @ (means - sums.sum(axis=0) / sizes.sum()) ** 2
    owners, columns = pd.Index(_behind(space, dataset), tupleize_cols=False).factorize()
    places, groups = centers or (means, np.arange(len(sizes)))
    return Contributions(columns.rename("column"), owners, places, groups, between)


def _behind(space: Dataset, dataset: Dataset) -> list[Any]:
    """Name the column behind each feature. If a model's steps mixed them, number the features."""
    preparation = dataset.preparation
    own = [reader.column for reader in preparation.readers for _ in reader.features]
    own = dataset.features if preparation.is_space or preparation.is_text else own
    if space.source is dataset.source:
        return own
    widths = space.X.shape[1], dataset.X.shape[1]
    if max(widths) <= MATCHED_FEATURES:
        few = spread_rows(space.X.shape[0], MATCHED_ROWS)
        ranks = rankdata(np.c_[dense(space.X[few]), dense(dataset.X[few])], axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):
            alike = np.nan_to_num(np.abs(np.corrcoef(ranks.T)))[: widths[0], widths[0] :]
        if (alike.max(axis=1) > MATCHES).all():
            return [own[at] for at in alike.argmax(axis=1)]
    return [f"the model's feature {at}" for at in range(widths[0])]
