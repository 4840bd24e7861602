"""Exported pages where students open them."""

import re

import pytest
from playwright.sync_api import expect

import ksil_viz as viz
from tests.browser.driver import eventually
from tests.browser.firefox import firefox

PHONE = {"width": 390, "height": 664, "has_touch": True, "is_mobile": True}
HEIGHTS = """(root) =>
    [...root.querySelectorAll(".ksil-main > * > :is(input, select), .ksil-actions > *")]
    .filter((each) => each.checkVisibility()).map((each) => each.offsetHeight)"""
PAGES = {
    "lesson": (
        lambda _: viz.MicroMacroLesson(imbalance=15),
        {"imbalance": [1, 15]},
        ".ksil-arithmetic .ksil-sums",
    ),
    "player": (lambda _: viz.TrajectoryPlayer(), {"sensitivity": [0, 4]}, ".ksil-weighed"),
    "explorer": (viz.KSilExplorer, {"n_clusters": [2, 3]}, ".ksil-tiles"),
}


def swipe(card, start, by):
    devtools = card.page.context.new_cdp_session(card.page)

    def touch(kind, *points):
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": list(points)})

    touch("touchStart", {"x": start[0], "y": start[1]})
    for step in range(1, 9):
        touch("touchMove", {"x": start[0] + by[0] * step / 8, "y": start[1] + by[1] * step / 8})
    touch("touchEnd")


@pytest.mark.parametrize("name", PAGES)
def test_on_a_phone(exported, penguins, name):
    make, grid, effect = PAGES[name]
    card = exported(make(penguins), grid, **PHONE)
    if name == "lesson":
        card.control("scenario").select_option("micro_misleads")
    page, slider, effect = card.page, card.control(*grid), card.find(effect)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert min(card.root.evaluate(HEIGHTS)) >= 40

    page.touchscreen.tap(*card.at(card.find(".ksil-scatter .ksil-name").first, 0, 1))
    expect(card.find(".ksil-tooltip")).to_contain_text("silhouette")
    expect(card.find(".ksil-tooltip")).to_be_visible()
    card.button("Clear").tap()
    expect(card.find(".ksil-tooltip")).to_be_hidden()

    before = effect.text_content()
    effect.evaluate("(each) => each.scrollIntoView({ block: 'center' })")
    page.touchscreen.tap(*card.at(slider, 0.02, 0.5))
    expect(effect).not_to_have_text(before)
    for each in (slider, effect):
        expect(each).to_be_in_viewport(ratio=0.99)

    plot = card.find(".ksil-scatter").first
    plot.evaluate("(each) => each.scrollIntoView({ block: 'center' })")
    scrolled = page.evaluate("scrollY")
    swipe(card, card.at(plot, 0.5, 0.8), (0, -150))
    eventually(lambda: page.evaluate("scrollY") > scrolled + 50)
    expect(card.find(".ksil-selection")).to_be_empty()


def test_on_a_phone_both_runs_can_be_seen_while_they_play(exported):
    card = exported(viz.TrajectoryPlayer(), {"sensitivity": [0, 4]}, **PHONE)
    card.button("Play").evaluate("(each) => each.scrollIntoView({ block: 'end' })")
    for plot in card.find(".ksil-scatter").all():
        expect(plot).to_be_in_viewport(ratio=0.99)


@pytest.mark.release
def test_in_firefox(penguins, tmp_path):
    with firefox() as tab:
        for name, (make, grid, effect) in PAGES.items():
            tab.open(make(penguins).to_html(tmp_path / f"{name}.html", grid))
            for step in range(2, 5) if name == "lesson" else ():
                tab.click("[data-key=Next]")
                eventually(lambda: f"Step {step}" in tab.text(".ksil-way"))  # noqa: B023
            before = tab.text(effect)
            tab.click(f"[name={next(iter(grid))}]", 0.02)
            eventually(lambda: tab.text(effect) != before)  # noqa: B023
            tab.click(".ksil-scatter .ksil-name", 0, 1)
            eventually(lambda: "silhouette" in tab.text(".ksil-tooltip"))
        for widget in (
            viz.KSelector(penguins, k_values=[2, 3], num_samples=2),
            viz.SilhouetteInspector(penguins, "species"),
        ):
            tab.open(widget.to_html(tmp_path / f"{id(widget)}.html", {}))
            assert re.search(f"micro ?{widget.report.micro:.3f}", tab.text(".ksil-card"))
        tab.open(widget.to_html(tmp_path / "report.html", title="Penguins"))
        assert "Gentoo" in tab.text(".ksil-report")
        assert tab.errors + tab.outside == []
        tab.value("setTimeout(() => { throw new Error('seen'); })")
        eventually(lambda: tab.value("1") and tab.errors)
