"""Whatever a card says is true of the clustering that it shows, and no two sentences disagree."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from ksil_core import CompSil, prepare
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector
from tests import oracles
from tests.viz import page_side


def findings(widget):
    page_side.rest(widget)
    return {each["kind"]: each["text"] for each in widget._descriptions["findings"]}


def agreed(table, *features, last=4, **options):
    """Return a selector, once its verdict, tile, findings and cards are seen to agree."""
    selector = KSelector(table, *features, k_values=range(2, last + 1), num_samples=1, **options)
    found, verdict, tile = findings(selector), selector.verdict, selector._descriptions["grade"]
    unstable = int((selector.stability < 0.75).sum())
    assert selector.labels.nunique() == selector.best_k
    assert ("unstable" in found) == ("unstable" in verdict) == bool(unstable)
    if unstable:
        assert re.search(rf"This is unsure: .*{unstable} of its clusters", verdict)
        assert not re.search(r"\bstable", verdict)
    assert selector._stability["grade"] == (f"{unstable} unstable" if unstable else "stable")
    assert ("gaps lie between all" in verdict) == (tile == "separate")
    is_mixed = "some of its groups overlap" in verdict or "are separate or distinct" in verdict
    assert is_mixed == (tile == "partly separate")
    if selector.has_structure:
        assert ("its groups are distinct" in verdict.partition(".")[0]) == (tile == "distinct")
    assert ("gap inside" in verdict) == ("inside" in found)
    if tile in ("separate", "distinct") or "are separate or distinct" in verdict:
        assert not {"overlap", "weak"} & set(found)
    if not selector.has_structure:
        assert "real gap" not in " ".join(found.values())
    charted = selector._sweep["evidence"][1]["values"][selector.best_k - 2]
    assert charted == pytest.approx(selector.stability.min())
    return selector


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    groups, apart = rng.integers(rng.integers(1, 5), size=rng.integers(40, 200)), rng.uniform(0, 6)
    X = rng.normal(apart * rng.normal(size=(4, 3))[groups])
    form = draw(st.sampled_from(["numbers", "skewed", "ratings", "categories", "copies"]))
    table = pd.DataFrame(np.exp(X / 3) if form == "skewed" else X, columns=[*"abc"])
    if form in ("ratings", "categories"):
        table = table.apply(pd.cut, bins=4, labels=False)
    if form == "categories":
        return table.map("uvwx".__getitem__)
    return pd.concat([table[:40]] * 4, ignore_index=True) if form == "copies" else table


@settings(max_examples=8)
@given(tables(), st.integers(0, 99))
@pytest.mark.release
def test_the_verdict_the_tile_the_findings_and_the_cards_agree(table, seed):
    agreed(table, list(table), random_state=seed)


def test_random_categories_have_the_one_stability_of_the_fit_that_is_shown():
    table = pd.DataFrame(np.random.default_rng(0).choice([*"uvwx"], (500, 4)), columns=[*"abcd"])
    selector = agreed(table, last=6)
    assert not selector.has_structure
    assert selector.stability.min() < 0.75


def words(rng, topic, n_own, n_shared, choices):
    own = [f"t{topic}w{at}" for at in rng.integers(choices, size=n_own)]
    return " ".join([*own, *(f"any{at}x" for at in rng.integers(60, size=n_shared))])


@pytest.mark.parametrize("per_ticket", [1, 2])
def test_tickets_of_stock_sentences_give_their_topics_or_a_doubt(per_ticket):
    rng = np.random.default_rng(0)
    stock = [[words(rng, topic, 4, 3, 14) for _ in range(5)] for topic in range(4)]
    texts = [
        ". ".join(
            [*rng.choice(stock[row % 4], per_ticket, False), rng.choice(["thanks", "urgent"])]
        )
        for row in range(240)
    ]
    dataset = prepare(pd.DataFrame({"text": texts}), ["text"])
    verdict = CompSil(dataset, k_values=[2, 4, 6, 12, 20], spherical=True).judge()
    assert verdict.best_k == 4 or not verdict.is_sure


def test_short_texts_on_three_topics_are_three_groups():
    rng, topics = np.random.default_rng(0), np.arange(300) % 3
    texts = pd.DataFrame({"text": [words(rng, topic, 3, 4, 25) for topic in topics]})
    selector = agreed(texts, ["text"])
    assert selector.verdict.startswith("k = 3 is best: gaps lie between all")
    assert adjusted_rand_score(topics, selector.labels) > 0.95


def test_copies_of_rows_are_no_groups():
    rows = np.repeat(np.random.default_rng(0).normal(size=(60, 2)), 5, axis=0)
    assert not CompSil(rows, k_values=range(2, 7)).has_structure


@pytest.mark.parametrize("others", [[], ["noise"]])
def test_a_category_beside_its_recoding_is_no_groups(others):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"town": rng.choice([*"uvwx"], 300), "noise": rng.normal(size=300)})
    table["code"] = table["town"].map({"u": "N", "v": "E", "w": "S", "x": "W"})
    dataset = prepare(table, ["town", "code", *others])
    assert not CompSil(dataset, k_values=range(2, 6)).has_structure


def test_dbscans_clumps_of_random_ratings_are_not_trusted():
    ratings = np.random.default_rng(0).integers(1, 6, (400, 3))
    inspector = SilhouetteInspector(ratings, DBSCAN())
    found, n_clusters = findings(inspector), len(inspector.stability)
    assert n_clusters > 20
    assert "chance" in found
    assert "separate" not in found
    assert inspector._descriptions["grade"] == ""
    assert inspector._stability["grade"].startswith(f"{n_clusters} may be chance")


def test_islands_that_refits_recover_are_stable_however_thin():
    rng = np.random.default_rng(0)
    islands = rng.random((210, 2)) + 1.45 * np.repeat([[0, 0], [1, 0], [0, 1]], 70, axis=0)
    inspector = SilhouetteInspector(islands, DBSCAN(0.3))
    assert "unstable" not in findings(inspector)
    assert list(inspector.stability > 0.9) == [True] * 3


def test_two_moons_do_not_touch():
    X, moons = make_moons(400, noise=0.05, random_state=0)
    inspector = SilhouetteInspector(X, HDBSCAN(copy=True))
    found = findings(inspector)
    assert adjusted_rand_score(moons, inspector.labels) == 1
    assert re.search("do not touch.*silhouette misjudges", found["shape"])
    assert not {"overlap", "misplaced", "weak"} & set(found)
    assert inspector._descriptions["grade"] == "separate"


def test_a_range_that_starts_too_high_says_so_and_offers_a_lower_one():
    selector = KSelector(oracles.three_groups()[0], k_values=range(4, 11), num_samples=1)
    assert selector.verdict.startswith("The range starts too high: k = 3 has separate or distinct")
    assert selector._sweep["verdict"]["wider"] == [*range(2, 11)]


def test_the_customers_of_the_manual_are_three_segments():
    rng = np.random.default_rng(0)
    kind = rng.choice(3, 600)
    customers = pd.DataFrame(
        {
            "customer_id": np.arange(1000, 1600),
            "orders": 1 + rng.poisson(np.take([5, 22, 7], kind)),
            "basket": rng.lognormal(np.log([35, 45, 190])[kind], 0.4).round(2),
            "channel": np.where(rng.random(600) < np.take([0.2, 0.8, 0.3], kind), "app", "shop"),
        }
    )
    customers.loc[17, "basket"] = 99_999
    assert KSilExplorer(customers, n_clusters="auto").n_clusters == 3


def test_the_chart_opens_on_the_evidence_that_decided():
    centers = [[0, 0], [9, 7], [60, 50], [69, 57]]
    selector = agreed(make_blobs(160, centers=centers, random_state=0)[0], last=5)
    assert (selector.best_k, selector.results["S_mM"].idxmax()) == (4, 2)
    shares = selector._sweep[selector.criterion][0]["values"]
    assert shares[2] == 1 > shares[3]
