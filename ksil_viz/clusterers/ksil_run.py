"""The explorer widget's clustering step: fit K-Sil, and k-means from the same starts to compare."""

from dataclasses import replace
from typing import TypedDict

from ksil_core import KSil, checks
from ksil_core.parallel import Workers
from ksil_core.steps import Steps, silent
from ksil_viz import codegen
from ksil_viz.clusterers import ksil_settings as ksil
from ksil_viz.clusterers.fit import Fit, fit_code, fit_ksil
from ksil_viz.engine.caching import cached
from ksil_viz.engine.parts import Arguments, Change, Clusterer, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Setting, Settings, Values, names_of
from ksil_viz.page import messages, rows

BY_SIZE = Setting("by_size", True)  # number clusters by size, or else by initial centroid
SETTINGS = (
    *(ksil.MODEL, ksil.N_CLUSTERS, ksil.SENSITIVITY, ksil.WEIGHTING, ksil.ALPHA, ksil.OBJECTIVE),
    *(ksil.INIT_METHOD, ksil.RANDOM_STATE, ksil.GUARD, ksil.N_INIT, ksil.APPROXIMATION),
    *(ksil.SAMPLE_SIZE, ksil.SPHERICAL, BY_SIZE),
)
NAMES = names_of(*SETTINGS)
PREPROCESSING = ("features", "scale", "column_weights", "plan", "relative")
# A change to any of these discards initial centres that the user gave.
RESETS_CENTERS = ("n_clusters", "random_state", *PREPROCESSING)


class RunResult(TypedDict):
    """The page's data on the clustering. ``is_run`` is false for a merged or a saved one."""

    frames: messages.Frames
    alpha: float
    is_run: bool


def estimator(settings: Settings) -> KSil:
    """Build the KSil that the settings describe."""
    return ksil.estimator(settings.model, settings)


def _follow(settings: Settings, change: Change) -> Values:
    """Choosing a start sets ``n_init=1``. Given centres set k, and are dropped once outdated."""
    follows, start = ksil.sync_objective(settings, change), settings.init_method
    if "init_method" in change:
        implied = {"n_init": 1} | ({} if isinstance(start, str) else {"n_clusters": len(start)})
        return follows | {name: value for name, value in implied.items() if name not in change}
    outdated = not isinstance(start, str) and any(name in change for name in RESETS_CENTERS)
    return follows | ({"init_method": "k-means++"} if outdated else {})


@cached(*NAMES)
def cluster(rows: Rows, settings: Settings, workers: Workers) -> Steps[Fit]:
    """Fit K-Sil, and as its baseline k-means, which is the same model at sensitivity 0."""
    fit = yield from fit_ksil(rows, estimator(settings), settings.by_size, workers)
    kmeans = yield from silent(_kmeans(rows, settings.replace(sensitivity=0.0), workers))
    is_searched = checks.is_word(settings.sensitivity, "auto")
    auto_values = {"sensitivity": fit.origin.model.sensitivity_} if is_searched else {}
    return replace(fit, baseline=kmeans, auto_values=auto_values)


@cached(*NAMES)
def _kmeans(rows: Rows, settings: Settings, workers: Workers) -> Steps[Fit]:
    model = estimator(settings).set_params(min_cluster_size=1)
    if model.n_init == "auto":
        model.set_params(max_iter=1, guard=True)  # one start is the best of ten k-means already
    return (yield from fit_ksil(rows, model, settings.by_size, workers))


def _payload(result: Result, view: View) -> RunResult:
    frames, is_run = rows.frames(result, view), isinstance(result.merged, Fit)
    return {"frames": frames, "alpha": result.settings.alpha, "is_run": is_run}


def _arguments(result: Result) -> Arguments:
    """Write the keywords that reopen the widget, where a model or a start changes defaults."""
    settings = result.settings
    if settings.model is not None:
        return codegen.keywords(result, *(name for name in NAMES if name in ksil.PARAMETERS))
    return codegen.keywords(result, "n_init") if settings.init_method != "k-means++" else {}


KSIL_RUN = Clusterer(
    settings=SETTINGS,
    expand=lambda change: ksil.model_settings(change.asked.get("model"), NAMES, change),
    follow=_follow,
    cluster=cluster,
    payloads=(Payload("result", _payload, rows.FRAMES_NEED),),
    code=lambda result: fit_code(result, estimator(result.settings), result.settings.by_size),
    arguments=_arguments,
)
