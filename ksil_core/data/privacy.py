"""Decide which of a table's words may go into an exported page, a saved file or SQL.

Those hold only what readers have learnt, and a reader learns no word that fails this test.
"""

import numpy as np

from ksil_core.arrays import Array, Matrix

CHOSEN_ROWS, CHOSEN_SHARE = 5, 0.1


def may_export(rows: Array, holds: Matrix | None = None) -> Array:
    """Tell which texts more than one person wrote, given the ``rows`` that hold each.

    With ``holds``, a matrix of these texts by their words, tell that of the words instead.
    Copies of a text count as one, unless it is plainly an answer that people chose: one that a
    tenth of the rows have, or five rows in a column that mostly repeats.
    """
    least = max(2, CHOSEN_SHARE * rows.sum())
    is_chosen = rows >= (min(least, CHOSEN_ROWS) if 2 * len(rows) <= rows.sum() else least)
    return is_chosen if holds is None else np.ravel(holds.T @ (1 + is_chosen)) > 1
