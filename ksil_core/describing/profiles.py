"""The profile: a table of means by cluster, with a line for each column or category level.

A battery is a set of survey questions on one rating scale, and a step is one answer on a scale.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from ksil_core.arrays import Array, Matrix, dense, divisor, members, slices, spaced_rows
from ksil_core.data.columns.categories import MOST_LEVELS
from ksil_core.data.columns.flags import Answer
from ksil_core.data.columns.reader import Line
from ksil_core.data.inference.batteries import headings_of
from ksil_core.data.row_weights import weighted_median
from ksil_core.describing.comparisons import ALPHA
from ksil_core.describing.variables import Variable, Variables
from ksil_core.steps import Steps

ALL_ROWS = "all rows"
STATISTICS, SCALES = ("mean", "median", "total"), ("mean", "top two", "steps")
RANKED_ROWS = 5_000  # enough to put the columns in order
VALUES_A_STEP = 2_000_000
LEAST_EXPECTED = 5  # rows on either side of a share, for the normal approximation to hold


@dataclass(frozen=True, eq=False)
class Profile:
    """The lines, the most distinctive first. A column's lines, and a battery's, stay together."""

    lines: tuple[Line, ...]
    means: Array  # lines × (clusters + 1); the last column is for all rows
    figures: Array  # the same for the statistic that was asked for
    known: Array  # how many rows have a value
    counted: Array  # for a share, how many rows say yes; otherwise as `known`
    signs: Array  # lines × clusters: 1 or -1 if significantly above or below the rest, else 0
    strengths: Array  # the share of each line's variance that lies between the clusters
    stems: tuple[str | None, ...]  # the common prefix of the line's battery, if it is in one
    has_steps: Array  # whether the lines after it give its steps

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return 4 * self.means.nbytes + 100 * len(self.lines)

    @property
    def tints(self) -> Array:
        """Heat-map values from -1 to 1: each mean's offset from all rows, paler on weak lines."""
        offsets = np.nan_to_num(self.means[:, :-1] - self.means[:, -1:])
        widest = np.abs(offsets).max(axis=1, initial=0)
        return offsets * (np.sqrt(self.strengths) / np.where(widest > 0, widest, 1))[:, None]

    def table(self, names: pd.Index) -> pd.DataFrame:
        """Return the figures, under the clusters' names."""
        index = pd.Index([line.name for line in self.lines], name="column", tupleize_cols=False)
        columns = pd.Index([*names, ALL_ROWS], object, name="cluster", tupleize_cols=False)
        return pd.DataFrame(self.figures, index, columns, copy=True)


def format_means(line: Line, means: Array) -> list[str]:
    """Format a line's means with the same decimals, enough to tell them apart."""
    known = means[~np.isnan(means)]
    if line.is_share or len(known) == 0:
        return ["–" if np.isnan(each) else f"{each:z.0%}" for each in means]
    largest = np.abs(known).max()
    size = 1.0 if line.scale else max(np.ptp(known), largest / (30 if largest < 10 else 300)) or 1.0
    is_small = largest < 100 and np.abs(known).min() < 10  # so that 1.7 is not shown as 2
    decimals = max(1 - int(np.floor(np.log10(size))), int(is_small))
    form = f"z,.{decimals}f" if decimals <= 6 and size < 1e12 else ".3g"
    return ["–" if np.isnan(each) else format(each, form) for each in means]


def memberships(codes: Array, n_clusters: int, weights: Array | None = None) -> list[Matrix]:
    """Return clusters × rows indicators: [ones], or [ones, weights², weights] if weighted."""
    is_member = codes >= 0
    places = codes[is_member], np.r_[0, np.cumsum(is_member)]
    bases = [np.ones(len(codes)), *([] if weights is None else [weights**2, weights])]
    return [sparse.csc_array((e[is_member], *places), (n_clusters, len(codes))) for e in bases]


def moments_of(X: Matrix, groups: list[Matrix]) -> Array:
    """Return (count, sum, sum of squares) × `memberships` × columns × clusters, skipping NaN."""
    X, known = X.astype(np.float64), np.ones((X.shape[0], 1))
    if not sparse.issparse(X) and (is_missing := ~np.isfinite(X)).any():
        known, X[is_missing] = ~is_missing, 0
    sums = [[dense(each @ power).T for each in groups] for power in (known, X, X * X)]
    return np.array(np.broadcast_arrays(*sums))


class _Block(NamedTuple):
    """Some lines of a profile, before they are put in order."""

    lines: list[Line]
    moments: Array  # as from `moments_of`
    strengths: Array
    ranks: Array  # the sort keys, highest first


