"""Each cluster's means and shares, beside those of all rows."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from ksil_core.arrays import Array, Matrix, dense, slices, spread_rows, sum_by_cluster
from ksil_core.data.columns.categories import MOST_LEVELS
from ksil_core.data.columns.reader import Line
from ksil_core.describing.measures import Measure, Measures
from ksil_core.steps import Steps

ALL_ROWS = "all rows"
RANKED_ROWS = 5_000
VALUES_A_STEP = 2_000_000


@dataclass(frozen=True, eq=False)
class Profile:
    """The most telling column first, with a category's levels together."""

    lines: tuple[Line, ...]
    means: Array  # lines × clusters, and then all rows
    known: Array  # the rows behind each mean
    strengths: Array  # the share of each line's spread that lies between the clusters

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return 2 * self.means.nbytes + 100 * len(self.lines)

    @property
    def tints(self) -> Array:
        """How far each cluster lies from all rows, from -1 to 1, and less on a weak line."""
        offsets = np.nan_to_num(self.means[:, :-1] - self.means[:, -1:])
        widest = np.abs(offsets).max(axis=1, initial=0)
        return offsets * (np.sqrt(self.strengths) / np.where(widest > 0, widest, 1))[:, None]

    def to_frame(self, names: pd.Index) -> pd.DataFrame:
        """Return the means, under the clusters' names."""
        index = pd.Index([line.name for line in self.lines], name="column", tupleize_cols=False)
        columns = pd.Index([*names, ALL_ROWS], object, name="cluster", tupleize_cols=False)
        return pd.DataFrame(self.means, index, columns, copy=True)


def written(line: Line, means: Array) -> list[str]:
    """Write a line's means to the same decimals, which are enough to tell them apart."""
    known = means[~np.isnan(means)]
    if line.is_share or len(known) == 0:
        return ["–" if np.isnan(each) else f"{each:z.0%}" for each in means]
    largest = np.abs(known).max()
    size = 1.0 if line.scale else max(np.ptp(known), largest / (30 if largest < 10 else 300)) or 1.0
    has_units = largest < 100 and np.abs(known).min() < 10  # where 1.7 is no 2
    decimals = max(1 - int(np.floor(np.log10(size))), int(has_units))
    form = f"z,.{decimals}f" if decimals <= 6 and size < 1e12 else ".3g"
    return ["–" if np.isnan(each) else format(each, form) for each in means]


class _Block(NamedTuple):
    """Some lines, with their sums and counts by cluster. They sort by ``ranks``."""

    lines: list[Line]
    sums: Array
    known: Array
    strengths: Array
    ranks: Array


def profile_of(
    measures: Measures, codes: Array, n_clusters: int, skipped: Collection[Any] = ()
) -> Steps[Profile]:
    """Average each column over the rows that have a value. ``codes`` are by input row, or -1."""
    empty = np.empty((0, n_clusters))
    blocks = [_Block([], empty, empty, np.empty(0), np.empty(0))]
    for at, measure in enumerate(measures.of_table):
        if measure.reader.column not in skipped:
            of_kind = _of_levels if measure.reader.is_nominal else _of_numbers
            blocks.append(of_kind(measure, codes, n_clusters))
            yield at / len(measures.of_table)
    if measures.matrix is not None:
        lines = list(map(Line, measures.matrix_columns))
        blocks.append((yield from _of_matrix(measures.matrix, lines, codes, n_clusters)))
    lines = [line for block in blocks for line in block.lines]
    sums, known, strengths, ranks = map(np.concatenate, list(zip(*blocks, strict=True))[1:])
    # A column's lines stay together, where its most telling one belongs.
    columns = pd.Index([line.column for line in lines], tupleize_cols=False).factorize()[0]
    ranks = pd.Series(ranks).groupby(columns).transform("max").to_numpy()
    order = np.argsort(-ranks.round(12), kind="stable")
    sums, known = (np.c_[each, each.sum(axis=1)][order] for each in (sums, known))
    means = sums / np.where(known > 0, known, np.nan)
    return Profile(tuple(lines[at] for at in order), means, known, strengths[order])


def _spreads(sums: Array, known: Array, squares: Array) -> tuple[Array, Array]:
    """Return each line's sum of squares between the clusters, and in all."""
    middle = sums.sum(axis=-1) ** 2 / np.maximum(known.sum(axis=-1), 1)
    return (sums**2 / np.maximum(known, 1)).sum(axis=-1) - middle, squares - middle


def _share(between: Array, total: Array) -> Array:
    return np.clip(between / np.where(total > 0, total, np.inf), 0, 1)


def _totals(values: Array, codes: Array, n_clusters: int) -> tuple[Array, Array]:
    places = np.where(np.isnan(values), 0, codes + 1)
    sums, known = (np.bincount(places, each, n_clusters + 1)[None, 1:] for each in (values, None))
    return sums, known


def _of_numbers(measure: Measure, codes: Array, n_clusters: int) -> _Block:
    """A column is as telling as its ranks are, so skew and far values do not hide it."""
    few = spread_rows(len(codes), RANKED_ROWS)
    few = few[(codes[few] >= 0) & ~np.isnan(measure.values[few])]
    ranks = rankdata(measure.values[few])
    strength = _share(*_spreads(*_totals(ranks, codes[few], n_clusters), ranks @ ranks))
    totals = _totals(measure.values, codes, n_clusters)
    return _Block([measure.reader.line], *totals, strength, strength)


def _of_levels(measure: Measure, codes: Array, n_clusters: int) -> _Block:
    levels, counted = list(measure.reader.names.values()), (measure.values >= 0) & (codes >= 0)
    cells = measure.values[counted].astype(np.intp) * n_clusters + codes[counted]
    counts = np.bincount(cells, minlength=len(levels) * n_clusters).reshape(-1, n_clusters) * 1.0
    known = np.broadcast_to(counts.sum(axis=0), counts.shape)
    between, total = _spreads(counts, known, counts.sum(axis=1))
    commonest = np.argsort(-counts.sum(axis=1), kind="stable")[: MOST_LEVELS + 1]
    order = commonest[np.lexsort((commonest, -between[commonest]))]
    lines = [Line(measure.reader.column, levels[at], True) for at in order]
    rank = np.full(len(order), _share(between.sum(), total.sum()))
    return _Block(lines, counts[order], known[order], _share(between, total)[order], rank)


def _of_matrix(X: Matrix, lines: list[Line], codes: Array, n_clusters: int) -> Steps[_Block]:
    sums, known = np.zeros((2, len(lines), n_clusters))
    squares, kept = np.zeros(len(lines)), np.flatnonzero(codes >= 0)
    for span in slices(len(kept), VALUES_A_STEP * X.shape[0] // max(X.size, 1) + 1):
        part, own = X[kept[span]].astype(np.float64), codes[kept[span]]
        known += np.bincount(own, minlength=n_clusters)
        if not sparse.issparse(part) and (is_missing := ~np.isfinite(part)).any():
            known -= sum_by_cluster(is_missing, own, n_clusters).T
            part[is_missing] = 0
        sums += dense(sum_by_cluster(part, own, n_clusters)).T
        squares += (part * part).sum(axis=0)
        yield span.stop / len(kept)
    strengths = _share(*_spreads(sums, known, squares))
    return _Block(lines, sums, known, strengths, strengths)
