"""Other libraries' models are scored in their own space, or refused with the cause."""

import warnings

import hdbscan
import kmedoids
import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from kmodes.kmodes import KModes
from kmodes.kprototypes import KPrototypes
from scipy.spatial.distance import cdist
from sklearn import cluster, metrics
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    StandardScaler,
    scale,
)
from sklearn.utils import all_estimators

import ksil_viz
from ksil_core import CompSil, compare, micro_score
from ksil_viz import KSelector, SilhouetteInspector
from tests import oracles
from tests.annotated import Annotated
from tests.viz import page_side

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning:sklearn")

GROUPS = np.arange(150) % 3
NOISE = np.random.default_rng(0).normal(size=(150, 3)) * 0.5
RAW = (np.array([[0, 0, 0], [6, 0, 3], [3, 5, 6]])[GROUPS] + NOISE + 20) * [1, 30, 1]
SCALED = scale(RAW)
DISTANCES = cdist(SCALED, SCALED)
CLUSTERERS = [
    kind for _, kind in all_estimators() if kind.__module__.split(".")[1] in ("cluster", "mixture")
]


def configured(kind):
    wanted = {"n_clusters": 3, "n_components": 3, "random_state": 0, "min_samples": 10}
    wanted |= {"threshold": 0.3, "n_best": 2, "preference": -20, "bin_seeding": True}
    return kind(**{name: value for name, value in wanted.items() if name in kind().get_params()})


def searched(model):
    return GridSearchCV(model, {}, scoring=lambda *_: 0, cv=[(np.arange(150), np.arange(150))])


def piped(model):
    return make_pipeline(StandardScaler(), model)


FORMS = {
    "unfitted": lambda model: (SCALED, model),
    "fitted": lambda model: (SCALED, model.fit(SCALED)),
    "frozen": lambda model: (SCALED, FrozenEstimator(model.fit(SCALED))),
    "unfitted pipeline": lambda model: (RAW, piped(model)),
    "pipeline": lambda model: (RAW, piped(make_pipeline("passthrough", model)).fit(RAW)),
    "frozen pipeline": lambda model: (RAW, FrozenEstimator(piped(model).fit(RAW))),
    "search": lambda model: (RAW, searched(piped(model)).fit(RAW)),
    "unfitted search": lambda model: (RAW, searched(piped(model))),
    "search as a step": lambda model: (RAW, piped(searched(model)).fit(RAW)),
}


def assert_scores(widget, X, labels, **options):
    kept = labels >= 0
    expected = metrics.silhouette_samples(
        X[kept][:, kept] if options.get("metric") == "precomputed" else X[kept],
        labels[kept],
        **options,
    )
    np.testing.assert_allclose(widget.report.values[kept], expected, atol=1e-6)
    assert np.isnan(widget.report.values[~kept]).all()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", CLUSTERERS, ids=lambda kind: kind.__name__)
def test_every_clusterer_in_every_form(kind, form):
    data, model = FORMS[form](configured(kind))
    if kind is cluster.FeatureAgglomeration:
        with pytest.raises(ValueError, match="clusters columns"):
            SilhouetteInspector(data, model)
        return
    own = configured(kind).fit(SCALED)
    labels = getattr(own, "labels_", getattr(own, "row_labels_", None))
    inspector = SilhouetteInspector(data, model)
    assert_scores(inspector, SCALED, own.predict(SCALED) if labels is None else labels)
    assert compare(data, {"it": model})["micro"].item() == pytest.approx(inspector.report.micro)


