"""Data as people hold it, the maps, and the way from a card to tomorrow's rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from sklearn.cluster import DBSCAN, KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

import ksil_core
import ksil_viz
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector
from ksil_viz.addons import maps
from tests import oracles
from tests.annotated import Annotated
from tests.oracles import unpack
from tests.viz import page_side

TABLE, SEGMENTS = oracles.customers(400)
NEXT_MONTH = oracles.customers(200, seed=1)[0]
NUMBERS = ["age", "spend", "basket"]


def counts(n_rows=300, n_genes=400):
    """Sparse rows in three kinds, each with one marker among genes that all share."""
    rng = np.random.default_rng(0)
    kind = np.arange(n_rows) % 3
    X = rng.poisson(0.05, (n_rows, n_genes)).astype(float)
    X[np.arange(n_rows), 10 * kind] += 4 + rng.poisson(2, n_rows)
    return sparse.csr_array(X), kind


def three(data, labels, features=None, **more):
    return [
        KSilExplorer(data, features, **more),
        KSelector(data, features, k_values=[3], num_samples=1, **more),
        SilhouetteInspector(data, labels, features, **more),
    ]


def first_traits(widget):
    return set(widget.descriptions.groupby("cluster").head(1)["column"])


def rerun(widget, **names):
    """Give the labels of the widget's code, and the widget that its last line opens."""
    names = {**vars(ksil_viz), **names}
    reopened = eval(widget.to_code().splitlines()[-1][2:], dict(names))
    exec(widget.to_code(), names)
    return names.get("labels"), reopened


def test_an_anndata_stays_sparse_and_its_genes_are_the_traits():
    X, kind = counts()
    obs = pd.DataFrame({"type": pd.Categorical(kind.astype(str))}, [f"c{n}" for n in range(300)])
    spaces = {"X_pca": PCA(5, random_state=0).fit_transform(X.toarray())}
    cells = Annotated(X, obs, obsm=spaces | {"X_umap": spaces["X_pca"][:, :2]})
    for features in (None, "X_pca"):
        for widget in three(cells, "type", features, embedding="X_umap", color_by="gene10"):
            assert sparse.issparse(widget.dataset.X) == (features is None)
            assert widget.labels.index.equals(obs.index)
            assert metrics.adjusted_rand_score(kind, widget.labels) == 1
            genes = widget.descriptions.query("column != 'type'").groupby("cluster").head(1)
            assert set(genes["column"]) == {"gene0", "gene10", "gene20"}
            assert_array_equal(
                unpack(widget._shading["column"]["values"]), X[:, [10]].toarray()[:, 0]
            )
            assert list(widget.predict(cells).astype(str)) == list(widget.labels.astype(str))
    assert "type" not in set(widget.descriptions["column"])
    assert rerun(widget, data=cells)[1].report.micro == widget.report.micro


def test_a_sparse_matrix_takes_its_words_and_a_table_about_its_rows():
    X, kind = counts()
    words = [f"word{n}" for n in range(400)]
    about = pd.DataFrame({"queue": np.array(["a", "b", "c"])[kind]}, index=np.arange(300) + 50)
    for widget in three(X, kind, words, about=about):
        assert widget.labels.index.equals(about.index)
        assert widget.dataset.X.shape == X.shape
        assert {"word0", "word10", "word20", "queue"} <= set(widget.descriptions["column"])
        assert [column["name"] for column in widget._scene["columns"]] == ["queue"]
        _, reopened = rerun(widget, data=X, features=words, about=about, labels=kind)
        assert reopened.labels.equals(widget.labels)
    frame = pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(X), columns=words)
    assert first_traits(KSilExplorer(frame)) == {"word0", "word10", "word20"}


def test_about_is_lined_up_by_index_and_never_clustered_on():
    about = pd.DataFrame({"income": 40.0 + 20 * SEGMENTS + np.arange(400) % 7}).sample(frac=1)
    explorer = KSilExplorer(TABLE, about=about, x="income")
    assert explorer.labels.equals(KSilExplorer(TABLE).labels)
    assert not explorer.descriptions.query("column == 'income'")["clustered"].any()
    scene = explorer._scene
    plotted = unpack(scene["x"]) * scene["axes"][0]["factor"] + scene["axes"][0]["offset"]
    assert_allclose(plotted, about["income"][unpack(scene["rows"])], rtol=1e-5)
    with pytest.raises(ValueError, match="about has 399 rows"):
        KSilExplorer(TABLE, about=about[1:])


