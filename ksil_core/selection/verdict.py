"""Say in one sentence how many clusters there are, and how sure that is."""

import numpy as np
import pandas as pd

from ksil_core.selection.tables import best_k, ranking

DEVIATIONS = 3.0  # several k are tried, so one of them may be lucky
LEAST_MARGIN = 0.02  # for large data, whose baseline hardly varies
WITHIN_ERROR = 2.0  # standard errors of the difference


def bar(baseline: pd.DataFrame) -> pd.Series:
    """Give, by k, the score that data must exceed to count as having structure."""
    # Eight draws give a shaky deviation at any one k, so none is taken as less than the typical.
    deviation = baseline["baseline_std"].clip(lower=baseline["baseline_std"].median())
    return baseline["baseline"] + (DEVIATIONS * deviation).clip(lower=LEAST_MARGIN)


def beats_baseline(results: pd.DataFrame, baseline: pd.DataFrame) -> pd.Series:
    """Tell, by k, whether the composite is clearly above that of structureless data."""
    return results.set_index("k")["S_mM"] > bar(baseline)


def verdict(results: pd.DataFrame, baseline: pd.DataFrame, use_lcb: bool) -> str:
    """Write the sentence."""
    table, scores = results.set_index("k"), ranking(results, use_lcb)
    best = best_k(scores)
    if best is None:
        return "No k could be scored: each needs more distinct rows than the data has."
    composite, beats = table["S_mM"], beats_baseline(results, baseline)
    if not beats.any():
        return (
            f"No k beats data without structure: the best, k = {best}, scores "
            f"{composite[best]:.2f} against a baseline of {baseline['baseline'][best]:.2f}."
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
    return "; ".join(clauses) + "."
