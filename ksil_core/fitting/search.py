"""Find the best run over the starts and sensitivities that the settings ask for."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.fitting import sampling
from ksil_core.fitting.guard import guarded
from ksil_core.fitting.run import TIE, Run, run
from ksil_core.fitting.settings import Goal, Motion, NoPartitionError, Settings
from ksil_core.fitting.starts import (
    CONVERGED,
    Recipe,
    Start,
    assign,
    make_start,
    recipes,
    reference,
)
from ksil_core.fitting.workspace import Workspace
from ksil_core.limits import EXACT_ROWS
from ksil_core.parallel import Workers
from ksil_core.progress import Report, part, silent
from ksil_core.scoring.points import Points

LOWEST, HIGHEST = 0.5, 10.0
COARSE = tuple(np.linspace(LOWEST, HIGHEST, 10).tolist())
FINE_STEPS = (-0.5, -0.25, 0.25, 0.5)
THREADED_VALUES = 20_000
KEPT_STARTS = 2  # so few are run through the workspace, which keeps them; more run in parallel
PILOT_ROWS = 8_000  # large data is searched on a sample of this size
PILOT_LEAST = 100  # rows from each cluster


@dataclass
class _Contest:
    """Keeps the best run so far, and a line about every run entered."""

    goal: Goal
    best: Run | None = None
    score: float = -math.inf
    lines: list[dict[str, object]] = field(default_factory=list)

    def enter(self, runs: Iterable[Run]) -> None:
        for each in runs:
            score = each.winner(self.goal)[1]
            self.lines.append(
                {
                    "sensitivity": each.sensitivity,
                    "score": score if math.isfinite(score) else math.nan,
                    "n_iter": len(each.steps),
                    "converged": each.converged,
                }
            )
            if self.best is None or score > self.score + TIE:
                self.best, self.score = each, score

    @property
    def winner(self) -> Run:
        assert self.best is not None
        return self.best


@dataclass(frozen=True, eq=False)
class Found:
    """The winning run, the goal that chose it, and a table of every start and sensitivity tried."""

    run: Run
    goal: Goal
    tried: pd.DataFrame


def search(workspace: Workspace, settings: Settings, workers: Workers, report: Report) -> Found:
    """Find the winning run."""
    listed = recipes(settings)
    kmeans = reference(listed)
    if settings.guard:
        settings = replace(settings, goal=workspace.guarded(settings.goal, kmeans))
    final = _Contest(settings.goal)
    tables = _enter_all(workspace, listed, settings, final, workers, report)
    if final.score == -math.inf and settings.guard and kmeans not in listed:
        listed.append(kmeans)  # the guard refused the whole of the one start's run
        tables += _enter_all(workspace, [kmeans], settings, final, workers, silent)
    if final.score == -math.inf:
        raise _nothing_allowed(final.winner, settings.goal)
    lines = [
        {"start": at, "init": CONVERGED if recipe.converged else recipe.method, **line}
        for at, (recipe, table) in enumerate(zip(listed, tables, strict=True))
        for line in table
    ]
    return Found(final.winner, settings.goal, pd.DataFrame(lines))


def _enter_all(
    workspace: Workspace,
    listed: list[Recipe],
    settings: Settings,
    final: _Contest,
    workers: Workers,
    report: Report,
) -> list[list[dict[str, object]]]:
    """Enter each start's best run in the final, and give each start's lines."""
    stages = [part(report, at / len(listed), (at + 1) / len(listed)) for at in range(len(listed))]
    sensitivity, entered = settings.sensitivity, len(final.lines)
    if (len(listed) > 1 or sensitivity is None) and _wants_pilot(workspace.points, settings):
        return _search_large(workspace, listed, settings, final, workers, report)
    if sensitivity is None:
        tables = []
        for recipe, stage in zip(listed, stages, strict=True):
            start = workspace.start(recipe, settings, workers, part(stage, 0, 0.2))
            contest = _tune(workspace.points, start, settings, workers, part(stage, 0.2, 1))
            final.enter([contest.winner])
            tables.append(contest.lines)
        return tables
    if len(listed) <= KEPT_STARTS:
        for recipe, stage in zip(listed, stages, strict=True):
            final.enter([workspace.run(recipe, settings, sensitivity, workers, stage)])
    else:
        tasks = [workspace.centers(recipe) for recipe in listed]
        shared, small = (workspace.points, settings), _is_small(workspace.points)
        final.enter(workers.map(_restart, shared, tasks, small=small, report=report))
    return [[line] for line in final.lines[entered:]]


def _is_small(points: Points) -> bool:
    return points.X.size < THREADED_VALUES


def _restart(points: Points, settings: Settings, centers: Array) -> Run:
    assert settings.sensitivity is not None
    start = make_start(points, centers, settings.scoring, Workers(1))
    return run(points, start, settings.motion, settings.sensitivity)


def _run_at(points: Points, start: Start, task: tuple[Motion, float]) -> Run:
    return run(points, start, *task)


def _tune(
    points: Points, start: Start, settings: Settings, workers: Workers, report: Report
) -> _Contest:
    """Try the coarse grid of sensitivities from one start, then the best one's neighbours."""
    contest = _Contest(settings.goal)

    def enter(values: Sequence[float], stage: Report) -> None:
        tasks, small = [(settings.motion, value) for value in values], _is_small(points)
        contest.enter(workers.map(_run_at, (points, start), tasks, small=small, report=stage))

    if settings.sensitivity is not None:
        enter([settings.sensitivity], report)
        return contest
    enter(COARSE, part(report, 0, 0.7))
    near = [contest.winner.sensitivity + step for step in FINE_STEPS]
    enter([value for value in near if LOWEST <= value <= HIGHEST], part(report, 0.7, 1))
    return contest


