"""The rows on which k is chosen: after any Pipeline's transformers, and normalised if spherical."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import Normalizer

from ksil_core import checks
from ksil_core.arrays import Array, Matrix, scatter_into
from ksil_core.data.dataset import Dataset
from ksil_core.data.matrix import GivenMatrix, read_matrix
from ksil_core.data.named import NamedMatrix
from ksil_core.data.sources import has_index, index_of
from ksil_core.data.table import as_source, check_finite
from ksil_core.distances.points import Points
from ksil_core.fitting.workspace import on_sphere
from ksil_core.models import (
    fit_transformers,
    is_pipeline,
    last_step,
    seeded,
    unwrap,
    with_last_steps,
)
from ksil_core.ordering import canonical_order
from ksil_core.parallel import SERIAL, Workers
from ksil_core.scoring.model_inputs import rows_to_fit
from ksil_core.scoring.ties import level_spans
from ksil_core.selection import trial
from ksil_core.selection.fixed_sample import FixedSample
from ksil_core.steps import Steps


@dataclass(frozen=True, eq=False)
class ClustererSpace:
    """The space in which every k is clustered and scored. `clusterer_space` makes it."""

    table: GivenMatrix  # the rows that are clustered, to be scored
    points: Points  # the same rows
    kept: Array  # their positions among the ``n_rows``: all but the zero rows, if spherical
    n_rows: int  # that were given
    clusterer: Any  # the last step alone, or None for k-means
    pipeline: Any  # with its earlier steps fitted, or None
    spherical: bool

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return 2 * self.points.nbytes

    @cached_property
    def order(self) -> Array:
        """An order of the rows that depends on their values alone."""
        return canonical_order(self.points.X)

    @cached_property
    def spans(self) -> list[slice]:
        """The features that are one category's indicators."""
        return level_spans(self.points.X, self.table.dataset)

    @cached_property
    def fixed_sample(self) -> FixedSample:
        """The rows on which k is chosen."""
        return FixedSample(self.points, self.order, self.clusterer, self.spans)

    @property
    def all_rows(self) -> Matrix:
        """A row for each that was given, with zeros for one that has no direction."""
        ones, shape = np.ones(len(self.kept), self.points.X.dtype), (self.n_rows, len(self.kept))
        return sparse.csr_array((ones, (self.kept, np.arange(shape[1]))), shape) @ self.points.X

    def fit(self, k: int, seed: int, workers: Workers = SERIAL) -> Steps[tuple[Any, Array] | None]:
        """Return a model fitted to all rows and its labels, or None if this k has no silhouette.

        The model takes rows as they were given, and a row without a direction is labelled -1.
        """
        found = yield from trial.fit_all_rows(self.points, self.clusterer, k, seed, workers)
        if found is None:
            return None
        last = found[0]
        scales = self.spherical and not getattr(last, "spherical", False)
        # It learns only the number of columns.
        unit = [("unit_length", Normalizer().fit(self.points.X[:1]))] if scales else []
        model = with_last_steps(copy.deepcopy(self.pipeline), *unit, ("clusterer", last))
        return model, scatter_into(found[1], self.kept, self.n_rows, -1)


def clusterer_space(
    data: Any, clusterer: Any, *, spherical: bool = False, seed: int = 0
) -> ClustererSpace:
    """Transform rows into a clusterer's input. A Pipeline's transformers are fitted once, to all.

    They do not depend on k, and subsamples in spaces of their own could not be compared.
    """
    if not isinstance(spherical, bool | np.bool_):
        checks.refuse("spherical", "True or False", spherical)
    if (clusterer := unwrap(clusterer)) is not None:
        trial.k_parameter(clusterer)
    pipeline = seeded(clusterer, seed, keep_own=True) if is_pipeline(clusterer) else None
    table = read_matrix(data) if pipeline is None else _transformed(data, pipeline)
    check_finite(table.X, table.features)
    n_rows = table.X.shape[0]
    kept = np.arange(n_rows)
    if spherical:
        X, kept = on_sphere(table.X)
        table = replace(table, X=X, positions=table.positions[kept], dataset=None)
    elif table.dataset is None:
        table = replace(table, X=table.X.copy())  # the caller may edit the rows before the work
    last = None if clusterer is None else seeded(last_step(clusterer), seed, keep_own=True)
    return ClustererSpace(table, Points(table.X), kept, n_rows, last, pipeline, bool(spherical))


def _transformed(data: Any, pipeline: Any) -> GivenMatrix:
    if isinstance(data, Dataset):
        seen = read_matrix(fit_transformers(pipeline, rows_to_fit(data, pipeline)))
        return read_matrix(data).with_values(seen.X, seen.features)
    if isinstance(data, list | tuple) and all(isinstance(row, str) for row in data):
        return read_matrix(fit_transformers(pipeline, data))  # texts, for a vectoriser
    source = as_source(data)
    seen = read_matrix(
        fit_transformers(pipeline, source.X if isinstance(source, NamedMatrix) else source)
    )
    return replace(seen, index=index_of(source), has_index=has_index(source))
