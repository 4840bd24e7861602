"""The log of a user's names, merges, splits and exclusions, and its stored form.

Every fit numbers its clusters afresh, so the log refers to a cluster by its rows. Notebooks and
browsers store the log as plain data, whose keys must never change.
"""

import base64
import binascii
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ksil_core import checks
from ksil_core.arrays import NO_ROWS, Array
from ksil_core.data.identity import Identity, Keys
from ksil_core.data.row_set import RowSet
from ksil_core.data.sources import positions_of
from ksil_core.wording import listing, quoted

LONGEST_NAME = 200
FIELDS = {"changes", "replaces", "by", "table"}  # of a stored edit
# The log must fit in a line of code. So past MAX_EXACT_ROWS in a table, a cluster is stored as a
# sample, and an exclusion of over MAX_IDS rows stores no ids and applies to the same table only.
MAX_EXACT_ROWS, SAMPLED_ROWS, MAX_IDS = 2_000, 64, 1_000
ID_BYTES = 6  # of the hash of a row's key; they take eight characters in base64
WHAT = "The rows in edits, which are for one table,"  # the subject of an error message

Absent = tuple[int, ...]  # the ids of logged rows that this table lacks, but a later one may have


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
    """A split of one cluster, or of the several ``clusters`` of a merge, into ``parts``."""

    clusters: tuple[ClusterRows, ...]
    parts: tuple[ClusterRows, ...]


class Exclusion(NamedTuple):
    """Rows to leave out. ``clusters`` counts the whole clusters among them; each lowered k."""

    rows: RowSet
    clusters: int = 0
    absent: Absent = ()


Change = Naming | Split | Exclusion


class Edit(NamedTuple):
    """One undo step. It ``replaces`` (cancels) earlier changes, by their numbers in the log."""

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
        """The changes that no later edit has replaced, by number."""
        replaced = {number for edit in self.edits for number in edit.replaces}
        changes = (change for edit in self.edits for change in edit.changes)
        return {number: each for number, each in enumerate(changes) if number not in replaced}

    @property
    def namings(self) -> dict[int, Naming]:
        """The names and merges that are in force."""
        return {n: each for n, each in self.in_force.items() if isinstance(each, Naming)}

    @property
    def splits(self) -> dict[int, Split]:
        """The splits that are in force."""
        return {n: each for n, each in self.in_force.items() if isinstance(each, Split)}

    @property
    def exclusions(self) -> dict[int, Exclusion]:
        """The exclusions that are in force."""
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

    def concat(self, other: "Log") -> "Log":
        """Append another log's edits, except those that both logs begin with."""
        differs = (a != b for a, b in zip(self.edits, other.edits, strict=False))
        common = [*differs, True].index(True)  # the length of the common prefix
        first = Log(self.edits[:common]).n_changes
        shift = self.n_changes - first
        rest = (
            Edit(changes, tuple(n + shift if n >= first else n for n in replaces))
            for changes, replaces in other.edits[common:]
        )
        return Log((*self.edits, *rest), self.table)

    def as_plain(self) -> list[dict[str, Any]]:
        """Return it as lists, dicts, numbers and text."""
        return deepcopy(self._plain)

    @cached_property
    def _plain(self) -> list[dict[str, Any]]:
        return self.serialize(lambda _, plain: plain)

    def serialize(self, excluded: Callable[[Exclusion, Any], Any]) -> list[dict[str, Any]]:
        """Return the stored form. ``excluded`` may rewrite each exclusion's rows, say as code.

        Without a ``table``, rows are written as positions.
        """
        table = self.table

        def rows(of: ClusterRows | Exclusion, sample: int | None = None) -> Any:
            return _write_rows(table, of.rows, of.absent, sample) if table else of.rows.plain()

        def clusters(some: tuple[ClusterRows, ...]) -> list[list[Any]]:
            return [[each.size, rows(each, SAMPLED_ROWS)] for each in some]

        def plain(change: Change) -> dict[str, Any]:
            if isinstance(change, Exclusion):
                return _nonempty(exclude=excluded(change, rows(change)), clusters=change.clusters)
            own = clusters(change.clusters)
            if isinstance(change, Split):
                return {"split": own, "into": clusters(change.parts)}
            return {"name": change.name, "clusters": own, "made_on": change.made_on}

        return [
            _nonempty(changes=list(map(plain, changes)), replaces=list(replaces))
            | ({"by": list(table.keys.by), "table": table.keys.digest} if table and changes else {})
            for changes, replaces in self.edits
        ]


