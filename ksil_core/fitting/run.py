"""One K-Sil run from one start at one sensitivity."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ksil_core.arrays import Array, code_type, times
from ksil_core.cache import Sized
from ksil_core.distances.exact import exact_sums
from ksil_core.distances.incremental import updated_sums
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.distances.sampled import SampledScores
from ksil_core.distances.values import RowScores, centroid_scores, cluster_means, from_sums
from ksil_core.fitting.guard import Explained
from ksil_core.fitting.settings import Goal, MoveRules
from ksil_core.fitting.starts import Landmark, Start, assign
from ksil_core.fitting.weights import WEIGHTINGS
from ksil_core.limits import PRECISE_ROWS
from ksil_core.parallel import SERIAL, Workers
from ksil_core.steps import Steps, aside

TIE = 1e-11  # objectives this close differ by rounding only
PATIENCE = 5
SCOUTED_ROWS, SCOUTED_STEPS, SCOUTED_VALUES = 2_000, 6, 2**22
REVISIT = 1e-9  # centres this close to earlier ones, in units of the data's spread, close a cycle


@dataclass(frozen=True, eq=False)
class Step(Sized):
    """One scored partition. Its labels are kept as the changes from the step before."""

    centers: Array
    moved: Array
    moved_to: Array
    rows: Array | None  # the rows that ``silhouettes`` and ``weights`` are for, if not all
    silhouettes: Array
    weights: Array
    sizes: Array
    totals: Array  # the clusters' weights, which without sample weights are their sizes
    means: Array
    explained: float  # the share of the variance that lies between the clusters
    shift: float
    refilled: bool  # a row was handed to an empty cluster, so the centres do not give the labels
    scores: RowScores | None = None  # of all rows, if it was scored on them after a sample
    restarted: bool = False  # its centres are where k-means ends, and not the last step's move


@dataclass(frozen=True, eq=False)
class Run(Sized):
    """The path of a run. It does not depend on the objective, which only picks a step."""

    first_labels: Array
    steps: tuple[Step, ...]
    sensitivity: float
    converged: bool

    @property
    def micro(self) -> Array:
        """The mean over rows, step by step."""
        return np.array([step.totals @ step.means / step.totals.sum() for step in self.steps])

    @property
    def macro(self) -> Array:
        """The mean of the cluster means, step by step."""
        return np.array([step.means.mean() for step in self.steps])

    @property
    def restart(self) -> int:
        """The step at which it began again, or 0."""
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
        """Put before it the run that it stands in for, so that frame 0 is still the start."""
        moved = np.flatnonzero(self.first_labels != refused.labels_at(len(refused.steps)))
        first = replace(
            self.steps[0],
            moved=moved.astype(np.uint32),
            moved_to=self.first_labels[moved],
            restarted=True,
        )
        steps = (*refused.steps, first, *self.steps[1:])
        return replace(self, first_labels=refused.first_labels, steps=steps)


class Scorer:
    """Follows a run. ``points`` and ``codes`` are the rows that it scores: all, or the sample."""

    last: Landmark | None  # the partition that was last scored exactly

    def __init__(self, everything: Points, start: Start, labels: Array, workers: Workers) -> None:
        self._everything, self._scoring, self._workers = everything, start.scoring, workers
        self._n_clusters = len(start.centers)
        self._look_at(start.rows, labels)
        self._landmarks = start.landmarks
        self.last = None if start.sums is None else Landmark(self.codes, start.sums)

    def _look_at(self, rows: Array | None, labels: Array) -> None:
        self.rows = rows
        self.points = self._everything if rows is None else self._everything.take(rows)
        self.codes = labels if rows is None else labels[rows]
        self.last = None
        if self._scoring.approximation == "sampled":
            self._sampled = SampledScores(self.points, self._scoring.seed)

    def silhouettes(self, labels: Array, centers: Array) -> Steps[Array]:
        """Score the partition that ``centers`` produced."""
        if self.rows is not None:
            self._cover(self.rows, labels)
        self.codes = labels if self.rows is None else labels[self.rows]
        sizes = np.bincount(self.codes, minlength=self._n_clusters)
        if self._scoring.approximation == "sampled":
            return (yield from self._sampled.scores(self.codes, sizes, self._workers)).values
        if self._scoring.approximation:
            return centroid_scores(self.points, self.codes, sizes, centers).values
        if self.last is None:
            sums = (yield from exact_sums(self.points, [self.codes], [self._n_clusters]))[0]
        else:
            known = (self.last, *self._landmarks)
            nearest = min(known, key=lambda each: np.count_nonzero(each.codes != self.codes))
            sums = yield from updated_sums(self.points, nearest.sums, nearest.codes, self.codes)
        self.last = Landmark(self.codes, sums)
        return from_sums(sums, self.codes, sizes).values

    def _cover(self, rows: Array, labels: Array) -> None:
        """Add rows to the sample for any cluster that has lost all of its own."""
        absent = np.flatnonzero(np.bincount(labels[rows], minlength=self._n_clusters) == 0)
        if len(absent):
            added = [np.flatnonzero(labels == cluster)[:2] for cluster in absent]
            self._look_at(np.sort(np.concatenate([rows, *added])), labels)


def run(
    points: Points,
    start: Start,
    rules: MoveRules,
    sensitivity: float,
    workers: Workers = SERIAL,
    hopeless_for: Goal | None = None,
    trail: list[Landmark] | None = None,
) -> Steps[Run]:
    """Score, weigh, move and assign until the centres rest or come round again.

    Given a goal, the run also ends once its guard has refused several steps that get no better.
    A ``trail`` gets each step's sums.
    """
    centers, n_clusters = start.centers, len(start.centers)
    spread = float(np.sqrt(points.variances.mean()))
    # So many rows have estimates, whose own error is ten times float16's.
    stored = np.float64 if points.n_rows <= PRECISE_ROWS else np.float16
    labels, sizes, refilled = assign(points, centers)
    first_labels, previous = labels.astype(code_type(n_clusters)), labels
    scorer = Scorer(points, start, labels, workers)
    explained = Explained(points, labels, sizes)
    steps: list[Step] = []
    while True:
        values = yield from aside(scorer.silhouettes(labels, centers))
        if trail is not None and scorer.last:
            trail.append(scorer.last)
        weights = _weigh(scorer, values, n_clusters, rules.weighting, sensitivity)
        targets = scorer.points.means(
            scorer.codes, n_clusters, times(weights, scorer.points.weights)
        )
        targets = unit_rows(targets) if rules.spherical else targets
        shift = float(np.linalg.norm(targets - centers, axis=1).mean())
        moved = np.flatnonzero(labels != previous)
        explained.move(moved, previous[moved], labels[moved])
        step = Step(
            centers=centers,
            moved=moved.astype(np.uint32),
            moved_to=labels[moved].astype(first_labels.dtype),
            rows=scorer.rows,
            silhouettes=values.astype(stored, copy=False),
            weights=weights.astype(stored, copy=False),
            sizes=sizes,
            totals=explained.totals,
            means=cluster_means(values, scorer.codes, n_clusters, scorer.points.weights),
            explained=explained.share,
            shift=shift,
            refilled=refilled,
        )
        steps.append(step)
        yield _fraction(len(steps), rules)
        converged = shift < rules.tol * spread or shift == 0
        spent = len(steps) == rules.max_iter or (hopeless_for and _is_hopeless(steps, hopeless_for))
        if converged or spent or _closes_a_cycle(steps, targets, REVISIT * spread):
            return Run(first_labels, tuple(steps), sensitivity, converged)
        centers, previous = targets, labels
        labels, sizes, refilled = assign(points, centers)


def scouted(points: Points, start: Start, rules: MoveRules, sensitivity: float) -> Steps[Start]:
    """Return a start with the first steps of one run as landmarks.

    Runs at other sensitivities move much the same rows at first, which are then measured once.
    """
    if start.sums is None or start.rows is not None or points.n_rows <= SCOUTED_ROWS:
        return start
    n_steps = min(SCOUTED_STEPS, rules.max_iter, 1 + SCOUTED_VALUES // start.sums.size)
    trail: list[Landmark] = []
    yield from run(points, start, replace(rules, max_iter=n_steps), sensitivity, trail=trail)
    return replace(start, landmarks=tuple(trail[1:]))


def _fraction(n_steps: int, rules: MoveRules) -> float:
    """Guess how much of a run is done. Early steps move the most rows, and take the longest."""
    return float(np.sqrt(n_steps / rules.max_iter))


def _is_hopeless(steps: list[Step], goal: Goal) -> bool:
    latest = steps[-PATIENCE:]
    refused = len(latest) == PATIENCE and all(goal.refuses(s.sizes, s.explained) for s in latest)
    return refused and latest[-1].explained <= latest[0].explained


def _weigh(
    scorer: Scorer, values: Array, n_clusters: int, weighting: str, sensitivity: float
) -> Array:
    if sensitivity == 0:
        return np.ones(len(values))
    if weighting == "exponential":
        # Ranks magnify rounding, so equal rows in a cluster share one value.
        twins = scorer.points.twins
        values = np.where(scorer.codes[twins] == scorer.codes, values[twins], values)
    return WEIGHTINGS[weighting](values, scorer.codes, n_clusters, sensitivity)


def _closes_a_cycle(steps: list[Step], targets: Array, tolerance: float) -> bool:
    """The value that has just moved most rules out nearly all steps without a full comparison."""
    at = np.abs(targets - steps[-1].centers).argmax()
    near = (s for s in steps[:-1] if abs(s.centers.item(at) - targets.item(at)) <= tolerance)
    return any(np.abs(targets - step.centers).max() <= tolerance for step in near)
