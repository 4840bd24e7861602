"""The layout of a silhouette plot, where a band is one cluster's sorted silhouette values."""

import numpy as np

from ksil_core.arrays import Array, members


def outlines(values: Array, codes: Array, n_clusters: int, most: int) -> list[Array]:
    """Return each cluster's values in descending order, resampled to at most ``most`` values."""
    scored = np.where(np.isnan(values), -1, codes)
    bands = [np.sort(values[rows].astype(np.float64))[::-1] for rows in members(scored, n_clusters)]
    return [band if len(band) <= most else resample(band, most) for band in bands]


def resample(band: Array, count: int) -> Array:
    """Read a band at ``count`` evenly spaced ranks, from its first to its last."""
    return band[np.linspace(0, len(band) - 1, count).round().astype(np.intp)]


def lanes(sizes: Array, least: float) -> tuple[Array, Array]:
    """Divide a height of 1 among the bands, and return each one's centre and thickness.

    Thickness is proportional to size, but each band's lane is at least ``least``, for its label.
    """
    spacing = min(0.015, 0.12 / len(sizes))
    room = 1 - spacing * (len(sizes) - 1)
    least = min(least, 0.9 * room / len(sizes))
    scale = room / sizes.sum()
    for _ in sizes:  # thin bands take extra room, which can make further bands thin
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
    """Return the axis's right end, rounded up to 0.2 so that it seldom moves between fits."""
    return max(0.2, min(1.0, float(np.ceil(highest * 5)) / 5))
