"""Put ranges of numbers in order, such as "Under $40k", "18–24" and "65+"."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ksil_core.data.columns.cells import fold

AMOUNT = re.compile(
    r"([$€£¥₹]?\d{1,3}(?:,\d{3})+|[$€£¥₹]?\d+(?:\.\d+)?) ?(k|m|million|bn?|billion)?\b ?"
    r"((?!(?:to|or|and|plus)\b)[a-z%$€£]*)"
)
# The wording of a band, once its amounts are replaced by "#".
SHAPES = {
    "between": re.compile(r"(between |from )?# ?([-–—]|to|and) ?((less than|under) )?#( old)?"),
    "below": re.compile(
        r"(under|below|(less|fewer|younger) than|up to|<=?|≤) ?#( old)?"
        r"|# ?(old )?(or|and) (less|fewer|under|below|younger)"
    ),
    "above": re.compile(
        r"(over|above|(more|older|greater) than|>=?|≥) ?#( old)?"
        r"|# ?(old )?(\+|plus|(or|and) (more|over|above|older|up))( \w+)*"
    ),
    "exactly": re.compile("#"),
}
FACTORS = {"k": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 365 / 12, "year": 365}

Band = tuple[float, float]


def sort_bands(words: Sequence[str], adjoining: bool = False) -> list[str] | None:
    """Sort ranges, or return None unless all are disjoint and, if ``adjoining``, close together."""
    found = {word: band for word in words if (band := band_of(word))}
    units = {unit for _, unit in found.values()} - {""}
    if len(found) < max(len(words), 2) or (len(units) > 1 and not units <= set(DAYS)):
        return None
    bands = {
        word: tuple(np.multiply(band, DAYS.get(unit, 1) if len(units) > 1 else 1))
        for word, (band, unit) in found.items()
    }
    ordered = sorted(bands, key=bands.__getitem__)
    for (_, end), (start, _) in pairwise(map(bands.__getitem__, ordered)):
        if start < end * (1 - 1e-9) or (adjoining and start > 2 * end + 1):
            return None
    return ordered if any(low < high for low, high in bands.values()) else None


@lru_cache(4096)  # the questions of a survey share their answers
def band_of(word: str) -> tuple[Band, str] | None:
    """Parse a *band*, a range such as "18–24", to its ends and its unit. Else return None."""
    text = "0" if fold(word) in ("none", "never") else fold(word)
    rest = AMOUNT.sub("#", text)
    shape = next((name for name, pattern in SHAPES.items() if pattern.fullmatch(rest)), None)
    if shape is None or not (amounts := AMOUNT.findall(text)):
        return None
    (low, scale, _), (high, factor, unit) = amounts[0], amounts[-1]
    first, last = (float(re.sub(r"[^\d.]", "", each)) for each in (low, high))
    # The k of "$10–20k" is the first amount's too.
    first *= FACTORS.get(scale or factor * (first < last), 1)
    last *= FACTORS.get(factor, 1)
    ends = {"below": (-np.inf, last), "above": (first, np.inf)}.get(shape, (first, last))
    return (ends, unit.removesuffix("s")) if ends[0] <= ends[1] else None
