"""Edits in a real notebook: typed, saved, reloaded, restarted and restored."""

import json
from contextlib import suppress

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser import driver
from tests.browser.test_card_and_python import KERNEL, SLIDE
from tests.browser.test_deliverable import name
from tests.project.test_architecture import GUIDES

FIVE = """X, groups = make_blobs([200, 160, 130, 100, 70], centers=9 * np.eye(5), random_state={})
data = pd.DataFrame(X); e = KSilExplorer(data{}); e"""
STATE = "[e.edits, e.n_clusters, e.sensitivity, e.labels.fillna('').tolist()]"
HOLDS_FOCUS = "(root) => root !== document.activeElement && root.contains(document.activeElement)"
NO_STORAGE = """() => {
    const own = Object.getOwnPropertyDescriptor(window, "localStorage");
    const get = () => { throw new DOMException("Access is denied.", "SecurityError"); };
    Object.defineProperty(window, "localStorage", { get, configurable: true });
    return () => Object.defineProperty(window, "localStorage", own);
}"""


@pytest.mark.release
def test_edits_outlast_a_reload_and_a_restart(own_lab, server):
    notebook = own_lab(FIVE.format(3, ""))
    card = notebook.card()
    card.control("n_clusters").evaluate(SLIDE, [5])
    expect(card.find(".ksil-cluster")).to_have_count(5)
    name(card, 3, "Small")
    name(card, 4, "Small")
    card.button("Focus on 1").click()
    card.button("Exclude").click()
    expect(card.find(".ksil-cluster")).to_have_count(3)
    expect(card.button("Restore")).to_be_hidden()

    card.find('[data-description="0"] textarea').fill("Large")
    notebook.page.keyboard.press("Control+s")  # with no Enter first

    def saved():
        with suppress(nbformat.reader.NotJSONError):  # while the server is writing it
            outputs = nbformat.read(server.folder / notebook.path, 4).cells[0].outputs
            return outputs and outputs[-1].data["text/plain"]

    assert "'Large'" in driver.eventually(saved)

    notebook.reload()
    card = notebook.card()
    name(card, 1, "Middling")
    card.control("sensitivity").evaluate(SLIDE, [3])
    expect(card.find(".ksil-unfollowed")).to_contain_text("no longer follow this card")
    expect(card.finished().find(".ksil-unfollowed")).to_be_visible()
    before = notebook.value(STATE)
    assert set(before[-1]) == {"Large", "Middling", "Small", ""}

    notebook.page.evaluate(f"{KERNEL}.restart()")
    notebook.page.wait_for_function(driver.KERNEL_READY)
    notebook.command("notebook:run-all-cells")
    expect(notebook.page.get_by_text("This browser kept your 5 edits")).to_be_visible()
    card = notebook.card()
    assert notebook.value("[e.edits, e.n_clusters]") == [[], 3]
    card.control("n_clusters").evaluate(SLIDE, [2])  # which must not write over them
    card.button("Restore").click()
    expect(card.button("Restore")).to_be_hidden()
    assert notebook.value(STATE) == before
    expect(card.find(".ksil-unfollowed")).to_be_hidden()
    stored = notebook.page.evaluate("Object.entries(localStorage)")
    (kept,) = [json.loads(text) for key, text in stored if key.startswith("ksil-viz")]
    assert [each["edits"] for each in kept] == [before[0]]


def run_all(notebook):
    """Give the new card, once the page has heard what the cells did to it."""
    before = notebook.card().root.get_attribute("data-card")
    notebook.command("notebook:run-all-cells")
    expect(notebook.page.locator(f'[data-card="{before}"]')).to_have_count(0)
    card = notebook.card()
    expect(card.find(".ksil-edits li")).to_have_count(2)
    return card


