"""Whether K-Sil's clusters are better than k-means', by its own objective and by known classes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from benchmarks.measure import print_table
from benchmarks.tables import labelled_tables, mixed_tables
from ksil_core import KSil, macro_score, prepare

SEEDS = range(10)
PUBLISHED_GAINS = {"iris": 13.35, "wine": 4.03, "digits": 5.71}  # percent; arXiv:2506.12878v1


def _runs(table: pd.DataFrame, classes: np.ndarray, seed: int) -> list[float]:
    """Return the ARI of k-means, standardised and balanced, and of K-Sil, then its macro gain."""
    k, dataset = classes.max() + 1, prepare(table)
    kmeans = KMeans(k, n_init=10, random_state=seed)
    standard, balanced = (
        kmeans.fit_predict(X) for X in (prepare(table, scale="standard").X, dataset.X)
    )
    ksil = KSil(k, random_state=seed, progress=False).fit_predict(dataset)
    gain = macro_score(dataset, ksil) - macro_score(dataset, balanced)
    return [*(adjusted_rand_score(classes, labels) for labels in (standard, balanced, ksil)), gain]


def quality() -> Iterator[tuple[str, ...]]:
    """Average over the seeds, at the true k. A loss to standardised k-means is in bold."""

    def line(name: str, runs: np.ndarray) -> tuple[str, ...]:
        standard, balanced, ksil, gain = runs.mean(axis=0)
        own = f"**{ksil:.3f}**" if round(ksil, 3) < round(standard, 3) else f"{ksil:.3f}"
        worst = max((runs[:, 1] - runs[:, 2]).max(), 0)
        return (
            name,
            f"{standard:z.3f}",
            f"{balanced:.3f}",
            own,
            f"{worst:.3f}",
            f"{gain:+z.3f} ({runs[:, 3].min():+z.3f})",
        )

    every = []
    for name, table, classes in labelled_tables():
        every.append(np.array([_runs(table, classes, seed) for seed in SEEDS]))
        yield line(f"{name}, k = {classes.max() + 1}", every[-1])
    yield line("all 16", np.concatenate(every))


def _mixed_runs(table: pd.DataFrame, classes: np.ndarray, seed: int) -> list[float]:
    """Return the ARI of an analyst's k-means, and of k-means and K-Sil on the prepared table."""
    k, dataset = classes.max() + 1, prepare(table)
    kmeans = KMeans(k, n_init=10, random_state=seed)
    dummies = pd.get_dummies(table.fillna(table.median(numeric_only=True)))
    own = [
        each.fit_predict(dataset.X) for each in (kmeans, KSil(k, random_state=seed, progress=False))
    ]
    # A row without a cluster counts as one more group.
    placed = [dataset.align(labels).fillna(-1) for labels in own]
    return [adjusted_rand_score(classes, e) for e in (kmeans.fit_predict(scale(dummies)), *placed)]


def mixed_quality() -> Iterator[tuple[str, ...]]:
    """Average over the seeds, at the true k. A loss to the analyst is in bold."""

    def line(name: str, means: np.ndarray) -> tuple[str, ...]:
        analyst, kmeans, ksil = (f"{mean:z.3f}" for mean in means)
        return name, analyst, kmeans, f"**{ksil}**" if float(ksil) < float(analyst) else ksil

    means = {}
    for name, table, classes in mixed_tables():
        means[name] = np.mean([_mixed_runs(table, classes, seed) for seed in SEEDS], axis=0)
        yield line(f"{name}, k = {classes.max() + 1}", means[name])
    yield line("all 8", np.mean(list(means.values()), axis=0))
    yield line("without splice", np.mean([e for n, e in means.items() if n != "splice"], axis=0))


def authors_comparison() -> Iterator[tuple[str, ...]]:
    """Return the mean relative gain in macro silhouette over k = 2 … 10, from one random start."""
    for name, published in PUBLISHED_GAINS.items():
        X = getattr(datasets, f"load_{name}")().data
        X = scale(X) if name == "iris" else PCA(0.95).fit_transform(X)
        gains = np.array([[_gain(X, k, seed) for k in range(2, 11)] for seed in SEEDS])
        error = gains.mean(axis=1).std(ddof=1) / np.sqrt(len(SEEDS))
        yield (
            name,
            f"{published}%",
            f"{gains.mean():.2%} ± {error:.2%}",
            f"{(gains < -1e-9).sum()} of {gains.size}",
        )


def _gain(X: np.ndarray, k: int, seed: int) -> float:
    kmeans = KMeans(k, init="random", n_init=1, random_state=seed)
    ksil = KSil(k, n_init=1, random_state=seed, progress=False)
    return macro_score(X, ksil.fit_predict(X)) / macro_score(X, kmeans.fit_predict(X)) - 1


if __name__ == "__main__":
    heads = (
        "k-means, standardised",
        "k-means, balanced",
        "default K-Sil",
        "worst loss in one run",
        "macro gain (least)",
    )
    print_table(("table", *heads), quality())
    print_table(("table", "the analyst", "k-means, prepared", "default K-Sil"), mixed_quality())
    print_table(("data", "published gain", "measured gain", "runs lost"), authors_comparison())
