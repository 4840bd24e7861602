"""*Flags*: binary columns of yes and no, and checkboxes that are blank for no."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import MOSTLY, Cells, count_up_to_three, fold, spelling
from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Line, SqlCell
from ksil_core.data.labels import natural_key
from ksil_core.data.plan import Entry, Keys
from ksil_core.wording import quoted

ANSWERS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "checked", "selected"], 1.0),
    **dict.fromkeys(["0", "false", "f", "no", "n", "unchecked", "not selected"], 0.0),
}
UNTICKED = ("", "-1")


@dataclass(frozen=True)
class Flag(Number):
    """Yes and no as 1 and 0. An ``order`` gives the column's own values for 0 and 1."""

    kind = "flag"
    keys = ("order",)
    holds = "yes or no"
    remedy = "Write Yes and No, or 1 and 0."
    is_ordered = False
    bounds = (0.0, 1.0)

    order: tuple[str, ...] = ()

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Accept the usual words for yes and no, 1 and -1, or a checkbox: one value or blank."""
        is_binary = cells.is_numeric and count_up_to_three(cells.numbers) <= 2
        if asked is None and not (cells.is_closed or is_binary):
            return None
        answers = cells.look_up(ANSWERS)
        is_worded = {0, 1} <= set(answers[np.isnan(cells.word_numbers)])
        skipped = cells.unanswered | (is_worded & np.isnan(answers) & cells.may_be_codes)
        chosen = [e.word for e in cells.levels(~skipped) if e.is_shared or fold(e.word) in ANSWERS]
        others = ~skipped & ~cells.among(chosen) & np.isnan(cells.word_numbers)
        skipped |= others & cells.are_write_ins(others)
        words = sorted((level.word for level in cells.levels(~skipped)), key=natural_key)
        entry = Entry(cls.kind, missing=cells.spellings(skipped), reason="It holds yes and no.")
        if {0, 1} <= set(answers) and not np.isnan(answers[~skipped]).any():
            return entry
        if words == ["-1", "1"] or (asked is not None and len(words) > 1):
            return replace(entry, order=tuple(words))
        filled = cells.counts[~cells.among([""])].sum() / len(cells.codes)
        if chosen and words == chosen[:1] and (asked is not None or _is_tick_box(words[0], filled)):
            return replace(entry, order=("", *words), reason="It is one value or blank.")
        return None if asked is None else entry

    def learn(self, cells: Cells, entry: Entry) -> Self:
        order = tuple(map(spelling, entry.order or ()))
        if len(order) not in (0, 2):
            raise ValueError(
                f"Column {quoted(self.column)} has {len(order):,} values, and a flag has two. "
                "Say which stand for no answer, or make it a category."
            )
        return replace(super().learn(cells, entry), order=order)

    @property
    def is_sound(self) -> bool:
        return len(set(self.order)) == len(self.order) in (0, 2)

    def parse(self, cells: Cells) -> Array:
        """Parse the values in ``order``, the usual yes and no, and without an order any number."""
        own = {fold(word): float(at) for at, word in enumerate(self.order) if word}
        answers = cells.look_up(ANSWERS | own)
        return answers if own else np.where(np.isnan(answers), super().parse(cells), answers)

    @property
    def blank(self) -> float:
        """In a checkbox column, an empty cell means no."""
        return float(self.order.index("")) if "" in self.order else np.nan

    def sql(self, cell: SqlCell) -> str:
        if self.order:
            return cell.level([*ANSWERS, *filter(None, self.order)])
        return cell.number(word for word in ANSWERS if not word.isdigit())

    @property
    def _is_yes_or_no(self) -> bool:
        return not self.order or self.order[0] in UNTICKED

    @property
    def names(self) -> Mapping[float, str]:
        return dict(enumerate(("No", "Yes") if self._is_yes_or_no else self.order))

    @property
    def line(self) -> Line:
        return Line(self.column, None if self._is_yes_or_no else self.order[1], True)

    @property
    def summary(self) -> str:
        return "ticked or blank" if "" in self.order else ""


@dataclass(frozen=True)
class Answer(Flag):
    """Whether a row gave one ``answer``. It only occurs among the `parts` of another kind."""

    answer: str = ""
    verb: str = "is"

    @property
    def line(self) -> Line:
        return Line(self.column, self.answer, True)


def _is_tick_box(word: str, filled: float) -> bool:
    """Tell a checkbox from a constant, which fills most rows with a word other than yes."""
    return ANSWERS.get(fold(word)) != 0 and filled < (1 if fold(word) in ANSWERS else MOSTLY)
