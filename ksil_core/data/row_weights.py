"""Read and check ``sample_weight``, and compute weighted statistics."""

from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import NO_ROWS, Array, divisor, frozen, scatter_into
from ksil_core.data.labels import by_index
from ksil_core.data.overrides import check_columns
from ksil_core.data.plan import Overrides
from ksil_core.data.sources import every_column, has_index, index_of, table_of, values_of
from ksil_core.data.table import in_pandas
from ksil_core.wording import count, listing, quoted


def read_row_weights(
    source: Any, given: Any, excluded: Any = (), kept: Array = NO_ROWS
) -> Array | None:
    """Return each input row's weight. ``given`` may cover only the ``kept`` rows."""
    if given is None:
        return None
    index, what, given = index_of(source), "sample_weight", in_pandas(given)
    if pd.api.types.is_scalar(given):
        [name] = check_columns(every_column(source), [given], what)
        given, what = values_of(source, name, np.arange(len(index))), f"The weight {quoted(name)}"
    elif isinstance(given, pd.Series) and has_index(source):
        given = by_index(given, index, what)
    if (values := np.asarray(given)).shape == kept.shape != (0,):
        values = scatter_into(values, kept, len(index), 0)
    if values.shape != index.shape:
        raise ValueError(
            f"{what} needs one number for each of {count(len(index), 'row')}; "
            f"got shape {values.shape}."
        )
    weights = pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(float, True, np.nan)
    weights[list(excluded)] = 0
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        value = "missing" if pd.isna(values[bad[0]]) else values[bad[0]]
        raise ValueError(
            f"{what} must be a number of 0 or more in every row, but is not in "
            f"{count(len(bad), 'row')}. In row {index[bad[0]]} it is {value}."
        )
    if not weights.any():
        raise ValueError(f"{what} is zero in every row, so no row counts.")
    return frozen(weights)


def weight_columns(plan: Overrides) -> list[Any]:
    """List the columns that were given the role "weight"."""
    return [name for name, keys in plan.items() if keys.get("role") == "weight"]


def resolve_row_weights(
    source: Any, given: Any, plan: Overrides, excluded: Any = ()
) -> tuple[Array | None, Overrides]:
    """Return the weights from ``given`` or ``plan``, and the plan with their column's role set."""
    weights, named = read_row_weights(source, given, excluded), weight_columns(plan)
    if weights is not None:
        is_name = pd.api.types.is_scalar(given)
        named = [*named, given] if is_name else named or _find_copies(table_of(source), weights)
        plan = {**plan, **{name: {**plan.get(name, {}), "role": "weight"} for name in named}}
    for name in named:
        own = read_row_weights(source, name, excluded)
        if weights is not None and (weights != own).any():
            sources = listing([*map(quoted, dict.fromkeys(named)), "sample_weight"][:2])
            raise ValueError(f"A row has one weight, but {sources} differ. Keep one of them.")
        weights = own
    return weights, plan


def _find_copies(table: pd.DataFrame, weights: Array) -> list[Any]:
    """List the columns that equal the weights, which must not be clustered on or described."""
    numbers = table.select_dtypes("number")
    candidates = numbers.columns[numbers.iloc[weights.argmax()].isin([weights.max()])]  # a shortcut
    return [name for name in candidates if np.array_equal(table[name].astype(float), weights)]


def effective_size(total: Any, squares: Any) -> Any:
    """Return Kish's effective sample size, from the sums of the weights and of their squares."""
    return total**2 / divisor(squares)


def weighted_median(values: Array, weights: Array) -> float:
    """Return the weighted median, as if each value were repeated as often as its weight says."""
    order = np.argsort(values)
    shares = np.cumsum(weights[order]) / weights.sum()
    return float(values[order[np.searchsorted(shares, [0.5 - 1e-10, 0.5 + 1e-10])]].mean())
