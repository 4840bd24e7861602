"""`Cells`: cached views of one raw column, as numbers or as *words*.

The words are its distinct values as text. Masks and lookups have one item per word, not per row.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from ksil_core.arrays import Array, spaced_rows
from ksil_core.data.privacy import may_export

# Saved files rely on these patterns without storing them, so they must match the same words.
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
MAYBE_STEP = re.compile("no experience|never used|^none$")  # may be a scale's lowest step
REAL_LEVELS = ("none", "na")  # placeholders among numbers, but "no pets" and "North America" too
CAMEL_CASE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
TOP_RATING = 10
WIDE = 300  # past so many columns, a Series for each takes longer than a copy of all the floats
MOST_ANSWERS = 1_000  # distinct words that a multiple-choice column may have
PROBE_ROWS, MOSTLY_DISTINCT, FEW_TEXTS = 5_000, 0.9, 100
MOSTLY = 0.8  # a column is of a type if this share of its values is
WRITE_INS = 0.05  # the share of a multiple-choice column that may be *write-ins*: free text


class Level(NamedTuple):
    """One category, under its commonest spelling."""

    word: str
    rows: int
    is_shared: bool  # more than one person gave it, so it may be exported


@dataclass(frozen=True, eq=False)
class Cells:
    """Views of one column, each computed when it is first needed."""

    given: Any  # a Series, or a column of a float matrix
    is_answered: bool = False  # missing values are masked already, so no other word counts as one
    readings: dict[Any, Any] = field(default_factory=dict)  # the cache of `read_as`, by entry
    array_name: Any = None

    @cached_property
    def column(self) -> pd.Series:
        """The column as a Series, with an object dtype narrowed where possible."""
        if isinstance(self.given, np.ndarray):
            return pd.Series(self.given, name=self.array_name)
        return self.given.infer_objects() if self.given.dtype == object else self.given

    @cached_property
    def dtype(self) -> Any:
        """The type of `column`."""
        return (self.column if self.given.dtype == object else self.given).dtype

    @property
    def name(self) -> Any:
        """The column's name."""
        return getattr(self.given, "name", self.array_name)

    @cached_property
    def name_words(self) -> str:
        """The name, as `words_of_name` writes it."""
        return words_of_name(self.name)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is stored as real numbers, or as True and False."""
        return types.is_numeric_dtype(self.dtype) and self.dtype.kind != "c"

    @property
    def is_categorical(self) -> bool:
        """Whether it is a pandas Categorical."""
        return isinstance(self.dtype, pd.CategoricalDtype)

    @cached_property
    def is_words(self) -> bool:
        """Whether it is stored as neither numbers nor times."""
        return not self.is_numeric and self.dtype.kind not in "mM"

    @property
    def is_closed(self) -> bool:
        """Whether it has few enough distinct words to be a closed (multiple-choice) question."""
        return self.is_words and len(self.words) <= MOST_ANSWERS

    @cached_property
    def numbers(self) -> Array:
        """Each row's number, or NaN."""
        if not self.is_numeric:
            return self.by_row(self.word_numbers, np.nan)
        if isinstance(self.given, np.ndarray):
            return self.given
        dtype = np.float32 if self.dtype == np.float32 else np.float64
        return self.column.to_numpy(dtype, na_value=np.nan)

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The lowest and the highest number, or NaN if there is none."""
        return np.fmin.reduce(self.numbers), np.fmax.reduce(self.numbers)

    @cached_property
    def tally(self) -> tuple[Array, Array]:
        """The distinct finite numbers in order, and the count of each."""
        known, (low, high) = self.numbers[np.isfinite(self.numbers)], self.extent
        if float(high) - float(low) < len(known) and are_whole(known):  # quicker than sorting
            counts = np.bincount((known.astype(np.float64) - low).astype(np.intp))
            return (np.flatnonzero(counts) + low).astype(known.dtype), counts[counts > 0]
        return np.unique(known, return_counts=True)

    @cached_property
    def _factorized(self) -> tuple[Array, Array]:
        column = self.column
        if column.dtype == object and types.infer_dtype(column) != "string":
            column = column.map(spelling, na_action="ignore")  # or True would pass for 1
        codes, distinct = pd.factorize(column)
        return codes, np.array([spelling(each) for each in distinct.tolist()], object)

    @property
    def codes(self) -> Array:
        """Each row's position in `words`, or -1 if it is missing."""
        return self._factorized[0]

    @property
    def words(self) -> Array:
        """Each distinct value as trimmed text. Two may be equal once they are trimmed."""
        return self._factorized[1]

    @cached_property
    def counts(self) -> Array:
        """The number of rows that hold each word."""
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]  # drop code -1

    @cached_property
    def folded(self) -> Array:
        """Each word in lower case, without extra spaces."""
        return np.array([fold(word) for word in self.words], object)

    @cached_property
    def word_numbers(self) -> Array:
        """The number that each word spells, or NaN."""
        words = np.array([word.replace("−", "-") for word in self.words], object)
        return pd.to_numeric(words, errors="coerce").astype(float)

    @cached_property
    def placeholders(self) -> Array:
        """Mask the words such as "n/a" and "?", which say nothing."""
        if self.is_answered:
            return self.among([""])
        real = [*REAL_LEVELS, "missing", "unknown", *self._minus]
        return self.matching(PLACEHOLDER) & ~self.among(real)

    @cached_property
    def _minus(self) -> tuple[str, ...]:
        """In a column that also has "+", a dash is an answer and no placeholder."""
        return ("-", "--") if self.among(["+", "++"]).any() else ()

    @cached_property
    def unanswered(self) -> Array:
        """Mask the placeholders and refusals ("Don't know"), unless they may be a scale's step."""
        if self.is_answered:
            return self.placeholders
        is_step = _mask(MAYBE_STEP.search, self.folded) | self.among(self._minus)
        return _mask(is_no_answer, self.words) & ~is_step

    @property
    def may_be_codes(self) -> Array:
        """Mask the numbers that mean missing among worded answers. 1 to 6 may be scale steps."""
        return (self.word_numbers < 1) | (self.word_numbers > 6)

    def matching(self, pattern: re.Pattern[str]) -> Array:
        """Mask the words that match a pattern in full."""
        return _mask(pattern.fullmatch, self.words)

    def share_matching(self, pattern: re.Pattern[str]) -> float:
        """Return the share of a sample's distinct answers that match a pattern in full."""
        if self.is_closed and not self.matching(pattern).any():  # quicker than taking the sample
            return 0
        few = self.sample(200)
        return few.matching(pattern).sum() / max(np.count_nonzero(~few.unanswered), 1)

    def among(self, values: Iterable[Any]) -> Array:
        """Mask the words that are one of some values, whatever their case and spaces."""
        return _mask({fold(spelling(value)) for value in values}.__contains__, self.folded)

    def look_up(self, numbers: Mapping[str, float], exactly: bool = False) -> Array:
        """Map each word to its number, or NaN. Unless ``exactly``, the keys are folded words."""
        words = self.words if exactly else self.folded
        return np.array([numbers.get(word, np.nan) for word in words], float)

    def by_row(self, by_word: Any, missing: Any) -> Array:
        """Expand an array with an item for each word to one with an item for each row."""
        return np.concatenate([by_word, [missing]])[self.codes]  # code -1 picks ``missing``

    def spellings(self, which: Array) -> tuple[str, ...]:
        """List the words in the mask ``which``, sorted and distinct, without the empty string."""
        return tuple(sorted(set(self.words[which]) - {""}))

    @cached_property
    def _levels(self) -> dict[str, Level]:
        groups: dict[str, Counter[str]] = defaultdict(Counter)
        for key, word, rows in zip(self.folded, self.words, self.counts.tolist(), strict=True):
            groups[key][word] += rows
        sizes = np.array([each.total() for each in groups.values()])
        return {
            key: Level(max(sorted(each), key=each.__getitem__), each.total(), is_shared)
            for (key, each), is_shared in zip(groups.items(), may_export(sizes), strict=True)
        }

    def levels(self, wanted: Array) -> list[Level]:
        """Group the ``wanted`` words that differ only in case and spaces, the commonest first."""
        found = (self._levels[key] for key in set(self.folded[wanted]))
        return sorted(found, key=lambda level: (-level.rows, level.word))

    def are_write_ins(self, which: Array) -> bool:
        """Tell whether the words in a mask are few, and each typed by only one person."""
        is_few = self.counts[which].sum() <= max(WRITE_INS * self.counts.sum(), 1)
        return bool(is_few) and not any(level.is_shared for level in self.levels(which))

    def without(self, missing: Iterable[Any]) -> "Cells":
        """Set the given values to NaN, and treat all the others as real answers."""
        if self.is_numeric:
            is_missing = is_code(self.numbers, as_codes(missing))
        else:
            is_missing = self.by_row(self.among(missing), False)
        return Cells(self.column.mask(is_missing) if is_missing.any() else self.column, True)

    @property
    def is_varied(self) -> bool:
        """Whether its words are many, and hardly repeat."""
        return len(self.words) > max(FEW_TEXTS, MOSTLY_DISTINCT * self.counts.sum())

    @cached_property
    def _varied_sample(self) -> "Cells | None":
        is_long = self.is_words and len(self.given) > PROBE_ROWS
        return few if is_long and (few := self.sample(PROBE_ROWS)).is_varied else None

    @property
    def probe(self) -> "Cells":
        """The cells to guess a type from: all, or a sample if they are many and mostly distinct."""
        return self._varied_sample or self

    def sample(self, count: int) -> "Cells":
        """Take up to ``count`` evenly spaced rows that have a value."""
        rows = spaced_rows(len(self.column), 20 * count)
        rows = rows[pd.notna(self.column.array.take(rows))]
        return Cells(self.column.take(rows[spaced_rows(len(rows), count)]), self.is_answered)


