from itertools import islice

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler, scale

from ksil_core import KSil, Preparer, candidates, compare, prepare, silhouette
from ksil_core.models import is_unfitted
from ksil_core.parallel import SERIAL
from ksil_core.selection import averages
from ksil_core.selection.ranking import Ranking
from ksil_core.steps import finish

X, GROUPS = make_blobs(300, centers=[[0, 0, 0], [9, 0, 0], [0, 9, 3]], random_state=0)
RNG = np.random.default_rng(0)
LABELINGS = {
    "true": GROUPS,
    "noisy": np.where(RNG.random(300) < 0.3, -1, GROUPS),
    "random": RNG.integers(-1, 7, 300),
}


@pytest.fixture
def passes(monkeypatch):
    counted, real = [], averages.exact_sums
    monkeypatch.setattr(
        averages, "exact_sums", lambda *given: counted.append(len(given[1])) or real(*given)
    )
    return counted


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "seuclidean"])
def test_numbers_are_scikit_learns(metric):
    table = compare(X, LABELINGS, classes=GROUPS, metric=metric)
    assert list(table.index) == ["true", "noisy", "random"]
    for name, labels in LABELINGS.items():
        kept = labels >= 0
        distances = metrics.pairwise_distances(X[kept], metric=metric)
        values = metrics.silhouette_samples(distances, labels[kept], metric="precomputed")
        expected = {
            "score": values.sum() / len(X),
            "clusters": labels.max() + 1,
            "noise": 1 - kept.mean(),
            "smallest": np.bincount(labels[kept]).min(),
            "micro": values.mean(),
            "macro": pd.Series(values).groupby(labels[kept]).mean().mean(),
            "ARI": metrics.adjusted_rand_score(GROUPS, labels),
            "NMI": metrics.normalized_mutual_info_score(GROUPS, labels),
        }
        assert table.loc[name].to_dict() == pytest.approx({**expected, "problem": ""})


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (sparse.csr_array(X), {}),
        (X, {"approximation": True}),
        (X, {"approximation": "sampled"}),
        (X, {"metric": "minkowski", "p": 3}),
        (X, {"noise_label": None}),
        (metrics.pairwise_distances(X), {"metric": "precomputed"}),
    ],
)
def test_numbers_are_those_of_silhouette(data, options):
    table = compare(data, LABELINGS, **options)
    for name, labels in LABELINGS.items():
        report = silhouette(data, labels, **options)
        assert_allclose(table.loc[name, ["micro", "macro"]].tolist(), [report.micro, report.macro])
        assert (name in table.attrs["estimated"]) == report.is_estimate


def test_labelings_share_one_pass(passes):
    compare(X, {**LABELINGS, **candidates(KMeans(), n_clusters=[2, 3])}, n_jobs=1)
    assert passes == [5]


def test_discarding_rows_does_not_win():
    digits, classes = load_digits(return_X_y=True)
    whole = KMeans(10, random_state=0).fit_predict(digits)
    values = silhouette(digits, whole).values
    best = values >= np.quantile(values, 0.8)
    labelings = {"noise": np.where(best, whole, -1), "gaps": np.where(best, whole, np.nan)}
    table = compare(digits, {**labelings, "whole": whole}, classes=classes)
    assert table.index[0] == table["ARI"].idxmax() == table["micro"].idxmin() == "whole"
    assert_allclose(table["noise"], [0, 0.8, 0.8], atol=0.001)


def test_a_sweep_from_all_noise_to_one_cluster():
    table = compare(X, candidates(DBSCAN(), eps=[0.01, 0.5, 0.8, 2, 50]), classes=GROUPS)
    assert table.index[0] == "eps=2"
    assert table["ARI"].iloc[0] > 0.98
    assert table["problem"].iloc[-2:].to_dict() == {
        "eps=0.01": "Every row is noise.",
        "eps=50": "There is only one cluster.",
    }


def test_what_games_the_score_or_fails_comes_last_with_its_reason():
    data = np.vstack([X, X, [[900, 0, 0]]])
    labelings = {
        "far row": np.arange(601) // 600,
        "twins": np.r_[:300, :301],
        "singletons": np.arange(601),
        "short": [0, 1],
        "broken": KMeans(-1),
        "class": KMeans,
        "no clusterer": PCA(),
        "true": np.r_[GROUPS, GROUPS, 1],
    }
    table = compare(data, labelings)
    assert table.index[0] == "true"
    assert table["score"].iloc[1:].isna().all()
    assert table.loc["far row", "micro"] > table.loc["true", "micro"]
    words = [
        "One cluster holds",
        "pairs",
        "own cluster",
        "2 labels",
        "n_clusters",
        "()",
        "no labels",
    ]
    assert all(word in text for word, text in zip(words, table["problem"].iloc[1:], strict=True))


def test_a_small_real_cluster_is_no_problem():
    data, groups = make_blobs([980, 20], random_state=0)
    assert compare(data, {"true": groups})["problem"].tolist() == [""]


