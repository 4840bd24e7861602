import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale, scale

from ksil_core import KSil, prepare
from ksil_viz import KSelector, MicroMacroLesson, SilhouetteInspector
from tests import oracles
from tests.oracles import MEASUREMENTS, unpack
from tests.viz import page_side


@pytest.fixture
def birds(penguins):
    return penguins.dropna()


def test_every_way_to_give_labels_gives_scikit_learns_numbers(birds):
    table = birds[MEASUREMENTS]
    model = KMeans(3, n_init=1, random_state=0).fit(table)
    frame = table.assign(cluster=model.labels_)
    expected = metrics.silhouette_samples(table, model.labels_)
    for data, labels in [
        (table, model.labels_),
        (table, model),
        (table, frame["cluster"].sample(frac=1, random_state=0)),
        (frame, "cluster"),
        (frame, frame["cluster"]),
    ]:
        inspector = SilhouetteInspector(data, labels)
        assert inspector.dataset.features == MEASUREMENTS
        assert_allclose(inspector.report.values, expected, atol=1e-7)
    assert SilhouetteInspector(frame, "cluster", list(frame)).dataset.features == MEASUREMENTS


@pytest.mark.parametrize("last", [GaussianMixture(3, random_state=0), KMeans(3, random_state=0)])
@pytest.mark.parametrize("scale", ["none", "standard"])
def test_a_model_labels_rows_as_it_would_itself(birds, last, scale):
    table = birds[MEASUREMENTS]
    model = make_pipeline(StandardScaler(), last).fit(table)
    inspector = SilhouetteInspector(birds, model, MEASUREMENTS, scale=scale)
    assert_array_equal(inspector.labels, model.predict(table))
    namespace = {"data": birds, "labels": inspector.labels, "model": model}
    exec(inspector.to_code(), namespace)
    assert namespace["report"].micro == inspector.report.micro
    seen = model[0].transform(table)
    assert inspector.report.micro == pytest.approx(metrics.silhouette_score(seen, inspector.labels))
    assert f"in the space that {type(last).__name__} saw" in page_side.notes(inspector)


def test_a_model_without_labels_keeps_its_answer_when_the_scale_changes(birds):
    X = birds[MEASUREMENTS].to_numpy()
    model = GaussianMixture(3, random_state=0).fit(X)
    inspector = SilhouetteInspector(X, model)
    inspector.scale, inspector.features = "standard", [0, 1]
    assert inspector.error == ""
    assert_array_equal(inspector.labels, model.predict(X))


@pytest.mark.parametrize(("gaps", "scored"), [(10, 140), (90, 150), (150, 150)])
def test_gaps_are_filled_when_they_would_cost_many_labelled_rows(gaps, scored):
    X, labels = load_iris(return_X_y=True)
    X[np.arange(gaps), np.arange(gaps) % 4] = np.nan
    inspector = SilhouetteInspector(X, labels)
    assert np.isfinite(inspector.report.values).sum() == scored
    names = {"data": X, "labels": labels}
    exec(inspector.to_code(), names)
    assert names["report"].micro == inspector.report.micro
    if gaps < 150:
        whole = X[gaps:], labels[gaps:]
        expected = pytest.approx(metrics.silhouette_score(*whole))
        assert SilhouetteInspector(X, labels, missing="drop").report.micro == expected
        assert SilhouetteInspector(X, list(labels[gaps:])).report.micro == expected


def test_worst_rows_and_the_neighbour_matrix(penguins):
    inspector = SilhouetteInspector(penguins, "species", MEASUREMENTS, scale="standard")
    rows, worst = inspector.report.rows, inspector.worst_rows
    assert list(worst.index) == list(rows[rows["silhouette"] < 0].sort_values("silhouette").index)
    assert {"island", "neighbor", "a", "b"} <= set(worst)
    names = inspector.report.clusters.index
    expected = pd.crosstab(rows["cluster"], rows["neighbor"]).reindex(columns=names, fill_value=0)
    assert_array_equal(unpack(inspector._diagnosis["leaning"]).reshape(3, 3), expected)


def test_compare(birds):
    inspector = SilhouetteInspector(birds, "species", compare="year")
    pair = birds["year"], birds["species"]
    assert "year" not in inspector.dataset.features
    assert_array_equal(inspector.comparison.table, pd.crosstab(*pair[::-1]))
    scorers = [
        "adjusted_rand",
        "normalized_mutual_info",
        "homogeneity",
        "completeness",
        "v_measure",
    ]
    assert_allclose(
        inspector.comparison.scores, [getattr(metrics, f"{s}_score")(*pair) for s in scorers]
    )


def test_several_labelings_and_the_focus(birds):
    inspector = SilhouetteInspector(birds, {"kind": "species", "place": "island"}, cluster="Gentoo")
    inspector.labeling = "place"
    assert inspector.cluster is None
    assert list(inspector.labels) == list(birds["island"])
    assert set(inspector.ranking.index) == {"kind", "place"}
    with pytest.raises(ValueError, match="'Biscoe'"):
        inspector.cluster = "Gentoo"


