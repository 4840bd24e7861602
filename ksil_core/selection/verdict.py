"""Say how many clusters there are, how sure that is, and what kind of groups they are."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ksil_core.selection.baseline import HANDFUL
from ksil_core.selection.tables import best_k, ranking

WITHIN_ERROR = 2.0  # standard errors of the difference
CLOSE = 0.01
FEW_ROWS = 40


@dataclass(frozen=True)
class Verdict:
    """What a sweep found."""

    kind: Literal["separate", "overlapping", "cloud"]
    text: str
    range_too_short: bool = False


def judge(results: pd.DataFrame, structure: pd.DataFrame, use_lcb: bool) -> Verdict:
    """Weigh CompSil's table against the evidence for structure."""
    table, scores = results.set_index("k"), ranking(results, use_lcb)
    best, gaps = best_k(scores), structure["gaps"]
    if best is None:
        return Verdict(
            "cloud", "No k could be scored: each needs more distinct rows than the data has."
        )
    few = table["sample_size"][best] < FEW_ROWS
    caution = ["With so few rows, groups and gaps are hard to tell from chance."] if few else []
    if not structure["beats_baseline"].any() and not gaps.any():
        cloud = _one_cloud(best, table["S_mM"][best], structure["bar"][best])
        return Verdict("cloud", " ".join([*caution, cloud]))
    largest = scores.index.max()
    # The most groups that gaps part from one another, which the silhouette may rank lower.
    parted = gaps.index[gaps == gaps.index - 1]
    finest = int(parted.max()) if len(parted) else None
    too_short = len(scores) > 1 and largest in (best, finest)
    sentences = [_standing(table, scores, best, at_the_end=too_short and best == largest)]
    sentences += [_borders(best, structure), *([] if best in parted else caution)]
    if finest is not None and finest > best:
        sentences.append(f"Gaps part as many as {finest} groups, so look at k = {finest} too.")
    if too_short:
        sentences.append(f"The range may be too short, since it ends at k = {largest}.")
    return Verdict("separate" if best in parted else "overlapping", " ".join(sentences), too_short)


def _one_cloud(best: int, score: float, bar: float) -> str:
    return (
        f"No k beats data without structure: the best, k = {best}, scores {score:.2f}, and such "
        f"data can reach {f'{bar:.2f}' if bar < 1 else 'as much'}. The rows form one cloud. "
        "Segments of it can still be useful, but their borders are a choice, so take the k that "
        "you can use."
    )


def _standing(table: pd.DataFrame, scores: pd.Series, best: int, at_the_end: bool) -> str:
    composite, second = table["S_mM"], best_k(scores.drop(best))
    text = f"k = {best} is best{' so far' if at_the_end else ''} (composite {composite[best]:.2f})"
    if second is not None:
        error = np.hypot(*table["se S_mM"][[best, second]])
        if np.isnan(error):
            text += f", with no error estimate to set it apart from k = {second}"
        elif composite[best] - composite[second] <= WITHIN_ERROR * error:
            text += f", but k = {second} is within error"
        elif composite[best] - composite[second] < CLOSE:
            text += f", but k = {second} is close behind"
        else:
            text += f", {'' if at_the_end else 'clearly '}ahead of k = {second}"
        text += f" ({composite[second]:.2f})"
    micro, macro = best_k(table["avg S_micro"]), best_k(table["avg S_macro"])
    return text + (
        f"; micro and macro disagree, picking {micro} and {macro}." if micro != macro else "."
    )


def _borders(best: int, structure: pd.DataFrame) -> str:
    gaps, smallest = int(structure["gaps"].fillna(0)[best]), structure["smallest"][best]
    if gaps == best - 1:
        return "These are separate groups, with a gap between all neighbours."
    if smallest <= HANDFUL:
        return "One cluster has just a handful of rows or fewer, which may be outliers."
    if gaps or (structure["gaps"].loc[:best] > 0).any():
        return "Some of these groups are separate, and some overlap."
    if structure["beats_baseline"][best]:
        return "These groups overlap: no gap parts them, but they beat data without structure."
    backed = structure.index[structure["beats_baseline"] | (structure["gaps"] > 0)]
    return f"These groups overlap as in one cloud, but structure shows at k = {backed[0]}."
