"""The prepared data behind a result: all the rows, or a sample for a quick preview."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ksil_core import Dataset
from ksil_core.arrays import NO_ROWS, Array, take_rows
from ksil_core.cache import Memo
from ksil_core.data.inference.groups import is_one_unit
from ksil_core.data.matrix import GivenMatrix, read_matrix
from ksil_core.data.plan import Plan
from ksil_core.data.planning import whole_plan
from ksil_core.data.sources import rows_of
from ksil_core.distances.metrics import unit_rows
from ksil_core.fitting import sampling
from ksil_core.fitting.workspace import Workspace
from ksil_core.ordering import even_sample
from ksil_viz.engine.caching import cached
from ksil_viz.engine.settings import Settings, thawed

UNIT_ROWS = 1_000  # enough to tell whether columns share a unit
# A preview has about this many cells, so that it keeps up with a slider, and this range of rows.
PREVIEW_VALUES, PREVIEW_ROWS = 100_000, (500, 1_500)


@dataclass(frozen=True, eq=False)
class Rows:
    """A dataset or a sample of one, with the cache of all that is computed from it."""

    dataset: Dataset
    memo: Memo = field(default_factory=Memo)
    sampled_from: "Rows | None" = None
    sample_index: Array | None = None  # a sample's positions in ``whole.X``

    @property
    def all_rows(self) -> "Rows":
        """The `Rows` that this was sampled from, or itself if it is no sample."""
        return self.sampled_from or self

    @property
    def whole(self) -> Dataset:
        """The dataset of all the rows."""
        return self.all_rows.dataset

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it adds to the table's."""
        return self.dataset.nbytes

    def sample(self, index: Array) -> "Rows":
        """Take the rows at some sorted positions, with a source table of only those rows."""
        whole = self.dataset
        small = replace(
            whole,
            X=whole.X[index],
            positions=np.arange(len(index)),
            source=rows_of(whole.source, whole.positions[index]),
            clipped=(NO_ROWS, NO_ROWS),
            excluded=(),
            n_filled=take_rows(whole.n_filled, index),
            row_weights=take_rows(whole.sample_weight, index),
        )
        return Rows(small, self.memo, self, index)

    @cached()
    def even_sample(self, count: int) -> "Rows":
        """Take a reproducible sample that keeps small, distant clusters."""
        rng, workspace = np.random.default_rng(0), self.workspace(False, True)
        index = workspace.kept[sampling.with_remote(workspace.points, count, rng)]
        return self.sample(np.sort(index))

    def for_preview(self, sample: Callable[[int], "Rows"] | None = None) -> "Rows":
        """Return the sample that previews are made on, or all the rows of a small table."""
        X = self.dataset.X
        size = int(np.clip(PREVIEW_VALUES * X.shape[0] // max(X.size, 1), *PREVIEW_ROWS))
        return self if X.shape[0] <= 2 * size else (sample or self.even_sample)(size)

    @cached_property
    def share_one_unit(self) -> bool:
        """Whether all columns are in one unit, so that scaling would distort a row's direction."""
        preparation = self.dataset.preparation
        if (
            preparation.scaling.method == "none"
            or preparation.is_expanded
            or any(r.names for r in preparation.readers)
        ):
            return False
        sample = preparation.scaling.undo(even_sample(self.dataset.X, UNIT_ROWS))
        groups = {entry.group for entry in preparation.plan.values()}
        return (len(groups) == 1 and None not in groups) or is_one_unit(sample)

    @cached(hold=True)  # a slider's next move needs it, however large it is
    def workspace(self, spherical: bool, canonical: bool) -> Workspace:
        """Return the precomputed data that all fits to these rows share."""
        return Workspace(self.dataset.X, spherical, canonical, self.dataset.sample_weight)

    @cached()
    def on_sphere(self) -> Dataset:
        """Return the dataset with its rows at unit length."""
        unscaled = self.dataset.preparation.unscaled()
        return replace(self.dataset, X=unit_rows(self.dataset.X), preparation=unscaled)

    def matrix(self, spherical: bool = False) -> GivenMatrix:
        """Return the rows as they are scored: at unit length, if ``spherical``."""
        table = read_matrix(self.dataset)
        return table.with_values(unit_rows(table.X), table.features) if spherical else table

    def in_whole(self, rows: Array) -> Array:
        """Turn positions in ``dataset.X`` into those in ``whole.X``."""
        return rows if self.sample_index is None else self.sample_index[rows]

    def in_input(self, rows: Array) -> Array:
        """Turn positions in ``dataset.source`` into those in the user's table."""
        return rows if self.sample_index is None else self.whole.positions[self.sample_index[rows]]


@cached("data", "plan")
def _whole_plan(rows: Rows, settings: Settings) -> Plan:
    return whole_plan(settings.data.source, rows.dataset.entries, thawed(settings.plan))


def plan_of(rows: Rows, settings: Settings) -> Plan:
    """Return each column's kind and encoding, also for label and ``about`` columns."""
    return _whole_plan(rows.all_rows, settings)
