"""Learn from one table how to prepare it: what to read, what is a gap, and how to scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import NO_ROWS, Array, Matrix
from ksil_core.data.association import Association
from ksil_core.data.columns.codes import codes_of_table
from ksil_core.data.columns.levels import Category
from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Coordinates, Reader
from ksil_core.data.columns.texts import Text
from ksil_core.data.features import Features, read_features
from ksil_core.data.finite import check_finite
from ksil_core.data.gaps import fill_for, placed_rows
from ksil_core.data.notes import Note, about, briefly
from ksil_core.data.preparation import Preparation
from ksil_core.data.scaling import AS_IT_IS, Scaling, check_dense, scale_of, scaling_notes
from ksil_core.data.sources import columns_of
from ksil_core.data.weighing import Weighing, weighed
from ksil_core.limits import MAX_PREPARED_VALUES
from ksil_core.wording import as_typed, listing


@dataclass(frozen=True, eq=False)
class Learnt:
    """A preparation, and what it makes of the rows that it was learnt from."""

    preparation: Preparation
    X: Matrix
    positions: Array
    notes: tuple[Note, ...]
    pulled_in: tuple[Array, Array]
    n_filled: Array | None


def learn(
    source: Any, features: Any, scale: str, fill: bool, weights: Mapping[Any, float]
) -> Learnt:
    """Prepare a source, with settings that are checked and settled."""
    chosen = read_features(source, features, weights, scaled=scale != "none")
    if isinstance(chosen.readers[0], Text):
        return _of_texts(source, chosen, scale)
    is_dense = not sparse.issparse(chosen.values)
    check_dense(chosen.values, scale)
    check_finite(chosen.values, [each.column for each in _by_cell(chosen.readers)], is_dense)
    chosen = _with_codes(chosen) if scale == "balanced" else chosen
    values, cells, notes = chosen.values, _by_cell(chosen.readers), chosen.notes
    positions, n_filled = np.arange(values.shape[0]), None
    if is_dense and np.isnan(values.min()):
        gaps = np.isnan(values)
        positions, gap_notes = placed_rows(gaps, cells, fill)
        values = values if len(positions) == len(values) else values.T[:, positions].T
        n_filled, notes = gaps.sum(axis=1)[positions] if fill else None, notes + gap_notes
    _check_size(len(positions), cells)
    fills = _fills(values, cells) if fill else None
    scaling, weighing_notes = _scaling(values, chosen.readers, scale, weights)
    preparation = Preparation(
        readers=chosen.readers,
        fitted_columns=tuple(columns_of(source)),
        named=isinstance(source, pd.DataFrame),
        fills=fills,
        scaling=scaling,
        weights=weights,
    )
    unscaled = preparation.filled(values)
    X, far = scaling.apply(unscaled), scaling.pulled_in(unscaled)
    X = np.ascontiguousarray(X) if preparation.named else X
    if scaling.columns and is_dense:
        preparation = replace(preparation, extent=np.array([X.min(axis=0), X.max(axis=0)]))
    is_level = [isinstance(each, Category) for each in cells for _ in each.features]
    notes += scaling_notes(scaling, far[1], preparation.features, is_level) + weighing_notes
    notes += _unrelated(values, cells) if features is not None or weights else []
    notes.sort(key=lambda note: not note.kind.startswith(("left out", "dropped", "filled")))
    return Learnt(preparation, X, positions, tuple(notes), far, n_filled)


def _of_texts(source: pd.DataFrame, chosen: Features, scale: str) -> Learnt:
    """Words are weighed already, and nothing can stand in for a text that has none."""
    check_dense(chosen.values, "none" if scale == "balanced" else scale)
    preparation = Preparation(chosen.readers, tuple(source), True, None, Scaling("none"))
    X = preparation.filled(chosen.values)
    kept = np.flatnonzero(np.diff(X.indptr))
    lost = f"{len(source) - len(kept):,} of {len(source):,} texts"
    text = f"Dropped {lost} that are empty or share no word with another."
    notes = [Note("dropped", (), text)] * (len(kept) < len(source)) + chosen.notes
    return Learnt(preparation, X[kept], kept, tuple(notes), (NO_ROWS, NO_ROWS), None)


def _by_cell(readers: Sequence[Reader]) -> Sequence[Reader]:
    """Return a reader for each column of the values, of which coordinates have several."""
    return (
        list(map(Number, readers[0].features)) if isinstance(readers[0], Coordinates) else readers
    )


def _check_size(n_rows: int, readers: Sequence[Reader]) -> None:
    levels = sum(len(reader.names) for reader in readers if isinstance(reader, Category))
    if n_rows * levels > MAX_PREPARED_VALUES:
        raise ValueError(
            f"{n_rows:,} rows × {levels:,} levels of categories is past the limit of "
            f"{MAX_PREPARED_VALUES:,}. Use fewer columns or a sample of the rows."
        )


def _with_codes(chosen: Features) -> Features:
    """Make gaps of the numbers that mean no answer."""
    values, readers, found = chosen.values, list(chosen.readers), {}
    numbers = {at: reader for at, reader in enumerate(readers) if isinstance(reader, Number)}
    for at, codes in zip(numbers, codes_of_table([values[:, at] for at in numbers]), strict=True):
        if codes:
            readers[at] = replace(numbers[at], codes=codes)
            if (is_code := np.isin(values[:, at], codes)).any():
                found[readers[at].column] = np.unique(values[is_code, at]).tolist()
                values = values.copy(order="F") if values is chosen.values else values
                values[is_code, at] = np.nan
    written = listing([as_typed(code) for code in sorted(set().union(*found.values()))])
    notes = briefly("no answer", list(found), f"Read the codes {written} as gaps, in {{}}.")
    return Features(values, tuple(readers), chosen.notes + notes)


def _fills(values: Matrix, readers: Sequence[Reader]) -> Array:
    if sparse.issparse(values):
        return np.zeros(values.shape[1])
    return np.concatenate([fill_for(reader, values[:, at]) for at, reader in enumerate(readers)])


def _scaling(
    values: Matrix, readers: Sequence[Reader], method: str, weights: Mapping[Any, float]
) -> tuple[Scaling, list[Note]]:
    factors = [weights.get(reader.column, 1.0) for reader in readers for _ in reader.features]
    if method == "none" and set(factors) == {1}:
        return Scaling(method), []
    cells = _by_cell(readers)
    alone = [
        AS_IT_IS
        if method == "none" or isinstance(reader, Category)
        else scale_of(_known(reader, values[:, at], method), method)
        for at, reader in enumerate(cells)
    ]
    together = weighed(values, cells, alone) if method == "balanced" else Weighing(alone, [])
    scales = [s for s, reader in zip(together.scales, cells, strict=True) for _ in reader.features]
    columns = tuple(scale.times(factor) for scale, factor in zip(scales, factors, strict=True))
    used = [reader.column for reader in readers if weights.get(reader.column, 1) != 1]
    notes = about("weights", used, "Multiplied {} by the weights given.", 6)
    return Scaling(method, columns), together.notes + notes


def _known(reader: Reader, column: Array, method: str) -> Array:
    """Balanced scaling goes by the answers, and the others by the column as it will be."""
    gaps = np.isnan(column)
    if not gaps.any() or method == "balanced":
        return column[~gaps]
    return np.where(gaps, fill_for(reader, column), column)


def _unrelated(values: Matrix, readers: Sequence[Reader]) -> list[Note]:
    """Name the categories that were asked for, though they go with nothing and the others do."""
    is_nominal = np.array([isinstance(reader, Category) for reader in readers])
    pairs = Association.of(values, is_nominal) if is_nominal.any() else None
    if pairs is None or not pairs.is_any:
        return []
    apart = np.flatnonzero(pairs.unrelated & is_nominal).tolist()
    sentence = (
        "{} is unrelated to the other clustered columns, so it can only cut their groups into "
        "pieces. To look past that, leave it out."
    )
    return [note for at in apart for note in about("unrelated", [readers[at].column], sentence)]
