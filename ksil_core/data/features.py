"""Read the columns to cluster on, and say what was left out or converted."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import checks
from ksil_core.arrays import Matrix
from ksil_core.data.choice import MOST_NAMED, choose
from ksil_core.data.columns.as_words import as_category
from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.column import Column
from ksil_core.data.columns.levels import Category, Ordinal
from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Coordinates, Reader
from ksil_core.data.columns.recognition import recognise
from ksil_core.data.columns.texts import holds_texts, read_texts
from ksil_core.data.notes import Note, about, briefly
from ksil_core.data.sources import columns_of, matrix_of
from ksil_core.data.table import as_floats
from ksil_core.wording import count, listing, quoted

MOST_WEIGHT = 1e6
MOST_PROBLEMS = 10
REMEDIES = {
    **dict.fromkeys(["empty", "other"], " Leave it out."),
    "text": " Leave it out. Free text is clustered by its words if features names it alone.",
}


class ModelColumns(tuple[Any, ...]):
    """Features that a model reads in its own way, so none is refused for what it holds."""


@dataclass(frozen=True, eq=False)
class Features:
    """The chosen columns with one number a cell, and how to read the same from other rows."""

    values: Matrix
    readers: tuple[Reader, ...]
    notes: list[Note]


def read_features(source: Any, wanted: Any, weights: Mapping[Any, float], scaled: bool) -> Features:
    """Read the ``wanted`` columns or, given None, those worth it. A weight of 0 leaves one out."""
    unused = [name for name, weight in weights.items() if weight == 0]
    notes = about("left out: weight 0", unused, "Left out by a weight of 0: {}.", MOST_NAMED)
    if isinstance(source, pd.DataFrame):
        _check_layout(source)
    if wanted is None and not isinstance(source, pd.DataFrame):
        wanted = columns_of(source)
    names = list(source) if wanted is None else check_columns(_offered(source), wanted)
    idle = [name for name in weights if name not in names and name not in unused]
    notes += about("idle weight", idle, "Not among the features, so without effect: {}.")
    if not (names := [name for name in names if weights.get(name) != 0]):
        raise ValueError("Every column has a weight of 0, so nothing is left to cluster on.")
    if not isinstance(source, pd.DataFrame):
        return Features(*_of_matrix(source, names), notes)
    if len(names) == 1 and not isinstance(wanted, ModelColumns) and holds_texts(source[names[0]]):
        reader, values = read_texts(source[names[0]])
        sentence = f"Read {{}} by the TF-IDF of {count(len(reader.words), 'word')}."
        return Features(values, (reader,), notes + about("converted", names, sentence))
    chosen = {name: recognise(source[name]) for name in names}
    _check_totals(chosen.values(), source.index)
    if wanted is None:
        names, reasons = choose(chosen, weights, scaled)
        chosen, notes = {name: chosen[name] for name in names}, reasons + notes
    if isinstance(wanted, ModelColumns):
        opaque = [name for name, column in chosen.items() if column.problem]
        chosen |= {name: as_category(name, Cells.of(source[name])) for name in opaque}
        notes += about("opaque", opaque, "Left the reading of {} to the model.")
    _check_readable(chosen, notes)
    readers = tuple(column.reader for column in chosen.values() if column.reader)
    # Each column lies in one piece, since nearly all that follows goes column by column.
    values = np.array([column.values for column in chosen.values()]).T
    return Features(values, readers, notes + _conversions(chosen))


def read_weights(source: Any, given: Any) -> dict[Any, float]:
    """Check ``column_weights``."""
    if given is None:
        return {}
    if not isinstance(given, Mapping | pd.Series):
        checks.refuse("column_weights", "a dict from columns to numbers", given)
    names = (
        check_columns(_offered(source), list(given.keys()), "column_weights") if len(given) else []
    )
    return {
        name: checks.number(
            f"The weight of {quoted(name)} in column_weights", weight, 0, MOST_WEIGHT
        )
        for name, (_, weight) in zip(names, given.items(), strict=True)
    }


def _offered(source: Any) -> list[Any]:
    return [
        *columns_of(source),
        *(() if matrix_of(source) is None else getattr(source, "spaces", ())),
    ]


def _of_matrix(source: Any, names: list[Any]) -> tuple[Matrix, tuple[Reader, ...]]:
    every, spaces = columns_of(source), getattr(source, "spaces", {})
    if names[0] in spaces and len(names) == 1:
        space = as_floats(spaces[names[0]])
        return space, (Coordinates(names[0], width=space.shape[1]),)
    if mixed := [name for name in names if name not in every]:
        raise ValueError(
            f"{quoted(mixed[0])} is a space of its own, so features must name it alone."
        )
    X = matrix_of(source)
    return X if names == list(every) else X[:, every.get_indexer(names)], tuple(map(Number, names))


def _check_readable(chosen: Mapping[Any, Column], notes: Sequence[Note]) -> None:
    if not chosen:
        raise ValueError(
            "The table has no column of measurements or categories. "
            f"{' '.join(note.text for note in notes)} Name the columns to use with features=."
        )
    problems = [
        column.problem + REMEDIES.get(column.role, "")
        for column in chosen.values()
        if column.problem
    ]
    others = [quoted(name) for name, column in chosen.items() if column.problem][MOST_PROBLEMS:]
    more = [f"Nor can {listing(others, len(others))} be read."] if others else []
    if problems:
        raise ValueError("\n".join(problems[:MOST_PROBLEMS] + more))


def _conversions(chosen: Mapping[Any, Column]) -> list[Note]:
    by_sentence: dict[tuple[str, str], list[Any]] = {}
    for name, column in chosen.items():
        for key in _said_of(column):
            by_sentence.setdefault(key, []).append(name)
    notes = [
        note for (kind, text), names in by_sentence.items() for note in briefly(kind, names, text)
    ]
    gaps = {name: c.reader.gaps for name, c in chosen.items() if c.reader and c.reader.gaps}
    words = sorted({quoted(word) for each in gaps.values() for word in each})
    return notes + briefly("no answer", list(gaps), f"Read {listing(words)} as gaps, in {{}}.")


def _said_of(column: Column) -> Iterable[tuple[str, str]]:
    reader = column.reader
    if column.conversion:
        yield "converted", f"Read {{}} {column.conversion}."
    if isinstance(reader, Ordinal):
        low, *_, high = 2 * list(reader.names.values())
        yield "converted", f"Read {{}} as ranks, from {quoted(low)} up to {quoted(high)}."
    if isinstance(reader, Category):
        yield "converted", "Read {} as categories."
    if isinstance(reader, Category) and reader.pooled:
        yield "pooled", "Pooled the rare levels of {}."
    if column.respelled:
        yield "respelled", "Joined the levels of {} that differ only in case or spaces."


def check_columns(columns: Iterable[Any], wanted: Any, parameter: str = "features") -> list[Any]:
    """Return ``wanted`` as a list of real column names, suggesting the nearest for a wrong one."""
    listed = as_names(wanted, parameter)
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


def as_names(wanted: Any, parameter: str = "features") -> list[Any]:
    """Return one name or several as a list."""
    if isinstance(wanted, Mapping):
        raise ValueError(
            f"{parameter} takes a list of columns, not a dict. To say how much each column counts, "
            "pass the dict as column_weights=."
        )
    return list(wanted) if pd.api.types.is_list_like(wanted) else [wanted]


def _check_layout(frame: pd.DataFrame) -> None:
    """Catch a file that was read with the wrong separator or header row."""
    text = [name for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    if frame.shape[1] == 1:
        name, first = frame.columns[0], [str(each) for each in frame.iloc[:20, 0].dropna()]
        for separator in ";\t|":
            is_in_rows = 2 * sum(separator in each for each in first) > len(first)
            if separator in str(name) or (is_in_rows and not holds_texts(frame.iloc[:, 0])):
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


def _has_header_as_row(frame: pd.DataFrame) -> bool:
    """Under a short line such as "sep=,", pandas takes all the other columns for an index."""
    index = frame.index
    if index.nlevels <= frame.shape[1] or any(index.names) or not isinstance(index, pd.MultiIndex):
        return False
    is_alone = all(np.count_nonzero(codes == codes[0]) == 1 for codes in index.codes)
    return is_alone and all(isinstance(cell, str) for cell in (*index[0], *frame.iloc[0]))


def _check_totals(columns: Iterable[Column], index: Sequence[Any]) -> None:
    """A spreadsheet's row of totals would pass for a far outlier, and hide what its columns are."""
    numbers = [c.values for c in columns if c.is_numeric and np.isfinite(c.values[-1])]
    # In centred data every row is minus the sum of the others, never plus.
    sums = [
        abs(np.nansum(each[:-1]) / each[-1] - 1) < 1e-6 for each in numbers if abs(each[-1]) > 1
    ]
    if len(index) >= 8 and sum(sums) >= max(2, len(sums) / 2):
        raise ValueError(
            f"The last row ({index[-1]}) is the total of the rows above it. "
            "Drop it first: data.iloc[:-1]."
        )
