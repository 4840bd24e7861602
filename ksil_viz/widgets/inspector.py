"""SilhouetteInspector: which clusters and rows of this clustering are weak, and why?"""

from typing import Any

import numpy as np
import pandas as pd

from ksil_core.parallel import Workers
from ksil_core.progress import tracked
from ksil_core.scoring.diagnosis import Comparison
from ksil_viz.study.inspector import InspectorStudy
from ksil_viz.widgets.described import DescribedWidget


class SilhouetteInspector(DescribedWidget):
    """Diagnose any clustering, cluster by cluster and row by row.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix, AnnData or Dataset
    labels : array, Series, column name, clusterer, or a dict of these by name
        A column of labels is never used as a feature. A copy of an unfitted estimator or Pipeline
        is fitted. A dict, as from `candidates`, is ranked.
    features, scale, missing, column_weights
        As in `prepare`. The scale here defaults to "none", so the numbers equal `silhouette`'s.
    compare : column name, array or Series, optional
        Known classes to cross-tabulate. The column is not used as a feature.
    metric, noise_label, approximation
        As in `silhouette`. ``p`` is the power of the metric "minkowski".
    labeling, cluster
        The name of the labels shown, and the label of the cluster in focus. The rest is as in
        `KSilExplorer`.

    Attributes
    ----------
    worst_rows : DataFrame
        The rows that sit closer to another cluster, worst first.
    ranking : DataFrame
        The labelings, best first.
    comparison : Comparison or None
        With ``table`` and ``scores``.

    Examples
    --------
    >>> inspector = SilhouetteInspector([0, 1, 2, 9, 10, 11], ["a", "a", "b", "b", "b", "b"])
    >>> inspector.worst_rows.index.tolist()
    [2]
    """

    study_type = InspectorStudy

    def __init__(
        self,
        data: Any,
        labels: Any,
        features: Any = None,
        *,
        compare: Any = None,
        metric: Any = "euclidean",
        p: float | None = None,
        noise_label: Any = -1,
        approximation: bool | str = "auto",
        labeling: Any = None,
        scale: str = "none",
        missing: str = "auto",
        column_weights: Any = None,
        about: Any = None,
        embedding: Any = None,
        names: Any = None,
        excluded: Any = None,
        cluster: Any = None,
        projection: str = "pca",
        x: Any = None,
        y: Any = None,
        color_by: Any = "cluster",
        hover: Any = None,
        selection: Any = None,
        layout: Any = None,
    ) -> None:
        self._open(locals())

    @property
    def worst_rows(self) -> pd.DataFrame:
        """The rows with a negative silhouette, worst first, with their a, b and neighbor."""
        result = self.result
        values = result.report.values
        return result.rows_at(np.argsort(values, kind="stable")[: (values < 0).sum()], 0)

    @property
    def ranking(self) -> pd.DataFrame:
        """The labelings, best first, as `compare` gives them."""
        with self._working() as session:
            result = session.finish(session.awaited)
            assert isinstance(result.study, InspectorStudy)
            ranking = result.study.ranking(result.settings)
            tracked(
                ranking.steps(Workers(-1)), "auto", "Comparing"
            )  # one labeling has no table yet
            return ranking.table()

    @property
    def comparison(self) -> Comparison | None:
        """The cross-table against ``compare`` and its scores, or None."""
        result = self.result
        assert isinstance(result.study, InspectorStudy)
        return result.study.comparison(result)
