"""Put the recommended k into words: what kind of groups it has, and any doubts.

The verdict describes the fit to all rows, by the tests that the findings and the cards show too.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ksil_core.arrays import Array
from ksil_core.cache import HasNbytes
from ksil_core.models import last_step
from ksil_core.parallel import Workers
from ksil_core.scoring.context import context_of, dominant_column
from ksil_core.scoring.ties import LEAST_ROWS, USABLE_ROWS
from ksil_core.scoring.valleys import Borders, Grade
from ksil_core.selection.baseline import REFERENCES
from ksil_core.selection.clusterer_space import ClustererSpace
from ksil_core.selection.criteria import baseline_table
from ksil_core.selection.fixed_sample import FixedSample
from ksil_core.selection.inner_gaps import find_inner_gaps
from ksil_core.selection.levels import NO_K, Choice, usable_ks
from ksil_core.selection.resampling import ROWS_PER_CLUSTER
from ksil_core.selection.stability import STABLE, Stability, stability
from ksil_core.selection.sweep import Sweep
from ksil_core.steps import Steps, phase, silent
from ksil_core.wording import dominance_text

Kind = Literal["separate", "overlapping", "cloud"]


@dataclass(frozen=True)
class Verdict:
    """What a sweep found.

    Attributes
    ----------
    kind : {"separate", "overlapping", "cloud"}
        Groups are "overlapping" here unless all are separate, so also if they are distinct.
    text : str
    best_k : int or None
        The recommendation. It is None only if no k could be scored.
    levels : tuple of int
        Each k at which the groups are separate or distinct, from coarse to fine.
    is_sure : bool
        If not, the text says so.
    range_too_short : bool
        Whether the groups are still separate or distinct at the last k.
    stability : float or None
        That of the least stable cluster at ``best_k``.
    """

    kind: Kind
    text: str
    best_k: int | None = None
    levels: tuple[int, ...] = ()
    is_sure: bool = True
    range_too_short: bool = False
    stability: float | None = None


@dataclass(frozen=True, eq=False)
class Evidence(HasNbytes):
    """What the tests have shown of one fit to all rows."""

    model: Any
    borders: Borders
    sizes: Array
    refits: Stability | None  # None if the model cannot be refitted
    divisible: tuple[int, ...]  # the clusters that have a gap inside

    @property
    def stability(self) -> Array:
        """Each cluster's stability, or NaN if it is unknown."""
        return self.refits.clusters if self.refits else np.full(len(self.sizes), np.nan)

    @property
    def is_stable(self) -> bool:
        """Whether every cluster is stable."""
        return bool((self.stability >= STABLE).all())


def examine_fit(space: ClustererSpace, fit: tuple[Any, Array], workers: Workers) -> Steps[Evidence]:
    """Test the borders, the stability and the insides of a fitted model's clusters."""
    model, labels = fit
    codes = np.unique(labels[space.kept], return_inverse=True)[1]
    X, sizes, last = space.points.X, np.bincount(codes), last_step(model)
    context = context_of(space.table, np.arange(len(codes)), space.points, codes, "euclidean")
    try:
        refits = yield from stability(X, codes, len(sizes), last, workers)
    except ValueError:
        refits = None
    divisible = yield from silent(find_inner_gaps(X, codes, space.spans))
    return Evidence(model, context.borders, sizes, refits, divisible)


