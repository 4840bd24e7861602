"""Balanced scaling: no long tail, stray value or rare flag takes over the distances.

A well-behaved column comes out standardised. ``docs/methods.md`` gives the rules.
"""

import re
from dataclasses import dataclass, replace

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.column_scale import ColumnScale

FLAG_LENGTH = 2**0.5  # as far as two values of a text column lie from each other
TRIMMED = 0.005
MOST_STRAY = 0.05
MOST_IN_A_FAR_GROUP = 0.25  # a larger group no longer makes a column skewed
GROUP_ROWS = 10
CODE = re.compile(r"9+[6-9](\.9+)?")  # as surveys and instruments write "unknown": 99, 998, 999.9
MOST_CODES = 3  # "does not know", "refused" and "not asked"
SKEWED, TAIL_RATIO = 1.5, 10
FEW_VALUES = 10  # a rating has no long tail, however skewed it is
FAR, EDGE = 0.5, 0.25  # beyond the usual values, in units of their range
MOST_DEVIATIONS = 8  # that the usual values may span


@dataclass(frozen=True)
class _End:
    """How many of the values at one end of a column are strays, and how many then a far group."""

    strays: int = 0
    group: int = 0


def balanced(column: Array) -> ColumnScale:
    """Work out the scaling of a column that has two different values or more."""
    ordered = np.sort(column)
    bottom, top = _top_end(-ordered[::-1]), _top_end(ordered)
    kept = ordered[bottom.strays : len(ordered) - top.strays]
    body = kept[bottom.group : len(kept) - top.group]
    scale = _curve_for(_trimmed(body))
    bent = scale.bend(kept)
    usual = _trimmed(bent) if np.ptp(_trimmed(bent)) else bent
    reach = usual[-1] - usual[0]
    # A far group counts as usual, however few its rows are.
    low = min(usual[0], bent[bottom.group // 10]) if bottom.group else usual[0]
    high = max(usual[-1], bent[-1 - top.group // 10]) if top.group else usual[-1]
    inside = kept[(bent >= low - FAR * (high - low)) & (bent <= high + FAR * (high - low))]
    edges = scale.unbend(np.array([low, high]) + EDGE * (high - low) * np.array([-1, 1]))
    scale = replace(
        scale, low=float(min(edges[0], inside[0])), high=float(max(edges[1], inside[-1]))
    )
    if _count_values(kept) == 2:
        spread = float(np.ptp(kept)) / FLAG_LENGTH
        return replace(scale, center=float(kept[0]), spread=spread, is_flag=True)
    values = scale.apply(ordered)
    span = min(np.ptp(values), (1 + 2 * EDGE) * reach)
    spread = max(values.std(), span / MOST_DEVIATIONS)
    return replace(scale, center=float(values.mean()), spread=float(spread))


def _top_end(ordered: Array) -> _End:
    """Look past the widest gap among the highest values, and again if strays lie there."""
    n_rows, strays = len(ordered), 0
    bottom = ordered[int(MOST_STRAY * n_rows)]  # above any strays at the other end
    first = int((1 - MOST_IN_A_FAR_GROUP) * n_rows)
    while len(highest := ordered[first : n_rows - strays]) > 1:
        at = int(np.diff(highest).argmax())
        beyond, gap, rest = highest[at + 1 :], highest[at + 1] - highest[at], highest[at] - bottom
        if _is_group(beyond, min(gap, 2 * rest)):
            return _End(strays, len(beyond))
        too_many = strays + len(beyond) > MOST_STRAY * n_rows and not _are_codes(beyond)
        if too_many or not 0 < rest < gap:
            break
        strays += len(beyond)
    return _End(strays)


def _is_group(ordered: Array, widest: float) -> bool:
    """Placeholders repeat one value and slips scatter widely; a group, or a few, do neither."""
    if len(ordered) < GROUP_ROWS or _count_values(ordered) == 1 or _are_codes(ordered):
        return False
    if ordered[-1 - len(ordered) // 10] - ordered[0] < widest:
        return True
    at = int(np.diff(ordered).argmax()) + 1
    return all(_is_group(part, widest) for part in (ordered[:at], ordered[at:]))


def _are_codes(ordered: Array) -> bool:
    few = len(ordered) > 0 and _count_values(ordered) <= MOST_CODES
    return few and bool(CODE.fullmatch(f"{ordered[-1]:.10g}"))


def _curve_for(usual: Array) -> ColumnScale:
    if _count_values(usual) <= FEW_VALUES:
        return ColumnScale()
    deviations = (usual - usual.mean()) / np.ptp(usual)
    squares = deviations * deviations
    skewness = (squares * deviations).mean() / squares.mean() ** 1.5
    near, far = np.abs(usual[[0, -1] if skewness > 0 else [-1, 0]])
    if abs(skewness) <= SKEWED or far < TAIL_RATIO * near:
        return ColumnScale()
    return ColumnScale(curve="asinh", knee=float(np.median(np.abs(usual[usual != 0]))))


def _trimmed(ordered: Array) -> Array:
    # Under ten rows, nothing can be called unusual.
    cut = max(int(TRIMMED * len(ordered)), 1) if len(ordered) >= GROUP_ROWS else 0
    return ordered[cut : len(ordered) - cut]


def _count_values(ordered: Array) -> int:
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
