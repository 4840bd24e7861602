"""The add-on that lists example values of each column, and how each is parsed (Columns tab)."""

from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd

from ksil_core.data.columns.categories import MOST_LEVELS
from ksil_core.data.columns.cells import Cells, fold, spelling
from ksil_core.data.columns.reader import Reader
from ksil_core.data.labels import natural_key
from ksil_core.data.plan import Entry
from ksil_core.data.sources import table_of
from ksil_core.describing.variables import TableReader
from ksil_core.parallel import Workers
from ksil_core.steps import Steps
from ksil_core.wording import shorten
from ksil_viz.engine.parts import AddOn
from ksil_viz.engine.settings import Settings
from ksil_viz.engine.table import MOST_LISTED
from ksil_viz.page.rows import cell

SAMPLE_ROWS, AT_EACH_END, FEW_NUMBERS = 2_000, 3, 14


class Value(TypedDict):
    """A raw value, its display text, and what it is parsed as (``became``) if that differs."""

    value: str | float
    text: str
    became: str
    missing: bool


class Examples(NamedTuple):
    """A column's example values. ``answers`` has all if they are few, to match similar columns."""

    values: list[Value]
    answers: frozenset[str] | None


def _examples(column: pd.Series, entry: Entry, reader: Reader | None) -> Examples:
    """List a scale's steps, a number's extremes or the commonest words, and missing-value codes."""
    cells = Cells(column).sample(SAMPLE_ROWS)
    if cells.is_numeric and column.dtype.kind != "b" and not entry.order:
        ends = [each for each in Cells(column).extent if np.isfinite(each)]  # a sample misses them
        every: list[Any] = sorted({float(str(each)) for each in (*cells.tally[0], *ends)})
        is_all = len(every) <= FEW_NUMBERS
        some = every if is_all else every[:AT_EACH_END] + every[-AT_EACH_END:]
    else:
        levels = cells.levels(~cells.among([""]))
        every = [level.word for level in levels if level.is_shared]  # rare ones may be private
        is_all = 0 < len(every) <= MOST_LEVELS
        commonest = [level.word for level in levels[: 2 * AT_EACH_END]]
        some = sorted(every, key=natural_key) if is_all else commonest
    missing = {fold(spelling(each)): each for each in entry.missing}
    listed = {fold(spelling(each)): each for each in (*(entry.order or ()), *some)}
    # A numeric missing-value code is listed only if it is among the examples.
    words = [(key, each) for key, each in missing.items() if isinstance(each, str)]
    listed |= {key: each for key, each in missing.items() if key in listed}
    listed |= dict(words[:MOST_LEVELS])
    shown = list(listed.values())
    became = _parsed_as(reader, shown) if reader and reader.parts else [""] * len(shown)
    values = [
        Value(
            value=each,
            text=shorten(cell(each), 60) or "blank",
            became="missing" if key in missing else to,
            missing=key in missing,
        )
        for (key, each), to in zip(listed.items(), became, strict=True)
    ]
    steps = {fold(spelling(each)) for each in (*every, *(entry.order or ()))} - set(missing)
    return Examples(values, frozenset(steps) if is_all else None)


def _parsed_as(reader: Reader, values: list[Any]) -> list[str]:
    """Format what each value is parsed as, or give an empty string if it is unchanged."""

    def format_one(value: Any, number: float) -> str:
        if np.isnan(number):
            return "missing"
        if reader.names and reader.is_ordered:
            return "" if spelling(number) == spelling(value) else f"{number:g}"
        is_plain, text = not reader.names and reader.takes_floats, reader.write(number)
        return "" if is_plain or fold(text) == fold(cell(value)) else text

    numbers = reader.read(Cells(pd.Series(values, dtype=object)))[0] if values else np.empty(0)
    return list(map(format_one, values, numbers))


def _list_values(reader: TableReader, settings: Settings, _: Workers) -> Steps[dict[Any, Examples]]:
    """List each column's values, or none for an exported page, which must not hold any."""
    table, found = table_of(settings.data.source), {}
    for at, name in enumerate([] if settings.exported else table.columns[:MOST_LISTED]):
        if (entry := reader.plan[name]).cause not in ("empty", "other"):
            found[name] = _examples(table[name], entry, reader.readers.get(name))
            yield at / table.shape[1]
    return found


COLUMN_VALUES = AddOn(
    name="column_values", compute=_list_values, needs=("reader",), reads=("data", "exported")
)
