"""A reopened clustering is refitted from its centres, and every segment keeps its name."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ksil_core import load
from ksil_viz import KSilExplorer, SilhouetteInspector
from ksil_viz.addons.downloads import saved_of
from tests.viz import page_side

CENTERS = pd.DataFrame(
    {"orders": [20, 40, 20, 44], "basket": [50, 50, 150, 160], "days": [90, 30, 60, 100]},
    ["Lapsed", "Regular", "Big", "Best"],
)
SPREAD, STEP = np.array([2, 9, 6]), np.array([4, 12, 0])
NEXT_QUARTER = """
import sys, pandas as pd
from ksil_core import load
from ksil_viz import KSilExplorer
explorer = KSilExplorer(pd.read_pickle(sys.argv[1]), model=load(sys.argv[2]))
explorer.refit()
explorer.save(sys.argv[2])
"""


def quarter(number, sizes=(200, 150, 100, 50), centers=CENTERS, spread=SPREAD):
    """Give customers, a fifth of whom are new each quarter, and their true segments."""
    rng = np.random.default_rng(number)
    kinds = np.repeat(centers.index, sizes)
    ids = [
        f"{kind} {size // 5 * number + at}"
        for kind, size in zip(centers.index, sizes, strict=True)
        for at in range(size)
    ]
    values = rng.normal(centers.loc[kinds] + number * STEP, spread)
    table = pd.DataFrame(values, ids, centers.columns).sample(frac=1, random_state=number)
    return table, pd.Series(kinds, ids)[table.index]


def named(explorer, truth):
    explorer.names = truth.groupby(explorer.labels).agg(lambda each: each.mode()[0]).to_dict()
    return explorer


def colours(explorer):
    frames = explorer._result["frames"]
    return dict(zip(frames["names"], frames["colors"], strict=True))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    table, truth = quarter(0)
    explorer = named(KSilExplorer(table, n_clusters=4, scale="standard"), truth)
    return load(explorer.save(tmp_path_factory.mktemp("refit") / "segments.json"))


@pytest.mark.release
def test_every_name_stays_through_four_refits_each_in_a_new_process(saved, tmp_path):
    path, rows = saved.save(tmp_path / "segments.json"), tmp_path / "rows.pickle"
    sizes = [(150, 200, 80, 70), (100, 160, 90, 150), (70, 110, 130, 190), (50, 90, 210, 150)]
    for number, own in enumerate(sizes, 1):
        table, truth = quarter(number, own)
        table.to_pickle(rows)
        subprocess.run([sys.executable, "-c", NEXT_QUARTER, rows, path], check=True)
        later = load(path)
        assert (later.predict(table) == truth).mean() > 0.98
        assert later.names == saved.names
        assert later.preparation.scaling.columns == saved.preparation.scaling.columns
        assert not later.check(table).shifted.any()
    assert (saved.predict(table, strict=False) == truth).mean() < 0.8


def test_the_button_refits_and_changes_lists_the_rows_that_moved(saved):
    table, truth = quarter(2, (50, 100, 150, 200), spread=1.8 * SPREAD)
    explorer = KSilExplorer(table, model=saved)
    before, looks = explorer.labels, colours(explorer)
    assert explorer._refit["shows"] == "saved"
    assert explorer.changes.empty
    page_side.send(explorer, "refit")
    assert explorer._refit == {"shows": "refit", "warnings": []}
    assert (explorer.labels == truth).mean() > 0.98
    assert (explorer.names, colours(explorer)) == (saved.names, looks)
    moved = before != explorer.labels
    assert moved.any()
    assert explorer.changes.before.to_dict() == before[moved].to_dict()
    assert explorer.changes.after.to_dict() == explorer.labels[moved].to_dict()


def test_any_other_fit_is_compared_with_the_saved_clustering_and_refit_goes_back(saved):
    table, truth = quarter(1)
    explorer = KSilExplorer(table, model=saved, n_clusters=5)
    assert (explorer._baseline["kind"], explorer._refit["shows"]) == ("saved", "new")
    changes = explorer.changes
    assert 0 < len(changes) < 150
    assert changes.before.tolist() == saved.predict(table)[changes.index].tolist()
    explorer.refit()
    assert (explorer.n_clusters, explorer.names) == (4, saved.names)
    assert (explorer.labels == truth).mean() > 0.98


def test_the_moves_are_in_the_tables_units_in_python_and_in_the_profile(saved):
    explorer = KSilExplorer(quarter(2)[0], model=saved)
    moves = explorer.refit()
    assert set(moves) == set(CENTERS.index)
    assert (moves.sub(2 * STEP, axis=0).abs().div(SPREAD, axis=0) < 0.6).all(axis=None)
    assert explorer.profile.loc["basket", "Big"] == pytest.approx(174, abs=3)
    line = next(each for each in explorer._profile["lines"] if each["column"] == "basket")
    text = line["moves"][explorer._result["frames"]["names"].index("Big")]
    assert_allclose([float(each) for each in text.split(" → ")], [150, 174], atol=4)


def test_the_code_and_the_reopening_line_give_the_refit(saved):
    table = quarter(1)[0]
    explorer = KSilExplorer(table, model=saved, excluded=[3, 4])
    explorer.refit()
    explorer.sensitivity = 5
    explorer.split("Big", 2)
    code, given = explorer.to_code(), {"data": table, "model": saved, "KSilExplorer": KSilExplorer}
    assert "model.refit(data, sensitivity=5.0, excluded=[3, 4])" in code
    exec(code, given)
    reopened = eval(code.splitlines()[-1].removeprefix("# "), given | {"model": saved})
    for labels in (given["labels"], reopened.labels):
        assert labels.fillna("").tolist() == explorer.labels.fillna("").tolist()


def test_merges_and_splits_are_refitted_too(tmp_path):
    centers = pd.concat([CENTERS, CENTERS.loc[["Best"]].add([0, 0, 70]).set_axis(["Away"])])
    sizes = (150, 150, 100, 50, 50)
    (table, truth), (later, later_truth) = (quarter(each, sizes, centers) for each in (0, 2))
    first = KSilExplorer(table, n_clusters=4, scale="standard")
    first.split(first.labels["Best 0"], 2)
    merge = {"Lapsed": "Small", "Regular": "Small"}
    named(first, truth.replace(merge))
    explorer = KSilExplorer(later, model=load(first.save(tmp_path / "first.json")))
    moves = explorer.refit()
    assert (explorer.labels == later_truth.replace(merge)).mean() > 0.98
    assert_allclose(moves.loc["basket", ["Small", "Best", "Away"]], 24, atol=6)
    assert colours(explorer) == colours(first)
    assert len(explorer.changes) < 25
    again = load(explorer.save(tmp_path / "again.json"))
    assert len(again.splits) == 1
    assert again.predict(later).equals(explorer.labels)


def test_a_vanished_segment_is_told_and_keeps_its_name_centre_and_colour(saved):
    whole, (table, truth) = KSilExplorer(quarter(0)[0], model=saved), quarter(1, (200, 0, 100, 50))
    explorer = KSilExplorer(table, model=saved)
    with pytest.warns(UserWarning, match="'Regular' has vanished"):
        moves = explorer.refit()
    assert len(explorer._refit["warnings"]) == 1
    assert_allclose(moves["Regular"], 0, atol=1e-9)
    assert explorer.labels.tolist() == truth.tolist()
    assert colours(explorer).items() < colours(whole).items()
    back, truth = quarter(1)
    assert (explorer.model.refit(back).predict(back) == truth).mean() > 0.98


def test_a_segment_that_has_gone_far_is_told_and_keeps_its_name(saved):
    table, truth = quarter(0, centers=CENTERS.assign(days=[90, 30, 60, 170]))
    with pytest.warns(UserWarning, match="'Best' has moved so far") as told:
        later = saved.refit(table)
    assert len(told) == 1
    assert later.predict(table).tolist() == truth.tolist()


def test_a_name_is_kept_though_half_of_its_rows_change(tmp_path):
    rng = np.random.default_rng(0)
    truth = pd.Series(np.repeat(["Low", "High"], 200))
    old, new = (pd.DataFrame({"x": rng.normal(np.repeat(e, 200))}) for e in ([0, 10], [5.3, 15.3]))
    first = named(KSilExplorer(old, n_clusters=2), truth)
    explorer = KSilExplorer(new, model=load(first.save(tmp_path / "first.json")))
    with pytest.warns(UserWarning, match="no longer resembles"):
        explorer.refit()
    assert explorer.labels.tolist() == truth.tolist()


def test_the_same_rows_stay_where_they_are(saved):
    table = quarter(0)[0]
    assert_array_equal(saved.refit(table).predict(table), saved.predict(table))


def test_a_pipeline_and_directions_are_refitted_in_their_own_space(tmp_path):
    table, later = quarter(0)[0], quarter(1)[0]
    pipeline = make_pipeline(StandardScaler(), PCA(2), KMeans(4, random_state=0)).fit(table)
    for first in (SilhouetteInspector(table, pipeline), KSilExplorer(table, spherical=True)):
        saved = load(first.save(tmp_path / "first.json"))
        explorer = KSilExplorer(later, model=saved)
        assert explorer.refit().empty
        assert not np.allclose(explorer.model.centers, saved.centers)
        assert (explorer.labels == saved.predict(later)).mean() > 0.85
        assert len(explorer.profile) == 3


def test_texts_are_refitted_on_the_saved_words():
    rng, topics = np.random.default_rng(0), np.arange(240) % 3
    words = np.array([[f"{stem}{end}" for end in "bcdfgklm"] for stem in ("pa", "ri", "so")])
    texts = pd.DataFrame({"text": [" ".join(rng.choice(words[each], 6)) for each in topics]})
    first = KSilExplorer(texts[:120], features=["text"])
    saved = saved_of(first.card, first.result)
    later = saved.refit(texts[120:])
    assert later.preparation.is_text
    assert not np.allclose(later.centers, saved.centers)
    assert later.predict(texts[120:]).tolist() == first.labels.tolist()


def test_only_a_saved_clustering_can_be_refitted():
    with pytest.raises(ValueError, match=r"model=load\(path\)"):
        KSilExplorer(quarter(0)[0]).refit()
