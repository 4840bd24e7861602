"""Keep a model that was fitted to prepared rows from being shown raw ones."""

import copy
from functools import partial
from typing import Any

from ksil_core.data.dataset import Dataset
from ksil_core.data.preparation import Preparation
from ksil_core.data.sources import rows_of
from ksil_core.data.table import as_named

READING = ("predict", "predict_proba", "transform", "score", "score_samples")
FITTING = ("fit", "fit_predict", "fit_transform")


def rows_for_model(rows: Any, preparation: Preparation | None) -> Any:
    """Give rows in the space of a model's fit, which was to data prepared this way, if any."""
    if preparation is None:
        holder = rows if isinstance(rows, Dataset) else as_named(rows)
        return rows if holder is None else holder.X
    if not isinstance(rows, Dataset):
        return preparation.for_model(rows)
    return preparation.transform(rows_of(rows.source, rows.positions))


def own_copy(model: Any) -> Any:
    """Copy a fitted model, so that neither can be edited through the other."""
    unchanging = [getattr(model, name, None) for name in ("history_", "preparation_")]
    return copy.deepcopy(model, {id(part): part for part in unchanging})


def with_preparation(model: Any, preparation: Preparation) -> Any:
    """Make any fitted estimator prepare a raw table itself, as a `KSil` fitted to a Dataset does.

    It stays an instance of its own class, and pickles. A new fit or a clone is plain again.
    """
    if not hasattr(model, "preparation_"):
        for names, wrapper in ((READING, _on_prepared), (FITTING, _afresh)):
            for name in filter(partial(hasattr, model), names):
                setattr(model, name, partial(wrapper, model, name))
    model.preparation_ = preparation
    return model


def _on_prepared(model: Any, method: str, X: Any, *more: Any, **options: Any) -> Any:
    rows = rows_for_model(X, model.preparation_)
    return getattr(type(model), method)(model, rows, *more, **options)


def _afresh(model: Any, method: str, *arguments: Any, **options: Any) -> Any:
    for name in (*READING, *FITTING, "preparation_"):
        vars(model).pop(name, None)
    return getattr(model, method)(*arguments, **options)
