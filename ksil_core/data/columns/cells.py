"""A column as it came, with each different value handled once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from ksil_core.arrays import Array, spread_rows
from ksil_core.data.privacy import may_leave

# Saved files leave these unsaid, so they must go on matching the same words.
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
MAYBE_STEP = re.compile("no experience|never used|^none$")  # which may be the lowest of a scale
REAL_LEVELS = ("none", "na")  # placeholders among numbers, but "no pets" and "North America" too
TOP_RATING, MOST_ANSWERS = 10, 1_000
PROBED, MOSTLY_DISTINCT, FEW_TEXTS = 5_000, 0.9, 100
MOSTLY = 0.8  # of a column's values say what it was meant to hold
WRITE_INS = 0.05  # the share of the answers to a closed question that may be anything


class Level(NamedTuple):
    """One answer, under its commonest spelling."""

    word: str
    rows: int
    is_shared: bool  # by more people than one


@dataclass(frozen=True, eq=False)
class Cells:
    """Gives a column as numbers or as words. Each view is worked out when it is first needed."""

    given: pd.Series
    is_answered: bool = False  # whether all that stands for no answer is blank already
    readings: dict[Any, Any] = field(default_factory=dict)  # by entry, as `read_as` keeps them

    @cached_property
    def column(self) -> pd.Series:
        """The column, in the type that its values have."""
        return self.given.infer_objects() if self.given.dtype == object else self.given

    @property
    def name(self) -> Any:
        """The column's name."""
        return self.given.name

    @cached_property
    def name_words(self) -> str:
        """The name in plain words."""
        return words_of_name(self.name)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is stored as real numbers, or as True and False."""
        return types.is_numeric_dtype(self.column) and not types.is_complex_dtype(self.column)

    @property
    def is_categorical(self) -> bool:
        """Whether its owner has said that it holds levels."""
        return isinstance(self.column.dtype, pd.CategoricalDtype)

    @cached_property
    def is_words(self) -> bool:
        """Whether it is stored as neither numbers nor times."""
        return not self.is_numeric and self.column.dtype.kind not in "mM"

    @property
    def is_closed(self) -> bool:
        """Whether it holds so few different words that they may be a closed question's answers."""
        return self.is_words and len(self.words) <= MOST_ANSWERS

    @cached_property
    def numbers(self) -> Array:
        """Each row's number, or NaN."""
        if not self.is_numeric:
            return self.by_row(self.word_numbers, np.nan)
        dtype = np.float32 if self.column.dtype == np.float32 else np.float64
        return self.column.to_numpy(dtype, na_value=np.nan)

    @cached_property
    def tally(self) -> tuple[Array, Array]:
        """The different finite numbers in order, and the rows that hold each."""
        return np.unique(self.numbers[np.isfinite(self.numbers)], return_counts=True)

    @cached_property
    def _factorized(self) -> tuple[Array, pd.Series]:
        column = self.column
        if column.dtype == object and types.infer_dtype(column) != "string":
            column = column.map(spelling, na_action="ignore")  # or True would pass for 1
        codes, distinct = pd.factorize(column)
        return codes, pd.Series([spelling(each) for each in distinct.tolist()], dtype=object)

    @property
    def codes(self) -> Array:
        """Each row's position in `words`, or -1 if it is missing."""
        return self._factorized[0]

    @property
    def words(self) -> pd.Series:
        """Each different value as trimmed text, so that two of them may be equal."""
        return self._factorized[1]

    @cached_property
    def counts(self) -> Array:
        """The number of rows that hold each word."""
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]

    @cached_property
    def folded(self) -> pd.Series:
        """Each word without its case and its extra spaces."""
        return pd.Series([fold(word) for word in self.words.tolist()], dtype=object)

    @cached_property
    def word_numbers(self) -> Array:
        """The number that each word spells, or NaN."""
        words = np.array([word.replace("−", "-") for word in self.words.tolist()], object)
        return pd.to_numeric(words, errors="coerce").astype(float)

    @cached_property
    def placeholders(self) -> Array:
        """Mark the words such as "n/a" and "?", which say nothing."""
        found = self.matching(PLACEHOLDER) & ~self.among([*REAL_LEVELS, "missing", "unknown"])
        return self.among([""]) if self.is_answered else found & ~self._signs

    @cached_property
    def _signs(self) -> Array:
        """Beside a plus, a dash is a minus."""
        return self.among(["-", "--"] if self.among(["+", "++"]).any() else [])

    @cached_property
    def unanswered(self) -> Array:
        """Mark those, and the refusals that have no place on any scale."""
        if self.is_answered:
            return self.placeholders
        is_step = np.array([bool(MAYBE_STEP.search(word)) for word in self.folded.tolist()], bool)
        is_refusal = np.array(list(map(is_no_answer, self.words.tolist())), dtype=bool)
        return is_refusal & ~is_step & ~self._signs

    @property
    def may_be_codes(self) -> Array:
        """Mark the numbers that, among worded answers, stand for none. 1 to 6 may be steps."""
        return (self.word_numbers < 1) | (self.word_numbers > 6)

    def matching(self, pattern: re.Pattern[str]) -> Array:
        """Mark the words that match a pattern whole."""
        return np.array([bool(pattern.fullmatch(word)) for word in self.words.tolist()], bool)

    def among(self, values: Iterable[Any]) -> Array:
        """Mark the words that are one of some values, whatever their case and spaces."""
        wanted = {fold(spelling(value)) for value in values}
        return np.array([word in wanted for word in self.folded.tolist()], dtype=bool)

    def looked_up(self, numbers: Mapping[str, float], exactly: bool = False) -> Array:
        """Give each word its number, or NaN. Unless ``exactly``, it goes by its folded form."""
        words = self.words if exactly else self.folded
        # For a few words, `Series.map` takes a hundred times as long.
        return np.array([numbers.get(word, np.nan) for word in words.tolist()], float)

    def by_row(self, by_word: Any, missing: Any) -> Array:
        """Give each row the entry of its word."""
        return np.concatenate([by_word, [missing]])[self.codes]

    def spellings(self, which: Array) -> tuple[str, ...]:
        """List some of the words, each once, and without the blank."""
        return tuple(sorted(set(self.words.to_numpy()[which]) - {""}))

    @cached_property
    def _levels(self) -> dict[str, Level]:
        groups: dict[str, Counter[str]] = defaultdict(Counter)
        for key, word, rows in zip(self.folded, self.words, self.counts.tolist(), strict=True):
            groups[key][word] += rows
        sizes = np.array([each.total() for each in groups.values()])
        return {
            key: Level(max(sorted(each), key=each.__getitem__), each.total(), is_shared)
            for (key, each), is_shared in zip(groups.items(), may_leave(sizes), strict=True)
        }

    def levels(self, wanted: Array) -> list[Level]:
        """Group the ``wanted`` words that differ only in case and spaces, the commonest first."""
        found = (self._levels[key] for key in set(self.folded.to_numpy()[wanted]))
        return sorted(found, key=lambda level: (-level.rows, level.word))

    def are_write_ins(self, which: Array) -> bool:
        """Tell whether some words are what a few people typed where the others chose."""
        is_few = self.counts[which].sum() <= max(WRITE_INS * self.counts.sum(), 1)
        return bool(is_few) and not any(level.is_shared for level in self.levels(which))

    def without(self, missing: Iterable[Any]) -> "Cells":
        """Blank the values that stand for no answer, and take all others as answers."""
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
    def _probe(self) -> "Cells | None":
        is_long = self.is_words and len(self.given) > PROBED
        return few if is_long and (few := self.sample(PROBED)).is_varied else None

    @property
    def telling(self) -> "Cells":
        """Itself or, to spare a million names the slow patterns, a sample if it is varied."""
        return self._probe or self

    def sample(self, count: int) -> "Cells":
        """Take at most so many of the rows that have a value, even where nearly all lack one."""
        rows = spread_rows(len(self.column), 20 * count)
        rows = rows[pd.notna(self.column.array.take(rows))]
        return Cells(self.column.take(rows[spread_rows(len(rows), count)]), self.is_answered)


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
    """Return the form in which two spellings of one answer are equal."""
    return " ".join(word.casefold().replace("’", "'").split())