def cells_of(frame: pd.DataFrame) -> dict[Any, Cells]:
    """Return each column as `Cells`."""
    floats: dict[Any, Cells] = {}
    for kind in (np.float32, np.float64) if frame.shape[1] > WIDE else ():
        own = frame.loc[:, (frame.dtypes == kind).to_numpy()]
        floats |= cells_of_matrix(own.to_numpy(), own.columns)
    return {name: floats.get(name) or Cells(frame[name]) for name in frame}


def cells_of_matrix(X: Array, names: Iterable[Any]) -> dict[Any, Cells]:
    """Return each column of a float matrix as `Cells`."""
    return {name: Cells(column, array_name=name) for name, column in zip(names, X.T, strict=True)}


def _mask(test: Callable[[str], Any], words: Array) -> Array:
    return np.array([bool(test(word)) for word in words], bool)


def spelling(value: Any) -> str:
    """Write a value as trimmed text."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float | np.floating):
        # Codes such as 1 and 2 turn into 1.0 and 2.0 in a column with a missing value.
        return str(float(value)).removesuffix(".0")
    text = str(value).strip()
    return text.removesuffix(" 00:00:00") if isinstance(value, datetime) else text


def fold(word: str) -> str:
    """Normalise case, spaces and apostrophes, so that spellings of one answer compare equal."""
    return " ".join(word.casefold().replace("’", "'").split())


def is_no_answer(word: str) -> bool:
    """Tell whether a word is empty, a placeholder or a refusal."""
    return bool(PLACEHOLDER.fullmatch(word) or NO_ANSWER.fullmatch(fold(word)))


def is_no_level(word: str) -> bool:
    """Like `is_no_answer`, but "none" and "NA" are real levels of a category."""
    return is_no_answer(word) and fold(word) not in REAL_LEVELS


def words_of_name(name: Any) -> str:
    """Write a name in lower-case words: ``InvoiceNo`` and ``invoice_no.`` give "invoice no"."""
    return " ".join(re.findall(r"[^\W_]+", CAMEL_CASE.sub(" ", str(name)).lower()))


def as_codes(values: Iterable[Any]) -> list[float]:
    """Return the values that are numbers, or text that spells one, as floats."""
    numbers = (pd.to_numeric(each, errors="coerce") for each in values)
    return [float(each) for each in numbers if np.isfinite(each)]


def is_code(values: Array, codes: list[float]) -> Array:
    """Mask the values that equal one of the codes, also as float32 rounds it."""
    return np.isin(values, [*codes, *map(float, np.array(codes, np.float32))])


def are_whole(values: Array) -> bool:
    """Tell whether all non-NaN values are integers. Checking the first one is a shortcut."""
    return not ((len(values) and float(values[0]) % 1 > 0) or (np.floor(values) < values).any())


def count_up_to_three(values: Array) -> int:
    """Count the distinct non-NaN values, up to 3. Checking the first few is a shortcut."""
    if len({each for each in values[:9].tolist() if not math.isnan(each)}) > 2:
        return 3
    return min(len(np.unique(values[~np.isnan(values)])), 3)


def is_rating(values: Array) -> bool:
    """Tell whether values are consecutive integers up to 10: from 0, from 1, or as from -3 to 3."""
    if not are_whole(values[:50]) or (np.abs(values[:50]) > TOP_RATING).any():
        return False
    steps = np.unique(values[~np.isnan(values)])
    is_short = len(steps) > 1 and steps[-1] <= TOP_RATING and are_whole(steps)
    return bool(is_short and steps[0] in (0, 1, -steps[-1]) and (np.diff(steps) == 1).all())
