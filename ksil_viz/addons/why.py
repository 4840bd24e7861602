"""The add-on that explains, by column, why a row is in its cluster and not in the runner-up."""

from typing import Any, TypedDict

import numpy as np
import pandas as pd

from ksil_core.arrays import dense
from ksil_core.data.columns.cells import Cells
from ksil_core.data.sources import table_of
from ksil_core.describing.importance import Contributions, contributions
from ksil_core.describing.profiles import format_means
from ksil_core.parallel import Workers
from ksil_core.steps import Steps
from ksil_core.wording import quoted
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Settings
from ksil_viz.page.messages import Message
from ksil_viz.page.modules import FRONTEND
from ksil_viz.page.rows import cell, title_of

NEEDS = ("contributions", "profile")
MOST_FOR, MOST_AGAINST = 6, 3  # columns shown that favour its cluster, and the runner-up


class Reason(TypedDict):
    """A column, with the row's value and the means (``usual``) of its cluster and the runner-up."""

    name: str
    value: str
    usual: list[str]
    contribution: float


class Why(TypedDict):
    """The one selected row, with its cluster and the runner-up, or else why it has none."""

    row: str
    clusters: list[int]
    reasons: list[Reason]
    problem: str


def _contributions(
    found: Clustering, merged: Clustering, _: Settings, workers: Workers
) -> Steps[Contributions | None]:
    """Use the model's centres if each fitted cluster lies in one shown cluster, else the means."""
    own, codes, centers = found.answer, merged.answer.codes, None
    if own.metric == "precomputed":
        return None
    groups = np.full(len(own.names) + 1, -1)  # from fitted to shown cluster; the last is for noise
    groups[own.codes] = codes
    if own.centers is not None and np.array_equal(groups[own.codes], codes):
        centers = own.centers, groups[:-1]
    return (yield from contributions(found.space, found.rows.whole, codes, centers))


def contributions_of(result: Result) -> Contributions:
    """Return the columns' contributions, from a result that has waited for them."""
    if (found := result.extras["contributions"]) is None:
        raise ValueError("The data are distances, so there are no columns to weigh.")
    return found


def row_title(result: Result, position: int) -> str:
    """Return a row's display name, such as "Row 12"."""
    return f"{result.row_names.name or 'Row'} {result.row_names[position]}"


def _row_values(result: Result, position: int) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """Return a row's values, and the level that each category was read as."""
    variables, table = result.extras["variables"], table_of(result.source)
    values = {name: table[name].iloc[position] for name in result.dataset.columns if name in table}
    if variables.matrix is not None:
        own = dense(variables.matrix[[position]])[0]
        values |= dict(zip(variables.matrix_columns, own, strict=True))
    if (preparation := result.dataset.preparation).is_text:
        own = dense(preparation.transform(table.iloc[[position]]))[0]
        values |= dict(zip(preparation.features, np.where(own, "yes", "no").tolist(), strict=True))
    levels = ((each.reader, each.values[position]) for each in variables.of_table)
    # For a multiple-choice column, use the first option that the row has (hence the reversal).
    given = [(r, r.line.level or r.names.get(v)) for r, v in levels if not r.verb or v == 1]
    return values, {reader.column: level for reader, level in given[::-1]}


def explain_row(result: Result, position: int) -> tuple[list[int], pd.DataFrame]:
    """Return a row's cluster and runner-up, and what each column adds to its lead."""
    dataset, found, profile = result.dataset, contributions_of(result), result.extras["profile"]
    at = int(np.searchsorted(dataset.positions, position).clip(max=len(dataset.positions) - 1))
    cluster = int(result.clustering.answer.codes[at]) if dataset.positions[at] == position else -1
    if cluster < 0:
        raise ValueError(f"{row_title(result, position)} is in no cluster.")
    other, leads = found.of_row(dense(result.found.space.X[[at]])[0], cluster)
    values, levels = _row_values(result, position)
    lines = {(line.column, line.level): place for place, line in enumerate(profile.lines)}
    places = [lines.get((n, None), lines.get((n, levels.get(n)), -1)) for n in leads.index]
    usual = np.r_[profile.means, np.full((1, profile.means.shape[1]), np.nan)][places]  # -1 is NaN
    table = pd.DataFrame(
        {
            "value": pd.Series([values.get(name) for name in leads.index], leads.index, object),
            "in_cluster": usual[:, cluster],
            "in_runner_up": usual[:, other],
            "contribution": leads,
            "line": places,
        }
    )
    return [cluster, other], table.sort_values("contribution", ascending=False, kind="stable")


def _reasons(result: Result, table: pd.DataFrame, clusters: list[int]) -> list[Reason]:
    profile, pulls = result.extras["profile"], table["contribution"]
    logged = {n for note in result.dataset.record if note.kind == "logged" for n in note.columns}
    shown = pd.concat([table[pulls > 0].head(MOST_FOR), table[pulls < 0].tail(MOST_AGAINST)])

    def usual(at: int) -> list[str]:
        line = profile.lines[at]
        of_share = " yes" if line.level is None else " too"
        of_what = of_share if line.is_share else " days" * bool(line.unit)
        return [format_means(line, profile.means[at])[each] + of_what for each in clusters]

    def value(name: Any, own: Any, at: int) -> str:
        """Format a value. A scale's answer gets its rank, as in "Agree (4)", to match the means."""
        if at < 0 or not profile.lines[at].scale or pd.isna(own):
            return cell(own)
        reader = next(each for each in result.dataset.preparation.readers if each.column == name)
        rank = reader.read(Cells(pd.Series([own])))[0][0]
        return cell(own) if np.isnan(rank) else f"{cell(own)} ({rank:g})"

    return [
        {
            "name": title_of(result, name) + " (log scale)" * (name in logged),
            "value": value(name, own, at),
            "usual": usual(at) if at >= 0 else ["", ""],
            "contribution": float(pull),
        }
        for name, own, pull, at in shown[["value", "contribution", "line"]].itertuples(name=None)
    ]


def _payload(result: Result, view: View) -> Why | None:
    if len(view.selection) != 1 or result.settings.exported:
        return None
    position = int(view.selection[0])
    why = Why(row=row_title(result, position), clusters=[], reasons=[], problem="")
    if result.extras["profile"] is None:
        return why
    try:
        clusters, table = explain_row(result, position)
    except ValueError as error:
        return why | {"problem": str(error)}
    return why | {"clusters": clusters, "reasons": _reasons(result, table, clusters)}


def _find(session: Session, message: Message) -> None:
    """Select the rows whose identifier equals the text that the user typed."""
    names, typed = session.result.row_names, message["text"].strip()
    if names.dtype.kind in "iuf":
        found = names == pd.to_numeric(typed, errors="coerce")
    else:
        found = names.to_flat_index().astype(str).str.casefold() == typed.casefold()
    if not found.any():
        raise ValueError(f"No row has the {names.name or 'label'} {quoted(typed)}.")
    session.error = ""
    session.set_view(selection=np.flatnonzero(found))


CONTRIBUTIONS = AddOn(name="contributions", compute=_contributions, needs=("found", "merged"))
WHY = AddOn(
    name="why",
    payloads=(Payload("why", _payload, ("selection", "clustering", *NEEDS)),),
    actions={"find": _find},
    panel=FRONTEND / "panels/why.js",
)
