"""Find the best K-Sil run over the initialisations and sensitivities that the settings ask for.

Runs are compared on a small sample, and the best few (the *finalists*) are repeated on a larger
one. The winner is then extended to all rows. For a small table, every sample is the whole table.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, take_rows
from ksil_core.distances.points import Points
from ksil_core.fitting import all_rows, sampling
from ksil_core.fitting.assignment import assign
from ksil_core.fitting.guard import with_guard
from ksil_core.fitting.run import TIE, Run, Start, add_pilot, make_start, run
from ksil_core.fitting.settings import Goal, NoPartitionError, Settings
from ksil_core.fitting.starts import KMEANS, Init, initialisations, reference_kmeans
from ksil_core.fitting.workspace import Workspace
from ksil_core.parallel import Workers
from ksil_core.steps import Steps, in_turn, phase, silent

LOWEST, HIGHEST = 0.5, 10.0
COARSE = tuple(np.linspace(LOWEST, HIGHEST, 10).tolist())  # the first grid of sensitivities
FINE_STEPS = (-0.5, -0.25, 0.25, 0.5)
ON_SAMPLES = (0.5, 1.0, 1.5, 2.5, 4.0, 6.5, 10.0)  # the grid on samples, too noisy for a finer one
THREADED_ROWS, THREADED_VALUES = 3_000, 20_000  # below these, a run mostly holds the GIL
CACHED_STARTS = 2  # with up to this many starts runs are cached; with more they run in parallel

SEARCH_ROWS, RUN_ROWS = 2_000, 8_000  # the small sample, and the larger one
ROWS_PER_CLUSTER, LEAST_ROWS = 20, 100  # on average at least; and of each cluster, if there is room
FINALISTS = 3
CLOSE = 0.004  # a run this close to the best may be the better one on more rows
MIN_GAIN = 0.004  # the gain that justifies a larger sample, which adds about a quarter more
LARGEST_SHARE = 1 / 25  # of the table: fitting a larger sample costs more than scoring all rows
CLEARLY_ABOVE = 0.003  # a gain over k-means that the larger sample does not give by chance
MOST_CHECKED = 8  # steps of a finalist that are checked against the goal on all rows


class Found(NamedTuple):
    """The winning run and step, the goal that chose them, and a table of all that was tried."""

    run: Run
    best: int
    goal: Goal
    tried: pd.DataFrame


class _Trial(NamedTuple):
    """A row of ``sensitivity_search_``. The score is -inf if no step was allowed."""

    sensitivity: float
    score: float
    n_iter: int
    converged: bool


@dataclass
class _Trials:
    """The runs from one initialisation: a summary of each, and the best run in full."""

    init: Init
    goal: Goal
    summaries: list[_Trial] = field(default_factory=list)
    score: float = -math.inf
    best: Run = field(init=False)

    def add(self, result: Run) -> None:
        score = result.winner(self.goal)[1]
        if not self.summaries or score > self.score + TIE:
            self.best, self.score = result, score
        summary = _Trial(result.sensitivity, score, len(result.steps), result.converged)
        self.summaries.append(summary)


class _Sample(NamedTuple):
    """A sample of the rows as its own workspace, with the settings adapted to its size."""

    workspace: Workspace
    settings: Settings
    rows: Array | None  # None if they are all the rows, scored as the user asked


class _Finalist(NamedTuple):
    """A run on a sample, with the objective of its best step that is allowed on all rows."""

    init: Init
    run: Run
    sample: _Sample
    score: float


def search(workspace: Workspace, settings: Settings, workers: Workers) -> Steps[Found]:
    """Find the winning run."""
    inits = initialisations(settings)
    kmeans = reference_kmeans(inits) if settings.guard or settings.n_init is None else None
    needed = [*inits, kmeans] if kmeans else inits
    placed = yield from silent(in_turn([workspace.centers(init) for init in needed]))
    if settings.guard:
        settings = replace(settings, goal=with_guard(settings.goal, workspace.assigned(placed[-1])))
    job = _Search(workspace, settings, workers, dict(zip(needed, placed, strict=True)), kmeans)
    tried = yield from phase(job.compare(inits), 0, 3, 1 if settings.on_samples else 3)
    if kmeans and kmeans not in inits and tried[0].score == -math.inf:
        tried += yield from silent(job.compare([kmeans]))  # the guard refused the only start's runs
    winner = yield from phase(job.best_finalist(tried), 1, 3)
    winner = yield from silent(job.enlarge(winner, tried))
    whole = yield from silent(job.label_all(winner.run, winner.sample))
    best, score = whole.winner(settings.goal)
    if score == -math.inf:
        raise _nothing_allowed(whole, settings.goal)
    if not settings.on_samples:
        return Found(whole, best, settings.goal, _table(tried))
    whole = yield from phase(job.score_all(whole, best), 2, 3)
    found = Found(whole, best, settings.goal, _table(tried))
    return (yield from silent(job.or_kmeans(found, winner)))


@dataclass(frozen=True, eq=False)
class _Search:
    """One fit's data and settings, with the stages of its search."""

    workspace: Workspace
    settings: Settings
    workers: Workers
    centers: dict[Init, Array]
    kmeans: Init | None  # the guard's reference, and what the result must be no worse than

    def sample(self, count: int) -> _Sample:
        """Draw about ``count`` rows, stratified by k-means' clusters or else the first start's."""
        whole, given, init = self.workspace, self.settings, self.kmeans or next(iter(self.centers))
        if not given.on_samples:
            return _Sample(whole, given, None)
        points, k = whole.points, given.n_clusters

        def draw() -> Array:
            rng, total = np.random.default_rng(init.seed), max(count, ROWS_PER_CLUSTER * k)
            strata = whole.assigned(self.centers[init]).labels
            return sampling.proportional(strata, k, total, rng, LEAST_ROWS).astype(np.uint32)

        def subset() -> Workspace:
            weights = take_rows(points.weights, rows)
            return Workspace(points.X[rows], whole.spherical, False, weights)

        rows = whole.memo.get(("rows", init, count), draw)
        has_all = len(rows) == points.n_rows
        own = whole if has_all else whole.memo.get(("sample", init, count), subset)
        goal = Goal(given.goal.alpha, max(given.goal.min_rows * len(rows) // points.n_rows, 1))
        goal = with_guard(goal, own.assigned(self.centers[init])) if given.guard else goal
        scoring = replace(given.scoring, approximation=given.scoring.approximation is True)
        is_whole = own is whole and scoring == given.scoring
        return _Sample(own, replace(given, goal=goal, scoring=scoring), None if is_whole else rows)

    def run(self, sample: _Sample, init: Init, sensitivity: float) -> Steps[Run]:
        """Run on a sample."""
        return sample.workspace.run(self.centers[init], sample.settings, sensitivity, self.workers)

    def evaluate(self, sample: _Sample, centers: Array, sensitivity: float) -> Steps[Run]:
        """Score centres on a sample, as a run of one step."""
        once = replace(sample.settings, rules=replace(sample.settings.rules, max_iter=1))
        return sample.workspace.run(centers, once, sensitivity, self.workers)

    def label_all(self, result: Run, sample: _Sample) -> Steps[Run]:
        """Give a run on a sample the labels of all rows."""
        if sample.rows is None:
            return result
        labelling = partial(all_rows.label_run, self.workspace, result, sample.rows)
        return (yield from self.workspace.memo.steps(("labelled", result), labelling))

    def score_all(self, whole: Run, at: int) -> Steps[Run]:
        """Score one step on all rows."""
        scoring, weighting = self.settings.scoring, self.settings.rules.weighting
        return all_rows.score_step(self.workspace, whole, at, scoring, weighting, self.workers)

    def compare(self, inits: list[Init]) -> Steps[list[_Trials]]:
        """Run from each initialisation on the small sample, at each sensitivity that is tried."""
        sample, sensitivity = self.sample(SEARCH_ROWS), self.settings.sensitivity
        tried = [_Trials(init, sample.settings.goal) for init in inits]
        if sensitivity is None:
            yield from in_turn([self._tune(sample, trials) for trials in tried])
        elif len(inits) > CACHED_STARTS:
            points, tasks = sample.workspace.points, list(enumerate(map(self.centers.get, inits)))
            shared, small = (points, sample.settings, sensitivity), _is_small(points)
            yield from self.workers.gather(
                _run_from, shared, tasks, lambda task, result: tried[task[0]].add(result), small
            )
        else:
            runs = yield from in_turn([self.run(sample, init, sensitivity) for init in inits])
            for trials, result in zip(tried, runs, strict=True):
                trials.add(result)
        return tried

    def _tune(self, sample: _Sample, trials: _Trials) -> Steps[None]:
        """Try a grid of sensitivities from one start, and then the best one's neighbours."""
        points, settings = sample.workspace.points, sample.settings
        centers = self.centers[trials.init]
        grid, fine = (ON_SAMPLES, ()) if settings.on_samples else (COARSE, FINE_STEPS)
        start = yield from silent(sample.workspace.start(centers, settings.scoring, self.workers))
        start = yield from silent(add_pilot(points, start, settings.rules, grid[len(grid) // 2]))

        def trying(values: Sequence[float]) -> Steps[None]:
            shared, small = (points, start, settings), _is_small(points)
            return self.workers.gather(_run_at, shared, values, lambda _, e: trials.add(e), small)

        yield from trying(grid)
        near = [trials.best.sensitivity + by for by in fine]
        yield from silent(trying([value for value in near if LOWEST <= value <= HIGHEST]))

    def best_finalist(self, tried: list[_Trials]) -> Steps[_Finalist]:
        """Run the best few trials on the larger sample, and k-means if none of them is allowed."""
        top = max(trials.score for trials in tried)
        leader = next(trials for trials in tried if trials.score >= top - TIE)
        if not self.settings.on_samples:
            # With the guard on, a search for the sensitivity may have cut the best run short.
            is_complete = not (self.settings.guard and self.settings.sensitivity is None)
            known = leader.best if is_complete else None
            steps = self._finalist(leader.init, leader.best.sensitivity, RUN_ROWS, known)
            return (yield from steps)
        # Equal scores are one and the same partition, as on clean data they nearly all are.
        close: dict[float, tuple[Init, float]] = {}
        for trials in tried:
            for trial in trials.summaries:
                if trial.score >= top - CLOSE:
                    close.setdefault(trial.score, (trials.init, trial.sensitivity))
        chosen = [close[score] for score in sorted(close, reverse=True)[:FINALISTS]]
        finalists = yield from in_turn([self._finalist(*each, RUN_ROWS) for each in chosen])
        if self.kmeans and all(each.score == -math.inf for each in finalists):
            fallback = self._finalist(self.kmeans, leader.best.sensitivity, RUN_ROWS)
            finalists.append((yield from silent(fallback)))
        return max(finalists, key=lambda each: each.score)

    def _finalist(
        self, init: Init, sensitivity: float, count: int, known: Run | None = None
    ) -> Steps[_Finalist]:
        sample, goal = self.sample(count), self.settings.goal
        result = known or (yield from self.run(sample, init, sensitivity))
        if init.converged:
            refused = self.run(sample, replace(init, converged=False), sensitivity)
            result = result.after((yield from silent(refused)))
        if sample.workspace is self.workspace:
            return _Finalist(init, result, sample, result.winner(goal)[1])
        score = yield from silent(_best_allowed(self.workspace, result, goal))
        return _Finalist(init, result, sample, score)

    def enlarge(self, winner: _Finalist, tried: list[_Trials]) -> Steps[_Finalist]:
        """Refit on four times the rows, for as long as the last such increase gained `MIN_GAIN`."""
        earlier = next((each.best for each in tried if each.init == winner.init), winner.run)
        count, goal = 4 * RUN_ROWS, Goal(self.settings.goal.alpha, 1)
        while self.settings.on_samples and count <= LARGEST_SHARE * self.workspace.points.n_rows:
            # The smaller sample's result, scored on these rows, shows what the added rows gained.
            centers = earlier.steps[earlier.winner(goal)[0]].centers
            before = yield from self.evaluate(winner.sample, centers, 0)
            if winner.score - before.objective(goal)[0] < MIN_GAIN:
                break
            larger = yield from self._finalist(winner.init, winner.run.sensitivity, count)
            if larger.score == -math.inf:
                break
            earlier, winner, count = winner.run, larger, 4 * count
        return winner

    def or_kmeans(self, found: Found, winner: _Finalist) -> Steps[Found]:
        """Return k-means' own partition instead, if it lost on a sample but wins on all rows."""
        if self.kmeans is None or self.settings.n_init == 1:
            return found
        centers, goal = self.centers[self.kmeans], found.goal
        plain = yield from self.evaluate(winner.sample, centers, found.run.sensitivity)
        plain = yield from self.label_all(plain, winner.sample)
        same = np.array_equal(plain.first_labels, found.run.labels_at(found.best))
        if same or winner.score > plain.winner(goal)[1] + CLEARLY_ABOVE:
            return found
        plain = yield from self.score_all(plain, 0)
        is_better = plain.objective(goal)[0] > found.run.objective(goal)[found.best]
        return found._replace(run=plain, best=0) if is_better else found


def _is_small(points: Points) -> bool:
    return points.X.size < THREADED_VALUES or points.n_rows < THREADED_ROWS


def _run_from(
    points: Points, settings: Settings, sensitivity: float, task: tuple[int, Array]
) -> Steps[Run]:
    start = yield from silent(make_start(points, assign(points, task[1]), settings.scoring))
    return (yield from run(points, start, settings.rules, sensitivity))


def _run_at(points: Points, start: Start, settings: Settings, sensitivity: float) -> Steps[Run]:
    return run(points, start, settings.rules, sensitivity, hopeless_for=settings.goal)


def _best_allowed(workspace: Workspace, result: Run, goal: Goal) -> Steps[float]:
    """Return the best objective of a step that is allowed on all rows, trying the likeliest few."""
    objective = result.objective(goal)
    ranked = np.argsort(-objective, kind="stable").tolist()
    spread = ranked[: MOST_CHECKED // 2] + ranked[:: len(ranked) // (MOST_CHECKED // 2) + 1]
    for at in sorted({*spread, result.restart}, key=ranked.index):
        whole = assign(workspace.points, result.steps[at].centers)
        if goal.allows(whole.sizes, whole.explained, whole.refilled):
            return float(objective[at])
        yield 0
    return -math.inf


def _table(tried: list[_Trials]) -> pd.DataFrame:
    rows = [
        {"start": at, "init": KMEANS if each.init.converged else each.init.method}
        | trial._asdict()
        | {"score": trial.score if math.isfinite(trial.score) else math.nan}
        for at, each in enumerate(tried)
        for trial in each.summaries
    ]
    return pd.DataFrame(rows)


def _nothing_allowed(tried: Run, goal: Goal) -> NoPartitionError:
    if goal.min_rows == 1:
        return NoPartitionError(
            "In every partition some centre was nearest to no row. "
            "Raise max_iter, or choose other starting centres in init_method."
        )
    reached = max(step.sizes.min() for step in tried.steps)
    return NoPartitionError(
        f"No partition met min_cluster_size ({goal.min_rows:,} rows); the first run's smallest "
        f"cluster reached {reached:,}. Lower it or n_clusters, raise n_init, or use "
        'scale="balanced" if outliers are being split off.'
    )
