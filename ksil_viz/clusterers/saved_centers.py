"""The explorer opened on a `SavedClustering`: rows get the nearest saved, or refitted, centre.

Once the user changes a setting of the fit, the table is prepared and clustered afresh as usual.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import Dataset, SavedClustering
from ksil_core.data.matrix import GivenMatrix
from ksil_core.data.notes import Note
from ksil_core.data.overrides import read_plan
from ksil_core.data.prepare import with_row_weights
from ksil_core.data.row_set import RowSet
from ksil_core.data.row_weights import read_row_weights
from ksil_core.data.sources import positions_of, rows_of, table_of
from ksil_core.data.table import as_source
from ksil_core.parallel import Workers
from ksil_core.saving.digest import has_digest
from ksil_core.saving.labelling import labels_of, row_codes
from ksil_core.saving.making import with_splits
from ksil_core.saving.mismatch import mismatches
from ksil_core.saving.refitting import TUNING, refit_saved, tuning_of
from ksil_core.saving.space import Space
from ksil_core.steps import Steps, silent
from ksil_viz import codegen
from ksil_viz.clusterers import ksil_run
from ksil_viz.engine.caching import cached
from ksil_viz.engine.card import Card
from ksil_viz.engine.clustering import Clustering, Origin, scored
from ksil_viz.engine.parts import Arguments, Change, Code, Import
from ksil_viz.engine.result import Result
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Setting, Settings, Values, thawed
from ksil_viz.engine.table import Table
from ksil_viz.sources.table_code import rows_in_code

PLACED_IN_CODE = "model.space.place(as_source(data))"

SAVED = Setting("saved")  # the SavedClustering
IS_SAVED = Setting("is_saved", False)  # whether every setting of the fit is still the saved one
IS_REFIT = Setting("is_refit", False)  # in a refit, the settings in TUNING may differ


@dataclass(frozen=True, eq=False)
class SavedCenters(Origin):
    """Where the labels came from: a saved clustering, which is ``model``."""

    @property
    def can_refit(self) -> bool:
        """False, since centres are no estimator."""
        return False

    @property
    def own_labels(self) -> list[Any]:
        """The labels of the saved clusters and of their splits, which a new split must avoid."""
        return list(self.model.all_labels)

    def users_model(self, found: Clustering, names: dict[Any, str]) -> Any:
        """Return the saved clustering with the current names and splits, and every centre."""
        return with_splits(_with_names(found, names), found.rows.whole.source, found.splits)

    def saved(self, found: Clustering, **options: Any) -> SavedClustering:
        """Return the `users_model`, whose centres need no check."""
        return self.users_model(found, options["names"])


def _with_names(found: Clustering, names: dict[Any, str]) -> SavedClustering:
    model, present = found.origin.model, found.unsplit.answer.names
    return replace(model, names={k: v for k, v in model.names.items() if k not in present} | names)


def _settings_of(model: SavedClustering) -> Values:
    """Return the explorer's settings that come nearest to a saved clustering."""
    preparation, is_explorer = model.preparation, model.settings.get("widget") == "KSilExplorer"
    return {
        **{each.name: each.default for each in ksil_run.SETTINGS if each.is_trait},
        **{name: v for name, v in model.settings.items() if is_explorer and name in ksil_run.NAMES},
        "n_clusters": len(model.labels),
        "spherical": model.spherical,
        "features": list(preparation.columns),
        "scale": preparation.scaling.method,
        "missing": "drop" if preparation.fills is None else "impute",
        "column_weights": dict(preparation.weights),
        "plan": _plan_of(model),
        "relative": bool(preparation.relative),
    }


def _plan_of(model: SavedClustering) -> Values:
    """Return its plan, which says how each column is encoded, without roles and weights."""
    entries = model.preparation.plan.items() if model.preparation.named else ()
    return {
        name: {k: v for k, v in entry.as_dict().items() if k not in ("role", "weight", "reason")}
        for name, entry in entries
    }


def _fixed_settings(settings: Settings, is_refit: bool) -> Values:
    """Return the saved settings, except for a refit those that it may tune."""
    own = _settings_of(settings.saved)
    return {name: value for name, value in own.items() if not (is_refit and name in TUNING)}


def refit_settings(settings: Settings) -> Values:
    """Return the settings that request a refit, restoring any saved one that was changed."""
    is_unchanged = _is_as_saved(settings.replace(is_refit=True))
    return {"is_refit": True} | ({} if is_unchanged else _fixed_settings(settings, True))


