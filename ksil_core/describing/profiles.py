"""Each cluster's means, beside everyone's."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.data.dataset import Dataset
from ksil_core.data.labels import Labeling
from ksil_core.data.sources import rows_of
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
    """Describe each cluster by its mean of each feature, over the rows that have a value."""
    unfilled, kept = replace(dataset.preparation, fills=None), labeling.kept
    X = unfilled.filled(unfilled.read(rows_of(dataset.source, kept)))
    if not sparse.issparse(X):
        limits = np.array([(each.low, each.high) for each in dataset.scaling.columns]).T
        X = np.clip(X, *limits) if len(limits) else X
        frame = pd.DataFrame(X, dtype=np.float64)
        means = frame.groupby(labeling.codes[kept]).mean().to_numpy()
        overall, variances = frame.mean().to_numpy(), frame.var(ddof=0).to_numpy()
    else:
        points = Points(X)
        means, variances = points.means(labeling.codes[kept], len(labeling.names)), points.variances
        overall = np.average(means, axis=0, weights=labeling.sizes)
    deviations = (means - overall) / np.sqrt(np.where(variances > 0, variances, 1))
    axes = {
        "index": labeling.names.rename("cluster"),
        "columns": pd.Index(dataset.features, tupleize_cols=False),
    }
    return Profiles(pd.DataFrame(means, **axes), pd.DataFrame(deviations, **axes))
