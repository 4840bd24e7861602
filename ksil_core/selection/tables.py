"""The Composite Silhouette tables, from each subsample's micro and macro."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ksil_core.selection.averages import Averages

TIE = 1e-12  # scores this close differ only by rounding


def subsample_table(
    k_values: Sequence[int], trials: list[list[Averages]], eps: float
) -> pd.DataFrame:
    """Return a row for each k and subsample: micro, macro, micro's weight and the composite."""
    shape = (len(trials), len(k_values))
    micro = np.reshape([each.micro for trial in trials for each in trial], shape).T
    macro = np.reshape([each.macro for trial in trials for each in trial], shape).T
    difference = micro - macro
    widest = np.fmax.reduce(np.abs(difference), axis=1, initial=0, keepdims=True)
    weight = (1 + np.tanh(difference / (widest + eps))) / 2
    columns = {
        "k": np.repeat(k_values, len(trials)),
        "subsample": np.tile(np.arange(len(trials)), len(k_values)),
        "micro": micro.ravel(),
        "macro": macro.ravel(),
        "weight": weight.ravel(),
        "composite": (weight * micro + (1 - weight) * macro).ravel(),
    }
    return pd.DataFrame(columns)


def results_table(subsamples: pd.DataFrame, sample_rows: int, n_rows: int) -> pd.DataFrame:
    """Return the published table: a row a k, with NaN scores where k is undefined."""
    groups = subsamples.groupby("k")
    means, composite = groups.mean(), groups["composite"]
    error = composite.std() / np.sqrt(composite.count())
    columns = {
        "avg S_micro": means["micro"],
        "avg S_macro": means["macro"],
        "w_micro": means["weight"],
        "S_mM": means["composite"],
        "std S_mM": composite.std(),
        "se S_mM": error,
        "LCB S_mM": means["composite"] - error,
        "B_eff": composite.count(),
        "sample_size": sample_rows,
        "sample_fraction": sample_rows / n_rows,
    }
    return pd.DataFrame(columns).reset_index()


def best_k(scores: pd.Series) -> int | None:
    """Return the k with the highest score, the smallest on a tie, or None if all are undefined."""
    leaders = scores.index[scores >= scores.max() - TIE]
    return int(leaders.min()) if len(leaders) else None


def composite_peak(results: pd.DataFrame, use_lcb: bool) -> int | None:
    """Return the k with the highest composite, or lower bound if there is one to go by."""
    table = results.set_index("k")
    return best_k(table["LCB S_mM" if use_lcb and table["LCB S_mM"].notna().any() else "S_mM"])
