"""Raw texts are clustered by their words, which the file keeps."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from ksil_core import Preparer, describe, load, prepare
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector, TrajectoryPlayer

SUBJECTS = [
    ["invoice", "refund", "card", "payment", "receipt"],
    ["parcel", "courier", "delivery", "tracking", "depot"],
    ["password", "login", "account", "reset", "username"],
]
NEW = ["Where is my PARCEL?", "I need a refund; the invoice is wrong"]


def messages(n_rows=150, seed=0):
    """Each has three words of its subject, and one from a long tail of rare ones."""
    rng, topic = np.random.default_rng(seed), np.arange(n_rows) % 3
    texts = [
        f"Please check my {'; '.join(rng.choice(SUBJECTS[at], 3))} for item{rng.zipf(1.2)}"
        for at in topic
    ]
    return pd.DataFrame({"age": rng.normal(40, 9, n_rows), "message": texts}), topic


TABLE, TOPICS = messages()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    explorer = KSilExplorer(TABLE, "message")
    explorer.names = {explorer.labels[at]: words[0] for at, words in enumerate(SUBJECTS)}
    return load(explorer.save(tmp_path_factory.mktemp("texts") / "topics.json"))


def test_the_matrix_is_scikit_learns_tfidf_for_the_fit_and_for_new_rows():
    peer = TfidfVectorizer(stop_words="english", binary=True, min_df=2).fit(TABLE.message)
    for dataset in (prepare(TABLE, "message"), prepare(TABLE.message)):
        assert dataset.features == peer.get_feature_names_out().tolist()
        assert abs(dataset.X - peer.transform(TABLE.message)).max() < 1e-12
        assert abs(dataset.transform({"message": NEW}) - peer.transform(NEW)).max() < 1e-12


def test_texts_without_a_shared_word_are_dropped_and_noted():
    dataset = prepare(pd.Series([*TABLE.message, None, "", "n/a", "Zebras graze quietly"]))
    assert dataset.positions.tolist() == list(range(150))
    assert dataset.notes[0].startswith("Dropped 4 of 154 texts")
    with pytest.raises(ValueError, match=r"No two texts .* share a word"):
        prepare(pd.Series(["Zebras graze quietly", "Lions sleep soundly"]))


def test_only_free_text_that_is_named_alone_is_read_by_its_words():
    assert prepare(TABLE).columns == ["age"]
    with pytest.raises(ValueError, match="by its words if features names it alone"):
        prepare(TABLE, ["age", "message"])
    levels = pd.Series(["Works in an office", "Works from a van"] * 20, name="work")
    assert prepare(levels).features == ["work = Works from a van", "work = Works in an office"]
    with pytest.raises(ValueError, match="would make sparse data dense"):
        prepare(TABLE.message, scale="standard")


@pytest.mark.parametrize(
    "open_widget",
    [
        lambda: KSilExplorer(TABLE, "message"),
        lambda: KSilExplorer(TABLE.message.rename(None)),
        lambda: KSelector(TABLE, "message", k_values=[2, 3, 4]),
        lambda: SilhouetteInspector(TABLE, TOPICS, features="message"),
    ],
)
def test_a_widget_finds_the_topics_tells_their_words_and_gives_code_that_runs(open_widget):
    widget = open_widget()
    assert adjusted_rand_score(TOPICS, widget.labels) == 1
    assert getattr(widget, "spherical", True)
    for at, words in enumerate(SUBJECTS):
        traits = widget.descriptions.query(f"cluster == {widget.labels[at]}")
        assert {text.split("“")[1].split("”")[0] for text in traits.text[:5]} == set(words)
    assert widget.predict(NEW).tolist() == widget.labels[[1, 0]].tolist()
    assert widget.importance.index[0] in np.ravel(SUBJECTS)
    assert widget.explain(1).index[0] in SUBJECTS[1]
    data = TABLE if widget.dataset.columns == ["message"] else TABLE.message.rename(None)
    namespace = {"data": data, "labels": TOPICS}
    exec(widget.to_code(), namespace)
    assert list(namespace["labels"]) == widget.labels.tolist()


def test_the_player_and_describe_take_texts_too():
    assert "parcel" in TrajectoryPlayer(TABLE.message).dataset.features
    assert "says “" in describe(prepare(TABLE, "message"), TOPICS).text[0]


def test_other_columns_are_not_left_spherical():
    explorer = KSilExplorer(TABLE.assign(size=TABLE.age**2), "message")
    explorer.features = ["age", "size"]
    assert (explorer.spherical, explorer.scale) == (False, "balanced")


@pytest.mark.parametrize(
    "form", [list, np.array, pd.Series, pl.Series, lambda texts: {"message": texts}]
)
def test_the_file_alone_labels_texts_in_any_form(saved, form):
    assert saved.predict(form(NEW)).tolist() == ["parcel", "invoice"]


def test_one_text_one_row_none_and_numbers(saved):
    assert saved.predict(NEW[0]).tolist() == saved.predict(TABLE.iloc[1]).tolist() == ["parcel"]
    assert saved.predict([], details=True).empty
    assert KSilExplorer(TABLE, model=saved).labels.tolist() == saved.predict(TABLE).tolist()
    with pytest.raises(ValueError, match="pass texts, not numbers"):
        saved.predict(np.ones((3, 2)))
    with pytest.raises(ValueError, match="cannot split texts"):
        saved.to_sql("messages")


def test_a_text_on_another_subject_is_unusual(saved):
    others = ["A birthday card for grandmother's garden party", "Do you sell vouchers?", None]
    details = saved.predict([TABLE.message[1], *others], details=True)
    assert details.cluster.isna().tolist() == [False, False, True, True]
    assert details.unusual.tolist() == [False, True, True, False]
    assert details.reason.tolist()[1:] == [
        "most words of message were not in the fit",
        "no word of message was in the fit",
        "message is missing",
    ]


def test_check_allows_for_rare_words_and_rings_on_new_ones(saved):
    later = messages(600, seed=1)[0]
    assert not saved.check(later).shifted.any()
    assert saved.predict(later, details=True).unusual.mean() < 0.05
    assert "known words" in saved.check(later.message + " gift voucher").text["message"]


def test_the_file_holds_no_word_that_one_text_alone_has(saved, tmp_path):
    words = json.loads(saved.save(tmp_path / "t.json").read_text())["preparation"]["columns"][0]
    assert min(TABLE.message.str.contains(rf"(?i)\b{w}\b").sum() for w in words["words"]) == 2


def test_a_pipeline_on_texts_is_scored_and_saved():
    steps = Preparer("message"), TruncatedSVD(3, random_state=0), KMeans(3, random_state=0)
    model, later = make_pipeline(*steps).fit(TABLE), messages(60, seed=1)[0]
    assert (
        SilhouetteInspector(TABLE, model).predict(later).tolist() == model.predict(later).tolist()
    )
