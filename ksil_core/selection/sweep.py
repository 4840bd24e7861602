"""A CompSil sweep that can be run in parallel, or a small step at a time."""

from itertools import islice
from typing import Any

import numpy as np
from sklearn.utils import resample

from ksil_core import checks
from ksil_core.arrays import Array
from ksil_core.checks import SEED_LIMIT
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.limits import MAX_K_VALUES, check_size
from ksil_core.parallel import Workers
from ksil_core.selection import trial
from ksil_core.selection.baseline import KINDS, REFERENCE_ROWS, structureless
from ksil_core.selection.clusterer_space import ClustererSpace
from ksil_core.selection.resampling import ROWS_PER_CLUSTER, THREADED_ROWS
from ksil_core.selection.trial import GOOD_STARTS, Subsample, Trial
from ksil_core.steps import Steps, in_turn, part

N_REFERENCES = 10  # of the kinds in turn
MOST_ROWS = 20_000  # a larger subsample moves no score by more than its error
EXACT_SAMPLE_ROWS = 50_000  # one pass scores every k, so exact sums pay for longer here


class Plan:
    """A sweep's settings. Trials 0 to ``num_samples - 1`` are subsamples; references follow."""

    def __init__(
        self,
        space: ClustererSpace,
        k_values: Any,
        num_samples: Any,
        sample_size: Any,
        seed: int,
        n_init: Any,
        approximation: Any,
    ) -> None:
        self.k_values, self.n_rows = read_k_values(k_values), space.points.n_rows
        is_auto, largest_k = checks.is_word(n_init, "auto"), self.k_values[-1]
        rows = _sample_rows(sample_size, self.n_rows, largest_k, is_auto and bool(approximation))
        check_size(rows, min(largest_k, rows))
        self.sample_rows, self.seed = rows, seed
        self.num_samples = checks.whole("num_samples", num_samples, 1)
        self.n_init = GOOD_STARTS if is_auto else checks.whole("n_init", n_init, 1, "'auto' or ")
        self.approximation = checks.approximation_for(approximation, rows > EXACT_SAMPLE_ROWS)
        self.clusterer, self.spherical, self.spans = space.clusterer, space.spherical, space.spans
        self.order = space.order if is_auto else np.arange(self.n_rows)  # in which rows are drawn

    def seed_of(self, number: int) -> int:
        """Return a trial's seed. The references are the same for any, and so is the verdict."""
        if number >= self.num_samples:
            return number - self.num_samples
        return (self.seed + number) % SEED_LIMIT

    def rows_of(self, number: int) -> Array:
        """Return a subsample's row positions."""
        seed = self.seed_of(number)
        return resample(self.order, replace=False, n_samples=self.sample_rows, random_state=seed)

    def subsample(self, data: Points, number: int) -> Subsample:
        """Return a trial's rows, ready to be clustered."""
        seed = self.seed_of(number)
        if number < self.num_samples:
            points = data.take(self.rows_of(number))
        else:
            kind = KINDS[(number - self.num_samples) % len(KINDS)]
            like = data.X[self.rows_of(number)[:REFERENCE_ROWS]]
            reference = structureless(like, self.spans, kind, seed)
            # Rows on a sphere score otherwise than those within it, groups or no groups.
            points = Points(unit_rows(reference) if self.spherical else reference)
        return Subsample(points, self.clusterer, self.n_init, self.k_values[-1], seed)


def read_k_values(k_values: Any) -> tuple[int, ...]:
    """Check one k or several, and sort them."""
    listed = list(islice(k_values, MAX_K_VALUES + 1)) if np.iterable(k_values) else [k_values]
    if not 0 < len(listed) <= MAX_K_VALUES:
        checks.refuse("k_values", f"1 to {MAX_K_VALUES:,} whole numbers, each 2 or more", k_values)
    return tuple(sorted({checks.whole("Each of k_values", k, 2) for k in listed}))


def _sample_rows(value: Any, n_rows: int, largest_k: int, capped: bool) -> int:
    if value is None or checks.is_word(value, "auto"):
        share = 0.8 if n_rows <= 2_000 else 0.6 if n_rows <= 20_000 else 0.4
        rows = min(int(share * n_rows), MOST_ROWS if capped else n_rows)
        return min(n_rows, max(ROWS_PER_CLUSTER * largest_k, rows))
    rows = min(checks.row_count("sample_size", value, n_rows, "'auto', "), n_rows)
    if rows < 3:
        checks.refuse("sample_size", "at least 3 rows (an int counts rows; 1.0 is all)", value)
    return rows


def _trial(data: Points, plan: Plan, number: int) -> Steps[Trial]:
    subsample = plan.subsample(data, number)
    labels = yield from part(in_turn([subsample.labels(k) for k in plan.k_values]), 0, 2)
    scoring = trial.score(subsample.points, labels, plan.approximation, subsample.seed)
    return (yield from part(scoring, 1, 2))


class Sweep:
    """The trials done so far. An interrupt loses only the piece in hand."""

    def __init__(self, data: Points, plan: Plan) -> None:
        self.data, self.plan = data, plan
        self._done: dict[int, Trial] = {}

    @property
    def subsamples(self) -> list[Trial]:
        """The finished subsamples."""
        return [self._done[n] for n in self._numbers(True, False) if n in self._done]

    @property
    def references(self) -> list[Trial]:
        """The finished draws of structureless data."""
        return [self._done[n] for n in self._numbers(False, True) if n in self._done]

    def remaining(self, *, baseline: bool, subsamples: bool = True) -> list[int]:
        """Return the numbers of the trials that are left, of the kinds that are asked for."""
        return [n for n in self._numbers(subsamples, baseline) if n not in self._done]

    def steps(self, workers: Workers, *, baseline: bool, subsamples: bool = True) -> Steps[None]:
        """Do those trials."""
        todo = self.remaining(baseline=baseline, subsamples=subsamples)
        small = not subsamples or self.plan.sample_rows < THREADED_ROWS
        keep = self._done.setdefault  # two widgets may share a sweep
        return workers.gather(_trial, (self.data, self.plan), todo, keep, small=small)

    def _numbers(self, subsamples: bool, baseline: bool) -> range:
        first = self.plan.num_samples
        return range(0 if subsamples else first, first + N_REFERENCES * baseline)
