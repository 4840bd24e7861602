"""CompSil's sweep over k, and then the evidence: the baseline, the verdict and the flows."""

from collections.abc import Generator
from dataclasses import replace
from itertools import pairwise
from typing import TypedDict

from ksil_core import CompSil
from ksil_core.arrays import Array, from_zero
from ksil_core.limits import MAX_K_VALUES
from ksil_core.parallel import Workers
from ksil_core.scoring.diagnosis import overlap
from ksil_core.selection import tables
from ksil_core.selection.sweep import read_k_values
from ksil_core.steps import Steps, stage
from ksil_viz.clusterers import any_estimator
from ksil_viz.clusterers.ksil_settings import count_or_share
from ksil_viz.engine.caching import cached
from ksil_viz.engine.parts import AddOn, Change, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Control, Items, Setting, Settings, Values, whole
from ksil_viz.geometry.sweep_table import SweepTable
from ksil_viz.page import curves, messages, rows

CRITERIA = {
    "composite": "Silhouette",
    "wcss": "Elbow",
    "calinski_harabasz": "Calinski–Harabasz",
    "davies_bouldin": "Davies–Bouldin",
    "stability": "Stability",
}
FLOW_KS = 30  # more than this cannot be told apart in the flow panel
SWEPT = ("ground_truth", "k_values", "num_samples", "sample_size", "random_state")
READS = (*SWEPT, *any_estimator.NAMES)
Tables = Generator[float | SweepTable, None, SweepTable]

SETTINGS = (
    Setting("ground_truth", None, "The true k, which is marked.", fixed=True),
    Setting(
        "k_values",
        range(2, 11),
        "The candidates for k.",
        Control("span", "k range", "The candidates", 2, 30),
        lambda _, value, __: Items(read_k_values(value)),
        start=Items(range(2, 11)),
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
        "Whether to choose cautiously, by the mean less one standard error.",
        Control("select", "Choose by", "A bound is cautious"),
        options=[(False, "mean"), (True, "lower bound")],
    ),
    Setting(
        "criterion",
        "composite",
        f"The evidence shown: one of {', '.join(map(repr, CRITERIA))}.",
        Control("tabs", "Criterion", "The evidence shown"),
        options=list(CRITERIA.items()),
        incidental=True,
        page_only=True,
    ),
    Setting("follows_best", True),
)


class SelectorResult(TypedDict):
    """The selector's fit at one k."""

    frames: messages.Frames
    k: int
    share: float


class Verdict(TypedDict):
    """The verdict, and the range of k that it suggests instead, if any."""

    kind: str
    text: str
    wider: list[int] | None


class Sweep(messages.Curves):
    """The selector's sweep so far."""

    criteria: dict[str, messages.Curve]
    truth: int | None
    verdict: Verdict | None
    flows: messages.Flows | None
    done: bool


def _follow(settings: Settings, change: Change) -> Values:
    """A k that is set stays, even the one that was shown already."""
    if "n_clusters" in change:
        return {"follows_best": False}
    nearest = min(settings.k_values, key=lambda k: abs(k - settings.n_clusters))
    return {"n_clusters": nearest} if "k_values" in change else {}


@cached(*READS, hold=True)  # so that a stopped sweep is never lost to other work
def _compsil(rows: Rows, settings: Settings) -> CompSil:
    return CompSil(any_estimator.space_of(rows, settings), **settings.only(SWEPT))


def _trials(compsil: CompSil, workers: Workers, baseline: bool) -> Tables:
    """Take a sweep's steps, with its table anew as each trial ends."""
    sweep = compsil.sweep
    seen, todo = sweep.remaining(baseline=True), sweep.remaining(baseline)
    span = 0.9 * todo.start / seen.stop, 0.9 * todo.stop / seen.stop
    for fraction in stage(sweep.steps(workers, baseline=baseline), *span):
        if sweep.remaining(baseline=True) != seen:
            seen = sweep.remaining(baseline=True)
            yield SweepTable.of(compsil)
        yield fraction
    return SweepTable.of(compsil)


