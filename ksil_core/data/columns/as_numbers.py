"""Make the reader of a column of numbers, or say why they cannot be read."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns import codes, roles
from ksil_core.data.columns.cells import Cells, is_no_answer
from ksil_core.data.columns.column import MOSTLY, Column
from ksil_core.data.columns.numbers import Flag, Number
from ksil_core.wording import quoted

# Numbers that only their author can read for certain: 1,5 and 1,200 and $3 and 12% and (4).
SIGNS = "$€£¥₹%"
_DIGITS = r"(?:\d{1,3}(?:[,.'’\s]\d{2})*(?:[,.'’\s]\d{3})+(?:[.,]\d+)?|\d*[.,]?\d+)"
_UNIT = rf"(?:[{SIGNS}]|USD|EUR|GBP)?"
DRESSED = re.compile(rf"[-+−–(']?\s*{_UNIT}\s*[-+−]?{_DIGITS}(?:[eE][-+]?\d+)?\s*{_UNIT}[-)]?")
CODE = re.compile(r"[A-Za-z]{1,3}[- ]?\d[\w -]*")  # as the postcode EC2 5NT and the invoice C536379
TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|sum)\b")
HOW_TO_READ = (
    "Say how to read it, with decimal=, thousands= or na_values= in pandas.read_csv or by "
    "cleaning it for pandas.to_numeric, or leave it out with features=."
)
HEADING_ROWS = 2  # below the header, as a survey tool writes its questions
REAL_LEVEL = 0.02  # the share of the rows from which a word among a few numbers is no slip


def of_numbers(reader: Number, values: Array, conversion: str = "") -> Column:
    """Give numbers their role. Those that are all 0 or 1 are a flag."""
    known = values[~np.isnan(values)]
    low, high = known.min(), known.max()
    if low == high and np.isfinite(low):
        role = "ticks" if len(known) < MOSTLY * len(values) else "constant"
        return Column(role, reader, values, conversion=conversion)
    if _has_lost_thousands(known, high):
        problem = (
            f"Column {quoted(reader.column)} holds {known[known % 1 > 0][0]:.3f} beside "
            f"{high:.0f}, as when a point parts the thousands. {HOW_TO_READ}"
        )
        return Column("unclear", problem=problem)
    role = roles.role_of(reader.column, known)
    if (low, high) == (0, 1) and np.count_nonzero(known == 1) == np.count_nonzero(known):
        reader, role = Flag(reader.column, reader.gaps), "flag" if role == "number" else role
    return Column(role, reader, values, conversion=conversion)


def _has_lost_thousands(known: Array, highest: float) -> bool:
    """Read with a decimal point, 1.323 comes below 850, and only the small ones have fractions."""
    if not 100 <= highest < 1000 or highest % 1 or not codes.has_fractions(known):
        return False
    fractional = known[np.floor(known) < known]
    if fractional.min() < 1 or np.abs(np.round(fractional, 3) - fractional).max() > 1e-9:
        return False
    return len(np.unique(known[known > 2 * fractional.max()])) >= codes.TOP_RATING


def has_numbers(cells: Cells) -> bool:
    """Tell whether any of the first words begins as a number does."""
    return bool(cells.words.iloc[:2000].str.match(r"\W*(?:[A-Z]{3}\s*)?\d").any())


def as_numbers(name: Any, cells: Cells) -> Column | None:
    """Read numbers that were stored as text, or say why they cannot be. None if they are words."""
    if not has_numbers(cells):
        return None
    numbers = Number(name).parse(cells)
    is_gap = np.isnan(numbers)
    is_gap[is_gap] = [is_no_answer(word) for word in cells.words[is_gap]]
    odd = np.isnan(numbers) & ~is_gap
    if not odd.any():
        reader = Number(name, cells.spellings(is_gap))
        found = of_numbers(reader, cells.by_row(numbers, np.nan), "from text as numbers")
        is_padded = cells.words.str.fullmatch(r"0\d+").any()  # as postal codes are
        return replace(found, role="identifier") if is_padded else found
    numeric = cells.counts[~np.isnan(numbers) | cells.matching(DRESSED)].sum()
    share = numeric / cells.counts[~is_gap].sum()
    # Such as "1", "2" and "3 or more" are the levels of a category.
    is_level = share < MOSTLY or (share < 1 - REAL_LEVEL and cells.counts[odd].min() > 1)
    if share < 0.5 or (is_level and len(cells.words) <= codes.TOP_RATING):
        return None
    example = cells.words[odd].iloc[0]
    problem = f"Column {quoted(name)} looks like numbers but holds {quoted(example)}."
    is_code = cells.matching(CODE)[odd].all() and not codes.has_fractions(numbers)
    role = "identifier" if is_code else "unclear" if share >= MOSTLY else "unread"
    is_heading = not cells.by_row(odd, False)[HEADING_ROWS:].any() and share < 1
    return Column(role, problem=f"{problem} {_remedy(example, is_heading)}")


def _remedy(odd: str, is_heading: bool) -> str:
    if TOTAL.match(odd):
        return "Drop the row of totals first."
    if is_heading:
        return "If the first rows are more headings, read the file again with skiprows=."
    if signs := "".join(sign for sign in SIGNS if sign in odd):  # no reader takes these off
        return f"Take the sign off with .str.strip({signs!r}), and remove any thousands separators."
    return HOW_TO_READ
