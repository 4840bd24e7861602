"""What sets each cluster apart."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from ksil_core import Dataset, prepare
from ksil_core.data.columns.levels import Category
from ksil_core.data.columns.numbers import Flag
from ksil_core.data.features import check_columns
from ksil_core.data.labels import line_up, read_labels
from ksil_core.data.table import as_frame
from ksil_core.describing.profiles import profiles
from ksil_viz.geometry import palette
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.style import AS_TYPED, SMALL, axes_or_new, told_apart

REACH = 2.5  # standard deviations at which the colour is full


@with_fallback_fonts
def plot_profiles(
    data: Any, labels: Any, *, ax: Axes | None = None, features: Any = None, most: int = 12
) -> Axes:
    """Draw each cluster's means in original units, coloured by how far they lie from the rest.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or Dataset
    labels : sequence, Series or column name
        The label -1 is noise, and left out.
    ax : Axes, optional
    features : list, optional
        As in `prepare`.
    most : int
        Show at most this many features, the most telling first.

    Returns
    -------
    Axes
    """
    frame = as_frame(data.source if isinstance(data, Dataset) else data)
    if frame is not None and pd.api.types.is_scalar(labels):
        name = check_columns(frame.columns, labels, "labels")[0]
        labels = frame[name]
        data = data if isinstance(data, Dataset) else frame.drop(columns=name)
    dataset = data if isinstance(data, Dataset) else _as_read(data, features)
    index, indexed = dataset.input_index, frame is not None
    labels = line_up(labels, index, indexed, dataset.positions)
    described = np.delete(np.arange(len(index)), dataset.excluded)
    labeling = read_labels(labels, index, False, -1, described)
    shown = profiles(dataset, labeling).most_telling(most)
    n_clusters, n_features = shown.means.shape
    ax = axes_or_new(ax, 3 + 0.8 * n_features, min(1.7 + 0.36 * n_clusters, 16))

    readers = [each for each in dataset.preparation.readers if isinstance(each, Category | Flag)]
    shares = {name for reader in readers for name in reader.features}
    low, _, high = palette.DIVERGING
    shades = LinearSegmentedColormap.from_list("deviation", [low, "#f6f6f6", high])
    image = ax.imshow(shown.deviations, cmap=shades, vmin=-REACH, vmax=REACH, aspect="auto")
    for (row, column), mean in np.ndenumerate(shown.means.to_numpy()):
        text = _written(mean, shown.means.columns[column] in shares)
        ax.text(column, row, text, ha="center", va="center", size=SMALL, color="black")
    titles = told_apart(shown.means.columns)
    ax.set_xticks(range(n_features), titles, rotation=30, ha="right", **AS_TYPED)
    sized = zip(told_apart(labeling.names), labeling.sizes, strict=True)
    ax.set_yticks(range(n_clusters), [f"{c} (n = {n:,})" for c, n in sized], **AS_TYPED)
    meaning = (
        "Mean in original units, or share of the rows" if shares else "Mean, in original units"
    )
    ax.set(xlabel=meaning, ylabel="Cluster")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    bar = ax.figure.colorbar(image, ax=ax, aspect=18)
    bar.set_label("SDs from overall mean", size=SMALL)
    bar.ax.tick_params(labelsize=SMALL)
    return ax


def _as_read(data: Any, features: Any) -> Dataset:
    """Choose and read the columns as a fit would, but leave far values where they are."""
    dataset = prepare(data, features, missing="impute")
    return replace(dataset, preparation=dataset.preparation.unscaled())


def _written(mean: float, is_share: bool) -> str:
    if np.isnan(mean):
        return "–"
    if is_share:
        return f"{mean:.0%}"
    return f"{mean:,.0f}" if 1000 <= abs(mean) < 1e7 else f"{mean:.3g}"
