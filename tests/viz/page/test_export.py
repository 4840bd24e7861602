import base64
import re
import zlib

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.metrics import pairwise_distances
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ksil_core import Preparer
from ksil_viz import (
    KSelector,
    KSilExplorer,
    MicroMacroLesson,
    SilhouetteInspector,
    TrajectoryPlayer,
)
from ksil_viz.page import archive
from tests.oracles import MEASUREMENTS, customers, three_groups


def contents(path):
    packed = re.search(r'"([\w+/=]+)"\]\);\n</script>', path.read_text(encoding="utf-8"))[1]
    return zlib.decompress(base64.b64decode(packed))


def test_a_page_holds_only_the_columns_shown(penguins, tmp_path):
    frame = penguins.assign(keeper_email="private@example.org", fee=["7731"] * 200 + ["owed"] * 144)
    frame = frame.drop(columns="year")
    held = contents(SilhouetteInspector(frame, "species", hover=["island"]).to_html(tmp_path / "a"))
    assert b"Torgersen" in held
    assert not re.search(rb"private@|keeper_email|female|owed", held)


CARDS = {
    "explorer": lambda table, **more: KSilExplorer(table, n_init=1, excluded=[5], **more),
    "selector": lambda table, **more: KSelector(table, k_values=[3], num_samples=1, **more),
    "inspector": lambda table, **more: SilhouetteInspector(table, np.arange(90) % 3, **more),
    "lesson": lambda table, **more: MicroMacroLesson(table, np.arange(90) % 3, **more),
    "player": TrajectoryPlayer,
}
NUMBERS = 77_310_000 + 13 * np.arange(90)
INDEXES = {
    "text": pd.Index([f"secret{n}@example.org" for n in range(90)], name="secret_mail"),
    "numbers": pd.Index(NUMBERS),
    "range": pd.RangeIndex(77_310_000, 77_310_090, name="secret_number"),
    "levels": pd.MultiIndex.from_arrays([["secret"] * 90, NUMBERS], names=["site", "number"]),
}


@pytest.mark.parametrize(("card", "index"), [*zip(CARDS, [*INDEXES, "text"], strict=True)])
def test_by_default_a_page_holds_no_index_and_no_rows_value(card, index, tmp_path):
    table = three_groups(90)[0].set_axis(INDEXES[index])
    held = contents(CARDS[card](table).to_html(tmp_path / "a", {}))
    assert not re.search(rb"secret|(?<![\d.])7731\d{4}", held)
    for values in (NUMBERS[:1], *table.to_numpy()[:9]):
        assert not any(np.float64(value).tobytes() in held for value in values)


def test_findings_and_edits_call_rows_by_position_unless_hover_names_the_index(tmp_path):
    table, segments = customers(600)
    table.index = pd.Index([f"p{n}@example.org" for n in range(600)], name="mail")
    row = np.flatnonzero(table["age"] == 999)[0]
    for hover, called in ((["age"], "{}"), (["age", "mail"], "p{}@example.org")):
        card = SilhouetteInspector(table, segments, scale="balanced", hover=hover, excluded=[3])
        held = contents(card.to_html(tmp_path / "a", {})).decode(errors="replace")
        assert f"is 999 in row {called.format(row)}" in held
        assert f'Excluded 1 row: {called.format(3)}"' in held
        assert bool(re.search("example.org|mail", held)) == ("mail" in hover)
        assert card._scene["index"]["name"] == "mail"


def test_distances_whose_columns_repeat_the_index_are_refused(tmp_path):
    X, labels = three_groups(90)
    table = pd.DataFrame(pairwise_distances(X.to_numpy()), INDEXES["text"], INDEXES["text"])
    with pytest.raises(ValueError, match="give the index away"):
        SilhouetteInspector(table, labels, metric="precomputed").to_html(tmp_path / "a")
    card = SilhouetteInspector(table.to_numpy(), labels, metric="precomputed")
    assert card.to_html(tmp_path / "a").exists()


def test_hover_can_name_one_level_of_an_index(tmp_path):
    table = three_groups(90)[0].set_axis(INDEXES["levels"])
    held = contents(KSilExplorer(table, hover="number").to_html(tmp_path / "a", {}))
    assert (np.float64(NUMBERS[0]).tobytes() in held, b"secret" in held) == (True, False)


@pytest.mark.parametrize("card", ["explorer", "player"])
def test_an_axis_falls_back_unless_it_is_clustered_on_or_hovered(card, tmp_path):
    table = three_groups(90)[0].assign(salary=np.arange(90.0), debt=np.arange(90.0) % 7)
    for hover in (None, ["salary", "debt"]):
        widget = CARDS[card](table, features=[*"abc"], x="salary", y="b", hover=hover)
        held = contents(widget.to_html(tmp_path / "a", {"y": ["debt"]}))
        assert [name in held for name in (b"salary", b"debt")] == [bool(hover)] * 2
        assert (b'"title":"b"' in held, widget.x) == (True, "salary")


