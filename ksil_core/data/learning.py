"""Learn from one table how to prepare it by its plan: what fills a cell, and how to scale."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import NO_ROWS, Array, Matrix
from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Reader
from ksil_core.data.finite import check_finite
from ksil_core.data.gaps import placed_rows
from ksil_core.data.inference.relevance import irrelevant
from ksil_core.data.notes import Note, about, plan_notes
from ksil_core.data.plan import Overrides, Plan
from ksil_core.data.planning import MEASURED, chosen_in
from ksil_core.data.preparation import Preparation
from ksil_core.data.scaling import AS_IT_IS, Scaling, check_dense, in_one_unit, scaling_notes
from ksil_core.data.sources import columns_of
from ksil_core.limits import MAX_PREPARED_VALUES


@dataclass(frozen=True, eq=False)
class Learnt:
    """A preparation, and what it makes of the rows that it was learnt from."""

    preparation: Preparation
    plan: Plan
    X: Matrix
    positions: Array
    notes: tuple[Note, ...]
    pulled_in: tuple[Array, Array] = (NO_ROWS, NO_ROWS)
    n_filled: Array | None = None


def learn(source: Any, features: Any, given: Overrides, scale: str, fill: bool) -> Learnt:
    """Prepare a source, with settings that are checked and settled."""
    chosen = chosen_in(source, features, given, scale)
    values, plan = chosen.values, chosen.plan
    preparation = Preparation(
        readers=chosen.readers,
        plan={each.column: plan[each.column] for each in chosen.readers},
        fitted_columns=tuple(columns_of(source)),
        named=isinstance(source, pd.DataFrame),
    )
    notes = plan_notes(plan, chosen.readers)
    if preparation.is_text:
        check_dense(values, "none" if scale == "balanced" else scale)
        return _of_texts(preparation, plan, values, notes)
    cells = list(map(Number, preparation.features)) if preparation.is_space else chosen.readers
    is_dense = not sparse.issparse(values)
    check_dense(values, scale)
    check_finite(values, [each.column for each in cells], is_dense)
    positions, n_filled = np.arange(values.shape[0]), None
    if is_dense and np.isnan(values.min()):
        gaps = np.isnan(values)
        positions, gap_notes = placed_rows(gaps, cells, fill)
        values = values if len(positions) == len(values) else values.T[:, positions].T
        n_filled, notes = gaps.sum(axis=1)[positions] if fill else None, notes + gap_notes
    _check_size(len(positions), cells)
    scaling = _scaling(values, cells, plan, scale)
    fills = _fills(values, cells) if fill else None
    preparation = replace(preparation, fills=fills, scaling=scaling)
    unscaled = preparation.filled(values)
    X, far = scaling.apply(unscaled), scaling.pulled_in(unscaled)
    X = np.ascontiguousarray(X) if preparation.named else X
    if scaling.columns and is_dense:
        preparation = replace(preparation, extent=np.array([X.min(axis=0), X.max(axis=0)]))
    notes += scaling_notes(scaling, far[1], preparation.features) + _weighing_notes(plan)
    notes += _unrelated(values, cells) if any("role" in keys for keys in given.values()) else []
    notes.sort(key=lambda note: note.kind not in ("left out", "dropped", "filled"))
    return Learnt(preparation, plan, X, positions, tuple(notes), far, n_filled)


def _of_texts(preparation: Preparation, plan: Plan, values: Matrix, notes: list[Note]) -> Learnt:
    """Words are weighed already, and nothing can stand in for a text that has none."""
    X = preparation.filled(values)
    kept = np.flatnonzero(np.diff(X.indptr))
    lost = f"{X.shape[0] - len(kept):,} of {X.shape[0]:,} texts"
    text = f"Dropped {lost} that are empty or share no word with another."
    notes = [Note("dropped", (), text)] * (len(kept) < X.shape[0]) + notes
    return Learnt(preparation, plan, X[kept], kept, tuple(notes))


def _check_size(n_rows: int, readers: Sequence[Reader]) -> None:
    levels = sum(width for reader in readers if (width := len(reader.features)) > 1)
    if n_rows * levels > MAX_PREPARED_VALUES:
        raise ValueError(
            f"{n_rows:,} rows × {levels:,} levels of categories is past the limit of "
            f"{MAX_PREPARED_VALUES:,}. Use fewer columns or a sample of the rows."
        )


def _known(column: Array) -> Array:
    is_missing = np.isnan(column)
    return column[~is_missing] if is_missing.any() else column


def _fills(values: Matrix, readers: Sequence[Reader]) -> Array:
    if sparse.issparse(values):
        return np.zeros(values.shape[1])
    return np.concatenate([each.fill(_known(values[:, at])) for at, each in enumerate(readers)])


def _scaling(values: Matrix, readers: Sequence[Reader], plan: Plan, method: str) -> Scaling:
    entries = [plan.get(reader.column, MEASURED) for reader in readers]
    if method == "none" and all(entry.weight == 1 for entry in entries):
        return Scaling(method)

    def known(at: int) -> Array:
        """Balanced scaling goes by the answers, and the others by the column as it will be."""
        column, own = values[:, at], _known(values[:, at])
        if method == "balanced" or own is column or len(readers[at].features) > 1:
            return own
        return np.where(np.isnan(column), readers[at].fill(own), column)

    scales = [
        [AS_IT_IS] * len(reader.features) if method == "none" else reader.scales(known(at), method)
        for at, reader in enumerate(readers)
    ]
    groups = defaultdict(list)
    for at, entry in enumerate(entries):
        if entry.group and method != "none" and len(scales[at]) == 1:
            groups[entry.group].append(at)
    for members in groups.values():
        shared = in_one_unit([scales[at][0] for at in members], list(map(known, members)))
        for at, scale in zip(members, shared, strict=True):
            scales[at] = [scale]
    pairs = zip(scales, entries, strict=True)
    return Scaling(method, tuple(each.times(entry.weight) for own, entry in pairs for each in own))


def _weighing_notes(plan: Plan) -> list[Note]:
    groups, weighed, idle = defaultdict(list), list[Any](), list[Any]()
    for name, entry in plan.items():
        if entry.group and entry.role == "cluster":
            groups[entry.group].append(name)
        if entry.weight not in (0, 1):
            (weighed if entry.role == "cluster" else idle).append(name)
    shared = "Gave {} one scale, as they are in one unit."
    return [
        *(note for names in groups.values() for note in about("unit", names, shared, 4)),
        *about("weights", weighed, "Multiplied {} by the weights given.", 6),
        *about("idle weight", idle, "Not among the features, so without effect: {}."),
    ]


def _unrelated(values: Matrix, readers: Sequence[Reader]) -> list[Note]:
    """Name the categories that were asked for, though they go with nothing and the others do."""
    nominal = [reader.column for reader in readers if reader.is_nominal]
    apart = [name for name in irrelevant(readers, values.T) if name in nominal] if nominal else []
    sentence = (
        "{} is unrelated to the other clustered columns, so it can only cut their groups into "
        "pieces. To look past that, leave it out."
    )
    return [note for name in apart for note in about("unrelated", [name], sentence)]
