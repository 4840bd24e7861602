"""Ordinal columns, such as Likert scales and age bands, which are read as ranks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns import bands
from ksil_core.data.columns.cells import TOP_RATING, Cells, Level, is_no_level, spelling
from ksil_core.data.columns.reader import Line, Reader, SqlCell
from ksil_core.data.columns.wordings import match_scale, number_and_words, plain_step, synonyms
from ksil_core.data.labels import natural_key
from ksil_core.data.plan import Entry, Keys, Question
from ksil_core.wording import listing, quoted

LEAST_STEPS = 3  # two steps give the same distances in either order


@dataclass(frozen=True)
class Scale(Reader):
    """Encodes ordered ``levels`` (steps) as ``ranks``. A usual step not seen gets a fraction."""

    kind = "scale"
    keys = ("order",)
    holds = "the steps of its scale"
    remedy = "Write it as a step, or put it in the column's order or missing in plan=."

    levels: tuple[str, ...] = ()
    ranks: tuple[float, ...] = ()

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Accept a column only if every answer, but for a few one-offs, has a known rank."""
        if asked is None and not cells.is_closed:
            return None
        levels, skipped = cells.levels(~cells.unanswered), cells.unanswered
        order, reason = _order_of(cells, levels)
        if asked is not None:
            chosen = [level.word for level in levels if level.is_shared or not cells.is_words]
            others = sorted(set(chosen) - set(order), key=natural_key)
            order = list(map(spelling, asked.get("order") or [*order, *others]))
        elif not order:
            return None
        is_step = ~np.isnan(cls(None).learn(cells, Entry(cls.kind, order=(*order,))).parse(cells))
        if asked is None:
            skipped = skipped | _off_scale(cells, order)
        unknown = ~is_step & ~skipped
        all_known = cells.are_write_ins(unknown) or not unknown.any()
        missing = cells.spellings(~is_step if all_known else skipped & ~is_step)
        if all_known or asked is not None:
            return Entry(cls.kind, missing=missing, order=tuple(order), reason=reason)
        return None

    def learn(self, cells: Cells, entry: Entry) -> Self:
        """Rank the steps by their own numbers if they have them, and otherwise from 1."""
        order = tuple(dict.fromkeys(map(spelling, entry.order or ())))
        numbers = [number_and_words(word)[0] for word in order]
        own = [float(each) for each in numbers if each is not None]
        if len(own) == len(order) and _is_increasing(own) and not bands.sort_bands(order):
            return replace(self, levels=order, ranks=tuple(own))
        ranks = {word: float(at) for at, word in enumerate(order, 1)}
        scale, steps = match_scale(order)
        if len(steps) == len(order) >= LEAST_STEPS and _is_increasing(seen := list(steps.values())):
            places = np.interp(range(len(scale)), [-1, *seen, len(scale)], range(len(seen) + 2))
            unseen = (at for at in range(len(scale)) if at not in seen)
            ranks |= {scale[at][0]: round(float(places[at]), 3) for at in unseen}
        return replace(self, levels=tuple(ranks), ranks=tuple(ranks.values()))

    @property
    def is_sound(self) -> bool:
        return 0 < len(set(self.levels)) == len(self.levels) == len(self.ranks) and bool(self.names)

    @cached_property
    def _synonyms(self) -> dict[str, float]:
        return synonyms(dict(zip(self.levels, self.ranks, strict=True)))

    def parse(self, cells: Cells) -> Array:
        exact = dict(zip(self.levels, self.ranks, strict=True))
        ranks = (exact.get(w) or self._synonyms.get(plain_step(w), np.nan) for w in cells.words)
        return np.fromiter(ranks, float, len(cells.words))

    def sql(self, cell: SqlCell) -> str:
        return cell.level(self.levels, self._synonyms)

    @cached_property
    def names(self) -> Mapping[float, str]:
        """The label of each whole rank. Of several levels with one rank, the first is used."""
        first = dict(zip(self.ranks[::-1], self.levels[::-1], strict=True))
        return {rank: first[rank] for rank in sorted(first) if rank % 1 == 0}

    @property
    def order(self) -> tuple[str, ...]:
        return tuple(self.names.values())

    @property
    def line(self) -> Line:
        steps = list(self.names.items())
        return Line(self.column, scale=(steps[0], steps[-1]))

    @property
    def summary(self) -> str:
        return f"ranks, from {quoted(self.order[0])} up to {quoted(self.order[-1])}"


