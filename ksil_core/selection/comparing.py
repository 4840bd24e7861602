"""Rank any clusterings of one table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from ksil_core import checks
from ksil_core.data.dataset import Dataset
from ksil_core.data.prepare import prepare_no_copy
from ksil_core.data.sources import with_names
from ksil_core.data.table import as_source, has_own_index
from ksil_core.distances.metrics import Metric
from ksil_core.distances.points import Points
from ksil_core.models import is_model, shared_metric
from ksil_core.parallel import Workers
from ksil_core.progress import Progress, track
from ksil_core.scoring.given_labels import reserved_columns
from ksil_core.scoring.model_inputs import distance_columns, input_of
from ksil_core.scoring.silhouette import Method
from ksil_core.selection.ranking import Ranking


def compare(
    data: Any,
    labelings: Mapping[Any, Any] | pd.DataFrame,
    *,
    classes: Any = None,
    features: Any = None,
    scale: str | None = None,
    missing: str | None = None,
    metric: Metric | None = None,
    noise_label: Any = -1,
    approximation: bool | str = "auto",
    n_jobs: int | None = -1,
    progress: Progress = "auto",
    **metric_options: Any,
) -> pd.DataFrame:
    """Rank clusterings of the same rows by their silhouettes, with noise counted as 0.

    All are scored in one space: the one that their last steps saw if every labeling is a Pipeline
    that leads there, and otherwise the table's.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix, AnnData or Dataset
        The rows.
    labelings : dict or DataFrame
        By name: labels, the name of a column, a fitted model, or an unfitted estimator or Pipeline.
        A copy of an estimator is fitted to the prepared rows, and of a Pipeline to the raw ones.
        A ``random_state`` of None is taken as 0.
    classes : labels or the name of a column, optional
        Known classes, to score against.
    features, scale, missing
        As in `prepare`, but nothing is scaled unless asked for. A Dataset keeps its own. Columns
        that hold labels or classes are never features.
    metric : optional
        As in `silhouette`. By default, the one that all the models cluster by, or else Euclidean.
    noise_label, approximation, n_jobs, progress, **metric_options
        As in `silhouette`.

    Returns
    -------
    DataFrame
        A row for each labeling by its name, best first. ``score`` is the mean silhouette of all
        rows, with 0 for each in no cluster, whose share is ``noise``. ``clusters`` and ``smallest``
        count clusters and rows, and ``micro`` and ``macro`` are as in `silhouette`. With classes,
        ``ARI`` and ``NMI`` take noise as one more group. A labeling that fails or is degenerate
        has no score, and comes last with its ``problem``.

    See Also
    --------
    candidates : The variants of one estimator.
    silhouette : One labeling, in full.

    Examples
    --------
    >>> labelings = {"some": [0, 0, -1, 1, 1, -1], "all": [0, 0, 0, 1, 1, 1], "one": [0] * 6}
    >>> compare([0, 1, 2, 10, 11, 12], labelings)["score"].round(2).to_dict()
    {'all': 0.87, 'some': 0.6, 'one': nan}
    """
    if not isinstance(labelings, Mapping | pd.DataFrame) or not list(labelings):
        checks.refuse("labelings", "a dict of at least one labeling, by name", labelings)
    named, workers = dict(labelings.items()), Workers(n_jobs)
    given = list(named.values())
    if metric is None:
        metric, power = shared_metric(given)
        metric_options = metric_options if power is None else {"p": power}
    method = Method(metric, approximation, options=metric_options)
    source = data.source if isinstance(data, Dataset) else as_source(data)
    source, features = with_names(source, features)
    picking = features is None and not isinstance(data, Dataset)
    reserved = reserved_columns(source, picking, [*given, classes])
    is_frame = isinstance(source, pd.DataFrame)
    usable = source.drop(columns=list(reserved)) if is_frame else source
    indexed = isinstance(data, Dataset) or has_own_index(data)
    if picking and all(map(is_model, given)) and (read := input_of(given, usable)):
        features, missing = read.columns, missing or ("impute" if read.fill else None)
    features = distance_columns(usable, metric) if features is None else features
    dataset = _prepared(data, usable, reserved, features, scale, missing)
    method.space(Points(dataset.X))  # a wrong metric is no one labeling's problem
    ranking = Ranking(
        dataset,
        named,
        source=source,
        indexed=indexed if is_frame else None,
        classes=classes,
        method=method,
        noise_label=noise_label,
    )
    track(ranking.steps(workers, gradually=False), progress, "Comparing")
    return ranking.table()


def _prepared(
    data: Any,
    usable: Any,
    reserved: tuple[Any, ...],
    features: Any,
    scale: str | None,
    missing: str | None,
) -> Dataset:
    """Prepare the ``usable`` columns as asked, and otherwise as a Dataset was."""
    if not isinstance(data, Dataset):
        return prepare_no_copy(usable, features, scale or "none", missing or "auto")
    columns = [name for name in data.columns if name not in reserved]
    if features is None and scale is None and missing is None and columns == data.columns:
        return replace(data, source=usable)
    if features is None and not data.automatic:
        features = columns
    weights = {name: each for name, each in data.column_weights.items() if name not in reserved}
    plan = {name: keys for name, keys in data.overrides.items() if name not in reserved}
    scale, missing = scale or data.scaling.method, missing or data.missing
    return prepare_no_copy(
        usable,
        features,
        scale,
        missing,
        data.excluded,
        weights,
        plan,
        data.row_weights,
        bool(data.preparation.relative),
    )
