"""Group the rows by cluster into blocks. Exact distances are computed for two blocks at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np

from ksil_core.arrays import Array, members, slices

BLOCK_ROWS = 1700
SMALL_CLUSTER = 256  # smaller clusters share a block, or Python's overhead would dominate
MIXED_ROWS = 768  # the size of such a shared, or mixed, block
SHORT_RUN = 4


@dataclass(frozen=True, eq=False)
class Block:
    """Rows of one cluster, or of several small ones, and how to sum distances to them by cluster.

    ``indicator`` has a mask over ``rows`` for each cluster. Clusters of different labelings often
    have equal masks, which are stored once: ``clusters[j]`` has ``indicator[columns[j]]``.
    """

    rows: Array
    start: int
    mixed: bool
    indicator: Array
    clusters: Array
    columns: Array

    @property
    def span(self) -> slice:
        """The block's positions when the rows of all blocks are concatenated."""
        return slice(self.start, self.start + len(self.rows))

    @cached_property
    def runs(self) -> Array:
        """Where each run begins: a stretch of rows that share a cluster in every labeling."""
        changes = (self.indicator[:, 1:] != self.indicator[:, :-1]).any(axis=0)
        return np.flatnonzero(np.r_[True, changes])

    @cached_property
    def run_of_row(self) -> Array:
        """Each row's run."""
        return np.searchsorted(self.runs, np.arange(len(self.rows)), side="right") - 1

    @cached_property
    def by_run(self) -> Array:
        """`indicator` with one column per run, rather than per row."""
        return self.indicator[:, self.runs].astype(np.float64)

    @cached_property
    def is_scattered(self) -> bool:
        """Whether the runs are so short that a matrix product sums the rows quicker."""
        return len(self.runs) > max(len(self.rows) / SHORT_RUN, SHORT_RUN * len(self.indicator))

    @cached_property
    def by_row(self) -> Array:
        """`indicator` transposed, as floats, to multiply a matrix of distances by."""
        return np.ascontiguousarray(self.indicator.T, dtype=np.float64)

    def bands(self, height: int) -> Iterator[tuple[slice, slice, Array]]:
        """Yield slices of ``height`` rows, the runs that each overlaps, and a (runs, rows) mask."""
        for rows in slices(len(self.rows), height):
            own = self.run_of_row[rows]
            runs = slice(own[0], own[-1] + 1)
            yield rows, runs, own == np.arange(runs.start, runs.stop)[:, None]


def cut_blocks(labelings: Sequence[Array], counts: Sequence[int]) -> list[Block]:
    """Split rows by the labeling with most clusters. Each labeling's codes follow the last's."""
    finest = int(np.argmax(counts))
    numbered = np.stack(labelings) + np.cumsum([0, *counts[:-1]])[:, None]
    pieces: list[tuple[Array, bool]] = []
    small = []
    for rows in members(labelings[finest], counts[finest]):
        if len(labelings) > 1:
            rows = rows[np.lexsort(numbered[::-1, rows])]
        if len(rows) < SMALL_CLUSTER:
            small.append(rows)
        else:
            pieces += [(e, False) for e in np.array_split(rows, math.ceil(len(rows) / BLOCK_ROWS))]
    # Mixed blocks come last: a pair of blocks is centred on the first, which must be compact.
    firsts = np.cumsum([0, *map(len, small)])[:-1] // MIXED_ROWS
    for _, group in groupby(zip(firsts, small, strict=True), itemgetter(0)):
        if len(rows := np.concatenate([each for _, each in group])):
            pieces.append((rows, True))
    starts = np.cumsum([0, *(len(rows) for rows, _ in pieces)])
    return [
        Block(rows, int(start), mixed, *_indicator_fields(numbered[:, rows]))
        for (rows, mixed), start in zip(pieces, starts, strict=False)
    ]


def _indicator_fields(numbered: Array) -> tuple[Array, Array, Array]:
    clusters = np.flatnonzero(np.bincount(numbered.ravel()))
    holds = np.zeros((len(clusters), numbered.shape[1]), dtype=bool)
    holds[np.searchsorted(clusters, numbered), np.arange(numbered.shape[1])] = True
    distinct: dict[bytes, int] = {}
    columns = np.array([distinct.setdefault(row.tobytes(), len(distinct)) for row in holds])
    firsts = np.unique(columns, return_index=True)[1]
    return holds[firsts], clusters, columns
