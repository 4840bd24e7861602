"""The add-on for stability: how well each cluster survives refits on resampled rows."""

from dataclasses import dataclass
from typing import TypedDict

from ksil_core.cache import HasNbytes
from ksil_core.models import last_step
from ksil_core.parallel import Workers
from ksil_core.scoring.ties import level_spans
from ksil_core.selection import clumps, stability
from ksil_core.selection.verdict import Evidence
from ksil_core.steps import Steps, silent
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.settings import Settings, Values
from ksil_viz.page.codec import plain


class Stability(TypedDict):
    """Each cluster's stability, once known. The note explains it, or says why there is none."""

    values: list[float | None] | None
    note: str
    grade: str


@dataclass(frozen=True, eq=False)
class Refits(HasNbytes):
    """What refitting showed, or why it failed. Labels without a model have neither."""

    found: stability.Stability | None = None
    problem: str = ""
    clumps: tuple[int, ...] = ()  # the clusters that are no denser than chance


def cached_evidence(found: Clustering, merged: Clustering) -> Evidence | None:
    """Return the test results that the k selector has cached for exactly these clusters, if any."""
    if found.divisions or merged.groups or not found.origin.can_refit:
        return None
    known = found.memo.find((Evidence, id(found.origin.model)))
    return known if known and known.sizes.sum() == len(found.answer.codes) else None


def _refit(found: Clustering, merged: Clustering, _: Settings, workers: Workers) -> Steps[Refits]:
    origin, answer = found.origin, found.answer
    if not origin.can_refit:
        return Refits()
    model, n_clusters = last_step(origin.model), len(answer.names)
    edits: Values = {"merged": merged.groups or None, "divisions": found.divisions}
    try:
        X = yield from origin.rows_to_refit(found.unsplit, workers)
        work = stability.stability(X, answer.codes, n_clusters, model, workers, **edits)
        known = cached_evidence(found, merged)
        tested = (known and known.refits) or (yield from work)  # refit only if not cached
        spans = level_spans(X, found.space if X is found.space.X else None)
        clump_test = clumps.chance_clumps(X, merged.answer.codes, model, spans)
        return Refits(tested, clumps=tuple((yield from silent(clump_test)).tolist()))
    except ValueError as error:
        return Refits(problem=str(error))


def _payload(result: Result, _: View) -> Stability:
    refits = result.extras["stability"] or Refits()
    if refits.found is None:
        return {"values": None, "note": refits.problem, "grade": ""}
    note = (
        f"Stability is how much of a cluster comes back in {refits.found.resamples} refits on "
        f"resampled rows: from {stability.STABLE} it is stable."
    )
    unstable = int((refits.found.clusters < stability.STABLE).sum())
    grade = f"{unstable:,} unstable" if unstable else "stable"
    if refits.clumps:
        grade = f"{len(refits.clumps):,} may be chance" + (f", {grade}" if unstable else "")
    note += " The refits are unweighted." if result.dataset.counting == "weighted" else ""
    return {"values": plain(refits.found.clusters), "note": note, "grade": grade}


STABILITY = AddOn(
    name="stability",
    compute=_refit,
    needs=("found", "merged"),
    payloads=(Payload("stability", _payload),),
)
