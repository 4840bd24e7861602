"""The profile as a heat table."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba

from ksil_core import Dataset
from ksil_core.data.overrides import as_names
from ksil_core.describing.describe import profiled
from ksil_core.describing.profiles import ALL_ROWS, written
from ksil_core.wording import told_apart
from ksil_viz.geometry import palette
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.style import AS_TYPED, SMALL, axes_or_new

FULLEST = 0.62  # of the colour, under which the figures can still be read


@with_fallback_fonts
def plot_profiles(
    data: Any, labels: Any, *, ax: Axes | None = None, features: Any = None, most: int = 12
) -> Axes:
    """Draw the `profile`: columns against clusters, coloured by how far each lies from all rows.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or Dataset
        The rows, in original units.
    labels : sequence, Series or column name
        The label -1 is noise, and left out.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    features : list, optional
        Draw only these columns. For a bare matrix, a name for every column names them.
    most : int
        Show at most this many lines, the most telling first.

    Returns
    -------
    Axes
    """
    features = None if features is None or isinstance(data, Dataset) else as_names(features)
    found, labeling = profiled(data, labels, None, features, -1)
    shown = [at for at, line in enumerate(found.lines) if not features or line.column in features]
    if not (shown := shown[:most]):
        raise ValueError("No column holds numbers, flags or categories to draw.")
    n_lines, n_clusters = len(shown), len(labeling.names)
    names = _wrapped((found.lines[at].name for at in shown), 44, 2)
    heads = [*_wrapped(labeling.names, 14, 3), ALL_ROWS]
    line_height = 0.38 if any("\n" in name for name in names) else 0.29
    ax = axes_or_new(ax, min(4.4 + 1.1 * n_clusters, 24), 1.4 + line_height * n_lines)

    low, _, high = palette.DIVERGING
    ends = [to_rgba(low, FULLEST), to_rgba(low, 0), to_rgba(high, 0), to_rgba(high, FULLEST)]
    shades = LinearSegmentedColormap.from_list(
        "tint", list(zip([0, 0.5, 0.5, 1], ends, strict=True))
    )
    ax.imshow(np.c_[found.tints[shown], np.zeros(n_lines)], shades, vmin=-1, vmax=1, aspect="auto")
    for row, at in enumerate(shown):
        for column, text in enumerate(written(found.lines[at], found.means[at])):
            ax.text(column, row, text, ha="center", va="center", size=SMALL)
    ax.axvline(n_clusters - 0.5, color=palette.NOISE, linewidth=0.6)

    scales = (found.lines[at].scale for at in shown)
    ranges = [f" ({each[0][0]:g} to {each[1][0]:g})" if each else "" for each in scales]
    ax.set_yticks(range(n_lines), map(str.__add__, names, ranges), **AS_TYPED)
    sizes = [*labeling.sizes, labeling.sizes.sum()]
    titles = [f"{name}\nn = {size:,}" for name, size in zip(heads, sizes, strict=True)]
    ax.set_xticks(range(n_clusters + 1), titles, **AS_TYPED)
    ax.xaxis.tick_top()
    ax.set_xlabel("Means and shares. Violet is above all rows, and brown below.", size=SMALL)
    ax.set_ylabel("Column", size=SMALL)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return ax


def _wrapped(names: Iterable[Any], width: int, most_lines: int) -> list[str]:
    return [textwrap.fill(name, width) for name in told_apart(names, (width - 3) * most_lines)]
