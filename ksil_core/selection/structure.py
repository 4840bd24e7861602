"""The evidence on whether there are groups at all: the baseline, and gaps between clusters."""

import numpy as np
import pandas as pd

from ksil_core.arrays import spread_rows
from ksil_core.scoring.valleys import Valleys, most_rows, spread_ties
from ksil_core.selection.baseline import KINDS
from ksil_core.selection.sweep import Sweep
from ksil_core.selection.tables import subsample_table

DEVIATIONS = 3.0  # several k are tried, so one of them may be lucky
LEAST_MARGIN = 0.02  # for large data, whose baseline hardly varies
GAP_SUBSAMPLES = 3


def structure_table(sweep: Sweep, eps: float) -> pd.DataFrame:
    """Give a row a k of a finished sweep: its baseline, whether it beats that, and its gaps."""
    baseline = baseline_table(sweep, eps)
    scores = subsample_table(sweep.plan.k_values, sweep.subsamples, eps)
    beats = scores.groupby("k")["composite"].mean() > baseline["bar"]
    return baseline.assign(beats_baseline=beats).join(_gaps(sweep))


def baseline_table(sweep: Sweep, eps: float) -> pd.DataFrame:
    """Give, by k, the composite of the harder reference to beat, and the ``bar`` to clear."""
    # Small data is not subsampled, so its own luck does not average out.
    deviations = DEVIATIONS + (sweep.plan.sample_rows == sweep.plan.n_rows)
    kinds = []
    for at in range(len(KINDS)):
        trials = sweep.references[at :: len(KINDS)]
        scores = subsample_table(sweep.plan.k_values, trials, eps).groupby("k")["composite"]
        mean, deviation = scores.mean(), scores.std()
        # So few draws give a shaky deviation at any one k, so none is taken as less than typical.
        margin = deviations * deviation.clip(lower=deviation.dropna().median()).fillna(0)
        bar = (mean + margin.clip(lower=LEAST_MARGIN)).clip(upper=1)
        kinds.append(pd.DataFrame({"baseline": mean, "baseline_std": deviation, "bar": bar}))
    harder = pd.concat(kinds).sort_values("bar", na_position="first").groupby("k").tail(1)
    return harder.reindex(pd.Index(sweep.plan.k_values, name="k"))


def _gaps(sweep: Sweep) -> pd.DataFrame:
    """Give, by k, how many of the k - 1 borders between neighbours are gaps, and the least size."""
    plan, lines = sweep.plan, []
    for number, trial in enumerate(sweep.subsamples[:GAP_SUBSAMPLES]):
        few = spread_rows(plan.sample_rows, most_rows(sweep.data.X))
        X = spread_ties(sweep.data.X[plan.rows_of(number)[few]])
        for k, codes in zip(plan.k_values, trial.labels, strict=True):
            if codes is not None:
                valleys = Valleys(X, codes[few], int(codes.max()) + 1)
                gaps = sum(valleys.is_gap(*pair) for pair in valleys.neighbours())
                smallest = np.bincount(codes).min() * plan.n_rows / plan.sample_rows
                lines.append((k, gaps, round(smallest)))
    table = pd.DataFrame(lines, columns=["k", "gaps", "smallest"], dtype=float)
    typical = table.groupby("k").quantile(0.5, interpolation="lower")
    return typical.reindex(pd.Index(plan.k_values, name="k"))
