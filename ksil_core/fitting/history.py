"""`History`, the public record of a fit's winning run, and the reordering of a run for it."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core import checks
from ksil_core.arrays import Array, dense, frozen, scatter_into, spaced_rows
from ksil_core.distances.points import Points
from ksil_core.fitting.run import Run, Step
from ksil_core.fitting.settings import Goal
from ksil_core.ordering import ranks_by_size

KEPT_VALUES = 6_000_000  # rows × iterations; 24 MB for a large fit


@dataclass(frozen=True, eq=False)
class Frame:
    """One iteration of a run: a partition with its silhouettes.

    Attributes
    ----------
    centers : ndarray of shape (n_clusters, n_features)
        The centres that produced it.
    labels : ndarray
        Each row's cluster.
    silhouettes, weights : ndarray
        Each row's silhouette, and its weight in the next centre update, with 1 for the heaviest
        row of a cluster. NaN for a row outside ``sample_size``, or not kept by a large `History`.
    """

    centers: Array
    labels: Array
    silhouettes: Array
    weights: Array


class History:
    """The iterations of a fit's winning run.

    After a fit on samples, or past six million rows × iterations, all but the best iteration keep
    silhouettes and weights for a sample of the rows only. Labels and centres are complete.

    Attributes
    ----------
    centers : ndarray of shape (iterations, n_clusters, n_features)
        The centres in each iteration. Iteration 0 is the start.
    best_iteration : int
        The iteration that the fit returned.
    """

    def __init__(self, run: Run, goal: Goal, best: int, kept: Array | None, n_input: int) -> None:
        self.best_iteration = best
        run = replace(run, steps=tuple(replace(step, scores=None) for step in run.steps))
        self._run = _compact(_subsample(run, best))
        self._goal, self._n_input = goal, n_input
        self._kept = kept

    @property
    def centers(self) -> Array:
        """The centres in each iteration."""
        return frozen(np.stack([dense(step.centers) for step in self._run.steps]))

    @property
    def refused(self) -> tuple[bool, ...]:
        """Whether the guard refused each iteration."""
        return tuple(self._goal.refuses(step.sizes, step.explained) for step in self._run.steps)

    @property
    def run(self) -> Run:
        """The internal record of the run, with dense centres."""
        steps = tuple(replace(step, centers=dense(step.centers)) for step in self._run.steps)
        return replace(self._run, steps=steps)

    def __len__(self) -> int:
        return len(self._run.steps)

    def frame(self, t: int) -> Frame:
        """Return one iteration.

        Parameters
        ----------
        t : int
            0 is the start and -1 the last.
        """
        if not checks.is_integer(t) or not -len(self) <= t < len(self):
            raise IndexError(f"The run has iterations 0 to {len(self) - 1}; got {t!r}.")
        step, labels = self._run.steps[t], self._run.labels_at(t % len(self))

        def to_input_rows(values: Array, rows: Array | None, fill: float) -> Array:
            for places, length in ((rows, len(labels)), (self._kept, self._n_input)):
                if places is not None:
                    values = scatter_into(values, places, length, fill)
            return frozen(values)

        return Frame(
            centers=frozen(dense(step.centers)),
            labels=to_input_rows(labels.astype(np.intp), None, -1),
            silhouettes=to_input_rows(step.silhouettes.astype(np.float64), step.rows, np.nan),
            weights=to_input_rows(step.weights.astype(np.float64), step.rows, np.nan),
        )

    def to_frame(self) -> pd.DataFrame:
        """Tabulate the run.

        Returns
        -------
        DataFrame
            One row per iteration: ``micro``, ``macro``, ``objective``, ``shift`` (how far the
            centres then moved, on average), ``moved`` (rows that changed cluster to reach it),
            ``explained`` (the share of the variance between clusters) and ``refused`` (by the
            guard).
        """
        columns = {
            "micro": self._run.micro,
            "macro": self._run.macro,
            "objective": self._run.objective(self._goal),
            "shift": [step.shift for step in self._run.steps],
            "moved": [len(step.moved) for step in self._run.steps],
            "explained": [step.explained for step in self._run.steps],
            "refused": self.refused,
        }
        return pd.DataFrame(columns).rename_axis("iteration")

    def __repr__(self) -> str:
        return f"History({len(self)} iterations, best {self.best_iteration})"


def _subsample(run: Run, best: int) -> Run:
    most = KEPT_VALUES // len(run.steps)
    if len(run.steps[best - 1].weights) <= most:
        return run
    picked_from = cache(lambda n_scored: spaced_rows(n_scored, most).astype(np.uint32))

    def thin(step: Step) -> Step:
        picked = picked_from(len(step.weights))
        rows = picked if step.rows is None else step.rows[picked]
        values, weights = step.silhouettes[picked], step.weights[picked]
        return replace(step, rows=rows, silhouettes=values, weights=weights)

    steps = tuple(step if at == best else thin(step) for at, step in enumerate(run.steps))
    return replace(run, steps=steps)


def _compact(run: Run) -> Run:
    """Store the centres as sparse matrices if they are mostly zeros, as those of texts are."""
    if np.count_nonzero(run.steps[0].centers) > run.steps[0].centers.size / 2:
        return run
    steps = tuple(replace(step, centers=sparse.csr_array(step.centers)) for step in run.steps)
    return replace(run, steps=steps)


def reorder_rows(run: Run, places: Array) -> Run:
    """Reorder a run's rows, so that row i comes at ``places[i]``."""
    back = scatter_into(np.arange(len(places)), places, len(places), 0)
    sorted_samples: dict[int, Array] = {}  # steps mostly share one sample

    def reorder(step: Step) -> Step:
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

    return replace(run, first_labels=run.first_labels[back], steps=tuple(map(reorder, run.steps)))


def number_by_size(run: Run, best: int, points: Points) -> Run:
    """Number the clusters from the largest down, as they are at the best step."""
    labels = run.labels_at(best)
    numbers = ranks_by_size(labels, points.weights)[:-1].astype(labels.dtype)
    order = np.argsort(numbers)
    if (order == np.arange(len(order))).all():
        return run
    # A row midway between two centres goes to the first, which must stay the first.
    if (points.nearest(run.steps[best].centers[order]) != numbers[labels]).any():
        return run

    def renumbered(step: Step) -> Step:
        if (scores := step.scores) is not None:
            scores = replace(scores, neighbor=numbers[scores.neighbor].astype(np.intp))
        step = replace(step, centers=step.centers[order], moved_to=numbers[step.moved_to])
        step = replace(step, sizes=step.sizes[order], totals=step.totals[order])
        return replace(step, means=step.means[order], scores=scores)

    steps = tuple(map(renumbered, run.steps))
    return replace(run, first_labels=numbers[run.first_labels], steps=steps)
