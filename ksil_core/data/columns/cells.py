"""A column as text, with each different value handled once."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ksil_core.arrays import Array

PLACEHOLDER = re.compile(r"(?i)|[-–—?.*_]+|#?n[/.]?a\.?|nan|null|none|missing|unknown|#\w+[/!?0]*")
NO_ANSWERS = (
    "(i )?(don'?t|do not) know",
    "(i am |i'm )?(not sure|unsure)",
    "(can'?t|cannot) (say|choose)",
    "no (answer|response|opinion|data|experience)",
    "not (applicable|asked|answered|stated|specified|available)",
    "(does not|doesn'?t) apply( to me)?",
    "(i )?(haven'?t|have not|never) used.*",
    "refus(ed|al)( to answer)?",
    "(dk|skipped|blank|unanswered|n/?a|<na>)",
    "(i |i'd |i would |would )?(prefer|rather) not( to)? (say|answer|disclose)",
    "declined? to (answer|say|state)",
)
_NO_ANSWER = "|".join(NO_ANSWERS)
_CODE = r"\(?-?\d+\)? ?[-–.:=]? ?"  # as in "9 - Refused"
NO_ANSWER = re.compile(rf"({_CODE})?({_NO_ANSWER})( ?[/,] ?({_NO_ANSWER}))*( \(.*\))?")


class Level(NamedTuple):
    """One answer, under its commonest spelling."""

    word: str
    rows: int
    spellings: int


@dataclass(frozen=True, eq=False)
class Cells:
    """Each row's value as a position in ``words``, or -1 if it is missing."""

    codes: Array
    words: pd.Series  # trimmed, so two of them may be equal

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """Spell each value by itself, so that its reading does not depend on the other rows."""
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            column = column.map(spelling, na_action="ignore")  # or True would pass for 1
        codes, distinct = pd.factorize(column)
        return cls(codes, pd.Series([spelling(each) for each in distinct.tolist()], dtype=object))

    @cached_property
    def counts(self) -> Array:
        """The number of rows that hold each word."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.words))

    @cached_property
    def folded(self) -> pd.Series:
        """Each word without its case and its extra spaces."""
        return pd.Series([fold(word) for word in self.words], dtype=object)

    def matching(self, pattern: re.Pattern[str]) -> Array:
        """Mark the words that match a pattern whole."""
        return np.array([pattern.fullmatch(word) is not None for word in self.words], dtype=bool)

    def by_row(self, by_word: Any, missing: Any) -> Array:
        """Give each row the entry of its word."""
        return np.concatenate([by_word, [missing]])[self.codes]

    def spellings(self, which: Array) -> tuple[str, ...]:
        """List some of the words, each once, and without the blank."""
        return tuple(sorted(set(self.words[which]) - {""}))

    def levels(self, wanted: Array) -> list[Level]:
        """Group the ``wanted`` words that differ only in case and spaces, the commonest first."""
        groups: dict[str, Counter[str]] = defaultdict(Counter)
        parts = (self.folded.to_numpy(), self.words.to_numpy(), self.counts)
        for key, word, rows in zip(*(each[wanted].tolist() for each in parts), strict=True):
            groups[key][word] += rows
        found = [
            Level(max(sorted(each), key=each.__getitem__), each.total(), len(each))
            for each in groups.values()
        ]
        return sorted(found, key=lambda level: (-level.rows, level.word))


def spelling(value: Any) -> str:
    """Write a value as trimmed text."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float | np.floating):
        # Codes such as 1 and 2 turn into 1.0 and 2.0 in a table that has a gap.
        return str(float(value)).removesuffix(".0")
    text = str(value).strip()
    return text.removesuffix(" 00:00:00") if isinstance(value, datetime) else text


def fold(word: str) -> str:
    """Return the form in which two spellings of one answer are equal."""
    return " ".join(word.casefold().replace("’", "'").split())


def is_no_answer(word: str) -> bool:
    """Tell a blank, a placeholder or a refusal."""
    return bool(PLACEHOLDER.fullmatch(word) or NO_ANSWER.fullmatch(fold(word)))
