"""Find the columns of a table that only repeat the labels."""

from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import spread_rows
from ksil_core.scoring.given_labels import NAMED_LABELS, are_same

PROBED = 50


def copies_of(labels: pd.Series, table: pd.DataFrame, is_column: bool = False) -> list[Any]:
    """List the columns that equal a label for each row, as numbers or as text, gaps aside."""
    known = labels.notna().to_numpy().nonzero()[0]
    if len(known) == 0:
        return []
    few, some = known[spread_rows(len(known), PROBED)], known[spread_rows(len(known), 50_000)]
    probed, expected = table.iloc[few].to_numpy(object), labels.iloc[few].to_numpy(object)
    copies = [
        name
        for name, cells in zip(table, probed.T, strict=True)
        if _same(cells, expected) and _same(table[name].iloc[some], labels.iloc[some])
    ]
    if is_column or not copies or not are_same(sorted(labels.iloc[some].unique(), key=str), [0, 1]):
        return copies
    # Two clusters that split on a flag equal it half of the time, and it is their best trait.
    return [name for name in copies if name == labels.name or NAMED_LABELS.search(str(name))]


def _same(column: Any, labels: Any) -> bool:
    known = np.asarray(pd.notna(column))
    return known.mean() > 0.5 and are_same(column[known], labels[known])
