"""A saved clustering from plain JSON values, none of which is trusted."""

import math
from dataclasses import fields
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, frozen
from ksil_core.data.column_scale import ColumnScale
from ksil_core.data.columns.levels import Category, Ordinal
from ksil_core.data.columns.numbers import Flag, Number
from ksil_core.data.columns.reader import Coordinates, Reader
from ksil_core.data.columns.texts import Text
from ksil_core.data.columns.times import Date, Duration
from ksil_core.data.preparation import Preparation
from ksil_core.data.scaling import SCALES, Scaling
from ksil_core.limits import MAX_MAGNITUDE
from ksil_core.saving.measures import length_of
from ksil_core.saving.space import Affine
from ksil_core.saving.splits import Split, all_labels, final_labels
from ksil_core.saving.summaries import Histogram, Summaries

KINDS = {
    each.kind: each for each in (Number, Flag, Ordinal, Category, Date, Duration, Coordinates, Text)
}
CURVES = ("line", "log", "signed log", "asinh")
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


def fields_of(document: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a `SavedClustering`, or say which part of the document is wrong."""
    document = _from_version_1(document) if document["version"] == 1 else document
    labels = tuple(_names(document))
    preparation = preparation_from(_field(document, "preparation", dict))
    width = _width(preparation.readers)
    mapping = _field(document, "affine", dict, NoneType)
    affine = None if mapping is None else _affine(mapping, width)
    excluded = _items(document, "excluded", int)
    _check(min(excluded, default=0) >= 0, "excluded", "hold positions from 0")
    centers = _array(document, "centers", len(labels), len(affine.offset) if affine else width)
    parts = _items(document, "splits", dict)
    splits = tuple(_split(part, centers.shape[1]) for part in parts)
    final_labels(labels, splits)
    summaries = _field(document, "summaries", dict, NoneType)
    counts = len(labels), len(all_labels(labels, splits))
    return {
        "labels": labels,
        "names": {
            k: name for part in (document, *parts) for k, name in _names(part).items() if name
        },
        "centers": centers,
        "splits": splits,
        "summaries": None if summaries is None else _summaries(summaries, preparation, *counts),
        "preparation": preparation,
        "affine": affine,
        "spherical": _field(document, "spherical", bool),
        "settings": _field(document, "settings", dict),
        "excluded": tuple(excluded),
        "digest": _field(document, "digest", str),
    }


def _names(part: dict[str, Any]) -> dict[Any, str | None]:
    clusters = _items(part, "clusters", dict)
    names = {_field(c, "label", int, str, bool): _field(c, "name", str, NoneType) for c in clusters}
    _check(0 < len(names) == len(clusters), "clusters", "hold clusters with distinct labels")
    return names


def _split(part: dict[str, Any], width: int) -> Split:
    of, labels = _field(part, "of", list), tuple(_names(part))
    _check(set(map(type, of)) <= {int, str, bool}, "of", "hold labels")
    return Split(tuple(of), labels, _array(part, "centers", len(labels), width))


def _summaries(
    part: dict[str, Any], preparation: Preparation, n_centers: int, n_labels: int
) -> Summaries:
    readers = (length_of(preparation),) if _field(part, "of_length", bool) else preparation.readers
    histograms = _items(part, "histograms", dict)
    _check(len(histograms) == len(readers), "histograms", f"have {len(readers):,} entries")
    return Summaries(
        histograms=tuple(map(_histogram, readers, histograms)),
        sizes=_counts(part, "sizes", n_labels),
        reaches=_numbers(part, "reaches", n_centers),
    )


def _histogram(reader: Reader, part: dict[str, Any]) -> Histogram:
    cuts = _numbers(part, "cuts")
    _check(list(cuts) == sorted(cuts), "cuts", "rise")
    _check(len(cuts) >= 2 * len(reader.names), "cuts", "hold each level twice")
    usual, limits = (
        None if _field(part, key, list, NoneType) is None else _numbers(part, key, 2)
        for key in ("usual", "limits")
    )
    counts = _counts(part, "counts", len(cuts) + 2)
    return Histogram(reader, cuts, counts, usual, limits, _numbers(part, "placeholders"))


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 took words as spelled, knew no codes, weights or splits, and filled any row."""
    part = _field(document, "preparation", dict)
    added = {"literal": True, "gaps": [], "codes": [], "pooled": False, "weight": 1}
    columns = [
        {**each, **added, **({"levels": each["categories"]} if "categories" in each else {})}
        for each in _items(part, "columns", dict)
    ]
    preparation = {**part, "columns": columns, "most_gaps": 1}
    return {**document, "preparation": preparation, "splits": [], "summaries": None}


def preparation_from(part: dict[str, Any]) -> Preparation:
    """Rebuild a preparation."""
    columns = _items(part, "columns", dict)
    readers = tuple(map(_reader, columns))
    distinct = {reader.column for reader in readers}
    _check(0 < len(readers) == len(distinct), "columns", "hold columns with distinct names")
    is_space = any(isinstance(reader, Coordinates) for reader in readers)
    is_whole = is_space or any(isinstance(reader, Text) for reader in readers)
    _check(len(readers) == 1 or not is_whole, "columns", "hold a space or a text alone")
    width, method = _width(readers), _choice(part, "scale", SCALES)
    scales = tuple(map(_scale, _items(part, "scales", dict)))
    expected = 0 if method == "none" and not scales else width
    weights = {r.column: _number(each, "weight") for r, each in zip(readers, columns, strict=True)}
    _check(len(scales) == expected, "scales", f"have {expected:,} entries")
    named, n_columns = _field(part, "table", bool), _count(part, "n_columns")
    return Preparation(
        readers=readers,
        fitted_columns=_layout([] if is_space else columns, n_columns),
        named=named,
        fills=None
        if _field(part, "fills", list, NoneType) is None
        else _array(part, "fills", width),
        scaling=Scaling(method, scales),
        weights={name: weight for name, weight in weights.items() if weight != 1},
        most_gaps=_number(part, "most_gaps"),
    )


def _width(readers: tuple[Reader, ...]) -> int:
    return sum(getattr(reader, "width", 0) or len(reader.features) for reader in readers)


def _layout(columns: list[dict[str, Any]], n_columns: int) -> tuple[Any, ...]:
    """Put the used columns where they were, with stand-ins for those whose names were not kept."""
    used = {_field(column, "position", int): _name(column["name"]) for column in columns}
    fits = len(used) == len(columns) and all(0 <= at < n_columns for at in used)
    _check(fits, "position", f"differ for each column, and lie from 0 to {n_columns - 1}")
    if all(at == name for at, name in used.items()):
        return tuple(range(n_columns))
    return tuple(used[at] if at in used else object() for at in range(n_columns))


def _reader(column: dict[str, Any]) -> Reader:
    name = _name(_field(column, "name", str, int, float, bool, list, dict))
    kind = KINDS[_choice(column, "kind", tuple(KINDS))]
    reader = kind(name, **{each.name: _own(column, each.name) for each in fields(kind)[1:]})
    if isinstance(reader, Category | Ordinal):
        is_distinct = len(reader.levels) == len(set(reader.levels))
        _check(is_distinct and len(reader.features) > 0, "levels", "hold distinct words")
    if isinstance(reader, Ordinal):
        _check(len(reader.ranks) == len(reader.levels), "ranks", "hold a number for each level")
    if isinstance(reader, Text):
        _check(0 < len(reader.words) == len(set(reader.words)), "words", "hold distinct words")
        _check(len(reader.idf) == len(reader.words), "idf", "hold a number for each word")
    return reader


def _own(column: dict[str, Any], key: str) -> Any:
    """Read one of a reader's fields."""
    if key in ("gaps", "levels", "words"):
        return tuple(_items(column, key, str))
    if key in ("codes", "ranks", "idf"):
        return _numbers(column, key)
    if key == "earliest":
        return _time(column, key, column["kind"])
    return _count(column, key) if key == "width" else _field(column, key, bool)


def _name(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_name, value))
    return _time(value, "timestamp", "date") if isinstance(value, dict) else value


