"""The lesson's scenarios. Each answer is written from the scores that it talks about."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from math import comb
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from ksil_core import CompSil, SilhouetteReport, make_imbalanced, silhouette
from ksil_core.arrays import Array
from ksil_core.fitting import sampling
from ksil_core.selection.tables import best_k

SMALL = 30  # rows in each small cluster
SAMPLE = 24
NAMES = np.array(["A", "B", "C", "outliers"], dtype=object)
SAMPLE_SEED = 1  # a draw in which the uniform sample does lose a cluster


def lesson_data(imbalance: float, overlap: float, outliers: int) -> tuple[Array, Array]:
    """Give the points and their clusters' names."""
    X, codes = make_imbalanced(imbalance, overlap=overlap, outliers=outliers, size=SMALL)
    return X, NAMES[codes]


def sampled_rows(codes: Array, how: str) -> Array:
    """Give the rows of the lesson's "uniform" or "per cluster" sample."""
    rng, count = np.random.default_rng(SAMPLE_SEED), min(SAMPLE, len(codes))
    if how == "uniform":
        return np.sort(rng.choice(len(codes), count, replace=False))
    return sampling.balanced(codes, codes.max() + 1, count, rng)


def lesson_sweep(data: Any, most: int = 6) -> CompSil:
    """Give the sweep over k that the lesson plots."""
    clusterer = KMeans(n_init=10)
    return CompSil(data, k_values=range(2, most + 1), num_samples=3, clusterer=clusterer)


@dataclass(frozen=True)
class Scenario:
    """A setting of the sliders, with a question to predict and an answer to reveal."""

    title: str
    preset: dict[str, Any]
    story: str
    question: str
    explain: Callable[[Array, Array, SilhouetteReport], str]
    shows: dict[str, Any] = field(default_factory=dict)  # settings that come with the answer


def _preset(
    imbalance: float, overlap: float, outliers: int, how: str = "all rows"
) -> dict[str, Any]:
    return {"imbalance": imbalance, "overlap": overlap, "outliers": outliers, "sampling": how}


def _balanced(X: Array, labels: Array, report: SilhouetteReport) -> str:
    return (
        f"They agree: both are {report.micro:.2f}. With equal sizes, counting rows equally and "
        "counting clusters equally are the same sum."
    )


def _hidden(X: Array, labels: Array, report: SilhouetteReport) -> str:
    a, b, c = report.means
    return (
        f"Micro misleads: it says {report.micro:.2f}, though B and C average only {b:.2f} and "
        f"{c:.2f}. A holds {report.clusters['micro_weight']['A']:.0%} of the rows, so micro is "
        f"nearly A's own {a:.2f}. Macro, at {report.macro:.2f}, shows the trouble."
    )


def _inflated(X: Array, labels: Array, report: SilhouetteReport) -> str:
    return (
        f"Macro misleads: three rows that score {report.means[-1]:.2f} get a quarter of its weight "
        f"and lift it to {report.macro:.2f}, while the real clusters average "
        f"{report.means[:-1].mean():.2f}. Micro, at {report.micro:.2f}, hardly notices them."
    )


def _disagree(X: Array, labels: Array, report: SilhouetteReport) -> str:
    table = lesson_sweep(X).get_results_dataframe()
    return (
        f"No: micro picks k = {best_k(table['avg S_micro'])} and macro picks "
        f"k = {best_k(table['avg S_macro'])}. At k = 2, B and C merge into one loose "
        "cluster, which is two thirds of micro but only half of macro, so micro minds it more."
    )


def _sampled(X: Array, labels: Array, report: SilhouetteReport) -> str:
    codes, n = report.labeling.codes, len(labels)
    lost = sorted(set(labels) - set(labels[sampled_rows(codes, "uniform")]))
    chance = (2 * comb(n - SMALL, SAMPLE) - comb(n - 2 * SMALL, SAMPLE)) / comb(n, SAMPLE)
    return (
        f"No: this uniform sample has no row of {' or '.join(lost)}, and {chance:.0%} of such "
        f"samples lose a small cluster. Sampling per cluster keeps {SAMPLE // 3} rows of each. "
        "Switch the sample to see that."
    )


SCENARIOS = {
    "balanced": Scenario(
        "Balanced clusters",
        _preset(1.0, 0.2, 0),
        "Three clusters of the same size.",
        "Will micro or macro be higher?",
        _balanced,
    ),
    "micro_misleads": Scenario(
        "A big cluster hides small ones",
        _preset(15.0, 0.85, 0),
        "A is large and clean; B and C are small and run into each other.",
        "Two of the three clusters are poor. Which average will tell you?",
        _hidden,
    ),
    "macro_misleads": Scenario(
        "Outliers inflate macro",
        _preset(1.0, 0.85, 3),
        "B and C run into each other, and three far outliers have a cluster of their own.",
        "Which average will the three outliers move more?",
        _inflated,
    ),
    "different_k": Scenario(
        "They choose different k",
        _preset(1.0, 0.45, 0),
        "k-means is run at each k, and each average picks the k at which it is highest.",
        "Will they pick the same k?",
        _disagree,
    ),
    "sampling": Scenario(
        "A sample loses a cluster",
        _preset(20.0, 0.2, 0),
        f"To save time, only {SAMPLE} of the rows are to be scored.",
        "Will a uniform sample include all three clusters?",
        _sampled,
        {"sampling": "uniform"},
    ),
}


@cache
def texts() -> dict[str, dict[str, Any]]:
    """Give each scenario's title, preset, story, question and answer."""
    written = {}
    for name, scenario in SCENARIOS.items():
        X, labels = lesson_data(*(scenario.preset[s] for s in ("imbalance", "overlap", "outliers")))
        fields = {key: value for key, value in vars(scenario).items() if key != "explain"}
        written[name] = {**fields, "answer": scenario.explain(X, labels, silhouette(X, labels))}
    return written