def profile_of(
    variables: Variables,
    codes: Array,
    n_clusters: int,
    clustered: Collection[Any],
    statistic: str = "mean",
    scales: str = "mean",
) -> Steps[Profile]:
    """Summarise each column, skipping missing values. ``codes`` is each row's cluster, or -1."""
    batteries, weights = headings_of(variables.of_table), variables.weights
    codes = codes if weights is None else np.where(weights > 0, codes, -1)
    parts = [[*_with_steps(e, scales, e.reader.column in batteries)] for e in variables.of_table]
    stepped = {each[0].reader.line for each in parts if len(each) > 1}
    variables = replace(variables, of_table=[part for each in parts for part in each])
    blocks = yield from _make_blocks(variables, codes, memberships(codes, n_clusters, weights))
    lines, moments, strengths = _sort_lines(blocks, batteries)

    # The clustered columns differ by design, so a test of them would prove nothing.
    tested = {each.reader.column for each in variables.of_table} - set(clustered)
    signs = np.zeros((len(lines), n_clusters), np.int8)
    places = [at for at, line in enumerate(lines) if line.column in tested]
    signs[places] = _signs([lines[at] for at in places], moments[:, :, places])

    # Append a column for all rows. Below, [0] is unweighted, and [-1] weighted if possible.
    counts, sums = np.append(moments[:2], moments[:2].sum(axis=-1, keepdims=True), -1)
    means = sums[-1] / np.where(counts[0] > 0, counts[-1], np.nan)
    figures = means.copy()
    if statistic == "total":
        totals, is_summed = sums[-1, :, -1:], [not line.scale for line in lines]
        figures[is_summed] = (sums[-1] / np.where(totals != 0, totals, np.nan))[is_summed]
    elif statistic == "median":
        at_line = {line: at for at, line in enumerate(lines)}
        for done, (line, medians) in enumerate(_medians(variables, codes, n_clusters)):
            figures[at_line[line]] = medians
            yield done / len(lines)
    is_share = np.array([line.is_share for line in lines], bool)[:, None]
    return Profile(
        lines=lines,
        means=means,
        figures=figures,
        known=counts[0],
        counted=np.where(is_share, sums[0], counts[0]),
        signs=signs,
        strengths=strengths,
        stems=tuple(batteries.get(line.column, (None,))[0] for line in lines),
        has_steps=np.array([line in stepped for line in lines]),
    )


def _with_steps(variable: Variable, scales: str, is_item: bool) -> Iterator[Variable]:
    """Yield a variable, and then any indicators of its steps. Bands (18–24) always get all."""
    yield variable
    reader, values = variable
    scales = scales if is_item else "steps" if reader.line.scale else "mean"
    if scales != "mean" and not reader.line.is_share:
        names = reader.names or {e: f"{e:g}" for e in np.unique(values[~np.isnan(values)])}
        top = [*names][-2 if len(names) > 3 else -1 :]  # two of three would hold the middle
        for steps in [top] if scales == "top two" else [[each] for each in names]:
            answer = Answer(reader.column, answer=" or ".join(names[each] for each in steps))
            yield Variable(answer, np.where(np.isnan(values), np.nan, np.isin(values, steps)))


