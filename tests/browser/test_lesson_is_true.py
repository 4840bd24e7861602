"""Walk through the lesson with a calculator, live and in exported pages."""

import re
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.spatial.distance import cdist
from scipy.stats import hypergeom
from sklearn.cluster import KMeans

from ksil_core import make_imbalanced
from ksil_viz import MicroMacroLesson
from ksil_viz.lessons.course import CODES
from ksil_viz.lessons.scenarios import SCENARIOS, SLIDERS, sampled_rows
from tests import oracles
from tests.marks import release_only

READ = """(root) => {
    const texts = (selector) => [...root.querySelectorAll(selector)]
        .filter((each) => each.checkVisibility()).map((each) => each.textContent);
    const values = [...root.querySelectorAll(".ksil-main [name]")].map((e) => [e.name, e.value]);
    return {
        ...Object.fromEntries(values),
        sums: texts(".ksil-sum"), answer: texts(".ksil-answer"),
        story: texts(".ksil-story p, .ksil-question > p:first-child"),
        working: texts(".ksil-working > div"),
        giving: texts(".ksil-rule, .ksil-level, .ksil-k-chart"),
    };
}"""
SLIDE = """(slider, value) => {
    slider.value = value;
    ["input", "change"].map((type) => slider.dispatchEvent(new Event(type, { bubbles: true })));
}"""
SPREAD = [(1, 1, 0), (2, 0.6, 3), (5, 0.2, 0), (10, 0.45, 3), (20, 0.85, 3), (7.5, 0.95, 1)]
SAMPLES = ("uniform", "per cluster", "all rows")


def numbers(text):
    return [Decimal(each) for each in re.findall(r"-?\d+\.?\d*", text.replace("−", "-"))]


def assert_rounds_to(exact, printed):
    for rule in (ROUND_HALF_UP, ROUND_HALF_DOWN):
        assert Decimal(exact).quantize(printed, rule) == printed


class Truth:
    """The scores of the rows that the controls ask for, from plain distances."""

    def __init__(self, screen):
        imbalance, overlap, outliers = (float(screen[name]) for name in SLIDERS)
        X, codes = make_imbalanced(imbalance, overlap=overlap, outliers=int(outliers), size=30)
        self.X, self.sampling = X, screen["sampling"]
        if self.sampling != "all rows":
            rows = sampled_rows(codes, self.sampling)
            X, codes = (X[rows], codes[rows]) if len(set(codes[rows])) > 1 else (X, codes)
        self.values = oracles.silhouettes(X, codes)
        self.clusters, self.sizes = np.unique(codes, return_counts=True)
        self.means = np.array([self.values[codes == each].mean() for each in self.clusters])
        self.micro, self.macro = self.values.mean(), self.means.mean()

    def best_ks(self):
        fits = [KMeans(k, n_init=10, random_state=0).fit_predict(self.X) for k in range(2, 7)]
        scored = [(oracles.silhouettes(self.X, labels), labels) for labels in fits]
        return 2 + np.argmax([(v.mean(), oracles.macro(v, labels)) for v, labels in scored], axis=0)

    def quoted(self, scenario):
        """Give the numbers that a scenario's answer must hold, in order."""
        means, n = self.means, len(self.X)
        if scenario == "balanced":
            assert self.micro == pytest.approx(self.macro)
            return [self.micro]
        if scenario == "micro_misleads":
            return [self.macro, *means[1:], 100 * self.sizes[0] / n, self.micro, means[0]]
        if scenario == "macro_misleads":
            return [means[:3].mean(), means[3], self.macro, self.micro]
        if scenario == "different_k":
            return [*self.best_ks().tolist(), 2]
        lose = 2 * hypergeom(n, 30, 24).pmf(0) - hypergeom(n, 60, 24).pmf(0)
        return [100 * lose, *([int(self.sizes.min())] if self.sampling == "per cluster" else [])]


