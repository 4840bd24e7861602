"""The log of edits, and its form as plain data."""

import binascii
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from ksil_core import checks
from ksil_core.arrays import NO_ROWS
from ksil_core.data.identity import Identity
from ksil_core.data.row_set import RowSet
from ksil_viz.edits import references
from ksil_viz.edits.references import Absent

LONGEST_NAME = 200
FIELDS = {"changes", "replaces", "by", "table"}
LONGEST_EXACT, SAMPLED_ROWS = 2_000, 64  # a table's rows, past which a sample stands for a cluster


class ClusterRows(NamedTuple):
    """A cluster's number of rows, and all of them or a sample."""

    size: int
    rows: RowSet
    absent: Absent = ()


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
    absent: Absent = ()


Change = Naming | Split | Exclusion


class Edit(NamedTuple):
    """One action. It ``replaces`` earlier changes, which are numbered from 0 through the log."""

    changes: tuple[Change, ...]
    replaces: tuple[int, ...] = ()


@dataclass(frozen=True)
class Log:
    """Every edit, in order. Its rows are positions in the ``table``."""

    edits: tuple[Edit, ...] = ()
    table: Identity | None = field(default=None, compare=False)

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
        return Log((*self.edits, edit), self.table) if edit.changes or edit.replaces else self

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
        return Log((*self.edits, *rest), self.table)

    def as_plain(self) -> list[dict[str, Any]]:
        """Return it as lists, dicts, numbers and text."""
        return deepcopy(self._plain)

    @cached_property
    def _plain(self) -> list[dict[str, Any]]:
        return self.written(lambda _, plain: plain)

    def written(self, excluded: Callable[[Exclusion, Any], Any]) -> list[dict[str, Any]]:
        """Write it, with what stands for ``excluded`` rows. Without a table, rows are positions."""
        table = self.table

        def rows(of: ClusterRows | Exclusion, sample: int | None = None) -> Any:
            return (
                references.written(table, of.rows, of.absent, sample) if table else of.rows.plain()
            )

        def clusters(some: tuple[ClusterRows, ...]) -> list[list[Any]]:
            return [[each.size, rows(each, SAMPLED_ROWS)] for each in some]

        def plain(change: Change) -> dict[str, Any]:
            if isinstance(change, Exclusion):
                return _filled(exclude=excluded(change, rows(change)), clusters=change.clusters)
            own = clusters(change.clusters)
            if isinstance(change, Split):
                return {"split": own, "into": clusters(change.parts)}
            return {"name": change.name, "clusters": own, "made_on": change.made_on}

        return [
            _filled(changes=list(map(plain, changes)), replaces=list(replaces))
            | ({"by": list(table.keys.by), "table": table.keys.digest} if table and changes else {})
            for changes, replaces in self.edits
        ]


def _filled(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def checked_name(what: str, name: Any) -> str:
    """Return a cluster's name without its outer spaces, or raise ValueError."""
    if not isinstance(name, str) or len(name) > LONGEST_NAME:
        checks.refuse(f"Each of {what}", f"text of up to {LONGEST_NAME} letters", name)
    return str(name).strip()


def _read_change(given: Any, edit: Any, table: Identity) -> Change:
    def cluster(size: Any, written: Any) -> ClusterRows:
        own = ClusterRows(int(size), *references.found(table, written, edit))
        if not (own.size > 0 and (own.rows or own.absent)):
            raise TypeError
        return own

    def clusters(key: str) -> tuple[ClusterRows, ...]:
        if not given[key]:
            raise TypeError
        return tuple(starmap(cluster, given[key]))

    if "exclude" in given:
        rows, absent = references.found(table, given["exclude"], edit)
        dropped = checks.whole("The clusters in edits", given.get("clusters", 0), 0)
        return Exclusion(rows, dropped, absent)
    if "split" in given:
        return Split(clusters("split"), clusters("into"))
    name = None if given["name"] is None else checked_name("the names in edits", given["name"])
    return Naming(name or None, clusters("clusters"), int(given["made_on"]))


def read_log(value: Any, table: Identity) -> Log:
    """Read `Log.as_plain` for a table. Rows may also be in any form that ``excluded`` takes."""
    if isinstance(value, Log):
        return value
    log = Log((), table)
    try:
        for edit in () if value is None else value:
            replaces = tuple(edit.get("replaces", ()))
            if set(edit) - FIELDS or not set(replaces) <= set(range(log.n_changes)):
                raise TypeError
            changes = (_read_change(each, edit, table) for each in edit.get("changes", ()))
            log = log.then(Edit(tuple(changes), replaces))
    except (AttributeError, KeyError, TypeError, binascii.Error):
        raise ValueError(
            f"edits must be a list as a widget's edits gives it; entry {len(log.edits)} is not."
        ) from None
    return log
