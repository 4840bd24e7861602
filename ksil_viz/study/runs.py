"""What the explorer and the player share: K-Sil beside k-means, from the same starts."""

from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, TypeVar

from sklearn.base import clone

from ksil_core import KSil, checks
from ksil_core.fitting.estimators import is_canonical
from ksil_core.fitting.workspace import Workspace
from ksil_core.parallel import Workers
from ksil_core.steps import Steps, stage
from ksil_viz.study import ksil, snippets
from ksil_viz.study.clustering import Clustering
from ksil_viz.study.fit import Fit, fit
from ksil_viz.study.result import Result
from ksil_viz.study.setting import Values
from ksil_viz.study.table import Rows
from ksil_viz.study.tabular import TableStudy


@dataclass(frozen=True)
class RunSettings(ksil.WeighingSettings):
    """The settings of a fit."""

    n_clusters: int = ksil.n_clusters(3)
    sensitivity: Any = ksil.sensitivity(searchable=True)
    init_method: Any = ksil.init_method("k-means++", "select")
    random_state: int = ksil.random_state("New start", "Other centroids")
    guard: bool = ksil.guard(True)


@dataclass(frozen=True, eq=False, kw_only=True)
class Race(Fit):
    """A fit, beside the same at sensitivity 0."""

    kmeans: Fit


S = TypeVar("S", bound=RunSettings)


class RunStudy(TableStudy[S]):
    """Fits K-Sil. ``model`` is a configured estimator to take the settings from."""

    numbers_by_size: ClassVar[bool] = True

    def __init__(self, data: Any, *, model: Any = None, **given: Any) -> None:
        defaults: Any = self.settings_type()
        if model is not None:
            given = ksil.settings_of(model, defaults.declared(), given)
            defaults = replace(defaults, prototype=clone(model).set_params(progress="auto"))
        self._workspace: Workspace | None = None
        super().__init__(data, defaults, given)

    def implied(self, changes: Values, settings: S) -> Values:
        """Given centres fix k, and lapse when k, the seed or the space changes."""
        implied = {
            **super().implied(changes, settings),
            **ksil.implied_objective(changes, settings),
        }
        if isinstance(settings.init_method, str):
            return implied
        if "init_method" in changes:
            return (
                implied
                if "n_clusters" in changes
                else {**implied, "n_clusters": len(settings.init_method)}
            )
        outdating = {"n_clusters", "random_state", "features", "scale", "column_weights"}
        return implied if outdating.isdisjoint(changes) else {**implied, "init_method": "k-means++"}

    def estimator(self, rows: Rows, settings: S) -> KSil:
        """Build the estimator for some rows."""
        model = ksil.estimator(settings.prototype, {"n_init": 1, **settings.values()})
        if rows.picked is None:
            return model
        least = model.min_cluster_size
        share = least / len(rows.whole.positions) if checks.is_whole(least) else least
        exact = {} if model.approximation is True else {"approximation": False}
        return model.set_params(min_cluster_size=share, sample_size=-1, **exact)

    def fitted(self, rows: Rows, model: KSil, workers: Workers) -> Steps[Fit]:
        """Fit an estimator to some rows."""
        workspace = rows.workspace(model.spherical, is_canonical(model))
        if rows.picked is None:
            self._workspace = workspace  # a slider's next move needs it, however large it is
        return fit(rows, workspace, model, workers, self.numbers_by_size)

    def cluster(self, rows: Rows, settings: S, workers: Workers) -> Steps[Clustering]:
        """Fit both sides, after a search for the sensitivity if that is "auto"."""
        decided, begun = {}, 0.0
        if checks.is_word(settings.sensitivity, "auto"):
            search = yield from stage(
                self.fitted(rows, self.estimator(rows, settings), workers), 0, 0.8
            )
            decided, begun = {"sensitivity": search.model.sensitivity_}, 0.8
            settings = replace(settings, **decided)
        plain = replace(settings, sensitivity=0.0)
        key = "k-means", rows, plain.key()
        half = 1.0 if key in rows.memo else (1 + begun) / 2
        own = yield from stage(
            self.fitted(rows, self.estimator(rows, settings), workers), begun, half
        )
        model = self.estimator(rows, plain).set_params(min_cluster_size=1)
        if model.n_init == "auto":
            model.set_params(max_iter=1, guard=True)  # one start is the best of ten k-means already
        kmeans = yield from stage(
            rows.memo.steps(key, lambda: self.fitted(rows, model, workers)), half, 1
        )
        parts = {each.name: getattr(own, each.name) for each in fields(Fit)}
        return Race(**{**parts, "decided": decided}, kmeans=kmeans)

    def is_spherical(self, settings: S) -> bool:
        """Go by the setting, or where there is none by the user's model."""
        return getattr(settings, "spherical", getattr(settings.prototype, "spherical", False))

    def script(self, result: Result) -> str:
        """Write the fit."""
        whole = self.rows(result.settings)
        model = self.estimator(whole, result.settings)
        renumbers = self.numbers_by_size and not is_canonical(model)
        return snippets.fit_script(self.prepare_line(result.dataset), model, renumbers=renumbers)

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """With a model, name every setting that it would otherwise supply."""
        settings = result.settings
        if settings.prototype is None:
            return super().arguments(result, named)
        own = {name: value for name, value in settings.values().items() if name in ksil.PARAMETERS}
        return super().arguments(result, {"model": settings.prototype, **named, **own})
