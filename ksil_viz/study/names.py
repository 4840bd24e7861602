"""The user's names for clusters: how they follow a refit, and how equal ones merge."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ksil_core import SilhouetteReport, checks
from ksil_core.arrays import Array, code_type, frozen, scatter_into
from ksil_core.cache import Memo
from ksil_core.data.labels import Labeling
from ksil_core.parallel import Workers
from ksil_core.scoring.diagnosis import overlap
from ksil_core.steps import Steps
from ksil_core.wording import listing
from ksil_viz.geometry.partition import Partition
from ksil_viz.study.clustering import Clustering
from ksil_viz.study.setting import Pairs

SAME_ROWS = 2 / 3  # of the rows in either of two clusters; above a half, so only one can match
LONGEST_NAME = 200


def read_names(parameter: str, value: Any) -> Pairs:
    """Check a mapping from label to name. A blank name is none."""
    value = {} if value is None else value
    if not isinstance(value, Mapping | pd.Series | Pairs):
        checks.refuse(parameter, "a dict from each cluster's label to its name", value)
    given = {label: name for label, name in dict(value).items() if name is not None}
    for name in given.values():
        if not isinstance(name, str) or len(name) > LONGEST_NAME:
            checks.refuse(f"Each of {parameter}", f"text of up to {LONGEST_NAME} letters", name)
    return Pairs((label, str(name).strip()) for label, name in given.items() if name.strip())


@dataclass(frozen=True, eq=False)
class Anchor:
    """The rows that were in each cluster when the names were given, and those names by code."""

    codes: Array  # for each input row
    names: Mapping[int, str]

    @classmethod
    def of(cls, found: Clustering, names: Pairs) -> Self:
        """Tie names to the clusters of a result on all rows."""
        labels, dataset = found.answer.names, found.rows.dataset
        by_text = {str(label): code for code, label in enumerate(labels)}
        if unknown := [label for label, _ in names if str(label) not in by_text]:
            raise ValueError(
                f"names has the key {unknown[0]!r}, which is no cluster's label. "
                f"The labels are {listing([repr(label) for label in labels], 12)}."
            )
        codes = found.answer.codes.astype(code_type(len(labels)))
        whole = scatter_into(codes, dataset.positions, len(dataset.input_index), -1)
        return cls(whole, {by_text[str(label)]: name for label, name in names})

    def matches(self, found: Clustering) -> dict[int, str]:
        """Give each name to the code of the cluster that is mostly the same rows, if any is."""
        rows, labels = found.rows, found.answer.names
        before = self.codes[rows.in_input(rows.dataset.positions)]
        n_before = int(self.codes.max()) + 1
        shared = overlap(before, found.answer.codes, (n_before, len(labels)))
        sizes = np.bincount(before[before >= 0], minlength=n_before)
        kept: dict[int, str] = {}
        for name, codes in self._groups():
            both = shared[codes].sum(axis=0)
            likeness = both / (sizes[codes].sum() + found.answer.sizes - both)
            if likeness.max() >= SAME_ROWS:
                kept[int(likeness.argmax())] = name
        if not np.array_equal(before, found.answer.codes):
            # A name such as "2" must not swallow whichever cluster the refit happens to call 2.
            taken = {str(label) for code, label in enumerate(labels) if code not in kept}
            kept = {code: name for code, name in kept.items() if name not in taken}
        return kept

    def _groups(self) -> Iterator[tuple[str, list[int]]]:
        """Yield each merged group, which a refit may find as one, and then each cluster alone."""
        by_name: dict[str, list[int]] = {}
        for code, name in self.names.items():
            by_name.setdefault(name, []).append(code)
        yield from by_name.items()
        yield from ((name, [code]) for code, name in self.names.items())


def names_in(found: Clustering, anchors: Sequence[Anchor]) -> Pairs:
    """Name a clustering's labels. An earlier anchor never renames a cluster, or merges two."""
    kept: dict[int, str] = {}
    for anchor in anchors:
        free = {c: name for c, name in anchor.matches(found).items() if name not in kept.values()}
        kept = free | kept
    return Pairs((found.answer.names.tolist()[code], kept[code]) for code in sorted(kept))


