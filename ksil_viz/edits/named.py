"""Apply the user's merges and names to a clustering."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import SilhouetteReport
from ksil_core.arrays import frozen
from ksil_core.parallel import Workers
from ksil_core.steps import Steps
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Clustering, Scored
from ksil_viz.geometry.partition import Partition


@dataclass(frozen=True, eq=False, kw_only=True)
class Named(Clustering):
    """The ``merged`` clustering under the user's names. ``texts`` has one for each ``found``."""

    found: Clustering
    merged: Clustering
    texts: tuple[str, ...]

    @cached_property
    def names(self) -> pd.Index:
        """The clusters that are shown."""
        return pd.Index(list(dict.fromkeys(self.texts)))

    @cached_property
    def mapping(self) -> dict[Any, str]:
        """The name of each found label. Once one is text, all are, the noise label too."""
        own = dict(zip(self.found.answer.names, self.texts, strict=True))
        present = self.found.labels.dropna().drop_duplicates().tolist()
        return own | {label: str(label) for label in present if label not in own}

    @property
    def labels(self) -> pd.Series:
        """The names on the input's index."""
        return self.found.labels.map(self.mapping)

    def partition(self, frame: int) -> Partition:
        """Return one frame."""
        return replace(self.merged.partition(frame), names=self.names)

    def partitions(self) -> Iterator[Partition]:
        """Yield the frames."""
        return (replace(each, names=self.names) for each in self.merged.partitions())

    @cached()
    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Return the merged clustering's report, under these names."""
        report = yield from self.merged.scoring_at(frame, workers)
        given = pd.Series(report.labeling.given).map(self.mapping).array
        return replace(report, labeling=replace(report.labeling, names=self.names, given=given))


@cached()
def merged(found: Clustering, groups: tuple[int, ...], workers: Workers) -> Steps[Scored]:
    """Merge the clusters that have the same number in ``groups``, and score the rows again."""
    labeling = found.labeling_at(found.best)
    codes = frozen(np.array([*groups, -1])[labeling.codes])
    labeling = replace(labeling, codes=codes, names=pd.RangeIndex(max(groups) + 1))
    slots = tuple(slot for at, slot in enumerate(found.slots) if groups.index(groups[at]) == at)
    own = {"groups": groups, "slots": slots, "fitted": codes[found.rows.dataset.positions]}
    return (yield from found.rescored(labeling, workers, **own))


@cached()
def named(found: Clustering, merged: Clustering, texts: tuple[str, ...]) -> Named:
    """Name each found cluster. Those that share a text must be one cluster in ``merged``."""
    same = {each.name: getattr(merged, each.name) for each in fields(Clustering)}
    return Named(found=found, merged=merged, texts=texts, **same)
