"""Refuse a batch that is plainly not the fitted kind of data, but not a subset of the right kind.

A column's *misfit* is the chi-square distance of its histogram from the fitted one. The column is
refused if undoing a likely mistake, such as another unit or a swap, leaves a far smaller misfit in
it and in the average column. A subset, such as one segment, differs in other columns too, and no
mistake explains that.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, Matrix, spaced_rows
from ksil_core.data.columns.categories import UNSEEN
from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.reader import Reader
from ksil_core.data.layout import reject_total_rows
from ksil_core.data.preparation import Preparation
from ksil_core.saving.space import Space
from ksil_core.saving.summaries import COMMON, FEW, Histogram, RowLength, Summaries
from ksil_core.wording import count, listing, quoted

DECISIVE = 10  # as a ratio of misfits; true subsets of the benchmark's tables get to about 7
CLOSE = 0.1  # the most misfit that undoing may leave, or some factor would suit the highest rows
RARE = 0.02  # a smaller share is taken as this, or a few outliers would outweigh all else
SOME = 0.1  # a pool of rare levels with a larger share may well hold most of a later batch
# Between cents and whole units, metric prefixes, and units of time.
FACTORS = tuple(each**way for each in (100.0, 1e3, 1e6, 24.0, 60.0, 3600.0) for way in (1, -1))
CHECKED_ROWS, MOST_NAMED = 2_000, 5
NOT_ALIKE = "These rows are not the kind of data that was fitted."
WAYS_ON = "To label them as they are, pass strict=False to the widget's or the file's predict."


def refuse_mismatches(space: Space, summaries: Summaries, source: Any, values: Matrix) -> None:
    """Raise an error that names the `mismatches`, if there are any."""
    if found := mismatches(space, summaries, source, values):
        raise ValueError("\n".join([NOT_ALIKE, *found, WAYS_ON]))


def mismatches(space: Space, summaries: Summaries, source: Any, values: Matrix) -> list[str]:
    """Return a sentence for each column of ``values`` that is not the fitted kind of data."""
    if values.shape[0] < FEW or space.ignores_length:
        return []
    few, preparation = spaced_rows(values.shape[0], CHECKED_ROWS), space.preparation
    # The last row can only be a row of totals if it is the largest in most columns.
    if preparation.named and (abs(values[few[:-1]]) >= abs(values[-1])).any(axis=0).mean() <= 0.5:
        table = preparation.find(source)
        reject_total_rows(table, (Cells(table[name]) for name in preparation.columns))
    columns = list(summaries.paired_with(values[few]))
    before, after, remedies = _undo_mistakes(columns)
    before[[_is_foreign(*each) for each in columns]] = np.inf
    refused = np.flatnonzero(before > DECISIVE * np.maximum(after, after.mean()))

    def problem(histogram: Histogram, column: Array) -> str:
        reader, known = histogram.reader, column[np.isfinite(column)]
        is_length = isinstance(reader, RowLength)
        subject = "The rows' length" if is_length else f"Column {quoted(histogram.title)}"
        if len(known) == 0:
            return f"{subject} has only missing values here, unlike in the fit."
        if reader.is_nominal and _is_foreign(histogram, column):
            words = _words(preparation, source, reader, few[column == reader.other])
            here, fitted = _some(words.value_counts().index), _some(reader.names.values())
            return f"{subject} holds mostly {here} here, but {fitted} in the fit."
        if reader.names or not histogram.usual:
            return f"{subject} has other shares of its values here than in the fit."
        given = [float(f"{end:.3g}") for end in np.quantile(known, [0.01, 0.99])]
        write, unit = Reader(None).write, " days" * bool(reader.line.unit)
        here, fitted = (" to ".join(map(write, ends)) + unit for ends in (given, histogram.usual))
        return f"{subject} runs from {here} here, but from {fitted} in the fit."

    more = [f"So it is with {len(refused) - MOST_NAMED:,} more."] * (len(refused) > MOST_NAMED)
    return [problem(*columns[at]) + remedies[at] for at in refused[:MOST_NAMED]] + more


def _undo_mistakes(columns: list[tuple[Histogram, Array]]) -> tuple[Array, Array, list[str]]:
    """Try another unit in each column, and a swap of the two that fit worst.

    Return each column's misfit before and after, and a sentence on what was undone.
    """
    misfits, remaining, sentences = zip(*(undo_unit(*each) for each in columns), strict=True)
    before, after, remedies = np.array(misfits), np.array(remaining), list(sentences)
    pair = np.argsort(before)[-2:]
    (first, firsts), (second, seconds) = columns[pair[0]], columns[pair[-1]]
    if first is not second and first.reader.names == second.reader.names:
        swapped = _misfit_undone(first, firsts, seconds) + _misfit_undone(second, seconds, firsts)
        if swapped < min(after[pair].sum(), before[pair].sum() / DECISIVE):
            before[pair], after[pair] = before[pair].mean(), swapped / 2
            for at, other in zip(pair, (second, first), strict=True):
                remedies[at] = f" It would fit if swapped with {quoted(other.title)}."
    return before, after, remedies


def undo_unit(histogram: Histogram, values: Array) -> tuple[float, float, str]:
    """Return the misfit, the misfit in the unit that explains it if any, and a sentence on that."""
    before = _misfit(histogram, values)
    if before > DECISIVE / len(values) and histogram.usual and not histogram.reader.names:
        after, factor = min((_misfit_undone(histogram, values, values / by), by) for by in FACTORS)
        if before > 2 * DECISIVE * after:  # one of so many factors fits more easily by chance
            way, size = ("divided", factor) if factor > 1 else ("multiplied", 1 / factor)
            return before, after, f" It would fit if {way} by {size:,.0f}."
    return before, before, ""


def _misfit(histogram: Histogram, values: Array) -> float:
    """Return the mean chi-square distance of the shares below each cut, or of the levels' shares.

    It is never less than what sampling error gives in so many rows.
    """
    counts = histogram.counts_with(values)[:, :-1]
    totals = counts.sum(axis=1)
    n_fitted, n_new = totals.tolist()
    if n_new < FEW or n_fitted == 0 or histogram.reader.is_time:  # later dates are expected
        return 1 / len(values)
    shares = counts[:, counts[0] + counts[1] > 0] / totals[:, None]
    if not histogram.reader.is_nominal and shares.shape[1] > 1:
        shares = shares.cumsum(axis=1)[:, :-1]
    variances = np.maximum(shares[0] * (1 - shares[0]), RARE * (1 - RARE))
    distances = (shares[1] - shares[0]) ** 2 / variances
    return float(max(distances.sum() / len(distances), (1 / n_new + 1 / n_fitted) / 2))


def _misfit_undone(histogram: Histogram, given: Array, undone: Array) -> float:
    """Return the misfit once a mistake is undone, or infinity if the mistake explains nothing.

    A segment of wholesale customers may look like all the others times 100. But its values lie in
    the usual range, and a fair sample would still have some such values after the division.
    """
    given, known = given[np.isfinite(given)], undone[np.isfinite(undone)]
    low, high = histogram.usual or (-np.inf, np.inf)
    is_lost = (given < known.min(initial=np.inf)) | (given > known.max(initial=-np.inf))
    is_segment = 2 * np.count_nonzero(is_lost & (given >= low) & (given <= high)) >= len(given)
    after = _misfit(histogram, undone)
    return np.inf if is_segment or len(known) < FEW or after > CLOSE else after


def _is_foreign(histogram: Histogram, values: Array) -> bool:
    """Tell whether all values are missing, or most are new levels or lie beyond the limits."""
    reader, known = histogram.reader, values[np.isfinite(values)]
    if len(known) == 0 and np.isnan(values).all():
        return len(values) > histogram.counts[-1]  # no more could be the fit's own such rows
    # The fitted rows whose levels were too rare to keep.
    n_pooled = histogram.counts[-3] if reader.other in reader.names else 0
    n_foreign, least = 0, max(len(known) / 2, FEW * n_pooled, FEW - 1)
    if reader.is_nominal and n_pooled <= SOME * sum(histogram.counts):
        n_foreign = int(np.count_nonzero(known == reader.other))
    elif histogram.limits and not reader.is_time:
        for same_in_any_unit in (0, *histogram.placeholders):
            known = known[known != same_in_any_unit]
        floor, ceiling = histogram.limits
        n_foreign = int(max(np.count_nonzero(known < floor), np.count_nonzero(known > ceiling)))
    return n_foreign > least


def new_levels(
    preparation: Preparation, source: Any, values: Matrix
) -> Iterator[tuple[Reader, Array]]:
    """Yield each category with its rows of unknown levels. A rare one may belong to the pool."""
    for at, reader in enumerate(preparation.readers):
        if reader.is_nominal and len(rows := np.flatnonzero(values[:, at] == reader.other)):
            if reader.other != UNSEEN:
                codes = pd.factorize(_words(preparation, source, reader, rows))[0]
                rows = rows[np.bincount(codes)[codes] >= max(FEW, COMMON * len(values))]
            if len(rows):
                yield reader, rows


def warn_of_new_levels(preparation: Preparation, source: Any, values: Matrix) -> None:
    """Name the levels that some rows have and the fit had not, as they may be misspelled."""
    for reader, rows in new_levels(preparation, source, values):
        levels = _some(_words(preparation, source, reader, rows).value_counts().index)
        warnings.warn(
            f"In {count(len(rows), 'row')}, column {quoted(reader.column)} holds {levels}, which "
            "the fit had no level for. Such a row is placed as if it had none of the levels.",
            stacklevel=3,
        )


def _words(preparation: Preparation, source: Any, reader: Reader, rows: Array) -> pd.Series:
    return preparation.find(source)[reader.column].iloc[rows].astype(str)


def _some(levels: Any) -> str:
    return listing(list(map(quoted, levels)), 4)
