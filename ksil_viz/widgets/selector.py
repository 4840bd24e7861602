"""KSelector: how many clusters are there, and how sure is that?"""

from typing import Any

import pandas as pd

from ksil_viz.study.result import Stage
from ksil_viz.study.selector import SelectorStudy
from ksil_viz.study.survey import Survey
from ksil_viz.widgets.described import DescribedWidget


class KSelector(DescribedWidget):
    """Choose k: CompSil's curves with a no-structure baseline, and a look at each candidate.

    The sweep fills in while the page is open. Reading a result in Python finishes it.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix, AnnData or Dataset
    ground_truth : int, optional
        The true k, which is marked.
    k_values, num_samples, sample_size, spherical, random_state
        As in `CompSil`.
    use_lcb : bool
        Choose by the mean less one standard error.
    clusterer : estimator, Pipeline or str
        Or one of "k-means", "k-sil", "mini-batch", "bisecting", "agglomerative" and "gaussian
        mixture". ``sensitivity``, ``weighting``, ``silhouette_objective`` and ``alpha`` are
        K-Sil's.
    n_clusters : int, optional
        The k shown. It follows the best until it is set.
    criterion : str
        The evidence shown. The rest is as in `KSilExplorer`.

    Attributes
    ----------
    best_k, results, criteria, flows, verdict, has_structure
        What the sweep found.
    model, labels, report
        The fit to all rows at ``n_clusters``.

    Examples
    --------
    >>> from ksil_core import make_overlapping
    >>> KSelector(make_overlapping(0.1)[0], k_values=range(2, 6)).best_k
    3
    """

    study_type = SelectorStudy

    def __init__(
        self,
        data: Any,
        features: Any = None,
        *,
        ground_truth: int | None = None,
        k_values: Any = range(2, 11),
        num_samples: int = 10,
        sample_size: float | str | None = "auto",
        use_lcb: bool = False,
        clusterer: Any = "k-means",
        spherical: bool = False,
        random_state: Any = 42,
        sensitivity: float = 2.0,
        weighting: str = "power",
        silhouette_objective: str = "macro",
        alpha: float = 0.0,
        n_clusters: int | None = None,
        criterion: str = "composite",
        scale: str = "auto",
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
    def _survey(self) -> Survey:
        return self._final(Stage.EXTENDED).extras

    @property
    def best_k(self) -> int:
        """The k with the best composite score, or lower bound if ``use_lcb``."""
        result = self.result
        if result.extras.subsamples < self.num_samples:
            result = self._final(Stage.EXTENDED)
        if (best := result.extras.best_k(self.use_lcb)) is None:
            raise ValueError("No k could be scored: each needs more distinct rows than there are.")
        return best

    @property
    def results(self) -> pd.DataFrame:
        """CompSil's table, indexed by k."""
        return self._survey.results.set_index("k")

    @property
    def criteria(self) -> pd.DataFrame:
        """The other evidence, as in `CompSil.criteria_df`."""
        return pd.DataFrame(self._survey.criteria, copy=True)

    @property
    def verdict(self) -> str:
        """The best k, how sure it is, and what kind of groups there are."""
        verdict = self._survey.verdict
        assert verdict is not None
        return verdict.text

    @property
    def has_structure(self) -> bool:
        """Whether there are groups at all, and not just one cloud."""
        verdict = self._survey.verdict
        return verdict is not None and verdict.kind != "cloud"

    @property
    def flows(self) -> pd.DataFrame:
        """How clusters split: the ``rows`` that go from ``cluster`` at ``k`` to the next k's."""
        lines = [
            (k, source, next_k, target, table[source, target])
            for (k, next_k), table in self._survey.flows.items()
            for source, target in zip(*table.nonzero(), strict=True)
        ]
        return pd.DataFrame(lines, columns=["k", "cluster", "next_k", "next_cluster", "rows"])