def test_an_axis_and_a_refusal_quote_no_write_in(tmp_path):
    table = three_groups(300)[0].assign(region=["North", "South"] * 150)
    table.loc[:29, "region"] = [f"{n} Example Road" for n in range(30)]
    table["note"] = [f"Ask Pat about order {n}" for n in range(300)]
    explorer = KSilExplorer(table, ["a", "region"], x="region")
    held = contents(explorer.to_html(tmp_path / "a", {"features": [["a", "note"]]}))
    assert re.search(rb'"levels":[^]]*"North","South"', held)
    assert b"These columns cannot be clustered" in held
    assert not re.search(rb"Example Road|Ask Pat", held)


@pytest.mark.parametrize("n_clusters", [1, 3])
def test_no_trait_gives_a_lone_rows_value_away(n_clusters, tmp_path):
    table, labels = three_groups(1500)
    labels %= n_clusters
    table.loc[0, "a"], labels[0] = 43_210, 3
    for hover in (None, ["a"]):
        card = SilhouetteInspector(table, labels, hover=hover)
        held = contents(card.to_html(tmp_path / "a", {}))
        assert bool(re.search(rb'"detail":"[^"]*43', held)) == bool(hover)
        assert (b'"withheld":true' in held) != bool(hover)


def test_each_rows_known_class_stays_out_unless_it_is_hovered(tmp_path):
    table, labels = three_groups(90)
    classes = np.random.default_rng(0).integers(3, size=90, dtype=np.int16)
    for hover in (None, ["illness"]):
        card = SilhouetteInspector(
            table.assign(illness=classes), labels, compare="illness", hover=hover
        )
        assert (classes.tobytes() in contents(card.to_html(tmp_path / "a", {}))) == bool(hover)


@pytest.mark.parametrize(
    ("make", "grid"),
    [(MicroMacroLesson, {"scenario": ["balanced"]}), (TrajectoryPlayer, {"scene": ["win"]})],
)
def test_made_up_points_keep_their_tooltips(make, grid, tmp_path):
    assert b'"columns":[{"name":"x"' in contents(make().to_html(tmp_path / "a", grid))


def test_exporting_leaves_the_widget_as_it_was(penguins, tmp_path):
    explorer = KSilExplorer(penguins, MEASUREMENTS)
    before = explorer.get_state()
    explorer.to_html(tmp_path / "a.html", grid={"n_clusters": [2, 5, 900], "scale": ["log"]})
    assert explorer.get_state() == before


def test_refusals_say_how_to_shrink_the_grid(penguins, tmp_path, monkeypatch):
    explorer, path = KSilExplorer(penguins, MEASUREMENTS), tmp_path / "a.html"
    with pytest.raises(ValueError, match=r"10,000 results.*Shrink the grid"):
        explorer.to_html(path, {"n_clusters": range(2, 102), "random_state": range(100)})
    with pytest.raises(ValueError, match="grid must map settings"):
        explorer.to_html(path, {"k": [2]})
    monkeypatch.setattr(archive, "MAX_BYTES", 20_000)
    with pytest.raises(ValueError, match=r"more than .* MB. Shrink the grid"):
        explorer.to_html(path)
    assert not path.exists()


def test_after_a_failed_change_the_page_holds_the_last_good_settings(penguins, tmp_path):
    explorer = KSilExplorer(penguins[:30], MEASUREMENTS, hover=[])
    explorer.n_clusters = 400
    held = contents(explorer.to_html(tmp_path / "a.html", grid={}))
    assert re.search(rb'"n_clusters": ?3\b', held)
    assert not re.search(rb'"n_clusters": ?400', held)


def test_each_result_has_its_own_notes(penguins, tmp_path):
    path = KSilExplorer(penguins, [*MEASUREMENTS, "sex"]).to_html(
        tmp_path / "a", {"missing": ["drop"]}
    )
    assert b"Filled 9 missing values" in contents(path)
    assert b"Dropped 11 of 344" in contents(path)


def test_a_scenario_in_the_grid_brings_its_slider_stops(tmp_path):
    path = MicroMacroLesson().to_html(tmp_path / "a.html", {"scenario": ["macro_misleads"]})
    assert re.search(rb'"outliers": ?\[3, ?0\]', contents(path))


def test_without_hover_no_finding_quotes_a_value(tmp_path):
    table, segments = customers(600)
    for hover, quoted in ((["age"], True), (None, False), ([], False)):
        inspector = SilhouetteInspector(table, segments, scale="balanced", hover=hover)
        assert (b"'age' is 999" in contents(inspector.to_html(tmp_path / "a"))) == quoted


