"""*Ticks*: multi-select columns ("tick all that apply"), with several answers in a cell."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import Any, Self

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.categories import OTHER, shares_of
from ksil_core.data.columns.cells import MOSTLY, WRITE_INS, Cells, fold
from ksil_core.data.columns.flags import Answer
from ksil_core.data.columns.numbers import FORMATTED
from ksil_core.data.columns.reader import Reader, SqlCell
from ksil_core.data.labels import natural_key
from ksil_core.data.plan import Entry, Keys
from ksil_core.data.privacy import CHOSEN_ROWS, may_export
from ksil_core.wording import quoted

SEPARATORS = ";|,"
MOST_OPTIONS = 52  # each is one bit of a float64's mantissa
SENTENCE = re.compile(r"(?s).*[.!?]")
SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Ticks(Reader):
    """A flag for each of the ``options``, and if ``pooled`` one for whatever else was written.

    A cell is parsed to a bit mask of its options, held in a float. A blank cell selects none.
    """

    kind = "ticks"
    keys = ("separator",)
    is_ordered = False
    summary = "a flag for each option"
    blank = 0.0

    separator: str = ","
    options: tuple[str, ...] = ()
    pooled: bool = False

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Accept a few options that come in many combinations, unlike "Portland, OR" or prose."""
        if asked is None and not (cells.is_words and _may_be_lists(cells.words[:SAMPLE_ROWS])):
            return None
        few = cells.sample(SAMPLE_ROWS)
        used = [each for each in SEPARATORS if any(each in word for word in few.words)]
        fitting = [each for each in used if _are_ticks(few, each)]
        if not fitting and asked is None:
            return None
        return Entry(
            cls.kind,
            missing=cells.spellings(cells.placeholders),
            separator=[*fitting, *used, ","][0],
            reason="Its cells list several of a few options.",
        )

    def learn(self, cells: Cells, entry: Entry) -> Self:
        """Keep the commonest options that more than one person selected."""
        separator = entry.separator or ","
        rows, ticked = _split_cells(cells, ~cells.among(entry.missing), separator)
        kept = _shared_options(rows, ticked)[:MOST_OPTIONS]
        if not kept:
            raise ValueError(f"No two cells of column {quoted(self.column)} share an option.")
        is_pooled = len({fold(each) for cell in ticked for each in cell}) > len(kept)
        options = tuple(sorted(kept, key=natural_key))
        return replace(self, separator=separator, options=options, pooled=is_pooled)

    @property
    def is_sound(self) -> bool:
        return bool(self.separator) and 0 < len(self.options) <= MOST_OPTIONS

    def _wrapped(self, folded: str) -> str:
        """Put separators at both ends, and no spaces around any."""
        mark = self.separator
        return mark + folded.replace(f" {mark}", mark).replace(f"{mark} ", mark).strip(mark) + mark

    @property
    def _keys(self) -> list[str]:
        return [self._wrapped(fold(option)) for option in self.options]

    def parse(self, cells: Cells) -> Array:
        """Return each word's bit mask. Text besides the known options sets the pooled bit."""
        words = [self._wrapped(word) for word in cells.folded]
        has = np.array([[key in word for word in words] for key in self._keys]).T
        left = np.array(list(map(len, words))) - has @ [len(key) - 1 for key in self._keys]
        bits = has @ 2.0 ** np.arange(len(self.options)) + self.other * (left > 1)
        return np.where(has.any(axis=1), bits, np.nan)

    @property
    def other(self) -> float:
        """The bit for all other answers if ``pooled``, and else 0."""
        return self.pooled * 2.0 ** len(self.options)

    def sql(self, cell: SqlCell) -> str:
        mark, keys = cell.text(self.separator), self._keys
        tight = f"REPLACE(REPLACE({{0}}, ' ' || {mark}, {mark}), {mark} || ' ', {mark})"
        has = [f"REPLACE({{0}}, {cell.text(key)}, '') <> {{0}}" for key in keys]

        def total(amounts: Sequence[float]) -> str:
            terms = zip(has, amounts, strict=True)
            return " + ".join(f"CASE WHEN {is_in} THEN {n:.0f}e0 ELSE 0 END" for is_in, n in terms)

        bits = total([2**at for at in range(len(keys))])
        taken = total([len(key) - 1 for key in keys])
        rest = f"CASE WHEN LENGTH({{0}}) - ({taken}) > 1 THEN {self.other:.0f}e0 ELSE 0 END"
        wrapped = f"{mark} || TRIM({tight}, {mark}) || {mark}"
        return cell.parsed(self.options, wrapped, f"NULLIF({bits}, 0) + {rest}")

    @property
    def _answers(self) -> list[str]:
        return [*self.options, *[OTHER] * self.pooled]

    @property
    def features(self) -> list[Any]:
        return [part.line.name for part in self.parts]

    def expand(self, values: Array) -> Array:
        bits = np.nan_to_num(values, posinf=0).astype(np.int64) >> np.c_[: len(self._answers)] & 1
        return np.where(np.isnan(values), np.nan, bits).T

    def sql_features(self, value: str) -> list[str]:
        halved = [f"FLOOR({value} / {2**at}e0)" for at in range(len(self._answers) + 1)]
        return [f"{own} - 2 * {higher}" for own, higher in pairwise(halved)]

    def restore(self, features: Array) -> Any:
        return shares_of(self._answers, features)

    @property
    def parts(self) -> Sequence[Reader]:
        return [Answer(self.column, answer=each, verb="includes") for each in self._answers]

    def split(self, values: Array) -> Sequence[Array]:
        return list(self.expand(values).T)

    def write(self, value: float) -> str:
        """List the options in one cell."""
        ticked = np.compress(self.expand(np.array([value]))[0], self._answers)
        return " + ".join(ticked) or "no tick"


