"""The k at which groups are clear, and the most segments that one cloud can be cut into."""

from collections.abc import Callable, Mapping
from itertools import pairwise

from ksil_core.scoring.discreteness import is_mostly_levels
from ksil_core.scoring.valleys import Clarity
from ksil_core.selection.cuts import Cut
from ksil_core.selection.fixed_sample import FixedSample
from ksil_core.steps import Steps, stage

STANDS_OUT = 1.7  # a level's nearest centres are so much further apart than the next k's
USABLE_SHARE, USABLE_ROWS = 0.05, 10
USUAL_RANGE = range(2, 11)
WIDER_ENDS = (20, 30)
PAST_THE_FINEST = 2  # so that a chart shows the scores fall again

Cuts = Mapping[int, Cut]


def finest_clear(sample: FixedSample, cuts: Cuts, clarity: Clarity) -> Steps[int | None]:
    """Return the finest k whose groups are parted by gaps, or are so clear and stable too."""
    finest = yield from _finest_parted(sample, cuts)
    finer = _finer(cuts, finest, lambda cut: cut.clarity >= clarity)
    return (yield from sample.first_stable(finer[::-1])) or finest


def _finest_parted(sample: FixedSample, cuts: Cuts) -> Steps[int | None]:
    """A small group must be stable too, or the fit to all rows may halve a large one instead."""
    parted = [k for k, cut in cuts.items() if cut.is_parted]
    parted.sort(key=lambda k: -cuts[k].groups)  # and then with the fewest strays
    for k in parted:
        is_small = USABLE_ROWS <= cuts[k].smallest < USABLE_SHARE * sample.points.n_rows
        if not is_small or (yield from sample.first_stable([k])):
            return k
    return next(iter(parted), None)


def next_likely(sample: FixedSample, cuts: Cuts, k: int) -> Steps[int | None]:
    """Return the next finer k that only just fails to be clear."""
    finer = _finer(cuts, k, lambda cut: cut.clarity >= Clarity.DOUBTFUL)
    return (yield from sample.first_stable(finer))


def scoring_higher(sample: FixedSample, cuts: Cuts, k: int) -> Steps[list[int]]:
    """List, among levels, the finer stable k that score higher, from the highest down.

    Spreading the ties blurs the borders there. The silhouette errs toward too few groups, so it
    can be believed when it asks for more.
    """
    if not is_mostly_levels(sample.points.X):
        return []
    scores, stable = (yield from sample.composites(list(cuts))), []
    higher = _finer(cuts, k, lambda cut: cut.groups > cut.codes.max())
    for each in sorted(higher, key=lambda each: -scores[each]):
        if scores[each] > scores[k] and (yield from sample.first_stable([each])):
            stable.append(each)
    return stable


def most_segments(sample: FixedSample, cuts: Cuts) -> Steps[int | None]:
    """Return the finest k whose clusters are all stable and big enough to use."""
    least = max(USABLE_SHARE * sample.points.n_rows, USABLE_ROWS)
    usable = _finer(cuts, None, lambda cut: cut.smallest >= least)
    return (yield from sample.first_stable(usable[::-1]))


def levels_up_to(cuts: Cuts, finest: int) -> tuple[int, ...]:
    """List the clear k, without those that have divided only some of several like groups."""
    steps = [(k, cuts[after]) for k, after in pairwise(cuts) if k < finest and cuts[k].is_parted]
    coarse = [k for k, after in steps if cuts[k].nearest >= STANDS_OUT * after.nearest]
    # Scaling can bring far groups so near that only the silhouette shows their level.
    tightest = max([*dict(steps), finest], key=lambda k: cuts[k].tightness)
    return tuple(sorted({*(coarse or [tightest]), finest}))


def default_range(sample: FixedSample) -> Steps[range]:
    """Return the usual range of k, or a longer one if the groups are still clear past its end."""
    last = USUAL_RANGE[-1]
    for end in WIDER_ENDS:
        if not (yield from stage(_goes_on(sample, last, end), 0, 0.5)):
            break
        last = end
    if last == USUAL_RANGE[-1]:
        return USUAL_RANGE
    cuts = yield from stage(sample.cuts(range(2, last + 1)), 0.5, 0.9)
    finest = yield from stage(finest_clear(sample, cuts, Clarity.DISTINCT), 0.9, 1)
    return range(2, min(max((finest or 0) + PAST_THE_FINEST, USUAL_RANGE[-1]), last) + 1)


def _goes_on(sample: FixedSample, last: int, end: int) -> Steps[bool]:
    """Clusters that each hold several groups may have no gap between them, so ``end`` is tried."""
    cuts = yield from sample.cuts([last])
    if (yield from finest_clear(sample, cuts, Clarity.APART)):
        return True
    if not any(cut.gaps for cut in cuts.values()):
        return False
    return any(cut.gaps >= last - 1 for cut in (yield from sample.cuts([end])).values())


def _finer(cuts: Cuts, than: int | None, is_wanted: Callable[[Cut], bool]) -> list[int]:
    groups = cuts[than].groups if than else 1
    return [k for k, cut in cuts.items() if cut.groups > groups and is_wanted(cut)]
