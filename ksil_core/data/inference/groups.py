"""Find columns that are in one unit, such as coordinates or hourly loads, by names and values."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from ksil_core.arrays import Array, divisor
from ksil_core.data.columns.cells import Cells, is_rating
from ksil_core.data.columns.kinds import read_as
from ksil_core.data.inference.choice import SAMPLE_ROWS
from ksil_core.data.plan import Plan
from ksil_core.ordering import even_sample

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
SERIES_STEP = re.compile(rf"\b({_NAMES})\b|\d+( ?[ap]m\b)?")
LEAST_NUMBERED = 7  # as the days of a week; fewer give too few neighbours to test
DEVIATIONS = 3.5  # standard errors by which neighbours must correlate better than distant columns
LEAST_LEAD = 0.02  # the least excess correlation; with many columns, any would be significant
MOST_STEP, MOST_RATIO = 3, 10  # largest ratios: of neighbours' spreads, and of any magnitudes


def find_unit_groups(table: Mapping[Any, Cells], plan: Plan) -> dict[Any, str]:
    """Map each numeric column that shares its unit with others to a name for that group."""
    words = {name: table[name].name_words for name in plan if plan[name].kind == "number"}
    groups: dict[Any, str] = {}

    def sample(names: list[Any]) -> Array:
        columns = [read_as(table[name], plan[name])[1] for name in names]
        rows = even_sample(np.array(columns).T, SAMPLE_ROWS).astype(np.float64, copy=False)
        if (known := np.isfinite(rows)).all():
            return rows
        return np.where(known, rows, rows.sum(axis=0, where=known) / divisor(known.sum(axis=0)))

    for unit, pattern in AXES.items():
        for stem, names in _group_by_stem(words, pattern).items():
            if 1 < len(names) <= 3 and _are_coordinates(sample(names), unit):
                groups |= dict.fromkeys(names, f"{stem} ({unit})")
    for stem, names in _group_by_stem(words, SERIES_STEP).items():
        if len(names) >= LEAST_NUMBERED and _is_series(sample(names)):
            groups |= dict.fromkeys(names, stem)
    return groups


def is_one_unit(sample: Array) -> bool:
    """Tell whether columns are of like magnitude, so that cosine similarity suits raw rows."""
    sizes = np.sqrt((sample**2).mean(axis=0))
    # Ratings have no true zero, which cosine similarity needs.
    return not _are_ratings(sample.round(9)) and bool(sizes.max() <= MOST_RATIO * sizes.min())


def _are_ratings(sample: Array) -> bool:
    return 2 * sum(map(is_rating, sample.T)) > sample.shape[1]


def _group_by_stem(words: Mapping[Any, str], varying: re.Pattern[str]) -> dict[str, list[Any]]:
    """Group the columns whose names differ only where the pattern matches."""
    by_stem = defaultdict(list)
    for name, text in words.items():
        stem, n_places = varying.subn("#", text)
        if n_places:
            by_stem[stem].append(name)
    return by_stem


def _are_coordinates(sample: Array, unit: str) -> bool:
    return (unit != "degrees" or np.abs(sample).max() <= 360) and not any(map(is_rating, sample.T))


def _is_series(sample: Array) -> bool:
    """Tell whether numbered columns have like spreads, and correlate best with their neighbours."""
    scores = sample.T[np.ptp(sample, axis=0) > 0]
    if (width := len(scores)) < LEAST_NUMBERED:
        return False
    scores -= scores.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.einsum("ij,ij->i", scores, scores))
    scores /= spreads[:, None]  # so that a dot product is a correlation
    near = np.einsum("ij,ij->i", scores[1:], scores[:-1])  # each column with the next
    # Correlate each column with 10 random ones that are not its neighbours.
    others = np.random.default_rng(0).integers(2, width - 1, (10, width)) + np.arange(width)
    far = np.array([scores[each % width] @ scores[at] for at, each in enumerate(others.T)])
    is_even = np.median(np.abs(np.diff(np.log(spreads)))) < np.log(MOST_STEP)
    lead = near.mean() - far.mean()
    is_smooth = lead > max(DEVIATIONS * far.std() / np.sqrt(width - 1), LEAST_LEAD)
    return bool(is_even and is_smooth) and not _are_ratings(sample)
