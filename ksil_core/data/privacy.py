"""Decide which of a table's strings may go into an exported page, a saved file or SQL.

Exports hold only what the column encoders (`Reader`) stored, and they store only what passes here.
"""

import numpy as np

from ksil_core.arrays import Array, Matrix

CHOSEN_ROWS, CHOSEN_SHARE = 5, 0.1


def may_export(rows: Array, holds: Matrix | None = None) -> Array:
    """Mask the distinct texts that several people wrote, given each one's count of ``rows``.

    With ``holds``, a texts-by-words indicator matrix, mask the words instead. Duplicates of a text
    count as one person's, unless it is plainly a multiple-choice answer: one that a tenth of the
    rows have, or five rows in a column that mostly repeats.
    """
    least = max(2, CHOSEN_SHARE * rows.sum())
    is_chosen = rows >= (min(least, CHOSEN_ROWS) if 2 * len(rows) <= rows.sum() else least)
    # A multiple-choice text counts as two people, and any other text as one.
    return is_chosen if holds is None else np.ravel(holds.T @ (1 + is_chosen)) > 1
