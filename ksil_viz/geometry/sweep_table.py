"""A sweep over k as far as it has got, frozen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from ksil_core import CompSil
from ksil_core.arrays import Array
from ksil_core.selection import criteria, tables
from ksil_core.selection.baseline import KINDS


@dataclass(frozen=True, eq=False)
class SweepTable:
    """CompSil's table so far. The rest is None or empty until it has been worked out."""

    k_values: tuple[int, ...]
    results: pd.DataFrame
    notes: tuple[str, ...]  # what the bands stand for
    truth: int | None
    share: float  # of the rows, in a subsample
    subsamples: int
    baseline: pd.DataFrame | None
    evidence: pd.DataFrame | None = None  # what decides k
    criteria: pd.DataFrame | None = None
    elbow_k: int | None = None
    flows: Mapping[tuple[int, int], Array] = field(default_factory=dict)
    done: bool = False

    @classmethod
    def of(cls, compsil: CompSil) -> Self:
        """Take a sweep as it now is."""
        sweep, plan = compsil.sweep, compsil.sweep.plan
        done, has_baseline = len(sweep.subsamples), len(sweep.references) >= len(KINDS)
        so_far = f"{done}" if done == plan.num_samples else f"{done} of {plan.num_samples}"
        band = f"±1 standard error over {so_far} subsamples of {plan.sample_rows:,} rows"
        if plan.sample_rows == plan.n_rows:
            band = f"Too few rows to subsample: the error band shows {so_far} starts on all rows"
        band += "" if plan.approximation is False else "; silhouettes estimated"
        grey = "The grey band is what data without structure can score"
        return cls(
            k_values=plan.k_values,
            results=compsil.results_so_far(),
            notes=(band, grey) if has_baseline else (band,),
            truth=compsil.ground_truth and int(compsil.ground_truth),
            share=plan.sample_rows / plan.n_rows,
            subsamples=done,
            baseline=criteria.baseline_table(sweep, compsil.eps) if has_baseline else None,
        )

    def peak(self, use_lcb: bool) -> int | None:
        """Return the k with the highest composite, by the subsamples so far."""
        return tables.best_k(tables.ranking(self.results, use_lcb))
