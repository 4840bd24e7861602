"""KSelector: how many clusters are there, and how sure is that?"""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import traitlets
from sklearn.cluster import AgglomerativeClustering, BisectingKMeans, MiniBatchKMeans
from sklearn.mixture import GaussianMixture

from ksil_core import CompSil, Dataset, KSil, checks, silhouette
from ksil_core.cache import Recent
from ksil_core.selection.sweep import read_k_values
from ksil_core.selection.trial import count_parameter, fit_all_rows
from ksil_viz.page import frames
from ksil_viz.plots.k_selection import draw_sweep
from ksil_viz.plots.silhouette import plot_silhouette
from ksil_viz.plots.style import Picture, axes_or_new
from ksil_viz.widgets import ksil_settings, snippets
from ksil_viz.widgets.live import Values
from ksil_viz.widgets.outcome import Outcome
from ksil_viz.widgets.setting import Control, Options, Setting, whole
from ksil_viz.widgets.survey import CRITERIA, Survey, SurveyView
from ksil_viz.widgets.table_card import TableCard, table_settings

CLUSTERERS = {
    "k-means": None,
    "k-sil": KSil(),
    "mini-batch": MiniBatchKMeans(),
    "bisecting": BisectingKMeans(),
    "agglomerative": AgglomerativeClustering(),
    "gaussian mixture": GaussianMixture(),
}
AGGLOMERATIVE_ROWS = 30_000  # it holds all n²/2 distances: 3.6 GB at this size
STILL_SECONDS = 0.7  # how long displaying may work on the sweep, for the still picture
KSIL_SLIDERS = ("sensitivity", "weighting", "alpha", "silhouette_objective")
SWEPT = ("k_values", "num_samples", "sample_size", "random_state")


def _clusterer(name: str, value: Any) -> Any:
    if value is None or isinstance(value, str):
        return checks.one_of(name, (value or "k-means").lower(), list(CLUSTERERS))
    count_parameter(value)
    return value


def _clusterers(card: "KSelector") -> Options:
    own = (
        [] if isinstance(card.clusterer, str) else [(card.clusterer, type(card.clusterer).__name__)]
    )
    return [*((name, name.replace("k-sil", "K-Sil")) for name in CLUSTERERS), *own]


def _sample_size(name: str, value: Any) -> Any:
    if value is None or checks.is_word(value, "auto"):
        return "auto"
    checks.row_count(name, value, 1, "'auto', ")
    return int(value) if checks.is_whole(value) else float(value)


