"""The browser's data on the plotted rows: their coordinates, and clusters at each iteration."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, code_type
from ksil_core.data.notes import Note
from ksil_core.data.sources import table_of, values_of
from ksil_core.wording import as_typed
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.result import Result, View
from ksil_viz.geometry import bands
from ksil_viz.geometry.partition import Partition
from ksil_viz.geometry.projection import Projection
from ksil_viz.page import messages
from ksil_viz.page.codec import pack, pack_silhouettes, plain

# A tooltip's texts are cut to a length in this range, to keep a column near so many characters.
TEXT_LENGTHS, LETTERS_IN_A_COLUMN = (24, 200), 400_000
OUTLINE_POINTS = 200  # of each cluster's shape in the silhouette plot
FRAMES_NEED = ("clustering", "scene", "final", "slots", "palette")  # `frames` depends on these


def notes(given: Iterable[Note]) -> list[messages.Note]:
    """Encode notes or caveats for the browser."""
    return [
        {"kind": each.kind, "columns": plain(list(each.columns)), "text": each.text}
        for each in given
    ]


def marked(result: Result, rows: Array) -> messages.Marked:
    """Count some input rows, and list which of the drawn rows are among them."""
    drawn = np.flatnonzero(np.isin(result.scene.input_rows, rows))
    return {"count": len(rows), "drawn": pack(drawn, np.int32)}


def scene(result: Result, _: View) -> messages.Scene:
    """Return the scatter plot's coordinates, axes and tooltip values."""
    shown, index = result.scene, result.row_names
    projection, points = shown.projection, shown.projection.clip(shown.points)
    keys = result.settings.data.keys
    return {
        "total": len(projection.points),
        "preview": shown.rows.sample_index is not None,
        "rows": pack(shown.input_rows, np.int32),
        "keys": None if keys is None else pack(keys[shown.input_rows], np.int32),
        "x": pack(points[:, 0], np.float32),
        "y": pack(points[:, 1], np.float32),
        "far": pack(np.flatnonzero((np.abs(points - shown.points) > 0).any(axis=1)), np.int32),
        "axes": [
            {
                "title": axis.title,
                "offset": float(axis.offset),
                "factor": float(axis.factor),
                "knee": axis.knee,
                "extent": extent.tolist(),
                "is_column": axis.is_column,
                "levels": list(axis.levels),
            }
            for axis, extent in zip(projection.axes, projection.extent, strict=True)
        ],
        "faithful": projection.faithful,
        "note": projection.note,
        "index": column(index.name or "row", index[shown.input_rows].to_flat_index()),
        "columns": [column(*each) for each in hover_values(result, shown.input_rows)],
    }


def hover_values(result: Result, rows: Array) -> list[tuple[Any, pd.Series]]:
    """Return some input rows' values in the columns that hovering shows."""
    return [(title_of(result, n), values_of(result.source, n, rows)) for n in result.hover_columns]


def title_of(result: Result, name: Any) -> str:
    """Write a column's label or its name, or for a bare matrix its position."""
    if label := dict(dict(result.settings.plan).get(name, ())).get("label"):
        return label
    is_position = isinstance(name, int) and name not in table_of(result.source)
    return f"column {name}" if is_position else str(name)


def cell(value: Any) -> str:
    """Format one of the table's values as text."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    is_float = isinstance(value, float | np.floating)
    return as_typed(value) if is_float else str(value)[: TEXT_LENGTHS[1]]


def column(name: Any, values: Any) -> messages.Column:
    """Pack a column as numbers, or else as codes into its distinct texts."""
    series = pd.Series(values)
    if series.dtype.kind in "iuf":
        numbers = series.to_numpy(np.float64, na_value=np.nan)
        if series.dtype.kind == "f" or not (np.abs(numbers) > 2**53).any():  # exact as floats
            return {"name": str(name), "values": pack(numbers, np.float64), "words": None}
    codes, words = pd.factorize(series.astype(object).map(str).mask(series.isna(), ""), sort=True)
    if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered:
        order = np.argsort(series.cat.codes.groupby(codes).first().to_numpy())
        codes, words = np.argsort(order)[codes], words[order]
    longest = int(np.clip(LETTERS_IN_A_COLUMN // len(words), *TEXT_LENGTHS))
    texts = [word if len(word) <= longest else f"{word[:longest]}…" for word in words]
    return {"name": str(name), "values": pack(codes, np.int32), "words": texts}


def project_centers(projection: Projection, centers: Array) -> Array:
    """Return the centres' coordinates in the scatter plot."""
    places = projection.transform(centers)
    return places if projection.faithful else projection.clip(places)


def outlines(partition: Partition) -> list[Array]:
    """Return each cluster's silhouettes at evenly spaced ranks."""
    return [bands.resample(band, OUTLINE_POINTS) for band in partition.outlines(OUTLINE_POINTS)]


def frames(result: Result, view: View, other: Clustering | None = None) -> messages.Frames:
    """Return every iteration of a result, or of an ``other`` clustering of its rows."""
    clustering, shown, slots = other or result.clustering, result.scene, view.slots
    drawn, answer = shown.drawn, clustering.answer
    codes, values, weights, centers = [], [], [], []
    bands_of, sizes, totals, means, caveats = [], [], [], [], []
    counting = result.dataset.counting
    weighting = [Note(counting, (), f"scores and shares are {counting}")] if counting else []
    for each in clustering.partitions():
        codes.append(each.codes[drawn])
        values.append(each.at(each.values, drawn))
        sizes.append(each.sizes)
        totals.append(each.totals)
        means.append(each.means)
        caveats.append(notes([*each.caveats, *weighting]))
        if each.weights is not None:
            weights.append(np.rint(np.nan_to_num(each.at(each.weights, drawn)) * 255))
        if each.centers is not None and shown.projection.linear:
            centers.append(project_centers(shown.projection, each.centers))
        if len(drawn) < len(each.codes):  # the page cannot sort rows that it does not have
            bands_of.append(outlines(each))
    return {
        "count": len(codes),
        "best": clustering.best,
        "converged": clustering.converged,
        "refused": list(clustering.refused),
        "names": [str(name) for name in answer.names],
        "members": plain(result.members),
        "slots": list(slots),
        "colors": result.colors(view),
        "order": np.argsort(slots).tolist(),
        "codes": pack(codes, code_type(len(slots))),
        "values": pack_silhouettes(values),
        "sizes": pack(sizes, np.int32),
        "totals": pack(totals, np.float64),
        "counting": counting,
        "means": pack(means, np.float64),
        "weights": pack(weights, np.uint8) if weights else None,
        "centers": pack(centers, np.float32) if centers else None,
        "outlines": pack_silhouettes(bands_of) if bands_of else None,
        "caveats": caveats,
        "metric": answer.metric,
    }


def row_scores(result: Result) -> messages.RowScores:
    """Return each drawn row's a, b and neighbour."""
    report, drawn = result.report, result.scene.own_rows
    return {
        "a": pack(report.a[drawn], np.float32),
        "b": pack(report.b[drawn], np.float32),
        "neighbors": pack(report.neighbors[drawn], np.int16),
    }
