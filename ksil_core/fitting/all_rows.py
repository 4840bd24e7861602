"""Extend a K-Sil run that was made on a sample to all rows: first their labels, then scores."""

from dataclasses import replace

import numpy as np

from ksil_core.arrays import Array
from ksil_core.distances.pruned import pruned_sums
from ksil_core.distances.sampled import SampledScores
from ksil_core.distances.values import RowScores, centroid_scores, cluster_means, from_sums
from ksil_core.fitting.assignment import assign
from ksil_core.fitting.run import Run
from ksil_core.fitting.settings import Scoring
from ksil_core.fitting.weights import WEIGHTINGS
from ksil_core.fitting.workspace import Workspace
from ksil_core.parallel import Workers
from ksil_core.steps import Steps


def label_run(workspace: Workspace, run: Run, rows: Array) -> Steps[Run]:
    """Relabel each step of a run on the sample ``rows`` by assigning all rows to its centres."""
    first = current = workspace.assigned(run.steps[0].centers)
    steps = []
    for at, step in enumerate(run.steps):
        current = assign(workspace.points, step.centers, current) if at else first
        steps.append(replace(step, rows=rows, **current.step_fields()))
        yield (at + 1) / len(run.steps)
    return replace(run, first_labels=first.codes, steps=tuple(steps))


def score_step(
    workspace: Workspace, run: Run, at: int, scoring: Scoring, weighting: str, workers: Workers
) -> Steps[Run]:
    """Score step ``at`` on all rows, and shift the other steps' means by the same correction."""
    if run.steps[at].rows is None:  # already scored on all rows
        return run
    step, labels = run.steps[at], run.labels_at(at).astype(np.intp)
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

    # The silhouettes are also cached alone, so that they outlast the larger `RowScores`.
    key = step.centers.tobytes(), scoring
    scores, values = memo.find(("scores", *key)), memo.find(("values", *key))
    if values is None:
        scores = yield from memo.steps(("scores", *key), make)
    values = memo.get(("values", *key), lambda: scores.values)
    k, weigh = len(step.sizes), WEIGHTINGS[weighting]
    weights = weigh(values, labels, k, run.sensitivity).astype(np.float32)
    means = cluster_means(values, labels, k, points.weights)
    steps = [replace(each, means=each.means + (means - step.means)) for each in run.steps]
    steps[at] = replace(
        step, rows=None, silhouettes=values, weights=weights, means=means, scores=scores
    )
    return replace(run, steps=tuple(steps))
