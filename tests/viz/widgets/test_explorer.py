import numpy as np
import pandas as pd
import pytest
import traitlets
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.metrics import adjusted_rand_score

from ksil_core import KSil, SphericalKSil, prepare
from ksil_core.fitting import workspace
from ksil_viz import KSilExplorer, TrajectoryPlayer
from tests import oracles
from tests.oracles import MEASUREMENTS, unpack
from tests.viz import page_side

X, _ = oracles.blobs(300, 2, 5, spread=2.5)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n_clusters": 5, "sensitivity": 7.5, "weighting": "exponential"},
        {
            "silhouette_objective": "convex",
            "alpha": 0.3,
            "init_method": "random",
            "random_state": 3,
        },
        {"approximation": True, "sample_size": 0.5},
        {"spherical": True, "scale": "log"},
    ],
)
def test_settings_describe_the_model_and_the_code(penguins, settings):
    explorer = KSilExplorer(penguins, MEASUREMENTS)
    for name, value in settings.items():
        setattr(explorer, name, value)
    params = {"init_method": "k-means++", "sensitivity": 2, "weighting": "power", **settings}
    dataset = prepare(penguins, MEASUREMENTS, scale=params.pop("scale", "auto"))
    model = (SphericalKSil if params.pop("spherical", False) else KSil)(
        n_init=1 if "init_method" in settings else "auto", guard=True, **params
    )
    expected = oracles.by_size(model.fit_predict(dataset.X))
    assert_array_equal(explorer.labels.dropna(), expected)
    assert_array_equal(explorer.model.predict(dataset.X), expected)
    assert list(explorer.labels.index[explorer.labels.isna()]) == [3, 271]
    assert explorer.iteration == model.history_.best_iteration
    namespace = {"data": penguins}
    exec(explorer.to_code(), namespace)
    pd.testing.assert_series_equal(namespace["labels"], explorer.labels)


def test_a_configured_model_is_copied_and_auto_moves_the_slider():
    model = KSil(6, weighting="exponential", silhouette_objective="micro", tol=1e-3, n_init=1)
    explorer = KSilExplorer(X, model=model)
    assert not hasattr(model, "labels_")
    assert_array_equal(explorer.labels, oracles.by_size(model.fit_predict(X)))
    assert (explorer.sensitivity, explorer.alpha, explorer.model.tol) == (
        model.sensitivity_,
        1,
        1e-3,
    )
    explorer.sensitivity = 0
    explorer.sensitivity = "auto"
    assert explorer.sensitivity == model.sensitivity_


def test_the_objective_needs_no_refit_and_its_two_traits_agree(monkeypatch):
    explorer = KSilExplorer(X)
    monkeypatch.setattr(workspace, "run", pytest.fail)
    for name, value, expected in [
        ("alpha", 0.3, ("convex", 0.3)),
        ("alpha", 1, ("micro", 1)),
        ("silhouette_objective", "convex", ("convex", 0.5)),
        ("silhouette_objective", "macro", ("macro", 0)),
    ]:
        setattr(explorer, name, value)
        assert (explorer.silhouette_objective, explorer.alpha) == expected
        assert explorer.model.score_ == pytest.approx(explorer.report.convex(expected[1]))


def test_colours_follow_clusters_across_refits():
    data, _ = oracles.blobs(200, 2, 4, spread=0.1)
    explorer, seen, numberings = KSilExplorer(data, n_clusters=4), set(), set()
    for seed in range(6):
        explorer.random_state = seed
        seen.add(tuple(np.array(explorer._result["frames"]["colors"])[explorer.labels]))
        numberings.add(tuple(explorer.labels))
    assert len(seen) == 1 < len(numberings)


@pytest.mark.parametrize(
    ("name", "value"),
    [("n_clusters", 1), ("sensitivity", -1), ("alpha", 7), ("weighting", "x"), ("iteration", 999)],
)
def test_an_invalid_value_raises_in_python(name, value):
    with pytest.raises(traitlets.TraitError, match=name):
        setattr(KSilExplorer(X), name, value)


def test_an_invalid_value_from_the_page_is_shown():
    explorer = KSilExplorer(X)
    explorer.set_state({"sample_size": -7})
    assert "sample_size must be" in explorer.error
    assert explorer.sample_size == -1


