"""Read a column in SQL as its `Reader` does. What each word means is asked of that reader."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import slices
from ksil_core.data.columns.cells import Cells, fold, spelling
from ksil_core.data.columns.numbers import TRUTHS
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.times import DAY, as_dates
from ksil_core.saving.sql.dialects import Dialect, as_double, literal, real
from ksil_core.wording import quoted

Step = dict[str, str]  # expressions by name, which may use the names of the step before
UNREAD = real(1e300)  # too large for any row to be placed with it
MOST_NESTED = 10  # SQLite's parser has a short stack
SHARED_READERS = 32  # the columns of a wide table are read in only a few different ways
PUNCTUATION = "-_–,.=:"


class Cell:
    """The `SqlCell` of one column.

    Each way to read it appends to ``steps`` and returns an expression for the cell's number. That
    is NULL for a missing value, and `UNREAD` for one that cannot be read.
    """

    def __init__(self, reader: Reader, cell: str, at: int, dialect: Dialect) -> None:
        self.steps: list[Step] = []
        self._reader, self._cell, self._dialect = reader, cell, dialect
        self._number, self._word, self._own = f"number{at}", f"word{at}", f"own{at}"

    def text(self, value: str) -> str:
        """Quote text, with its braces doubled for `parsed`."""
        return literal(value).replace("{", "{{").replace("}", "}}")

    def number(self, words: Iterable[str] = ()) -> str:
        """Read a number, or one of some words."""
        number, word, read = self._number, self._word, self._dialect.number.format
        self.steps.append({number: read(x=self._cell)})
        # Words are slow, so they are only looked at where there is no number.
        meanings = self._fold(words, f"CASE WHEN {number} IS NULL THEN {self._as_text} END")
        self.steps.append({word: f"REPLACE({word}, '−', '-')"})
        self.steps.append({number: f"COALESCE({number}, {read(x=word)})"})
        codes = [each for each in self._reader.missing if not isinstance(each, str)]
        missing = dict.fromkeys(map(real, [*codes, *np.array(codes, np.float32)]), "NULL")
        missing |= {key: value for key, value in _by_number(meanings).items() if value == "NULL"}
        known = f"WHEN {number} IS NOT NULL THEN {number}"
        return self._value(*self._cases(number, missing), known, *self._by_word(meanings))

    def days(self, since: Any) -> str:
        """Read a date or a duration, as the days from a Timestamp or a Timedelta."""
        own, dialect = self._own, self._dialect
        if isinstance(since, pd.Timestamp):
            dashed = " || '-' || ".join(f"SUBSTR({own}, {e})" for e in ("1, 4", "5, 2", "7, 2"))
            is_digits = f"LENGTH({own}) = 8 AND TRIM({own}, '0123456789') = ''"
            self.steps.append({own: f"TRIM({self._as_text})"})
            self.steps.append({own: f"CASE WHEN {is_digits} THEN {dashed} ELSE {own} END"})
            seconds, start = dialect.seconds.format(x=own), since.timestamp()
        elif dialect.duration is None:
            raise ValueError(
                f"Column {quoted(self._reader.column)} holds durations, for which {dialect.name} "
                "has no type. Cluster on a number instead, such as the duration in days."
            )
        else:
            seconds, start = dialect.duration.format(x=self._cell), since.total_seconds()
        self.steps.append({own: f"({seconds} - {real(start)}) / {DAY}"})
        meanings = self._fold((), self._as_text)
        return self._value(*self._by_word(meanings), f"WHEN {own} IS NOT NULL THEN {own}")

    def level(self, words: Iterable[str], synonyms: Mapping[str, float] | None = None) -> str:
        """Read one of some words, or a synonym in its plain form."""
        meanings, dialect, own = self._fold(words, self._as_text), self._dialect, self._own
        cases = self._by_word(meanings)
        if by_number := _by_number(meanings):
            self.steps.append({self._number: dialect.number.format(x=self._cell)})
            cases += self._cases(self._number, by_number)
        if synonyms:
            self._replace(own, self._word, dict.fromkeys(PUNCTUATION, " "))
            self.steps.append({own: dialect.squeezed.format(x=own)})
            # Without its signs, the code -1 would pass for the step 1.
            worded = [way for way in synonyms if any(map(str.isalpha, way))]
            cases += self._cases(own, {literal(way): real(synonyms[way]) for way in worded})
        return self._value(*cases)

    def parsed(self, words: Iterable[str], *steps: str) -> str:
        """Take the folded word through expressions of ``{0}`` to a number, or else to NULL."""
        meanings, own = self._fold(words, self._as_text), self._own
        for at, expression in enumerate(steps):
            self.steps.append({own: expression.format(own if at else self._word)})
        return self._value(*self._by_word(meanings), f"WHEN {own} IS NOT NULL THEN {own}")

    @property
    def _as_text(self) -> str:
        return self._dialect.as_text.format(x=self._cell)

    def _fold(self, words: Iterable[str], start: str) -> dict[str, str]:
        """Add steps that normalise case and spaces, and return the number of each known word."""
        known, word = (*words, *map(spelling, self._reader.missing)), self._word
        self.steps.append({word: start})
        if self._reader.literal:
            self.steps.append({word: f"TRIM({word}, spaces)"})
        else:
            spaces = dict.fromkeys(self._dialect.spaces, " ")
            self._replace(word, word, {"’": "'", **_foldings(known), **spaces})
            self.steps.append({word: f"LOWER({self._dialect.squeezed.format(x=word)})"})
        return _meanings(self._reader, known)

    def _replace(self, name: str, start: str, letters: dict[str, str]) -> None:
        pairs, dialect = list(letters.items()), self._dialect
        for span in slices(len(pairs), MOST_NESTED):
            expression = name if span.start else start
            for old, new in pairs[span]:
                expression = f"REPLACE({expression}, {dialect.letter(old)}, {literal(new)})"
            self.steps.append({name: expression})

    def _by_word(self, meanings: dict[str, str]) -> list[str]:
        return self._cases(self._word, {literal(k): v for k, v in meanings.items()})

    def _cases(self, name: str, meanings: dict[str, str]) -> list[str]:
        keys: dict[str, list[str]] = {}
        for key, meaning in meanings.items():
            keys.setdefault(meaning, []).append(key)
        return [
            f"WHEN {self._dialect.among.format(x=name, keys=', '.join(each))} THEN {meaning}"
            for meaning, each in keys.items()
        ]

    def _value(self, *cases: str) -> str:
        reader, word, matches = self._reader, self._word, self._dialect.matches.format
        blank = _meanings(reader, ("",))[""]
        cases = (*cases, f"WHEN {word} IS NULL OR {word} = '' THEN {blank}")
        if reader.is_missing("n/a"):
            pattern = "placeholder" if reader.literal else "no_answer"
            cases = (*cases, f"WHEN {matches(x=f'LOWER({word})', pattern=pattern)} THEN NULL")
        return as_double(f"CASE {' '.join(cases)} ELSE {_written(reader.other)} END")


def _written(value: float) -> str:
    return "NULL" if np.isnan(value) else UNREAD if np.isinf(value) else real(value)


def _meanings(reader: Reader, words: tuple[str, ...]) -> dict[str, str]:
    """Return each word's number as SQL, by the form in which the query will hold the word."""
    try:
        return _shared_meanings(replace(reader, column=None), words)
    except ValueError as error:
        raise ValueError(f"Column {quoted(reader.column)} {error}") from None


