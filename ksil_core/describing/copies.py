"""Find the columns of a table that only repeat the labels."""

from typing import Any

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
    floats = table.iloc[few].select_dtypes("floating")
    measured = floats.columns[(floats % 1 > 0).any()] if labels.dtype.kind != "f" else []
    copies = [
        name
        for name in table.columns.difference(measured, sort=False)
        if all(_same(table[name].iloc[rows], labels.iloc[rows]) for rows in (few, some))
    ]
    if is_column or not copies or not are_same(sorted(labels.iloc[some].unique(), key=str), [0, 1]):
        return copies
    # Two clusters that split on a flag equal it half of the time, and it is their best trait.
    return [name for name in copies if name == labels.name or NAMED_LABELS.search(str(name))]


def _same(column: pd.Series, labels: pd.Series) -> bool:
    known = column.notna().to_numpy()
    return known.mean() > 0.5 and are_same(column[known], labels[known])
