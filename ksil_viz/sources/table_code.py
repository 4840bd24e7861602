"""Generate code for a table: the `prepare` call, and the keywords that reopen its widget."""

from typing import Any

import numpy as np
import pandas as pd

from ksil_core import prepare
from ksil_core.arrays import Array, scatter_into
from ksil_core.data.overrides import ModelColumns
from ksil_core.data.planning import FOR_MODEL
from ksil_core.data.prepare import resolve_auto
from ksil_core.data.row_set import RowSet
from ksil_core.data.sources import with_about
from ksil_viz import codegen
from ksil_viz.engine.caching import cached
from ksil_viz.engine.parts import Arguments, Code
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import Settings, thawed
from ksil_viz.engine.table import MOST_LISTED, GivenTable, GivenWeights, Table

NAMED_DATA = "prepare(data, features).source"  # a bare matrix, with the names that it was given
SHORT_TEXT = 200  # characters, past which a condition reads better than a list of rows
MOST_LEVELS = 10  # in a condition, which would otherwise be no shorter
TRIAL_ROWS = 500  # sampled from the picked rows and from the rest, to rule columns out fast


def column_in_code(name: Any, data: GivenTable) -> str:
    """Write the code that gives one of the table's columns."""
    source = "dataset.source" if data.table.is_frame else "dataset.source.table"
    holder = "about" if name in data.beside else "data" if data.is_indexable else source
    return f"{holder}[{codegen.column(name, data.source)}]"


def _dict_in_code(pairs: Any, source: Any) -> str:
    return codegen.literal({codegen.column(name, source): value for name, value in pairs})


def _plan_in_code(result: Result, with_unused: bool) -> str | None:
    """Write the column overrides not implied by ``features``. Exports omit private values."""
    readers = {reader.column: reader for reader in result.dataset.preparation.readers}
    plan, exported = {}, result.settings.exported
    for name, keys in thawed(result.settings.plan).items():
        if name in readers and exported and "missing" in keys:
            keys["missing"] = list(readers[name].missing)
        if name in readers or keys.get("role") == "weight":
            keys.pop("role", None)
        if keys and (name in readers or (with_unused and not exported)):
            plan[name] = keys
    return _dict_in_code(plan.items(), result.source) if plan else None


def _weights_in_code(result: Result) -> str | None:
    if isinstance(given := result.settings.sample_weight, GivenWeights):
        return "sample_weight"
    return None if given is None else codegen.column(given, result.source)


def prepare_code(result: Result) -> Code:
    """Write the code that makes ``dataset`` of ``data``."""
    dataset, data, source = result.dataset, result.settings.data, result.source
    arguments, scale = [NAMED_DATA if data.takes_names else "data"], dataset.scaling.method
    if data.takes_index:
        yield codegen.import_of(with_about)
        arguments = [f"with_about({arguments[0]}, about)[0]"]
    if data.table.is_frame or dataset.columns != data.table.columns:
        features = codegen.columns(dataset.columns, source)
        if any(entry.reason == FOR_MODEL for entry in dataset.preparation.plan.values()):
            yield codegen.import_of(ModelColumns)
            features = f"ModelColumns({features})"
        arguments.append(f"features={features}")
    arguments.append(f"scale={scale!r}")
    if dataset.missing != resolve_auto(source, scale, "auto")[1]:
        arguments.append(f"missing={dataset.missing!r}")
    if given := [(n, w) for n, w in dataset.column_weights.items() if n in dataset.columns]:
        arguments.append(f"column_weights={_dict_in_code(given, source)}")
    if plan := _plan_in_code(result, with_unused=False):
        arguments.append(f"plan={plan}")
    if excluded := result.settings.excluded:
        arguments.append(f"excluded={rows_in_code(excluded, result.settings)}")
    arguments += ["relative=True"] * result.settings.relative
    if weights := _weights_in_code(result):
        name = result.settings.sample_weight
        is_beside = name in data.beside
        arguments.append(f"sample_weight={column_in_code(name, data) if is_beside else weights}")
    yield codegen.import_of(prepare)
    yield codegen.call("prepare", *arguments, target="dataset")


