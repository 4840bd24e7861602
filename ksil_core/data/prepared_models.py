"""Patch a fitted estimator, so that it prepares raw rows itself or renumbers its clusters."""

import copy
from functools import partial
from typing import Any

from ksil_core.arrays import Array
from ksil_core.data.dataset import Dataset
from ksil_core.data.preparation import Preparation
from ksil_core.data.sources import rows_of
from ksil_core.data.table import as_named
from ksil_core.ordering import renumber

PREDICTING = ("predict", "predict_proba", "transform", "score", "score_samples")
FITTING = ("fit", "fit_predict", "fit_transform")


def rows_for_model(rows: Any, preparation: Preparation | None) -> Any:
    """Convert ``rows`` to the matrix expected by a model that was fitted after ``preparation``."""
    if preparation is None:
        holder = rows if isinstance(rows, Dataset) else as_named(rows)
        return rows if holder is None else holder.X
    if not isinstance(rows, Dataset):
        return preparation.for_model(rows)
    return preparation.transform(rows_of(rows.source, rows.positions))


def copy_model(model: Any) -> Any:
    """Deep-copy a fitted model, but share its immutable history and preparation."""
    unchanging = [getattr(model, name, None) for name in ("history_", "preparation_")]
    return copy.deepcopy(model, {id(part): part for part in unchanging})


def with_preparation(model: Any, preparation: Preparation) -> Any:
    """Make any fitted estimator prepare a raw table itself, as a `KSil` fitted to a Dataset does.

    It stays an instance of its own class, and pickles. A new fit or a clone drops the patch.
    """
    if not hasattr(model, "preparation_"):
        _wrap(model)
    model.preparation_ = preparation
    return model


def with_renumbering(model: Any, numbers: Array) -> Any:
    """Make a fitted estimator predict ``numbers[label]`` in place of each label."""
    _wrap(model)
    model.numbers_ = numbers
    return model


def _wrap(model: Any) -> None:
    for names, wrapper in ((PREDICTING, _call_prepared), (FITTING, _unpatch_and_call)):
        for name in filter(partial(hasattr, model), names):
            setattr(model, name, partial(wrapper, model, name))


def _call_prepared(model: Any, method: str, X: Any, *more: Any, **options: Any) -> Any:
    rows = rows_for_model(X, getattr(model, "preparation_", None))
    found = getattr(type(model), method)(model, rows, *more, **options)
    is_renumbered = method == "predict" and hasattr(model, "numbers_")
    return renumber(found, model.numbers_) if is_renumbered else found


def _unpatch_and_call(model: Any, method: str, *arguments: Any, **options: Any) -> Any:
    for name in (*PREDICTING, *FITTING, "preparation_", "numbers_"):
        vars(model).pop(name, None)
    return getattr(model, method)(*arguments, **options)
