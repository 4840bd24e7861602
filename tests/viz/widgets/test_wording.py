"""A reader who sees only the sentence draws the right conclusion."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ksil_core import describe
from ksil_viz import KSilExplorer, SilhouetteInspector
from tests import oracles
from tests.oracles import AGREEMENT
from tests.viz import page_side
from tests.viz.page.test_export import contents

LABELS = np.arange(600) % 3
FAIR, LOW = "The price I pay is fair", "I care most about low prices"


def scale(middles, seed=0, steps=AGREEMENT):
    found = np.rint(np.random.default_rng(seed).normal(np.take(middles, LABELS), 0.5))
    return np.take(steps, found.clip(0, len(steps) - 1).astype(int))


def descriptions(widget):
    page_side.rest(widget)
    return widget._descriptions["clusters"]


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 999), st.integers(3, 7))
def test_a_scale_is_told_by_one_step_or_the_two_at_an_end_and_truly(seed, n_steps):
    rng, steps = np.random.default_rng(seed), [f"step {each}" for each in "abcdefg"[:n_steps]]
    chances = rng.dirichlet(np.full(n_steps, 0.4), 3)[LABELS]
    codes = (rng.random((600, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    answers = pd.Series(pd.Categorical.from_codes(codes, steps, ordered=True))
    for row in describe({"q": answers}, LABELS).itertuples():
        form = r"q: ([\d.]+)% (.+), against ([\d.]+)% in the rest"
        own, told, rest = re.fullmatch(form, row.text).groups()
        told = told.split(" or ")
        assert len(told) == 1 or told in (steps[:2], steps[-2:])
        shares = 100 * answers.isin(told).groupby(row.cluster == LABELS).mean()
        assert [float(rest), float(own)] == pytest.approx(shares.tolist(), abs=0.51)
        assert float(own) > float(rest)


def test_a_segment_that_agrees_is_said_to_agree():
    own, rest = np.repeat(AGREEMENT, [5, 5, 15, 70, 5]), np.repeat(AGREEMENT, [5, 7, 10, 18, 60])
    found = describe({"trust": np.r_[own, rest]}, np.repeat([0, 1], 100))
    assert found["text"][0] == "trust: 70% Agree, against 18% in the rest"


def test_questions_give_no_name_until_they_have_labels():
    table = pd.DataFrame({FAIR: scale([4, 0, 2]), LOW: scale([0, 4, 2], 1)})
    assert SilhouetteInspector(table, LABELS).suggest_names() == {}
    plan = {FAIR: {"label": "fairness"}, LOW: {"label": "Low prices matter"}}
    names = SilhouetteInspector(table, LABELS, plan=plan).suggest_names()
    assert set(names[0].lower().split(" & ")) == {"high fairness", "low prices matter: disagree"}


def test_only_free_text_is_quoted():
    steps = ["Dissatisfied", "Neither satisfied nor dissatisfied", "Satisfied"]
    table = pd.DataFrame({"a": scale([1, 0, 2], 0, steps), "b": scale([1, 4, 2])})
    quotes = [e["typical"][0]["quote"] for e in descriptions(SilhouetteInspector(table, LABELS))]
    assert quotes == [""] * 3
    table["comment"] = [f"the parcel with number {at} came a day late" for at in range(600)]
    for each in descriptions(
        SilhouetteInspector(table, LABELS, ["a", "b"], hover=["a", "comment"])
    ):
        assert each["typical"][0]["quote"] == table["comment"][each["typical"][0]["row"]]


@pytest.mark.parametrize("middle", [0, 5])
def test_the_traits_are_the_same_under_any_names(middle):
    rng = np.random.default_rng(0)
    X = middle + 2 * rng.normal(size=(3, 24))[LABELS] + rng.normal(size=(600, 24))
    about = {"town": np.take(list("xyz"), LABELS), "old": (LABELS == 1) & (rng.random(600) < 0.5)}
    found = [
        describe(pd.DataFrame(X, columns=names), LABELS, about)["column"].map(
            dict(zip(names, range(24), strict=True))
        )
        for names in ([f"Topic {at + 1}" for at in range(24)], [*"abcdefghijklmnopqrstuvwz"])
    ]
    assert found[0].equals(found[1])
    assert found[0].count() >= 12


def test_a_page_says_that_it_leaves_traits_out(tmp_path):
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=600), "gene": 1.5 * LABELS})
    for given_table, is_withheld in ((table, True), (table[["x"]], False)):
        held = contents(SilhouetteInspector(given_table, LABELS, ["x"]).to_html(tmp_path / "a", {}))
        assert (b'"traits":[],"withheld":true' in held) == is_withheld


def test_the_reports_findings_are_the_cards():
    explorer = KSilExplorer(oracles.three_groups()[0], n_clusters=2, names={0: "The first"})
    report = explorer.report
    page_side.rest(explorer)
    shown = [each["text"] for each in explorer._descriptions["findings"]]
    assert any("gap inside" in text for text in shown)
    explorer.n_clusters = 3
    assert pickle.loads(pickle.dumps(report)).findings == report.findings == shown


def test_a_cluster_far_below_another_is_not_called_high():
    labels = np.repeat([0, 1, 2], [300, 250, 50])
    spend = np.random.default_rng(0).normal(np.take([100, 500, 5000], labels), 20)
    names = SilhouetteInspector(pd.DataFrame({"spend": spend}), labels).suggest_names()
    assert names == {0: "Low spend", 1: "Mid spend", 2: "High spend"}
