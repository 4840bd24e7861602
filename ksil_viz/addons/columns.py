"""A line for each column: how it was read, whether it is used, and how much it matters."""

from collections import defaultdict
from typing import Any, TypedDict

import numpy as np
from scipy import sparse

from ksil_core.data.choice import REASONS
from ksil_core.data.columns.levels import Category, Ordinal
from ksil_core.data.columns.numbers import Flag
from ksil_core.data.columns.reader import Reader
from ksil_core.data.notes import Note
from ksil_core.data.sources import every_column
from ksil_core.wording import as_typed, count, listing
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.session import Session
from ksil_viz.engine.table import MOST_LISTED
from ksil_viz.page.messages import Message
from ksil_viz.page.modules import FRONTEND
from ksil_viz.page.rows import title_of

TREATMENTS = {
    "logged": "log scale",
    "far": "far values pulled in",
    "unit": "one scale with its like",
    "copies": "counts as one with its near-copies",
    "pooled": "rare levels pooled",
    "respelled": "spellings joined",
    "opaque": "read by the model",
}
WHY_NOT = {
    **{f"left out: {role}": words.replace(": {}", "") for role, words in REASONS.items()},
    "left out: few": "Only describes, since most columns are numbers.",
    "left out: weight 0": "Left out by a weight of 0.",
}
GENERAL = ("dropped", "scaled", "weighed", "sampled")  # notes that are about no one column
TOLD = (*TREATMENTS, *WHY_NOT, *GENERAL, "converted", "no answer", "filled", "weights", "reserved")
UNUSABLE = ("left out: empty", "left out: constant", "left out: other", "unread")


class ColumnLine(TypedDict):
    """One column. Its ``number`` is its place in the table, or None if it cannot be changed."""

    name: str
    number: int | None
    used: bool
    text: str  # how it was read, or why it is not used
    gaps: float | None
    importance: float | None
    weight: float


class Columns(TypedDict):
    """The used columns, the most important first, and then the others."""

    lines: list[ColumnLine]
    total: int
    caption: str


class Foot(TypedDict):
    """The table in one line, which stands for the notes of the kinds that are ``told`` above."""

    text: str
    told: list[str]


def _how_read(reader: Reader, notes: list[Note]) -> list[str]:
    steps = list(reader.names.values())
    if isinstance(reader, Ordinal):
        kind = f"{steps[0]} to {steps[-1]}"
    elif isinstance(reader, Category):
        kind = f"category, {count(len(steps), 'level')}"
    else:
        kind = "yes or no" if isinstance(reader, Flag) else reader.kind
    if reader.gaps:
        return [kind, f"{listing(list(map(as_typed, reader.gaps)), 2)} as gaps"]
    return [kind, *("codes for no answer as gaps" for each in notes if each.kind == "no answer")]


def _lines(result: Result, importance: dict[Any, float]) -> tuple[list[ColumnLine], int]:
    dataset, settings, data = result.dataset, result.settings, result.settings.data
    readers = {each.column: each for each in dataset.preparation.readers}
    notes, weights = defaultdict(list), dict(settings.column_weights)
    for note in dataset.record:
        for name in note.columns:
            notes[name].append(note)
    measured = {each.reader.column: each.values for each in result.extras["measures"].of_table}
    is_fixed = sparse.issparse(dataset.X) or settings.model_input or settings.get("saved")
    places = {} if is_fixed else {name: at for at, name in enumerate(data.table.columns)}

    made = "A word of the texts." if dataset.preparation.is_text else "The model's own."

    def line(name: Any) -> ColumnLine:
        own, is_aside = notes[name], name in (*data.reserved, *data.beside)
        if name in readers:
            words = [*_how_read(readers[name], own), *(TREATMENTS.get(each.kind) for each in own)]
        else:
            why = [WHY_NOT.get(each.kind, each.text) for each in own]
            usual = "Only describes the clusters." if is_aside else "Not among the features."
            words = [made if name in importance else (*why, usual)[0]]
        can_change = not is_aside and not any(each.kind in UNUSABLE for each in own)
        return {
            "name": title_of(result, name),
            "number": places.get(name) if can_change else None,
            "used": name in readers or name in importance,
            "text": " · ".join(filter(None, words)),
            "gaps": round(float(np.isnan(measured[name]).mean()), 6) if name in measured else None,
            "importance": importance.get(name),
            "weight": weights.get(name) or 1.0,
        }

    others = [] if settings.exported else every_column(data.source)
    names = list(dict.fromkeys([*importance, *readers, *others]))
    return list(map(line, names[:MOST_LISTED])), len(names)


def _payload(result: Result, _: View) -> Columns | None:
    if result.extras["measures"] is None or result.extras["profile"] is None:
        return None
    found = result.extras["separation"]
    lines, total = _lines(result, found.importance().round(6).to_dict() if found else {})
    general = [
        each for each in (*result.dataset.record, *result.found.notes) if each.kind in GENERAL
    ]
    used = set(result.dataset.columns)
    said = [each.text for each in general if used.issuperset(each.columns)]
    return {"lines": lines, "total": total, "caption": " ".join(said)}


def _foot(result: Result, _: View) -> Foot:
    dataset = result.dataset
    sizes = {
        "row": (len(dataset.positions), len(dataset.input_index)),
        "column": (len(dataset.columns), max(len(result.settings.data.table.columns), 1)),
    }
    rows, columns = (
        count(used, noun) if used >= whole else f"{used:,} of {whole:,} {noun}s"
        for noun, (used, whole) in sizes.items()
    )
    n_filled = 0 if dataset.n_filled is None else int(dataset.n_filled.sum())
    filled = f", with {count(n_filled, 'gap')} filled" if n_filled else ""
    return {"text": f"Uses {rows} and {columns}{filled}.", "told": list(TOLD)}


def _weigh(session: Session, message: Message) -> None:
    """Give a column another weight or, by one of 0, leave it out."""
    settings, weight = session.settings, message["weight"]
    name, used = settings.data.table.columns[message["number"]], session.result.dataset.columns
    weights = {each: value for each, value in settings.column_weights if each != name}
    # A weight of 1 can be all that makes a column one of the features.
    is_needed = weight not in (0, 1) or (weight and len(weights) < len(settings.column_weights))
    weights |= {name: weight} if is_needed else {}
    asked: dict[str, Any] = {"column_weights": weights}
    if (name in used) != bool(weight):
        asked["features"] = [each for each in used if each != name] + [name] * bool(weight)
    session.change(asked, f"The change of {title_of(session.result, name)}")


COLUMNS = AddOn(
    name="columns",
    payloads=(
        Payload("columns", _payload, ("separation", "profile")),
        Payload("foot", _foot, ("scene",)),
    ),
    actions={"weigh": _weigh},
    panel=FRONTEND / "panels/columns.js",
)
