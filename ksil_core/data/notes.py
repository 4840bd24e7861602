"""Notes: what `prepare` did to a table, as data and as sentences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.reader import Reader
from ksil_core.data.plan import CAUSES, Plan, Question
from ksil_core.data.scaling import Scaling
from ksil_core.wording import as_typed, count, listing, quoted

FEW, MOST_NAMED = 2, 12  # how many columns a short and a long list name before "and n more"
SCALED = {
    "standard": "Standardised each column to mean 0 and standard deviation 1.",
    "robust": "Centred each column on its median and divided it by its interquartile range.",
    "log": "Took logarithms, log(1 + x) with the sign kept where a column reaches 0 or below, "
    "then standardised each column.",
}


@dataclass(frozen=True)
class Note:
    """One thing that was done, the table's ``columns`` that it names, and a sentence about it."""

    kind: str
    columns: tuple[Any, ...]
    text: str


def about(kind: str, columns: list[Any], sentence: str, most: int | None = None) -> list[Note]:
    """Return a list of one note, with the columns' names for ``{}``, or [] without columns."""
    names = listing([quoted(name) for name in columns], most or len(columns))
    return [Note(kind, tuple(columns), sentence.replace("{}", names, 1))] if columns else []


def plan_notes(plan: Plan, readers: Iterable[Reader]) -> list[Note]:
    """Say what was left out, how the rest was read, and what is in doubt."""
    causes, readings = defaultdict(list), defaultdict(list)
    for name, entry in plan.items():
        causes[CAUSES[entry.cause].note if entry.cause else ""].append(name)
    for reader in readers:
        for sentence in filter(None, [plan[reader.column].note, *_how_read(reader)]):
            readings[sentence].append(reader.column)
    notes = []
    for why in filter(None, causes):
        notes += about("left out", causes[why], f"Left out {why}: {{}}.", MOST_NAMED)
    notes += [Note("left out", (n,), e.problem) for n, e in plan.items() if e.cause == "unread"]
    for sentence, names in readings.items():
        # A survey reads dozens of questions alike, so those are only counted.
        which = count(len(names), "column") if names[FEW:] else listing([*map(quoted, names)])
        notes.append(Note("converted", tuple(names), sentence.replace("{}", which, 1)))
    for each, names in questions_in(plan).items():
        way = each.override if each.answer else "their order"
        text = f"{write_question(each, names)} Otherwise, give {way} in plan=."
        notes.append(Note("question", tuple(names), text))
    return notes


def _how_read(reader: Reader) -> Iterator[str]:
    if reader.summary:
        yield f"Read {{}} as {reader.summary}."
    if reader.is_nominal and reader.other in reader.names:
        yield "Pooled the rare levels of {}."
    if values := [*map(as_typed, reader.missing), *["write-ins"] * reader.write_ins]:
        yield f"Read {{}} with {listing(values)} as missing."


def questions_in(plan: Plan) -> dict[Question, list[Any]]:
    """Group the columns by the `Question` about them, so that the user is asked each once."""
    found = defaultdict(list)
    for name, entry in plan.items():
        is_usable = entry.cause in ("", "few", "unread")
        if entry.question and (is_usable or "role" in entry.question.override):
            found[entry.question].append(name)
    return found


def write_question(question: Question, names: list[Any]) -> str:
    """Return a question's text, with the columns' names filled in."""
    before, _, after = question.text.rpartition("{}")
    return before + listing(list(map(quoted, names)), FEW) + after


def missing_notes(missing: Array, kept: Array, columns: Sequence[Any], fill: bool) -> list[Note]:
    """Say which rows were dropped and which values filled, given a mask of the missing ones."""
    counts = (missing[kept] if fill else missing).sum(axis=0)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    worst = tuple(columns[at] for at in order)
    counted = [f"{quoted(columns[at])} ({counts[at]:,})" for at in order]
    where = listing(counted, FEW) if worst else ""
    dropped = f"Dropped {len(missing) - len(kept):,} of {len(missing):,} rows"
    if not fill:
        advice = f' To keep them, use missing="impute" or leave {quoted(worst[0])} out.'
        text = f"{dropped} for missing values in {where}."
        return [Note("dropped", worst, text + advice * (len(kept) < 0.9 * len(missing)))]
    filled = f"Filled {count(int(counts.sum()), 'missing value')} with averages, in {where}."
    notes = [Note("dropped", (), f"{dropped} as mostly empty.")] * (len(kept) < len(missing))
    return notes + [Note("filled", worst, filled)] * bool(worst)


def relative_notes(batteries: list[list[Any]]) -> list[Note]:
    """Say which ratings were made relative to their row's mean."""
    sentence = "Took from each of {} the row's own mean over them."
    none = "Nothing is made relative, since no three clustered columns are ratings on one scale."
    notes = [note for names in batteries for note in about("relative", names, sentence, MOST_NAMED)]
    return notes or [Note("relative", (), none)]


def scaling_notes(scaling: Scaling, clipped: Array, features: Sequence[Any]) -> list[Note]:
    """Say what a scaling does to which features, given the feature of each ``clipped`` value."""
    if scaling.method != "balanced":
        return [Note("scaled", (), SCALED[scaling.method])] if scaling.method in SCALED else []
    logged = [n for n, c in zip(features, scaling.columns, strict=True) if c.curve == "asinh"]
    sentence = f"Clipped {count(len(clipped), 'outlier')} of {{}}."
    n_flags = sum(column.is_flag for column in scaling.columns)
    rest = "the measurements" if n_flags else "each column"
    return [
        *about("logged", logged, "Took logarithms of the long-tailed {}.", MOST_NAMED),
        *about("far", [features[at] for at in np.unique(clipped).tolist()], sentence, MOST_NAMED),
        *([Note("scaled", (), f"Standardised {rest}.")] if n_flags < len(features) else []),
    ]


def weight_notes(plan: Plan) -> list[Note]:
    """Say which columns share a unit, and which have a weight."""
    groups, multiplied, unused = defaultdict(list), list[Any](), list[Any]()
    for name, entry in plan.items():
        if entry.group and entry.role == "cluster":
            groups[entry.group].append(name)
        if entry.weight not in (0, 1):
            (multiplied if entry.role == "cluster" else unused).append(name)
    shared = "Gave {} one scale, as they are in one unit."
    return [
        *(note for names in groups.values() for note in about("unit", names, shared, 4)),
        *about("weights", multiplied, "Multiplied {} by the weights given.", 6),
        *about("idle weight", unused, "Not among the features, so without effect: {}."),
    ]
