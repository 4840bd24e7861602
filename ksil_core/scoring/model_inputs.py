"""Work out what another library's model takes as input: which columns, and in which form.

For an unfitted model that follows from its parameters (`rows_to_fit`). A fitted one records at most
its columns' names, and not how they were scaled, so `possible_inputs` lists the forms to try.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing  # documented, despite its name

from ksil_core.arrays import Matrix, dense, spaced_rows
from ksil_core.data.dataset import Dataset
from ksil_core.data.named import NamedMatrix
from ksil_core.data.overrides import ModelColumns
from ksil_core.data.preparation import Preparation
from ksil_core.data.prepare import resolve_auto
from ksil_core.data.preparer import Preparer
from ksil_core.data.sources import columns_of, matrix_of, rows_of
from ksil_core.models import (
    first_step,
    is_pipeline,
    is_precomputed,
    parameters,
    preparation_of,
    template_of,
)

PROBED_ROWS = 1_000  # enough to test a guess about a model on, and quick for any model


def rows_to_fit(dataset: Dataset, model: Any) -> Any:
    """Return a dataset's rows for an unfitted model: raw for a Pipeline, and otherwise prepared.

    A Pipeline gets the dataset's columns. One that selects columns itself gets them all, unless
    the user has left out some that it would select.
    """
    if not is_pipeline(model):
        return _square_if_precomputed(dataset.X, dataset, model)
    rows = rows_of(dataset.source, dataset.positions)
    if dataset.preparation.is_space:
        return rows.spaces[dataset.columns[0]]
    if not isinstance(rows, pd.DataFrame):
        return matrix_of(rows)[:, columns_of(rows).get_indexer(dataset.columns)]
    model = template_of(model)
    selects = any(isinstance(part, ColumnTransformer) for part in parameters(model).values())
    if dataset.automatic and (selects or isinstance(first_step(model), Preparer)):
        return rows
    read = _read_by(model, rows)
    return rows if read and set(read) <= set(dataset.columns) else rows[dataset.columns]


def _square_if_precomputed(X: Matrix, dataset: Dataset, model: Any) -> Matrix:
    """For a matrix of distances, also drop the columns of the rows that a dataset left out."""
    is_part = X.shape[0] < X.shape[1] == len(dataset.input_index)
    return X[:, dataset.positions] if is_part and is_precomputed(model) else X


def possible_preparations(model: Any, dataset: Dataset) -> list[Preparation]:
    """List the dataset's preparation with and without scaling, the likelier for a model first."""
    own = dataset.preparation
    if not own.scaling.columns:
        return [own]
    return [own.unscaled(), own] if is_pipeline(model) else [own, own.unscaled()]


def possible_inputs(model: Any, table: Any, dataset: Dataset) -> Iterator[Any]:
    """Yield each form of a dataset's rows that a model may have been fitted to, likeliest first."""
    names, rows = fitted_columns(model), rows_of(table, dataset.positions)
    is_frame = isinstance(rows, pd.DataFrame)
    if preparation_of(model):  # which finds its own columns
        yield rows
    elif names and (is_frame or (isinstance(rows, NamedMatrix) and rows.has_names)):
        if (places := rows.columns.get_indexer(names)).min() >= 0:
            yield rows[names] if is_frame else _with_names(rows.X[:, places], names)
    else:
        preparations = possible_preparations(model, dataset)
        if dataset.n_filled is not None and is_pipeline(model):  # it may have its own imputer
            preparations.insert(0, replace(preparations[0], fills=None))
        for each in preparations:
            X = dataset.X if each is dataset.preparation else each.transform(rows)
            yield _with_names(_square_if_precomputed(X, dataset, model), names)
        numeric = rows.select_dtypes(["number", "bool"]) if is_frame else None
        if numeric is not None and numeric.shape != dataset.X.shape:
            yield numeric.to_numpy(float, na_value=np.nan)  # also the columns that were left out


def _with_names(X: Matrix, names: list[Any] | None) -> Any:
    """Add the column names that a model was fitted with, or scikit-learn would warn."""
    can_name = names and len(names) == X.shape[1] and not sparse.issparse(X)
    return pd.DataFrame(X, columns=names) if can_name else X


