"""The selector's slow work: the sweep, the baseline, the other criteria and a fit at every k."""

import time
from itertools import pairwise
from typing import Any

import numpy as np

from ksil_core import CompSil
from ksil_core.arrays import Array, code_type
from ksil_core.scoring.diagnosis import overlap
from ksil_core.selection import structure, tables
from ksil_core.selection.trial import fit_all_rows
from ksil_viz.geometry import palette
from ksil_viz.page import curves
from ksil_viz.plots.k_selection import band_note

STEP_SECONDS = 0.08
FLOW_KS = 30  # more than this cannot be told apart in the flow panel
CRITERIA = {
    "composite": "Silhouette",
    "wcss": "Elbow",
    "calinski_harabasz": "Calinski–Harabasz",
    "davies_bouldin": "Davies–Bouldin",
    "stability": "Stability",
}


class Survey:
    """Everything known about one sweep. It outlives a click on another k."""

    def __init__(self, compsil: CompSil) -> None:
        self.compsil, self.plan = compsil, compsil.sweep.plan
        self._fits: dict[int, Array | None] = {}
        self._flow_ks = [k for k in self.plan.k_values if k <= FLOW_KS]
        self.stopped = False
        self._has_criteria = False
        self._shared: list[Array] = []

    @property
    def swept(self) -> bool:
        """Whether every subsample is in, so that the best k is final."""
        return len(self.compsil.sweep.subsamples) == self.plan.num_samples

    @property
    def done(self) -> bool:
        """Whether nothing is left to do."""
        return self._has_criteria

    def step(self) -> None:
        """Work for a moment: on the sweep, then the flows, then the other criteria."""
        until = time.monotonic() + STEP_SECONDS
        while not self.done and time.monotonic() < until:
            if self.compsil.sweep.fraction < 1:
                self.compsil.sweep.step()
            elif len(self._fits) < len(self._flow_ks):
                self._fit_next()
            else:
                self._has_criteria = self.compsil.fit_criteria is not None

    def finish(self) -> None:
        """Do all that is left, the sweep in parallel."""
        self.compsil.evaluate(baseline=True)
        while not self.done:
            self.step()

    def _fit_next(self) -> None:
        k, plan = self._flow_ks[len(self._fits)], self.plan
        fitted = fit_all_rows(self.compsil.sweep.data, plan.clusterer, k, plan.seed)
        codes = None if fitted is None else np.unique(fitted[1], return_inverse=True)[1]
        self._fits[k] = None if codes is None else codes.astype(code_type(k + 1))

    def flows(self) -> dict[tuple[int, int], Array]:
        """Count, for each k and the next, the rows that go from each cluster to each."""
        fits = [(k, codes) for k, codes in self._fits.items() if codes is not None]
        for (_, one), (_, other) in list(pairwise(fits))[len(self._shared) :]:
            self._shared.append(overlap(one, other, (one.max() + 1, other.max() + 1)))
        return {(fits[at][0], fits[at + 1][0]): table for at, table in enumerate(self._shared)}


class SurveyView:
    """A survey as the page sees it, given the k that is shown and the rule for choosing."""

    def __init__(self, survey: Survey, k: int, slots: list[int], use_lcb: bool) -> None:
        self.survey, self._k, self._slots, self._use_lcb = survey, k, slots, use_lcb
        self.step, self.finish = survey.step, survey.finish

    @property
    def done(self) -> bool:
        """Whether nothing is left to do."""
        return self.survey.done

    def best_k(self) -> int | None:
        """Give the best k by the subsamples so far."""
        return tables.best_k(tables.ranking(self.survey.compsil.results_so_far(), self._use_lcb))

    def verdict(self) -> str:
        """Write the verdict, which needs the baseline."""
        return self.survey.compsil.judge(self._use_lcb).text

    def payload(self) -> dict[str, Any]:
        """Give the curves, the flows and the verdict, as far as they are known."""
        survey, sweep = self.survey, self.survey.compsil.sweep
        return {
            "ks": list(survey.plan.k_values),
            "curves": self._silhouette_curves(),
            "criteria": self._other_curves() if survey.done else {},
            "note": band_note(sweep),
            "truth": survey.compsil.ground_truth and int(survey.compsil.ground_truth),
            "fraction": 1.0 if survey.done else 0.95 * sweep.fraction,
            "verdict": self.verdict() if sweep.fraction == 1 else "",
            "flows": self._flows(),
            "stopped": survey.stopped and not survey.done,
        }

    def _silhouette_curves(self) -> list[dict[str, Any]]:
        compsil = self.survey.compsil
        if not compsil.sweep.subsamples:
            return []
        shown = curves.compsil_curves(compsil.results_so_far(), self._use_lcb)
        if compsil.sweep.references:
            baseline = structure.baseline_table(compsil.sweep, compsil.eps)
            margin = baseline["bar"] - baseline["baseline"]
            shown.append(curves.curve("baseline", baseline["baseline"], None, margin))
        return shown

    def _other_curves(self) -> dict[str, Any]:
        table = self.survey.compsil.fit_criteria
        picks = {
            "wcss": self.survey.compsil.elbow_k,
            "calinski_harabasz": tables.best_k(table["calinski_harabasz"]),
            "davies_bouldin": tables.best_k(-table["davies_bouldin"]),
            "stability": tables.best_k(table["stability"]),
        }
        return {name: curves.curve(CRITERIA[name], table[name], k) for name, k in picks.items()}

    def _flows(self) -> dict[str, Any] | None:
        flows = self.survey.flows()
        if not flows:
            return None
        ks, counts = [*(pair[0] for pair in flows), max(flows)[1]], list(flows.values())
        # Colours spread outward from the k that is shown, so that they agree with its plots.
        at = ks.index(self._k) if self._k in ks else 0
        size = counts[at].shape[0] if at < len(counts) else counts[-1].shape[1]
        slots = {
            at: self._slots if self._k in ks and size == len(self._slots) else list(range(size))
        }
        for later in range(at + 1, len(ks)):
            slots[later] = palette.inherit_slots(counts[later - 1], slots[later - 1])
        for earlier in range(at - 1, -1, -1):
            slots[earlier] = palette.inherit_slots(counts[earlier].T, slots[earlier + 1])
        return {
            "ks": ks,
            "counts": [table.tolist() for table in counts],
            "colors": [palette.colors(slots[level]) for level in range(len(ks))],
        }
