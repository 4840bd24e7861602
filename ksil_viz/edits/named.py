"""A clustering under the user's names and merges."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import SilhouetteReport
from ksil_core.arrays import frozen
from ksil_core.data.labels import Labeling
from ksil_core.parallel import Workers
from ksil_core.scoring.silhouette import scoring
from ksil_core.steps import Steps
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Clustering
from ksil_viz.geometry.partition import Partition


@dataclass(frozen=True, eq=False, kw_only=True)
class Named(Clustering):
    """The ``found`` clusters, each called by a text. With a merge it is one frame, scored anew."""

    found: Clustering
    texts: tuple[str, ...]
    rescored: SilhouetteReport | None = None

    @cached_property
    def names(self) -> pd.Index:
        """The clusters that are shown."""
        return pd.Index(list(dict.fromkeys(self.texts)))

    @cached_property
    def mapping(self) -> dict[Any, str]:
        """What each of the found labels is called. Once one is text, all are, the noise's too."""
        own = dict(zip(self.found.answer.names, self.texts, strict=True))
        present = self.found.labels.dropna().drop_duplicates().tolist()
        return own | {label: str(label) for label in present if label not in own}

    @property
    def labels(self) -> pd.Series:
        """The names on the input's index."""
        return self.found.labels.map(self.mapping)

    def partition(self, frame: int) -> Partition:
        """Return one frame."""
        if self.rescored is None:
            return replace(self.found.partition(frame), names=self.names)
        merged = Partition.of_report(self.rescored, self.rows.dataset.positions)
        return replace(merged, names=self.names)

    def partitions(self) -> Iterator[Partition]:
        """Yield the frames."""
        if self.rescored is not None:
            return iter([self.answer])
        return (replace(each, names=self.names) for each in self.found.partitions())

    @cached()
    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Return the found report or the merged one, under these names."""
        report = self.rescored or (yield from self.found.scoring_at(frame, workers))
        given = pd.Series(report.labeling.given).map(self.mapping).array
        return replace(report, labeling=replace(report.labeling, names=self.names, given=given))


def _under(found: Clustering, texts: tuple[str, ...], **fields: Any) -> Named:
    same: dict[str, Any] = {"rows": found.rows, "origin": found.origin, "notes": found.notes}
    return Named(found=found, texts=texts, **same, **fields)


@cached()
def merged(found: Clustering, groups: tuple[int, ...], workers: Workers) -> Steps[Named]:
    """Score a clustering again with some clusters as one. Each goes by its number."""
    labeling: Labeling = found.labeling_at(found.best)
    codes = frozen(np.array([*groups, -1])[labeling.codes])
    labeling = replace(labeling, codes=codes, names=pd.RangeIndex(max(groups) + 1))
    matrix, method = found.scored_by()
    report = yield from scoring(matrix, labeling, method, workers)
    slots = tuple(slot for at, slot in enumerate(found.slots) if groups.index(groups[at]) == at)
    return _under(found, tuple(map(str, groups)), groups=groups, rescored=report, slots=slots)


@cached()
def named(clustering: Clustering, texts: tuple[str, ...]) -> Named:
    """Call each cluster of a found clustering by a text. It may have been merged to suit those."""
    if isinstance(clustering, Named):
        return replace(clustering, texts=texts)
    run = {name: getattr(clustering, name) for name in ("best", "refused", "converged", "slots")}
    return _under(clustering, texts, **run)
