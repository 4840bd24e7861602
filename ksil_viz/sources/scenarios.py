"""The lesson's rows as a source: a scenario's points with their labels, or a teacher's table."""

from dataclasses import replace
from functools import lru_cache

import pandas as pd

from ksil_core import make_imbalanced
from ksil_core.scoring.given_labels import GivenLabels
from ksil_viz import codegen
from ksil_viz.engine.caching import cached
from ksil_viz.engine.parts import Change, Code
from ksil_viz.engine.result import Result
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Control, Pairs, Setting, Settings, Values, number, whole
from ksil_viz.engine.table import GivenTable, Table
from ksil_viz.geometry.projection import Projection, fixed_plane
from ksil_viz.lessons import scenarios
from ksil_viz.lessons.scenarios import SCENARIOS, SLIDERS
from ksil_viz.sources import table

SCENARIO = Setting(
    "scenario",
    "micro_misleads",
    "The case that is shown. It sets the sliders that are not named.",
    Control("select", "Scenario", "A case to predict"),
    options=[(name, each.title) for name, each in SCENARIOS.items()],
    presets={name: each.preset for name, each in SCENARIOS.items()},
    page_only=True,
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
PREPARATION = (table.FEATURES, table.UNSCALED, table.MISSING_VALUES, table.COLUMN_WEIGHTS)

TEACHERS_TABLE = table.UNSCALED_TABLE.but(
    *(replace(each, fixed=True) for each in PREPARATION),
    replace(table.EXCLUDED, doc=""),
    *(SCENARIO, IMBALANCE, OVERLAP, OUTLIERS),
    arguments=lambda result: {**table.UNSCALED_TABLE.arguments(result), "excluded": None},
)


@lru_cache(64)
def _points(scenario: str, imbalance: float, overlap: float, outliers: int) -> Values:
    X, names = scenarios.lesson_data(imbalance, overlap, outliers)
    # A point keeps its place in its cluster under every slider, but is in one scenario only.
    codes = pd.Series(pd.Index(scenarios.NAMES).get_indexer(names))
    places = codes.groupby(codes).cumcount() * len(scenarios.NAMES) + codes
    keys = places.to_numpy() * len(SCENARIOS) + list(SCENARIOS).index(scenario)
    return {
        "data": GivenTable(Table.of(pd.DataFrame(X, columns=["x", "y"])), keys=keys),
        "labels": Pairs([("labels", GivenLabels(pd.Series(names)))]),
    }


def _follow(settings: Settings, change: Change | None = None) -> Values:
    usual = {each.name: each.initial for each in PREPARATION}
    return usual | _points(*(settings[name] for name in ("scenario", *SLIDERS)))


@cached()
def _fixed_plane(rows: Rows) -> Projection:
    """Show the points as they are, so that each stays put as others come and go."""
    return fixed_plane(rows.dataset.X)


def _code(result: Result) -> Code:
    sliders = [f"{name}={result.settings[name]!r}" for name in SLIDERS]
    making = codegen.call(
        "make_imbalanced", *sliders, f"size={scenarios.SMALL}", target="X, labels"
    )
    return [codegen.import_of(make_imbalanced), making]


SCENARIOS_SOURCE = TEACHERS_TABLE.but(
    replace(table.LEFT_OPEN, default=()),
    expand=lambda change: {"data": _follow(change.before)["data"]} if change.is_opening else {},
    follow=_follow,
    settled=lambda *_: {},
    plane=lambda shown, _: _fixed_plane(shown.found.rows.all_rows),
    notes=lambda _: (),
    code=_code,
    arguments=lambda _: {"data": None},
)
