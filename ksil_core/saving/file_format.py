"""The JSON file of a saved clustering, as ``docs/saving.md`` specifies it.

Reading trusts nothing in the file, and first migrates one of an earlier version.
"""

import json
import math
import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from ksil_core.data.columns.kinds import KINDS
from ksil_core.data.columns.numbers import Coordinates
from ksil_core.data.columns.reader import Reader
from ksil_core.data.plan import Entry
from ksil_core.data.preparation import Preparation
from ksil_core.data.scaling import SCALES, ColumnScale, Scaling
from ksil_core.saving.json_fields import Object, array, field, record, require
from ksil_core.saving.space import Affine
from ksil_core.saving.splits import Split, all_labels, final_labels
from ksil_core.saving.summaries import Histogram, RowLength, Summaries, length_reader
from ksil_core.wording import quoted

if TYPE_CHECKING:
    from ksil_core.saving.saved import SavedClustering

FORMAT, VERSION = "ksil-clustering", 3
SAVED_KINDS: dict[str, type[Reader]] = {**KINDS, Coordinates.kind: Coordinates}
MOST_COLUMNS = 2**24  # a damaged count must not exhaust the memory
MOST_ROWS = 2**40  # nor overflow a sum
Objects = tuple[dict[str, Any], ...]


# Writing


def as_json(saved: "SavedClustering") -> str:
    """Return the text of a clustering's file."""
    affine, summaries = saved.affine, saved.summaries

    def named(labels: tuple[Any, ...]) -> list[Object]:
        return [{"label": label, "name": saved.names.get(label)} for label in labels]

    document = {
        "format": FORMAT,
        "version": VERSION,
        "clusters": named(saved.labels),
        "settings": saved.settings,
        "preparation": preparation_as_json(saved.preparation),
        "affine": affine and {"weights": affine.weights.tolist(), "offset": affine.offset.tolist()},
        "spherical": saved.spherical,
        "centers": saved.centers.tolist(),
        "splits": [
            {"of": each.of, "clusters": named(each.labels), "centers": each.centers.tolist()}
            for each in saved.splits
        ],
        "summaries": summaries and _summaries_as_json(summaries),
        "excluded": saved.excluded,
        "digest": saved.digest,
    }
    return f"{json.dumps(document, ensure_ascii=False, allow_nan=False, indent=1)}\n"


def preparation_as_json(preparation: Preparation) -> Object:
    """Return a preparation without its extent, and without the names of unused columns."""
    places = {column: at for at, column in enumerate(preparation.fitted_columns)}
    return {
        "table": preparation.named,
        "n_columns": len(preparation.fitted_columns),
        "columns": [
            _column_as_json(reader, places, preparation.plan[reader.column])
            for reader in preparation.readers
        ],
        "relative": list(map(list, preparation.relative)),
        "most_gaps": preparation.most_missing,
        "fills": None if preparation.fills is None else preparation.fills.tolist(),
        "scale": preparation.scaling.method,
        "scales": [_scale_as_json(scale) for scale in preparation.scaling.columns],
    }


def _summaries_as_json(summaries: Summaries) -> Object:
    return {
        "of_length": isinstance(summaries.readers[0], RowLength),
        "histograms": list(map(_fields_after_first, summaries.histograms)),
        "sizes": summaries.sizes,
        "reaches": summaries.radii,
    }


def _fields_after_first(instance: Any) -> Object:
    return {each.name: getattr(instance, each.name) for each in fields(instance)[1:]}


def _column_as_json(reader: Reader, places: dict[Any, int], entry: Entry) -> Object:
    """Of the table's words, only those that the reader has learnt may go in the file."""
    own = _fields_after_first(reader)
    times = {k: v.isoformat() for k, v in own.items() if isinstance(v, pd.Timestamp | pd.Timedelta)}
    place = {"position": places[reader.column]} if reader.column in places else {}
    chosen = {"weight": entry.weight, "group": entry.group, "label": entry.label}
    name = _name_as_json(reader.column)
    return {"name": name, **place, "kind": reader.kind, **chosen, **own, **times}


def _name_as_json(name: Any) -> Any:
    if isinstance(name, tuple):
        return [_name_as_json(part) for part in name]
    if isinstance(name, pd.Timestamp):
        return {"timestamp": name.isoformat()}
    name = name.item() if isinstance(name, np.number | np.bool_) else name
    if isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name)):
        return name
    raise ValueError(
        f"The column name {name!r} cannot be saved: a name must be text, a number, a Timestamp "
        "or a tuple of these. Rename it, as with data.rename(columns=str)."
    )


def _scale_as_json(scale: ColumnScale) -> Object:
    plain = {key: np.asarray(value).item() for key, value in asdict(scale).items()}
    # JSON has no infinity, so no limit is null.
    return plain | {key: None for key in ("low", "high") if math.isinf(plain[key])}


# Reading


