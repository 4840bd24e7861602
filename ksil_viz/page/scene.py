"""The rows that a page draws: their places, and what hovering shows of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core import Dataset
from ksil_core.arrays import Array
from ksil_viz.geometry.projection import Projection
from ksil_viz.page.codec import pack

HOVER_FEATURES = 8
LONGEST_TEXT = 200


@dataclass(frozen=True, eq=False)
class Scene:
    """A dataset in a plane. ``drawn`` are positions in the dataset; ``table`` is the input."""

    dataset: Dataset
    table: Any
    projection: Projection
    drawn: Array
    hover: list[Any] | None = None

    @cached_property
    def input_rows(self) -> Array:
        """The drawn rows' positions in the input."""
        return self.dataset.positions[self.drawn]

    def marked(self, selection: Any) -> dict[str, Any]:
        """Tell the page how many input rows are selected, and which of the drawn ones."""
        drawn = np.flatnonzero(np.isin(self.input_rows, selection))
        return {"count": len(selection), "drawn": pack(drawn, np.int32)}

    @cached_property
    def payload(self) -> dict[str, Any]:
        """What ``lib/types.js`` calls a Scene."""
        projection, index = self.projection, self.dataset.input_index
        points = projection.points
        return {
            "total": len(points),
            "x": pack(points[self.drawn, 0], np.float32),
            "y": pack(points[self.drawn, 1], np.float32),
            "axes": [
                {
                    "title": axis.title,
                    "offset": float(axis.offset),
                    "factor": float(axis.factor),
                    "knee": axis.knee,
                }
                for axis in projection.axes
            ],
            "faithful": projection.faithful,
            "index": _column(index.name or "row", index[self.input_rows].to_flat_index()),
            "columns": [_column(name, values) for name, values in self._hovered()],
        }

    def _hovered(self) -> list[tuple[Any, Any]]:
        if isinstance(self.table, pd.DataFrame):
            names = self.dataset.columns[:HOVER_FEATURES] if self.hover is None else self.hover
            return [(name, self.table[name].iloc[self.input_rows]) for name in names]
        if sparse.issparse(self.table):
            return []
        names = self.dataset.columns[:HOVER_FEATURES] if self.hover is None else self.hover
        return [(f"feature {name}", self.table[self.input_rows, name]) for name in names]


def _column(name: Any, values: Any) -> dict[str, Any]:
    series = pd.Series(values)
    if series.dtype.kind in "iuf":
        numbers = series.to_numpy(np.float64, na_value=np.nan)
        if series.dtype.kind == "f" or not (np.abs(numbers) > 2**53).any():
            return {"name": str(name), "values": pack(numbers, np.float64), "words": None}
    codes, words = pd.factorize(series.astype(object).map(str).mask(series.isna(), ""))
    texts = [word[:LONGEST_TEXT] for word in words]
    return {"name": str(name), "values": pack(codes, np.int32), "words": texts}
