"""The drawn rows as the page takes them: where they lie, and in which cluster at each frame."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, code_type
from ksil_core.data.notes import Note
from ksil_viz.geometry import bands, palette
from ksil_viz.page import messages
from ksil_viz.page.codec import pack, pack_silhouettes, plain
from ksil_viz.study.clustering import Clustering
from ksil_viz.study.fit import Fit
from ksil_viz.study.result import Result, Scene

HOVER_FEATURES = 8
LONGEST_TEXT = 200
OUTLINE_POINTS = 200


def notes(given: Iterable[Note]) -> list[messages.Note]:
    """Give notes or caveats."""
    return [
        {"kind": each.kind, "columns": plain(list(each.columns)), "text": each.text}
        for each in given
    ]


def marked(drawn_rows: Array, rows: Array) -> messages.Marked:
    """Say how many some rows are, and which of the drawn ones, both sorted, are among them."""
    places = np.searchsorted(rows, drawn_rows).clip(max=max(len(rows) - 1, 0))
    drawn = np.flatnonzero(rows[places] == drawn_rows) if len(rows) else rows
    return {"count": len(rows), "drawn": pack(drawn, np.int32)}


def scene(result: Result) -> messages.Scene:
    """Give the rows' places, and what hovering shows of them."""
    shown, index = result.scene, result.dataset.input_index
    projection, points = shown.projection, shown.points
    return {
        "total": len(projection.points),
        "preview": shown.rows.picked is not None,
        "rows": pack(shown.input_rows, np.int32),
        "x": pack(points[:, 0], np.float32),
        "y": pack(points[:, 1], np.float32),
        "axes": [
            {
                "title": axis.title,
                "offset": float(axis.offset),
                "factor": float(axis.factor),
                "knee": axis.knee,
                "extent": extent.tolist(),
                "is_column": bool(np.count_nonzero(axis.direction) == 1),
            }
            for axis, extent in zip(projection.axes, projection.extent, strict=True)
        ],
        "faithful": projection.faithful,
        "index": _column(index.name or "row", index[shown.input_rows].to_flat_index()),
        "columns": [_column(name, values) for name, values in _hovered(result)],
    }


def hovered_columns(result: Result) -> list[Any]:
    """Name the columns whose values the page holds."""
    hover = result.study.hover
    return result.dataset.columns[:HOVER_FEATURES] if hover is None else hover


def _hovered(result: Result) -> list[tuple[Any, Any]]:
    table, rows = result.study.source_of(result), result.scene.input_rows
    if isinstance(table, pd.DataFrame):
        return [(name, table[name].iloc[rows]) for name in hovered_columns(result)]
    if sparse.issparse(table):
        return []
    return [(f"feature {name}", table[rows, name]) for name in hovered_columns(result)]


def _column(name: Any, values: Any) -> messages.Column:
    series = pd.Series(values)
    if series.dtype.kind in "iuf":
        numbers = series.to_numpy(np.float64, na_value=np.nan)
        if series.dtype.kind == "f" or not (np.abs(numbers) > 2**53).any():
            return {"name": str(name), "values": pack(numbers, np.float64), "words": None}
    codes, words = pd.factorize(series.astype(object).map(str).mask(series.isna(), ""))
    texts = [word[:LONGEST_TEXT] for word in words]
    return {"name": str(name), "values": pack(codes, np.int32), "words": texts}


def frames(clustering: Clustering, shown: Scene, slots: Sequence[int]) -> messages.Frames:
    """Give every frame of a clustering."""
    drawn, answer = shown.drawn, clustering.answer
    codes, values, weights, centers = [], [], [], []
    outlines, sizes, means, caveats = [], [], [], []
    for each in clustering.partitions():
        codes.append(each.codes[drawn])
        values.append(each.at(each.values, drawn))
        sizes.append(each.sizes)
        means.append(each.means)
        caveats.append(notes(each.caveats))
        if each.weights is not None:
            weights.append(np.rint(np.nan_to_num(each.at(each.weights, drawn)) * 255))
        if each.centers is not None:
            centers.append(shown.projection.place(each.centers))
        if len(drawn) < len(each.codes):  # the page cannot sort rows that it does not have
            whole = each.outlines(OUTLINE_POINTS)
            outlines.append([bands.resampled(band, OUTLINE_POINTS) for band in whole])
    is_run = isinstance(clustering, Fit)
    return {
        "count": len(codes),
        "best": clustering.best,
        "converged": clustering.run.converged if isinstance(clustering, Fit) else True,
        "refused": list(clustering.refused) if isinstance(clustering, Fit) else [False],
        "names": [str(name) for name in answer.names],
        "colors": palette.colors(slots),
        "order": np.argsort(slots).tolist(),
        "codes": pack(codes, code_type(len(slots))),
        "values": pack_silhouettes(values),
        "sizes": pack(sizes, np.int32),
        "means": pack(means, np.float64),
        "weights": pack(weights, np.uint8) if is_run else None,
        "centers": pack(centers, np.float32) if is_run else None,
        "outlines": pack_silhouettes(outlines) if outlines else None,
        "caveats": caveats,
        "metric": answer.metric,
    }