def _evidence(rows: Rows, _: SweepTable, settings: Settings, workers: Workers) -> Tables:
    compsil = _compsil(rows, settings)
    table = yield from _trials(compsil, workers, baseline=True)
    yield (table := replace(table, verdict=compsil.judge(settings.use_lcb)))
    yield (
        table := replace(table, flows=(yield from stage(_flows(rows, settings, workers), 0.9, 1)))
    )
    return replace(table, criteria=compsil.criteria_df, elbow_k=compsil.elbow_k, done=True)


def _flows(rows: Rows, settings: Settings, workers: Workers) -> Steps[dict[tuple[int, int], Array]]:
    """Count, for each k and the next, the rows that go from each cluster to each."""
    ks, fits = [k for k in settings.k_values if k <= FLOW_KS], []
    for at, k in enumerate(ks):
        fitting = any_estimator.labels_at(rows, settings, k, workers)
        labels = (yield from stage(fitting, at / len(ks), (at + 1) / len(ks))).labels
        fits += [] if labels is None else [(k, from_zero(labels))]
        yield (at + 1) / len(ks)
    return {
        (k, next_k): overlap(one, other, (int(one.max()) + 1, int(other.max()) + 1))
        for (k, one), (next_k, other) in pairwise(fits)
    }


def table_of(result: Result) -> SweepTable:
    """Return the sweep as far as it has got."""
    return result.extras["evidence"] or result.extras["sweep"]


def _one_k(result: Result, view: View) -> SelectorResult:
    k, share = result.settings.n_clusters, table_of(result).share
    return {"frames": rows.frames(result, view), "k": k, "share": share}


def _payload(result: Result, view: View) -> Sweep:
    table, settings = table_of(result), result.settings
    ks, verdict = list(settings.k_values), table.verdict
    wider = [*ks, *range(ks[-1] + 1, min(2 * ks[-1], MAX_K_VALUES) + 1)]
    said: Verdict | None = None
    if verdict is not None:
        said = {
            "kind": verdict.kind,
            "text": verdict.text,
            "wider": wider if verdict.range_too_short else None,
        }
    return {
        "ks": ks,
        "curves": curves.silhouette_curves(table, settings.use_lcb),
        "notes": list(table.notes),
        "criteria": _other_curves(table),
        "truth": table.truth,
        "verdict": said,
        "flows": _flows_payload(result, view) if table.flows else None,
        "done": table.done,
    }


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


def _flows_payload(result: Result, view: View) -> messages.Flows:
    found, k = table_of(result).flows, result.settings.n_clusters
    ks = [*(pair[0] for pair in found), max(found)[1]]
    at, slots = ks.index(k) if k in ks else None, [view.slots[group] for group in result.groups]
    return curves.flows(list(found.values()), list(map(str, ks)), "k", at, slots, [[] for _ in ks])


SWEEP = AddOn(
    name="sweep",
    settings=SETTINGS,
    follow=_follow,
    compute=lambda rows, settings, workers: _trials(_compsil(rows, settings), workers, False),
    initial=lambda rows, settings: SweepTable.of(_compsil(rows, settings)),
    needs=("rows",),
    reads=READS,
    awaited=True,
    choose=lambda table, _, settings: {
        "n_clusters": table.best_k(settings.use_lcb) or settings.n_clusters
    },
    payloads=(
        Payload("result", _one_k, (*rows.FRAMES_NEED, "sample_size")),
        Payload("sweep", _payload, ("sweep", "evidence", "use_lcb", "clustering", "slots")),
    ),
    code=lambda result: [
        f"best_k = compsil.get_optimal_k({'use_lcb=True' * result.settings.use_lcb})"
    ],
)
EVIDENCE = AddOn(
    name="evidence",
    compute=_evidence,
    needs=("rows", "sweep"),
    reads=(*READS, "use_lcb"),
    awaited=True,
)
