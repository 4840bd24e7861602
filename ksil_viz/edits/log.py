"""The log of edits, and its form as plain data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ksil_core import checks
from ksil_core.arrays import NO_ROWS, Array
from ksil_core.data.row_set import RowSet
from ksil_core.data.sources import positions_of

LONGEST_NAME = 200
LONGEST_EXACT, SAMPLED_ROWS = 300, 64  # letters of packed rows, past which a sample stands for them


class ClusterRows(NamedTuple):
    """A cluster's number of rows, and all of them or a sample."""

    size: int
    rows: RowSet

    @classmethod
    def of(cls, positions: Array) -> "ClusterRows":
        """Keep as many of some rows as a short line can hold."""
        rows = RowSet(positions)
        if len(rows) > SAMPLED_ROWS and len(rows.packed) > LONGEST_EXACT:
            sample = np.random.default_rng(0).choice(positions, SAMPLED_ROWS, replace=False)
            rows = RowSet(np.sort(sample))
        return cls(len(positions), rows)


class Naming(NamedTuple):
    """A name for one cluster, or a merge of several, which need not have a name."""

    name: str | None
    clusters: tuple[ClusterRows, ...]
    made_on: int  # a checksum of the clustering in which it was made


class Split(NamedTuple):
    """One cluster, or the several ``clusters`` of a merge, and the ``parts`` that it fell into."""

    clusters: tuple[ClusterRows, ...]
    parts: tuple[ClusterRows, ...]


class Exclusion(NamedTuple):
    """Rows to leave out. k dropped by the whole ``clusters`` among them."""

    rows: RowSet
    clusters: int = 0


Change = Naming | Split | Exclusion


class Edit(NamedTuple):
    """One action. It ``replaces`` earlier changes, which are numbered from 0 through the log."""

    changes: tuple[Change, ...]
    replaces: tuple[int, ...] = ()


@dataclass(frozen=True)
class Log:
    """Every edit, in order."""

    edits: tuple[Edit, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.edits)

    @property
    def n_changes(self) -> int:
        """The number that the next change will have."""
        return sum(len(edit.changes) for edit in self.edits)

    @cached_property
    def in_force(self) -> dict[int, Change]:
        """The changes that none has replaced, by number."""
        replaced = {number for edit in self.edits for number in edit.replaces}
        changes = (change for edit in self.edits for change in edit.changes)
        return {number: each for number, each in enumerate(changes) if number not in replaced}

    @property
    def namings(self) -> dict[int, Naming]:
        """The names and merges among those."""
        return {n: each for n, each in self.in_force.items() if isinstance(each, Naming)}

    @property
    def splits(self) -> dict[int, Split]:
        """The splits among those."""
        return {n: each for n, each in self.in_force.items() if isinstance(each, Split)}

    @property
    def exclusions(self) -> dict[int, Exclusion]:
        """The exclusions among those."""
        return {n: each for n, each in self.in_force.items() if isinstance(each, Exclusion)}

    @cached_property
    def excluded(self) -> RowSet:
        """All the rows that are left out."""
        parts = (each.rows.positions for each in self.exclusions.values())
        return RowSet(np.unique(np.concatenate([NO_ROWS, *parts])))

    @property
    def dropped_clusters(self) -> int:
        """How far the exclusions have lowered k."""
        return sum(each.clusters for each in self.exclusions.values())

    def then(self, edit: Edit) -> "Log":
        """Return the log with one more edit, unless that does nothing."""
        return Log((*self.edits, edit)) if edit.changes or edit.replaces else self

    def joined(self, other: "Log") -> "Log":
        """Return the log with those edits of another that follow what the two have in common."""
        differs = (a != b for a, b in zip(self.edits, other.edits, strict=False))
        common = [*differs, True].index(True)
        first = Log(self.edits[:common]).n_changes
        shift = self.n_changes - first
        rest = (
            Edit(changes, tuple(n + shift * (n >= first) for n in replaces))
            for changes, replaces in other.edits[common:]
        )
        return Log((*self.edits, *rest))

    def as_plain(self, excluded: Callable[[RowSet], Any] = RowSet.plain) -> list[dict[str, Any]]:
        """Return it as lists, dicts, numbers and text."""

        def plain(change: Change) -> dict[str, Any]:
            if isinstance(change, Exclusion):
                return _filled(exclude=excluded(change.rows), clusters=change.clusters)
            clusters = _plain_clusters(change.clusters)
            if isinstance(change, Split):
                return {"split": clusters, "into": _plain_clusters(change.parts)}
            return {"name": change.name, "clusters": clusters, "made_on": change.made_on}

        return [
            _filled(changes=list(map(plain, changes)), replaces=list(replaces))
            for changes, replaces in self.edits
        ]


def _plain_clusters(clusters: tuple[ClusterRows, ...]) -> list[list[Any]]:
    return [[size, rows.plain()] for size, rows in clusters]


def _filled(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def checked_name(what: str, name: Any) -> str:
    """Return a cluster's name without its outer spaces, or raise ValueError."""
    if not isinstance(name, str) or len(name) > LONGEST_NAME:
        checks.refuse(f"Each of {what}", f"text of up to {LONGEST_NAME} letters", name)
    return str(name).strip()


def read_log(value: Any, source: Any) -> Log:
    """Read `Log.as_plain` for a table. Rows may also be in any form that ``excluded`` takes."""

    def rows(given: Any) -> RowSet:
        return RowSet(positions_of(given, source, "The rows in edits, which are for one table,"))

    def clusters(given: Any) -> tuple[ClusterRows, ...]:
        found = tuple(ClusterRows(int(size), rows(each)) for size, each in given)
        if not found or not all(0 < len(each.rows) <= each.size for each in found):
            raise TypeError
        return found

    def change(given: Any) -> Change:
        if "exclude" in given:
            dropped = checks.whole("The clusters in edits", given.get("clusters", 0), 0)
            return Exclusion(rows(given["exclude"]), dropped)
        if "split" in given:
            return Split(clusters(given["split"]), clusters(given["into"]))
        name = None if given["name"] is None else checked_name("the names in edits", given["name"])
        return Naming(name or None, clusters(given["clusters"]), int(given["made_on"]))

    if isinstance(value, Log):
        return value
    log = Log()
    try:
        for edit in () if value is None else value:
            replaces = tuple(edit.get("replaces", ()))
            if set(edit) - {"changes", "replaces"} or not set(replaces) <= set(
                range(log.n_changes)
            ):
                raise TypeError
            log = log.then(Edit(tuple(map(change, edit.get("changes", ()))), replaces))
    except (AttributeError, KeyError, TypeError):
        raise ValueError(
            f"edits must be a list as a widget's edits gives it; entry {len(log.edits)} is not."
        ) from None
    return log
