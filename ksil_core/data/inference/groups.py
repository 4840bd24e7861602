"""Find the columns that are in one unit, where their names and their values agree on that."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import is_rating, words_of_name

AXES = {
    "degrees": re.compile(r"\b(lat|latitude|lon|long|lng|longitude)\b"),
    "metres": re.compile(
        r"\b(easting|northing)s?\b|(?<=coord )[xyz]$|(?<=pos )[xyz]$|(?<=position )[xyz]$"
        r"|(?<=utm )[xy]$|^[xyz](?= ?(coord|pos))"
    ),
}
_NAMES = (
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?|mon|tues?|wed|thu(rs?)?|fri|sat|sun"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day"
)
PLACE = re.compile(rf"\b({_NAMES})\b|\d+( ?[ap]m\b)?")
LEAST_NUMBERED = 7
DEVIATIONS = 3.5  # by which neighbours must be more alike than any two columns
MOST_STEP, MOST_RATIO = 3, 10  # between neighbours' spreads, and between any columns' sizes


def families_in(names: Sequence[Any]) -> dict[str, tuple[int, ...]]:
    """Give the positions of the columns whose names say that they may be in one unit."""
    words = list(map(words_of_name, names))
    found = {
        f"{stem} ({unit})": members
        for unit, pattern in AXES.items()
        for stem, members in _families(words, pattern).items()
        if 1 < len(members) <= 3
    }
    return found | {k: v for k, v in _families(words, PLACE).items() if len(v) >= LEAST_NUMBERED}


def is_group(columns: Array, family: str) -> bool:
    """Tell whether a family's values, with none missing, bear its name out."""
    if columns.shape[1] < LEAST_NUMBERED:
        is_placed = not family.endswith("(degrees)") or np.abs(columns).max() <= 360
        return bool(is_placed) and not any(map(is_rating, columns.T))
    return 2 * sum(map(is_rating, columns.T)) <= columns.shape[1] and _is_smooth(columns)


def is_one_unit(sample: Array) -> bool:
    """Tell whether a row's direction means something unscaled: its columns are of a size."""
    sizes = np.sqrt((sample**2).mean(axis=0))
    # Ratings have no zero that a direction could start from.
    are_ratings = 2 * sum(is_rating(column.round(9)) for column in sample.T) > len(sizes)
    return not are_ratings and bool(sizes.max() <= MOST_RATIO * sizes.min())


def _families(words: Sequence[str], varying: re.Pattern[str]) -> dict[str, tuple[int, ...]]:
    """Group the names that differ only where the pattern matches."""
    by_stem = defaultdict(list)
    for at, name in enumerate(words):
        stem, places = varying.subn("#", name)
        if places:
            by_stem[stem].append(at)
    return {stem: tuple(members) for stem, members in by_stem.items()}


def _is_smooth(columns: Array) -> bool:
    """Numbered columns may be anything. Those of a profile are most like their neighbours."""
    spreads = columns.std(axis=0)
    scores = (columns - columns.mean(axis=0))[:, spreads > 0] / spreads[spreads > 0]
    if (width := scores.shape[1]) < LEAST_NUMBERED:
        return False
    near = (scores[:, 1:] * scores[:, :-1]).mean(axis=0)
    others = np.random.default_rng(0).integers(2, width - 1, (10, width)) + np.arange(width)
    far = np.array([(scores * scores[:, each % width]).mean(axis=0) for each in others])
    is_even = np.median(np.abs(np.diff(np.log(spreads[spreads > 0])))) < np.log(MOST_STEP)
    lead = near.mean() - far.mean()
    return bool(is_even and lead > max(DEVIATIONS * far.std() / np.sqrt(width - 1), 0.02))
