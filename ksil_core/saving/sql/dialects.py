"""What sqlglot cannot translate: how each database reads a cell as a number, a time or a word.

Each entry is a template, in which ``{x}`` is the value.
"""

import re
from dataclasses import dataclass
from itertools import product

import sqlglot
from sqlglot import exp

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
    spaces: str = ""  # those that must first be made plain ones
    placeholder: str = f"^({BLANK})$"  # what one is known by
    no_answer: str = f"^({BLANK}|{NO_ANSWER.pattern})$"
    matches: str  # whether a word in lower case is known by ``{pattern}``
    among: str = "{x} IN ({keys})"
    least: str = "LEAST"
    longest_name: int | None = None  # in bytes, where it cuts a longer one short
    fence: str = "OFFSET 0"  # keeps a step from being copied into each use of it
    carries_row: bool = False  # through the steps, since a subquery for each row would mix them up

    def written(self, expression: str) -> str:
        """Put an expression into this dialect's own functions and types."""
        whole = sqlglot.transpile(f"SELECT {expression}", read=self.name, write=self.name)[0]
        return whole.removeprefix("SELECT ")

    def text(self, value: str) -> str:
        """Quote text."""
        return exp.Literal.string(_without_nul(value)).sql(self.name)

    def letter(self, letter: str) -> str:
        """Quote a letter, or give its number if it would not be seen."""
        if letter.isprintable():
            return self.text(letter)
        return sqlglot.transpile(f"CHR({ord(letter)})", write=self.name)[0]

    def identifier(self, name: str) -> str:
        """Quote the name of a table or a column."""
        return exp.to_identifier(_without_nul(name), quoted=True).sql(self.name)


def real(value: float) -> str:
    """Write every digit of a number. Without an exponent, DuckDB would take it for a decimal."""
    text = repr(float(value))
    text = text if "e" in text else f"{text.removesuffix('.0')}e0"
    return f"({text})" if text.startswith("-") else text


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the null character in {text!r}.")
    return text


def _spelled_out(pattern: str) -> set[str]:
    """List what a pattern of choices and optional parts matches."""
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
    number=(  # it alone would read 1_000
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
    among="LIST_POSITION([{keys}], {x}) > 0",  # a long IN becomes a join, which mixes them up too
    fence="",
    carries_row=True,
)
POSTGRES = Dialect(
    name="postgres",
    as_text="(TO_JSON({x}) #>> '{{}}')",  # a cast would follow the session's datestyle
    longest_name=63,
    number=(
        r"CASE WHEN CAST({x} AS TEXT) ~ '^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$' "
        "THEN CAST(CAST({x} AS TEXT) AS DOUBLE) END"
    ),
    seconds=(
        f"CAST(CASE WHEN NOT {{x}} ~ {IS_DATE} THEN NULL "
        f"WHEN {{x}} ~ {HAS_ZONE} THEN EXTRACT(EPOCH FROM CAST({{x}} AS TIMESTAMPTZ)) "
        "ELSE EXTRACT(EPOCH FROM CAST({x} AS TIMESTAMP)) END AS DOUBLE)"
    ),
    duration="CAST(EXTRACT(EPOCH FROM {x}) AS DOUBLE)",
    squeezed=(
        r"TRIM(REGEXP_REPLACE({x}, '[\t-\r\u001c- \u0085\u00a0\u1680\u2000-\u200a\u2028\u2029"
        r"\u202f\u205f\u3000]+', ' ', 'g'))"
    ),
    matches="{x} ~ {pattern}",
)
SQLITE = Dialect(
    name="sqlite",
    # It casts any word to 0, but compares only real numbers as numbers.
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
    # It has no regular expressions, so the words are listed.
    placeholder=_listed(_PLACEHOLDERS),
    no_answer=_listed(_PLACEHOLDERS.union(*map(_spelled_out, NO_ANSWERS))),
    matches=(
        "INSTR({pattern}, '|' || {x} || '|') OR TRIM({x}, '-–—?.*_') = '' OR {x} GLOB '#[^/!?]*' "
        "AND NOT RTRIM({x}, '/!?0') GLOB '#*[^a-z0-9_]*'"
    ),
    least="MIN",
    fence="LIMIT -1 OFFSET 0",
)
DIALECTS = {each.name: each for each in (DUCKDB, SQLITE, POSTGRES)}