def _time(part: dict[str, Any], key: str, kind: str) -> Any:
    text = _field(part, key, str)
    if kind == "date":
        time = pd.to_datetime(text, format="ISO8601", errors="coerce")
    else:
        time = pd.to_timedelta(text, errors="coerce")
    _check(time is not pd.NaT, key, f"be a {kind} in ISO 8601")
    return time


def _scale(part: dict[str, Any]) -> ColumnScale:
    low, high, unknown = (
        None if _field(part, key, float, int, NoneType) is None else _number(part, key)
        for key in ("low", "high", "unknown")
    )
    scale = ColumnScale(
        center=_number(part, "center"),
        spread=_number(part, "spread"),
        curve=_choice(part, "curve", CURVES),
        knee=_number(part, "knee"),
        low=-math.inf if low is None else low,
        high=math.inf if high is None else high,
        unknown=unknown,
        is_flag=_field(part, "is_flag", bool),
    )
    _check(scale.spread > 0, "spread", "be above 0")
    _check(scale.knee > 0, "knee", "be above 0")
    _check(scale.low <= scale.high, "low", 'not be above "high"')
    return scale


def _affine(part: dict[str, Any], width: int) -> Affine:
    n_outputs = len(_field(part, "offset", list))
    _check(n_outputs > 0, "offset", "not be empty")
    is_flat = n_outputs == width and list not in map(type, _field(part, "weights", list))
    shape = (width,) if is_flat else (width, n_outputs)
    return Affine(_array(part, "weights", *shape), _array(part, "offset", n_outputs))


