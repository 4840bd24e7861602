"""No text of a figure touches another or leaves it, at a journal's widths and on a slide."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from sklearn.datasets import make_blobs

import ksil_viz as viz
from ksil_core import KSil, compare, silhouette

KINDS = ["Memory T helper cells", "CD14+ classical monocytes", "Plasmacytoid dendritic cells"]
PLACES = ["blood", "spleen", "lung", "gut", "skin", "liver", "thymus", "tonsil", "marrow", "node"]
NAMES = np.array([f"{kind}, {place}" for place in PLACES for kind in KINDS])


@cache
def example(k):
    X, codes = make_blobs(np.linspace(30, 8, k).astype(int), 36, cluster_std=5, random_state=k)
    frame = pd.DataFrame(X).add_prefix("a long name of column ")
    labels = pd.Series(NAMES[codes])
    return frame, labels, silhouette(frame, labels), KSil(k, n_init=1, sensitivity=2).fit(frame)


@cache
def arguments(k):
    frame, labels, report, model = example(k)
    labelings = {name: np.roll(labels, at) for at, name in enumerate(NAMES[:k])}
    return {
        viz.plot_map: (frame.iloc[:, :2], labels),
        viz.plot_silhouette: (report,),
        viz.plot_neighbours: (report,),
        viz.plot_markers: (frame, labels),
        viz.plot_profiles: (frame, labels),
        viz.plot_aggregation: (report,),
        viz.plot_comparison: (compare(frame, labelings),),
        viz.plot_trajectories: (model, frame),
        viz.plot_weights: (model,),
    }


def drawn_texts(figure):
    """List the texts that a draw paints, each with its box."""
    found, paint = {}, Text.draw

    def note(text, renderer):
        paint(text, renderer)
        if text.get_visible() and text.get_text().strip():
            found[text] = Text.get_window_extent(text, renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", note)
        figure.draw_without_rendering()
    return found


def faults(figure):
    boxes = {text: box.padded(-0.1) for text, box in drawn_texts(figure).items()}
    outside = [
        text.get_text()
        for text, box in boxes.items()
        if not (figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max))
    ]
    pairs = combinations(boxes, 2)
    return outside + [(a.get_text(), b.get_text()) for a, b in pairs if boxes[a].overlaps(boxes[b])]
