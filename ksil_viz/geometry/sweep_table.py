"""A snapshot of CompSil's scores over k, and the curves that the browser and matplotlib draw."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import pandas as pd

from ksil_core import CompSil
from ksil_core.arrays import Array
from ksil_core.selection import criteria, tables
from ksil_core.selection.baseline import REFERENCES


class Curve(NamedTuple):
    """Values by k, the k of their peak, and the two edges of any band around them."""

    name: str
    values: pd.Series
    best: int | None = None
    band: tuple[pd.Series, ...] = ()


@dataclass(frozen=True, eq=False)
class SweepTable:
    """CompSil's table so far. The rest is None or empty until it has been worked out."""

    results: pd.DataFrame
    notes: tuple[str, ...]  # what the bands stand for
    truth: int | None  # the true k, if the user gave it
    share: float  # of the rows, in a subsample
    baseline: pd.DataFrame | None  # the scores of reference data without clusters
    evidence: pd.DataFrame | None = None  # what decides k
    criteria: pd.DataFrame | None = None
    elbow_k: int | None = None
    flows: Mapping[tuple[int, int], Array] = field(default_factory=dict)
    done: bool = False

    @classmethod
    def of(cls, compsil: CompSil) -> Self:
        """Take a snapshot of a sweep, which may be unfinished."""
        sweep, plan = compsil.sweep, compsil.sweep.plan
        done, has_baseline = len(sweep.trials()), all(map(sweep.trials, REFERENCES))
        so_far = f"{done}" if done == plan.num_samples else f"{done} of {plan.num_samples}"
        band = f"±1 standard error over {so_far} subsamples of {plan.sample_rows:,} rows"
        if plan.sample_rows == plan.n_rows:
            band = f"Too few rows to subsample: the error band shows {so_far} starts on all rows"
        band += "" if plan.approximation is False else "; silhouettes estimated"
        grey = "The grey band is what data without structure can score"
        return cls(
            results=compsil.results_so_far(),
            notes=(band, grey) if has_baseline else (band,),
            truth=compsil.ground_truth and int(compsil.ground_truth),
            share=plan.sample_rows / plan.n_rows,
            baseline=criteria.baseline_table(sweep) if has_baseline else None,
        )

    def curves(self, use_lcb: bool = False) -> Iterator[Curve]:
        """Yield the curves known so far. ``use_lcb`` peaks by the lower confidence bound."""
        if self.results.empty:
            return
        table = self.results.set_index("k")
        composite, error = table["S_mM"], table["se S_mM"].fillna(0)
        peak = tables.composite_peak(self.results, use_lcb)
        yield Curve("composite", composite, peak, (composite - error, composite + error))
        for name in ("micro", "macro"):
            yield Curve(name, table[f"avg S_{name}"], tables.best_k(table[f"avg S_{name}"]))
        if self.baseline is not None:
            mean, bar = self.baseline["baseline"], self.baseline["bar"]
            yield Curve("baseline", mean, band=(mean, bar))
