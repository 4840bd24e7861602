"""Speed against the peers, and against the floor, side by side in one run."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import compsil
import joblib
import ksil
import numpy as np
import silhouette_scalable
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_samples
from sklearn.preprocessing import scale

from benchmarks import page
from benchmarks.measure import KINDS, blobs, machine, overlapping, print_table, timed
from ksil_core import CompSil, KSil, silhouette

Row = tuple[str, str, str, str, str]
Make = Callable[..., tuple[np.ndarray, np.ndarray]]
quietly = partial(silhouette, progress=False)


def ratio(work: str, peer: str, theirs: float, ours: float, note: str = "") -> Row:
    """Lay out one comparison."""
    return work, f"{ours:.3g} s", f"{peer}: {theirs:.3g} s", f"**{theirs / ours:.3g}×**", note


def floor_seconds(n_rows: int) -> float:
    """Time the square roots alone: n²/2 of them, on cached values, on all cores."""
    cores, values = joblib.cpu_count(), np.random.default_rng(0).random(32_768)

    def share(_: int) -> None:
        roots = np.empty_like(values)
        for _ in range(n_rows**2 // (2 * cores * len(values))):
            np.sqrt(values, out=roots)

    with ThreadPoolExecutor(cores) as pool:
        return timed(lambda: list(pool.map(share, range(cores))))[0]


def touching(n_rows: int, n_features: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return blobs that run into one another."""
    X, labels = make_blobs(n_rows, n_features, centers=k, cluster_std=3, random_state=0)
    return scale(X), labels


def exact(make: Make) -> Iterator[Row]:
    """Exact silhouettes against scikit-learn."""
    for n_rows, n_features in ((20_000, 2), (20_000, 16), (10_000, 128)):
        X, labels = make(n_rows, n_features, 8)
        theirs, expected = timed(partial(silhouette_samples, X, labels), repeats=2)
        ours, report = timed(partial(quietly, X, labels))
        np.testing.assert_allclose(report.values, expected, atol=1e-7)
        floor = f"{ours / floor_seconds(n_rows):.1f}× the floor"
        yield ratio(f"exact, {n_rows:,} × {n_features}", "scikit-learn", theirs, ours, floor)
    single = X.astype(np.float32)
    theirs = timed(partial(silhouette_samples, single, labels), repeats=2)[0]
    ours, report = timed(partial(quietly, single, labels))
    np.testing.assert_allclose(report.values, expected, atol=1e-5)
    error = f"within {np.abs(report.values - expected).max():.0e} of float64"
    yield ratio(f"exact, {n_rows:,} × {n_features}, float32", "scikit-learn", theirs, ours, error)


def many_clusters(make: Make) -> Iterator[Row]:
    """Small clusters, in which Python's own overhead could take over."""
    X, labels = make(6_000, 50, 150)
    thinned = sparse.csr_array(np.where(X > 1, X, 0))
    for name, data, metric in (
        ("dense", X, "euclidean"),
        ("sparse", thinned, "euclidean"),
        ("Manhattan", X, "manhattan"),
    ):
        theirs, expected = timed(partial(silhouette_samples, data, labels, metric=metric))
        ours, report = timed(partial(quietly, data, labels, metric=metric))
        np.testing.assert_allclose(report.values, expected, atol=1e-7)
        yield ratio(f"exact, 6,000 × 50, 150 clusters, {name}", "scikit-learn", theirs, ours)


def fits(make: Make, shapes: tuple = ((5_000, 8, 6),)) -> Iterator[Row]:
    """K-Sil with automatic sensitivity against k-silhouette."""
    for n_rows, n_features, k in shapes:
        X, _ = make(n_rows, n_features, k)
        theirs, peer = timed(partial(ksil.KSil(k).fit, X), repeats=1)
        ours, model = timed(partial(KSil(k, n_init=1, progress=False).fit, X))
        # Our search for the sensitivity can try a value that the peer's does not.
        same = np.array_equal(model.labels_, peer.labels_)
        gain = model.score_ - quietly(X, peer.labels_).macro
        assert same or gain > 0
        work = f"`KSil(n_init=1)`, {n_rows:,} × {n_features}, k = {k}"
        yield ratio(
            work,
            "k-silhouette",
            theirs,
            ours,
            "same labels" if same else f"macro higher by {gain:.4f}",
        )


