"""Recommend one k, with the reason, and say what kind of groups there are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from ksil_core.scoring.valleys import Clarity
from ksil_core.selection import levels
from ksil_core.selection.fixed_sample import FixedSample
from ksil_core.selection.levels import Cuts
from ksil_core.selection.structure import Chance
from ksil_core.steps import Steps, stage

FEW_ROWS = 40
ONE_CLOUD = "The rows form one cloud, so no k is true."

# Slow work, which is begun only if it is needed.
AgainstChance = Callable[[], Steps[Chance]]
Peak = Callable[[], Steps[int | None]]


@dataclass(frozen=True)
class Verdict:
    """What a sweep found.

    Attributes
    ----------
    kind : {"separate", "overlapping", "cloud"}
    text : str
    best_k : int or None
        The recommendation. It is None only if no k could be scored.
    levels : tuple of int
        Each k at which the groups are clear, from coarse to fine.
    is_sure : bool
        If not, the text says so.
    range_too_short : bool
        Whether the groups are still clear at the last k.
    """

    kind: Literal["separate", "overlapping", "cloud"]
    text: str
    best_k: int | None = None
    levels: tuple[int, ...] = ()
    is_sure: bool = True
    range_too_short: bool = False

    def recommended(self) -> int:
        """Return ``best_k``, or raise ValueError if there is none."""
        if self.best_k is None:
            raise ValueError(self.text)
        return self.best_k

    def adding(self, *sentences: str) -> "Verdict":
        """Return it with more said."""
        return replace(self, text=" ".join([self.text, *sentences]))

    def doubting(self, reason: str) -> "Verdict":
        """Return it as unsure, unless it has said so already."""
        unsure = replace(self, is_sure=False)
        return unsure.adding(f"This is unsure: {reason}.") if self.is_sure else self


def judging(
    sample: FixedSample,
    k_values: tuple[int, ...],
    against_chance: AgainstChance,
    peak: Peak,
) -> Steps[Verdict]:
    """Judge each k by its borders, and against chance if those leave a doubt."""
    cuts = yield from stage(sample.cuts(k_values), 0, 0.15)
    if not cuts:
        return Verdict(
            "cloud", "No k could be scored: each needs more distinct rows than there are."
        )
    clear = yield from stage(levels.finest_clear(sample, cuts, Clarity.APART), 0.15, 0.2)
    if clear and not sample.may_feign_gaps:
        finest = yield from stage(levels.finest_clear(sample, cuts, Clarity.DISTINCT), 0.2, 0.6)
        return (yield from stage(_of_groups(sample, cuts, finest or clear, against_chance), 0.6, 1))
    chance = yield from stage(against_chance(), 0.2, 0.9)
    found = yield from stage(_beside_chance(sample, cuts, against_chance, peak), 0.9, 1)
    if chance.is_close:
        found = found.doubting("the scores lie just where those of data without structure end")
    if sample.points.n_rows < FEW_ROWS:
        found = found.doubting("among so few rows, groups are hard to tell from chance")
    return found


def _beside_chance(
    sample: FixedSample, cuts: Cuts, against_chance: AgainstChance, peak: Peak
) -> Steps[Verdict]:
    chance = yield from against_chance()
    credible = {k: cut for k, cut in cuts.items() if k in chance.credible}
    if not chance.has_structure:
        return _of_a_cloud((yield from levels.most_segments(sample, cuts)), min(cuts))
    if k := (yield from levels.finest_clear(sample, credible, Clarity.DISTINCT)):
        return (yield from _of_groups(sample, cuts, k, against_chance))
    if k := (yield from levels.most_segments(sample, cuts)):
        reason = "it gives the most segments that are stable and big enough to use"
    else:
        k, reason = (yield from peak()) or min(cuts), "it has the highest composite"
    found = Verdict("overlapping", f"k = {k} is best: {reason}.", k)
    return found.doubting("there is structure, but no k shows it as clear groups")


def _of_a_cloud(k: int | None, fewest: int) -> Verdict:
    if k is None:
        text = f"No k gives segments that are stable and big enough, so k = {fewest} is the safest."
        return Verdict("cloud", f"{ONE_CLOUD} {text}", fewest)
    text = f"k = {k} gives the most segments that are stable and big enough to use."
    return Verdict("cloud", f"{ONE_CLOUD} {text}", k)


def _of_groups(
    sample: FixedSample, cuts: Cuts, k: int, against_chance: AgainstChance
) -> Steps[Verdict]:
    if higher := (yield from levels.scoring_higher(sample, cuts, k)):
        beats = (yield from against_chance()).table["beats_baseline"]
        k = next((each for each in higher if beats[each]), k)
    cut, ks = cuts[k], levels.levels_up_to(cuts, k)
    kind: Literal["separate", "overlapping"] = "separate" if cut.is_parted else "overlapping"
    reason = "gaps lie between all its groups"
    if cut.clarity < Clarity.DISTINCT:
        reason = "its groups overlap, but they are stable and score above fewer"
    elif not cut.is_parted:
        reason = f"{'some of ' * bool(cut.gaps)}its groups overlap, but each is distinct and stable"
    is_last = len(cuts) > 1 and k == max(cuts)
    text = f"k = {k} is best{' so far' * is_last}: {reason}."
    found = Verdict(kind, text, k, ks, range_too_short=is_last)
    if len(ks) > 1:
        found = found.adding(f"There are {ks[0]} groups, {_dividing(ks[1:])}.")
    if cut.groups <= cut.codes.max():
        found = found.adding("One cluster has just a few rows, which may be outliers.")
    if is_last:
        return found.adding("The range may be too short.")
    if finer := (yield from levels.next_likely(sample, cuts, k)):
        return found.doubting(f"they may divide into {finer} that overlap")
    return found


def _dividing(ks: tuple[int, ...]) -> str:
    return "which divide into " + ", and those into ".join(map(str, ks))