def without(anchors: Sequence[Anchor], shown: Pairs) -> tuple[Anchor, ...]:
    """Keep of some anchors only the names that are not shown."""
    taken = set(dict(shown).values())
    rests = [{c: name for c, name in each.names.items() if name not in taken} for each in anchors]
    return tuple(
        Anchor(each.codes, rest) for each, rest in zip(anchors, rests, strict=True) if rest
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Named(Clustering):
    """A clustering under the user's names. With a merge it is one frame, which is scored anew."""

    found: Clustering
    given: Pairs
    groups: Array  # for each of the found clusters, the one that it is in here
    names: pd.Index
    merged: SilhouetteReport | None = None
    reports: Memo = field(default_factory=Memo)

    @cached_property
    def mapping(self) -> dict[Any, str]:
        """What each of the found labels is called."""
        return self._mapping_of(self.found.labels)

    def _mapping_of(self, labels: pd.Series) -> dict[Any, str]:
        """Once one label is text, all are, the noise's too."""
        given, present = dict(self.given), labels.dropna().drop_duplicates().tolist()
        every = dict.fromkeys([*self.found.answer.names, *present])
        return {label: given.get(label, str(label)) for label in every}

    @property
    def labels(self) -> pd.Series:
        """The names on the input's index."""
        return self.found.labels.map(self.mapping)

    def partition(self, frame: int) -> Partition:
        """Give one frame."""
        if self.merged is not None:
            return Partition.of_report(self.merged, self.rows.dataset.positions)
        return replace(self.found.partition(frame), names=self.names)

    def partitions(self) -> Iterator[Partition]:
        """Yield the frames."""
        if self.merged is not None:
            return super().partitions()
        return (replace(each, names=self.names) for each in self.found.partitions())

    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Give the found report under these names, or the merged one."""
        if self.merged is not None:
            return self.merged
        report = yield from self.found.scoring_at(frame, workers)
        return self.reports.get(
            frame, lambda: replace(report, labeling=self.relabelled(report.labeling))
        )

    def relabelled(self, labeling: Labeling) -> Labeling:
        """Put found labels under these names."""
        codes = frozen(np.append(self.groups, -1)[labeling.codes])
        given = pd.Series(labeling.given)
        named = given.map(self._mapping_of(given))
        return replace(labeling, codes=codes, names=self.names, given=named.array)


def named(found: Clustering, given: Pairs, workers: Workers) -> Steps[Named]:
    """Give a clustering its names, and score it again if that merges some clusters."""
    by_label = dict(given)
    texts = [by_label.get(label, str(label)) for label in found.answer.names]
    groups, names = pd.Index(texts).factorize()
    if len(names) < 2:
        raise ValueError("All the clusters would have one name, and silhouettes need two clusters.")
    parts: dict[str, Any] = {"rows": found.rows, "model": found.model, "notes": found.notes}
    plain = Named(found=found, given=given, groups=groups, names=names, **parts)
    unclustered = (text for label, text in plain.mapping.items() if label not in found.answer.names)
    if taken := names.intersection(list(unclustered)).tolist():
        raise ValueError(f"{taken[0]!r} is the label of the noise, so it cannot name a cluster.")
    if len(names) == len(texts):
        run = ("best", "n_frames", "refused", "converged")
        return replace(plain, **{name: getattr(found, name) for name in run})
    labeling = plain.relabelled(found.labeling_at(found.best))
    return replace(plain, merged=(yield from found.scoring_of(labeling, workers)))


def groups_of(clustering: Clustering) -> Array:
    """Give, for each cluster as it was found, the one that it is shown in."""
    if isinstance(clustering, Named):
        return clustering.groups
    return np.arange(len(clustering.answer.names))


def members_of(clustering: Clustering) -> list[list[Any]]:
    """List the labels that make up each cluster that is shown."""
    found = clustering.found if isinstance(clustering, Named) else clustering
    members: list[list[Any]] = [[] for _ in clustering.answer.names]
    for label, group in zip(found.answer.names, groups_of(clustering), strict=True):
        members[group].append(label)
    return members


def focus_in(clustering: Clustering, label: Any) -> int | None:
    """Give the code of the shown cluster that holds a label."""
    return next((at for at, each in enumerate(members_of(clustering)) if label in each), None)