def _check(holds: bool, key: str, demand: str) -> None:
    if not holds:
        raise ValueError(f'"{key}" must {demand}')


def _field(part: dict[str, Any], key: str, *kinds: type) -> Any:
    _check(key in part, key, "be there")
    _check(type(part[key]) in kinds, key, f"be {' or '.join(WORDS[kind] for kind in kinds)}")
    return part[key]


def _items(part: dict[str, Any], key: str, kind: type) -> list[Any]:
    items = _field(part, key, list)
    _check(set(map(type, items)) <= {kind}, key, f"be a list in which each entry is {WORDS[kind]}")
    return items


def _choice(part: dict[str, Any], key: str, choices: tuple[str, ...]) -> Any:
    _check(_field(part, key, str) in choices, key, f"be one of {', '.join(choices)}")
    return part[key]


def _count(part: dict[str, Any], key: str) -> int:
    _check(0 < _field(part, key, int) <= MOST_COLUMNS, key, f"be from 1 to {MOST_COLUMNS:,}")
    return part[key]


def _number(part: dict[str, Any], key: str) -> float:
    _check(math.isfinite(_field(part, key, float, int)), key, "be finite")
    return float(part[key])


def _numbers(part: dict[str, Any], key: str, length: int | None = None) -> Any:
    return tuple(_array(part, key, length or len(_field(part, key, list))).tolist())


def _counts(part: dict[str, Any], key: str, length: int) -> tuple[int, ...]:
    counts = _items(part, key, int)
    is_sound = len(counts) == length and all(0 <= each <= MOST_ROWS for each in counts)
    _check(is_sound, key, f"hold {length:,} counts of rows")
    return tuple(counts)


def _array(part: dict[str, Any], key: str, *shape: int) -> Array:
    cells = np.array(_field(part, key, list), dtype=object)
    is_sound = cells.shape == shape and set(map(type, cells.flat)) <= {float, int}
    _check(is_sound, key, f"hold {' × '.join(map(str, shape))} numbers")
    values = cells.astype(np.float64)
    _check(bool((np.abs(values) <= MAX_MAGNITUDE).all()), key, "hold finite numbers")
    return frozen(values)
