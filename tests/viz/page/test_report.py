"""A report holds aggregates only, of the clustered columns and those that it is to describe."""

import json

import numpy as np
import pytest

from ksil_viz import KSilExplorer, MicroMacroLesson, SilhouetteInspector
from tests import oracles
from tests.viz.page.test_export import contents

TABLE, LABELS = oracles.three_groups(300)
TABLE = TABLE.assign(
    town=np.take(["Hill", "Dale", "Port"], LABELS), debt=7.0 * LABELS, key=10_001 + np.arange(300)
)


def report(widget, folder, **options):
    """The archive must be this one part, so it has no array of rows."""
    manifest = json.loads(contents(widget.to_html(folder / "a.html", **options))[4:])
    assert manifest["results"] == [{}]
    return manifest["state"]["_shell"]["report"]


def test_it_describes_the_columns_that_are_asked_for_and_no_row(tmp_path):
    found = report(SilhouetteInspector(TABLE, LABELS, [*"abc"]), tmp_path, describe=["town"])
    assert [each["size"] for each in found["segments"]] == np.bincount(LABELS).tolist()
    assert {line["column"] for line in found["profile"]["lines"]} == {*"abc", "town"}
    assert not any(each["description"]["typical"] for each in found["segments"])
    assert not [word for word in ("debt", "hover", "Python") if word in json.dumps(found)]


def test_with_a_grid_the_card_follows(tmp_path):
    widget = SilhouetteInspector(TABLE, LABELS, [*"abc"])
    held = contents(widget.to_html(tmp_path / "a.html", {"y": ["c"]}, title="Towns"))
    assert b'"segments"' in held
    assert b'"_scene"' in held


def test_it_marks_unstable_clusters_and_lists_the_largest_first(tmp_path):
    segments = report(KSilExplorer(TABLE, [*"abc"]), tmp_path, title="Groups")["segments"]
    assert [each["is_unstable"] for each in segments] == [False] * 3
    explorer = KSilExplorer(np.random.default_rng(0).normal(size=(300, 8)), n_clusters=2)
    explorer.n_clusters = 5
    segments = report(explorer, tmp_path, title="Noise")["segments"]
    assert [each["size"] for each in segments] == explorer.labels.value_counts().tolist()
    assert all(each["is_unstable"] for each in segments)


def test_groups_of_under_five_are_not_shown(tmp_path):
    labels = np.where(np.arange(300) < 4, 3, LABELS)
    widget = SilhouetteInspector(TABLE, labels, [*"abc"], names={3: "The four"})
    found = report(widget, tmp_path, describe=["debt"])
    assert [each["code"] for each in found["segments"]] == [0, 1, 2]
    assert {line["texts"][3] for line in found["profile"]["lines"]} == {"–"}
    assert "Not shown, for having under 5 rows: 1 cluster." in found["method"]


def test_edits_are_told_without_the_numbers_that_only_their_author_saw(tmp_path):
    widget = SilhouetteInspector(TABLE, LABELS, names={0: "Inland", 1: "Inland"}, excluded=[3])
    assert report(widget, tmp_path, title="Towns")["method"][-2:] == [
        "The author excluded 1 row.",
        "The author merged 2 clusters into 'Inland'.",
    ]


def test_what_cannot_be_described_is_refused(tmp_path):
    widget, path = SilhouetteInspector(TABLE, LABELS), tmp_path / "a.html"
    with pytest.raises(ValueError, match="Did you mean 'town'"):
        widget.to_html(path, describe=["twon"])
    with pytest.raises(ValueError, match="cannot hold 'key'"):
        widget.to_html(path, describe=["key"])
    with pytest.raises(TypeError, match="writes no report"):
        MicroMacroLesson().to_html(path, describe=["town"])
    assert not path.exists()


@pytest.mark.parametrize("statistic", ["mean", "total"])
def test_a_share_of_under_five_is_only_a_bound(tmp_path, statistic):
    labels, table = (
        np.arange(300) // 100,
        TABLE.assign(pet=["Cat"] * 102 + ["Dog"] * 196 + ["Eel"] * 2),
    )
    widget = SilhouetteInspector(table, labels, [*"abc"], statistic=statistic)
    lines = report(widget, tmp_path, describe="pet")["profile"]["lines"]
    pets = {line["level"]: line["texts"] for line in lines if line["column"] == "pet"}
    assert (set(pets), pets["Cat"][1:3]) == ({"Cat", "Dog"}, ["<5%", "0%"])
