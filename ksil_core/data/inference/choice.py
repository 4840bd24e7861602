"""Choose among the columns that measure something, when nobody has named the features."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.kinds import KINDS
from ksil_core.data.columns.numbers import TRUTHS
from ksil_core.data.gaps import MOST_GAPS
from ksil_core.data.inference.association import Association
from ksil_core.data.plan import Plan

FEW_ROWS = 50  # among so few, real relations pass for chance too


def left_out(table: Mapping[Any, Cells], plan: Plan, is_scaled: bool) -> dict[Any, str]:
    """Give the cause for each of a plan's columns that is better not clustered on."""
    readers = {name: KINDS[entry.kind].fit(table[name], entry) for name, entry in plan.items()}
    values = {name: reader.read(table[name])[0] for name, reader in readers.items()}
    thin = [name for name, own in values.items() if np.isnan(own).mean() > MOST_GAPS]
    causes = dict.fromkeys(thin if len(thin) < len(plan) else [], "mostly empty")
    values = {name: own for name, own in values.items() if name not in causes}
    # Unscaled, the numbers are what scikit-learn would be given, unless most columns are words.
    worded = (
        [] if is_scaled else [name for name in values if _is_worded(table[name], plan[name].kind)]
    )
    if not is_scaled and 2 * len(worded) <= len(values):
        return causes | dict.fromkeys(worded, "unscaled")
    return causes | _among_words(values, plan)


def _is_worded(cells: Cells, kind: str) -> bool:
    is_plain = kind == "flag" and (cells.is_numeric or cells.among([*TRUTHS, 0, 1]).any())
    return cells.is_categorical or (kind != "number" and cells.is_words and not is_plain)


def _among_words(values: Mapping[Any, Array], plan: Plan) -> dict[Any, str]:
    """A few categories are mostly labels, which serve better as traits. Many are the table."""
    kinds = np.array([plan[name].kind for name in values])
    n_words = np.count_nonzero(kinds != "number")
    if 2 * n_words < len(kinds):
        return {name: "few" for name in values if plan[name].kind == "category"}
    pairs = Association.of(np.column_stack(list(values.values())), kinds == "category")
    if pairs is None:
        return {}
    apart = pairs.unrelated & np.isin(kinds, ["flag", "category"])
    # Where nothing goes with anything, no column has a better claim than another.
    is_blind = not pairs.is_any and 2 * n_words > len(kinds)
    if is_blind or (pairs.n_rows < FEW_ROWS and apart.sum() > 1):
        return {}
    return {name: "unrelated" for name, out in zip(values, apart, strict=True) if out}
