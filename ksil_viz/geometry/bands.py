"""The bands of a silhouette plot."""

import numpy as np

from ksil_core.arrays import Array, members


def outlines(values: Array, codes: Array, n_clusters: int, most: int) -> list[Array]:
    """Return each cluster's values, highest first, thinned to ``most`` that include both ends."""
    scored = np.where(np.isnan(values), -1, codes)
    bands = [np.sort(values[rows].astype(np.float64))[::-1] for rows in members(scored, n_clusters)]
    return [band if len(band) <= most else resampled(band, most) for band in bands]


def resampled(band: Array, count: int) -> Array:
    """Read a band at ``count`` evenly spaced ranks, from its first to its last."""
    return band[np.linspace(0, len(band) - 1, count).round().astype(np.intp)]


def lanes(sizes: Array, least: float) -> tuple[Array, Array]:
    """Share a height of 1 among bands: give each one's middle and its thickness.

    Thickness is proportional to size, but a band gets a lane of at least ``least`` for its label.
    """
    spacing = min(0.015, 0.12 / len(sizes))
    room = 1 - spacing * (len(sizes) - 1)
    least = min(least, 0.9 * room / len(sizes))
    scale = room / sizes.sum()
    for _ in sizes:
        thin = sizes * scale < least
        scale, before = (room - least * thin.sum()) / sizes[~thin].sum(), scale
        if scale == before:
            break
    heights = np.maximum(sizes * scale, least)
    return np.cumsum(heights + spacing) - spacing - heights / 2, sizes * scale


def axis_floor(lowest: float) -> float:
    """Return the left end of the silhouette axis: a round number below the lowest value."""
    return max(-1.0, min(-0.1, float(np.floor(lowest * 10 - 0.2)) / 10))


def axis_ceiling(highest: float) -> float:
    """Return its right end, in steps so wide that a slider seldom moves it."""
    return max(0.2, min(1.0, float(np.ceil(highest * 5)) / 5))
