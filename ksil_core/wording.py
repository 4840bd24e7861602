"""Pieces of the plain sentences in notes, findings and errors."""

from collections.abc import Sequence
from numbers import Real
from typing import Any


def count(number: int, noun: str) -> str:
    """Write "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[Any], most: int = 6) -> str:
    """Write "a, b and c", with a long list cut short."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def percent(share: float) -> str:
    """Write a share as a percentage that never rounds to a false 0% or 100%."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def quoted(name: Any) -> str:
    """Show a column name or value as typed, between quotes."""
    return f"'{name}'"


def as_typed(value: Any) -> str:
    """Show a table's value: a number without needless digits, and anything else between quotes."""
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{float(value):.0f}" if 1e6 <= abs(float(value)) < 1e15 else f"{float(value):.6g}"
    return quoted(value)


def dominance(column: Any, share: float) -> str:
    """Say that one column decides the distances, and what to do about it."""
    return (
        f"Column {quoted(column)} holds {percent(share)} of the variance, so it dominates the "
        'distances. If the columns should count alike, use scale="balanced".'
    )
