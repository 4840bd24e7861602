"""Compute a widget over a grid of settings, for a page that has no kernel."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ksil_core.wording import quoted
from ksil_viz.page import export
from ksil_viz.page.codec import plain
from ksil_viz.widgets.live import Values


def page(card: Any, grid: Mapping[str, Sequence[Any]]) -> str:
    """Write the page. The widget itself is left as it is."""
    # After a failed change, the page holds the last good result under that result's settings.
    current = {**card._values(), **card._computed(card._answered)}
    axes = _axes(card, grid, current)
    if (size := math.prod(map(len, axes.values()))) > export.MAX_GRID:
        raise export.too_large(f"{size:,} results, past the limit of {export.MAX_GRID:,}")
    archive, results = export.Archive(), []
    for point in itertools.product(*axes.values()):
        values = {**current, **dict(zip(axes, point, strict=True))}
        changed = {name: values[name] for name in axes if values[name] != current[name]}
        values = {**values, **card._implied(changed, values), **dict(zip(axes, point, strict=True))}
        try:
            parts = _parts(card, card._compute(values) if changed else card._current)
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


def _axes(card: Any, grid: Mapping[str, Sequence[Any]], current: Values) -> dict[str, list[Any]]:
    """Check the grid, and add each setting's current value, which the page opens on."""
    settings = card._settings
    axes: dict[str, list[Any]] = {}
    for name, values in grid.items():
        if name not in settings or not pd.api.types.is_list_like(values):
            raise ValueError(
                f"grid must map settings to lists of values; got {name!r}: {values!r}. "
                f"The settings are {', '.join(settings)}."
            )
        for value in values:
            choice = {name: settings[name].validate(card, value)}
            # The page acts on such a setting by itself, but needs results for those that follow it.
            if settings[name].control.page_only:
                choice = card._implied(choice, {**current, **choice})
            for needed, stop in card._computed(choice).items():
                axes.setdefault(needed, []).append(stop)
    stops = {name: [*values, current[name]] for name, values in axes.items()}
    return {name: [v for at, v in enumerate(s) if v not in s[:at]] for name, s in stops.items()}


def _parts(card: Any, outcome: Any) -> dict[str, Any]:
    if outcome.later:
        outcome.later.finish()
    # Columns that are not shown stay out of the page, by name too.
    result, scene = card._result_payload(outcome), outcome.scene
    used = set(scene.dataset.columns)
    others = [quoted(name) for name in getattr(scene.table, "columns", ()) if name not in used]
    notes = [note for note in result["notes"] if not any(name in note for name in others)]
    return {
        "error": "",
        "_scene": outcome.scene.payload,
        "_result": {**result, "notes": notes},
        "_marked": outcome.scene.marked(outcome.settled.get("selection", card.selection)),
        "_later": outcome.later.payload() if outcome.later else {},
    }


def _without_other_columns(card: Any, axes: Mapping[str, list[Any]]) -> dict[str, Any]:
    payload, used = dict(card._card), card._current.scene.dataset.columns
    if "features" in payload["controls"]:
        offered = {plain(name) for names in axes.get("features", [used]) for name in names}
        control = payload["controls"]["features"]
        options = [option for option in control["options"] if option[0] in offered]
        payload["controls"] = {**payload["controls"], "features": {**control, "options": options}}
    return payload
