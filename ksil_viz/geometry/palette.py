"""One palette for every panel and figure, and a colour for each cluster that outlasts a refit."""

from collections.abc import Iterable, Sequence
from itertools import count

from ksil_core.arrays import Array
from ksil_core.scoring.diagnosis import partners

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
# For values. None is a cluster's colour, and the plot has a key to them.
DIVERGING = ("#b07a2e", "#b9bcc2", "#6f5bd0")  # negative, zero, positive
SEQUENTIAL = ("#f3cf9b", "#d1608a", "#5b3fb0")
CLASSES = ("#6f5bd0", "#dcb63f", "#c2456b", "#62c3dc", "#7d8f2c", "#e89bd0", "#4f7390", "#a9743f")
TINTS = (0.0, 0.4, -0.3, 0.2)  # each later round of the hues is lighter or darker


def colors(slots: Iterable[int]) -> list[str]:
    """Return the colour of each palette slot."""
    return [
        _tinted(HUES[slot % len(HUES)], TINTS[slot // len(HUES) % len(TINTS)]) for slot in slots
    ]


def _tinted(color: str, tint: float) -> str:
    toward = 255 if tint > 0 else 0
    channels = (round(c + abs(tint) * (toward - c)) for c in bytes.fromhex(color[1:]))
    return "#" + bytes(channels).hex()


def inherit_slots(shared_rows: Array, old_slots: Sequence[int]) -> list[int]:
    """Give each new cluster the slot of the old one that it mostly is, or else the first free one.

    ``shared_rows[old, new]`` counts the rows that two clusters have in common.
    """
    return slots_of_partners(partners(shared_rows), old_slots)


def slots_of_partners(partner: Array, slots: Sequence[int]) -> list[int]:
    """Give each cluster its partner's slot, or else the first free one."""
    taken = {slots[each] for each in partner if each >= 0}
    free = (slot for slot in count() if slot not in taken)
    return [slots[each] if each >= 0 else next(free) for each in partner]