def ask_about_order(cells: Cells) -> Question | None:
    """Ask about a categorical column that would be ordinal but for one or two answers."""
    if not cells.is_closed:
        return None
    levels = cells.levels(~cells.unanswered)
    order = _order_of(cells, levels)[0]
    unknown = [level.word for level in levels if level.is_shared and level.word not in order]
    if not order or not 0 < len(unknown) <= 2:
        return None
    words = listing(list(map(quoted, unknown)))
    return Question(
        f"The place of {words} on the scale of {{}} is not known, so it is read as a category.",
        f"Read {words} as no answer",
        (("kind", Scale.kind), ("missing", (*cells.spellings(cells.unanswered), *unknown))),
    )


def _is_increasing(values: Sequence[float]) -> bool:
    return all(first < second for first, second in pairwise(values))


def _order_of(cells: Cells, levels: list[Level]) -> tuple[list[str], str]:
    """Sort the levels whose rank is known, and give the reason for that order."""
    words = [level.word for level in levels]
    chosen = [level.word for level in levels if level.is_shared]
    is_ordered = cells.is_categorical and cells.column.cat.ordered
    own = cells.column.cat.categories if is_ordered else None
    declared = [] if own is None else list(dict.fromkeys(map(spelling, own.tolist())))
    # An alphabetical order is only pandas' default, so the words' meanings come first.
    if own is None or (own.is_monotonic_increasing and own.inferred_type == "string"):
        found = bands.sort_bands(words, adjoining=True) or bands.sort_bands(chosen) or []
        if len(found) >= LEAST_STEPS:
            return found, "Its answers are bands of numbers."
        if found := _sort_worded(words, chosen, cells.spellings(cells.unanswered)):
            return found, "Its answers are the steps of a usual scale."
        declared = sorted(w for w in words if w in chosen or w.isalpha()) if declared else []
    # "Not sure" is a step where the user has put it between two others.
    steps = [at for at, word in enumerate(declared) if word in words or not is_no_level(word)]
    declared = declared[steps[0] : steps[-1] + 1] if steps else []
    declared = declared if len(declared) > 1 else []
    return declared, "Its type gives its order." if declared else ""


def _sort_worded(words: list[str], chosen: list[str], refusals: Sequence[str]) -> list[str]:
    """Sort the words of a usual scale, by their own numbers if they have them."""
    steps = match_scale(tuple(sorted(words)))[1]
    numbered = ((word, number_and_words(word)[0]) for word in (*words, *refusals))
    numbers = {word: number for word, number in numbered if number is not None}
    if len(set(steps.values())) > 1 and set(steps) <= set(numbers):  # as "1 - Never", "2", ...
        low, *_, high = sorted(numbers[word] for word in steps)
        inner = [word for word in refusals if low < numbers.get(word, low) < high]
        inner += [w for w in words if w in numbers and (w in (*steps, *chosen) or w.isdigit())]
        order = sorted(inner, key=numbers.__getitem__)
        return [word for word in order if word not in _beyond_ends(order)]
    first = {steps[word]: word for word in reversed(words) if word in steps}  # of its synonyms
    order = [first[step] for step in sorted(first)]
    bare = sorted((word for word in words if word.isdigit() and int(word) < TOP_RATING), key=int)
    if len(order) == 2 and len(bare) >= LEAST_STEPS:  # only its ends have words
        return [order[0], *bare, order[1]]
    return order if len(order) >= LEAST_STEPS else []


def _beyond_ends(order: list[str]) -> list[str]:
    """Find numbered answers beyond the end of their scale, such as "6 - Not relevant"."""
    scale, steps = match_scale(tuple(sorted(order)))
    known, beyond = [at for at, word in enumerate(order) if word in steps], []
    for at, outer in ((known[0], order[: known[0]]), (known[-1], order[known[-1] + 1 :])):
        is_end = min(steps[order[at]], len(scale) - 1 - steps[order[at]]) <= 1
        own = number_and_words(order[at])[0] or 0
        jumps = (abs((number_and_words(word)[0] or 0) - own) > len(outer) for word in outer)
        beyond += [word for word, is_far in zip(outer, jumps, strict=True) if is_end or is_far]
    return beyond


def _off_scale(cells: Cells, order: list[str]) -> Array:
    """Mask missing-value codes among words, and numbered answers outside a numbered scale."""
    if bands.sort_bands(order):
        return cells.word_numbers < 0
    is_numbered = all(number_and_words(word)[0] is not None for word in order)
    has_number = [is_numbered and number_and_words(word)[0] is not None for word in cells.words]
    return cells.may_be_codes | has_number
