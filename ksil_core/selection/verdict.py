"""Say what kind of groups the recommended k has.

Every word is about its fit to all rows, from the tests that the findings and the cards show.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ksil_core.arrays import Array
from ksil_core.cache import Sized
from ksil_core.models import last_step
from ksil_core.parallel import Workers
from ksil_core.scoring.context import context_of
from ksil_core.scoring.ties import LEAST_ROWS, USABLE_ROWS
from ksil_core.scoring.valleys import Borders, Grade
from ksil_core.selection.clusterer_space import ClustererSpace
from ksil_core.selection.inner_gaps import with_gaps_inside
from ksil_core.selection.levels import Choice
from ksil_core.selection.resampling import ROWS_PER_CLUSTER
from ksil_core.selection.stability import STABLE, Stability, stability
from ksil_core.steps import Steps, aside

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

    def adding(self, *sentences: str) -> "Verdict":
        """Return it with more said."""
        return replace(self, text=" ".join([self.text, *sentences]))


@dataclass(frozen=True, eq=False)
class Evidence(Sized):
    """What the tests have shown of one fit to all rows."""

    model: Any
    borders: Borders
    sizes: Array
    refits: Stability | None  # None if the model cannot be refitted
    divisible: tuple[int, ...]  # the clusters that have a gap inside

    @property
    def stability(self) -> Array:
        """Each cluster's, or NaN."""
        return self.refits.clusters if self.refits else np.full(len(self.sizes), np.nan)

    @property
    def is_stable(self) -> bool:
        """Whether every cluster is."""
        return bool((self.stability >= STABLE).all())


def examining(
    space: ClustererSpace, model: Any, labels: Array, workers: Workers
) -> Steps[Evidence]:
    """Test the borders, the stability and the insides of a fit's clusters."""
    codes = np.unique(labels[space.kept], return_inverse=True)[1]
    X, sizes, last = space.points.X, np.bincount(codes), last_step(model)
    context = context_of(space.table, np.arange(len(codes)), space.points, codes, "euclidean")
    try:
        refits = yield from stability(X, codes, len(sizes), last, workers)
    except ValueError:
        refits = None
    divisible = yield from aside(with_gaps_inside(X, codes, space.spans))
    return Evidence(model, context.borders, sizes, refits, divisible)


def judging(choice: Choice, shown: Evidence, beats_baseline: Steps[bool]) -> Steps[Verdict]:
    """Put a choice into words. The slow baseline is asked only if nothing else shows groups."""
    borders, doubts, least = shown.borders, _doubts(shown), float(shown.stability.min())
    if choice.below:
        text = f"The range starts too high: k = {choice.below} has separate or distinct groups."
        nearest = f"Of those tried, k = {choice.k} is the nearest."
        return Verdict("overlapping", f"{text} {nearest}", choice.k, is_sure=False, stability=least)
    # A long tail has distinct parts too, so those alone show no structure.
    if choice.has_gaps or borders.gaps or shown.divisible or (yield from beats_baseline):
        found = _of_groups(choice, shown)
        if borders.grade == Grade.OVERLAPPING:
            doubts.insert(0, "not all its groups are distinct")
    else:
        found = _of_a_cloud(choice, shown)
    found = replace(found, stability=least)
    if doubts:
        return replace(found, is_sure=False).adding(f"This is unsure: {', and '.join(doubts)}.")
    return found


def _doubts(shown: Evidence) -> list[str]:
    borders, doubts = shown.borders, []
    if unstable := int((shown.stability < STABLE).sum()):
        doubts.append(f"{unstable} of its clusters {'is' if unstable == 1 else 'are'} unstable")
    if shown.divisible:
        doubts.append("a cluster has a gap inside")
    if borders.grade < Grade.SEPARATE and borders.n_rows < 2 * ROWS_PER_CLUSTER:
        doubts.append("among so few rows that differ, groups are hard to tell from chance")
    return doubts


def _of_a_cloud(choice: Choice, shown: Evidence) -> Verdict:
    is_usable = shown.is_stable and shown.sizes.min() >= USABLE_ROWS
    reason = "cuts it into stable segments" if is_usable else "is only a guess"
    text = f"The rows form one cloud, so no k is true. k = {choice.k} {reason}."
    return Verdict("cloud", text, choice.k)


def _of_groups(choice: Choice, shown: Evidence) -> Verdict:
    borders, ks = shown.borders, choice.levels
    overlap = "some of its groups overlap" if borders.gaps else "its groups overlap"
    distinct = "separate or distinct" if borders.gaps else "distinct"
    reason = {
        Grade.SEPARATE: "gaps lie between all its groups",
        Grade.DISTINCT: f"its groups are {distinct}{', and stable' * shown.is_stable}",
        Grade.OVERLAPPING: f"{overlap}{', but they are stable' * shown.is_stable}",
    }[borders.grade]
    text = f"k = {choice.k} is best{' so far' * choice.is_last}: {reason}."
    kind: Kind = "separate" if borders.grade == Grade.SEPARATE else "overlapping"
    found = Verdict(kind, text, choice.k, ks, range_too_short=choice.is_last)
    if len(ks) > 1:
        finer = ", and those into ".join(map(str, ks[1:]))
        found = found.adding(f"There are {ks[0]} groups, which divide into {finer}.")
    if shown.sizes.min() < LEAST_ROWS:
        found = found.adding("One cluster has just a few rows, which may be outliers.")
    return found.adding("The range may be too short.") if choice.is_last else found
