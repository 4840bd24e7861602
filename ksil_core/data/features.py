"""Choose the columns to cluster on, and say what was left out or converted."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.data.columns import Column, read_column
from ksil_core.wording import listing, quoted

MAX_CATEGORIES = 100
REASONS = {
    "identifier": "identifiers",
    "constant": "constant",
    "empty": "empty",
    "date": "dates",
    "text": "text",
}


@dataclass(frozen=True, eq=False)
class Features:
    """The chosen ``columns`` as a matrix, whose own columns are ``names``."""

    values: Array
    names: list[Any]
    columns: list[Any]
    widths: list[int]  # how many of the matrix's columns each of ``columns`` became
    notes: list[str]


def read_features(frame: pd.DataFrame, wanted: Any) -> Features:
    """Read the ``wanted`` columns or, given None, every column that holds measurements."""
    notes: list[str] = []
    _check_layout(frame)
    if wanted is None:
        every = {name: read_column(frame[name]) for name in frame}
        chosen = {name: c for name, c in every.items() if c.kind in ("number", "unclear")}
        notes += _left_out(every)
        if not chosen:
            raise ValueError(
                f"The table has no column of measurements. {' '.join(notes)} "
                "Name the columns to use with features=."
            )
    else:
        chosen = {name: read_column(frame[name]) for name in check_columns(frame.columns, wanted)}

    names: list[Any] = []
    values: list[Array] = []
    widths = []
    for name, column in chosen.items():
        if column.problem:
            raise ValueError(column.problem)
        if column.kind == "empty":
            raise ValueError(f"Column {quoted(name)} is empty. Leave it out of features=.")
        parts = _indicators(frame[name]) if column.values is None else {name: column.values}
        names += parts
        widths.append(len(parts))
        values += parts.values()
        if column.values is None:
            notes.append(f"Read {quoted(name)} as {len(parts)} columns of 0 and 1, one a value.")
    for how in dict.fromkeys(column.conversion for column in chosen.values() if column.conversion):
        converted = [quoted(name) for name, column in chosen.items() if column.conversion == how]
        notes.append(f"Read {listing(converted, len(converted))} {how}.")
    matrix = np.column_stack(values)
    _check_totals(matrix, frame.index)
    return Features(matrix, names, list(chosen), widths, notes)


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
                f"Give positions from 0 to {len(real) - 1}, or pass a DataFrame."
            )
        if name not in real:
            by_text = {str(column): column for column in real}
            nearest = difflib.get_close_matches(str(name), by_text, n=1, cutoff=0)
            raise ValueError(
                f"{parameter} names {quoted(name)}, which is not a column. "
                f"Did you mean {by_text[nearest[0]]!r}?"
            )
    return list(dict.fromkeys(real[name] for name in listed))


def _left_out(columns: dict[Any, Column]) -> list[str]:
    notes = []
    for kind, reason in REASONS.items():
        if names := [quoted(name) for name, column in columns.items() if column.kind == kind]:
            notes.append(f"Left out as {reason}: {listing(names, len(names))}.")
    return notes + [c.problem for c in columns.values() if c.problem and c.kind == "text"]


def _indicators(column: pd.Series) -> dict[str, Array]:
    text = column.astype(str).str.strip().mask(column.isna(), "")
    codes, categories = pd.factorize(text.mask(text == ""), sort=True)
    if len(categories) > MAX_CATEGORIES:
        raise ValueError(
            f"Column {quoted(column.name)} is text with {len(categories):,} different values; "
            f"at most {MAX_CATEGORIES} can become columns of 0 and 1. Leave it out of features=."
        )
    return {
        f"{column.name} = {category}": np.where(codes < 0, np.nan, codes == code)
        for code, category in enumerate(categories)
    }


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