def _make_blocks(variables: Variables, codes: Array, groups: list[Matrix]) -> Steps[list[_Block]]:
    sample = spaced_rows(len(codes), RANKED_ROWS)
    sample = sample[codes[sample] >= 0]
    blocks, of_sample = [], [groups[-1][:, sample]]
    for at, variable in enumerate(variables.of_table):
        reader, values = variable
        if reader.is_nominal:
            blocks.append(_level_block(variable, codes, groups))
        else:  # measure strength on ranks, so that skew and outliers do not hide it
            ranks = pd.DataFrame(values[sample]).rank().to_numpy()
            strength = _eta_squared(*_sums_of_squares(moments_of(ranks, of_sample)))
            moments = moments_of(values[:, None], groups)
            blocks.append(_Block([reader.line], moments, strength, strength))
        yield at / len(variables.of_table)
    X = np.empty((len(codes), 0)) if variables.matrix is None else variables.matrix
    moments = np.zeros((3, len(groups), X.shape[1], groups[0].shape[0]))
    for span in slices(len(codes), VALUES_A_STEP * len(codes) // max(X.size, 1) + 1):
        moments += moments_of(X[span], [each[:, span] for each in groups])
        yield span.stop / len(codes)
    strengths = _eta_squared(*_sums_of_squares(moments))
    lines = list(map(Line, variables.matrix_columns))
    return [*blocks, _Block(lines, moments, strengths, strengths)]


def _level_block(variable: Variable, codes: Array, groups: list[Matrix]) -> _Block:
    """Give a line to each of a category's commonest levels, the most distinctive first."""
    levels, values = list(variable.reader.names.values()), variable.values[codes >= 0]
    n_clusters = groups[0].shape[0]
    cells = np.where(values >= 0, values + 1, 0).astype(np.intp) * n_clusters + codes[codes >= 0]
    by_cell = [np.bincount(cells, each.data, (len(levels) + 1) * n_clusters) for each in groups]
    counts = np.reshape(by_cell, (len(groups), -1, n_clusters))[:, 1:]  # level 0 is missing
    moments = np.array(np.broadcast_arrays(counts.sum(axis=1, keepdims=True), counts, counts))
    between, total = _sums_of_squares(moments)
    commonest = np.argsort(-counts[-1].sum(axis=1), kind="stable")[: MOST_LEVELS + 1]
    order = commonest[np.lexsort((commonest, -between[commonest]))]
    lines = [Line(variable.reader.column, levels[at], True) for at in order]
    ranks = np.full(len(order), _eta_squared(between.sum(), total.sum()))
    return _Block(lines, moments[:, :, order], _eta_squared(between, total)[order], ranks)


def _sums_of_squares(moments: Array) -> tuple[Array, Array]:
    """Return each line's between-cluster and total sum of squares."""
    totals, sums, squares = moments[:, -1]  # the weighted ones
    of_mean = sums.sum(axis=1) ** 2 / divisor(totals.sum(axis=1))
    return (sums**2 / divisor(totals)).sum(axis=1) - of_mean, squares.sum(axis=1) - of_mean


def _eta_squared(between: Array, total: Array) -> Array:
    return np.clip(between / np.where(total > 0, total, np.inf), 0, 1)


def _sort_lines(
    blocks: list[_Block], batteries: dict[Any, Any]
) -> tuple[tuple[Line, ...], Array, Array]:
    """Sort the lines, keeping each column and battery together at its strongest line's place."""
    lines = [line for block in blocks for line in block.lines]
    _, moments, strengths, ranks = zip(*blocks, strict=True)
    columns = _factorize([line.column for line in lines])
    best = pd.Series(np.concatenate(ranks)).groupby(columns).transform("max").to_numpy()
    order = np.argsort(-best.round(12), kind="stable")
    keys = [batteries.get(lines[at].column, (None, lines[at].column)) for at in order]
    order = order[np.argsort(_factorize(keys), kind="stable")]
    ordered = tuple(lines[at] for at in order)
    return ordered, np.concatenate(moments, 2)[:, :, order], np.concatenate(strengths)[order]


def _factorize(keys: list[Any]) -> Array:
    return pd.Index(keys, tupleize_cols=False).factorize()[0]


def _signs(lines: Sequence[Line], moments: Array) -> Array:
    """Test each cluster's mean against the rest's by a z-test, at the effective sample sizes."""
    # The weighted sum, the sum of weights, and the sum of squared weights (the middle membership).
    own = np.array([moments[1, -1], moments[0, -1], moments[0, moments.shape[1] // 2]])
    total = own.sum(axis=-1, keepdims=True)
    sums, sizes, squares = np.stack([own, total - own], axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean, variance = total[0] / total[1], _sums_of_squares(moments)[1][:, None] / total[1]
        means, effective = sums / sizes, sizes**2 / squares
        z = (means[0] - means[1]) / np.sqrt(variance * (1 / effective).sum(axis=0))
    n_lines = Counter(line.column for line in lines)
    n_tests = moments.shape[-1] * np.array([n_lines[line.column] for line in lines])[:, None]
    is_share = np.array([line.is_share for line in lines], bool)[:, None]
    expected = effective.min(axis=0) * np.where(is_share, np.minimum(mean, 1 - mean), 1)
    passes = (expected >= LEAST_EXPECTED) & (np.abs(z) > -ndtri(ALPHA / (2 * n_tests)))
    return np.where(passes & np.isfinite(z), np.sign(z), 0)


def _medians(variables: Variables, codes: Array, n_clusters: int) -> Iterator[tuple[Line, Any]]:
    """Yield each line that is not a share, with its median in each cluster and in all rows."""
    weights = np.ones(len(codes)) if variables.weights is None else variables.weights
    groups = [*members(codes, n_clusters), np.flatnonzero(codes >= 0)]

    def medians(values: Array) -> list[float]:
        known = (rows[np.isfinite(values[rows])] for rows in groups)
        return [weighted_median(values[e], weights[e]) if len(e) else np.nan for e in known]

    for reader, values in variables.of_table:
        if not (reader.is_nominal or reader.line.is_share):
            yield reader.line, medians(values)
    X: Any = variables.matrix
    X = X.tocsc() if sparse.issparse(X) else X
    for at, name in enumerate(variables.matrix_columns):
        yield Line(name), medians(dense(X[:, [at]])[:, 0])
