"""Find the columns that are in one unit, which stretching each alone would distort."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.codes import is_rating
from ksil_core.data.columns.roles import words_of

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
TIME = re.compile(
    rf"\b({_NAMES})\b|\b(hour|hr|day|week|wk|month|quarter|year) ?\d|\d ?[ap]m\b"
    r"|\b(19|20)\d\d\b|\b\d\d? [03]0\b"
)
LEAST_TIMES, LEAST_NUMBERED = 4, 8
DEVIATIONS = 3.5  # by which neighbours must be more alike than any two columns
MOST_STEP, MOST_RATIO = 3, 10  # between neighbours' spreads, and between any columns' sizes


@dataclass(frozen=True)
class Block:
    """The positions of some columns in one unit: a profile, or else coordinates."""

    members: tuple[int, ...]
    is_profile: bool


def blocks_in(names: Sequence[Any], sample: Array) -> list[Block]:
    """Find the blocks among columns of numbers without gaps."""
    words = [words_of(name) for name in names]
    found = [
        Block(members, False)
        for unit, pattern in AXES.items()
        for members in _families(words, pattern)
        if 1 < len(members) <= 3 and (unit != "degrees" or np.abs(sample[:, members]).max() <= 360)
    ]
    for members in _families(words, PLACE):
        is_timed = all(TIME.search(words[at]) for at in members)
        columns = sample[:, members]
        if len(members) < LEAST_TIMES or 2 * sum(map(is_rating, columns.T)) > len(members):
            continue
        if is_timed or (len(members) >= LEAST_NUMBERED and _is_smooth(columns)):
            found.append(Block(members, True))
    return found


def is_one_unit(names: Sequence[Any], sample: Array) -> bool:
    """Tell whether a row's direction means something unscaled: its columns are of a size."""
    sizes = np.sqrt((sample**2).mean(axis=0))
    blocks = blocks_in(names, sample)
    is_block = any(len(block.members) == len(names) for block in blocks)
    # Ratings have no zero that a direction could start from.
    if 2 * sum(is_rating(column.round(9)) for column in sample.T) > len(names):
        return False
    return is_block or bool(sizes.max() <= MOST_RATIO * sizes.min())


def _families(words: Sequence[str], varying: re.Pattern[str]) -> Iterator[tuple[int, ...]]:
    """Group the names that differ only where the pattern matches."""
    by_stem = defaultdict(list)
    for at, name in enumerate(words):
        stem, places = varying.subn("#", name)
        if places:
            by_stem[stem].append(at)
    return map(tuple, by_stem.values())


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
