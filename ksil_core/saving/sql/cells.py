"""Read a column in SQL as its `Reader` does. What each word means is asked of that reader."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from ksil_core.arrays import slices
from ksil_core.data.columns.cells import fold, spelling
from ksil_core.data.columns.levels import REAL_LEVELS, UNSEEN, Category, Ordinal
from ksil_core.data.columns.numbers import ANSWERS, TRUTHS, Flag, Number
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.scales import synonyms
from ksil_core.data.columns.times import Date, Duration, as_dates
from ksil_core.saving.sql.dialects import Dialect, real
from ksil_core.wording import quoted

Step = dict[str, str]  # expressions by name, which may use the names of the step before
UNREAD = real(1e300)  # too large for any row to be placed with it
MOST_NESTED = 10  # SQLite's parser has a short stack
PUNCTUATION = "-_–,.=:"
DAY = 86_400


def reading(reader: Reader, cell: str, at: int, dialect: Dialect) -> tuple[list[Step], str]:
    """Return some steps, and after them the cell's number: NULL for a gap, or else `UNREAD`."""
    number, word, plain = f"number{at}", f"word{at}", f"plain{at}"
    meanings, text = _meanings(reader, _words_of(reader)), f"CAST({cell} AS TEXT)"
    cases = _cases(word, {dialect.text(key): value for key, value in meanings.items()}, dialect)
    if isinstance(reader, Category | Ordinal):
        by_number = _by_number(meanings)
        steps = [{word: text, **({number: dialect.number.format(x=cell)} if by_number else {})}]
        cases += _cases(number, by_number, dialect)
    else:
        steps = _numbers(reader, cell, number, dialect)
        # Words are slow, so they are only looked at where there is no number.
        steps[0] |= {word: text}
        steps.append({word: f"CASE WHEN {number} IS NULL THEN {word} END"})
        codes = dict.fromkeys(map(real, getattr(reader, "codes", ())), "NULL")
        codes |= {key: value for key, value in _by_number(meanings).items() if value == "NULL"}
        cases = [
            *_cases(number, codes, dialect),
            f"WHEN {number} IS NOT NULL THEN {number}",
            *cases,
        ]
    steps += _tidied(word, reader, dialect)
    if isinstance(reader, Ordinal):
        steps += _replaced(plain, word, dict.fromkeys(PUNCTUATION, " "), dialect)
        steps.append({plain: dialect.squeezed.format(x=plain)})
        ways = synonyms(dict(zip(reader.levels, reader.ranks, strict=True)))
        # Without its signs, the code -1 would pass for the step 1.
        worded = [way for way in ways if any(map(str.isalpha, way))]
        cases += _cases(plain, {dialect.text(way): real(ways[way]) for way in worded}, dialect)
    cases.append(f"WHEN {word} IS NULL OR {_is_gap(word, reader, dialect)} THEN NULL")
    return steps, f"CAST(CASE {' '.join(cases)} ELSE {_otherwise(reader)} END AS DOUBLE)"


def _numbers(reader: Reader, cell: str, name: str, dialect: Dialect) -> list[Step]:
    if isinstance(reader, Date):
        dashed = " || '-' || ".join(f"SUBSTR({name}, {span})" for span in ("1, 4", "5, 2", "7, 2"))
        is_digits = f"LENGTH({name}) = 8 AND TRIM({name}, '0123456789') = ''"
        since = real(reader.earliest.timestamp())
        return [
            {name: f"TRIM(CAST({cell} AS TEXT))"},
            {name: f"CASE WHEN {is_digits} THEN {dashed} ELSE {name} END"},
            {name: f"({dialect.seconds.format(x=name)} - {since}) / {DAY}"},
        ]
    if not isinstance(reader, Duration):
        return [{name: dialect.number.format(x=cell)}]
    if dialect.duration is None:
        raise ValueError(
            f"Column {quoted(reader.column)} holds durations, for which {dialect.name} has no "
            "type. Cluster on a number instead, such as the duration in days."
        )
    seconds, since = dialect.duration.format(x=cell), real(reader.earliest.total_seconds())
    return [{name: f"({seconds} - {since}) / {DAY}"}]