def check(card, revealed=True):
    """Recompute all that the card prints, and give what it prints."""
    expect(card.finished().root).not_to_contain_text("Working it out")
    screen = card.root.evaluate(READ)
    truth = Truth(screen)
    for text, exact in zip(screen["sums"], (truth.micro, truth.macro), strict=True):
        head, terms = text.split("=")
        *terms, divisor = numbers(terms)
        weights, means = terms[::2], terms[1::2]
        assert weights == (truth.sizes.tolist() if "micro" in head else [1] * len(means))
        assert divisor == sum(weights)
        for mean, printed in zip(truth.means, means, strict=True):
            assert_rounds_to(mean, printed)
        if revealed:
            (total,) = numbers(head)
            assert_rounds_to(
                sum(w * m for w, m in zip(weights, means, strict=True)) / divisor, total
            )
            assert_rounds_to(exact, total)
        else:
            assert (numbers(head), screen["giving"], screen["answer"]) == ([], [], [])
    if "exploring" not in screen["story"][0]:
        scenario = SCENARIOS[screen["scenario"]]
        assert scenario.question in screen["story"][1]
        assert tuple(float(screen[name]) for name in SLIDERS) == scenario.sliders
    for answer in screen["answer"]:
        for exact, printed in zip(truth.quoted(screen["scenario"]), numbers(answer), strict=True):
            assert_rounds_to(exact, printed)
        lost = ["ABC"[each] for each in range(3) if each not in truth.clusters]
        assert re.findall(r"no row of (\w)", answer) == lost
    if len(screen["working"]) == 3:
        (a,), (b,), (*terms, s) = (numbers(line) for line in screen["working"])
        assert terms == [b, a, max(a, b)]
        assert_rounds_to((b - a) / max(a, b), s)
        assert np.abs(truth.values - float(s)).min() <= 0.005
    return screen


def offered(card, name):
    control = card.control(name)
    options = control.locator("option:not([disabled])").evaluate_all(
        "(all) => all.map((o) => o.value)"
    )
    return options if control.is_enabled() else [control.input_value()]


def choose(card, name, value):
    if card.control(name).input_value() != value:
        card.control(name).select_option(value)


def walk(card):
    """Try all that the page offers, and give the scenarios that it told."""
    scenarios = [each for each in offered(card, "scenario") if each in SCENARIOS]
    for scenario in scenarios:
        choose(card, "scenario", scenario)
        check(card, revealed=False)
        expect(card.find(".ksil-takeaway")).to_have_count(0)
        card.find(".ksil-guesses button").first.click()
        check(card, revealed=False)
        card.button("Reveal").click()
        if scenario == "sampling":
            assert sorted(offered(card, "sampling")) == sorted(SAMPLES)
        expect(card.find(".ksil-mark")).to_contain_text("Not quite")  # the first is never right
        assert len(check(card)["answer"]) == 1
        for sampling in [each for each in SAMPLES if each in offered(card, "sampling")]:
            choose(card, "sampling", sampling)
            assert len(check(card)["answer"]) == (sampling == "all rows" or scenario == "sampling")
    card.page.mouse.click(*card.at(card.find(".ksil-band").nth(1), 0.7, 0.3))
    for position in SPREAD:
        for name, value in zip(SLIDERS, position, strict=True):
            if card.control(name).is_enabled():
                card.control(name).evaluate(SLIDE, value)
        for sampling in [each for each in SAMPLES if each in offered(card, "sampling")]:
            choose(card, "sampling", sampling)
            screen = check(card)
        assert "neighbour" in screen["working"][1]  # the picked row of B outlives every move
    return scenarios


@pytest.mark.release
def test_live(lab):
    assert sorted(walk(lab("MicroMacroLesson()").card())) == sorted(SCENARIOS)


@pytest.mark.parametrize(
    ("grid", "told"),
    [
        release_only(None, SCENARIOS),
        ({"imbalance": [1, 5, 20]}, SCENARIOS),
        ({"scenario": ["balanced"], "sampling": ["uniform"]}, ["balanced", "micro_misleads"]),
    ],
)
def test_exported(exported, grid, told):
    assert sorted(walk(exported(MicroMacroLesson(), grid))) == sorted(told)


