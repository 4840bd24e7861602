"""A report, a saved file and SQL hold no identifier, and no text that only one person wrote."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ksil_core import load, prepare
from ksil_viz import KSilExplorer
from tests import oracles, questionnaire
from tests.viz.page.test_export import contents

SECRETS = [
    "Ask Zebedee 0123 456789",
    "12 Zebedee Road",
    "zebedee@example.org",
    "Don't know (Zebedee)",
]
PLAN = {"day": {"kind": "cycle"}, "amount": {}, "when": {"role": "cluster"}}


def all_that_leaves(explorer, folder, with_sql=True):
    saved = explorer.save(folder / "saved.json")
    page = explorer.to_html(folder / "report.html", title="Report")
    query = load(saved).to_sql("rows") if with_sql else ""
    return b"".join([saved.read_bytes(), contents(page), query.encode()]).lower()


def every_kind(seed):
    table, segment = questionnaire.answers(240, seed)
    rng = np.random.default_rng(seed)
    return table.assign(
        numbered=np.take(
            ["1 - Never", "2", "3 - Sometimes", "4", "5 - Always"], table["rating a"] - 1
        ),
        owns=np.where(segment == 1, "Yes", "No"),
        day=np.take(["Mon", "Wed", "Sat"], segment),
        amount=rng.normal(segment).round(2),
        when=(pd.Timestamp("2024") + pd.to_timedelta(99 * segment, "D")).strftime("%Y-%m-%d"),
        comment=[f"it was about {each} item number {at}" for at, each in enumerate(table["mood"])],
    ).set_axis([f"zebedee{at}@example.org" for at in range(240)])


@settings(max_examples=4, phases=[Phase.generate], deadline=None)
@given(st.permutations(SECRETS), st.integers(1, 3), st.integers(0, 999))
def test_private_values_in_every_kind_of_column(tmp_path_factory, secrets, copies, seed):
    table, rng = every_kind(seed), np.random.default_rng(seed)
    plan = {name: dict(keys) for name, keys in PLAN.items()}
    for at, name in enumerate(table.columns[1:]):
        table[name] = table[name].astype(object)
        table.loc[rng.choice(table.index, copies, replace=False), name] = secrets[at % 4]
        if name in plan:  # these kinds take no write-in unless they are told
            plan[name]["missing"] = [secrets[at % 4]]
    table.loc[table.index[5], "heard"] = f"Email, {secrets[0]}"
    table["sorted"] = pd.Categorical(table["mood"], ordered=True)
    explorer = KSilExplorer(table, plan=plan, x="mood", y="heard", color_by="comment")
    kinds = {entry["kind"] for entry in explorer.plan.values() if entry["role"] == "cluster"}
    assert kinds >= {"number", "flag", "scale", "category", "ticks", "cycle", "date"}
    left = all_that_leaves(explorer, folder := tmp_path_factory.mktemp("out"))
    assert (b"zebedee" in left, b"chuffed" in left) == (False, True)
    assert load(folder / "saved.json").predict(table, strict=False).equals(explorer.labels)


@pytest.mark.parametrize("copies", [2, 12])
def test_copies_of_a_text_count_as_one(copies, tmp_path):
    topics = ["refund of my invoice", "parcel with the courier", "password for login"]
    texts = [f"about the {topics[at % 3]} item{at}" for at in range(300)]
    texts += ["Refund Zebedee on account GB29NWBK60161331"] * copies
    texts += ["My account GB29NWBK60161331 wants a refund"]
    left = all_that_leaves(KSilExplorer(pd.Series(texts, name="ticket")), tmp_path, False)
    assert (b"zebedee" in left, b"60161331" in left, b"refund" in left) == (False, False, True)


@pytest.mark.parametrize("name", ["mobile", "card", "uid", "UID", "customer_id_x", "n"])
@pytest.mark.parametrize("lowest", [5_000, 4_400_000_000, 4_000_000_000_000_000])
def test_identifiers_are_known_by_their_values(name, lowest):
    table, rng = oracles.three_groups()[0], np.random.default_rng(0)
    numbers = lowest + rng.choice(600 if lowest < 1e8 else 10**9, 600, replace=False)
    dataset = prepare(table.assign(**{name: numbers}))
    assert (dataset.columns, dataset.plan[name]["role"]) == ([*"abc"], "id")