def fitted_columns(model: Any) -> list[Any] | None:
    """Name the columns that a model was given in its fit, if it knows them."""
    if preparation := preparation_of(model) or preparation_of(first_step(template_of(model))):
        return preparation.columns if preparation.named else None
    names = getattr(first_step(model), "feature_names_in_", None)
    return None if names is None else list(names)


def distance_columns(source: Any, metric: Any) -> list[Any] | None:
    """List every column of a table of distances, so that `prepare` leaves none of them out."""
    is_square = isinstance(source, pd.DataFrame) and source.shape[0] == source.shape[1]
    return list(source) if is_square and metric == "precomputed" else None


@dataclass(frozen=True)
class ModelInput:
    """The columns that some models read, and whether they handle missing values themselves."""

    columns: ModelColumns | None  # None if some model may read every column
    fill: bool


def input_of(models: Sequence[Any], source: Any) -> ModelInput | None:
    """Return what some models need of a table, or None if `prepare` may decide as usual."""
    columns = _read_by_all(models, source) if isinstance(source, pd.DataFrame) else None
    values = matrix_of(source)
    values = values.data if sparse.issparse(values) else values
    used = source if values is None else pd.DataFrame(values, copy=False)
    used = used if columns is None else used[list(columns)]
    fill = all(_takes_missing(model, used) for model in models) and bool(used.isna().any(axis=None))
    return ModelInput(columns, fill) if columns or fill else None


def _read_by_all(models: Sequence[Any], frame: pd.DataFrame) -> ModelColumns | None:
    columns: list[Any] = []
    for model in models:
        if not (read := _read_by(model, frame)) or not set(read) <= set(frame):
            return None
        columns += read
    return ModelColumns(dict.fromkeys(columns))


def _takes_missing(model: Any, frame: pd.DataFrame) -> bool:
    model = template_of(model)
    parts = [model, *(parameters(model).values() if is_pipeline(model) else ())]
    if any(map(_fills, parts)):
        return True
    # An encoder treats a missing string as one more category.
    encodes = any(hasattr(part, "handle_unknown") for part in parts)
    return encodes and not frame.select_dtypes("number").isna().any(axis=None)


def _fills(step: Any) -> bool:
    if preparation := preparation_of(step):
        return preparation.fills is not None
    if isinstance(step, Preparer):
        return resolve_auto(pd.DataFrame(), step.scale, step.missing)[1] == "impute"
    return hasattr(step, "missing_values")  # as every imputer has


def _read_by(model: Any, frame: pd.DataFrame) -> list[Any] | None:
    """List the columns that a model's first step uses, or return None if that is unknown."""
    first, fitted = first_step(template_of(model)), fitted_columns(model)
    if fitted is not None and not set(fitted) <= set(frame):
        return fitted
    given = frame if fitted is None else frame[fitted]
    try:
        if isinstance(first, ColumnTransformer):
            return list(_selected_columns(first, given))
        if isinstance(first, FunctionTransformer):
            return list(_used_columns(first, given))
        if isinstance(first, Preparer) and fitted is None:
            return clone(first).fit(given).preparation_.columns
    except (KeyError, IndexError, TypeError, ValueError):
        return None  # it does not suit this table, as fitting or predicting will say
    return fitted


def _selected_columns(transformer: ColumnTransformer, frame: pd.DataFrame) -> Iterator[Any]:
    rest = list(frame)
    for _, step, selector in transformer.transformers:
        wanted = selector(frame) if callable(selector) else selector
        picked = pd.DataFrame(_safe_indexing(frame.iloc[:1], wanted, axis=1)).columns
        rest = [name for name in rest if name not in picked]
        yield from () if step == "drop" else picked
    yield from () if transformer.remainder == "drop" else rest


def _used_columns(function: FunctionTransformer, frame: pd.DataFrame) -> Iterator[Any]:
    """Find the columns that a function uses, by rolling each in turn and comparing outputs."""
    rows = frame.iloc[spaced_rows(len(frame), PROBED_ROWS)]
    usual = pd.DataFrame(dense(function.transform(rows.copy())))
    for name, column in rows.items():
        changed = rows.copy()
        changed[name] = column.array.take(np.roll(np.arange(len(rows)), 1))
        if not usual.equals(pd.DataFrame(dense(function.transform(changed)))):
            yield name
