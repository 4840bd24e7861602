"""Find traits (how a cluster differs) in shares of rows: of a category, word or missing value."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ksil_core.arrays import Array, Matrix, count_pairs
from ksil_core.describing.comparisons import LOWER_WEIGHT, MOST_TRAITS, Comparisons
from ksil_core.describing.traits import Column, Trait
from ksil_core.wording import percent

RATIO = 3  # a step is "high" if this many times as many answers lie below it as above
YES, NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0")
VAGUE = ("other", "none", "unknown", "low", "medium", "high")  # unclear without the column


class Wording(NamedTuple):
    """The phrases for one yes-or-no property. A tag is a phrase for a cluster's name."""

    column: Column
    claim: str  # such as "is Gold"
    tag: str
    opposite: str  # the tag of a cluster that has it less often
    answer: str = ""  # set for a survey answer, to write "70% Agree" instead of the claim


def add_shares(
    comparisons: Comparisons,
    counts: Matrix,
    known: Array,
    wording: Callable[[int], Wording],
    n_tests: int = 1,
    lower: float = LOWER_WEIGHT,
    most: int = MOST_TRAITS,
) -> None:
    """Add a candidate trait for each column of ``counts``, as a share of the ``known`` rows."""
    own, other = comparisons.shares(counts, known)
    # Against a neighbour, having less is as informative as having more, so it only loses ties.
    factors = np.where(own > other, 1, -np.where(comparisons.is_rest, lower, 0.99))
    strengths = comparisons.is_notable(own, other, known, n_tests) * factors * (own - other)

    def write(comparison: int, at: int) -> Trait:
        return _trait(wording(at), own[comparison, at], other[comparison, at])

    comparisons.add(strengths, lambda at: wording(at).column, write, most)


def as_percent(share: float) -> str:
    """Format a share, without the rounding error that weighted sums leave at exactly 0 or 1."""
    return percent(round(float(share), 9))


def _trait(wording: Wording, own: float, other: float) -> Trait:
    column, answer, brief = wording.column, wording.answer, f"{wording.claim} in {as_percent(own)}"
    if answer:  # "70% Agree", but "70% are 18–24"
        brief = f"{as_percent(own)} {'' if answer[0].isalpha() else 'are '}{answer}"
        column = column._replace(title=column.title + ":" * (column.title[-1:] not in "?:."))
    tag, shown = (wording.tag, brief) if own > other else (wording.opposite, "")
    return Trait(column, f"{brief}, against {as_percent(other)}", [own], [other], tag, shown)


def _level_counts(comparisons: Comparisons, codes: Array, n_levels: int) -> tuple[Array, Array]:
    """Count each cluster's rows at each level, and at any. A missing value has the code -1."""
    sample, shape = comparisons.sample, (len(comparisons.sizes), n_levels + 1)
    counts = count_pairs(sample.codes, codes + 1, shape, sample.weights).toarray()[:, 1:]
    return counts, counts.sum(axis=1, keepdims=True)


def add_levels(
    comparisons: Comparisons, column: Column, codes: Array, levels: Sequence[str]
) -> None:
    """Add the level of a category that differs most, as a candidate trait."""
    counts, known = _level_counts(comparisons, codes, len(levels))
    is_binary = len(levels) <= 2

    def wording(at: int) -> Wording:
        return _word_level(column, "is", levels[at], is_binary)

    add_shares(comparisons, counts, known, wording, 1 if is_binary else len(levels), most=1)


def add_scale(comparisons: Comparisons, column: Column, codes: Array, steps: Sequence[str]) -> None:
    """Add a rating scale's best step, or the two at an end. A wider range would hide its peak."""
    (each, known), last = _level_counts(comparisons, codes, len(steps)), len(steps) - 1
    spans = [(at, at) for at in range(len(steps))] + [(0, 1), (last - 1, last)] * (last > 2)
    counts = np.column_stack([each[:, low : high + 1].sum(axis=1) for low, high in spans])

    def wording(at: int) -> Wording:
        low, high = spans[at]
        below, above = each[:, :low].sum(), each[:, high + 1 :].sum()
        degree = "high" if below > RATIO * above else "low" if above > RATIO * below else "mid"
        tag = column.tag(degree, steps[high if low == 0 else low])
        return Wording(column, "", tag, "", " or ".join(steps[low : high + 1]))

    add_shares(comparisons, counts, known, wording, len(spans), lower=0, most=1)


def add_answer(
    comparisons: Comparisons, column: Column, codes: Array, verb: str, answer: str
) -> None:
    """Add the share of rows that gave one answer, whose code is 1."""
    counts, known = _level_counts(comparisons, codes, 2)
    add_shares(comparisons, counts[:, 1:], known, lambda _: _word_level(column, verb, answer))


def _word_level(column: Column, verb: str, level: str, is_binary: bool = False) -> Wording:
    """Word a level. Its tag is "Gold" if that is clear alone, and otherwise as in "plan B"."""
    name, word = column.short, level.lower()
    is_clear = len(level) > 2 and level[0].isalpha() and word not in (*VAGUE, *YES, *NO)
    tag = name if is_binary and word in YES + NO else level if is_clear else f"{name} {level}"
    tags = (f"not {tag}", tag) if is_binary and word in NO else (tag, f"not {tag}")
    return Wording(column, f"{verb} {level}", *tags, answer="" if name else level)


def add_missing(
    comparisons: Comparisons, column: Callable[[int], Column], is_missing: Array
) -> None:
    """Add each column's share of missing values, which every other statistic skips."""

    def wording(at: int) -> Wording:
        own = column(at)
        return Wording(own, "is missing", f"no {own.short}", f"with {own.short}")

    if is_missing.any():
        add_shares(comparisons, comparisons.sample.count(is_missing), comparisons.sizes, wording)
