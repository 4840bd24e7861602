import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ksil_core import silhouette
from tests import oracles


@st.composite
def clusterings(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    k = draw(st.integers(2, 6))
    labels = np.r_[np.arange(k), rng.integers(k, size=draw(st.integers(1, 250)))]
    X = rng.normal(size=(len(labels), draw(st.integers(1, 5)))) + labels[:, None]
    return (X.round() if draw(st.booleans()) else X), labels, rng


@given(clusterings(), st.sampled_from([False, True, "sampled"]))
def test_values_are_bounded_and_micro_is_the_weighted_mean(case, approximation):
    report = silhouette(*case[:2], approximation=approximation)
    clusters = report.clusters
    assert np.abs(report.values).max() <= 1
    assert_allclose(report.micro, report.values.mean(), atol=1e-12)
    assert_allclose(
        report.micro, np.average(clusters["mean"], weights=clusters["size"]), atol=1e-12
    )
    assert_allclose(report.macro, oracles.macro(report.values, case[1]), atol=1e-12)


@given(clusterings(), st.floats(-6, 6), st.floats(-1e4, 1e4))
def test_order_names_and_rigid_motion_change_nothing(case, magnitude, shift):
    X, labels, rng = case
    order = rng.permutation(len(X))
    rotation = np.linalg.qr(rng.normal(size=(X.shape[1],) * 2))[0]
    moved = (X @ rotation + shift) * 10**magnitude
    renamed = rng.permutation([*"uvwxyz"])[labels]
    expected = silhouette(X, labels).values[order]
    assert_allclose(silhouette(moved[order], renamed[order]).values, expected, atol=1e-7)


@given(clusterings())
def test_outputs_line_up_with_the_index(case):
    X, labels, rng = case
    index = pd.Index([f"row {n}" for n in rng.permutation(len(X))])
    shuffled = pd.Series(labels, index).sample(frac=1, random_state=0)
    rows = silhouette(pd.DataFrame(X, index), shuffled).rows
    assert rows.index.equals(index)
    assert list(rows["cluster"]) == list(labels)
    assert_allclose(rows["silhouette"], oracles.silhouettes(X, labels), atol=1e-9)
