"""The lesson widget's data: the generated points of a scenario (one step), or a user's table."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import checks, make_imbalanced
from ksil_core.arrays import Array
from ksil_core.scoring.given_labels import GivenLabels
from ksil_viz import codegen
from ksil_viz.engine.caching import cached
from ksil_viz.engine.parts import Change, Code
from ksil_viz.engine.result import Result
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Control, Items, Pairs, Setting, Settings, Values, number, whole
from ksil_viz.engine.table import GivenTable, Table
from ksil_viz.geometry.projection import Projection, identity_projection
from ksil_viz.lessons import course, scenarios
from ksil_viz.lessons.course import COURSE
from ksil_viz.lessons.scenarios import SAMPLES, SCENARIOS, SLIDERS
from ksil_viz.sources import table

SLIDER_SCENARIO = "micro_misleads"  # its preset is the sliders' defaults


def _check_points(name: str, value: Any, _: Settings) -> Items:
    places, most = np.asarray(value), course.BOARD
    if places.shape != np.shape(course.POINTS) or places.dtype.kind not in "iuf":
        checks.refuse(name, f"{len(course.POINTS)} pairs of numbers", value)
    if not ((places >= 0) & (places <= most)).all():
        checks.refuse(name, f"on the board, from [0, 0] to {list(most)}", value)
    return Items(map(Items, places.tolist()))


SCENARIO = Setting(
    "scenario",
    next(iter(COURSE)),
    "The step of the lesson that is shown. It sets the sliders that are not named.",
    Control("select", "Scenario", "A step of the lesson"),
    options=[(name, each.title) for name, each in COURSE.items()],
    presets={name: SCENARIOS[name].preset if name in SCENARIOS else {} for name in COURSE},
    extra_grid={name: {"sampling": SAMPLES} for name, each in SCENARIOS.items() if each.shows},
    page_only=True,
)
POINTS = Setting(
    "points",
    doc="Where the eight points of the first two scenarios lie, as pairs of x and y.",
    check=_check_points,
    start=Items(map(Items, course.POINTS)),
)
IMBALANCE = Setting(
    "imbalance",
    15.0,
    "The large cluster's size over a small one's.",
    Control("slider", "Imbalance", "A's size over B's or C's", 1, 20, 0.5),
    number(1, 500),
)
OVERLAP = Setting(
    "overlap",
    0.85,
    "How far the small clusters overlap, from 0 to 1.",
    Control("slider", "Overlap", "Moves B and C together", 0, 1, 0.05),
    number(0, 1),
)
OUTLIERS = Setting(
    "outliers",
    0,
    "The number of rows in a far group.",
    Control("slider", "Outliers", "Rows in a far group", 0, 8),
    whole(0, 30),
)
PREPARATION = table.FEATURES, table.UNSCALED, table.MISSING_VALUES, table.COLUMN_WEIGHTS, table.PLAN


def _with_all_numbers(change: Change) -> Values:
    """Default to all numeric columns, even those that look like a row number or a year."""
    asked = table.UNSCALED_TABLE.expand(change)
    if not change.is_opening or change.asked.get("features") is not None:
        return asked
    data = asked["data"]
    frame = data.source if data.table.is_frame and not data.is_dataset else pd.DataFrame()
    skipped = (*data.unclustered, data.table.identity.identifier)
    numbers = [name for name in frame.select_dtypes("number") if name not in skipped]
    return asked | ({"features": numbers} if numbers else {})


TEACHERS_TABLE = table.UNSCALED_TABLE.but(
    *(replace(each, fixed=True) for each in PREPARATION),
    replace(table.EXCLUDED, doc=""),
    *(SCENARIO, POINTS, IMBALANCE, OVERLAP, OUTLIERS),
    expand=_with_all_numbers,
    arguments=lambda result: {**table.UNSCALED_TABLE.arguments(result), "excluded": None},
)


@lru_cache(64)
def _generated_data(scenario: str, imbalance: float, overlap: float, outliers: int) -> Values:
    X, names = scenarios.lesson_data(imbalance, overlap, outliers)
    # Give each point a key that is stable as the sliders move, and unique to its scenario.
    codes = pd.Series(pd.Index(scenarios.NAMES).get_indexer(names))
    places = codes.groupby(codes).cumcount() * len(scenarios.NAMES) + codes
    return _as_settings(X, names, places.to_numpy() * len(COURSE) + list(COURSE).index(scenario))


@lru_cache(8)
def _board_data(points: Items) -> Values:
    keys = np.arange(len(points)) * len(COURSE)
    return _as_settings(np.array(points, float), scenarios.NAMES[list(course.CODES)], keys)


def _as_settings(X: Array, names: Array, keys: Array) -> Values:
    return {
        "data": GivenTable(Table.of(pd.DataFrame(X, columns=["x", "y"])), keys=keys),
        "labels": Pairs([("labels", GivenLabels(pd.Series(names)))]),
    }


def _expand(change: Change) -> Values:
    """Set the first data. Switch to a scenario with sliders if a slider or export needs one."""
    own = {"data": _follow(change.before)["data"]} if change.is_opening else {}
    needs_sliders = any(name in change for name in (*SLIDERS, "sampling", "exported"))
    if needs_sliders and change.asked.get("scenario", change.before.scenario) not in SCENARIOS:
        own["scenario"] = SLIDER_SCENARIO
    return own


def _follow(settings: Settings, change: Change | None = None) -> Values:
    defaults = {each.name: each.initial for each in PREPARATION}
    if settings.scenario not in SCENARIOS:
        both = {"features": Items("xy")}  # even if the points are dragged into one line
        return defaults | both | SCENARIOS[SLIDER_SCENARIO].preset | _board_data(settings.points)
    return defaults | _generated_data(*(settings[name] for name in ("scenario", *SLIDERS)))


@cached()
def _unprojected(rows: Rows) -> Projection:
    """Show the points as they are, so that each stays put as others come and go."""
    return identity_projection(rows.dataset.X)


def _code(result: Result) -> Code:
    if result.settings.scenario not in SCENARIOS:
        return [f"X = {codegen.literal(result.settings.points)}", f"labels = {list(result.labels)}"]
    sliders = [f"{name}={result.settings[name]!r}" for name in SLIDERS]
    call = codegen.call("make_imbalanced", *sliders, f"size={scenarios.SMALL}", target="X, labels")
    return [codegen.import_of(make_imbalanced), call]


SCENARIOS_SOURCE = TEACHERS_TABLE.but(
    replace(table.LEFT_OPEN, default=()),
    expand=_expand,
    follow=_follow,
    resolve_auto=lambda *_: {},
    projection=lambda shown, _: _unprojected(shown.found.rows.all_rows),
    notes=lambda _: (),
    code=_code,
    arguments=lambda _: {"data": None, "features": None},
)
