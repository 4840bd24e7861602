import numpy as np
import pytest
from scipy import sparse

from ksil_core import silhouette
from ksil_core.scoring.silhouette import Method
from tests import oracles


def both(X, labels, **options):
    return (silhouette(X, labels, approximation=how, **options) for how in (False, "sampled"))


def test_a_small_cluster_is_never_lost():
    rng = np.random.default_rng(0)
    X, labels = np.r_[rng.random(995), 50 + rng.random(5)], np.repeat([0, 1], [995, 5])
    exact = silhouette(X, labels)
    for seed in range(20):
        report = silhouette(X, labels, approximation="sampled", random_state=seed)
        assert list(report.clusters["size"]) == [995, 5]
        assert report.means == pytest.approx(exact.means, abs=1e-3)


@pytest.mark.parametrize("shape", ["2", "16", "outliers", "heavy tail", "offset", "tiny", "sparse"])
def test_every_row_gets_a_close_value(shape):
    X, labels = oracles.blobs(8000, 16 if shape in ("16", "sparse") else 2, 5, spread=1)
    if shape == "outliers":
        X[:60] *= np.logspace(2, 9, 60)[:, None]
    X = {
        "heavy tail": lambda: np.exp(3 * X),
        "offset": lambda: X + 1e9,
        "tiny": lambda: X * 1e-30,
        "sparse": lambda: sparse.csr_array(np.maximum(X, 0)),
    }.get(shape, lambda: X)()
    exact, sampled = both(X, labels)
    assert np.abs(sampled.values - exact.values).mean() < 0.01
    assert (sampled.micro, sampled.macro) == pytest.approx((exact.micro, exact.macro), abs=0.003)


def test_another_metric():
    exact, sampled = both(*oracles.blobs(5000, k=2), metric="cityblock")
    assert 0 < np.abs(sampled.values - exact.values).mean() < 0.01


def test_the_margin_covers_the_error_without_being_idle():
    X, labels = oracles.blobs(8000, 2, 5)
    exact = silhouette(X, labels)
    runs = [silhouette(X, labels, approximation="sampled", random_state=s) for s in range(20)]
    for name in ("micro", "macro"):
        errors = np.array([abs(getattr(run, name) - getattr(exact, name)) for run in runs])
        margins = np.array([getattr(run, f"{name}_error") for run in runs])
        assert (errors <= margins).sum() >= 17
        assert margins.mean() < 10 * errors.mean()


@pytest.mark.parametrize(("n_rows", "n_columns"), [(50_001, 16), (17_000, 384)])
def test_auto_goes_by_the_work_and_says_when_it_estimates(n_rows, n_columns):
    X, labels = oracles.blobs(n_rows, n_columns)
    report = silhouette(X, labels)
    assert report.is_estimate
    assert "estimated by sampling" in repr(report)
    assert Method().approximation_for(np.bincount(labels), X[:, :8]) is False
    assert not silhouette(X, labels, metric="cosine").is_estimate


def test_the_margin_covers_the_error_when_neighbours_nearly_tie():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(12_000, 5)), rng.integers(8, size=12_000)
    exact = silhouette(X, labels)
    runs = [silhouette(X, labels, approximation="sampled", random_state=s) for s in range(10)]
    assert sum(abs(run.micro - exact.micro) <= run.micro_error < 0.01 for run in runs) >= 9


def test_auto_stays_exact_where_a_sample_would_spare_nothing():
    X, labels = oracles.blobs(50_001, 8, 100, spread=1)
    exact = silhouette(X, labels)
    assert not exact.is_estimate
    np.testing.assert_allclose(
        silhouette(X, labels, approximation="sampled").values, exact.values, atol=1e-9
    )
