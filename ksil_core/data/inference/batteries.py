"""Find *batteries*: groups of survey questions that are rated on one scale, such as 1 to 5.

Only `rating_scale` affects clustering. Column names only give headings to the cluster profile.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns import bands
from ksil_core.data.columns.cells import TOP_RATING, are_whole
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.scales import Scale

Batteries = tuple[tuple[int, ...], ...]  # the positions of each one's columns among the readers
Columns = Iterable[tuple[Reader, Array]]
LEAST_ITEMS = 3  # two columns often share a range by chance
TOPS = (5, 7, TOP_RATING)  # usual maxima; a column's is rounded up, as the top may be unused
# As in "How often: cycle", "Trust - staff", "Q5 [price]", "Q5_1" and "Topic 1".
STEM = re.compile(r".+?([:?] +| [-–] | (?=\[))(?=.)|[A-Za-z]+\d+[_.](?=.)|\D+(?=\d+$)")


def rating_scale(reader: Reader, values: Array) -> Hashable:
    """Identify a rating's scale: its set of labels, or its maximum if numeric. Else None."""
    if isinstance(reader, Scale):
        return frozenset(map(str.casefold, reader.levels))
    if reader.kind != "number" or not are_whole(values):
        return None
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_rated = -TOP_RATING <= low < high - 1 and high <= TOP_RATING
    return TOPS[np.searchsorted(TOPS, high)] if is_rated else None


def find_batteries(columns: Columns) -> Batteries:
    """Group the columns by their rating scale."""
    found = defaultdict(list)
    for at, (reader, values) in enumerate(columns):
        if scale := rating_scale(reader, values):
            found[scale].append(at)
    return tuple(tuple(each) for each in found.values() if len(each) >= LEAST_ITEMS)


def headings_of(columns: Columns) -> dict[Hashable, tuple[str, Hashable]]:
    """Map each column that the cluster profile groups in a battery to its name's stem and scale.

    Two ratings or flags are enough if their names share a stem. A worded scale is a battery even
    alone, but numeric ranges ("18–24") never are, since the profile shows each range's share.
    """
    keys, worded = {}, {}
    for reader, values in columns:
        stem = found[0] if (found := STEM.match(str(reader.column))) else ""
        is_tick_box = stem and reader.line.is_share and not reader.line.level
        scale = "flag" if is_tick_box else rating_scale(reader, values)
        if isinstance(reader, Scale):
            if bands.sort_bands(reader.order):
                continue
            worded[reader.column] = "", scale
        if scale:
            keys[reader.column] = stem, scale
    sizes = Counter(keys.values())
    return worded | {n: key for n, key in keys.items() if sizes[key] >= LEAST_ITEMS - bool(key[0])}
