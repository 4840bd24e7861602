"""A saved clustering from plain JSON values, none of which is trusted."""

import math
from dataclasses import fields
from types import NoneType
from typing import Any

import pandas as pd

from ksil_core.data.columns.kinds import KINDS
from ksil_core.data.columns.numbers import Coordinates
from ksil_core.data.columns.reader import Reader
from ksil_core.data.plan import Entry
from ksil_core.data.preparation import Preparation
from ksil_core.data.scaling import SCALES, ColumnScale, Scaling
from ksil_core.saving import checked
from ksil_core.saving.measures import length_of
from ksil_core.saving.migrations import migrated
from ksil_core.saving.space import Affine
from ksil_core.saving.splits import Split, all_labels, final_labels
from ksil_core.saving.summaries import Histogram, Summaries

SAVED_KINDS: dict[str, type[Reader]] = {**KINDS, Coordinates.kind: Coordinates}
CURVES = ("line", "log", "signed log", "asinh")


def fields_of(document: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a `SavedClustering`, or say which part of the document is wrong."""
    document = migrated(document)
    labels = tuple(_names(document))
    preparation = preparation_from(checked.field(document, "preparation", dict))
    width = _width(preparation.readers)
    mapping = checked.field(document, "affine", dict, NoneType)
    affine = None if mapping is None else _affine(mapping, width)
    excluded = checked.items(document, "excluded", int)
    checked.demand(min(excluded, default=0) >= 0, "excluded", "hold positions from 0")
    centers = checked.array(
        document, "centers", len(labels), len(affine.offset) if affine else width
    )
    parts = checked.items(document, "splits", dict)
    splits = tuple(_split(part, centers.shape[1]) for part in parts)
    final_labels(labels, splits)
    summaries = checked.field(document, "summaries", dict, NoneType)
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
        "spherical": checked.field(document, "spherical", bool),
        "settings": checked.field(document, "settings", dict),
        "excluded": tuple(excluded),
        "digest": checked.field(document, "digest", str),
    }


def _names(part: dict[str, Any]) -> dict[Any, str | None]:
    clusters = checked.items(part, "clusters", dict)
    names = {
        checked.field(c, "label", int, str, bool): checked.field(c, "name", str, NoneType)
        for c in clusters
    }
    checked.demand(
        0 < len(names) == len(clusters), "clusters", "hold clusters with distinct labels"
    )
    return names


def _split(part: dict[str, Any], width: int) -> Split:
    of, labels = checked.field(part, "of", list), tuple(_names(part))
    checked.demand(set(map(type, of)) <= {int, str, bool}, "of", "hold labels")
    return Split(tuple(of), labels, checked.array(part, "centers", len(labels), width))


def _summaries(
    part: dict[str, Any], preparation: Preparation, n_centers: int, n_labels: int
) -> Summaries:
    readers = (
        (length_of(preparation),) if checked.field(part, "of_length", bool) else preparation.readers
    )
    histograms = checked.items(part, "histograms", dict)
    parts = [each for reader in readers for each in reader.parts]
    checked.demand(len(histograms) == len(parts) > 0, "histograms", f"have {len(parts):,} entries")
    return Summaries(
        watched=readers,
        histograms=tuple(map(_histogram, parts, histograms)),
        sizes=checked.counts(part, "sizes", n_labels),
        reaches=checked.numbers(part, "reaches", n_centers),
    )


def _histogram(reader: Reader, part: dict[str, Any]) -> Histogram:
    cuts = checked.numbers(part, "cuts")
    checked.demand(list(cuts) == sorted(cuts), "cuts", "rise")
    checked.demand(len(cuts) >= 2 * len(reader.names), "cuts", "hold each level twice")
    usual, limits = (
        None if checked.field(part, key, list, NoneType) is None else checked.numbers(part, key, 2)
        for key in ("usual", "limits")
    )
    counts = checked.counts(part, "counts", len(cuts) + 2)
    return Histogram(reader, cuts, counts, usual, limits, checked.numbers(part, "placeholders"))


def preparation_from(part: dict[str, Any]) -> Preparation:
    """Rebuild a preparation."""
    columns = checked.items(part, "columns", dict)
    readers = tuple(map(_reader, columns))
    distinct = {reader.column for reader in readers}
    checked.demand(0 < len(readers) == len(distinct), "columns", "hold columns with distinct names")
    is_alone = len(readers) == 1 or not {"space", "text"} & {each["kind"] for each in columns}
    checked.demand(is_alone, "columns", "hold a space or a text alone")
    width, method = _width(readers), checked.choice(part, "scale", SCALES)
    scales = tuple(map(_scale, checked.items(part, "scales", dict)))
    expected = 0 if method == "none" and not scales else width
    checked.demand(len(scales) == expected, "scales", f"have {expected:,} entries")
    named, n_columns = checked.field(part, "table", bool), checked.count(part, "n_columns")
    relative = tuple(map(tuple, checked.items(part, "relative", list)))
    ratings = [at for at, each in enumerate(readers) if each.kind in ("number", "scale")]
    is_sound = all(type(at) is int and at in ratings for each in relative for at in each)
    checked.demand(is_sound and all(relative), "relative", "list the places of ratings")
    return Preparation(
        relative=relative,
        readers=readers,
        plan={each.column: _entry(each, own) for each, own in zip(readers, columns, strict=True)},
        fitted_columns=_layout([] if columns[0]["kind"] == "space" else columns, n_columns),
        named=named,
        fills=None
        if checked.field(part, "fills", list, NoneType) is None
        else checked.array(part, "fills", width),
        scaling=Scaling(method, scales),
        most_missing=checked.number(part, "most_gaps"),
    )


def _width(readers: tuple[Reader, ...]) -> int:
    return sum(getattr(reader, "width", 0) or len(reader.features) for reader in readers)


def _layout(columns: list[dict[str, Any]], n_columns: int) -> tuple[Any, ...]:
    """Put the used columns where they were, with stand-ins for those whose names were not kept."""
    used = {checked.field(column, "position", int): _name(column["name"]) for column in columns}
    fits = len(used) == len(columns) and all(0 <= at < n_columns for at in used)
    checked.demand(fits, "position", f"differ for each column, and lie from 0 to {n_columns - 1}")
    if all(at == name for at, name in used.items()):
        return tuple(range(n_columns))
    return tuple(used[at] if at in used else object() for at in range(n_columns))


def _reader(column: dict[str, Any]) -> Reader:
    name = _name(checked.field(column, "name", str, int, float, bool, list, dict))
    kind = SAVED_KINDS[checked.choice(column, "kind", tuple(SAVED_KINDS))]
    reader = kind(name, **{e.name: checked.typed(column, e.name, e.type) for e in fields(kind)[1:]})
    checked.demand(reader.is_sound, "columns", f"hold {kind.kind} columns whose fields agree")
    return reader


def _entry(reader: Reader, column: dict[str, Any]) -> Entry:
    """A space is planned as the matrix that it is."""
    own: dict[str, Any] = {key: getattr(reader, key) or None for key in reader.keys}
    return Entry(
        reader.kind if reader.kind in KINDS else "number",
        missing=reader.missing,
        weight=checked.number(column, "weight"),
        group=checked.field(column, "group", str, NoneType),
        label=checked.field(column, "label", str, NoneType),
        reason="It is read as the saved clustering read it.",
        **own,
    )


def _name(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_name, value))
    return checked.typed(value, "timestamp", pd.Timestamp) if isinstance(value, dict) else value


def _scale(part: dict[str, Any]) -> ColumnScale:
    low, high, unknown = (
        None
        if checked.field(part, key, float, int, NoneType) is None
        else checked.number(part, key)
        for key in ("low", "high", "unknown")
    )
    scale = ColumnScale(
        center=checked.number(part, "center"),
        spread=checked.number(part, "spread"),
        curve=checked.choice(part, "curve", CURVES),
        knee=checked.number(part, "knee"),
        low=-math.inf if low is None else low,
        high=math.inf if high is None else high,
        unknown=unknown,
        is_flag=checked.field(part, "is_flag", bool),
    )
    checked.demand(scale.spread > 0, "spread", "be above 0")
    checked.demand(scale.knee > 0, "knee", "be above 0")
    checked.demand(scale.low <= scale.high, "low", 'not be above "high"')
    return scale


def _affine(part: dict[str, Any], width: int) -> Affine:
    n_outputs = len(checked.field(part, "offset", list))
    checked.demand(n_outputs > 0, "offset", "not be empty")
    is_flat = n_outputs == width and list not in map(type, checked.field(part, "weights", list))
    shape = (width,) if is_flat else (width, n_outputs)
    return Affine(checked.array(part, "weights", *shape), checked.array(part, "offset", n_outputs))
