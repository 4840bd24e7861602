"""The distance to score some labelings by, where the user names none."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ksil_core.models import is_model, metric_of


def shared_metric(labelings: Sequence[Any]) -> tuple[Any, float | None]:
    """Return the metric that all the models cluster by, and its power, or else Euclidean.

    One model that takes distances shows that the table holds them.
    """
    metrics = {metric_of(each) for each in labelings if is_model(each)}
    if ("precomputed", None) in metrics:
        return "precomputed", None
    return metrics.pop() if len(metrics) == 1 else ("euclidean", None)


def pair_columns(source: Any, metric: Any) -> list[Any] | None:
    """Name every column of a table of distances, none of which may be left out on a guess."""
    is_square = isinstance(source, pd.DataFrame) and source.shape[0] == source.shape[1]
    return list(source) if is_square and metric == "precomputed" else None
