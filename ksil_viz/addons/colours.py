"""What the points' colour shows: the cluster, a measure of each row, or any column."""

from typing import Any, TypedDict

from ksil_core.data.overrides import check_columns
from ksil_core.data.sources import every_column, values_of
from ksil_core.describing.measures import as_shown
from ksil_core.parallel import Workers
from ksil_viz import codegen
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Arguments, Payload, Revision
from ksil_viz.engine.result import Result, View, may_quote
from ksil_viz.engine.settings import Control, Options, Setting, labelled
from ksil_viz.page import messages, rows

COMPANY = "company"  # how often a row stays with its cluster in a refit


class Shading(TypedDict):
    """The drawn rows' values in the column that they are coloured by, if any."""

    column: messages.Column | None


def colours(*measures: str) -> AddOn:
    """Make the add-on. The page can colour by the ``measures`` unaided, as by the cluster."""
    in_page = ("cluster", "silhouette", *measures)

    def own(found: Clustering) -> tuple[str, ...]:
        return (*in_page, COMPANY) if found.origin.can_refit else in_page

    def options(result: Result) -> Options:
        listed, chosen = result.settings.data.table.listed_columns(), result.settings.color_by
        return labelled(*dict.fromkeys([*own(result.found), *listed, chosen]))

    def revise(shown: Revision, _: Workers) -> Revision:
        settings, by = shown.settings, shown.settings.color_by
        if by in own(shown.found):
            return shown
        columns = every_column(settings.data.source)
        if "color_by" in settings.asked:
            check_columns(columns, [by], "color_by")
        is_shown = by in columns and may_quote(settings, by)
        return shown if is_shown else shown.with_settings(color_by="cluster")

    def payload(result: Result, _: View) -> Shading:
        by, scene = result.settings.color_by, result.scene
        if by not in own(result.found):
            values = as_shown(values_of(result.source, by, scene.input_rows), result.plan[by])
            return {"column": rows.column(rows.title_of(result, by), values)}
        tested: Any = by == COMPANY and getattr(result.extras.get("stability"), "found", None)
        return {"column": rows.column(by, tested.co_assignment[scene.drawn]) if tested else None}

    def arguments(result: Result) -> Arguments:
        by = result.settings.color_by
        return {"color_by": None if by == "cluster" else codegen.column(by, result.source)}

    setting = Setting(
        "color_by",
        "cluster",
        f"What the points' colour shows: any column, or one of {[*in_page, COMPANY]}.",
        Control("select", "colour", "What the points' colour shows"),
        options=options,
        incidental=True,
        page_only=True,
        exportable=lambda result: [*in_page, *result.hovered],
    )
    return AddOn(
        name="colours",
        settings=(setting,),
        revise=revise,
        payloads=(Payload("shading", payload, ("scene", "color_by", "stability")),),
        arguments=arguments,
    )
