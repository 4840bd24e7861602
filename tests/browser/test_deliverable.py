"""From a raw table to named clusters that label new rows, and to a report."""

import json
import subprocess
import sys

from playwright.sync_api import expect

from tests.browser.driver import Tab
from tests.oracles import HOSTILE

TOMORROW = """import json, pandas as pd, ksil_core
saved, rows = ksil_core.load("segments.json"), pd.read_csv("customers.csv")
ways = [rows, rows[rows.columns[::-1]], rows.iloc[[5]]]
print(json.dumps([saved.predict(each).astype(object).fillna("").tolist() for each in ways]))
"""


def name(card, cluster, text):
    card.find(f'[data-description="{cluster}"] textarea').click()
    card.page.keyboard.press("Control+a")
    card.page.keyboard.type(text)
    card.page.keyboard.press("Enter")
    expect(card.find(f'[data-description="{cluster}"]')).to_have_count(0)


def test_read_exclude_name_merge_undo_and_predict_in_a_new_process(lab, server):
    notebook = lab(
        "table = oracles.three_groups()[0].set_axis(['age', 'visits', 'spend'], axis=1) + 20\n"
        "table.loc[7, 'age'], table.loc[9, ['visits', 'spend']] = 9999, None\n"
        "table.to_csv('customers.csv', index=False); e = KSilExplorer(table); e"
    )
    card = notebook.card()
    cards = card.find(".ksil-cluster")
    firsts = notebook.value("e.descriptions.groupby('cluster').text.first().to_dict()")
    for cluster, text in firsts.items():
        expect(card.find(f'[data-description="{cluster}"] li').first).to_have_text(
            text.removesuffix(" in the rest")
        )

    card.find('[data-finding="far"]').get_by_role("button", name="Exclude them").press("Enter")
    expect(card.find(".ksil-edits li")).to_have_count(1)
    assert notebook.value("[list(e.excluded), np.flatnonzero(e.labels.isna()).tolist()]") == [
        [7],
        [7, 9],
    ]
    for cluster, text in enumerate(["Savers", "Regulars", "Big spenders"]):
        name(card, cluster, text)
    named = notebook.value("e.labels.astype(object).fillna('').tolist()")
    macro = card.score("macro").text_content()

    name(card, "Regulars", "Savers")
    expect(cards).to_have_count(2)
    expect(card.score("macro")).not_to_have_text(macro)
    assert notebook.value("e.labels.value_counts().to_dict()") == {
        "Savers": named.count("Savers") + named.count("Regulars"),
        "Big spenders": named.count("Big spenders"),
    }
    card.button("Undo").press("Enter")
    expect(cards).to_have_count(3)
    expect(card.score("macro")).to_have_text(macro)
    expect(card.find('[data-description="Regulars"]')).to_contain_text(
        f"{named.count('Regulars')} rows"
    )

    notebook.run("e.save('segments.json')")
    printed = subprocess.check_output([sys.executable, "-c", TOMORROW], cwd=server.folder)
    whole, reordered, alone = json.loads(printed)
    assert whole == reordered
    assert whole[:7] + whole[8:] == named[:7] + named[8:]
    assert alone == [named[5]]


def test_names_titles_and_notes_stay_text_in_the_card_and_the_report(lab, server, browser, watched):
    texts = [*HOSTILE, "=1+1"]
    notebook = lab("e = KSilExplorer(penguins, n_clusters=4, hover=features); e")
    card = notebook.card()
    for cluster, text in enumerate(texts):
        name(card, cluster, text)
    assert notebook.value("sorted(e.labels.dropna().unique())") == sorted(texts)
    notebook.rested("e")
    everything = " ".join(texts)
    notebook.run(f"e.to_html('report.html', title={everything!r}, notes={everything!r})")
    assert notebook.page.locator('img[src="x"], mjx-container').count() == 0

    tab = watched(Tab(browser))
    tab.page.goto((server.folder / "report.html").as_uri())
    report = tab.card().find(".ksil-report")
    assert tab.page.title() == everything
    expect(report.locator("h1, .ksil-foreword")).to_have_text([everything] * 2)
    assert sorted(report.locator("h3").all_text_contents()) == sorted(texts)
    expect(report.locator(".ksil-appendix table:has-text('Typical rows')")).to_have_count(4)
    assert tab.page.locator('img[src="x"]').count() == 0


def test_a_survey_with_no_options_shows_its_segments_and_places_its_respondents(lab):
    notebook = lab("survey, segments = oracles.survey()\nwidget = KSilExplorer(survey)\nwidget")
    card = notebook.card().finished()
    traits = ["% Agree or Strongly agree", "takes_the_train: ", "cycles: "]
    for at, trait in enumerate(traits):
        expect(card.find(".ksil-cluster").nth(at)).to_contain_text(trait)
    card.button("Columns").click()
    reasons = {
        "respondent_id": "identifier",
        "weight": "likely sampling weights",
        "favourite_colour": "unrelated",
    }
    for column, why in reasons.items():
        expect(card.find(f'.ksil-columns [data-column="{column}"]')).to_contain_text(why)
    notebook.run(
        "from sklearn.metrics import adjusted_rand_score\n"
        "placed, answers = widget.labels.notna(), survey[widget.features]\n"
        "answered = answers.notna() & ~answers.isin(['Prefer not to say', 9, -1])"
    )
    assert notebook.value("placed.equals(answered.mean(axis=1) >= 0.5)")
    assert notebook.value("adjusted_rand_score(segments[placed], widget.labels[placed])") > 0.95
    with card.redrawing():
        card.control("x").select_option("lives_in")
    expect(card.find(".ksil-scatter")).to_contain_text("Suburb")


def test_a_merge_without_a_name_has_the_title_that_other_cards_call_it_by(lab):
    card = lab("e = KSilExplorer(oracles.three_groups()[0]); e").card()
    name(card, 0, "Cluster 2")
    expect(card.find('[data-description="2"] textarea')).to_have_value("Cluster 2")
    card.button("Focus on 1").click()
    expect(card.find('[data-description="1"] .ksil-nearest')).to_contain_text("Cluster 2")
