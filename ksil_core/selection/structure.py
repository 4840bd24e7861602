"""The evidence on whether there are groups at all: the baseline, and gaps between clusters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.scoring.discreteness import spread_ties
from ksil_core.selection.baseline import KINDS
from ksil_core.selection.cuts import cut_of
from ksil_core.selection.fixed_sample import FixedSample
from ksil_core.selection.sweep import Sweep
from ksil_core.selection.tables import subsample_table
from ksil_core.steps import Steps

DEVIATIONS = 3.0  # several k are tried, so one of them may be lucky
LEAST_MARGIN = 0.02  # for large data, whose baseline hardly varies
LEAST_LEAD = 0.5  # of the baseline, if that is less: among thousands of words all scores are tiny
CLOSE = 0.15  # of the margin, to either side of the bar
LASTING = 3  # real structure stays as k grows, so it shows at so many k; luck does not


@dataclass(frozen=True, eq=False)
class Chance:
    """How the data compares with data without structure.

    Attributes
    ----------
    table : DataFrame
        By k: the baseline, the ``bar`` and whether it is cleared, ``gaps`` and ``smallest``.
    credible : list of int
        The k whose borders mean what they seem to.
    has_structure, is_close : bool
        Whether there are groups, and whether the scores only just decide that.
    """

    table: pd.DataFrame
    credible: list[int]
    has_structure: bool
    is_close: bool


def against_chance(sweep: Sweep, sample: FixedSample, eps: float) -> Steps[Chance]:
    """Compare the fixed sample with a sweep's finished references."""
    plan, baseline = sweep.plan, baseline_table(sweep, eps)
    lead = (yield from sample.composites(plan.k_values)) - baseline["bar"]
    error = CLOSE * (baseline["bar"] - baseline["baseline"])
    beats, cuts = lead > 0, (yield from sample.cuts(plan.k_values))
    is_credible = not sample.may_feign_gaps or (
        sparse.issparse(sweep.data.X) and not (yield from _references_have_gaps(sweep))
    )
    credible = [k for k in cuts if is_credible or beats[k]]
    share = sample.points.n_rows / plan.n_rows
    gaps = pd.Series({k: cut.gaps * (k in credible) for k, cut in cuts.items()}, dtype=float)
    smallest = pd.Series({k: round(cut.smallest / share) for k, cut in cuts.items()}, dtype=float)
    has_gaps = np.count_nonzero(gaps) >= LASTING or any(cuts[k].is_parted for k in credible)
    passes = []
    for least in (-error, 0, error):
        passes.append(has_gaps or (yield from _is_no_luck(sample, lead.index[lead > least])))
    return Chance(
        table=baseline.assign(beats_baseline=beats, gaps=gaps, smallest=smallest),
        credible=credible,
        has_structure=bool(passes[1]),
        is_close=passes[0] != passes[2],
    )


def _is_no_luck(sample: FixedSample, leading: pd.Index) -> Steps[bool]:
    """One fit may by luck score well, but refits then find other clusters."""
    return len(leading) >= LASTING or (yield from sample.first_stable(leading)) is not None


def baseline_table(sweep: Sweep, eps: float) -> pd.DataFrame:
    """Return, by k, the composite of the harder reference, and the ``bar`` to clear."""
    # Small data is not subsampled, so its own luck does not average out.
    deviations = DEVIATIONS + (sweep.plan.sample_rows == sweep.plan.n_rows)
    kinds = []
    for at in range(len(KINDS)):
        trials = sweep.references[at :: len(KINDS)]
        scores = subsample_table(sweep.plan.k_values, trials, eps).groupby("k")["composite"]
        mean, deviation = scores.mean(), scores.std()
        # So few draws give a shaky deviation at any one k, so none is taken as less than typical.
        margin = deviations * deviation.clip(lower=deviation.dropna().median()).fillna(0)
        least = (LEAST_LEAD * mean.abs()).clip(upper=LEAST_MARGIN)
        bar = (mean + margin.clip(lower=least)).clip(upper=1)
        kinds.append(pd.DataFrame({"baseline": mean, "baseline_std": deviation, "bar": bar}))
    harder = pd.concat(kinds).sort_values("bar", na_position="first").groupby("k").tail(1)
    return harder.reindex(pd.Index(sweep.plan.k_values, name="k"))


def _references_have_gaps(sweep: Sweep) -> Steps[bool]:
    plan = sweep.plan
    for number, trial in enumerate(sweep.references, plan.num_samples):
        X = spread_ties(plan.subsample(sweep.data, number).points.X)
        if any(codes is not None and cut_of(X, codes).gaps for codes in trial.labels):
            return True
        yield 1
    return False
