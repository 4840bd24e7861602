"""Tell what kind of column something is, and make its reader."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ksil_core.arrays import Array, spread_rows
from ksil_core.data.columns import codes, roles
from ksil_core.data.columns.cells import Cells, fold, is_no_answer, spelling
from ksil_core.data.columns.levels import Category, Ordinal, is_no_level
from ksil_core.data.columns.numbers import ANSWERS, Flag, Number
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.scales import ranks_of
from ksil_core.data.columns.times import Date, Duration, as_dates
from ksil_core.data.labels import natural
from ksil_core.wording import quoted

# Numbers that only their author can read for certain: 1,5 and 1,200 and $3 and 12% and (4).
SIGNS = "$€£¥₹%"
_DIGITS = r"(?:\d{1,3}(?:[,.'’\s]\d{2})*(?:[,.'’\s]\d{3})+(?:[.,]\d+)?|\d*[.,]?\d+)"
_UNIT = rf"(?:[{SIGNS}]|USD|EUR|GBP)?"
DRESSED = re.compile(rf"[-+−–(']?\s*{_UNIT}\s*[-+−]?{_DIGITS}(?:[eE][-+]?\d+)?\s*{_UNIT}[-)]?")
CODE = re.compile(r"[A-Za-z]{1,3}[- ]?\d[\w -]*")  # as the postcode EC2 5NT and the invoice C536379
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"(?i)(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|\d{4}-(0[1-9]|1[0-2])"
    rf"|(\d\d?[- ])?{_MONTH}([- ]\d\d?,?)?[- ](\d\d){{1,2}})([ T]\d\d?:\d\d.*)?"
)
TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|sum)\b")
HOW_TO_READ = (
    "Say how to read it, with decimal=, thousands= or na_values= in pandas.read_csv or by "
    "cleaning it for pandas.to_numeric, or leave it out with features=."
)
NOT_VALUES = (bytes, bytearray, list, dict, set, np.ndarray)
MOSTLY = 0.8  # a text column with this share of numbers was meant to be numbers
STRAY = 0.01  # of the answers to a scale may be typing slips, and it is still that scale
PROBED, MOSTLY_DISTINCT, FEW_TEXTS = 5_000, 0.9, 100
MOST_LEVELS, RARE, ENOUGH_ROWS = 30, 0.01, 30
MEASURED = ("number", "flag", "ordinal", "category")


@dataclass(frozen=True, eq=False)
class Column:
    """A column as it was read. Its ``role`` is one of `MEASURED`, or else what it is instead."""

    role: str
    reader: Reader | None = None  # None if it cannot be a feature
    values: Any = None
    is_worded: bool = False  # its numbers stand for words
    conversion: str = ""  # how they were come by, if not as they stand
    problem: str = ""  # why it cannot be a feature
    respelled: bool = False  # some of its levels were spelled in several ways

    @property
    def is_numeric(self) -> bool:
        """Whether it can be used exactly as given."""
        return isinstance(self.reader, Number)


def recognise(column: pd.Series) -> Column:
    """Read a column as the kind that it is."""
    name = column.name
    if column.isna().all():
        return _empty(column)
    column = column.infer_objects() if column.dtype == object else column
    if types.infer_dtype(column) in ("date", "datetime"):
        column = pd.to_datetime(column, utc=True)
    if types.is_datetime64_any_dtype(column) or types.is_timedelta64_dtype(column):
        kind = Duration if types.is_timedelta64_dtype(column) else Date
        return _times(kind(name, earliest=column.min()), column)
    if types.is_numeric_dtype(column) and not types.is_complex_dtype(column):
        conversion = "as 0 and 1" if types.is_bool_dtype(column) else ""
        return _numbers(Number(name), Number(name).read(column)[0], conversion)
    if column.dtype == object and isinstance(column[column.notna()].iloc[0], NOT_VALUES):
        return Column("other", problem=f"Column {quoted(name)} holds lists or bytes.")
    probe = column.iloc[spread_rows(len(column), PROBED)].dropna()
    if len(column) > PROBED and _is_free_text(few := Cells.of(probe)) and not _has_numbers(few):
        return _text(name)  # which spares a million names the slow patterns
    found = _of_words(column, cells := Cells.of(column))
    return replace(found, role=roles.role_of_words(name, found.role, len(cells.words)))


def as_category(name: Any, cells: Cells) -> Column:
    """Read any words as levels: the commonest few, and a pool of the rest."""
    is_gap = level_gaps(cells)
    levels = cells.levels(~is_gap)
    n_rows = sum(level.rows for level in levels)
    common = [
        level for level in levels[:MOST_LEVELS] if level.rows >= min(RARE * n_rows, ENOUGH_ROWS)
    ]
    kept = common if len(levels) - len(common) > 1 else levels
    words = tuple(sorted((level.word for level in kept), key=natural))
    reader = Category(name, _spellings(cells, is_gap), levels=words, pooled=kept is not levels)
    repeats = 2 * len(levels) <= n_rows <= 2 * sum(level.rows for level in kept)
    role = "category" if repeats else "text"
    if len(levels) < 2:
        role = "ticks" if n_rows < MOSTLY * len(cells.codes) else "constant"
    respelled = any(level.spellings > 1 for level in levels)
    return Column(role, reader, reader.read_cells(cells)[0], True, respelled=respelled)


def level_gaps(cells: Cells) -> Array:
    """Mark the words that are no level: refusals and, unless the levels are numbers too, codes."""
    is_gap = np.array([is_no_level(word) for word in cells.words], dtype=bool)
    is_code = cells.matching(codes.WRITTEN) & np.array(
        [len(word) > 1 for word in cells.words], bool
    )
    levels = cells.words[~is_gap & ~is_code]
    are_words = len(levels) > 0 and not any(word[0].isdigit() for word in levels)
    return is_gap | (is_code & are_words)


def as_answers(column: pd.Series, cells: Cells) -> Column | None:
    """Read yes and no, or the steps of a scale. Give None for any other words."""
    name, is_categorical = column.name, isinstance(column.dtype, pd.CategoricalDtype)
    is_short = 0 < len(cells.words) <= 2 * MOST_LEVELS
    if is_short and (found := _as_flag(name, cells)):
        return replace(found, is_worded=True) if is_categorical else found
    if is_categorical and column.cat.ordered and not all(map(is_no_level, cells.words)):
        return _in_own_order(name, column.cat.categories, cells)
    return _as_scale(name, cells) if is_short else None


def _of_words(column: pd.Series, cells: Cells) -> Column:
    name, is_categorical = column.name, isinstance(column.dtype, pd.CategoricalDtype)
    if all(map(is_no_level, cells.words)):
        return _empty(column)
    if found := as_answers(column, cells):
        return found
    if not is_categorical and (found := _as_numbers(name, cells)):
        return found
    if not is_categorical and _are_dates(cells):
        return _dates_as_text(column, cells)
    return _text(name) if _is_free_text(cells) else as_category(name, cells)


def _empty(column: pd.Series) -> Column:
    problem = f"Column {quoted(column.name)} is empty."
    return Column("empty", Number(column.name), np.full(len(column), np.nan), problem=problem)


def _times(reader: Reader, column: pd.Series) -> Column:
    values, unread = reader.read(column)
    problem = reader.refusal(column.iloc[unread[0]]) if len(unread) else ""
    return Column("date", reader, values, conversion="as days from the earliest", problem=problem)


def _dates_as_text(column: pd.Series, cells: Cells) -> Column:
    earliest = as_dates(cells.words).min()
    return _times(
        Date(column.name, earliest=pd.Timestamp(0) if pd.isna(earliest) else earliest), column
    )


def _numbers(reader: Number, values: Array, conversion: str = "") -> Column:
    known = values[~np.isnan(values)]
    low, high = known.min(), known.max()
    if low == high and np.isfinite(low):
        return Column("constant", reader, values, conversion=conversion)
    role = roles.role_of(reader.column, known)
    if (low, high) == (0, 1) and np.count_nonzero(known == 1) == np.count_nonzero(known):
        reader, role = Flag(reader.column, reader.gaps), "flag" if role == "number" else role
    return Column(role, reader, values, conversion=conversion)


def _as_flag(name: Any, cells: Cells) -> Column | None:
    answers = cells.folded.map(ANSWERS).to_numpy(float)
    is_worded = any(not word.isdigit() for word in cells.words[~np.isnan(answers)])
    if not {0, 1} <= set(answers) or not _covers(cells, ~np.isnan(answers), is_worded):
        return None
    reader = Flag(name, _spellings(cells, np.isnan(answers)))
    found = _numbers(reader, cells.by_row(answers, np.nan), "as 0 and 1")
    return replace(found, is_worded=not cells.folded.isin(["0", "1", "true", "false"]).any())


def _as_scale(name: Any, cells: Cells) -> Column | None:
    levels = cells.levels(~_unanswered(cells, with_codes=False))
    ranks = ranks_of([level.word for level in levels])
    on_scale = cells.folded.isin([fold(word) for word in ranks]).to_numpy()
    if not ranks or not _covers(cells, on_scale, True):
        return None
    return _ordinal(name, ranks, cells, on_scale)


def _in_own_order(name: Any, categories: pd.Index, cells: Cells) -> Column:
    steps = [w for w in dict.fromkeys(map(spelling, categories.tolist())) if not is_no_level(w)]
    ranks = {word: float(at) for at, word in enumerate(steps, 1)}
    return _ordinal(name, ranks, cells, cells.words.isin(steps).to_numpy())


def _ordinal(name: Any, ranks: dict[str, float], cells: Cells, on_scale: Array) -> Column:
    gaps = _spellings(cells, ~on_scale)
    reader = Ordinal(name, gaps, levels=tuple(ranks), ranks=tuple(ranks.values()))
    values = reader.read_cells(cells)[0]
    return Column(
        "ordinal" if np.nanmin(values) < np.nanmax(values) else "constant", reader, values, True
    )


def _covers(cells: Cells, known: Array, lenient: bool) -> bool:
    """Tell whether the other words are all refusals or, if ``lenient``, codes and a few slips."""
    strays = ~known & ~_unanswered(cells, with_codes=lenient)
    return bool(cells.counts[strays].sum() <= lenient * STRAY * cells.counts[known].sum())


def _unanswered(cells: Cells, with_codes: bool) -> Array:
    return np.array([is_no_level(word) or fold(word) == "na" for word in cells.words]) | (
        cells.matching(codes.WRITTEN) & with_codes
    )


def _spellings(cells: Cells, which: Array) -> tuple[str, ...]:
    return tuple(sorted(set(cells.words[which]) - {""}))


def _has_numbers(cells: Cells) -> bool:
    return bool(cells.words.iloc[:2000].str.match(r"\W*(?:[A-Z]{3}\s*)?\d").any())


def _as_numbers(name: Any, cells: Cells) -> Column | None:
    """Read numbers that were stored as text, or say why they cannot be. None if they are words."""
    if not _has_numbers(cells):
        return None
    numbers = Number(name).parse(cells)
    is_gap = np.isnan(numbers)
    is_gap[is_gap] = [is_no_answer(word) for word in cells.words[is_gap]]
    odd = np.isnan(numbers) & ~is_gap
    if not odd.any():
        reader = Number(name, _spellings(cells, is_gap))
        found = _numbers(reader, cells.by_row(numbers, np.nan), "from text as numbers")
        is_padded = cells.words.str.fullmatch(r"0\d+").any()  # as postal codes are
        return replace(found, role="identifier") if is_padded else found
    numeric = cells.counts[~np.isnan(numbers) | cells.matching(DRESSED)].sum()
    share = numeric / cells.counts[~is_gap].sum()
    # Such as "1", "2" and "3 or more" are the levels of a category.
    if share < 0.5 or (share < MOSTLY and len(cells.words) <= codes.TOP_RATING):
        return None
    example = cells.words[odd].iloc[0]
    problem = f"Column {quoted(name)} looks like numbers but holds {quoted(example)}."
    is_code = cells.matching(CODE)[odd].all() and not codes.has_fractions(numbers)
    role = "identifier" if is_code else "unclear" if share >= MOSTLY else "unread"
    return Column(role, problem=f"{problem} {_remedy(example)}")


def _remedy(odd: str) -> str:
    if TOTAL.match(odd):
        return "Drop the row of totals first."
    if signs := "".join(sign for sign in SIGNS if sign in odd):  # no reader takes these off
        return f"Take the sign off with .str.strip({signs!r}), and remove any thousands separators."
    return HOW_TO_READ


def _are_dates(cells: Cells) -> bool:
    few = cells.words.iloc[spread_rows(len(cells.words), 200)]
    return bool(
        np.mean([bool(DATE.fullmatch(w)) for w in few if not is_no_answer(w)] or 0) >= MOSTLY
    )


def _is_free_text(cells: Cells) -> bool:
    return len(cells.words) > max(FEW_TEXTS, MOSTLY_DISTINCT * cells.counts.sum())


def _text(name: Any) -> Column:
    problem = f"Column {quoted(name)} is text in which hardly any value repeats."
    return Column("text", problem=problem)
