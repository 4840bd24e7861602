"""One K-Sil run: k-means iterations in which ``sensitivity`` sets how much silhouettes weigh."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ksil_core.arrays import Array, weighted
from ksil_core.cache import HasNbytes
from ksil_core.distances.incremental import fresh_sums, updated_sums
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.distances.sampled import SampledScores
from ksil_core.distances.values import RowScores, centroid_scores, cluster_means, from_sums
from ksil_core.fitting import sampling
from ksil_core.fitting.assignment import Assignment, assign
from ksil_core.fitting.settings import Goal, MoveRules, Scoring
from ksil_core.fitting.weights import WEIGHTINGS
from ksil_core.limits import PRECISE_ROWS
from ksil_core.parallel import SERIAL, Workers
from ksil_core.steps import Steps, silent

TIE = 1e-11  # objectives this close differ by rounding only
PATIENCE = 5  # iterations in a row that the guard must refuse before a run is given up
# For `add_pilot`: the rows above which it pays, its most iterations, and the most sums it stores.
PILOT_ROWS, PILOT_STEPS, PILOT_VALUES = 2_000, 6, 2**22
REVISIT = 1e-9  # centres this close to earlier ones, in units of the data's spread, close a cycle


class Checkpoint(NamedTuple):
    """A partition with its exact distance sums, from which those of a similar one are updated."""

    codes: Array
    sums: Array


@dataclass(frozen=True, eq=False)
class Start(HasNbytes):
    """The first assignment and its distance sums, shared by all runs from the same centres."""

    assignment: Assignment
    scoring: Scoring
    rows: Array | None  # the rows that are scored, if ``sample_size`` leaves some out
    checkpoints: tuple[Checkpoint, ...]  # none if the scores are estimates


@dataclass(frozen=True, eq=False)
class Step(HasNbytes):
    """One iteration: a scored partition. Its labels are kept as changes from the step before."""

    centers: Array
    moved: Array
    moved_to: Array
    rows: Array | None  # the rows that ``silhouettes`` and ``weights`` are for, if not all
    silhouettes: Array
    weights: Array
    sizes: Array
    totals: Array  # each cluster's total sample weight, or its size if there are no weights
    means: Array  # each cluster's mean silhouette
    explained: float  # the share of the variance that lies between the clusters
    shift: float  # how far the centres moved next, on average
    refilled: bool  # a row was handed to an empty cluster, so the centres do not give the labels
    scores: RowScores | None = None  # of all rows, if it was scored on them after a sample
    restarted: bool = False  # its centres come from converged k-means, not from the last step


@dataclass(frozen=True, eq=False)
class Run(HasNbytes):
    """A run's iterations. They do not depend on the objective, which only picks the best one."""

    first_labels: Array
    steps: tuple[Step, ...]
    sensitivity: float
    converged: bool

    @property
    def micro(self) -> Array:
        """The mean silhouette over rows, at each step."""
        return np.array([step.totals @ step.means / step.totals.sum() for step in self.steps])

    @property
    def macro(self) -> Array:
        """The mean of the clusters' mean silhouettes, at each step."""
        return np.array([step.means.mean() for step in self.steps])

    @property
    def restart(self) -> int:
        """The step at which the run restarted from converged k-means, or 0."""
        return next((at for at, step in enumerate(self.steps) if step.restarted), 0)

    def objective(self, goal: Goal) -> Array:
        """Return the objective, step by step."""
        return goal.alpha * self.micro + (1 - goal.alpha) * self.macro

    def winner(self, goal: Goal) -> tuple[int, float]:
        """Return the best allowed step and its objective, which is -inf if none is allowed."""
        best, score = 0, -np.inf
        for at, (step, value) in enumerate(zip(self.steps, self.objective(goal), strict=True)):
            if value > score + TIE and goal.allows(step.sizes, step.explained, step.refilled):
                best, score = at, float(value)
        return best, score

    def replay(self) -> Iterator[tuple[Step, Array]]:
        """Yield each step with its labels."""
        labels = self.first_labels
        for step in self.steps:
            labels = labels.copy()
            labels[step.moved] = step.moved_to
            yield step, labels

    def labels_at(self, at: int) -> Array:
        """Return one step's labels."""
        labels = self.first_labels.copy()
        for step in self.steps[: at + 1]:
            labels[step.moved] = step.moved_to
        return labels

    def after(self, refused: "Run") -> "Run":
        """Prepend the run that the guard refused, so that step 0 is still the user's start."""
        moved = np.flatnonzero(self.first_labels != refused.labels_at(len(refused.steps)))
        first = replace(
            self.steps[0],
            moved=moved.astype(np.uint32),
            moved_to=self.first_labels[moved],
            restarted=True,
        )
        steps = (*refused.steps, first, *self.steps[1:])
        return replace(self, first_labels=refused.first_labels, steps=steps)


