"""How well each cluster survives a refit on resampled rows."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from ksil_core.models import last_step
from ksil_core.parallel import Workers
from ksil_core.scoring.ties import level_spans
from ksil_core.selection import clumps, stability
from ksil_core.selection.verdict import Evidence
from ksil_core.steps import Steps, aside
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.settings import Settings
from ksil_viz.page.codec import plain


class Stability(TypedDict):
    """Each cluster's stability, once known. The note explains it, or says why there is none."""

    values: list[float | None] | None
    note: str
    grade: str


@dataclass(frozen=True, eq=False)
class Refits:
    """What refitting showed, or why the model could not be refitted, if there is one."""

    found: stability.Stability | None = None
    problem: str = ""
    clumps: tuple[int, ...] = ()  # the clusters that are no denser than chance

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return self.found.nbytes if self.found else 0


def examined(found: Clustering, merged: Clustering) -> Evidence | None:
    """Return what a verdict on k has found out already, if that was about just these clusters."""
    if found.divisions or merged.groups or not found.origin.can_refit:
        return None
    known = found.memo.find((Evidence, id(found.origin.model)))
    return known if known and known.sizes.sum() == len(found.answer.codes) else None


def _refit(found: Clustering, merged: Clustering, _: Settings, workers: Workers) -> Steps[Refits]:
    origin, answer = found.origin, found.answer
    if not origin.can_refit:
        return Refits()
    groups = np.array(merged.groups) if merged.groups else None
    try:
        X, model = (
            (yield from origin.rows_to_refit(found.undivided, workers)),
            last_step(origin.model),
        )
        testing = stability.stability(
            X,
            answer.codes,
            len(answer.names),
            model,
            workers,
            merged=groups,
            divisions=found.divisions,
        )
        known = examined(found, merged)
        tested = (known and known.refits) or (yield from testing)
        spans = level_spans(X, found.space if X is found.space.X else None)
        seeking = clumps.chance_clumps(X, merged.answer.codes, model, spans)
        return Refits(tested, clumps=tuple((yield from aside(seeking)).tolist()))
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
    note += " The refits are unweighted." * (result.dataset.counting == "weighted")
    return {"values": plain(refits.found.clusters), "note": note, "grade": grade}


STABILITY = AddOn(
    name="stability",
    compute=_refit,
    needs=("found", "merged"),
    payloads=(Payload("stability", _payload),),
)
