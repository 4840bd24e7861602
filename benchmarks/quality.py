"""How well the default recovers known classes, beside an analyst's k-means and a plain recipe.

``python -m benchmarks.quality tune`` runs only the half that rules may be tuned on.
"""

import argparse
from collections.abc import Callable, Iterator
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import skew
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from benchmarks.measure import print_table
from benchmarks.tables import HALVES, has_categories, public_tables
from ksil_core import KSil, macro_score, prepare

SEEDS = range(3)
AUTHORS_SEEDS = range(10)
PUBLISHED_GAINS = {"iris": 13.35, "wine": 4.03, "digits": 5.71}  # percent; arXiv:2506.12878v1

# For each rule, what to put in its place to switch it off.
WITHOUT = {
    "logarithms of long tails": ("scaling.SKEWED", np.inf),
    "outliers set aside": ("scaling._outliers", lambda ordered: ordered[:0]),
    "irrelevant columns left out": ("inference.choice.find_unrelated", lambda *_: []),
    "a few categories only describe": ("inference.choice._few_labels", lambda *_: []),
    "columns in one unit": ("inference.infer.find_unit_groups", lambda *_: {}),
}

Method = Callable[[pd.DataFrame, int], list[np.ndarray]]  # a table and k to labels for each seed


def analyst(table: pd.DataFrame, k: int) -> list[np.ndarray]:
    """Fill with medians, call ``get_dummies``, standardise, and run ten-start k-means."""
    filled = table.fillna(table.median(numeric_only=True)).dropna(axis=1, how="all")
    return _kmeans(scale(pd.get_dummies(filled).astype(float)), k)


def recipe(table: pd.DataFrame, k: int) -> list[np.ndarray]:
    """Run ten-start k-means on every row and column, each column read by its type alone."""
    return _kmeans(np.column_stack([_recipe_block(table[name]) for name in table]), k)


def default(table: pd.DataFrame, k: int) -> list[np.ndarray]:
    """Run ``prepare`` and K-Sil. Rows without a cluster count as one more group."""
    dataset = prepare(table)
    fits = (KSil(k, random_state=seed, progress=False).fit_predict(dataset) for seed in SEEDS)
    return [dataset.align(labels).fillna(-1).to_numpy(int) for labels in fits]


METHODS: dict[str, Method] = {"analyst": analyst, "recipe": recipe, "default": default}


def _kmeans(X: np.ndarray, k: int) -> list[np.ndarray]:
    return [KMeans(k, n_init=10, random_state=seed).fit_predict(X) for seed in SEEDS]


def _recipe_block(column: pd.Series) -> np.ndarray:
    """Return √2 × a category's or a flag's indicators, or a number's clipped standard scores."""
    if not pd.api.types.is_numeric_dtype(column) or column.nunique() <= 2:
        levels = pd.get_dummies(column).astype(float)
        levels.loc[column.isna()] = np.nan
        return np.sqrt(2) * levels.fillna(levels.mean()).to_numpy()
    values = column.astype(float)
    if values.min() >= 0 and skew(values.dropna()) > 1.5:
        values = np.arcsinh(values / values[values > 0].median())
    return ((values - values.mean()) / values.std(ddof=0)).clip(-4, 4).fillna(0).to_numpy()


def score(method: Method, table: pd.DataFrame, classes: np.ndarray) -> float:
    """Return the mean ARI over the seeds at the true k, or NaN if the table is refused."""
    try:
        fits = method(table, classes.max() + 1)
    except ValueError:
        return np.nan
    return float(np.mean([adjusted_rand_score(classes, labels) for labels in fits]))


def scores(half: str, methods: dict[str, Method] = METHODS) -> pd.DataFrame:
    """Return a line for each table: its k, whether it has categories, and each method's ARI."""
    lines = {
        name: {"k": classes.max() + 1, "categories": has_categories(table)}
        | {label: score(method, table, classes) for label, method in methods.items()}
        for name, table, classes in public_tables(half)
    }
    return pd.DataFrame.from_dict(lines, orient="index")


def each_table(found: pd.DataFrame) -> Iterator[tuple[str, ...]]:
    """Yield each table's line."""
    for name, line in found.iterrows():
        cells = ("refused" if np.isnan(line[e]) else f"{line[e]:z.3f}" for e in METHODS)
        yield f"{name}, k = {line['k']}", *cells


def summary(found: pd.DataFrame) -> Iterator[tuple[str, ...]]:
    """Yield means and paired differences, with standard errors over tables. A refusal scores 0."""
    mixed = found["categories"]
    for name, part in {"all": found, "categories": found[mixed], "numbers": found[~mixed]}.items():
        ari = part[list(METHODS)].fillna(0)
        gains = (ari["default"] - ari[other] for other in ("analyst", "recipe"))
        yield (
            f"{name} ({len(part)})",
            *(f"{ari[e].mean():.3f} ± {ari[e].sem():.3f}" for e in METHODS),
            *(f"{gain.mean():+z.3f} ± {gain.sem():.3f}" for gain in gains),
            str(part["default"].isna().sum()),
        )


def each_rule() -> Iterator[tuple[str, ...]]:
    """Yield what each rule adds on the tuning half, against the default without it."""
    whole = scores("tune", {"with": default})["with"]
    for rule, (name, stand_in) in WITHOUT.items():
        with patch(f"ksil_core.data.{name}", stand_in):
            gain = whole - scores("tune", {"without": default})["without"].fillna(0)
        changed = f"{(gain > 0.02).sum()} and {(gain < -0.02).sum()}"
        yield rule, f"{gain.mean():+z.3f} ± {gain.sem():.3f}", changed


def authors_comparison() -> Iterator[tuple[str, ...]]:
    """Return the mean relative gain in macro silhouette over k = 2 … 10, from one random start."""
    for name, published in PUBLISHED_GAINS.items():
        X = getattr(datasets, f"load_{name}")().data
        X = scale(X) if name == "iris" else PCA(0.95).fit_transform(X)
        gains = np.array([[_gain(X, k, seed) for k in range(2, 11)] for seed in AUTHORS_SEEDS])
        error = gains.mean(axis=1).std(ddof=1) / np.sqrt(len(AUTHORS_SEEDS))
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "part", nargs="?", choices=[*HALVES, "rules", "authors"], help="default: all"
    )
    part = parser.parse_args().part
    for half in HALVES:
        if part in (None, half):
            found = scores(half)
            print_table((f"table to {half} on", *METHODS), each_table(found))
            gains = ("default − analyst", "default − recipe")
            print_table((f"tables to {half} on", *METHODS, *gains, "refused"), summary(found))
    if part in (None, "rules"):
        print_table(("rule", "mean gain", "tables better and worse"), each_rule())
    if part in (None, "authors"):
        print_table(("data", "published gain", "measured gain", "runs lost"), authors_comparison())
