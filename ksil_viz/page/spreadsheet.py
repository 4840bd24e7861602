"""Tables for a spreadsheet, in which the user's text stays text."""

import re
from typing import Any

import pandas as pd

# A spreadsheet may begin a cell after any of these breaks, and skips blanks and quotes there.
FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s\x00-\x1f\u200b\ufeff"]*[-=+@－＝＋＠﹣﹦﹢﹫])')
NUMBER = re.compile(r"[+-]([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def _as_text(value: Any) -> Any:
    """A spreadsheet would run what begins as a formula does, unless an apostrophe comes first."""
    is_formula = FORMULA.search(text := str(value)) and not NUMBER.fullmatch(text)
    return FORMULA.sub("'", text) if is_formula else value


def as_csv(table: pd.DataFrame, separator: str = ",", decimals: str | None = None) -> str:
    """Write a table with its index."""
    flat = table.reset_index(allow_duplicates=True)
    columns = [
        each if each.dtype.kind in "iufbMm" else each.map(_as_text) for _, each in flat.items()
    ]
    safe = pd.concat(columns, axis=1).set_axis([_as_text(name) for name in flat], axis=1)
    return safe.to_csv(index=False, sep=separator, float_format=decimals, lineterminator="\n")


def csv_bytes(table: pd.DataFrame, row_names: pd.Index) -> bytes:
    """Write a file about some rows. Excel takes it for UTF-8 only by that encoding's mark."""
    names = row_names.rename("row") if row_names.names == [None] else row_names
    return as_csv(table.set_axis(names)).encode("utf-8-sig")
