"""The public `describe` and `profile`, and how they read their data and labels."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import checks
from ksil_core.data.columns.cells import cells_of
from ksil_core.data.dataset import Dataset
from ksil_core.data.inference.infer import infer
from ksil_core.data.labels import Labeling, align_labels, read_labels
from ksil_core.data.overrides import check_columns, merge_plan, valid_names
from ksil_core.data.planning import MATRIX_COLUMN, whole_plan
from ksil_core.data.prepare import prepare_no_copy
from ksil_core.data.row_weights import resolve_row_weights
from ksil_core.data.sources import columns_of, has_index, index_of, table_of, with_about, with_names
from ksil_core.data.table import as_source
from ksil_core.describing.descriptions import as_table, compare_clusters
from ksil_core.describing.profiles import SCALES, STATISTICS, Profile, profile_of
from ksil_core.describing.variables import TableReader, table_reader
from ksil_core.models import is_model, labels_of_fit
from ksil_core.scoring.given_labels import copies_of, labels_of, reserved_columns
from ksil_core.scoring.model_inputs import input_of
from ksil_core.steps import finish


def describe(
    data: Any,
    labels: Any,
    about: Any = None,
    *,
    features: Any = None,
    noise_label: Any = -1,
    sample_weight: Any = None,
) -> pd.DataFrame:
    """Say what sets each cluster apart from the rest, in plain words and original units.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix, Dataset or AnnData
        Every column is compared, clustered on or not: numbers, dates, categories and the words
        of free text. Identifiers and the labels themselves are skipped.
    labels : sequence, Series, column name or fitted model
        A Series is aligned with a frame by index. A name is that of a column of the table, of
        ``about`` or of an AnnData's ``obs``. Rows without a label are left out.
    about : DataFrame, optional
        More columns for the same rows, which were not clustered on.
    features : list, optional
        The columns that were clustered on, as in `prepare`. For an array, the names of all its
        columns.
    noise_label : object
        Rows with this label are left out. None describes them as a cluster.
    sample_weight : array, Series or column name, optional
        How much each row counts in every figure. By default, a Dataset's own weights.

    Returns
    -------
    DataFrame
        Up to six rows for each cluster, the strongest first, with ``cluster``, ``column``,
        ``text``, ``clustered`` and ``strength`` (from 0 to 1). A cluster that nothing sets apart
        has no row. A number in ``text`` is a median, unless it is a percentage or a threshold.
        On a large table, the numbers come from a sample of each cluster.

    See Also
    --------
    silhouette : How well the clusters are separated.

    Examples
    --------
    >>> table = {
    ...     "income": [74_000, 78_000, 85_000] * 4 + [42_000, 49_000, 51_000] * 4,
    ...     "plan": ["Gold"] * 10 + ["Basic"] * 14,
    ... }
    >>> for text in describe(table, [0] * 12 + [1] * 12).query("cluster == 0")["text"]:
    ...     print(text)
    income 78k, against 49k in the rest
    plan is Gold in 83%, against 0% in the rest
    """
    reader, labeling = read_input(data, labels, about, features, noise_label, sample_weight)
    comparisons = finish(compare_clusters(reader, labeling.codes, len(labeling.names)))
    return as_table(list(map(comparisons.traits, range(len(labeling.names)))), labeling.names)


def profile(
    data: Any,
    labels: Any,
    about: Any = None,
    *,
    features: Any = None,
    noise_label: Any = -1,
    sample_weight: Any = None,
    statistic: str = "mean",
    scales: str = "mean",
) -> pd.DataFrame:
    """Tabulate each column's mean per cluster, in original units, the most distinctive first.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix, Dataset or AnnData
        Every column that has an average gets a row in the result, clustered on or not.
    labels : sequence, Series, column name or fitted model
        Each row's cluster, as in `describe`.
    about : DataFrame, optional
        More columns for the same rows.
    features : list, optional
        The columns that were clustered on, as in `describe`.
    noise_label : object
        Rows with this label are left out. None takes them as a cluster.
    sample_weight : array, Series or column name, optional
        How much each row counts, as in `describe`.
    statistic : {"mean", "median", "total"}
        "total" is each cluster's share of a column's sum. Shares have no median, and scales in
        words (Disagree to Agree) have no total, so those keep their means.
    scales : {"mean", "top two", "steps"}
        For a rating scale: only its mean, or also the share of its top two steps, or of each step.

    Returns
    -------
    DataFrame
        With a column for each cluster, and a last one for ``"all rows"``. A row holds a number's
        mean, a flag's share of yes, a scale's mean rank, or the share of one category or band.
        Missing values are skipped. The items of a battery (questions on one scale) stay together.

    See Also
    --------
    describe : The same differences, in words.

    Examples
    --------
    >>> profile({"age": [21, 25, 60, 64]}, [0, 0, 1, 1]).loc["age"].tolist()
    [23.0, 62.0, 42.5]
    """
    for name, value, allowed in (("statistic", statistic, STATISTICS), ("scales", scales, SCALES)):
        if value not in allowed:
            checks.refuse(name, f"one of {', '.join(map(repr, allowed))}", value)
    reader, labeling = read_input(data, labels, about, features, noise_label, sample_weight)
    return build_profile(reader, labeling, statistic, scales).table(labeling.names)


def build_profile(reader: TableReader, labeling: Labeling, *choices: str) -> Profile:
    """Read the columns and profile them. ``choices`` are `profile`'s statistic and scales."""
    variables, n_clusters = finish(reader.read()), len(labeling.names)
    return finish(profile_of(variables, labeling.codes, n_clusters, reader.clustered, *choices))