def read_fields(path: str | os.PathLike[str]) -> Object:
    """Return the fields of the `SavedClustering` in a file, or say what is wrong with the file."""
    content, name = Path(path).expanduser().read_bytes(), quoted(path)
    try:
        document = json.loads(content, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{name} is damaged, or is not a saved clustering: it is not valid JSON ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{name} is not a saved clustering: it lacks "format": "{FORMAT}".')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f'{name} is damaged: "version" must be a whole number from 1.')
    if version > VERSION:
        raise ValueError(
            f"{name} was saved by a newer ksil-viz, in version {version} of the format; this one "
            f"reads up to version {VERSION}. Upgrade ksil-viz."
        )
    try:
        for migrate in (_from_version_1, _from_version_2)[version - 1 :]:
            document = migrate(document)
        return _clustering_fields(document)
    except (ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"{name} is damaged: {str(error).rstrip('.')}.") from None


def _refuse_constant(constant: str) -> NoReturn:
    raise ValueError(f"it holds {constant}")


def _from_version_1(document: Object) -> Object:
    """Version 1 took words as spelled, knew no codes, weights or splits, and filled any row."""
    part = field(document, "preparation", dict)
    added = {"literal": True, "gaps": [], "codes": [], "pooled": False, "weight": 1}
    columns = [
        {**each, **added, "levels": each.get("categories")}
        for each in field(part, "columns", Objects)
    ]
    preparation = {**part, "columns": columns, "most_gaps": 1}
    return {**document, "preparation": preparation, "splits": [], "summaries": None}


def _from_version_2(document: Object) -> Object:
    """Version 2 listed missing words and numbers separately, and tokenised texts differently."""
    by_kind: dict[str, Object] = {"ordinal": {"kind": "scale"}, "text": {"literal": True}}

    def migrated(column: Object) -> Object:
        missing = [*field(column, "gaps", tuple[str, ...])]
        missing += field(column, "codes", tuple[float, ...]) if "codes" in column else ()
        added = {"missing": missing, "write_ins": False, "order": [], "group": None, "label": None}
        return column | added | by_kind.get(field(column, "kind", str), {})

    part = field(document, "preparation", dict)
    columns = list(map(migrated, field(part, "columns", Objects)))
    return {**document, "preparation": {**part, "columns": columns, "relative": []}}


def _clustering_fields(document: Object) -> Object:
    labels, parts = tuple(_names(document)), field(document, "splits", Objects)
    preparation = preparation_from(field(document, "preparation", dict))
    width, affine = _width(preparation.readers), None
    if (mapping := field(document, "affine", dict | None)) is not None:
        affine = _affine(mapping, width)
        width = len(affine.offset)
    splits = tuple(_split(part, width) for part in parts)
    final_labels(labels, splits)  # raises if the splits do not follow from the labels
    if (summaries := field(document, "summaries", dict | None)) is not None:
        summaries = _summaries(summaries, preparation, len(labels), len(all_labels(labels, splits)))
    excluded = field(document, "excluded", tuple[int, ...])
    require(min(excluded, default=0) >= 0, "excluded", "hold positions from 0")
    names = {label: name for part in (document, *parts) for label, name in _names(part).items()}
    return {
        "labels": labels,
        "names": {label: name for label, name in names.items() if name},
        "centers": array(document, "centers", len(labels), width),
        "splits": splits,
        "summaries": summaries,
        "preparation": preparation,
        "affine": affine,
        "spherical": field(document, "spherical", bool),
        "settings": field(document, "settings", dict),
        "excluded": excluded,
        "digest": field(document, "digest", str),
    }


def _names(part: Object) -> dict[Any, str | None]:
    clusters = field(part, "clusters", Objects)
    names = {field(c, "label", int | str | bool): field(c, "name", str | None) for c in clusters}
    require(0 < len(names) == len(clusters), "clusters", "hold clusters with distinct labels")
    return names


def _split(part: Object, width: int) -> Split:
    of, labels = field(part, "of", tuple[int | str | bool, ...]), tuple(_names(part))
    return Split(of, labels, array(part, "centers", len(labels), width))


def _affine(part: Object, width: int) -> Affine:
    n_outputs = len(field(part, "offset", list))
    require(n_outputs > 0, "offset", "not be empty")
    is_flat = n_outputs == width and list not in map(type, field(part, "weights", list))
    shape = (width,) if is_flat else (width, n_outputs)
    return Affine(array(part, "weights", *shape), array(part, "offset", n_outputs))


def _summaries(part: Object, preparation: Preparation, n_centers: int, n_labels: int) -> Summaries:
    of_length, stored = field(part, "of_length", bool), field(part, "histograms", Objects)
    readers = (length_reader(preparation),) if of_length else preparation.readers
    parts = [each for reader in readers for each in reader.parts]
    require(len(stored) == len(parts) > 0, "histograms", f"have {len(parts):,} entries")
    radii = tuple(array(part, "reaches", n_centers).tolist())
    histograms = tuple(map(_histogram, parts, stored))
    return Summaries(readers, histograms, _counts(part, "sizes", n_labels), radii)


def _histogram(reader: Reader, part: Object) -> Histogram:
    cuts = field(part, "cuts", tuple[float, ...])
    require(list(cuts) == sorted(cuts), "cuts", "rise")
    require(len(cuts) >= 2 * len(reader.names), "cuts", "hold each level twice")
    counts = _counts(part, "counts", len(cuts) + 2)
    return record(Histogram, part, reader=reader, cuts=cuts, counts=counts)


def _counts(part: Object, key: str, length: int) -> tuple[int, ...]:
    counts = field(part, key, tuple[int, ...])
    is_sound = len(counts) == length and all(0 <= each <= MOST_ROWS for each in counts)
    require(is_sound, key, f"hold {length:,} counts of rows")
    return counts


def preparation_from(part: Object) -> Preparation:
    """Rebuild a preparation from what `preparation_as_json` gave."""
    columns = field(part, "columns", Objects)
    readers = tuple(map(_reader, columns))
    distinct = {reader.column for reader in readers}
    require(0 < len(readers) == len(distinct), "columns", "hold columns with distinct names")
    is_alone = len(readers) == 1 or not {"space", "text"} & {each["kind"] for each in columns}
    require(is_alone, "columns", "hold a space or a text alone")
    width, method = _width(readers), field(part, "scale", str)
    require(method in SCALES, "scale", f"be one of {', '.join(SCALES)}")
    scales = tuple(map(_scale, field(part, "scales", Objects)))
    expected = 0 if method == "none" and not scales else width
    require(len(scales) == expected, "scales", f"have {expected:,} entries")
    relative = field(part, "relative", tuple[tuple[int, ...], ...])
    ratings = {at for at, each in enumerate(readers) if each.kind in ("number", "scale")}
    is_sound = all(each and set(each) <= ratings for each in relative)
    require(is_sound, "relative", "list the places of ratings")
    has_fills = field(part, "fills", list | None) is not None
    return Preparation(
        relative=relative,
        readers=readers,
        plan={each.column: _entry(each, own) for each, own in zip(readers, columns, strict=True)},
        fitted_columns=_layout(columns, field(part, "n_columns", int)),
        named=field(part, "table", bool),
        fills=array(part, "fills", width) if has_fills else None,
        scaling=Scaling(method, scales),
        most_missing=field(part, "most_gaps", float),
    )


def _width(readers: tuple[Reader, ...]) -> int:
    """Count the features without listing those of a space, whose width may be damaged."""
    return sum(getattr(reader, "width", 0) or len(reader.features) for reader in readers)


def _layout(columns: Objects, n_columns: int) -> tuple[Any, ...]:
    """Put the used columns where they were, with stand-ins for those whose names were not kept."""
    require(0 < n_columns <= MOST_COLUMNS, "n_columns", f"be from 1 to {MOST_COLUMNS:,}")
    columns = () if columns[0]["kind"] == "space" else columns
    used = {field(column, "position", int): _name(column["name"]) for column in columns}
    fits = len(used) == len(columns) and all(0 <= at < n_columns for at in used)
    require(fits, "position", f"differ for each column, and lie from 0 to {n_columns - 1}")
    if all(at == name for at, name in used.items()):
        return tuple(range(n_columns))
    return tuple(used[at] if at in used else object() for at in range(n_columns))


def _reader(column: Object) -> Reader:
    name = _name(field(column, "name", str | int | float | bool | list | dict))
    kind = field(column, "kind", str)
    require(kind in SAVED_KINDS, "kind", f"be one of {', '.join(SAVED_KINDS)}")
    reader = record(SAVED_KINDS[kind], column, column=name)
    require(reader.is_sound, "columns", f"hold {kind} columns whose fields agree")
    return reader


def _entry(reader: Reader, column: Object) -> Entry:
    """Rebuild a column's entry in the plan, where an entry of ``obsm`` counts as numbers."""
    own: Object = {key: getattr(reader, key) or None for key in reader.keys}
    return Entry(
        reader.kind if reader.kind in KINDS else "number",
        missing=reader.missing,
        weight=field(column, "weight", float),
        group=field(column, "group", str | None),
        label=field(column, "label", str | None),
        reason="It is read as the saved clustering read it.",
        **own,
    )


def _name(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_name, value))
    return field(value, "timestamp", pd.Timestamp) if isinstance(value, dict) else value


def _scale(part: Object) -> ColumnScale:
    ends = {"low": -math.inf, "high": math.inf}
    unlimited = {key: end for key, end in ends.items() if field(part, key, float | None) is None}
    scale = record(ColumnScale, part, **unlimited)
    require(scale.spread > 0, "spread", "be above 0")
    require(scale.knee > 0, "knee", "be above 0")
    require(scale.low <= scale.high, "low", 'not be above "high"')
    return scale
