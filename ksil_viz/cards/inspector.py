"""SilhouetteInspector: which clusters and rows of this clustering are weak, and why?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.parallel import Workers
from ksil_core.progress import track
from ksil_core.scoring.diagnosis import Comparison
from ksil_viz.addons.changes import OF_THE_ROWS
from ksil_viz.addons.diagnosis import DIAGNOSIS, comparison_of
from ksil_viz.addons.ranking import AGREEMENT, RANKING, merged_ranking
from ksil_viz.cards.common import PLACED, PLOTS, with_usual_addons
from ksil_viz.clusterers.given_labels import GIVEN_LABELS, LABELS
from ksil_viz.engine.card import Card
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import Values, thawed
from ksil_viz.page.modules import FRONTEND
from ksil_viz.sources.table import ABOUT, UNSCALED_TABLE
from ksil_viz.widgets.clusters import ClustersWidget

INSPECTOR = Card(
    source=UNSCALED_TABLE.but(ABOUT),
    clusterer=GIVEN_LABELS.but(
        replace(LABELS, doc=f"{LABELS.doc} A dict of these is ranked. Another card brings its own.")
    ),
    addons=with_usual_addons(DIAGNOSIS, RANKING, AGREEMENT),
    name="SilhouetteInspector",
    title="Silhouette inspector",
    question="Which clusters and rows are weak, and why?",
    layout=FRONTEND / "widgets/inspector.js",
    plots=PLOTS,
    shown=("cluster", "metric", "scale"),
    placed=(*PLACED, "labeling"),
    grid=lambda result: {"labeling": list(dict(result.settings.labels))},
)
MULTI_INSPECTOR = replace(INSPECTOR, shown=("labeling", *INSPECTOR.shown))


def _keywords_from(result: Result) -> Values:
    """Return the keywords that show another card's clustering, in its space and with its edits."""
    # A model is better than its labels, since it can be refitted to test stability.
    labels = result.model if result.found.origin.can_refit else result.found.unsplit.labels
    taken = result.settings.only([*OF_THE_ROWS, "missing", "metric", "edits"])
    return {name: thawed(value) for name, value in taken.items()} | {"labels": labels}


class SilhouetteInspector(ClustersWidget):
    """Diagnose any clustering, cluster by cluster and row by row.

    {parameters}

    Attributes
    ----------
    worst_rows : DataFrame
        The rows that lie closer to another cluster, worst first.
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

    card = INSPECTOR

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
        sample_weight: Any = None,
        relative: bool = False,
        plan: Any = None,
        about: Any = None,
        embedding: Any = None,
        names: Any = None,
        excluded: Any = None,
        edits: Any = None,
        cluster: Any = None,
        projection: str = "pca",
        x: Any = None,
        y: Any = None,
        color_by: Any = "cluster",
        palette: Any = None,
        statistic: str = "mean",
        scales: str = "mean",
        hover: Any = None,
        selection: Any = None,
        layout: Any = None,
    ) -> None:
        self._open(locals())

    def _card_for(self, given: Values) -> tuple[Card, Values]:
        if isinstance(labels := given["labels"], ClustersWidget):
            return INSPECTOR, _keywords_from(given.pop("labels").result) | given
        return MULTI_INSPECTOR if isinstance(labels, Mapping) else INSPECTOR, given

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
            ranking = merged_ranking(result.found.rows, result.settings, Workers(-1))
            return track(ranking, "auto", "Comparing").table()  # a lone labeling is ranked now

    @property
    def comparison(self) -> Comparison | None:
        """The cross-table against ``compare`` and its scores, or None."""
        return comparison_of(self.result)