def make_start(
    points: Points, first: Assignment, scoring: Scoring, workers: Workers = SERIAL
) -> Steps[Start]:
    """Draw the rows to score, if not all, and do the one full pass over the distances."""
    labels, k, rows = first.labels, len(first.sizes), None
    if scoring.sample_rows:
        draw = sampling.balanced if scoring.balanced_sample else sampling.proportional
        rows = draw(labels, k, scoring.sample_rows, np.random.default_rng(scoring.seed))
        points, labels = points.take(rows), labels[rows]
    if scoring.approximation:
        return Start(first, scoring, rows, ())
    sums = yield from fresh_sums(points, labels, k, workers)
    return Start(first, scoring, rows, (Checkpoint(labels, sums),))


class _Scorer:
    """Scores a run's partitions. ``points`` and ``codes`` are of all rows, or of the sample."""

    last: tuple[Checkpoint, ...] = ()  # the partition that was last scored exactly, if any

    def __init__(self, all_points: Points, start: Start, workers: Workers) -> None:
        self._all_points, self._scoring, self._workers = all_points, start.scoring, workers
        self._checkpoints = start.checkpoints
        self._use_rows(start.rows)

    def _use_rows(self, rows: Array | None) -> None:
        self.rows = rows
        self.points = self._all_points if rows is None else self._all_points.take(rows)
        if self._scoring.approximation == "sampled":
            self._sampled = SampledScores(self.points, self._scoring.seed)

    def silhouettes(self, labels: Array, centers: Array) -> Steps[Array]:
        """Score the partition that ``centers`` produced."""
        if self.rows is not None:
            self._cover(self.rows, labels, len(centers))
        self.codes = codes = labels if self.rows is None else labels[self.rows]
        sizes = np.bincount(codes, minlength=len(centers))
        if self._scoring.approximation == "sampled":
            return (yield from self._sampled.scores(codes, sizes, self._workers)).values
        if self._scoring.approximation:
            return centroid_scores(self.points, codes, sizes, centers).values
        if known := (*self.last, *self._checkpoints):
            nearest = min(known, key=lambda each: np.count_nonzero(each.codes != codes))
            sums = yield from updated_sums(self.points, nearest.sums, nearest.codes, codes)
        else:
            sums = yield from fresh_sums(self.points, codes, len(centers))
        self.last = (Checkpoint(codes, sums),)
        return from_sums(sums, codes, sizes).values

    def _cover(self, rows: Array, labels: Array, k: int) -> None:
        """Add two rows to the sample for each cluster that has no sampled row left."""
        absent = np.flatnonzero(np.bincount(labels[rows], minlength=k) == 0)
        if len(absent):
            added = [np.flatnonzero(labels == cluster)[:2] for cluster in absent]
            self._use_rows(np.sort(np.concatenate([rows, *added])))
            self.last = self._checkpoints = ()


