"""An immutable set of row positions, which hashes quickly and packs into a short string."""

import base64
import zlib
from functools import cached_property
from typing import Any

import numpy as np

from ksil_core.arrays import Array, frozen, scatter_into

LISTED_ROWS = 20  # a longer list would not fit a line of generated code


class RowSet:
    """Sorted, distinct positions."""

    def __init__(self, positions: Any = ()) -> None:
        self.positions = frozen(np.array(positions, dtype=np.intp))

    @cached_property
    def packed(self) -> str:
        """A bit mask up to the last of these rows, compressed by zlib, in URL-safe base64."""
        length = int(self.positions.max(initial=-1)) + 1
        mask = scatter_into(np.ones(len(self), bool), self.positions, length, False)
        return base64.urlsafe_b64encode(zlib.compress(np.packbits(mask).tobytes())).decode()

    def plain(self) -> list[int] | str:
        """Return a few rows as a list, and more as packed text."""
        return self.positions.tolist() if len(self) <= LISTED_ROWS else self.packed

    @cached_property
    def _checksum(self) -> int:
        return zlib.crc32(self.positions.data)

    def __len__(self) -> int:
        return len(self.positions)

    def __hash__(self) -> int:
        return self._checksum

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RowSet) and np.array_equal(self.positions, other.positions)


def unpack(text: str, n_rows: int) -> Array | None:
    """Decode `RowSet.packed`. Return None if the text is invalid, or far exceeds ``n_rows``."""
    reader = zlib.decompressobj()
    try:
        bits = reader.decompress(base64.urlsafe_b64decode(text), n_rows // 8 + 2)
    except (ValueError, zlib.error):
        return None
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8))) if reader.eof else None
