"""The card, Python and the saved notebook agree, whatever happens between them."""

from contextlib import suppress

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser import driver
from tests.browser.conftest import PRELUDE
from tests.marks import release_only
from tests.oracles import MEASUREMENTS

CLOUD = "e = KSilExplorer(oracles.cloud(21_000)); e"
KERNEL = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
SLIDE = """async (slider, values) => {
    for (const value of values) {
        slider.value = value;
        slider.dispatchEvent(new Event("input", { bubbles: true }));
        await new Promise((resolve) => setTimeout(resolve, 5));
    }
    slider.dispatchEvent(new Event("change", { bubbles: true }));
}"""


@pytest.fixture(params=["one thread", release_only("subshells")])
def either_lab(request, lab, browser):
    if request.param == "one thread":
        yield lab
        return
    settings = {"apputils-extension/kernels-settings": {"commsOverSubshells": "perCommTarget"}}
    with driver.jupyter(settings=settings) as server:
        notebooks = []

        def open_notebook(cell):
            notebooks.append(driver.Notebook(browser, server, PRELUDE + cell))
            return notebooks[-1]

        yield open_notebook
        for notebook in notebooks:
            assert notebook.value("e._link.inbox._thread != __import__('threading').get_ident()")
            notebook.close()
            assert notebook.errors + notebook.outside == []


# anywidget gives up on a widget that takes two seconds to start.
DELAY_LINKING = """() => {
    const linked = ksilModules;
    const get = (_, digest) => new Promise((resolve) => setTimeout(resolve, 2500, linked[digest]));
    globalThis.ksilModules = new Proxy(linked, { get });
    return () => (globalThis.ksilModules = linked);
}"""


def test_python_reads_what_was_last_asked_for_and_the_work_can_be_stopped(either_lab):
    notebook = either_lab(CLOUD)
    card = notebook.card()
    slider = card.control("n_clusters")
    slider.evaluate(SLIDE, [4, 5, 6])
    assert notebook.value("int(e.labels.nunique())") == 6

    slider.evaluate(SLIDE, [4, 5])
    notebook.run("e.n_clusters = 8")
    expect(slider).to_have_value("8")
    expect(card.finished().find("[data-cluster]")).to_have_count(8)
    assert notebook.value("[e.n_clusters, e.model.n_clusters]") == [8, 8]
    expect(card.score("macro")).to_have_text(f"≈{notebook.value('e.report.macro'):.3f}")

    notebook.run("e.update(approximation=False, guard=False, n_clusters=12)")
    expect(card.find(".ksil-scatter")).to_contain_text("Preview on")
    card.button("Stop").click()
    expect(card.find(".ksil-activity")).to_contain_text("Stopped")
    expect(card.find(".ksil-silhouette")).to_contain_text("Preview")
    notebook.run("e.approximation = 'auto'")
    slider.evaluate(SLIDE, [2])
    expect(card.finished().find("[data-cluster]")).to_have_count(2)
    expect(card.find(".ksil-scatter")).to_contain_text("of 21,000 rows drawn")
    card.drag(card.find(".ksil-silhouette"), (0.5, 0.01), (0.5, 0.95))
    expect(card.find(".ksil-selection")).to_contain_text("21,000 rows selected")


def test_a_refused_k_goes_back(lab):
    notebook = lab("e = KSilExplorer([0, 1, 2, 5, 9] * 6, n_clusters=5); e")
    card = notebook.card()
    card.control("n_clusters").evaluate(SLIDE, [8])
    expect(card.find(".ksil-error").first).to_contain_text("n_clusters = 8 was not applied")
    expect(card.control("n_clusters")).to_have_value("5")
    assert notebook.value("[e.n_clusters, int(e.labels.nunique())]") == [5, 5]


@pytest.mark.release
def test_a_card_survives_a_slow_start(lab):
    notebook = lab("KSilExplorer(penguins)")
    notebook.card()
    restore = notebook.page.evaluate_handle(DELAY_LINKING)
    try:
        card = lab("KSilExplorer(penguins)").card()
    finally:
        restore.evaluate("(restore) => restore()")
    card.control("n_clusters").press("ArrowRight")
    expect(card.find("[data-cluster]")).to_have_count(4)


@pytest.mark.release
def test_the_saved_notebook_keeps_the_result_and_a_dead_card_says_so(own_lab, server):
    notebook = own_lab("data = penguins; e = KSilExplorer(data); e")
    card, still = notebook.card(), notebook.page.locator(".ksil-still")
    expect(still).to_be_hidden()
    line = f"KSilExplorer(data, features={MEASUREMENTS}, n_clusters=6)"
    card.control("n_clusters").evaluate(SLIDE, [6])
    expect(still).to_contain_text("n_clusters=6")
    card.control("n_clusters").press("Control+s")

    def saved():
        with suppress(nbformat.reader.NotJSONError):  # while the server is writing it
            outputs = nbformat.read(server.folder / notebook.path, 4).cells[0].outputs
            return outputs and outputs[-1].data

    assert driver.eventually(saved)["text/plain"] == line
    assert saved()["image/png"] == notebook.value("e._repr_mimebundle_()[0]['image/png']")

    notebook.page.evaluate(f"{KERNEL}.restart()")
    card.control("sensitivity").evaluate(SLIDE, [7])
    expect(card.find(".ksil-silence")).to_contain_text("run the cell again")
    expect(card.find(".ksil-panels").first).to_have_css("opacity", "0.4")

    notebook.reload()
    expect(still.locator("img")).to_be_visible()
    expect(still.locator("pre")).to_have_text(line)
    expect(notebook.page.get_by_text("model not found")).to_be_hidden()


@pytest.mark.release
def test_an_export_opens_as_the_card_was(lab, server, browser, watched):
    notebook = lab(
        "e = KSilExplorer(penguins, init_method='random', random_state=2); e",
        "i = SilhouetteInspector(penguins, 'species'); i",
    )
    explorer, inspector = notebook.card(0), notebook.card(1)
    inspector.button("Worst rows").click()
    explorer.slide("iteration", 0.01)
    explorer.find(".ksil-scatter").press("+")
    notebook.until("e.iteration == 0 < e.model.history_.best_iteration and 'zoom' in e._look")
    notebook.run("e.to_html('e.html', {}); i.to_html('i.html')")
    ticks = explorer.find(".ksil-scatter .ksil-tick").all_text_contents()
    tab = watched(driver.Tab(browser, width=round(explorer.root.bounding_box()["width"]) + 24))
    tab.page.goto((server.folder / "e.html").as_uri())
    expect(tab.card().find(".ksil-status")).to_contain_text("Iteration 0")
    expect(tab.card().find(".ksil-scatter .ksil-tick")).to_have_text(ticks)
    tab.page.goto((server.folder / "i.html").as_uri())
    expect(tab.card().button("Worst rows")).to_have_attribute("aria-pressed", "true")
