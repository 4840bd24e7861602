"""Carry a run that was made on a sample over to all rows."""

import math
from dataclasses import replace

import numpy as np

from ksil_core.arrays import Array, code_type
from ksil_core.distances.centroid import centroid_scores
from ksil_core.distances.points import Points
from ksil_core.distances.pruned import pruned_sums
from ksil_core.distances.sampled import SampledScores
from ksil_core.distances.values import RowScores, cluster_means, from_sums
from ksil_core.fitting.guard import Explained
from ksil_core.fitting.run import Run
from ksil_core.fitting.settings import Goal, Scoring
from ksil_core.fitting.starts import assign
from ksil_core.fitting.weights import WEIGHTINGS
from ksil_core.fitting.workspace import Workspace
from ksil_core.parallel import Workers
from ksil_core.steps import Steps

MOST_TRIED = 8


def best_allowed(points: Points, path: Run, goal: Goal) -> Steps[float]:
    """Return the best objective among the steps that all rows allow, trying the likeliest few."""
    objective = path.objective(goal)
    ranked = np.argsort(-objective, kind="stable").tolist()
    spread = ranked[: MOST_TRIED // 2] + ranked[:: len(ranked) // (MOST_TRIED // 2) + 1]
    for at in sorted({*spread, path.restart}, key=ranked.index):
        labels, sizes, refilled = assign(points, path.steps[at].centers)
        explained = Explained(points, labels, sizes).share(sizes) if goal.guard_rows else 1
        if goal.allows(sizes, explained, refilled):
            return float(objective[at])
        yield 0.5
    return -math.inf


def lifted(workspace: Workspace, path: Run, rows: Array) -> Steps[Run]:
    """Return a run on the sample ``rows`` with all rows' labels and the true sizes at each step."""

    def make() -> Steps[Run]:
        points, steps = workspace.points, []
        first, sizes, _ = assign(points, path.steps[0].centers)
        previous, explained, dtype = first, Explained(points, first, sizes), code_type(len(sizes))
        for at, step in enumerate(path.steps):
            labels, sizes, refilled = assign(points, step.centers)
            moved = np.flatnonzero(labels != previous)
            explained.move(moved, previous[moved], labels[moved])
            step = replace(
                step, moved=moved.astype(np.uint32), moved_to=labels[moved].astype(dtype)
            )
            share, previous = explained.share(sizes), labels
            steps.append(replace(step, rows=rows, sizes=sizes, explained=share, refilled=refilled))
            yield (at + 1) / len(path.steps)
        return replace(path, first_labels=first.astype(dtype), steps=tuple(steps))

    return workspace.memo.steps(("lifted", path), make)


def scored(
    workspace: Workspace, whole: Run, at: int, scoring: Scoring, weighting: str, workers: Workers
) -> Steps[Run]:
    """Score one step on all rows. The other steps' means shift with it, sharing its error."""
    if whole.steps[at].rows is None:  # it has been already
        return whole
    step, labels = whole.steps[at], whole.labels_at(at).astype(np.intp)
    points, memo = workspace.points, workspace.memo

    def make() -> Steps[RowScores]:
        if scoring.approximation is True:
            return centroid_scores(points, labels, step.sizes, step.centers)
        if scoring.approximation is False:
            sums = yield from pruned_sums(points, labels, step.sizes, workers)
            return from_sums(sums, labels, step.sizes)
        sampled = memo.get(("sampled", scoring.seed), lambda: SampledScores(points, scoring.seed))
        yield 0
        return (yield from sampled.scores(labels, step.sizes, workers))

    # The values are kept apart, so that they outlast the rest, which takes more room.
    key = step.centers.tobytes(), scoring
    scores, values = memo.find(("scores", *key)), memo.find(("values", *key))
    if values is None:
        scores = yield from memo.steps(("scores", *key), make)
    values = memo.get(("values", *key), lambda: scores.values)
    k, weigh = len(step.sizes), WEIGHTINGS[weighting]
    weights = weigh(values, labels, k, whole.sensitivity).astype(np.float32)
    means = cluster_means(values, labels, k)
    steps = [replace(each, means=each.means + (means - step.means)) for each in whole.steps]
    steps[at] = replace(
        step, rows=None, silhouettes=values, weights=weights, means=means, scores=scores
    )
    return replace(whole, steps=tuple(steps))
