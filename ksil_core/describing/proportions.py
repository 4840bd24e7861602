"""Traits that a row either has or lacks: a category, a word, a missing value, a sparse entry."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ksil_core.arrays import Array, Matrix, count_pairs
from ksil_core.describing.comparisons import LOWER_WEIGHT, MOST_TRAITS, Comparisons
from ksil_core.describing.traits import Column, Trait
from ksil_core.wording import percent

SIDED = 3  # a step is high if this many times as many answers lie below it as above
YES, NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0")
VAGUE = ("other", "none", "unknown", "low", "medium", "high")  # no name without their column's


class Wording(NamedTuple):
    """How to write about one thing that is counted."""

    column: Column
    claim: str  # such as "is Gold"
    tag: str
    opposite: str  # the tag of a cluster that has it less often
    answer: str = ""  # if it is written as one, as in "70% Agree"


def add_shares(
    comparisons: Comparisons,
    counts: Matrix,
    known: Array,
    wording: Callable[[int], Wording],
    n_tests: int = 1,
    lacking: float = LOWER_WEIGHT,
    most: int = MOST_TRAITS,
) -> None:
    """Offer each column of ``counts``, which has a line a cluster, as a share of ``known`` rows."""
    own, other = comparisons.shares(counts, known)
    # Between two clusters, what one lacks is what the other has, so it only loses a tie.
    factors = np.where(own > other, 1, -np.where(comparisons.is_rest, lacking, 0.99))
    strengths = comparisons.is_notable(own, other, known, n_tests) * factors * (own - other)

    def write(comparison: int, at: int) -> Trait:
        return _trait(wording(at), own[comparison, at], other[comparison, at])

    comparisons.add(strengths, lambda at: wording(at).column, write, most)


def as_percent(share: float) -> str:
    """Write a share, without the trace that weighted sums leave where it is exactly 0 or 1."""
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
    """Offer a category's most telling level."""
    counts, known = _level_counts(comparisons, codes, len(levels))
    is_binary = len(levels) <= 2

    def wording(at: int) -> Wording:
        return _of_level(column, "is", levels[at], is_binary)

    add_shares(comparisons, counts, known, wording, 1 if is_binary else len(levels), most=1)


def add_scale(comparisons: Comparisons, column: Column, codes: Array, steps: Sequence[str]) -> None:
    """Offer one step of a scale, or the two at an end. A wider range would hide its peak."""
    (each, known), last = _level_counts(comparisons, codes, len(steps)), len(steps) - 1
    spans = [(at, at) for at in range(len(steps))] + [(0, 1), (last - 1, last)] * (last > 2)
    counts = np.column_stack([each[:, low : high + 1].sum(axis=1) for low, high in spans])

    def wording(at: int) -> Wording:
        low, high = spans[at]
        below, above = each[:, :low].sum(), each[:, high + 1 :].sum()
        degree = "high" if below > SIDED * above else "low" if above > SIDED * below else "mid"
        tag = column.tag(degree, steps[high if low == 0 else low])
        return Wording(column, "", tag, "", " or ".join(steps[low : high + 1]))

    add_shares(comparisons, counts, known, wording, len(spans), lacking=0, most=1)


def add_answer(
    comparisons: Comparisons, column: Column, codes: Array, verb: str, answer: str
) -> None:
    """Offer the share of rows that gave one answer, whose code is 1."""
    counts, known = _level_counts(comparisons, codes, 2)
    add_shares(comparisons, counts[:, 1:], known, lambda _: _of_level(column, verb, answer))


def _of_level(column: Column, verb: str, level: str, is_binary: bool = False) -> Wording:
    """Tag by the level alone if it speaks for itself, and else by its column too."""
    name, word = column.short, level.lower()
    speaks = len(level) > 2 and level[0].isalpha() and word not in (*VAGUE, *YES, *NO)
    tag = name if is_binary and word in YES + NO else level if speaks else f"{name} {level}"
    tags = (f"not {tag}", tag) if is_binary and word in NO else (tag, f"not {tag}")
    return Wording(column, f"{verb} {level}", *tags, answer="" if name else level)


def add_missing(
    comparisons: Comparisons, column: Callable[[int], Column], is_missing: Array
) -> None:
    """Offer each column's share of missing values, which every other figure leaves out."""

    def wording(at: int) -> Wording:
        own = column(at)
        return Wording(own, "is missing", f"no {own.short}", f"with {own.short}")

    if is_missing.any():
        add_shares(comparisons, comparisons.sample.count(is_missing), comparisons.sizes, wording)
