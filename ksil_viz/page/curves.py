"""The browser's data for charts over k: curves of scores, and a Sankey diagram of clusters."""

from collections.abc import Sequence

import pandas as pd

from ksil_core.arrays import Array
from ksil_viz.geometry import palette
from ksil_viz.page import messages
from ksil_viz.page.codec import plain


def curve(
    name: str, values: pd.Series, best: int | None = None, band: Sequence[pd.Series] = ()
) -> messages.Curve:
    """Return one curve, with the ``best`` k and a ``band`` of lower and upper bounds."""
    low, high = [plain(edge.to_numpy()) for edge in band] or (None, None)
    return {
        "name": name,
        "values": plain(values.to_numpy()),
        "best": best,
        "low": low,
        "high": high,
    }


def flows(
    counts: Sequence[Array],
    ticks: list[str],
    axis: str,
    at: int | None,
    shown: Sequence[int] | None,
    others: list[list[str]],
    hues: Sequence[str],
) -> messages.Flows:
    """Return a Sankey diagram. ``counts`` has a cross-table between each level and the next.

    Level ``at`` has the colour indices ``shown``, and each other level inherits its neighbour's.
    """
    sizes = [counts[0].shape[0], *(table.shape[1] for table in counts)]
    ks = [size - len(own) for size, own in zip(sizes, others, strict=True)]
    shared = [table[: ks[level], : ks[level + 1]] for level, table in enumerate(counts)]
    start = at or 0
    own = list(shown) if shown and at is not None and len(shown) == ks[at] else None
    slots = {start: own or list(range(ks[start]))}
    for later in range(start + 1, len(ks)):
        slots[later] = palette.inherit_slots(shared[later - 1], slots[later - 1])
    for earlier in range(start - 1, -1, -1):
        slots[earlier] = palette.inherit_slots(shared[earlier].T, slots[earlier + 1])
    return {
        "ticks": ticks,
        "axis": axis,
        "chosen": at,
        "counts": [table.tolist() for table in counts],
        "colors": [palette.colors(slots[level], hues) for level in range(len(ks))],
        "others": others,
    }
