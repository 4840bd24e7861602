"""Choose k: the largest with separate or distinct groups, or else the largest that is stable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from ksil_core.scoring.ties import USABLE_ROWS
from ksil_core.scoring.valleys import Grade
from ksil_core.selection.fixed_sample import Cut, FixedSample
from ksil_core.steps import Steps, aside, part

STANDS_OUT = 1.7  # a level's nearest centres are so much further apart than the next k's
USUAL_RANGE = range(2, 11)
WIDER_ENDS = (20, 30)
PAST_THE_FINEST = 2  # so that a chart shows the scores fall again
NO_K = "No k could be scored: each needs more unique rows than there are."

Cuts = Mapping[int, Cut]


@dataclass(frozen=True)
class Choice:
    """A k, which is None only if none could be scored, and the clear ones up to it."""

    k: int | None = None
    levels: tuple[int, ...] = ()
    has_gaps: bool = False  # at any of those
    is_last: bool = False  # whether the groups are still clear where the range ends
    below: int | None = None  # a clear k under the range, if there is none in it

    def recommended(self) -> int:
        """Return ``k``, or raise ValueError if there is none."""
        if self.k is None:
            raise ValueError(NO_K)
        return self.k


def choosing(sample: FixedSample, k_values: Sequence[int] | None = None) -> Steps[Choice]:
    """Choose among some k, by default over a range that widens by itself."""
    k_values = k_values or (yield from aside(default_range(sample)))
    if not (cuts := (yield from part(sample.cuts(k_values), 0, 2))):
        return Choice()
    if k := (yield from part(finest_level(sample, cuts), 1, 2)):
        scores = yield from aside(sample.composites(list(cuts)))
        # The silhouette errs toward too few groups, so it can be believed when it asks for more.
        higher = scores[[e for e in usable(cuts) if e > k and scores[e] > scores[k]]]
        k = (yield from sample.first_stable(higher.sort_values().index[::-1].tolist())) or k
        levels = _levels(cuts, scores, k)
        has_gaps = any(cuts[each].borders.gaps for each in levels)
        return Choice(k, levels, has_gaps, is_last=len(cuts) > 1 and k == max(cuts))
    fewer = yield from aside(sample.cuts([e for e in USUAL_RANGE if e < min(cuts)]))
    below = yield from aside(finest_level(sample, fewer))
    if below and fewer[below].borders.gaps:
        return Choice(min(cuts), below=below)
    k = yield from aside(sample.first_stable(usable(cuts)[::-1]))
    return Choice(k or max(cuts, key=lambda k: cuts[k].borders.grade))


def finest_level(sample: FixedSample, cuts: Cuts) -> Steps[int | None]:
    """Return the k with the most groups that have gaps between them, or are distinct and stable."""
    finest_first = sorted(cuts, key=lambda k: -cuts[k].borders.groups)  # then with fewest outliers
    separate = [k for k in finest_first if cuts[k].borders.grade == Grade.SEPARATE]
    for k in (k for k in finest_first if cuts[k].borders.grade >= Grade.DISTINCT):
        # Gaps in a sample say little of the fit to all rows, unless refits find them too.
        if (k in separate and sample.is_whole) or (yield from sample.first_stable([k])):
            return k
    return next(iter(separate), None)


def usable(cuts: Cuts) -> list[int]:
    """List the k at which no cluster is just a few rows."""
    return [k for k, cut in cuts.items() if cut.smallest >= USABLE_ROWS]


def _levels(cuts: Cuts, scores: pd.Series, finest: int) -> tuple[int, ...]:
    """List the clear k, without those that have divided only some of several like groups."""
    after = dict(pairwise(cuts))
    separate = [k for k in cuts if k < finest and cuts[k].borders.grade == Grade.SEPARATE]
    coarse = [k for k in separate if cuts[k].nearest >= STANDS_OUT * cuts[after[k]].nearest]
    # Scaling can bring far groups so near that only the silhouette shows their level.
    return tuple(sorted({*(coarse or [int(scores[[*separate, finest]].idxmax())]), finest}))


def default_range(sample: FixedSample) -> Steps[range]:
    """Return the usual range of k, or a longer one if the groups are still clear past its end."""
    last = USUAL_RANGE[-1]
    for end in WIDER_ENDS:
        if not (yield from part(_goes_on(sample, last, end), 0, 2)):
            break
        last = end
    if last == USUAL_RANGE[-1]:
        return USUAL_RANGE
    cuts = yield from part(sample.cuts(range(2, last + 1)), 1, 2)
    finest = yield from aside(finest_level(sample, cuts))
    return range(2, min(max((finest or 0) + PAST_THE_FINEST, USUAL_RANGE[-1]), last) + 1)


def _goes_on(sample: FixedSample, last: int, end: int) -> Steps[bool]:
    """Clusters that each hold several groups may have no gap between them, so ``end`` is tried."""
    cuts = yield from sample.cuts([last])
    if (yield from finest_level(sample, cuts)):
        return True
    if not any(cut.borders.gaps for cut in cuts.values()):
        return False
    return any(len(e.borders.gaps) >= last - 1 for e in (yield from sample.cuts([end])).values())
