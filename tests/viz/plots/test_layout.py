"""No text of a figure touches another or leaves it, at a journal's widths and on a slide."""

from functools import cache
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.datasets import make_blobs

import ksil_viz as viz
from ksil_core import CompSil, KSil, compare, silhouette
from tests.marks import one_in

KINDS = ["Memory T helper cells", "CD14+ classical monocytes", "Plasmacytoid dendritic cells"]
PLACES = ["blood", "spleen", "lung", "gut", "skin", "liver", "thymus", "tonsil", "marrow", "node"]
NAMES = np.array([f"{kind}, {place}" for place in PLACES for kind in KINDS])


HEIGHTS = {3.5: 4, 7.2: 4.5}


@cache
def example(k):
    X, codes = make_blobs(np.linspace(30, 8, k).astype(int), 36, cluster_std=5, random_state=k)
    frame = pd.DataFrame(X).add_prefix("a long name of column ")
    return frame, pd.Series(NAMES[codes])


@cache
def arguments(k):
    frame, labels = example(k)
    report, model = silhouette(frame, labels), KSil(k, n_init=1, sensitivity=2).fit(frame)
    labelings = {name: np.roll(labels, at) for at, name in enumerate(NAMES[:k])}
    return {
        viz.plot_map: (frame.iloc[:, :2], labels),
        viz.plot_silhouette: (report,),
        viz.plot_neighbours: (report,),
        viz.plot_markers: (frame, labels),
        viz.plot_profiles: (frame, labels),
        viz.plot_flow: (labels[2:], labels.where(labels.index % 9 > 0, labels.shift(3))),
        viz.plot_aggregation: (report,),
        viz.plot_comparison: (compare(frame, labelings),),
        viz.plot_trajectories: (model, frame),
        viz.plot_weights: (model,),
        **(whatever_the_clusters(frame.iloc[:, :4].copy(), model) if k == 3 else {}),
    }


def whatever_the_clusters(frame, model):
    frame["kind of cell"] = example(3)[1]
    explorer, new = viz.KSilExplorer(frame, n_init=1), frame.copy()
    new.iloc[:, 0] += 9
    new.iloc[::5, 1] = np.nan
    sweep = CompSil(explorer.dataset, ground_truth=3, k_values=range(2, 7), num_samples=2)
    return {
        viz.plot_convergence: (model,),
        viz.plot_sensitivity: (explorer.sensitivity_curve,),
        viz.plot_k_selection: (sweep,),
        viz.plot_drift: (explorer.check(new),),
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


@pytest.mark.parametrize("width", HEIGHTS)
@pytest.mark.parametrize("k", one_in(3, [12, 3, 30]))
def test_every_plot(k, width):
    for plot, given in arguments(k).items():
        figure = Figure((width, HEIGHTS[width]), layout="constrained")
        ax = plot(*given, ax=figure.subplots())
        assert faults(figure) == [], plot.__name__
        assert ax.bbox.width > 0.25 * figure.bbox.width, plot.__name__
        # Keeping texts apart by leaving them out would not do.
        names = ax.texts if plot is viz.plot_map else ax.get_yticklabels()
        if plot in (viz.plot_map, viz.plot_silhouette, viz.plot_neighbours, viz.plot_markers):
            assert len({each.get_text() for each in names if each.get_visible()}) == k


@pytest.mark.parametrize(
    ("k", "figsize", "font"), [(3, 3.5, 10), (12, None, 10), (30, 7.2, 10), (12, (13.3, 7.5), 14)]
)
def test_four_panels(k, figsize, font):
    inspector = viz.SilhouetteInspector(*example(k))
    with mpl.rc_context({"font.size": font}):
        figure = inspector.figure(["map", "silhouette", "neighbours", "markers"], figsize)
        assert faults(figure) == []
    assert figure.get_figwidth() == np.ravel(figsize or 7.2)[0]


@pytest.mark.parametrize("width", HEIGHTS)
def test_the_other_figures(width):
    explorer = viz.KSilExplorer(example(3)[0], n_init=1, names=dict(enumerate(NAMES[:3])))
    for figure in (
        explorer.figure(["map", "flow", "sensitivity", "profile"], width),
        viz.TrajectoryPlayer().figure(figsize=width),
        viz.MicroMacroLesson().figure(figsize=width),
        viz.plot_silhouette_grid(example(3)[0], [3, 12], figsize=(width, 6)),
    ):
        assert faults(figure) == []


def test_names_find_new_places_when_the_figure_is_resized():
    figure = viz.plot_map(*arguments(12)[viz.plot_map]).figure
    assert faults(figure) == []
    figure.set_size_inches(3.5, 3)
    assert faults(figure) == []
