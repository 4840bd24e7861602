"""Find the best run over the starts and sensitivities that the settings ask for, on all rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.distances.points import Points
from ksil_core.fitting.run import TIE, Run, run, scouted
from ksil_core.fitting.settings import Goal, NoPartitionError, Settings
from ksil_core.fitting.starts import CONVERGED, Recipe, Start, make_start, recipes, reference
from ksil_core.fitting.workspace import Workspace
from ksil_core.parallel import SERIAL, Workers
from ksil_core.steps import Steps, aside, in_turn

LOWEST, HIGHEST = 0.5, 10.0
COARSE = tuple(np.linspace(LOWEST, HIGHEST, 10).tolist())
ON_SAMPLES = (0.5, 1.0, 1.5, 2.5, 4.0, 6.5, 10.0)
FINE_STEPS = (-0.5, -0.25, 0.25, 0.5)
THREADED_VALUES = 20_000
THREADED_ROWS = 3_000  # below this, a run holds the interpreter lock most of the time
KEPT_STARTS = 2  # so few are run through the workspace, which keeps them; more run in parallel


@dataclass(frozen=True, eq=False)
class Found:
    """The winning run and step, the goal that chose them, and a table of all that was tried."""

    run: Run
    best: int
    goal: Goal
    tried: pd.DataFrame


@dataclass
class Contest:
    """The runs from one start: the best so far, and a line about each."""

    recipe: Recipe
    goal: Goal
    best: Run | None = None
    score: float = -math.inf
    lines: list[dict[str, Any]] = field(default_factory=list)

    def enter(self, entry: Run) -> None:
        """Keep a run if it beats the best."""
        score = entry.winner(self.goal)[1]
        line = {
            "sensitivity": entry.sensitivity,
            "score": score if math.isfinite(score) else math.nan,
            "n_iter": len(entry.steps),
            "converged": entry.converged,
        }
        self.lines.append(line)
        if self.best is None or score > self.score + TIE:
            self.best, self.score = entry, score

    @property
    def winner(self) -> Run:
        """The best run."""
        assert self.best is not None
        return self.best


def search(workspace: Workspace, settings: Settings, workers: Workers) -> Steps[Found]:
    """Find the winning run."""
    listed = recipes(settings)
    kmeans = reference(listed)
    if settings.guard:
        centers = yield from aside(workspace.centers(kmeans))
        settings = replace(settings, goal=workspace.guarded(settings.goal, centers))
    held = yield from contests(workspace, listed, settings, workers)
    if leader(held).score == -math.inf and settings.guard and kmeans not in listed:
        # The guard refused the whole of the one start's run.
        held += yield from aside(contests(workspace, [kmeans], settings, workers))
    first = leader(held)
    if first.score == -math.inf:
        raise nothing_allowed(first.winner, settings.goal)
    winner = first.winner
    if settings.guard and settings.sensitivity is None:  # the search gave it up early
        whole = workspace.run(first.recipe, settings, winner.sensitivity, workers)
        winner = yield from aside(whole)
    best = winner.winner(settings.goal)[0]
    if first.recipe.converged:
        refusing = workspace.run(listed[0], settings, winner.sensitivity, workers)
        refused = yield from aside(refusing)
        winner, best = winner.after(refused), best + len(refused.steps)
    return Found(winner, best, settings.goal, table(held))


def leader(held: Sequence[Contest]) -> Contest:
    """Return the contest with the best run, and on a tie the first."""
    top = max(contest.score for contest in held)
    return next(contest for contest in held if contest.score >= top - TIE)


def table(held: Sequence[Contest]) -> pd.DataFrame:
    """List every start and sensitivity tried."""
    lines = [
        {"start": at, "init": CONVERGED if each.recipe.converged else each.recipe.method, **line}
        for at, each in enumerate(held)
        for line in each.lines
    ]
    return pd.DataFrame(lines)


def contests(
    workspace: Workspace, listed: list[Recipe], settings: Settings, workers: Workers
) -> Steps[list[Contest]]:
    """Run from each start, at the given sensitivity or in search of the best."""
    held, points = [Contest(recipe, settings.goal) for recipe in listed], workspace.points
    if settings.sensitivity is None:
        yield from in_turn([_tune(workspace, contest, settings, workers) for contest in held])
    elif len(listed) > KEPT_STARTS:
        centers = yield from aside(in_turn([workspace.centers(each) for each in listed]))
        tasks, shared = list(enumerate(centers)), (points, settings, settings.sensitivity)
        yield from workers.gather(
            _restart, shared, tasks, lambda task, run: held[task[0]].enter(run), _is_small(points)
        )
    else:
        goal = settings.goal if settings.on_samples else None
        runs = [workspace.run(e, settings, settings.sensitivity, workers, goal) for e in listed]
        for contest, entry in zip(held, (yield from in_turn(runs)), strict=True):
            contest.enter(entry)
    return held


def _is_small(points: Points) -> bool:
    return points.X.size < THREADED_VALUES or points.n_rows < THREADED_ROWS


def _restart(points: Points, settings: Settings, sensitivity: float, task: Any) -> Steps[Run]:
    start = yield from aside(make_start(points, task[1], settings.scoring, SERIAL))
    return (yield from run(points, start, settings.rules, sensitivity))


def _run_at(points: Points, start: Start, settings: Settings, sensitivity: float) -> Steps[Run]:
    return run(points, start, settings.rules, sensitivity, hopeless_for=settings.goal)


def _tune(
    workspace: Workspace, contest: Contest, settings: Settings, workers: Workers
) -> Steps[None]:
    """Try the coarse grid of sensitivities from one start, then the best one's neighbours."""
    points = workspace.points
    start = yield from aside(workspace.start(contest.recipe, settings, workers))
    grid = ON_SAMPLES if settings.on_samples else COARSE
    scouting = scouted(points, start, settings.rules, grid[len(grid) // 2])
    shared = points, (yield from aside(scouting)), settings

    def enter(values: Sequence[float]) -> Steps[None]:
        small = _is_small(points)
        return workers.gather(_run_at, shared, values, lambda _, run: contest.enter(run), small)

    # On a sample, finer differences between sensitivities would be the sample's own.
    yield from enter(grid)
    near = [] if settings.on_samples else [contest.winner.sensitivity + by for by in FINE_STEPS]
    yield from aside(enter([value for value in near if LOWEST <= value <= HIGHEST]))


def nothing_allowed(tried: Run, goal: Goal) -> NoPartitionError:
    """Return the error for a search in which no partition could win."""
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
