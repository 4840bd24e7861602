import numpy as np
from playwright.sync_api import expect
from sklearn.cluster import DBSCAN

from tests.browser.driver import Tab
from tests.oracles import HOSTILE, three_groups

COUNT_PENDING = """() => {
    const counts = [];
    const count = () => document.querySelector("[data-labeling]")
        && counts.push(document.querySelectorAll("[data-pending]").length);
    new MutationObserver(count).observe(document.body, { childList: true, subtree: true });
    return counts;
}"""


def test_from_a_finding_to_its_rows_in_python(lab):
    notebook = lab(
        "i = SilhouetteInspector(penguins, {'kind': 'species', 'place': 'island'}, features,"
        " scale='standard', compare='sex'); i"
    )
    card = notebook.card()
    sheet = card.find("[data-table]:visible").last
    card.find(".ksil-findings li", has_text="closer to another cluster").locator("button").click()
    notebook.until("len(i.selection) > 0")
    assert notebook.value("i.selection == np.flatnonzero(i.report.values < 0).tolist()")
    worst = notebook.value("i.selected_rows.silhouette.sort_values().index.astype(str).tolist()")
    expect(sheet.locator("tbody th")).to_have_text(worst)

    card.button("Neighbours").click()
    sheet.locator("tr", has=notebook.page.get_by_role("button", name="Chinstrap")).locator(
        "td button"
    ).first.click()
    notebook.until(
        "set(zip(i.selected_rows.cluster, i.selected_rows.neighbor)) == {('Chinstrap', 'Adelie')}"
    )
    card.button("Compare").click()
    expect(card.find(".ksil-agreement")).to_contain_text("V-measure")
    sheet.locator("td button").first.click()
    notebook.until(
        "set(zip(i.selected_rows.cluster, i.selected_rows.sex)) == {('Adelie', 'female')}"
    )
    card.button("Clusters").click()
    expect(card.find('[data-description="Gentoo"]')).to_contain_text("flipper_length_mm 216")

    card.button("Scores").click()
    card.button("rows").click()
    expect(sheet.locator("tbody th")).to_have_text(["Chinstrap", "Gentoo", "Adelie"])
    sheet.locator("tr", has_text="Gentoo").locator("td").last.click()
    notebook.until("i.cluster == 'Gentoo' and set(i.selected_rows.cluster) == {'Gentoo'}")
    assert notebook.value("len(i.selection)") == 123
    expect(card.find('[data-cluster="Adelie"] .ksil-band')).not_to_have_attribute("opacity", "1")
    card.find('[data-labeling="place"] th').click()
    expect(card.find('[data-cluster="Biscoe"]')).to_have_count(1)
    with card.redrawing():
        card.control("metric").select_option("cosine")
    expect(card.find(".ksil-silhouette")).to_contain_text("cosine")


def test_a_sweep_fills_in_and_two_labelings_give_the_rows_on_which_they_differ(lab):
    notebook = lab(
        "import time; from sklearn.cluster import DBSCAN\n"
        "class Slow(DBSCAN):\n"
        "    def fit(self, X, y=None, sample_weight=None):\n"
        "        time.sleep(0.1 * (len(X) == 600))  # longer than a step, so each fit is seen\n"
        "        return super().fit(X)\n"
        "table = oracles.three_groups()[0]\n"
        "i = SilhouetteInspector(table, candidates(Slow(), eps=[0.01, 0.6, 0.8, 1.5, 30])); i"
    )
    pending = notebook.page.evaluate_handle(COUNT_PENDING)
    card = notebook.card()
    expect(card.find("[data-labeling]").first).to_have_attribute("data-labeling", "eps=1.5")
    expect(card.find("[data-pending]")).to_have_count(0)
    counts = pending.json_value()
    assert counts == sorted(counts, reverse=True)
    assert len(set(counts)) >= 3
    expect(card.find("[data-labeling] th")).to_have_text(
        notebook.value("list('Slow ' + i.ranking.index)")
    )

    card.find('[data-labeling="eps=0.8"] th').click()
    notebook.until("i.labeling == 'eps=0.8'")
    expect(card.score("micro")).to_have_text(f"{notebook.value('i.report.micro'):.3f}")
    card.find(".ksil-last-move button").click()
    notebook.until("len(i.selection) > 0")
    noisy, whole = (DBSCAN(eps).fit_predict(three_groups()[0]) for eps in (0.8, 1.5))
    main_parts = [np.bincount(noisy[(whole == c) & (noisy >= 0)]).argmax() for c in range(3)]
    differing = np.flatnonzero(noisy != np.array([*main_parts, -1])[whole]).tolist()
    assert notebook.value("i.selected_rows.index.tolist()") == differing
    expect(card.find(".ksil-selection")).to_contain_text(f"{len(differing)} rows selected")


def test_markup_stays_text_in_the_card_the_repr_and_the_export(lab, server, browser, watched):
    notebook = lab(
        f"names = {HOSTILE!r}\n"
        "X, codes = make_blobs(30, 3, random_state=0, cluster_std=4)\n"
        "frame = pd.DataFrame(X, [f'{n}{at}' for at, n in enumerate(names * 10)], names)\n"
        "frame.index.name = 'key'\n"
        "i = SilhouetteInspector(frame, np.array(names)[codes], hover=['key', *names])\n"
        "i.to_html('markup.html'); i",
        "i.report",
    )
    report = notebook.page.locator(".jp-RenderedHTML table")
    for name in HOSTILE:
        expect(report).to_contain_text(name)
    exported = watched(Tab(browser))
    exported.page.goto((server.folder / "markup.html").as_uri())
    for tab in (notebook, exported):
        card = tab.card()
        for name in HOSTILE:
            expect(card.find(".ksil-clusters")).to_contain_text(name)
        for table in ("Scores", "Neighbours", "Worst rows"):
            card.button(table).click()
            for name in HOSTILE:
                expect(card.find(f'[data-table="{table}"]')).to_contain_text(name)
        card.find(".ksil-silhouette").press("Home")
        expect(card.find(".ksil-tooltip")).to_contain_text(HOSTILE[0])
        assert tab.page.locator('img[src="x"], mjx-container').count() == 0
