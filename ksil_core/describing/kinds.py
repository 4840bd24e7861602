"""Tell how a column of a table can describe a cluster: by numbers, categories or words, or not."""

import re

import numpy as np
import pandas as pd
from pandas.api import types

from ksil_core.arrays import Array, spread_rows
from ksil_core.data.columns import MOSTLY, PLACEHOLDER, as_words, read_column
from ksil_core.data.roles import MOSTLY_DISTINCT

PROBED = 1_000
FEW = 20  # so few different values are categories, whatever the column is called
ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.*)?"
EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
NAMED_PERSONAL = re.compile(
    r"(?i)^(first|last|full|given|family|sur|user|customer|client|contact|patient)?[ _.-]?name$"
    r"|e-?mail([ _]?address)?$|phone|^((street|home|billing|shipping)[ _]?)?address"
)
# What each of `read_column`'s kinds is read as. The others say nothing of a cluster.
READ_AS = {"number": "number", "year": "year", "postcode": "code", "date": "date"}


def kind_of(column: pd.Series, clustered: bool) -> str | None:
    """Give "number", "year", "code", "date", "duration", "category", "words" or None."""
    if types.is_timedelta64_dtype(column):
        return "duration"
    if types.is_datetime64_any_dtype(column):
        return "date"
    if types.is_bool_dtype(column):
        return "category"
    if types.is_complex_dtype(column):
        return None
    if types.is_numeric_dtype(column):
        return _kind_of_numbers(column, clustered)  # whole, as a sample would hide a row counter
    return _kind_of_objects(_probe(column), clustered)


def _probe(column: pd.Series) -> pd.Series:
    """Take some known values, also where nearly all are missing."""
    some = column.iloc[spread_rows(len(column), 20 * PROBED)].dropna()
    return some.iloc[spread_rows(len(some), PROBED)]


def _kind_of_numbers(column: pd.Series, clustered: bool) -> str | None:
    found = read_column(column)
    if found.kind == "number" and _is_serial(found.values):
        return None
    if found.kind == "date serial" and clustered:
        return "number"
    # A column with one value can still be missing in one cluster.
    return "code" if found.kind == "constant" else READ_AS.get(found.kind)


def _is_serial(values: Array) -> bool:
    """Whole numbers that fill their range without repeating count rows, whatever their name."""
    if len(values) <= FEW or (values[:FEW] != np.round(values[:FEW])).any():
        return False
    if not np.isfinite(values).all() or not 0.9 <= np.ptp(values) / len(values) <= 1.5:
        return False
    return bool(np.mean(np.diff(np.sort(values)) >= 1) >= MOSTLY_DISTINCT)


def _kind_of_objects(probe: pd.Series, clustered: bool) -> str | None:
    is_categorical = isinstance(probe.dtype, pd.CategoricalDtype)
    plain = probe.astype(object)
    found = read_column(plain)
    if found.kind in ("empty", "other"):
        return None
    if found.kind == "date":
        return "duration" if isinstance(found.earliest, pd.Timedelta) else "date"
    texts = as_words(plain)
    texts = texts[texts != ""]
    meant = texts[~texts.str.fullmatch(PLACEHOLDER)]
    if len(meant) and not is_categorical:
        if meant.str.fullmatch(ISO_DATE).mean() >= MOSTLY:
            return "date"
        # Numbers such as 1,200 are never guessed at, but "n/a" among plain ones is a gap.
        if pd.to_numeric(meant, errors="coerce").notna().mean() > 0.99:
            return _kind_of_numbers(meant, clustered)
    return _kind_of_text(texts, str(probe.name), clustered) if len(texts) else None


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
