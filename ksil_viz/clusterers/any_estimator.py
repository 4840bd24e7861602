"""The clustering step of the widget that selects k: fit any estimator to all rows at one k."""

from dataclasses import replace
from typing import Any

from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering, BisectingKMeans, MiniBatchKMeans
from sklearn.mixture import GaussianMixture

from ksil_core import CompSil, Dataset, KSil, SphericalKSil, checks, prepare
from ksil_core.arrays import Array
from ksil_core.data.prepared_models import copy_model
from ksil_core.fitting.settings import NoPartitionError
from ksil_core.limits import FIT_WORK
from ksil_core.models import is_pipeline, unwrap
from ksil_core.parallel import Workers
from ksil_core.scoring.silhouette import Method
from ksil_core.selection.clusterer_space import ClustererSpace, clusterer_space
from ksil_core.selection.trial import k_parameter
from ksil_core.steps import Steps, silent
from ksil_viz import codegen
from ksil_viz.clusterers import ksil_settings as ksil
from ksil_viz.clusterers.fit import fit_code, fit_ksil, zero_rows_code
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Origin, Scored, scored
from ksil_viz.engine.parts import Arguments, Change, Clusterer, Code
from ksil_viz.engine.result import Result
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Control, Options, Setting, Settings, Values, names_of, number
from ksil_viz.sources.table_rows import model_input

CLUSTERERS = {
    "k-means": None,
    "k-sil": KSil(init_method="k-means++", n_init=1, guard=True),
    "mini-batch": MiniBatchKMeans(),
    "bisecting": BisectingKMeans(),
    "agglomerative": AgglomerativeClustering(),
    "gaussian mixture": GaussianMixture(),
}
WEIGHTED_KMEANS = KSil(sensitivity=0.0, init_method="k-means++", guard=True)
AGGLOMERATIVE_ROWS = 30_000  # it holds all n²/2 distances: 3.6 GB at this size
KSIL_SLIDERS = ("sensitivity", "weighting", "alpha", "silhouette_objective")


def _check(name: str, value: Any, _: Settings) -> Any:
    if value is None or isinstance(value, str):
        return checks.one_of(name, (value or "k-means").lower(), list(CLUSTERERS))
    k_parameter(value := unwrap(value))
    # Copied, as the user may edit theirs. A Pipeline keeps its fit, which records its columns.
    return copy_model(value) if is_pipeline(value) else clone(value)


def _options(result: Result) -> Options:
    chosen = result.settings.clusterer
    custom = [] if isinstance(chosen, str) else [(chosen, type(chosen).__name__)]
    return [*((name, name.replace("k-sil", "K-Sil")) for name in CLUSTERERS), *custom]


SETTINGS = (
    Setting(
        "clusterer",
        "k-means",
        f"An estimator, a Pipeline that ends in one, or one of {', '.join(map(repr, CLUSTERERS))}.",
        Control("select", "Clusterer", "What makes the groups"),
        _check,
        _options,
    ),
    ksil.RANDOM_STATE.with_control(
        label="Resample", hint="Draw afresh", extra={"stride": "num_samples"}
    ),
    ksil.SPHERICAL,
    replace(
        ksil.SENSITIVITY.with_control(extra={}),
        doc='How much less a low-silhouette row counts in "k-sil". 0 is plain k-means.',
        check=number(0),
    ),
    *(ksil.WEIGHTING, ksil.ALPHA, ksil.OBJECTIVE),
    replace(ksil.MODEL, doc=""),  # the user's KSil, which keeps the parameters without a slider
)
NAMES = names_of(*SETTINGS)  # the settings that cached work depends on, apart from k
N_CLUSTERS = replace(
    ksil.N_CLUSTERS, default=None, start=2, doc="The k shown. It follows the best until it is set."
)


def _expand(change: Change) -> Values:
    """If ``clusterer`` is a KSil, copy its parameters into the settings."""
    model = change.asked.get("clusterer")
    if not isinstance(model, KSil):
        return ksil.model_settings(None, KSIL_SLIDERS, change)
    names = ["random_state", "spherical"] if model.spherical else ["random_state"]
    if checks.is_word(model.sensitivity, "auto"):  # which no slider can show
        return ksil.model_settings(model, names, change)
    sliders = ksil.model_settings(model, [*names, *KSIL_SLIDERS], change)
    return sliders | {"clusterer": "k-sil", "model": model}


def _follow(settings: Settings, change: Change) -> Values:
    follows, chosen = ksil.sync_objective(settings, change), settings.clusterer
    if "clusterer" in change:  # a Pipeline may pick its own columns
        follows["model_input"] = model_input([chosen] if is_pipeline(chosen) else [], settings.data)
    return follows


def estimator(settings: Settings) -> Any:
    """Return the estimator that the sweep over k fits to subsamples, or None for k-means."""
    chosen = settings.clusterer
    if chosen == "k-sil":
        return ksil.estimator(settings.model or CLUSTERERS[chosen], settings.only(KSIL_SLIDERS))
    return CLUSTERERS[chosen] if isinstance(chosen, str) else chosen


