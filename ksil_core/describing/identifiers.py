"""What a row is called: by the user's own index, or else by a column that identifies it."""

from typing import Any

from ksil_core.arrays import spread_rows
from ksil_core.data.columns.recognition import recognise
from ksil_core.data.columns.roles import NAMED_ID, NAMED_KEY, NAMED_PERSONAL, words_of
from ksil_core.data.sources import index_of, table_of

PROBED = 2_000


def identifier_of(source: Any) -> Any:
    """Name the first column that tells all rows apart by a key, if the index only counts them."""
    index, table = index_of(source), table_of(source)
    if index.name is not None or index.dtype.kind not in "iu":
        return None
    for name in table:
        words = words_of(name)
        if NAMED_PERSONAL.search(words) or not (NAMED_ID.search(words) or NAMED_KEY.search(words)):
            continue
        column = table[name]
        role = recognise(column.iloc[spread_rows(len(column), PROBED)]).role
        if role in ("identifier", "text") and not column.hasnans and column.is_unique:
            return name
    return None
