"""One clustering of some rows with its silhouettes, ready for the browser or matplotlib to draw."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ksil_core import SilhouetteReport
from ksil_core.arrays import Array
from ksil_core.data.notes import Note
from ksil_viz.geometry import bands


@dataclass(frozen=True, eq=False)
class Partition:
    """Each row's cluster as an index into ``names`` (``codes``, -1 for none), with silhouettes.

    ``values`` and ``weights`` cover the rows at the positions ``scored``, or all if that is None.
    """

    names: pd.Index
    codes: Array
    values: Array  # each row's silhouette
    sizes: Array
    totals: Array  # each cluster's total sample weight, or its size if unweighted
    means: Array  # each cluster's mean silhouette
    metric: str
    caveats: tuple[Note, ...]
    scored: Array | None = None
    weights: Array | None = None  # K-Sil's weight for each row
    centers: Array | None = None

    @classmethod
    def of_report(cls, report: SilhouetteReport, rows: Array | slice = slice(None)) -> Self:
        """Return a report's partition of some of its rows."""
        labeling = report.labeling
        codes, values = labeling.codes[rows], report.values[rows]
        return cls(
            labeling.names,
            codes,
            values,
            labeling.sizes,
            labeling.totals,
            report.means,
            report.metric,
            report.qualifiers,
        )

    @property
    def micro(self) -> float:
        """The mean silhouette over rows."""
        return float(np.average(self.means, weights=self.totals))

    @property
    def shares(self) -> Array:
        """Each cluster's fraction of the total weight."""
        return self.totals / self.totals.sum()

    @property
    def macro(self) -> float:
        """The mean of the cluster means."""
        return float(self.means.mean())

    @property
    def all_values(self) -> Array:
        """Every row's silhouette, with NaN for one that was not scored."""
        return (
            self.values if self.scored is None else self.at(self.values, np.arange(len(self.codes)))
        )

    def at(self, values: Array, rows: Array) -> Array:
        """Pick ``values`` or ``weights`` for some rows, with NaN for one that was not scored."""
        if self.scored is None:
            return values[rows]
        places = np.searchsorted(self.scored, rows).clip(max=len(self.scored) - 1)
        return np.where(self.scored[places] == rows, values[places], np.nan)

    def outlines(self, most: int) -> list[Array]:
        """Return each cluster's band, thinned to ``most`` values."""
        codes = self.codes if self.scored is None else self.codes[self.scored]
        return bands.outlines(self.values, codes, len(self.names), most)
