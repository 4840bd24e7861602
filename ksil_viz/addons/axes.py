"""The add-on for the settings ``x`` and ``y``, which put columns on the scatter plot's axes."""

import numpy as np

from ksil_core.data.sources import every_column, values_of
from ksil_core.describing.variables import plot_values
from ksil_viz import codegen
from ksil_viz.engine.caching import cached
from ksil_viz.engine.parts import AddOn, Arguments, Change, Revision
from ksil_viz.engine.result import Result, may_quote
from ksil_viz.engine.rows import Rows, plan_of
from ksil_viz.engine.settings import Control, Options, Setting, Settings, Values, labelled
from ksil_viz.engine.table import MOST_LISTED
from ksil_viz.geometry.projection import (
    Projection,
    axis_columns,
    has_own_axes,
    linear_columns,
    project,
    with_column,
)
from ksil_viz.sources.table_rows import prepared_rows


def _axis_setting(name: str, which: str, number: int) -> Setting:
    def options(result: Result) -> Options:
        own, table = axis_columns(result.dataset), result.settings.data.table
        numbers = filter(table.has_numbers, table.listed_columns())
        listed = labelled(*dict.fromkeys([*(own if len(own) <= MOST_LISTED else []), *numbers]))
        return [(None, "auto" if has_own_axes(result.dataset) else f"PC {number}"), *listed]

    return Setting(
        name,
        doc=f"The column on the map's {which} axis. By default, a principal component.",
        control=Control("select", name, f"The {which} axis"),
        options=options,
        incidental=True,
        exportable=lambda result: [None, *axis_columns(result.dataset), *result.hover_columns],
    )


def _reset_lost_axes(settings: Settings, change: Change) -> Values:
    """Reset an axis whose column can no longer be shown, unless it is a clustered feature."""
    axes = {name: settings[name] for name in "xy" if settings[name] is not None}
    new_columns = "features" in change or "plan" in change
    stale = [name for name in axes if new_columns and name not in change]
    lost = [name for name in stale if not settings.data.table.has_numbers(axes[name])]
    axes = {k: v for k, v in axes.items() if k in lost or not may_quote(settings, v)}
    try:
        features = axis_columns(prepared_rows(settings).dataset) if axes else []
    except ValueError:  # the job will raise it again, and the card will show it
        features = []
    return {name: None for name, feature in axes.items() if feature not in features}


@cached("data", "plan", "x", "y")
def _project_on_columns(rows: Rows, settings: Settings, spherical: bool) -> Projection:
    dataset, source, axes = rows.dataset, settings.data.source, (settings.x, settings.y)
    linear = linear_columns(dataset)  # any other column is read from the table
    is_extra = [name not in linear and name in every_column(source) for name in axes]
    own = [None if extra else name for name, extra in zip(axes, is_extra, strict=True)]
    projection = project(dataset, own[0], own[1], spherical)
    for at in np.flatnonzero(is_extra).tolist():
        values = values_of(source, axes[at], dataset.positions)
        values = plot_values(values, plan_of(rows, settings)[axes[at]])
        projection = with_column(projection, at, values, axes[at] in dataset.columns)
    return projection


def _projection(shown: Revision, _: Values) -> Projection | None:
    settings, found = shown.settings, shown.found
    if settings.x is None and settings.y is None:
        return None
    return _project_on_columns(found.rows.all_rows, settings, found.origin.spherical)


def _arguments(result: Result) -> Arguments:
    named = (name for name in "xy" if result.settings[name] is not None)
    return {name: codegen.column(result.settings[name], result.source) for name in named}


AXES = AddOn(
    name="axes",
    settings=(_axis_setting("x", "horizontal", 1), _axis_setting("y", "vertical", 2)),
    follow=_reset_lost_axes,
    projection=_projection,
    arguments=_arguments,
)
