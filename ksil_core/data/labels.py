"""Align cluster labels of any type with a table's rows, and encode them as integers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, frozen, take_rows
from ksil_core.cache import HasNbytes
from ksil_core.data.notes import Note
from ksil_core.data.table import in_pandas


@dataclass(frozen=True, eq=False)
class Labeling(HasNbytes):
    """Each input row's cluster as a code into ``names``, or -1 if the row is left out."""

    codes: Array
    names: pd.Index
    index: pd.Index
    given: Any  # the user's own labels, in row order
    left_out: tuple[Note, ...]  # how many rows have no cluster, and why
    weights: Array | None = None  # of the input's rows

    @cached_property
    def kept(self) -> Array:
        """The positions of the rows that are in a cluster."""
        return np.flatnonzero(self.codes >= 0)

    @cached_property
    def sizes(self) -> Array:
        """Each cluster's number of rows."""
        return np.bincount(self.codes[self.kept], minlength=len(self.names))

    @cached_property
    def totals(self) -> Array:
        """Each cluster's total sample weight, or its size if the rows are unweighted."""
        return self.weight_of(self.kept)

    def weight_of(self, rows: Array) -> Array:
        """Add up the weights of some of the `kept` rows, by cluster."""
        return np.bincount(self.codes[rows], take_rows(self.weights, rows), len(self.names))

    def named(self, codes: Array) -> Any:
        """Turn codes into the user's labels, with -1 as missing."""
        names = pd.Series(self.names)
        names = names.convert_dtypes() if (codes < 0).any() else names
        return names.array.take(codes, allow_fill=True)


def align_labels(labels: Any, index: pd.Index, has_index: bool, positions: Array) -> pd.Series:
    """Return a label for each input row, in row order and on a plain range index.

    The labels may also cover just the rows at ``positions``, as those of a model fitted to
    prepared data do.
    """
    labels = in_pandas(labels)
    if isinstance(labels, pd.DataFrame) and labels.shape[1] == 1:
        labels = labels.iloc[:, 0]
    if isinstance(labels, pd.Series) and has_index:
        labels = by_index(labels, index[positions] if len(labels) == len(positions) else index)
    if not pd.api.types.is_list_like(labels) and not hasattr(labels, "to_numpy"):
        raise ValueError(f"labels must hold one label for each row; got {labels!r}.")
    if getattr(labels, "ndim", 1) != 1:
        if labels.shape[1:] != (1,):
            raise ValueError(f"labels must be one-dimensional; got shape {labels.shape}.")
        labels = np.asarray(labels)[:, 0]
    if not isinstance(labels, pd.Series) and hasattr(labels, "to_list"):
        labels = labels if isinstance(labels, pd.Categorical) else labels.to_list()
    series = pd.Series(labels).reset_index(drop=True).copy()
    if len(series) == len(index):
        return series
    if len(series) != len(positions):
        raise ValueError(f"There are {len(series):,} labels for {len(index):,} rows.")
    return series.convert_dtypes().set_axis(positions).reindex(range(len(index)))


def by_index(labels: Any, index: pd.Index, what: str = "labels") -> Any:
    """Put a Series or a frame in the order of ``index``, which it must cover exactly."""
    if labels.index.equals(index):
        return labels
    if index.is_unique and labels.index.is_unique and len(labels) == len(index):
        places = labels.index.get_indexer(index)
        if (places >= 0).all():
            return labels.iloc[places]
    raise ValueError(
        f"The index of {what} differs from the data's, or repeats in another order, so the two "
        f"cannot be aligned. Pass {what}.reindex(data.index), which leaves other rows without, "
        f"or {what}.to_numpy() to match by position."
    )