def _ksil_model(rows: Rows, settings: Settings, k: int) -> KSil | None:
    """Return the KSil to fit to all rows, as the explorer would, or None for other estimators."""
    model = estimator(settings)
    if model is None and rows.dataset.row_weights is not None:
        model = WEIGHTED_KMEANS
    if type(model) not in (KSil, SphericalKSil):
        return None
    starts = {"n_init": "auto"} if settings.clusterer == "k-sil" and not settings.model else {}
    params = settings.only(("random_state", "spherical")).replace(n_clusters=k, **starts)
    return ksil.estimator(model, params)


@cached(*NAMES, hold=True)
def space_of(rows: Rows, settings: Settings) -> ClustererSpace:
    """Return the rows as the estimator receives them, such as after a Pipeline's transformers."""
    if settings.clusterer == "agglomerative" and len(rows.whole.positions) > AGGLOMERATIVE_ROWS:
        raise ValueError(
            f"Agglomerative clustering is limited to {AGGLOMERATIVE_ROWS:,} rows, since it "
            "holds every distance in memory. Choose another clusterer."
        )
    options = {"spherical": settings.spherical, "seed": settings.random_state}
    return clusterer_space(rows.dataset, estimator(settings), **options)


@cached(*NAMES)
def _pipeline_output(rows: Rows, settings: Settings) -> Dataset:
    return prepare(space_of(rows, settings).all_rows, scale="none")


@cached(*NAMES)
def labels_at(
    rows: Rows, settings: Settings, k: int, workers: Workers
) -> Steps[tuple[Any, Array] | None]:
    """Return the model at one k and its labels, or None if the data cannot support that k."""
    space, model = space_of(rows, settings), _ksil_model(rows, settings, k)
    if model is None:
        return (yield from space.fit(k, settings.random_state, workers))
    if k >= space.points.n_rows or space.points.count_distinct(k) < k:
        return None
    try:
        fit = yield from fit_ksil(rows, model, True, workers)
    except NoPartitionError:
        return None
    return fit.origin.model, fit.codes_at(fit.best)


def _cluster(rows: Rows, settings: Settings, workers: Workers) -> Steps[Scored]:
    k = settings.n_clusters
    found = yield from silent(labels_at(rows, settings, k, workers))
    if found is None:
        raise ValueError(f"k = {k} is undefined: it needs more distinct rows than there are.")
    model, labels = found
    is_transformed = is_pipeline(settings.clusterer)
    own_space = _pipeline_output(rows.all_rows, settings) if is_transformed else None
    origin = Origin(model, settings.spherical, own_space, "compsil.space.table")
    labeling, matrix = rows.matrix().labeling(labels), space_of(rows, settings).table
    method = Method(most_work=FIT_WORK)
    return (
        yield from scored(rows, labeling, workers, matrix, method, origin=origin, fitted=labels)
    )


def _as_code(clusterer: Any) -> str:
    """Write a clusterer as code. A Pipeline can hold anything, so a variable stands for it."""
    return "clusterer" if is_pipeline(clusterer) else codegen.literal(clusterer)


def _code(result: Result) -> Code:
    settings, clusterer = result.settings, estimator(result.settings)
    sweep = codegen.keywords(result, "k_values", "num_samples", "sample_size", "random_state")
    arguments = [f"{name}={text}" for name, text in sweep.items()]
    if is_pipeline(clusterer):
        yield "# `clusterer` is your Pipeline."
    elif clusterer is not None:
        yield codegen.import_of(type(clusterer))
    arguments += [] if clusterer is None else [f"clusterer={_as_code(clusterer)}"]
    arguments += ["spherical=True"] * settings.spherical
    yield codegen.import_of(CompSil)
    yield codegen.call("CompSil", "dataset", *arguments, target="compsil")
    if model := _ksil_model(result.found.rows, settings, settings.n_clusters):
        model.set_params(sensitivity=result.found.origin.model.sensitivity)
        yield from fit_code(result, model, True)
    else:
        yield f"labels = dataset.align(compsil.get_labels({settings.n_clusters}))"
        yield from zero_rows_code(result)


def _arguments(result: Result) -> Arguments:
    settings, written = result.settings, dict(codegen.keywords(result, "n_clusters"))
    if not isinstance(settings.clusterer, str) or (
        settings.model and settings.clusterer == "k-sil"
    ):
        written["clusterer"] = _as_code(own := estimator(settings))
        if isinstance(own, KSil):
            written |= codegen.keywords(result, "random_state", "spherical")
    return written


ANY_ESTIMATOR = Clusterer(
    settings=(*SETTINGS, N_CLUSTERS),
    expand=_expand,
    follow=_follow,
    cluster=_cluster,
    code=_code,
    arguments=_arguments,
)
