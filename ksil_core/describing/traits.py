"""A trait is one way in which a cluster differs from other rows, in one column."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ksil_core.arrays import Array, spaced_rows
from ksil_core.data.sources import columns_of, matrix_of, table_of
from ksil_core.describing.variables import TableReader
from ksil_core.wording import shorten_unique

# A name with one of these words cannot follow "high" or "low".
SENTENCE = re.compile(
    r"(?<![^\W_])(I|you|we|my|your|me|is|are|do|the|how|what|high|low|no|not|too)(?![^\W_])", re.I
)
SHORT_NAME, MOST_WORDS = 26, 4  # the characters and words that fit into a cluster's name
PROBED_ROWS, COMPARED_ROWS, COMPARED_COLUMNS = 50, 500, 300  # these only bound the work
WITHIN, OVERALL = 0.85, 0.999  # the rank correlations of near-copies, in clusters and in all rows
MANY_DIMENSIONS = 32  # few embeddings have fewer


class Column(NamedTuple):
    """The column that a trait is about."""

    name: Any  # as in the source, so a position in a bare matrix
    title: str  # as shown to the user
    short: str  # for use in a cluster's name; empty for a survey question
    clustered: bool
    key: str = ""  # traits with the same key are redundant, so only one is kept
    is_dimension: bool = False  # of an embedding, and so without a meaning of its own

    def tag(self, degree: str, answer: str = "") -> str:
        """Write "high income" or, if the column's name is a sentence, "Price is fair: Agree"."""
        if SENTENCE.search(self.short):
            return f"{self.short}: {answer or degree}"
        return f"{degree} {self.short}"


class Trait(NamedTuple):
    """One difference between a cluster and other rows, in words and as data for a small chart."""

    column: Column
    detail: str  # such as "78k, against 49k"
    own: Sequence[float]  # a histogram, or the one share that `detail` gives
    rest: Sequence[float]  # the same for the other rows
    tag: str  # the trait as part of a name, such as "high income", if it can be one
    brief: str = ""  # the detail without "against ...", for use beside a chart
    is_median: bool = False  # whether its figures are medians
    strength: float = 0  # from 0 to 1: a difference between two shares of rows


def column_maker(reader: TableReader, codes: Array) -> Callable[[Any, bool], Column]:
    """Return ``column(name, in_matrix)``, which makes a `Column`. ``codes`` are the clusters."""
    table, X, names = table_of(reader.source), matrix_of(reader.source), list(reader.readers)
    sample = spaced_rows(len(codes), COMPARED_ROWS)
    is_compared = 1 < len(names) <= COMPARED_COLUMNS
    copies = _near_copies(table.iloc[sample][names], codes[sample]) if is_compared else {}
    shorts = dict(zip(names, shorten_unique(names, SHORT_NAME), strict=True))
    sample = spaced_rows(len(codes), PROBED_ROWS)
    floats = table.iloc[sample][names].select_dtypes(np.floating)
    dimensions = _find_dimensions(floats.columns, floats.to_numpy(float, na_value=0))
    if X is not None and not sparse.issparse(X):
        dimensions |= _find_dimensions(columns_of(reader.source), X[sample])
    has_text = any(each.is_prose for each in reader.readers.values())

    def column(name: Any, in_matrix: bool) -> Column:
        is_position, label = isinstance(name, int | np.integer), reader.plan[name].label
        title = short = label or (f"column {name}" if is_position else str(name))
        if not (label or is_position or (in_matrix and X is not None)):
            short = "" if _is_question(title) else shorts[name]
        is_clustered = name in reader.clustered and (in_matrix or X is None)
        # A sparse column may count the same word as a text beside it.
        key = title if in_matrix and sparse.issparse(X) else copies.get(name, "")
        # Embedding dimensions rank last only if unnamed, or if the table has the text itself.
        is_dimension = name in dimensions and (has_text or is_position)
        return Column(name, title, short, is_clustered, key, is_dimension)

    return column


def _is_question(name: str) -> bool:
    """Detect a survey question, which cannot be shortened without risk to its meaning."""
    return len(name.split()) > (1 if SENTENCE.search(name) else MOST_WORDS) or "?" in name


def _find_dimensions(names: pd.Index, rows: Array) -> set[Any]:
    """Find an embedding's columns in some rows: many, with fractions on both sides of 0."""
    rows = np.nan_to_num(rows)
    is_like = (rows < 0).any(axis=0) & (rows > 0).any(axis=0) & (rows % 1 != 0).any(axis=0)
    return set(names[is_like]) if is_like.sum() >= MANY_DIMENSIONS else set()


def _near_copies(table: pd.DataFrame, codes: Array) -> dict[Any, str]:
    """Give each group of nearly identical columns one key.

    Distant clusters make all columns correlate, so correlation is measured within the clusters.
    """
    ranks = pd.DataFrame(np.column_stack([_as_numbers(table[name]) for name in table])).rank()
    within = ranks - ranks.groupby(codes).transform("mean")
    links = (_correlations(within) >= WITHIN) | (_correlations(ranks - ranks.mean()) >= OVERALL)
    groups = connected_components(links, directed=False)[1]
    sizes = np.bincount(groups)
    return {name: f"copies {g}" for name, g in zip(table, groups, strict=True) if sizes[g] > 1}


def _as_numbers(column: pd.Series) -> Any:
    """Number levels in order of appearance, so that a recoded category gets the same numbers."""
    if column.dtype.kind in "iufb":
        return column.to_numpy(float, na_value=np.nan)
    codes, levels = pd.factorize(column.astype(str))
    return codes if len(levels) < len(codes) / 2 else np.zeros(len(codes))


def _correlations(centered: pd.DataFrame) -> Any:
    values = centered.fillna(0).to_numpy()
    normed = values / np.maximum(np.linalg.norm(values, axis=0), 1e-6)
    return np.abs(normed.T @ normed)
