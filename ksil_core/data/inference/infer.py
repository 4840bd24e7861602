"""Infer a table's plan: how each column is read and used. An override affects only its column."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import Cells, cells_of, words_of_name
from ksil_core.data.columns.kinds import read_as
from ksil_core.data.inference.choice import choose_left_out
from ksil_core.data.inference.codes import question_about
from ksil_core.data.inference.columns import Evidence, guess_entry
from ksil_core.data.inference.groups import find_unit_groups
from ksil_core.data.inference.roles import NAMED_ID, NAMED_KEY
from ksil_core.data.plan import CAUSES, KEYS_OF_KINDS, Entry, Keys, Overrides, Plan, Question
from ksil_core.wording import quoted

KIND_KEYS = {"kind", *KEYS_OF_KINDS}
READING_KEYS = {"missing", *KIND_KEYS}
UNRELATED = Question(
    "The clusters leave out {}, as unrelated to the rest.",
    "Use anyway",
    (("role", "cluster"),),
)
LIKELY_WEIGHT = "{} looks like a sampling weight. Sizes are unweighted until it is used."


def infer(
    table: Mapping[Any, Cells],
    given: Overrides,
    scale: str = "balanced",
    only: Collection[Any] | None = None,
) -> dict[Any, Entry]:
    """Plan every column, and choose those to cluster on.

    With ``only``, plan just those columns, and cluster on those whose role is given as such.
    """
    evidence = Evidence(table)
    guessed = {name: guess_entry(name, evidence, {}) for name in (table if only is None else only)}
    chosen = [n for n in guessed if only is None or given.get(n, {}).get("role") == "cluster"]
    usable = {n: guessed[n] for n in chosen if not (guessed[n].cause or guessed[n].problem)}
    groups = find_unit_groups(table, usable) if scale == "balanced" else {}
    causes = {}
    if only is None:
        causes = choose_left_out(table, usable, scale, groups) if usable else _admit(table, guessed)
    plan = {}
    for name, guess in guessed.items():
        own = given.get(name, {})
        entry = guess_entry(name, evidence, own) if own.keys() & READING_KEYS else guess
        # A column whose kind the user has changed is not left out by the automatic choice.
        is_same = (entry.kind, entry.cause) == (guess.kind, guess.cause)
        is_same &= KIND_KEYS.isdisjoint(own)
        cause = causes.get(name, entry.cause) if is_same else entry.cause
        cause = cause or ("" if only is None else "unnamed")
        entry = with_role(entry, {"group": groups.get(name), **own}, cause)
        if entry.cause == "weight" and "role" not in own:
            answer = f"Weigh the rows by {quoted(name)}"
            entry = replace(entry, question=Question(LIKELY_WEIGHT, answer, (("role", "weight"),)))
        plan[name] = entry if scale == "balanced" else _as_plain_number(entry, table[name], own)
    return plan


def find_key_column(frame: pd.DataFrame) -> Any:
    """Return the first column that is named like an ID and unique in each row, or None."""
    words = {name: words_of_name(name) for name in frame}
    named = [name for name, own in words.items() if NAMED_ID.search(own) or NAMED_KEY.search(own)]
    evidence = Evidence(cells_of(frame) if named else {})
    for name in named:
        column, cause = evidence.table[name].column, guess_entry(name, evidence, {}).cause
        if cause == "key" and not column.hasnans and column.is_unique:
            return name
    return None


def as_numbers(column: pd.Series) -> Array:
    """Read a column that must be numbers or yes and no, and is to be used exactly as given."""
    if (cells := Cells(column)).is_numeric:
        return cells.numbers
    entry = guess_entry(column.name, Evidence({column.name: cells}), {})
    if entry.kind in ("number", "year", "flag") and (entry.cause == "empty" or not entry.problem):
        return read_as(cells, entry)[1]
    raise ValueError(
        entry.problem
        or f"Column {quoted(column.name)} is not numeric. Leave it out, or pass prepare(data)."
    )


def _admit(table: Mapping[Any, Cells], guessed: Plan) -> dict[Any, str]:
    """If no column is usable, admit those of an all-numeric table, or a lone text column."""
    if all(cells.is_numeric for cells in table.values()):
        return {n: "" for n, e in guessed.items() if e.cause not in ("key", "constant", "empty")}
    return {n: "" for n, e in guessed.items() if len(table) == 1 and e.kind == "text" and e.reason}


def with_role(entry: Entry, given: Keys, cause: str) -> Entry:
    """Decide a column's role, from the user's keys and the ``cause`` to leave it out, if any."""
    own = {key: given[key] for key in ("weight", "group", "label") if key in given}
    if (cause, entry.kind) == ("unrelated", "number") and "role" not in given:
        own["question"] = UNRELATED
    role = given.get("role", CAUSES[cause].role if cause else "cluster")
    if role == "cluster":
        role, cause = ("describe", "weight 0") if own.get("weight") == 0 else (role, "")
    elif not cause or CAUSES[cause].role != role:
        cause = "given"
    return replace(entry, role=role, cause=cause, **own)


def _as_plain_number(entry: Entry, cells: Cells, given: Keys) -> Entry:
    """Without balanced scaling, take numbers as scikit-learn would: no codes, cycles or orders."""
    if entry.role != "cluster" or not cells.is_numeric or given.keys() & READING_KEYS:
        return entry
    is_plain = entry.kind in ("number", "year", "flag") and not (entry.missing or entry.order)
    if is_plain or "" in (entry.order or ()):
        return entry
    question = question_about([each for each in entry.missing if each in cells.numbers])
    own: Keys = {"missing": (), **dict.fromkeys(KEYS_OF_KINDS), "question": question}
    return replace(entry, kind="number", reason="It holds numbers, taken as they are.", **own)
