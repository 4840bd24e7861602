"""Tables for a spreadsheet, in which the user's text stays text."""

from typing import Any

import pandas as pd

FORMULA = ("=", "+", "-", "@", "\t", "\r")


def _as_text(value: Any) -> Any:
    """A spreadsheet would run what begins as a formula does, unless an apostrophe comes first."""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(FORMULA)
    return f"'{value}" if is_formula and value != "-1" else value  # which is only noise's label


def as_csv(table: pd.DataFrame, separator: str = ",", decimals: str | None = None) -> str:
    """Write a table with its index."""
    flat = table.reset_index(allow_duplicates=True)
    columns = [
        each if each.dtype.kind in "iufbMm" else each.map(_as_text) for _, each in flat.items()
    ]
    safe = pd.concat(columns, axis=1).set_axis([_as_text(name) for name in flat], axis=1)
    return safe.to_csv(index=False, sep=separator, float_format=decimals, lineterminator="\n")
