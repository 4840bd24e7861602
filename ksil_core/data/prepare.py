"""`prepare`: parse, encode, impute and scale a table for clustering.

The *plan* (`plan.py`) says how each column is read and used. A *reader* is one column's encoder.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core import checks
from ksil_core.arrays import Array, Matrix, frozen
from ksil_core.data import notes
from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Reader
from ksil_core.data.dataset import Dataset
from ksil_core.data.inference.batteries import find_batteries
from ksil_core.data.inference.choice import find_unrelated
from ksil_core.data.layout import check_layout
from ksil_core.data.notes import Note
from ksil_core.data.overrides import (
    ModelColumns,
    check_columns,
    merge_plan,
    read_plan,
    read_weights,
    valid_names,
)
from ksil_core.data.plan import MOST_MISSING, Overrides, Plan
from ksil_core.data.planning import MATRIX_COLUMN, read_features
from ksil_core.data.preparation import Preparation, relative_to_row
from ksil_core.data.row_weights import resolve_row_weights, weight_columns
from ksil_core.data.scaling import IDENTITY, SCALES, Scaling, check_dense, share_scale
from ksil_core.data.sources import columns_of, positions_of, rows_of, with_names
from ksil_core.data.table import as_source, check_finite
from ksil_core.limits import MAX_PREPARED_VALUES
from ksil_core.parallel import one_blas_thread
from ksil_core.wording import quoted

MISSING = ("auto", "impute", "drop")
UNWEIGHTED = (
    "Still unweighted are the scaling, filled values, the choice of k, other clusterers, the "
    "inspector's own fits, splits, refits, stability, tests for gaps and all counts of rows."
)


def prepare(
    data: Any,
    features: Any = None,
    *,
    scale: str = "auto",
    missing: str = "auto",
    column_weights: Mapping[Any, float] | None = None,
    plan: Mapping[Any, Mapping[str, Any]] | None = None,
    excluded: Any = None,
    sample_weight: Any = None,
    relative: bool | None = None,
) -> Dataset:
    """Turn a table into a matrix that can be clustered.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or AnnData
        A frame of pandas, polars, Arrow or any library that narwhals knows. A flat list is one
        feature.
    features : list, optional
        The columns to use. By default they are inferred, leaving out identifiers, dates, known
        classes, noise and the like. For an array, it may be new names for all its columns, and
        for an AnnData, a key of ``obsm``.
        A column of free text that is named alone, or given as a Series, is encoded by TF-IDF.
    scale : {"auto", "balanced", "standard", "robust", "log", "none"}
        "auto" is "balanced" for a DataFrame, and leaves an array as it is. "balanced" standardises,
        but keeps long tails, outliers and rare flags from taking over the distances.
    missing : {"auto", "impute", "drop"}
        Fill a missing value with its column's average, or drop the rows that have one. "auto" fills
        under balanced scaling, and otherwise drops. A row over half empty is always dropped.
    column_weights : dict, optional
        Maps columns to factors that are applied after scaling; the default is 1. A listed column is
        clustered on unless ``features`` omits it. With 0, it is only used to describe the clusters.
    plan : dict, optional
        Maps columns to dicts of how to read and use them, with any of ``role``, ``kind``,
        ``missing``, ``order``, ``period``, ``separator``, ``weight``, ``group`` and ``label``.
        The rest is inferred. It takes precedence over ``features`` and ``column_weights``.
    excluded : list of int, mask or Index, optional
        Rows to leave out, by position, by a mask, or by a pandas Index of their labels.
    sample_weight : array, Series or column name, optional
        How much each row counts in a fit, a score or a description of the result. The scaling
        and the filled values are unweighted. A column's name gives it the role "weight".
    relative : bool, optional
        Centre each row's ratings on that row's mean, within each group of three or more clustered
        columns on one rating scale. This removes a respondent's tendency to rate everything high.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> prepare({"id": [6, 7, 8, 9], "x": [1.0, None, 2.0, 3.0]}).X.round(2).tolist()
    [[-1.22], [0.0], [1.22]]
    """
    if isinstance(data, Dataset):
        excluded = data.excluded if excluded is None else excluded
        column_weights = data.column_weights if column_weights is None else column_weights
        plan = data.overrides if plan is None else plan
        relative = bool(data.preparation.relative) if relative is None else relative
        if sample_weight is None and not weight_columns(data.overrides):
            sample_weight = data.row_weights
        data, features = data.source, data.columns if features is None else features
    # A copy, so that a later edit of the user's table cannot put results out of step with it.
    source, features = with_names(as_source(data).copy(), features)
    left_out = tuple(positions_of(excluded, source, "excluded").tolist())
    if relative not in (None, False, True):
        checks.refuse("relative", "True or False", relative)
    options = column_weights, plan, sample_weight, bool(relative)
    return prepare_no_copy(source, features, scale, missing, left_out, *options)


def prepare_no_copy(
    source: Any,
    features: Any,
    scale: str,
    missing: str,
    excluded: tuple[int, ...] = (),
    column_weights: Any = None,
    plan: Any = None,
    sample_weight: Any = None,
    relative: bool = False,
) -> Dataset:
    """Like `prepare`, but without copying ``source``, which must come from `as_source`."""
    scale, missing = resolve_auto(source, scale, missing)
    kept = np.delete(np.arange(source.shape[0]), excluded)
    if len(kept) == 0:
        raise ValueError("Every row is excluded.")
    rest = rows_of(source, kept) if excluded else source
    if isinstance(rest, pd.DataFrame):
        check_layout(rest)
    names = None if features is None else check_columns(valid_names(source), features)
    weights = read_weights(source, column_weights)
    asked = read_plan(source, plan)
    row_weights, overrides = resolve_row_weights(source, sample_weight, asked, excluded)
    features = features if isinstance(features, ModelColumns) else names
    given = merge_plan(names, weights, overrides)
    with one_blas_thread:  # the matrix products are too small to gain from threads
        found = _fit_dataset(rest, features, given, scale, missing == "impute", relative)
    found = replace(
        found,
        X=found.X if sparse.issparse(found.X) else frozen(found.X),
        positions=kept[found.positions],
        source=source,
        automatic=features is None,
        excluded=excluded,
        overrides=overrides,
        column_weights=weights,
    )
    return with_row_weights(found, row_weights)


def with_row_weights(dataset: Dataset, weights: Array | None) -> Dataset:
    """Attach any sample weights, and drop the questions that suggest other weight columns."""
    if weights is None:
        return dataset
    candidates = {n: e for n, e in dataset.entries.items() if e.cause == "weight"}
    entries = {**dataset.entries, **{n: replace(e, question=None) for n, e in candidates.items()}}
    others = (e for e in dataset.record if e.kind != "question" or e.columns[0] not in candidates)
    by = "".join(f" by {quoted(name)}" for name in weight_columns(dataset.overrides)[:1])
    record = Note("weighted", (), f"Weighted the rows{by}. {UNWEIGHTED}"), *others
    return replace(dataset, row_weights=weights, entries=entries, record=record)


def resolve_auto(source: Any, scale: str, missing: str) -> tuple[str, str]:
    """Validate ``scale`` and ``missing``, and replace "auto" in each by what it means here."""
    if checks.one_of("scale", scale, SCALES) == "auto":
        scale = "balanced" if isinstance(source, pd.DataFrame) else "none"
    if checks.one_of("missing", missing, MISSING) == "auto":
        missing = "impute" if scale == "balanced" else "drop"
    return scale, missing


def _fit_dataset(
    source: Any, features: Any, given: Overrides, scale: str, fill: bool, relative: bool
) -> Dataset:
    """Parse, impute and scale a source. The settings must have been validated."""
    values, readers, plan = read_features(source, features, given, scale)
    preparation = Preparation(
        readers=readers,
        plan={each.column: plan[each.column] for each in readers},
        fitted_columns=tuple(columns_of(source)),
        named=isinstance(source, pd.DataFrame),
    )
    record = notes.plan_notes(plan, readers)
    if preparation.is_text:
        check_dense(values, "none" if scale == "balanced" else scale)
        X, positions, dropped = _texts_with_words(preparation.filled(values))
        return Dataset(X, positions, source, preparation, (*dropped, *record), plan)
    columns = list(map(Number, preparation.features)) if preparation.is_space else readers
    names, is_dense = [each.column for each in columns], not sparse.issparse(values)
    check_dense(values, scale)
    check_finite(values, names, is_dense)
    positions, n_filled = np.arange(values.shape[0]), None
    if is_dense and np.isnan(values.min()):
        is_missing = np.isnan(values)
        positions, dropped = _kept_rows(is_missing, names, fill)
        values = values if len(positions) == len(values) else values.T[:, positions].T
        n_filled = is_missing.sum(axis=1)[positions] if fill else None
        record += dropped
    _check_size(len(positions), columns)
    may_have_ratings = is_dense and (relative or preparation.named)
    batteries = find_batteries(zip(columns, values.T, strict=True)) if may_have_ratings else ()
    used = batteries if relative else ()
    if relative:
        record += notes.relative_notes([[names[at] for at in each] for each in used])
    centred = relative_to_row(values, used)
    scaling, fills = _fit_columns(centred, columns, plan, scale, fill)
    preparation = replace(preparation, fills=fills, scaling=scaling, relative=used)
    unscaled = preparation.filled(values)
    X, clipped = scaling.apply(unscaled), scaling.clipped(unscaled)  # the latter: (rows, features)
    X = np.ascontiguousarray(X) if preparation.named else X
    if scaling.columns and is_dense:
        # Scaling is monotonic, so scale the raw extremes, which are quicker to find.
        ends = np.array([unscaled.min(axis=0), unscaled.max(axis=0)])
        preparation = replace(preparation, extent=scaling.apply(ends))
    record += notes.scaling_notes(scaling, clipped[1], preparation.features)
    record += notes.weight_notes(plan)
    if any("role" in keys for keys in given.values()):
        record += _unrelated_notes(values, columns)
    record.sort(key=lambda note: note.kind not in ("left out", "dropped", "filled"))  # these first
    return Dataset(
        X, positions, source, preparation, (*record,), plan, clipped, n_filled, batteries=batteries
    )


def _texts_with_words(X: Matrix) -> tuple[Matrix, Array, list[Note]]:
    """Drop the texts without a known word, since nothing can be filled in for them."""
    kept = np.flatnonzero(np.diff(X.indptr))
    lost = f"{X.shape[0] - len(kept):,} of {X.shape[0]:,} texts"
    text = f"Dropped {lost} that are empty or share no word with another."
    return X[kept], kept, [Note("dropped", (), text)] if len(kept) < X.shape[0] else []


def _kept_rows(missing: Array, columns: list[Any], fill: bool) -> tuple[Array, list[Note]]:
    """Choose the rows to cluster, given a mask of the missing values."""
    kept = np.flatnonzero(missing.sum(axis=1) <= (MOST_MISSING * len(columns) if fill else 0))
    report = notes.missing_notes(missing, kept, columns, fill)
    for rows, where in ((missing, ""), (missing[kept], " but in rows that are mostly empty")):
        if len(rows) == 0:
            raise ValueError(report[0].text)
        if (is_empty := rows.all(axis=0)).any():
            name = quoted(columns[is_empty.argmax()])
            raise ValueError(f"Column {name} is empty{where}. Leave it out.")
    return kept, report


def _check_size(n_rows: int, readers: Sequence[Reader]) -> None:
    levels = sum(width for reader in readers if (width := len(reader.features)) > 1)
    if n_rows * levels > MAX_PREPARED_VALUES:
        raise ValueError(
            f"{n_rows:,} rows × {levels:,} levels of categories is past the limit of "
            f"{MAX_PREPARED_VALUES:,}. Use fewer columns or a sample of the rows."
        )


def _fit_columns(
    values: Matrix, readers: Sequence[Reader], plan: Plan, method: str, fill: bool
) -> tuple[Scaling, Array | None]:
    """Fit the scaling and the values to impute, which share one sort of each column."""

    @cache
    def known(at: int) -> Array:
        column = values[:, at]
        own = column[~is_missing] if (is_missing := np.isnan(column)).any() else column
        return own if readers[at].is_nominal else np.sort(own)

    fills = np.zeros(values.shape[1]) if fill else None
    if fill and not sparse.issparse(values):
        fills = np.concatenate([each.fill(known(at)) for at, each in enumerate(readers)])
    return _fit_scaling(known, values.shape[0], readers, plan, method), fills


def _fit_scaling(
    known: Callable[[int], Array], n_rows: int, readers: Sequence[Reader], plan: Plan, method: str
) -> Scaling:
    entries = [plan.get(reader.column, MATRIX_COLUMN) for reader in readers]
    if method == "none" and all(entry.weight == 1 for entry in entries):
        return Scaling(method)

    def to_fit(at: int) -> Array:
        """Balanced scaling is fitted to the known values, and the others to the filled column."""
        own = known(at)
        if method == "balanced" or len(own) == n_rows or len(readers[at].features) > 1:
            return own
        return np.append(own, np.repeat(readers[at].fill(own), n_rows - len(own)))

    scales = [
        [IDENTITY] * len(reader.features) if method == "none" else reader.scales(to_fit(at), method)
        for at, reader in enumerate(readers)
    ]
    groups = defaultdict(list)
    for at, entry in enumerate(entries):
        if entry.group and method != "none" and len(scales[at]) == 1:
            groups[entry.group].append(at)
    for members in groups.values():
        shared = share_scale([scales[at][0] for at in members], list(map(to_fit, members)))
        for at, scale in zip(members, shared, strict=True):
            scales[at] = [scale]
    pairs = zip(scales, entries, strict=True)
    return Scaling(method, tuple(each.times(entry.weight) for own, entry in pairs for each in own))


def _unrelated_notes(values: Matrix, readers: Sequence[Reader]) -> list[Note]:
    """Warn of each clustered categorical column that is independent of all the others."""
    nominal = [reader.column for reader in readers if reader.is_nominal]
    found = find_unrelated(readers, values.T) if nominal else []
    sentence = (
        "{} is unrelated to the other clustered columns, so it can only cut their groups into "
        "pieces. To look past that, leave it out."
    )
    return [notes.about("unrelated", [name], sentence)[0] for name in found if name in nominal]
