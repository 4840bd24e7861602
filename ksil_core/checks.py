"""Parameter checks whose errors name the parameter and what it takes."""

import copy
import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Literal, NoReturn, TypeAlias

import numpy as np

Approximation: TypeAlias = bool | Literal["sampled"]
DEFAULT_SEED = 42  # the default of every `random_state` that fits a model
SEED_LIMIT = 2**32


def refuse(name: str, takes: str, value: Any) -> NoReturn:
    """Raise the error for a bad parameter."""
    raise ValueError(f"{name} must be {takes}; got {value!r}.")


def is_integer(value: Any) -> bool:
    """Tell whether a value is an integer. A bool or a float such as 2.0 is not."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: Any) -> bool:
    """Tell whether a value is a finite real number. A bool is not."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def is_word(value: Any, word: str) -> bool:
    """Tell whether a value is the string ``word``. Unlike ``==``, this is safe for arrays."""
    return isinstance(value, str) and value == word


def integer(name: str, value: Any, least: int, otherwise: str = "") -> int:
    """Check an integer's lower bound. ``otherwise`` names other valid values in the error."""
    if not is_integer(value) or value < least:
        refuse(name, f"{otherwise}a whole number, {least} or more", value)
    return int(value)


def number(
    name: str, value: Any, least: float, most: float = math.inf, otherwise: str = ""
) -> float:
    """Check a finite number within bounds."""
    if not is_number(value) or not least <= value <= most:
        bounds = f", {least:g} or more" if most == math.inf else f" from {least:g} to {most:g}"
        refuse(name, f"{otherwise}a number{bounds}", value)
    return float(value)


def one_of(name: str, value: Any, options: Sequence[str]) -> str:
    """Check that a value is one of the strings in ``options``."""
    if not isinstance(value, str) or value not in options:
        refuse(name, "one of " + ", ".join(map(repr, options)), value)
    return value


def row_count(name: str, value: Any, n_rows: int, otherwise: str = "") -> int:
    """Read an int as a count of rows and a float as a share of them, rounded down."""
    if is_integer(value) and value >= 1:
        return int(value)
    if is_number(value) and 0 < value <= 1:
        return int(value * n_rows)
    refuse(name, f"{otherwise}a count of rows or a share in (0, 1]", value)


def approximation_for(value: Any, is_too_slow: bool = False) -> Approximation:
    """Check ``approximation``. "auto" becomes "sampled" if ``is_too_slow``, and else False."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if is_word(value, "sampled") or (is_word(value, "auto") and is_too_slow):
        return "sampled"
    if is_word(value, "auto"):
        return False
    refuse("approximation", "False, True, 'sampled' or 'auto'", value)


def seed_from(random_state: Any) -> int:
    """Turn ``random_state`` into a seed, advancing neither it nor NumPy's global generator."""
    if random_state is None:
        return int(np.random.default_rng().integers(SEED_LIMIT))
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(copy.deepcopy(random_state).bytes(4), "little")
    if not is_integer(random_state) or not 0 <= random_state < SEED_LIMIT:
        refuse("random_state", "None, a RandomState or a seed from 0 to 2**32 - 1", random_state)
    return int(random_state)
