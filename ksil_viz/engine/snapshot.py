"""An earlier clustering that is kept for comparison, and the rows that have changed cluster."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, Literal

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.scoring.diagnosis import match_labels, moved_mask
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.settings import Settings

# "move" is the result before the last change, and "labels" a Series pinned for comparison.
Kind = Literal["move", "pin", "labels", "k-means", "saved"]
ABSENT = -2  # the code of a row that a clustering lacks; -1 is its noise


def find_sorted(ascending: Array, values: Array) -> Array:
    """Find each value's position in a sorted array, or -1."""
    places = np.searchsorted(ascending, values).clip(max=len(ascending) - 1)
    return np.where(ascending[places] == values, places, -1)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An earlier clustering of the table. One that was shown has its settings and colours."""

    kind: Kind
    clustering: Clustering
    settings: Settings | None = None
    slots: tuple[int, ...] = ()
    unlabelled: Array | None = None  # a mask of its rows that the user's labels do not cover
    gone: pd.Series | None = None  # by label, how many of the pinned rows the table lacks

    @cached_property
    def codes(self) -> Array:
        """The cluster of each of its ``input_rows``."""
        codes = self.clustering.answer.codes
        return codes if self.unlabelled is None else np.where(self.unlabelled, ABSENT, codes)

    def codes_at(self, input_rows: Array) -> Array:
        """Return the clusters of some input rows."""
        if input_rows is self.clustering.input_rows:
            return self.codes
        places = find_sorted(self.clustering.input_rows, input_rows)
        return np.where(places < 0, ABSENT, self.codes[places])


@dataclass(frozen=True, eq=False)
class Changes:
    """How a clustering differs from a snapshot, once their clusters are paired."""

    before: Snapshot
    after: Clustering

    @cached_property
    def codes(self) -> Array:
        """For each row of ``after``, its cluster in ``before``."""
        return self.before.codes_at(self.after.input_rows)

    @cached_property
    def partners(self) -> Array:
        """For each later cluster, the code of the earlier one that it is paired with, or -1."""
        return match_labels(self.codes, self.after.answer.codes)

    @property
    def rows(self) -> Array:
        """The input rows that both have, and that changed cluster."""
        differs = moved_mask(self.codes, self.after.answer.codes, self.partners)
        return self.after.input_rows[differs & (self.codes != ABSENT)]

    @cached_property
    def names(self) -> list[Any]:
        """What the earlier clusters are called.

        Every fit numbers its clusters afresh, so a numbered cluster takes its partner's label, or
        else an unused number. Names stay, and so do labels that the user pinned.
        """
        own, later = self.before.clustering.answer.names.tolist(), self.after.answer.names.tolist()
        if self.before.kind == "labels":
            return own
        paired = dict(zip(self.partners.tolist(), later, strict=True))
        taken = set(map(str, later))
        free = (number for number in count() if str(number) not in taken)
        return [
            name if not str(name).isdigit() else paired[code] if code in paired else next(free)
            for code, name in enumerate(own)
        ]

    def table(self) -> pd.DataFrame:
        """List the rows that changed, with their clusters and silhouettes."""
        rows, earlier = self.rows, self.before.clustering
        renamed = dict(zip(earlier.answer.names, self.names, strict=True))
        after = self.after.labels.iloc[rows]
        columns = {
            "before": [renamed.get(label, label) for label in earlier.labels.iloc[rows]],
            "after": after.array,
            "silhouette_before": earlier.report_at(earlier.best).values[rows],
            "silhouette_after": self.after.report_at(self.after.best).values[rows],
        }
        return pd.DataFrame(columns, after.index)
