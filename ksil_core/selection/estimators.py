"""Fit anybody's clusterer, bare or at the end of a Pipeline."""

from typing import Any

import pandas as pd
from sklearn.utils.validation import validate_data

from ksil_core import models
from ksil_core.arrays import Array
from ksil_core.data.dataset import Dataset
from ksil_core.data.finite import check_finite
from ksil_core.data.matrix import read_matrix
from ksil_core.data.named import NamedMatrix
from ksil_core.data.preparer import Preparer
from ksil_core.data.sources import columns_of, rows_of
from ksil_core.distances.points import Points
from ksil_core.fitting.stepwise import fit_in_steps, fits_in_steps
from ksil_core.parallel import SERIAL, Workers
from ksil_core.scoring.model_columns import input_of
from ksil_core.scoring.model_labels import rows_for
from ksil_core.steps import Steps, finish


def raw_rows(dataset: Dataset, pipeline: Any) -> Any:
    """Return a dataset's rows as they were before scaling, for a Pipeline to prepare.

    It gets the dataset's columns, or all of them if it picks its own and none of those was
    left out on purpose.
    """
    rows = rows_of(dataset.source, dataset.positions)
    if isinstance(rows, pd.DataFrame):
        first = models.first_step(models.as_planned(pipeline))
        if dataset.automatic and (isinstance(first, Preparer) or models.picks_columns(pipeline)):
            return rows
        read = input_of([pipeline], rows)
        return (
            rows
            if read and read.columns and set(read.columns) <= set(dataset.columns)
            else rows[dataset.columns]
        )
    if isinstance(rows, NamedMatrix) and dataset.columns[0] in rows.spaces:
        return rows.spaces[dataset.columns[0]]
    X = rows.X if isinstance(rows, NamedMatrix) else rows
    return X[:, columns_of(rows).get_indexer(dataset.columns)]


def rows_to_fit(dataset: Dataset, model: Any) -> Any:
    """Return a dataset's rows in the form that an unfitted model is to get them."""
    return raw_rows(dataset, model) if models.takes_raw_rows(model) else rows_for(model, dataset)


def fit_labels(model: Any, rows: Any, workers: Workers) -> Steps[Array]:
    """Fit a model and give its labels: in steps if it is one of ours, otherwise at one go."""
    last, seen = models.last_step(model), models.fit_front(model, rows)
    if last is not model:
        yield 0
    if not fits_in_steps(last):
        return models.fit_last(last, seen)
    table = read_matrix(seen)
    check_finite(table.X, table.features)
    yield from fit_in_steps(last, Points(table.X), workers)
    validate_data(last, seen, skip_check_array=True)  # notes the columns' names, as `fit` would
    return last.labels_


def fit_to(dataset: Dataset, model: Any) -> pd.Series:
    """Fit a model to a dataset, and return its labels on the input's index."""
    return dataset.align(finish(fit_labels(model, rows_to_fit(dataset, model), SERIAL)))
