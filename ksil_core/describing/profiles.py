"""Each cluster's means, beside everyone's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ksil_core.data.dataset import Dataset
from ksil_core.data.labels import Labeling
from ksil_core.distances.points import Points


@dataclass(frozen=True, eq=False)
class Profiles:
    """Cluster means in original units, and as standard deviations from the overall mean."""

    means: pd.DataFrame
    deviations: pd.DataFrame

    def most_telling(self, most: int) -> "Profiles":
        """Keep the features that set some cluster apart the most, in that order."""
        order = np.argsort(-self.deviations.abs().max().to_numpy(), kind="stable")[:most]
        means, deviations = self.means.iloc[:, order], self.deviations.iloc[:, order]
        return Profiles(means, deviations)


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
    return Profiles(pd.DataFrame(means, **axes), pd.DataFrame(deviations, **axes))
