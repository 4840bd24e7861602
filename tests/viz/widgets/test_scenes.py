"""The player's scenes show what their names promise, and their captions hold the true numbers."""

import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from matplotlib.text import Text
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

from ksil_viz import MicroMacroLesson, TrajectoryPlayer
from ksil_viz.lessons.scenes import SCENES
from ksil_viz.plots.results import saved_figure
from tests import oracles
from tests.viz import page_side


def macro(player, labels):
    return oracles.macro(oracles.silhouettes(player.dataset.X, labels), labels)


def caption(player):
    reasons = player._result["reasons"]
    return player._result["verdict"], [float(n) for n in re.findall(r"\d+(?:\.\d+)?", reasons)]


def lloyd(player):
    return KMeans(3, init=player.model.history_.centers[0], tol=0).fit(player.dataset.X).labels_


def test_k_sil_finds_the_long_clusters_that_k_means_cuts_across():
    player, scene = TrajectoryPlayer(), SCENES["win"]
    classes = scene.make(**scene.arguments)[1]
    assert adjusted_rand_score(classes, player.labels) > 0.95
    assert adjusted_rand_score(classes, lloyd(player)) < 0.5
    start = player.model.history_.frame(0)
    doubtful = oracles.silhouettes(player.dataset.X, start.labels) < 0.25
    verdict, numbers = caption(player)
    assert verdict == "K-Sil wins."
    assert numbers == [
        round(macro(player, player.model.labels_), 3),
        round(macro(player, player.kmeans.labels_), 3),
        round(100 * doubtful.mean()),
        0.25,
        round(100 * start.weights[doubtful].sum() / start.weights.sum()),
        (player.model.labels_ != player.kmeans.labels_).sum(),
        player.kmeans.history_.best_iteration,
        round(macro(player, lloyd(player)), 3),
    ]


def test_on_round_clusters_they_tie():
    player = TrajectoryPlayer(scene="tie")
    assert (caption(player)[0], adjusted_rand_score(player.labels, lloyd(player))) == ("A tie.", 1)


def test_the_guard_refuses_the_frame_that_would_win():
    player = TrajectoryPlayer(scene="guard")
    guarded, (verdict, numbers) = player.model, caption(player)
    player.guard = False
    gamed, X = player.model.labels_, player.dataset.X

    def explained(labels):
        within = sum(X[labels == c].var(axis=0).sum() * (labels == c).mean() for c in range(3))
        return round(100 * (1 - within / X.var(axis=0).sum()), 1)

    assert verdict == "The guard steps in."
    assert numbers[:7] == [
        player.model.history_.best_iteration,
        round(macro(player, gamed), 3),
        np.bincount(gamed).min(),
        np.bincount(lloyd(player)).min(),
        explained(gamed),
        explained(lloyd(player)),
        round(macro(player, guarded.labels_), 3),
    ]
    assert "at a price" in caption(player)[0]


def test_a_scene_sets_the_controls_and_has_its_own_code():
    player = TrajectoryPlayer(n_clusters=5, selection=[1], silhouette_objective="micro")
    assert (player.n_clusters, player.alpha) == (5, 1)
    player.update(scene="guard", sensitivity=2)
    assert (player.n_clusters, player.sensitivity, player.guard, player.selection) == (
        3,
        2,
        True,
        [],
    )
    player.scale = "balanced"
    namespace = {"TrajectoryPlayer": TrajectoryPlayer}
    exec(player.to_code(), namespace)
    again = eval(player.to_code().splitlines()[-1].removeprefix("# "), namespace)
    assert namespace["labels"].tolist() == again.labels.tolist() == player.labels.tolist()
    with pytest.raises(ValueError, match="data or scene"):
        TrajectoryPlayer(player.dataset.X, scene="tie")
    with pytest.raises(ValueError, match="scene must be"):
        TrajectoryPlayer(scene="loss")


def test_a_run_that_the_guard_refused_whole_is_told_as_such():
    wine = load_wine(as_frame=True).data
    player = TrajectoryPlayer(wine, n_clusters=5, sensitivity=6, guard=True, random_state=3)
    assert "refused every iteration" in player._result["reasons"]
    assert "At the start" not in player._result["reasons"]


def test_a_column_that_is_only_plotted_is_the_scenes_own():
    player, scene = TrajectoryPlayer(scene="tie", features=["x"], y="y"), SCENES["tie"]
    plane = player.result.scene.projection
    assert plane.axis_units(plane.points)[:, 1] == pytest.approx(
        scene.make(**scene.arguments)[0][:, 1]
    )


def test_in_the_guard_scene_a_drag_moves_one_centroid_on_both_sides():
    player = TrajectoryPlayer(scene="guard")
    start = player.model.history_.centers[0].copy()
    for cluster, to in ((1, [30, 30]), (2, [-8, 6]), (0, [9, -9])):
        page_side.send(player, action="drag", cluster=cluster, to=to)
        start[cluster] = player.init_method[cluster]
        for side in (player.model, player.kmeans):
            np.testing.assert_array_equal(side.history_.centers[0], start)
        assert not player.kmeans.history_.run.restart


def test_a_scenes_saved_picture_asks_and_does_not_tell():
    player = TrajectoryPlayer(iteration=4)
    figure = saved_figure(player._link.session.card, player.result, player._link.session.view)
    words = " ".join(text.get_text() for text in figure.findobj(Text))
    assert "Which method" in words
    assert not re.search(r"best|0\.506", words)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: TrajectoryPlayer(scene="tie"), "tie"),
        (lambda: MicroMacroLesson(scenario="micro_misleads"), "misleads"),
    ],
)
def test_what_is_saved_with_a_notebook_does_not_name_the_answer(make, name):
    session = (widget := make())._link.session
    widget._link.picture._draw(session)
    bundle = widget._link.picture._bundle(session)
    figure = saved_figure(session.card, session.result, session.view)
    words = [text.get_text() for text in figure.findobj(Text)]
    words += [
        repr(widget),
        bundle["text/plain"],
        bundle["text/html"].replace(bundle["image/png"], ""),
    ]
    assert not re.search(rf"{name}\b", " ".join(words))


def test_the_fifth_notebook_folds_the_result_away():
    cells = nbformat.read(Path(__file__).parents[3] / "notebooks/05_inside_ksil.ipynb", 4).cells
    unfolded = re.sub(r"(?s)<details>.*?</details>", "", " ".join(cell.source for cell in cells))
    assert not re.search(r"\b(win|tie|stuck)\b", unfolded)