def read_labels(
    labels: Any,
    index: pd.Index,
    has_index: bool,
    noise_label: Any,
    positions: Array,
    excluded: Sequence[int] = (),
    weights: Array | None = None,
    lenient: bool = False,
) -> Labeling:
    """Encode labels, leaving out noise, rows without a label or weight, and all but ``positions``.

    Unless ``lenient``, raise if silhouettes are undefined: under 2 clusters, or one for each row.
    """
    given = _whole_numbers(align_labels(labels, index, has_index, positions))
    codes, names = encode(given)
    texts = [str(name).strip() for name in names]
    usable = np.zeros(len(index), dtype=bool)
    usable[positions] = True
    unlabelled = np.array([*(text == "" for text in texts), True])[codes] & usable  # last: code -1
    is_noise = [noise_label is not None and text == str(noise_label) for text in texts]
    noise = np.array([*is_noise, False])[codes] & usable
    kept = usable & ~unlabelled & ~noise
    weightless = kept & (weights is not None and weights == 0)
    kept &= ~weightless
    present = np.flatnonzero(np.bincount(codes[kept], minlength=len(names)))
    renumbered = np.full(len(names) + 1, -1)
    renumbered[present] = np.arange(len(present))
    if not lenient:
        _check_count(len(present), int(kept.sum()), noise_label if noise.any() else None)
    is_excluded = np.zeros(len(index), dtype=bool)
    is_excluded[list(excluded)] = True
    given = given.convert_dtypes().mask(is_excluded) if len(excluded) else given
    reasons = {
        "noise": ("is noise", "are noise", noise),
        "unlabelled": ("has no label", "have no label", unlabelled),
        "weightless": ("has a weight of 0", "have a weight of 0", weightless),
        "dropped": ("has missing values", "have missing values", ~usable & ~is_excluded),
        "excluded": ("is excluded", "are excluded", is_excluded),
    }
    left_out = tuple(
        Note(kind, (), f"{rows.sum():,} of {len(index):,} rows {one if rows.sum() == 1 else many}")
        for kind, (one, many, rows) in reasons.items()
        if rows.any()
    )
    codes = frozen(np.where(kept, renumbered[codes], -1))
    return Labeling(codes, names[present], index, given.array, left_out, weights)


def encode(values: pd.Series) -> tuple[Array, pd.Index]:
    """Number the distinct values in natural order (2 before 10), with -1 for missing."""
    ordered = isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered
    if ordered or pd.api.types.is_numeric_dtype(values):
        codes, distinct = pd.factorize(values, sort=True)
        return codes, pd.Index(distinct.tolist(), tupleize_cols=False)
    codes, distinct = pd.factorize(values)
    names = distinct.tolist()
    order = sorted(range(len(names)), key=lambda code: natural_key(names[code]))
    ranks = np.append(np.argsort(order), -1).astype(np.intp)  # the last item keeps code -1
    return ranks[codes], pd.Index([names[code] for code in order], tupleize_cols=False)


def natural_key(name: Any) -> tuple[Any, ...]:
    """Return a key for natural sorting, which puts "a2" before "a10"."""
    if isinstance(name, Real):
        return (0, name)
    pieces = re.split(r"([0-9]{1,18})", str(name))
    return (1, [int(piece) if at % 2 else piece.casefold() for at, piece in enumerate(pieces)])


def _whole_numbers(labels: pd.Series) -> pd.Series:
    """Restore integer labels that a NaN turned into floats, and reject fractional ones."""
    if pd.api.types.infer_dtype(labels) not in ("floating", "mixed-integer-float"):
        return labels
    known = labels.dropna().to_numpy(float)
    fractional = known[~np.isfinite(known) | (known != np.round(known))]
    if len(fractional):
        raise ValueError(
            f"The labels are continuous float values such as {fractional[0]:g}, not cluster "
            "labels. Pass the clusters, or bin the values with pandas.cut."
        )
    return labels.astype("Float64").astype("Int64")


def _check_count(n_clusters: int, n_rows: int, noise_label: Any) -> None:
    if n_clusters < 2:
        found = "only one cluster" if n_clusters else "no cluster"
        if noise_label is not None:
            found += f" besides the noise label {noise_label!r}"
            found += ". If that is a cluster, pass noise_label=None"
        raise ValueError(f"Silhouettes need at least 2 clusters, but the labels hold {found}.")
    if n_clusters == n_rows:
        raise ValueError(
            f"Every row is its own cluster ({n_rows:,} labels for {n_rows:,} rows), "
            "so silhouettes are undefined. Are these labels an identifier?"
        )
