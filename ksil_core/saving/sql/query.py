"""Write the whole query: a chain of steps that read, fill, scale and find the nearest centre.

The steps are common table expressions inside a subquery, so that only the label is added.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from ksil_core import checks
from ksil_core.arrays import slices
from ksil_core.data.inference.batteries import Batteries
from ksil_core.data.preparation import Preparation
from ksil_core.data.scaling import ColumnScale
from ksil_core.distances.points import TIE
from ksil_core.limits import MAX_MAGNITUDE
from ksil_core.saving.space import Affine
from ksil_core.saving.splits import Split
from ksil_core.saving.sql.cells import Cell, Step
from ksil_core.saving.sql.dialects import (
    DIALECTS,
    SPACES,
    Dialect,
    as_double,
    identifier,
    literal,
    real,
)
from ksil_core.wording import quoted

if TYPE_CHECKING:
    from ksil_core.saving.saved import SavedClustering

ROW, LABEL = '"the row to label"', '"the label of the row"'  # no table's columns are called so
MOST_COLUMNS = 1_600  # in one SELECT of PostgreSQL's
MOST_TERMS = 100_000  # that is a query of several megabytes
AT_ONCE = 50  # terms of a sum, or arguments of a function, so that no database finds it too deep
CURVES = {
    "line": "{x}",
    "log": "LN(CASE WHEN {x} > 0 THEN {x} END)",
    "signed log": "SIGN({x}) * LN(1 + ABS({x}))",
    "asinh": "ASINH({x} / {knee})",
}


def query_of(saved: "SavedClustering", table: Any, dialect_name: str, column: str) -> str:
    """Write the SELECT. NULL spreads from any value that keeps a row from being placed."""
    dialect = DIALECTS[checks.one_of("dialect", dialect_name, tuple(DIALECTS))]
    source, label = _table(table), identifier(_name("column", column))
    _check_writable(saved, dialect, column)
    steps = list(_prepared(saved.preparation, dialect))
    steps += [_mapped(saved.affine, list(steps[-1]))] if saved.affine else []
    steps += _on_sphere(list(steps[-1])) if saved.spherical else []
    steps += _chosen(saved, list(steps[-1]), dialect)
    if (widest := max(map(len, steps))) > MOST_COLUMNS:
        raise ValueError(f"The query would need {widest:,} columns at once, which is too many.")
    answer, last = _answer(saved.answers), f"step{len(steps)}"
    if dialect.carries_row:
        selects = _selects([{ROW: ROW} | step for step in steps], f"{source} AS {ROW}", dialect)
        # The empty union makes sure that there is an earlier column of labels to leave out.
        return (
            f"SELECT * EXCLUDE ({label}, {LABEL}), {LABEL} AS {label} FROM (\n"
            f"SELECT {ROW}.*, {answer} AS {LABEL} FROM (\n{selects}\n  SELECT * FROM {last}\n)\n"
            f"UNION ALL BY NAME SELECT NULL AS {label} WHERE FALSE)"
        )
    # These cannot leave out a column by its name. If the table has one too, the WHERE is an error.
    return (
        f"SELECT {ROW}.*, (\n{_selects(steps, '', dialect)}\n  SELECT {answer} FROM {last}\n"
        f") AS {label} FROM {source} AS {ROW}, (SELECT 1 AS {label}) AS added WHERE {label} = 1"
    )


def _name(parameter: str, name: Any) -> str:
    if not (isinstance(name, str) and name):
        checks.refuse(parameter, "a name", name)
    return name


def _table(table: Any) -> str:
    parts = table if isinstance(table, tuple) and table else _name("table", table).split(".")
    return ".".join(identifier(_name("Each part of table", part)) for part in parts)


def _check_writable(saved: "SavedClustering", dialect: Dialect, column: str) -> None:
    preparation, seen = saved.preparation, dict[bytes, Any]()
    if preparation.is_text:
        raise ValueError(
            "SQL cannot split texts into words as the fit did. Label them with predict."
        )
    if preparation.is_space or not preparation.knows_names:
        raise ValueError(
            "SQL reads columns by name, but this was fitted to a matrix without names."
        )
    for name in preparation.columns:
        if not isinstance(name, str | int) or name == "":
            raise ValueError(
                f"{name!r} cannot be a column's name in SQL. Rename it, and fit again."
            )
        key = str(name).lower().encode(errors="replace")[: dialect.longest_name]
        if (other := seen.setdefault(key, name)) is not name:
            raise ValueError(
                f"SQL does not tell the columns {quoted(other)} and {quoted(name)} apart."
            )
    taken = {str(name).lower() for name in preparation.fitted_columns}
    if not dialect.carries_row and column.lower() in taken:
        raise ValueError(
            f"The table has a column {quoted(column)} already, which {dialect.name} would give in "
            "place of the labels. Name another with column=."
        )
    terms = len(saved.all_labels) * saved.centers.shape[1]
    terms += saved.affine.weights.size if saved.affine else 0
    if terms > MOST_TERMS:
        raise ValueError(f"The query would have {terms:,} terms, past the limit of {MOST_TERMS:,}.")


def _selects(steps: Sequence[Step], first_source: str, dialect: Dialect) -> str:
    selects = (
        f"  step{at + 1} AS ({_select(step, f'step{at}' if at else first_source, dialect)})"
        for at, step in enumerate(steps)
    )
    return "  WITH\n" + ",\n".join(selects)


def _select(step: Step, source: str, dialect: Dialect) -> str:
    kept = ", ".join(name for name, text in step.items() if text == name)
    made = [f"{text} AS {name}" for name, text in step.items() if text != name]
    ending = f"FROM {source} {dialect.fence}" if source else dialect.fence
    lines = ",\n    ".join(filter(None, [kept, *made]))
    return f"SELECT\n    {lines}\n  {ending.strip()}"


def _shared_texts(preparation: Preparation, dialect: Dialect) -> Step:
    """Write once the long texts that the reading of every column uses."""
    kinds, texts = {reader.literal for reader in preparation.readers}, Step()
    if False in kinds:
        texts["no_answer"] = literal(dialect.no_answer)
    if True in kinds:
        texts["placeholder"] = literal(dialect.placeholder)
        texts["spaces"] = " || ".join(map(dialect.letter, SPACES))
    return texts


def _prepared(preparation: Preparation, dialect: Dialect) -> Iterator[Step]:
    """Read, fill and scale."""
    cells = [
        Cell(reader, f"{ROW}.{identifier(str(reader.column))}", at, dialect)
        for at, reader in enumerate(preparation.readers)
    ]
    values = [reader.sql(cell) for reader, cell in zip(preparation.readers, cells, strict=True)]
    step = _shared_texts(preparation, dialect)
    for parts in zip_longest(*(cell.steps for cell in cells), fillvalue=Step()):
        yield step | {name: text for part in parts for name, text in part.items()}
        step = _kept([*step, *(name for part in parts for name in part)])
    yield (step := {f"value{at}": value for at, value in enumerate(values)})
    if preparation.relative:
        yield _kept(step) | dict(_battery_means(preparation.relative))
        of = {f"value{at}": n for n, each in enumerate(preparation.relative) for at in each}
        yield {name: f"{name} - mean{of[name]}" if name in of else name for name in step}
    if preparation.fills is not None:
        n_missing = _sum([f"CASE WHEN {name} IS NULL THEN 1 ELSE 0 END" for name in step])
        yield _kept(step) | {
            "can_fill": f"{n_missing} <= {math.floor(preparation.most_missing * len(step))}"
        }
    yield (step := {f"x{at}": each for at, each in enumerate(_features(preparation))})
    if scales := preparation.scaling.columns:
        yield {name: _scaled(name, scale) for name, scale in zip(step, scales, strict=True)}


def _battery_means(batteries: Batteries) -> Iterator[tuple[str, str]]:
    """Write each battery's mean over the ratings that a row gave."""
    for number, places in enumerate(batteries):
        given = {at: f"CASE WHEN ABS(value{at}) <= {real(MAX_MAGNITUDE)}" for at in places}
        total = _sum([f"{when} THEN value{at} ELSE 0 END" for at, when in given.items()])
        n_given = _sum([f"{when} THEN 1 ELSE 0 END" for when in given.values()])
        yield f"mean{number}", f"COALESCE({as_double(total)} / NULLIF({n_given}, 0), 0)"


