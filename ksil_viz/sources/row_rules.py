"""Write many rows briefly, as the condition on one column that picks them, if there is one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, scatter_into
from ksil_core.data.row_set import RowSet
from ksil_viz import codegen
from ksil_viz.engine.caching import cached
from ksil_viz.engine.settings import Settings
from ksil_viz.engine.table import MOST_LISTED, Table

SHORT_TEXT = 200
MOST_LEVELS = 10
TRIAL_ROWS = 500  # of those picked and of the others, which rule most columns out


@dataclass(frozen=True, eq=False)
class _Rule:
    text: str = ""


def rows_in_code(rows: RowSet, settings: Settings, plain: Any = None) -> codegen.Written:
    """Write some rows as `excluded` takes them. A page gets no condition, which quotes data."""
    data, text = settings.data, codegen.literal(plain or rows.plain())
    if len(text) > SHORT_TEXT and data.is_indexable and not settings.exported:
        text = _rule(data.table, data.beside, rows).text or text
    return codegen.Written(text)


@cached()
def _rule(table: Table, beside: tuple[object, ...], rows: RowSet) -> _Rule:
    frame = pd.DataFrame(table.source, copy=False)
    picked = scatter_into(np.ones(len(rows), bool), rows.positions, len(frame), False)
    sides = rows.positions, np.flatnonzero(~picked)
    trial = np.concatenate([side[:: len(side) // TRIAL_ROWS + 1] for side in sides])
    for name in frame.columns[:MOST_LISTED].difference(list(beside), sort=False).tolist():
        values = frame[name]
        if _condition(values.iloc[trial], picked[trial]) and (found := _condition(values, picked)):
            place = codegen.column(name, frame)
            return _Rule(f"data[{place}]{found}" if table.is_frame else f"data[:, {place}]{found}")
    return _Rule()


def _condition(values: pd.Series, picked: Array) -> str:
    """Write what follows a column to pick exactly these rows, or nothing."""
    own, rest = values[picked], values[~picked]
    if values.dtype.kind in "iuf" and own.notna().all() and rest.notna().any():
        if own.min() > rest.max():
            return _threshold(">", rest.max(), own.min())
        if own.max() < rest.min():
            return _threshold("<", own.max(), rest.min())
    elif pd.api.types.infer_dtype(own) in ("string", "categorical", "boolean"):
        levels = own.drop_duplicates().tolist()
        is_plain = all(isinstance(each, str | int) for each in levels)
        if is_plain and len(levels) <= MOST_LEVELS and not rest.isin(levels).any():
            return f".isin({codegen.literal(levels)})"
    return ""


def _threshold(sign: str, low: np.generic, high: np.generic) -> str:
    """Compare with the roundest number that lies between two, which is no row's own value."""
    middle = (float(low) + float(high)) / 2
    between = (round(middle, digits) for digits in range(-15, 16))
    found = next((each for each in between if low < each < high), None)  # type: ignore[operator]
    return "" if found is None else f" {sign} {found!r}"
