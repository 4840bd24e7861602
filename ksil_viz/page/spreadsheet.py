"""Write tables as CSV, with any text that a spreadsheet would run as a formula escaped."""

import re
from typing import Any

import pandas as pd

# A spreadsheet may begin a cell after any of these breaks, and skips blanks and quotes there.
FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s\x00-\x1f\u200b\ufeff"]*[-=+@－＝＋＠﹣﹦﹢﹫])')
NUMBER = re.compile(r"[+-]([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def _as_text(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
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
    """Write a table of some rows, with the byte order mark by which Excel detects UTF-8."""
    names = row_names.rename("row") if row_names.names == [None] else row_names
    return as_csv(table.set_axis(names)).encode("utf-8-sig")
