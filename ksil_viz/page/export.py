"""Export a widget as one HTML page, with a precomputed result for each point of a grid."""

import itertools
import math
from pathlib import Path
from typing import Any

from pandas.api.types import is_list_like

from ksil_core.data.sources import columns_of
from ksil_core.progress import track
from ksil_core.saving.atomic import write_atomically
from ksil_core.steps import Steps
from ksil_viz.engine.card import Card, Grid
from ksil_viz.engine.job import Job
from ksil_viz.engine.result import Export, Result, View
from ksil_viz.engine.settings import Items, Settings, Values
from ksil_viz.page import archive, messages, modules, payloads
from ksil_viz.page.codec import plain
from ksil_viz.page.payloads import to_page

Axes = dict[str, list[Any]]  # the grid: the values of each setting

MAX_GRID = 5_000
# These add-ons refit many times, so a page has them only for the result that it opens on.
OPENING_ONLY = ("stability", "divisible")


def to_html(
    card: Card,
    result: Result,
    path: str | Path,
    grid: Grid | None = None,
    view: View | None = None,
    report: messages.Report | None = None,
) -> Path:
    """Save a page that opens on a result, and has one for every point of the grid."""
    return write_atomically(path, lambda: page(card, result, grid, view, report))


def page(
    card: Card, result: Result, grid: Grid | None, view: View | None, report: messages.Report | None
) -> str:
    """Return the HTML. A report includes the widget, and so rows' data, only with a grid."""
    if report and "segments" in report and not grid:
        manifest = {"state": {"_shell": {"grid": {}, "report": report}}, "results": [{}]}
        return archive.Archive().document(report["title"], modules.bundle_report(), manifest)
    return track(_build_page(card, result, grid, view, report), "auto", "Writing the page")


def _first_result(card: Card, result: Result, grid: Grid | None) -> tuple[Result, Axes]:
    """Return the result that the page opens on, and the values of each setting that it offers."""
    grid = card.grid(result) if grid is None else grid
    if card.lesson_start is not None:
        steps = {name: list(each.presets) for name, each in card.controls.items() if each.presets}
        grid = {**grid, **{name: own for name, own in steps.items() if name not in grid}}
    asked = {"exported": Export(), **(card.lesson_start or {})}
    settings = card.apply_change(result.settings, asked, result)
    axes = _grid_axes(card, Job(card, settings, previews=False).finish().settings, grid)
    if (size := math.prod(map(len, axes.values()))) > MAX_GRID:
        raise archive.too_large(f"{size:,} results, past the limit of {MAX_GRID:,}")
    offered = {name: [settings[name]] for name in card.shown} | axes
    export = Export(grid=tuple((name, tuple(values)) for name, values in offered.items()))
    opening = Job(card, settings.replace(exported=export), previews=False).finish(None)
    index = result.row_names
    if index.equals(columns_of(result.source)) and not index.equals(opening.row_names):
        raise ValueError("The columns' names would give the index away. Pass data.to_numpy().")
    return opening, axes


def _result_at(card: Card, opening: Result, point: Values) -> Result:
    """Return the result at one point of the grid."""
    settings = opening.settings
    if all(value == settings[name] for name, value in point.items()):
        return opening
    # Asking for the preset that is chosen already would reset the settings that it sets.
    asked = {k: v for k, v in point.items() if not (card.settings[k].presets and v == settings[k])}
    job = Job(card, card.apply_change(settings, asked), previews=False)
    return job.finish([each.name for each in card.addons if each.name not in OPENING_ONLY])


def _build_page(
    card: Card, result: Result, grid: Grid | None, view: View | None, report: messages.Report | None
) -> Steps[str]:
    view = view if view and card.lesson_start is None else card.view(result)
    opening, axes = _first_result(card, result, grid)
    points = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    settings, store, stored = opening.settings, archive.Archive(), []
    by_k = {len(view.slots): (result, view)}
    for point in points:
        try:
            other = _result_at(card, opening, point)
            # The page pairs clusters by colour, so each result inherits those of the nearest k.
            k = len(other.members)
            own = card.view(other, by_k[min(by_k, key=lambda known: abs(known - k))])
            by_k.setdefault(k, (other, own))
            parts = _page_state(card, other, own, axes, settings)
        except ValueError as error:  # an error about a column may quote its values
            is_same = point.get("features", settings.features) == settings.features
            parts = {"error": str(error) if is_same else "These columns cannot be clustered."}
        stored.append({name: store.add(part) for name, part in parts.items()})
        yield len(stored) / len(points)
    offered = {name: list(map(to_page, values)) for name, values in axes.items()}
    state = {
        **{name: to_page(settings[name]) for name in card.controls},
        **{name: result.settings[name] for name, each in card.controls.items() if each.presets},
        **{name: to_page(value) for name, value in (card.lesson_start or {}).items()},
        "_shell": {**payloads.shell(card, "page"), "grid": offered, "report": report},
        "_look": dict(view.page),
        "iteration": view.frame,
    }
    title = report["title"] if report else card.title
    return store.document(title, modules.bundle(card), {"state": state, "results": stored})


def _grid_axes(card: Card, settings: Settings, grid: Grid) -> Axes:
    """Check the grid, and add each setting's current value, which the page opens on."""
    computed = [name for name, each in card.controls.items() if not each.is_page_only(settings)]
    axes: Axes = {}
    for name, values in grid.items():
        if name not in card.controls or not is_list_like(values):
            raise ValueError(
                f"grid must map settings to lists of values; got {name!r}: {values!r}. "
                f"The settings are {', '.join(card.controls)}."
            )
        for value in values:
            after, setting = card.apply_change(settings, {name: value}), card.controls[name]
            if name in computed:
                axes.setdefault(name, []).append(after[name])
            if setting.presets:
                preset = {
                    each: [after[each]] for each in setting.presets[value] if each in computed
                }
                # If the browser applies a preset, the grid needs all the preset's values. If the
                # preset is itself an axis, it needs them only for settings already in the grid.
                for each, stops in (preset | setting.extra_grid.get(value, {})).items():
                    if name not in computed or each in grid:
                        axes.setdefault(each, []).extend(stops)
    return {name: list(dict.fromkeys([*values, settings[name]])) for name, values in axes.items()}


def _page_state(card: Card, result: Result, view: View, axes: Axes, opening: Settings) -> Values:
    """Return a result's payloads and settings. Its menus name no column that the page lacks."""
    parts, settings = payloads.traits(card, result, view), result.settings
    for name, setting in card.controls.items():
        if setting.exportable:
            chosen = [settings[name], *axes.get(name, ())]
            own = [v for each in chosen for v in (each if isinstance(each, Items) else [each])]
            allowed = set(map(plain, [*setting.exportable(result), *own]))
            control = parts["_about"]["controls"][name]
            control["options"] = [option for option in control["options"] if option[0] in allowed]
        if setting.presets and not setting.is_page_only(settings):
            # Choosing the exported preset again restores the exported settings.
            kept = {each: to_page(opening[each]) for each in setting.presets[opening[name]]}
            parts["_about"]["controls"][name]["presets"][opening[name]] = kept
        if not setting.is_page_only(settings):
            parts[name] = to_page(settings[name])
    return parts | {"error": ""} | ({} if card.keeps_frame else {"iteration": view.frame})