def read_input(
    data: Any,
    labels: Any,
    about: Any = None,
    features: Any = None,
    noise_label: Any = -1,
    sample_weight: Any = None,
) -> tuple[TableReader, Labeling]:
    """Align the labels with the rows, and leave out the columns that copy labels or weights."""
    if isinstance(data, Dataset) and features is not None:
        raise ValueError("A Dataset has its features already. Pass features= to prepare().")
    given = data if isinstance(data, Dataset) else None
    own, features = (given.source, None) if given else with_names(as_source(data), features)
    source, _ = with_about(own, about)
    table, index, indexed = table_of(source), index_of(source), has_index(own) or about is not None
    is_column = pd.api.types.is_scalar(labels)
    if is_column and labels is not None:
        reserved_columns(source, False, [labels])  # refuses a name that is no column's
        labels = table[labels]
    all_rows = np.arange(len(index))
    # Preparing is slow, and only a model or labels for a subset of the rows need it.
    has_all = not is_model(labels) and hasattr(labels, "__len__") and len(labels) == len(index)
    usable, features = _fitted_columns(own, features, labels)
    dataset = given or (None if has_all else _try_prepare(usable, features, labels))
    kept = all_rows if dataset is None else dataset.positions
    if is_model(labels):
        labels = _labels_of(labels, own, dataset)
    name = getattr(labels, "name", None)
    lined_up = align_labels(labels, index, indexed, kept).rename(name)
    # A row with a missing value still counts in its other columns, unless a Dataset dropped it.
    weights, roles = resolve_row_weights(source, sample_weight, {})
    weights = given.row_weights if given and weights is None else weights
    rows = kept if given else all_rows
    labeling = read_labels(lined_up, index, False, noise_label, rows, weights=weights)
    copies = copies_of(lined_up, table, is_column)
    if features is None and isinstance(usable, pd.DataFrame):
        usable = usable.drop(columns=copies, errors="ignore")
    reader = replace(_make_reader(source, usable, features, dataset), weights=weights)
    return reader.select_columns(None, [*copies, *roles]), labeling


def _labels_of(model: Any, source: Any, dataset: Dataset | None) -> Any:
    """Return a model's labels for these rows. Without a dataset, only their count is checked."""
    if dataset is not None:
        return labels_of(model, source, dataset, has_index(source)).labels.array
    if len(labels_of_fit(model)) != source.shape[0]:
        raise ValueError("This model holds no labels for these rows. Pass the labels themselves.")
    return labels_of_fit(model)


def _fitted_columns(source: Any, features: Any, labels: Any) -> tuple[Any, Any]:
    """Return the columns that may have been clustered on, and the features if they are known."""
    if features is not None or not (is_model(labels) and isinstance(source, pd.DataFrame)):
        return source, features
    if (taken := input_of([labels], source)) and taken.columns:
        return source, taken.columns
    return source.drop(columns=list(reserved_columns(source, True, [labels]))), None


def _try_prepare(source: Any, features: Any, labels: Any) -> Dataset | None:
    """Prepare the rows that the labels were made for, or return None if no column is a feature."""
    with suppress(*[ValueError] * (features is None)):  # raises if features were named
        dataset = prepare_no_copy(source, features, "auto", "auto")
        n_labels = np.size(labels_of_fit(labels) if is_model(labels) else labels)
        has_fewer = 0 < n_labels < len(dataset.positions) and dataset.n_filled is not None
        return prepare_no_copy(source, features, "auto", "drop") if has_fewer else dataset
    return None


def _make_reader(source: Any, usable: Any, features: Any, dataset: Dataset | None) -> TableReader:
    """Make a reader that parses the columns as ``dataset`` did, or else as `prepare` would."""
    table = cells_of(table_of(source))
    if dataset:
        plan = whole_plan(source, dataset.entries, dataset.overrides, table)
        return finish(table_reader(source, plan, dataset, table))
    names = None if features is None else check_columns(valid_names(usable), features)
    if isinstance(usable, pd.DataFrame):
        known = infer({name: table[name] for name in usable}, merge_plan(names, {}, {}), only=names)
    else:
        known = dict.fromkeys(names or columns_of(usable), MATRIX_COLUMN)
    return finish(table_reader(source, whole_plan(source, known, {}, table), None, table))
