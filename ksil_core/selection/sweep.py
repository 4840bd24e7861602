"""CompSil's trials. Each clusters one subsample, or one draw of reference data, at every k."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import resample

from ksil_core import checks
from ksil_core.arrays import Array
from ksil_core.checks import SEED_LIMIT
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.distances.sampled import SampledScores
from ksil_core.distances.values import centroid_scores
from ksil_core.limits import MAX_K_VALUES, check_size
from ksil_core.parallel import Workers
from ksil_core.selection.averages import Averages, averages_of, exact_averages
from ksil_core.selection.baseline import REFERENCE_ROWS, REFERENCES, draw_reference
from ksil_core.selection.clusterer_space import ClustererSpace
from ksil_core.selection.resampling import ROWS_PER_CLUSTER, THREADED_ROWS
from ksil_core.selection.tables import subsample_table
from ksil_core.selection.trial import GOOD_STARTS, Subsample
from ksil_core.steps import Steps, in_turn, phase

DATA = "data"  # the kind of a trial on the user's own rows
ALL_KINDS = (DATA, *REFERENCES)
MOST_ROWS = 20_000  # a larger subsample moves no score by more than its error
EXACT_SAMPLE_ROWS = 50_000  # one pass scores every k, so exact sums pay for longer here


class Trial(NamedTuple):
    """For each k, the labels (None where it is undefined) and their averages (NaN there)."""

    labels: list[Array | None]
    averages: list[Averages]


class Plan:
    """A sweep's checked settings, which are all that a worker needs besides the rows."""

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
        self.num_samples = checks.integer("num_samples", num_samples, 1)
        self.n_init = GOOD_STARTS if is_auto else checks.integer("n_init", n_init, 1, "'auto' or ")
        self.approximation = checks.approximation_for(approximation, rows > EXACT_SAMPLE_ROWS)
        self.clusterer, self.spherical, self.spans = space.clusterer, space.spherical, space.spans
        self.order = space.order if is_auto else np.arange(self.n_rows)  # in which rows are drawn
        own = [(seed + number) % SEED_LIMIT for number in range(self.num_samples)]
        self.seeds = {DATA: own, **REFERENCES}  # a trial is known by its kind and its seed

    def rows_of(self, seed: int) -> Array:
        """Return a subsample's row positions."""
        return resample(self.order, replace=False, n_samples=self.sample_rows, random_state=seed)


def read_k_values(k_values: Any) -> tuple[int, ...]:
    """Check one k or several, and sort them."""
    listed = list(islice(k_values, MAX_K_VALUES + 1)) if np.iterable(k_values) else [k_values]
    if not 0 < len(listed) <= MAX_K_VALUES:
        checks.refuse("k_values", f"1 to {MAX_K_VALUES:,} whole numbers, each 2 or more", k_values)
    return tuple(sorted({checks.integer("Each of k_values", k, 2) for k in listed}))


def _sample_rows(value: Any, n_rows: int, largest_k: int, capped: bool) -> int:
    if value is None or checks.is_word(value, "auto"):
        share = 0.8 if n_rows <= 2_000 else 0.6 if n_rows <= 20_000 else 0.4  # as in `compsil`
        rows = min(int(share * n_rows), MOST_ROWS if capped else n_rows)
        return min(n_rows, max(ROWS_PER_CLUSTER * largest_k, rows))
    rows = min(checks.row_count("sample_size", value, n_rows, "'auto', "), n_rows)
    if rows < 3:
        checks.refuse("sample_size", "at least 3 rows (an int counts rows; 1.0 is all)", value)
    return rows


def _trial(data: Points, plan: Plan, task: tuple[str, int]) -> Steps[Trial]:
    kind, seed = task
    if kind == DATA:
        points = data.take(plan.rows_of(seed))
    else:
        drawn = draw_reference(data.X[plan.rows_of(seed)[:REFERENCE_ROWS]], plan.spans, kind, seed)
        # Rows on a sphere score otherwise than those within it, groups or no groups.
        points = Points(unit_rows(drawn) if plan.spherical else drawn)
    subsample = Subsample(points, plan.clusterer, plan.n_init, plan.k_values[-1], seed)
    labels = yield from phase(in_turn([subsample.labels(k) for k in plan.k_values]), 0, 2)
    defined = [codes.astype(np.intp) for codes in labels if codes is not None]
    found = iter((yield from phase(_averages(points, defined, plan, seed), 1, 2)))
    return Trial(labels, [Averages() if codes is None else next(found) for codes in labels])


def _averages(points: Points, labels: list[Array], plan: Plan, seed: int) -> Steps[list[Averages]]:
    if not plan.approximation:
        return (yield from exact_averages(points, labels))
    pairs = [(codes, np.bincount(codes)) for codes in labels]
    if plan.approximation == "sampled":
        sampled = SampledScores(points, seed)
        scores = yield from in_turn([sampled.scores(*pair) for pair in pairs])
    else:
        scores = [centroid_scores(points, c, n, points.means(c, len(n))) for c, n in pairs]
    return list(map(averages_of, scores, labels))


class Sweep:
    """The trials done so far. An interrupt loses only the one that is running."""

    def __init__(self, data: Points, plan: Plan, eps: float) -> None:
        self.data, self.plan, self._eps = data, plan, eps
        self._done: dict[tuple[str, int], Trial] = {}

    def trials(self, kind: str = DATA) -> list[Trial]:
        """Return the finished trials of one kind."""
        return [trial for seed in self.plan.seeds[kind] if (trial := self._done.get((kind, seed)))]

    def scores(self, kind: str = DATA) -> pd.DataFrame:
        """Return their `subsample_table`."""
        averages = [trial.averages for trial in self.trials(kind)]
        return subsample_table(self.plan.k_values, averages, self._eps)

    def remaining(self, kinds: Sequence[str]) -> list[tuple[str, int]]:
        """List the trials of some kinds that are yet to be done."""
        tasks = ((kind, seed) for kind in kinds for seed in self.plan.seeds[kind])
        return [task for task in tasks if task not in self._done]

    def steps(self, workers: Workers, kinds: Sequence[str] = (DATA,)) -> Steps[None]:
        """Do those trials."""
        small = DATA not in kinds or self.plan.sample_rows < THREADED_ROWS
        keep = self._done.setdefault  # two widgets may share a sweep
        return workers.gather(_trial, (self.data, self.plan), self.remaining(kinds), keep, small)