def test_an_embedding_is_lined_up_and_never_a_feature(penguins):
    places = pd.DataFrame(np.random.default_rng(0).random((344, 2)), columns=["u", "v"])
    expected = places["u"].drop([3, 271])
    for data, embedding in [
        (penguins, places.to_numpy()),
        (penguins, places.drop([3, 271]).to_numpy()),
        (penguins, places[::-1]),
        (penguins.join(places), ["u", "v"]),
    ]:
        inspector = SilhouetteInspector(data, "species", embedding=embedding, hover=["sex"])
        scene = inspector._scene
        assert "u" not in inspector.dataset.features
        assert_allclose(unpack(scene["x"]) + scene["axes"][0]["offset"], expected, atol=1e-6)
        assert [column["name"] for column in scene["columns"]] == ["sex"]
    with pytest.raises(ValueError, match="shape"):
        SilhouetteInspector(penguins, "species", embedding=np.zeros((10, 2)))


BLOBS, GROUPS = oracles.blobs(200, 3, 4, spread=0.6)
RANDOM = np.random.default_rng(0).integers(3, size=200)


def frame_of_blobs():
    return pd.DataFrame(BLOBS, columns=[*"abc"])


def test_a_model_of_as_many_other_rows_predicts():
    model = KMeans(4, random_state=0).fit(BLOBS[:100])
    inspector = SilhouetteInspector(BLOBS[100:], model)
    assert list(inspector.labels) == list(model.predict(BLOBS[100:]))
    assert "KMeans's predictions for these rows" in page_side.notes(inspector)
    model, ordered = (
        KMeans(4, random_state=0).fit(frame_of_blobs()),
        frame_of_blobs().sort_values("a"),
    )
    assert list(SilhouetteInspector(ordered, model).labels) == list(model.predict(ordered))


@pytest.mark.parametrize("space", [scale, minmax_scale, np.log, lambda X: X[:, :2]])
@pytest.mark.parametrize("shown", ["none", "standard"])
def test_a_model_fitted_in_another_space_keeps_its_labels(penguins, space, shown):
    table = penguins[oracles.MEASUREMENTS].dropna()
    model = KMeans(3, random_state=0).fit(space(table.to_numpy()))
    assert list(SilhouetteInspector(table, model, scale=shown).labels) == list(model.labels_)


@pytest.mark.parametrize("make", [SilhouetteInspector, MicroMacroLesson])
def test_a_copy_of_the_labels_in_the_table_is_no_feature(make):
    table = frame_of_blobs().assign(cluster=RANDOM)
    for data, labels in [
        (table, RANDOM),
        (table, table["cluster"].astype("category")[::-1]),
        (prepare(table), "cluster"),
    ]:
        assert make(data, labels).dataset.features == [*"abc"]
    model = KMeans(4, random_state=0).fit(BLOBS)
    assert make(table.assign(cluster=model.labels_), model).dataset.features == [*"abc"]


@pytest.mark.parametrize("labels", [RANDOM, np.where(RANDOM, "yes", "no")], ids=["three", "two"])
def test_a_copy_under_any_name_is_found_also_for_labels_of_the_kept_rows(labels):
    table = frame_of_blobs().assign(other=labels).drop(0).reindex(range(200))
    for given in (labels, labels[1:]):
        assert SilhouetteInspector(table, given).dataset.features == [*"abc"]


def test_a_copy_of_the_embedding_is_no_feature_unless_it_is_all_there_is():
    table = frame_of_blobs().assign(u=RANDOM * 1.5, v=BLOBS[::-1, 0])
    plane = table[["u", "v"]]
    assert SilhouetteInspector(table, GROUPS, embedding=plane).dataset.features == [*"abc"]
    assert SilhouetteInspector(plane, GROUPS, embedding=plane).dataset.features == ["u", "v"]


def test_labels_for_the_kept_rows_stay_with_those_rows():
    table, labels = frame_of_blobs().assign(e=BLOBS[:, 2]), GROUPS[1:].copy()
    table.loc[0, "c"] = table.loc[199, "e"] = np.nan
    inspector = SilhouetteInspector(table, labels, [*"abc"])
    labels[:] = 0
    inspector.features = [*"abe"]
    expected = oracles.silhouettes(BLOBS[1:199], GROUPS[1:199])
    np.testing.assert_allclose(inspector.report.values[1:199], expected)


def test_a_labeling_without_silhouettes_is_named():
    with pytest.raises(ValueError, match=r"Labeling 'lump'.*only one cluster"):
        SilhouetteInspector(BLOBS, {"fine": GROUPS, "lump": GROUPS * 0}, labeling="lump")


@pytest.mark.parametrize("named", [True, False])
def test_a_column_that_the_clusters_split_on_stays_a_feature(named):
    rng = np.random.default_rng(0)
    member = rng.integers(2, size=300)
    table = pd.DataFrame({"member": member, "visits": rng.random(300), "spend": rng.random(300)})
    fits = (KMeans(2, random_state=s).fit(table if named else table.to_numpy()) for s in range(20))
    model = next(fit for fit in fits if np.array_equal(fit.labels_, member))
    for labels in (model, model.labels_):
        inspector = SilhouetteInspector(table, labels)
        assert inspector.report.micro == pytest.approx(metrics.silhouette_score(table, member))


