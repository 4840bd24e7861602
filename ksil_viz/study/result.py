"""The one result, and the view of it. All that is read, drawn or saved is a function of the two."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ksil_core import Dataset, SilhouetteReport
from ksil_core.arrays import NO_ROWS, Array
from ksil_core.data.notes import Note
from ksil_core.data.sources import table_of
from ksil_core.scoring.diagnosis import overlap
from ksil_core.scoring.findings import Finding
from ksil_viz.geometry import palette
from ksil_viz.geometry.partition import Partition
from ksil_viz.geometry.projection import Projection
from ksil_viz.study.account import Account, Steadiness
from ksil_viz.study.clustering import Clustering
from ksil_viz.study.table import Rows

if TYPE_CHECKING:
    from ksil_viz.study.study import Study


class Stage(IntEnum):
    """How far the work on some settings has got. Each stage has all that the earlier ones have."""

    PREVIEW = 0
    FINAL = 1
    MAPPED = 2  # a slow map is in
    DESCRIBED = 3
    EXTENDED = 4  # the extras are complete
    TESTED = 5  # each cluster's stability is known


@dataclass(frozen=True, eq=False)
class Scene:
    """The drawn rows, as positions in ``rows.dataset.X``, and the whole dataset's plane."""

    rows: Rows
    drawn: Array
    projection: Projection

    @cached_property
    def own_rows(self) -> Array:
        """The drawn rows' positions in ``rows.dataset.source``, as a report has them."""
        return self.rows.dataset.positions[self.drawn]

    @cached_property
    def input_rows(self) -> Array:
        """The drawn rows' positions in the user's table."""
        return self.rows.in_input(self.own_rows)

    @property
    def points(self) -> Array:
        """Where the drawn rows lie."""
        return self.projection.points[self.rows.in_whole(self.drawn)]


@dataclass(frozen=True, eq=False)
class View:
    """How a result is looked at. No result depends on it."""

    slots: tuple[int, ...]  # each cluster's colour and place
    frame: int
    selection: Array = field(default_factory=lambda: NO_ROWS)
    page: Mapping[str, Any] = field(default_factory=dict)  # the zoom and the open tab


@dataclass(frozen=True, eq=False)
class Result:
    """A clustering, with the settings that made it.

    Until ``final``, it is a preview. After that the clustering stays, and the rest gets better.
    """

    study: "Study[Any]"
    settings: Any
    found: Clustering  # as it was fitted or given
    clustering: Clustering  # the same with the user's names, and so with their merges
    scene: Scene
    stage: Stage
    extras: Any = None  # the study's own, such as a curve over k
    account: Account | None = None
    steadiness: Steadiness | None = None

    @property
    def final(self) -> bool:
        """Whether it is of all rows, and of the settings as they will stay."""
        return self.stage >= Stage.FINAL

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What stands out, as far as that is known without work."""
        if self.account is None:
            return ()
        report = self.report
        unstable = self.steadiness and self.steadiness.finding(report.labeling)
        if not unstable:
            return report.evidence
        rest = [each for each in report.evidence if each.kind != "sound"]
        return tuple(sorted([*rest, unstable], key=lambda each: -each.importance))

    @property
    def dataset(self) -> Dataset:
        """The prepared table."""
        return self.clustering.rows.whole

    @property
    def labels(self) -> pd.Series:
        """Each row's cluster, on the input's index."""
        return self.clustering.labels

    @property
    def report(self) -> SilhouetteReport:
        """The silhouettes of `labels`."""
        return self.clustering.report_at(self.clustering.best)

    @cached_property
    def model(self) -> Any:
        """The model, or None if there are only labels."""
        return self.study.model_of(self)

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was done to the table, and how the labels were come by."""
        return (*self.clustering.notes, *self.study.table_notes(self.dataset))

    @property
    def code(self) -> str:
        """Python that gives this result from the table, and the line that reopens its card."""
        reopening = self.study.reopening(self).replace("\n", "\n# ")
        return f"{self.study.script(self)}\n# To reopen the card:\n# {reopening}\n"

    def shown(self, view: View) -> Partition:
        """Give the frame that a view shows."""
        clustering = self.clustering
        frame = min(view.frame, clustering.n_frames - 1)
        return clustering.answer if frame == clustering.best else clustering.partition(frame)

    def rows_at(self, positions: Array, frame: int) -> pd.DataFrame:
        """Give some input rows, with their cluster, a, b, neighbor and silhouette in one frame."""
        report = self.clustering.report_at(min(frame, self.clustering.n_frames - 1))
        table, scores = self.study.source_of(self), report.rows.iloc[positions]
        if isinstance(table, np.ndarray):
            table = pd.DataFrame(table, copy=False)
        own = table_of(table).iloc[positions]
        own = own.rename(columns={name: f"{name} (input)" for name in scores if name in own})
        both = pd.concat([own.reset_index(drop=True), scores.reset_index(drop=True)], axis=1)
        return both.set_axis(scores.index)

    def view(self, after: "tuple[Result, View] | None" = None) -> View:
        """Give the view that it opens in, by itself or ``after`` another was looked at."""
        if after is None:
            slots = self.study.slots(self) or tuple(range(len(self.clustering.answer.names)))
            return View(slots, self.study.opening_frame(self, None))
        before, view = after
        if before.clustering is self.clustering:
            return view
        slots = self.study.slots(self) or _matched_slots(before, view, self)
        selection = self.study.carried(view.selection, before, self)
        return View(slots, self.study.opening_frame(self, view.frame), selection, view.page)


def _matched_slots(before: Result, view: View, after: Result) -> tuple[int, ...]:
    """Give each cluster the colour and place of the one that it mostly was."""
    # The fewer drawn rows of the two, which the other result mostly has too.
    rows = min(before.scene.input_rows, after.scene.input_rows, key=len)
    shape = len(view.slots), len(after.clustering.answer.names)
    shared = overlap(_codes_at(before, rows), _codes_at(after, rows), shape)
    return tuple(palette.inherit_slots(shared, view.slots))


def _codes_at(result: Result, input_rows: Array) -> Array:
    rows = result.clustering.rows
    own = rows.in_input(rows.dataset.positions)
    places = np.searchsorted(own, input_rows).clip(max=len(own) - 1)
    return np.where(own[places] == input_rows, result.clustering.answer.codes[places], -1)
