"""Which rows can be placed, though they have missing values."""

from collections.abc import Sequence

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.reader import Reader
from ksil_core.data.notes import Note
from ksil_core.wording import count, listing, quoted

MISSING = ("auto", "impute", "drop")
MOST_MISSING = 0.5  # of a row's cells, or of a column's


def placed_rows(missing: Array, readers: Sequence[Reader], fill: bool) -> tuple[Array, list[Note]]:
    """Return the positions of the rows that get a cluster, and say what was filled or dropped."""
    n_rows, n_columns = missing.shape
    _check_answered(missing, readers, "")
    kept = np.flatnonzero(missing.sum(axis=1) <= fill * MOST_MISSING * n_columns)
    lost = f"{n_rows - len(kept):,} of {n_rows:,} rows"
    worst, where = _worst(missing[kept] if fill else missing, readers)
    if fill:
        filled = count(int(missing[kept].sum()), "missing value")
        notes = [Note("dropped", (), f"Dropped {lost} as mostly empty.")] * (len(kept) < n_rows)
        if worst:
            notes.append(Note("filled", worst, f"Filled {filled} with averages, in {where}."))
    else:
        text = f"Dropped {lost} for missing values in {where}."
        if len(kept) < 0.9 * n_rows:
            text += f' To keep them, use missing="impute" or leave {quoted(worst[0])} out.'
        notes = [Note("dropped", worst, text)]
    if len(kept) == 0:
        raise ValueError(notes[0].text)
    _check_answered(missing[kept], readers, " but in rows that are mostly empty")
    return kept, notes


def _check_answered(missing: Array, readers: Sequence[Reader], where: str) -> None:
    if (is_empty := missing.all(axis=0)).any():
        column = readers[int(is_empty.argmax())].column
        raise ValueError(f"Column {quoted(column)} is empty{where}. Leave it out.")


def _worst(missing: Array, readers: Sequence[Reader]) -> tuple[tuple[object, ...], str]:
    counts = missing.sum(axis=0)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    where = [f"{quoted(readers[at].column)} ({counts[at]:,})" for at in order]
    return tuple(readers[at].column for at in order), listing(where, 2) if where else ""