def sweeps(make: Make, shapes: tuple = ((1_000, 8, 8), (10_000, 8, 8))) -> Iterator[Row]:
    """The published sweep, and the default one with its verdict, against compsil's table."""

    def peer_table(X: np.ndarray) -> object:
        peer = compsil.CompSil(X)
        peer.evaluate()
        return peer.get_results_dataframe()

    for shape in shapes:
        X, size = make(*shape)[0], f"{shape[0]:,} × {shape[1]}"
        theirs, expected = timed(partial(peer_table, X), 3 if len(X) < 2_000 else 1)
        ours, table = timed(
            lambda X=X: CompSil(X, n_init=1, progress=False).get_results_dataframe()
        )
        np.testing.assert_allclose(table, expected, atol=1e-8)
        yield ratio(f"`CompSil(n_init=1)`, {size}", "compsil", theirs, ours, "same table")
        ours, _ = timed(lambda X=X: CompSil(X, progress=False).results_df)
        yield ratio(f"default `CompSil`, {size}", "compsil", theirs, ours, "ten starts to its one")
        ours, _ = timed(lambda X=X: CompSil(X, progress=False).evaluate().verdict)
        yield ratio(
            f"default `CompSil` with verdict, {size}",
            "compsil",
            theirs,
            ours,
            "the peer has no verdict",
        )


def estimates(make: Make) -> Iterator[Row]:
    """The sampled estimate against silhouette-scalable, which gets every core too."""
    for n_features in (2, 16):
        X, labels = make(50_000, n_features, 8)
        truth = quietly(X, labels, approximation=False)
        options = {"t": 256, "threads": joblib.cpu_count()}
        theirs, peer = timed(partial(silhouette_scalable.compute_local, X, labels, **options))
        ours, report = timed(partial(quietly, X, labels, approximation="sampled"))
        own_error, peer_error = (
            np.abs(values - truth.values).mean()
            for values in (report.values, np.array(peer["local_silhouette"]))
        )
        note = (
            f"error a row {own_error:.4f} (peer {peer_error:.4f}), micro "
            f"{abs(report.micro - truth.micro):.5f}, macro {abs(report.macro - truth.macro):.5f}"
        )
        yield ratio(f"sampled, 50,000 × {n_features}", "silhouette-scalable", theirs, ours, note)


def slider(make: Make) -> Iterator[Row]:
    """From a sensitivity move to the final result in JupyterLab, against k-silhouette's refit."""
    X, values = make(5_000, 8, 6)[0], page.SENSITIVITIES
    for start in ("k-means++", "random"):
        peers = [ksil.KSil(6, init_method=start, sensitivity=value) for value in values]
        theirs = np.median([timed(partial(peer.fit, X), repeats=1)[0] for peer in peers])
        with page.explorer_on(X, init_method=start, guard=False) as opened:
            first, final = page.move_seconds(*opened, "sensitivity", values)
        work = f"slider to pixels, 5,000 × 8, k = 6, {start} start"
        yield ratio(
            work, "k-silhouette refit", theirs, final, f"preview after {first * 1000:.0f} ms"
        )


def rows() -> Iterator[tuple[str, ...]]:
    """Every comparison, on each kind of data."""
    for part in (exact, many_clusters, sweeps, estimates):
        for kind, make in KINDS.items():
            yield from ((work, kind, *rest) for work, *rest in part(make))
    # k-silhouette takes minutes for each fit to overlapping data, so it gets just one.
    for kind, found in (
        ("touching", sweeps(touching, ((10_000, 8, 6),))),
        ("blobs", fits(blobs, ((5_000, 8, 6), (10_000, 2, 5)))),
        ("overlapping", fits(overlapping)),
        ("touching", fits(touching)),
        ("blobs", slider(blobs)),
    ):
        yield from ((work, kind, *rest) for work, *rest in found)


if __name__ == "__main__":
    print(f"{machine()}\n")
    print_table(("work", "data", "ours", "peer", "quicker by", "notes"), rows())