def test_a_frame_with_gaps_and_columns_of_labels(penguins):
    frame = penguins.assign(code=pd.factorize(penguins["species"])[0])
    model = GaussianMixture(3)
    labelings = {"column": "code", "series": frame["species"][::-1], "mixture": model}
    table = compare(frame, labelings, classes="species", scale="standard")
    dataset = prepare(penguins, scale="standard")
    assert_allclose(
        table.loc[["column", "series"], "score"], silhouette(dataset, frame["code"]).micro
    )
    assert table["noise"].tolist() == [0, 0, 0]
    assert table.loc["column", "ARI"] == 1
    assert is_unfitted(model)
    pd.testing.assert_frame_equal(
        compare(prepare(frame, scale="standard"), labelings, classes="species"), table
    )


@pytest.mark.parametrize("last", [KMeans(3), KSil(3, sensitivity=1), DBSCAN(0.6)])
def test_pipelines_are_scored_in_their_space_if_they_share_one(last):
    frame = pd.DataFrame(X * [1, 100, 1], columns=list("abc")).assign(note="text")
    standard = make_pipeline(StandardScaler(), last)
    shared = compare(frame, {"a": standard, "b": make_pipeline(Preparer(scale="standard"), last)})
    assert shared.attrs["space"] == "own"
    assert_allclose(shared["score"], compare(scale(X), {"bare": last})["score"].item())
    for other in (make_pipeline(MinMaxScaler(), KMeans(3)), GROUPS):
        assert compare(frame, {"a": standard, "b": other}).attrs["space"] == "table"


def test_scores_start_over_when_a_later_pipeline_has_another_space():
    labelings = {
        name: make_pipeline(scaler, KMeans(3))
        for name, scaler in (("a", StandardScaler()), ("b", MinMaxScaler()))
    }
    ranking = Ranking(prepare(X), labelings)
    finish(ranking.steps(SERIAL))
    assert_allclose(ranking.table()["score"], silhouette(X, GROUPS).micro)


def test_the_table_fills_in_and_survives_being_abandoned():
    labelings = candidates(DBSCAN(), eps=[0.01, 0.8, 1, 2, -1])
    ranking = Ranking(prepare(X), labelings)
    assert ranking.swept == ("eps", {name: model.eps for name, model in labelings.items()})
    assert ranking.table().drop(columns="problem").isna().all(axis=None)
    assert ranking.codes("eps=2") is None
    given = finish(ranking.labels_of("eps=2", SERIAL))
    assert_array_equal(given.labels, given.model.labels_)
    scored = set()
    for steps in range(1, 30):
        list(islice(ranking.steps(SERIAL), steps))
        scored.add(ranking.table()["score"].count())
    assert ranking.done
    assert scored >= {1, 2, 3}
    pd.testing.assert_frame_equal(ranking.table(), compare(X, labelings))
    assert finish(ranking.labels_of("eps=2", SERIAL)) is given
    assert_array_equal(ranking.codes("eps=0.01"), -1)
    assert ranking.codes("eps=-1") is None
    with pytest.raises(ValueError, match="'eps' parameter"):
        finish(ranking.labels_of("eps=-1", SERIAL))


def test_a_larger_table_fills_in_with_few_passes(passes):
    data = make_blobs(5_000, random_state=0)[0]
    ranking = Ranking(prepare(data), candidates(KMeans(), n_clusters=range(2, 9)))
    fractions = list(ranking.steps(SERIAL))
    assert passes == [2, 4]
    assert (np.diff(fractions) > -1e-9).all()
    pd.testing.assert_frame_equal(
        ranking.table(), compare(data, candidates(KMeans(), n_clusters=range(2, 9)), n_jobs=2)
    )


def test_candidates():
    pipeline = make_pipeline(PCA(), KMeans()).fit(X)
    made = candidates(pipeline, n_clusters=np.arange(2, 4), pca__n_components=[2], init="random")
    assert list(made) == [f"n_clusters={k}, pca__n_components=2, init=random" for k in (2, 3)]
    assert [model[-1].n_clusters for model in made.values()] == [2, 3]
    assert all(map(is_unfitted, made.values()))
    assert not any(map(is_unfitted, [pipeline, GROUPS, "column"]))
    assert Ranking(prepare(X), made).swept[0] == "n_clusters"
    assert Ranking(prepare(X), candidates(DBSCAN(), eps=[1, 2], min_samples=[3, 4])).swept is None
    assert Ranking(prepare(X), LABELINGS).swept is None
    assert list(candidates(DBSCAN(), eps=np.linspace(0.1, 0.4, 4)))[2] == "eps=0.3"
    assert len(candidates(DBSCAN(), eps=[1.00001, 1.00002])) == 2
    for wrong in ({"eps": []}, {"size": [1]}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            candidates(DBSCAN(), **wrong)


@pytest.mark.parametrize("labelings", [{}, [GROUPS], GROUPS])
def test_labelings_need_names(labelings):
    with pytest.raises(ValueError, match="labelings must be a dict"):
        compare(X, labelings)


def test_an_unknown_metric_is_refused():
    with pytest.raises(ValueError, match="nope"):
        compare(X, LABELINGS, metric="nope")
