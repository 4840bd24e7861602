"""What was done to a table, as data."""

from dataclasses import dataclass
from typing import Any

from ksil_core.wording import count, listing, quoted

FEW = 2


@dataclass(frozen=True)
class Note:
    """One thing that was done, the table's ``columns`` that it names, and a sentence about it."""

    kind: str
    columns: tuple[Any, ...]
    text: str


def about(kind: str, columns: list[Any], sentence: str, most: int | None = None) -> list[Note]:
    """Write a note with the columns' names in place of ``{}``, or none if there are no columns."""
    names = listing([quoted(name) for name in columns], most or len(columns))
    return [Note(kind, tuple(columns), sentence.replace("{}", names, 1))] if columns else []


def briefly(kind: str, columns: list[Any], sentence: str) -> list[Note]:
    """Do the same for what a survey has in every question, and only count many columns."""
    if len(columns) <= FEW:
        return about(kind, columns, sentence)
    return [Note(kind, tuple(columns), sentence.replace("{}", count(len(columns), "column"), 1))]