def run(
    points: Points,
    start: Start,
    rules: MoveRules,
    sensitivity: float,
    workers: Workers = SERIAL,
    hopeless_for: Goal | None = None,
    checkpoints: list[Checkpoint] | None = None,
) -> Steps[Run]:
    """Score, weigh, update the centres and reassign, until the centres converge or cycle.

    The run also ends once the guard of ``hopeless_for`` refuses several steps that get no better.
    Each step's exact sums are appended to ``checkpoints``.
    """
    current, k = start.assignment, len(start.assignment.sizes)
    spread = float(np.sqrt(points.variances.mean()))
    # Above PRECISE_ROWS silhouettes are estimates, whose error is ten times float16's.
    stored = np.float64 if points.n_rows <= PRECISE_ROWS else np.float16
    scorer = _Scorer(points, start, workers)
    steps: list[Step] = []
    while True:
        values = yield from silent(scorer.silhouettes(current.labels, current.centers))
        if checkpoints is not None:
            checkpoints += scorer.last
        weights = _weigh(scorer, values, k, rules.weighting, sensitivity)
        targets = scorer.points.means(scorer.codes, k, weighted(weights, scorer.points.weights))
        targets = unit_rows(targets) if rules.spherical else targets
        shift = float(np.linalg.norm(targets - current.centers, axis=1).mean())
        step = Step(
            **current.step_fields(),
            rows=scorer.rows,
            silhouettes=values.astype(stored, copy=False),
            weights=weights.astype(stored, copy=False),
            means=cluster_means(values, scorer.codes, k, scorer.points.weights),
            shift=shift,
        )
        steps.append(step)
        yield (len(steps) / rules.max_iter) ** 0.5  # early steps move the most rows
        converged = shift < rules.tol * spread or shift == 0
        spent = len(steps) == rules.max_iter or (hopeless_for and _is_hopeless(steps, hopeless_for))
        if converged or spent or _closes_a_cycle(steps, targets, REVISIT * spread):
            return Run(start.assignment.codes, tuple(steps), sensitivity, converged)
        current = assign(points, targets, current)


def add_pilot(points: Points, start: Start, rules: MoveRules, sensitivity: float) -> Steps[Start]:
    """Return a start with the first steps of a pilot run as checkpoints.

    Runs at other sensitivities move much the same rows at first, which are then measured once.
    """
    if not start.checkpoints or start.rows is not None or points.n_rows <= PILOT_ROWS:
        return start
    n_steps = min(PILOT_STEPS, rules.max_iter, 1 + PILOT_VALUES // start.checkpoints[0].sums.size)
    found: list[Checkpoint] = []
    yield from run(points, start, replace(rules, max_iter=n_steps), sensitivity, checkpoints=found)
    return replace(start, checkpoints=tuple(found))


def _is_hopeless(steps: list[Step], goal: Goal) -> bool:
    latest = steps[-PATIENCE:]
    refused = len(latest) == PATIENCE and all(goal.refuses(s.sizes, s.explained) for s in latest)
    return refused and latest[-1].explained <= latest[0].explained


def _weigh(
    scorer: _Scorer, values: Array, n_clusters: int, weighting: str, sensitivity: float
) -> Array:
    if sensitivity == 0:
        return np.ones(len(values))
    if weighting == "exponential":
        # Ranks magnify rounding, so equal rows in a cluster share one value.
        first = scorer.points.duplicates
        values = np.where(scorer.codes[first] == scorer.codes, values[first], values)
    return WEIGHTINGS[weighting](values, scorer.codes, n_clusters, sensitivity)


def _closes_a_cycle(steps: list[Step], targets: Array, tolerance: float) -> bool:
    """Tell whether ``targets`` repeat earlier centres. One coordinate rules out most quickly."""
    at = np.abs(targets - steps[-1].centers).argmax()
    near = (s for s in steps[:-1] if abs(s.centers.item(at) - targets.item(at)) <= tolerance)
    return any(np.abs(targets - step.centers).max() <= tolerance for step in near)
