"""Choose the columns to cluster on, and say what was left out or converted."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, Matrix
from ksil_core.data.columns import Column, read_column
from ksil_core.data.notes import Note, about
from ksil_core.data.readers import Reader, reader_for
from ksil_core.data.sources import columns_of, matrix_of
from ksil_core.data.table import as_floats
from ksil_core.wording import quoted

MOST_GAPS = 0.5
REASONS = {
    "identifier": "identifiers",
    "constant": "constant",
    "empty": "empty",
    "mostly empty": "mostly empty",
    "date": "dates or durations",
    "date serial": "dates written as numbers",
    "year": "years",
    "postcode": "postcodes",
    "text": "text",
    "other": "lists or bytes",
}


@dataclass(frozen=True, eq=False)
class Features:
    """The chosen columns as a matrix, and how to read the same from other rows."""

    values: Matrix
    readers: tuple[Reader, ...]
    notes: list[Note]


def read_features(source: Any, wanted: Any) -> Features:
    """Read the ``wanted`` columns or, given None, every column that holds measurements."""
    if not isinstance(source, pd.DataFrame):
        return _of_matrix(source, wanted)
    _check_layout(source)
    if wanted is None:
        chosen, notes = _measurements(source)
    else:
        chosen, notes = (
            {name: read_column(source[name]) for name in check_columns(source, wanted)},
            [],
        )
    readers = tuple(reader_for(source[name], column) for name, column in chosen.items())
    parts = [
        reader.read(source[name]) if column.values is None else column.values
        for reader, (name, column) in zip(readers, chosen.items(), strict=True)
    ]
    matrix = np.column_stack(parts)
    _check_totals(matrix, source.index)
    return Features(matrix, readers, notes + _conversions(chosen, readers))


def _of_matrix(source: Any, wanted: Any) -> Features:
    every, spaces = columns_of(source), getattr(source, "spaces", {})
    names = list(every) if wanted is None else check_columns([*every, *spaces], wanted)
    if names[0] in spaces and len(names) == 1:
        space = as_floats(spaces[names[0]])
        return Features(space, (Reader(names[0], width=space.shape[1]),), [])
    if mixed := [name for name in names if name not in every]:
        raise ValueError(
            f"{quoted(mixed[0])} is a space of its own, so features must name it alone."
        )
    X = matrix_of(source)
    values = X if names == list(every) else X[:, every.get_indexer(names)]
    return Features(values, tuple(map(Reader, names)), [])


def _measurements(frame: pd.DataFrame) -> tuple[dict[Any, Column], list[Note]]:
    every = _marking_mostly_empty({name: read_column(frame[name]) for name in frame})
    chosen = {name: c for name, c in every.items() if c.kind in ("number", "unclear")}
    notes = []
    for kind, reason in REASONS.items():
        names = [name for name, column in every.items() if column.kind == kind]
        notes += about(f"left out: {kind}", names, f"Left out as {reason}: {{}}.")
    doubtful = {name: c.problem for name, c in every.items() if c.problem and c.kind == "text"}
    notes += [Note("unread", (name,), problem) for name, problem in doubtful.items()]
    if not chosen:
        raise ValueError(
            f"The table has no column of measurements. {' '.join(note.text for note in notes)} "
            "Name the columns to use with features=."
        )
    return chosen, notes


def _marking_mostly_empty(every: dict[Any, Column]) -> dict[Any, Column]:
    """Set aside the columns that would cost most of the rows, unless no other would be left."""
    numbers = {name: column for name, column in every.items() if column.kind == "number"}
    thin = {
        name: replace(column, kind="mostly empty")
        for name, column in numbers.items()
        if np.isnan(column.values).mean() > MOST_GAPS
    }
    return every | thin if len(thin) < len(numbers) else every


def _conversions(chosen: dict[Any, Column], readers: tuple[Reader, ...]) -> list[Note]:
    notes = []
    for reader in readers:
        if reader.categories:
            how = f"as {len(reader.categories)} columns of 0 and 1, one a value"
            notes += about("converted", [reader.column], f"Read {{}} {how}.")
    for how in dict.fromkeys(column.conversion for column in chosen.values() if column.conversion):
        converted = [name for name, column in chosen.items() if column.conversion == how]
        notes += about("converted", converted, f"Read {{}} {how}.")
    return notes


def check_columns(columns: Iterable[Any], wanted: Any, parameter: str = "features") -> list[Any]:
    """Give ``wanted`` as a list of real column names, suggesting the nearest for a wrong one."""
    listed = list(wanted) if pd.api.types.is_list_like(wanted) else [wanted]
    if not listed:
        raise ValueError(f"{parameter} must name at least one column.")
    real = {name: name for name in columns}
    for name in listed:
        if name not in real and isinstance(name, str) and list(real) == list(range(len(real))):
            raise ValueError(
                f"{parameter} names {quoted(name)}, but the columns have no names. "
                f"Give positions from 0 to {len(real) - 1}, or a name for every column."
            )
        if name not in real:
            by_text = {str(column): column for column in real}
            nearest = difflib.get_close_matches(str(name), by_text, n=1, cutoff=0)
            raise ValueError(
                f"{parameter} names {quoted(name)}, which is not a column. "
                f"Did you mean {by_text[nearest[0]]!r}?"
            )
    return list(dict.fromkeys(real[name] for name in listed))


def _check_layout(frame: pd.DataFrame) -> None:
    """Catch a file that was read with the wrong separator or header row."""
    text = [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]
    if frame.shape[1] == 1:
        name, first = frame.columns[0], frame.iloc[:20, 0].dropna().map(str)
        for separator in ";\t|":
            if separator in str(name) or first.str.contains(separator, regex=False).mean() > 0.5:
                raise ValueError(
                    f"The table is one column, {quoted(name)}, that holds {separator!r}. "
                    f"Read the file again with sep={separator!r}."
                )
    if 2 * sum(str(name).startswith("Unnamed: ") for name in text) > frame.shape[1]:
        raise ValueError(
            "Most columns have no name, as when a title stands above the header. "
            "Read the file again with skiprows= or header=."
        )


def _check_totals(matrix: Array, index: Sequence[Any]) -> None:
    """A spreadsheet's row of totals would pass for a far outlier and take a cluster."""
    if len(matrix) < 8 or matrix.shape[1] < 2 or not np.isfinite(matrix[-1]).all():
        return
    totals = np.nansum(matrix[:-1], axis=0)
    # In centred data every row is minus the sum of the others, never plus.
    if totals.all() and np.allclose(matrix[-1], totals, rtol=1e-6, atol=0):
        raise ValueError(
            f"The last row ({index[-1]}) is the total of the rows above it. "
            "Drop it first: data.iloc[:-1]."
        )
