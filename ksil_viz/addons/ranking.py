"""The inspector widget's add-ons that rank several labelings, and measure their agreement (ARI)."""

from collections.abc import Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from ksil_core.arrays import Array
from ksil_core.models import is_model, is_unfitted, last_step
from ksil_core.parallel import Workers
from ksil_core.scoring.diagnosis import crosstab
from ksil_core.selection.ranking import Ranking
from ksil_core.steps import Steps, silent
from ksil_core.wording import quoted
from ksil_viz.clusterers import given_labels as given
from ksil_viz.edits.matching import Clusters, matches
from ksil_viz.engine.caching import cached
from ksil_viz.engine.parts import AddOn, Change, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Setting, Settings, Values
from ksil_viz.page import curves, messages
from ksil_viz.page.codec import plain
from ksil_viz.sources.table_rows import prepared_rows

MOST_LEVELS, MOST_STREAMS = 30, 30  # more cannot be told apart in the flow panel
SPACES = {True: "in the space that the models share", False: "on the table's columns"}
MERGED_BY = (*given.RANKED_BY, "several", "merges")
TableSteps = Generator["float | RankingTable", None, "RankingTable"]  # progress, or a table so far


class RankingLine(TypedDict):
    """One of several labelings, and how it agrees with the one that is shown."""

    labeling: Any
    name: str
    title: str
    figures: dict[str, float | None]
    problem: str
    agreement: float | None


class ParameterSweep(TypedDict):
    """Curves over labelings that differ in one parameter. A curve's ``best`` is 1-based."""

    parameter: str
    labelings: list[Any]
    ticks: list[str]
    curves: list[messages.Curve]


class Labelings(TypedDict):
    """The inspector's labelings, best first."""

    lines: list[RankingLine]
    note: str
    sweep: ParameterSweep | None
    flows: messages.Flows | None
    done: bool


@dataclass(frozen=True, eq=False)
class FlowLevel:
    """A labeling in the Sankey diagram: its largest ``clusters``, then ``rests`` such as noise."""

    name: Any
    clusters: Array
    rests: list[str]


@dataclass(frozen=True, eq=False)
class RankingTable:
    """The ranking so far. The fields with defaults are empty until every labeling is scored."""

    table: pd.DataFrame
    swept: tuple[str, dict[Any, float]] | None  # the one parameter that varies, and its values
    agreements: Mapping[Any, float] = field(default_factory=dict)  # ARI with the one shown
    levels: tuple[FlowLevel, ...] = ()
    flows: tuple[Array, ...] = ()  # a cross table of each level with the next
    done: bool = False


def _follow_best(settings: Settings, change: Change) -> Values:
    """If the card fits any labeling itself, follow the best one until the user picks another."""
    if "labeling" in change or not settings.several:
        return {"follows_best": False}
    labelings, follows = dict(settings.labels), settings.follows_best
    if change.is_opening:
        follows, wanted = any(map(is_unfitted, labelings.values())), next(iter(labelings))
    elif follows and change.refits:
        wanted = settings.labeling
    else:
        return {}
    with suppress(ValueError):  # the background job will raise it again, and show it
        wanted = given.first_usable(prepared_rows(settings), settings, wanted)
    return {"follows_best": follows, "labeling": wanted}


def _choose_best(found: RankingTable, rows: Rows, settings: Settings) -> Values:
    return {"labeling": given.first_usable(rows, settings, found.table.index[0])}


def _table_so_far(rows: Rows, settings: Settings) -> RankingTable:
    ranking = given.ranking_of(rows, settings)
    return RankingTable(ranking.table(), ranking.swept)


def _rank(rows: Rows, settings: Settings, workers: Workers) -> TableSteps:
    known = _table_so_far(rows, settings)
    for fraction in given.ranking_of(rows, settings).steps(workers):
        if not (now := _table_so_far(rows, settings)).table.equals(known.table):
            yield (known := now)
        yield fraction
    return _table_so_far(rows, settings)


@cached(*MERGED_BY)
def merged_ranking(rows: Rows, settings: Settings, workers: Workers) -> Steps[Ranking]:
    """Finish the ranking, with the user's merges applied to each labeling."""
    groups: dict[Any, Array] = {}
    ranking = given.ranking_of(rows, settings)
    yield from ranking.steps(workers)
    for name in ranking.names if settings.merges else ():
        with suppress(ValueError):  # it has no silhouettes
            shown = settings.replace(labeling=name)
            own = given.labeling_of(rows, given.shown_labels(rows, shown), shown)
            clusters = Clusters(rows, own.codes[rows.dataset.positions], own.names.tolist())
            found = matches(dict(settings.merges), clusters).groups
            groups |= {name: np.array(found)} if max(found) + 1 < len(found) else {}
    ranking = ranking.merged(groups)
    yield from ranking.steps(workers)
    return ranking


