"""New rows as a saved clustering sees them: their labels, how sure each is, and their drift."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix, slices
from ksil_core.data.sources import index_of
from ksil_core.saving.drift import Drift, clusters_line, column_line, drift_of
from ksil_core.saving.mismatch import new_levels
from ksil_core.saving.reasons import far_rows, first_reasons, odd_values, why_unplaced
from ksil_core.saving.splits import final_labels, margins_to
from ksil_core.saving.summaries import Summaries

if TYPE_CHECKING:
    from ksil_core.saving.saved import SavedClustering

PIECE_VALUES, LEAST_ROWS, SPARSE_ROWS = 2**17, 4_096, 2**16


@dataclass(frozen=True, eq=False)
class Batch:
    """The ``values`` that were read from the rows of ``source``."""

    saved: "SavedClustering"
    source: Any
    values: Matrix

    def pieces(self) -> Iterator[tuple[Matrix, Array]]:
        """Place the rows a piece at a time, which keeps every step within the processor's cache."""
        values, space = self.values, self.saved.space
        step = max(PIECE_VALUES // values.shape[1], LEAST_ROWS)
        for span in slices(values.shape[0], SPARSE_ROWS if sparse.issparse(values) else step):
            X, kept = space.locate(values[span])
            if len(kept):
                yield X, span.start + kept

    @cached_property
    def codes(self) -> Array:
        """Each row's position in the clustering's ``all_labels``, or -1."""
        codes = np.full(self.values.shape[0], -1)
        for X, kept in self.pieces():
            codes[kept] = self.saved.codes_of(X)
        return codes

    @property
    def sizes(self) -> Array:
        """The rows that end with each of ``all_labels``."""
        return np.bincount(self.codes + 1, minlength=len(self.saved.all_labels) + 1)[1:]

    def labels(self) -> pd.Series:
        """Return each row's cluster."""
        return pd.Series(self._named(self.codes), index_of(self.source), name="cluster")

    def details(self) -> pd.DataFrame:
        """Return that with the runner-up, the margin, and what is odd about the row."""
        saved, n_rows = self.saved, self.values.shape[0]
        seconds, margins = np.full(n_rows, -1), np.full(n_rows, np.nan)
        groups = pd.factorize(pd.Series(saved.answers))[0]
        odd = []
        if saved.summaries:
            for reader, rows in new_levels(saved.preparation, self.source, self.values):
                odd.append((rows, f"{reader.column} is not among the fitted levels"))
            odd += odd_values(saved.space, saved.summaries, self.values)
        for X, kept in self.pieces():
            missed = margins_to(X, saved.labels, saved.centers, saved.splits)
            missed[groups[:, None] == groups[self.codes[kept]]] = np.inf
            if np.isfinite(least := missed.min(axis=0)).all():  # or else there is but one cluster
                seconds[kept], margins[kept] = missed.argmin(axis=0), least
            if saved.summaries:
                odd += far_rows(saved.space, saved.summaries, saved.centers, X, kept)
        reasons = first_reasons(odd, n_rows)
        unusual = pd.notna(reasons) if saved.summaries else pd.array([None] * n_rows, "boolean")
        if len(lost := np.flatnonzero(self.codes < 0)):
            reasons[lost] = first_reasons(why_unplaced(saved.space, self.values[lost]), len(lost))
        columns = {"runner_up": self._named(seconds), "margin": margins, "unusual": unusual}
        return self.labels().to_frame().assign(**columns, reason=pd.array(reasons, "string"))

    def drift(self, summaries: Summaries) -> Drift:
        """Hold the rows against the fitted ones."""
        n_lines = len(summaries.histograms) + 1
        columns = [column_line(*each, n_lines) for each in summaries.beside(self.values)]
        fitted, new = (by_answer(self.saved, each)[0] for each in (summaries.sizes, self.sizes))
        return drift_of([*columns, clusters_line(fitted, new, n_lines)], fitted.index.tolist())

    def _named(self, codes: Array) -> Any:
        answers = pd.Series(self.saved.answers)
        answers = answers.convert_dtypes() if (codes < 0).any() else answers
        return answers.array.take(codes, allow_fill=True)


def by_answer(saved: "SavedClustering", values: Any) -> pd.DataFrame:
    """Add up a number or a row for each of ``all_labels``, by the cluster that rows end in."""
    final = set(final_labels(saved.labels, saved.splits))
    is_final = [label in final for label in saved.all_labels]
    return pd.DataFrame(values, saved.answers)[is_final].groupby(level=0, sort=False).sum()
