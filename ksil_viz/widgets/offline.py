"""Compute a widget over a grid of settings, for a page that has no kernel."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ksil_core.wording import quoted
from ksil_viz.page import export
from ksil_viz.page.codec import plain


def page(card: Any, grid: Mapping[str, Sequence[Any]]) -> str:
    """Write the page. The widget itself is left as it is."""
    current, axes = card._values(), _axes(card, grid)
    if (size := math.prod(map(len, axes.values()))) > export.MAX_GRID:
        raise export.too_large(f"{size:,} results, past the limit of {export.MAX_GRID:,}")
    archive, results = export.Archive(), []
    for point in itertools.product(*axes.values()):
        values = {**current, **dict(zip(axes, point, strict=True))}
        changed = {name: values[name] for name in axes if values[name] != current[name]}
        values = {**values, **card._implied(changed, values), **dict(zip(axes, point, strict=True))}
        try:
            parts = _parts(card._compute(values) if changed else card._current, card.selection)
        except ValueError as error:
            parts = {"error": str(error)}
        results.append({name: archive.add(part) for name, part in parts.items()})
    shown = {name: [plain(value) for value in values] for name, values in axes.items()}
    state = {
        **{name: plain(value) for name, value in current.items()},
        "iteration": getattr(card, "iteration", 0),
        "_card": {**_without_other_columns(card, axes), "grid": shown},
    }
    manifest = {"state": state, "results": results}
    return export.document(card._title, card._esm, archive, manifest)


def _axes(card: Any, grid: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """Check the grid, and add each setting's current value, which the page opens on."""
    settings, axes = card._settings, {}
    for name, values in grid.items():
        if name not in settings or not pd.api.types.is_list_like(values):
            raise ValueError(
                f"grid must map settings to lists of values; got {name!r}: {values!r}. "
                f"The settings are {', '.join(settings)}."
            )
        checked = [settings[name].validate(card, v) for v in (*values, getattr(card, name))]
        if not settings[name].control.page_only:
            axes[name] = [value for at, value in enumerate(checked) if value not in checked[:at]]
    return axes


def _parts(outcome: Any, selection: list[int]) -> dict[str, Any]:
    if outcome.later:
        outcome.later.finish()
    return {
        "error": "",
        "_scene": outcome.scene.payload,
        "_result": outcome.result,
        "_marked": outcome.scene.marked(outcome.settled.get("selection", selection)),
        "_later": outcome.later.payload() if outcome.later else {},
    }


def _without_other_columns(card: Any, axes: Mapping[str, list[Any]]) -> dict[str, Any]:
    """Columns that are not shown stay out of the page, by name too."""
    payload, scene = dict(card._card), card._current.scene
    used = set(scene.dataset.columns)
    others = [quoted(name) for name in getattr(scene.table, "columns", ()) if name not in used]
    payload["notes"] = [n for n in payload["notes"] if not any(name in n for name in others)]
    if "features" in payload["controls"]:
        offered = {plain(name) for names in axes.get("features", [used]) for name in names}
        control = payload["controls"]["features"]
        options = [option for option in control["options"] if option[0] in offered]
        payload["controls"] = {**payload["controls"], "features": {**control, "options": options}}
    return payload