def _wants_pilot(points: Points, settings: Settings) -> bool:
    scored = settings.scoring.sample_rows or points.n_rows
    return scored > EXACT_ROWS and settings.scoring.approximation is not False


def _search_large(
    workspace: Workspace,
    listed: list[Recipe],
    settings: Settings,
    final: _Contest,
    workers: Workers,
    report: Report,
) -> list[list[dict[str, object]]]:
    """Search each start on a sample, then run the most promising on all rows."""
    pilots, kmeans = [], workspace.centers(reference(listed)) if settings.guard else None
    for at, recipe in enumerate(listed):
        centers = workspace.centers(recipe)
        pilots.append(_pilot(workspace.points, centers, kmeans, settings, workers))
        report(0.4 * (at + 1) / len(listed))
    ranked = sorted(range(len(listed)), key=lambda at: -pilots[at].score)
    # The run from converged k-means is always made, so the result never scores below k-means.
    chosen = [at for at in ranked if at == ranked[0] or listed[at].method == CONVERGED]
    for done, at in enumerate(chosen):
        stage = part(report, 0.4 + 0.6 * done / len(chosen), 0.4 + 0.6 * (done + 1) / len(chosen))
        sensitivity = pilots[at].winner.sensitivity
        final.enter([workspace.run(listed[at], settings, sensitivity, workers, stage)])
    return [pilot.lines for pilot in pilots]


def _pilot(
    points: Points, centers: Array, kmeans: Array | None, settings: Settings, workers: Workers
) -> _Contest:
    rng = np.random.default_rng(settings.scoring.seed)
    total = max(PILOT_ROWS, 20 * len(centers))
    rows = sampling.proportional(assign(points, centers)[0], len(centers), total, rng, PILOT_LEAST)
    sample = points.take(rows)
    formula = settings.scoring.approximation is True
    scoring = replace(settings.scoring, approximation=formula, sample_rows=None)
    goal = Goal(settings.goal.alpha, settings.goal.min_rows * len(rows) // points.n_rows)
    goal = goal if kmeans is None else guarded(goal, sample, kmeans)
    start = make_start(sample, centers, scoring, workers)
    return _tune(sample, start, replace(settings, goal=goal), workers, silent)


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
