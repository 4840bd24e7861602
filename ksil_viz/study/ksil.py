"""The K-Sil settings that several studies have, and the estimator that they describe."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from ksil_core import KSil, SphericalKSil, checks
from ksil_core.fitting.settings import OBJECTIVES, STARTS, guard_is_on, micro_share
from ksil_core.fitting.weights import WEIGHTINGS
from ksil_viz.study.clustering import MAX_CLUSTERS
from ksil_viz.study.setting import Control, Items, Setting, Values, labelled, number, whole
from ksil_viz.study.tabular import TableSettings

PARAMETERS = tuple(KSil().get_params())


def n_clusters(default: int, most: int = 12) -> Any:
    """Declare k."""
    control = Control("slider", "Clusters", "How many groups, k", 2, most)
    return Setting(default, control, whole(2, MAX_CLUSTERS)).field()


def sensitivity(searchable: bool) -> Any:
    """Declare the sensitivity, which takes "auto" if the study can search for it."""

    def check(name: str, value: Any) -> Any:
        return value if searchable and checks.is_word(value, "auto") else number(0)(name, value)

    extra = {"auto": searchable}
    control = Control("slider", "Sensitivity", "0 is plain k-means", 0, 10, 0.1, extra=extra)
    return Setting(2.0, control, check).field()


def init_method(default: str, kind: str) -> Any:
    """Declare the start: a method, or centres in the clustered space."""

    def check(name: str, value: Any) -> Any:
        if isinstance(value, str) or np.ndim(value) != 2:
            return checks.one_of(name, value, STARTS)
        return Items(map(Items, np.asarray(value, dtype=float).tolist()))

    control = Control(kind, "Start", "Where centroids begin", extra={"other": "given"})
    return Setting(default, control, check, labelled(*STARTS)).field()


def guard(default: bool) -> Any:
    """Declare the guard."""
    control = Control("toggle", "Guard", "No win by outliers")
    return Setting(default, control, options=labelled(False, True)).field()


def spherical() -> Any:
    """Declare whether rows are clustered by their direction."""
    control = Control("toggle", "Spherical", "By direction, as for text")
    return Setting(False, control, options=labelled(False, True)).field()


def random_state(label: str, hint: str, stride: str | None = None) -> Any:
    """Declare the seed, which a button advances by 1 or by the setting ``stride``."""
    control = Control("advance", label, hint, extra={"stride": stride})
    return Setting(42, control, lambda _, value: checks.seed_from(value)).field()


def sample_size(everything: Any, control: Control) -> Any:
    """Declare a count or a share of the rows, with the value that stands for no choice."""

    def check(name: str, value: Any) -> Any:
        if value is None or (np.isscalar(value) and value == everything):
            return everything
        checks.row_count(name, value, 1, f"{everything!r}, ")
        if checks.is_whole(value) and value == 1:  # it would also pass for the share 1.0
            checks.refuse(name, "more than 1 row, or the share 1.0", value)
        return int(value) if checks.is_whole(value) else float(value)

    return Setting(everything, control, check).field()


@dataclass(frozen=True)
class WeighingSettings(TableSettings):
    """The weighting and the objective. ``alpha`` is always micro's share of the objective."""

    weighting: str = Setting(
        "power",
        Control("select", "Weighting", "By value, or by rank"),
        options=labelled(*WEIGHTINGS),
    ).field()
    alpha: float = Setting(
        0.0, Control("objective", "Objective", "Picks the winning frame", 0, 1, 0.05), number(0, 1)
    ).field()
    silhouette_objective: str = Setting(
        "macro", Control("select", "Objective", "Which average"), options=labelled(*OBJECTIVES)
    ).field()
    prototype: KSil | None = None  # a copy of the user's estimator, for what has no control


def implied_objective(changes: Values, settings: WeighingSettings) -> Values:
    """Keep ``alpha`` and ``silhouette_objective`` saying the same thing."""
    objective, alpha = settings.silhouette_objective, settings.alpha
    if "silhouette_objective" in changes:
        unset = objective == "convex" and "alpha" not in changes and alpha in (0, 1)
        alpha = micro_share(objective, 0.5 if unset else alpha)
    return {
        "alpha": alpha,
        "silhouette_objective": {0.0: "macro", 1.0: "micro"}.get(alpha, "convex"),
    }


def settings_of(model: Any, names: Any, given: Values) -> Values:
    """Give the named settings as a configured estimator has them, under the ``given`` ones."""
    if not isinstance(model, KSil):
        raise TypeError(
            f"model must be a KSil or a SphericalKSil; got {model!r}. "
            "The explorer also takes what ksil_core.load(path) gives."
        )
    params = {**model.get_params(), "spherical": model.spherical}
    params["alpha"] = micro_share(params["silhouette_objective"], params["alpha"])
    params["guard"] = guard_is_on(params["guard"], params["n_init"])
    if {"alpha", "silhouette_objective"} & set(given):
        del params["alpha"], params["silhouette_objective"]
    return {**{name: value for name, value in params.items() if name in names}, **given}


def estimator(prototype: KSil | None, values: Values) -> KSil:
    """Build the estimator for some settings. A user's own class is cloned, never replaced."""
    model = KSil() if prototype is None else clone(prototype)
    if values.get("spherical", model.spherical) != model.spherical:
        if type(model) not in (KSil, SphericalKSil):
            raise ValueError(f"spherical is fixed by the model's class, {type(model).__name__}.")
        model = (KSil if model.spherical else SphericalKSil)(**model.get_params())
    params = {name: value for name, value in values.items() if name in PARAMETERS}
    if params["silhouette_objective"] != "convex":
        del params["alpha"]
    if isinstance(params.get("init_method"), Items):
        params["init_method"] = [list(center) for center in params["init_method"]]
    return model.set_params(**params)
