"""Work out a study over a grid of settings, for a page that has no kernel."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ksil_core.data.sources import every_column
from ksil_core.saving.atomic import write_whole
from ksil_viz.page import archive, messages, modules, payloads, portraits
from ksil_viz.page.codec import plain
from ksil_viz.study.account import Steadiness
from ksil_viz.study.described import COMPANY, MEASURES
from ksil_viz.study.job import Job
from ksil_viz.study.result import Result, Stage, View
from ksil_viz.study.setting import Values

Grid = Mapping[str, Sequence[Any]]
QUOTING_VALUES = ("far", "value")  # the findings that quote a column's values


def to_html(
    result: Result,
    path: str | Path,
    grid: Grid | None = None,
    view: View | None = None,
    report: messages.Report | None = None,
) -> Path:
    """Save a page that opens on a result, and has one for every point of the grid."""
    return write_whole(path, lambda: _page(result, grid, view, report))


def _page(
    result: Result, grid: Grid | None, view: View | None, report: messages.Report | None
) -> str:
    study, view, result = result.study, view or result.view(), _coloured_as_allowed(result)
    opening = _exported(result)
    axes = _axes(result, study.default_grid(result) if grid is None else grid)
    if (size := math.prod(map(len, axes.values()))) > archive.MAX_GRID:
        raise archive.too_large(f"{size:,} results, past the limit of {archive.MAX_GRID:,}")
    store, current, stored = archive.Archive(), result.settings.values(), []
    for point in itertools.product(*axes.values()):
        values = dict(zip(axes, point, strict=True))
        try:
            is_current = all(value == current[name] for name, value in values.items())
            other = opening if is_current else study.result(opening.settings, **values)
            parts = _parts(other, other.view(after=(result, view)), axes)
        except ValueError as error:
            parts = {"error": str(error)}
        stored.append({name: store.add(part) for name, part in parts.items()})
    shown = {name: [payloads.to_page(value) for value in values] for name, values in axes.items()}
    state = {
        **{name: payloads.to_page(value) for name, value in opening.settings.controlled().items()},
        "_shell": {**payloads.shell(study, "page"), "grid": shown, "report": report},
        "_look": dict(view.page),
    }
    manifest = {"state": state, "results": stored}
    return archive.document(
        report["title"] if report else study.title, modules.linked(study.entry), store, manifest
    )


def _coloured_as_allowed(result: Result) -> Result:
    """Colours give a column's values away, so a ``hover`` that leaves it out rules them out."""
    column, allowed = portraits.shaded_by(result), result.study.hover
    if allowed is None or column is None or isinstance(column, Steadiness) or column in allowed:
        return result
    return replace(result, settings=replace(result.settings, color_by="cluster"))


def _exported(result: Result) -> Result:
    """Give a result again with all that a page shows of it, and of no other columns."""
    settings = replace(result.settings, exported=True)
    return Job(result.study, settings, previews=False).finish(Stage.TESTED)


def _axes(result: Result, grid: Grid) -> dict[str, list[Any]]:
    """Check the grid, and add each setting's current value, which the page opens on."""
    study, current = result.study, result.settings.controlled()
    page_only = result.settings.page_only()
    axes: dict[str, list[Any]] = {}
    for name, values in grid.items():
        if name not in current or not pd.api.types.is_list_like(values):
            raise ValueError(
                f"grid must map settings to lists of values; got {name!r}: {values!r}. "
                f"The settings are {', '.join(current)}."
            )
        for value in values:
            after = study.changed(result.settings, {name: value}).controlled()
            # The page acts on such a setting by itself, but needs results for those that follow it.
            needed = (
                [each for each in after if after[each] != current[each]]
                if name in page_only or result.settings.declared()[name].control.presets
                else [name]
            )
            for each in needed:
                if each not in page_only:
                    axes.setdefault(each, []).append(after[each])
    return {name: list(dict.fromkeys([*values, current[name]])) for name, values in axes.items()}


def _parts(result: Result, view: View, axes: Mapping[str, list[Any]]) -> Values:
    """Give a result's payloads. Columns that are not shown stay out, by name too."""
    parts = payloads.parts(result, view)
    used = {plain(name) for name in result.dataset.columns}
    about = parts["_about"]
    about["notes"] = [note for note in about["notes"] if used.issuperset(note["columns"])]
    if control := about["controls"].get("features"):
        offered = used.union(*(map(plain, names or ()) for names in axes.get("features", [])))
        control["options"] = [option for option in control["options"] if option[0] in offered]
    hovered = {plain(name) for name in result.study.hovered(result)}
    hidden = {plain(name) for name in every_column(result.study.source_of(result))} - used - hovered
    for name in {"x", "y", "color_by"} & set(about["controls"]):
        # The page has values only of the hovered columns, and of the one that it is coloured by.
        absent = hidden | (used - hovered if name == "color_by" else set())
        wanted = [*axes.get(name, ()), getattr(result.settings, name)]
        absent -= {*map(plain, wanted), *MEASURES}
        absent |= {COMPANY} - {*wanted} if name == "color_by" else set()
        control = about["controls"][name]
        control["options"] = [option for option in control["options"] if option[0] not in absent]
    parts["_account"]["findings"] = [
        finding
        for finding in parts["_account"]["findings"]
        if finding["kind"] not in QUOTING_VALUES or hovered.issuperset(finding["columns"])
    ]
    page_only = result.settings.page_only()
    implied = {
        k: payloads.to_page(v)
        for k, v in result.settings.controlled().items()
        if k not in page_only
    }
    return {**parts, **implied, "error": "", "iteration": view.frame}