def test_an_interrupt_leaves_a_working_widget(monkeypatch):
    explorer = KSilExplorer(X + 1)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("ksil_core.fitting.run.updated_sums", interrupt)
        with pytest.raises(KeyboardInterrupt):
            explorer.n_clusters = 6
    assert "Interrupted" in explorer.error
    assert explorer.labels.nunique() == explorer.n_clusters == 3
    explorer.update(n_clusters=6, sensitivity=3)
    assert explorer.error == ""
    assert_array_equal(explorer.labels, KSil(6, "k-means++", sensitivity=3).fit_predict(X + 1))


def test_controls_are_linked_both_ways():
    explorer = KSilExplorer(X)
    k, alpha = explorer.controls("n_clusters", "alpha").children
    k.value, alpha.value = 5, 0.5
    assert (explorer.labels.nunique(), explorer.model.silhouette_objective) == (5, "convex")
    explorer.n_clusters = 20
    assert (k.value, explorer.n_clusters) == (20, 20)


def test_the_k_curve_is_the_fit_at_each_k():
    explorer = KSilExplorer(X, sensitivity=4)
    page_side.rest(explorer)
    expected = [KSil(k, "k-means++", sensitivity=4).fit(X).score_ for k in range(2, 11)]
    assert explorer._k_curve["curves"][0]["values"] == pytest.approx(expected)


def test_a_large_table_is_drawn_in_part_but_scored_and_selected_whole():
    data, _ = oracles.blobs(60_000, 2, 3, spread=1)
    explorer = KSilExplorer(data)
    page_side.rest(explorer)
    frames, frame = explorer._result["frames"], explorer.model.history_.frame(explorer.iteration)
    assert len(unpack(explorer._scene["x"])) <= 20_000
    assert unpack(frames["sizes"])[:3].sum() == 60_000
    assert [note["text"] for note in frames["caveats"][frames["best"]]] == ["estimated by sampling"]
    outlines = unpack(frames["outlines"]).reshape(frames["count"], 3, -1)[explorer.iteration]
    assert outlines.min() / 30_000 == pytest.approx(frame.silhouettes.min(), abs=1e-4)
    page_side.select(explorer, lasso=[[0, -9], [9, -9], [9, 9], [0, 9]])
    middle = explorer._scene["axes"][0]["offset"]
    assert explorer.selection == list(np.flatnonzero(data[:, 0] > middle))
    page_side.select(explorer, bands=[[1, 0, 1]], frame=explorer.iteration, negative=False)
    assert explorer.selection == list(np.flatnonzero(explorer.labels == 1))


def test_at_sensitivity_zero_the_player_takes_lloyds_steps_on_both_sides():
    player = TrajectoryPlayer(X, n_clusters=4, sensitivity=0)
    centers = player.model.history_.centers
    assert player._result["frames"] == player._result["kmeans"]
    assert len(centers) > 3
    for t in range(1, len(centers)):
        lloyd = KMeans(4, init=centers[0], n_init=1, max_iter=t, tol=0).fit(X)
        assert_allclose(centers[t], lloyd.cluster_centers_, atol=1e-12)
        assert_array_equal(player.model.history_.frame(t).labels, lloyd.labels_)


def test_given_centres_start_both_runs_and_lapse_with_k():
    player = TrajectoryPlayer(X, init_method=X[:4])
    assert player.n_clusters == 4
    for model in (player.model, player.kmeans):
        assert_array_equal(model.history_.centers[0], X[:4])
    namespace = {"data": X}
    exec(player.to_code(), namespace)
    assert_array_equal(namespace["labels"], player.labels)
    player.n_clusters = 5
    assert (player.error, player.init_method) == ("", "k-means++")


def test_the_k_curve_never_fails_a_good_fit():
    explorer = KSilExplorer(oracles.blobs(200)[0], sample_size=8)
    page_side.rest(explorer)
    assert explorer.error == ""
    assert [value is None for value in explorer._k_curve["curves"][0]["values"]] == [False] * 6 + [
        True
    ] * 3