def test_descriptions_are_what_describe_gives():
    inspector = SilhouetteInspector(TABLE, SEGMENTS, NUMBERS)
    expected = ksil_core.describe(TABLE, SEGMENTS, features=NUMBERS)
    pd.testing.assert_frame_equal(inspector.descriptions, expected)


def test_a_slider_waits_for_no_description_and_no_refit(monkeypatch):
    explorer = KSilExplorer(TABLE)
    for name in ("describing.descriptions.descriptions", "selection.stability.stability"):
        monkeypatch.setattr(f"ksil_core.{name}", pytest.fail)
    page_side.change(explorer, n_clusters=4)
    assert (explorer.labels.nunique(), explorer._status["busy"], explorer.error) == (4, False, "")
    assert explorer._descriptions["clusters"] == []


@pytest.mark.parametrize("projection", ["separating", "neighbour"])
def test_a_map_shows_clusters_that_pca_hides(projection):
    rng = np.random.default_rng(0)
    side = np.arange(2000) % 2
    X = np.column_stack([rng.normal(0, 6, (2000, 3)), rng.normal(8 * side, 1)])
    inspector = SilhouetteInspector(X, side)

    def apart():
        return abs(np.corrcoef(unpack(inspector._scene["x"]), side)[0, 1])

    assert apart() < 0.3
    inspector.projection = projection
    assert (apart() > 0.9, inspector._scene["note"]) == (True, maps.NOTES[projection])


def test_the_neighbours_map_follows_the_focus():
    explorer = KSilExplorer(TABLE, projection="neighbour", names={0: "A", 1: "B", 2: "C"})
    for name in "ABC":
        explorer.cluster = name
        assert explorer._scene["axes"][0]["title"].split()[1].startswith(name)


def test_tsne_is_awaited_can_be_stopped_and_outlasts_a_refit(monkeypatch):
    runs = []

    def slow_map(X, codes):
        runs.append(0)
        yield from np.linspace(0, 1, 5).tolist()
        return np.array(X[:, :2])

    monkeypatch.setattr(maps, "tsne_points", slow_map)
    explorer = KSilExplorer(TABLE, projection="tsne")
    assert (explorer._status["busy"], explorer._scene["note"]) == (True, maps.WAITING)
    page_side.send(explorer, "stop")
    assert (page_side.rest(explorer), explorer._status["stopped"], runs) == (0, True, [])
    page_side.send(explorer, "resume")
    explorer.figure()
    explorer.n_clusters = 4
    assert (explorer._scene["note"], explorer._status["busy"]) == (maps.NOTES["tsne"], False)
    assert (explorer._result["frames"]["centers"], len(runs)) == (None, 1)


def test_a_saved_clustering_gives_the_cards_names(tmp_path):
    fitted = KSilExplorer(TABLE).labels
    for widget in three(TABLE, fitted, scale="balanced", excluded=[4]):
        widget.names = {0: "A", 1: "B", 2: "A"}
        loaded = ksil_core.load(widget.save(tmp_path / "segments.json"))
        assert (
            loaded.predict(TABLE).drop(4).fillna("").tolist()
            == widget.labels.drop(4).fillna("").tolist()
        )
        assert loaded.predict(NEXT_MONTH).equals(widget.predict(NEXT_MONTH))
        reopened = KSilExplorer(TABLE, model=loaded)
        assert (reopened.excluded, reopened.names) == ([4], widget.names)
        assert reopened.labels.fillna("").tolist() == widget.labels.fillna("").tolist()
        assert reopened.report.micro == pytest.approx(widget.report.micro)


