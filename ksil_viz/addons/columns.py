"""The add-ons for the Columns tab, for questions about doubtful columns, and for the footer.

The plan says how each column is used: its entry holds the column's role, kind and options.
"""

from collections import defaultdict
from typing import Any, TypedDict

import numpy as np
from scipy import sparse

from ksil_core.data.columns.kinds import KINDS
from ksil_core.data.notes import questions_in, write_question
from ksil_core.data.plan import CAUSES, ROLES
from ksil_core.data.sources import every_column
from ksil_core.wording import count
from ksil_viz.addons.column_values import Value
from ksil_viz.addons.edits import with_undo
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import thawed
from ksil_viz.engine.table import MOST_LISTED
from ksil_viz.page.messages import Message
from ksil_viz.page.modules import FRONTEND
from ksil_viz.page.rows import title_of

TREATMENTS = {"logged": "log scale", "far": "outliers clipped", "unit": "shares a unit"}
GENERAL = ("dropped", "scaled", "sampled")  # notes that are about no one column
SHOWN_NOTES = (*TREATMENTS, *GENERAL, "left out", "converted", "filled", "weights", "reserved")


class ColumnLine(TypedDict):
    """One column. Its ``number`` is its place in the table, or None if it cannot be changed."""

    name: str
    number: int | None
    used: bool
    text: str  # its kind, and what scaling did to it
    why: str  # why it is not clustered on, in a few words
    entry: dict[str, Any] | None  # from the plan; None in an exported page
    values: list[Value]
    has_all: bool  # whether `values` lists all its values
    alike: list[int]  # the other columns with exactly the same set of values
    missing: float | None  # the share of its rows
    importance: float | None


class Columns(TypedDict):
    """The used columns, the most important first, and then the others."""

    lines: list[ColumnLine]
    total: int
    caption: str
    roles: list[str]
    kinds: list[str]


class Doubt(TypedDict):
    """A question about a guess in the plan. ``other`` changes the guess; ``same`` keys keep it."""

    text: str
    answer: str
    numbers: list[int]
    other: dict[str, Any]
    same: list[str]


class Doubts(TypedDict):
    """The questions that have not been answered."""

    doubts: list[Doubt]


class Foot(TypedDict):
    """The footer's text, and the kinds of note that are already shown elsewhere (``told``)."""

    text: str
    told: list[str]


def _editable_columns(result: Result) -> dict[Any, int]:
    """Map each column that the user can reconfigure to its position in the table."""
    settings, data = result.settings, result.settings.data
    is_matrix = not data.table.is_frame and sparse.issparse(result.dataset.X)
    if is_matrix or settings.model_input or settings.exported:
        return {}
    return {name: at for at, name in enumerate(data.table.columns) if name not in data.unclustered}


def _lines(result: Result, importance: dict[Any, float]) -> tuple[list[ColumnLine], int]:
    dataset, plan, numbers = result.dataset, result.plan, _editable_columns(result)
    values, is_live = result.extras["column_values"], not result.settings.exported
    treatments, by_values = defaultdict(list), defaultdict(list)
    for note in (each for each in dataset.record if each.kind in TREATMENTS):
        for name in note.columns:
            treatments[name].append(TREATMENTS[note.kind])
    for name in (name for name in numbers if name in values and values[name].answers):
        by_values[values[name].answers].append(numbers[name])
    parts = result.extras["variables"].of_table[::-1]  # reversed, so a column's first part wins
    missing = {e.reader.column: round(float(np.isnan(e.values).mean()), 6) for e in parts}
    derived = "a word of the texts" if dataset.preparation.is_text else "the model's own"

    def line(name: Any) -> ColumnLine:
        entry, own = plan.get(name), values.get(name)
        why = CAUSES[entry.cause].note if entry and entry.cause else ""
        return {
            "name": title_of(result, name),
            "number": numbers.get(name),
            "used": name in dataset.preparation.plan or name in importance,
            "text": " · ".join([entry.kind, *treatments[name]]) if entry else derived,
            "why": why and f"Left out {why}",
            "entry": {**entry.as_dict(), "column": str(name)} if entry and is_live else None,
            "values": own.values if own else [],
            "has_all": bool(own and own.answers),
            "alike": [at for at in by_values[own and own.answers] if at != numbers.get(name)],
            "missing": missing.get(name),
            "importance": importance.get(name),
        }

    others = every_column(result.source) if is_live else []
    names = list(dict.fromkeys([*importance, *dataset.columns, *others]))
    return list(map(line, names[:MOST_LISTED])), len(names)


def _payload(result: Result, _: View) -> Columns | None:
    if result.extras["column_values"] is None or result.extras["profile"] is None:
        return None
    found = result.extras["contributions"]
    lines, total = _lines(result, found.importance().round(6).to_dict() if found else {})
    notes, used = (*result.dataset.record, *result.found.notes), set(result.dataset.columns)
    caption = " ".join(e.text for e in notes if e.kind in GENERAL and used.issuperset(e.columns))
    return Columns(lines=lines, total=total, caption=caption, roles=[*ROLES], kinds=sorted(KINDS))


def _doubts(result: Result, _: View) -> Doubts:
    numbers = _editable_columns(result)
    found = questions_in({name: e for name, e in result.dataset.entries.items() if name in numbers})
    return {
        "doubts": [
            {
                "text": write_question(question, [title_of(result, name) for name in names]),
                "answer": question.answer,
                "numbers": [numbers[name] for name in names],
                "other": question.override,
                "same": ["role", *question.override],
            }
            for question, names in found.items()
        ]
    }


def _footer(result: Result, _: View) -> Foot:
    dataset = result.dataset
    sizes = {
        "row": (len(dataset.positions), len(dataset.input_index)),
        "column": (len(dataset.columns), max(len(result.settings.data.table.columns), 1)),
    }
    rows, columns = (
        count(used, noun) if used >= total else f"{used:,} of {total:,} {noun}s"
        for noun, (used, total) in sizes.items()
    )
    n_filled = 0 if dataset.n_filled is None else int(dataset.n_filled.sum())
    filled = f", with {count(n_filled, 'missing value')} filled" if n_filled else ""
    return {"text": f"Uses {rows} and {columns}{filled}.", "told": list(SHOWN_NOTES)}


def _edit_plan(session: Session, message: Message) -> None:
    """Apply an edit from the Columns tab. The keys in ``kept`` keep their present values."""
    result, plan = session.result, thawed(session.settings.plan)
    names = [session.settings.data.table.columns[at] for at in message["numbers"]]
    keys, weights = dict(message["values"]), dict(session.settings.column_weights)
    for name in names:
        now = result.plan[name].as_dict()
        if "weight" in keys or (keys.get("role") == "cluster" and now["weight"] == 0):
            weights[name] = keys.pop("weight", 1)
            plan.get(name, {}).pop("weight", None)
        plan[name] = plan.get(name, {}) | {key: now[key] for key in message.get("kept", [])} | keys
    called = f"The change of {title_of(result, names[0])}"
    session.change(with_undo(session.settings, {"plan": plan, "column_weights": weights}), called)


COLUMNS = AddOn(
    name="columns",
    payloads=(
        Payload("columns", _payload, ("contributions", "profile", "column_values")),
        Payload("foot", _footer, ("scene",)),
    ),
    actions={"replan": _edit_plan},
    panel=FRONTEND / "panels/columns.js",
)
DOUBTS = AddOn(
    name="doubts",
    payloads=(Payload("doubts", _doubts, ("scene",)),),
    panel=FRONTEND / "panels/doubts.js",
)
