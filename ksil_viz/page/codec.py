"""Encode values for the browser: arrays as bytes, the rest as JSON. See ``lib/codec.js``."""

import math
from typing import Any

import numpy as np

from ksil_viz.page.messages import Packed

SILHOUETTE_STEPS = 30_000  # from 0 to 1, so that -1 to 1 fits an int16
NO_SILHOUETTE = -32_768


def pack(values: Any, dtype: Any) -> Packed:
    """Flatten an array to bytes."""
    array = np.ascontiguousarray(values, dtype=dtype)
    return {"dtype": array.dtype.name, "bytes": array.tobytes()}


def pack_silhouettes(values: Any) -> Packed:
    """Pack silhouettes in two bytes each. Rounding down keeps a negative one negative."""
    steps = np.floor(np.asarray(values, dtype=np.float64) * SILHOUETTE_STEPS)
    return pack(np.nan_to_num(steps, nan=NO_SILHOUETTE), np.int16)


def plain(value: Any) -> Any:
    """Return a value as JSON can hold it: NaN becomes None, and any other object its text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int) and abs(value) >= 2**53:  # the page would round it
        return str(value)
    if hasattr(value, "get_params"):  # a model's text can name columns that are not shown
        return type(value).__name__
    return value if value is None or isinstance(value, str | int) else str(value)
