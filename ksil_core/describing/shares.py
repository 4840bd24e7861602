"""Traits that a row either has or lacks: a category, a word, a missing value, a sparse entry."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ksil_core.arrays import Array, Matrix, count_pairs, dense, nonzero, slices, taken
from ksil_core.describing.sample import Sample
from ksil_core.describing.shortlist import LOWERED, Shortlist, is_large, is_sure
from ksil_core.describing.traits import Subject, Trait
from ksil_core.wording import percent

CELLS_A_STEP = 100_000
SIDED = 3  # a step is high if this many times as many answers lie below it as above
YES, NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0")
VAGUE = ("other", "none", "unknown", "low", "medium", "high")


@dataclass(frozen=True)
class Mark:
    """How to speak of one thing that is counted."""

    subject: Subject
    claim: str  # such as "is Gold"
    tag: str
    lacking: str  # the tag of a cluster that has it less often
    word: str = ""  # what a text and a matrix made from it would both count
    answer: str = ""  # if it is told as one, as in "70% Agree"


@dataclass(frozen=True, eq=False)
class Tally:
    """How many sampled rows of each cluster bear each mark."""

    counts: Matrix  # clusters × marks
    known: Array  # the rows of each cluster that could
    mark: Callable[[int], Mark]
    n_tests: int = 1  # for each column that it covers
    exclusive: bool = False  # one mark says it all, as a category does
    lowered: float = LOWERED


def enter_shares(shortlists: Sequence[Shortlist], tally: Tally) -> Iterator[None]:
    """Offer each cluster's most telling marks."""
    n_clusters, n_marks = tally.counts.shape
    if n_marks == 0:
        return
    total = tally.counts.T @ shortlists[0].sample.weights
    for shortlist in shortlists:
        for block in slices(n_clusters, max(CELLS_A_STEP // n_marks, 1)):
            _enter_block(shortlist, tally, total, block)
            yield


def _enter_block(shortlist: Shortlist, tally: Tally, total: Array, block: slice) -> None:
    known = tally.known[block]
    weight, n_other = (each[block] for each in shortlist.other_sizes(tally.known))
    own = dense(tally.counts[block]) / nonzero(known)[:, None]
    other = shortlist.other(tally.counts, total, block) / weight[:, None]
    rows, marks = np.nonzero(is_large(own, other))
    own, other = own[rows, marks], other[rows, marks]
    n_own = known / shortlist.sample.design_effects[block]
    sure = is_sure(own, other, n_own[rows], n_other[rows], shortlist.n_columns * tally.n_tests)
    # Between two clusters, what one lacks is what the other has.
    lowered = tally.lowered if shortlist.rivals is None else 0.99
    strengths = sure * np.where(own > other, own - other, lowered * (other - own))
    order = np.lexsort((-strengths, rows))
    place = np.arange(len(order)) - np.searchsorted(rows, rows)
    places = 1 if tally.exclusive else shortlist.places
    for at in order[(place < places) & (strengths[order] > 0)]:
        mark = tally.mark(marks[at])
        tell = partial(_tell, shortlist, mark, strengths[at], own[at], other[at])
        shortlist.enter(block.start + rows[at], strengths[at], mark.subject, tell, mark.word)


def _tell(shortlist: Shortlist, mark: Mark, strength: float, own: float, other: float) -> Trait:
    subject, (first, second) = mark.subject, (percent(round(float(e), 9)) for e in (own, other))
    answer = mark.answer if mark.answer[:1].isalpha() else f"are {mark.answer}"  # "70% are 18–24"
    brief = f"{first} {answer}" if mark.answer else f"{mark.claim} in {first}"
    if mark.answer and subject.name[-1:] not in "?:.":
        subject = replace(subject, name=f"{subject.name}:")
    tag = mark.tag if own > other else mark.lacking
    trait = subject.trait(f"{brief}, against {second}", strength, [own], [other], tag)
    return replace(trait, brief=brief) if own > other else trait


def tally_categories(
    sample: Sample, subject: Subject, codes: Array, levels: Sequence[str]
) -> Tally:
    """Count a column's values, given as codes with -1 for a missing one."""
    known = codes >= 0
    shape, weights = (len(sample.groups), len(levels)), taken(sample.row_weights, known)
    counts = count_pairs(sample.codes[known], codes[known], shape, weights)

    def mark(level: int) -> Mark:
        tags = _tags(subject.short, levels[level], len(levels))
        return Mark(
            subject, f"is {levels[level]}", *tags, answer="" if subject.short else levels[level]
        )

    n_tests = len(levels) if len(levels) > 2 else 1
    return Tally(counts, sample.count(known), mark, n_tests, exclusive=True)


def tally_steps(sample: Sample, subject: Subject, codes: Array, steps: Sequence[str]) -> Tally:
    """Count each step of a scale, and the two at either end. A wider range would hide its peak."""
    plain, last = tally_categories(sample, subject, codes, steps), len(steps) - 1
    spans = [(at, at) for at in range(len(steps))] + [(0, 1), (last - 1, last)] * (last > 2)
    each = dense(plain.counts)
    counts = np.column_stack([each[:, low : high + 1].sum(axis=1) for low, high in spans])

    def mark(at: int) -> Mark:
        low, high = spans[at]
        below, above = each[:, :low].sum(), each[:, high + 1 :].sum()
        degree = "high" if below > SIDED * above else "low" if above > SIDED * below else "mid"
        tag = subject.tag(degree, steps[high if low == 0 else low])
        return Mark(subject, "", tag, "", answer=" or ".join(steps[low : high + 1]))

    return Tally(counts, plain.known, mark, len(spans), exclusive=True, lowered=0)


def tally_answer(sample: Sample, subject: Subject, codes: Array, verb: str, answer: str) -> Tally:
    """Count the rows that gave one answer, whose code is 1."""
    tags = _tags(subject.short, answer, 3)
    mark = Mark(subject, f"{verb} {answer}", *tags, answer="" if subject.short else answer)
    return Tally(sample.count(codes == 1)[:, None], sample.count(codes >= 0), lambda _: mark)


def _tags(name: str, level: str, n_levels: int) -> tuple[str, str]:
    """Name those with and without a value, by the column too where the value alone says nothing."""
    if n_levels <= 2 and level.lower() in YES + NO:
        return (name, f"not {name}") if level.lower() in YES else (f"not {name}", name)
    speaks = len(level) > 2 and level[0].isalpha() and level.lower() not in (*VAGUE, *YES, *NO)
    tag = level if speaks else f"{name} {level}"
    return tag, f"not {tag}"


def tally_missing(sample: Sample, subject: Subject, is_missing: Array) -> Tally:
    """Count the rows that lack a value, which every other figure leaves out."""
    mark = Mark(subject, "is missing", f"no {subject.short}", f"with {subject.short}")
    return Tally(sample.count(is_missing)[:, None], sample.sizes, lambda _: mark)
