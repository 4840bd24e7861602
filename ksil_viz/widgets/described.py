"""What the explorer, the selector and the inspector have in common, beyond the base."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ksil_core import SavedClustering
from ksil_core.describing.portraits import as_table
from ksil_viz.page import export, portraits
from ksil_viz.study.described import DescribedStudy
from ksil_viz.study.result import Stage
from ksil_viz.widgets.base import StudyWidget


class DescribedWidget(StudyWidget):
    """A card whose clusters can be described, named, saved and applied to new rows."""

    @property
    def descriptions(self) -> pd.DataFrame:
        """What sets each cluster apart, most telling first, as `describe` gives it."""
        result = self._final(Stage.DESCRIBED)
        assert result.account is not None
        return as_table(result.account.portraits, result.clustering.answer.names)

    @property
    def stability(self) -> pd.Series | None:
        """How well each cluster survives a refit, from 0 to 1. None if there is no model."""
        result = self._final(Stage.TESTED)
        if result.steadiness is None:
            return None
        if result.steadiness.found is None:
            raise ValueError(result.steadiness.problem)
        names = result.clustering.answer.names.rename("cluster")
        return pd.Series(result.steadiness.found.clusters, names, name="stability", copy=True)

    def undo(self) -> None:
        """Take back the last change of ``names`` or ``excluded``."""
        with self._working() as session:
            session.undo()

    def predict(self, rows: Any) -> pd.Series:
        """Give new rows the cluster whose centre is nearest.

        Parameters
        ----------
        rows : DataFrame, array, sparse matrix or AnnData
            Raw rows, with the columns that were clustered on. One row may be a Series or a dict.

        Returns
        -------
        Series
            The names on the rows' index, missing where a row cannot be placed.
        """
        return self._saved().predict(rows)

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
        result = self.result
        assert isinstance(result.study, DescribedStudy)
        study, memo = result.study, result.found.rows.memo
        return memo.get((SavedClustering, study, result.clustering), lambda: study.saved(result))

    def to_html(
        self,
        path: str | Path,
        grid: Mapping[str, Sequence[Any]] | None = None,
        *,
        title: str | None = None,
        notes: str | None = None,
    ) -> Path:
        """Save one page that works offline, without Python. It contains the data that it shows.

        Parameters
        ----------
        path : str or Path
        grid : mapping, optional
            For each setting that is to work in the page, its values. Every combination is
            computed now. ``{}`` saves the current result alone, as a report does by default.
        title, notes : str, optional
            With either, the page is a report: these, what was clustered and how, the scores and
            findings, a section for each cluster, and then the card.

        Returns
        -------
        Path
        """
        if title is None and notes is None:
            return super().to_html(path, grid)
        with self._working() as session:
            result = session.finish()
            report = portraits.report(result, title, notes)
            return export.to_html(result, path, grid or {}, session.view, report)
