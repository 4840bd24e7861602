"""Which of a table's columns a model reads, so that no other is taken for a feature."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing  # documented, despite its name

from ksil_core.arrays import dense, spread_rows
from ksil_core.data.learning import settled
from ksil_core.data.overrides import ModelColumns
from ksil_core.data.preparer import Preparer
from ksil_core.data.sources import matrix_of
from ksil_core.models import as_planned, first_step, parameters, takes_raw_rows

PROBED_ROWS = 1_000  # on which a guess about a model is tried


def fitted_columns(model: Any) -> list[Any] | None:
    """Name the columns that a model was given in its fit, if it knows them."""
    if preparation := getattr(first_step(as_planned(model)), "preparation_", None):
        return preparation.columns if preparation.named else None
    names = getattr(first_step(model), "feature_names_in_", None)
    return None if names is None else list(names)


def pair_columns(source: Any, metric: Any) -> list[Any] | None:
    """Name every column of a table of distances, none of which may be left out on a guess."""
    is_square = isinstance(source, pd.DataFrame) and source.shape[0] == source.shape[1]
    return list(source) if is_square and metric == "precomputed" else None


@dataclass(frozen=True)
class ModelInput:
    """The columns that some models read, and whether they place rows with missing values."""

    columns: ModelColumns | None  # None if any of them may take all
    fill: bool


def input_of(models: Sequence[Any], source: Any) -> ModelInput | None:
    """Say what some models take of a table or a matrix, if there is anything to say."""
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
    model = as_planned(model)
    parts = [model, *(parameters(model).values() if takes_raw_rows(model) else ())]
    if any(map(_fills, parts)):
        return True
    # An encoder takes a missing word for one more category.
    encodes = any(hasattr(part, "handle_unknown") for part in parts)
    return encodes and not frame.select_dtypes("number").isna().any(axis=None)


def _fills(step: Any) -> bool:
    if preparation := getattr(step, "preparation_", None):
        return preparation.fills is not None
    if isinstance(step, Preparer):
        return settled(pd.DataFrame(), step.scale, step.missing)[1] == "impute"
    return hasattr(step, "missing_values")  # as every imputer has


def _read_by(model: Any, frame: pd.DataFrame) -> list[Any] | None:
    first, fitted = first_step(as_planned(model)), fitted_columns(model)
    if fitted is not None and not set(fitted) <= set(frame):
        return fitted
    given = frame if fitted is None else frame[fitted]
    try:
        if isinstance(first, ColumnTransformer):
            return list(_transformed(first, given))
        if isinstance(first, FunctionTransformer):
            return list(_affecting(first, given))
        if isinstance(first, Preparer) and fitted is None:
            return clone(first).fit(given).preparation_.columns
    except (KeyError, IndexError, TypeError, ValueError):
        return None  # it does not suit this table, as fitting or predicting will say
    return fitted


def _transformed(transformer: ColumnTransformer, frame: pd.DataFrame) -> Iterator[Any]:
    rest = list(frame)
    for _, step, selector in transformer.transformers:
        wanted = selector(frame) if callable(selector) else selector
        picked = pd.DataFrame(_safe_indexing(frame.iloc[:1], wanted, axis=1)).columns
        rest = [name for name in rest if name not in picked]
        yield from () if step == "drop" else picked
    yield from () if transformer.remainder == "drop" else rest


def _affecting(function: FunctionTransformer, frame: pd.DataFrame) -> Iterator[Any]:
    """A function declares nothing, so see which columns change what it gives."""
    rows = frame.iloc[spread_rows(len(frame), PROBED_ROWS)]
    usual = pd.DataFrame(dense(function.transform(rows.copy())))
    for name, column in rows.items():
        changed = rows.copy()
        changed[name] = column.array.take(np.roll(np.arange(len(rows)), 1))
        if not usual.equals(pd.DataFrame(dense(function.transform(changed)))):
            yield name
