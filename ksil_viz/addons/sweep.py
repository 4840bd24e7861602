"""The k selector widget's add-ons: the range of k, the recommendation, and the curves over k.

The sweep is `CompSil`'s scoring of every k. The verdict is the recommendation, in words. Flows
count the rows that go from each cluster at one k to each at the next, for a Sankey diagram.
"""

from collections.abc import Generator
from dataclasses import replace
from itertools import pairwise
from typing import TypedDict

import pandas as pd

from ksil_core import CompSil
from ksil_core.arrays import Array, compact_labels
from ksil_core.limits import MAX_K_VALUES
from ksil_core.parallel import Workers
from ksil_core.scoring.diagnosis import crosstab
from ksil_core.scoring.valleys import Grade
from ksil_core.selection import levels, tables, verdict
from ksil_core.selection.stability import STABLE
from ksil_core.selection.sweep import ALL_KINDS, read_k_values
from ksil_core.steps import Steps, in_turn, phase, silent
from ksil_viz import codegen
from ksil_viz.clusterers import any_estimator
from ksil_viz.clusterers.ksil_settings import count_or_share
from ksil_viz.engine.caching import cached
from ksil_viz.engine.parts import AddOn, Arguments, Change, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Control, Items, Setting, Settings, Values, whole
from ksil_viz.geometry.sweep_table import SweepTable
from ksil_viz.page import curves, messages, rows

CRITERIA = {
    "evidence": "Evidence",
    "composite": "Silhouette",
    "wcss": "Elbow",
    "calinski_harabasz": "Calinski",
    "davies_bouldin": "Davies",
    "stability": "Agreement",
}
FLOW_KS = 30  # more than this cannot be told apart in the flow panel
SWEPT = ("ground_truth", "k_values", "num_samples", "sample_size", "random_state")
READS = (*SWEPT, *any_estimator.NAMES)
TableSteps = Generator[float | SweepTable, None, SweepTable]

SETTINGS = (
    Setting("ground_truth", None, "The true k, which is marked.", fixed=True),
    Setting(
        "k_values",
        None,
        "The candidates for k. By default 2 to 10, or up to 30 for separate or distinct groups.",
        Control("span", "k range", "The candidates", 2, 30),
        lambda _, value, __: Items(read_k_values(levels.USUAL_RANGE if value is None else value)),
        start=Items(levels.USUAL_RANGE),
    ),
    Setting(
        "num_samples",
        10,
        "The number of subsamples that are clustered at each k.",
        Control("slider", "Subsamples", "More means less error", 1, 30),
        whole(1, 1000),
    ),
    Setting(
        "sample_size",
        "auto",
        "The count or the share of the rows in a subsample, as in `CompSil`.",
        Control(
            "slider", "Share", "Rows in a subsample", 0.1, 1, 0.05, {"share": True, "auto": True}
        ),
        count_or_share("auto"),
    ),
    Setting(
        "use_lcb",
        False,
        "Whether the composite's peak goes by the mean less one standard error.",
        Control("select", "Peak by", "A bound is cautious"),
        options=[(False, "mean"), (True, "lower bound")],
    ),
    Setting(
        "criterion",
        "evidence",
        f"The evidence shown: one of {', '.join(map(repr, CRITERIA))}.",
        Control("tabs", "Criterion", "The evidence shown"),
        options=list(CRITERIA.items()),
        incidental=True,
        page_only=True,
    ),
    Setting("follows_best", True),  # k follows the recommendation until the user sets it
    Setting("widens", True),  # the range of k is automatic until the user gives one
)
UNWEIGHTED = " The curves, and so this choice of k, are unweighted."


class SelectorResult(TypedDict):
    """The selector's fit at one k."""

    frames: messages.Frames
    k: int
    share: float


class Verdict(TypedDict):
    """The verdict, and the range of k that it suggests instead, if any."""

    text: str
    best: int | None
    levels: list[int]
    wider: list[int] | None


class Sweep(messages.Curves):
    """The selector's sweep so far."""

    evidence: list[messages.Curve]
    criteria: dict[str, messages.Curve]
    truth: int | None
    verdict: Verdict | None
    flows: messages.Flows | None
    done: bool


def _follow(settings: Settings, change: Change) -> Values:
    """Stop following the best k once the user sets one, and move k into a new range."""
    if "n_clusters" in change:
        return {"follows_best": False}
    nearest = min(settings.k_values, key=lambda k: abs(k - settings.n_clusters))
    return {"n_clusters": nearest} if "k_values" in change else {}


