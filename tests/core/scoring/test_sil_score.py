"""What the manual says of moving from sil-score holds, with that package as the oracle."""

import numpy as np
import pandas as pd
import pytest
import sil_score
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from ksil_core import macro_score, micro_score, silhouette

X, CLASSES = scale(load_wine().data), load_wine().target


@pytest.mark.parametrize("labels", [CLASSES, np.r_[3, CLASSES[1:]]], ids=["classes", "a lone row"])
def test_exact_scores_are_the_same(labels):
    assert_allclose(silhouette(X, labels).values, sil_score.sil_samples(X, labels), atol=1e-12)
    assert_allclose(micro_score(X, labels), sil_score.micro_sil_score(X, labels))
    assert_allclose(macro_score(X, labels), sil_score.macro_sil_score(X, labels))


@pytest.mark.parametrize("weights", [[1, 2, 5], {2: 5, 0: 1, 1: 2}], ids=["list", "dict"])
def test_a_weighted_macro_is_the_same(weights):
    theirs = sil_score.weighted_macro_sil_score(X, CLASSES, weights)
    assert_allclose(silhouette(X, CLASSES).weighted_macro(weights), theirs)


def test_the_approximations_differ_as_the_manual_says():
    ours = [micro_score(X, CLASSES, approximation=each) for each in (False, True)]
    theirs = sil_score.micro_sil_score(X, CLASSES, approximation=True)
    assert_allclose([*ours, theirs], [0.28, 0.27, 0.41], atol=0.005)


def test_minus_one_is_a_cluster_only_on_request():
    labels = np.where(np.arange(len(X)) % 9, CLASSES, -1)
    theirs = sil_score.macro_sil_score(X, labels)
    assert macro_score(X, labels, noise_label=None) == pytest.approx(theirs)
    assert macro_score(X, labels) != pytest.approx(theirs)


def test_a_series_is_read_by_position_only_on_request():
    table, labels = pd.DataFrame(X), pd.Series(CLASSES).sample(frac=1, random_state=0)
    theirs = sil_score.micro_sil_score(table, labels)
    assert micro_score(table, labels.to_numpy()) == pytest.approx(theirs)
    assert micro_score(table, labels) != pytest.approx(theirs)
