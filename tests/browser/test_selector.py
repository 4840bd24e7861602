import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests import oracles


@pytest.mark.release
def test_a_sweep_fills_in_stays_alive_stops_and_takes_a_click(lab):
    notebook = lab(
        "s = KSelector(make_blobs(4000, centers=4, random_state=3)[0], num_samples=30); s"
    )
    card = notebook.card()
    note, verdict = card.find(".ksil-k-chart"), card.find(".ksil-verdict")
    card.button("Silhouette").click()
    expect(note).to_contain_text("of 30 subsamples")
    curve = card.find('[data-curve="composite"] .ksil-curve')
    expect(curve).not_to_have_attribute("d", curve.get_attribute("d"))

    card.slide("num_samples", 0.8)
    notebook.until("10 < s.num_samples < 30")
    expect(note).to_contain_text(f"of {notebook.value('s.num_samples')} subsamples")
    card.button("Stop").click()
    expect(card.button("Resume")).to_be_visible()
    assert notebook.value("s._status['next']") in ("", "picture")
    assert notebook.value("s._status['fraction']") < 0.9

    card.find('[data-k="6"]').click()
    notebook.until("s.n_clusters == s.model.n_clusters == s.labels.nunique() == 6")
    expect(card.find("[data-cluster]")).to_have_count(6)
    card.button("Resume").click()
    expect(verdict).to_contain_text("is best")
    expect(verdict).to_have_text(notebook.value("s.verdict"))
    expect(card.find('[data-from="9"]').first).to_be_attached()
    rows = card.find('[data-from="4"]').evaluate_all("all => all.map((each) => +each.dataset.rows)")
    assert sum(rows) == 4000


def test_every_control(lab):
    notebook = lab("s = KSelector(penguins, features, k_values=range(2, 5), num_samples=3); s")
    card = notebook.card()
    card.button("Elbow").click()
    expect(card.find(".ksil-k-chart")).to_contain_text("Elbow picks 2")
    card.button("Silhouette").click()
    card.control("k_values").last.fill("6")
    card.control("k_values").last.press("Enter")
    notebook.until("s.k_values == [2, 3, 4, 5, 6]")
    card.slide("sample_size", 0.99)
    notebook.until("(s.results['sample_fraction'] == 1).all() and s.sample_size != 'auto'")
    card.control("use_lcb").select_option(label="lower bound")
    card.control("random_state").click()
    notebook.until("s.use_lcb and s.random_state == 45")
    expect(card.control("sensitivity")).to_be_hidden()
    card.control("clusterer").select_option("k-sil")
    card.slide("sensitivity", 0.99)
    notebook.until("getattr(s.model, 'sensitivity', 0) == 10")
    expect(card.find(".ksil-verdict")).to_have_text(notebook.value("s.verdict"))


@pytest.mark.release
def test_typing_a_range_widening_it_and_never_seeing_another_settings_curves(lab):
    notebook = lab(
        "s = KSelector(make_blobs(2500, 6, centers=5, random_state=0)[0], k_values=[2, 3]); s"
    )
    card = notebook.card().finished()
    card.button("Silhouette").click()
    expect(card.find(".ksil-k-chart")).to_contain_text("grey band is what data without structure")
    expect(card.find(".ksil-verdict")).to_contain_text("range may be too short")
    card.button("Try up to k = 6").click()
    expect(card.find(".ksil-verdict")).to_contain_text("k = 5 is best")

    card.control("clusterer").select_option("agglomerative")
    card.button("Stop").click()
    expect(card.button("Resume")).to_be_visible()
    expect(card.find('[data-curve="baseline"]')).to_have_count(0)
    card.button("Elbow").click()
    expect(card.find("[data-curve]")).to_have_count(0)

    card.control("clusterer").select_option("k-means")
    card.control("k_values").first.click(click_count=3)
    for keys in ("1", "2", "Tab", "1", "5", "Tab"):
        notebook.page.keyboard.press(keys)
    notebook.until("s.k_values == [12, 13, 14, 15]")


@pytest.mark.release
def test_both_levels_are_read_and_a_split_with_its_names_reaches_another_process(lab, tmp_path):
    notebook = lab("table, groups = oracles.nested(2, 3)\ns = KSelector(table); s")
    card = notebook.card().finished()
    expect(card.find(".ksil-verdict")).to_contain_text("There are 2 groups, which divide into 6")
    expect(card.find(".ksil-k-chart")).to_contain_text("separate or distinct")
    expect(card.find(".ksil-k-chart")).not_to_contain_text("picks")
    card.button("Silhouette").click()
    expect(card.find(".ksil-k-chart")).to_contain_text("composite picks 2")
    expect(card.find("[data-advice]")).to_have_text(["separate", "recommended"])
    expect(card.find("[data-description]")).to_have_count(6)
    card.button("2 groups").click()
    expect(card.find("[data-description]")).to_have_count(2)

    notebook = lab("table, groups = oracles.nested(2, 3)\nw = KSilExplorer(table); w")
    card = notebook.card()
    card.find('[data-setting="n_clusters"]').get_by_role("button", name="auto").click()
    expect(card.control("n_clusters")).to_have_value("6")
    card.control("n_clusters").fill("2")
    expect(card.find("[data-description]")).to_have_count(2)
    card.find('[data-description="0"]').get_by_role("button", name="Split").click()
    expect(card.find('[data-edit="split"]')).to_contain_text("Split 0 into 2, 3 and 4")
    expect(card.find('[data-finding="inside"]')).to_contain_text("Cluster 1 has a gap inside")
    for label, name in zip("234", ("Ash", "Birch", "Cedar"), strict=True):
        field = card.find(f'[data-description="{label}"] textarea')
        field.fill(name)
        field.press("Enter")
        expect(card.find(f'[data-description="{name}"]')).to_be_visible()
    with notebook.page.expect_download() as download:
        card.button("Clustering").click()
    download.value.save_as(tmp_path / "saved.json")

    table, groups = oracles.nested(2, 3)
    table.to_csv(tmp_path / "rows.csv", index=False)
    script = (
        "import ksil_core, pandas;"
        "print(*ksil_core.load('saved.json').predict(pandas.read_csv('rows.csv')))"
    )
    names = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert names == notebook.value("w.labels.tolist()")
    assert set(names) == {"Ash", "Birch", "Cedar", "1"}
    assert len(set(zip(groups, names, strict=True))) == 6
