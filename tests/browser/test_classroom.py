import itertools
import re

import pytest
from playwright.sync_api import expect

import ksil_viz as viz
from ksil_viz.lessons.course import COURSE
from tests.browser.driver import Tab, eventually
from tests.browser.test_phone_and_firefox import PHONE


def test_the_lesson(lab):
    notebook = lab("lesson = MicroMacroLesson(scenario='micro_misleads'); lesson")
    card = notebook.card()
    card.button("Macro").press("Enter")
    card.button("Reveal").press("Enter")
    expect(card.find(".ksil-mark")).to_contain_text("Right")
    expect(card.find(".ksil-answer")).to_have_text(
        notebook.value("lesson.scenarios[lesson.scenario]['answer']")
    )

    card.button("Every cluster counts equally").click()
    notebook.page.wait_for_function("""() => {
        const heights = [...document.querySelectorAll(".ksil-band")].map((b) => b.getBBox().height);
        return Math.max(...heights) - Math.min(...heights) < 0.3;
    }""")
    expect(card.find(".ksil-level")).to_have_attribute(
        "x1", card.find(".ksil-rule.ksil-macro").get_attribute("x1")
    )

    for name, share, value in (("imbalance", 0.01, 1), ("overlap", 0.01, 0), ("outliers", 0.99, 8)):
        card.slide(name, share)
        notebook.until(f"lesson.{name} == {value}")
        expect(card.score("macro")).to_have_text(f"{notebook.value('lesson.report.macro'):.3f}")
    expect(card.find('.ksil-sum[data-score="micro"]')).to_contain_text("/ 98")
    card.control("scenario").select_option("different_k")
    expect(card.find(".ksil-question")).to_contain_text("the same k?")
    card.button("Reveal").click()
    expect(card.find(".ksil-k-chart")).to_contain_text("macro: best k = 2")
    expect(card.find(".ksil-k-chart")).to_contain_text("micro: best k = 3")

    notebook.page.mouse.click(*card.at(card.find(".ksil-scatter .ksil-name").first, 0.5, 1.2))
    notebook.until("len(lesson.selection) == 1")
    a, value = notebook.value("lesson.selected_rows[['a', 'silhouette']].iloc[0].tolist()")
    assert float(card.find(".ksil-working b").first.text_content()[4:]) == pytest.approx(a, 0.005)
    expect(card.find(".ksil-working")).to_contain_text(f"= {value:.2f}")
    expect(card.find("[data-ring]")).to_have_count(2)


def test_the_player(lab):
    notebook = lab(
        "p = TrajectoryPlayer(make_elongated(2.5)[0]); start = p.model.history_.centers[0]; p"
    )
    card = notebook.card()
    left, right = (card.find('[data-centroid="0"] .ksil-centroid').nth(side) for side in (0, 1))
    x, y = card.at(left, 0.5, 0.5)
    card.drag_through([(x, y), (x + 60, y - 40)])
    notebook.page.wait_for_function(
        "([mark, x]) => "
        "Math.abs(document.querySelector(mark).getBoundingClientRect().x + 7 - x) < 2",
        arg=['[data-centroid="0"] .ksil-centroid', x + 60],
    )
    expect(right).to_have_attribute("d", left.get_attribute("d"))
    for side in ("p.model", "p.kmeans"):
        moved = notebook.value(f"({side}.history_.centers[0] > start).tolist()")
        assert moved == [[True, True], [False, False], [False, False]]

    for phase in ("2 Score", "3 Weigh", "4 Move", "1 Assign"):
        card.button("Step forward").click()
        expect(card.button(phase)).to_have_attribute("aria-pressed", "true")
    notebook.until("p.iteration == 1")
    for side, model in (("k-means", "p.kmeans"), ("K-Sil", "p.model")):
        objective = notebook.value(f"{model}.history_.to_frame().objective[1]")
        expect(card.find(f'[data-side="{side}"] b')).to_have_text(f"{objective:.3f}")
    curve = card.find(".ksil-weights .ksil-trail").first
    before = curve.get_attribute("d")
    card.control("weighting").select_option("exponential")
    expect(curve).not_to_have_attribute("d", before)
    card.slide("iteration", 0.995)
    expect(card.find('[data-side="K-Sil"]')).to_contain_text("last")


def test_the_player_ends_on_the_result(lab):
    notebook = lab("p = TrajectoryPlayer(penguins, n_clusters=4, random_state=46); p")
    card = notebook.card()
    best = notebook.value("p.model.history_.best_iteration")
    assert best < notebook.value("p.model.n_iter_ - 1")
    card.control("iteration").fill(str(int(card.control("iteration").get_attribute("max")) - 1))
    notebook.until(f"p.iteration > {best}")
    expect(card.find(".ksil-away")).to_be_visible()
    card.button("Play").click()
    expect(card.find(".ksil-banner")).to_contain_text("The result")
    notebook.until(f"p.iteration == {best}")
    for side, model in (("k-means", "p.kmeans"), ("K-Sil", "p.model")):
        expect(card.find(f'[data-side="{side}"] b')).to_have_text(
            f"{notebook.value(f'{model}.score_'):.3f}"
        )


