"""Validate ``plan=``, ``features=`` and ``column_weights=``, and merge them into one plan."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ksil_core import checks
from ksil_core.data.columns.cells import spelling
from ksil_core.data.columns.kinds import KINDS
from ksil_core.data.plan import KEYS, ROLES, Overrides
from ksil_core.data.sources import every_column
from ksil_core.wording import quoted

MOST_WEIGHT = 1e6


class ModelColumns(tuple[Any, ...]):
    """Columns for a model that does its own preprocessing, so none is refused as unreadable."""


def read_plan(source: Any, given: Any) -> dict[Any, dict[str, Any]]:
    """Validate the ``plan=`` argument, and return it with its lists as tuples."""
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(isinstance(e, Mapping) for e in given.values()):
        checks.refuse("plan", 'a dict by column, such as {"age": {"role": "describe"}}', given)
    names = check_columns(valid_names(source), list(given), "plan") if given else []
    return {
        name: {key: _check_key(name, key, value) for key, value in keys.items() if key != "reason"}
        for name, keys in zip(names, given.values(), strict=True)
    }


def _check_key(column: Any, key: str, value: Any) -> Any:
    what = f"The {key} of {quoted(column)} in plan"
    checks.one_of(f"Each key of {quoted(column)} in plan", key, (*KEYS, "reason"))
    if key in ("role", "kind"):
        return checks.one_of(what, value, ROLES if key == "role" else tuple(KINDS))
    if key == "weight":
        return checks.number(what, value, 0, MOST_WEIGHT)
    if key in ("missing", "order") and (key == "missing" or value is not None):
        if not pd.api.types.is_list_like(value) or isinstance(value, Mapping):
            checks.refuse(what, "a list of values", value)
        values = tuple(map(_json_value, value))
        distinct = {spelling(each).casefold() for each in values}
        if key == "order" and len(distinct) < max(len(values), 2):
            checks.refuse(what, "two or more different values", value)
        return values
    if value is None:
        return None
    if key == "period":
        return checks.number(what, value, 1e-9)
    is_text = isinstance(value, str) and value != ""
    if not is_text or (key == "separator" and value.strip(" ") != value.strip()):
        checks.refuse(what, "text on one line", value)
    return value.strip() or value


def _json_value(value: Any) -> Any:
    """Return a cell's value as JSON can hold it."""
    if checks.is_number(value):
        return int(value) if float(value).is_integer() else float(str(value))
    return "" if pd.api.types.is_scalar(value) and pd.isna(value) else spelling(value)


def read_weights(source: Any, given: Any) -> dict[Any, float]:
    """Check ``column_weights``."""
    if given is None:
        return {}
    if not isinstance(given, Mapping | pd.Series):
        checks.refuse("column_weights", "a dict from columns to numbers", given)
    weights, what = dict(given.items()), "The weight of {} in column_weights"
    names = check_columns(valid_names(source), list(weights), "column_weights") if weights else []
    return {
        name: checks.number(what.format(quoted(name)), weight, 0, MOST_WEIGHT)
        for name, weight in zip(names, weights.values(), strict=True)
    }


def merge_plan(
    features: list[Any] | None, weights: Mapping[Any, float], plan: Overrides
) -> Overrides:
    """Express ``features`` and ``weights`` as plan overrides. ``plan`` takes precedence."""
    result: dict[Any, dict[str, Any]] = {name: {"role": "cluster"} for name in features or ()}
    for name, keys in [*((n, {"weight": w}) for n, w in weights.items()), *plan.items()]:
        role = {"role": "cluster"} if features is None and "weight" in keys else {}
        result[name] = role | result.get(name, {}) | dict(keys)
    return result


def valid_names(source: Any) -> list[Any]:
    """List the names that arguments may use: the columns, and an AnnData's ``obsm`` keys."""
    spaces = () if isinstance(source, pd.DataFrame) else getattr(source, "spaces", ())
    return [*every_column(source), *spaces]


def check_columns(columns: Iterable[Any], wanted: Any, parameter: str = "features") -> list[Any]:
    """Return ``wanted`` as a list of real column names, suggesting the nearest for a wrong one."""
    listed = as_names(wanted, parameter)
    if not listed:
        raise ValueError(f"{parameter} must name at least one column.")
    real = {name: name for name in columns}
    for name in listed:
        if name not in real and isinstance(name, str) and list(real) == list(range(len(real))):
            raise ValueError(
                f"{parameter} names {quoted(name)}, but the columns have no names. "
                f"Give positions from 0 to {len(real) - 1}, or a name for every column."
            )
        if name not in real:
            by_text = {str(column): column for column in real}
            nearest = difflib.get_close_matches(str(name), by_text, n=1, cutoff=0)
            raise ValueError(
                f"{parameter} names {quoted(name)}, which is not a column. "
                f"Did you mean {by_text[nearest[0]]!r}?"
            )
    return list(dict.fromkeys(real[name] for name in listed))


def as_names(wanted: Any, parameter: str = "features") -> list[Any]:
    """Return one name or several as a list."""
    if isinstance(wanted, Mapping):
        raise ValueError(
            f"{parameter} takes a list of columns, not a dict. To say how much each column counts, "
            "pass the dict as column_weights=."
        )
    return list(wanted) if pd.api.types.is_list_like(wanted) else [wanted]