def _agreements(
    rows: Rows, _: RankingTable, settings: Settings, workers: Workers
) -> Steps[RankingTable]:
    """Find each labeling's ARI with the one that is shown, and its flow into the next."""
    ranking = yield from silent(merged_ranking(rows, settings, workers))
    names, shown, positions = ranking.names, settings.labeling, rows.dataset.positions
    order = sorted(names, key=ranking.swept[1].__getitem__) if ranking.swept else names
    codes = {name: each for name in order if (each := ranking.codes(name)) is not None}
    agreements: dict[Any, float] = {}
    levels = []
    for at, (name, each) in enumerate(codes.items()):
        if name != shown:
            agreements[name] = adjusted_rand_score(codes[shown][positions], each[positions])
        levels += [_level(name, each[positions])] if at < MOST_LEVELS else []
        yield (at + 1) / len(codes)
    flows = tuple(
        crosstab(one, other, (int(one.max()) + 1, int(other.max()) + 1))
        for (_, one), (_, other) in pairwise(levels)
    )
    own = tuple(level for level, _ in levels)
    return RankingTable(ranking.table(), ranking.swept, agreements, own, flows, done=True)


def _level(name: Any, codes: Array) -> tuple[FlowLevel, Array]:
    """Return a labeling's nodes in the Sankey diagram, and each row's node."""
    sizes = np.bincount(codes[codes >= 0])
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_STREAMS])
    small, noise = len(largest) < len(sizes), bool((codes < 0).any())
    # Small clusters share one node after the largest. Noise (code -1) gets the last.
    nodes = np.full(len(sizes) + 1, len(largest), np.int8)
    nodes[largest], nodes[-1] = np.arange(len(largest)), len(largest) + small
    return FlowLevel(name, largest, ["small clusters"] * small + ["noise"] * noise), nodes[codes]


def _payload(result: Result, view: View) -> Labelings | None:
    found = result.extras["agreement"] or result.extras["ranking"]
    if found is None:
        return None
    about = found.table.attrs
    remarks = " Some scores are estimated by sampling." if about["estimated"] else ""
    if about["space"] != "own" and result.found.origin.own_space:
        remarks += (
            f" A ranking needs one space for all. Below, {quoted(result.settings.labeling)} is"
            " scored in its own, so its figures differ."
        )
    return {
        "lines": [_line(result, found, name, line) for name, line in found.table.iterrows()],
        "note": f"Scored {SPACES[about['space'] == 'own']}.{remarks}",
        "sweep": _sweep(found),
        "flows": _flows(result, view, found) if found.flows else None,
        "done": found.done,
    }


def _title(result: Result, name: Any) -> str:
    """Put the algorithm before a name that gives only parameters, as in "DBSCAN eps=0.5"."""
    model = dict(result.settings.labels).get(name)
    model = getattr(model, "model", None) if not is_model(model) else model
    is_bare = model is not None and str(name).split("=")[0].isidentifier() and "=" in str(name)
    return f"{type(last_step(model)).__name__} {name}" if is_bare else str(name)


def _line(result: Result, found: RankingTable, name: Any, line: pd.Series) -> RankingLine:
    return {
        "labeling": plain(name),
        "name": str(name),
        "title": _title(result, name),
        "figures": {str(key): plain(value) for key, value in line.drop("problem").items()},
        "problem": line["problem"],
        "agreement": found.agreements.get(name),
    }


def _sweep(found: RankingTable) -> ParameterSweep | None:
    if found.swept is None:
        return None
    parameter, values = found.swept
    names = sorted(values, key=values.__getitem__)
    table, first = found.table.loc[names], found.table.index[0]
    best = names.index(first) + 1 if found.done and pd.notna(table["score"][first]) else None
    return {
        "parameter": parameter,
        "labelings": plain(names),
        "ticks": [f"{values[name]:.3g}" for name in names],
        "curves": [
            curves.curve(name, table[name], best if name == "score" else None)
            for name in ("score", "micro", "macro", "noise")
        ],
    }


def _flows(result: Result, view: View, found: RankingTable) -> messages.Flows:
    names, shown = [level.name for level in found.levels], result.settings.labeling
    at = names.index(shown) if shown in names else None
    slots = None
    if at is not None:
        slots = np.take(view.slots, found.levels[at].clusters, mode="clip").tolist()
    axis, values = found.swept or ("", {})
    ticks = [f"{values[name]:.3g}" if values else _title(result, name) for name in names]
    axis = axis and _title(result, names[0]).removesuffix(str(names[0])) + axis
    rests = [each.rests for each in found.levels]
    return curves.flows(found.flows, ticks, axis, at, slots, rests, result.hues(view))


NEEDS = ("ranking", "agreement", "found", "scene", "slots", "palette")
RANKING = AddOn(
    name="ranking",
    settings=(Setting("follows_best", False),),
    follow=_follow_best,
    compute=_rank,
    initial=_table_so_far,
    needs=("rows",),
    reads=given.RANKED_BY,
    when=lambda settings: settings.several,
    awaited=True,
    choose={"follows_best": _choose_best},
    payloads=(Payload("labelings", _payload, NEEDS),),
)
AGREEMENT = AddOn(
    name="agreement",
    compute=_agreements,
    needs=("rows", "ranking"),
    reads=(*MERGED_BY, "labeling"),
    when=RANKING.when,
    awaited=True,
)
