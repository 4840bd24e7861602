"""What a study found for some rows: one partition, or the frames of a run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import SilhouetteReport
from ksil_core.arrays import Array
from ksil_core.data.notes import Note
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
    notes: tuple[Note, ...] = ()
    decided: Values = field(default_factory=dict)  # what a setting of "auto" turned out to be

    def partition(self, frame: int) -> Partition:
        """Give one frame."""
        raise NotImplementedError

    def report_at(self, frame: int) -> SilhouetteReport:
        """Give one frame's silhouettes on all its rows."""
        raise NotImplementedError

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
        """The answer on the input's index, missing for a row that was dropped."""
        return self.rows.dataset.align(self.answer.codes.astype(np.intp))

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return 48 * len(self.rows.dataset.positions)


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored(Clustering):
    """Labels from anywhere, with their report. ``fitted`` are a model's own, if it made them."""

    report: SilhouetteReport
    fitted: Array | None = None

    def partition(self, frame: int) -> Partition:
        """Give the one frame."""
        return Partition.of_report(self.report, self.rows.dataset.positions)

    def report_at(self, frame: int) -> SilhouetteReport:
        """Give the report."""
        return self.report

    @property
    def labels(self) -> pd.Series:
        """The labels as they were given, on the input's index."""
        if self.fitted is not None:
            return self.rows.dataset.align(self.fitted)
        labeling = self.report.labeling
        return pd.Series(labeling.given, labeling.index, name="cluster", copy=True)
