"""The evidence on whether there are groups at all: the baseline, and gaps between clusters."""

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy
from scipy import sparse

from ksil_core.arrays import spread_rows
from ksil_core.scoring.discreteness import is_mostly_absent, spread_ties
from ksil_core.scoring.valleys import Valleys, most_rows
from ksil_core.selection.baseline import KINDS
from ksil_core.selection.sweep import Sweep
from ksil_core.selection.tables import subsample_table
from ksil_core.selection.trial import Trial

DEVIATIONS = 3.0  # several k are tried, so one of them may be lucky
LEAST_MARGIN = 0.02  # for large data, whose baseline hardly varies
LEAST_LEAD = 0.5  # of the baseline, if that is less: among thousands of words all scores are tiny
GAP_SUBSAMPLES = 3


def structure_table(sweep: Sweep, eps: float) -> pd.DataFrame:
    """Return for each k of a finished sweep its baseline, whether it beats that, and its gaps."""
    baseline = baseline_table(sweep, eps)
    scores = subsample_table(sweep.plan.k_values, sweep.subsamples, eps)
    beats = scores.groupby("k")["composite"].mean() > baseline["bar"]
    plan, X = sweep.plan, sweep.data.X
    borders = _borders(sweep, sweep.subsamples[:GAP_SUBSAMPLES], 0)
    gaps = borders.quantile(0.5, interpolation="lower").reindex(baseline.index)
    # One word can part the texts that have it from those that do not, in random texts too.
    if gaps["gaps"].any() and is_mostly_absent(X[plan.rows_of(0)[: most_rows(X)]]):
        is_rare = sparse.issparse(X) and not (
            _borders(sweep, sweep.references, plan.num_samples)["gaps"].max().any()
        )
        gaps["gaps"] *= beats | is_rare
    return baseline.assign(beats_baseline=beats).join(gaps)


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


def _borders(sweep: Sweep, trials: list[Trial], first: int) -> DataFrameGroupBy:
    """Return, by k, how many of the k - 1 borders of neighbours are gaps, and the least size."""
    plan, lines = sweep.plan, []
    for number, trial in enumerate(trials, first):
        rows = plan.subsample(sweep.data, number).points.X
        few = spread_rows(rows.shape[0], most_rows(rows))
        X = spread_ties(rows[few])
        for k, codes in zip(plan.k_values, trial.labels, strict=True):
            if codes is not None:
                valleys = Valleys(X, codes[few], int(codes.max()) + 1)
                gaps = sum(valleys.is_gap(*pair) for pair in valleys.neighbours())
                smallest = np.bincount(codes).min() * plan.n_rows / len(codes)
                lines.append((k, gaps, round(smallest)))
    return pd.DataFrame(lines, columns=["k", "gaps", "smallest"], dtype=float).groupby("k")
