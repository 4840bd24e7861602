"""Columns of numbers, whether stored as such or as text."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ksil_core.arrays import NO_ROWS, Array, Matrix, in_order, sorted_median
from ksil_core.data.columns.bands import band_of
from ksil_core.data.columns.cells import (
    MOSTLY,
    TOP_RATING,
    Cells,
    are_whole,
    as_codes,
    is_code,
    is_no_answer,
    is_rating,
)
from ksil_core.data.columns.reader import Reader, SqlCell
from ksil_core.data.figures import Unit
from ksil_core.data.plan import Entry, Keys, Question
from ksil_core.data.privacy import may_export
from ksil_core.wording import listing, quoted

TRUTHS = {"true": 1.0, "false": 0.0}
# Formatted numbers are ambiguous, and so are never read: 1,5 and 1,200 and $3 and 12% and (4).
SIGNS = "$€£¥₹%"
_DIGITS = r"(?:\d{1,3}(?:[,.'’\s]\d{2})*(?:[,.'’\s]\d{3})+(?:[.,]\d+)?|\d*[.,]?\d+)"
_UNIT = rf"(?:[{SIGNS}]|USD|EUR|GBP)?"
FORMATTED = re.compile(rf"[-+−–(']?\s*{_UNIT}\s*[-+−]?{_DIGITS}(?:[eE][-+]?\d+)?\s*{_UNIT}[-)]?")
CODE = re.compile(r"[A-Za-z]{1,3}[- ]?\d[\w -]*")  # as the postcode EC2 5NT and the invoice C536379
TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|sum)\b.*")
HOW_TO_READ = (
    "Say how to read it, with decimal= or thousands= in pandas.read_csv, or give its kind, its "
    "missing values or another role in plan=."
)
UNREAD = "The clusters leave out {}, for the words among the numbers."
LEADING_DIGIT = re.compile(r"\W*(?:[A-Z]{3}\s*)?\d")
HEADING_ROWS = 2  # below the header, as a survey tool writes its questions
NAMED_YEAR = re.compile(r"(?<!per )\b(year|yr|fy|yob|cohort|vintage)\b|[a-z]year$|^year(?!s|ly)")
YEARS = (1800, 2100)


@dataclass(frozen=True)
class Number(Reader):
    """Measurements."""

    kind = "number"
    holds = "numbers"
    remedy = "Say how to read it, with decimal=, thousands= or na_values= in pandas.read_csv."

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Accept text too if it is mostly numbers, and say what is wrong with the rest."""
        if cells.is_numeric or asked is not None:
            words = () if cells.is_numeric else cells.spellings(cells.unanswered)
            return Entry(cls.kind, missing=words, reason="It holds numbers.")
        is_text = cells.is_words and not cells.is_categorical
        if not (is_text and any(map(LEADING_DIGIT.match, cells.words[:2000]))):
            return None
        is_word = np.isnan(cls(None).parse(cells))
        odd = is_word.copy()
        odd[is_word] = [not is_no_answer(word) for word in cells.words[is_word]]
        notes: Keys = {"reason": "It holds numbers.", "note": "Read {} from text as numbers."}
        entry = Entry(cls.kind, missing=cells.spellings(is_word), **notes)
        return _with_words(cells, entry, ~is_word, odd) if odd.any() else entry

    def learn(self, cells: Cells, entry: Entry) -> Self:
        """Store the missing-value codes as numbers, even if they were given as text."""
        missing = tuple([*as_codes([each]), each][0] for each in self.missing)
        return replace(self, missing=missing) if missing else self

    def read(self, cells: Cells) -> tuple[Array, Array]:
        """Read a numeric column directly, and any other by its words."""
        if not self.takes_floats:
            return super().read(cells)
        values, unread = (cells.numbers, NO_ROWS) if cells.is_numeric else super().read(cells)
        return self.without_codes(values), unread

    @property
    def takes_floats(self) -> bool:
        """With an ``order``, a number is looked up like a word."""
        return not getattr(self, "order", ())

    def without_codes(self, values: Array) -> Array:
        """Put NaN for the numbers that stand for no answer."""
        codes = [each for each in self.missing if not isinstance(each, str)]
        return np.where(is_code(values, codes), np.nan, values) if codes else values

    def parse(self, cells: Cells) -> Array:
        values, rest = cells.word_numbers.copy(), np.isnan(cells.word_numbers)
        values[rest] = [TRUTHS.get(word.lower(), np.nan) for word in cells.words[rest]]
        return values

    def sql(self, cell: SqlCell) -> str:
        return cell.number(TRUTHS)

    def fill(self, known: Array) -> Array:
        """Return the median, or the mean for a rating or a column of two values."""
        ordered = in_order(known)
        has_steps = is_rating(ordered) or np.count_nonzero(ordered[1:] != ordered[:-1]) == 1
        return np.array([ordered.mean(dtype=np.float64) if has_steps else sorted_median(ordered)])


