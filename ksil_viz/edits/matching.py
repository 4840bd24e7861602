"""Find the clusters that each logged edit refers to, by the Jaccard similarity of their rows.

A "code" is a cluster's index in this fit. A "naming" is a logged name or merge.
"""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ksil_core.arrays import Array, spaced_rows
from ksil_core.data.row_set import RowSet
from ksil_core.distances.points import Points
from ksil_core.scoring.diagnosis import pair_up
from ksil_viz.edits.log import MAX_EXACT_ROWS, SAMPLED_ROWS, ClusterRows, Naming, Split
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.snapshot import find_sorted

MIN_JACCARD = 2 / 3  # above a half, so that only one cluster can match
SAMPLING_ERROR = 0.1  # subtracted from MIN_JACCARD if only a sample of a cluster is stored
# A preview's sample favours small clusters, so sizes are estimated on this many times its rows.
SIZING_ROWS = 8


@dataclass(frozen=True, eq=False)
class Clusters:
    """A partition of ``rows.dataset.X`` to match edits with. ``noise`` has its noise labels."""

    rows: Rows
    codes: Array
    labels: list[Any]
    noise: Collection[str] = ()

    @cached_property
    def checksums(self) -> list[int]:
        """Checksums that recognise this partition: of its sizes, and of its codes as in 0.3.0."""
        parts = np.sort(self.sizes).astype("<i8"), self.codes.astype("<i2")
        return [zlib.crc32(each.tobytes()) for each in parts]

    @cached_property
    def sizes(self) -> Array:
        """Each cluster's size in the whole table, which for a fit to a sample is an estimate."""
        rows, codes = self.rows.whole.positions, self.codes
        if self.rows.sample_index is not None:
            codes = self.codes_at(rows[spaced_rows(len(rows), SIZING_ROWS * len(codes))])
        return np.bincount(codes[codes >= 0], minlength=len(self.labels)) * len(rows) / len(codes)

    @cached_property
    def _means(self) -> Array:
        placed = np.flatnonzero(self.codes >= 0)
        return Points(self.rows.dataset.X[placed]).means(self.codes[placed], len(self.labels))

    def codes_at(self, input_rows: Array) -> Array:
        """Return the codes of the clustered ``input_rows``; for a sample, by the nearest mean."""
        whole = self.rows.whole
        places = find_sorted(whole.positions, input_rows)
        places = places[places >= 0]
        if self.rows.sample_index is None or len(places) == 0:
            return self.codes[places]
        return Points(whole.X[places]).nearest(self._means)

    def rows_for_log(self, rows: Array) -> ClusterRows:
        """Return a cluster's rows as the log holds them: all, or in a large table a sample."""
        kept = self.rows.whole.positions[rows]
        if len(kept) > SAMPLED_ROWS and len(self.rows.whole.input_index) > MAX_EXACT_ROWS:
            kept = np.random.default_rng(0).choice(kept, SAMPLED_ROWS, replace=False)
        return ClusterRows(len(rows), RowSet(np.sort(kept)))

    def match(self, edit: Naming | Split) -> tuple[float, tuple[int, ...]]:
        """Return the Jaccard similarity of an edit's rows to their clusters here, and those codes.

        Each logged cluster is paired with a current one, which counts only if most of its rows are
        among the edit's rows.
        """
        shared, total = np.zeros((len(self.labels), len(edit.clusters))), 0.0
        for at, (size, rows, absent) in enumerate(edit.clusters):
            codes, weight = self.codes_at(rows.positions), size / (len(rows) + len(absent))
            shared[:, at] = weight * np.bincount(codes[codes >= 0], minlength=len(self.labels))
            total += weight * len(codes)
        inside = np.minimum(shared.sum(axis=1), self.sizes)
        kept = [c for c in pair_up(shared).tolist() if c >= 0 and 2 * inside[c] > self.sizes[c]]
        both = inside[kept].sum()
        return both and both / (total + self.sizes[kept].sum() - both), tuple(kept)

    def to_split(self, split: Split) -> tuple[tuple[int, ...], int]:
        """Return the codes that a split applies to, and how many of its parts still lie in those.

        A part may have been excluded, or have a cluster of its own at this k.
        """
        jaccard, codes = self.match(split)
        if jaccard < _min_jaccard(split):
            return (), 0
        inside = (np.isin(self.codes_at(each.rows.positions), codes) for each in split.parts)
        return codes, sum(2 * each.sum() > len(each) for each in inside)


def _min_jaccard(edit: Naming | Split) -> float:
    is_sampled = any(len(rows) + len(absent) < size for size, rows, absent in edit.clusters)
    return MIN_JACCARD - SAMPLING_ERROR * is_sampled


@dataclass(frozen=True, eq=False)
class Matches:
    """By a naming's number, the codes that it ``matched``, and that it was ``applied`` to."""

    matched: dict[int, tuple[int, ...]]
    applied: dict[int, tuple[int, ...]]
    names: dict[int, str]  # by code
    texts: list[str]  # what every cluster is called: its name, or else its label

    @cached_property
    def groups(self) -> tuple[int, ...]:
        """For each cluster, the code of the merged cluster that it is in."""
        numbers: dict[str, int] = {}
        return tuple(numbers.setdefault(text, len(numbers)) for text in self.texts)


def matches(namings: Mapping[int, Naming], clusters: Clusters) -> Matches:
    """Apply as many namings as do not conflict. The others are inactive.

    Priority goes to the larger merge, then to one made on this clustering, then to a closer match.
    """
    found = {number: clusters.match(naming) for number, naming in namings.items()}
    matched = {
        number: codes
        for number, (jaccard, codes) in found.items()
        if jaccard >= _min_jaccard(namings[number]) and (namings[number].name or len(codes) > 1)
    }

    def rank(number: int) -> tuple[Any, ...]:
        was_made_here = namings[number].made_on in clusters.checksums
        return -len(matched[number]), not was_made_here, -round(found[number][0], 9), number

    order, labels = sorted(matched, key=rank), list(map(str, clusters.labels))
    while True:
        applied, names = _apply_in_order(order, matched, namings, labels)
        # A name such as "2" must not merge its cluster with one that a refit happens to call 2.
        taken = {text for code, text in enumerate(labels) if code not in names}
        taken |= set(clusters.noise)
        clashes = [n for n in applied if namings[n].name in taken]
        if not clashes:
            texts = [names.get(code, text) for code, text in enumerate(labels)]
            return Matches(matched, applied, names, texts)
        order = [number for number in order if number not in clashes]


def _apply_in_order(
    order: list[int],
    matched: dict[int, tuple[int, ...]],
    namings: Mapping[int, Naming],
    labels: list[str],
) -> tuple[dict[int, tuple[int, ...]], dict[int, str]]:
    """Apply each naming whose clusters and name are still free, if two clusters remain."""
    names: dict[int, str] = {}
    used: set[Any] = set()
    applied, left = {}, len(labels)
    for number in order:
        codes, name = matched[number], namings[number].name
        if used.isdisjoint([*codes, name]) and left - len(codes) >= 1:
            applied[number], left = codes, left - len(codes) + 1
            used.update([*codes, name or codes[0]])
            # A merge without a name goes by its first cluster's label.
            names |= dict.fromkeys(codes if name else codes[1:], name or labels[codes[0]])
    return applied, names
