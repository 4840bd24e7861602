"""Take the fields of a JSON object, none of which is trusted."""

import math
from contextlib import suppress
from datetime import datetime
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, frozen
from ksil_core.limits import MAX_MAGNITUDE

MOST_COLUMNS = 2**24  # a damaged count must not exhaust the memory
MOST_ROWS = 2**40
WORDS: dict[type, str] = {
    dict: "an object",
    list: "a list",
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    NoneType: "null",
}


def demand(holds: bool, key: str, what: str) -> None:
    """Raise the error for a field that is not as it must be."""
    if not holds:
        raise ValueError(f'"{key}" must {what}')


def field(part: dict[str, Any], key: str, *kinds: type) -> Any:
    """Return a value of one of some types."""
    demand(key in part, key, "be there")
    demand(type(part[key]) in kinds, key, f"be {' or '.join(WORDS[kind] for kind in kinds)}")
    return part[key]


def items(part: dict[str, Any], key: str, kind: type) -> list[Any]:
    """Return a list of one type."""
    items = field(part, key, list)
    demand(set(map(type, items)) <= {kind}, key, f"be a list in which each entry is {WORDS[kind]}")
    return items


def choice(part: dict[str, Any], key: str, choices: tuple[str, ...]) -> Any:
    """Return one of some words."""
    demand(field(part, key, str) in choices, key, f"be one of {', '.join(choices)}")
    return part[key]


def count(part: dict[str, Any], key: str) -> int:
    """Return a number of columns."""
    demand(0 < field(part, key, int) <= MOST_COLUMNS, key, f"be from 1 to {MOST_COLUMNS:,}")
    return part[key]


def number(part: dict[str, Any], key: str) -> float:
    """Return a finite number."""
    demand(math.isfinite(field(part, key, float, int)), key, "be finite")
    return float(part[key])


def numbers(part: dict[str, Any], key: str, length: int | None = None) -> Any:
    """Return a tuple of those."""
    return tuple(array(part, key, length or len(field(part, key, list))).tolist())


def counts(part: dict[str, Any], key: str, length: int) -> tuple[int, ...]:
    """Return numbers of rows."""
    counts = items(part, key, int)
    is_sound = len(counts) == length and all(0 <= each <= MOST_ROWS for each in counts)
    demand(is_sound, key, f"hold {length:,} counts of rows")
    return tuple(counts)


def array(part: dict[str, Any], key: str, *shape: int) -> Array:
    """Return finite numbers in some shape."""
    cells = np.array(field(part, key, list), dtype=object)
    is_sound = cells.shape == shape and set(map(type, cells.flat)) <= {float, int}
    demand(is_sound, key, f"hold {' × '.join(map(str, shape))} numbers")
    values = cells.astype(np.float64)
    demand(bool((np.abs(values) <= MAX_MAGNITUDE).all()), key, "hold finite numbers")
    return frozen(values)


def typed(part: dict[str, Any], key: str, kind: Any) -> Any:
    """Return a field of a reader, by its type."""
    if kind in (pd.Timestamp, pd.Timedelta):
        text, time = field(part, key, str), pd.NaT
        with suppress(ValueError):
            time = (
                pd.Timedelta(text) if kind is pd.Timedelta else kind(datetime.fromisoformat(text))
            )
        demand(time is not pd.NaT, key, "be a time in ISO 8601")
        return time
    if kind == tuple[str | float, ...]:
        values = field(part, key, list)
        return tuple(each if isinstance(each, str) else number({key: each}, key) for each in values)
    if kind == tuple[str, ...]:
        return tuple(items(part, key, str))
    by_kind: dict[Any, Any] = {tuple[float, ...]: numbers, float: number, int: count}
    return by_kind[kind](part, key) if kind in by_kind else field(part, key, kind)