@dataclass(frozen=True)
class Year(Number):
    """Years: numbers that count as times, and are written without a thousands separator."""

    kind = "year"
    is_time = True

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Accept a column whose name and values are both those of years."""
        if asked is None and not (NAMED_YEAR.search(cells.name_words) and is_within(cells, YEARS)):
            return None
        found = Number.guess(cells, asked)
        return found and replace(found, kind=cls.kind, cause="year", reason="It holds years.")

    def amounts(self, values: Array) -> tuple[Array, Unit]:
        return values, Unit("year")


@dataclass(frozen=True)
class Coordinates(Reader):
    """An entry of an AnnData's ``obsm``, which is used as it is."""

    kind = "space"

    width: int = 0

    @property
    def features(self) -> list[Any]:
        return [f"{self.column} {at + 1}" for at in range(self.width)]


def without_codes(X: Matrix, readers: tuple[Reader, ...]) -> Matrix:
    """Put NaN for each column's missing-value codes in a matrix of plain numbers."""
    coded = [(at, e) for at, e in enumerate(readers) if e.missing and isinstance(e, Number)]
    X = X.copy() if coded else X
    for at, reader in coded:
        X[:, at] = reader.without_codes(X[:, at])
    return X


def is_within(cells: Cells, span: tuple[float, float]) -> bool:
    """Tell whether 90% of the numbers lie in a span. The rest may be codes such as 9999."""
    values, rows = cells.tally
    return bool(rows[(values >= span[0]) & (values <= span[1])].sum() > 0.9 * rows.sum())


def _with_words(cells: Cells, entry: Entry, is_number: Array, odd: Array) -> Entry | None:
    """Plan a column that mixes numbers with ``odd`` words, which are no known missing value."""
    formatted, example = odd & cells.matching(FORMATTED), cells.words[odd][0]
    share = cells.counts[is_number | formatted].sum() / cells.counts[is_number | odd].sum()
    if share < 0.5:
        return None
    are_words = not (formatted.any() or TOTAL.match(example))
    if are_words and is_number.sum() <= min(TOP_RATING + 1, cells.counts.sum() / 2):
        is_amount = any(map(band_of, cells.words[odd]))  # as "5+", which is a real answer
        return entry if cells.are_write_ins(odd) and not is_amount else None
    is_heading = not cells.by_row(odd, False)[HEADING_ROWS:].any() and share < 1
    is_key = cells.matching(CODE)[odd].all() and are_whole(cells.numbers)
    # A word that many rows have is no typo but a notation, as "T" for a trace of rain.
    is_shared = may_export(np.r_[cells.counts[odd], cells.counts[~odd].sum()]).all()
    is_notation = is_shared and are_words and not is_heading
    answer = f"Read {listing(list(map(quoted, cells.spellings(odd))), 3)} as no answer"
    return Entry(
        entry.kind,
        cause="identifier" if is_key else "unread" if is_notation or share < MOSTLY else "",
        question=Question(UNREAD, answer, (("missing", entry.missing),)) if is_notation else None,
        problem=f"Column {quoted(cells.name)} looks like numbers but holds {quoted(example)}. "
        + _remedy(example, is_heading),
    )


def _remedy(odd: str, is_heading: bool) -> str:
    if TOTAL.match(odd):
        return "Drop the row of totals first."
    if is_heading:
        return f"{HOW_TO_READ} If the first rows are more headings, leave them out with skiprows=."
    if signs := "".join(sign for sign in SIGNS if sign in odd):  # read_csv cannot strip these
        return f"Take the sign off with .str.strip({signs!r}), and remove any thousands separators."
    return HOW_TO_READ