class KSelector(TableCard, ksil_settings.Weighing):
    """Choose k: CompSil's curves with a no-structure baseline, and a look at each candidate.

    The sweep fills in while the page is open. Reading a result in Python finishes it.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or Dataset
    features : list, optional
        As in `prepare`, as are ``scale`` and ``missing``.
    ground_truth : int, optional
        The true k, which is marked.
    **settings
        ``k_values``, ``num_samples``, ``sample_size`` and ``random_state`` as in `CompSil`;
        ``use_lcb``; ``clusterer``, an estimator or one of "k-means", "k-sil", "mini-batch",
        "bisecting", "agglomerative" and "gaussian mixture"; for K-Sil, ``sensitivity``,
        ``weighting``, ``silhouette_objective`` and ``alpha``; ``n_clusters``, the k shown, which
        follows the best until it is set; ``criterion``; ``x``, ``y`` and ``hover``.

    Attributes
    ----------
    best_k, results, criteria, flows, verdict, has_structure
        What the sweep found.
    model, labels, report
        The fit to all rows at ``n_clusters``. The rest is as in `KSilExplorer`.
    """

    _title = "k selector"
    _question = "How many clusters are there, and how sure is that?"
    _entry = "widgets/selector.js"
    _shown = (
        *("k_values", "num_samples", "sample_size", "use_lcb", "clusterer", "random_state"),
        *("sensitivity", "weighting", "alpha"),
    )
    _placed = ("n_clusters", "criterion", "x", "y", "silhouette_objective")

    k_values = Setting(
        list(range(2, 11)),
        Control("span", "k range", "The candidates", 2, 30),
        lambda _, value: list(read_k_values(value)),
    )
    num_samples = Setting(
        10, Control("slider", "Subsamples", "More means less error", 1, 30), whole(1, 1000)
    )
    sample_size = Setting(
        "auto",
        Control("slider", "Share", "Rows in a subsample", 0.1, 1, 0.05, extra={"share": True}),
        _sample_size,
    )
    use_lcb = Setting(
        False,
        Control("select", "Choose by", "A bound is cautious"),
        options=[(False, "mean"), (True, "lower bound")],
    )
    clusterer = Setting(
        "k-means", Control("select", "Clusterer", "What makes the groups"), _clusterer, _clusterers
    )
    random_state = ksil_settings.random_state("Resample", "Draw afresh", stride="num_samples")
    sensitivity = ksil_settings.sensitivity()
    n_clusters = ksil_settings.n_clusters(2)
    criterion = Setting(
        "composite",
        Control("tabs", "Criterion", "The evidence shown", page_only=True),
        options=list(CRITERIA.items()),
    )

    def __init__(
        self, data: Any, features: Any = None, *, ground_truth: int | None = None, **settings: Any
    ) -> None:
        self._ground_truth = ground_truth
        self._fixed: Values = {}
        self._picked = "n_clusters" in settings
        self._surveys: Recent[Survey] = Recent(4)
        self._fits: Recent[Any] = Recent(12)
        model = settings.get("clusterer")
        if isinstance(model, KSil) and model.sensitivity != "auto":
            own, self._fixed = ksil_settings.split_model(model, KSIL_SLIDERS)
            self._fixed["n_init"] = model.n_init
            settings = {**own, **settings, "clusterer": "k-sil"}
        super().__init__(data, features=features, **settings)

    def _implied(self, changed: Values, values: Values) -> Values:
        implied = {
            **super()._implied(changed, values),
            **ksil_settings.implied_objective(changed, values),
        }
        if "k_values" in changed and "n_clusters" not in changed:
            ks, k = values["k_values"], values["n_clusters"]
            implied["n_clusters"] = min(ks, key=lambda each: abs(each - k))
        return implied

    @traitlets.validate("n_clusters")
    def _note_a_pick(self, proposal: Any) -> int:
        """Unlike an observer, this also hears of a pick of the k that is already shown."""
        self._picked = self._picked or not self._assigning
        return proposal.value

    def _estimator(self, values: Values, dataset: Dataset) -> Any:
        chosen = values["clusterer"]
        if chosen == "k-sil":
            model = ksil_settings.estimator(
                {name: values[name] for name in KSIL_SLIDERS}, self._fixed
            )
            start = {"init_method": "k-means++"} if not self._fixed else {}
            return model.set_params(n_init=self._fixed.get("n_init", 1), **start)
        if chosen == "agglomerative" and len(dataset.positions) > AGGLOMERATIVE_ROWS:
            raise ValueError(
                f"Agglomerative clustering is limited to {AGGLOMERATIVE_ROWS:,} rows, since it "
                "holds every distance in memory. Choose another clusterer."
            )
        return CLUSTERERS[chosen] if isinstance(chosen, str) else chosen

    def _compute(self, values: Values) -> Outcome:
        dataset, k = self._dataset(values), values["n_clusters"]
        clusterer, swept = self._estimator(values, dataset), {name: values[name] for name in SWEPT}
        identity = (dataset, repr((type(clusterer), clusterer and clusterer.get_params())))
        survey = self._surveys.get(
            (*identity, repr(swept)),
            lambda: Survey(CompSil(dataset, self._ground_truth, clusterer=clusterer, **swept)),
        )
        model, labels, report = self._fits.get(
            (*identity, k, values["random_state"]), lambda: self._fit(dataset, survey, k)
        )
        scene, slots = self._stage_of(dataset, values, frames.of_report(report, dataset.positions))
        return Outcome.of_report(
            report,
            scene,
            slots,
            payload={
                "k": k,
                "share": survey.plan.sample_rows / survey.plan.n_rows,
            },
            code=_code(dataset, self._table, model, swept, clusterer, values["use_lcb"]),
            model=model,
            later=SurveyView(survey, k, slots, values["use_lcb"]),
            settled=table_settings(dataset),
            details=labels,
        )

    def _fit(self, dataset: Dataset, survey: Survey, k: int) -> tuple[Any, Any, Any]:
        fitted = fit_all_rows(survey.compsil.sweep.data, survey.plan.clusterer, k, survey.plan.seed)
        if fitted is None:
            raise ValueError(f"k = {k} is undefined: it needs more distinct rows than there are.")
        return *fitted, silhouette(dataset, fitted[1], progress=self._report_progress)

    @property
    def _view(self) -> SurveyView:
        view = self._current.later
        assert isinstance(view, SurveyView)
        return view

    def _act(self, message: Values) -> None:
        self._view.survey.stopped = message["action"] == "stop"
        self._publish_later()

    def _after_step(self) -> None:
        """Show the best k once it is known, unless the user has picked one."""
        best = self._view.best_k() if self._view.survey.swept else None
        failing = self._computed(self._asked) != self._computed(self._answered)
        if not self._picked and not failing and best not in (None, self.n_clusters):
            self.n_clusters, self._picked = best, False

    def _finished(self, baseline: bool = False) -> SurveyView:
        with self._lock:
            self._view.survey.compsil.evaluate(baseline=baseline)
            self._after_step()
            self._publish_later()
            return self._view

    @property
    def _settled(self) -> Outcome:
        if not self._picked:
            self._finished()
        return self._current

    @property
    def labels(self) -> pd.Series:
        """Each row's cluster at ``n_clusters``, on the input's index."""
        return self.dataset.align(self._settled.details)

    @property
    def best_k(self) -> int:
        """The k with the best composite score, or lower bound if ``use_lcb``."""
        return self._finished().survey.compsil.get_optimal_k(self.use_lcb)

    @property
    def results(self) -> pd.DataFrame:
        """CompSil's table, indexed by k."""
        return self._finished().survey.compsil.get_results_dataframe()

    @property
    def criteria(self) -> pd.DataFrame:
        """The other evidence, as in `CompSil.criteria_df`."""
        return self._finished(baseline=True).survey.compsil.criteria_df

    @property
    def verdict(self) -> str:
        """The best k and how sure it is, in one sentence."""
        return self._finished(baseline=True).verdict()

    @property
    def has_structure(self) -> bool:
        """Whether any k scores clearly above data without clusters."""
        return self._finished(baseline=True).survey.compsil.has_structure

    @property
    def flows(self) -> pd.DataFrame:
        """How clusters split: the ``rows`` that go from ``cluster`` at ``k`` to the next k's."""
        with self._lock:
            self._view.finish()
            flows = self._finished().survey.flows()
        lines = [
            (k, source, next_k, target, table[source, target])
            for (k, next_k), table in flows.items()
            for source, target in zip(*table.nonzero(), strict=True)
        ]
        return pd.DataFrame(lines, columns=["k", "cluster", "next_k", "next_cluster", "rows"])

    def figure(self) -> Any:
        """Draw the finished sweep beside the silhouettes at ``n_clusters``.

        Returns
        -------
        Figure
        """
        self._finished(baseline=True)
        return super().figure()

    def _draw(self, figure: Picture) -> None:
        until, sweep = time.monotonic() + STILL_SECONDS, self._view.survey.compsil.sweep
        while sweep.fraction < 1 and time.monotonic() < until:
            sweep.step()
        self._after_step()
        self._publish_later()
        left, right = figure.subplots(1, 2, width_ratios=(5, 4))
        draw_sweep(axes_or_new(left), self._view.survey.compsil, self.use_lcb)
        plot_silhouette(self._current.report, ax=right, slots=self._current.slots)

    def _default_grid(self) -> Mapping[str, Sequence[Any]]:
        return {"n_clusters": self.k_values, "use_lcb": (False, True)}


def _code(
    dataset: Dataset, table: Any, model: Any, swept: Values, clusterer: Any, lcb: bool
) -> str:
    arguments = [f"{name}={snippets.literal(value)}" for name, value in swept.items()]
    arguments += [] if clusterer is None else ["clusterer=model"]
    return snippets.fit_script(
        dataset,
        table,
        model,
        snippets.call("CompSil", "dataset", *arguments, target="compsil"),
        f"best_k = compsil.get_optimal_k({'use_lcb=True' if lcb else ''})",
        imports=[("ksil_core", "CompSil")],
    )
