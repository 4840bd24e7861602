"""The base class of the explorer, the selector and the inspector."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from ksil_core import SilhouetteReport
from ksil_core.describing.descriptions import as_table
from ksil_viz.addons import changes, descriptions, edits, splits, why
from ksil_viz.addons.downloads import saved_for_file, saved_of
from ksil_viz.addons.report import report_of
from ksil_viz.engine.job import Job
from ksil_viz.engine.result import Result
from ksil_viz.engine.session import Session
from ksil_viz.page.messages import Report
from ksil_viz.widgets.base import CardWidget


class ClustersWidget(CardWidget):
    """A card whose clusters can be described, named, saved and applied to new rows."""

    @property
    def report(self) -> SilhouetteReport:
        """The silhouettes of `labels`, aligned with the input, and the card's findings."""
        result, card, lock = self.result, self.card, self._link.lock

        def finished() -> Result:
            with lock:
                job = Job(card, result.settings, previews=False)
                return job.finish(["descriptions", "divisible", "stability"])

        own = {each.name: getattr(result.report, each.name) for each in fields(SilhouetteReport)}
        return descriptions.CardReport(**own, finished=finished)

    @property
    def descriptions(self) -> pd.DataFrame:
        """What sets each cluster apart, most distinctive first, as `describe` gives it."""
        result = self._final("descriptions")
        traits = [each.traits for each in result.extras["descriptions"].clusters]
        return as_table(traits, result.clustering.answer.names)

    @property
    def stability(self) -> pd.Series | None:
        """How well each cluster survives a refit, from 0 to 1. None if there is no model."""
        result = self._final("stability")
        refits, names = result.extras["stability"], result.clustering.answer.names.rename("cluster")
        if refits.problem:
            raise ValueError(refits.problem)
        return refits.found and pd.Series(refits.found.clusters, names, name="stability", copy=True)

    @property
    def profile(self) -> pd.DataFrame:
        """Each column's ``statistic`` in each cluster and in all rows, as `profile` gives it."""
        result = self._final("profile")
        return result.extras["profile"].table(result.clustering.answer.names)

    @property
    def importance(self) -> pd.Series:
        """Each clustered column's share of what separates the clusters, largest first."""
        return why.contributions_of(self._final("contributions")).importance()

    @property
    def changes(self) -> pd.DataFrame:
        """The rows whose cluster differs from the pinned one, with both clusters and silhouettes.

        Without a pin, the explorer compares with its k-means or with the saved clustering that it
        opened, and the other cards with their result before the last change.
        """
        with self._working() as session:
            return changes.changes_of(session.finish(), session.view).table()

    def pin(self, labels: pd.Series | None = None) -> None:
        """Keep the current clustering, or some labels, to compare each later result with.

        Parameters
        ----------
        labels : Series, optional
            Such as last quarter's, indexed by the table's index or its identifier column. They may
            lack some of its rows, and include other rows.
        """
        with self._working() as session:
            changes.pin(session, labels)

    def unpin(self) -> None:
        """Remove the pin."""
        with self._working() as session:
            session.set_view(pin=None)

    def explain(self, row: Any) -> pd.DataFrame:
        """Show which columns favour a row's own cluster, and which the second nearest.

        Parameters
        ----------
        row : object
            The row's name in the card, such as its identifier, or else its label in the index.

        Returns
        -------
        DataFrame
            For each clustered column: the row's ``value``, the `profile` figures ``in_cluster`` and
            ``in_runner_up``, and the ``contribution``. These sum to the squared distance to the
            runner-up's centre minus that to its own. ``attrs`` names the two clusters.
        """
        result = self._final(*why.NEEDS)
        position = result.settings.data.table.identity.position_of(row)
        clusters, table = why.explain_row(result, position)
        table, names = table.drop(columns="line"), result.clustering.answer.names[clusters].tolist()
        table.attrs = dict(zip(("cluster", "runner_up"), names, strict=True))
        table.columns.name = f"{why.row_title(result, position)}: in {names[0]}, and not {names[1]}"
        return table

    def suggest_names(self) -> dict[Any, str]:
        """Give each unnamed cluster a unique name from its description, and return all ``names``.

        It is one edit. A cluster that is set apart by a column whose name is a survey question
        stays unnamed, until ``plan`` gives that column a short ``label``.
        """
        with self._working() as session:
            descriptions.suggest_names(session)
            return dict(session.finish().settings.names)

    def split(self, cluster: Any, n_clusters: int | str = "auto") -> None:
        """Split one cluster by k-means on its rows, and leave the others as they are.

        Parameters
        ----------
        cluster : object
            Its label or its name.
        n_clusters : int or "auto"
            The number of parts, which get new labels. "auto" counts the separate or distinct
            groups in the cluster's rows, and is two if they have none.
        """
        with self._working() as session:
            splits.split(session, cluster, n_clusters)

    def undo(self) -> None:
        """Undo the last of the ``edits``, or a later change in the Columns tab."""
        with self._working() as session:
            edits.undo(session)

    def redo(self) -> None:
        """Redo the edit that `undo` last undid."""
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
            Whether to raise an error for a batch that is plainly unlike the training data.

        Returns
        -------
        Series or DataFrame
            The names on the rows' index, missing where a row cannot be assigned.
        """
        saved = saved_of(self.card, self.result, summaries=False)
        if details or (strict and saved.space.can_be_checked):
            saved = saved_of(self.card, self.result)
        return saved.predict(rows, details=details, strict=strict)

    def check(self, rows: Any) -> pd.DataFrame:
        """Check new rows for drift, in each column and in the clusters' shares.

        Parameters
        ----------
        rows : DataFrame, array, sparse matrix or AnnData
            Raw rows, as `predict` takes them.

        Returns
        -------
        DataFrame
            With ``shifted`` and ``text``, for each clustered column and then for the clusters.
        """
        return saved_of(self.card, self.result).check(rows)

    def save(self, path: str | Path) -> Path:
        """Write the preparation, centres, names and settings as JSON, for `ksil_core.load`.

        Parameters
        ----------
        path : str or Path
            The file to write.
        """
        return saved_for_file(self.card, self.result).save(path)

    def _head(self, session: Session, title: Any, notes: Any, describe: Any) -> Report:
        return report_of(session, title, notes, describe)
