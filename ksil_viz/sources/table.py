"""A user's table as a widget's data source, whose settings are the arguments of `prepare`.

The plan is a dict by column of how it is encoded, and of its role, such as "cluster" or "weight".
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from ksil_core import Dataset
from ksil_core.data.named import NamedMatrix
from ksil_core.data.notes import Note, about
from ksil_core.data.overrides import as_names, check_columns, read_plan, read_weights
from ksil_core.data.prepare import MISSING
from ksil_core.data.row_set import RowSet
from ksil_core.data.row_weights import resolve_row_weights, weight_columns
from ksil_core.data.scaling import SCALES
from ksil_core.data.sources import every_column, positions_of, table_of, with_about, with_names
from ksil_core.data.table import as_source, has_own_index
from ksil_core.scoring.given_labels import reserved_columns
from ksil_viz.engine.caching import cached
from ksil_viz.engine.parts import Arguments, Change, Source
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
from ksil_viz.engine.table import MOST_LISTED, GivenTable, GivenWeights, Table
from ksil_viz.geometry.projection import Projection, project
from ksil_viz.sources.table_code import prepare_code, table_arguments
from ksil_viz.sources.table_rows import AUTO, prepared_rows, resolved_settings


def _column_options(result: Result) -> Options:
    data = result.settings.data
    if spaces := list(getattr(data.source, "spaces", ())):
        return labelled(*spaces) if set(result.settings.features or ()) & set(spaces) else []
    offered = [name for name in data.table.columns if name not in data.unclustered]
    return labelled(*offered) if len(offered) <= MOST_LISTED else []


def _check_hover(name: str, value: Any, settings: Settings) -> Items:
    names, source = as_names(value, name), settings.data.source
    levels = [each for each in table_of(source).index.names if each is not None]
    return Items(names and check_columns([*every_column(source), *levels], names, name))


def _check_sample_weight(_: str, value: Any, settings: Settings) -> Any:
    if isinstance(value, GivenWeights):
        return value
    # A column's values are checked as the rows are prepared, since some may be excluded.
    if is_scalar(value) and value in settings.data.table.columns:
        return value
    excluded = settings.data.excluded.positions
    weights, roles = resolve_row_weights(settings.data.source, value, {}, excluded)
    return next(iter(roles), None if weights is None else GivenWeights(weights))


DATA = Setting(
    "data", doc="A DataFrame, an array, a sparse matrix, an AnnData or a `Dataset`.", fixed=True
)
ABOUT = Setting(
    "about",
    doc="A table of extra columns for tooltips, colours and descriptions, never clustered on.",
    check=lambda *_: None,  # `_read` has already joined it to the data
    fixed=True,
)
FEATURES = Setting(
    "features",
    doc="The columns to cluster on. By default, `prepare` chooses them.",
    control=Control("columns", "Columns", "What is clustered on"),
    check=lambda _, value, __: None if value is None else Items(as_names(value)),
    options=_column_options,
    exportable=lambda result: result.dataset.columns,
)
SCALE = Setting(
    "scale",
    "auto",
    "How columns are scaled, as in `prepare`.",
    Control("select", "Scaling", "Makes columns comparable"),
    options=labelled(*SCALES),
)
MISSING_VALUES = Setting(
    "missing",
    "auto",
    'Whether missing values are filled ("impute") or their rows dropped ("drop"), as in `prepare`.',
    Control("select", "Missing values", "Fill them, or drop their rows"),
    options=labelled(*MISSING),
)
RELATIVE = Setting(
    "relative",
    False,
    "Whether each row's mean over a group of ratings is subtracted from them, as in `prepare`.",
    Control("toggle", "Relative ratings", "Ignores who rates everything high"),
    options=labelled(False, True),
)
COLUMN_WEIGHTS = Setting(
    "column_weights",
    doc="A dict that says how much each column counts, 1 by default.",
    check=lambda _, value, settings: Pairs(
        read_weights(settings.data.source, thawed(value)).items()
    ),
    start=Pairs(),
)
SAMPLE_WEIGHT = Setting(
    "sample_weight",
    doc="How much each row counts, as a column's name, a Series or an array.",
    check=_check_sample_weight,
)
PLAN = Setting(
    "plan",
    doc="Overrides by column, as in `prepare`. Reading it also gives all that was inferred.",
    check=lambda _, value, settings: frozen_plan(read_plan(settings.data.source, thawed(value))),
    start=Pairs(),
    getter=lambda result: {name: entry.as_dict() for name, entry in result.plan.items()},
)
EXCLUDED = Setting(
    "excluded",
    doc="The rows to leave out, as positions, a mask, or a pandas Index of row labels.",
    check=lambda name, value, settings: RowSet(positions_of(value, settings.data.source, name)),
    start=RowSet(),
)
HOVER = Setting(
    "hover",
    doc="The columns, or the index by its name, that tooltips show, also in an exported page. "
    "By default, the widget shows the first eight clustered columns, and an export none.",
    check=_check_hover,
    fixed=True,
)
# The names of the settings that the user has not set, which `prepare` chooses again each time.
LEFT_OPEN = Setting("left_open", tuple(AUTO))
PICKED = Setting("picked")  # the (scale, features) that `prepare` last chose by itself
BEFORE_TEXTS = Setting("before_texts")  # what ``spherical`` was, while texts are clustered
MODEL_INPUT = Setting("model_input")  # what the user's models read, if that is only some columns
LABELLED = Setting("labelled", 0)  # the number of rows that the user's own labels cover


def _read(change: Change) -> Values:
    """Read ``data`` as the card opens. A Dataset's own settings apply unless others are given."""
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
    is_auto = asked.get("features") is None and dataset is None
    data = GivenTable(
        table,
        reserved_columns(table.source, is_auto, [*labelings, asked.get("compare")], embedding),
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
        "relative": bool(dataset.preparation.relative),
        "sample_weight": next(iter(weight_columns(dataset.overrides)), dataset.row_weights),
    }


