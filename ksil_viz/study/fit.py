"""A K-Sil fit as a clustering, whose frames are the steps of the winning run."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from ksil_core import KSil, SilhouetteReport, checks
from ksil_core.arrays import Array, scatter_into
from ksil_core.cache import Memo
from ksil_core.data.labels import Labeling
from ksil_core.data.notes import Note
from ksil_core.fitting import all_rows
from ksil_core.fitting.estimators import as_given, fitting
from ksil_core.fitting.run import Run, Step
from ksil_core.fitting.settings import Scoring
from ksil_core.fitting.workspace import Workspace
from ksil_core.parallel import Workers
from ksil_core.scoring.silhouette import Method, scoring
from ksil_core.steps import Steps, stage
from ksil_viz.geometry.partition import Partition
from ksil_viz.study.clustering import Clustering
from ksil_viz.study.table import Rows

ESTIMATES = {True: "estimated by the centroid formula", "sampled": "estimated by sampling"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(Clustering):
    """A fitted model with its whole run, which a large model's history would have thinned."""

    run: Run
    scoring: Scoring  # of the best frame, on all rows
    kept: Array | None  # the rows that have a direction, if some have none
    reports: Memo = field(default_factory=Memo)

    def partition(self, frame: int) -> Partition:
        """Give one frame."""
        return self._partition(self.run.steps[frame], self.run.labels_at(frame))

    def partitions(self) -> Iterator[Partition]:
        """Yield the frames, each from the one before."""
        return (self._partition(step, labels) for step, labels in self.run.replay())

    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Score a frame just as the fit scored its best one."""

        def make() -> Steps[SilhouetteReport]:
            return self.scoring_of(self.labeling_at(frame), workers, self.run.steps[frame].centers)

        return self.reports.steps(frame, make)

    def scoring_of(
        self, labeling: Labeling, workers: Workers, centers: Array | None = None
    ) -> Steps[SilhouetteReport]:
        """Score some labels in the fit's space, and by its method."""
        method = Method("euclidean", self.scoring.approximation, self.scoring.seed, centers=centers)
        return scoring(self.rows.space(self.model.spherical), labeling, method, workers)

    def _partition(self, step: Step, labels: Array) -> Partition:
        n_rows, scored = len(self.rows.dataset.positions), step.rows
        estimate = ESTIMATES.get(self.scoring.approximation)
        if scored is not None:
            estimate = f"this frame is scored on a sample of {len(scored):,} rows"
        caveats = [Note("estimate", (), estimate)] if estimate else []
        if step.refilled:
            caveats.append(Note("refilled", (), "an empty cluster took a far row"))
        if self.kept is not None:
            labels = scatter_into(labels, self.kept, n_rows, -1)
            scored = self.kept if scored is None else self.kept[scored]
            caveats.append(Note("zero", (), f"{n_rows - len(self.kept):,} all-zero rows left out"))
        return Partition(
            names=pd.RangeIndex(len(step.sizes)),
            codes=labels,
            values=step.silhouettes,
            sizes=step.sizes,
            means=step.means,
            metric="euclidean, on the unit sphere" if self.model.spherical else "euclidean",
            caveats=tuple(caveats),
            scored=scored,
            weights=step.weights,
            centers=step.centers,
        )


def fit(
    rows: Rows, workspace: Workspace, model: KSil, workers: Workers, numbered: bool
) -> Steps[Fit]:
    """Fit a model to some rows, whose workspace is given."""
    if type(model).fit is KSil.fit:
        run, given = yield from stage(
            fitting(workspace, model, workers, rows.whole.preparation, numbered), 0, 0.95
        )
    else:
        run = given = model.fit(rows.dataset.X).history_.run
        workspace = rows.workspace(model.spherical, canonical=False)
    best, n_rows = model.history_.best_iteration, workspace.points.n_rows
    approximation = checks.approximation_for(model.approximation, n_rows)
    on_all = Scoring(approximation, None, False, checks.seed_from(model.random_state))
    notes = []
    if sample := next((len(step.rows) for step in run.steps if step.rows is not None), 0):
        text = f"The centroids moved on a sample of {sample:,} rows; the result is scored on all."
        notes.append(Note("sampled", (), text))
    if run.steps[best].rows is not None:
        run = yield from stage(
            all_rows.scored(workspace, run, best, on_all, model.weighting, workers), 0.95, 1
        )
        given = as_given(run, workspace)
    if model.n_init == 1 and model.sensitivity_search_["start"].max() > 0:
        text = (
            "The guard refused every frame from this start, so the run begins where k-means ends."
        )
        notes.append(Note("guard", (), text))
    return Fit(
        rows=rows,
        model=model,
        best=best,
        n_frames=len(run.steps),
        notes=tuple(notes),
        run=given,
        refused=model.history_.refused,
        converged=run.converged,
        scoring=on_all,
        kept=workspace.directed,
    )
