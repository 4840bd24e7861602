"""An analyst's way through the card by mouse, and the report on paper."""

import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import ksil_core
import ksil_viz as viz
from tests import oracles
from tests.browser.driver import Tab
from tests.viz.page.test_export import contents

# What sticks out of the paper, and what the plots show.
ON_PAPER = """(root, width) => {
    const shown = [...root.querySelectorAll("*")].filter((each) => each.checkVisibility());
    const right = (each) => each.getBoundingClientRect().right;
    return {
        outside: shown.filter((each) => right(each) > width + 1).map((each) => each.className),
        scrolling: shown.filter((each) => each.matches("div, td, th")
            && each.scrollWidth > each.clientWidth + 1).map((each) => each.textContent),
        controls: shown.filter((each) => each.matches("button, input, select")).length,
        sizes: [...root.querySelectorAll(".ksil-size .ksil-share + .ksil-hint")]
            .map((each) => each.textContent),
    };
}"""


def test_from_the_columns_to_a_row_and_the_three_files(lab, tmp_path):
    notebook = lab("shop = oracles.customers(600)[0]; e = KSilExplorer(shop); e")
    card, table = notebook.card(), oracles.customers(600)[0]
    expect(card.find(".ksil-grade")).to_have_text("clusters3separate, stable")

    card.button("Columns").click()
    top, first = notebook.value("e.importance.index[0]"), card.find(".ksil-columns tbody tr").first
    expect(first).to_have_attribute("data-column", top)
    first.get_by_role("combobox").select_option("0.5")
    notebook.until(f"e.column_weights == {{{top!r}: 0.5}}")
    expect(first).not_to_have_attribute("data-column", top)

    card.button("Profile").click()
    card.button("Copy").click()
    expect(card.button("Copied")).to_be_visible()
    pasted = pd.read_csv(
        io.StringIO(notebook.page.evaluate("navigator.clipboard.readText()")), sep="\t"
    )
    assert pasted["all rows"].tolist()[1:] == pytest.approx(
        notebook.value("list(e.profile['all rows'])"), 1e-5
    )

    card.control("statistic").select_option("total")
    notebook.until("e.statistic == 'total'")
    expect(card.find(".ksil-profile tbody td").nth(3)).to_have_text("100%")

    notebook.page.mouse.click(*card.at(card.find(".ksil-centroid").first, 0.5, 0.5))
    notebook.until("len(e.selection) == 1")
    row = notebook.value("e.selection[0]")
    expect(card.find(".ksil-why")).to_contain_text(f"CustomerKey {table['CustomerKey'][row]} is in")
    reason = notebook.value(f"e.explain({row}).index[0]")
    expect(card.find(".ksil-why tbody tr").first).to_contain_text(reason)
    card.button("Clear").click()
    expect(card.button("Profile")).to_have_attribute("aria-pressed", "true")
    card.find(".ksil-finder").fill(str(table["CustomerKey"][9]))
    card.find(".ksil-finder").press("Enter")
    notebook.until("e.selection == [9]")

    card.button("Report").click()
    card.find(".ksil-report-menu").get_by_label("channel").check()
    for label in ("Download report", "Labels", "Clustering"):
        with notebook.page.expect_download() as waiting:
            card.button(label).click()
        waiting.value.save_as(tmp_path / waiting.value.suggested_filename)
    labels = pd.read_csv(tmp_path / "labels.csv")["cluster"].tolist()
    assert labels == notebook.value("e.labels.tolist()")
    assert labels == ksil_core.load(tmp_path / "clustering.json").predict(table).tolist()
    held = contents(tmp_path / "report.html")
    assert (b"channel" in held, b"postcode" in held) == (True, False)


@pytest.mark.parametrize("width", [688, 710], ids=["A4", "Letter"])
def test_a_report_fits_on_paper_and_shows_the_result(browser, watched, tmp_path, width):
    survey = oracles.survey(400)[0].rename(
        columns=lambda name: f"{name} as asked {'at length ' * 9}"
    )
    explorer = viz.KSilExplorer(survey, n_clusters=9, init_method="random")
    assert explorer.iteration > 0
    explorer.suggest_names()
    explorer.update(iteration=0, cluster=1, selection=[1, 2])
    tab = watched(Tab(browser, offline=True))
    tab.page.goto(explorer.to_html(tmp_path / "a.html", title="Travel").as_uri())
    card = tab.card()
    expect(card.find("button, input, select")).to_have_count(0)
    assert not re.search("Python|hover|=\\S|micro|macro", card.root.inner_text())
    tab.page.set_viewport_size({"width": width, "height": 900})
    tab.page.emulate_media(media="print")
    assert card.root.evaluate(ON_PAPER, width) == {
        "outside": [],
        "scrolling": [],
        "controls": 0,
        "sizes": [f"n = {size}" for size in explorer.report.clusters["size"]],
    }
    lines = [name for name in explorer.profile.index if name.split(" = ")[0] in explorer.features]
    shown = card.find(".ksil-report .ksil-profile tbody tr:not(.ksil-battery)")
    expect(shown).to_have_count(2 * len(lines))


def test_long_names_that_differ_at_both_ends_stay_apart_in_a_plot(exported):
    X, labels = oracles.blobs(120, 2, 4)
    middle = " rating of the service that was given in the last year, by "
    names = [a + middle + b for a in ("2019", "2020") for b in ("web", "phone")]
    card = exported(viz.SilhouetteInspector(X, [names[each] for each in labels]), {})
    assert len(set(card.find("[data-cluster] .ksil-name").all_text_contents())) == 4
