"""`SavedClustering`, which labels and checks raw rows, and `load`, which reads one from a file."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, Matrix
from ksil_core.data.preparation import Preparation
from ksil_core.data.sources import positions_of
from ksil_core.distances.points import Points
from ksil_core.parallel import Workers
from ksil_core.saving.atomic import write_atomically
from ksil_core.saving.drift import drift_of
from ksil_core.saving.file_format import as_json, read_fields
from ksil_core.saving.labelling import details_of, labels_of, row_codes, sum_by_name
from ksil_core.saving.mismatch import refuse_mismatches, warn_of_new_levels
from ksil_core.saving.space import Affine, Space, as_rows
from ksil_core.saving.splits import Split, all_labels
from ksil_core.saving.sql.query import query_of
from ksil_core.saving.summaries import Summaries
from ksil_core.steps import finish
from ksil_core.wording import count, listing

NO_SUMMARIES = (
    "This clustering is from a file of version 1, which holds nothing to check new rows against. "
    "Save it again with the rows that were fitted: KSilExplorer(data, model=saved).save(path)."
)


@dataclass(frozen=True, eq=False, repr=False)
class SavedClustering:
    """Named centres, and the preparation that takes raw rows to them. `load` gives one.

    Attributes
    ----------
    labels : tuple of int or str
        The cluster of each centre.
    names : dict
        From a label, of a centre or a part, to its name. Labels that share a name are merged.
    centers : ndarray of shape (clusters, features)
        In the space that was clustered.
    preparation : Preparation
        How columns are read, filled and scaled.
    affine : Affine or None
        A model's own linear steps after the preparation, such as a PCA.
    spherical : bool
        Whether rows are then brought to unit length.
    settings : dict
        The settings of the widget that saved it.
    excluded : tuple of int
        The positions of the rows that were left out of the fit.
    digest : str
        A hash of the fitted table, to which alone those positions apply.
    splits : tuple of Split
        In the order in which they apply. Each has ``of``, the labels of the cluster that it splits,
        and the ``labels`` and ``centers`` of its parts.
    summaries : Summaries or None
        Statistics of the fitted rows, to compare new ones with. A file of version 1 has none.

    See Also
    --------
    load : Read one from a file.
    """

    labels: tuple[Any, ...]
    names: dict[Any, str]
    centers: Array
    preparation: Preparation
    affine: Affine | None
    spherical: bool
    settings: dict[str, Any]
    excluded: tuple[int, ...] = ()
    digest: str = ""
    splits: tuple[Split, ...] = ()
    summaries: Summaries | None = None

    def predict(self, rows: Any, *, details: bool = False, strict: bool = True) -> Any:
        """Give each raw row the name of its nearest centre.

        Parameters
        ----------
        rows : DataFrame, Series, dict, array, sparse matrix or AnnData
            A table needs the fitted columns, in any order and among any others. A Series, a dict
            of values or a flat list is one row.
        details : bool
            Whether to say how sure each label is, and which rows are unlike the fitted ones.
        strict : bool
            Whether to refuse a batch that is plainly not the fitted kind of data, such as one in
            other units or with swapped columns, and to warn of new levels. Fewer than five rows are
            never refused.

        Returns
        -------
        Series or DataFrame
            On the rows' index, and missing where a row cannot be placed. If any cluster has a name,
            those without one give their label as text. With ``details``, that is the column
            ``cluster``, beside the ``runner_up``, the ``margin`` over it from 0 to 1, whether the
            row is ``unusual``, and the ``reason`` for that or for a missing label.
        """
        source = as_rows(rows, self.preparation)
        values = self.space.read(source)
        if strict and self.summaries:
            refuse_mismatches(self.space, self.summaries, source, values)
            if not details:  # which would say so row by row
                warn_of_new_levels(self.preparation, source, values)
        if details:
            return details_of(self, source, values)
        return labels_of(self, row_codes(self, values), source)

    def check(self, rows: Any) -> pd.DataFrame:
        """Say which columns, and whether the clusters' shares, have shifted since the fit.

        Parameters
        ----------
        rows : DataFrame, array, sparse matrix or AnnData
            Raw rows, as `predict` takes them. They should be a fair sample: the rows of one
            segment do differ from all that were fitted.

        Returns
        -------
        DataFrame
            With ``shifted`` and ``text``, for each clustered column and then for the clusters. Its
            ``shares`` are each cluster's ``before`` and ``after``. A notebook shows it with bars,
            and `plot_drift` draws it as a figure.
        """
        if self.summaries is None:
            raise ValueError(NO_SUMMARIES)
        source = as_rows(rows, self.preparation)
        if source.shape[0] == 0:
            raise ValueError("There are no rows to check.")
        return drift_of(self, self.summaries, self.space.read(source, quietly=True))

    def refit(self, rows: Any, *, excluded: Any = (), **tuning: Any) -> "SavedClustering":
        """Return a copy whose centres K-Sil has fitted to new rows, starting from these.

        It warns of a cluster that has vanished, or that no longer resembles its name.

        Parameters
        ----------
        rows : DataFrame, array, sparse matrix or AnnData
            Raw rows, as `predict` takes them.
        excluded : positions, a mask or an Index
            The rows to leave out.
        **tuning
            Other parameters for `KSil` than were saved, such as ``sensitivity``.

        Returns
        -------
        SavedClustering
            With the same preparation, labels, names, merges and splits.
        """
        from ksil_core.saving.refitting import lost_clusters, refit_saved, tuning_of

        source, tuning = as_rows(rows, self.preparation), tuning_of(self) | tuning
        left_out = positions_of(excluded, source, "excluded").tolist()
        new = finish(refit_saved(self, source, left_out, tuning, Workers(-1)))
        for text in lost_clusters(self, new):
            warnings.warn(text, stacklevel=2)
        return new

    def to_sql(
        self, table: str | tuple[str, ...], dialect: str = "duckdb", *, column: str = "cluster"
    ) -> str:
        """Write one SELECT that gives a table's rows with the labels that `predict` gives them.

        Parameters
        ----------
        table : str or tuple of str
            The name of a table or a view with the fitted columns. A dot separates a schema from it;
            for a name that holds a dot, give the parts as a tuple.
        dialect : {"duckdb", "sqlite", "postgres"}
            The database that is to run it.
        column : str
            The name of the column that is added. It is NULL where a row cannot be placed.
        """
        return query_of(self, table, dialect, column)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write it as JSON. If that fails, a file that was there stays as it was.

        Parameters
        ----------
        path : str or Path
            The file to write.
        """
        return write_atomically(path, lambda: as_json(self))

    @property
    def space(self) -> Space:
        """The transformation of raw rows into the space of the centres."""
        return Space(self.preparation, self.affine, self.spherical)

    @property
    def all_labels(self) -> list[Any]:
        """The labels of the centres, and then those of the parts."""
        return all_labels(self.labels, self.splits)

    @property
    def all_centers(self) -> Array:
        """The centre of each of ``all_labels``."""
        return np.vstack([self.centers, *(split.centers for split in self.splits)])

    def codes_of(self, X: Matrix) -> Array:
        """Give rows of ``space`` their position in ``all_labels``.

        Parameters
        ----------
        X : array or sparse matrix
            At least one row, as ``space.place`` gives them.
        """
        codes, place = Points(X).nearest(self.centers), self.all_labels.index
        for split in self.splits:
            if len(rows := np.flatnonzero(np.isin(codes, list(map(place, split.of))))):
                codes[rows] = place(split.labels[0]) + Points(X[rows]).nearest(split.centers)
        return codes

    @property
    def answers(self) -> list[Any]:
        """What `predict` calls each of ``all_labels``."""
        if not self.names:
            return self.all_labels
        return [self.names.get(label, str(label)) for label in self.all_labels]

    def __repr__(self) -> str:
        clusters = list(sum_by_name(self, [0] * len(self.all_labels)).index)
        return (
            f"SavedClustering({count(len(clusters), 'cluster')}: {listing(clusters)}; "
            f"from {listing(self.preparation.columns)})"
        )


def load(path: str | os.PathLike[str]) -> SavedClustering:
    """Read a clustering that ``save`` wrote. The file is plain JSON, and nothing in it is run.

    Parameters
    ----------
    path : str or Path
        A file that ``save`` wrote.

    Returns
    -------
    SavedClustering

    Raises
    ------
    ValueError
        If the file is damaged, is no saved clustering, or is of a newer version of the format.

    See Also
    --------
    SavedClustering.predict : Label new rows.
    """
    return SavedClustering(**read_fields(path))
