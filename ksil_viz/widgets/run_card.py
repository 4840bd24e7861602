"""A card that fits K-Sil from one start and plays the run back."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import traitlets

from ksil_core import Dataset, KSil, SilhouetteReport, checks, silhouette
from ksil_core.cache import Recent
from ksil_core.fitting.estimators import fit_in
from ksil_core.fitting.run import Run
from ksil_core.fitting.workspace import Workspace
from ksil_core.scoring.metrics import unit_rows
from ksil_viz.page import frames
from ksil_viz.page.frames import Partition
from ksil_viz.page.scene import Scene
from ksil_viz.widgets import ksil_settings, snippets
from ksil_viz.widgets.live import Values
from ksil_viz.widgets.outcome import Later, Outcome
from ksil_viz.widgets.setting import SettingError
from ksil_viz.widgets.table_card import Stage, TableCard, table_settings


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model with its whole run, which a large model's history would have thinned."""

    model: KSil
    run: Run
    workspace: Workspace

    def partition(self, frame: int) -> Partition:
        """Give one frame, or the last if the run is shorter."""
        at = min(frame, len(self.run.steps) - 1)
        return next(itertools.islice(frames.of_run(self.run, self.workspace), at, None))

    def payload(self, scene: Scene, slots: list[int]) -> dict[str, Any]:
        """Give every frame, and which of them won."""
        partitions, names = frames.of_run(self.run, self.workspace), range(len(slots))
        metric = "euclidean, on the unit sphere" if self.model.spherical else "euclidean"
        return {
            **frames.frames_payload(partitions, scene, names, slots, self._caveats(), metric),
            "best": self.model.history_.best_iteration,
            "converged": self.run.converged,
        }

    def _caveats(self) -> list[str]:
        by = {True: "the centroid formula", "sampled": "sampling"}.get(self.model.approximation_)
        sample = self.run.steps[0].rows
        undirected = self.workspace.n_input - len(self.workspace.kept)
        return [
            *([f"estimated by {by}"] if by else []),
            *([] if sample is None else [f"scored on a sample of {len(sample):,} rows"]),
            *([f"{undirected:,} all-zero rows left out"] if undirected else []),
        ]


class RunCard(TableCard, ksil_settings.Weighing):
    """What the explorer and the player share."""

    sensitivity = ksil_settings.sensitivity(searchable=True)
    random_state = ksil_settings.random_state("New start", "Other centroids")
    iteration: Any = traitlets.Int(0, help="The frame shown.").tag(sync=True)

    def __init__(self, data: Any, model: KSil | None, **given: Any) -> None:
        own, self._fixed = (
            ({}, {}) if model is None else ksil_settings.split_model(model, self._settings)
        )
        if {"alpha", "silhouette_objective"} & set(given):
            own = {
                name: v for name, v in own.items() if name not in ("alpha", "silhouette_objective")
            }
        given = {**own, **given}
        self._search_first = checks.is_word(given.get("sensitivity"), "auto")
        if self._search_first:
            del given["sensitivity"]
        self._kmeans_fits: Recent[Fit] = Recent(1)
        self._workspaces: Recent[Workspace] = Recent(1)
        super().__init__(data, **given)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "sensitivity" and checks.is_word(value, "auto"):
            self.search_sensitivity()
        else:
            super().__setattr__(name, value)

    @traitlets.validate("iteration")
    def _check_iteration(self, proposal: Any) -> int:
        last = self._last_frame()
        if "iteration" in self._property_lock:  # the page may not have seen a shorter run yet
            return min(proposal.value, last)
        if not 0 <= proposal.value <= last:
            raise SettingError(f"iteration must be from 0 to {last}; got {proposal.value}.")
        return proposal.value

    def _last_frame(self) -> int:
        return self._current.model.n_iter_ - 1

    def search_sensitivity(self) -> None:
        """Find the sensitivity with the best objective from this start, and move the slider."""
        with self._lock, self._working():
            self.sensitivity = self._searched()

    def _searched(self) -> float:
        return self._fit({**self._values(), "sensitivity": "auto"}).model.sensitivity_

    def _first_values(self) -> Values:
        return {"sensitivity": self._searched()} if self._search_first else {}

    def _implied(self, changed: Values, values: Values) -> Values:
        return {
            **super()._implied(changed, values),
            **ksil_settings.implied_objective(changed, values),
            **ksil_settings.implied_start(changed, values),
        }

    def _act(self, message: Values) -> None:
        self.search_sensitivity()

    def _workspace(self, values: Values) -> Workspace:
        dataset = self._dataset(values)
        spherical = values.get("spherical", self._fixed.get("spherical", False))
        return self._workspaces.get((dataset, spherical), lambda: Workspace(dataset.X, spherical))

    def _fit(self, values: Values) -> Fit:
        model, workspace = ksil_settings.estimator(values, self._fixed), self._workspace(values)
        return Fit(model, fit_in(workspace, model, self._report_progress), workspace)

    def _kmeans_fit(self, values: Values) -> Fit:
        """Fit k-means from the same start, picking its frame by the same objective."""
        plain = {**values, "sensitivity": 0, "min_cluster_size": 1}
        key = self._workspace(values), repr(self._computed(plain))
        return self._kmeans_fits.get(key, lambda: self._fit(plain))

    def _stage(self, fit: Fit, values: Values) -> Stage:
        """Give the scene and the colours of a fit's best frame."""
        dataset, best = self._dataset(values), fit.partition(fit.model.history_.best_iteration)
        return self._stage_of(dataset, {**values, "spherical": fit.model.spherical}, best)

    def _outcome_of(
        self,
        fit: Fit,
        stage: Stage,
        payload: dict[str, Any],
        iteration: int,
        later: Later | None = None,
    ) -> Outcome:
        (scene, slots), model = stage, fit.model
        return Outcome(
            scene=scene,
            payload=payload,
            code=snippets.fit_script(scene.dataset, self._table, model),
            codes=model.labels_,
            slots=slots,
            make_report=lambda: _report(scene.dataset, model),
            partition=fit.partition,
            model=model,
            later=later,
            settled={**table_settings(scene.dataset), "iteration": iteration},
        )


def _report(dataset: Dataset, model: KSil) -> SilhouetteReport:
    space = replace(dataset, X=unit_rows(dataset.X)) if model.spherical else dataset
    options = {"approximation": model.approximation_, "random_state": model.random_state}
    if model.sample_size != -1 and model.approximation_ is False:
        options["approximation"] = "auto"  # exact suited the sample, but may not suit all rows
    return silhouette(space, model.labels_, **options)
