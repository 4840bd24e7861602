"""Describe each cluster: its traits (how it differs), a name, typical rows and its neighbour."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import NO_ROWS, Array, Matrix, members, row_width
from ksil_core.data.dataset import Dataset
from ksil_core.data.sources import matrix_of, table_of
from ksil_core.describing.comparisons import Comparisons, Sample, draw_sample, subsample
from ksil_core.describing.search import search
from ksil_core.describing.suggestions import suggest_names
from ksil_core.describing.traits import Trait
from ksil_core.describing.variables import TableReader
from ksil_core.scoring.diagnosis import crosstab
from ksil_core.steps import Steps, silent

N_TYPICAL = 3
VALUES_A_STEP, FEWEST_ROWS = 500_000, 50


class Description(NamedTuple):
    """One cluster's description. It holds no cluster names, so it survives renaming."""

    traits: tuple[Trait, ...]  # the strongest first
    suggestion: str  # a name for the cluster
    typical: tuple[int, ...]  # the input positions of its most central rows
    neighbor: int  # the nearest cluster's number, or -1 if there is no other
    contrast: Trait | None  # its strongest trait against the neighbour
    sampled: bool  # whether the figures are estimates from a sample of the rows


def compare_clusters(
    reader: TableReader, codes: Array, n_clusters: int, neighbors: Array = NO_ROWS
) -> Steps[Comparisons]:
    """Compare each cluster with the rest, and with its neighbour if given, in every column."""
    X = matrix_of(reader.source)
    width = table_of(reader.source).shape[1] + (0 if X is None else row_width(X))
    sample = draw_sample(codes, n_clusters, width, reader.weights)
    comparisons = Comparisons(sample, len(reader.readers) + len(reader.matrix_columns), neighbors)
    if comparisons.n_columns and np.count_nonzero(comparisons.sizes) > 1:
        yield from search(reader, comparisons)
    return comparisons


def descriptions(
    reader: TableReader, dataset: Dataset, codes: Array, neighbors: Array, n_clusters: int
) -> Steps[list[Description]]:
    """Describe each cluster, given each input row's own and next-nearest cluster, or -1."""
    votes = crosstab(codes, np.where(neighbors == codes, -1, neighbors), (n_clusters, n_clusters))
    nearest = np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
    others = np.where(nearest < 0, np.arange(n_clusters), nearest)  # itself, if there is no other
    comparisons = yield from compare_clusters(reader, codes, n_clusters, others)
    typical = yield from silent(_typical_rows(dataset, comparisons.sample))
    traits, contrasts = [], []
    for cluster in range(n_clusters):
        traits.append(comparisons.traits(cluster))
        contrasts.append(next(iter(comparisons.traits(n_clusters + cluster, 1)), None))
        yield 1
    parts = zip(traits, suggest_names(traits), typical, nearest.tolist(), contrasts, strict=True)
    return [Description(*each, comparisons.sample.is_partial) for each in parts]


def as_table(by_cluster: Sequence[Sequence[Trait]], names: pd.Index) -> pd.DataFrame:
    """Return a row for each cluster and trait."""
    traits = [trait for own in by_cluster for trait in own]
    columns = {
        "cluster": names.repeat(list(map(len, by_cluster))),
        "column": pd.Series([each.column.name for each in traits], dtype=object),
        "text": pd.Series([f"{e.column.title} {e.detail} in the rest" for e in traits], dtype=str),
        "clustered": np.array([each.column.clustered for each in traits], bool),
        "strength": np.array([each.strength for each in traits], float),
    }
    return pd.DataFrame(columns)


def _typical_rows(dataset: Dataset, sample: Sample) -> Steps[list[tuple[int, ...]]]:
    """Return the input positions of the rows that lie nearest to each cluster's centre."""
    most = max(int(VALUES_A_STEP / max(row_width(dataset.X), 1)), FEWEST_ROWS)
    in_dataset, typical = pd.Index(dataset.positions).get_indexer(sample.rows), []
    for own in members(np.where(in_dataset < 0, -1, sample.codes), len(sample.multipliers)):
        rows = subsample(in_dataset[own], most)
        distances = _center_distances(dataset.X[rows]) if len(rows) else np.empty(0)
        nearest = rows[np.argsort(distances, kind="stable")[:N_TYPICAL]]
        typical.append(tuple(dataset.positions[nearest].tolist()))
        yield len(typical) / len(sample.multipliers)
    return typical


def _center_distances(X: Matrix) -> Array:
    """Score rows, lowest for the most central: by distance to the median, or cosine if sparse."""
    if not sparse.issparse(X):
        return ((X - np.median(X, axis=0)) ** 2).sum(axis=1)
    # By Euclidean distance, the emptiest rows would be nearest to any centre.
    center = np.ravel(X.sum(axis=0)) / X.shape[0]
    lengths = np.sqrt(np.ravel(X.multiply(X).sum(axis=1)))
    return -(X @ center) / np.where(lengths > 0, lengths, 1)
