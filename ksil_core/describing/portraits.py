"""A portrait of each cluster: its traits, a name for it, its typical rows and its neighbour."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix, values_a_row
from ksil_core.data.dataset import Dataset
from ksil_core.describing.measures import Reading
from ksil_core.describing.sample import Sample, at_most, sample_of
from ksil_core.describing.search import search
from ksil_core.describing.suggestions import suggestions
from ksil_core.describing.traits import Trait
from ksil_core.steps import Steps, aside

TYPICAL = 3
VALUES_A_STEP, FEWEST_ROWS = 500_000, 50


@dataclass(frozen=True)
class Portrait:
    """What one cluster is. It holds no cluster's name, so that renaming changes nothing here."""

    traits: tuple[Trait, ...]  # the most telling first
    suggestion: str = ""
    typical: tuple[int, ...] = ()  # input positions
    neighbor: int = -1  # a code, or -1 if there is no other cluster
    contrast: Trait | None = None  # what best parts it from the neighbour
    sampled: bool = False  # whether the figures are estimates from a sample of the rows


def portraits(
    dataset: Dataset,
    source: Any,
    reading: Reading,
    codes: Array,
    neighbors: Array,
    n_clusters: int,
    *,
    skipped: Collection[Any] = (),
    only: Collection[Any] | None = None,
) -> Steps[tuple[Portrait, ...]]:
    """Portray each cluster from the columns of ``source`` that are in ``only`` and not ``skipped``.

    ``codes`` and ``neighbors`` give each input row's own and next-nearest cluster, or -1.
    """
    sample = yield from sample_of(source, codes, n_clusters, dataset.row_weights)
    typical = yield from aside(typical_rows(dataset, sample))
    nearest = commonest_neighbors(codes, neighbors, n_clusters)
    yield 0
    rivals = np.where(nearest < 0, np.arange(n_clusters), nearest)  # nothing parts it from itself
    traits, contrasts = yield from search(source, sample, reading, skipped, only, rivals)
    parts = zip(traits, suggestions(traits), typical, nearest.tolist(), contrasts, strict=True)
    return tuple(
        Portrait(own, name, rows, neighbor, contrast[0] if contrast else None, sample.is_partial)
        for own, name, rows, neighbor, contrast in parts
    )


def as_table(portraits: Sequence[Portrait], names: pd.Index) -> pd.DataFrame:
    """Return a row for each cluster and trait."""
    traits = [trait for portrait in portraits for trait in portrait.traits]
    columns = {
        "cluster": names.repeat([len(portrait.traits) for portrait in portraits]),
        "column": pd.Series([trait.column for trait in traits], dtype=object),
        "text": pd.Series([trait.text for trait in traits], dtype=str),
        "clustered": np.array([trait.clustered for trait in traits], bool),
        "strength": np.array([trait.strength for trait in traits], float),
    }
    return pd.DataFrame(columns)


def typical_rows(dataset: Dataset, sample: Sample) -> Steps[list[tuple[int, ...]]]:
    """Return each cluster's typical rows as input positions."""
    most = max(int(VALUES_A_STEP / max(values_a_row(dataset.X), 1)), FEWEST_ROWS)
    positions, typical = dataset.positions, []
    for cluster, group in enumerate(sample.groups):
        rows = np.minimum(np.searchsorted(positions, group), len(positions) - 1)
        rows = at_most(rows[positions[rows] == group], most)
        remoteness = _remoteness(dataset.X[rows]) if len(rows) else np.empty(0)
        nearest = rows[np.argsort(remoteness, kind="stable")[:TYPICAL]]
        typical.append(tuple(positions[nearest].tolist()))
        yield cluster / len(sample.groups)
    return typical


def _remoteness(X: Matrix) -> Array:
    if not sparse.issparse(X):
        return ((X - np.median(X, axis=0)) ** 2).sum(axis=1)
    # By angle, since by distance the emptiest rows are nearest to any centre.
    center = np.ravel(X.sum(axis=0)) / X.shape[0]
    lengths = np.sqrt(np.ravel(X.multiply(X).sum(axis=1)))
    return -(X @ center) / np.where(lengths > 0, lengths, 1)


def commonest_neighbors(codes: Array, neighbors: Array, n_clusters: int) -> Array:
    """Return the cluster that most of each cluster's rows are next nearest to, or -1."""
    size = n_clusters + 1  # with room for -1
    pairs = (codes.astype(np.intp) + 1) * size + neighbors + 1
    votes = np.bincount(pairs, minlength=size**2).reshape(size, size)[1:, 1:]
    np.fill_diagonal(votes, 0)
    return np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
