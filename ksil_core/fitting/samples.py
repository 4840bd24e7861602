"""Fit a large table without paying for rows that do not move the centres.

Starts and sensitivities compete on a small sample, and the best few run again on a larger one. The
winner's path is then followed on all rows, and its best step scored there.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ksil_core.arrays import Array, code_type, taken
from ksil_core.cache import Sized
from ksil_core.distances.points import Points
from ksil_core.distances.pruned import pruned_sums
from ksil_core.distances.sampled import SampledScores
from ksil_core.distances.values import RowScores, centroid_scores, cluster_means, from_sums
from ksil_core.fitting import sampling
from ksil_core.fitting.guard import Explained
from ksil_core.fitting.run import Run
from ksil_core.fitting.search import Contest, Found, contests, nothing_allowed, table
from ksil_core.fitting.settings import Goal, Scoring, Settings
from ksil_core.fitting.starts import Recipe, assign, recipes, reference
from ksil_core.fitting.weights import WEIGHTINGS
from ksil_core.fitting.workspace import Workspace
from ksil_core.parallel import Workers
from ksil_core.steps import Steps, aside, in_turn, part

SEARCH_ROWS, RUN_ROWS = 2_000, 8_000
ROWS_PER_CLUSTER = 20
LEAST_ROWS = 100  # from each cluster that has as many
FINALISTS = 3
CONTENDS = 0.004  # a run this close to the best may be the better one on more rows
PAYS = 0.004  # each step up gains about a quarter of what the last one did
POLISHED_SHARE = 1 / 25  # of the table, at most: beyond that, moving costs more than scoring
CLEARLY_ABOVE = 0.003  # a gain over k-means that the larger sample does not give by chance
MOST_TRIED = 8


@dataclass(frozen=True, eq=False)
class _Sample(Sized):
    """Some rows of every cluster, as a table of their own."""

    rows: Array
    workspace: Workspace


@dataclass(frozen=True, eq=False)
class _Entry:
    """A run on a sample, with the objective of its best step that all rows allow."""

    recipe: Recipe
    path: Run
    sample: _Sample
    score: float


@dataclass(frozen=True, eq=False)
class _Job:
    """One fit, with each of its starts' centres."""

    workspace: Workspace
    settings: Settings
    workers: Workers
    centers: dict[Recipe, Array]
    kmeans: Recipe | None  # what the guard goes by, and the result must be no worse than

    def sample(self, count: int) -> _Sample:
        """Return a sample that keeps every cluster of k-means, or else of the first start."""
        points, memo = self.workspace.points, self.workspace.memo
        k, recipe = self.settings.n_clusters, self.kmeans or next(iter(self.centers))

        def make() -> _Sample:
            codes = memo.get(("strata", recipe), lambda: assign(points, self.centers[recipe])[0])
            rng, total = np.random.default_rng(recipe.seed), max(count, ROWS_PER_CLUSTER * k)
            rows = sampling.proportional(codes, k, total, rng, LEAST_ROWS).astype(np.uint32)
            weights = taken(points.weights, rows)
            return _Sample(
                rows, Workspace(points.X[rows], self.workspace.spherical, False, weights)
            )

        return memo.get(("sample", recipe, count), make)

    def settings_for(self, sample: _Sample) -> Settings:
        """Return the settings as they apply to a sample."""
        given, share = self.settings, len(sample.rows) / self.workspace.points.n_rows
        goal = Goal(given.goal.alpha, max(int(given.goal.min_rows * share), 1))
        if given.guard and self.kmeans:
            goal = sample.workspace.guarded(goal, self.centers[self.kmeans])
        scoring = replace(given.scoring, approximation=given.scoring.approximation is True)
        return replace(given, goal=goal, scoring=scoring)

    def resting(self, sample: _Sample, centers: Array, sensitivity: float) -> Steps[Run]:
        """Return a run on a sample that only scores some centres."""
        settings = self.settings_for(sample)
        once = replace(settings, rules=replace(settings.rules, max_iter=1))
        return sample.workspace.run(_given(centers), once, sensitivity, self.workers)

    def lifted(self, path: Run, sample: _Sample) -> Steps[Run]:
        """Carry a run over to all rows, unless its sample has them all, scored as asked."""
        points = self.workspace.points
        is_whole = len(sample.rows) == points.n_rows
        if is_whole and self.settings_for(sample).scoring == self.settings.scoring:
            return path
        lifting = partial(_lifted, points, path, sample.rows)
        return (yield from self.workspace.memo.steps(("lifted", path), lifting))

    def scored(self, whole: Run, at: int) -> Steps[Run]:
        """Score one step on all rows."""
        scoring, weighting = self.settings.scoring, self.settings.rules.weighting
        return scored(self.workspace, whole, at, scoring, weighting, self.workers)

    def entry(self, recipe: Recipe, sensitivity: float, count: int) -> Steps[_Entry]:
        """Run from a start on a sample of about ``count`` rows."""
        sample = self.sample(count)
        settings = self.settings_for(sample)

        def running(own: Recipe) -> Steps[Run]:
            start = _given(self.centers[own])
            return sample.workspace.run(start, settings, sensitivity, self.workers, settings.goal)

        path = yield from running(recipe)
        if recipe.converged:
            refusing = running(replace(recipe, converged=False))
            path = path.after((yield from aside(refusing)))
        best = _best_allowed(self.workspace.points, path, self.settings.goal)
        return _Entry(recipe, path, sample, (yield from aside(best)))


