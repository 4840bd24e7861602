"""Every feature on every shape of table, against the pandas and scikit-learn that it replaces.

Words on the command line pick the shapes that have them in their names.
"""

import gc
import io
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import optimize, sparse, stats
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_samples, silhouette_score

import ksil_core
from benchmarks.measure import machine, print_table
from benchmarks.page import move_seconds
from benchmarks.shapes import SHAPES, Shape
from ksil_core import KSil, SphericalKSil
from ksil_viz import KSelector, KSilExplorer
from tests.browser.driver import Notebook, chromium, jupyter

SCORED_ROWS = 10_000  # by hand, a larger table would be scored and refitted on a sample
RESAMPLES, RESAMPLED_ROWS, CURVE_ROWS = 20, 2_000, 3_000
QUICK_SECONDS = 3  # a shape that takes less is timed three times, on other rows
WAIT_SECONDS = 0.5
SQL_COLUMNS = 700
ROOT = Path(__file__).parents[1]
OPEN = """import sys; sys.path.insert(0, {root!r})
from benchmarks.shapes import SHAPES
from ksil_viz import KSilExplorer
shape = SHAPES[{name!r}]
explorer = KSilExplorer(shape.make(0), n_clusters=shape.k, **shape.options)
explorer"""

Work = Callable[[], Any]


def _few(n_rows: int, most: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).permutation(n_rows)[:most]


def _means(X: Any, labels: np.ndarray) -> Any:
    if sparse.issparse(X):
        return np.vstack([X[labels == each].mean(axis=0) for each in np.unique(labels)])
    return pd.DataFrame(X).groupby(labels).mean()


def _traits(X: Any, labels: np.ndarray) -> Any:
    """Medians and their distance from everyone's; for words, means."""
    if sparse.issparse(X):
        return np.argsort(-_means(X, labels))
    table = pd.DataFrame(X)
    return (table.groupby(labels).median() - table.median()) / table.std()


