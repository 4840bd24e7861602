import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ksil_viz import SilhouetteInspector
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
