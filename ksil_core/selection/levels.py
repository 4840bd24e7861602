"""Choose k: the largest with separate or distinct groups, or else the largest that is stable.

Such a k is a *level*. Groups that lie within groups give several, from coarse to fine.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from ksil_core.scoring.ties import USABLE_ROWS
from ksil_core.scoring.valleys import Grade
from ksil_core.selection.fixed_sample import FixedSample, Partition
from ksil_core.steps import Steps, phase, silent

STANDS_OUT = 1.7  # a coarse level's nearest centres are this many times as far as the next k's
USUAL_RANGE = range(2, 11)
WIDER_ENDS = (20, 30)
PAST_THE_FINEST = 2  # so that a chart shows the scores fall again
NO_K = "No k could be scored: each needs more unique rows than there are."

ByK = Mapping[int, Partition]


@dataclass(frozen=True)
class Choice:
    """The recommended k, which is None only if none could be scored, and the levels up to it."""

    k: int | None = None
    levels: tuple[int, ...] = ()
    has_gaps: bool = False  # at any level
    is_last: bool = False  # whether the range ends at the finest level
    below: int | None = None  # a level under the range, if there is none in it

    def recommended(self) -> int:
        """Return ``k``, or raise ValueError if there is none."""
        if self.k is None:
            raise ValueError(NO_K)
        return self.k


def choose_k(sample: FixedSample, k_values: Sequence[int] | None = None) -> Steps[Choice]:
    """Choose among some k, by default over the `default_range`."""
    k_values = k_values or (yield from silent(default_range(sample)))
    if not (fits := (yield from phase(sample.partitions(k_values), 0, 2))):
        return Choice()
    if k := (yield from phase(_finest_level(sample, fits), 1, 2)):
        scores = yield from silent(sample.composites(list(fits)))
        # The silhouette errs toward too few groups, so it can be believed when it asks for more.
        higher = scores[[e for e in usable_ks(fits) if e > k and scores[e] > scores[k]]]
        k = (yield from sample.first_stable(higher.sort_values().index[::-1].tolist())) or k
        levels = _levels(fits, scores, k)
        has_gaps = any(fits[each].borders.gaps for each in levels)
        return Choice(k, levels, has_gaps, is_last=len(fits) > 1 and k == max(fits))
    fewer = yield from silent(sample.partitions([e for e in USUAL_RANGE if e < min(fits)]))
    below = yield from silent(_finest_level(sample, fewer))
    if below and fewer[below].borders.gaps:
        return Choice(min(fits), below=below)
    k = yield from silent(sample.first_stable(usable_ks(fits)[::-1]))
    return Choice(k or max(fits, key=lambda k: fits[k].borders.grade))


def _finest_level(sample: FixedSample, fits: ByK) -> Steps[int | None]:
    """Return the k with the most groups that are separate, or are distinct and stable."""
    finest_first = sorted(fits, key=lambda k: -fits[k].borders.groups)  # then with fewest outliers
    separate = [k for k in finest_first if fits[k].borders.grade == Grade.SEPARATE]
    for k in (k for k in finest_first if fits[k].borders.grade >= Grade.DISTINCT):
        # Gaps in a sample say little of the fit to all rows, unless refits find them too.
        if (k in separate and sample.has_all_rows) or (yield from sample.first_stable([k])):
            return k
    return next(iter(separate), None)


def usable_ks(fits: ByK) -> list[int]:
    """List the k at which no cluster is just a few rows."""
    return [k for k, fit in fits.items() if fit.smallest >= USABLE_ROWS]


def _levels(fits: ByK, scores: pd.Series, finest: int) -> tuple[int, ...]:
    """List the levels. A k that divides only some of several similar groups is none."""
    after = dict(pairwise(fits))
    separate = [k for k in fits if k < finest and fits[k].borders.grade == Grade.SEPARATE]
    coarse = [k for k in separate if fits[k].nearest >= STANDS_OUT * fits[after[k]].nearest]
    # Scaling can bring far groups so near that only the silhouette shows their level.
    return tuple(sorted({*(coarse or [int(scores[[*separate, finest]].idxmax())]), finest}))


def default_range(sample: FixedSample) -> Steps[range]:
    """Return the usual range of k, or a longer one if there are levels past its end."""
    last = USUAL_RANGE[-1]
    for end in WIDER_ENDS:
        if not (yield from phase(_may_have_more(sample, last, end), 0, 2)):
            break
        last = end
    if last == USUAL_RANGE[-1]:
        return USUAL_RANGE
    fits = yield from phase(sample.partitions(range(2, last + 1)), 1, 2)
    finest = yield from silent(_finest_level(sample, fits))
    return range(2, min(max((finest or 0) + PAST_THE_FINEST, USUAL_RANGE[-1]), last) + 1)


def _may_have_more(sample: FixedSample, last: int, end: int) -> Steps[bool]:
    """Tell whether there may be more than ``last`` groups."""
    fits = yield from sample.partitions([last])
    if (yield from _finest_level(sample, fits)):
        return True
    if not any(fit.borders.gaps for fit in fits.values()):
        return False
    # Clusters that each hold several groups may have no gap between them, so `end` is tried too.
    finer = yield from sample.partitions([end])
    return any(len(fit.borders.gaps) >= last - 1 for fit in finer.values())
