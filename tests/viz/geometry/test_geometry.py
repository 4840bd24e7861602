import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.decomposition import PCA

from ksil_core import prepare
from ksil_viz.geometry import bands, palette
from ksil_viz.geometry.projection import project
from ksil_viz.geometry.thinning import MOST_DRAWN, drawn_rows
from tests.oracles import MEASUREMENTS


@given(st.lists(st.integers(1, 100_000), min_size=2, max_size=60), st.floats(0, 0.1))
def test_lanes_are_proportional_and_never_overlap(sizes, least):
    middles, heights = bands.lanes(np.array(sizes), least)
    assert_allclose(heights / heights.sum(), np.divide(sizes, sum(sizes)))
    edges = np.column_stack([middles - heights / 2, middles + heights / 2]).ravel()
    assert (np.diff([-1e-9, *edges, 1 + 1e-9]) > 0).all()


def test_a_split_cluster_keeps_its_colour_and_the_new_one_gets_a_free_one():
    shared = np.array([[0, 10, 40], [50, 0, 0]])
    assert palette.inherit_slots(shared, [0, 2]) == [2, 1, 0]
    assert palette.inherit_slots(shared.T, [2, 1, 0]) == [0, 2]
    assert len(set(palette.colors(range(40)))) == 40


def test_a_drawn_sample_keeps_small_clusters_and_the_worst_rows():
    rng = np.random.default_rng(0)
    codes, values = np.repeat([0, 1, 2], [499_990, 9, 1]), rng.random(500_000)
    drawn = drawn_rows(codes, values)
    assert len(drawn) <= MOST_DRAWN
    assert set(drawn) >= {*range(499_990, 500_000), *np.argsort(values)[:100]}


def test_projections(penguins):
    dataset = prepare(penguins, MEASUREMENTS)
    plane = project(dataset)
    assert plane.axes[0].title == "PC 1, 69% of variance"
    assert_allclose(abs(plane.points), abs(PCA(2).fit_transform(dataset.X)), atol=1e-9)
    assert_allclose(
        abs(project(prepare(sparse.csr_array(dataset.X))).points), abs(plane.points), atol=1e-7
    )
    chosen = project(dataset, "body_mass_g", "bill_depth_mm")
    expected = penguins[["body_mass_g", "bill_depth_mm"]].dropna()
    assert_allclose(chosen.axis_units(chosen.points), expected)
    with pytest.raises(ValueError, match="body_mass_g"):
        project(dataset, "body_mass")
