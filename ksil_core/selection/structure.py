"""The baseline: what data without structure scores at each k, and whether the rows beat it."""

import pandas as pd

from ksil_core.scoring.model_labels import DEVIATIONS
from ksil_core.selection.baseline import KINDS
from ksil_core.selection.fixed_sample import FixedSample
from ksil_core.selection.sweep import Sweep
from ksil_core.selection.tables import subsample_table
from ksil_core.steps import Steps

LEAST_LEAD = 0.05  # of the baseline, which hardly varies for large data


def against_chance(sweep: Sweep, sample: FixedSample, eps: float) -> Steps[pd.DataFrame]:
    """Compare the fixed sample with a sweep's finished references, by k."""
    plan, baseline = sweep.plan, baseline_table(sweep, eps)
    beats = (yield from sample.composites(plan.k_values)) > baseline["bar"]
    cuts, share = (yield from sample.cuts(plan.k_values)), sample.points.n_rows / plan.n_rows
    gaps = pd.Series({k: len(cut.borders.gaps) for k, cut in cuts.items()}, dtype=float)
    smallest = pd.Series({k: round(cut.smallest / share) for k, cut in cuts.items()}, dtype=float)
    return baseline.assign(beats_baseline=beats, gaps=gaps, smallest=smallest)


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
        bar = (mean + margin.clip(lower=LEAST_LEAD * mean.abs())).clip(upper=1)
        kinds.append(pd.DataFrame({"baseline": mean, "baseline_std": deviation, "bar": bar}))
    harder = pd.concat(kinds).sort_values("bar", na_position="first").groupby("k").tail(1)
    return harder.reindex(pd.Index(sweep.plan.k_values, name="k"))
