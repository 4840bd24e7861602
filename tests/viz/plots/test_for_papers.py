"""The map, the neighbours, the markers, the flow, palettes, and the files that figures save."""

import io
import pickle
import time

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.spatial.distance import cdist

import ksil_viz as viz
from ksil_core import silhouette
from tests import oracles
from tests.annotated import Annotated

X, CODES = oracles.blobs(120, 2, 3)
LABELS = np.take(["B", "NK", "T"], CODES)
RED, GREEN, BLUE = "#ff0000", "#008000", "#0000ff"


def saved(figure, kind):
    figure.savefig(file := io.BytesIO(), format=kind)
    return file.getvalue()


def names_of(labels):
    return [label.get_text() for label in labels]


def cells(n_kinds=4):
    """Each kind has two genes of its own, and the first kind has ten more that are far stronger."""
    kinds, rates = np.arange(200) % n_kinds, np.full((n_kinds, 2 * n_kinds + 10), 0.3)
    rates[:, :-10] += np.kron(np.eye(n_kinds), [3, 2])
    rates[0, -10:] = 30
    counts = np.random.default_rng(0).poisson(rates[kinds]).astype(float)
    adata = Annotated(sparse.csr_matrix(counts))
    adata.obs["kind"] = pd.Categorical.from_codes(kinds, list("dcbaefghij"[:n_kinds]))
    return adata, counts


def test_the_map_draws_each_row_in_its_own_colour():
    frame = pd.DataFrame(X, columns=["east", "north"])
    labels = pd.Series([-1, *LABELS[1:]], dtype=object)[::-1]
    ax = viz.plot_map(frame, labels, palette={"B": "red", "NK": "green", "T": "blue"})
    assert_allclose(ax.collections[0].get_offsets(), X)
    colors = list(map(to_hex, ax.collections[0].get_facecolors()))
    assert colors == ["#9aa0a8", *np.take([RED, GREEN, BLUE], CODES[1:])]
    assert (ax.get_xlabel(), names_of(ax.texts)) == ("east", ["B", "NK", "T"])
    assert names_of(pickle.loads(pickle.dumps(ax.figure)).axes[0].texts) == ["B", "NK", "T"]


def test_a_map_needs_no_second_cluster():
    assert names_of(viz.plot_map(X, np.where(CODES, -1, 7)).texts) == ["7"]


@pytest.mark.release
def test_a_map_of_a_million_rows_is_small_and_quick_and_keeps_every_outlier():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 12, 1_000_000)
    points = rng.normal(size=(len(codes), 2))  # mixed colours are the hardest to compress
    points[123_456] = 7
    began = time.process_time()
    ax = viz.plot_map(points, codes)
    size, took = len(saved(ax.figure, "pdf")), time.process_time() - began
    plain, began = Figure(), time.process_time()
    plain.subplots().scatter(*points[:50_000].T, c=codes[:50_000], s=1, rasterized=True)
    saved(plain, "pdf")
    assert took < 20 * (time.process_time() - began)
    assert size < 2e6
    assert ax.collections[0].get_offsets().max() == 7


def test_neighbours_are_the_nearest_other_clusters():
    codes = np.where(np.arange(120) < 12, (CODES + 1) % 3, CODES)
    mean = np.stack([cdist(X, X[codes == each]).mean(axis=1) for each in range(3)], axis=1)
    nearest = np.where(np.eye(3)[codes], np.inf, mean).argmin(axis=1)
    is_misplaced = oracles.silhouettes(X, codes) < 0
    dots = viz.plot_neighbours(silhouette(X, codes)).collections
    for layer, counted in zip(dots, (np.ones(120), is_misplaced), strict=True):
        expected = [np.mean((counted * (nearest == b))[codes == a]) for a, b in np.ndindex(3, 3)]
        assert any(expected)
        assert_allclose(layer.get_sizes(), expected)


def test_every_cluster_has_its_own_markers():
    adata, counts = cells()
    ax, kinds = viz.plot_markers(adata, "kind", 2), adata.obs["kind"].to_numpy(str)
    genes = [int(name[4:]) for name in names_of(ax.get_xticklabels())]
    assert names_of(ax.get_yticklabels()) == list("abcd")
    assert genes[:6] == [6, 7, 4, 5, 2, 3]
    t = stats.ttest_ind(counts[kinds == "d"], counts[kinds != "d"], equal_var=False).statistic
    assert genes[6:] == np.argsort(-t)[:2].tolist()
    groups, dots = pd.DataFrame(counts[:, genes]).groupby(kinds), ax.collections[0]
    assert_allclose(dots.get_sizes(), groups.agg(lambda each: (each > 0).mean()).to_numpy().ravel())
    means = groups.mean()
    assert_allclose(dots.get_array(), ((means - means.min()) / np.ptp(means, 0)).to_numpy().ravel())


