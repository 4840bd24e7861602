"""A user's table as a source: the arguments of `prepare` are its settings."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from ksil_core import Dataset, prepare
from ksil_core.data.learning import settled
from ksil_core.data.missing import MISSING
from ksil_core.data.named import NamedMatrix
from ksil_core.data.notes import Note, about
from ksil_core.data.overrides import ModelColumns, as_names, check_columns, read_plan, read_weights
from ksil_core.data.planning import OPAQUE
from ksil_core.data.row_set import RowSet
from ksil_core.data.scaling import SCALES
from ksil_core.data.sources import (
    every_column,
    positions_of,
    table_of,
    with_about,
    with_names,
)
from ksil_core.data.table import as_source, has_own_index
from ksil_core.scoring.given_labels import reserved_columns
from ksil_core.scoring.model_columns import ModelInput, input_of
from ksil_viz import codegen
from ksil_viz.engine.caching import cached
from ksil_viz.engine.parts import Arguments, Change, Code, Source
from ksil_viz.engine.result import Result
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import (
    Control,
    Items,
    Options,
    Pairs,
    Setting,
    Settings,
    Values,
    frozen_plan,
    labelled,
    thawed,
)
from ksil_viz.engine.table import MOST_LISTED, GivenTable, Table
from ksil_viz.geometry.projection import Projection, project
from ksil_viz.sources.row_rules import rows_in_code

NAMED_DATA = "prepare(data, features).source"  # a bare matrix, with the names that it was given
# The values that leave the choice to `prepare`.
OPEN: Values = {"features": None, "scale": "auto", "missing": "auto"}


def _columns(result: Result) -> Options:
    data = result.settings.data
    if spaces := list(getattr(data.source, "spaces", ())):
        return labelled(*spaces) if set(result.settings.features or ()) & set(spaces) else []
    offered = [name for name in data.table.columns if name not in data.unclustered]
    return labelled(*offered) if len(offered) <= MOST_LISTED else []


def _hover(name: str, value: Any, settings: Settings) -> Items:
    names, source = as_names(value, name), settings.data.source
    levels = [each for each in table_of(source).index.names if each is not None]
    return Items(names and check_columns([*every_column(source), *levels], names, name))


DATA = Setting(
    "data", doc="A DataFrame, an array, a sparse matrix, an AnnData or a `Dataset`.", fixed=True
)
ABOUT = Setting(
    "about",
    doc="A table of more columns, for hovering, colours and traits. They are not clustered on.",
    check=lambda *_: None,  # it is part of the data by then
    fixed=True,
)
FEATURES = Setting(
    "features",
    doc="The columns to cluster on. By default, `prepare` chooses them.",
    control=Control("columns", "Columns", "What is clustered on"),
    check=lambda _, value, __: None if value is None else Items(as_names(value)),
    options=_columns,
    exportable=lambda result: result.dataset.columns,
)
SCALE = Setting(
    "scale",
    "auto",
    "How columns are put on one footing, as in `prepare`.",
    Control("select", "Scaling", "Puts columns on one footing"),
    options=labelled(*SCALES),
)
MISSING_VALUES = Setting(
    "missing",
    "auto",
    'Whether gaps are filled ("impute") or their rows dropped ("drop"), as in `prepare`.',
    Control("select", "Missing values", "Fill the gaps, or drop their rows"),
    options=labelled(*MISSING),
)
COLUMN_WEIGHTS = Setting(
    "column_weights",
    doc="A dict that says how much each column counts, 1 by default.",
    check=lambda _, value, settings: Pairs(
        read_weights(settings.data.source, thawed(value)).items()
    ),
    start=Pairs(),
)
PLAN = Setting(
    "plan",
    doc="A dict by column, as in `prepare`. It is read as the whole plan, with what was inferred.",
    check=lambda _, value, settings: frozen_plan(read_plan(settings.data.source, thawed(value))),
    start=Pairs(),
    completed=lambda result: {name: entry.as_dict() for name, entry in result.plan.items()},
)
EXCLUDED = Setting(
    "excluded",
    doc="The rows to leave out, as positions, a mask, or a pandas Index of row labels.",
    check=lambda name, value, settings: RowSet(positions_of(value, settings.data.source, name)),
    start=RowSet(),
)
HOVER = Setting(
    "hover",
    doc="The columns, or the index by its name, that hovering shows and an exported page quotes. "
    "By default, the live card shows the first eight that are clustered on, and a page none.",
    check=_hover,
    fixed=True,
)
# The settings that show what `prepare` chose. Nobody has set them, so it chooses again each time.
LEFT_OPEN = Setting("left_open", tuple(OPEN))
PICKED = Setting("picked")  # the scaling and the columns, when it last chose those
BEFORE_TEXTS = Setting("before_texts")  # what ``spherical`` was, while texts are clustered
MODEL_INPUT = Setting("model_input")  # what the user's models read, if that is only some columns
LABELLED = Setting("labelled", 0)  # the rows that the user's own labels cover
MOST_DROPPED = 0.2  # of those


def model_input(models: list[Any], data: GivenTable) -> ModelInput | None:
    """Say which columns some of the user's models read, and whether they take gaps."""
    if not models:
        return None
    return input_of(
        models, data.table.without(data.unclustered) if data.unclustered else data.source
    )