def _given(centers: Array) -> Recipe:
    return Recipe(len(centers), "given", 0, centers.tobytes())


def search_on_samples(workspace: Workspace, settings: Settings, workers: Workers) -> Steps[Found]:
    """Find the winning run."""
    listed = recipes(settings)
    kmeans = reference(listed) if settings.guard or settings.n_init is None else None
    placed = [*listed, kmeans] if kmeans else listed
    starts = yield from part(in_turn(list(map(workspace.centers, placed))), 0, 4)
    centers = dict(zip(placed, starts, strict=True))
    if settings.guard and kmeans:
        settings = replace(settings, goal=workspace.guarded(settings.goal, centers[kmeans]))
    job, goal = _Job(workspace, settings, workers, centers, kmeans), settings.goal
    held = yield from part(_first_round(job, listed), 1, 4)
    entry = yield from part(_second_round(job, held), 2, 4)
    entry = yield from aside(_polished(job, entry, held))
    whole = yield from aside(job.lifted(entry.path, entry.sample))
    best, score = whole.winner(goal)
    if score == -math.inf:
        raise nothing_allowed(whole, goal)
    whole = yield from part(job.scored(whole, best), 3, 4)
    found = Found(whole, best, goal, table(held))
    return (yield from aside(_or_kmeans(job, found, entry)))


def _first_round(job: _Job, listed: list[Recipe]) -> Steps[list[Contest]]:
    sample = job.sample(SEARCH_ROWS)
    starts = [_given(job.centers[recipe]) for recipe in listed]
    held = yield from contests(sample.workspace, starts, job.settings_for(sample), job.workers)
    return [replace(contest, recipe=recipe) for contest, recipe in zip(held, listed, strict=True)]


def _second_round(job: _Job, held: list[Contest]) -> Steps[_Entry]:
    """Run the best few again on more rows, and from k-means if all rows allow none of them."""
    runs = [(each.recipe, line) for each in held for line in each.lines]
    runs.sort(key=lambda run: -np.nan_to_num(run[1]["score"], nan=-2))
    top = runs[0][1]
    # Equal scores are one and the same partition, as on clean data they nearly all are.
    close = {
        line["score"]: (recipe, line)
        for recipe, line in runs[::-1]
        if line["score"] > top["score"] - CONTENDS
    }
    finalists = [close[score] for score in sorted(close, reverse=True)[:FINALISTS]] or runs[:1]
    running = [job.entry(recipe, line["sensitivity"], RUN_ROWS) for recipe, line in finalists]
    entries = yield from in_turn(running)
    if job.kmeans and all(entry.score == -math.inf for entry in entries):
        fallback = job.entry(job.kmeans, top["sensitivity"], RUN_ROWS)
        entries.append((yield from aside(fallback)))
    return max(entries, key=lambda entry: entry.score)


def _polished(job: _Job, entry: _Entry, held: list[Contest]) -> Steps[_Entry]:
    """Run on four times the rows again, for as long as the last such step paid."""
    earlier = next((each.winner for each in held if each.recipe == entry.recipe), entry.path)
    count, goal = 4 * RUN_ROWS, Goal(job.settings.goal.alpha, 1)
    while count <= POLISHED_SHARE * job.workspace.points.n_rows:
        # The smaller sample's winner, judged on these rows, shows what the added rows were worth.
        centers = earlier.steps[earlier.winner(goal)[0]].centers
        judged = yield from aside(job.resting(entry.sample, centers, 0))
        if entry.score - judged.objective(goal)[0] < PAYS:
            break
        larger = yield from job.entry(entry.recipe, entry.path.sensitivity, count)
        if larger.score == -math.inf:
            break
        earlier, entry, count = entry.path, larger, 4 * count
    return entry


