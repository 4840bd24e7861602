"""Where the three databases' SQL differs, and the literals that all of them read alike.

Each field of a `Dialect` is a template, in which ``{x}`` is the value.
"""

import re
from dataclasses import dataclass
from itertools import product

from ksil_core.data.columns.cells import NO_ANSWER, NO_ANSWERS, PLACEHOLDER

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
BLANK = PLACEHOLDER.pattern.removeprefix("(?i)")
IS_DATE, HAS_ZONE = r"'^\d{{4}}[-/]\d\d?[-/]\d\d?([ T]\d|$)'", "':.*[Z+-]'"


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """One database's SQL."""

    name: str
    number: str  # of a column of any type; NULL if it holds none
    as_text: str = "CAST({x} AS TEXT)"  # with a date in ISO 8601
    seconds: str  # since 1970, of a date as text; NULL if it is none
    duration: str | None  # in seconds
    squeezed: str  # text with single spaces, and none at its ends
    spaces: str = ""  # the white space that `squeezed` needs replaced by plain spaces first
    placeholder: str = f"^({BLANK})$"  # the pattern of words such as "n/a"
    no_answer: str = f"^({BLANK}|{NO_ANSWER.pattern})$"  # and of refusals as well
    matches: str  # whether a word in lower case matches ``{pattern}``
    among: str = "{x} IN ({keys})"
    least: str = "LEAST"
    character: str = "CHR"
    longest_name: int | None = None  # in bytes, if the database truncates longer names
    fence: str = "OFFSET 0"  # keeps the optimiser from inlining a step into each use of it
    carries_row: bool = False  # through the steps, as a correlated subquery would reorder the rows

    def letter(self, letter: str) -> str:
        """Quote one character, or give its code point if it is invisible."""
        return literal(letter) if letter.isprintable() else f"{self.character}({ord(letter)})"


def literal(text: str, quote: str = "'") -> str:
    """Quote text as standard SQL does, where only the quote itself needs escaping."""
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the null character in {text!r}.")
    return f"{quote}{text.replace(quote, 2 * quote)}{quote}"


def identifier(name: str) -> str:
    """Quote the name of a table or a column."""
    return literal(name, '"')


def as_double(expression: str) -> str:
    """Cast an expression to a 64-bit float."""
    return f"CAST({expression} AS DOUBLE PRECISION)"


def real(value: float) -> str:
    """Write every digit of a number. Without an exponent, DuckDB would take it for a decimal."""
    text = repr(float(value))
    text = text if "e" in text else f"{text.removesuffix('.0')}e0"
    return f"({text})" if text.startswith("-") else text


def _spelled_out(pattern: str) -> set[str]:
    """List the strings that a regular expression of alternatives and optional parts matches."""
    found = re.search(r"\(([^()]*)\)(\??)|([^)])\?", pattern)
    if not found:
        return {pattern.removesuffix(".*")}
    options = [found[3], ""] if found[3] else found[1].split("|") + [""] * len(found[2])
    before, after = pattern[: found.start()], pattern[found.end() :]
    return set().union(*(_spelled_out(before + option + after) for option in options))


def _listed(words: set[str]) -> str:
    return "|".join(["", *sorted(words), ""])


_NOT_AVAILABLE = map("".join, product(("", "#"), "n", ("", "/", "."), "a", ("", ".")))
_PLACEHOLDERS = {*_NOT_AVAILABLE, *filter(str.isalpha, BLANK.split("|"))}

DUCKDB = Dialect(
    name="duckdb",
    number=(  # DuckDB alone would read 1_000 as a number
        "CASE WHEN TYPEOF({x}) <> 'VARCHAR' OR NOT CONTAINS(CAST({x} AS TEXT), '_') "
        "THEN NULLIF(TRY_CAST({x} AS DOUBLE), CAST('NaN' AS DOUBLE)) END"
    ),
    seconds=(
        f"CASE WHEN NOT REGEXP_MATCHES({{x}}, {IS_DATE}) THEN NULL "
        f"WHEN REGEXP_MATCHES({{x}}, {HAS_ZONE}) THEN EPOCH(TRY_CAST({{x}} AS TIMESTAMPTZ)) "
        "ELSE EPOCH(TRY_CAST({x} AS TIMESTAMP)) END"
    ),
    duration="EPOCH(TRY_CAST({x} AS INTERVAL))",
    squeezed=r"TRIM(REGEXP_REPLACE({x}, '[\t-\r\x1c-\x1f\x85\pZ]+', ' ', 'g'))",
    matches="REGEXP_MATCHES({x}, {pattern})",
    among="LIST_POSITION([{keys}], {x}) > 0",  # a long IN becomes a join, which reorders the rows
    fence="",
    carries_row=True,
)
POSTGRES = Dialect(
    name="postgres",
    as_text="(TO_JSON({x}) #>> '{{}}')",  # a cast would follow the session's datestyle
    longest_name=63,
    number=(
        r"CASE WHEN CAST({x} AS TEXT) ~ '^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$' "
        "THEN CAST(CAST({x} AS TEXT) AS FLOAT8) END"
    ),
    seconds=(
        f"CAST(CASE WHEN NOT {{x}} ~ {IS_DATE} THEN NULL "
        f"WHEN {{x}} ~ {HAS_ZONE} THEN EXTRACT(EPOCH FROM CAST({{x}} AS TIMESTAMPTZ)) "
        "ELSE EXTRACT(EPOCH FROM CAST({x} AS TIMESTAMP)) END AS FLOAT8)"
    ),
    duration="CAST(EXTRACT(EPOCH FROM {x}) AS FLOAT8)",
    squeezed=(
        r"TRIM(REGEXP_REPLACE({x}, '[\t-\r\u001c- \u0085\u00a0\u1680\u2000-\u200a\u2028\u2029"
        r"\u202f\u205f\u3000]+', ' ', 'g'))"
    ),
    matches="{x} ~ {pattern}",
)
SQLITE = Dialect(
    name="sqlite",
    # SQLite casts any word to 0, but compares only real numbers as numbers.
    number="CASE WHEN CAST({x} AS REAL) = {x} THEN CAST({x} AS REAL) END",
    seconds=(
        "CASE WHEN DATE(SUBSTR({x}, 1, 10), '+0 days') = SUBSTR({x}, 1, 10) "
        "THEN ROUND((JULIANDAY({x}) - 2440587.5) * 86400, 3) END"
    ),
    duration=None,
    # Each space gets a tab after it, which goes together with any next space.
    squeezed=(
        "TRIM(REPLACE(REPLACE(REPLACE({x}, ' ', ' ' || CHAR(9)), CHAR(9) || ' ', ''), CHAR(9), ''))"
    ),
    spaces=SPACES.replace(" ", ""),
    # SQLite has no regular expressions, so the words are listed.
    placeholder=_listed(_PLACEHOLDERS),
    no_answer=_listed(_PLACEHOLDERS.union(*map(_spelled_out, NO_ANSWERS))),
    matches=(
        "INSTR({pattern}, '|' || {x} || '|') OR TRIM({x}, '-–—?.*_') = '' OR {x} GLOB '#[^/!?]*' "
        "AND NOT RTRIM({x}, '/!?0') GLOB '#*[^a-z0-9_]*'"
    ),
    least="MIN",
    character="CHAR",
    fence="LIMIT -1 OFFSET 0",
)
DIALECTS = {each.name: each for each in (DUCKDB, SQLITE, POSTGRES)}
