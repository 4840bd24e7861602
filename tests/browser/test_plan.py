"""A survey is put right by mouse, and what is downloaded labels rows alike everywhere."""

from playwright.sync_api import expect
from sklearn.metrics import adjusted_rand_score

from ksil_core import load
from tests import questionnaire
from tests.libraries.databases import connected, labels_in

OVERFLOWING = """(sheet) => [...sheet.querySelectorAll("select, input, li")].filter((each) =>
    each.getBoundingClientRect().right > sheet.getBoundingClientRect().right + 1).length"""


def test_a_scale_is_put_in_order_and_a_code_is_marked(lab):
    table, segments = questionnaire.answers()
    notebook = lab(
        "from tests import questionnaire\n"
        "e = KSilExplorer(questionnaire.answers()[0], layout={'width': '600px'}); e"
    )
    card = notebook.card()
    card.button("Read 0 as no answer").click()
    expect(card.find(".ksil-doubt")).to_be_hidden()
    card.button("Columns").click()
    expect(card.find('[data-column="rating a"]')).to_contain_text("0 → missing")

    card.find('[data-column="mood"]').get_by_role("button").click()
    card.control("kind").select_option("scale")
    steps = card.find(".ksil-column-editor li > span:first-child")
    expect(card.button("Move Grim up")).to_be_visible()
    order = steps.all_text_contents()
    for place, mood in enumerate(questionnaire.MOODS):
        for at in range(order.index(mood), place, -1):
            card.button(f"Move {mood} up").click()
            order[at - 1 : at + 1] = order[at], order[at - 1]
            expect(steps).to_have_text(order)
    assert card.find(".ksil-columns").evaluate(OVERFLOWING) == 0
    assert notebook.value("e.plan['mood']['order']") == questionnaire.MOODS

    with notebook.page.expect_download() as waiting:
        card.button("Clustering").click()
    saved, labels = load(waiting.value.path()), notebook.value("e.labels.tolist()")
    assert adjusted_rand_score(segments, labels) > 0.9
    with connected("duckdb") as connection:
        assert (
            saved.predict(table).tolist() == labels_in(connection, saved, table, "duckdb") == labels
        )
