"""Speed against the peers, and against the floor, side by side in one run."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import compsil
import joblib
import ksil
import numpy as np
import silhouette_scalable
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_samples

from benchmarks import page
from benchmarks.measure import blobs, machine, peak_megabytes, print_table, timed
from ksil_core import CompSil, KSil, silhouette

Row = tuple[str, str, str, str, str]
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


def exact() -> Iterator[Row]:
    """Exact silhouettes against scikit-learn. In noise no cluster can be ruled out."""
    noise = np.random.default_rng(0).normal(size=(20_000, 16))
    for kind, (X, labels) in (
        *(("", blobs(*shape)) for shape in ((20_000, 2), (20_000, 16), (10_000, 128))),
        (", noise", (noise, KMeans(8, random_state=0).fit_predict(noise))),
    ):
        n_rows, n_features = X.shape
        theirs, expected = timed(partial(silhouette_samples, X, labels))
        ours, report = timed(partial(quietly, X, labels))
        np.testing.assert_allclose(report.values, expected, atol=1e-7)
        floor = f"{ours / floor_seconds(n_rows):.1f}× the floor"
        yield ratio(f"exact, {n_rows:,} × {n_features}{kind}", "scikit-learn", theirs, ours, floor)


def fits() -> Iterator[Row]:
    """K-Sil with automatic sensitivity against k-silhouette."""
    for n_rows, n_features, k in ((5_000, 8, 6), (10_000, 2, 5)):
        X, _ = blobs(n_rows, n_features, k)
        theirs, peer = timed(partial(ksil.KSil(k).fit, X), repeats=1)
        ours, model = timed(partial(KSil(k, n_init=1, progress=False).fit, X))
        np.testing.assert_array_equal(model.labels_, peer.labels_)
        work = f"`KSil(n_init=1)`, {n_rows:,} × {n_features}, k = {k}"
        yield ratio(work, "k-silhouette", theirs, ours, "same labels")


def sweeps() -> Iterator[Row]:
    """The default sweep against compsil."""

    def peer_table(X: np.ndarray) -> object:
        peer = compsil.CompSil(X)
        peer.evaluate()
        return peer.get_results_dataframe()

    for n_rows, repeats in ((1_000, 3), (10_000, 1)):
        X, _ = blobs(n_rows, 8)
        theirs, expected = timed(partial(peer_table, X), repeats)
        ours, table = timed(lambda X=X: CompSil(X, progress=False).get_results_dataframe())
        np.testing.assert_allclose(table, expected, atol=1e-8)
        yield ratio(f"CompSil, {n_rows:,} × 8", "compsil", theirs, ours, "same table")


def estimates() -> Iterator[Row]:
    """The sampled estimate against silhouette-scalable, which gets every core too."""
    for n_features in (2, 16):
        X, labels = blobs(50_000, n_features)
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


def million() -> Iterator[Row]:
    """The default fit against k-means with ten starts, which it includes."""
    X, _ = blobs(1_000_000, 16)
    theirs, _ = timed(partial(KMeans(8, n_init=10, random_state=42).fit, X), repeats=2)
    ours, _ = timed(partial(KSil(8, progress=False).fit, X), repeats=2)
    peak = peak_megabytes("X, _ = blobs(1_000_000, 16)", "KSil(8, progress=False).fit(X)")[1]
    note = f"{ours / theirs:.1f}× its time; process peak {peak:.0f} MB"
    yield ratio("default `KSil`, 1,000,000 × 16", "`KMeans(n_init=10)`", theirs, ours, note)


def slider() -> Iterator[Row]:
    """From a sensitivity move to drawn pixels in JupyterLab, against k-silhouette's refit."""
    X, _ = blobs(5_000, 8, 6)
    values = (1.0, 1.5, 3.0, 4.0, 5.0, 6.5, 8.0)
    for start in ("k-means++", "random"):
        peers = [ksil.KSil(6, init_method=start, sensitivity=value) for value in values]
        theirs = np.median([timed(partial(peer.fit, X), repeats=1)[0] for peer in peers])
        ours = np.median(page.slider_seconds(X, 6, start, values))
        work = f"slider to pixels, 5,000 × 8, k = 6, {start} start"
        yield ratio(work, "k-silhouette refit", theirs, ours, f"medians of {len(values)} moves")


def rows() -> Iterator[Row]:
    """Every comparison."""
    for part in (exact, fits, sweeps, estimates, million, slider):
        yield from part()


if __name__ == "__main__":
    print(f"{machine()}\n")
    print_table(("work", "ours", "peer", "quicker by", "notes"), rows())
