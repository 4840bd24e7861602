"""A widget's immutable `Result`, and its `View` state. Every output is made from these two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core import Dataset, SilhouetteReport
from ksil_core.arrays import NO_ROWS, Array
from ksil_core.data.plan import Plan
from ksil_core.data.sources import table_of
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.rows import Rows, plan_of
from ksil_viz.engine.settings import Settings, thawed
from ksil_viz.engine.snapshot import Snapshot
from ksil_viz.geometry import palette
from ksil_viz.geometry.partition import Partition
from ksil_viz.geometry.projection import Projection

HOVER_COLUMNS = 8  # as many as fit a tooltip
FEW_ROWS = 5  # an exported page has no aggregate of fewer rows, which would reveal their values


class Export(NamedTuple):
    """The value of the setting ``exported``, which marks a result as for an HTML export."""

    described: tuple[Any, ...] = ()  # further columns that it may summarise
    grid: tuple[tuple[str, tuple[Any, ...]], ...] = ()  # settings, and the values that it offers


@dataclass(frozen=True, eq=False)
class Scene:
    """The rows in the scatter plot, as positions in ``rows.dataset.X``, and their projection."""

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
        """The drawn rows' 2-D coordinates."""
        return self.projection.points[self.rows.in_whole(self.drawn)]


@dataclass(frozen=True, eq=False)
class View:
    """Display state, such as the selection. No result depends on it."""

    slots: tuple[int, ...]  # each cluster's colour index, which is also its place in lists
    frame: int  # the iteration that is shown
    selection: Array = field(default_factory=lambda: NO_ROWS)
    page: Mapping[str, Any] = field(default_factory=dict)  # the zoom and the open tab
    previous: Snapshot | None = None  # the result before the last change of the clusters
    pin: Snapshot | None = None  # the result that the user keeps for comparison


@dataclass(frozen=True, eq=False)
class Result:
    """A clustering, with the settings that made it. It holds values only, and pickles.

    Until ``final``, it is a preview on a sample. Then the clustering stays, and ``extras`` fill in.
    """

    settings: Settings
    found: Clustering  # as it was fitted or given, with the user's splits
    merged: Clustering  # ``found`` with the user's merges
    clustering: Clustering  # ``merged`` with the user's names
    scene: Scene
    final: bool
    extras: Mapping[str, Any]  # each add-on's value so far, by its name

    @property
    def dataset(self) -> Dataset:
        """The prepared table."""
        return self.found.rows.whole

    @property
    def source(self) -> Any:
        """The user's table, with every column."""
        return self.settings.data.source

    @property
    def plan(self) -> Plan:
        """Each column's kind and encoding."""
        return plan_of(self.found.rows, self.settings)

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
        return self.found.origin.users_model(self.found, dict(self.settings.get("names", ())))

    @property
    def is_relabelled(self) -> bool:
        """Whether the user has named, merged or split any of these clusters."""
        return self.clustering is not self.found.unsplit

    @property
    def groups(self) -> tuple[int, ...]:
        """For each ``found`` cluster, the code of the shown cluster that it is merged into."""
        return self.merged.groups or tuple(range(len(self.found.answer.names)))

    @cached_property
    def members(self) -> list[list[Any]]:
        """The labels in each cluster that is shown, which are several after a merge."""
        members: list[list[Any]] = [[] for _ in self.clustering.answer.names]
        for label, group in zip(self.found.answer.names, self.groups, strict=True):
            members[group].append(label)
        return members

    @property
    def hover_columns(self) -> list[Any]:
        """The tooltip's columns: by default, a few unclustered ones, and the first features."""
        dataset, data = self.dataset, self.settings.data
        if self.settings.hover is not None:
            return list(self.settings.hover)
        readable = not sparse.issparse(dataset.X) and not dataset.preparation.is_space
        own = dataset.columns if readable or dataset.preparation.is_text else []
        beside = data.unclustered if data.table.is_frame else table_of(data.source)
        describing = [name for name in beside if name not in data.reserved]
        first = [*describing[: max(HOVER_COLUMNS // 2, HOVER_COLUMNS - len(own))], *own]
        return [name for name in first[:HOVER_COLUMNS] if may_quote(self.settings, name)]

    @property
    def withheld_columns(self) -> list[Any]:
        """The columns that describe the clusters in a live card, but that this page omits."""
        if (allowed := page_columns(self.dataset, self.settings)) is None:
            return []
        known = {*allowed, *self.settings.data.undescribed}
        return [name for name, entry in self.plan.items() if entry.describes and name not in known]

    @property
    def row_names(self) -> pd.Index:
        """What each input row is called."""
        return row_names_of(self.settings)

    def hues(self, view: View) -> Sequence[str]:
        """Return the colour of each index in ``slots``. A renamed cluster keeps its colour."""
        given = thawed(self.settings.palette)
        if given is None and (stored := getattr(self.source, "colors", None)):
            shown: Any = dict(self.settings.get("labels") or ()).get(self.settings.get("labeling"))
            if hasattr(shown, "labels"):
                given = palette.colors_for(stored, shown.labels.name)
        names = [
            name if isinstance(given, dict) and str(name) in given else labels[0]
            for name, labels in zip(self.clustering.answer.names, self.members, strict=True)
        ]
        return palette.slot_colors(given, names, view.slots)

    def colors(self, view: View) -> list[str]:
        """Return each cluster's colour."""
        return palette.colors(view.slots, self.hues(view))

    def shown(self, view: View) -> Partition:
        """Return the partition at the iteration that a view shows."""
        clustering = self.clustering
        frame = min(view.frame, clustering.n_frames - 1)
        return clustering.answer if frame == clustering.best else clustering.partition(frame)

    def rows_at(self, positions: Array, frame: int) -> pd.DataFrame:
        """Return some input rows, with their cluster, a, b, neighbor and silhouette in a frame."""
        report = self.clustering.report_at(min(frame, self.clustering.n_frames - 1))
        table, scores = self.source, report.rows.iloc[positions]
        if isinstance(table, np.ndarray):
            table = pd.DataFrame(table, copy=False)
        own = table_of(table).iloc[positions]
        own = own.rename(columns={name: f"{name} (input)" for name in scores if name in own})
        both = pd.concat([own.reset_index(drop=True), scores.reset_index(drop=True)], axis=1)
        return both.set_axis(scores.index)


def may_quote(settings: Settings, name: Any) -> bool:
    """Tell whether the browser may be sent single rows' values of a column or an index level.

    A live widget always may. An export may for the ``hover`` columns, or for generated data.
    """
    is_generated = settings.data.keys is not None
    return not settings.exported or is_generated or name in (settings.hover or ())


def row_names_of(settings: Settings) -> pd.Index:
    """Name the rows by their identifier or index if `may_quote` allows, and else by position."""
    names = settings.data.table.identity.names
    is_allowed = all(may_quote(settings, level) for level in names.names)
    return names if is_allowed else pd.RangeIndex(len(names))


def page_columns(dataset: Dataset, settings: Settings) -> list[Any] | None:
    """List the columns that an exported page may mention. A live card gets None, for all."""
    if not settings.exported:
        return None
    return [*dataset.columns, *(settings.hover or ()), *settings.exported.described]
