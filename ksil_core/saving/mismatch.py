"""Tell a batch that is plainly not the fitted kind of data from an honest part of it.

Every rule needs more far values than the fitted rows had, so no subset of those is ever refused.
"""

import warnings
from typing import Any

import numpy as np

from ksil_core.arrays import NO_ROWS, Array, Matrix, spread_rows
from ksil_core.data.columns.categories import UNSEEN
from ksil_core.data.columns.reader import Reader
from ksil_core.data.preparation import Preparation
from ksil_core.saving.measures import Length, written
from ksil_core.saving.shifts import shift_of
from ksil_core.saving.space import Space
from ksil_core.saving.summaries import FEW, Histogram, Summaries
from ksil_core.wording import count, listing, quoted

CHECKED_ROWS = 2_000
ROWS_FOR_A_SHAPE, MANY = 20, 25
SOME = 0.1  # of a column's values
FACTORS = tuple(10.0**power for power in (2, -2, 3, -3, 6, -6))
MOST_NAMED = 5
NOT_ALIKE = "These rows are not the kind of data that was fitted."
WAYS_ON = "Look for other units or swapped columns. To label them as they are, pass strict=False."


def refuse_mismatches(space: Space, summaries: Summaries, source: Any, values: Matrix) -> None:
    """Raise an error that names the `mismatches`, if there are any."""
    if found := mismatches(space, summaries, source, values):
        raise ValueError("\n".join([NOT_ALIKE, *found, WAYS_ON]))


def mismatches(space: Space, summaries: Summaries, source: Any, values: Matrix) -> list[str]:
    """Say which of the columns that were read hold another kind of data than was fitted."""
    if values.shape[0] < FEW or space.ignores_length:
        return []
    few = spread_rows(values.shape[0], CHECKED_ROWS)

    def problem_of(histogram: Histogram, column: Array) -> str:
        reader = histogram.reader
        if np.isnan(column).all() and values.shape[0] > max(histogram.counts[-1], MANY):
            return f"Column {quoted(reader.column)} is empty here, but had values in the fit."
        if not reader.is_nominal:
            return _other_range(histogram, column[np.isfinite(column)])
        if not len(unseen := _unseen_rows(histogram, column)):
            return ""
        here, fitted = (
            _commonest(space.preparation, source, reader, few[unseen]),
            _some(reader.names.values()),
        )
        return f"Column {quoted(reader.column)} holds mostly {here} here, but {fitted} in the fit."

    problems = [text for each in summaries.beside(values[few]) if (text := problem_of(*each))]
    more = [f"So it is with {len(problems) - MOST_NAMED:,} more."] * (len(problems) > MOST_NAMED)
    return problems[:MOST_NAMED] + more


def warn_of_new_levels(preparation: Preparation, source: Any, values: Matrix) -> None:
    """Name the levels that some rows have and the fit had not, as they may be misspelled."""
    for at, reader in enumerate(preparation.readers if preparation.level_spans else ()):
        rows = np.flatnonzero(values[:, at] == UNSEEN) if reader.is_nominal else NO_ROWS
        if len(rows):
            levels = _commonest(preparation, source, reader, rows)
            warnings.warn(
                f"In {count(len(rows), 'row')}, column {quoted(reader.column)} holds {levels}, "
                "which the fit did not see. Such a row is placed as if it had none of the levels.",
                stacklevel=3,
            )


def _commonest(preparation: Preparation, source: Any, reader: Reader, rows: Array) -> str:
    return _some(
        preparation.find(source)[reader.column].iloc[rows].astype(str).value_counts().index
    )


def _some(levels: Any) -> str:
    return listing(list(map(quoted, levels)), 4)


def _other_range(histogram: Histogram, known: Array) -> str:
    reader = histogram.reader
    # Later dates are what new rows are expected to have.
    if not (histogram.usual and histogram.limits) or reader.is_time:
        return ""
    telling = known[~np.isin(known, [0, *histogram.placeholders])]  # 0 is the same in any unit
    is_far = _is_most(_n_beyond(telling, histogram.limits), known)
    # A long tail reaches so far that only the shape tells its richest rows from all in cents.
    are_many = _n_beyond(telling, histogram.usual) >= max(MANY, SOME * len(known))
    remedy = other_unit(histogram, known) if is_far or are_many else ""
    if not (is_far or remedy):
        return ""
    given = [float(f"{end:.3g}") for end in np.quantile(known, [0.01, 0.99])]
    here, usual = (
        " to ".join(written(Reader(None), end) for end in ends) for ends in (given, histogram.usual)
    )
    subject = (
        "The rows' length" if isinstance(reader, Length) else f"Column {quoted(reader.column)}"
    )
    unit = " days" * bool(reader.line.unit)
    return f"{subject} runs from {here}{unit} here, but from {usual}{unit} in the fit.{remedy}"


def other_unit(histogram: Histogram, values: Array) -> str:
    """Name the power of ten that gives the values the fitted shape, if they need one."""
    known = values[np.isfinite(values)]
    if histogram.usual is None or len(known) < ROWS_FOR_A_SHAPE:
        return ""
    if _n_beyond(known, histogram.usual) < FEW or _has_shape(histogram, known):
        return ""
    for factor in FACTORS:
        if _has_shape(histogram, known / factor):
            way, size = ("divided", factor) if factor > 1 else ("multiplied", 1 / factor)
            return f" It would fit if {way} by {size:,.0f}."
    return ""


def _has_shape(histogram: Histogram, known: Array) -> bool:
    fitted, new = np.array(histogram.counts[:-1]), histogram.count(known)[:-1]
    return shift_of(fitted, new, len(fitted), 1) is None


def _unseen_rows(histogram: Histogram, codes: Array) -> Array:
    """Find the rows of unseen levels, if they are most. Such a level joins the pool, if any."""
    other = histogram.reader.other
    pool = histogram.counts[-3] if other in histogram.reader.names else 0
    rows = np.flatnonzero(codes == other)
    is_pool = len(rows) <= pool or pool > SOME * sum(histogram.counts)
    return rows if _is_most(len(rows), codes[np.isfinite(codes)]) and not is_pool else NO_ROWS


def _n_beyond(known: Array, ends: tuple[float, float]) -> int:
    return int(max(np.count_nonzero(known < ends[0]), np.count_nonzero(known > ends[1])))


def _is_most(n_rows: int, known: Array) -> bool:
    return n_rows >= FEW and 2 * n_rows > len(known)
