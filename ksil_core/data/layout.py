"""Detect a misread file: a wrong separator, extra header rows, or a last row of totals."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ksil_core.data.columns.cells import MOSTLY, Cells
from ksil_core.wording import quoted

FIRST_ROWS = 200  # enough for the answers of a multiple-choice question to repeat


def check_layout(frame: pd.DataFrame) -> None:
    """If a frame looks misread, raise an error that says how to read its file again."""
    text = [name for name, kind in frame.dtypes.items() if kind.kind not in "iufb"]
    if frame.shape[1] == 1 and text:
        name, first = frame.columns[0], [str(each) for each in frame.iloc[:20, 0].dropna()]
        for separator in ";\t|":
            # Unsplit CSV rows have equally many separators, unlike prose or multi-select answers.
            counts = [each.count(separator) for each in first]
            is_in_rows = len(set(counts[1:])) == 1 and counts[-1] and " " not in first[-1]
            if separator in str(name) or is_in_rows:
                raise ValueError(
                    f"The table is one column, {quoted(name)}, that holds {separator!r}. "
                    f"Read the file again with sep={separator!r}."
                )
    is_unnamed = 2 * sum(str(name).startswith("Unnamed: ") for name in text) > frame.shape[1]
    if is_unnamed or _has_header_as_row(frame):
        raise ValueError(
            "Most columns have no name, as when a title stands above the header. "
            "Read the file again with skiprows= or header=."
        )
    if len(text) == frame.shape[1] and _has_more_headings(frame):
        raise ValueError(
            "The first row holds words that no other row has, as when there are more headings "
            "below the header. Read the file again with skiprows=."
        )


def _has_header_as_row(frame: pd.DataFrame) -> bool:
    """Detect a header below a short line such as "sep=,", which pandas reads as a MultiIndex."""
    index = frame.index
    if index.nlevels <= frame.shape[1] or any(index.names) or not isinstance(index, pd.MultiIndex):
        return False
    is_alone = all(np.count_nonzero(codes == codes[0]) == 1 for codes in index.codes)
    return is_alone and all(isinstance(cell, str) for cell in (*index[0], *frame.iloc[0]))


def _has_more_headings(frame: pd.DataFrame) -> bool:
    """Tell whether the first row is unique in nearly all columns whose values otherwise repeat."""
    starts = (Cells(column.iloc[:FIRST_ROWS]) for _, column in frame.items())
    repeating = [each for each in starts if 4 * len(each.words) <= len(each.codes)]
    is_unique = [each.codes[0] == 0 and each.counts[0] == 1 for each in repeating]
    return len(repeating) > 2 and sum(is_unique) > MOSTLY * len(repeating)


def reject_total_rows(frame: pd.DataFrame, columns: Iterable[Cells]) -> None:
    """Raise if the last row holds totals, which would pass for an outlier and skew the plan."""
    # The sign matters: in centred data, every row is minus the sum of the others.
    numeric = [e.numbers for e in columns if e.is_numeric and 1 < abs(e.numbers[-1]) < np.inf]
    is_sum = [abs(np.nansum(each[:-1]) / each[-1] - 1) < 1e-6 for each in numeric]
    # In a few rows, or in a single column, the last value can equal the sum by chance.
    if len(frame) >= 8 and sum(is_sum) >= max(2, len(is_sum) / 2):
        raise ValueError(
            f"The last row ({frame.index[-1]}) is the total of the rows above it. "
            "Drop it first: data.iloc[:-1]."
        )