def test_the_explorer_shows_saved_centres_on_new_rows_until_a_setting_changes(tmp_path):
    first = KSilExplorer(TABLE, sensitivity=5, names={0: "A", 1: "B", 2: "C"}, excluded=[4])
    loaded = ksil_core.load(first.save(tmp_path / "segments.json"))
    explorer = KSilExplorer(NEXT_MONTH, model=loaded)
    expected = loaded.predict(NEXT_MONTH).fillna("")
    assert (explorer.excluded, explorer.sensitivity, explorer.stability) == ([], 5, None)
    assert explorer.labels.fillna("").tolist() == expected.tolist()
    explorer.names = {**explorer.names, 0: "Z"}
    assert_array_equal(explorer.model.centers, loaded.centers)
    labels, reopened = rerun(explorer, data=NEXT_MONTH, model=loaded)
    for other in (labels, reopened.labels, explorer.predict(NEXT_MONTH)):
        assert other.fillna("").tolist() == expected.replace("A", "Z").tolist()
    explorer.sensitivity = 1
    assert isinstance(explorer.model, ksil_core.KSil)
    assert set(explorer.names.values()) == {"Z", "B", "C"}
    with pytest.raises(ValueError, match="'spend'"):
        KSilExplorer(NEXT_MONTH.drop(columns="spend"), model=loaded)


def test_labels_that_centres_cannot_give_are_not_saved(tmp_path):
    angles = np.linspace(0, 2 * np.pi, 200)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    inspector = SilhouetteInspector(np.vstack([ring, 3 * ring]), DBSCAN(0.3))
    with pytest.raises(ValueError, match="centre"):
        inspector.save(tmp_path / "rings.json")
    assert list(tmp_path.iterdir()) == []


def test_the_selector_sweeps_a_pipeline_in_its_own_space():
    data = TABLE[NUMBERS]
    pipeline = make_pipeline(StandardScaler(), PCA(2), KMeans(n_init=3))
    selector = KSelector(data, k_values=[2, 3, 4], num_samples=2, clusterer=pipeline)
    space = pipeline[:-1].fit_transform(data)
    assert selector.report.micro == pytest.approx(metrics.silhouette_score(space, selector.labels))
    for labels in (
        selector.model.predict(data),
        selector.predict(TABLE),
        rerun(selector, data=data, clusterer=pipeline)[0],
    ):
        assert_array_equal(labels, selector.labels)
    assert len(selector.stability) == selector.n_clusters


def test_the_selector_clusters_embeddings_by_direction():
    rng = np.random.default_rng(0)
    topic = np.arange(240) % 4
    X = (rng.normal(size=(4, 12))[topic] + rng.normal(0, 0.2, (240, 12))) * rng.lognormal(
        0, 1.5, (240, 1)
    )
    X[0] = 0
    selector = KSelector(X, k_values=range(2, 7), num_samples=2, spherical=True)
    labels = selector.labels[1:]
    assert (selector.best_k, metrics.adjusted_rand_score(topic[1:], labels)) == (4, 1)
    assert selector.report.micro == pytest.approx(
        metrics.silhouette_score(normalize(X[1:]), labels)
    )
    assert_array_equal(selector.model.predict(X[1:]), labels)
    assert_array_equal(selector.predict(7 * X[1:]), labels)
    assert_array_equal(rerun(selector, data=X)[0], selector.labels)
    assert selector.stability.min() > 0.9


def test_the_code_lines_labels_up_by_the_index_that_about_gave():
    X, labels = oracles.blobs(90)
    about = pd.DataFrame({"note": "x"}, [f"r{n}" for n in range(90)])
    given = {"data": X, "about": about, "labels": pd.Series(labels, about.index)[::-1]}
    exec(SilhouetteInspector(**given).to_code(), given)
    assert given["report"].micro == pytest.approx(metrics.silhouette_score(X, labels))


def test_a_table_with_its_labels_added_reopens_as_it_was(tmp_path):
    explorer = KSilExplorer(TABLE, excluded=[3])
    saved = ksil_core.load(explorer.save(tmp_path / "saved.json"))
    again = KSilExplorer(TABLE.assign(segment=explorer.labels), model=saved)
    assert again.excluded == [3]
    assert "segment" not in set(again.descriptions["column"])


def test_labels_as_text_keep_their_column_of_numbers_out_of_the_features():
    inspector = SilhouetteInspector(TABLE.assign(kind=SEGMENTS), SEGMENTS.astype(str))
    assert "kind" not in inspector.dataset.columns
