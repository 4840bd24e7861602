"""Tables that explain a clustering: neighbours, profiles, and agreement with other labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, homogeneity_completeness_v_measure

from ksil_core.arrays import Array
from ksil_core.data.dataset import Dataset
from ksil_core.data.labels import Labeling, encode
from ksil_core.scoring.points import Points

MAX_COMPARED_VALUES = 1_000


def overlap(first: Array, second: Array, shape: tuple[int, int]) -> Array:
    """Count the rows in each pair of codes, skipping rows that have a negative one."""
    both = (first >= 0) & (second >= 0)
    pairs = first[both].astype(np.intp) * shape[1] + second[both]
    return np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)


@dataclass(frozen=True, eq=False)
class Profiles:
    """Cluster means in original units, and as standard deviations from the overall mean."""

    means: pd.DataFrame
    overall: pd.Series
    deviations: pd.DataFrame

    def most_telling(self, most: int) -> "Profiles":
        """Keep the features that set some cluster apart the most, in that order."""
        order = np.argsort(-self.deviations.abs().max().to_numpy(), kind="stable")[:most]
        means, deviations = self.means.iloc[:, order], self.deviations.iloc[:, order]
        return Profiles(means, self.overall.iloc[order], deviations)


def profiles(dataset: Dataset, labeling: Labeling) -> Profiles:
    """Describe each cluster by its mean of each feature."""
    codes = labeling.codes[dataset.positions]
    X = dataset.X if dataset.scaling.method == "none" else dataset.scaling.undo(dataset.X)
    points = Points(X if (codes >= 0).all() else X[np.flatnonzero(codes >= 0)])
    means = points.means(codes[codes >= 0], len(labeling.names))
    overall = np.average(means, axis=0, weights=labeling.sizes)
    deviations = (means - overall) / np.sqrt(np.where(points.variances > 0, points.variances, 1))
    axes = {
        "index": labeling.names.rename("cluster"),
        "columns": pd.Index(dataset.features, tupleize_cols=False),
    }
    return Profiles(
        pd.DataFrame(means, **axes),
        pd.Series(overall, axes["columns"]),
        pd.DataFrame(deviations, **axes),
    )


@dataclass(frozen=True, eq=False)
class Comparison:
    """Clusters against other labels: the cross-table, the scores, and each row's other code."""

    table: pd.DataFrame
    scores: pd.Series
    codes: Array


def compare(labeling: Labeling, other: pd.Series, name: Any) -> Comparison:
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