@cached(*READS, hold=True)  # so that a stopped sweep is never evicted from the cache
def _compsil(rows: Rows, settings: Settings) -> CompSil:
    return CompSil(any_estimator.space_of(rows, settings), **settings.only(SWEPT))


def _range(rows: Rows, settings: Settings, _: Workers) -> Steps[range]:
    return levels.default_range(any_estimator.space_of(rows, settings).fixed_sample)


def _choice(rows: Rows, settings: Settings, _: Workers) -> Steps[levels.Choice]:
    return levels.choose_k(any_estimator.space_of(rows, settings).fixed_sample, settings.k_values)


def _judge(
    rows: Rows, choice: levels.Choice, settings: Settings, workers: Workers
) -> Steps[verdict.Verdict]:
    space, evidence = any_estimator.space_of(rows, settings), None
    fit = yield from silent(any_estimator.labels_at(rows, settings, choice.k or 2, workers))
    if fit is not None:  # it is (model, labels)
        # Cached for other add-ons. The evidence holds the model, so its id is never reused.
        key, steps = (verdict.Evidence, id(fit[0])), verdict.examine_fit(space, fit, workers)
        evidence = yield from phase(rows.memo.steps(key, lambda: steps), 0, 2)
    judging = verdict.judge_k(space, _compsil(rows, settings).sweep, choice, evidence, workers)
    return (yield from phase(judging, 1, 2))


def _sweep(rows: Rows, settings: Settings, workers: Workers) -> TableSteps:
    """Run the sweep, and yield a new snapshot of it whenever a trial ends."""
    compsil = _compsil(rows, settings)
    sweep, seen = compsil.sweep, None
    evidence = yield from silent(_evidence(compsil))
    total, left = sum(map(len, sweep.plan.seeds.values())), len(sweep.remaining(ALL_KINDS))
    for fraction in phase(sweep.steps(workers, ALL_KINDS), total - left, total, left):
        if seen != (seen := sweep.remaining(ALL_KINDS)):  # a trial has ended since the last step
            yield replace(SweepTable.of(compsil), evidence=evidence)
        yield fraction
    yield (table := replace(SweepTable.of(compsil), evidence=evidence))
    flows = yield from silent(_flows(rows, settings, workers))
    yield (table := replace(table, flows=flows))
    yield from silent(compsil.space.fixed_sample.composites(settings.k_values))  # for the criteria
    return replace(table, criteria=compsil.criteria_df, elbow_k=compsil.elbow_k, done=True)


def _evidence(compsil: CompSil) -> Steps[pd.DataFrame]:
    """Tabulate, by k, the share of borders that are separate or distinct, and lowest stability."""
    sample, ks = compsil.space.fixed_sample, compsil.sweep.plan.k_values
    table = pd.DataFrame(float("nan"), ks, ["borders", "stability"])
    for k, fit in (yield from sample.partitions(ks)).items():
        passed = [grade >= Grade.DISTINCT for grade in fit.borders.grades.values()]
        table.loc[k] = sum(passed) / max(len(passed), 1), (yield from sample.stability(k))
    return table


def _flows(rows: Rows, settings: Settings, workers: Workers) -> Steps[dict[tuple[int, int], Array]]:
    """Count, for each k and the next, the rows that go from each cluster to each."""
    ks = [k for k in settings.k_values if k <= FLOW_KS]
    found = yield from in_turn([any_estimator.labels_at(rows, settings, k, workers) for k in ks])
    fits = [(k, compact_labels(fit[1])) for k, fit in zip(ks, found, strict=True) if fit]
    return {
        (k, next_k): crosstab(one, other, (int(one.max()) + 1, int(other.max()) + 1))
        for (k, one), (next_k, other) in pairwise(fits)
    }


def _shown_fit(result: Result, view: View) -> SelectorResult:
    k, share = result.settings.n_clusters, result.extras["sweep"].share
    return {"frames": rows.frames(result, view), "k": k, "share": share}


def _verdict_payload(result: Result) -> Verdict | None:
    if (found := result.extras["verdict"]) is None:
        return None
    ks, is_too_high = result.settings.k_values, result.extras["choice"].below
    wider = [*ks, *range(ks[-1] + 1, min(2 * ks[-1], MAX_K_VALUES) + 1)]
    lower = sorted({*range(2, min(ks[0], levels.USUAL_RANGE.stop)), *ks})
    return {
        "text": found.text + (UNWEIGHTED if result.dataset.counting == "weighted" else ""),
        "best": found.best_k,
        "levels": list(found.levels),
        "wider": lower if is_too_high else wider if found.range_too_short else None,
    }


