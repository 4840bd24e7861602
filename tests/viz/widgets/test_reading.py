"""The profile, the columns, a row's reasons, suggested names and the three files."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ksil_core
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector
from tests import oracles
from tests.marks import release_only
from tests.viz import page_side
from tests.viz.page.test_export import contents

SURVEY, SEGMENTS = oracles.survey(400)
SHOP = oracles.customers(400)[0]
CARDS = {
    "explorer": KSilExplorer,
    "selector": lambda data: KSelector(data, k_values=[3], num_samples=2),
    "inspector": lambda data: SilhouetteInspector(
        data, KMeans(3, n_init=5, random_state=0), scale="balanced"
    ),
}
every_card = pytest.mark.parametrize("make", CARDS.values(), ids=CARDS)


def rested(widget):
    page_side.rest(widget)
    return widget


def lines(widget):
    return {line["name"]: line for line in rested(widget)._columns["lines"]}


def downloaded(widget, name, monkeypatch):
    sent = []
    monkeypatch.setattr(widget, "send", lambda _, buffers: sent.extend(buffers))
    page_side.send(widget, "download", text=name)
    return b"".join(sent)


@every_card
def test_the_profile_follows_the_labels_and_the_edits(make):
    widget, measured = make(SHOP), ["age", "spend", "visits", "basket"]
    widget.update(excluded=[0, 1, 2])
    widget.names = {0: "Young", 1: "Older", 2: "Older"}
    expected = SHOP[measured].groupby(widget.labels).mean().T
    assert list(widget.profile) == ["Young", "Older", "all rows"]
    assert_allclose(widget.profile.loc[measured, list(expected)], expected)
    assert_allclose(widget.profile.loc[measured, "all rows"], SHOP[measured][3:].mean())
    pasted = pd.read_csv(io.StringIO(rested(widget)._profile["pasted"]), sep="\t", index_col=0)
    assert_allclose(pasted[list(widget.profile)][1:], widget.profile, rtol=1e-5)
    assert pasted.loc["rows", "Young"] == (widget.labels == "Young").sum()


@every_card
def test_importance_is_each_columns_share_between_the_clusters(make):
    widget = make(SURVEY.assign(noise=np.random.default_rng(5).normal(size=400)))
    widget.plan = {"noise": {"role": "cluster"}}
    X = pd.DataFrame(widget.dataset.X, widget.dataset.index, widget.dataset.features)
    between = ((X.groupby(widget.labels).transform("mean") - X.mean()) ** 2).sum()
    expected = between.groupby(lambda name: name.split(" = ")[0]).sum() / between.sum()
    assert widget.importance.is_monotonic_decreasing
    assert widget.importance.index[-1] == "noise"
    assert_allclose(widget.importance, expected[widget.importance.index])


@pytest.mark.parametrize("names", [{}, {0: "One", 1: "One"}], ids=["as fitted", "merged"])
def test_contributions_sum_to_the_difference_of_the_squared_distances(names):
    explorer = KSilExplorer(SURVEY.set_axis(range(400, 0, -1)), n_clusters=4, names=names)
    squared = cdist(explorer.dataset.X, explorer.model.cluster_centers_, "sqeuclidean")
    for row, own in list(zip(explorer.dataset.index, squared, strict=True))[::37]:
        table = explorer.explain(row)
        by_name = pd.Series(own).groupby(lambda c: names.get(c, str(c) if names else c)).min()
        first, second = by_name.nsmallest(2).index
        assert table.attrs == {"cluster": explorer.labels[row], "runner_up": second}
        assert table["contribution"].sum() == pytest.approx(by_name[second] - by_name[first])
        assert sorted(table.index) == sorted(explorer.dataset.columns)


def test_a_row_is_explained_in_its_own_words_and_found_by_its_identifier():
    explorer = KSilExplorer(SURVEY)
    at = SURVEY["lives_in"].iloc[1:].first_valid_index()
    table, place, cluster = explorer.explain(1000 + at), SURVEY["lives_in"][at], explorer.labels[at]
    pd.testing.assert_frame_equal(table, explorer.explain(at))
    assert table.loc["lives_in", "value"] == place
    assert (
        table.loc["lives_in", "in_cluster"] == explorer.profile.loc[f"lives_in = {place}", cluster]
    )
    page_side.send(rested(explorer), "find", text=f" {1000 + at}")
    assert (explorer.selection, explorer._why["row"]) == ([at], f"respondent_id {1000 + at}")
    assert explorer._why["reasons"][0]["name"].removesuffix(" (log scale)") == table.index[0]
    page_side.send(explorer, "find", text="12")
    assert (explorer.selection, explorer.error) == ([at], "No row has the respondent_id '12'.")
    for row, cause in ((0, "1000 is in no cluster"), ("nobody", "No row has")):
        with pytest.raises(ValueError, match=cause):
            explorer.explain(row)


def test_a_pipelines_columns_are_weighed_in_its_own_space():
    table = oracles.three_groups(150)[0].assign(noise=1e6 * np.random.default_rng(1).random(150))
    scaled, mixed = (
        SilhouetteInspector(table, make_pipeline(StandardScaler(), *more, KMeans(3, n_init=9)))
        for more in ([], [PCA(3)])
    )
    assert scaled.importance.index[-1] == "noise"
    assert set(mixed.importance.index) == {f"the model's feature {at}" for at in range(3)}


def test_a_sparse_matrix_and_distances():
    X, labels = oracles.blobs(90, 5, 3)
    X = np.maximum(X, 0)
    inspector = SilhouetteInspector(sparse.csr_array(X), labels)
    own, other = (X[labels == c].mean(axis=0) for c in inspector.explain(4).attrs.values())
    assert_allclose(
        inspector.explain(4)["contribution"].sort_index(), (X[4] - other) ** 2 - (X[4] - own) ** 2
    )
    distances = SilhouetteInspector(cdist(X, X), labels, metric="precomputed", selection=[1])
    with pytest.raises(ValueError, match="distances"):
        distances.explain(4)
    assert (rested(distances).error, len(distances.profile)) == ("", 0)


@pytest.mark.parametrize("card", [release_only("explorer"), "selector", "inspector"])
def test_each_column_has_a_line_that_can_change_its_weight(card):
    widget = CARDS[card](SURVEY)
    before = lines(widget)
    assert set(before) == set(SURVEY)
    assert before["respondent_id"]["entry"]["role"] == "id"
    share = SURVEY["rates_air_quality"].isna().mean().round(6)
    assert before["rates_air_quality"]["missing"] == share
    top = widget.importance.index[0]
    page_side.send(widget, "replan", numbers=[before[top]["number"]], values={"weight": 0.5})
    assert (widget.column_weights, lines(widget)[top]["entry"]["weight"]) == ({top: 0.5}, 0.5)
    assert widget.importance[top] < before[top]["importance"] / 2
    for name, role in ((top, "describe"), ("favourite_colour", "cluster"), (top, "cluster")):
        page_side.send(widget, "replan", numbers=[before[name]["number"]], values={"role": role})
        assert (name in widget.features) == lines(widget)[name]["used"] == (role == "cluster")
    assert (widget.column_weights, widget.error) == ({top: 0.5}, "")


def test_suggested_names_are_brief_distinct_and_one_edit():
    long = {name: f"{name},as_given_{'at_some_length_' * 20}" for name in SHOP}
    explorer = KSilExplorer(SHOP.rename(columns=long), [long["age"], long["spend"]], n_clusters=9)
    explorer.names = {0: rested(explorer)._descriptions["clusters"][1]["suggestion"]}
    own, names = explorer.names, explorer.suggest_names()
    assert (len(set(names.values())), explorer.labels.nunique(), names[0]) == (9, 9, own[0])
    assert all(len(name) < 100 and "," not in name for name in names.values())
    explorer.undo()
    assert explorer.names == own


@every_card
def test_the_three_files(make, monkeypatch, tmp_path):
    table = SHOP.assign(CustomerKey=[f"@{key}" for key in SHOP["CustomerKey"]])
    widget = make(table)
    widget.names = {0: "=1+1", 1: "Café, old"}
    content = downloaded(widget, "labels.csv", monkeypatch)
    labels = pd.read_csv(io.BytesIO(content), dtype=str)
    assert content.startswith(b"\xef\xbb\xbfCustomerKey,cluster")
    assert labels["cluster"].tolist() == widget.labels.replace("=1+1", "'=1+1").tolist()
    assert labels["CustomerKey"].tolist() == ("'" + table["CustomerKey"]).tolist()
    assert "\t'=1+1" in rested(widget)._profile["pasted"]
    (path := tmp_path / "a").write_bytes(downloaded(widget, "clustering.json", monkeypatch))
    assert json.loads(path.read_text()) == json.loads(widget.save(tmp_path / "b").read_text())
    assert ksil_core.load(path).predict(table).tolist() == widget.labels.tolist()
    path.write_bytes(downloaded(widget, "report.html", monkeypatch))
    assert b"Rows are compared on" in contents(path)


def test_a_file_that_cannot_be_made_gives_its_reason(monkeypatch):
    inspector = SilhouetteInspector(oracles.blobs(90, 2, 3)[0], np.arange(90) % 3)
    assert downloaded(inspector, "clustering.json", monkeypatch) == b""
    assert "centre" in inspector.error


def test_the_new_panels_put_nothing_private_in_a_page(tmp_path):
    table = SHOP.assign(
        CustomerKey=[f"secret{key}" for key in SHOP["CustomerKey"]], debt=SHOP["age"]
    )
    features, path = ["spend", "basket"], tmp_path / "page.html"
    explorer = KSilExplorer(table, features, selection=[3], excluded=[5])
    assert {"debt", "channel = web"} <= set(explorer.profile.index)
    held = contents(explorer.to_html(path, title="Shop"))
    assert not [word for word in (b"secret", b"CustomerKey", b"debt", b"channel") if word in held]
    held = contents(KSilExplorer(table, features, hover=["CustomerKey", "debt"]).to_html(path, {}))
    assert all(word in held for word in (b"secret", b'"column":"debt"'))


def test_a_lone_rows_mean_stays_out_of_a_page_that_hovers_nothing(tmp_path):
    table, labels = oracles.three_groups(60)
    table.loc[0, "a"], labels[0] = 7.65432, 3
    for hover, is_held in ((["a"], True), (None, False), ([], False)):
        page = SilhouetteInspector(table, labels, hover=hover).to_html(tmp_path / "a", {})
        assert (b"7.65432" in contents(page)) == is_held


def test_rows_go_by_their_identifier():
    explorer, first = rested(KSilExplorer(SHOP, excluded=[7])), SHOP["age"].idxmax()
    keys = SHOP["CustomerKey"]
    assert explorer._scene["index"]["name"] == "CustomerKey"
    typical = explorer._descriptions["clusters"][0]["typical"][0]
    assert typical["name"] == str(keys[typical["row"]])
    assert f"999 in row {keys[first]}" in str(explorer._descriptions["findings"])
    assert explorer._edits["lines"][0]["text"] == f"Excluded 1 row: {keys[7]}"


def test_a_ranking_and_its_flow_name_the_algorithm():
    X = oracles.three_groups(150)[0]
    inspector = rested(SilhouetteInspector(X, ksil_core.candidates(DBSCAN(), eps=[1.2, 1.5])))
    assert {line["title"] for line in inspector._labelings["lines"]} == {
        "DBSCAN eps=1.2",
        "DBSCAN eps=1.5",
    }
    assert inspector._labelings["flows"]["axis"] == "DBSCAN eps"


def test_far_rows_are_drawn_at_the_edge_and_can_be_lassoed_there():
    X, labels = oracles.blobs(600, 3, 3)
    X[5] = 80
    inspector = SilhouetteInspector(X, labels, x=0, y=1)
    scene = inspector._scene
    x, y = (oracles.unpack(scene[each]) for each in "xy")
    assert oracles.unpack(scene["far"]).tolist() == [5]
    assert np.ptp(x) < 1.1 * np.ptp(np.delete(X[:, 0], 5))
    corners = np.add([x[5], y[5]], [[-0.1, -0.1], [0.1, -0.1], [0, 0.1]])
    page_side.select(inspector, lasso=corners.tolist())
    assert inspector.selection == [5]


def test_a_date_that_is_clustered_on_has_a_line_in_days():
    table = SHOP.assign(joined=pd.Timestamp("2020-03-01") + pd.to_timedelta(np.arange(400), "D"))
    explorer = KSilExplorer(table, ["spend", "joined"])
    expected = pd.Series(np.arange(400)).groupby(explorer.labels).mean()
    assert_allclose(explorer.profile.loc["joined (days from 2020-03-01)"].iloc[:3], expected)


def test_labels_that_are_words_keep_them_and_findings_quote_long_names():
    names = np.array(["Young and few", "Big spenders", "Old"])[oracles.customers(400)[1]]
    inspector = SilhouetteInspector(SHOP, names, ["age", "visits"])
    assert inspector.suggest_names() == {}
    assert "“Big spenders”" in str(rested(inspector)._descriptions["findings"])
