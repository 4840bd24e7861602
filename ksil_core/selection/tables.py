"""The Composite Silhouette tables, from scored trials."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ksil_core.selection.trial import Trial

TIE = 1e-12


def subsample_table(k_values: Sequence[int], trials: Sequence[Trial], eps: float) -> pd.DataFrame:
    """Return a row for each k and subsample: micro, macro, micro's weight and the composite."""
    shape = (len(trials), len(k_values))
    micro = np.reshape([trial.micro for trial in trials], shape).T
    macro = np.reshape([trial.macro for trial in trials], shape).T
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


def ranking(results: pd.DataFrame, use_lcb: bool) -> pd.Series:
    """Return the score that chooses k, by k. With one subsample there is no bound to go by."""
    table = results.set_index("k")
    return table["LCB S_mM" if use_lcb and table["LCB S_mM"].notna().any() else "S_mM"]
