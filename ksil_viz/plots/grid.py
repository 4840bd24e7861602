"""Silhouette plots for several k, side by side."""

import math
from typing import Any

from matplotlib.figure import Figure

from ksil_core import Dataset, checks, prepare, silhouette
from ksil_core.parallel import Workers
from ksil_core.progress import track
from ksil_core.scoring.diagnosis import crosstab
from ksil_core.selection.clusterer_space import clusterer_space
from ksil_core.selection.sweep import read_k_values
from ksil_viz.geometry.palette import inherit_slots
from ksil_viz.plots.silhouette import plot_silhouette
from ksil_viz.plots.style import new_figure

MAX_COLUMNS, MIN_WIDTH = 3, 2.3  # of the panels; the width is in inches


def plot_silhouette_grid(
    data: Any,
    k_values: Any = range(2, 8),
    *,
    clusterer: Any = None,
    features: Any = None,
    scale: str = "auto",
    missing: str = "auto",
    random_state: Any = 42,
    figsize: tuple[float, float] | None = None,
    palette: Any = None,
) -> Figure:
    """Cluster at each k and draw the silhouette plots on one scale, with colours matched.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or Dataset
        The rows.
    k_values : int or iterable of int
        The numbers of clusters to try.
    clusterer : estimator, optional
        As in `CompSil`. k-means by default.
    features, scale, missing
        As in `prepare`.
    random_state : int, RandomState or None
        The seed of every random draw.
    figsize : pair of float, optional
        The width and the height in inches.
    palette : list, dict or str, optional
        As in `plot_map`.
    """
    ks, seed = read_k_values(k_values), checks.seed_from(random_state)
    if not isinstance(data, Dataset):
        data = prepare(data, features, scale=scale, missing=missing)
    space = clusterer_space(data, clusterer, seed=seed)
    columns = 2 if len(ks) == 4 else min(MAX_COLUMNS, len(ks))
    columns = min(columns, max(int(figsize[0] / MIN_WIDTH), 1)) if figsize else columns
    rows = math.ceil(len(ks) / columns)
    figure = new_figure(*figsize or (4.3 * columns, 3.3 * rows))
    drawn, previous, slots = [], None, []
    for at, k in enumerate(ks):
        ax = figure.add_subplot(rows, columns, at + 1)
        ax.set_title(f"k = {k}", loc="left", weight="bold", size="medium", pad=20)
        fitted = track(space.fit(k, seed, Workers(-1)), "auto", f"k = {k}")
        if fitted is None:
            ax.text(0.5, 0.5, "undefined: too few distinct rows", ha="center")
            ax.set_axis_off()
            continue
        report = silhouette(space.table, fitted[1])  # ``fitted`` is (model, labels)
        codes, n_found = report.labeling.codes, len(report.means)
        if previous is None:
            slots = list(range(n_found))
        else:
            slots = inherit_slots(crosstab(previous, codes, (len(slots), n_found)), slots)
        drawn.append(plot_silhouette(report, ax=ax, slots=slots, palette=palette))
        previous = codes
    for ax in drawn:
        ax.set_xlim(min(each.get_xlim()[0] for each in drawn), 1)
    return figure
