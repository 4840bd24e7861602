"""The setting ``sample_weight``. A column's name is the same as its role "weight" in the plan."""

from dataclasses import dataclass
from typing import Any

from pandas.api.types import is_scalar

from ksil_core.arrays import Array
from ksil_core.data.row_weights import weighed, weight_columns
from ksil_viz.engine.parts import Change
from ksil_viz.engine.settings import Pairs, Setting, Settings, Values, frozen_plan, thawed


@dataclass(frozen=True, eq=False)
class GivenWeights:
    """Weights that are no column of the table, as a value that can key a cache."""

    values: Array

    def as_plain(self) -> Array:
        """Return them as users give them."""
        return self.values


def _check(_: str, value: Any, settings: Settings) -> Any:
    if isinstance(value, GivenWeights):
        return value
    # A column's values are checked as the rows are prepared, since some may be excluded.
    if is_scalar(value) and value in settings.data.table.columns:
        return value
    weights, roles = weighed(settings.data.source, value, {}, settings.data.excluded.positions)
    return next(iter(roles), None if weights is None else GivenWeights(weights))


SAMPLE_WEIGHT = Setting(
    "sample_weight",
    doc="How much each row counts, as a column's name, a Series or an array.",
    check=_check,
)


def agreed_weights(given: Any, plan: Pairs, change: Change) -> Values:
    """Keep the setting and the plan in step. Whichever has just been changed decides."""
    keys, is_apart = thawed(plan), isinstance(given, GivenWeights)
    named = weight_columns(keys)
    if change.asked.get("sample_weight") is not None or (
        "sample_weight" in change and "plan" not in change
    ):
        own = [] if given is None or is_apart else [given]
    else:
        own = [name for name in named if name != given] or named
    for name in named:
        del keys[name]["role"]
    keys |= {name: keys.get(name, {}) | {"role": "weight"} for name in own}
    weights = next(iter(own), given if is_apart else None)
    return {"sample_weight": weights, "plan": frozen_plan(keys)}
