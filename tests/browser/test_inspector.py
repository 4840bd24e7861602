from playwright.sync_api import expect

from tests.oracles import HOSTILE


def test_from_a_finding_to_its_rows_in_python(lab):
    notebook = lab(
        "i = SilhouetteInspector(penguins, {'kind': 'species', 'place': 'island'}, features,"
        " scale='standard', compare='sex'); i"
    )
    card = notebook.card()
    card.find(".ksil-findings button", has_text="closer to another cluster").click()
    notebook.until("len(i.selection) > 0")
    assert notebook.value("i.selection == np.flatnonzero(i.report.values < 0).tolist()")
    worst = notebook.value("i.selected_rows.silhouette.sort_values().index.astype(str).tolist()")
    expect(card.find(".ksil-sheet tbody th")).to_have_text(worst)

    card.button("Neighbours").click()
    card.find(".ksil-sheet tr", has=notebook.page.get_by_role("button", name="Chinstrap")).locator(
        "td button"
    ).first.click()
    notebook.until(
        "set(zip(i.selected_rows.cluster, i.selected_rows.neighbor)) == {('Chinstrap', 'Adelie')}"
    )
    card.button("Compare").click()
    expect(card.find(".ksil-agreement")).to_contain_text("V-measure")
    card.find(".ksil-sheet td button").first.click()
    notebook.until(
        "set(zip(i.selected_rows.cluster, i.selected_rows.sex)) == {('Adelie', 'female')}"
    )
    card.button("Profiles").click()
    expect(card.find(".ksil-sheet")).to_contain_text("5076")

    card.button("Clusters").click()
    card.button("rows").click()
    expect(card.find(".ksil-sheet tbody th")).to_have_text(["Chinstrap", "Gentoo", "Adelie"])
    card.find(".ksil-sheet tr", has_text="Gentoo").locator("td").last.click()
    notebook.until("i.cluster == 'Gentoo' and set(i.selected_rows.cluster) == {'Gentoo'}")
    assert notebook.value("len(i.selection)") == 123
    expect(card.find('[data-cluster="Adelie"] .ksil-band')).not_to_have_attribute("opacity", "1")
    card.find(".ksil-labelings button", has_text="place").click()
    expect(card.find('[data-cluster="Biscoe"]')).to_have_count(1)
    with card.redrawing():
        card.control("metric").select_option("cosine")
    expect(card.find(".ksil-silhouette")).to_contain_text("cosine")


def test_markup_stays_text_in_the_card_the_repr_and_the_export(own_lab, server):
    notebook = own_lab(
        f"names = {HOSTILE!r}\n"
        "X, codes = make_blobs(30, 3, random_state=0, cluster_std=4)\n"
        "frame = pd.DataFrame(X, [f'{n}{at}' for at, n in enumerate(names * 10)], names)\n"
        "i = SilhouetteInspector(frame, np.array(names)[codes]); i.to_html('markup.html'); i",
        "i.report",
    )
    report = notebook.page.locator(".jp-RenderedHTML table")
    for name in HOSTILE:
        expect(report).to_contain_text(name)
    for _ in ("live", "exported"):
        card = notebook.card()
        for table in ("Clusters", "Neighbours", "Profiles", "Worst rows"):
            card.button(table).click()
            for name in HOSTILE:
                expect(card.find(f'[data-table="{table}"]')).to_contain_text(name)
        card.find(".ksil-silhouette").press("Home")
        expect(card.find(".ksil-tooltip")).to_contain_text(HOSTILE[0])
        assert notebook.page.locator('img[src="x"], mjx-container').count() == 0
        notebook.page.goto((server.folder / "markup.html").as_uri())