def _features(preparation: Preparation) -> Iterator[str]:
    fills = None if preparation.fills is None else iter(preparation.fills)
    for at, reader in enumerate(preparation.readers):
        value = f"value{at}"
        for feature in reader.sql_features(value):
            known = f"WHEN ABS({value}) <= {real(MAX_MAGNITUDE)} THEN {feature}"
            fill = f" WHEN {value} IS NULL AND can_fill THEN {real(next(fills))}" if fills else ""
            yield as_double(f"CASE {known}{fill} END")


def _scaled(name: str, scale: ColumnScale) -> str:
    ends, unknown = (("<", scale.low), (">", scale.high)), scale.unknown
    beyond = [
        f"WHEN {name} {sign} {real(end)} THEN {real(end if unknown is None else unknown)}"
        for sign, end in ends
        if math.isfinite(end)
    ]
    within = f"CASE {' '.join(beyond)} ELSE {name} END" if beyond else name
    bent = CURVES[scale.curve].format(x=within, knee=real(scale.knee))
    return f"({bent} - {real(scale.center)}) / {real(scale.spread)}"


def _mapped(affine: Affine, names: Sequence[str]) -> Step:
    if affine.weights.ndim == 1:
        sums = [f"{name} * {real(w)}" for name, w in zip(names, affine.weights, strict=True)]
    else:
        sums = [
            _sum([f"{name} * {real(w)}" for name, w in zip(names, weights, strict=True)])
            for weights in affine.weights.T
        ]
    return {f"x{at}": f"{sums[at]} + {real(offset)}" for at, offset in enumerate(affine.offset)}


