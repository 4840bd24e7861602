"""Selecting by mouse and keyboard, and the notebook's own keys."""

from playwright.sync_api import expect

INSPECTOR = "i = SilhouetteInspector(penguins, 'island', features, scale='standard'); i"


def test_the_notebooks_shortcuts_work_in_a_card(lab):
    notebook = lab("runs = [1]; e = KSilExplorer(penguins)", "runs.append(1); e", "")
    for place in ('[name="sensitivity"]', ".ksil-silhouette", '[name="weighting"]'):
        runs = notebook.value("len(runs)")
        target = notebook.card().find(place)
        target.press("b")
        target.press("Shift+Enter")
        notebook.until(f"len(runs) == {runs + 1}")
    expect(notebook.page.locator(".jp-Cell")).to_have_count(3)


def test_a_range_by_keyboard_and_the_keys_after_clear(lab):
    notebook = lab(INSPECTOR)
    card, keyboard = notebook.card(), notebook.page.keyboard
    card.find(".ksil-silhouette").press("Home")
    for key in [*["Shift+ArrowDown"] * 9, "Enter"]:
        keyboard.press(key)
    assert notebook.value("len(i.selection)") == 10
    card.button("Clear").press("Enter")
    expect(card.find(".ksil-selection")).to_be_empty()
    assert card.root.evaluate("(root) => root.contains(document.activeElement)")


def test_brushes_add_and_a_box_left_of_zero_takes_the_negative_rows(lab):
    notebook = lab(INSPECTOR)
    card, keyboard = notebook.card(), notebook.page.keyboard
    plot, zero = (
        card.find(".ksil-silhouette"),
        card.find(".ksil-silhouette .ksil-zero").bounding_box(),
    )
    card.drag_through([(zero["x"] - 60, zero["y"]), (zero["x"] - 2, zero["y"] + zero["height"])])
    assert notebook.value("i.selection == np.flatnonzero(i.report.values < 0).tolist() != []")
    negative = notebook.value("i.selection")
    keyboard.down("Shift")
    card.drag(plot, (0.6, 0.02), (0.6, 0.2))
    keyboard.up("Shift")
    selection = notebook.value("i.selection")
    assert set(selection) > set(negative)

    scatter = card.find(".ksil-scatter")
    for place in ((0.15, 0.1), (0.4, 0.5)):
        notebook.page.mouse.click(*card.at(scatter, *place))
        notebook.page.mouse.dblclick(*card.at(scatter, *place))
    assert notebook.value("i.selection") == selection


def test_scattered_rows_tint_a_band_only_by_their_share(lab):
    notebook = lab(
        "i = SilhouetteInspector(*make_blobs([2435, 500], random_state=0)); i",
        "i.selection = np.flatnonzero(i.labels == 0)[::15]",
    )
    card = notebook.card()
    expect(card.find(".ksil-selection")).to_contain_text("163 rows")
    ink = card.find(".ksil-marked path").evaluate_all(
        "all => all.reduce((n, bar) => n + bar.getBBox().height * bar.getAttribute('opacity'), 0)"
    )
    assert 0.05 < ink / card.find(".ksil-band").first.bounding_box()["height"] < 0.15
