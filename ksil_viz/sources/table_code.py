"""Write the code that prepares a table, and its part of the line that reopens a card."""

from typing import Any

from ksil_core import prepare
from ksil_core.data.learning import settled
from ksil_core.data.overrides import ModelColumns
from ksil_core.data.planning import OPAQUE
from ksil_core.data.sources import with_about
from ksil_viz import codegen
from ksil_viz.engine.parts import Arguments, Code
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import thawed
from ksil_viz.engine.table import GivenTable
from ksil_viz.sources.row_rules import rows_in_code

NAMED_DATA = "prepare(data, features).source"  # a bare matrix, with the names that it was given


def column_in_code(name: Any, data: GivenTable) -> str:
    """Write the code that gives one of the table's columns."""
    own = (
        "data"
        if data.is_indexable
        else "dataset.source" + ("" if data.table.is_frame else ".table")
    )
    holder = "about" if name in data.beside else own
    return f"{holder}[{codegen.column(name, data.source)}]"


def _by_column(pairs: Any, source: Any) -> str:
    return codegen.literal({codegen.column(name, source): value for name, value in pairs})


def _plan_in_code(result: Result, with_unused: bool) -> str | None:
    """Write the overrides that ``features`` does not say. A page gets a reader's words only."""
    readers = {reader.column: reader for reader in result.dataset.preparation.readers}
    plan, is_page = {}, result.settings.exported
    for name, keys in thawed(result.settings.plan).items():
        if name in readers and is_page and "missing" in keys:
            keys["missing"] = list(readers[name].missing)
        if name in readers:
            keys.pop("role", None)
        if keys and (name in readers or (with_unused and not is_page)):
            plan[name] = keys
    return _by_column(plan.items(), result.source) if plan else None


def prepare_code(result: Result) -> Code:
    """Write the code that makes ``dataset`` of ``data``."""
    dataset, data, source = result.dataset, result.settings.data, result.source
    arguments, scale = [NAMED_DATA if data.takes_names else "data"], dataset.scaling.method
    if data.takes_index:
        yield codegen.import_of(with_about)
        arguments = [f"with_about({arguments[0]}, about)[0]"]
    if data.table.is_frame or dataset.columns != data.table.columns:
        features = codegen.columns(dataset.columns, source)
        if any(entry.reason == OPAQUE for entry in dataset.preparation.plan.values()):
            yield codegen.import_of(ModelColumns)
            features = f"ModelColumns({features})"
        arguments.append(f"features={features}")
    arguments.append(f"scale={scale!r}")
    if dataset.missing != settled(source, scale, "auto")[1]:
        arguments.append(f"missing={dataset.missing!r}")
    if given := [(n, w) for n, w in dataset.column_weights.items() if n in dataset.columns]:
        arguments.append(f"column_weights={_by_column(given, source)}")
    if plan := _plan_in_code(result, with_unused=False):
        arguments.append(f"plan={plan}")
    if excluded := result.settings.excluded:
        arguments.append(f"excluded={rows_in_code(excluded, result.settings)}")
    yield codegen.import_of(prepare)
    yield codegen.call("prepare", *arguments, target="dataset")


def table_arguments(result: Result) -> Arguments:
    """State the features wherever a new column could change them."""
    settings, used, source = result.settings, result.dataset.columns, result.source
    data, is_open = settings.data, "features" in settings.left_open
    # A page names no column that it does not use.
    weights = [each for each in settings.column_weights if each[0] in used or not settings.exported]
    is_known = is_open and (
        getattr(settings.model_input, "columns", None) or not data.table.is_frame
    )
    picks = is_known and len(weights) == len(settings.column_weights) and not settings.plan
    features = None if picks else codegen.columns(settings.features or used, source)
    excluded = settings.excluded or data.excluded
    return {
        "data": NAMED_DATA if data.takes_names and not picks else "data",
        "features": "features" if data.takes_names and picks else features,
        **{n: None if n in settings.left_open else repr(settings[n]) for n in ("scale", "missing")},
        "column_weights": _by_column(weights, source) if weights else None,
        "plan": _plan_in_code(result, with_unused=True),
        "excluded": rows_in_code(settings.excluded, settings) if excluded else None,
        "hover": None if settings.hover is None else codegen.columns(settings.hover, source),
        "about": "about" if data.takes_about else None,
    }