FOCUSED = """(root) => [...root.querySelectorAll(".ksil-handle")].indexOf(document.activeElement)"""
READ_BOARD = """(root) => {
    const all = (selector) => [...root.querySelectorAll(selector)]
        .filter((each) => each.checkVisibility());
    return {
        points: all(".ksil-handle").map((each) => each.ariaLabel),
        lines: all(".ksil-calculation").map((each) => each.textContent),
        sums: all(".ksil-sum").map((each) => each.textContent),
        bars: all("[data-bar]").map((each) => each.nextSibling.nextSibling.textContent),
    };
}"""


def check_board(card, picked):
    """Redo the blackboard's sums from where the points lie, and give those places."""
    card.page.evaluate("new Promise(requestAnimationFrame)")
    screen, codes = card.finished().root.evaluate(READ_BOARD), np.array(CODES)
    X = np.array([numbers(each)[1:] for each in screen["points"]], float)
    values = oracles.silhouettes(X, codes)
    shown = values if screen["sums"] else values[[picked]]
    assert [float(numbers(bar)[0]) for bar in screen["bars"]] == pytest.approx(shown, abs=0.00501)
    for text in screen["sums"]:
        exact = values.mean() if "micro" in text else oracles.macro(values, codes)
        total, *terms, divisor = numbers(text)
        added = sum(w * m for w, m in zip(terms[::2], terms[1::2], strict=True))
        assert (added / divisor).quantize(total) == total == Decimal(exact).quantize(total)
    if screen["sums"]:
        for cluster, (*terms, count, mean) in zip(
            range(3), map(numbers, screen["lines"]), strict=True
        ):
            assert list(map(float, terms)) == pytest.approx(values[codes == cluster], abs=0.00051)
            assert (sum(terms) / count).quantize(mean, ROUND_HALF_UP) == mean
            assert mean in numbers(screen["sums"][0])
    else:
        own, (a,), *others, (b,), (*terms, s) = map(numbers, screen["lines"])
        clusters = sorted(range(3), key=lambda each: each != codes[picked])
        for cluster, (*distances, count, mean) in zip(clusters, [own, *others], strict=True):
            rows = np.setdiff1d(np.flatnonzero(codes == cluster), picked)
            for exact, printed in zip(cdist(X[[picked]], X[rows])[0], distances, strict=True):
                assert_rounds_to(exact, printed)
            assert (sum(distances) / count).quantize(mean, ROUND_HALF_UP) == mean
        assert (a, b, terms) == (own[-1], min(each[-1] for each in others), [b, a, max(a, b)])
        assert abs((b - a) / max(a, b) - s) <= Decimal("0.005")
    return X


def drag_about(card):
    rng = np.random.default_rng(0)
    X = check_board(card, 0)
    for _ in ("one silhouette", "two averages"):
        for row in rng.integers(8, size=8):
            before, handle = X, card.find(".ksil-handle").nth(row)
            to = card.at(card.find(".ksil-board"), *rng.random(2))
            card.drag_through([card.at(handle, 0.5, 0.5), to])
            picked = int(card.root.evaluate(FOCUSED))  # another point may have lain on top
            X = check_board(card, picked)
            assert set(np.flatnonzero((before != X).any(axis=1))) == {picked}
        card.page.keyboard.press("ArrowRight" if X[picked, 0] == 0 else "ArrowLeft")
        before, X = X, check_board(card, picked)
        assert np.abs(X - before).sum() == 1
        card.button("Next").click()
    return X


@pytest.mark.release
def test_the_blackboard_live(lab):
    notebook = lab("lesson = MicroMacroLesson(); lesson")
    X = drag_about(notebook.card())
    notebook.run("lesson.scenario = 'two_averages'")
    assert notebook.value("lesson.dataset.X.tolist()") == X.tolist()
    notebook.run("lesson.points = [[at, 1] for at in range(8)]")
    expect(notebook.card().find(".ksil-handle").last).to_have_accessible_name(re.compile("at 7, 1"))


def test_the_blackboard_exported(exported):
    drag_about(exported(MicroMacroLesson(), {"scenario": ["balanced"]}))
