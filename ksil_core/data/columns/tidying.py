"""A column as it should be shown: each answer under one name, and no answer as a gap."""

import numpy as np
import pandas as pd

from ksil_core.data.columns.as_words import as_answers, level_gaps
from ksil_core.data.columns.cells import Cells, fold
from ksil_core.data.columns.codes import codes_in
from ksil_core.data.columns.levels import Ordinal


def as_levels(column: pd.Series) -> pd.Categorical:
    """Return words as levels, none of them pooled. Those of a scale are ordered."""
    cells = Cells.of(column)
    if (found := as_answers(column, cells)) and found.is_worded and found.reader:
        names = found.reader.names
        codes = pd.Index(names, dtype=float).get_indexer(found.values)
        is_ordered = isinstance(found.reader, Ordinal)
        return pd.Categorical.from_codes(codes, list(names.values()), is_ordered)
    words = sorted(level.word for level in cells.levels(~level_gaps(cells)))
    places = pd.Index([fold(word) for word in words], dtype=object).get_indexer(cells.folded)
    return pd.Categorical.from_codes(cells.by_row(places, -1), pd.Index(words, dtype=object))


def tidied(column: pd.Series) -> pd.Series:
    """Return numbers without the codes for no answer, and anything else as levels."""
    if column.dtype.kind not in "iuf":
        return pd.Series(as_levels(column), column.index, name=column.name)
    values = column.to_numpy(float, na_value=np.nan)
    is_code = np.isin(values, codes_in(values))
    return column.mask(is_code) if is_code.any() else column
