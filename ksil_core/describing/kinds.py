"""Tell how a column of a table can describe a cluster: by numbers, categories or words, or not."""

import numpy as np
import pandas as pd
from pandas.api import types

from ksil_core.arrays import Array, spread_rows
from ksil_core.data.columns.cells import Cells, is_no_answer
from ksil_core.data.columns.column import MOSTLY, Column
from ksil_core.data.columns.recognition import recognise
from ksil_core.data.columns.roles import FEW, MOSTLY_DISTINCT, NAMED_PERSONAL, words_of
from ksil_core.data.columns.times import Duration

PROBED = 1_000
ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.*)?"
EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
# What numbers of each role are read as. The others say nothing of a cluster.
READ_AS = {
    **dict.fromkeys(["number", "flag"], "number"),
    **dict.fromkeys(["postcode", "class", "constant", "ticks"], "code"),  # one value can be missing
    "year": "year",
}


def kind_of(column: pd.Series, clustered: bool) -> str | None:
    """Return "number", "year", "code", "date", "duration", "category", "words" or None."""
    if types.is_timedelta64_dtype(column):
        return "duration"
    if types.is_datetime64_any_dtype(column):
        return "date"
    if types.is_bool_dtype(column):
        return "category"
    if types.is_complex_dtype(column):
        return None
    if types.is_numeric_dtype(column):
        # The whole column is read, as a sample would hide a row counter.
        return _kind_of_numbers(recognise(column), clustered)
    return _kind_of_objects(_probe(column), clustered)


def _probe(column: pd.Series) -> pd.Series:
    """Take some known values, also where nearly all are missing."""
    some = column.iloc[spread_rows(len(column), 20 * PROBED)].dropna()
    return some.iloc[spread_rows(len(some), PROBED)]


def _kind_of_numbers(found: Column, clustered: bool) -> str | None:
    if found.role == "number" and _is_serial(found.values):
        return None
    is_measured = clustered and found.role in ("date serial", "weight")
    return "number" if is_measured else READ_AS.get(found.role)


def _is_serial(values: Array) -> bool:
    """Whole numbers that fill their range without repeating count rows, whatever their name."""
    if len(values) <= FEW or (values[:FEW] != np.round(values[:FEW])).any():
        return False
    if not np.isfinite(values).all() or not 0.9 <= np.ptp(values) / len(values) <= 1.5:
        return False
    return bool(np.mean(np.diff(np.sort(values)) >= 1) >= MOSTLY_DISTINCT)


def _kind_of_objects(probe: pd.Series, clustered: bool) -> str | None:
    found = recognise(probe)
    if found.role in ("empty", "other"):
        return None
    if found.role == "date" and not found.problem:
        return "duration" if isinstance(found.reader, Duration) else "date"
    if found.role in ("flag", "ordinal"):
        return "category"
    texts = as_words(probe)
    texts = texts[texts != ""]
    meant = texts[[not is_no_answer(text) for text in texts]]
    if len(meant) and not isinstance(probe.dtype, pd.CategoricalDtype):
        # A fit takes no unreadable value for a gap, but a description can pass over a few.
        if meant.str.fullmatch(ISO_DATE).mean() >= MOSTLY:
            return "date"
        if (is_number := pd.to_numeric(meant, errors="coerce").notna()).mean() > 0.99:
            return _kind_of_numbers(recognise(meant[is_number]), clustered)
    return _kind_of_text(texts, words_of(probe.name), clustered) if len(texts) else None


def as_words(column: pd.Series) -> pd.Series:
    """Return a column as trimmed text, with "" for a gap."""
    cells = Cells.of(column)
    return pd.Series(cells.by_row(cells.words.to_numpy(), ""), dtype=object, name=column.name)


def _kind_of_text(texts: pd.Series, name: str, clustered: bool) -> str | None:
    n_distinct = texts.nunique()
    if texts.str.fullmatch(EMAIL).mean() > 0.5:
        return None
    if n_distinct > FEW and NAMED_PERSONAL.search(name):
        return None
    repeats = n_distinct <= len(texts) * (0.5 if n_distinct <= FEW else 0.8)
    if not clustered and _is_prose(texts, varied=n_distinct > FEW or not repeats):
        return "words"
    return "category" if repeats else None


def _is_prose(texts: pd.Series, varied: bool) -> bool:
    """Names and addresses run to a few words too, but with capitals."""
    split = [text[:200].split() for text in texts.iloc[spread_rows(len(texts), 200)]]
    words = [word for each in split for word in each if word[0].isalpha()]
    length = len(words) / len(split)
    if length >= 5:
        return True
    return varied and length >= 2 and np.mean([word[0].isupper() for word in words]) < 0.6