def _nonempty(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def checked_name(what: str, name: Any) -> str:
    """Return a cluster's name without its outer spaces, or raise ValueError."""
    if not isinstance(name, str) or len(name) > LONGEST_NAME:
        checks.refuse(f"Each of {what}", f"text of up to {LONGEST_NAME} letters", name)
    return str(name).strip()


def _ids(keys: Keys, rows: Any = slice(None)) -> Array:
    return (keys.hashes[rows] >> np.uint64(64 - 8 * ID_BYTES)).astype(np.int64)


def _write_rows(table: Identity, rows: RowSet, absent: Absent, sample: int | None = None) -> Any:
    """Write rows so that they can be found in a sorted copy of the table, or in another table.

    A sorted copy needs the rows' ranks by key. Another table needs their hashed ids, or a
    ``sample`` of those, which exist only with an identifier column or a named index.
    """
    plain = {"ranks": RowSet(np.sort(table.keys.ranks[rows.positions])).plain()}
    ids = np.sort(_ids(table.keys, rows.positions))[:sample]
    if table.is_named and len(ids) <= MAX_IDS:
        packed = b"".join(
            each.to_bytes(ID_BYTES, "big") for each in sorted([*ids.tolist(), *absent])
        )
        plain["ids"] = base64.urlsafe_b64encode(packed).decode()
    return plain


def _read_rows(table: Identity, given: Any, edit: dict[str, Any]) -> tuple[RowSet, Absent]:
    """Read what `_write_rows` wrote, or rows in any form that ``excluded`` takes."""
    if not isinstance(given, dict):
        return RowSet(positions_of(given, table.source, WHAT)), ()
    keys = table.keys_by(tuple(edit["by"]))
    packed = base64.urlsafe_b64decode(given.get("ids", "").encode())
    starts = range(0, len(packed), ID_BYTES)
    ids = [int.from_bytes(packed[at : at + ID_BYTES], "big") for at in starts]
    rows = np.flatnonzero(pd.Index(_ids(keys)).isin(ids))
    absent = tuple(np.setdiff1d(ids, _ids(keys, rows)).tolist())
    if keys.digest == edit["table"]:
        rows = np.flatnonzero(np.isin(keys.ranks, positions_of(given["ranks"], table.source, WHAT)))
    elif not ids:
        raise ValueError(
            f"These edits were made on other rows, or on other values of "
            f"{listing(list(map(quoted, keys.by)), 6)}. Edits follow rows to another table only "
            f"by an identifier or a named index, and at most {MAX_IDS:,} rows at a time."
        )
    return RowSet(rows), absent


def _read_change(given: Any, edit: Any, table: Identity) -> Change:
    def cluster(size: Any, written: Any) -> ClusterRows:
        own = ClusterRows(int(size), *_read_rows(table, written, edit))
        if not (own.size > 0 and (own.rows or own.absent)):
            raise TypeError
        return own

    def clusters(key: str) -> tuple[ClusterRows, ...]:
        if not given[key]:
            raise TypeError
        return tuple(starmap(cluster, given[key]))

    if "exclude" in given:
        rows, absent = _read_rows(table, given["exclude"], edit)
        dropped = checks.integer("The clusters in edits", given.get("clusters", 0), 0)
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
