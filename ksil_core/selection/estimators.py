"""Copy and fit anybody's clusterer, bare or at the end of a Pipeline."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import validate_data

from ksil_core.arrays import Array
from ksil_core.data.dataset import Dataset
from ksil_core.data.finite import check_finite
from ksil_core.data.matrix import read_matrix
from ksil_core.data.named import NamedMatrix
from ksil_core.data.preparer import Preparer
from ksil_core.data.sources import columns_of, rows_of
from ksil_core.distances.points import Points
from ksil_core.fitting.stepwise import fit_in_steps, fits_in_steps
from ksil_core.parallel import Workers
from ksil_core.scoring.given_labels import is_model
from ksil_core.scoring.model_columns import input_of
from ksil_core.scoring.model_labels import last_step
from ksil_core.steps import Steps


def is_unfitted(given: Any) -> bool:
    """Tell an estimator or Pipeline that has yet to be fitted from labels and fitted models."""
    if not is_model(given):
        return False
    last = last_step(given)
    if isinstance(last, type):
        return True
    if hasattr(last, "__sklearn_is_fitted__"):
        return not last.__sklearn_is_fitted__()
    learnt = (name for name in getattr(last, "__dict__", ()) if not name.startswith("__"))
    return not any(name.endswith("_") for name in learnt)


def parameters(model: Any) -> dict[str, Any]:
    """Return a model's parameters, those of its parts included."""
    return model.get_params() if hasattr(model, "get_params") else {}


def last_prefix(model: Any) -> str:
    """Return what goes before the names of the last step's parameters: nothing for a bare model."""
    if not isinstance(model, Pipeline):
        return ""
    return f"{model.steps[-1][0]}__{last_prefix(model[-1])}"


def seeded(model: Any, seed: int, *, keep_own: bool) -> Any:
    """Return an unfitted copy in which every part has this seed, or each that had none."""
    if isinstance(model, type):
        raise ValueError(f"{model.__name__} is a class. Pass {model.__name__}() instead.")
    seeds = {
        name: seed
        for name, value in parameters(model).items()
        if name.rpartition("__")[2] == "random_state" and (value is None or not keep_own)
    }
    fresh = clone(model, safe=False)
    return fresh.set_params(**seeds) if seeds else fresh


def raw_rows(dataset: Dataset, pipeline: Pipeline) -> Any:
    """Return a dataset's rows as they were before scaling, for a Pipeline to prepare.

    It gets the dataset's columns, or all of them if it picks its own and none of those was
    left out on purpose.
    """
    rows = rows_of(dataset.source, dataset.positions)
    if isinstance(rows, pd.DataFrame):
        if isinstance(pipeline[0], ColumnTransformer | Preparer) and dataset.automatic:
            return rows
        read = input_of([pipeline], rows)
        return rows if read and set(read.columns) <= set(dataset.columns) else rows[dataset.columns]
    if isinstance(rows, NamedMatrix) and dataset.columns[0] in rows.spaces:
        return rows.spaces[dataset.columns[0]]
    X = rows.X if isinstance(rows, NamedMatrix) else rows
    return X[:, columns_of(rows).get_indexer(dataset.columns)]


def fit_front(model: Any, rows: Any) -> Any:
    """Fit all but the last step of a model, and give the rows as that step is to see them."""
    while isinstance(model, Pipeline):
        if len(model) > 1:
            front = model[:-1]
            rows = front.fit_transform(rows)
            model.steps[:-1] = front.steps  # a Pipeline with a memory fits copies of its steps
        model = model[-1]
    return rows


def fit_labels(model: Any, rows: Any, workers: Workers) -> Steps[Array]:
    """Fit a model and give its labels: in steps if it is one of ours, otherwise at one go."""
    last, seen = last_step(model), fit_front(model, rows)
    if last is not model:
        yield 0
    if not fits_in_steps(last):
        if hasattr(last, "fit_predict"):
            return np.asarray(last.fit_predict(seen))
        last.fit(seen)
        if not hasattr(last, "labels_") and not hasattr(last, "predict"):
            raise ValueError(f"{type(last).__name__} is no clusterer: it gives no labels.")
        return np.asarray(last.labels_ if hasattr(last, "labels_") else last.predict(seen))
    table = read_matrix(seen)
    check_finite(table.X, table.features)
    yield from fit_in_steps(last, Points(table.X), workers)
    validate_data(last, seen, skip_check_array=True)  # notes the columns' names, as `fit` would
    return last.labels_
