"""How far two labelings of the same rows agree."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, homogeneity_completeness_v_measure

from ksil_core.arrays import Array
from ksil_core.data.labels import Labeling, encode

MAX_COMPARED_VALUES = 1_000


def overlap(first: Array, second: Array, shape: tuple[int, int]) -> Array:
    """Count the rows in each pair of codes, skipping rows that have a negative one."""
    both = (first >= 0) & (second >= 0)
    pairs = first[both].astype(np.intp) * shape[1] + second[both]
    return np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Clusters against other labels: the cross-table, the scores, and each row's other code."""

    table: pd.DataFrame
    scores: pd.Series
    codes: Array


def cross_table(labeling: Labeling, other: pd.Series, name: Any) -> Comparison:
    """Compare over the rows that have both a cluster and a value of ``other``."""
    codes, values = encode(other)
    if len(values) > MAX_COMPARED_VALUES:
        raise ValueError(
            f"compare has {len(values):,} different values, past the limit of "
            f"{MAX_COMPARED_VALUES:,}. Bin it first, with pandas.cut."
        )
    both = (codes >= 0) & (labeling.codes >= 0)
    if not both.any():
        raise ValueError("compare has no value for any row that is in a cluster.")
    pair = codes[both], labeling.codes[both]
    homogeneity, completeness, v_measure = homogeneity_completeness_v_measure(*pair)
    scores = {
        "ARI": adjusted_rand_score(*pair),
        "NMI": v_measure,  # with the usual arithmetic normalisation they are the same number
        "homogeneity": homogeneity,
        "completeness": completeness,
        "V-measure": v_measure,
    }
    counts = overlap(labeling.codes, codes, (len(labeling.names), len(values)))
    table = pd.DataFrame(counts, labeling.names.rename("cluster"), values.rename(name))
    return Comparison(table, pd.Series(scores), codes)
