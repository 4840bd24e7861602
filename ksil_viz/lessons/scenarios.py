"""The lesson widget's scenarios: generated data, a question, and an answer from its scores."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from math import comb
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from ksil_core import CompSil, SilhouetteReport, make_imbalanced, silhouette
from ksil_core.arrays import Array
from ksil_core.fitting import sampling
from ksil_core.selection.tables import best_k

SMALL = 30  # rows in each small cluster
SAMPLE = 24  # rows in a sample
NAMES = np.array(["A", "B", "C", "outliers"], dtype=object)
SAMPLE_SEED = 1  # a draw in which the uniform sample does lose a cluster
SLIDERS = ("imbalance", "overlap", "outliers")
ALL_ROWS = "all rows"
SAMPLES = (ALL_ROWS, "uniform", "per cluster")
AVERAGES = ("Micro", "Macro", "Both the same")


def lesson_data(imbalance: float, overlap: float, outliers: int) -> tuple[Array, Array]:
    """Return the points and their clusters' names."""
    X, codes = make_imbalanced(imbalance, overlap=overlap, outliers=outliers, size=SMALL)
    return X, NAMES[codes]


def sampled_rows(codes: Array, how: str) -> Array:
    """Return the rows of the lesson's "uniform" or "per cluster" sample."""
    rng, n_clusters = np.random.default_rng(SAMPLE_SEED), codes.max() + 1
    count = min(max(SAMPLE, 2 * n_clusters), len(codes))
    if how == "uniform":
        return np.sort(rng.choice(len(codes), count, replace=False))
    return sampling.balanced(codes, n_clusters, count, rng)


def lesson_sweep(data: Any, most: int = 6) -> CompSil:
    """Return the sweep over k that the lesson plots."""
    clusterer = KMeans(n_init=10)
    return CompSil(data, k_values=range(2, most + 1), num_samples=3, clusterer=clusterer)


class Screen(NamedTuple):
    """What the widget shows. ``sweep`` is CompSil's table by k, or None until it is computed."""

    report: SilhouetteReport
    sampling: str = ALL_ROWS
    sweep: pd.DataFrame | None = None


class Answer(NamedTuple):
    """The index of the right choice, and the explanation."""

    right: int
    text: str


@dataclass(frozen=True)
class Scenario:
    """A setting of the sliders, with a question to guess at and an answer to reveal."""

    title: str
    sliders: tuple[float, float, int]
    story: str
    question: str
    choices: tuple[str, ...]
    explain: Callable[[Screen], Answer | None]
    takeaway: str
    shows: dict[str, Any] = field(default_factory=dict)  # settings applied once it is answered
    over_k: bool = False  # whether it has the curves over k

    @property
    def preset(self) -> dict[str, Any]:
        """The settings that it opens with."""
        return {**dict(zip(SLIDERS, self.sliders, strict=True)), "sampling": ALL_ROWS}

    def matches(self, settings: dict[str, Any]) -> bool:
        """Tell whether the settings still equal its preset, apart from those in ``shows``."""
        return all(settings[k] == v for k, v in self.preset.items() if k not in self.shows)


def _higher(micro: float, macro: float) -> int:
    """Return the index in AVERAGES of the higher value, comparing the three digits shown."""
    return 2 if round(micro, 3) == round(macro, 3) else int(macro > micro)


def _explain_balanced(screen: Screen) -> Answer:
    report = screen.report
    return Answer(
        _higher(report.micro, report.macro),
        f"They agree: both are {report.micro:.3f}. With equal sizes, counting rows equally and "
        "counting clusters equally are the same sum.",
    )


def _explain_micro(screen: Screen) -> Answer:
    report = screen.report
    a, b, c = report.means
    return Answer(
        _higher(-report.micro, -report.macro),
        f"Macro is only {report.macro:.3f}, because B and C average {b:.2f} and {c:.2f}. Micro "
        f"misleads: A holds {report.clusters['micro_weight']['A']:.0%} of the rows, so micro, at "
        f"{report.micro:.3f}, is near A's own {a:.2f}.",
    )


def _explain_macro(screen: Screen) -> Answer:
    report = screen.report
    real = report.means[:-1].mean()  # the last cluster is the outliers
    return Answer(
        _higher(abs(report.micro - real), abs(report.macro - real)),
        f"Macro misleads. A, B and C average {real:.2f}, but three rows that score "
        f"{report.means[-1]:.2f} get a quarter of macro's weight and lift it to "
        f"{report.macro:.3f}. Micro, at {report.micro:.3f}, hardly notices them.",
    )