def _on_sphere(names: Sequence[str]) -> list[Step]:
    length = f"NULLIF(SQRT({_sum([f'{name} * {name}' for name in names])}), 0)"
    return [_kept(names) | {"size": length}, {name: f"{name} / size" for name in names}]


def _chosen(saved: "SavedClustering", names: Sequence[str], dialect: Dialect) -> Iterator[Step]:
    """Find the nearest of the centres and of each split's parts, and then follow the splits."""
    place, choices = saved.all_labels.index, [Split((), saved.labels, saved.centers), *saved.splits]
    yield (
        step := {
            f"distance{place(label)}": _sum(
                [f"POWER({name} - {real(c)}, 2)" for name, c in zip(names, center, strict=True)]
            )
            for each in choices
            for label, center in zip(each.labels, each.centers, strict=True)
        }
    )
    groups = [list(map(place, each.labels)) for each in choices]
    yield _kept(step) | {
        f"least{at}": f"{_least([f'distance{code}' for code in codes], dialect)} * {real(TIE)}"
        for at, codes in enumerate(groups)
    }
    nearest = [
        f"CASE {' '.join(f'WHEN distance{code} <= least{at} THEN {code}' for code in codes)} END"
        for at, codes in enumerate(groups)
    ]
    yield (step := {"code": nearest[0]} | {f"part{at}": e for at, e in enumerate(nearest[1:])})
    for at, split in enumerate(saved.splits):
        is_split = dialect.among.format(x="code", keys=", ".join(str(place(e)) for e in split.of))
        yield _kept(step) | {"code": f"CASE WHEN {is_split} THEN part{at} ELSE code END"}


def _answer(answers: Sequence[Any]) -> str:
    is_text = any(isinstance(each, str) for each in answers)  # a column has one type
    written = (literal(str(each)) if is_text else str(each) for each in answers)
    return f"CASE code {' '.join(f'WHEN {at} THEN {each}' for at, each in enumerate(written))} END"


def _kept(names: Any) -> Step:
    return {name: name for name in names}


def _sum(terms: Sequence[str]) -> str:
    parts = [" + ".join(terms[span]) for span in slices(len(terms), AT_ONCE)]
    return parts[0] if len(parts) == 1 else _sum([f"({part})" for part in parts])


def _least(names: Sequence[str], dialect: Dialect) -> str:
    if len(names) == 1:
        return names[0]
    parts = (names[span] for span in slices(len(names), AT_ONCE))
    return _least(
        [f"{dialect.least}({', '.join(p)})" if len(p) > 1 else p[0] for p in parts], dialect
    )