@lru_cache(SHARED_READERS)
def _shared_meanings(reader: Reader, words: tuple[str, ...]) -> dict[str, str]:
    values = reader.read(Cells(pd.Series(words, dtype=object)))[0]
    form, meanings = str if reader.literal else fold, dict[str, str]()
    for word, value in zip(words, map(_written, values), strict=True):
        if meanings.setdefault(form(word), value) != value:
            raise ValueError(
                f"has levels that differ only in case or spaces, such as {quoted(word)}. "
                "Rename one of them."
            )
    # A database may write a level that is a date as a timestamp.
    short = pd.Series([word for word in meanings if len(word) == 10], dtype=object)
    days = short[~np.isnat(as_dates(short))] if len(short) else ()
    return meanings | {f"{day}{sep}00:00:00": meanings[day] for day in days for sep in " tT"}


def _by_number(meanings: dict[str, str]) -> dict[str, str]:
    """Find the levels that a table may hold as numbers, which have other spellings in SQL."""
    found = {}
    for word, meaning in meanings.items():
        try:
            number = TRUTHS[word.lower()] if word.lower() in TRUTHS else float(word)
        except ValueError:
            continue
        if np.isfinite(number) and word.lower() in (*TRUTHS, spelling(number)):
            found[real(number)] = meaning
    return found


@lru_cache(SHARED_READERS)
def _foldings(words: tuple[str, ...]) -> dict[str, str]:
    """Map the non-ASCII letters of these words to lower case, which LOWER may only do for A-Z."""
    given = " ".join(words)
    folded = given.casefold()
    return {
        letter: letter.casefold()
        for letter in _cased_letters()
        if letter.casefold() in folded
        and (letter in given or unicodedata.is_normalized("NFKC", letter))
    }


@cache
def _cased_letters() -> list[str]:
    return [each for each in map(chr, range(0x80, 0x1F000)) if each.casefold() != each]
