"""Format a column's values with no more digits than it takes to tell them apart."""

import math
from dataclasses import dataclass

import numpy as np

SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
SUFFIX_RANGE = (1e4, 1e15)  # numbers of these sizes may be shortened, as in "12k"
MOST_DIGITS = 15
TIME_WIDTHS = {"day": 10, "minute": 16, "second": 19}  # characters of an ISO timestamp to keep


@dataclass(frozen=True)
class Unit:
    """What a column's numbers stand for. A date is a count of seconds since 1970."""

    kind: str = "number"  # or "year", "day", "minute" or "second"
    suffix: str = ""

    @property
    def is_time(self) -> bool:
        """Whether the numbers are years or timestamps."""
        return self.kind != "number"

    def rounded(self, value: float, digits: int) -> float:
        """Return the value that `write` shows."""
        if self.is_time:
            return value
        return round(float(value), _decimals(value, digits))

    def write(self, value: float, digits: int) -> str:
        """Format a value to ``digits`` significant digits."""
        if self.kind == "year":
            return f"{value:g}"
        if self.is_time:
            return str(np.datetime64(int(value), "s")).replace("T", " ")[: TIME_WIDTHS[self.kind]]
        return _number(self.rounded(value, digits)) + self.suffix

    def pair(self, first: float, second: float) -> tuple[str, str]:
        """Format two values with enough digits to show their difference."""
        largest, difference = max(abs(first), abs(second)), abs(first - second)
        digits = 2 if largest >= SUFFIX_RANGE[0] else 3
        while digits < MOST_DIGITS and 10.0 ** -_decimals(largest, digits) > difference / 4:
            digits += 1
        if not self.is_time:  # beside 4.72, a value of 0.000242 is 0
            decimals = max(_decimals(largest, digits), 2)
            first, second = (
                each if _decimals(each, digits) <= decimals else round(each, decimals)
                for each in (first, second)
            )
        return self.write(first, digits), self.write(second, digits)


def _decimals(value: float, digits: int) -> int:
    decimals = digits - 1 - math.floor(math.log10(abs(value))) if value else 0
    return max(decimals, 0) if abs(value) < SUFFIX_RANGE[0] else decimals


def _number(value: float) -> str:
    if SUFFIX_RANGE[0] <= abs(value) < SUFFIX_RANGE[1]:
        size, suffix = next(each for each in SUFFIXES if abs(value) >= each[0])
        if len(short := f"{value / size:.15g}") <= 5:
            return short + suffix
    return f"{value + 0.0:,.15g}"  # the sum turns -0 into 0
