"""A page for students holds the whole lesson, starts at its beginning, and gives no answer away."""

import re

import pytest
from playwright.sync_api import expect

import ksil_viz as viz
from ksil_viz.lessons.course import COURSE, POINTS
from ksil_viz.lessons.scenes import SCENES
from tests.browser.driver import Tab


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A hand-out with a grid, from a lesson that was taught to its end with a point dragged."""
    lesson = viz.MicroMacroLesson(points=[[9, 8], *POINTS[1:]], counting="clusters")
    lesson.scenario = "quiz"
    path = tmp_path_factory.mktemp("lesson") / "lesson.html"
    return lesson.to_html(path, {"imbalance": [1, 5, 20]}, title="Week 4", notes="By Friday.")


@pytest.fixture
def projected(taught, browser, watched):
    tab = watched(Tab(browser, 1280, 720, offline=True))
    tab.page.goto(taught.as_uri())
    return tab.card()


def test_every_step_is_there_from_the_first_and_fits_a_projector(projected):
    for at, name in enumerate(COURSE, 1):
        expect(projected.find(".ksil-way")).to_contain_text(f"Step {at} of 8")
        expect(projected.control("scenario")).to_have_value(name)
        expect(projected.find(".ksil-answer")).to_have_count(0)
        projected.find(".ksil-guesses button").first.click()
        projected.button("Mark my answers" if name == "quiz" else "Reveal").click()
        expect(projected.find(".ksil-takeaway")).to_be_visible()
        for shown in (".ksil-main", ".ksil-story", ".ksil-questions", ".ksil-way"):
            expect(projected.find(shown)).to_be_in_viewport(ratio=0.99)
        if name != "quiz":
            projected.button("Next").click()


def test_the_points_are_back_in_place_and_can_be_reset(projected):
    first, reset = projected.find(".ksil-handle").first, projected.button("Reset the points")
    expect(first).to_have_accessible_name(re.compile("at 3, 4"))
    expect(reset).to_be_hidden()
    first.press("ArrowRight")
    expect(first).to_have_accessible_name(re.compile("at 4, 4"))
    reset.click()
    expect(first).to_have_accessible_name(re.compile("at 3, 4"))


def test_the_second_step_works_out_each_mean(projected):
    projected.button("Next").click()
    expect(projected.find(".ksil-means")).to_contain_text("B: (0.2667 + −0.2024) / 2 = 0.032")


@pytest.mark.parametrize("grid", [{}, {"sensitivity": [0, 2], "random_state": [42]}])
def test_the_player_has_every_scene_and_keeps_the_teachers_settings(exported, grid):
    player = viz.TrajectoryPlayer(sensitivity=7, random_state=5)
    card = exported(player, grid)
    for scene in (*list(SCENES)[1:], "win"):
        with card.redrawing():
            card.control("scene").select_option(scene)
        expect(card.control("sensitivity")).to_have_value("7" if scene == "win" else "4")
    card.button("Reveal").click()
    expect(card.find('[data-side="K-Sil"] b')).to_have_text(f"{player.model.score_:.3f}")
    expect(card.root).to_contain_text("seed 5")


def test_the_guards_scene_states_its_margin_and_its_exception(exported):
    card = exported(viz.TrajectoryPlayer(scene="guard"), {"scene": ["guard"]})
    expect(card.find(".ksil-aim")).to_contain_text("passes over any that its guard refuses")
    expect(card.find(".ksil-outcome")).to_contain_text("by more than 0.02")
    card.button("Reveal").click()
    expect(card.find(".ksil-outcome")).to_contain_text("within 0.02 count as about equal")


def test_a_teachers_six_numbers(exported):
    card = exported(viz.MicroMacroLesson([1, 1, 3, 8, 6, 5], list("AAABBB")), {})
    expect(card.find(".ksil-term").first).to_have_text(re.compile(r"^3 × 0\.6750?$"))
    expect(card.find(".ksil-working")).not_to_contain_text("rings")
