"""A portrait of each cluster: its traits, a name for it, its typical rows and its neighbour."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.data.dataset import Dataset
from ksil_core.describing.measures import Reading
from ksil_core.describing.sample import sample_of
from ksil_core.describing.search import search
from ksil_core.describing.suggestions import suggestions
from ksil_core.describing.traits import Trait
from ksil_core.describing.typical_rows import commonest_neighbors, typical_rows
from ksil_core.steps import Steps, stage

__all__ = ["Portrait", "Trait", "as_table", "portraits"]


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
    sample = yield from sample_of(source, codes, n_clusters)
    typical = yield from stage(typical_rows(dataset, sample), 0, 0.1)
    nearest = commonest_neighbors(codes, neighbors, n_clusters)
    yield 0.15
    rivals = np.where(nearest < 0, np.arange(n_clusters), nearest)  # nothing parts it from itself
    steps = search(source, sample, reading, skipped, only, rivals)
    traits, contrasts = yield from stage(steps, 0.15, 1)
    parts = zip(traits, suggestions(traits), typical, nearest.tolist(), contrasts, strict=True)
    return tuple(
        Portrait(own, name, rows, neighbor, contrast[0] if contrast else None, sample.is_partial)
        for own, name, rows, neighbor, contrast in parts
    )


def as_table(portraits: Sequence[Portrait], names: pd.Index) -> pd.DataFrame:
    """Return a row for each cluster and trait."""
    traits = [trait for portrait in portraits for trait in portrait.traits]
    return pd.DataFrame(
        {
            "cluster": names.repeat([len(portrait.traits) for portrait in portraits]),
            "column": pd.Series([trait.column for trait in traits], dtype=object),
            "text": pd.Series([trait.text for trait in traits], dtype=str),
            "clustered": np.array([trait.clustered for trait in traits], bool),
            "strength": np.array([trait.strength for trait in traits], float),
        }
    )
