"""What the explorer, the selector and the inspector have in common, beyond the base."""

from pathlib import Path
from typing import Any

import pandas as pd

from ksil_core import SavedClustering
from ksil_core.describing.portraits import as_table
from ksil_viz.addons import edits
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import Pairs, Settings
from ksil_viz.page.report import summary
from ksil_viz.widgets.base import CardWidget


@cached("data", "names")
def _saved(found: Clustering, settings: Settings, stated: Pairs) -> SavedClustering:
    names, source = dict(settings.names), settings.data.source
    return found.origin.saved(found, names=names, settings=dict(stated), source=source)


class ClustersWidget(CardWidget):
    """A card whose clusters can be described, named, saved and applied to new rows."""

    @property
    def descriptions(self) -> pd.DataFrame:
        """What sets each cluster apart, most telling first, as `describe` gives it."""
        result = self._final("descriptions")
        return as_table(result.extras["descriptions"].portraits, result.clustering.answer.names)

    @property
    def stability(self) -> pd.Series | None:
        """How well each cluster survives a refit, from 0 to 1. None if there is no model."""
        result = self._final("stability")
        refits, names = result.extras["stability"], result.clustering.answer.names.rename("cluster")
        if refits.problem:
            raise ValueError(refits.problem)
        return refits.found and pd.Series(refits.found.clusters, names, name="stability", copy=True)

    def undo(self) -> None:
        """Take back the last of the ``edits``."""
        with self._working() as session:
            edits.undo(session)

    def redo(self) -> None:
        """Make the edit again that was last taken back by `undo`."""
        with self._working() as session:
            edits.redo(session)

    def predict(self, rows: Any, *, details: bool = False, strict: bool = True) -> Any:
        """Give new rows the cluster whose centre is nearest.

        Parameters
        ----------
        rows : DataFrame, array, sparse matrix or AnnData
            Raw rows, with the columns that were clustered on. One row may be a Series or a dict.
        details : bool
            Whether to add each row's ``runner_up``, ``margin``, ``unusual`` and ``reason``.
        strict : bool
            Whether to refuse a batch that is plainly not the fitted kind of data.

        Returns
        -------
        Series or DataFrame
            The names on the rows' index, missing where a row cannot be placed.
        """
        return self._saved().predict(rows, details=details, strict=strict)

    def check(self, rows: Any) -> pd.DataFrame:
        """Say which columns, and whether the clusters' shares, have shifted in new rows.

        Parameters
        ----------
        rows : DataFrame, array, sparse matrix or AnnData
            Raw rows, as `predict` takes them.

        Returns
        -------
        DataFrame
            With ``shifted`` and ``text``, for each clustered column and then for the clusters.
        """
        return self._saved().check(rows)

    def save(self, path: str | Path) -> Path:
        """Write the preparation, centres, names and settings as JSON, for `ksil_core.load`.

        Parameters
        ----------
        path : str or Path

        Returns
        -------
        Path
        """
        return self._saved().save(path)

    def _saved(self) -> SavedClustering:
        result, fitting = self.result, self.card.controls.items()
        values = ((name, result.settings[name]) for name, each in fitting if not each.incidental)
        plain = (pair for pair in values if isinstance(pair[1], str | int | float))
        return _saved(result.found, result.settings, Pairs([("widget", self.card.name), *plain]))

    def _summary(self, result: Result) -> list[str]:
        return summary(result)