def _words_of(reader: Reader) -> list[str]:
    """List the words that a reader knows by themselves."""
    if isinstance(reader, Category | Ordinal):
        return [*reader.levels, *reader.gaps, *REAL_LEVELS * isinstance(reader, Category)]
    known = ANSWERS if isinstance(reader, Flag) else TRUTHS if isinstance(reader, Number) else ()
    return [*(word for word in known if not word.isdigit()), *reader.gaps]


def _meanings(reader: Reader, words: list[str]) -> dict[str, str]:
    """Ask the reader for each word's number, by the form in which SQL will hold the word."""
    values = reader.read(pd.Series(words, dtype=object))[0]
    form, meanings = str if reader.literal else fold, dict[str, str]()
    for word, value in zip(words, values, strict=True):
        meaning = "NULL" if np.isnan(value) else real(value)
        if meanings.setdefault(form(word), meaning) != meaning:
            raise ValueError(
                f"Column {quoted(reader.column)} has levels that differ only in case or spaces, "
                f"such as {quoted(word)}. Rename one of them."
            )
    days = [word for word in meanings if len(word) == 10 and as_dates(pd.Series([word])).notna()[0]]
    return meanings | {f"{day} 00:00:00": meanings[day] for day in days}


def _by_number(meanings: dict[str, str]) -> dict[str, str]:
    """Find the levels that a table may hold as numbers, which have other spellings in SQL."""
    words = pd.Series(list(meanings), dtype=object)
    numbers = Number(None).read(words)[0]
    return {
        real(number): meanings[word]
        for word, number in zip(words, numbers, strict=True)
        if np.isfinite(number) and (word.lower() in TRUTHS or spelling(number) == word)
    }


def _cases(name: str, meanings: dict[str, str], dialect: Dialect) -> list[str]:
    keys: dict[str, list[str]] = {}
    for key, meaning in meanings.items():
        keys.setdefault(meaning, []).append(key)
    return [
        f"WHEN {dialect.among.format(x=name, keys=', '.join(each))} THEN {meaning}"
        for meaning, each in keys.items()
    ]


def _tidied(name: str, reader: Reader, dialect: Dialect) -> list[Step]:
    """Fold a word. LOWER is only trusted with the letters A to Z."""
    if reader.literal:
        return [{name: f"TRIM({name}, spaces)"}]
    letters = {"’": "'", **dict(_foldings(_words_of(reader))), **dict.fromkeys(dialect.spaces, " ")}
    last = {name: f"LOWER({dialect.squeezed.format(x=name)})"}
    return [*_replaced(name, name, letters, dialect), last]


def _foldings(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the letters beyond ASCII that fold to some part of these words."""
    given = " ".join(words)
    folded = given.casefold()
    for letter in _cased_letters():
        is_plain = letter in given or unicodedata.is_normalized("NFKC", letter)
        if is_plain and letter.casefold() in folded:
            yield letter, letter.casefold()


@cache
def _cased_letters() -> list[str]:
    return [each for each in map(chr, range(0x80, 0x1F000)) if each.casefold() != each]


def _replaced(name: str, start: str, letters: dict[str, str], dialect: Dialect) -> Iterable[Step]:
    pairs = list(letters.items())
    for span in slices(len(pairs), MOST_NESTED):
        expression = name if span.start else start
        for old, new in pairs[span]:
            expression = f"REPLACE({expression}, {dialect.letter(old)}, {dialect.text(new)})"
        yield {name: expression}


def _is_gap(word: str, reader: Reader, dialect: Dialect) -> str:
    if not reader.literal:
        return dialect.matches.format(x=word, pattern="no_answer")
    if isinstance(reader, Category):
        return f"{word} = ''"
    return dialect.matches.format(x=f"LOWER({word})", pattern="placeholder")


def _otherwise(reader: Reader) -> str:
    if isinstance(reader, Category):
        return real(len(reader.levels) if reader.pooled else UNSEEN)
    return UNREAD
