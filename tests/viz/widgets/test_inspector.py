import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale, scale

from ksil_core import prepare
from ksil_viz import MicroMacroLesson, SilhouetteInspector
from tests import oracles
from tests.oracles import MEASUREMENTS, unpack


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
    namespace = {"data": birds, "labels": inspector.labels}
    exec(inspector.to_code(), namespace)
    assert namespace["report"].micro == inspector.report.micro


def test_a_model_without_labels_keeps_its_answer_when_the_scale_changes(birds):
    X = birds[MEASUREMENTS].to_numpy()
    model = GaussianMixture(3, random_state=0).fit(X)
    inspector = SilhouetteInspector(X, model)
    inspector.scale, inspector.features = "standard", [0, 1]
    assert inspector.error == ""
    assert_array_equal(inspector.labels, model.predict(X))


def test_worst_rows_and_the_neighbour_matrix(penguins):
    inspector = SilhouetteInspector(penguins, "species", MEASUREMENTS, scale="standard")
    rows, worst = inspector.report.rows, inspector.worst_rows
    assert list(worst.index) == list(rows[rows["silhouette"] < 0].sort_values("silhouette").index)
    assert {"island", "neighbor", "a", "b"} <= set(worst)
    names = inspector.report.clusters.index
    expected = pd.crosstab(rows["cluster"], rows["neighbor"]).reindex(columns=names, fill_value=0)
    assert_array_equal(unpack(inspector._result["leaning"]).reshape(3, 3), expected)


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
    assert [each["name"] for each in inspector._result["labelings"]] == ["kind", "place"]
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
    assert list(SilhouetteInspector(BLOBS[100:], model).labels) == list(model.predict(BLOBS[100:]))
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
        SilhouetteInspector(BLOBS, {"fine": GROUPS, "lump": GROUPS * 0})