def test_it_opens_on_the_best_of_several_starts():
    data, groups = make_blobs(2000, 4, centers=20, random_state=1)
    explorer = KSilExplorer(pd.DataFrame(data), n_clusters=20)
    theirs = adjusted_rand_score(groups, KSil(20).fit_predict(explorer.dataset))
    assert adjusted_rand_score(groups, explorer.labels) >= theirs - 0.005 > 0.9
    assert explorer._result["frames"]["count"] == explorer.model.n_iter_ > 1
    explorer.init_method = "random"
    assert (explorer.n_init, explorer.model.n_init) == (1, 1)


def test_a_few_rows_less_give_the_same_segments():
    table = oracles.customers(2000)[0]
    whole, fewer = KSilExplorer(table), KSilExplorer(table.drop([5, 500, 1500]))
    pair = pd.concat([whole.labels, fewer.labels], axis=1).dropna().astype(int)
    assert adjusted_rand_score(*pair.T.to_numpy()) > 0.98


def test_the_penguins_with_no_options(penguins):
    explorer = KSilExplorer(penguins)
    assert explorer.features == MEASUREMENTS
    assert "Left out as years: 'year'." in page_side.notes(explorer)
    assert (
        adjusted_rand_score(penguins["species"][explorer.dataset.index], explorer.model.labels_)
        > 0.75
    )


def test_the_guard_has_a_switch_and_marks_what_it_refused():
    data = prepare(load_breast_cancer(as_frame=True).data, scale="standard")
    explorer = KSilExplorer(data, n_clusters=2, sensitivity=8, init_method="random")
    assert explorer._result["frames"]["refused"] == list(explorer.model.history_.refused)
    assert any(explorer.model.history_.refused)
    assert explorer.labels.value_counts().min() > 100
    explorer.guard = False
    assert not any(explorer._result["frames"]["refused"])
    assert explorer.labels.value_counts().min() < 50


@pytest.mark.parametrize(
    "options", [{"approximation": True}, {"sample_size": 60}, {"spherical": True}]
)
def test_the_card_and_the_report_give_one_number(options):
    explorer = KSilExplorer(X, n_clusters=4, **options)
    assert_allclose(page_side.frame(explorer)[3], explorer.report.means, atol=1e-9)


def test_another_frame_is_what_selected_rows_and_the_figure_show(penguins):
    explorer = KSilExplorer(penguins, n_clusters=4, init_method="random", random_state=46)
    best, labels = explorer.iteration, explorer.labels
    other = max((0, explorer.model.n_iter_ - 1), key=lambda at: abs(at - best))
    page_side.change(explorer, iteration=other)
    page_side.select(explorer, bands=[[1, 0, 1]], frame=other, negative=False)
    shown = explorer.model.history_.frame(other).labels
    assert set(explorer.selected_rows["cluster"]) == {1}
    assert len(explorer.selected_rows) == (shown == 1).sum() != (labels == 1).sum()
    assert f"n = {(shown == 1).sum()}," in " ".join(
        t.get_text() for t in explorer.figure("silhouette").axes[0].texts
    )
    explorer.x = "body_mass_g"
    assert explorer.iteration == other
    pd.testing.assert_series_equal(explorer.labels, labels)


def test_an_axis_takes_numbers_or_a_few_levels(penguins):
    explorer = KSilExplorer(penguins.assign(ring=[f"N{at}" for at in range(344)]), x="species")
    scene = explorer._scene
    lanes = np.take(scene["axes"][0]["levels"], unpack(scene["x"]).round().astype(int))
    assert list(lanes) == list(penguins["species"].iloc[unpack(scene["rows"])])
    ticks = [[each.get_text() for each in ax.get_xticklabels()] for ax in explorer.figure().axes]
    assert ["Adelie", "Chinstrap", "Gentoo"] in ticks
    explorer.x = "ring"
    assert "up to 100 levels, and 'ring' has 342" in explorer.error
    assert explorer.x == "species"


class OwnFit(KSil):
    def fit(self, X, y=None):
        self.was_here_ = True
        return super().fit(X)


@pytest.mark.parametrize("make", [KSilExplorer, TrajectoryPlayer])
def test_a_subclass_is_cloned_and_fits_in_its_own_way(make):
    widget = make(X, model=OwnFit(4, sensitivity=3, n_init=1))
    widget.n_clusters = 5
    assert (type(widget.model), widget.model.was_here_) == (OwnFit, True)
    assert_array_equal(widget.labels, KSil(5, sensitivity=3, n_init=1).fit_predict(X))
