"""Choose the columns to cluster on, when nobody has named them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ksil_core.data.association import Association
from ksil_core.data.columns.codes import is_rating
from ksil_core.data.columns.column import MEASURED, Column
from ksil_core.data.columns.roles import NAMED_METADATA, is_sampling_weight, words_of
from ksil_core.data.gaps import MOST_GAPS
from ksil_core.data.notes import Note, about

Columns = Mapping[Any, Column]
FEW_ROWS = 50  # among so few, real relations pass for chance too
REASONS = {
    "identifier": "Left out as identifiers: {}.",
    "constant": "Left out as constant: {}.",
    "ticks": "Left out as one value and blanks: {}. If a blank means no, use the column's notna().",
    "empty": "Left out as empty: {}.",
    "mostly empty": "Left out as mostly empty: {}.",
    "date": "Left out as dates or durations: {}.",
    "date serial": "Left out as dates written as numbers: {}.",
    "year": "Left out as years: {}.",
    "postcode": "Left out as postcodes: {}.",
    "class": "Left out as known classes or earlier clusters: {}.",
    "weight": "Left out as sampling weights, so all rows count equally: {}.",
    "metadata": "Left out as the survey tool's own records: {}.",
    "unrelated": "Left out as unrelated to every other column: {}.",
    "few": "Left out as the few categories among numbers, to describe the clusters: {}.",
    "unscaled": "Left out as words, since nothing is scaled: {}.",
    "text": "Left out as text: {}.",
    "other": "Left out as lists or bytes: {}.",
}
MOST_NAMED = 12


def choose(every: Columns, wanted: Collection[Any], scaled: bool) -> tuple[list[Any], list[Note]]:
    """Name the columns that are measured or ``wanted``, and say why each other one is not."""
    for rule in (
        _metadata,
        _mostly_empty,
        _sampling_weights,
        _words if scaled else _words_unscaled,
    ):
        usable = {name: column for name, column in every.items() if column.role in MEASURED}
        reasons = rule(usable) if usable else {}
        every = {
            **every,
            **{name: replace(usable[name], role=why) for name, why in reasons.items()},
        }
    kept = (*MEASURED, "unclear")  # an error will name the unclear ones
    left_out = {name: c for name, c in every.items() if c.role not in kept and name not in wanted}
    notes = []
    for role, sentence in REASONS.items():
        names = [name for name, column in left_out.items() if column.role == role]
        notes += about(f"left out: {role}", names, sentence, MOST_NAMED)
    notes += [Note("unread", (n,), c.problem) for n, c in left_out.items() if c.role == "unread"]
    return [name for name in every if name not in left_out], notes


def _metadata(usable: Columns) -> dict[Any, str]:
    """Any one of these names may be a measurement's, but not beside the tool's own timing."""
    named = [name for name in usable if NAMED_METADATA.fullmatch(words_of(name))]
    is_export = any(words_of(name) == "duration in seconds" for name in named) and len(named) > 1
    return dict.fromkeys(named if is_export else [], "metadata")


def _mostly_empty(usable: Columns) -> dict[Any, str]:
    """Set aside the columns that most rows lack, unless no other would be left."""
    thin = [name for name, column in usable.items() if np.isnan(column.values).mean() > MOST_GAPS]
    return dict.fromkeys(thin if len(thin) < len(usable) else [], "mostly empty")


def _sampling_weights(usable: Columns) -> dict[Any, str]:
    numbers = {name: c.values for name, c in usable.items() if c.role == "number"}
    if not (maybe := [name for name in numbers if is_sampling_weight(name, numbers[name], True)]):
        return {}
    in_survey = 2 * sum(not is_rating(values) for values in numbers.values()) < len(usable)
    return {name: "weight" for name in maybe if is_sampling_weight(name, numbers[name], in_survey)}


def _words(usable: Columns) -> dict[Any, str]:
    """A few categories are mostly labels, which serve better as traits. Many are the table."""
    n_words = sum(column.role != "number" for column in usable.values())
    if 2 * n_words < len(usable):
        return {name: "few" for name, column in usable.items() if column.role == "category"}
    roles = np.array([column.role for column in usable.values()])
    values = np.column_stack([column.values for column in usable.values()])
    if (pairs := Association.of(values, roles == "category")) is None:
        return {}
    apart = pairs.unrelated & np.isin(roles, ["flag", "category"])
    # Where nothing goes with anything, no column has a better claim than another.
    is_blind = not pairs.is_any and 2 * n_words > len(usable)
    if is_blind or (pairs.n_rows < FEW_ROWS and apart.sum() > 1):
        return {}
    return {name: "unrelated" for name, out in zip(usable, apart, strict=True) if out}


def _words_unscaled(usable: Columns) -> dict[Any, str]:
    """Unscaled, the numbers are what scikit-learn would be given, unless most columns are words."""
    worded = [name for name, column in usable.items() if column.is_worded]
    return _words(usable) if 2 * len(worded) > len(usable) else dict.fromkeys(worded, "unscaled")
