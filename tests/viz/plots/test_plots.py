"""What the figures plot, not their pixels."""

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose
from PIL import Image

import ksil_viz as viz
from ksil_core import CompSil, KSil, SphericalKSil, prepare, silhouette
from tests import oracles

X, LABELS = oracles.blobs(120, 2, 3)
MODEL = KSil(4, n_init=1, sensitivity=2).fit(X)
REPORT = silhouette(X, LABELS)
SWEEP = CompSil(X, ground_truth=3, k_values=range(2, 6), num_samples=3)
CALLS = {
    viz.plot_silhouette: (REPORT,),
    viz.plot_trajectories: (MODEL, X),
    viz.plot_convergence: (MODEL,),
    viz.plot_weights: (MODEL,),
    viz.plot_k_selection: (SWEEP,),
    viz.plot_profiles: (X, LABELS),
    viz.plot_aggregation: (REPORT,),
    viz.plot_map: (X, LABELS),
}


def line(ax, start):
    return next(each for each in ax.lines if each.get_label().startswith(start))


def texts(figure):
    figure.canvas.draw()
    return " ".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize("plot", CALLS, ids=lambda plot: plot.__name__)
def test_the_contract(plot, monkeypatch):
    monkeypatch.setattr(plt, "show", pytest.fail)
    figure, ax = plt.subplots()
    style = dict(mpl.rcParams)
    assert plot(*CALLS[plot], ax=ax) is ax
    assert plt.get_fignums() == [figure.number]
    assert ax.get_xlabel()
    assert ax.get_ylabel()
    assert plot(*CALLS[plot]).figure is not figure
    assert dict(mpl.rcParams) == style


def test_silhouette_bands_and_lines():
    ax = viz.plot_silhouette(REPORT)
    values = oracles.silhouettes(X, LABELS)
    for cluster, band in enumerate(ax.collections):
        drawn = np.unique(band.get_paths()[0].vertices[:, 0])
        assert_allclose(drawn, np.unique([0, *values[cluster == LABELS]]), atol=1e-9)
    assert line(ax, "micro").get_xdata()[0] == pytest.approx(values.mean())
    assert line(ax, "macro").get_xdata()[0] == pytest.approx(oracles.macro(values, LABELS))


def test_one_negative_row_in_very_many_and_the_estimate_both_show():
    data, labels = (
        np.r_[np.linspace(0, 1, 60_000), np.linspace(9, 10, 40_000)],
        np.repeat([0, 1], [60_001, 39_999]),
    )
    ax = viz.plot_silhouette(silhouette(data, labels))
    assert ax.get_xlim()[0] <= ax.collections[0].get_paths()[0].vertices[:, 0].min() < -0.9
    assert "estimated" in ax.get_xlabel()


def test_the_plot_names_its_metric_and_counts_noise():
    ax = viz.plot_silhouette(silhouette(X, [-1, *LABELS[1:]], metric="cosine"))
    assert "cosine" in ax.get_xlabel()
    assert "1 of 120 rows is noise" in ax.get_xlabel()


def test_forty_clusters_have_names_that_do_not_touch():
    labels = np.repeat(np.arange(40), [300] + [2] * 39)
    ax = viz.plot_silhouette(silhouette(labels + np.linspace(0, 0.5, len(labels)), labels))
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len(boxes) == 40
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_run_figures_show_the_history():
    history = MODEL.history_
    paths = [each.get_xydata() for each in viz.plot_trajectories(MODEL, X).lines[:4]]
    assert_allclose(np.stack(paths, axis=1), history.centers, atol=1e-12)
    assert_allclose(
        line(viz.plot_convergence(MODEL), "micro").get_ydata(), history.to_frame()["micro"]
    )
    best = history.frame(history.best_iteration)
    weights = line(viz.plot_weights(MODEL), "2").get_ydata()
    assert_allclose(weights, np.sort(best.weights[best.labels == 2]))


def test_trajectories_of_other_inputs(penguins):
    dataset = prepare(penguins, oracles.MEASUREMENTS)
    assert "PC 1" in viz.plot_trajectories(SphericalKSil().fit(dataset.X), dataset).get_xlabel()
    frame = penguins[oracles.MEASUREMENTS].dropna()
    ax = viz.plot_trajectories(KSil().fit(frame), frame, x="body_mass_g", y="bill_depth_mm")
    assert_allclose(ax.collections[0].get_offsets(), frame[["body_mass_g", "bill_depth_mm"]])
    with pytest.raises(ValueError, match="was fitted"):
        viz.plot_trajectories(MODEL, X[:50])


def test_the_animation_saves_a_gif_and_plays_inline(tmp_path):
    animation = viz.animate_trajectories(MODEL, X)
    animation.save(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as image:
        assert image.n_frames == MODEL.n_iter_
    assert "data:image/gif" in animation._repr_html_()


def test_k_selection_and_the_grid():
    ax = SWEEP.plot_results()
    assert_allclose(line(ax, "composite").get_ydata(), SWEEP.results_df["S_mM"])
    assert line(ax, "ground truth").get_xdata()[0] == 3
    assert "Too few rows to subsample" in ax.get_xlabel()
    figure = viz.plot_silhouette_grid([0, 1, 5] * 10, [2, 3, 4])
    assert [len(ax.collections) for ax in figure.axes] == [2, 3, 0]
    assert "undefined" in texts(figure)


def test_profiles_are_means_in_original_units(penguins):
    ax = viz.plot_profiles(penguins, "species", features=oracles.MEASUREMENTS)
    columns = [label.get_text() for label in ax.get_yticklabels()]
    assert sorted(columns) == sorted(oracles.MEASUREMENTS)
    offsets = penguins.groupby("species")[columns].mean() - penguins[columns].mean()
    assert_allclose(np.sign(ax.images[0].get_array()[:, :3]), np.sign(offsets.T))
    assert "5,076" in texts(ax.figure)


def test_aggregation_bars_level_out_at_each_average():
    report = silhouette(X[:70], np.minimum(LABELS[:70], 1))
    areas = [bar.get_width() * bar.get_height() for bar in viz.plot_aggregation(report).patches]
    assert (sum(areas[:2]), sum(areas[2:])) == pytest.approx((report.micro, report.macro))


def test_markup_is_shown_as_typed():
    frame = pd.DataFrame(X, columns=oracles.HOSTILE[1:])
    names = np.array(oracles.HOSTILE)[LABELS]
    report = silhouette(frame, names)
    for ax in (
        viz.plot_silhouette(report),
        viz.plot_aggregation(report),
        viz.plot_profiles(frame, names),
        viz.plot_trajectories(KSil().fit(frame), frame),
    ):
        assert "$a_{$" in texts(ax.figure)


def test_trajectories_refuse_the_unscaled_table(penguins):
    dataset = prepare(penguins, oracles.MEASUREMENTS)
    with pytest.raises(ValueError, match="scaled or ordered otherwise"):
        viz.plot_trajectories(KSil(sensitivity=2).fit(dataset.X), penguins[oracles.MEASUREMENTS])