def _or_kmeans(job: _Job, found: Found, entry: _Entry) -> Steps[Found]:
    """Return k-means' own partition instead, if it turns out better on all rows."""
    if job.kmeans is None or job.settings.n_init == 1:
        return found
    start = yield from job.resting(entry.sample, job.centers[job.kmeans], found.run.sensitivity)
    start = yield from job.lifted(start, entry.sample)
    same = np.array_equal(start.first_labels, found.run.labels_at(found.best))
    if same or entry.score > start.winner(found.goal)[1] + CLEARLY_ABOVE:
        return found
    start = yield from job.scored(start, 0)
    if start.objective(found.goal)[0] <= found.run.objective(found.goal)[found.best]:
        return found
    return replace(found, run=start, best=0)


def _best_allowed(points: Points, path: Run, goal: Goal) -> Steps[float]:
    """Return the best objective among the steps that all rows allow, trying the likeliest few."""
    objective = path.objective(goal)
    ranked = np.argsort(-objective, kind="stable").tolist()
    spread = ranked[: MOST_TRIED // 2] + ranked[:: len(ranked) // (MOST_TRIED // 2) + 1]
    for at in sorted({*spread, path.restart}, key=ranked.index):
        labels, sizes, refilled = assign(points, path.steps[at].centers)
        explained = Explained(points, labels, sizes).share if goal.guard_rows else 1
        if goal.allows(sizes, explained, refilled):
            return float(objective[at])
        yield 0
    return -math.inf


def _lifted(points: Points, path: Run, rows: Array) -> Steps[Run]:
    """Return a run on the sample ``rows`` with all rows' labels and the true sizes at each step."""
    first, sizes, _ = assign(points, path.steps[0].centers)
    previous, explained, dtype = first, Explained(points, first, sizes), code_type(len(sizes))
    steps = []
    for at, step in enumerate(path.steps):
        labels, sizes, refilled = assign(points, step.centers)
        moved = np.flatnonzero(labels != previous)
        explained.move(moved, previous[moved], labels[moved])
        step = replace(step, moved=moved.astype(np.uint32), moved_to=labels[moved].astype(dtype))
        step, previous = replace(step, totals=explained.totals, explained=explained.share), labels
        steps.append(replace(step, rows=rows, sizes=sizes, refilled=refilled))
        yield (at + 1) / len(path.steps)
    return replace(path, first_labels=first.astype(dtype), steps=tuple(steps))


def scored(
    workspace: Workspace, whole: Run, at: int, scoring: Scoring, weighting: str, workers: Workers
) -> Steps[Run]:
    """Score one step on all rows. The other steps' means shift with it, sharing its error."""
    if whole.steps[at].rows is None:  # it has been already
        return whole
    step, labels = whole.steps[at], whole.labels_at(at).astype(np.intp)
    points, memo = workspace.points, workspace.memo

    def make() -> Steps[RowScores]:
        if scoring.approximation is True:
            return centroid_scores(points, labels, step.sizes, step.centers)
        if scoring.approximation is False:
            sums = yield from pruned_sums(points, labels, step.sizes, workers)
            return from_sums(sums, labels, step.sizes)
        sampled = memo.get(("sampled", scoring.seed), lambda: SampledScores(points, scoring.seed))
        yield 0
        return (yield from sampled.scores(labels, step.sizes, workers))

    # The values are kept apart, so that they outlast the rest, which takes more room.
    key = step.centers.tobytes(), scoring
    scores, values = memo.find(("scores", *key)), memo.find(("values", *key))
    if values is None:
        scores = yield from memo.steps(("scores", *key), make)
    values = memo.get(("values", *key), lambda: scores.values)
    k, weigh = len(step.sizes), WEIGHTINGS[weighting]
    weights = weigh(values, labels, k, whole.sensitivity).astype(np.float32)
    means = cluster_means(values, labels, k, points.weights)
    steps = [replace(each, means=each.means + (means - step.means)) for each in whole.steps]
    steps[at] = replace(
        step, rows=None, silhouettes=values, weights=weights, means=means, scores=scores
    )
    return replace(whole, steps=tuple(steps))