@pytest.mark.release
def test_edits_by_mouse_outlast_ten_runs_and_a_restart_though_cells_edit_too(own_lab):
    # Each run has the rows in another order.
    cell = FIVE.format(7, ".sample(frac=1), n_clusters=5")
    notebook = own_lab(cell, "e.excluded = pd.Index([1]); e.names = {0: 'Cell'}")
    card = notebook.card()
    expect(card.find(".ksil-edits li")).to_have_count(2)
    name(card, 1, "Mouse")
    name(card, 2, "Keys")
    for _ in range(10):
        card = run_all(notebook)
        expect(card.find(".ksil-offers span")).to_contain_text(["kept your 4 edits"])
    name(card, 1, "Later")
    notebook.page.evaluate(f"{KERNEL}.restart()")
    notebook.page.wait_for_function(driver.KERNEL_READY)
    card = run_all(notebook)
    expect(card.find(".ksil-offers span")).to_contain_text(["your 3 edits", "your 4 edits"])
    card.button("Discard").first.click()
    card.button("Restore").click()
    expect(card.button("Restore")).to_be_hidden()
    assert notebook.value("e.names") == {"0": "Cell", "1": "Mouse", "2": "Keys"}
    assert notebook.value("e.labels.index[e.excluded].tolist()") == [1]


def test_typing_stays_with_its_cluster_and_keeps_the_keys(lab):
    notebook = lab(FIVE.format(4, ", n_clusters=5"))
    card, keys = notebook.card(), notebook.page.keyboard
    name(card, 0, "Both")
    notebook.page.evaluate(f"void {KERNEL}.requestExecute({{code: 'import time; time.sleep(1)'}})")
    card.find('[data-description="1"] textarea').fill("Both")
    card.find('[data-description="3"] textarea').click()
    keys.type("Fourth")
    expect(card.find(".ksil-cluster")).to_have_count(4)
    keys.press("Enter")
    notebook.until("e.names == {0: 'Both', 1: 'Both', 3: 'Fourth'}")

    field, source = card.find('[data-description="4"] textarea'), ".jp-Cell .cm-content"
    code = notebook.page.locator(source).first.text_content()
    field.click()
    keys.type("x")
    keys.press("Control+z")
    expect(field).to_have_value("")
    expect(notebook.page.locator(source).first).to_have_text(code)

    for label, count in [
        ("Suggest", 3),
        ("Undo", 2),
        ("Redo", 3),
        ("Take back: Named 3 “Fourth”", 2),
    ]:
        card.button(label).first.press("Enter")
        expect(card.find(".ksil-edits li")).to_have_count(count)
        assert card.root.evaluate(HOLDS_FOCUS), label
    card.button("Split").first.dblclick(delay=200)
    card.button("Focus on 3").click()
    card.button("Exclude").press("Enter")
    expect(card.find('[data-edit="exclude"]')).to_have_count(1)
    assert card.root.evaluate(HOLDS_FOCUS)
    assert notebook.value("str(e.edits).count('into')") == 1


def test_a_host_without_storage_still_works(lab):
    notebook = lab("")
    allow = notebook.page.evaluate_handle(NO_STORAGE)
    try:
        card = lab(FIVE.format(5, "")).card()
        name(card, 0, "A")
        assert notebook.value("e.names") == {"0": "A"}
        expect(card.find(".ksil-offers")).to_contain_text("storage is full or turned off")
    finally:
        allow.evaluate("(allow) => allow()")


def test_a_second_card_is_offered_nothing_of_a_live_one_and_discard_forgets(lab):
    notebook = lab(FIVE.format(6, ""))
    name(notebook.card(), 0, "A")
    notebook.command("notebook:insert-cell-below")
    notebook.page.locator(".jp-Cell .cm-content").last.fill("KSilExplorer(data)")
    notebook.command("notebook:run-cell")
    expect(notebook.card(1).button("Restore")).to_be_hidden()
    card = lab(FIVE.format(6, "")).card()
    card.button("Discard").click()
    expect(card.button("Restore")).to_be_hidden()
    expect(lab(FIVE.format(6, "")).card().button("Restore")).to_be_hidden()


@pytest.mark.release
def test_the_guides_panel_and_card_live_and_exported(lab, server, browser, watched):
    notebook = lab(GUIDES.rpartition("\ncutter\n")[0] + "\ncutter")
    card = notebook.card()
    card.control("height").evaluate(SLIDE, [10])
    notebook.rested("cutter")
    widths = notebook.value("cutter.result.extras['widths']")
    expect(card.find(".ksil-width")).to_have_count(len(widths))
    expect(card.find(".ksil-widths")).to_contain_text(f"{max(widths):.2f}")
    notebook.run("cutter.to_html('tree.html')")
    tab = watched(driver.Tab(browser))
    tab.page.goto((server.folder / "tree.html").as_uri())
    expect(tab.card().find(".ksil-width")).to_have_count(len(widths))