def _follow(settings: Settings, change: Change) -> Values:
    """Track which settings are left to `prepare`, and keep the plan in step with the others."""

    def is_open(name: str) -> bool:
        if name not in change:
            return name in settings.left_open
        # Setting the features that `prepare` chose keeps them automatic, and keeps its notes.
        is_picked = name == "features" and (settings.scale, settings.features) == settings.picked
        return settings[name] == AUTO[name] or is_picked

    weights = _sync_weights(settings.sample_weight, _current_plan(settings, change), change)
    return {"left_open": tuple(filter(is_open, AUTO)), **weights}


def _current_plan(settings: Settings, change: Change) -> Values:
    """Drop the plan's roles and weights that new ``features`` or ``column_weights`` override."""
    plan = thawed(settings.plan)
    for name, keys in () if "plan" in change else plan.items():
        is_named = name in (settings.features or ())
        if "features" in change and (is_named or keys.get("role") in ("cluster", "describe")):
            keys.pop("role", None)
        if "column_weights" in change:
            keys.pop("weight", None)
    return plan


def _sync_weights(given: Any, plan: Values, change: Change) -> Values:
    """Keep ``sample_weight`` and the plan's role "weight" in step. The later change decides."""
    named, is_array = weight_columns(plan), isinstance(given, GivenWeights)
    if change.asked.get("sample_weight") is not None or (
        "sample_weight" in change and "plan" not in change
    ):
        own = [] if given is None or is_array else [given]
    else:
        own = [name for name in named if name != given] or named
    for name in named:
        del plan[name]["role"]
    plan |= {name: plan.get(name, {}) | {"role": "weight"} for name in own}
    weights = next(iter(own), given if is_array else None)
    return {"sample_weight": weights, "plan": frozen_plan(plan)}


@cached()
def pca_projection(rows: Rows, space: Dataset) -> Projection:
    """Project on the first two principal components, or on the two features that there are."""
    return project(space, None, None, False)


def _notes(result: Result) -> list[Note]:
    data = result.settings.data
    reserved = list(data.reserved) if data.table.is_frame else []
    # The widget shows the first two kinds elsewhere. A mismatch quotes values: not in exports.
    hidden = ("unrelated", "question", *(["mismatch"] if result.settings.exported else []))
    shown = [note for note in result.dataset.record if note.kind not in hidden]
    return [*about("reserved", reserved, "Kept out of the features: {}."), *shown]


TABLE = Source(
    settings=(
        *(DATA, FEATURES, SCALE, MISSING_VALUES, COLUMN_WEIGHTS, PLAN, EXCLUDED, HOVER),
        *(SAMPLE_WEIGHT, RELATIVE, LEFT_OPEN, PICKED, BEFORE_TEXTS, MODEL_INPUT, LABELLED),
    ),
    expand=_read,
    follow=_follow,
    rows=prepared_rows,
    resolve_auto=resolved_settings,
    projection=lambda shown, _: pca_projection(shown.found.rows.all_rows, shown.found.space),
    notes=_notes,
    code=lambda result: [
        "# `data` is your table, with its rows in the same order.",
        *prepare_code(result),
    ],
    arguments=table_arguments,
)
# For the user's own labels: unscaled by default, so that scores equal scikit-learn's.
UNSCALED = replace(SCALE, default="none", doc=f'{SCALE.doc} Here it is "none" unless it is named.')


def _unscaled_arguments(result: Result) -> Arguments:
    is_default = result.settings.scale == "none" and not result.settings.data.is_dataset
    return {**table_arguments(result), "scale": None if is_default else repr(result.settings.scale)}


UNSCALED_TABLE = TABLE.but(
    UNSCALED, replace(LEFT_OPEN, default=("features", "missing")), arguments=_unscaled_arguments
)