def test_the_players_captions_follow_what_is_shown(lab):
    notebook = lab("p = TrajectoryPlayer(sensitivity=0); p")
    card = notebook.card()
    card.button("3 Weigh").click()
    expect(card.find(".ksil-banner")).to_contain_text("every row weighs the same")
    expect(card.control("iteration")).to_have_value("2")
    notebook.until("p._look.get('step') == 2")
    left, right = card.find("canvas").evaluate_all("(all) => all.map((each) => each.toDataURL())")
    assert left == right

    notebook.run("p.update(sensitivity=4, init_method=[[-5, 10], [0, 0], [90, 90]])")
    card.button("1 Assign").click()
    expect(card.find(".ksil-banner")).to_contain_text("wins no row")

    notebook.run("p.scene = 'win'; p.iteration = p.model.history_.best_iteration")
    expect(card.find(".ksil-status")).to_have_text("Iteration 4")
    seen = card.record(".ksil-status")
    card.button("Play").click()
    eventually(seen)
    assert "Iteration 0" not in seen()


@pytest.mark.release
def test_a_student_goes_through_the_hand_out_by_next(browser, watched, tmp_path):
    path = viz.MicroMacroLesson().to_html(tmp_path / "a.html", title="<b>Week 4", notes="By <i>May")
    assert path.stat().st_size < 5e6
    tab = watched(Tab(browser, offline=True, **PHONE))
    tab.page.goto(path.as_uri())
    card = tab.card()
    expect(card.find(".ksil-report")).to_have_text("<b>Week 4By <i>May")
    expect(card.button("Back")).to_be_disabled()
    for name, step in list(COURSE.items())[:-1]:
        expect(card.control("scenario")).to_have_value(name)
        expect(card.find(".ksil-story")).to_be_in_viewport()
        expect(card.root).not_to_contain_text(step.takeaway)
        card.button("Reveal").tap()
        expect(card.find(".ksil-takeaway")).to_contain_text(step.takeaway)
        card.button("Next").tap()
    for at, choice in enumerate(["0.60", "0.74", "0.74", "The small clusters score better"]):
        card.find(".ksil-question").nth(at).get_by_role("button", name=choice).tap()
    card.button("Mark my answers").tap()
    expect(card.root).to_contain_text("You got 3 of 4 right")
    expect(card.find(".ksil-mark").nth(2)).to_contain_text("Not quite")
    expect(card.finished().button("Next")).to_be_disabled()
    card.button("Back").tap()
    expect(card.find(".ksil-takeaway")).to_contain_text(COURSE["sampling"].takeaway)


def test_the_players_hand_out_keeps_every_scene_and_the_teachers_start(exported):
    player = viz.TrajectoryPlayer(
        scene="tie", n_clusters=4, init_method=[[0, 0], [1, 1], [3, 3], [5, 1]]
    )
    player.iteration = player.model.history_.best_iteration
    card = exported(player)
    expect(card.find(".ksil-status")).to_have_text("Iteration 0")
    for scene, count, guess, mark in (("win", 3, "K-Sil", "Right"), ("guard", 3, "K-Sil", "Not")):
        card.control("scene").select_option(scene)
        expect(card.find(".ksil-centroid")).to_have_count(2 * count)
        card.button(guess).click()
        card.button("Reveal").click()
        expect(card.find(".ksil-mark")).to_contain_text(mark)
    card.control("scene").select_option("tie")
    card.button("Reveal").click()
    expect(card.find('[data-side="K-Sil"] b')).to_have_text(f"{player.model.score_:.3f}")


@pytest.mark.parametrize(
    ("make", "terms"),
    [
        (viz.KSilExplorer, "silhouette micro macro objective sensitivity weighting stability"),
        (
            lambda t: viz.KSelector(t, k_values=[2, 3], num_samples=2),
            "silhouette micro macro stability",
        ),
        (lambda t: viz.SilhouetteInspector(t, "species"), "silhouette micro macro"),
        (viz.TrajectoryPlayer, "silhouette macro objective sensitivity weighting"),
        (lambda t: viz.MicroMacroLesson(t, "species"), "silhouette micro macro"),
    ],
)
def test_terms_explain_themselves_by_tap_hover_and_focus(exported, penguins, make, terms):
    card = exported(make(penguins), {}, has_touch=True)
    meaning = card.find(".ksil-definition")
    for term, how in zip(terms.split(), itertools.cycle(["tap", "hover", "focus"])):
        getattr(card.find(f'[data-term="{term}"]:visible').first, how)()
        expect(meaning).to_contain_text(re.compile(f"^(A \\S+ |The )?{term}", re.I))
        expect(meaning).to_be_in_viewport(ratio=1)
        card.find(".ksil-heading").tap()
        expect(meaning).to_be_hidden()
