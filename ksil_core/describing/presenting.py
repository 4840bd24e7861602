"""Make a profile fit to present: batteries together, scales by their steps, and tests of chance."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from ksil_core.arrays import Array, dense, times
from ksil_core.data.columns.flags import Answer
from ksil_core.data.columns.reader import Line
from ksil_core.data.inference.batteries import headings_of
from ksil_core.describing.measures import Measure, Measures
from ksil_core.describing.profiles import Profile, profile_of
from ksil_core.describing.quantities import spread_of
from ksil_core.describing.shortlist import CHANCE
from ksil_core.steps import Steps, aside

STATISTICS, SCALES = ("mean", "median", "total"), ("mean", "top two", "steps")
LEAST_EXPECTED = 5  # rows on either side of a share, for the normal approximation to hold


@dataclass(frozen=True, eq=False)
class Presented(Profile):
    """A profile with each battery's items together."""

    figures: Array  # like ``means``, for the statistic that was asked for
    marks: Array  # lines × clusters: 1 or -1 where the mean is above or below the rest's
    holders: Array  # the rows that a share counts, or that a mean is of
    stems: tuple[str | None, ...]  # what a battery's names begin with, or None outside one
    has_steps: Array  # whether the lines after it give its steps

    def table(self, names: pd.Index) -> pd.DataFrame:
        """Return the figures, under the clusters' names."""
        return replace(self, means=self.figures).to_frame(names)


def presented(
    measures: Measures,
    codes: Array,
    n_clusters: int,
    skipped: Collection[Any],
    clustered: Collection[Any],
    statistic: str,
    scales: str,
) -> Steps[Presented]:
    """Profile the columns. The ``clustered`` ones differ by design, and so are not tested."""
    batteries = headings_of((each.reader, each.values) for each in measures.of_table)
    parts = [[*_with_steps(e, scales, e.reader.column in batteries)] for e in measures.of_table]
    stepped = {each[0].reader.line for each in parts if len(each) > 1}
    measures = replace(measures, of_table=tuple(part for each in parts for part in each))
    own = yield from aside(profile_of(measures, codes, n_clusters, skipped))
    places = {line: at for at, line in enumerate(own.lines)}
    figures, marks = own.means.copy(), np.zeros((len(places), n_clusters), np.int8)
    weights = times(1.0 * (codes >= 0), measures.weights)
    is_share = np.array([line.is_share for line in places], bool)[:, None]
    holders = np.where(is_share, np.rint(own.means * own.known), own.known)
    n_lines = Counter(line.column for line in places)
    tested = {each.reader.column for each in measures.of_table} - set(clustered)
    wanted = {e for e in places if e.column in tested or (statistic == "median" and not e.is_share)}
    wanted |= {line for line in places if line.is_share and measures.weights is not None}
    for done, (line, values) in enumerate(_values(measures, wanted)):
        known = np.flatnonzero(np.isfinite(values) & (weights > 0))
        rows = values[known], codes[known], weights[known], n_clusters
        if line.is_share:
            holders[places[line]] = [*np.bincount(codes[known], rows[0], n_clusters), rows[0].sum()]
        elif statistic == "median":
            figures[places[line]] = _medians(*rows)
        if line.column in tested and len(known):
            marks[places[line]] = _marks(*rows, line.is_share, n_lines[line.column])
        yield done / len(wanted)
    if statistic == "total":
        sums, is_summed = np.nan_to_num(own.means) * own.totals, [not e.scale for e in own.lines]
        figures[is_summed] = (sums / np.where(sums[:, -1:] != 0, sums[:, -1:], np.nan))[is_summed]
    keys = [batteries.get(line.column, (None, line.column)) for line in own.lines]
    order = np.argsort(pd.Index(keys, tupleize_cols=False).factorize()[0], kind="stable")
    arrays = {name: each[order] for name, each in vars(own).items() if name != "lines"}
    lines, stems = tuple(own.lines[at] for at in order), tuple(keys[at][0] for at in order)
    arrays |= {"figures": figures[order], "marks": marks[order], "holders": holders[order]}
    return Presented(
        lines, **arrays, stems=stems, has_steps=np.array([e in stepped for e in lines])
    )


def _with_steps(measure: Measure, scales: str, is_item: bool) -> Iterator[Measure]:
    """Follow a scale with its steps' shares. Bands always get all, as their ranks say little."""
    yield measure
    reader, values = measure.reader, measure.values
    scales = scales if is_item else "steps" if reader.line.scale else "mean"
    if scales != "mean" and not reader.line.is_share:
        names = reader.names or {e: f"{e:g}" for e in np.unique(values[~np.isnan(values)])}
        top = [*names][-2 if len(names) > 3 else -1 :]  # two of three would hold the middle
        for steps in [top] if scales == "top two" else [[each] for each in names]:
            answer = Answer(reader.column, answer=" or ".join(names[each] for each in steps))
            yield Measure(answer, np.where(np.isnan(values), np.nan, np.isin(values, steps)))


def _values(measures: Measures, wanted: Collection[Line]) -> Iterator[tuple[Line, Array]]:
    for reader, values in ((each.reader, each.values) for each in measures.of_table):
        for code, level in reader.names.items() if reader.is_nominal else ():
            if (line := Line(reader.column, level, True)) in wanted:
                yield line, np.where(values >= 0, values == code, np.nan)
        if reader.line in wanted:
            yield reader.line, values
    columns = [(at, Line(e)) for at, e in enumerate(measures.matrix_columns) if Line(e) in wanted]
    X: Any = measures.matrix
    X = X.tocsc() if columns and sparse.issparse(X) else X
    yield from ((line, dense(X[:, [at]])[:, 0]) for at, line in columns)


def _medians(values: Array, codes: Array, weights: Array, n_clusters: int) -> list[float]:
    order = np.argsort(values)
    values, codes, weights = values[order], codes[order], weights[order]
    sides = (weights * ((codes == at) | (at == n_clusters)) for at in range(n_clusters + 1))
    return [spread_of(values, each).median if each.any() else np.nan for each in sides]


def _marks(
    values: Array, codes: Array, weights: Array, n_clusters: int, is_share: bool, n_lines: int
) -> Array:
    """Test each cluster against the rest, at the effective sample sizes and `CHANCE` a column."""
    mean = np.average(values, weights=weights)
    variance = np.average((values - mean) ** 2, weights=weights)
    own = np.array(
        [np.bincount(codes, e, n_clusters) for e in (weights * values, weights, weights**2)]
    )
    sums, sizes, squares = np.stack([own, own.sum(axis=1, keepdims=True) - own], axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        means, effective = sums / sizes, sizes**2 / squares
        z = (means[0] - means[1]) / np.sqrt(variance * (1 / effective).sum(axis=0))
    is_enough = effective.min(axis=0) * (min(mean, 1 - mean) if is_share else 1) >= LEAST_EXPECTED
    is_sure = is_enough & (np.abs(z) > -ndtri(CHANCE / (2 * n_clusters * n_lines)))
    return np.where(is_sure, np.sign(z), 0)
