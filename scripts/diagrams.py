"""The drawings on the manual's page of concepts."""

import numpy as np
from matplotlib.figure import Figure

from ksil_core import make_imbalanced, silhouette
from ksil_viz import plot_silhouette
from ksil_viz.geometry import palette

PLACES = {"Well inside": -2.2, "On the border": 0.0, "Closer to the other": 1.2}


def silhouettes() -> Figure:
    """Draw one row at three places, with lines to its own cluster and to its neighbour."""
    turns = np.linspace(0, 2 * np.pi, 6, endpoint=False) + 0.5
    ring = 0.85 * np.column_stack([np.cos(turns), np.sin(turns)])
    clusters, colors = [ring - [2.2, 0], [2.2, 0] - ring], palette.colors([0, 1])
    figure = Figure((9, 2.1), layout="constrained")
    for ax, (title, x) in zip(figure.subplots(1, 3), PLACES.items(), strict=True):
        row = silhouette(np.vstack([[x, 0], *clusters]), [0] * 7 + [1] * 6).rows.iloc[0]
        for rows, color, name in zip(clusters, colors, "ab", strict=True):
            for other in rows:
                ax.plot([x, other[0]], [0, other[1]], color=color, alpha=0.45, lw=1)
            ax.scatter(*rows.T, color=color, s=40, zorder=2)
            ax.text(rows[:, 0].mean(), -1.6, f"{name} = {row[name]:.2f}", ha="center", size=11)
        ax.scatter(x, 0, color=colors[0], edgecolor="black", lw=1.5, s=90, zorder=3)
        ax.set_title(f"{title}: {row['silhouette']:z.2f}".replace("-", "−"), size=12)
        ax.set(xlim=(-3.7, 3.7), ylim=(-1.8, 1.3), aspect="equal")
        ax.axis("off")
    return figure


def averages() -> Figure:
    """Draw a large cluster that hides two poor ones from micro."""
    X, labels = make_imbalanced(10, overlap=0.85, size=30)
    figure = Figure((7, 3.4), layout="constrained")
    plot_silhouette(silhouette(X, np.take(["A", "B", "C"], labels)), ax=figure.subplots())
    return figure
