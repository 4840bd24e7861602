"""Only what centres reproduce is saved."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_moons
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    Normalizer,
    OneHotEncoder,
    QuantileTransformer,
    StandardScaler,
)

from ksil_core import KSil, Preparer, load, prepare
from ksil_core.distances.points import Points
from ksil_core.saving.digest import digest_of
from ksil_core.saving.making import saved_from
from tests.core.saving.tables import clustered, customers

RNG = np.random.default_rng(0)
OLD, NEW = (
    pd.DataFrame(RNG.normal(size=(200, 3)) * [1, 50, 0.1] + [0, 1e6, 3], columns=list("abc"))
    for _ in range(2)
)


def kmeans(**options):
    return KMeans(4, n_init=1, random_state=0, **options)


def saving(data, labels, features=None, **options):
    dataset = prepare(data, features)
    return saved_from(dataset, dataset.align(labels), names={}, settings={}, **options)


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [StandardScaler()],
        [StandardScaler(), PCA(2)],
        [make_pipeline(StandardScaler(), "passthrough"), Normalizer()],
        [Preparer(scale="robust")],
        [Preparer(["c", "a"]), PCA(2, whiten=True)],
    ],
)
def test_a_model_is_saved_with_its_own_space(steps, tmp_path):
    model = (make_pipeline(*steps, kmeans()) if steps else kmeans()).fit(OLD)
    saved = load(saving(OLD, model.predict(OLD), model=model).save(tmp_path / "model.json"))
    assert saved.predict(NEW).tolist() == model.predict(NEW).tolist()


def test_ksil_keeps_the_preparation_of_its_own_fit():
    model = KSil(3, random_state=0).fit(prepare(OLD, ["b", "c"], scale="robust"))
    saved = saving(OLD, model.labels_, model=model)
    assert saved.predict(NEW).tolist() == model.predict(NEW).tolist()


def test_a_pipeline_that_encodes_words():
    old, new = (each.assign(d=RNG.choice(list("xyz"), 200)) for each in (OLD, NEW))
    columns = make_column_transformer((OneHotEncoder(), ["d"]), remainder=StandardScaler())
    model = make_pipeline(columns, kmeans()).fit(old)
    saved = saving(old, model.predict(old), model=model)
    assert saved.predict(new).tolist() == model.predict(new).tolist()


@pytest.mark.parametrize("steps", [[MaxAbsScaler()], [TruncatedSVD(5), Normalizer()]])
def test_a_map_of_wide_rows_holds_for_new_ones(steps, tmp_path):
    old, new = (sparse.csr_array(RNG.poisson(0.1, (50, 600)).astype(float)) for _ in range(2))
    model = make_pipeline(*steps, kmeans()).fit(old)
    saved = load(saving(old, model.predict(old), model=model).save(tmp_path / "wide.json"))
    assert saved.predict(new).tolist() == model.predict(new).tolist()


def test_a_curved_pipeline_is_refused():
    model = make_pipeline(QuantileTransformer(n_quantiles=50), kmeans()).fit(OLD)
    with pytest.raises(ValueError, match=r"QuantileTransformer.*linear map"):
        saving(OLD, model.predict(OLD), model=model)


def test_the_labels_of_an_unfinished_kmeans_are_reproduced_exactly():
    X = np.random.default_rng(0).normal(size=(5000, 3))
    labels = kmeans(tol=1e-3).fit(X).labels_
    assert (Points(X).nearest(Points(X).means(labels, 4)) != labels).any()
    assert saving(X, labels).predict(X).tolist() == labels.tolist()


def test_text_labels_are_saved_by_their_means():
    X, groups = make_blobs(60, centers=[[0, 0], [9, 9]], random_state=0)
    labels = np.array(["near", "far"])[groups]
    assert saving(X, labels).predict([[1, 1], [8, 8]]).tolist() == ["near", "far"]


MOONS = make_moons(200, noise=0.04, random_state=0)[0]
NESTED = make_blobs(300, centers=[[0, 0], [2, 0]], cluster_std=[0.3, 2], random_state=0)[0]
STRAY = np.vstack([make_blobs(60, centers=[[0, 0], [20, 0]], random_state=0)[0], [[9, 40]]])


@pytest.mark.parametrize(
    ("X", "model", "reason"),
    [
        (MOONS, DBSCAN(0.25), r"\d\d of the 200 .* DBSCAN have shapes .* classifier"),
        (STRAY, DBSCAN(3), "1 of the 61 .* call 1 noise"),
        (NESTED, GaussianMixture(2, random_state=0), "size and shape.*joblib"),
        (NESTED, AgglomerativeClustering(4, metric="cosine", linkage="average"), "'cosine'"),
    ],
)
def test_labels_that_centres_cannot_give_are_refused(X, model, reason):
    with pytest.raises(ValueError, match=reason):
        saving(X, model.fit_predict(X), model=model)


def test_rings_about_one_point_do_not_pass_as_ties():
    ring = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    with pytest.raises(ValueError, match="4 of the 8"):
        saving(np.vstack([ring, 5 * ring]), np.repeat([0, 1], 4))


def test_excluded_rows_are_tied_to_their_table():
    table = customers().assign(tags=[["a"]] * 90)
    saved, _ = clustered(table, excluded=[4, 2])
    assert saved.excluded == (2, 4)
    assert saved.digest == digest_of(
        table[table.columns[::-1]].assign(more=1), saved.preparation.columns
    )
    assert saved.digest != digest_of(table[::-1], saved.preparation.columns)


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, sparse.csr_array, pd.DataFrame])
def test_one_changed_value_changes_the_digest(form):
    X = OLD.to_numpy().copy()
    before = digest_of(form(X), range(X.shape[1]))
    assert before == digest_of(form(X.copy()), range(X.shape[1]))
    X[117, 1] += 1
    assert before != digest_of(form(X), range(X.shape[1]))