def _read(change: Change) -> Values:
    """Take in the table, and the preparation of a Dataset where no other is named."""
    if not change.is_opening:
        return {}
    asked, given = change.asked, change.asked["data"]
    dataset = given if isinstance(given, Dataset) else None
    raw = dataset.source if dataset else as_source(given)
    named, features = with_names(raw, asked.get("features"))
    source, beside = with_about(named, asked.get("about"))
    table, labels = Table.of(source), asked.get("labels")
    labelings = list(labels.values()) if isinstance(labels, Mapping) else [labels]
    columns, embedding = [each for each in labelings if is_scalar(each)], asked.get("embedding")
    picks = asked.get("features") is None and dataset is None
    data = GivenTable(
        table,
        reserved_columns(table.source, picks, [*labelings, asked.get("compare")], embedding),
        reserved_columns(table.source, True, columns, embedding),
        beside,
        RowSet(dataset.excluded if dataset else ()),
        has_index=has_own_index(raw if dataset else given) or isinstance(source, NamedMatrix),
        is_indexable=type(given) is type(source) in (pd.DataFrame, np.ndarray) and given.ndim == 2,
        is_dataset=dataset is not None,
        takes_names=named is not raw,
        takes_about="about" in asked,
        takes_index=not table_of(source).index.equals(table_of(named).index),
    )
    own = {name: value for name, value in _settings_of(dataset).items() if name not in asked}
    if "edits" in asked or not data.excluded:  # a log has the Dataset's exclusions too
        own.pop("excluded", None)
    return own | {"data": data} | ({"features": features} if "features" in asked else {})


def _settings_of(dataset: Dataset | None) -> Values:
    if dataset is None:
        return {}
    return {
        "features": None if dataset.automatic else dataset.columns,
        "scale": dataset.scaling.method,
        "missing": dataset.missing,
        "column_weights": dataset.column_weights,
        "plan": dataset.overrides,
        "excluded": dataset.excluded,
    }


def _follow(settings: Settings, change: Change) -> Values:
    """A setting that is given stays, but for the very columns that `prepare` picks."""

    def is_open(name: str) -> bool:
        if name not in change:
            return name in settings.left_open
        # While it picks them, its notes say why it left others out.
        is_picked = name == "features" and (settings.scale, settings.features) == settings.picked
        return settings[name] == OPEN[name] or is_picked

    return {"left_open": tuple(filter(is_open, OPEN)), "plan": _without_outdated(settings, change)}


def _without_outdated(settings: Settings, change: Change) -> Pairs:
    """The last word counts, so ``features`` and ``column_weights`` take theirs out of the plan."""
    plan = thawed(settings.plan)
    for name, keys in () if "plan" in change else plan.items():
        is_named = name in (settings.features or ())
        if "features" in change and (is_named or keys.get("role") in ("cluster", "describe")):
            keys.pop("role", None)
        if "column_weights" in change:
            keys.pop("weight", None)
    return frozen_plan(plan)


