"""Write some rows so that they are found again in another order, or among other rows."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.data.identity import Identity, Keys
from ksil_core.data.row_set import RowSet
from ksil_core.data.sources import positions_of
from ksil_core.wording import listing, quoted

ID_BYTES = 6  # of a row's key, which take eight letters
MOST_IDS = 1_000  # past which a line would be too long, so those rows are for the same table only
WHAT = "The rows in edits, which are for one table,"

Absent = tuple[int, ...]  # the ids of rows that this table lacks, kept for the next one


def _ids(keys: Keys, rows: Any = slice(None)) -> Array:
    return (keys.hashes[rows] >> np.uint64(64 - 8 * ID_BYTES)).astype(np.int64)


def written(table: Identity, rows: RowSet, absent: Absent, sample: int | None = None) -> Any:
    """Give the rows' ranks by key and, if rows have names, their ids or a ``sample`` of those."""
    plain = {"ranks": RowSet(np.sort(table.keys.ranks[rows.positions])).plain()}
    ids = np.sort(_ids(table.keys, rows.positions))[:sample]
    if table.is_named and len(ids) <= MOST_IDS:
        packed = b"".join(
            each.to_bytes(ID_BYTES, "big") for each in sorted([*ids.tolist(), *absent])
        )
        plain["ids"] = base64.urlsafe_b64encode(packed).decode()
    return plain


def found(table: Identity, given: Any, edit: dict[str, Any]) -> tuple[RowSet, Absent]:
    """Find the rows that were `written` for an edit, or are given as ``excluded`` takes them."""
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
            f"by an identifier or a named index, and at most {MOST_IDS:,} rows at a time."
        )
    return RowSet(rows), absent