def refit_of(result: Result) -> tuple[SavedClustering, SavedClustering] | None:
    """Return the saved clustering and its refit under the present names, if that is shown."""
    if not (result.settings.get("is_refit") and result.settings.is_saved):
        return None
    return result.settings.saved, _with_names(result.found, dict(result.settings.names))


def _is_as_saved(settings: Settings) -> bool:
    """Tell whether the settings are the saved ones. A column's label in the plan may differ."""
    own, plan = _fixed_settings(settings, settings.is_refit), thawed(settings.plan)
    saved = own.pop("plan")
    for name, keys in plan.items():
        as_saved = {"role": "cluster", "weight": own["column_weights"].get(name, 1)}
        changes = {k for k, v in keys.items() if v != (saved.get(name, {}) | as_saved).get(k)}
        if changes - {"label"} if name in saved else keys.get("role") == "cluster":
            return False
    return all(settings[name] is None or thawed(settings[name]) == v for name, v in own.items())


@cached()
def _prepare_like(
    table: Table, model: SavedClustering, excluded: RowSet, sample_weight: Any = None
) -> Rows:
    source, preparation = table.source, model.preparation
    wanted = np.delete(np.arange(source.shape[0]), excluded.positions)
    given = rows_of(source, wanted)
    values = model.space.read(given)
    X, kept = Space(preparation).locate(values)
    if len(kept) == 0:
        raise ValueError("The saved clustering can place no row: each lacks a value that it needs.")
    clipped = preparation.scaling.clipped(Space(preparation.unscaled()).locate(values[kept])[0])
    text = f"Dropped {len(wanted) - len(kept):,} of {len(wanted):,} rows that cannot be placed."
    lost = (Note("dropped", (), text),) if len(kept) < len(wanted) else ()
    problems = mismatches(model.space, model.summaries, given, values) if model.summaries else []
    notes = (*(Note("mismatch", (), problem) for problem in problems), *lost)
    dataset = Dataset(X, wanted[kept], source, preparation, notes, preparation.plan, clipped)
    left_out, weights = tuple(thawed(excluded)), preparation.weights
    dataset = replace(dataset, automatic=False, excluded=left_out, column_weights=weights)
    return Rows(
        with_row_weights(dataset, read_row_weights(source, thawed(sample_weight), left_out))
    )


def _predict(rows: Rows, model: SavedClustering) -> tuple[GivenMatrix, pd.Series]:
    """Return the rows that the saved model can transform, transformed, and their labels."""
    dataset = rows.dataset
    X, kept = model.space.place(rows_of(dataset.source, dataset.positions))
    matrix = replace(rows.matrix(), X=X, positions=dataset.positions[kept])
    if model.affine or model.spherical:
        matrix = replace(matrix, features=range(X.shape[1]), dataset=None)
    return matrix, pd.Series(model.all_labels).iloc[model.codes_of(X)]


def _score_saved(rows: Rows, model: SavedClustering, workers: Workers) -> Steps[Clustering]:
    """Score the saved labels. Colours stay, and a split's first part inherits its cluster's."""
    matrix, labels = _predict(rows, model)
    labeling, order = matrix.labeling(labels.array, None), list(model.labels)
    for split in model.splits:
        order[order.index(split.of[0])] = split.labels[0]
        order += split.labels[1:]
    origin = SavedCenters(model, model.spherical, space_in_code=PLACED_IN_CODE)
    slots = tuple(map(order.index, labeling.names))
    return scored(rows, labeling, workers, matrix, origin=origin, slots=slots)


def _add_baseline(found: Clustering, model: SavedClustering, workers: Workers) -> Steps[Clustering]:
    """Set a fit's baseline to the labels that the saved clustering predicts for the same rows."""
    source, (matrix, method) = found.rows.dataset.source, found.scored_by()
    labels = labels_of(model, row_codes(model, model.space.read(source, quietly=True)), source)
    with suppress(ValueError):  # it may put them all in one cluster, which has no silhouette
        labeling = matrix.labeling(labels.array, None)
        saved = yield from scored(
            found.rows, labeling, workers, matrix, replace(method, centers=None)
        )
        return replace(found, baseline=saved)
    return found


def _model_in_code(settings: Settings) -> str:
    if not settings.is_refit:
        return "model"
    tuned = [name for name, value in tuning_of(settings.saved).items() if settings[name] != value]
    given = ["data", *(f"{name}={codegen.literal(settings[name])}" for name in tuned)]
    if settings.excluded:
        given.append(f"excluded={rows_in_code(settings.excluded, settings)}")
    return f"model.refit({', '.join(given)})"