def prepared_rows(settings: Settings) -> Rows:
    """Prepare the table."""
    data, unclustered = settings.data, settings.data.unclustered
    features, scale, missing = (
        value if name in settings.left_open else settings[name] for name, value in OPEN.items()
    )
    if features is not None:
        features = Items(name for name in features if name not in unclustered)
    elif read := settings.model_input:
        features, missing = read.columns, "impute" if read.fill and missing == "auto" else missing
    weights, plan = (
        Pairs(pair for pair in each if pair[0] not in unclustered)
        for each in (settings.column_weights, settings.plan)
    )
    is_open, (method, missing) = missing == "auto", settled(data.source, scale, missing)

    def made(method: str, missing: str, excluded: RowSet = settings.excluded) -> Rows:
        return data.table.rows(unclustered, features, method, missing, weights, plan, excluded)

    if is_open and missing == "drop" and settings.labelled:
        needed = (1 - MOST_DROPPED) * settings.labelled - len(data.excluded)
        missing = (
            "drop" if _leaves(lambda: made(method, "drop", data.excluded), needed) else "impute"
        )
    rows = made(method, missing)
    by_direction = scale == "auto" and settings.get("spherical") and rows.have_shapes
    return made("none", missing) if by_direction else rows


def _leaves(dropping: Callable[[], Rows], n_rows: float) -> bool:
    try:
        return len(dropping().dataset.positions) >= n_rows
    except ValueError:  # too few are left, or else filling will tell of the same fault
        return False


def rows_as_given(settings: Settings) -> Dataset:
    """Return the dataset that things beside the table line up with, before any edit."""
    return prepared_rows(settings.replace(excluded=settings.data.excluded, left_open=())).dataset


def _settled(rows: Rows, settings: Settings) -> Values:
    dataset, table = rows.dataset, settings.data.table
    unnamed = not table.is_frame and len(dataset.columns) == len(table.columns) > MOST_LISTED
    # A column with a weight of 0 stays among those that were named, for when it gets another.
    is_kept = not (dataset.automatic or settings.exported)
    idle = [name for name, weight in settings.column_weights if weight == 0 and is_kept]
    named = [name for name in settings.features or () if name in idle]
    picked = dataset.scaling.method, Items(dataset.columns)
    return {
        "features": None if unnamed else Items([*dataset.columns, *named]),
        "scale": dataset.scaling.method,
        "missing": dataset.missing,
        "picked": picked if "features" in settings.left_open else settings.picked,
        **_direction(dataset, settings),
    }


def _direction(dataset: Dataset, settings: Settings) -> Values:
    """Texts go by direction. Other columns get back the choice that held before."""
    is_text, before = dataset.preparation.is_text, settings.before_texts
    if "spherical" not in settings or is_text == (before is not None and settings.spherical):
        return {}
    before = settings.spherical if before is None else before
    return {"spherical": is_text or before, "before_texts": before if is_text else None}


@cached()
def principal_plane(rows: Rows, space: Dataset) -> Projection:
    """Project on the first two principal components, or on the two features that there are."""
    return project(space, None, None, False)


def _notes(result: Result) -> list[Note]:
    data = result.settings.data
    reserved = list(data.reserved) if data.table.is_frame else []
    # A finding and the card's own question tell of the first two. A mismatch quotes cells.
    untold = ("unrelated", "question", *["mismatch"] * result.settings.exported)
    said = [note for note in result.dataset.record if note.kind not in untold]
    return [*about("reserved", reserved, "Kept out of the features: {}."), *said]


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


def _arguments(result: Result) -> Arguments:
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


TABLE = Source(
    settings=(
        *(DATA, FEATURES, SCALE, MISSING_VALUES, COLUMN_WEIGHTS, PLAN, EXCLUDED, HOVER),
        *(LEFT_OPEN, PICKED, BEFORE_TEXTS, MODEL_INPUT, LABELLED),
    ),
    expand=_read,
    follow=_follow,
    rows=prepared_rows,
    settled=_settled,
    plane=lambda shown, _: principal_plane(shown.found.rows.all_rows, shown.found.space),
    notes=_notes,
    code=lambda result: [
        "# `data` is your table, with its rows in the same order.",
        *prepare_code(result),
    ],
    arguments=_arguments,
)
# For labels from elsewhere, whose scores are to equal scikit-learn's.
UNSCALED = replace(SCALE, default="none", doc=f'{SCALE.doc} Here it is "none" unless it is named.')


def _unscaled_arguments(result: Result) -> Arguments:
    is_usual = result.settings.scale == "none" and not result.settings.data.is_dataset
    return {**_arguments(result), "scale": None if is_usual else repr(result.settings.scale)}


UNSCALED_TABLE = TABLE.but(
    UNSCALED, replace(LEFT_OPEN, default=("features", "missing")), arguments=_unscaled_arguments
)
