"""Say in one sentence how many clusters there are, and how sure that is."""

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Matrix, spread_rows
from ksil_core.selection.baseline import REFERENCE_ROWS
from ksil_core.selection.tables import best_k, ranking

DEVIATIONS = 3.0  # several k are tried, so one of them may be lucky
LEAST_MARGIN = 0.02  # for large data, whose baseline hardly varies
LONG_TAIL = 3.0  # skewness; an exponential distribution has 2
WITHIN_ERROR = 2.0  # standard errors of the difference


def bar(baseline: pd.DataFrame) -> pd.Series:
    """Give, by k, the score that data must exceed to count as having structure."""
    # Eight draws give a shaky deviation at any one k, so none is taken as less than the typical.
    deviation = baseline["baseline_std"].clip(lower=baseline["baseline_std"].median())
    return baseline["baseline"] + (DEVIATIONS * deviation).clip(lower=LEAST_MARGIN)


def beats_baseline(results: pd.DataFrame, baseline: pd.DataFrame) -> pd.Series:
    """Tell, by k, whether the composite is clearly above that of structureless data."""
    return results.set_index("k")["S_mM"] > bar(baseline)


def _has_a_long_tail(X: Matrix) -> bool:
    """A long tail beats the baseline too, since splitting it off scores well."""
    if sparse.issparse(X):
        return False
    rows = X[spread_rows(X.shape[0], REFERENCE_ROWS)]
    centered = rows - rows.mean(axis=0, dtype=np.float64)
    spread = centered.std(axis=0)
    skewness = ((centered / np.where(spread > 0, spread, 1)) ** 3).mean(axis=0)
    is_flag = ((rows == rows.min(axis=0)) | (rows == rows.max(axis=0))).all(axis=0)
    return bool(((np.abs(skewness) > LONG_TAIL) & ~is_flag).any())


def verdict(X: Matrix, results: pd.DataFrame, baseline: pd.DataFrame, use_lcb: bool) -> str:
    """Write the sentence."""
    table, scores = results.set_index("k"), ranking(results, use_lcb)
    best = best_k(scores)
    if best is None:
        return "No k could be scored: each needs more distinct rows than the data has."
    composite, beats = table["S_mM"], beats_baseline(results, baseline)
    if not beats.any():
        return (
            f"No k beats data without structure: the best, k = {best}, scores "
            f"{composite[best]:.2f}, and such data can reach {bar(baseline)[best]:.2f}."
        )
    clauses = [f"k = {best} is best (composite {composite[best]:.2f})"]
    second = best_k(scores.drop(best))
    if second is not None:
        error = np.hypot(*table["se S_mM"][[best, second]])
        if np.isnan(error):
            standing = f", with no error estimate to set it apart from k = {second}"
        elif composite[best] - composite[second] <= WITHIN_ERROR * error:
            standing = f", but k = {second} is within error"
        else:
            standing = f", clearly ahead of k = {second}"
        clauses[0] += f"{standing} ({composite[second]:.2f})"
    micro, macro = best_k(table["avg S_micro"]), best_k(table["avg S_macro"])
    if micro != macro:
        clauses.append(f"micro and macro disagree, picking {micro} and {macro}")
    if not beats[best]:
        clauses.append(f"it does not beat the baseline, which k = {best_k(scores[beats])} does")
    if _has_a_long_tail(X):
        clauses.append('a column has a long tail, which can pass for a cluster, so try scale="log"')
    return "; ".join(clauses) + "."
