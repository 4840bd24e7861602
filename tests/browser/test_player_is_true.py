"""A seeded walk through the player, in which every caption is redone from the marks on screen."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.spatial.distance import cdist

from ksil_viz import TrajectoryPlayer
from ksil_viz.lessons.scenes import SCENES
from tests import oracles
from tests.browser.test_lesson_is_true import SLIDE, numbers

READ = """async (root) => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    const text = (selector) => root.querySelector(selector)?.textContent ?? "";
    const sides = [...root.querySelectorAll(".ksil-even > .ksil-panel")].map((side) => ({
        head: [".ksil-side-score", ".ksil-caveats"]
            .map((each) => side.querySelector(each).textContent).join(" "),
        ticks: [...side.querySelectorAll(".ksil-grid")].map((line) => [
            ["x1", "y1", "x2", "y2"].map((name) => Number(line.getAttribute(name))),
            line.nextSibling.textContent,
        ]),
        centroids: [...side.querySelectorAll(".ksil-centroid")].map((e) => e.getAttribute("d")),
    }));
    const value = (name) => root.querySelector(`[name=${name}]`).value;
    return {
        sides, caption: text(".ksil-banner p"), outcome: text(".ksil-outcome"),
        weighed: text(".ksil-weighed"),
        giving: root.querySelectorAll(".ksil-best, .ksil-trail-ahead, .ksil-answer").length,
        scene: value("scene"), sensitivity: value("sensitivity"), weighting: value("weighting"),
        last: root.querySelector("[name=iteration]").max,
    };
}"""


class Side:
    """One plot, read off its axes, and scored with plain distances."""

    def __init__(self, read, X, has_moved):
        pixels = np.array([numbers(each)[:2] for each in read["centroids"]], float) + np.array(
            [0, 7]
        )
        self.centers = np.empty_like(pixels)
        for axis in (0, 1):
            own = [(at[axis], numbers(t)[0]) for at, t in read["ticks"] if at[axis] == at[axis + 2]]
            self.centers[:, axis] = np.polyval(
                np.polyfit(*np.array(own, float).T, 1), pixels[:, axis]
            )
        self.head, distances = read["head"], cdist(X, self.centers)
        self.iteration, *_, objective = numbers(self.head)
        self.labels, self.objective = distances.argmin(axis=1), float(objective)
        self.is_refilled = len(set(self.labels)) < len(self.centers)
        assert has_moved or self.is_refilled == ("took a far row" in self.head)
        if not (self.is_refilled or has_moved):
            self.values = oracles.silhouettes(X, self.labels)
            assert self.objective == pytest.approx(
                oracles.macro(self.values, self.labels), abs=6e-4
            )


class Screen:
    def __init__(self, card, step=None):
        if step is not None:
            card.finished().control("iteration").evaluate(SLIDE, step)
        vars(self).update(card.finished().root.evaluate(READ))
        self.X = SCENES[self.scene].make(**SCENES[self.scene].arguments)[0]
        has_moved = int(step or 0) % 4 == 3  # the rows are then yet to follow
        self.kmeans, self.ksil = self.sides = [Side(each, self.X, has_moved) for each in self.sides]

    def weights(self):
        values, labels = self.ksil.values, self.ksil.labels
        low, high = (
            np.array([f(values[labels == c]) for c in range(3)])[labels] for f in (min, max)
        )
        return ((values - low + 1e-6) / (high - low + 1e-6)) ** float(self.sensitivity)


def check_start(card):
    start = Screen(card, 0)
    np.testing.assert_allclose(start.kmeans.centers, start.ksil.centers, atol=1e-4)
    assert ("wins no row" in start.caption) == start.ksil.is_refilled
    if start.ksil.is_refilled or start.weighting != "power":
        return start
    weights, labels = start.weights(), start.ksil.labels
    light = [int((weights < 0.5).sum()), len(weights)] if start.sensitivity != "0" else [1]
    assert numbers(start.weighed) == [float(start.sensitivity), *light]
    after = Screen(card, 4)
    changes = []
    for before, side, own in zip(
        start.sides, after.sides, (np.ones(len(labels)), weights), strict=True
    ):
        if side.iteration == 1 and "restarted" not in side.head:
            means = [np.average(start.X[labels == c], 0, own[labels == c]) for c in range(3)]
            np.testing.assert_allclose(side.centers, means, atol=1e-3)
        changes += [int((before.labels != side.labels).sum())] * int(side.iteration)
    if changes and not any(side.is_refilled for side in after.sides):
        assert numbers(after.caption) == changes
    return start


def check_result(card):
    Screen(card, 1)
    card.find(".ksil-outcome .ksil-primary, .ksil-away:visible button").click()
    expect(card.find(".ksil-banner")).to_contain_text("The result")
    end = Screen(card)
    told = re.search(r"returns (\S+\d),? (?:and k-means|against) (\S+\d)", end.outcome)
    assert list(map(float, told.groups())) == [end.ksil.objective, end.kmeans.objective]
    gain, differing = (
        end.ksil.objective - end.kmeans.objective,
        end.ksil.labels != end.kmeans.labels,
    )
    verdicts = {"K-Sil wins": gain > 0.019, "k-means wins": gain < -0.019, "tie": abs(gain) < 0.021}
    assert all(holds for words, holds in verdicts.items() if words in end.outcome)
    if found := re.search(r"differ on (\d+)|no row differs", end.outcome):
        assert int(found[1] or 0) == differing.sum()
    if found := re.search(r"at iteration (\d+) K-Sil begins again", end.outcome):
        restart = int(found[1])
        assert all("refused" in Screen(card, 4 * at).ksil.head for at in {0, restart - 1})
        assert "jumps to where k-means ends" in Screen(card, 4 * restart - 1).caption
        kmeans_end = Screen(card, end.last).kmeans.labels
        np.testing.assert_array_equal(Screen(card, 4 * restart).ksil.labels, kmeans_end)
    return end.outcome


def drag(card, rng):
    before, cluster = Screen(card, 0), rng.integers(3)
    mark = card.find(".ksil-even > .ksil-panel").last.locator(".ksil-centroid").nth(cluster)
    to = card.at(card.find(".ksil-scatter").last, *rng.uniform(0.2, 0.85, 2))
    card.drag_through([card.at(mark, 0.5, 0.5), to])
    moved = np.abs(Screen(card).ksil.centers - before.ksil.centers).max(axis=1) > 1e-3
    assert moved.sum() == 1
    assert (
        np.abs(
            np.subtract(
                card.at(
                    card.find(".ksil-even > .ksil-panel")
                    .last.locator(".ksil-centroid")
                    .nth(moved.argmax()),
                    0.5,
                    0.5,
                ),
                to,
            )
        ).max()
        < 2
    )


def walk(card, moves):
    rng, outcomes = np.random.default_rng(1), []
    card.page.emulate_media(reduced_motion="reduce")
    for scene in ("guard", "tie", "win"):
        card.control("scene").select_option(scene)
        unanswered = Screen(card)
        assert (unanswered.giving, unanswered.ksil.iteration) == (0, 0)
        assert "best" not in unanswered.ksil.head + unanswered.kmeans.head
        for move in [None, *rng.choice(moves, 6 if scene == "guard" else 2)]:
            if move == "drag":
                drag(card, rng)
            elif move == "sensitivity":
                card.control(move).evaluate(SLIDE, int(rng.choice([0, 1, 2, 7, 10])))
            elif move:
                card.control(move).click()
            check_start(card)
            outcomes.append(check_result(card))
    card.page.emulate_media(reduced_motion="null")
    return " ".join(outcomes)


@pytest.mark.release
def test_live(lab):
    told = walk(lab("TrajectoryPlayer()").card(), ["drag", "drag", "drag", "sensitivity"])
    assert "begins again" in told


def test_exported(exported):
    told = walk(exported(TrajectoryPlayer()), ["sensitivity", "guard", "random_state"])
    assert all(each in told for each in ("K-Sil wins", "A tie", "The guard steps in"))
