import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ksil_core import make_elongated, make_imbalanced, make_outliers, make_overlapping, silhouette


@pytest.mark.parametrize("make", [make_elongated, make_imbalanced, make_outliers, make_overlapping])
def test_generators_are_seeded(make):
    assert_array_equal(make()[0], make()[0])
    assert not np.allclose(make()[0], make(random_state=1)[0])


def test_points_keep_their_places_as_the_imbalance_grows():
    (few, few_labels), (many, labels) = make_imbalanced(2), make_imbalanced(9, outliers=3)
    assert list(np.bincount(labels)) == [180, 20, 20, 3]
    for cluster in range(3):
        assert_array_equal(many[labels == cluster][:20], few[few_labels == cluster][:20])


def test_each_argument_does_what_it_says():
    assert silhouette(*make_overlapping(0.8)).micro < silhouette(*make_overlapping(0.1)).micro - 0.4
    X, labels = make_elongated(5, size=2000)
    lengths = np.sqrt(np.linalg.eigvalsh(np.cov(X[labels == 0].T)))
    assert lengths[1] / lengths[0] == pytest.approx(5, rel=0.1)
    X, labels = make_outliers(7)
    radii = np.linalg.norm(X, axis=1)
    assert sorted(np.argsort(radii)[-7:]) == list(np.flatnonzero(labels == -1))
