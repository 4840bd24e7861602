"""Curves over k, as the page's line chart takes them."""

from typing import Any

import pandas as pd

from ksil_core.selection import tables
from ksil_viz.page.codec import plain


def curve(
    name: str, values: pd.Series, best: int | None = None, error: Any = None
) -> dict[str, Any]:
    """Give what ``lib/types.js`` calls a Curve. ``name`` also picks its line style."""
    errors = None if error is None else plain(error.to_numpy())
    return {"name": name, "values": plain(values.to_numpy()), "best": best, "error": errors}


def with_best(name: str, values: pd.Series) -> dict[str, Any]:
    """Give a curve whose highest point is marked."""
    return curve(name, values, tables.best_k(values))


def compsil_curves(results: pd.DataFrame, use_lcb: bool = False) -> list[dict[str, Any]]:
    """Give the composite, micro and macro curves of a CompSil table."""
    table, best = results.set_index("k"), tables.best_k(tables.ranking(results, use_lcb))
    return [
        curve("composite", table["S_mM"], best, table["se S_mM"]),
        with_best("micro", table["avg S_micro"]),
        with_best("macro", table["avg S_macro"]),
    ]
