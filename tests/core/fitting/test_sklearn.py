import pickle

import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ksil_core import KSil, SphericalKSil
from tests import oracles

ONE_CLUSTER = "The check sets n_clusters=1, for which no silhouette exists."


def expected_failures(estimator):
    names = (
        "check_dont_overwrite_parameters",
        "check_fit2d_1feature",
        "check_fit2d_1sample",
        "check_fit2d_predict1d",
        "check_methods_subset_invariance",
    )
    return dict.fromkeys(names, ONE_CLUSTER)


@pytest.mark.filterwarnings("ignore:.*all-zero row")
@parametrize_with_checks([KSil(), SphericalKSil()], expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [KSil, SphericalKSil])
def test_pipeline_grid_search_clone_and_pickle(kind):
    X, _ = oracles.blobs(150, k=3, spread=0.5)
    pipeline = make_pipeline(StandardScaler(), kind(sensitivity=2))
    name = f"{kind.__name__.lower()}__n_clusters"
    grid = GridSearchCV(pipeline, {name: [2, 3, 5]}, cv=2).fit(X)
    assert grid.best_params_ == {name: 3}
    model = grid.best_estimator_[-1]
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(restored.predict(X), clone(model).fit_predict(X))
    assert_array_equal(restored.history_.frame(-1).weights, model.history_.frame(-1).weights)
    assert model.score(X) == pytest.approx(model.score_)
