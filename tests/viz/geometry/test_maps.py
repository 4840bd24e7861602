"""The maps beside PCA show the clusters that are there, and no others."""

import os

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier

from ksil_core.steps import finish
from ksil_viz.geometry import tsne, tsne_process, tsne_worker
from ksil_viz.geometry.separating import neighbour_projection, separating_projection
from ksil_viz.geometry.thinning import stratified_sample
from ksil_viz.geometry.tsne import tsne_points


def blobs(k, n_features, n_rows=600, gap=10):
    """Each cluster is raised on a feature of its own."""
    codes = np.arange(n_rows) % k
    noise = np.random.default_rng(0).normal(size=(n_rows, n_features))
    return noise + gap * np.eye(k, n_features)[codes], codes


def purity(points, codes):
    half = len(codes) // 2
    model = KNeighborsClassifier(3).fit(points[:half], codes[:half])
    return model.score(points[half:], codes[half:])


def both_planes(X, codes):
    return separating_projection(X, codes, codes.max() + 1), neighbour_projection(
        X, codes, 0, 1, ("a", "b")
    )


@pytest.fixture
def workers(monkeypatch):
    started, start = [], tsne_process._start

    def recording(folder):
        started.append((start(folder), folder))
        return started[-1][0]

    monkeypatch.setattr(tsne_process, "_start", recording)
    return started


def test_a_sample_keeps_proportions_and_small_clusters():
    codes = np.random.default_rng(0).choice([-1, 0, 1], 600_000, p=[0.1, 0.6, 0.3])
    codes[:20] = 127
    drawn = codes[stratified_sample(codes.astype(np.int8), 3000)]
    assert 2800 < len(drawn) < 3200
    assert (drawn == 127).sum() == 20
    assert (drawn == -1).sum() < (drawn == 1).sum() < (drawn == 0).sum()


@pytest.mark.parametrize("k", [2, 3, 6])
def test_clusters_are_parted_though_the_spread_lies_elsewhere(k):
    X, codes = blobs(k, 12, gap=12)
    X[:, -2:] *= [30, 100]
    plane = separating_projection(X, codes, k)
    assert purity(plane.points / plane.points.std(axis=0), codes) > 0.98
    np.testing.assert_allclose(plane.transform(X), plane.points, atol=1e-9)
    assert (plane.axes[1].direction[-1] > 0.99) == (k == 2)


def test_one_far_cluster_does_not_take_an_axis():
    X, codes = blobs(5, 8)
    X[codes == 0, 0] += 1000
    assert purity(separating_projection(X, codes, 5).points, codes) > 0.98


@pytest.mark.parametrize("n_features", [100, 2000])
def test_wide_noise_shows_no_gap(n_features):
    X, codes = blobs(3, n_features, n_rows=120, gap=0)
    assert silhouette_score(separating_projection(X, codes, 3).points, codes) < 0.1


def test_sparse_rows_are_never_made_dense(monkeypatch):
    codes, rng = np.arange(300) % 3, np.random.default_rng(0)
    words = np.column_stack([codes, codes + 3, rng.integers(6, 5000, (300, 8))])
    X = sparse.csr_array((np.ones(words.size), (np.arange(words.size) // 10, words.ravel())))
    monkeypatch.setattr(sparse.csr_array, "toarray", None)
    assert [purity(plane.points, codes) for plane in both_planes(X, codes)] == [1, 1]


def test_the_planes_hold_still_when_rows_are_reordered_or_unlabelled():
    X, codes = blobs(3, 5)
    X[:, 4] *= 3
    more = np.vstack([X[::-1], np.full((9, 5), 1e3)]), np.append(codes[::-1], [-1] * 9)
    for before, after in zip(both_planes(X, codes), both_planes(*more), strict=True):
        np.testing.assert_allclose(after.points[:-9][::-1], before.points, atol=1e-6)


def test_the_neighbour_lies_to_the_right_at_its_true_distance():
    X, codes = blobs(3, 30)
    X[codes < 2, 7] *= 4
    X[codes == 2, 9] *= 50
    plane = neighbour_projection(X, codes, 1, 0, ("Savers", "Regulars"))
    means = np.array([X[codes == code].mean(axis=0) for code in (1, 0)])
    half = np.linalg.norm(means[0] - means[1]) / 2
    np.testing.assert_allclose(plane.transform(means), [[-half, 0], [half, 0]], atol=1e-9)
    assert plane.axes[0].title == "from Savers to Regulars"
    assert plane.axes[1].direction[7] > 0.95


@pytest.mark.parametrize(
    "rows",
    [
        [[0], [1], [5], [6]],
        [[0, 0], [0, 0], [1, 1], [1, 1]],
        [[-1, 0, 7], [1, 0, 7], [0, -1, 7], [0, 1, 7]],
        np.ones((4, 3)),
        np.eye(4, 40) * 1e100,
    ],
    ids=["one feature", "no spread", "one mean", "one point", "wide and huge"],
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.filterwarnings("error")
def test_degenerate_tables_still_give_a_plane(rows, form):
    for plane in both_planes(form(np.array(rows, float)), np.array([0, 0, 1, 1])):
        assert plane.points.shape == (4, 2)
        assert np.isfinite(plane.points).all()


def test_tsne_places_every_row_with_its_cluster(monkeypatch, workers):
    monkeypatch.setattr(tsne, "TSNE_ROWS", 120)
    X, codes = blobs(4, 80, n_rows=1500, gap=20)
    X[-4:] = X[:4]
    fractions = []
    points = finish(tsne_points(sparse.csr_array(X), codes), fractions.append)
    assert purity(points, codes) == 1
    np.testing.assert_allclose(points[-4:], points[:4], atol=1e-6)
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < 0.9 < fractions[-1] <= 1
    assert not workers[0][1].exists()


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (4, 1), (5, 1), (6, 2)])
def test_tsne_of_a_handful_of_rows(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    points = tsne_worker.embed(rows)
    assert points.shape == (len(rows), 2)
    assert len(np.unique(points, axis=0)) == len(rows)
    assert (points == tsne_worker.embed(rows)).all()


def test_closing_the_steps_ends_the_worker(workers):
    steps = tsne_points(*blobs(2, 3))
    while not workers:
        next(steps)
    steps.close()
    worker, folder = workers[0]
    assert worker.returncode is not None
    assert not folder.exists()


def test_the_worker_ends_and_tidies_up_once_nobody_answers(tmp_path, monkeypatch):
    with open(os.devnull) as closed:
        monkeypatch.setattr("sys.stdin", closed)
        with pytest.raises(SystemExit):
            tsne_worker.report(tmp_path, 0.5)
    assert not tmp_path.exists()


def test_a_failure_of_the_worker_is_told(tmp_path, monkeypatch):
    (tmp_path / "worker.py").write_text("raise MemoryError('too large')")
    monkeypatch.setattr(tsne_process, "WORKER", tmp_path / "worker.py")
    with pytest.raises(ValueError, match="t-SNE failed: MemoryError: too large"):
        finish(tsne_points(*blobs(2, 3)))
    monkeypatch.setattr("sys.executable", str(tmp_path / "absent"))
    with pytest.raises(ValueError, match="t-SNE could not run"):
        finish(tsne_points(*blobs(2, 3)))
