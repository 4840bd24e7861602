"""A CompSil sweep that can be run whole, in parallel, or a small step at a time."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import resample

from ksil_core import checks
from ksil_core.arrays import Array
from ksil_core.checks import SEED_LIMIT, Approximation
from ksil_core.limits import MAX_K_VALUES, check_size
from ksil_core.parallel import Workers, one_thread
from ksil_core.progress import Report, silent
from ksil_core.scoring.points import Points
from ksil_core.selection import trial
from ksil_core.selection.baseline import KINDS, structureless
from ksil_core.selection.trial import Subsample, Trial

N_REFERENCES = 10  # of the kinds in turn
GOOD_STARTS = 10
ROWS_PER_CLUSTER = 30
THREADED_ROWS = 1_500  # below this the fits hold the interpreter lock most of the time


@dataclass(frozen=True, eq=False)
class Plan:
    """A sweep's settings. Trials 0 to ``num_samples - 1`` are subsamples; references follow."""

    k_values: tuple[int, ...]
    num_samples: int
    n_rows: int
    sample_rows: int
    seed: int
    clusterer: Any
    n_init: int
    approximation: Approximation

    def seed_of(self, number: int) -> int:
        """Give a trial's seed."""
        return (self.seed + number) % SEED_LIMIT

    def rows_of(self, number: int) -> Array:
        """Give a subsample's row positions."""
        seed, every = self.seed_of(number), np.arange(self.n_rows)
        return resample(every, replace=False, n_samples=self.sample_rows, random_state=seed)

    def subsample(self, data: Points, number: int) -> Subsample:
        """Give a trial's rows, ready to be clustered."""
        seed = self.seed_of(number)
        if number < self.num_samples:
            points = data.take(self.rows_of(number))
        else:
            kind = KINDS[(number - self.num_samples) % len(KINDS)]
            points = Points(structureless(data.X, self.sample_rows, kind, seed))
        return Subsample(points, self.clusterer, self.n_init, self.k_values[-1], seed)

    def scored(self, points: Points, labels: list[Array | None], number: int) -> Trial:
        """Score a trial's labelings."""
        return trial.score(points, labels, self.approximation, self.seed_of(number))


def make_plan(
    n_rows: int,
    k_values: Any,
    num_samples: Any,
    sample_size: Any,
    random_state: Any,
    clusterer: Any,
    n_init: Any,
    approximation: Any,
) -> Plan:
    """Check a sweep's parameters."""
    ks = read_k_values(k_values)
    sample_rows = _sample_rows(sample_size, n_rows, ks[-1])
    check_size(sample_rows, min(ks[-1], sample_rows))
    if clusterer is not None:
        trial.count_parameter(clusterer)
    good_starts = checks.is_word(n_init, "auto")
    return Plan(
        k_values=ks,
        num_samples=checks.whole("num_samples", num_samples, 1),
        n_rows=n_rows,
        sample_rows=sample_rows,
        seed=checks.seed_from(random_state),
        clusterer=None if clusterer is None else clone(clusterer),  # the sweep may run later
        n_init=GOOD_STARTS if good_starts else checks.whole("n_init", n_init, 1, "'auto' or "),
        approximation=checks.approximation_for(approximation, sample_rows),
    )


def read_k_values(k_values: Any) -> tuple[int, ...]:
    """Check one k or several, and sort them."""
    listed = list(islice(k_values, MAX_K_VALUES + 1)) if np.iterable(k_values) else [k_values]
    if not 0 < len(listed) <= MAX_K_VALUES:
        checks.refuse("k_values", f"1 to {MAX_K_VALUES:,} whole numbers, each 2 or more", k_values)
    return tuple(sorted({checks.whole("Each of k_values", k, 2) for k in listed}))


def _sample_rows(value: Any, n_rows: int, largest_k: int) -> int:
    if value is None or checks.is_word(value, "auto"):
        share = 0.8 if n_rows <= 2_000 else 0.6 if n_rows <= 20_000 else 0.4
        return min(n_rows, max(ROWS_PER_CLUSTER * largest_k, int(share * n_rows)))
    rows = min(checks.row_count("sample_size", value, n_rows, "'auto', "), n_rows)
    if rows < 3:
        checks.refuse("sample_size", "at least 3 rows (an int counts rows; 1.0 is all)", value)
    return rows


def _whole_trial(data: Points, plan: Plan, number: int) -> Trial:
    subsample = plan.subsample(data, number)
    return plan.scored(subsample.points, [subsample.labels(k) for k in plan.k_values], number)


class Sweep:
    """The trials done so far. An interrupt loses only the piece in hand."""

    def __init__(self, data: Points, plan: Plan) -> None:
        self.data, self.plan = data, plan
        self._done: list[Trial] = []
        self._in_hand: tuple[int, Subsample, list[Array | None]] | None = None

    @property
    def subsamples(self) -> list[Trial]:
        """The finished subsamples."""
        return self._done[: self.plan.num_samples]

    @property
    def references(self) -> list[Trial]:
        """The finished draws of structureless data."""
        return self._done[self.plan.num_samples :]

    @property
    def fraction(self) -> float:
        """How much is done, the baseline included."""
        return len(self._done) / (self.plan.num_samples + N_REFERENCES)

    def finish(self, workers: Workers, report: Report = silent, *, baseline: bool) -> None:
        """Do the remaining subsamples, and the references too if asked."""
        numbers = range(len(self._done), self.plan.num_samples + N_REFERENCES * baseline)
        small = self.plan.sample_rows < THREADED_ROWS
        shared = (self.data, self.plan)
        for done in workers.map(_whole_trial, shared, numbers, small=small, report=report):
            self._done.append(done)

    def step(self) -> None:
        """Fit one k, or score a trial whose fits are all made."""
        plan, number = self.plan, len(self._done)
        with one_thread():
            if self._in_hand is None or self._in_hand[0] != number:
                self._in_hand = number, plan.subsample(self.data, number), []
            _, subsample, labels = self._in_hand
            if len(labels) < len(plan.k_values):
                labels.append(subsample.labels(plan.k_values[len(labels)]))
            else:
                self._done.append(plan.scored(subsample.points, labels, number))
                self._in_hand = None
