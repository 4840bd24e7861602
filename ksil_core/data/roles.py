"""Tell numbers that name or date a row from numbers that measure it, by name and by value."""

import re
from typing import Any

import numpy as np

from ksil_core.arrays import Array

OWNERS = "customer|cust|user|client|order|patient|product|employee|emp|member|account|store|row"
NAMED_ID = re.compile(rf"^id\b|\bid$|^({OWNERS})id$")
# Words that only happen to end as EMPID does.
NOT_ID = "paid|humid|acid|fluid|liquid|solid|valid|lipid|oid|grid|covid|bid"
NAMED_KEY = re.compile(
    rf"\b(key|no|nr|index|number|code)$|^({OWNERS}|invoice)(key|no|nr|num|number)$|^unnamed 0$"
    rf"|^(?!.*({NOT_ID})$)\w{{3,}}id$"
)
NAMED_YEAR = re.compile(r"\b(year|yr|yob|cohort|vintage)\b|[a-z]year$|^year(?!s|ly)")
NAMED_POSTCODE = re.compile(r"\b(zip|zip ?code|post ?code|postal ?(code)?|pin ?code|plz)\d?\b")
NAMED_DATE = re.compile(
    r"(?<!to )date\b|^date|\b(dt|dob|timestamp|birthday|created|updated|joined)\b|\b(at|on)$"
)
MOSTLY_DISTINCT = 0.95  # a key stays one when a few rows were entered twice
YEARS = (1800, 2100)
POSTCODES = (100, 999_999_999)
DATE_SERIALS = (
    (5_000, 75_000),  # a spreadsheet's days, from 1913 to 2105
    (1800_01, 2100_12),
    (1800_01_01, 2100_12_31),
    (1e8, 5e9),  # Unix seconds
    (1e11, 5e12),  # and milliseconds
)


def role_of(name: Any, known: Array) -> str:
    """Classify a column's known values as number, identifier, year, postcode or date serial."""
    words = _words(name)
    if NAMED_DATE.search(words) and any(_within(known, span) for span in DATE_SERIALS):
        return "date serial"
    if NAMED_YEAR.search(words) and _within(known, YEARS) and _is_whole(known):
        return "year"
    if NAMED_POSTCODE.search(words) and _within(known, POSTCODES) and _is_whole(known):
        return "postcode"
    return "identifier" if _is_identifier(words, known) else "number"


def _words(name: Any) -> str:
    """Write ``InvoiceNo`` and ``invoice_no.`` alike, as "invoice no"."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _within(known: Array, span: tuple[float, float]) -> bool:
    """A few placeholders, such as a year of 0 or 9999, do not change what a column is."""
    return bool(np.mean((known >= span[0]) & (known <= span[1])) >= 0.9)


def _is_whole(known: Array) -> bool:
    return bool((known == np.round(known)).all())


def _is_identifier(words: str, known: Array) -> bool:
    counts_rows = len(known) > 4 and known.min() in (0, 1) and np.ptp(known) == len(known) - 1
    named_id, named_key = NAMED_ID.search(words), NAMED_KEY.search(words)
    if not (counts_rows or named_id or named_key) or not _is_whole(known):
        return False
    least = len(known) * (MOSTLY_DISTINCT if named_key else 1)
    return bool(named_id) or len(np.unique(known)) >= least
