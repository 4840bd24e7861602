"""Make a table's plan (how each column is read and used), and parse the clustered columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Matrix
from ksil_core.data.columns.categories import Category
from ksil_core.data.columns.cells import Cells, cells_of, cells_of_matrix
from ksil_core.data.columns.kinds import read_as
from ksil_core.data.columns.numbers import Coordinates, Number, without_codes
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.texts import Text, is_unspaced
from ksil_core.data.inference.infer import infer, with_role
from ksil_core.data.inference.roles import NAMED_WEIGHT
from ksil_core.data.layout import reject_total_rows
from ksil_core.data.notes import plan_notes
from ksil_core.data.overrides import ModelColumns
from ksil_core.data.plan import Entry, Overrides, Plan
from ksil_core.data.sources import columns_of, matrix_of, table_of
from ksil_core.data.table import as_floats
from ksil_core.wording import listing, quoted

MOST_PROBLEMS = 10
MATRIX_COLUMN = Entry("number", reason="It is a column of a matrix.")
NOT_IN_FEATURES = replace(MATRIX_COLUMN, role="describe", cause="unnamed")
FOR_MODEL = "It is left to the model."

# The parsed values (one number per cell), each column's reader, and a plan that covers them.
ReadColumns = tuple[Matrix, tuple[Reader, ...], Plan]


def read_features(source: Any, features: Any, given: Overrides, scale: str) -> ReadColumns:
    """Plan and parse the ``features``, or if None the columns that `infer` chooses."""
    named = [name for name, keys in given.items() if keys.get("role") == "cluster"]
    if not isinstance(source, pd.DataFrame):
        return _read_matrix(source, features, given, scale)
    table = cells_of(source)
    reject_total_rows(source, (table[name] for name in (table if features is None else named)))
    # Also plan any likely weight column, to suggest it even if ``features`` omits it.
    likely = [
        n for n, cells in table.items() if n not in given and NAMED_WEIGHT.match(cells.name_words)
    ]
    plan = infer(table, given, scale, None if features is None else [*given, *likely])
    names = [name for name in plan if plan[name].role == "cluster"]
    names = [name for name in named if name in names] if set(names) <= set(named) else names
    if not names:
        raise ValueError(_no_columns_error(plan))
    if isinstance(features, ModelColumns):
        unusable = (name for name in names if plan[name].problem or plan[name].kind == Text.kind)
        for name in unusable:
            plan[name] = replace(plan[name], kind=Category.kind, problem="", reason=FOR_MODEL)
    if len(names) == 1 and plan[names[0]].kind == Text.kind and not plan[names[0]].problem:
        return _read_texts(table[names[0]], plan)
    return _read_columns([table[name] for name in names], plan, isinstance(features, ModelColumns))


def whole_plan(source: Any, known: Plan, given: Overrides, table: Any = None) -> dict[Any, Entry]:
    """Extend the ``known`` plan of a fit to every column. Clustered columns keep their order."""
    is_dataframe = isinstance(source, pd.DataFrame)
    rest = [name for name in table_of(source) if not (is_dataframe and name in known)]
    table = table or (cells_of(table_of(source)) if rest else {})
    # Only the fit decides what is clustered on.
    asked = {n: dict(given.get(n, {}).items() - {("role", "cluster")}) for n in rest}
    plan = dict.fromkeys(columns_of(source), NOT_IN_FEATURES) | dict(known)
    plan |= infer(table, asked, only=rest)
    clustered = (name for name, entry in known.items() if entry.role == "cluster")
    order = [next(clustered) if entry.role == "cluster" else name for name, entry in plan.items()]
    return {name: plan[name] for name in order} | plan


def _no_columns_error(plan: Plan) -> str:
    if plan and all(entry.cause == "weight 0" for entry in plan.values()):
        return "Every column has a weight of 0, so nothing is left to cluster on."
    notes = " ".join(note.text for note in plan_notes(plan, ()))
    return (
        f"The table has no column of measurements or categories. {notes} "
        "Name the columns to use with features=."
    )


def _read_columns(columns: list[Cells], plan: Plan, is_lenient: bool) -> ReadColumns:
    readers, values, problems = [], [], {}
    for cells in columns:
        entry = plan[cells.name]
        if entry.problem or entry.kind == Text.kind:
            problems[cells.name] = _column_error(cells.name, entry)
            continue
        reader, numbers, bad_rows = read_as(cells, entry)
        if len(bad_rows) and is_lenient:
            plan = {**plan, cells.name: replace(entry, kind=Category.kind, reason=FOR_MODEL)}
            numbers = (reader := Category.fit(cells, entry)).read(cells)[0]
        elif len(bad_rows):
            problems[cells.name] = reader.error_for(cells.column.iloc[bad_rows[0]])
        readers.append(reader)
        values.append(numbers)
    if problems:
        others = list(map(quoted, problems))[MOST_PROBLEMS:]
        more = [f"Nor can {listing(others, len(others))} be read."] if others else []
        raise ValueError("\n".join([*list(problems.values())[:MOST_PROBLEMS], *more]))
    first = {each.name: plan[each.name] for each in columns}
    # Column-major, since nearly all that follows goes column by column.
    return np.array(values).T, tuple(readers), first | dict(plan)


def _column_error(name: Any, entry: Entry) -> str:
    if entry.problem:
        return entry.problem + " Leave it out." * entry.problem.endswith(("empty.", "bytes."))
    return (
        f"Column {quoted(name)} is text in which hardly any value repeats. Leave it out. "
        "Free text is clustered by its words if features names it alone."
    )


def _read_texts(cells: Cells, plan: Plan) -> ReadColumns:
    if is_unspaced(cells.words):
        raise ValueError(
            f"The texts of column {quoted(cells.name)} have no spaces between their words, as in "
            "Chinese, Japanese or Thai. Put spaces in with a word segmenter, or cluster embeddings."
        )
    reader = Text.fit(cells, plan[cells.name])
    reader = reader.with_vocabulary(texts := reader.texts(cells))
    if not reader.words:
        raise ValueError(
            f"No two texts of column {quoted(cells.name)} share a word, but for stop words, so "
            "there is nothing to cluster them by."
        )
    return reader.tfidf(texts), (reader,), plan


def _read_matrix(source: Any, features: Any, given: Overrides, scale: str) -> ReadColumns:
    columns, spaces, X = columns_of(source), getattr(source, "spaces", {}), matrix_of(source)
    names = list(columns if features is None else features)
    if names[0] in spaces and len(names) == 1:
        space = as_floats(spaces[names[0]])
        return space, (Coordinates(names[0], width=space.shape[1]),), {names[0]: MATRIX_COLUMN}
    if mixed := [name for name in names if name not in columns]:
        what = "a space of its own" if mixed[0] in spaces else "beside the matrix"
        remedy = "name it alone" if mixed[0] in spaces else "leave it out"
        raise ValueError(f"{quoted(mixed[0])} is {what}, so features must {remedy}.")
    plan = {**dict.fromkeys(names, MATRIX_COLUMN), **_plan_matrix(source, names, given, scale)}
    if not (names := [name for name, entry in plan.items() if entry.role == "cluster"]):
        raise ValueError(_no_columns_error(plan))
    X = X if names == list(columns) else X[:, columns.get_indexer(names)]
    readers = tuple(Number(name, plan[name].missing) for name in names)
    return without_codes(X, readers), readers, plan


def _plan_matrix(source: Any, names: list[Any], given: Overrides, scale: str) -> Plan:
    """Plan a matrix's columns as numbers. Only "balanced" seeks missing-value codes and groups."""
    columns, X = columns_of(source), matrix_of(source)
    given = {name: keys for name, keys in given.items() if name in columns}
    for name, keys in given.items():
        if keys.get("kind", "number") != "number" or (keys.get("missing") and sparse.issparse(X)):
            raise ValueError(
                f"Column {quoted(name)} of a matrix is read as it stands. Pass a DataFrame."
            )
    if scale == "balanced" and not sparse.issparse(X):
        table = cells_of_matrix(X, columns)
        asked = {name: {"role": "cluster"} for name in names}
        asked |= {n: {**asked.get(n, {}), **keys} for n, keys in given.items()}
        return infer(table, {n: {**k, "kind": "number"} for n, k in asked.items()}, scale, asked)
    chosen, plan = set(names), {}
    for name, keys in given.items():
        entry = replace(MATRIX_COLUMN, missing=keys.get("missing", ()))
        plan[name] = with_role(entry, keys, "" if name in chosen else NOT_IN_FEATURES.cause)
    return plan
