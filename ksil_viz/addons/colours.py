"""The add-on for the setting ``color_by``: colour points by cluster, a score or any column."""

from typing import Any, TypedDict

from ksil_core.data.overrides import check_columns
from ksil_core.data.sources import every_column, values_of
from ksil_core.describing.variables import plot_values
from ksil_core.parallel import Workers
from ksil_viz import codegen
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Arguments, Payload, Revision
from ksil_viz.engine.result import Result, View, may_quote
from ksil_viz.engine.settings import Control, Options, Setting
from ksil_viz.page import messages, rows

# The setting's value for how often a row stays with its cluster when the model is refitted.
CO_ASSIGNMENT = "company"


class Shading(TypedDict):
    """The drawn rows' values in the column that they are coloured by, if any."""

    column: messages.Column | None


def colours(*measures: str) -> AddOn:
    """Make the add-on. ``measures`` are further per-row scores that the browser already has."""
    in_page = ("cluster", "silhouette", *measures)

    def built_in(found: Clustering) -> tuple[str, ...]:
        return (*in_page, CO_ASSIGNMENT) if found.origin.can_refit else in_page

    def options(result: Result) -> Options:
        listed, chosen = result.settings.data.table.listed_columns(), result.settings.color_by
        titles = {CO_ASSIGNMENT: "co-assignment"} if result.found.origin.can_refit else {}
        offered = dict.fromkeys([*built_in(result.found), *listed, chosen])
        return [(each, titles.get(each, str(each))) for each in offered]

    def revise(shown: Revision, _: Workers) -> Revision:
        settings, by = shown.settings, shown.settings.color_by
        if by in built_in(shown.found):
            return shown
        columns = every_column(settings.data.source)
        if "color_by" in settings.asked:
            check_columns(columns, [by], "color_by")
        is_allowed = by in columns and may_quote(settings, by)
        return shown if is_allowed else shown.with_settings(color_by="cluster")

    def payload(result: Result, _: View) -> Shading:
        by, scene = result.settings.color_by, result.scene
        if by not in built_in(result.found):
            values = plot_values(values_of(result.source, by, scene.input_rows), result.plan[by])
            return {"column": rows.column(rows.title_of(result, by), values)}
        refits: Any = by == CO_ASSIGNMENT and getattr(result.extras.get("stability"), "found", None)
        if not refits:
            return {"column": None}
        return {"column": rows.column("co-assignment", refits.co_assignment[scene.drawn])}

    def arguments(result: Result) -> Arguments:
        by = result.settings.color_by
        return {"color_by": None if by == "cluster" else codegen.column(by, result.source)}

    setting = Setting(
        "color_by",
        "cluster",
        f"What the points' colour shows: any column, or one of {[*in_page, CO_ASSIGNMENT]}.",
        Control("select", "colour", "What the points' colour shows"),
        options=options,
        incidental=True,
        page_only=True,
        exportable=lambda result: [*in_page, *result.hover_columns],
    )
    return AddOn(
        name="colours",
        settings=(setting,),
        revise=revise,
        payloads=(Payload("shading", payload, ("scene", "color_by", "stability")),),
        arguments=arguments,
    )
