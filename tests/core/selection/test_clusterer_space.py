import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from ksil_core import CompSil, KSil, Preparer, SphericalKSil, prepare
from ksil_core.models import is_unfitted
from ksil_core.scoring.model_labels import own_space
from ksil_core.selection.clusterer_space import clusterer_space
from ksil_core.steps import finish

X, GROUPS = make_blobs(150, centers=9 * np.eye(3), random_state=0)
FRAME = pd.DataFrame(X * [1, 1000, 1], columns=list("abc")).assign(note="text")
RAYS = X * np.random.default_rng(0).lognormal(0, 1.5, (150, 1))
SMALL = {"k_values": [2, 3, 4], "num_samples": 2}


def test_k_and_the_seed_go_to_the_last_step():
    pipeline = make_pipeline(PCA(2, random_state=7), make_pipeline(KMeans(random_state=1)))
    model, _ = finish(clusterer_space(X, pipeline).fit(4, seed=5))
    assert (model[0].n_components, model[0].random_state) == (2, 7)
    assert (model[1][0].n_clusters, model[1][0].random_state) == (4, 5)
    with pytest.raises(ValueError, match="Pipeline that ends in one"):
        CompSil(X, clusterer=make_pipeline(PCA(2), DBSCAN()))


@pytest.mark.parametrize("data", [FRAME, prepare(FRAME, scale="robust")])
def test_a_pipeline_is_swept_where_its_last_step_works(data):
    pipeline = make_pipeline(Preparer(scale="standard"), PCA(2), KMeans())
    swept = CompSil(data, clusterer=pipeline, **SMALL)
    assert is_unfitted(pipeline[1])
    expected = CompSil(pipeline[:-1].fit_transform(FRAME), clusterer=KMeans(), **SMALL)
    pd.testing.assert_frame_equal(swept.results_df, expected.results_df)
    assert swept.get_optimal_k() == 3


@pytest.mark.parametrize("spherical", [False, True])
@pytest.mark.parametrize("last", [KMeans(), KSil(sensitivity=1)])
def test_the_fitted_pipeline_takes_raw_rows(last, spherical):
    dataset, rows = prepare(FRAME), FRAME[list("abc")]
    seen = clusterer_space(dataset, make_pipeline(StandardScaler(), last), spherical=spherical)
    model, labels = finish(seen.fit(3, 0))
    assert_array_equal(model.predict(rows), labels)
    assert adjusted_rand_score(clone(model).fit_predict(rows), labels) == 1
    assert_allclose(own_space(model, FRAME, dataset).X, seen.table.X)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_spherical_goes_by_direction_and_leaves_out_zero_rows(form):
    swept = CompSil(form(np.vstack([np.zeros(3), RAYS])), spherical=True, **SMALL)
    expected = CompSil(form(normalize(RAYS)), **SMALL)
    pd.testing.assert_frame_equal(swept.results_df, expected.results_df)
    assert swept.get_optimal_k() == 3


@pytest.mark.parametrize("clusterer", [None, SphericalKSil(sensitivity=1)])
def test_a_spherical_fit(clusterer):
    seen = clusterer_space(np.vstack([np.zeros(3), RAYS]), clusterer, spherical=True)
    model, labels = finish(seen.fit(3, 0))
    assert labels[0] == -1
    assert adjusted_rand_score(GROUPS, labels[1:]) == 1
    assert_array_equal(model.predict(5 * RAYS), labels[1:])
    assert len(seen.table.labeling(labels).kept) == len(RAYS)


def test_directions_without_groups_are_one_cloud():
    noise = np.random.default_rng(0).normal(size=(300, 3))
    assert not CompSil(noise, spherical=True, n_init=1, **SMALL).has_structure
    assert CompSil(RAYS, spherical=True, n_init=1, **SMALL).has_structure
