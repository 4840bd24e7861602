"""What a study found for some rows: one partition, or the frames of a run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import SilhouetteReport
from ksil_core.arrays import Array
from ksil_core.data.labels import Labeling
from ksil_core.data.matrix import GivenMatrix, read_matrix
from ksil_core.data.notes import Note
from ksil_core.parallel import Workers
from ksil_core.progress import tracked
from ksil_core.scoring.silhouette import Method, scoring
from ksil_core.steps import Steps
from ksil_viz.geometry.partition import Partition
from ksil_viz.geometry.thinning import drawn_rows
from ksil_viz.study.setting import Values
from ksil_viz.study.table import Rows

MAX_CLUSTERS = 1_000


def check_cluster_count(count: int) -> None:
    """Refuse more clusters than a widget can draw."""
    if count > MAX_CLUSTERS:
        raise ValueError(
            f"{count:,} clusters are past a widget's limit of {MAX_CLUSTERS:,}. "
            "silhouette() takes more."
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustering:
    """Frame ``best`` is the answer. Partitions are of the rows of ``rows.dataset.X``."""

    rows: Rows
    model: Any = None
    best: int = 0
    n_frames: int = 1
    refused: tuple[bool, ...] = (False,)  # by the guard, for each frame
    converged: bool = True
    notes: tuple[Note, ...] = ()
    decided: Values = field(default_factory=dict)  # what a setting of "auto" turned out to be

    def partition(self, frame: int) -> Partition:
        """Give one frame."""
        raise NotImplementedError

    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Work out one frame's silhouettes on all its rows."""
        raise NotImplementedError

    def scoring_of(self, labeling: Labeling, workers: Workers) -> Steps[SilhouetteReport]:
        """Score other labels of its rows, just as its own were."""
        raise NotImplementedError

    def labeling_at(self, frame: int) -> Labeling:
        """Give one frame's labels for the input's rows."""
        return read_matrix(self.rows.dataset).labeling(self.partition(frame).codes.astype(int))

    def report_at(self, frame: int) -> SilhouetteReport:
        """Give one frame's silhouettes on all its rows."""
        return tracked(self.scoring_at(frame, Workers(-1)), "auto", "Silhouettes")

    def partitions(self) -> Iterator[Partition]:
        """Yield the frames one at a time, since all of a large run's would not fit."""
        return map(self.partition, range(self.n_frames))

    @cached_property
    def answer(self) -> Partition:
        """The best frame."""
        return self.partition(self.best)

    @cached_property
    def drawn(self) -> Array:
        """The rows to draw."""
        return drawn_rows(self.answer.codes, self.answer.all_values)

    @property
    def labels(self) -> pd.Series:
        """The answer on the input's index, missing for a row that is not placed."""
        return self.lined_up(self.answer.codes)

    def lined_up(self, codes: Array) -> pd.Series:
        """Put a fit's labels on the input's index. Its -1 is for a row without a direction."""
        labels = self.rows.dataset.align(codes.astype(np.intp))
        return labels.convert_dtypes().mask(labels == -1) if codes.min() < 0 else labels

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return 48 * len(self.rows.dataset.positions)


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored(Clustering):
    """Labels from anywhere, with their report. ``fitted`` are a model's own, if it made them."""

    report: SilhouetteReport
    space: GivenMatrix  # the rows as they were scored
    method: Method
    fitted: Array | None = None

    def partition(self, frame: int) -> Partition:
        """Give the one frame."""
        return Partition.of_report(self.report, self.rows.dataset.positions)

    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Give the report, which takes no step."""
        yield from ()
        return self.report

    def scoring_of(self, labeling: Labeling, workers: Workers) -> Steps[SilhouetteReport]:
        """Score other labels in the same space."""
        return scoring(self.space, labeling, self.method, workers)

    def labeling_at(self, frame: int) -> Labeling:
        """Give the report's labels."""
        return self.report.labeling

    @property
    def labels(self) -> pd.Series:
        """The labels as they were given, on the input's index."""
        if self.fitted is not None:
            return self.lined_up(self.fitted)
        labeling = self.report.labeling
        return pd.Series(labeling.given, labeling.index, name="cluster", copy=True)


def scored(
    rows: Rows,
    space: GivenMatrix,
    labeling: Labeling,
    method: Method,
    workers: Workers,
    **more: Any,
) -> Steps[Scored]:
    """Score some labels, and give them as a clustering."""
    report = yield from scoring(space, labeling, method, workers)
    return Scored(rows=rows, report=report, space=space, method=method, **more)
