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
    rf"\b(key|no|nr|num|number|code|ref|sku|ssn|mrn|serial|phone)$|^(account|ticket|respondent)$"
    rf"|^({OWNERS}|invoice)(key|no|nr|num|number)$|^(({OWNERS}) )?index$|^unnamed 0$"
    rf"|^(?!.*({NOT_ID})$)\w{{3,}}id$"
)
NAMED_YEAR = re.compile(r"\b(year|yr|fy|yob|cohort|vintage)\b|[a-z]year$|^year(?!s|ly)")
NAMED_POSTCODE = re.compile(r"\b(zip|zip ?code|post ?code|postal ?(code)?|pin ?code|plz)\d?\b")
NAMED_DATE = re.compile(
    r"(?<!to )(?<!candi)(?<!vali)(?<!man)date\b|^date|\b(dt|dob|timestamp|birthday|yyyymm(dd)?)\b"
)
# Often dates, but often not: a response time, or the revenue created.
MAYBE_DATE = re.compile(r"\b(created|updated|joined)\b|\b(at|on)$")
MAYBE_TIME = re.compile(r"\b(time|ts|epoch)$")
MEASURES = "amount|count|income|revenue|salary|price|cost|sales|spend|population|hours|votes"
NAMED_MEASURE = re.compile(
    rf"^(avg|average|mean|median|total|sum)\b|\bper\b|\b({MEASURES})( (by|at|in|for) |$)"
)
MOSTLY_DISTINCT = 0.95  # a key stays one when a few rows were entered twice
YEARS = (1800, 2100)
POSTCODES = (100, 999_999_999)
SERIAL_DAYS = (5_000, 75_000)  # a spreadsheet's, from 1913 to 2105
RECENT_DAYS = (25_000, 55_000)  # from 1968 to 2050
DIGIT_DATES = ((1800_01, 2100_12), (1800_01_01, 2100_12_31))
UNIX_TIMES = ((1e8, 5e9), (1e11, 5e12))  # seconds and milliseconds
DATES = (
    (NAMED_DATE, (SERIAL_DAYS, *DIGIT_DATES, *UNIX_TIMES)),
    (MAYBE_DATE, (RECENT_DAYS, *DIGIT_DATES, *UNIX_TIMES)),
    (MAYBE_TIME, UNIX_TIMES),
)


def role_of(name: Any, known: Array) -> str:
    """Classify a column's known values as number, identifier, year, postcode or date serial."""
    words = _words(name)
    if NAMED_MEASURE.search(words):
        return "number"
    if any(_within(known, span) for sign, spans in DATES if sign.search(words) for span in spans):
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