def is_no_answer(word: str) -> bool:
    """Tell a blank, a placeholder or a refusal."""
    return bool(PLACEHOLDER.fullmatch(word) or NO_ANSWER.fullmatch(fold(word)))


def is_no_level(word: str) -> bool:
    """Tell the same among the levels of a category."""
    return is_no_answer(word) and fold(word) not in REAL_LEVELS


def words_of_name(name: Any) -> str:
    """Write ``InvoiceNo`` and ``invoice_no.`` alike, as "invoice no"."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def as_codes(values: Iterable[Any]) -> list[float]:
    """Pick the values that are numbers, however they are written."""
    numbers = (pd.to_numeric(each, errors="coerce") for each in values)
    return [float(each) for each in numbers if np.isfinite(each)]


def is_code(values: Array, codes: list[float]) -> Array:
    """Mark the values that are among some codes, also after a time in single precision."""
    return np.isin(values, [*codes, *map(float, np.array(codes, np.float32))])


def are_whole(values: Array) -> bool:
    """Tell whether no known value has a fraction. The first few settle it for most measurements."""
    return not any((np.floor(some) < some).any() for some in (values[:50], values))


def count_up_to_three(values: Array) -> int:
    """Count the different known values, with 3 for any more. A few rows mostly show that."""
    for some in (values[:50], values):
        if (count := len(np.unique(some[~np.isnan(some)]))) > 2:
            return 3
    return count


def is_rating(values: Array) -> bool:
    """Tell whole numbers that run from 0 or 1, or about 0, to at most 10 without a break."""
    if (np.abs(values[:50]) > TOP_RATING).any() or not are_whole(values):
        return False
    steps = np.unique(values[~np.isnan(values)])
    is_short = len(steps) > 1 and steps[-1] <= TOP_RATING
    return bool(is_short and steps[0] in (0, 1, -steps[-1]) and (np.diff(steps) == 1).all())