def table_arguments(result: Result) -> Arguments:
    """Write the table's keywords for the call that reopens the widget. None omits a keyword."""
    settings, used, source = result.settings, result.dataset.columns, result.source
    data, is_auto = settings.data, "features" in settings.left_open
    # An exported page must not name an unused column.
    weights = [each for each in settings.column_weights if each[0] in used or not settings.exported]
    is_known = is_auto and (
        getattr(settings.model_input, "columns", None) or not data.table.is_frame
    )
    is_implied = is_known and len(weights) == len(settings.column_weights) and not settings.plan
    features = None if is_implied else codegen.columns(settings.features or used, source)
    excluded = settings.excluded or data.excluded
    return {
        "data": NAMED_DATA if data.takes_names and not is_implied else "data",
        "features": "features" if data.takes_names and is_implied else features,
        **{n: None if n in settings.left_open else repr(settings[n]) for n in ("scale", "missing")},
        "column_weights": _dict_in_code(weights, source) if weights else None,
        "plan": _plan_in_code(result, with_unused=True),
        "sample_weight": _weights_in_code(result),
        "excluded": rows_in_code(settings.excluded, settings) if excluded else None,
        "hover": None if settings.hover is None else codegen.columns(settings.hover, source),
        "about": "about" if data.takes_about else None,
    }


def rows_in_code(rows: RowSet, settings: Settings, plain: Any = None) -> codegen.RawCode:
    """Write rows for ``excluded=``: as a list or, if that is long, as a condition on a column.

    An exported page gets no condition, since that would quote the data.
    """
    data, text = settings.data, codegen.literal(plain or rows.plain())
    if len(text) > SHORT_TEXT and data.is_indexable and not settings.exported:
        text = _find_condition(data.table, data.beside, rows) or text
    return codegen.RawCode(text)


@cached()
def _find_condition(table: Table, beside: tuple[object, ...], rows: RowSet) -> str:
    frame = pd.DataFrame(table.source, copy=False)
    picked = scatter_into(np.ones(len(rows), bool), rows.positions, len(frame), False)
    sides = rows.positions, np.flatnonzero(~picked)
    trial = np.concatenate([side[:: len(side) // TRIAL_ROWS + 1] for side in sides])
    for name in frame.columns[:MOST_LISTED].difference(list(beside), sort=False).tolist():
        values = frame[name]
        if _condition(values.iloc[trial], picked[trial]) and (found := _condition(values, picked)):
            place = codegen.column(name, frame)
            return f"data[{place}]{found}" if table.is_frame else f"data[:, {place}]{found}"
    return ""


def _condition(values: pd.Series, picked: Array) -> str:
    """Write the test of a column, such as " > 5", that picks exactly these rows, if any does."""
    inside, rest = values[picked], values[~picked]
    if values.dtype.kind in "iuf" and inside.notna().all() and rest.notna().any():
        if inside.min() > rest.max():
            return _threshold(">", rest.max(), inside.min())
        if inside.max() < rest.min():
            return _threshold("<", inside.max(), rest.min())
    elif pd.api.types.infer_dtype(inside) in ("string", "categorical", "boolean"):
        levels = inside.drop_duplicates().tolist()
        is_plain = all(isinstance(each, str | int) for each in levels)
        if is_plain and len(levels) <= MOST_LEVELS and not rest.isin(levels).any():
            return f".isin({codegen.literal(levels)})"
    return ""


def _threshold(sign: str, low: np.generic, high: np.generic) -> str:
    """Write a comparison with the roundest number strictly between ``low`` and ``high``."""
    middle = (float(low) + float(high)) / 2
    between = (round(middle, digits) for digits in range(-15, 16))
    found = next((each for each in between if low < each < high), None)  # type: ignore[operator]
    return "" if found is None else f" {sign} {found!r}"
