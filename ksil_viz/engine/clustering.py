"""What a clusterer returns: a partition of the rows for each iteration ("frame") of its run.

A cluster's "code" is its index in the partition's ``names``, as in pandas, with -1 for noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import Dataset, SavedClustering, SilhouetteReport
from ksil_core.arrays import Array, Matrix
from ksil_core.cache import Memo
from ksil_core.data.labels import Labeling
from ksil_core.data.matrix import GivenMatrix, read_matrix
from ksil_core.data.notes import Note
from ksil_core.data.prepared_models import copy_model, with_preparation
from ksil_core.models import last_step
from ksil_core.parallel import Workers
from ksil_core.progress import track
from ksil_core.saving.making import saved_from, strict_preparation
from ksil_core.scoring.silhouette import Method, report_of
from ksil_core.selection.splitting import Division
from ksil_core.steps import Steps
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Values
from ksil_viz.geometry.partition import Partition
from ksil_viz.geometry.thinning import drawn_rows

MAX_CLUSTERS = 1_000


@dataclass(frozen=True, eq=False)
class Origin:
    """The model that the labels came from. Subclasses cover given labels and saved centres."""

    model: Any = None
    spherical: bool = False
    own_space: Dataset | None = None  # all the rows after a Pipeline's transformers, if any
    space_in_code: str = "dataset"  # the variable in `to_code` that holds the clustered rows

    @property
    def own_labels(self) -> list[Any]:
        """Labels that a split must not reuse, even if no row has them."""
        return []

    @property
    def can_refit(self) -> bool:
        """Whether there is a model to fit again."""
        return self.model is not None

    def users_model(self, found: "Clustering", names: dict[Any, str]) -> Any:
        """Return the widget's ``model``: a copy that prepares a raw table itself."""
        model = copy_model(self.model)
        if self.own_space or model is None:
            return model
        return with_preparation(model, strict_preparation(found.rows.whole, self.spherical))

    def rows_to_refit(self, found: "Clustering", workers: Workers) -> Steps[Matrix]:
        """Return the rows as the model's last step saw them."""
        yield from ()  # a generator, since a subclass has slow work here
        scales_itself = getattr(self.model, "spherical", False)
        return found.rows.whole.X if scales_itself else found.space.X

    def saved(self, found: "Clustering", **options: Any) -> SavedClustering:
        """Return a `SavedClustering`. It stores normalisation as ``spherical``, not as a step."""
        model = self.model if self.own_space else last_step(self.model)
        base = found.unsplit
        own = {"model": model, "spherical": self.spherical, "centers": base.answer.centers}
        return saved_from(found.rows.whole, base.labels, splits=found.splits, **(own | options))


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustering:
    """The base class: partitions of ``rows.dataset.X``, of which frame ``best`` is the result."""

    rows: Rows
    origin: Origin = Origin()
    best: int = 0
    refused: tuple[bool, ...] = (False,)  # for each frame, whether K-Sil's guard rejected it
    converged: bool = True
    notes: tuple[Note, ...] = ()
    auto_values: Values = field(default_factory=dict)  # what settings of "auto" resolved to
    slots: tuple[int, ...] = ()  # each cluster's colour index, if the colours are fixed
    groups: tuple[int, ...] = ()  # after a merge, the new code of each original cluster
    divisions: tuple[Division, ...] = ()  # the user's splits that apply, in order
    division_numbers: tuple[int, ...] = ()  # those splits' numbers in the log of edits
    before_splits: "Clustering | None" = None
    baseline: "Clustering | None" = None  # the default comparison, such as plain k-means

    def partition(self, frame: int) -> Partition:
        """Return one frame's partition."""
        raise NotImplementedError

    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Compute one frame's silhouettes on all its rows, in resumable steps."""
        raise NotImplementedError

    def scored_by(self) -> tuple[GivenMatrix, Method]:
        """Return the matrix and the method that the silhouettes were computed with."""
        raise NotImplementedError

    def codes_at(self, frame: int) -> Array:
        """Return one frame's codes."""
        return self.partition(frame).codes.astype(np.intp)

    def labeling_at(self, frame: int) -> Labeling:
        """Return one frame's labels for the input's rows."""
        return read_matrix(self.rows.dataset).labeling(self.codes_at(frame))

    def report_at(self, frame: int) -> SilhouetteReport:
        """Return one frame's silhouettes on all its rows."""
        return track(self.scoring_at(frame, Workers(-1)), "auto", "Silhouettes")

    def partitions(self) -> Iterator[Partition]:
        """Yield the frames one at a time, since all of a large run's would not fit in memory."""
        return map(self.partition, range(self.n_frames))

    def rescore(self, labeling: Labeling, workers: Workers, **fields: Any) -> Steps["Scored"]:
        """Score other labels of the same rows, in the same space and by the same method."""
        fields |= {"origin": self.origin, "notes": self.notes, "auto_values": self.auto_values}
        return scored(self.rows, labeling, workers, *self.scored_by(), **fields)

    @property
    def unsplit(self) -> "Clustering":
        """The clustering from before any split."""
        return self.before_splits or self

    @property
    def splits(self) -> list[tuple[pd.Series, Array]]:
        """The ``divisions`` as `saved_from` takes them: the parts' labels, and their centres."""
        dataset, found = self.rows.dataset, []
        for each in self.divisions:
            parts = pd.Series(np.take(each.labels, each.codes), dataset.positions[each.rows])
            every = parts.convert_dtypes().reindex(range(len(dataset.input_index)))
            found.append((every, each.centers[np.argsort(each.labels)]))
        return found

    @property
    def n_frames(self) -> int:
        """The number of frames."""
        return len(self.refused)

    @cached_property
    def answer(self) -> Partition:
        """The partition of the best frame."""
        return self.partition(self.best)

    @cached_property
    def input_rows(self) -> Array:
        """The positions of its rows in the user's table."""
        return self.rows.in_input(self.rows.dataset.positions)

    @cached_property
    def drawn(self) -> Array:
        """The positions of the rows that are plotted: a sample, in a large table."""
        return drawn_rows(self.answer.codes, self.answer.all_values)

    @property
    def labels(self) -> pd.Series:
        """The best frame's labels on the input's index, missing for an unclustered row."""
        return self.align_codes(self.codes_at(self.best))

    def align_codes(self, codes: Array) -> pd.Series:
        """Put a fit's labels on the input's index. -1, for an all-zero row, becomes missing."""
        labels = self.rows.dataset.align(codes.astype(np.intp))
        return labels.convert_dtypes().mask(labels == -1) if codes.min() < 0 else labels

    @property
    def space(self) -> Dataset:
        """The whole dataset in the feature space that the model clustered in."""
        rows, origin = self.rows.all_rows, self.origin
        return origin.own_space or (rows.on_sphere() if origin.spherical else rows.dataset)

    @property
    def memo(self) -> Memo:
        """The cache for values that are computed from this clustering."""
        return self.rows.memo

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return 48 * len(self.rows.dataset.positions)  # six numbers a row


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored(Clustering):
    """One partition with its silhouettes. ``fitted`` has the labels if a model made them here."""

    report: SilhouetteReport
    matrix: GivenMatrix
    method: Method
    fitted: Array | None = None

    def partition(self, frame: int) -> Partition:
        """Return the one frame."""
        return Partition.of_report(self.report, self.rows.dataset.positions)

    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Return the stored report at once."""
        yield from ()
        return self.report

    def scored_by(self) -> tuple[GivenMatrix, Method]:
        """Return the matrix and the method that the silhouettes were computed with."""
        return self.matrix, self.method

    def labeling_at(self, frame: int) -> Labeling:
        """Return the report's labels."""
        return self.report.labeling

    @property
    def labels(self) -> pd.Series:
        """The labels as they were given, on the input's index."""
        if self.fitted is not None:
            return self.align_codes(self.fitted)
        labeling = self.report.labeling
        return pd.Series(labeling.given, labeling.index, name="cluster", copy=True)


def scored(
    rows: Rows,
    labeling: Labeling,
    workers: Workers,
    matrix: GivenMatrix | None = None,
    method: Method | None = None,
    **fields: Any,
) -> Steps[Scored]:
    """Score some labels, by default on the prepared rows, and return them as a clustering."""
    matrix, method = matrix or rows.matrix(), method or Method()
    report = yield from report_of(matrix, labeling, method, workers)
    return Scored(rows=rows, report=report, matrix=matrix, method=method, **fields)
