"""Pages opened from disk, with the network off."""

import numpy as np
import pytest
from matplotlib.transforms import Bbox
from playwright.sync_api import expect

import ksil_viz as viz
from tests.browser.driver import eventually
from tests.oracles import MEASUREMENTS, blobs

# What sticks out of the card, and which labels in a plot cover one another.
FAULTS = """(root) => {
    const card = root.getBoundingClientRect();
    const boxes = (all) =>
        [...all].map((e) => [e, e.getBoundingClientRect()]).filter(([, b]) => b.width);
    const parts = ".ksil-card > *, .ksil-control, .ksil-score, text, .ksil-actions button";
    const outside = boxes(root.querySelectorAll(parts))
        .filter(([, b]) => b.left < card.left || b.right > card.right || b.bottom > card.bottom)
        .map(([e]) => `outside: ${e.textContent}`);
    const labels = boxes(root.querySelectorAll("text"));
    const covered = labels.flatMap(([one, a], at) => labels.slice(at + 1)
        .filter(([, b]) => a.left < b.right - 1 && b.left < a.right - 1
            && a.top < b.bottom - 3 && b.top < a.bottom - 3)
        .map(([other]) => `covered: ${one.textContent} / ${other.textContent}`));
    return [...outside, ...covered];
}"""
SETTLED = """async () => {
    for (let frame = 0; frame < 6; frame++) await new Promise(requestAnimationFrame);
}"""


def test_explorer(exported, penguins):
    explorer = viz.KSilExplorer(penguins, MEASUREMENTS, hover=MEASUREMENTS)
    card = exported(
        explorer,
        {"n_clusters": [6, 10], "sensitivity": [7], "alpha": [0.5]},
        reduced_motion="reduce",
    )
    card.slide("n_clusters", 0.4)
    card.slide("sensitivity", 0.75)
    card.control("alpha").press("ArrowRight")
    explorer.n_clusters, explorer.sensitivity, explorer.alpha = 6, 7, 0.5
    expect(card.score("objective")).to_have_text(f"{explorer.model.score_:.3f}")
    expect(card.control("random_state")).to_be_disabled()
    seen = card.record(".ksil-status")
    card.button("Play").click()
    eventually(lambda: "last" in " ".join(seen()))
    expect(card.find(".ksil-status")).to_contain_text("best")
    expect(card.score("micro")).to_have_text(f"{explorer.report.micro:.3f}")
    card.drag(card.find(".ksil-silhouette"), (0.5, 0.01), (0.5, 0.95))
    expect(card.find(".ksil-selection")).to_contain_text("342 rows selected")
    card.page.mouse.move(*card.at(card.find(".ksil-band").first, 0.5, 0.5))
    expect(card.find(".ksil-tooltip")).to_contain_text("bill_depth_mm")


def test_selector(exported, penguins):
    selector = viz.KSelector(penguins, MEASUREMENTS, k_values=range(2, 6), num_samples=3)
    card = exported(selector)
    expect(card.find(".ksil-verdict")).to_have_text(selector.verdict)
    card.control("n_clusters").press("ArrowRight")
    selector.n_clusters = 4
    expect(card.root).to_contain_text(f"k = 4, all rows: micro {selector.report.micro:.3f}")
    expect(card.control("num_samples")).to_be_disabled()


def test_inspector(exported, penguins):
    inspector = viz.SilhouetteInspector(penguins, {"kind": "species", "place": "island"})
    card = exported(inspector)
    card.control("labeling").select_option("place")
    inspector.labeling = "place"
    expect(card.score("macro")).to_have_text(f"{inspector.report.macro:.3f}".replace("-", "−"))
    card.control("cluster").select_option("Dream")
    expect(card.find('[data-cluster="Biscoe"] .ksil-band')).not_to_have_attribute("opacity", "1")
    card.control("labeling").select_option("kind")
    expect(card.control("cluster")).to_have_value("")


def test_player(exported):
    player = viz.TrajectoryPlayer()
    card = exported(player)
    for scene, verdict in (
        ("guard", "The guard steps in"),
        ("tie", "A tie"),
        ("win", "K-Sil wins"),
    ):
        card.slide("sensitivity", 0.01)
        card.control("scene").select_option(scene)
        card.button("Reveal").click()
        expect(card.find(".ksil-outcome")).to_contain_text(verdict)
    card.slide("sensitivity", 0.99)
    card.slide("iteration", 0.995)
    player.sensitivity = 10
    last = player.model.history_.to_frame()["objective"].iloc[-1]
    expect(card.find('[data-side="K-Sil"] b')).to_have_text(f"{last:.3f}")


@pytest.mark.release
def test_nothing_is_clipped_or_covered(exported, penguins):
    X, labels = blobs(1500, 3, 40, spread=0.6)
    long = [f"a very long name that goes on and on and on, number {n}" for n in range(40)]
    crowded = dict(zip(long, X.T, strict=False))
    for widget in (
        viz.KSilExplorer(penguins, MEASUREMENTS),
        viz.KSilExplorer(crowded, n_clusters=40, x=long[0]),
        viz.KSelector(penguins, MEASUREMENTS, num_samples=2),
        viz.SilhouetteInspector(crowded, np.array(long)[labels], selection=[]),
        viz.TrajectoryPlayer(),
        viz.MicroMacroLesson(),
    ):
        card, is_lesson = exported(widget, {}), isinstance(widget, viz.MicroMacroLesson)
        steps = ("one_silhouette", "two_averages", "different_k") if is_lesson else [None]
        for step in steps:
            if step:
                card.control("scenario").select_option(step)
            for width in (300, 584, 924):
                card.page.set_viewport_size({"width": width, "height": 1100})
                card.page.evaluate(SETTLED)
                assert card.root.evaluate(FAULTS) == [], (repr(widget), step, width)


BOXES = "(all) => all.map((each) => each.getBBox()).map((b) => [b.x, b.y, b.width, b.height])"
INKED = """(canvas) => {
    const { width, height } = canvas;
    const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
    const inked = [...Array(width * height).keys()].filter((at) => data[4 * at + 3]);
    const [xs, ys] = [inked.map((at) => at % width), inked.map((at) => at / width)];
    return [(Math.max(...xs) - Math.min(...xs)) / width, (ys.at(-1) - ys[0]) / height];
}"""


@pytest.mark.parametrize("n_columns", [2, 5])
def test_the_map_names_every_cluster_of_a_heap_and_its_points_fill_it(exported, n_columns):
    X = np.random.default_rng(0).normal(size=(600, n_columns))
    labels = [f"Memory T helper cells {at % 30}" for at in range(600)]
    fitted = viz.KSilExplorer(X, n_clusters=30, n_init=1, names=dict(enumerate(labels[:30])))
    card = exported(fitted if n_columns == 2 else viz.SilhouetteInspector(X, labels), {})
    boxes = [
        Bbox.from_bounds(*each)
        for each in card.find(".ksil-scatter .ksil-name").evaluate_all(BOXES)
    ]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 30
    assert min(card.find(".ksil-scatter canvas").evaluate(INKED)) > 0.7