def test_markers_of_a_table_go_by_the_mean_and_skip_missing_values(penguins):
    ax = viz.plot_markers(penguins, "species")
    columns = names_of(ax.get_xticklabels())
    sizes = ax.collections[0].get_sizes().reshape(3, -1)[:, columns.index("flipper_length_mm")]
    length = penguins["flipper_length_mm"].dropna()
    assert_allclose(sizes, (length > length.mean()).groupby(penguins["species"]).mean())
    assert not any("species" in name for name in columns)


def test_the_profile_has_a_line_for_every_cluster():
    adata, _ = cells(10)
    assert (viz.plot_profiles(adata, "kind").images[0].get_array()[:, :-1].max(axis=0) > 0.2).all()


def test_the_flow_of_a_card_is_against_its_pin(penguins):
    explorer = viz.KSilExplorer(penguins := penguins.dropna(), n_init=1)
    explorer.pin(penguins["island"])
    left, right = explorer.figure("flow").axes
    for ax, labels in ((left, penguins["island"]), (right, explorer.labels)):
        expected = {f"{name} ({size})" for name, size in labels.value_counts().items()}
        assert expected <= set(names_of(ax.get_yticklabels()))
    widths = sorted(np.ptp(each.get_paths()[0].vertices[[0, 1], 1]) for each in left.collections)
    counts = pd.crosstab(penguins["island"], explorer.labels).to_numpy()
    assert_allclose(np.divide(widths, sum(widths)), np.sort(counts[counts > 0]) / counts.sum())


@pytest.mark.parametrize(
    ("palette", "expected"),
    [
        (["red", "green", "blue"], [RED, GREEN, BLUE]),
        (["red", "green"], [RED, GREEN, "#ff6666"]),
        ({"T": "red", "absent": "green"}, ["#1a7cc1", "#e69f00", RED]),
        ("tab10", ["#1f77b4", "#ff7f0e", "#2ca02c"]),
        ("gray", ["#0c0c0c", "#7f7f7f", "#f3f3f3"]),
    ],
)
def test_a_cluster_has_one_colour_everywhere(palette, expected):
    inspector = viz.SilhouetteInspector(X, LABELS)
    bands = inspector.figure("silhouette", palette=palette).axes[0].collections
    inspector.palette = palette
    assert inspector._result["frames"]["colors"] == list(inspector.colors.values()) == expected
    for each in (bands, viz.plot_silhouette(inspector.report, palette=palette).collections):
        assert [to_hex(band.get_facecolor()[0]) for band in each] == expected
    line = inspector.to_code().rpartition("# ")[2]
    assert eval(line, vars(viz) | {"data": X, "labels": LABELS}).colors == inspector.colors


def test_an_anndatas_colours_follow_its_categories_and_outlast_a_new_name():
    adata, _ = cells(3)
    plain = viz.SilhouetteInspector(adata, "kind")
    adata.uns["kind_colors"] = np.array([RED, GREEN, BLUE])
    inspector = viz.SilhouetteInspector(adata, "kind", names={"d": "Dendritic"})
    assert inspector.colors == {"Dendritic": RED, "c": GREEN, "b": BLUE}
    assert RED not in plain.colors.values()
    ticks = viz.plot_markers(adata, "kind").yaxis.get_major_ticks()
    assert [tick.tick1line.get_markeredgecolor() for tick in ticks] == [BLUE, GREEN, RED]
    adata.uns["kind_colors"] = [RED, "reddish"]
    assert viz.SilhouetteInspector(adata, "kind").colors == plain.colors | {"d": RED}


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"palette": "reddish"}, "palette must be"),
        ({"palette": []}, "palette must be"),
        ({"palette": {"B": "reddish"}}, "palette must be"),
        ({"panels": ["map", "pie"]}, "one of 'silhouette', 'map'.*'pie'"),
        ({"panels": []}, "panels must be"),
        ({"figsize": (7, -1)}, "figsize must be"),
    ],
)
def test_bad_options_are_named(options, error):
    with pytest.raises(ValueError, match=error):
        viz.SilhouetteInspector(X, LABELS).figure(**options)


def test_files_keep_text_as_text_and_the_settings_off_the_picture():
    figure = viz.SilhouetteInspector(X, LABELS).figure("map")
    svg, pdf = saved(figure, "svg").decode(), saved(figure, "pdf")
    assert ">NK</text>" in svg
    assert "metric=euclidean" in svg.partition("</metadata>")[0]
    assert b"/Subject" in pdf
    assert b"/Type3" not in pdf
    assert not any("metric" in text.get_text() for text in figure.findobj(Text))


def test_type_follows_the_style():
    with mpl.style.context(["dark_background", {"font.size": 20, "xtick.labelsize": 7}]):
        ax = viz.plot_map(pd.DataFrame(X, columns=["x", "y"]), LABELS)
    assert {to_hex(text.get_color()) for text in ax.texts} == {"#ffffff"}
    assert min(ax.xaxis.label.get_size(), ax.texts[0].get_size()) > 15
    assert ax.get_xticklabels()[0].get_size() == 7