def _payload(result: Result, view: View) -> Sweep:
    table, settings = result.extras["sweep"], result.settings
    return {
        "ks": list(settings.k_values),
        "curves": [curves.curve(*each) for each in table.curves(settings.use_lcb)],
        "notes": list(table.notes),
        "evidence": _evidence_curves(table, result.extras["verdict"]),
        "criteria": _other_curves(table),
        "truth": table.truth,
        "verdict": _verdict_payload(result),
        "flows": _flows_payload(result, view) if table.flows else None,
        "done": table.done,
    }


def _evidence_curves(sweep: SweepTable, found: verdict.Verdict | None) -> list[messages.Curve]:
    if sweep.evidence is None:
        return []
    least, threshold = sweep.evidence["stability"].copy(), pd.Series(STABLE, sweep.evidence.index)
    if found and found.stability is not None:
        least[found.best_k] = found.stability  # of the fit to all rows, as on the clusters' cards
    return [
        curves.curve("separate or distinct", sweep.evidence["borders"]),
        curves.curve("least stability", least),
        curves.curve(f"stable from {STABLE}", threshold),
    ]


def _other_curves(sweep: SweepTable) -> dict[str, messages.Curve]:
    if (table := sweep.criteria) is None:
        return {}
    picks = {
        "wcss": sweep.elbow_k,
        "calinski_harabasz": tables.best_k(table["calinski_harabasz"]),
        "davies_bouldin": tables.best_k(-table["davies_bouldin"]),
        "stability": tables.best_k(table["stability"]),
    }
    return {name: curves.curve(CRITERIA[name], table[name], k) for name, k in picks.items()}


def _slots_before_edits(result: Result, view: View) -> list[int]:
    """Give each fitted cluster the colour that most of its rows are shown in."""
    fitted, shown = result.found.unsplit.answer, result.clustering.answer
    shared = crosstab(fitted.codes, shown.codes, (len(fitted.names), len(shown.names)))
    return [view.slots[code] for code in shared.argmax(axis=1)]


def _flows_payload(result: Result, view: View) -> messages.Flows:
    found, k = result.extras["sweep"].flows, result.settings.n_clusters
    ks = [*(pair[0] for pair in found), max(found)[1]]
    at, slots = ks.index(k) if k in ks else None, _slots_before_edits(result, view)
    ticks, hues = list(map(str, ks)), result.hues(view)
    return curves.flows(list(found.values()), ticks, "k", at, slots, [[] for _ in ks], hues)


def _arguments(result: Result) -> Arguments:
    """Write out a range that the user gave, even the default one, which would otherwise widen."""
    return {} if result.settings.widens else codegen.keywords(result, "k_values")


K_RANGE = AddOn(
    name="k_range",
    expand=lambda new: {"widens": new.asked["k_values"] is None} if "k_values" in new else {},
    compute=_range,
    needs=("rows",),
    reads=any_estimator.NAMES,
    when=lambda settings: settings.widens,
    awaited=True,
    choose={"widens": lambda ks, *_: {"k_values": Items(ks)}},
    arguments=_arguments,
)
CHOICE = AddOn(
    name="choice",
    compute=_choice,
    needs=("rows",),
    reads=("k_values", *any_estimator.NAMES),
    awaited=True,
    choose={"follows_best": lambda found, _, now: {"n_clusters": found.k or now.n_clusters}},
    code=lambda _: ["best_k = compsil.best_k"],
)
VERDICT = AddOn(name="verdict", compute=_judge, needs=("rows", "choice"), reads=READS, awaited=True)
NEEDS = ("sweep", "verdict", "use_lcb", "clustering", "slots", "palette")
SWEEP = AddOn(
    name="sweep",
    settings=SETTINGS,
    follow=_follow,
    compute=_sweep,
    initial=lambda rows, settings: SweepTable.of(_compsil(rows, settings)),
    needs=("rows",),
    reads=READS,
    awaited=True,
    payloads=(
        Payload("result", _shown_fit, (*rows.FRAMES_NEED, "sample_size")),
        Payload("sweep", _payload, NEEDS),
    ),
)