def _saved_edits(model: SavedClustering, table: Table, asked: Values) -> Values:
    """Return the saved cluster names that apply, and the exclusions if the table is the same."""
    is_same = has_digest(table.source, model.preparation.columns, model.digest)
    excluded = asked.get("excluded", model.excluded if is_same else ())
    rows = _prepare_like(table, model, RowSet(positions_of(excluded, table.source, "excluded")))
    present = set(_predict(rows, model)[1]) if model.names else set()
    return {"excluded": excluded, "names": {k: v for k, v in model.names.items() if k in present}}


def with_saved_model(card: Card) -> Card:
    """Return a copy of a widget's `Card` that predicts by ``saved`` while ``is_saved`` holds."""
    source, clusterer = card.source, card.clusterer

    def expand(change: Change) -> Values:
        if not change.is_opening:
            return {}
        model, data = change.asked["saved"], change.asked["data"]
        data = getattr(data, "source", data)  # a Dataset's own preparation is not used
        asked: Values = change.asked | {"data": model.preparation.match_names(data)}
        asked |= source.expand(replace(change, asked=asked))
        own, given = _settings_of(model), {k: v for k, v in asked.items() if v is not None}
        if "alpha" in asked or "silhouette_objective" in asked:
            del own["alpha"], own["silhouette_objective"]
        if "init_method" in asked:
            del own["n_init"]
        edits = {} if "edits" in asked else _saved_edits(model, asked["data"].table, asked)
        plan = read_plan(asked["data"].source, given.get("plan"))
        plan = {n: own["plan"].get(n, {}) | plan.get(n, {}) for n in own["plan"] | plan}
        if (weight := model.settings.get("sample_weight")) in list(table_of(asked["data"].source)):
            own["sample_weight"] = weight
        return own | edits | given | {"plan": plan}

    def follow(settings: Settings, change: Change) -> Values:
        settings = settings.replace(**clusterer.follow(settings, change))
        return {**settings, "is_saved": _is_as_saved(settings) and not settings.follows_best}

    def rows(settings: Settings) -> Rows:
        if settings.is_saved:
            table = settings.data.table
            return _prepare_like(table, settings.saved, settings.excluded, settings.sample_weight)
        return source.rows(settings)

    def cluster(rows: Rows, settings: Settings, workers: Workers) -> Steps[Clustering]:
        saved, dataset = settings.saved, rows.dataset
        if settings.is_saved and not settings.is_refit:
            return (yield from _score_saved(rows, saved, workers))
        if settings.is_saved:
            tuning = dict(settings.only(TUNING))
            refit = refit_saved(saved, dataset.source, dataset.excluded, tuning, workers)
            steps = _score_saved(rows, (yield from refit), workers)
        else:
            steps = clusterer.cluster(rows, settings, workers)
        found = yield from steps
        return (yield from silent(_add_baseline(found, saved, workers)))

    def code(result: Result) -> Code:
        settings = result.settings
        if not settings.is_saved:
            return [*source.code(result), *clusterer.code(result)]
        lines = [
            "# `data` is your table, and `model` is what ksil_core.load gave.",
            f"labels = replace({_model_in_code(settings)}, names={{}}).predict(data, strict=False)",
        ]
        if settings.excluded:
            excluded = rows_in_code(settings.excluded, settings)
            rows = f"positions_of({excluded}, labels.to_frame(), '')"
            lines += ["labels = labels.convert_dtypes()", f"labels.iloc[{rows}] = None"]
        needed = [codegen.import_of(positions_of)] if settings.excluded else []
        needed += [codegen.import_of(as_source)] if result.found.divisions else []
        return [Import("dataclasses", "replace"), *needed, *lines]

    def arguments(result: Result) -> Arguments:
        if not result.settings.is_saved:
            return clusterer.arguments(result)
        own = _settings_of(result.settings.saved)
        is_same = thawed(result.settings.plan) == own["plan"]
        unstated = dict.fromkeys(own.keys() - ({} if is_same else {"plan"}))
        return {**unstated, "model": _model_in_code(result.settings)}

    own = clusterer.but(
        SAVED, IS_SAVED, IS_REFIT, follow=follow, cluster=cluster, code=code, arguments=arguments
    )
    return replace(
        card, source=source.but(expand=expand, rows=rows, code=lambda _: ()), clusterer=own
    )
