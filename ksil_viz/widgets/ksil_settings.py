"""The K-Sil settings that several widgets have, and the estimator that they describe."""

from typing import Any

import numpy as np
import traitlets

from ksil_core import KSil, SphericalKSil, checks
from ksil_core.fitting.settings import OBJECTIVES, STARTS, micro_share
from ksil_core.fitting.weights import WEIGHTINGS
from ksil_viz.widgets.live import Values
from ksil_viz.widgets.setting import Control, Setting, labelled, number, whole
from ksil_viz.widgets.table_card import MAX_CLUSTERS

PARAMETERS = tuple(KSil().get_params())


def n_clusters(default: int, most: int = 12) -> Setting:
    """Declare k."""
    control = Control("slider", "Clusters", "How many groups, k", 2, most)
    return Setting(default, control, whole(2, MAX_CLUSTERS))


def sensitivity(searchable: bool = False) -> Setting:
    """Declare the sensitivity, with an "auto" button if the widget can search for it."""
    extra = {"button": {"label": "auto", "action": "search"}} if searchable else {}
    control = Control("slider", "Sensitivity", "0 is plain k-means", 0, 10, 0.1, extra=extra)
    return Setting(2.0, control, number(0))


def init_method(default: str) -> Setting:
    """Declare the start: a method, or centres in the clustered space."""

    def check(name: str, value: Any) -> Any:
        if isinstance(value, str) or np.ndim(value) != 2:
            return checks.one_of(name, value, STARTS)
        return np.asarray(value, dtype=float).tolist()

    extra = {"other": "given"}
    control = Control("select", "Start", "Where centroids begin", extra=extra)
    return Setting(default, control, check, labelled(*STARTS))


def random_state(label: str, hint: str, stride: str | None = None) -> Setting:
    """Declare the seed, which a button advances by 1 or by the setting ``stride``."""

    def check(name: str, value: Any) -> int:
        return checks.seed_from(value)

    return Setting(42, Control("advance", label, hint, extra={"stride": stride}), check)


class Weighing(traitlets.HasTraits):
    """The weighting and the objective. ``alpha`` is always micro's share of the objective."""

    weighting = Setting(
        "power",
        Control("select", "Weighting", "By value, or by rank"),
        options=labelled(*WEIGHTINGS),
    )
    alpha = Setting(
        0.0, Control("objective", "Objective", "Picks the winning frame", 0, 1, 0.05), number(0, 1)
    )
    silhouette_objective = Setting(
        "macro", Control("select", "Objective", "Which average"), options=labelled(*OBJECTIVES)
    )


def implied_objective(changed: Values, values: Values) -> Values:
    """Keep ``alpha`` and ``silhouette_objective`` saying the same thing."""
    objective, alpha = values["silhouette_objective"], values["alpha"]
    if "silhouette_objective" in changed:
        unset = objective == "convex" and "alpha" not in changed and alpha in (0, 1)
        return {"alpha": micro_share(objective, 0.5 if unset else alpha)}
    if "alpha" in changed:
        return {"silhouette_objective": {0: "macro", 1: "micro"}.get(alpha, "convex")}
    return {}


def implied_start(changed: Values, values: Values) -> Values:
    """Given centres fix k, and lapse when k, the seed or the space changes."""
    start = values["init_method"]
    if isinstance(start, str):
        return {}
    if "init_method" in changed:
        return {} if "n_clusters" in changed else {"n_clusters": len(start)}
    lapsed = {"n_clusters", "random_state", "features", "scale"} & set(changed)
    return {"init_method": "k-means++"} if lapsed else {}


def split_model(model: Any, settings: Any) -> tuple[Values, Values]:
    """Split a configured estimator into values for ``settings`` and its other parameters."""
    if not isinstance(model, KSil):
        raise TypeError(f"model must be a KSil or a SphericalKSil; got {model!r}.")
    params = {**model.get_params(), "spherical": model.spherical}
    params["alpha"] = micro_share(params["silhouette_objective"], params["alpha"])
    del params["progress"], params["n_init"]
    own = {name: params.pop(name) for name in list(params) if name in settings}
    return own, params


def estimator(values: Values, fixed: Values) -> KSil:
    """Build the one-start estimator that the settings describe."""
    params = {**fixed, **values, "n_init": 1}
    if params["silhouette_objective"] != "convex":
        del params["alpha"]
    kind = SphericalKSil if params.get("spherical") else KSil
    return kind(**{name: params[name] for name in PARAMETERS if name in params})
