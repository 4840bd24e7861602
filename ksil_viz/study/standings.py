"""A comparison of labelings as far as it has got, frozen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.scoring.diagnosis import Agreement, agreement, overlap
from ksil_core.selection.ranking import Ranking
from ksil_core.steps import Steps

MOST_LEVELS, MOST_STREAMS = 30, 30  # more cannot be told apart in the flow panel


@dataclass(frozen=True, eq=False)
class Level:
    """One labeling in the flow: its largest clusters, then any others as one, then any noise."""

    name: Any
    clusters: Array  # their codes
    has_others: bool
    has_noise: bool


@dataclass(frozen=True, eq=False)
class Standings:
    """The table so far. The rest is empty until every labeling has been scored."""

    table: pd.DataFrame
    swept: tuple[str, dict[Any, float]] | None
    in_own_space: bool
    agreements: Mapping[Any, Agreement] = field(default_factory=dict)  # with the one that is shown
    levels: tuple[Level, ...] = ()
    flows: tuple[Array, ...] = ()  # the rows that go from each stream to each of the next level
    done: bool = False

    @classmethod
    def of(cls, ranking: Ranking) -> Self:
        """Take a comparison as it now is."""
        return cls(ranking.table(), ranking.swept, ranking.in_own_space)

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return sum(each.differing.nbytes for each in self.agreements.values())


def completed(ranking: Ranking, shown: Any, positions: Array) -> Steps[Standings]:
    """Set a finished comparison's labelings against the one that is shown, and each other."""
    order = (
        sorted(ranking.names, key=ranking.swept[1].__getitem__) if ranking.swept else ranking.names
    )
    codes = {name: each for name in order if (each := ranking.codes(name)) is not None}
    agreements, levels, streams = {}, [], []
    for at, (name, each) in enumerate(codes.items()):
        if name != shown:
            agreements[name] = agreement(codes[shown], each, positions)
        if at < MOST_LEVELS:
            level, stream = _level(name, each[positions])
            levels.append(level)
            streams.append(stream)
        yield (at + 1) / len(codes)
    flows = tuple(
        overlap(one, other, (int(one.max()) + 1, int(other.max()) + 1))
        for one, other in pairwise(streams)
    )
    rest: dict[str, Any] = {"agreements": agreements, "levels": tuple(levels), "flows": flows}
    return replace(Standings.of(ranking), **rest, done=True)


def _level(name: Any, codes: Array) -> tuple[Level, Array]:
    """Give a labeling's streams, and the one that each row is in."""
    sizes = np.bincount(codes[codes >= 0])
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_STREAMS])
    level = Level(name, largest, len(largest) < len(sizes), bool((codes < 0).any()))
    streams = np.full(len(sizes) + 1, len(largest), np.int8)
    streams[largest], streams[-1] = np.arange(len(largest)), len(largest) + level.has_others
    return level, streams[codes]
