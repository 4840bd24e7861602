"""The drawn rows as the page takes them: where they lie, and in which cluster at each frame."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, code_type
from ksil_core.data.notes import Note
from ksil_core.data.sources import table_of, values_of
from ksil_viz.geometry import bands, palette
from ksil_viz.page import messages
from ksil_viz.page.codec import pack, pack_silhouettes, plain
from ksil_viz.study.clustering import Clustering
from ksil_viz.study.names import members_of
from ksil_viz.study.result import Result, Scene

TEXT_LENGTHS, LETTERS_IN_A_COLUMN = (24, 200), 400_000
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
    keys = result.study.row_keys(result)
    return {
        "total": len(projection.points),
        "preview": shown.rows.picked is not None,
        "rows": pack(shown.input_rows, np.int32),
        "keys": None if keys is None else pack(keys[shown.input_rows], np.int32),
        "x": pack(points[:, 0], np.float32),
        "y": pack(points[:, 1], np.float32),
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
        "columns": [column(name, values) for name, values in hovered(result, shown.input_rows)],
    }


def hovered(result: Result, rows: Array) -> list[tuple[Any, pd.Series]]:
    """Give some input rows' values in the columns that hovering shows."""
    names = result.study.hovered(result)
    return [(title_of(result, name), values_at(result, name, rows)) for name in names]


def title_of(result: Result, name: Any) -> str:
    """Write a column's name, or for a bare matrix its position."""
    source = result.study.source_of(result)
    return (
        f"feature {name}" if name not in table_of(source) and isinstance(name, int) else str(name)
    )


def values_at(result: Result, name: Any, rows: Array) -> pd.Series:
    """Give some input rows' values in one column."""
    return values_of(result.study.source_of(result), name, rows)


def column(name: Any, values: Any) -> messages.Column:
    """Give values as numbers, or else as words."""
    series = pd.Series(values)
    if series.dtype.kind in "iuf":
        numbers = series.to_numpy(np.float64, na_value=np.nan)
        if series.dtype.kind == "f" or not (np.abs(numbers) > 2**53).any():
            return {"name": str(name), "values": pack(numbers, np.float64), "words": None}
    codes, words = pd.factorize(series.astype(object).map(str).mask(series.isna(), ""), sort=True)
    if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered:
        order = np.argsort(series.cat.codes.groupby(codes).first().to_numpy())
        codes, words = np.argsort(order)[codes], words[order]
    longest = int(np.clip(LETTERS_IN_A_COLUMN // len(words), *TEXT_LENGTHS))
    texts = [word if len(word) <= longest else f"{word[:longest]}…" for word in words]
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
        if each.centers is not None and shown.projection.linear:
            centers.append(shown.projection.place(each.centers))
        if len(drawn) < len(each.codes):  # the page cannot sort rows that it does not have
            whole = each.outlines(OUTLINE_POINTS)
            outlines.append([bands.resampled(band, OUTLINE_POINTS) for band in whole])
    return {
        "count": len(codes),
        "best": clustering.best,
        "converged": clustering.converged,
        "refused": list(clustering.refused),
        "names": [str(name) for name in answer.names],
        "members": plain(members_of(clustering)),
        "colors": palette.colors(slots),
        "order": np.argsort(slots).tolist(),
        "codes": pack(codes, code_type(len(slots))),
        "values": pack_silhouettes(values),
        "sizes": pack(sizes, np.int32),
        "means": pack(means, np.float64),
        "weights": pack(weights, np.uint8) if weights else None,
        "centers": pack(centers, np.float32) if centers else None,
        "outlines": pack_silhouettes(outlines) if outlines else None,
        "caveats": caveats,
        "metric": answer.metric,
    }