def _may_be_lists(words: Array) -> bool:
    """Tell whether words with a separator may be lists, and not decimals like 1,5 or sentences."""
    listed = [word for word in words if any(each in word for each in SEPARATORS)]
    is_other = (FORMATTED.fullmatch(word) or SENTENCE.fullmatch(word) for word in listed)
    return sum(map(bool, is_other)) < MOSTLY * len(listed)


def _split_cells(cells: Cells, wanted: Array, separator: str) -> tuple[Array, list[list[str]]]:
    """Return each distinct cell's count of rows, and its list of options.

    Pieces that always come together, but for typos, are one option that holds the separator.
    """
    levels = [level for level in cells.levels(wanted) if level.word]
    pieces = [[each for each in e.word.split(separator) if each.strip()] for e in levels]
    uses = Counter[Any]()
    for level, cell in zip(levels, pieces, strict=True):
        uses.update(dict.fromkeys([*map(fold, cell), *pairwise(map(fold, cell))], level.rows))

    def joined(cell: list[str]) -> list[str]:
        options = cell[:1]
        for first, second in pairwise(cell):
            together = uses[fold(first), fold(second)]
            apart = uses[fold(first)] + uses[fold(second)] - 2 * together
            is_one = apart < min(CHOSEN_ROWS, WRITE_INS * together)
            options.append(options.pop() + separator + second if is_one else second)
        return [each.strip() for each in options]

    return np.array([level.rows for level in levels]), list(map(joined, pieces))


def _shared_options(rows: Array, ticked: list[list[str]]) -> list[str]:
    """List the options that may be exported, the commonest first."""
    uses, spelled = Counter[str](), dict[str, str]()
    for count, cell in zip(rows.tolist(), ticked, strict=True):
        uses.update({spelled.setdefault(fold(each), each): count for each in cell})
    options = sorted(uses, key=lambda each: (-uses[each], each))
    return list(compress(options, may_export(np.array([uses[each] for each in options]))))


def _are_ticks(cells: Cells, separator: str) -> bool:
    """Tell a multi-select: it has more combinations than options, and they vary in position."""
    rows, ticked = _split_cells(cells, ~cells.placeholders, separator)
    options = set(_shared_options(rows, ticked)[:MOST_OPTIONS])
    known = np.array([options.issuperset(cell) for cell in ticked])
    first, later = ({each for cell in ticked for each in cell[at]} for at in np.s_[:1, 1:])
    is_mixed = bool(options & first & later)
    return is_mixed and known.sum() > len(options) and rows[known].sum() >= MOSTLY * rows.sum()
