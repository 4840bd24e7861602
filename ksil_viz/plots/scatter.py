"""The map: a 2D scatter plot of the rows, labelled with the clusters' names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba, to_rgba_array

from ksil_core.arrays import Array, members, spaced_rows
from ksil_core.data.labels import read_labels
from ksil_core.data.table import as_frame, has_own_index
from ksil_core.wording import count, shorten, shorten_unique
from ksil_viz.geometry.palette import NOISE, cluster_colors
from ksil_viz.geometry.projection import Axis, Projection, identity_projection
from ksil_viz.geometry.thinning import visible_rows
from ksil_viz.plots import style
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.style import NO_MATH, text_color
from ksil_viz.plots.text_layout import SMALLEST, Marks, on_draw, place_names

MOST_NAMED, MOST_VECTORS = 60, 5_000
MOST_BLENDED = 50_000  # more points are opaque, since blending would make a file of megabytes
NAME_ROWS = 100  # sampled from each cluster, to find where names hide least
CENTER = 8  # the width of a centroid's mark, in points
NAMES_SHARE, NAME_LINE = 0.12, 20  # the names' share of the area, and characters per line


@with_fallback_fonts
def plot_map(
    coordinates: Any,
    labels: Any,
    *,
    ax: Axes | None = None,
    palette: Any = None,
    noise_label: Any = -1,
) -> Axes:
    """Draw rows at your coordinates, such as a UMAP's, with each cluster's name on it.

    Parameters
    ----------
    coordinates : array or DataFrame
        Two numbers for each row. A DataFrame's columns title the axes.
    labels : sequence or Series
        Each row's cluster. A Series is aligned with a DataFrame by index.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette : list, dict or str, optional
        Colours in order, colours by cluster, or a colormap's name.
    noise_label : object
        Rows with this label, or with none, are grey.
    """
    frame = as_frame(coordinates)
    frame = pd.DataFrame(coordinates) if frame is None else frame
    if frame.shape[1] != 2 or not all(map(pd.api.types.is_numeric_dtype, frame.dtypes)):
        raise ValueError(f"coordinates must be two columns of numbers; got shape {frame.shape}.")
    points, rows = frame.to_numpy(float, na_value=np.nan), np.arange(len(frame))
    has_index = has_own_index(coordinates)
    found = read_labels(labels, frame.index, has_index, noise_label, rows, lenient=True)
    if not (is_placed := np.isfinite(points).all(axis=1)).any():
        raise ValueError("No row has both coordinates.")
    first, second = (
        Axis(name, np.zeros(1), is_column=True) if isinstance(name, str) else Axis(own, np.zeros(1))
        for name, own in zip(frame, ("Map 1", "Map 2"), strict=True)
    )
    projection = replace(identity_projection(points[is_placed]), axes=(first, second), linear=False)
    ax, codes = style.axes_or_new(ax, 4.8), found.codes[is_placed]
    colors = cluster_colors(found.names, palette)
    draw_rows(ax, projection, projection.points, codes, found.names, colors, len(frame))
    return ax


def row_colors(codes: Array, colors: Sequence[str]) -> Array:
    """Colour rows by cluster; the code -1 picks the last entry, noise."""
    return to_rgba_array([*colors, NOISE], alpha=0.7)[codes]


def draw_rows(
    ax: Axes,
    projection: Projection,
    points: Array,
    codes: Array,
    names: Sequence[Any],
    colors: Sequence[str],
    total: int,
    centers: Array | None = None,
) -> tuple[PathCollection, list[Any]]:
    """Draw rows, which may be a sample of ``total``, and name their clusters or their centroids."""
    is_far = (np.abs(projection.clip(points) - points) > 0).any(axis=1)
    is_many = len(points) > MOST_VECTORS
    shown = visible_rows(projection.clip(points), codes) if is_many else slice(None)
    x, y = projection.axis_units(projection.clip(points)).T
    size = np.clip(0.09 * np.prod(style.size_of(ax)) / len(points), 1.5, 22 if len(x) > 60 else 45)
    marks = ax.scatter(
        x[shown], y[shown], size, row_colors(codes[shown], colors), linewidths=0, rasterized=is_many
    )
    if len(points) > MOST_BLENDED:
        marks.set(alpha=1, antialiased=False)
    if is_far.any():
        far: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 0.6, "markersize": 4}
        ax.plot(x[is_far], y[is_far], "^", color=text_color(), rasterized=is_many, **far)
    notes = [f"{len(points):,} of {total:,} rows drawn"] if len(points) < total else []
    notes += [f"Triangles mark {count(is_far.sum(), 'far row')}, at the edge"] * bool(is_far.any())
    for along, axis, own in zip("xy", projection.axes, (notes, []), strict=True):
        if axis.knee:
            getattr(ax, f"set_{along}scale")("asinh", linear_width=axis.knee)
        if axis.levels:
            style.label_ticks(ax, axis.levels, along=along, share=0.25)
        elif not (projection.linear or axis.is_column or axis.direction.any()):
            ax.set(**{f"{along}ticks": []})  # an embedding's units mean nothing
        style.label_axis(ax, shorten(axis.title, 60), *own, along=along)
    placed = members(np.where(np.isnan(points).any(axis=1), -1, codes), len(names))
    groups = [projection.clip(points[rows[spaced_rows(len(rows), NAME_ROWS)]]) for rows in placed]
    if not 0 < len(names) <= MOST_NAMED:
        return marks, []
    return marks, _add_names(ax, list(map(projection.axis_units, groups)), names, colors, centers)


def _add_names(
    ax: Axes, groups: list[Array], names: Sequence[Any], colors: Sequence[str], centers: Any
) -> list[Any]:
    places = list(map(_central_point, groups)) if centers is None else centers
    shares = np.concatenate([np.ones(len(each)) / max(len(each), 1) for each in groups])
    marks = Marks(np.vstack(groups), shares, 0 if centers is None else CENTER / 2)
    share = NAMES_SHARE * np.prod(style.size_of(ax)) / len(names)  # each name's area
    usual = style.font_size(style.SMALL)
    length = np.mean([len(shorten(name, 2 * NAME_LINE)) + 1 for name in names])
    size = np.sqrt(share / (length * style.LETTER * style.LINE))
    size = float(np.clip(size, min(SMALLEST, usual), usual))
    most = min(style.chars_in(2 * share / (style.LINE * size), size), 2 * NAME_LINE)
    # A box, since a halo would turn the text into outlines.
    box = {"boxstyle": "round,pad=0.18", "facecolor": to_rgba(ax.get_facecolor(), 0.8), "lw": 0.8}
    look = {"size": size, "ha": "center", "va": "center", "zorder": 5, "linespacing": 1, **NO_MATH}
    texts = [
        ax.annotate(
            style.wrapped(name, NAME_LINE),
            tuple(place),
            (0, 0),
            textcoords="offset points",
            bbox=box | {"edgecolor": color},
            in_layout=False,
            **look,
        )
        for name, place, color in zip(shorten_unique(names, most), places, colors, strict=True)
        if np.isfinite(place).all()
    ]
    if texts:
        on_draw(ax, place_names, texts, marks, zorder=4.5)
    return texts


def _central_point(points: Array) -> Array:
    """Return the point nearest to the median, since the median can lie in another cluster."""
    if not len(points):
        return np.full(2, np.nan)
    return points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()]