def judge_k(
    space: ClustererSpace, sweep: Sweep, choice: Choice, shown: Evidence | None, workers: Workers
) -> Steps[Verdict]:
    """Word a choice of k, given the evidence on its fit to all rows, if that could be made."""
    if choice.k is None or shown is None:
        return Verdict("cloud", NO_K)
    k, borders, least = choice.k, shown.borders, float(shown.stability.min())
    causes = _causes(space)
    if choice.below:
        text = f"The range starts too high: k = {choice.below} has separate or distinct groups."
        text = " ".join([text, f"Of those tried, k = {k} is the nearest.", *causes])
        return Verdict("overlapping", text, k, is_sure=False, stability=least)
    # A long tail has distinct parts too, so only a gap spares the slow test against the baseline.
    has_gap = choice.has_gaps or borders.gaps or shown.divisible
    has_groups = bool(has_gap) or (yield from _beats_baseline(space.fixed_sample, sweep, workers))
    doubts = _doubts(shown, has_groups)
    remarks = [f"This is unsure: {', and '.join(doubts)}.", *causes] if doubts else causes
    if has_groups:
        text = " ".join([*_of_groups(choice, shown), *remarks])
        kind: Kind = "separate" if borders.grade == Grade.SEPARATE else "overlapping"
        return Verdict(kind, text, k, choice.levels, not doubts, choice.is_last, least)
    is_usable = shown.is_stable and shown.sizes.min() >= USABLE_ROWS
    reason = "cuts it into stable segments" if is_usable else "is only a guess"
    text = " ".join([f"The rows form one cloud, so no k is true. k = {k} {reason}.", *remarks])
    return Verdict("cloud", text, k, is_sure=not doubts, stability=least)


def _beats_baseline(sample: FixedSample, sweep: Sweep, workers: Workers) -> Steps[bool]:
    """Tell whether most k, or a stable k, beat every kind of reference. One k may do so by luck."""
    scores, kinds = (yield from silent(sample.composites(sweep.plan.k_values))), list(REFERENCES)
    for at, kind in enumerate(kinds):  # once the rows lose to one kind, the next is not drawn
        yield from phase(sweep.steps(workers, [kind]), at, len(kinds))
        ahead = scores.index[scores > baseline_table(sweep, kinds[: at + 1])["bar"]]
        ks = usable_ks((yield from silent(sample.partitions(ahead.tolist()))))
        if 2 * len(ks) <= len(scores) and not (yield from silent(sample.first_stable(ks))):
            return False
    return True


def _causes(space: ClustererSpace) -> list[str]:
    """Name the columns that may be deciding k: one that dominates, or unrelated ones."""
    dominant, dataset = dominant_column(space.table, space.points), space.table.dataset
    unrelated = [e.text for e in dataset.record if e.kind == "unrelated"] if dataset else []
    return [dominance_text(*dominant), *unrelated] if dominant else unrelated


def _doubts(shown: Evidence, has_groups: bool) -> list[str]:
    borders, doubts = shown.borders, []
    if has_groups and borders.grade == Grade.OVERLAPPING:
        doubts.append("not all its groups are distinct")
    if unstable := int((shown.stability < STABLE).sum()):
        doubts.append(f"{unstable} of its clusters {'is' if unstable == 1 else 'are'} unstable")
    if shown.divisible:
        doubts.append("a cluster has a gap inside")
    if borders.grade < Grade.SEPARATE and borders.n_rows < 2 * ROWS_PER_CLUSTER:
        doubts.append("among so few rows that differ, groups are hard to tell from chance")
    return doubts


def _of_groups(choice: Choice, shown: Evidence) -> Iterator[str]:
    """Yield the sentences that describe the groups."""
    borders, ks = shown.borders, choice.levels
    overlap = "some of its groups overlap" if borders.gaps else "its groups overlap"
    distinct = "separate or distinct" if borders.gaps else "distinct"
    reason = {
        Grade.SEPARATE: "gaps lie between all its groups",
        Grade.DISTINCT: f"its groups are {distinct}{', and stable' * shown.is_stable}",
        Grade.OVERLAPPING: f"{overlap}{', but they are stable' * shown.is_stable}",
    }[borders.grade]
    yield f"k = {choice.k} is best{' so far' * choice.is_last}: {reason}."
    if len(ks) > 1:
        finer = ", and those into ".join(map(str, ks[1:]))
        yield f"There are {ks[0]} groups, which divide into {finer}."
    if shown.sizes.min() < LEAST_ROWS:
        yield "One cluster has just a few rows, which may be outliers."
    if choice.is_last:
        yield "The range may be too short."
