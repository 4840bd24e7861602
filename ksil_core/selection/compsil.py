"""Composite Silhouette: choose k from micro and macro silhouettes over subsamples."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import pandas as pd

from ksil_core import checks
from ksil_core.arrays import Array
from ksil_core.parallel import Workers
from ksil_core.progress import Progress, track
from ksil_core.selection import criteria, tables
from ksil_core.selection.baseline import REFERENCES
from ksil_core.selection.clusterer_space import ClustererSpace, clusterer_space
from ksil_core.selection.levels import NO_K, choose_k
from ksil_core.selection.sweep import ALL_KINDS, DATA, Plan, Sweep
from ksil_core.selection.verdict import Verdict, examine_fit, judge_k
from ksil_core.steps import Steps, T, phase, silent


class CompSil:
    """Score each k by a blend of micro and macro silhouettes over repeated subsamples.

    Reading a result evaluates whatever it needs. `get_optimal_k` is the published choice, which
    favours the coarsest split, and `best_k` is the k that we recommend. The baseline is computed
    only for `criteria_df`, or for a verdict on rows without gaps.

    Parameters
    ----------
    data : array, DataFrame, sparse matrix or Dataset
        Used as given; see `prepare` for scaling and missing values.
    ground_truth : int, optional
        The true k, which plots mark.
    k_values : int or iterable of int
        The numbers of clusters to try.
    num_samples : int
        Subsamples.
    sample_size : "auto", None, int or float
        Rows in each: a count, or a share in (0, 1]. "auto" takes 80% of up to 2,000 rows, 60% of
        up to 20,000 and 40% above, but at least 30 rows for each cluster of the largest k, and
        with ``n_init="auto"`` at most 20,000 unless ``approximation`` is False.
    random_state : int, RandomState or None
        Subsample b uses the seed ``random_state + b``.
    n_jobs : int or None
        Workers, as in joblib.
    eps : float
        Guards the weights' division.
    clusterer : estimator, optional
        Any scikit-learn clusterer with ``n_clusters`` or ``n_components``. k-means by default.
        A Pipeline's earlier steps are fitted once, to all rows (a Dataset's raw ones), and its
        last step is swept and scored in the space that they lead to.
    spherical : bool
        Cluster and score the rows at unit length, as suits embeddings. All-zero rows are left out.
    n_init : "auto" or int
        The default k-means' starts on each subsample. "auto" is ten, and draws the same subsamples
        in any order of the rows. 1 gives the published table.
    approximation : {"auto", False, True, "sampled"}
        As in `silhouette`, by the subsample's size.
    progress : "auto", False or callable
        A bar after two seconds, nothing, or a function given ``(done, total)``.

    Examples
    --------
    >>> CompSil([0, 1, 5] * 10, k_values=[2, 3, 4]).evaluate().get_optimal_k()
    3
    """

    def __init__(
        self,
        data: Any,
        ground_truth: int | None = None,
        k_values: Any = range(2, 11),
        num_samples: int = 10,
        sample_size: float | str | None = "auto",
        random_state: Any = 42,
        n_jobs: int | None = -1,
        eps: float = 1e-12,
        *,
        clusterer: Any = None,
        spherical: bool = False,
        n_init: int | str = "auto",
        approximation: bool | str = "auto",
        progress: Progress = "auto",
    ) -> None:
        seed = checks.seed_from(random_state)
        if not isinstance(data, ClustererSpace):
            data = clusterer_space(data, clusterer, spherical=spherical, seed=seed)
        self.space = space = data
        plan = Plan(space, k_values, num_samples, sample_size, seed, n_init, approximation)
        if ground_truth is not None:
            checks.integer("ground_truth", ground_truth, 1, "the true number of clusters, ")
        self.ground_truth = ground_truth
        self.eps = max(checks.number("eps", eps, 0), 1e-300)
        self.n_jobs, self.progress = Workers(n_jobs).n_jobs, progress
        self.sweep = Sweep(space.points, plan, self.eps)
        self._verdict: Verdict | None = None

    def evaluate(self, *, baseline: bool = False) -> Self:
        """Cluster and score every subsample.

        Parameters
        ----------
        baseline : bool
            Also score the structureless reference data now.
        """
        self._run(ALL_KINDS if baseline else [DATA])
        return self

    def _run(self, kinds: Sequence[str]) -> None:
        if self.sweep.remaining(kinds):
            self._finish(self.sweep.steps(Workers(self.n_jobs), kinds))

    def _finish(self, steps: Steps[T]) -> T:
        return track(steps, self.progress, "CompSil")

    @property
    def subsamples_df(self) -> pd.DataFrame:
        """A row for each k and subsample: ``micro``, ``macro``, ``weight`` and ``composite``."""
        return self.evaluate().sweep.scores()

    @property
    def results_df(self) -> pd.DataFrame:
        """The published table, with a row for each k."""
        return self.evaluate().results_so_far()

    def results_so_far(self) -> pd.DataFrame:
        """Return `results_df` over the subsamples that are done, as after an interrupt."""
        plan = self.sweep.plan
        return tables.results_table(self.sweep.scores(), plan.sample_rows, plan.n_rows)

    def get_results_dataframe(self) -> pd.DataFrame:
        """Return `results_df` indexed by k."""
        return self.results_df.set_index("k")

    @property
    def score_(self) -> float | None:
        """The composite score if one k was given, else None."""
        return float(self.results_df["S_mM"][0]) if len(self.sweep.plan.k_values) == 1 else None

    @property
    def is_estimate(self) -> bool:
        """Whether the silhouettes come from an approximation."""
        return self.sweep.plan.approximation is not False

    def get_labels(self, k: int) -> Array:
        """Cluster all the rows, as the subsamples were.

        Parameters
        ----------
        k : int
            The number of clusters, which must be among those tried.

        Returns
        -------
        ndarray
            A label for each row, from the largest cluster down. If ``spherical``, an all-zero row
            has -1.
        """
        fit = self.space.fit(checks.integer("k", k, 2), self.sweep.plan.seed, Workers(self.n_jobs))
        if (found := track(fit, self.progress, f"k = {k}")) is None:
            raise ValueError(f"k = {k} is undefined: it needs more distinct rows than there are.")
        return found[1]

    def get_optimal_k(self, use_lcb: bool = False) -> int:
        """Return the k with the highest composite, as published. See `best_k` for our own choice.

        A tie goes to the smallest, and an undefined k is never chosen.

        Parameters
        ----------
        use_lcb : bool
            Go by the mean less one standard error, which needs two subsamples or more.
        """
        best = tables.composite_peak(self.results_df, use_lcb)
        if best is None:
            raise ValueError(NO_K)
        return best

    @cached_property
    def fit_criteria(self) -> pd.DataFrame:
        """The columns of `criteria_df` that need no baseline."""
        return criteria.criteria_table(self.evaluate().sweep)

    @property
    def structure_df(self) -> pd.DataFrame:
        """The columns of `criteria_df` that tell whether there are groups at all."""
        self._run(list(REFERENCES))
        return self._finish(criteria.structure_table(self.sweep, self.space.fixed_sample))

    @property
    def criteria_df(self) -> pd.DataFrame:
        """The other evidence, by k.

        ``wcss``, ``calinski_harabasz``, ``davies_bouldin``, ``stability``, ``baseline``,
        ``baseline_std``, ``beats_baseline``, ``gaps`` and ``smallest``.
        """
        return self.fit_criteria.join(self.structure_df.drop(columns="bar"))

    @property
    def elbow_k(self) -> int | None:
        """The k at the elbow of the within-cluster sum of squares, if it has one."""
        data = self.sweep.data
        return criteria.elbow(self.fit_criteria["wcss"], data.n_rows * data.variances.sum())

    @property
    def best_k(self) -> int:
        """The largest k with separate or distinct groups, or else with stable segments."""
        steps = choose_k(self.space.fixed_sample, self.sweep.plan.k_values)
        return self._finish(steps).recommended()

    @property
    def levels(self) -> list[int]:
        """Each k at which the groups are separate or distinct, from coarse to fine."""
        return list(self.judge().levels)

    @property
    def has_structure(self) -> bool:
        """Whether there are groups: a gap, or a score well above the baseline."""
        return self.judge().kind != "cloud"

    @property
    def verdict(self) -> str:
        """`best_k` and the reason for it, in plain words."""
        return self.judge().text

    def judge(self) -> Verdict:
        """Return the verdict as data.

        Returns
        -------
        Verdict
            With ``kind`` ("separate", "overlapping" or "cloud"), ``best_k``, ``levels``,
            ``is_sure``, ``range_too_short`` and ``text``.
        """
        if self._verdict is None:
            self._verdict = self._finish(self._judging(Workers(self.n_jobs)))
        return self._verdict

    def _judging(self, workers: Workers) -> Steps[Verdict]:
        space, plan = self.space, self.sweep.plan
        choice = yield from phase(choose_k(space.fixed_sample, plan.k_values), 0, 3)
        fit = yield from silent(space.fit(choice.k or 2, plan.seed, workers))
        shown = (yield from phase(examine_fit(space, fit, workers), 1, 3)) if fit else None
        return (yield from phase(judge_k(space, self.sweep, choice, shown, workers), 2, 3))

    def plot_results(self, ax: Any = None) -> Any:
        """Draw the curves over k.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, in a new figure.
        """
        # The `compsil` package has this method. Importing late keeps matplotlib out of the core.
        from ksil_viz import plot_k_selection

        return plot_k_selection(self, ax=ax)

    def __repr__(self) -> str:
        plan = self.sweep.plan
        subsamples = f"{plan.num_samples} subsamples of {plan.sample_rows:,} rows"
        return f"CompSil(k from {plan.k_values[0]} to {plan.k_values[-1]}, {subsamples})"
