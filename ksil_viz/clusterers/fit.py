"""Fit K-Sil and wrap it as a `Clustering`. A frame is one iteration of the best start's run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import clone

from ksil_core import KSil, SilhouetteReport, checks
from ksil_core.arrays import Array, scatter_into
from ksil_core.data.matrix import GivenMatrix
from ksil_core.data.notes import Note
from ksil_core.fitting import all_rows
from ksil_core.fitting.estimators import fit_workspace, fits_in_steps, is_canonical, to_input_order
from ksil_core.fitting.run import Run, Step
from ksil_core.fitting.settings import Scoring, read_settings
from ksil_core.fitting.workspace import Workspace
from ksil_core.ordering import largest_first
from ksil_core.parallel import Workers
from ksil_core.scoring.silhouette import Method, report_of
from ksil_core.steps import Steps, silent
from ksil_viz import codegen
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Clustering, Origin
from ksil_viz.engine.parts import Code
from ksil_viz.engine.result import Result
from ksil_viz.engine.rows import Rows
from ksil_viz.geometry.partition import Partition

ESTIMATES = {True: "estimated by the centroid formula", "sampled": "estimated by sampling"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(Clustering):
    """A fitted model with all its iterations, of which a large model's ``history_`` keeps less."""

    run: Run
    workspace: Workspace
    scoring: Scoring  # how the best frame was scored on all rows

    @property
    def is_held_by_guard(self) -> bool:
        """Whether the guard against degenerate clusters refused the run or a top-scoring frame."""
        scores = self.origin.model.history_.to_frame()["objective"].to_numpy()
        return bool(self.run.restart or (scores[list(self.refused)] > scores[self.best]).any())

    def partition(self, frame: int) -> Partition:
        """Return the labels, silhouettes and centroids of one iteration."""
        return self._partition(self.run.steps[frame], self.run.labels_at(frame))

    def codes_at(self, frame: int) -> Array:
        """Return each row's cluster number in one frame, including rows of weight 0."""
        codes, centers = super().codes_at(frame), self.run.steps[frame].centers
        return self.workspace.with_weightless(codes, centers)

    def partitions(self) -> Iterator[Partition]:
        """Yield every frame's partition, replaying the label changes in order."""
        return (self._partition(step, labels) for step, labels in self.run.replay())

    @cached()
    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Score a frame just as the fit scored its best one."""
        matrix, method = self.scored_by()
        method = replace(method, centers=self.run.steps[frame].centers)
        labeling, known = self.labeling_at(frame), self.run.steps[frame].scores
        return (yield from report_of(matrix, labeling, method, workers, known))

    def scored_by(self) -> tuple[GivenMatrix, Method]:
        """Return the matrix and the silhouette method that the fit scored with."""
        method = Method("euclidean", self.scoring.approximation, self.scoring.seed)
        return self.rows.matrix(self.origin.spherical), method

    def _partition(self, step: Step, labels: Array) -> Partition:
        n_rows, scored = len(self.rows.dataset.positions), step.rows
        estimate = ESTIMATES.get(self.scoring.approximation)
        if scored is not None:
            estimate = f"this iteration is scored on a sample of {len(scored):,} rows"
        caveats = [Note("estimate", (), estimate)] if estimate else []
        if step.refilled:
            caveats.append(Note("refilled", (), "an empty cluster took a far row"))
        if step.restarted:
            caveats.append(Note("restarted", (), "restarted from converged k-means"))
        if (kept := self.workspace.usable) is not None:
            labels = scatter_into(labels, kept, n_rows, -1)
            scored = kept if scored is None else kept[scored]
            n_weightless = len(self.workspace.weightless)
            n_zero = n_rows - len(kept) - n_weightless
            lost = {"all-zero rows": n_zero, "rows of weight 0": n_weightless}
            caveats += [Note("zero", (), f"{n:,} {what} left out") for what, n in lost.items() if n]
        totals, weights = step.sizes, self.rows.dataset.sample_weight
        if weights is not None:  # shifted by 1, so that the label -1 lands in a dropped bin
            totals = np.bincount(labels.astype(np.intp) + 1, weights, len(totals) + 1)[1:]
        return Partition(
            names=pd.RangeIndex(len(step.sizes)),
            codes=labels,
            values=step.silhouettes,
            sizes=step.sizes,
            totals=totals,
            means=step.means,
            metric="euclidean, on the unit sphere" if self.origin.spherical else "euclidean",
            caveats=tuple(caveats),
            scored=scored,
            weights=step.weights,
            centers=step.centers,
        )


def fit_ksil(rows: Rows, model: KSil, by_size: bool, workers: Workers) -> Steps[Fit]:
    """Fit a KSil, tuning a sensitivity of "auto". ``by_size`` makes cluster 0 the largest."""
    if rows.sample_index is not None:  # a preview's sample: adapt the parameters to its size
        least = model.min_cluster_size
        share = least / len(rows.whole.positions) if checks.is_integer(least) else least
        exact = {} if model.approximation is True else {"approximation": False}
        model.set_params(min_cluster_size=share, sample_size=-1, **exact)
    if not checks.is_word(model.sensitivity, "auto"):
        return (yield from _fit(rows, model, by_size, workers))
    yield from _fit(rows, model, by_size, workers)
    best = clone(model).set_params(sensitivity=model.sensitivity_)
    return (yield from silent(_fit(rows, best, by_size, workers)))


def _fit(rows: Rows, model: KSil, by_size: bool, workers: Workers) -> Steps[Fit]:
    workspace = rows.workspace(model.spherical, fits_in_steps(model) and is_canonical(model))
    if fits_in_steps(model):
        steps = fit_workspace(workspace, model, workers, rows.whole.preparation, by_size)
        run, given = yield from steps
    else:
        weights = rows.dataset.sample_weight
        fit_params = {} if weights is None else {"sample_weight": weights}
        run = given = model.fit(rows.dataset.X, **fit_params).history_.run
    best, n_rows = model.history_.best_iteration, workspace.points.n_rows
    # With `sample_size` the fit scored only a sample, so choose how to score all rows.
    unsampled = read_settings(
        model.get_params() | {"sample_size": -1}, workspace.points.X, model.spherical
    )
    on_all = replace(unsampled.scoring, balanced_sample=False)
    notes = []
    sample = next((len(step.rows) for step in run.steps if step.rows is not None), n_rows)
    if sample < n_rows:
        text = f"The centroids moved on a sample of {sample:,} rows; the result is scored on all."
        notes.append(Note("sampled", (), text))
    if run.steps[best].rows is not None:
        scoring = all_rows.score_step(workspace, run, best, on_all, model.weighting, workers)
        run = yield from silent(scoring)
        given = to_input_order(run, workspace)
    return Fit(
        rows=rows,
        origin=Origin(model, model.spherical),
        best=best,
        notes=tuple(notes),
        run=given,
        workspace=workspace,
        refused=model.history_.refused,
        converged=run.converged,
        scoring=on_all,
    )


def fit_code(result: Result, model: KSil, by_size: bool) -> Code:
    """Write the code that fits a model to ``dataset``, and aligns its labels with the table."""
    weights = "" if result.dataset.row_weights is None else ", sample_weight=dataset.sample_weight"
    labels = f"model.fit_predict(dataset.X{weights})"
    if by_size and not is_canonical(model):
        yield codegen.import_of(largest_first)
        labels = f"largest_first({labels}{weights})"
    yield codegen.import_of(type(model))
    yield codegen.call(type(model).__name__, *codegen.changed_params(model), target="model")
    yield f"labels = dataset.align({labels})"
    yield from zero_rows_code(result)


def zero_rows_code(result: Result) -> Code:
    """Write the line that masks the labels of all-zero rows, if there are any."""
    line = "labels = labels.convert_dtypes().mask(labels == -1)  # all-zero rows"
    found = result.found.unsplit
    return [line] if found.codes_at(found.best).min() < 0 else []
