"""How well each way of choosing k recovers known classes, as the ARI of k-means at its choice."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import adjusted_rand_score

from benchmarks import classic, groups, texts
from benchmarks.measure import print_table
from ksil_core import CompSil
from ksil_viz import KSelector

RULES = ("recommended", "composite", "plain silhouette", "Calinski–Harabasz", "hindsight")
SEEDS = (0, 7, 8)


def _scores(table: pd.DataFrame, classes: np.ndarray) -> list[float]:
    """Every rule gets the selector's range of k, as it has widened."""
    selector = KSelector(table, ["text"] if "text" in table else None)
    results, dataset = selector.results, selector.dataset
    options = {"k_values": selector.k_values, "spherical": selector.spherical}
    compsil = CompSil(dataset, progress=False, **options)
    truth = classes[dataset.positions]
    by_k = pd.Series({k: adjusted_rand_score(truth, compsil.get_labels(k)) for k in results.index})
    others = results["S_mM"], results["avg S_micro"], selector.criteria["calinski_harabasz"], by_k
    return by_k[[selector.best_k, *(each.idxmax() for each in others)]].tolist()


def _lines(kinds: dict[str, Iterable[groups.Labelled]]) -> Iterator[tuple[str, ...]]:
    def line(name: str, scores: list[list[float]]) -> tuple[str, ...]:
        return name, str(len(scores)), *(f"{mean:.3f}" for mean in np.mean(scores, axis=0))

    every: list[list[float]] = []
    for name, sets in kinds.items():
        scores = Parallel(-1)(delayed(_scores)(table, classes) for _, table, classes in sets)
        every += scores
        yield line(name, scores)
    yield line("all", every)


def _generated(seeds: Iterable[int]) -> dict[str, list[groups.Labelled]]:
    kinds = {
        "nested": groups.nested_tables,
        "unequal": groups.unequal_tables,
        "overlapping, surveys and customers": groups.overlapping_tables,
    }
    return {name: [each for seed in seeds for each in make(seed)] for name, make in kinds.items()}


if __name__ == "__main__":
    public = [*classic.labelled_tables(), *classic.mixed_tables(), *classic.held_out_tables()]
    kinds = {"public": public, **_generated(SEEDS), "real texts": texts.labelled_texts()}
    print_table(("tables", "sets", *RULES), _lines(kinds))
