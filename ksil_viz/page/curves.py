"""Curves over k, and how clusters split along it."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ksil_core.arrays import Array
from ksil_core.limits import MAX_K_VALUES
from ksil_core.selection import tables
from ksil_viz.geometry import palette
from ksil_viz.page import messages
from ksil_viz.page.codec import plain
from ksil_viz.study.explorer import SCORES, KCurve
from ksil_viz.study.selector import CRITERIA, SelectorSettings
from ksil_viz.study.survey import Survey


def curve(
    name: str, values: pd.Series, best: int | None = None, band: Sequence[pd.Series] = ()
) -> messages.Curve:
    """Give one curve."""
    low, high = [plain(edge.to_numpy()) for edge in band] or (None, None)
    return {
        "name": name,
        "values": plain(values.to_numpy()),
        "best": best,
        "low": low,
        "high": high,
    }


def k_curve(found: KCurve) -> messages.Curves:
    """Give the explorer's curves. A best k is marked only once all are in."""
    scores = found.scores
    best = tables.best_k(scores["objective"]) if found.done else None
    return {
        "ks": scores.index.tolist(),
        "curves": [
            curve(name, scores[name], best if name == "objective" else None) for name in SCORES
        ],
        "notes": [f"on a sample of {found.sample_rows:,} rows"] if found.sample_rows else [],
    }


def silhouette_curves(survey: Survey, use_lcb: bool = False) -> list[messages.Curve]:
    """Give the composite, micro, macro and the baseline, as far as they are known."""
    if not survey.subsamples:
        return []
    table = survey.results.set_index("k")
    composite, error = table["S_mM"], table["se S_mM"].fillna(0)
    curves = [
        curve(
            "composite", composite, survey.best_k(use_lcb), (composite - error, composite + error)
        )
    ]
    for name in ("micro", "macro"):
        curves.append(curve(name, table[f"avg S_{name}"], tables.best_k(table[f"avg S_{name}"])))
    if (baseline := survey.baseline) is not None:
        curves.append(
            curve("baseline", baseline["baseline"], None, (baseline["baseline"], baseline["bar"]))
        )
    return curves


def sweep(survey: Survey, settings: SelectorSettings, slots: Sequence[int]) -> messages.Sweep:
    """Give the selector's sweep so far."""
    ks, verdict = list(settings.k_values), survey.verdict
    wider = [*ks, *range(ks[-1] + 1, min(2 * ks[-1], MAX_K_VALUES) + 1)]
    return {
        "ks": ks,
        "curves": silhouette_curves(survey, settings.use_lcb),
        "notes": list(survey.notes),
        "criteria": _other_curves(survey),
        "truth": survey.truth,
        "verdict": None
        if verdict is None
        else {
            "kind": verdict.kind,
            "text": verdict.text,
            "wider": wider if verdict.range_too_short else None,
        },
        "flows": _flows_over_k(survey.flows, settings.n_clusters, slots) if survey.flows else None,
        "done": survey.done,
    }


def _other_curves(survey: Survey) -> dict[str, messages.Curve]:
    if (table := survey.criteria) is None:
        return {}
    picks = {
        "wcss": survey.elbow_k,
        "calinski_harabasz": tables.best_k(table["calinski_harabasz"]),
        "davies_bouldin": tables.best_k(-table["davies_bouldin"]),
        "stability": tables.best_k(table["stability"]),
    }
    return {name: curve(CRITERIA[name], table[name], k) for name, k in picks.items()}


def _flows_over_k(
    found: Mapping[tuple[int, int], Array], k: int, slots: Sequence[int]
) -> messages.Flows:
    ks, counts = [*(pair[0] for pair in found), max(found)[1]], list(found.values())
    at = ks.index(k) if k in ks else None
    return flows(counts, [str(each) for each in ks], "k", at, slots, [[] for _ in ks])


def flows(
    counts: Sequence[Array],
    ticks: list[str],
    axis: str,
    at: int | None,
    shown: Sequence[int] | None,
    rests: list[list[str]],
) -> messages.Flows:
    """Give a flow whose colours spread outward from the level ``at``, which has the ``shown``."""
    sizes = [counts[0].shape[0], *(table.shape[1] for table in counts)]
    ks = [size - len(rest) for size, rest in zip(sizes, rests, strict=True)]
    shared = [table[: ks[level], : ks[level + 1]] for level, table in enumerate(counts)]
    start = at or 0
    own = list(shown) if shown and at is not None and len(shown) == ks[at] else None
    slots = {start: own or list(range(ks[start]))}
    for later in range(start + 1, len(ks)):
        slots[later] = palette.inherit_slots(shared[later - 1], slots[later - 1])
    for earlier in range(start - 1, -1, -1):
        slots[earlier] = palette.inherit_slots(shared[earlier].T, slots[earlier + 1])
    return {
        "ticks": ticks,
        "axis": axis,
        "chosen": at,
        "counts": [table.tolist() for table in counts],
        "colors": [palette.colors(slots[level]) for level in range(len(ks))],
        "rests": rests,
    }
