"""What was done to a table, as data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ksil_core.data.plan import CAUSES, Plan, Question
from ksil_core.wording import as_typed, count, listing, quoted

if TYPE_CHECKING:
    from ksil_core.data.columns.reader import Reader

FEW, MOST_NAMED = 2, 12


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


def plan_notes(plan: Plan, readers: Iterable["Reader"]) -> list[Note]:
    """Say what was left out, how the rest was read, and what is in doubt."""
    causes, said = defaultdict(list), defaultdict(list)
    for name, entry in plan.items():
        causes[CAUSES[entry.cause].note if entry.cause else ""].append(name)
    for reader in readers:
        for sentence in filter(None, [plan[reader.column].note, *_said_of(reader)]):
            said[sentence].append(reader.column)
    notes = []
    for why in filter(None, causes):
        notes += about("left out", causes[why], f"Left out {why}: {{}}.", MOST_NAMED)
    notes += [Note("left out", (n,), e.problem) for n, e in plan.items() if e.cause == "unread"]
    for sentence, names in said.items():
        notes += briefly("converted", names, sentence)
    for each, names in questions_in(plan).items():
        way = each.override if each.answer else "their order"
        text = f"{asked(each, names)} Otherwise, give {way} in plan=."
        notes.append(Note("question", tuple(names), text))
    return notes


def _said_of(reader: "Reader") -> Iterator[str]:
    if reader.summary:
        yield f"Read {{}} as {reader.summary}."
    if reader.is_nominal and reader.other in reader.names:
        yield "Pooled the rare levels of {}."
    values = [*map(as_typed, reader.missing), *["write-ins"] * reader.write_ins]
    if values:
        yield f"Read {{}} with {listing(values)} as missing."


def questions_in(plan: Plan) -> dict[Question, list[Any]]:
    """Gather the columns of each doubt, so that it is asked once."""
    found = defaultdict(list)
    for name, entry in plan.items():
        is_usable = entry.cause in ("", "few", "unread")
        if entry.question and (is_usable or "role" in entry.question.override):
            found[entry.question].append(name)
    return found


def asked(question: Question, names: list[Any]) -> str:
    """Word a doubt about some columns."""
    before, _, after = question.text.rpartition("{}")
    return before + listing(list(map(quoted, names)), FEW) + after
