"""A saved clustering as plain JSON values. `reading` is the way back."""

import math
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.data.columns.reader import Reader
from ksil_core.data.plan import Entry
from ksil_core.data.preparation import Preparation
from ksil_core.data.scaling import ColumnScale
from ksil_core.saving.measures import Length
from ksil_core.saving.summaries import Summaries


def document_of(saved: Any) -> dict[str, Any]:
    """Return all of a `SavedClustering` that goes in its file."""
    affine = saved.affine

    def named(labels: tuple[Any, ...]) -> list[dict[str, Any]]:
        return [{"label": label, "name": saved.names.get(label)} for label in labels]

    return {
        "clusters": named(saved.labels),
        "settings": saved.settings,
        "preparation": preparation_as_json(saved.preparation),
        "affine": affine and {"weights": affine.weights.tolist(), "offset": affine.offset.tolist()},
        "spherical": saved.spherical,
        "centers": saved.centers.tolist(),
        "splits": [
            {"of": list(each.of), "clusters": named(each.labels), "centers": each.centers.tolist()}
            for each in saved.splits
        ],
        "summaries": saved.summaries and _summaries(saved.summaries),
        "excluded": list(saved.excluded),
        "digest": saved.digest,
    }


def _summaries(summaries: Summaries) -> dict[str, Any]:
    return {
        "of_length": isinstance(summaries.watched[0], Length),
        "histograms": [
            {each.name: getattr(histogram, each.name) for each in fields(histogram)[1:]}
            for histogram in summaries.histograms
        ],
        "sizes": summaries.sizes,
        "reaches": summaries.reaches,
    }


def preparation_as_json(preparation: Preparation) -> dict[str, Any]:
    """Return a preparation without its extent, and without the names of unused columns."""
    places = {column: at for at, column in enumerate(preparation.fitted_columns)}
    return {
        "table": preparation.named,
        "n_columns": len(preparation.fitted_columns),
        "columns": [
            _column(reader, places, preparation.plan[reader.column])
            for reader in preparation.readers
        ],
        "relative": list(map(list, preparation.relative)),
        "most_gaps": preparation.most_missing,
        "fills": None if preparation.fills is None else preparation.fills.tolist(),
        "scale": preparation.scaling.method,
        "scales": [_scale(scale) for scale in preparation.scaling.columns],
    }


def _column(reader: Reader, places: dict[Any, int], entry: Entry) -> dict[str, Any]:
    """Of the table's words, only those that the reader has learnt may go in."""
    own = {each.name: getattr(reader, each.name) for each in fields(reader)[1:]}
    times = {k: v.isoformat() for k, v in own.items() if isinstance(v, pd.Timestamp | pd.Timedelta)}
    place = {"position": places[reader.column]} if reader.column in places else {}
    chosen = {"weight": entry.weight, "group": entry.group, "label": entry.label}
    return {"name": _name(reader.column), **place, "kind": reader.kind, **chosen, **own, **times}


def _name(name: Any) -> Any:
    if isinstance(name, tuple):
        return [_name(part) for part in name]
    if isinstance(name, pd.Timestamp):
        return {"timestamp": name.isoformat()}
    name = name.item() if isinstance(name, np.number | np.bool_) else name
    if isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name)):
        return name
    raise ValueError(
        f"The column name {name!r} cannot be saved: a name must be text, a number, a Timestamp "
        "or a tuple of these. Rename it, as with data.rename(columns=str)."
    )


def _scale(scale: ColumnScale) -> dict[str, Any]:
    plain = {key: np.asarray(value).item() for key, value in asdict(scale).items()}
    # JSON has no infinity, so no limit is null.
    return plain | {key: None for key in ("low", "high") if math.isinf(plain[key])}
