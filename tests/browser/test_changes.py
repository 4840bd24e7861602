"""What the sliders do is on the card, live and in a saved page."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from ksil_viz import KSilExplorer
from tests.oracles import MEASUREMENTS

EXPLORER = "e = KSilExplorer(penguins, features, n_clusters=4); e"
OPACITIES = """async (marks) => {
    const seen = new Set();
    while (marks.getAnimations().length) {
        seen.add(getComputedStyle(marks).opacity);
        await new Promise(requestAnimationFrame);
    }
    return [...seen];
}"""


def marked(card, plot, since):
    return card.find(f'.ksil-{plot} [data-since="{since}"] .ksil-moved-edge')


def test_a_move_a_pin_and_the_way_back(lab):
    notebook = lab(EXPLORER)
    card = notebook.card()
    from_kmeans = notebook.value("e.changes.index.tolist()")
    card.find(".ksil-gain").click()
    notebook.until(f"e.selection == {from_kmeans}")
    expect(card.find(".ksil-changes tbody th")).to_have_text(list(map(str, from_kmeans)))

    card.button("Pin").click()
    card.drag(card.control("sensitivity"), (0.23, 0.5), (0.5, 0.5), (0.995, 0.5))
    notebook.until("e.sensitivity == 10")
    n_moved = notebook.value("len(e.changes)")
    expect(card.find(".ksil-last-move")).to_contain_text(f"Sensitivity 2 → 10 moved {n_moved} rows")
    expect(card.find(".ksil-against")).to_have_text(f"{n_moved} rows differ from the pin")
    expect(card.find(".ksil-gain")).to_have_count(2)
    for plot in ("scatter", "silhouette"):
        expect(marked(card, plot, "pin")).to_have_attribute("data-rows", str(n_moved))
    expect(card.find(".ksil-silhouette .ksil-pinned")).to_have_count(4)

    card.find(".ksil-changes .ksil-ribbon:not(.ksil-stayed)").first.dispatch_event("click")
    notebook.until("len(e.changes.loc[e.changes.index.isin(e.selection)]) == len(e.selection)")
    streams = "e.changes.loc[e.selection, ['before', 'after']].drop_duplicates()"
    assert notebook.value(f"len({streams})") == 1

    card.button("Back to pin").click()
    expect(card.find(".ksil-against")).to_have_text("No row differs from the pin")
    card.button("Unpin").click()
    expect(card.find(".ksil-against")).to_contain_text(f"{len(from_kmeans)} rows differ")


@pytest.mark.release
def test_the_tracks_lead_to_the_best_sensitivity(lab):
    notebook = lab(EXPLORER)
    card = notebook.card()
    card.find(".ksil-to-best").click()
    notebook.until("abs(e.model.score_ - e.sensitivity_curve.objective.max()) < 1e-9")
    expect(card.find(".ksil-track [data-stops]")).to_have_attribute("data-stops", "21")
    expect(card.find('[data-setting="alpha"] .ksil-track')).to_contain_text(
        f"iteration {notebook.value('e.iteration')}"
    )
    card.slide("sensitivity", 0.63)
    notebook.until("e.sensitivity == 6.5")
    card.button("Worst rows").click()
    worst = notebook.value("int(e.report.rows.silhouette.idxmin())")
    expect(card.find(".ksil-sheet:visible tbody th").first).to_have_text(str(worst))


@pytest.mark.release
def test_a_saved_page_compares_its_own_results(exported, penguins):
    explorer = KSilExplorer(penguins, MEASUREMENTS, n_clusters=3)
    grid = {"n_clusters": [4], "sensitivity": [0, 7], "alpha": [1]}
    card = exported(explorer, grid, reduced_motion="reduce")
    expect(card.find(".ksil-track [data-stops]")).to_have_attribute("data-stops", "3")
    card.control("n_clusters").press("ArrowRight")
    expect(card.find(".ksil-last-move")).to_contain_text("Clusters 3 → 4 moved")
    card.button("Pin").click()
    card.control("sensitivity").press("ArrowRight")
    explorer.n_clusters = 4
    explorer.pin()
    explorer.sensitivity = 7
    rows = explorer.changes.index.tolist()
    expect(card.find(".ksil-last-move")).to_contain_text(f"2 → 7 moved {len(rows)} rows")
    flashing = card.find('.ksil-scatter [data-since="move"]')
    assert set(flashing.evaluate(OPACITIES)) <= {"0", "1"}  # no fading, since motion is reduced
    card.find(".ksil-against button").click()
    expect(card.find(".ksil-changes tbody th")).to_have_text(list(map(str, rows)))
    card.control("alpha").press("ArrowRight")
    expect(card.find(".ksil-last-move")).to_have_text(
        "Objective macro → micro moved no row: the same iteration won."
    )
    card.button("Back to pin").click()
    expect(card.control("sensitivity")).to_have_value("2")
    expect(card.find(".ksil-against")).to_have_text("No row differs from the pin")


def test_a_saved_page_has_only_the_counts_of_pinned_labels(exported, penguins):
    explorer = KSilExplorer(penguins, MEASUREMENTS)
    explorer.pin(penguins["island"])
    card = exported(explorer, {})
    expect(card.find(".ksil-against")).to_have_text(re.compile(f"^{len(explorer.changes)} rows"))
    expect(marked(card, "scatter", "pin")).to_have_attribute("data-rows", "0")
    assert np.isin(explorer.changes["before"], penguins["island"]).all()
