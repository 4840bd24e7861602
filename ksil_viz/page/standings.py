"""The comparison of several labelings, as the page draws it."""

from collections.abc import Sequence

import pandas as pd

from ksil_viz.page import curves, messages, rows
from ksil_viz.page.codec import plain
from ksil_viz.study.result import Result
from ksil_viz.study.standings import Level, Standings

SPACES = {
    True: "Scored in the space that the models share.",
    False: "Scored on the table's columns.",
}


def standings(result: Result, slots: Sequence[int]) -> messages.Standings:
    """Give the table, best first, with the curves of a sweep and the flow."""
    found: Standings | None = result.extras
    if found is None:
        return {"lines": [], "note": "", "sweep": None, "flows": None, "done": True}
    estimated = " Some scores are estimated by sampling." if found.table.attrs["estimated"] else ""
    return {
        "lines": [_line(result, name, line) for name, line in found.table.iterrows()],
        "note": SPACES[found.in_own_space] + estimated,
        "sweep": _sweep(found),
        "flows": _flows(result, slots) if found.flows else None,
        "done": found.done,
    }


def _line(result: Result, name: object, line: pd.Series) -> messages.Standing:
    agreement = result.extras.agreements.get(name)
    return {
        "labeling": plain(name),
        "name": str(name),
        "figures": {str(key): plain(value) for key, value in line.drop("problem").items()},
        "problem": line["problem"],
        "agreement": agreement and agreement.ari,
        "differing": agreement and rows.marked(result.scene.input_rows, agreement.differing),
    }


def _sweep(found: Standings) -> messages.ParameterSweep | None:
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


def _flows(result: Result, slots: Sequence[int]) -> messages.Flows:
    found, shown = result.extras, result.settings.labeling
    names = [level.name for level in found.levels]
    at = names.index(shown) if shown in names else None
    own = None if at is None else [slots[c] for c in found.levels[at].clusters]
    axis, values = found.swept or ("", {})
    ticks = [f"{values[name]:.3g}" if values else str(name) for name in names]
    return curves.flows(found.flows, ticks, axis, at, own, [_rests(each) for each in found.levels])


def _rests(level: Level) -> list[str]:
    return ["small clusters"] * level.has_others + ["noise"] * level.has_noise
