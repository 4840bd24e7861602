"""What traits must know of the columns together: near-copies, dimensions and short names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from ksil_core.arrays import Array, spread_rows
from ksil_core.describing.sample import Sample
from ksil_core.describing.traits import SENTENCE
from ksil_core.wording import told_apart

COMPARED_ROWS, COMPARED_COLUMNS = 500, 300
ALIKE_WITHIN, IDENTICAL = 0.85, 0.999
MANY_DIMENSIONS = 32
SHORT_NAME, MOST_WORDS = 26, 4


def near_copies(table: pd.DataFrame, sample: Sample) -> dict[Any, str]:
    """Give the columns that say the same thing one key.

    Far clusters make all columns agree, so copies are those that also agree within the clusters.
    """
    if not 1 < table.shape[1] <= COMPARED_COLUMNS:
        return {}
    few = spread_rows(len(sample.rows), COMPARED_ROWS)
    part, codes = table.iloc[sample.rows[few]], sample.codes[few]
    ranks = pd.DataFrame(np.column_stack([_in_order(part[name]) for name in part])).rank()
    within = ranks - ranks.groupby(codes).transform("mean")
    links = (_likeness(within) >= ALIKE_WITHIN) | (_likeness(ranks - ranks.mean()) >= IDENTICAL)
    groups = connected_components(links, directed=False)[1]
    sizes = np.bincount(groups)
    return {name: f"copies {g}" for name, g in zip(table, groups, strict=True) if sizes[g] > 1}


def _in_order(column: pd.Series) -> Any:
    """Return numbers. Two spellings of one category get the same, by their order of appearance."""
    if column.dtype.kind in "iufb":
        return column.to_numpy(float, na_value=np.nan)
    codes, levels = pd.factorize(column.astype(str))
    return codes if len(levels) < len(codes) / 2 else np.zeros(len(codes))


def _likeness(centered: pd.DataFrame) -> Any:
    values = centered.fillna(0).to_numpy()
    unit = values / np.maximum(np.linalg.norm(values, axis=0), 1e-6)
    return np.abs(unit.T @ unit)


def dimensions(names: pd.Index, rows: Array) -> set[Any]:
    """Find an embedding's columns in some rows: many, with fractions on both sides of 0."""
    rows = np.nan_to_num(rows)
    is_like = (rows < 0).any(axis=0) & (rows > 0).any(axis=0) & (rows % 1 != 0).any(axis=0)
    return set(names[is_like]) if is_like.sum() >= MANY_DIMENSIONS else set()


def short_names(names: Sequence[Any]) -> list[str]:
    """Cut long names. A question gets none, since no few words of it are sure to keep its sense."""

    def is_question(name: str) -> bool:
        return len(name.split()) > (1 if SENTENCE.search(name) else MOST_WORDS) or "?" in name

    cuts = zip(told_apart(names, SHORT_NAME), names, strict=True)
    return ["" if is_question(str(name)) else cut for cut, name in cuts]
