"""The selector's study: a sweep over k, and a fit to all rows at one of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering, BisectingKMeans, MiniBatchKMeans
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline

from ksil_core import CompSil, Dataset, KSil, SavedClustering, checks, prepare
from ksil_core.arrays import Array, from_zero
from ksil_core.data.matrix import read_matrix
from ksil_core.data.models import own_copy
from ksil_core.parallel import Workers
from ksil_core.scoring.diagnosis import overlap
from ksil_core.scoring.model_labels import last_step
from ksil_core.scoring.silhouette import Method
from ksil_core.selection.clusterer_space import ClustererSpace, clusterer_space
from ksil_core.selection.stability import Stability
from ksil_core.selection.sweep import read_k_values
from ksil_core.selection.trial import count_parameter
from ksil_core.steps import Steps, stage
from ksil_viz.study import ksil, snippets
from ksil_viz.study.clustering import Scored, scored
from ksil_viz.study.described import PLACED, DescribedSettings, DescribedStudy, refitting
from ksil_viz.study.result import Result, Stage
from ksil_viz.study.setting import Control, Items, Options, Setting, Values, whole
from ksil_viz.study.study import Results
from ksil_viz.study.survey import Survey
from ksil_viz.study.table import Rows

CLUSTERERS = {
    "k-means": None,
    "k-sil": KSil(init_method="k-means++", n_init=1, guard=True),
    "mini-batch": MiniBatchKMeans(),
    "bisecting": BisectingKMeans(),
    "agglomerative": AgglomerativeClustering(),
    "gaussian mixture": GaussianMixture(),
}
CRITERIA = {
    "composite": "Silhouette",
    "wcss": "Elbow",
    "calinski_harabasz": "Calinski–Harabasz",
    "davies_bouldin": "Davies–Bouldin",
    "stability": "Stability",
}
AGGLOMERATIVE_ROWS = 30_000  # it holds all n²/2 distances: 3.6 GB at this size
FLOW_KS = 30  # more than this cannot be told apart in the flow panel
KSIL_SLIDERS = ("sensitivity", "weighting", "alpha", "silhouette_objective")
SWEPT = ("k_values", "num_samples", "sample_size", "random_state")
NOT_SWEPT = ("n_clusters", "use_lcb")


def _clusterer(name: str, value: Any) -> Any:
    if value is None or isinstance(value, str):
        return checks.one_of(name, (value or "k-means").lower(), list(CLUSTERERS))
    count_parameter(value)
    # The work is done later, and the user may edit it meanwhile. A fit tells a Pipeline's columns.
    return own_copy(value) if isinstance(value, Pipeline) else clone(value)


def _clusterers(study: Any, settings: Any) -> Options:
    chosen = settings.clusterer
    own = [] if isinstance(chosen, str) else [(chosen, type(chosen).__name__)]
    return [*((name, name.replace("k-sil", "K-Sil")) for name in CLUSTERERS), *own]


@dataclass(frozen=True)
class SelectorSettings(ksil.WeighingSettings, DescribedSettings):
    """The settings of `KSelector`."""

    k_values: Items = Setting(
        Items(range(2, 11)),
        Control("span", "k range", "The candidates", 2, 30),
        lambda _, value: Items(read_k_values(value)),
    ).field()
    num_samples: int = Setting(
        10, Control("slider", "Subsamples", "More means less error", 1, 30), whole(1, 1000)
    ).field()
    sample_size: Any = ksil.sample_size(
        "auto",
        Control(
            "slider",
            "Share",
            "Rows in a subsample",
            0.1,
            1,
            0.05,
            extra={"share": True, "auto": True},
        ),
    )
    use_lcb: bool = Setting(
        False,
        Control("select", "Choose by", "A bound is cautious"),
        options=[(False, "mean"), (True, "lower bound")],
    ).field()
    clusterer: Any = Setting(
        "k-means", Control("select", "Clusterer", "What makes the groups"), _clusterer, _clusterers
    ).field()
    random_state: int = ksil.random_state("Resample", "Draw afresh", stride="num_samples")
    spherical: bool = ksil.spherical()
    sensitivity: float = ksil.sensitivity(searchable=False)
    n_clusters: int = ksil.n_clusters(2)
    criterion: str = Setting(
        "composite",
        Control("tabs", "Criterion", "The evidence shown", page_only=True),
        options=list(CRITERIA.items()),
    ).field()
    follows_best: bool = True


@dataclass(frozen=True, eq=False)
class _Fitted:
    """A model and its labels, which are None if this k is undefined."""

    model: Any
    labels: Array | None

    @property
    def nbytes(self) -> int:
        return 0 if self.labels is None else 2 * self.labels.nbytes


class SelectorStudy(DescribedStudy[SelectorSettings]):
    """A fit at one k. Its extras are a `Survey` of all."""

    settings_type = SelectorSettings
    widget, entry, title = "KSelector", "selector", "k selector"
    question = "How many clusters are there, and how sure is that?"
    shown = (*SWEPT[:3], "use_lcb", "clusterer", "random_state", *KSIL_SLIDERS[:3])
    placed = ("n_clusters", "criterion", "silhouette_objective", *PLACED)
    looks = (*DescribedStudy.looks, *NOT_SWEPT)

    def __init__(self, data: Any, *, ground_truth: int | None = None, **given: Any) -> None:
        self._latest: CompSil | None = None
        self.ground_truth = ground_truth
        super().__init__(data, SelectorSettings(), given)

    def changed(self, settings: SelectorSettings, changes: Values) -> SelectorSettings:
        """Put a configured K-Sil's parameters on the sliders."""
        model = changes.get("clusterer")
        if isinstance(model, KSil) and model.sensitivity != "auto":
            changes = {**ksil.settings_of(model, KSIL_SLIDERS, changes), "clusterer": "k-sil"}
            settings = replace(settings, prototype=clone(model))
        return super().changed(settings, changes)

    def models(self, settings: SelectorSettings) -> Sequence[Any]:
        """A Pipeline may pick its own columns."""
        return [settings.clusterer] if isinstance(settings.clusterer, Pipeline) else []

    def implied(self, changes: Values, settings: SelectorSettings) -> Values:
        """A k that is set stays, even the one that was shown already."""
        implied = {
            **super().implied(changes, settings),
            **ksil.implied_objective(changes, settings),
        }
        if "n_clusters" in changes:
            implied["follows_best"] = False
        elif "k_values" in changes:
            implied["n_clusters"] = min(
                settings.k_values, key=lambda k: abs(k - settings.n_clusters)
            )
        return implied

    def results(self, settings: SelectorSettings, workers: Workers, previews: bool) -> Results:
        """Sweep first if the best k is to be shown, with a look at the present k meanwhile."""
        if settings.follows_best:
            whole = self.rows(settings)
            settings = self.as_prepared(settings, whole.dataset)
            compsil, look = self._compsil(whole, settings), None
            if previews and compsil.sweep.remaining(baseline=False):
                yield (look := (yield from self.first_look(whole, settings, workers)))
            yield from _sweeping(compsil, look, workers, baseline=False)
            best = Survey.of(compsil).best_k(settings.use_lcb)
            settings = replace(settings, n_clusters=best or settings.n_clusters)
        yield from super().results(settings, workers, previews)

    def cluster(self, rows: Rows, settings: SelectorSettings, workers: Workers) -> Steps[Scored]:
        """Fit and score the k that is shown."""
        self._compsil(rows, settings)  # its checks come before any work
        k, table = settings.n_clusters, self._seen(rows, settings).table
        fitted = yield from stage(self._fitted(rows, settings, k, workers), 0, 0.4)
        if fitted.labels is None:
            raise ValueError(f"k = {k} is undefined: it needs more distinct rows than there are.")
        labeling = read_matrix(rows.dataset).labeling(fitted.labels)
        own = {"model": fitted.model, "fitted": fitted.labels}
        return (yield from stage(scored(rows, table, labeling, Method(), workers, **own), 0.4, 1))

    def awaited(self, settings: SelectorSettings) -> Stage:
        """The card is for the sweep."""
        return Stage.EXTENDED

    def known_extras(self, rows: Rows, settings: SelectorSettings) -> Survey:
        """Give the sweep as far as it has got."""
        compsil = self._compsil(rows, settings)
        return rows.memo.find(("survey", compsil, settings.use_lcb)) or Survey.of(compsil)

    def refinements(self, result: Result, workers: Workers) -> Results:
        """Finish the sweep and its baseline, then the verdict, the flows and the other criteria."""
        if result.extras.done:
            return
        settings, rows = result.settings, result.clustering.rows
        compsil = self._compsil(rows, settings)
        yield from _sweeping(compsil, result, workers, baseline=True)
        survey = replace(Survey.of(compsil), verdict=compsil.judge(settings.use_lcb))
        yield replace(result, extras=survey)
        flows = yield from stage(self._flows(rows, settings, workers), 0.9, 1)
        yield replace(result, extras=(survey := replace(survey, flows=flows)))
        survey = replace(survey, criteria=compsil.criteria_df, elbow_k=compsil.elbow_k, done=True)
        yield replace(
            result, extras=rows.memo.get(("survey", compsil, settings.use_lcb), lambda: survey)
        )

    def _estimator(self, dataset: Dataset, settings: SelectorSettings) -> Any:
        chosen = settings.clusterer
        if chosen == "k-sil":
            sliders = {name: getattr(settings, name) for name in KSIL_SLIDERS}
            return ksil.estimator(settings.prototype or CLUSTERERS[chosen], sliders)
        if chosen == "agglomerative" and len(dataset.positions) > AGGLOMERATIVE_ROWS:
            raise ValueError(
                f"Agglomerative clustering is limited to {AGGLOMERATIVE_ROWS:,} rows, since it "
                "holds every distance in memory. Choose another clusterer."
            )
        return CLUSTERERS[chosen] if isinstance(chosen, str) else chosen

    def _compsil(self, rows: Rows, settings: SelectorSettings) -> CompSil:
        def make() -> CompSil:
            swept = {name: getattr(settings, name) for name in SWEPT}
            return CompSil(
                rows.whole,
                self.ground_truth,
                clusterer=self._estimator(rows.whole, settings),
                spherical=settings.spherical,
                **swept,
            )

        swept = settings.key(*NOT_SWEPT)
        # The study holds the latest, so that a stopped sweep is never lost to other work.
        self._latest = rows.memo.get(("sweep", swept, self.ground_truth), make)
        return self._latest

    def _seen(self, rows: Rows, settings: SelectorSettings) -> ClustererSpace:
        """Give some rows as the clusterer sees them."""
        if rows.picked is None:
            return self._compsil(rows, settings).space
        clusterer, seed = self._estimator(rows.whole, settings), settings.random_state
        return rows.memo.get(
            (ClustererSpace, rows, settings.key(*NOT_SWEPT)),
            lambda: clusterer_space(
                rows.dataset, clusterer, spherical=settings.spherical, seed=seed
            ),
        )

    def is_spherical(self, settings: SelectorSettings) -> bool:
        """Go by the setting."""
        return settings.spherical

    def space(self, rows: Rows, settings: SelectorSettings) -> Dataset:
        """Give the rows as a Pipeline's last step sees them."""
        if not isinstance(settings.clusterer, Pipeline):
            return super().space(rows, settings)
        seen = self._compsil(rows, settings).space
        return rows.memo.get(("space", seen), lambda: prepare(seen.all_rows, scale="none"))

    def model_of(self, result: Result) -> Any:
        """The user's own Pipeline takes raw rows already."""
        is_own = isinstance(result.settings.clusterer, Pipeline)
        return own_copy(result.found.model) if is_own else super().model_of(result)

    def tested(self, result: Result, workers: Workers) -> Steps[Stability]:
        """Refit the clusterer in the space that it saw."""
        X = self.space(result.found.rows, result.settings).X
        return refitting(result, last_step(result.found.model), X, workers)

    def saved(self, result: Result, **more: Any) -> SavedClustering:
        """Unit length is saved as such, and not as a step of a Pipeline."""
        is_own, model = isinstance(result.settings.clusterer, Pipeline), result.found.model
        return super().saved(result, model=model if is_own else last_step(model), **more)

    def _fitted(
        self, rows: Rows, settings: SelectorSettings, k: int, workers: Workers
    ) -> Steps[_Fitted]:
        def make() -> Steps[_Fitted]:
            found = yield from self._seen(rows, settings).fit(k, settings.random_state, workers)
            return _Fitted(*found) if found else _Fitted(None, None)

        fitting = settings.key(*NOT_SWEPT, *SWEPT[:3])
        return rows.memo.steps(("fit", rows, fitting, k), make)

    def _flows(
        self, rows: Rows, settings: SelectorSettings, workers: Workers
    ) -> Steps[dict[tuple[int, int], Array]]:
        """Count, for each k and the next, the rows that go from each cluster to each."""
        ks, fits = [k for k in settings.k_values if k <= FLOW_KS], []
        for at, k in enumerate(ks):
            fitted = yield from stage(
                self._fitted(rows, settings, k, workers), at / len(ks), (at + 1) / len(ks)
            )
            if (labels := fitted.labels) is not None:
                fits.append((k, from_zero(labels)))
            yield (at + 1) / len(ks)
        return {
            (k, next_k): overlap(one, other, (int(one.max()) + 1, int(other.max()) + 1))
            for (k, one), (next_k, other) in pairwise(fits)
        }

    def script(self, result: Result) -> str:
        """Write the fit at this k, and the sweep."""
        settings, dataset = result.settings, result.dataset
        clusterer = self._estimator(dataset, settings)
        arguments = [f"{name}={snippets.literal(getattr(settings, name))}" for name in SWEPT]
        best = f"best_k = compsil.get_optimal_k({'use_lcb=True' if settings.use_lcb else ''})"
        arguments += [] if clusterer is None else [f"clusterer={_written(clusterer)}"]
        arguments += ["spherical=True"] * settings.spherical
        is_own = isinstance(clusterer, Pipeline)
        needed = [] if clusterer is None or is_own else [snippets.import_of(clusterer)]
        return snippets.script(
            [("ksil_core", "CompSil"), ("ksil_core", "prepare"), *needed],
            f"# `data` is your table{', and `clusterer` your Pipeline' * is_own}.",
            self.prepare_line(dataset),
            snippets.call("CompSil", "dataset", *arguments, target="compsil"),
            f"labels = dataset.align(compsil.get_labels({settings.n_clusters}))",
            *self.placing_lines(result),
            best,
        )

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Name the k that is shown, and the user's own K-Sil."""
        settings = result.settings
        named = {**named, "n_clusters": settings.n_clusters}
        if settings.prototype is not None and settings.clusterer == "k-sil":
            named["clusterer"] = self._estimator(result.dataset, settings)
        if self.ground_truth is not None:
            named["ground_truth"] = self.ground_truth
        positional, written = super().arguments(result, named)
        own = {"clusterer": _written(named["clusterer"])} if "clusterer" in named else {}
        return positional, written | own

    def stated(self, settings: SelectorSettings) -> tuple[str, ...]:
        """Name the settings that a picture states even at their defaults."""
        sliders = KSIL_SLIDERS[:3] if settings.clusterer == "k-sil" else ()
        return ("n_clusters", "k_values", "num_samples", "clusterer", "random_state", *sliders)

    def default_grid(self, result: Result) -> Mapping[str, Sequence[Any]]:
        """Let every k be looked at, by either rule."""
        return {"n_clusters": result.settings.k_values, "use_lcb": (False, True)}


def _written(clusterer: Any) -> str:
    """A Pipeline can hold anything, so code names it and does not spell it out."""
    return "clusterer" if isinstance(clusterer, Pipeline) else snippets.literal(clusterer)


def _sweeping(compsil: CompSil, shown: Result | None, workers: Workers, baseline: bool) -> Results:
    """Take a sweep's steps, and yield the result that is shown anew as each trial ends."""
    sweep = compsil.sweep
    seen, todo = sweep.remaining(baseline=True), sweep.remaining(baseline)
    span = 0.9 * todo.start / seen.stop, 0.9 * todo.stop / seen.stop
    for fraction in stage(sweep.steps(workers, baseline=baseline), *span):
        if shown and sweep.remaining(baseline=True) != seen:
            seen = sweep.remaining(baseline=True)
            yield replace(shown, extras=Survey.of(compsil))
        yield fraction
