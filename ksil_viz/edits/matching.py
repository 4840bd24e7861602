"""Find the clusters that the edits in a log are about, by their rows."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ksil_core.arrays import Array, spread_rows
from ksil_core.data.row_set import RowSet
from ksil_core.distances.points import Points
from ksil_core.scoring.diagnosis import partners
from ksil_viz.edits.log import LONGEST_EXACT, SAMPLED_ROWS, ClusterRows, Naming, Split
from ksil_viz.engine.rows import Rows

SAME_ROWS = 2 / 3  # of the rows in either of two clusters; above a half, so only one can match
SAMPLING_ERROR = 0.1  # by which a large cluster's sample may understate that
SIZING_ROWS = 8  # for each row of a preview, whose own sample favours small clusters


@dataclass(frozen=True, eq=False)
class Clusters:
    """A partition of ``rows.dataset.X``, and the labels of its noise, as text."""

    rows: Rows
    codes: Array
    labels: list[Any]
    noise: Collection[str] = ()

    @cached_property
    def checksums(self) -> list[int]:
        """What tells it from other partitions: its sizes, and in 0.3.0 its codes in order."""
        parts = np.sort(self.sizes).astype("<i8"), self.codes.astype("<i2")
        return [zlib.crc32(each.tobytes()) for each in parts]

    @cached_property
    def sizes(self) -> Array:
        """Each cluster's rows in the whole table, which for a preview is an estimate."""
        rows = self.rows.whole.positions
        most = SIZING_ROWS * len(self.codes)
        codes = (
            self.codes
            if self.rows.picked is None
            else self.codes_at(rows[spread_rows(len(rows), most)])
        )
        return np.bincount(codes[codes >= 0], minlength=len(self.labels)) * len(rows) / len(codes)

    @cached_property
    def _means(self) -> Array:
        placed = np.flatnonzero(self.codes >= 0)
        return Points(self.rows.dataset.X[placed]).means(self.codes[placed], len(self.labels))

    def codes_at(self, input_rows: Array) -> Array:
        """Return the clusters of those of some rows that are clustered. A preview guesses."""
        whole = self.rows.whole
        places = np.searchsorted(whole.positions, input_rows).clip(max=len(whole.positions) - 1)
        places = places[whole.positions[places] == input_rows]
        if self.rows.picked is None or len(places) == 0:
            return self.codes[places]
        return Points(whole.X[places]).nearest(self._means)

    def tied(self, rows: Array) -> ClusterRows:
        """Keep as many of a cluster's rows as a short line can hold."""
        kept = self.rows.whole.positions[rows]
        if len(kept) > SAMPLED_ROWS and len(self.rows.whole.input_index) > LONGEST_EXACT:
            kept = np.random.default_rng(0).choice(kept, SAMPLED_ROWS, replace=False)
        return ClusterRows(len(rows), RowSet(np.sort(kept)))

    def match(self, edit: Naming | Split) -> tuple[float, tuple[int, ...]]:
        """Return how alike an edit's rows are to its clusters' partners here, and those."""
        shared, total = np.zeros((len(self.labels), len(edit.clusters))), 0.0
        for at, (size, rows, absent) in enumerate(edit.clusters):
            codes, weight = self.codes_at(rows.positions), size / (len(rows) + len(absent))
            shared[:, at] = weight * np.bincount(codes[codes >= 0], minlength=len(self.labels))
            total += weight * len(codes)
        inside = np.minimum(shared.sum(axis=1), self.sizes)
        kept = [c for c in partners(shared).tolist() if c >= 0 and 2 * inside[c] > self.sizes[c]]
        both = inside[kept].sum()
        return both and both / (total + self.sizes[kept].sum() - both), tuple(kept)

    def to_split(self, split: Split) -> tuple[tuple[int, ...], int]:
        """Return the clusters that a split is of, and count its parts that are still in those.

        A part may have been excluded, or have a cluster of its own at this k.
        """
        likeness, codes = self.match(split)
        if likeness < _least_likeness(split):
            return (), 0
        inside = (np.isin(self.codes_at(each.rows.positions), codes) for each in split.parts)
        return codes, sum(2 * each.sum() > len(each) for each in inside)


def _least_likeness(edit: Naming | Split) -> float:
    is_sampled = any(len(rows) + len(absent) < size for size, rows, absent in edit.clusters)
    return SAME_ROWS - SAMPLING_ERROR * is_sampled


@dataclass(frozen=True, eq=False)
class Matches:
    """By their numbers, the namings whose rows are clusters here, and those that apply."""

    fitting: dict[int, tuple[int, ...]]
    applied: dict[int, tuple[int, ...]]
    names: dict[int, str]  # by code
    texts: list[str]  # what every cluster is called: its name, or else its label

    @cached_property
    def groups(self) -> tuple[int, ...]:
        """For each cluster, the one that it is shown in."""
        numbers: dict[str, int] = {}
        return tuple(numbers.setdefault(text, len(numbers)) for text in self.texts)


def matches(namings: Mapping[int, Naming], clusters: Clusters) -> Matches:
    """Apply as many namings as can hold together. The others rest.

    The larger merge goes first, then what was made on this very clustering, then the closer match.
    """
    found = {number: clusters.match(naming) for number, naming in namings.items()}
    fitting = {
        number: codes
        for number, (likeness, codes) in found.items()
        if likeness >= _least_likeness(namings[number]) and (namings[number].name or len(codes) > 1)
    }

    def rank(number: int) -> tuple[Any, ...]:
        is_home = namings[number].made_on in clusters.checksums
        return -len(fitting[number]), not is_home, -round(found[number][0], 9), number

    order, labels = sorted(fitting, key=rank), list(map(str, clusters.labels))
    while True:
        applied, names = _first_come(order, fitting, namings, labels)
        # A name such as "2" must not swallow whichever cluster a refit happens to call 2.
        taken = {text for code, text in enumerate(labels) if code not in names}
        taken |= set(clusters.noise)
        clashes = [n for n in applied if namings[n].name in taken]
        if not clashes:
            texts = [names.get(code, text) for code, text in enumerate(labels)]
            return Matches(fitting, applied, names, texts)
        order = [number for number in order if number not in clashes]


def _first_come(
    order: list[int],
    fitting: dict[int, tuple[int, ...]],
    namings: Mapping[int, Naming],
    labels: list[str],
) -> tuple[dict[int, tuple[int, ...]], dict[int, str]]:
    """Apply each naming whose clusters and name are free, and that leaves two clusters."""
    names: dict[int, str] = {}
    used: set[Any] = set()
    applied, left = {}, len(labels)
    for number in order:
        codes, name = fitting[number], namings[number].name
        if used.isdisjoint([*codes, name]) and left - len(codes) >= 1:
            applied[number], left = codes, left - len(codes) + 1
            used.update([*codes, name or codes[0]])
            # A merge without a name goes by its first cluster's label.
            names |= dict.fromkeys(codes if name else codes[1:], name or labels[codes[0]])
    return applied, names
