import xml.etree.ElementTree as ET

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driver import eventually

EXPLORER = "e = KSilExplorer(penguins, features, n_clusters=5, init_method='random'); e"
COUNT_MESSAGES = """() => {
    window.sent = 0;
    const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) {
        if (this.url.includes(kernel.id)) window.sent++;
        return send.call(this, data);
    };
}"""


def assert_shows_pythons_scores(notebook, card, name="e"):
    for score in ("micro", "macro"):
        expect(card.score(score)).to_have_text(f"{notebook.value(f'{name}.report.{score}'):.3f}")


def test_every_control_by_mouse_and_one_by_keyboard(lab):
    notebook = lab(EXPLORER)
    card = notebook.card()
    card.button("More settings").click()
    moves = [
        (lambda: card.slide("n_clusters", 0.22), "e.model.n_clusters == 4"),
        (
            lambda: card.drag(card.control("sensitivity"), (0.2, 0.5), (1, 0.5)),
            "e.model.sensitivity == 10",
        ),
        (
            lambda: card.control("weighting").select_option("exponential"),
            "e.model.weighting != 'power'",
        ),
        (lambda: card.slide("alpha", 0.5), "e.model.silhouette_objective == 'convex'"),
        (lambda: card.control("silhouette_objective").select_option("micro"), "e.alpha == 1"),
        (
            lambda: card.control("init_method").select_option("k-means++"),
            "e.model.init_method != 'random'",
        ),
        (lambda: card.control("guard").click(), "not e.model.guard"),
        (lambda: card.control("init_method").select_option("auto"), "e.model.n_init == 'auto'"),
        (lambda: card.control("random_state").click(), "e.model.random_state == 43"),
        (
            lambda: card.control("scale").select_option("robust"),
            "e.dataset.scaling.method == 'robust'",
        ),
        (lambda: card.control("missing").select_option("impute"), "e.dataset.missing == 'impute'"),
        (lambda: card.control("spherical").click(), "type(e.model) is SphericalKSil"),
        (
            lambda: card.find('[name=features][value="year"]').click(),
            "len(e.dataset.features) == 5",
        ),
        (lambda: card.control("x").select_option("body_mass_g"), "e.x == 'body_mass_g'"),
        (lambda: card.control("y").select_option("year"), "e.y == 'year'"),
        (lambda: card.find('.ksil-k-chart [data-k="6"]').click(), "e.model.n_clusters == 6"),
        (lambda: card.control("n_clusters").press("ArrowRight"), "e.model.n_clusters == 7"),
    ]
    card.button("Columns").click()
    for move, effect in moves:
        with card.redrawing():
            move()
        notebook.until(f"{effect} and not e.error")
        assert_shows_pythons_scores(notebook, card)
    expect(card.find(".ksil-silhouette [data-cluster]")).to_have_count(7)
    expect(card.find(".ksil-scatter")).to_contain_text("body_mass_g")
    expect(card.find("[data-advice]")).to_have_count(1)

    card.control("approximation").select_option(label="centroid formula")
    expect(card.find(".ksil-caveats")).to_contain_text("centroid formula")
    card.control("sample_size").fill("100")
    card.control("sample_size").press("Enter")
    expect(card.root).to_contain_text("sample of 100 rows", use_inner_text=True)
    expect(card.score("macro")).to_have_text(f"≈{notebook.value('e.report.macro'):.3f}")
    card.control("color_by").select_option("weight")
    expect(card.find(".ksil-scatter")).to_contain_text("weight 0")
    card.control("n_clusters").press("b")
    expect(notebook.page.locator(".jp-Cell")).to_have_count(1)


@pytest.mark.release
def test_playback_hover_and_selection(lab):
    notebook = lab(EXPLORER)
    card, page = notebook.card(), notebook.page
    last, status = notebook.value("e.model.n_iter_ - 1"), card.find(".ksil-status")
    notebook.rested("e")
    drawn = card.drawn
    page.evaluate(COUNT_MESSAGES)
    seen = card.record(".ksil-status")
    card.button("Play").click()
    eventually(lambda: f"Iteration {last} last" in " ".join(seen()))
    expect(status).to_contain_text("best")
    assert page.evaluate("sent") == 0
    assert_shows_pythons_scores(notebook, card)
    expect(card.find(".ksil-away")).to_be_hidden()
    card.slide("iteration", 0.995)
    notebook.until(f"e.iteration == {last}")
    card.button("Step back").click()
    notebook.until(f"e.iteration == {last - 1}")
    card.slide("iteration", 0.01)
    start = notebook.value("e.model.history_.to_frame().macro[0]")
    expect(card.score("macro")).to_have_text(f"{start:.3f}")
    notebook.until("e.iteration == 0")
    expect(card.find(".ksil-away")).to_contain_text("not the result")
    card.button("Play").click()
    card.button("Pause").click()
    notebook.until("e.iteration >= 1")
    notebook.run("e.iteration = e.model.history_.best_iteration")
    assert_shows_pythons_scores(notebook, card)
    assert card.drawn == drawn

    band = card.find('.ksil-silhouette [data-cluster="1"] .ksil-band')
    page.mouse.move(*card.at(band, 0.3, 0.5))
    expect(card.find(".ksil-tooltip")).to_contain_text("cluster 1")
    expect(card.find(".ksil-tooltip")).to_contain_text("body_mass_g")
    expect(card.find(".ksil-scatter .ksil-cursor")).to_have_count(1)

    card.drag(band, (0.3, 0.5), (0.3, 1.02))
    notebook.until("len(e.selection) > 5")
    assert notebook.value("e.selected_rows.cluster.unique().tolist()") == [1]
    assert notebook.value(
        "bool(e.selected_rows.silhouette.max() < e.report.clusters['median'][1] + 0.02)"
    )

    card.drag(
        card.find(".ksil-scatter"),
        (0.02, 0.01),
        (0.02, 0.99),
        (0.99, 0.99),
        (0.99, 0.3),
        (0.99, 0.01),
    )
    notebook.until("len(e.selection) == 342")
    page.keyboard.press("Escape")
    notebook.until("e.selection == []")
    expect(card.find(".ksil-selection")).to_be_empty()
    card.find(".ksil-silhouette").press("End")
    card.find(".ksil-silhouette").press("Shift+ArrowUp")
    notebook.until("len(e.selection) == 2")
    notebook.run("e.selection = [0, 1, 2]")
    expect(card.find(".ksil-selection")).to_contain_text("3 rows selected")

    centroid = card.find('[data-centroid="0"] .ksil-centroid')
    home = centroid.get_attribute("d")
    for change in (
        card.button("Zoom out").click,
        lambda: card.find(".ksil-scatter").press("ArrowLeft"),
    ):
        card.find(".ksil-scatter").hover()
        change()
        expect(centroid).not_to_have_attribute("d", home)
        card.button("Show all").click()
        expect(centroid).to_have_attribute("d", home)


