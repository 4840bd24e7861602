"""The forms that data and labels may take."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans

from ksil_core import describe, prepare
from ksil_core.data.columns.texts import Text
from tests.annotated import Annotated

LABELS = np.arange(120) % 3


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(120, 3)) + 8 * np.eye(3)[LABELS]


@pytest.fixture
def table(X):
    plans = np.array(["Basic", "Plus", "Gold"])[LABELS]
    return pd.DataFrame(X, 5 * np.arange(120), list("abc")).assign(plan=plans)


def flags(found):
    return dict(zip(found["column"], found["clustered"], strict=True))


def test_labels_of_every_form_agree(table):
    expected, series = describe(table, LABELS), pd.Series(LABELS, table.index)
    assert list(expected) == ["cluster", "column", "text", "clustered", "strength"]
    assert flags(expected) == {"a": True, "b": True, "c": True, "plan": False}
    copied = table.assign(group=LABELS, again=1.0 * LABELS, typed=LABELS.astype(str))
    for found in (
        describe(table, series[::-1]),
        describe(prepare(table), list(LABELS)),
        describe(copied, "group"),
        describe(copied, LABELS),
        describe(table[["a", "b", "c"]], "group", about=copied[["plan", "group"]][::-1]),
    ):
        pd.testing.assert_frame_equal(found, expected)


def test_a_fitted_model_tells_its_labels_and_columns(table):
    model = KMeans(3, random_state=0).fit(table[["a", "b"]])
    found = describe(table.assign(cluster=model.labels_), model)
    pd.testing.assert_frame_equal(found, describe(table, model.labels_, features=["a", "b"]))
    assert flags(found) == {"a": True, "b": True, "c": False, "plan": False}


def test_labels_may_cover_just_the_prepared_rows(penguins):
    dataset = prepare(penguins)
    model = KMeans(3, random_state=0).fit(dataset.X)
    expected = describe(dataset, model)
    for labels in (model, model.labels_, dataset.align(model.labels_)):
        assert describe(penguins, labels)["text"].tolist() == expected["text"].tolist()


def test_a_flag_that_two_clusters_split_on_is_not_taken_for_a_copy():
    flag = np.arange(60) % 2
    assert set(describe({"smoker": flag, "cluster": flag}, flag)["column"]) == {"smoker"}
    assert describe({"smoker": flag, "mine": flag}, "mine").empty


def test_noise_is_neither_a_cluster_nor_part_of_the_rest(table):
    found = describe(table, LABELS - 1)
    pd.testing.assert_frame_equal(found, describe(table[LABELS > 0], LABELS[LABELS > 0] - 1))
    assert set(describe(table, LABELS - 1, noise_label=None)["cluster"]) == {-1, 0, 1}


def test_a_matrix_goes_by_position_or_by_given_names(X, table):
    assert describe(X, LABELS)["text"][0].startswith("column 0 ")
    found = describe(X, LABELS, about=table[["plan"]], features=list("abc"))
    assert set(found["text"]) == set(describe(table, LABELS)["text"])


def test_an_anndata_gives_genes_and_obs_whatever_was_clustered(X, table, monkeypatch):
    counts = sparse.hstack([sparse.csr_array(X > 4), sparse.csr_array((120, 500))], format="csr")
    data = Annotated(counts, table[["plan"]].assign(leiden=LABELS), obsm={"X_pca": X})
    toarray = sparse.csr_array.toarray

    def only_in_part(matrix):
        assert matrix.shape != counts.shape
        return toarray(matrix)

    monkeypatch.setattr(sparse.csr_array, "toarray", only_in_part)
    genes = ["gene0", "gene1", "gene2"]
    assert flags(describe(data, "leiden")) == {"plan": False} | dict.fromkeys(genes, True)
    found = describe(data, "leiden", features="X_pca")
    assert flags(found) == dict.fromkeys(["plan", *genes], False)


def test_unreadable_columns_are_passed_over(table):
    odd = table.assign(
        price=[f"${1_000 + 7 * at:,}" for at in range(120)],
        lists=[[1]] * 120,
        mixed=["a", {"b": 1}, 2.5, None] * 30,
        empty=None,
        waves=1j,
        endless=[np.inf, -np.inf, 0, 1] * 30,
        months=pd.period_range("2020", periods=4, freq="M").tolist() * 30,
    )
    pd.testing.assert_frame_equal(describe(odd, LABELS), describe(table, LABELS))


def test_a_table_needs_no_numbers(table):
    assert flags(describe(table[["plan"]], LABELS)) == {"plan": True}
    model = KMeans(3, random_state=0).fit(np.eye(3)[LABELS])
    assert flags(describe(table[["plan"]], model)) == {"plan": True}
    with pytest.raises(ValueError, match="no labels for these rows"):
        describe(pd.DataFrame({"note": [f"row {at}" for at in range(50)]}), model)


def test_a_word_in_both_a_matrix_and_its_texts_is_said_once():
    words = ["refund", "parcel", "login"]
    about = pd.DataFrame(
        {"text": [f"it is {words[e]} number {at % 20}" for at, e in enumerate(LABELS)]}
    )
    found = describe(sparse.csr_array(np.eye(3)[LABELS]), LABELS, about, features=words)
    assert found.query("cluster == 0")["text"].str.contains("refund").sum() == 1


def test_prepared_texts_give_the_same_words_without_being_split_again(monkeypatch):
    rng, topics = np.random.default_rng(0), np.array(["refund", "parcel", "login"])[LABELS]
    fillers = rng.choice([f"word{at}" for at in range(20)], (120, 4))
    texts = pd.Series(map(" ".join, np.c_[topics, fillers]), name="text")
    dataset, expected = prepare(texts), describe(texts, LABELS)
    monkeypatch.delattr(Text, "words_of")
    assert len(expected) >= 3
    pd.testing.assert_frame_equal(describe(dataset, LABELS), expected)


def test_a_block_of_columns_gives_what_single_columns_give(X, monkeypatch):
    X[LABELS == 0, 1] = np.nan
    table = pd.DataFrame(np.c_[X, X[:, 0].round() % 5 + 0.5, X[::-1, 2] + X[:, 0]]).add_prefix("x")
    expected = describe(table, LABELS, features=list(table))
    monkeypatch.setattr("ksil_core.describing.variables.MANY_COLUMNS", 1)
    assert expected["text"].str.contains("x1 is missing").any()
    found = describe(table, LABELS, features=list(table))
    assert sorted(found.itertuples(index=False)) == sorted(expected.itertuples(index=False))


def test_mistakes_are_named(table):
    with pytest.raises(ValueError, match="Did you mean 'plan'"):
        describe(table, "plans")
    with pytest.raises(ValueError, match="Did you mean 'a'"):
        describe(table, LABELS, features=["aa"])
    with pytest.raises(ValueError, match="5 labels for 120 rows"):
        describe(table, LABELS[:5])
    with pytest.raises(ValueError, match="one label for each row"):
        describe(table, None)
    with pytest.raises(ValueError, match="has its features already"):
        describe(prepare(table), LABELS, features=["a"])
