"""Tell a batch that is plainly not the fitted kind of data from an honest part of it.

A column is refused if its misfit is many times what is left once the batch's mistakes are undone.
An honest part, such as one segment, differs in other columns too, and no mistake explains that.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, Matrix, spread_rows
from ksil_core.data.columns.categories import UNSEEN
from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.reader import Reader
from ksil_core.data.layout import check_totals
from ksil_core.data.preparation import Preparation
from ksil_core.saving.measures import Length, title
from ksil_core.saving.misfit import DECISIVE, is_foreign, left_after, misfit, other_unit, remedy
from ksil_core.saving.space import Space
from ksil_core.saving.summaries import COMMON, FEW, Histogram, Summaries
from ksil_core.wording import count, listing, quoted

CHECKED_ROWS, MOST_NAMED = 2_000, 5
NOT_ALIKE = "These rows are not the kind of data that was fitted."
WAYS_ON = "To label them as they are, pass strict=False to the widget's or the file's predict."


def refuse_mismatches(space: Space, summaries: Summaries, source: Any, values: Matrix) -> None:
    """Raise an error that names the `mismatches`, if there are any."""
    if found := mismatches(space, summaries, source, values):
        raise ValueError("\n".join([NOT_ALIKE, *found, WAYS_ON]))


def mismatches(space: Space, summaries: Summaries, source: Any, values: Matrix) -> list[str]:
    """Say which of the columns that were read hold another kind of data than was fitted."""
    if values.shape[0] < FEW or space.ignores_length:
        return []
    few, preparation = spread_rows(values.shape[0], CHECKED_ROWS), space.preparation
    # Only a last row that tops most columns is worth summing all the others for.
    if preparation.named and (abs(values[few[:-1]]) >= abs(values[-1])).any(axis=0).mean() <= 0.5:
        table = preparation.find(source)
        check_totals(table, (Cells(table[name]) for name in preparation.columns))
    measures = list(summaries.beside(values[few]))
    own, left, remedies = _explained(measures)
    own[[is_foreign(*each) for each in measures]] = np.inf
    refused = np.flatnonzero(own > DECISIVE * np.maximum(left, left.mean()))

    def problem(histogram: Histogram, column: Array) -> str:
        reader = histogram.reader
        subject = (
            "The rows' length" if isinstance(reader, Length) else f"Column {quoted(title(reader))}"
        )
        if not np.isfinite(column).any():
            return f"{subject} is empty here, but had values in the fit."
        if reader.is_nominal and is_foreign(histogram, column):
            here = _commonest(preparation, source, reader, few[column == reader.other])
            fitted = _some(reader.names.values())
            return f"{subject} holds mostly {here} here, but {fitted} in the fit."
        if reader.names or not histogram.usual:
            return f"{subject} has other shares of its values here than in the fit."
        return f"{subject} {_ranges(reader, column[np.isfinite(column)], histogram.usual)}"

    more = [f"So it is with {len(refused) - MOST_NAMED:,} more."] * (len(refused) > MOST_NAMED)
    return [problem(*measures[at]) + remedies[at] for at in refused[:MOST_NAMED]] + more


def _explained(measures: list[tuple[Histogram, Array]]) -> tuple[Array, Array, list[str]]:
    """Return each misfit, what another unit or a swap of the two worst leaves, and how."""
    own = np.array([misfit(*each) for each in measures])
    factors, left = np.transpose([other_unit(*each) for each in measures])
    remedies, pair = list(map(remedy, factors)), np.argsort(own)[-2:]
    (first, firsts), (second, seconds) = measures[pair[0]], measures[pair[-1]]
    if first is not second and first.reader.names == second.reader.names:
        swapped = (left_after(first, firsts, seconds) + left_after(second, seconds, firsts)) / 2
        if swapped < min(left[pair].mean(), own[pair].mean() / DECISIVE):
            own[pair], left[pair] = own[pair].mean(), swapped
            for at, other in zip(pair, (second, first), strict=True):
                remedies[at] = f" It would fit if swapped with {quoted(title(other.reader))}."
    return own, left, remedies


def _ranges(reader: Reader, known: Array, usual: tuple[float, float]) -> str:
    given = [float(f"{end:.3g}") for end in np.quantile(known, [0.01, 0.99])]
    here, fitted = (" to ".join(map(Reader(None).write, ends)) for ends in (given, usual))
    unit = " days" * bool(reader.line.unit)
    return f"runs from {here}{unit} here, but from {fitted}{unit} in the fit."


def new_levels(
    preparation: Preparation, source: Any, values: Matrix
) -> Iterator[tuple[Reader, Array]]:
    """Yield each category's rows of unknown levels. A pool stands only for the rare ones."""
    for at, reader in enumerate(preparation.readers):
        if reader.is_nominal and len(rows := np.flatnonzero(values[:, at] == reader.other)):
            if reader.other != UNSEEN:
                codes = pd.factorize(_words(preparation, source, reader, rows))[0]
                rows = rows[np.bincount(codes)[codes] >= max(FEW, COMMON * len(values))]
            yield from [(reader, rows)] * bool(len(rows))


def warn_of_new_levels(preparation: Preparation, source: Any, values: Matrix) -> None:
    """Name the levels that some rows have and the fit had not, as they may be misspelled."""
    for reader, rows in new_levels(preparation, source, values):
        warnings.warn(
            f"In {count(len(rows), 'row')}, column {quoted(reader.column)} holds "
            f"{_commonest(preparation, source, reader, rows)}, which the fit had no level for. "
            "Such a row is placed as if it had none of the levels.",
            stacklevel=3,
        )


def _words(preparation: Preparation, source: Any, reader: Reader, rows: Array) -> pd.Series:
    return preparation.find(source)[reader.column].iloc[rows].astype(str)


def _commonest(preparation: Preparation, source: Any, reader: Reader, rows: Array) -> str:
    return _some(_words(preparation, source, reader, rows).value_counts().index)


def _some(levels: Any) -> str:
    return listing(list(map(quoted, levels)), 4)
