"""A run with its rows in another order, or its clusters under other numbers."""

from dataclasses import replace

import numpy as np

from ksil_core.arrays import Array, scatter_into
from ksil_core.distances.points import Points
from ksil_core.fitting.run import Run, Step
from ksil_core.ordering import numbers_by_size


def with_rows_at(run: Run, places: Array) -> Run:
    """Move each row to a place."""
    back = scatter_into(np.arange(len(places)), places, len(places), 0)
    sorted_samples: dict[int, Array] = {}  # steps mostly share one sample

    def moved(step: Step) -> Step:
        rows, order = None, back
        if step.rows is not None:
            if id(step.rows) not in sorted_samples:
                sorted_samples[id(step.rows)] = np.argsort(places[step.rows])
            order = sorted_samples[id(step.rows)]
            rows = places[step.rows[order]]
        return replace(
            step,
            moved=places[step.moved].astype(step.moved.dtype),
            rows=rows,
            silhouettes=step.silhouettes[order],
            weights=step.weights[order],
            scores=step.scores and step.scores.at(order),
        )

    return replace(run, first_labels=run.first_labels[back], steps=tuple(map(moved, run.steps)))


def by_size(run: Run, best: int, points: Points) -> Run:
    """Number the clusters from the largest down, as they are at the best step."""
    labels = run.labels_at(best)
    numbers = numbers_by_size(labels)[:-1].astype(labels.dtype)
    order = np.argsort(numbers)
    if (order == np.arange(len(order))).all():
        return run
    # A row midway between two centres goes to the first, which must stay the first.
    if (points.nearest(run.steps[best].centers[order]) != numbers[labels]).any():
        return run
    steps = tuple(
        replace(
            step,
            centers=step.centers[order],
            moved_to=numbers[step.moved_to],
            sizes=step.sizes[order],
            means=step.means[order],
            scores=step.scores
            and replace(step.scores, neighbor=numbers[step.scores.neighbor].astype(np.intp)),
        )
        for step in run.steps
    )
    return replace(run, first_labels=numbers[run.first_labels], steps=steps)