@pytest.mark.release
def test_a_bad_setting_a_reload_and_two_hundred_moves(own_lab):
    notebook = own_lab(EXPLORER)
    card = notebook.card()
    card.button("More settings").click()
    for value, message in (("2", "more rows than the 5 clusters"), ("-7", "share in (0, 1]")):
        card.control("sample_size").fill(value)
        card.control("sample_size").press("Enter")
        expect(card.find(".ksil-error").first).to_contain_text(message)
        assert_shows_pythons_scores(notebook, card)
    notebook.run("e.sample_size = 1.0; e.selection = [5]")
    expect(card.find(".ksil-error").first).to_be_hidden()

    notebook.reload()
    card = notebook.card()
    expect(card.find(".ksil-selection")).to_contain_text("1 row selected")
    card.control("sensitivity").evaluate("""async (slider) => {
        for (let move = 1; move <= 200; move++) {
            slider.value = ((move * 37) % 101) / 10;
            slider.dispatchEvent(new Event("input", { bubbles: true }));
            await new Promise((resolve) => setTimeout(resolve, 2));
        }
    }""")
    notebook.until(f"e.model.sensitivity == {(200 * 37) % 101 / 10}")
    expect(card.control("sensitivity")).to_have_value("2.7")
    assert_shows_pythons_scores(notebook, card)


@pytest.mark.release
def test_two_widgets_two_views_and_closing(lab):
    notebook = lab(EXPLORER, "e", "other = KSilExplorer(penguins, features); other")
    first, second, other = (notebook.card(n) for n in range(3))
    with second.redrawing():
        first.control("n_clusters").press("ArrowLeft")
    expect(second.find("[data-cluster]")).to_have_count(4)
    expect(second.control("n_clusters")).to_have_value("4")
    assert (other.drawn, other.find("[data-cluster]").count()) == (1, 3)
    notebook.run("e.close()")
    expect(notebook.page.locator(".ksil-widget")).to_have_count(1)
    with (other := notebook.card()).redrawing():
        other.slide("sensitivity", 0.9)


def test_a_customer_table_with_no_options(lab):
    notebook = lab("table, segments = oracles.customers(); e = KSilExplorer(table); e")
    card = notebook.card().finished()
    shown = card.find(".ksil-silhouette [data-size]").evaluate_all(
        "all => all.map((each) => +each.dataset.size)"
    )
    planted = notebook.value("np.bincount(segments[e.dataset.positions]).tolist()")
    assert sorted(shown) == pytest.approx(sorted(planted), rel=0.03)
    card.button("Columns").click()
    expect(card.find('[data-column="postcode"]')).to_contain_text("Left out as postcodes")
    card.control("x").select_option("spend")
    card.control("y").select_option("age")
    expect(card.find(".ksil-scatter")).to_contain_text("spend (log scale)")
    expect(card.find(".ksil-scatter .ksil-title").last).to_have_text("age")
    ticks = card.find(".ksil-scatter .ksil-tick").all_text_contents()
    assert {"100", "1000", "60"} <= set(ticks)
    assert not [tick for tick in ticks if tick.startswith("−")]
    card.root.get_by_role("checkbox", name="signup_year").click()
    notebook.until("'signup_year' in e.dataset.features")


def test_saving_the_figure_and_copying_the_code(lab):
    notebook = lab(EXPLORER)
    card, files = notebook.card(), {}
    for kind in ("SVG", "PNG"):
        with notebook.page.expect_download() as download:
            card.button(kind).click()
        files[kind] = download.value.path()
    drawing = ET.parse(files["SVG"]).getroot()
    assert {"PC 1, 69% of variance", card.score("micro").inner_text()} <= set(drawing.itertext())
    assert "n_clusters=5 · sensitivity=2" in " ".join(drawing.itertext())
    with Image.open(files["PNG"]) as image:
        assert image.width == 2 * int(drawing.get("width"))
    card.button("Copy code").click()
    expect(card.button("Copied")).to_be_visible()
    assert notebook.page.evaluate("navigator.clipboard.readText()") == notebook.value("e.to_code()")
    assert "'body_mass_g'], n_clusters=5," in notebook.value("e.to_code()")
