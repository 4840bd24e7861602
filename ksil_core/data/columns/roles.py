"""Tell columns that name, date, class or weigh a row from those that measure it."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.data.columns.codes import has_fractions

OWNERS = "customer|cust|user|client|order|patient|product|employee|emp|member|account|store|row"
NAMED_ID = re.compile(rf"^id\b|\bid$|^({OWNERS})id$")
# Words that only happen to end as EMPID does.
NOT_ID = "paid|humid|acid|fluid|liquid|solid|valid|lipid|oid|grid|covid|bid"
NAMED_KEY = re.compile(
    rf"\b(key|no|nr|num|number|code|ref|sku|ssn|mrn|serial|phone)$|^(account|ticket|respondent)$"
    r"|^(customer|record|case|caseno|seqn|row ?names?|participant|subject)$"
    rf"|^(({OWNERS}) )?index$|^unnamed 0$|^(?!.*({NOT_ID})$)\w{{3,}}id$"
)
# The key of something that several rows can share, as the lines of an order do.
NAMED_SHARED_KEY = re.compile(rf"^({OWNERS}|invoice|household) ?(key|no|nr|num|number|code)$")
NAMED_PERSONAL = re.compile(
    r"^(first|last|full|given|family|sur|user|customer|client|contact|patient)? ?name$"
    r"|e ?mail( address)?$|phone( number| no)?$|^((street|home|billing|shipping) ?)?address"
)
NAMED_CLASS = re.compile(
    r"^((true|known|actual|predicted|pred|target|class) )?(class|label|target)s?( (id|name))?$"
    r"|(^| )(cluster|segment|kmeans|k means)s?( ?(id|label|name|no|number|k? ?\d+)s?)?$"
    r"|^(qcl \d+|tsc \d+|prediction|ground truth|y true|y pred)$"
)
NAMED_SAMPLING_WEIGHT = re.compile(
    r"^(sampl(e|ing)|survey|design|final|person|respondent|household|population|case|raking|"
    r"post ?strat\w*) ?(weight|wgt|wght|wt)s?$|^([pd]weight|anweight|pspwght|fnlwgt|wtss\w*)$"
    r"|^(per|hh)wt$"
)
# What a survey tool adds to every export.
NAMED_METADATA = re.compile(
    r"(start|end|recorded) date|status|ip address|progress|duration in seconds|finished|response id"
    r"|location (latitude|longitude)|distribution channel|user language"
)
NAMED_WEIGHT = re.compile(r"^(weight|wgt|wght|wt)s?( ?w?\d+)?$")
NAMED_YEAR = re.compile(r"\b(year|yr|fy|yob|cohort|vintage)\b|[a-z]year$|^year(?!s|ly)")
NAMED_POSTCODE = re.compile(r"\b(zip|zip ?code|post ?code|postal ?(code)?|pin ?code|plz)\d?\b")
NAMED_DATE = re.compile(
    r"(?<!to )(?<!candi)(?<!vali)(?<!man)date\b|^date|\b(dt|dob|timestamp|birthday|yyyymm(dd)?)\b"
)
# Often dates, but often not: a response time, or the revenue created.
MAYBE_DATE = re.compile(
    r"\b(created|updated|joined)\b|\b(at|on|since|sign(ed)? ?up|regist(ered|ration)|enrolled|hired"
    r"|born|opened|closed|start(ed)?|end(ed)?|(first|last) (seen|login|visit|order|purchase))$"
)
MAYBE_TIME = re.compile(r"\b(time|ts|epoch)$")
MEASURES = "amount|count|income|revenue|salary|price|cost|sales|spend|population|hours|votes"
NAMED_MEASURE = re.compile(
    rf"^(avg|average|mean|median|total|sum)\b|\bper\b|\b({MEASURES})( (by|at|in|for) |$)"
)
NAMED_AXIS = re.compile(r"[abxyz] ?\d?|\d")
MOSTLY_DISTINCT = 0.95  # a key stays one when a few rows were entered twice
FEW = 20  # so few different values are categories, unless the column is called an ID
MOST_CLASSES = 50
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
    """Classify a column's known values as a number, or by what they are instead."""
    words = words_of(name)
    if NAMED_SAMPLING_WEIGHT.search(words) and known.min() >= 0:
        return "weight"
    if NAMED_CLASS.search(words) and not has_fractions(known) and _count(known) <= MOST_CLASSES:
        return "class"
    if NAMED_MEASURE.search(words):
        return "number"
    if any(_within(known, span) for sign, spans in DATES if sign.search(words) for span in spans):
        return "date serial"
    if NAMED_YEAR.search(words) and _within(known, YEARS) and not has_fractions(known):
        return "year"
    if NAMED_POSTCODE.search(words) and _within(known, POSTCODES) and not has_fractions(known):
        return "postcode"
    return "identifier" if _is_identifier(words, known) else "number"


def role_of_words(name: Any, role: str, n_distinct: int) -> str:
    """Correct, by its name, the role that a column of text has by its values."""
    words, is_varied = words_of(name), n_distinct > FEW
    if role in ("flag", "ordinal", "category") and (NAMED_CLASS.search(words) or words == "y"):
        return "class"
    if role not in ("category", "text", "unclear", "unread", "identifier") or NAMED_MEASURE.search(
        words
    ):
        return role
    if NAMED_POSTCODE.search(words):
        return "postcode"
    is_key = NAMED_SHARED_KEY.search(words) or NAMED_PERSONAL.search(words)
    return "identifier" if NAMED_ID.search(words) or (is_key and is_varied) else role


def is_sampling_weight(name: Any, values: Array, in_survey: bool) -> bool:
    """Tell a bare "weight" from that of a body or a parcel, which is larger and varies less."""
    if not NAMED_WEIGHT.search(words_of(name)) or np.nanmin(values) < 0:
        return False
    mean = np.nanmean(values)
    return bool(0.9 < mean < 1.1 or (in_survey and (mean < 2.5 or np.nanstd(values) > 0.35 * mean)))


def words_of(name: Any) -> str:
    """Write ``InvoiceNo`` and ``invoice_no.`` alike, as "invoice no"."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _within(known: Array, span: tuple[float, float]) -> bool:
    """A few placeholders, such as a year of 0 or 9999, do not change what a column is."""
    return bool(np.mean((known >= span[0]) & (known <= span[1])) >= 0.9)


def _is_identifier(words: str, known: Array) -> bool:
    # An x of 1 to 6 is an example worked by hand. In a longer table, X is R's name for row numbers.
    most_by_chance = FEW if NAMED_AXIS.fullmatch(words) else 4
    counts_rows = (
        len(known) > most_by_chance and known.min() in (0, 1) and np.ptp(known) == len(known) - 1
    )
    named_id, is_shared = NAMED_ID.search(words), NAMED_SHARED_KEY.search(words)
    named_key = is_shared or NAMED_KEY.search(words)
    if not (counts_rows or named_id or named_key) or has_fractions(known):
        return False
    least = len(known) * (MOSTLY_DISTINCT if named_key else 1)
    return bool(named_id) or _count(known) >= (min(least, FEW) if is_shared else least)


def _count(known: Array) -> int:
    return len(pd.unique(known))
