"""Explain in words whether K-Sil or k-means scored higher from the same start, and why."""

from typing import NamedTuple

import numpy as np

from ksil_core.fitting.guard import LEAST_EXPLAINED, LEAST_SIZE
from ksil_core.fitting.run import Run
from ksil_core.fitting.settings import Goal
from ksil_core.scoring.diagnosis import match_labels, moved_mask
from ksil_core.wording import count, percent

MARGIN = 0.02  # a smaller difference in the objective counts as a tie
BORDERLINE = 0.25  # a silhouette under this is a row near a border
QUESTION = f"Which method will end with the higher objective, by more than {MARGIN}?"
GUESSES = ("k-means", "K-Sil", "About equal")


class Side(NamedTuple):
    """One method's run, its best iteration, and whether the guard refused each iteration."""

    run: Run
    best: int
    refused: tuple[bool, ...]


class Outcome(NamedTuple):
    """The index of the right one of `GUESSES`, a verdict, and its reasons."""

    right: int
    verdict: str
    reasons: str


def outcome(ksil: Side, kmeans: Side, alpha: float) -> Outcome:
    """Compare the two methods' best iterations. ``alpha`` is micro's share of the objective."""
    scores, plain = (side.run.objective(Goal(alpha, min_rows=1)) for side in (ksil, kmeans))
    score, against, top = scores[ksil.best], plain[kmeans.best], int(scores.argmax())
    summary = f"K-Sil returns {score:.3f}, and k-means {against:.3f}."
    if restart := ksil.run.restart:
        verdict = "The guard steps in."
        reasons = [
            "It refused every iteration from this start, so at iteration "
            f"{restart} K-Sil begins again where k-means ends.",
            summary,
        ]
    elif ksil.refused[top] and scores[top] > score + MARGIN:
        price = _objections(ksil, top, kmeans) or "it fits the rows worse than k-means does"
        verdict = "The guard steps in."
        reasons = [
            f"At iteration {top} K-Sil reaches {scores[top]:.3f}, but {price}.",
            f"The guard refuses that iteration, and marks it with a cross. {summary}",
        ]
    elif score > against + MARGIN and (price := _objections(ksil, ksil.best, kmeans)):
        verdict = "K-Sil scores higher, at a price."
        reasons = [f"It returns {score:.3f} against {against:.3f}, but {price}."]
    else:
        first, second = (side.run.labels_at(side.best) for side in (ksil, kmeans))
        differing = int(moved_mask(first, second, match_labels(first, second)).sum())
        verdict = _verdict(score - against, differing)
        ending = f"they differ on {count(differing, 'row')}" if differing else "no row differs"
        reasons = [summary, _weighting_note(ksil), f"In the end {ending}."]
    if f"{plain[-1]:.3f}" != f"{against:.3f}":
        reasons.append(
            f"(k-means is at its best in iteration {kmeans.best}, and ends at {plain[-1]:.3f}.)"
        )
    right = 2 if abs(score - against) <= MARGIN else int(score > against)  # an index into GUESSES
    if right == 2 and f"{score:.3f}" != f"{against:.3f}":
        reasons.append(f"Scores within {MARGIN} count as about equal.")
    return Outcome(right, verdict, " ".join(filter(None, reasons)))


def _verdict(gain: float, differing: int) -> str:
    if abs(gain) > MARGIN:
        return "K-Sil wins." if gain > 0 else "k-means wins."
    return "Nearly a tie." if differing else "A tie."


def _objections(ksil: Side, iteration: int, kmeans: Side) -> str:
    """Name the guard's objections to an iteration: a tiny cluster, or a worse fit than k-means."""
    step, plain = ksil.run.steps[iteration], kmeans.run.steps[-1]
    faults = []
    if step.sizes.min() < LEAST_SIZE * plain.sizes.min():
        faults.append(
            f"it splits off a cluster of {count(step.sizes.min(), 'row')}, where the smallest of "
            f"k-means has {plain.sizes.min():,}"
        )
    if step.explained < LEAST_EXPLAINED * plain.explained:
        faults.append(
            f"its rows lie further from their centres (the clusters explain {step.explained:.1%} "
            f"of the spread, against {plain.explained:.1%})"
        )
    return ", and ".join(faults)


def _weighting_note(ksil: Side) -> str:
    """Say how much weight K-Sil gives the rows near a border in the first iteration."""
    if ksil.run.sensitivity == 0:
        return "At sensitivity 0 all rows weigh the same, so the two take the same steps."
    first = ksil.run.steps[0]
    if first.rows is not None:  # these would be only a sample's figures
        return ""
    is_border, weights = first.silhouettes < BORDERLINE, first.weights.astype(np.float64)
    if not is_border.any():
        return "From the start, every row sits well in its cluster."
    share, pull = is_border.mean(), weights[is_border].sum() / weights.sum()
    if pull > 0.8 * share:  # so slight a difference explains nothing
        return ""
    return (
        f"At the start, {percent(share)} of the rows have a silhouette under {BORDERLINE}. "
        f"k-means lets them pull like any other, while K-Sil gives them "
        f"{percent(pull)} of the weight."
    )
