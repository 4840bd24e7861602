"""The K-Sil parameters as widget settings, and the conversions between those and an estimator."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np
from sklearn.base import clone

from ksil_core import KSil, SphericalKSil, checks
from ksil_core.fitting.settings import OBJECTIVES, STARTS, guard_is_on, micro_share
from ksil_core.fitting.weights import WEIGHTINGS
from ksil_viz.engine.clustering import MAX_CLUSTERS
from ksil_viz.engine.parts import Change
from ksil_viz.engine.settings import (
    Check,
    Control,
    Items,
    Setting,
    Settings,
    Values,
    labelled,
    number,
    thawed,
    whole,
)

PARAMETERS = tuple(KSil().get_params())


def or_auto(check: Check) -> Check:
    """Wrap a validator so that it also accepts "auto"."""
    return lambda name, value, settings: (
        value if checks.is_word(value, "auto") else check(name, value, settings)
    )


def count_or_share(everything: Any) -> Check:
    """Return a validator of a row count or a fraction. ``everything`` means all rows."""

    def check(name: str, value: Any, _: Settings) -> Any:
        if value is None or (np.isscalar(value) and value == everything):
            return everything
        checks.row_count(name, value, 1, f"{everything!r}, ")
        if checks.is_integer(value) and value == 1:  # ambiguous with the fraction 1.0
            checks.refuse(name, "more than 1 row, or the share 1.0", value)
        return int(value) if checks.is_integer(value) else float(value)

    return check


def _check_init(name: str, value: Any, _: Settings) -> Any:
    if isinstance(value, str) or np.ndim(value) != 2:
        return checks.one_of(name, value, STARTS)
    return Items(map(Items, np.asarray(value, dtype=float).tolist()))


MODEL = Setting(
    "model",
    doc="A configured `KSil` or `SphericalKSil` to take the settings from. It is cloned.",
    check=lambda _, value, __: value and clone(value).set_params(progress="auto"),
    fixed=True,
)
N_CLUSTERS = Setting(
    "n_clusters",
    3,
    "The number of clusters, k.",
    Control("slider", "Clusters", "How many groups, k", 2, 12),
    whole(2, MAX_CLUSTERS),
)
SENSITIVITY = Setting(
    "sensitivity",
    2.0,
    'How much less a low-silhouette row counts. 0 is plain k-means, and "auto" tunes it.',
    Control("slider", "Sensitivity", "0 is plain k-means", 0, 10, 0.1, {"auto": True}),
    or_auto(number(0)),
)
WEIGHTING = Setting(
    "weighting",
    "power",
    'Whether a row is weighed by its silhouette ("power") or by its rank ("exponential").',
    Control("select", "Weighting", "By value, or by rank"),
    options=labelled(*WEIGHTINGS),
)
ALPHA = Setting(
    "alpha",
    0.0,
    "Micro's share of the objective, from 0 to 1. It agrees with ``silhouette_objective``.",
    Control("objective", "Objective", "Picks the best iteration", 0, 1, 0.05),
    number(0, 1),
)
OBJECTIVE = Setting(
    "silhouette_objective",
    "macro",
    'The average that picks the best iteration: "macro", "micro", or "convex" for a mix.',
    Control("select", "Objective", "Which average"),
    options=labelled(*OBJECTIVES),
)
INIT_METHOD = Setting(
    "init_method",
    "k-means++",
    'Where the centroids begin: "k-means++", "random", or centres in the scaled space.',
    Control("select", "Start", "Where centroids begin", extra={"other": "given"}),
    _check_init,
    labelled(*STARTS),
)
RANDOM_STATE = Setting(
    "random_state",
    42,
    "The seed of every random draw.",
    Control("advance", "New start", "Other centroids"),
    lambda _, value, __: checks.seed_from(value),
)
GUARD = Setting(
    "guard",
    True,
    "Whether to refuse iterations that raise the silhouette by tiny clusters or a worse fit.",
    Control("toggle", "Guard", "No win by outliers"),
    options=labelled(False, True),
)
SPHERICAL = Setting(
    "spherical",
    False,
    "Whether rows are clustered by cosine similarity, as `SphericalKSil` does.",
    Control("toggle", "Spherical", "By direction, as for text"),
    options=labelled(False, True),
)
N_INIT = Setting(
    "n_init",
    "auto",
    "The number of starts, of which the best is shown. Naming an ``init_method`` makes it 1.",
    Control("select", "Starts", "The best is shown"),
    or_auto(lambda name, value, _: checks.integer(name, value, 1, "'auto' or ")),
    [("auto", "several"), (1, "one")],
)
APPROXIMATION = Setting(
    "approximation",
    "auto",
    'Whether silhouettes are exact (False), by the centroid formula (True) or "sampled".',
    Control("select", "Silhouettes", "auto estimates a large table's"),
    options=[("auto", "auto"), (False, "exact"), (True, "centroid formula"), ("sampled",) * 2],
)
SAMPLE_SIZE = Setting(
    "sample_size",
    -1,
    "The number or the fraction of rows that each iteration scores. -1 is all.",
    Control("number", "Sample size", "Rows or a share; -1 is all"),
    count_or_share(-1),
)


def sync_objective(settings: Settings, change: Change) -> Values:
    """Make ``alpha`` and ``silhouette_objective`` agree, following the one that was changed."""
    objective, alpha = settings.silhouette_objective, settings.alpha
    is_changed = "silhouette_objective" in change
    return objective_at(micro_share(objective, alpha) if is_changed else alpha)


def objective_at(alpha: float) -> Values:
    """Return ``alpha`` and the ``silhouette_objective`` that agrees with it."""
    objective = {0.0: "macro", 1.0: "micro"}.get(alpha, "convex")
    return {"alpha": alpha, "silhouette_objective": objective}


def model_settings(model: Any, names: Container[str], change: Change) -> Values:
    """Return a KSil's parameters among ``names``, except those that the change itself sets."""
    asked, params = change.asked, {}
    if model is not None and not isinstance(model, KSil):
        raise TypeError(
            f"model must be a KSil or a SphericalKSil; got {model!r}. "
            "The explorer also takes what ksil_core.load(path) gives."
        )
    if model is not None:
        params = {**model.get_params(), "spherical": model.spherical}
        params["alpha"] = micro_share(params["silhouette_objective"], params["alpha"])
        params["guard"] = guard_is_on(params["guard"], params["n_init"])
    if "alpha" in asked or "silhouette_objective" in asked:
        is_mix = checks.is_word(asked.get("silhouette_objective"), "convex")
        params.pop("silhouette_objective", None)
        params["alpha"] = 0.5 if is_mix and change.before.alpha in (0, 1) else change.before.alpha
    return {name: value for name, value in params.items() if name in names and name not in asked}


def estimator(prototype: KSil | None, values: Mapping[str, Any]) -> KSil:
    """Build the estimator for some settings. A user's own class is cloned, never replaced."""
    model = KSil() if prototype is None else clone(prototype)
    if values.get("spherical", model.spherical) != model.spherical:
        if type(model) not in (KSil, SphericalKSil):
            raise ValueError(f"spherical is fixed by the model's class, {type(model).__name__}.")
        model = (KSil if model.spherical else SphericalKSil)(**model.get_params())
    params = {name: thawed(value) for name, value in values.items() if name in PARAMETERS}
    if params.get("silhouette_objective") != "convex":
        params.pop("alpha", None)
    return model.set_params(**params)
