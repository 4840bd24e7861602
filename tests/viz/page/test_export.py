import base64
import re
import zlib

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ksil_core import Preparer
from ksil_viz import KSelector, KSilExplorer, MicroMacroLesson, SilhouetteInspector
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
    explorer.n_clusters = 40
    held = contents(explorer.to_html(tmp_path / "a.html", grid={}))
    assert re.search(rb'"n_clusters": ?3\b', held)
    assert not re.search(rb'"n_clusters": ?40', held)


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
    for hover, quoted in ((None, True), ([], False)):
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
    private = {"diagnosis": np.array(["flu", "gout", "mumps"])[segments], "debt": 7.0 * segments}
    for about, data in [(private, table), (None, table.assign(**private))]:
        for hover in (None, [], ["diagnosis", "debt"]):
            explorer = KSilExplorer(data, ["age", "spend"], about=about, hover=hover, n_init=1)
            assert "diagnosis" in set(explorer.descriptions["column"])
            held = contents(explorer.to_html(tmp_path / "a", title="Patients"))
            assert bool(re.search(rb"diagnosis|gout|debt", held)) == bool(hover)
            assert (b'"cells"' in held) == (hover != [])


@pytest.mark.parametrize(("hover", "held"), [(None, True), (["island"], True), ([], False)])
def test_hover_can_keep_the_colours_of_a_column_out(penguins, tmp_path, hover, held):
    explorer = KSilExplorer(penguins, MEASUREMENTS, color_by="island", hover=hover)
    assert (b"Torgersen" in contents(explorer.to_html(tmp_path / "a.html", {}))) == held


def test_by_default_the_explorers_main_controls_work_in_a_page(penguins):
    result, card = KSilExplorer(penguins).result, KSilExplorer.card
    grid = card.grid(result)
    assert {"n_clusters", "sensitivity", "alpha"} <= set(grid)
    for name, values in grid.items():
        assert [card.changed(result.settings, {name: v})[name] for v in values] == list(values)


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