def test_a_search_without_a_model_says_so_and_a_wrapped_one_is_saved_and_refitted():
    with pytest.raises(ValueError, match="refit=False"):
        SilhouetteInspector(RAW, searched(cluster.KMeans(3)).set_params(refit=False).fit(RAW))
    table = pd.DataFrame(RAW, columns=[*"abc"]).assign(salary=np.arange(150.0) ** 2)
    front = make_column_transformer((StandardScaler(), [*"abc"]))
    model = searched(make_pipeline(front, cluster.KMeans(3, random_state=0))).fit(table)
    inspector = SilhouetteInspector(table, model)
    assert (inspector.features, inspector.stability.min()) == ([*"abc"], 1)
    assert inspector.predict(table).tolist() == model.predict(table).tolist()
    assert micro_score(model, table) == pytest.approx(inspector.report.micro)
    names = {**vars(ksil_viz), "data": table, "model": model}
    again = eval(inspector.to_code().splitlines()[-1][2:], names)
    assert again.report.micro == inspector.report.micro


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize("is_fitted", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        cluster.AgglomerativeClustering(3, metric="precomputed", linkage="average"),
        cluster.DBSCAN(0.5, metric="precomputed"),
        kmedoids.KMedoids(3, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_precomputed_matrix_is_read_as_distances(model, is_fitted, as_frame):
    data = pd.DataFrame(DISTANCES) if as_frame else DISTANCES
    labels = clone(model).fit(DISTANCES).labels_.astype(int)
    model = clone(model).fit(DISTANCES) if is_fitted else model
    inspector = SilhouetteInspector(data, model)
    assert_scores(inspector, DISTANCES, labels, metric="precomputed")
    assert compare(data, {"it": model})["micro"].item() == pytest.approx(inspector.report.micro)
    inspector.excluded = [0, 5]
    labels[[0, 5]] = -1
    assert_scores(inspector, DISTANCES, labels, metric="precomputed")
    assert (inspector.stability.min() > 0.8, len(inspector.descriptions)) == (True, 0)
    names = {"data": data, "labels": model.labels_ if is_fitted else model}
    exec(inspector.to_code(), names)
    assert names["report"].micro == pytest.approx(inspector.report.micro)


@pytest.mark.parametrize(
    "options",
    [{"metric": "cosine", "eps": 0.05}, {"metric": "minkowski", "p": 3}, {"metric": "l1"}],
)
def test_a_models_own_metric_is_the_default(options):
    model = cluster.DBSCAN(**options).fit(SCALED)
    own = {name: value for name, value in options.items() if name != "eps"}
    assert_scores(SilhouetteInspector(SCALED, model), SCALED, model.labels_, **own)
    assert_scores(SilhouetteInspector(SCALED, model, metric="euclidean"), SCALED, model.labels_)


def test_similarities_are_not_taken_for_distances_or_coordinates():
    model = cluster.SpectralClustering(3, affinity="precomputed").fit(np.exp(-DISTANCES))
    with pytest.raises(ValueError, match="takes similarities"):
        SilhouetteInspector(np.exp(-DISTANCES), model)


@pytest.mark.parametrize(
    "model", [cluster.KMeans(3), cluster.Birch(threshold=0.3), kmedoids.KMedoids(3, metric="l2")]
)
def test_other_rows_are_predicted_only_on_the_scale_of_the_fit(model):
    model = clone(model).fit(SCALED[:90])
    with pytest.raises(ValueError, match="on another scale"):
        SilhouetteInspector(RAW, model)
    labels = SilhouetteInspector(SCALED, model).labels
    assert labels[:90].tolist() == model.labels_.tolist()
    assert metrics.adjusted_rand_score(GROUPS, labels) == 1


def test_noise_stays_noise():
    model = cluster.MeanShift(bandwidth=0.35, cluster_all=False).fit(SCALED)
    assert (model.labels_ == -1).sum() > 5
    assert_scores(SilhouetteInspector(SCALED, model), SCALED, model.labels_)
    with pytest.raises(ValueError, match="cannot label other rows"):
        SilhouetteInspector(SCALED[:90], model)
    gappy = SCALED.copy()
    gappy[:6, 0], gappy[6:12, 0] = np.nan, np.inf
    model = cluster.HDBSCAN().fit(gappy)
    assert {-2, -3} < set(model.labels_)
    assert set(SilhouetteInspector(SCALED, model).report.clusters.index) == {0, 1, 2}


@pytest.mark.parametrize(
    "model",
    [
        cluster.KMeans(3, copy_x=False),
        hdbscan.HDBSCAN(10),
        hdbscan.HDBSCAN(10, algorithm="prims_kdtree"),
        kmedoids.KMedoids(3, metric="euclidean"),
    ],
    ids=repr,
)
def test_models_that_write_to_their_rows_or_have_unsigned_labels(model):
    for given in (model, clone(model).fit(SCALED.copy()), clone(model).fit(SCALED.copy()).labels_):
        inspector = SilhouetteInspector(SCALED, given, excluded=[3])
        page_side.rest(inspector)
        assert metrics.adjusted_rand_score(np.delete(GROUPS, 3), inspector.labels.dropna()) == 1
        assert (inspector.error, inspector._stability["values"] is None) == (
            "",
            not hasattr(given, "fit"),
        )
    if "n_clusters" in model.get_params():
        selector = KSelector(SCALED, clusterer=model, k_values=[2, 3, 4], num_samples=2)
        assert (selector.best_k, selector.stability.min() > 0.9) == (3, True)


def test_k_modes_and_k_prototypes_give_their_labels():
    survey = oracles.survey()[0].dropna().iloc[:200]
    words = survey.select_dtypes(exclude="number").iloc[:, 1:].astype(str)
    mixed = words.assign(score=survey["rates_the_council"].astype(float))
    for table, model in [
        (words, KModes(3, n_init=1, random_state=0).fit(words)),
        (
            mixed,
            KPrototypes(3, n_init=1, random_state=0).fit(
                mixed, categorical=[*range(words.shape[1])]
            ),
        ),
    ]:
        inspector = SilhouetteInspector(table, model, scale="balanced")
        page_side.rest(inspector)
        placed = inspector.labels.notna()
        assert (inspector.error, placed.mean() > 0.95) == ("", True)
        assert inspector.labels[placed].tolist() == model.labels_[placed].tolist()


@pytest.mark.parametrize(
    "step", [MinMaxScaler(clip=True), FunctionTransformer(lambda X: np.minimum(X, 1e4))]
)
def test_only_steps_known_to_be_linear_are_saved(step):
    for front in (step, make_column_transformer((step, [0, 1, 2]))):
        inspector = SilhouetteInspector(
            RAW, make_pipeline(clone(front), cluster.KMeans(3)).fit(RAW)
        )
        with pytest.raises(ValueError, match=f"{type(step).__name__}.*not known to be"):
            inspector.predict(RAW)


def test_the_ranking_says_why_a_pipeline_has_two_scores():
    model = piped(cluster.KMeans(3))
    for others, has_two in [
        ({"planted": GROUPS}, True),
        ({"two": piped(cluster.KMeans(2))}, False),
    ]:
        inspector = SilhouetteInspector(RAW, {"mine": model, **others}, labeling="mine")
        is_same = inspector.ranking["micro"]["mine"] == pytest.approx(inspector.report.micro)
        assert ("its figures differ" in inspector._labelings["note"], not is_same) == (has_two,) * 2


def test_joblibs_multiprocessing_backend():
    options = {"k_values": [2, 3], "num_samples": 3, "n_jobs": 2}
    with (
        parallel_config("multiprocessing"),
        warnings.catch_warnings(action="error", category=UserWarning),
    ):
        found = CompSil(SCALED, **options).results_df
    pd.testing.assert_frame_equal(found, CompSil(SCALED, **options).results_df)


def test_a_step_that_works_in_place_changes_nothing():
    table = pd.DataFrame(RAW, columns=[*"abc"])
    model = make_pipeline(StandardScaler(copy=False), cluster.KMeans(3, random_state=0))
    fitted, expected = clone(model).fit(table.copy()), metrics.silhouette_score(SCALED, GROUPS)
    inspector = SilhouetteInspector(table, fitted)
    found = [micro_score(fitted, table), *compare(table, {"a": fitted, "b": model})["micro"]]
    assert [*found, inspector.report.micro] == pytest.approx([expected] * 4)
    assert inspector.predict(table).equals(inspector.labels)
    np.testing.assert_array_equal(table, RAW)


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize("is_fitted", [False, True])
def test_gaps_are_filled_as_the_pipeline_fills_them(as_frame, is_fitted):
    data = np.where((np.arange(150) % 10 == 0)[:, None] & (np.arange(3) == 0), np.nan, RAW)
    data = pd.DataFrame(data, columns=[*"abc"]) if as_frame else data
    model = make_pipeline(
        SimpleImputer(strategy="constant"), piped(cluster.KMeans(3, random_state=0))
    )
    fitted = clone(model).fit(data)
    space = scale(np.nan_to_num(np.asarray(data)))
    inspector = SilhouetteInspector(data, fitted if is_fitted else model)
    assert_scores(inspector, space, fitted.predict(data))


def test_a_matrix_with_names_is_read_by_the_names_of_the_fit():
    model = piped(cluster.AgglomerativeClustering(3)).fit(
        pd.DataFrame(RAW, columns=[*"abc"])[[*"ca"]]
    )
    assert_scores(
        SilhouetteInspector(Annotated(RAW, None, [*"abc"]), model), SCALED[:, [2, 0]], GROUPS
    )


@pytest.mark.parametrize(
    "model",
    [
        cluster.MiniBatchKMeans(3, compute_labels=False, n_init=3),
        make_pipeline(cluster.KMeans(3), "passthrough"),
    ],
)
def test_rarer_ways_to_fit(model):
    inspector = SilhouetteInspector(SCALED, model)
    assert_scores(inspector, SCALED, GROUPS)
    assert inspector.stability.min() > 0.7


def test_a_pipeline_may_pick_its_words_at_any_depth():
    table = pd.DataFrame(SCALED, columns=[*"abc"]).assign(word=np.take([*"xyz"], GROUPS))
    parts = [(OneHotEncoder(), ["word"]), ("passthrough", [*"abc"])]
    model = make_pipeline(make_union(*map(make_column_transformer, parts)), cluster.KMeans(3))
    assert_scores(SilhouetteInspector(table, model), np.c_[SCALED, np.eye(3)[GROUPS]], GROUPS)


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: SilhouetteInspector(SCALED, kmedoids.KMedoids(3)), "square matrix"),
        (lambda: KSelector(DISTANCES, clusterer=kmedoids.KMedoids(3)), "precomputed matrix"),
        (
            lambda: SilhouetteInspector(RAW, hdbscan.HDBSCAN(metric="mahalanobis", V=np.eye(3))),
            "options for its metric",
        ),
        (
            lambda: SilhouetteInspector(RAW, GridSearchCV(cluster.DBSCAN(), {"metric": ["l1"]})),
            "chooses the metric",
        ),
        (
            lambda: SilhouetteInspector(SCALED, kmedoids.KMedoids(3, metric="cosine")).predict(
                SCALED
            ),
            "by the metric 'cosine'",
        ),
    ],
)
def test_what_cannot_be_scored_or_saved_rightly_is_refused(act, cause):
    with pytest.raises(ValueError, match=cause):
        act()