def _explain_k(screen: Screen) -> Answer | None:
    if screen.sweep is None:
        return None
    micro, macro = (best_k(screen.sweep[f"avg S_{name}"]) for name in ("micro", "macro"))
    return Answer(
        int(micro != macro),
        f"Here micro picks k = {micro} and macro picks k = {macro}. At k = 2, B and C merge into "
        "one loose cluster, which is two thirds of micro but only half of macro, so micro minds "
        "it more.",
    )


def _explain_sampling(screen: Screen) -> Answer:
    n, sizes = len(screen.report.values), screen.report.clusters["size"]
    # The chance of missing B or C, by inclusion and exclusion.
    chance = (2 * comb(n - SMALL, SAMPLE) - comb(n - 2 * SMALL, SAMPLE)) / comb(n, SAMPLE)
    lost = " or ".join(name for name in "ABC" if name not in sizes)
    shown = {
        ALL_ROWS: "The card scores all the rows now, and so has every cluster.",
        "uniform": f"This one has no row of {lost}. Sampling per cluster would keep all three.",
        "per cluster": f"This sample is drawn per cluster, and keeps {sizes.min()} rows of each.",
    }
    return Answer(
        int(np.digitize(chance, [0.05, 0.25])),
        f"Of all such samples, {chance:.0%} lose a small cluster. {shown[screen.sampling]}",
    )


SCENARIOS = {
    "balanced": Scenario(
        "Balanced clusters",
        (1.0, 0.2, 0),
        "Now there are many rows, so each cluster's bars are sorted and stacked into one band. "
        "The three clusters have the same size.",
        "Which average will be higher?",
        AVERAGES,
        _explain_balanced,
        "When the clusters have one size, micro and macro are the same number.",
    ),
    "micro_misleads": Scenario(
        "One big cluster, two small",
        (15.0, 0.85, 0),
        "A is large and clean; B and C are small and run into each other.",
        "Two of the three clusters are poor. Which average will be low enough to tell you?",
        AVERAGES,
        _explain_micro,
        "A large, clean cluster hides small, poor ones from micro, and macro shows them.",
    ),
    "macro_misleads": Scenario(
        "A few far outliers",
        (1.0, 0.85, 3),
        "B and C run into each other, and three far outliers have a cluster of their own.",
        "Which average will the three outliers move more?",
        AVERAGES,
        _explain_macro,
        "A tiny cluster counts as much as any other in macro, so a few outliers can lift it.",
    ),
    "different_k": Scenario(
        "Choosing k",
        (1.0, 0.45, 0),
        "How many clusters, k, are there? The plots show 3, and with 2, B and C would be one. "
        "k-means tries each k from 2 to 6, and each average picks the k at which it is highest.",
        "Will micro and macro pick the same k?",
        ("Yes", "No"),
        _explain_k,
        "The average that you choose can change how many clusters you report.",
        over_k=True,
    ),
    "sampling": Scenario(
        "Scoring a sample",
        (20.0, 0.2, 0),
        f"To save time, only {SAMPLE} of the rows are to be scored. A uniform sample gives every "
        "row the same chance.",
        f"How often does a uniform sample of {SAMPLE} rows miss a whole cluster?",
        ("Hardly ever", "Now and then", "About half the time"),
        _explain_sampling,
        "Macro needs every cluster, so draw its sample from each cluster in turn.",
        {"sampling": "uniform"},
    ),
}


@cache
def texts() -> dict[str, dict[str, Any]]:
    """Return each scenario's texts, with the answer as the card reveals it."""
    written = {}
    for name, each in SCENARIOS.items():
        X, labels = lesson_data(*each.sliders)
        how = each.shows.get("sampling", ALL_ROWS)
        if how != ALL_ROWS:
            kept = sampled_rows(pd.factorize(labels)[0], how)
            labels = np.where(np.isin(np.arange(len(X)), kept), labels, None)  # type: ignore[call-overload]
        report = silhouette(X, labels)
        answer = each.explain(Screen(report, how)) or each.explain(
            Screen(report, how, lesson_sweep(X).get_results_dataframe())
        )
        assert answer is not None
        fields = ("title", "preset", "story", "question", "takeaway", "shows")
        written[name] = {**{key: getattr(each, key) for key in fields}, "answer": answer.text}
    return written
