"""Read the fields of an untrusted JSON object as Python types, or say which field is wrong."""

import math
from contextlib import suppress
from dataclasses import fields
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, frozen
from ksil_core.limits import MAX_MAGNITUDE

T = TypeVar("T")
Object = dict[str, Any]
# For each Python type, how an error describes it and the JSON values that can stand for it.
STORED_AS: dict[Any, tuple[str, tuple[type, ...]]] = {
    dict: ("an object", (dict,)),
    list: ("a list", (list,)),
    tuple: ("a list", (list,)),
    str: ("text", (str,)),
    Literal: ("text", (str,)),
    pd.Timestamp: ("text", (str,)),
    pd.Timedelta: ("text", (str,)),
    int: ("a whole number", (int,)),
    float: ("a number", (float, int)),
    bool: ("true or false", (bool,)),
    NoneType: ("null", (NoneType,)),
}


def require(holds: bool, key: str, what: str) -> None:
    """Raise the error for a field that is not as it must be."""
    if not holds:
        raise ValueError(f'"{key}" must {what}')


def field(part: Object, key: str, kind: Any) -> Any:
    """Return a field as an annotation describes it, such as ``tuple[float, ...] | None``."""
    require(key in part, key, "be there")
    return _converted(part[key], kind, key)


def record(kind: type[T], part: Object, **given: Any) -> T:
    """Build a dataclass. Each of its fields that is not ``given`` is read by its annotation."""
    rest = (each for each in fields(kind) if each.name not in given)  # type: ignore[arg-type]
    return kind(**given, **{each.name: field(part, each.name, each.type) for each in rest})


def array(part: Object, key: str, *shape: int) -> Array:
    """Return a read-only array of finite numbers, which must have some shape."""
    cells = np.array(field(part, key, list), dtype=object)
    is_sound = cells.shape == shape and set(map(type, cells.flat)) <= {float, int}
    require(is_sound, key, f"hold {' × '.join(map(str, shape))} numbers")
    values = cells.astype(np.float64)
    require(bool((np.abs(values) <= MAX_MAGNITUDE).all()), key, "hold finite numbers")
    return frozen(values)


def _converted(value: Any, annotation: Any, key: str, verb: str = "be") -> Any:
    options = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    kinds = {get_origin(each) or each: get_args(each) for each in options}
    kind = next((each for each in kinds if type(value) in STORED_AS[each][1]), None)
    if kind is None:
        raise ValueError(f'"{key}" must {verb} {" or ".join(STORED_AS[each][0] for each in kinds)}')
    inner = kinds[kind]
    if kind is tuple:
        require(inner[-1] is ... or len(value) == len(inner), key, f"have {len(inner)} entries")
        verb = "be a list in which each entry is"
        return tuple(_converted(each, inner[0], key, verb) for each in value)
    if kind is Literal:
        require(value in inner, key, f"be one of {', '.join(inner)}")
    if kind is float:
        require(math.isfinite(value), key, "be finite")
        return float(value)
    return _time(value, kind, key) if kind in (pd.Timestamp, pd.Timedelta) else value


def _time(text: str, kind: Any, key: str) -> Any:
    time = pd.NaT
    with suppress(ValueError):
        time = kind(text if kind is pd.Timedelta else datetime.fromisoformat(text))
    require(time is not pd.NaT, key, "be a time in ISO 8601")
    return time
