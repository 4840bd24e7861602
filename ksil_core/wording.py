"""Format counts, lists, percentages and names for notes, findings and errors."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Real
from os.path import commonprefix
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


def dominance_text(column: Any, share: float) -> str:
    """Write the warning that one column dominates the distances, with its remedy."""
    return (
        f"Column {quoted(column)} holds {percent(share)} of the variance, so it dominates the "
        'distances. If the columns should count alike, use scale="balanced".'
    )


def shorten(name: Any, most: int = 36) -> str:
    """Truncate a name to ``most`` characters, with an ellipsis."""
    text = str(name)
    return text if len(text) <= most else text[: most - 1] + "…"


def shorten_unique(names: Iterable[Any], most: int = 36) -> list[str]:
    """Truncate names so that they stay different, keeping their start, their end or both."""
    texts = [str(name) for name in names]
    short, alike = _shorten_each(texts, most), defaultdict(list)
    for text, cut in short.items():
        alike[cut].append(text)
    for group in (each for each in alike.values() if len(each) > 1):
        heads, tails = _shorten_each(group, most // 2), _shorten_each(texts, most // 2)
        short |= {text: f"{heads[text].rstrip('…')}…{tails[text].lstrip('…')}" for text in group}
    return [short[text] for text in texts]


def _shorten_each(texts: Sequence[str], most: int) -> dict[str, str]:
    """Truncate each text at its end, or at its start if it shares a long prefix with another."""
    shared = dict.fromkeys(texts, 0)
    for pair in pairwise(sorted(shared)):
        shared |= {text: max(shared[text], len(commonprefix(pair))) for text in pair}  # noqa: RUF071
    return {text: _cut_after(text, length, most) for text, length in shared.items()}


def _cut_after(text: str, shared: int, most: int) -> str:
    if len(text) <= most or shared + 4 < most:
        return shorten(text, most)
    return shorten("…" + text[min(len(text) - most + 1, shared - most // 3) :], most)
