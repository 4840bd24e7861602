"""A clustering that labels raw rows, and its way to and from a file."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, frozen
from ksil_core.data.dataset import Dataset
from ksil_core.data.labels import Labeling
from ksil_core.data.matrix import read_matrix
from ksil_core.data.preparation import Preparation
from ksil_core.data.sources import index_of
from ksil_core.data.table import as_source
from ksil_core.distances.points import Points
from ksil_core.saving.digest import digest_of
from ksil_core.saving.files import read_document, write_document
from ksil_core.saving.fitted import reproducing
from ksil_core.saving.reading import fields_of
from ksil_core.saving.rows import as_rows
from ksil_core.saving.space import Affine, Space
from ksil_core.saving.writing import document_of
from ksil_core.wording import count, listing


@dataclass(frozen=True, eq=False, repr=False)
class SavedClustering:
    """Named centres, and the preparation that takes raw rows to them. `load` gives one.

    Attributes
    ----------
    labels : tuple of int or str
        The cluster of each centre.
    names : dict
        From a label to its name. Labels that share a name are merged.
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
    excluded: tuple[int, ...]
    digest: str

    def predict(self, rows: Any) -> pd.Series:
        """Give each raw row the name of its nearest centre.

        Parameters
        ----------
        rows : DataFrame, Series, dict, array, sparse matrix or AnnData
            A table needs the fitted columns, in any order and among any others. A Series, a dict
            of values or a flat list is one row.

        Returns
        -------
        Series
            On the rows' index, and missing where a row cannot be placed. If any cluster has a name,
            those without one give their label as text.
        """
        source = as_rows(rows, self.preparation)
        codes = np.full(source.shape[0], -1)
        if len(codes):
            X, kept = Space(self.preparation, self.affine, self.spherical).place(source)
            if len(kept):
                codes[kept] = Points(X).nearest(self.centers)
        answers = pd.Series(self._answers)
        answers = answers.convert_dtypes() if (codes < 0).any() else answers
        values = answers.array.take(codes, allow_fill=True)
        return pd.Series(values, index_of(source), name="cluster")

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write it as JSON. If that fails, a file that was there stays as it was.

        Parameters
        ----------
        path : str or Path

        Returns
        -------
        Path
        """
        return write_document(document_of(self), path)

    @property
    def _answers(self) -> list[Any]:
        if not self.names:
            return list(self.labels)
        return [self.names.get(label, str(label)) for label in self.labels]

    def __repr__(self) -> str:
        clusters = list(dict.fromkeys(self._answers))
        return (
            f"SavedClustering({count(len(clusters), 'cluster')}: {listing(clusters)}; "
            f"from {listing(self.preparation.columns)})"
        )


def load(path: str | os.PathLike[str]) -> SavedClustering:
    """Read a clustering that ``save`` wrote. The file is plain JSON, and nothing in it is run.

    Parameters
    ----------
    path : str or Path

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
    return SavedClustering(**read_document(path, fields_of))


def saved_from(
    dataset: Dataset,
    labels: pd.Series,
    *,
    names: Mapping[Any, str],
    settings: Mapping[str, Any],
    model: Any = None,
    source: Any = None,
    spherical: bool = False,
    centers: Array | None = None,
    noise_label: Any = -1,
) -> SavedClustering:
    """Keep a clustering as centres that are checked to give its labels on the fitted rows.

    ``labels`` are unnamed, and on the input's index. ``centers`` lie in the space of ``dataset.X``,
    one for each sorted label; without them, the ``model``'s serve, or else the clusters' means.
    ``source`` is the table as the model reads it, by default the dataset's.
    """
    source = dataset.source if source is None else as_source(source)
    labeling = read_matrix(dataset).labeling(labels, noise_label)
    clusters = _plain_labels(labeling)
    space, found = reproducing(
        dataset,
        labeling,
        source=source,
        model=model,
        spherical=spherical,
        centers=centers,
        noise_label=noise_label,
    )
    return SavedClustering(
        labels=clusters,
        names={
            label: str(names[label]) for label in clusters if names.get(label) not in (None, "")
        },
        centers=frozen(found),
        preparation=replace(space.preparation, extent=None),
        affine=space.affine,
        spherical=space.spherical,
        settings=_plain_settings(settings),
        excluded=tuple(map(int, dataset.excluded)),
        digest=digest_of(source, dataset.columns),
    )


def _plain_labels(labeling: Labeling) -> tuple[Any, ...]:
    labels = [each.item() if isinstance(each, np.generic) else each for each in labeling.names]
    if odd := [label for label in labels if not isinstance(label, int | str)]:
        raise ValueError(
            f"Only labels that are whole numbers or text can be saved; got {odd[0]!r}. "
            "Pass labels.astype(str)."
        )
    return tuple(labels)


def _plain_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Copy them through JSON, so that they are the same before and after a save."""
    try:
        return json.loads(json.dumps(dict(settings), allow_nan=False, default=np.generic.item))
    except (TypeError, ValueError) as error:
        raise ValueError(f"The settings must be plain JSON values: {error}.") from None
