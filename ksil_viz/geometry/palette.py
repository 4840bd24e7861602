"""The colours of all plots. A cluster keeps its slot, an index into the palette, across refits."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.colors import is_color_like, to_hex

from ksil_core import checks
from ksil_core.arrays import Array
from ksil_core.scoring.diagnosis import pair_up

# The first six follow Okabe and Ito's colour-blind-safe set; all ten show on white and on black.
HUES = (
    "#1a7cc1",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
    "#8668d0",
    "#b3b01e",
    "#a5674f",
    "#5fcdbb",
)
NOISE = "#9aa0a8"
MICRO, MACRO = "#d1495b", "#7a6fd6"
# For colouring by value or by class. They differ from the clusters' colours.
DIVERGING = ("#b07a2e", "#b9bcc2", "#6f5bd0")  # negative, zero, positive
SEQUENTIAL = ("#f3cf9b", "#d1608a", "#5b3fb0")
CLASSES = ("#6f5bd0", "#dcb63f", "#c2456b", "#62c3dc", "#7d8f2c", "#e89bd0", "#4f7390", "#a9743f")
TINTS = (0.0, 0.4, -0.3, 0.2)  # each repeat of the hues is lighter or darker
MOST_LISTED = 32  # a colormap of more colours is a gradient


def colors(slots: Iterable[int], hues: Sequence[str] = HUES) -> list[str]:
    """Return the colour of each palette slot."""
    return [
        _tinted(hues[slot % len(hues)], TINTS[slot // len(hues) % len(TINTS)]) for slot in slots
    ]


def check_palette(given: Any) -> str | list[str] | dict[str, str] | None:
    """Validate a user's palette, and convert its colours to hex and its keys to str."""
    if given is None or (isinstance(given, str) and given in mpl.colormaps):
        return given
    is_named = isinstance(given, Mapping | pd.Series)
    each = list(
        dict(given).values() if is_named else given if pd.api.types.is_list_like(given) else ()
    )
    if not (each or is_named) or not all(map(is_color_like, each)):
        checks.refuse("palette", "a list or a dict of colours, or a colormap's name", given)
    hexes = list(map(to_hex, each))
    return dict(zip(map(str, dict(given)), hexes, strict=True)) if is_named else hexes


def colors_for(by_column: Mapping[Any, dict[str, Any]], column: Any) -> dict[str, Any]:
    """Return an AnnData's colours for a column. An invalid colour is skipped."""
    return {name: each for name, each in by_column.get(column, {}).items() if is_color_like(each)}


def slot_colors(given: Any, names: Iterable[Any], slots: Sequence[int]) -> Sequence[str]:
    """Turn a user's palette into a colour per slot. Clusters that it omits get the default."""
    given, n_slots = check_palette(given), max(slots, default=0) + 1
    if isinstance(given, dict):
        own = {slot: given.get(str(name)) for slot, name in zip(slots, names, strict=True)}
        return [own.get(at) or usual for at, usual in enumerate(colors(range(n_slots + len(HUES))))]
    if isinstance(given, str):
        shades = mpl.colormaps[given]
        steps = range(shades.N) if shades.N <= MOST_LISTED else np.linspace(0.05, 0.95, n_slots)
        return [to_hex(shades(step)) for step in steps]
    return given or HUES


def cluster_colors(
    names: Sequence[Any], given: Any, slots: Sequence[int] | None = None
) -> list[str]:
    """Return each cluster's colour under a user's palette."""
    slots = range(len(names)) if slots is None else slots
    return colors(slots, slot_colors(given, names, slots))


def _tinted(color: str, tint: float) -> str:
    toward = 255 if tint > 0 else 0
    channels = (round(c + abs(tint) * (toward - c)) for c in bytes.fromhex(color[1:]))
    return "#" + bytes(channels).hex()


def inherit_slots(shared_rows: Array, old_slots: Sequence[int]) -> list[int]:
    """Give each new cluster the slot of the old one that it best matches, or else a free slot.

    ``shared_rows[old, new]`` counts the rows that two clusters have in common.
    """
    return slots_of_partners(pair_up(shared_rows), old_slots)


def slots_of_partners(partner: Array, slots: Sequence[int]) -> list[int]:
    """Give each cluster the slot of its matched cluster, or the first free one if that is -1."""
    taken = {slots[each] for each in partner if each >= 0}
    free = (slot for slot in count() if slot not in taken)
    return [slots[each] if each >= 0 else next(free) for each in partner]
