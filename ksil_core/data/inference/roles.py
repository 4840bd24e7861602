"""Recognise identifiers, dates, classes and sampling weights, which are not to be clustered on.

A name alone decides nothing: the values must agree with it.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import MOSTLY, TOP_RATING, Cells, are_whole, is_rating
from ksil_core.data.columns.numbers import is_within

OWNERS = "customer|cust|user|client|order|patient|product|employee|emp|member|account|store|row"
# The key of something that several rows can share, as the lines of an order do.
NAMED_ID = re.compile(
    rf"\b(u|uu|gu)?id\b|^({OWNERS}|invoice|household) ?(id|key|no|nr|num|number|code)$"
)
NAMED_KEY = re.compile(
    rf"\b(key|no|nr|num|number|code|ref|sku|ssn|mrn|serial)$|^(({OWNERS}) )?index$|^unnamed 0$"
    r"|^(account|ticket|respondent|customer|record|case|caseno|seqn|participant|subject)$"
    r"|^row ?names?$"
)
NAMED_PERSONAL = re.compile(
    r"^(first|last|full|given|family|sur|user|customer|client|contact|patient)? ?name$"
    r"|(phone|mobile)( number| no)?$|^((street|home|billing|shipping) ?)?address"
)
NAMED_CLASS = re.compile(
    r"^((true|known|actual|predicted|pred|target|class) )?(class|label|target)s?( (id|name))?$"
    r"|(^| )(cluster|segment|kmeans|k means)( ?(id|label|name|no|number|k? ?\d+)s?)?$"
    r"|^(clusters|qcl \d+|tsc \d+|prediction|ground truth|y true|y pred)$"
)
NAMED_WEIGHT = re.compile(
    r"^(?P<of>(sampl(e|ing)|survey|design|final|person|respondent|household|population|case|raking|"
    r"post ?strat\w*|per|hh|[pd]|an|psp|fnl) ?)?(weight|wgt|wght|wt)(s?( ?w?\d+)?|ss\w*)$"
)
NAMED_POSTCODE = re.compile(
    r"^(\w+ )?(zip ?(code)?|post ?code|postal ?(code)?|pin ?code|plz) ?\d?$"
)
NAMED_DATE = re.compile(
    r"^date|^(\w+ ){0,2}(date|dt|dob|timestamp|birthday|created|updated|joined|sign(ed)? ?up)"
    r"( (at|on))?$"
)
NAMED_TIME = re.compile(r"\b(at|on|since|time|ts|epoch|start|end|yyyymm(dd)?)$")
# What a survey tool adds to every export. Only the first pattern's names are peculiar to it.
NAMED_RECORDS = (
    re.compile(r"duration in seconds|location (latitude|longitude|accuracy)|distribution channel"),
    re.compile(r"(start|end|recorded) date|status|ip address|progress|finished|user language"),
)
NUMBERED_RECORD = re.compile(r"v([1-9]|10)")  # their names in older exports
ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+|\d{1,3}(\.\d{1,3}){3}|\+\d[\d ()-]{7,}|0\d{3,}")
PADDED = re.compile(r"0\d{3,}|\+\d{8,}")  # as postcodes and phone numbers are written
MOSTLY_DISTINCT = 0.95  # a key stays one when a few rows were entered twice
FEW, MOST_CLASSES = 20, 50  # the most distinct words of a multiple choice, and of class labels
HAS_DIGIT = re.compile(r"(?s).*\d.*")
POSTCODES, LONG_NUMBER = (100, 999_999_999), 1e8
SPREADSHEET_DAYS = (5_000, 75_000)  # from 1913 to 2105
# Such as 202401 and 20240131, and the seconds and milliseconds since 1970.
LONG_TIMES = ((1800_01, 2100_12), (1800_01_01, 2100_12_31), (1e8, 5e9), (1e11, 5e12))


def cause_of_numbers(cells: Cells, in_survey: Callable[[], bool]) -> str:
    """Return a key of `CAUSES` if a numeric column is no measurement, or else ""."""
    name = cells.name_words
    if named := NAMED_WEIGHT.match(name):
        return "weight" if _are_weights(cells.numbers, bool(named["of"]) or in_survey()) else ""
    times = LONG_TIMES if NAMED_TIME.search(name) else ()
    spans = (*LONG_TIMES, SPREADSHEET_DAYS) if NAMED_DATE.search(name) else times
    if any(is_within(cells, span) for span in spans):
        return "date serial"
    if not are_whole(cells.numbers) or len(values := cells.tally[0]) == 0:
        return ""
    is_numbered = len(values) <= MOST_CLASSES and -1 <= values[0] <= 1
    if NAMED_CLASS.search(name) and is_numbered and np.ptp(values) < 2 * len(values):
        return "class"
    if NAMED_POSTCODE.match(name) and is_within(cells, POSTCODES):
        return "postcode"
    n_rows = cells.tally[1].sum()
    is_distinct = len(values) >= MOSTLY_DISTINCT * n_rows
    if NAMED_ID.search(name) and (is_distinct or not is_rating(cells.numbers)):
        return "key" if len(values) > 2 else ""
    if is_distinct and NAMED_KEY.search(name):
        return "key"
    is_long = values[0] >= LONG_NUMBER and (  # as phone numbers, or all with equally many digits
        NAMED_PERSONAL.search(name) or np.ptp(np.floor(np.log10(values.astype(float)))) == 0
    )
    is_key = is_distinct and n_rows >= TOP_RATING and (is_long or _is_serial(values, n_rows))
    return "identifier" if is_key else ""


def cause_of_words(cells: Cells) -> str:
    """Like `cause_of_numbers`, for a column of words."""
    name = cells.name_words
    if NAMED_CLASS.search(name) and len(cells.words) <= MOST_CLASSES:
        return "class"
    if NAMED_POSTCODE.match(name) and cells.share_matching(HAS_DIGIT) > MOSTLY:
        return "postcode"
    is_distinct = len(cells.words) >= MOSTLY_DISTINCT * cells.counts.sum()
    is_varied = is_distinct or len(cells.words) > FEW
    if (NAMED_ID.search(name) and is_varied) or (NAMED_KEY.search(name) and is_distinct):
        return "key"
    is_personal = is_varied and NAMED_PERSONAL.search(name)
    return "identifier" if is_personal or cells.share_matching(ADDRESS) > 0.5 else ""


def find_survey_metadata(table: Mapping[Any, Cells]) -> set[Any]:
    """Find the columns that a survey tool added. One matching name alone may be a coincidence."""
    own, usual, numbered = (
        {name for name, cells in table.items() if pattern.fullmatch(cells.name_words)}
        for pattern in (*NAMED_RECORDS, NUMBERED_RECORD)
    )
    if not own or not (usual or len(numbered) == 10):
        return set()
    return own | usual | (numbered if any(table[name].is_words for name in numbered) else set())


def _are_weights(values: Array, is_likely: bool) -> bool:
    """Tell sampling weights from physical ones, which are well above 1 and vary less."""
    known = values[np.isfinite(values)]
    if len(known) == 0 or known.min() < 0 or is_rating(known):
        return False
    mean = known.mean()
    return bool(0.9 < mean < 1.1 or (is_likely and (mean < 2.5 or known.std() > 0.35 * mean)))


def _is_serial(values: Array, n_rows: int) -> bool:
    """Detect serial numbers: random values in so narrow a range would repeat ten times as often."""
    span = float(values[-1]) - float(values[0]) + 1
    return span == n_rows or 10 * (1 + n_rows - len(values)) <= n_rows**2 / (2 * span)
