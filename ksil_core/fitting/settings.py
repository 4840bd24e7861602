"""An estimator's parameters, checked, and with each "auto" resolved for the data."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ksil_core import checks
from ksil_core.arrays import Array, Matrix, row_width
from ksil_core.checks import Approximation
from ksil_core.fitting.weights import WEIGHTINGS
from ksil_core.limits import EXACT_WORK, FIT_WORK, check_size, exact_work

OBJECTIVES = ("macro", "convex", "micro")
STARTS = ("k-means++", "random")
# Larger tables are fitted on samples. The second limit is for an int `n_init`, as published.
UNSAMPLED_ROWS, PUBLISHED_ROWS = 4_000, 10_000


class NoPartitionError(ValueError):
    """The data cannot be split as asked, though every parameter is valid."""


@dataclass(frozen=True)
class Scoring:
    """How silhouettes are computed: exactly or not, and on which rows."""

    approximation: Approximation
    sample_rows: int | None
    balanced_sample: bool
    seed: int


@dataclass(frozen=True)
class MoveRules:
    """How the centres are updated, and when a run stops."""

    weighting: str
    max_iter: int
    tol: float
    spherical: bool


@dataclass(frozen=True)
class Goal:
    """The objective and the constraints that pick a run's best iteration. They move no centre."""

    alpha: float  # the objective is alpha * micro + (1 - alpha) * macro silhouette
    min_rows: int  # from ``min_cluster_size``
    guard_rows: float = 0.0  # the guard's lower bound on the smallest cluster
    guard_explained: float = -math.inf  # and on the share of the variance explained

    def refuses(self, sizes: Array, explained: float) -> bool:
        """Tell whether the guard rules a partition out."""
        return bool(sizes.min() < self.guard_rows or explained < self.guard_explained)

    def allows(self, sizes: Array, explained: float, refilled: bool) -> bool:
        """Tell whether a partition may win."""
        return not (refilled or sizes.min() < self.min_rows or self.refuses(sizes, explained))


@dataclass(frozen=True, eq=False)
class Settings:
    """Everything that a fit depends on, other than the data."""

    n_clusters: int
    init: str | Array
    n_init: int | None  # None for "auto"
    sensitivity: float | None  # None for "auto"
    guard: bool
    on_samples: bool  # the table is large, so it is fitted on samples
    scoring: Scoring
    rules: MoveRules
    goal: Goal


def micro_share(objective: Any, alpha: Any) -> float:
    """Return micro's share of an objective: 0 for macro, 1 for micro and ``alpha`` for convex."""
    checks.one_of("silhouette_objective", objective, OBJECTIVES)
    return {"macro": 0.0, "micro": 1.0}.get(objective, checks.number("alpha", alpha, 0, 1))


def guard_is_on(guard: Any, n_init: Any) -> bool:
    """Check ``guard``. "auto" leaves it off for a count of starts, as the published method does."""
    if checks.is_word(guard, "auto"):
        return checks.is_word(n_init, "auto")
    if not isinstance(guard, bool | np.bool_):
        checks.refuse("guard", "'auto', True or False", guard)
    return bool(guard)


def read_settings(params: dict[str, Any], X: Matrix, spherical: bool) -> Settings:
    """Check an estimator's parameters for these rows."""
    n_rows, n_features = X.shape
    n_clusters = checks.integer("n_clusters", params["n_clusters"], 2)
    check_size(n_rows, n_clusters)
    alpha = micro_share(params["silhouette_objective"], params["alpha"])
    sample_rows = _sample_rows(params["sample_size"], n_rows, n_clusters)
    n_init, sensitivity, auto = params["n_init"], params["sensitivity"], "'auto' or "
    auto_init, tunes = checks.is_word(n_init, "auto"), checks.is_word(sensitivity, "auto")
    most = UNSAMPLED_ROWS if auto_init else PUBLISHED_ROWS
    on_samples = bool(params["approximation"]) and sample_rows is None and n_rows > most
    # A fit on samples has a lower limit, or a table could take much longer than a larger one.
    most_work = FIT_WORK if on_samples else EXACT_WORK
    is_slow = exact_work(sample_rows or n_rows, row_width(X)) > most_work
    return Settings(
        n_clusters=n_clusters,
        init=_init(params["init_method"], (n_clusters, n_features)),
        n_init=None if auto_init else checks.integer("n_init", n_init, 1, auto),
        sensitivity=None if tunes else checks.number("sensitivity", sensitivity, 0, otherwise=auto),
        guard=guard_is_on(params["guard"], n_init),
        on_samples=on_samples,
        scoring=Scoring(
            approximation=checks.approximation_for(params["approximation"], is_slow),
            sample_rows=sample_rows,
            balanced_sample=sample_rows is not None and params["silhouette_objective"] == "macro",
            seed=checks.seed_from(params["random_state"]),
        ),
        rules=MoveRules(
            weighting=checks.one_of("weighting", params["weighting"], list(WEIGHTINGS)),
            max_iter=checks.integer("max_iter", params["max_iter"], 1),
            tol=checks.number("tol", params["tol"], 0),
            spherical=spherical,
        ),
        goal=Goal(alpha, _min_rows(params["min_cluster_size"], n_rows)),
    )


def _init(value: Any, shape: tuple[int, int]) -> str | Array:
    takes = f"'random', 'k-means++' or a {shape} array of finite centres"
    if isinstance(value, str) and value in STARTS:
        return value
    try:
        centers = np.array(value, dtype=np.float64)
    except (TypeError, ValueError):
        checks.refuse("init_method", takes, value)
    if centers.shape != shape or not np.isfinite(centers).all():
        checks.refuse("init_method", takes, value)
    return centers


def _sample_rows(value: Any, n_rows: int, n_clusters: int) -> int | None:
    if checks.is_number(value) and value == -1:
        return None
    rows = checks.row_count("sample_size", value, n_rows, "-1 for all rows, ")
    if rows <= n_clusters and rows < n_rows:
        takes = f"more rows than the {n_clusters} clusters (an int counts rows; 1.0 is all rows)"
        checks.refuse("sample_size", takes, value)
    return rows if rows < n_rows else None


def _min_rows(value: Any, n_rows: int) -> int:
    rows = checks.row_count("min_cluster_size", value, n_rows)
    return rows if checks.is_integer(value) else math.ceil(value * n_rows - 1e-9)