def test_every_k_of_the_selectors_grid_is_stored_under_both_rules(tmp_path, monkeypatch):
    stored, add = [], archive.Archive.add

    def spy(self, part):
        stored.append(part)
        return add(self, part)

    monkeypatch.setattr(archive.Archive, "add", spy)
    noise = np.random.default_rng(9).normal(size=(200, 2))
    selector = KSelector(noise, k_values=range(3, 7), num_samples=3)
    selector.to_html(tmp_path / "page.html")
    results = [part for part in stored if isinstance(part, dict) and "frames" in part]
    assert [len(part["frames"]["colors"]) for part in results] == [3, 3, 4, 4, 5, 5, 6, 6]


def test_columns_that_are_not_clustered_on_are_described_only_if_hovered(tmp_path):
    table, segments = customers(300)
    private = {"ailment": np.array(["flu", "gout", "mumps"])[segments], "debt": 7.0 * segments}
    for about, data in [(private, table), (None, table.assign(**private))]:
        for hover in (None, [], ["ailment", "debt"]):
            explorer = KSilExplorer(data, ["age", "spend"], about=about, hover=hover, n_init=1)
            assert "ailment" in set(explorer.descriptions["column"])
            held = contents(explorer.to_html(tmp_path / "a", title="Patients"))
            assert bool(re.search(rb"ailment|gout|debt", held)) == bool(hover)
            assert (b'"cells"' in held) == bool(hover)


@pytest.mark.parametrize(("hover", "held"), [(None, False), (["island"], True), ([], False)])
def test_hover_can_keep_the_colours_of_a_column_out(penguins, tmp_path, hover, held):
    explorer = KSilExplorer(penguins, MEASUREMENTS, color_by="island", hover=hover)
    assert (b"Torgersen" in contents(explorer.to_html(tmp_path / "a.html", {}))) == held


def test_by_default_the_explorers_main_controls_work_in_a_page(penguins):
    result, card = KSilExplorer(penguins).result, KSilExplorer.card
    grid = card.grid(result)
    assert {"n_clusters", "sensitivity", "alpha"} <= set(grid)
    for name, values in grid.items():
        assert [card.apply_change(result.settings, {name: v})[name] for v in values] == list(values)


def picking(selector, remainder="drop"):
    return make_pipeline(make_column_transformer(selector, remainder=remainder), KMeans(3))


PICKING = {
    "by name": lambda _: picking((StandardScaler(), ["a", "b"])),
    "by position": lambda _: picking((StandardScaler(), [1, 2])),
    "by pattern": lambda _: picking((StandardScaler(), make_column_selector("^[ab]$"))),
    "by dropping": lambda _: picking(("drop", ["salary", "c"]), "passthrough"),
    "by a function": lambda _: make_pipeline(
        FunctionTransformer(lambda rows: rows[["a", "b"]].to_numpy()), KMeans(3)
    ),
    "by a Preparer": lambda _: make_pipeline(Preparer(["a", "b"]), KMeans(3)),
    "by its fit": lambda rows: make_pipeline(StandardScaler(), KMeans(3)).fit(rows[["a", "b"]]),
    "fitted": lambda rows: picking((StandardScaler(), ["a", "b"])).fit(rows),
    "the explorer's": lambda rows: KSilExplorer(rows, ["a", "b"]).model,
}


@pytest.mark.parametrize("kind", PICKING)
def test_a_column_that_the_model_does_not_read_stays_in_the_notebook(kind, tmp_path):
    table = three_groups(120)[0]
    table.insert(0, "salary", np.r_[[np.nan] * 9, 51_234.5 + 7 * np.arange(111)])
    model = PICKING[kind](table)
    widgets = [SilhouetteInspector(table, model)]
    if isinstance(model, Pipeline):
        widgets += [KSelector(table, k_values=[3], num_samples=1, clusterer=model)]
    for widget in widgets:
        assert (widget.features, widget.labels.count(), widget.error) == (["a", "b"], 120, "")
        held = contents(widget.to_html(tmp_path / "page.html", title="Staff"))
        assert b"Rows are compared on a and b" in held
        assert b"salary" not in held
        assert np.float64(51_234.5).tobytes() not in held


@pytest.mark.parametrize("features", [None, ["a", "b", "salary"]])
def test_a_column_with_a_weight_of_0_stays_in_the_notebook(features, tmp_path):
    table = three_groups(120)[0].rename(columns={"c": "salary"})
    explorer = KSilExplorer(table, features, column_weights={"a": 2, "salary": 0})
    assert "salary" in set(explorer.descriptions["column"])
    assert b"salary" not in contents(explorer.to_html(tmp_path / "page.html", title="Staff"))


def test_a_page_never_spoils_an_earlier_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    explorer, path = KSilExplorer(three_groups(60)[0]), tmp_path / "page.html"
    assert explorer.to_html("~/page.html", {}) == path
    path.write_text("earlier")
    with pytest.raises(UnicodeError):
        explorer.to_html(path, title="\ud800")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        explorer.to_html(path, {})
    with pytest.raises(FileNotFoundError, match="no folder"):  # before the grid is looked at
        explorer.to_html(tmp_path / "absent" / "page.html", {"k": [2]})
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]