@pytest.mark.parametrize("n_components", [2, 4])
@pytest.mark.parametrize("shown", ["none", "standard"])
def test_a_model_of_whitened_components_keeps_its_labels(n_components, shown):
    table = load_iris(as_frame=True).data
    model = KMeans(3, random_state=0).fit(PCA(n_components, whiten=True).fit_transform(table))
    inspector = SilhouetteInspector(table, model, scale=shown)
    assert_array_equal(inspector.labels, model.labels_)
    assert "those of KMeans's own fit, scored on the table's columns" in page_side.notes(inspector)


@pytest.mark.parametrize(
    "model", [DBSCAN(0.8), AgglomerativeClustering(3), KMeans(3, random_state=0)], ids=repr
)
@pytest.mark.parametrize(
    "reorder",
    [
        lambda table: table.sample(frac=1, random_state=0),
        lambda table: table.sample(frac=1, random_state=1).to_numpy(),
        lambda table: table.sort_values(table.columns[0]),
    ],
    ids=["shuffled", "shuffled array", "sorted"],
)
def test_a_table_reordered_after_the_fit_is_refused(model, reorder):
    table = load_iris(as_frame=True).data
    model.fit(scale(table))
    assert_array_equal(SilhouetteInspector(table, model).labels, model.labels_)
    with pytest.raises(ValueError, match="shuffled, sorted or changed after the fit"):
        SilhouetteInspector(reorder(table), model)


def test_a_mixture_of_scaled_rows_is_right_or_refused():
    for table in (load_iris(as_frame=True).data, oracles.three_groups()[0]):
        model = GaussianMixture(3, random_state=0).fit(scale(table))
        with pytest.raises(ValueError, match="fitted on another scale"):
            SilhouetteInspector(table, model)
        scaled = SilhouetteInspector(table, model, scale="standard")
        assert_array_equal(scaled.labels, model.predict(scale(table)))


def test_a_model_of_a_dataset_is_scored_in_that_space():
    table = oracles.customers(400)[0]
    model = KSil(sensitivity=2).fit(prepare(table))
    inspector = SilhouetteInspector(table, model)
    assert inspector.report.macro == pytest.approx(model.score_)


def test_a_spherical_selectors_model_is_scored_and_saved_in_that_space():
    table = frame_of_blobs() * [1, 30, 1] + 50
    selector = KSelector(table, k_values=[3], num_samples=2, spherical=True, scale="standard")
    inspector = SilhouetteInspector(table, selector.model)
    assert inspector.report.micro == pytest.approx(selector.report.micro)
    assert inspector.predict(table).tolist() == selector.labels.tolist()


def test_the_lesson_scores_a_table_as_it_is():
    table = load_wine(as_frame=True).data
    labels = KMeans(3, n_init=10, random_state=0).fit_predict(table)
    assert MicroMacroLesson(table, labels).report.micro == pytest.approx(0.571, abs=5e-4)


def test_a_power_for_minkowski():
    inspector = SilhouetteInspector(BLOBS, GROUPS, metric="minkowski", p=3)
    assert_allclose(inspector.report.values, oracles.silhouettes(BLOBS, GROUPS, "minkowski", p=3))


def test_too_many_clusters_are_refused_before_any_is_scored(monkeypatch):
    monkeypatch.setattr("ksil_viz.engine.clustering.report_of", pytest.fail)
    with pytest.raises(ValueError, match="1,001 clusters"):
        SilhouetteInspector(np.arange(20_020.0), np.arange(20_020) // 20)


def test_a_pipeline_fitted_to_all_the_numbers_as_an_array(birds):
    numbers = birds.select_dtypes("number")  # with the year, which `prepare` leaves out
    pipeline = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).fit(numbers.to_numpy())
    expected = metrics.silhouette_score(scale(numbers), pipeline[-1].labels_)
    assert SilhouetteInspector(numbers, pipeline).report.micro == pytest.approx(expected)


@pytest.mark.parametrize("kind", [SilhouetteInspector, MicroMacroLesson])
def test_a_pipelines_space_is_in_the_code(kind, birds):
    data = birds[MEASUREMENTS]
    model = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).fit(data)
    widget = kind(data, model)
    names = {"data": data, "model": model, "labels": model[-1].labels_}
    exec(widget.to_code(), names)
    assert names["report"].macro == pytest.approx(widget.report.macro)


def test_a_later_refit_of_the_users_pipeline_changes_nothing(birds):
    data = birds[MEASUREMENTS]
    pipeline = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).fit(data)
    inspector = SilhouetteInspector(data, pipeline)
    before = inspector.report.macro
    pipeline.fit(data * [1, 50, 1, 1])
    inspector.scale = "standard"
    assert inspector.report.macro == pytest.approx(before)