def _stability(X: Any, model: KMeans) -> list[float]:
    labels = model.labels_
    n_rows = min(len(labels) // 2, max(RESAMPLED_ROWS, 30 * model.n_clusters))
    samples = (_few(len(labels), n_rows, seed) for seed in range(RESAMPLES))
    return [adjusted_rand_score(labels, clone(model).fit(X[rows]).predict(X)) for rows in samples]


def _sweep(X: Any) -> list[float]:
    X = X[_few(X.shape[0], SCORED_ROWS // 2)]
    return [silhouette_score(X, KMeans(k, n_init=10).fit_predict(X)) for k in range(2, 11)]


def _figure(X: Any) -> None:
    """A map and a curve over k, as a page has."""
    figure = Figure()
    rows, curve = figure.subplots(2)
    rows.scatter(*PCA(2).fit_transform(X).T)
    curve.plot(_sweep(X))
    figure.savefig(io.BytesIO())


def _drift(X: Any, Y: Any) -> Any:
    X, Y = (each[:, :300].toarray() if sparse.issparse(each) else each for each in (X, Y))
    return stats.ks_2samp(X, Y, method="asymp")


def _scatter(X: Any, labels: np.ndarray) -> None:
    """A map and sorted silhouettes, as a figure has."""
    figure, few = Figure(), _few(X.shape[0], SCORED_ROWS)
    rows, bars = figure.subplots(2)
    rows.scatter(*PCA(2).fit_transform(X).T, c=labels, s=2)
    bars.plot(np.sort(silhouette_samples(X[few], labels[few])))
    figure.savefig(io.BytesIO())


def _changed(before: pd.Series, after: pd.Series) -> pd.Series:
    counts = pd.crosstab(after, before)
    rows, partners = optimize.linear_sum_assignment(counts, maximize=True)
    matched = dict(zip(counts.index[rows], counts.columns[partners], strict=True))
    return after[after.map(matched) != before]


def _curve(X: Any, k: int, n_fits: int) -> list[float]:
    """One start of k-means and its silhouette for each of a curve's points."""
    X = X[_few(X.shape[0], CURVE_ROWS)]
    return [silhouette_score(X, KMeans(k).fit_predict(X)) for _ in range(n_fits)]


def _query(centers: np.ndarray) -> str:
    """Only the distances, with nothing read, filled or scaled."""
    return ", ".join(
        " + ".join(f"POWER(x{at} - {value!r}, 2)" for at, value in enumerate(center))
        for center in centers.tolist()
    )


def features(shape: Shape, seed: int, folder: Path) -> Iterator[tuple[str, Work, Work]]:
    """Yield each feature's name, our way and the way by hand. Each builds on those before it."""
    table, k, steps = shape.make(seed), shape.k, shape.by_hand()
    rows = table.iloc if hasattr(table, "iloc") else table
    held: dict[str, Any] = {}

    def keeping(name: str, work: Work) -> Work:
        return lambda: held.update({name: work()})

    def opened() -> KSilExplorer:
        explorer = KSilExplorer(table, n_clusters=k, **shape.options)
        return (explorer, explorer.labels)[0]

    def fitted() -> KMeans:
        return KMeans(k, n_init=10, random_state=0).fit(steps.fit_transform(table))

    def predicted(some: Any) -> Work:
        return lambda: kmeans.predict(steps.transform(some))

    made = keeping("X", lambda: steps.fit_transform(table))
    yield "`prepare`", lambda: ksil_core.prepare(table), made
    yield "explorer, to `labels`", keeping("w", opened), keeping("kmeans", fitted)
    X, w, kmeans = held["X"], held["w"], held["kmeans"]
    labels, few = kmeans.labels_, _few(X.shape[0], SCORED_ROWS)
    yield "`plan`", lambda: w.plan, lambda: pd.DataFrame(rows[:SCORED_ROWS]).describe()
    yield "`descriptions`", lambda: w.descriptions, lambda: _traits(X, labels)
    yield "`profile`", lambda: w.profile, lambda: _means(steps.transform(table), labels)
    yield "`importance`", lambda: w.importance, lambda: _means(X, labels)
    yield "`explain`", lambda: w.explain(w.labels.first_valid_index()), predicted(rows[:1])
    yield "`stability`", lambda: w.stability, lambda: _stability(X, kmeans)
    yield "the first `predict`", lambda: w.predict(table), predicted(table)
    yield "`predict` again", lambda: w.predict(table), predicted(table)
    yield "`predict`, one row", lambda: w.predict(rows[:1]), predicted(rows[:1])
    yield (
        "`check`",
        lambda: w.check(rows[:2_000]),
        lambda: _drift(X[few], steps.transform(rows[:2_000])),
    )
    if isinstance(table, pd.DataFrame):  # SQL needs named columns, and no database takes 5,000
        narrow = KSilExplorer(table.iloc[:, :SQL_COLUMNS], n_clusters=k)
        own = ksil_core.load(narrow.save(folder / "b.json"))
        centers = kmeans.cluster_centers_[:, :SQL_COLUMNS]
        yield "`to_sql`", lambda: own.to_sql("rows"), lambda: _query(centers)
    yield "`figure`", lambda: w.figure().savefig(io.BytesIO()), lambda: _scatter(X, labels)
    yield (
        "a report",
        lambda: w.to_html(folder / "b.html", title="Report"),
        lambda: pd.DataFrame(_traits(X, labels)).to_html(folder / "c.html"),
    )
    yield (
        "`sensitivity_curve`",
        lambda: w.sensitivity_curve,
        lambda: _curve(X, k, len(w.sensitivity_curve)),
    )
    before = w.labels
    after = pd.Series(labels, before.index)
    yield (
        "`migration`",
        lambda: ksil_core.migration(before, after),
        lambda: pd.crosstab(before, after),
    )
    yield (
        "`pin` and `changes`",
        lambda: (w.pin(after), w.changes),
        lambda: (_changed(before, after), silhouette_samples(X[few], labels[few])),
    )
    w.unpin()
    saved, start = ksil_core.load(w.save(folder / "a.json")), kmeans.cluster_centers_
    yield (
        "`refit`",
        lambda: saved.refit(table),
        lambda: KMeans(k, init=start).fit(steps.transform(table)),
    )
    yield "`to_html`, one result", lambda: w.to_html(folder / "a.html", {}), lambda: _figure(X[few])
    yield (
        "`split`",
        lambda: w.split(0, 2),
        lambda: (KMeans(2, n_init=10).fit(X[labels == 0]), silhouette_score(X[few], labels[few])),
    )
    w.close()
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(labels))
    yield (
        "weighted, to `labels`",
        lambda: KSilExplorer(table, n_clusters=k, sample_weight=weights, **shape.options).labels,
        lambda: clone(kmeans).fit(steps.fit_transform(table), sample_weight=weights),
    )
    yield (
        "selector, to `best_k`",
        lambda: KSelector(table, **shape.options).best_k,
        lambda: _sweep(steps.fit_transform(table)),
    )
    yield (
        "`KSil.fit`",
        lambda: (SphericalKSil if shape.options else KSil)(k, progress=False).fit(X),
        lambda: clone(kmeans).fit(X),
    )
    yield (
        "`silhouette`",
        lambda: ksil_core.silhouette(X[few], labels[few]),
        lambda: silhouette_score(X[few], labels[few]),
    )
    yield "`describe`", lambda: ksil_core.describe(table, labels), lambda: _traits(X, labels)


def _seconds(work: Work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measured(shape: Shape) -> dict[str, np.ndarray]:
    """Return each feature's seconds, ours and by hand. A widget would remember the same rows."""
    best: dict[str, np.ndarray] = {}
    for seed in range(3):
        gc.collect()
        with TemporaryDirectory() as folder:
            for name, *both in features(shape, seed, Path(folder)):
                best[name] = np.fmin(best.get(name, np.nan), list(map(_seconds, both)))
        if sum(best.values()).sum() > QUICK_SECONDS:  # type: ignore[union-attr]
            break
    return best


def slider_seconds(names: list[str]) -> Iterator[float]:
    """Time a move of the sensitivity in real JupyterLab, up to the painted final result."""
    with chromium() as browser, jupyter() as server:
        for name in names:
            notebook = Notebook(browser, server, OPEN.format(root=str(ROOT), name=name))
            yield move_seconds(notebook, notebook.card().finished(), "sensitivity", (1, 3, 5))[1]
            notebook.close()


def _cell(both: np.ndarray | None) -> str:
    """Give the ratio, with our time if it is a wait. A wait of over twice the peer's is bold."""
    if both is None:
        return "–"
    ratio, seconds = (float(f"{each:.2g}") for each in (both[0] / both[1], both[0]))
    if seconds <= WAIT_SECONDS:
        return f"{ratio:g}×"
    return f"**{ratio:g}×** {seconds:g} s" if ratio > 2 else f"{ratio:g}× {seconds:g} s"


if __name__ == "__main__":
    words = sys.argv[1:] or [""]
    names = [name for name in SHAPES if any(word in name for word in words)]
    found = [measured(SHAPES[name]) for name in names]
    for each, seconds in zip(found, slider_seconds(names), strict=True):
        each["a slider, in the page"] = np.array([seconds, each["explorer, to `labels`"][1]])
    print(f"{machine()}\n")
    print_table(
        ("feature", *names),
        ([name, *(_cell(each.get(name)) for each in found)] for name in found[0]),
    )
