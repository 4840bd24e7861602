"""Exact sums of distances to each cluster, by *tiles*: cache-sized parts of the distance matrix."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from ksil_core.arrays import Array, Matrix
from ksil_core.distances import points
from ksil_core.distances.blocks import Block, cut_blocks
from ksil_core.distances.metrics import MetricSpace
from ksil_core.distances.points import Points, product
from ksil_core.limits import exact_work
from ksil_core.parallel import SERIAL, Workers
from ksil_core.steps import Steps

Space: TypeAlias = Points | MetricSpace
# ``tiles(span, skip)`` gives the distances from a block's rows[span] to some other rows[skip:].
Tiles: TypeAlias = Callable[[slice, int], Array]

THREADED_PAIRS = 10_000_000
TIGHT = 1e-4  # a cluster loses digits if its variance / squared distance to the origin is lower
FEW_ROWS = 64  # for fewer, cdist is as quick, and keeps the numbers of small examples exact
DENSE_FEATURES = 256  # up to this width, a sparse block is quicker to multiply as a dense one


def exact_sums(
    space: Space, labelings: Sequence[Array], counts: Sequence[int], workers: Workers = SERIAL
) -> Steps[list[Array]]:
    """Return each labeling's (clusters, rows) distance sums. ``counts`` holds each one's k."""
    blocks = cut_blocks(labelings, counts)
    n_rows = len(labelings[0])
    sums = np.zeros((sum(counts), n_rows))

    def add(first: int, found: tuple[Array, Array]) -> None:
        block, (to_later, from_later) = blocks[first], found
        sums[: len(to_later), block.span] += to_later
        sums[block.clusters, block.start :] += from_later[block.columns]

    shared = space, blocks
    for done in workers.gather(strip_sums, shared, range(len(blocks)), add, is_small(space)):
        yield 1 - (1 - done) ** 2  # the strips get shorter
    place = np.empty(n_rows, dtype=np.intp)
    place[np.concatenate([block.rows for block in blocks])] = np.arange(n_rows)
    for row in sums:
        row[:] = row[place]
    return np.split(sums, np.cumsum(counts)[:-1])


def is_small(space: Space) -> bool:
    """Tell whether all the distances take less time than threads would to start."""
    return exact_work(space.X.shape[0], space.n_features) < 2 * THREADED_PAIRS


def strip_sums(space: Space, blocks: list[Block], first: int) -> Steps[tuple[Array, Array]]:
    """Sum the distances between block ``first`` and itself and all later blocks, both ways."""
    block = blocks[first]
    size = len(block.rows)
    n_clusters = 1 + max(other.clusters[-1] for other in blocks[first:])
    to_later = np.zeros((n_clusters, size))
    from_later = np.zeros((len(block.indicator), blocks[-1].span.stop - block.start))
    tiles_to = make_tiler(space, block)
    for other in blocks[first:]:
        down = from_later[:, other.start - block.start : other.span.stop - block.start]
        across = _pair_sums(tiles_to(other.rows), block, other, down, space.n_features)
        to_later[other.clusters] += across.T[other.columns]
        yield (other.span.stop - block.start) / from_later.shape[1]
    return to_later, from_later


def _pair_sums(tiles: Tiles, own: Block, other: Block, down: Array, n_features: int) -> Array:
    """Return ``own``'s sums to the clusters of ``other``, and add the reverse to ``down``."""
    across = np.zeros((len(own.rows), len(other.indicator if other.is_scattered else other.runs)))
    by_run = np.zeros((len(own.runs), len(other.rows)))
    for rows, runs, in_run in own.bands(points.tile_height(len(other.rows), n_features)):
        # On the diagonal only the upper triangle is taken, in steps of a tile.
        skip, square = (rows.start, rows.stop - rows.start) if other is own else (0, 0)
        tile = tiles(rows, skip)
        if square:
            np.fill_diagonal(tile, 0)
        sums = _row_sums(tile, other, skip)
        if np.isnan(sums.sum()):
            # Rounding made a zero distance's square negative: too rare to clip every tile.
            sums = _row_sums(np.fmax(tile, 0, out=tile), other, skip)
        across[rows, -sums.shape[1] :] = sums
        by_run[runs, skip + square :] += in_run.astype(tile.dtype) @ tile[:, square:]
    down += own.by_run @ by_run
    return across if other.is_scattered else across @ other.by_run.T


def _row_sums(tile: Array, other: Block, skip: int) -> Array:
    """Sum each row of a tile by the other block's runs from ``skip`` on, or by its clusters."""
    if other.is_scattered:
        return tile @ other.by_row[skip:].astype(tile.dtype, copy=False)
    begins = np.maximum(other.runs[other.run_of_row[skip] :] - skip, 0) if skip else other.runs
    if len(begins) == 1:
        return tile @ np.ones((tile.shape[1], 1), tile.dtype)  # twice as quick as NumPy's own sum
    return np.add.reduceat(tile, begins, axis=1)


def _product_is_precise(space: Points, block: Block, rows: Matrix) -> bool:
    """Tell whether one origin is near enough to all of a block's rows to keep products precise."""
    if sparse.issparse(rows) or space.dtype is np.float32:  # float32 tiles are checked one by one
        return True
    origin = points.rough_median(rows)
    if len(rows) < FEW_ROWS or points.loses_precision(rows, origin):
        return False
    if not block.mixed:
        return True
    shares = block.indicator / block.indicator.sum(axis=1, keepdims=True)
    moved = rows - origin
    squares = shares @ np.einsum("ij,ij->i", moved, moved)
    radii = squares - ((shares @ moved) ** 2).sum(axis=1)
    return bool(((radii > TIGHT * squares) | (shares.max(axis=1) == 1)).all())


def make_tiler(space: Space, block: Block) -> Callable[[Array], Tiles]:
    """Return a function that maps other rows' positions to the `Tiles` from the block to them."""
    narrow = isinstance(space, Points) and space.is_sparse and space.n_features <= DENSE_FEATURES

    def read(positions: Array) -> Matrix:
        return space.X[positions].toarray() if narrow else space.X[positions]

    rows = read(block.rows)
    if isinstance(space, MetricSpace) or not _product_is_precise(space, block, rows):
        measure = space.between if isinstance(space, MetricSpace) else cdist

        def direct(others: Array) -> Tiles:
            theirs = read(others)
            return lambda span, skip: measure(rows[span], theirs[skip:])

        return direct

    origin = space.origin_near(rows)
    left = points.flip(points.extend(rows, origin, space.dtype))

    def by_product(others: Array) -> Tiles:
        theirs = read(others)
        right = points.extend(theirs, origin, space.dtype)
        if sparse.issparse(right):
            return _sparse_tiles(left, right)
        return lambda span, skip: points.distances(
            left[span], right[skip:], rows[span], theirs[skip:]
        )

    return by_product


def _sparse_tiles(left: Matrix, right: Matrix) -> Tiles:
    """Take the whole pair at once: slicing sparse rows costs more than their product does."""
    # The last two columns (1 and the squared norm) are dense, so they are multiplied separately.
    squared = product(left[:, :-2], right[:, :-2])
    squared += left[:, -2:].toarray() @ right[:, -2:].toarray().T
    whole = np.sqrt(np.maximum(squared, 0, out=squared), out=squared)
    return lambda span, skip: whole[span, skip:]
