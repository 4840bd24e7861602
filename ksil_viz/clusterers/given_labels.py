"""The inspector widget's clustering step, which scores the user's labels or models.

A labeling is one named set of labels. A model's "own space" is the rows after its own transformers.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from ksil_core import Dataset, SavedClustering, silhouette
from ksil_core.arrays import Matrix
from ksil_core.data.labels import Labeling
from ksil_core.data.matrix import GivenMatrix
from ksil_core.data.notes import Note
from ksil_core.data.prepare import prepare_no_copy
from ksil_core.data.sources import table_of
from ksil_core.fitting import sampling
from ksil_core.models import centers_of, is_model, is_unfitted, last_step, seeded, shared_metric
from ksil_core.parallel import SERIAL, Workers
from ksil_core.scoring.given_labels import GivenLabels, labels_of
from ksil_core.scoring.model_inputs import distance_columns
from ksil_core.scoring.model_labels import cannot_refit_text, last_step_input, own_space
from ksil_core.scoring.silhouette import Method
from ksil_core.selection.estimators import fit_labels, fit_to
from ksil_core.selection.ranking import Ranking
from ksil_core.selection.resampling import share_for
from ksil_core.steps import Steps, finish
from ksil_core.wording import quoted
from ksil_viz import codegen
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import MAX_CLUSTERS, Clustering, Origin, Scored, scored
from ksil_viz.engine.parts import Arguments, Change, Clusterer, Code
from ksil_viz.engine.result import Result
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Control, Pairs, Setting, Settings, Values, labelled, one_of
from ksil_viz.engine.table import Table
from ksil_viz.sources.table_code import column_in_code
from ksil_viz.sources.table_rows import model_input, rows_as_given

METRICS = ("euclidean", "cosine", "manhattan", "chebyshev", "correlation", "sqeuclidean")
MIN_REFIT_ARI = 0.8  # a refit that agrees less with the model's labels had other input
LABELS_NOTE = "# `labels` is as you gave it or, if you gave a fitted `model`, that model's labels."
MIN_ROWS = 20  # of each cluster in a preview, so that a small one still has a silhouette


@contextmanager
def _name_in_errors(labeling: Any, settings: Settings) -> Iterator[None]:
    """Prefix any ValueError with the labeling's name, if there are several."""
    try:
        yield
    except ValueError as error:
        name = f"Labeling {quoted(labeling)}: " if settings.several else ""
        raise ValueError(f"{name}{error}") from None


def _align(_: str, given: Any, settings: Settings) -> GivenLabels:
    data = settings.data
    return labels_of(given, data.source, rows_as_given(settings), data.has_index)


def _read_labelings(parameter: str, given: Values, settings: Settings) -> Pairs:
    def read(name: Any, each: Any) -> Any:
        if is_unfitted(each):
            return seeded(each, 0, keep_own=True)
        with _name_in_errors(name, settings):
            return _align(parameter, each, settings)

    return Pairs((name, read(name, each)) for name, each in given.items())


SEVERAL = Setting("several", False)  # whether ``labels`` was given as a dict
LABELS = Setting(
    "labels",
    doc="An array, a Series, a column's name, or a clusterer or Pipeline, fitted or not.",
    check=_read_labelings,
    fixed=True,
)
COMPARE = Setting(
    "compare",
    doc="Known classes to cross-tabulate, as a column's name, an array or a Series.",
    check=_align,
    fixed=True,
)
LABELING = Setting(
    "labeling",
    doc="The name of the labels shown, if there are several.",
    control=Control("select", "Labels", "The clustering shown"),
    check=lambda name, value, settings: one_of(name, value, list(dict(settings.labels))),
    options=lambda result: labelled(*dict(result.settings.labels)),
    start="labels",
)
NOISE_LABEL = Setting("noise_label", -1, "The label of rows that are in no cluster.", fixed=True)
SCORING = (
    Setting(
        "metric",
        "euclidean",
        "The distance between rows, as in `silhouette`. Unless it is named, a model's own is used.",
        Control("select", "Distance", "How far apart rows are"),
        options=lambda result: labelled(*dict.fromkeys([*METRICS, result.settings.metric])),
    ),
    Setting("p", None, 'The power of the metric "minkowski".', fixed=True),
    NOISE_LABEL,
    Setting("approximation", "auto", "Whether to estimate, as in `silhouette`.", fixed=True),
)
RANKED_BY = ("data", "labels", "compare", *(each.name for each in SCORING))


@dataclass(frozen=True, eq=False)
class UsersLabels(Origin):
    """Where the labels came from: the user, or a model of the user's."""

    source: Any = None
    metric: Any = None
    noise_label: Any = -1
    scale_is_unknown: bool = False  # the model has no centres that reveal its input's scaling

    def users_model(self, found: Clustering, names: dict[Any, str]) -> Any:
        """Return the user's model, uncopied."""
        return self.model

    def rows_to_refit(self, found: Clustering, workers: Workers) -> Steps[Matrix]:
        """Return the model's input, and raise if a refit to it gives different labels."""
        model, X = last_step(self.model), last_step_input(self.model, self.source, found.rows.whole)
        if self.scale_is_unknown and share_for(model, X.shape[0], len(found.answer.names)) >= 0.5:
            again = yield from fit_labels(seeded(model, 0, keep_own=True), X, workers)
            if adjusted_rand_score(found.answer.codes, again) < MIN_REFIT_ARI:
                raise ValueError(cannot_refit_text(model))
        return X

    def saved(self, found: Clustering, **options: Any) -> SavedClustering:
        """Save as centres, on the unit sphere if plain labels are scored by cosine distance."""
        spherical = self.metric == "cosine" and self.model is None
        own = {"model": self.model, "spherical": spherical, "noise_label": self.noise_label}
        return Origin.saved(self, found, **own, **options)


@cached()
def _own_space(rows: Rows, given: GivenLabels, table: Table) -> tuple[GivenMatrix, Dataset] | None:
    """Return all the rows as a model clustered them, if it transforms them itself."""
    matrix = own_space(given.preparer, table.source, rows.dataset)
    return None if matrix is None else (matrix, prepare_no_copy(matrix.X, None, "none", "auto"))


def _metric_params(settings: Settings) -> Values:
    is_used = settings.p is not None and settings.metric == "minkowski"
    return {"p": settings.p} if is_used else {}


def _method(settings: Settings) -> Method:
    return Method(settings.metric, settings.approximation, options=_metric_params(settings))


@cached(*RANKED_BY, hold=True)  # so that its fits are never evicted
def ranking_of(rows: Rows, settings: Settings) -> Ranking:
    """Return the `Ranking` of all the labelings, which fits and scores them lazily."""
    return Ranking(
        rows.dataset,
        dict(settings.labels),
        source=settings.data.source,
        classes=settings.compare,
        method=_method(settings),
        noise_label=settings.noise_label,
    )


def shown_labels(rows: Rows, settings: Settings) -> GivenLabels:
    """Return the selected labeling's labels, fitting it first if it is an unfitted estimator."""
    if isinstance(given := dict(settings.labels)[settings.labeling], GivenLabels):
        return given
    with _name_in_errors(settings.labeling, settings):
        return finish(ranking_of(rows.all_rows, settings).labels_of(settings.labeling, SERIAL))


@cached("noise_label", "labeling", "several")
def labeling_of(rows: Rows, given: GivenLabels, settings: Settings) -> Labeling:
    """Encode the rows' labels as cluster numbers, and reject too many clusters."""
    labels = given.labels
    if rows.sample_index is not None:
        labels = labels.iloc[rows.in_input(rows.dataset.positions)]
    with _name_in_errors(settings.labeling, settings):
        labeling = rows.matrix().labeling(labels.array, settings.noise_label)
        if len(labeling.names) > MAX_CLUSTERS:
            raise ValueError(
                f"{len(labeling.names):,} clusters are past a widget's limit of {MAX_CLUSTERS:,}. "
                "silhouette() takes more."
            )
    return labeling


@cached()
def _stratified(rows: Rows, labeling: Labeling, count: int) -> Rows:
    codes, k = labeling.codes[rows.dataset.positions], len(labeling.names)
    rng = np.random.default_rng(0)
    return rows.sample(sampling.proportional(codes, k, max(count, 3 * k), rng, MIN_ROWS))


def _sample(rows: Rows, settings: Settings, count: int) -> Rows:
    return _stratified(rows, labeling_of(rows, shown_labels(rows, settings), settings), count)


def score(rows: Rows, given: GivenLabels, settings: Settings, workers: Workers) -> Steps[Scored]:
    """Score some labels, in their model's own space if it has one."""
    method, labeling, model = _method(settings), labeling_of(rows, given, settings), given.model
    matrix, space = rows.matrix(), None
    if own := _own_space(rows.all_rows, given, settings.data.table):
        seen, space = own
        X = seen.X if rows.sample_index is None else seen.X[rows.sample_index]
        matrix = matrix.with_values(X, seen.features)
    is_users_fit = isinstance(dict(settings.labels)[settings.labeling], GivenLabels)
    origin = UsersLabels(
        model,
        own_space=space,
        space_in_code="own_space(model, data, dataset)" if own else "dataset",
        source=settings.data.source,
        metric=settings.metric,
        noise_label=settings.noise_label,
        scale_is_unknown=is_users_fit and centers_of(model) is None,
    )
    notes = () if model is None else (_note(given, rows.whole, bool(own)),)
    return scored(rows, labeling, workers, matrix, method, origin=origin, notes=notes)


def _note(given: GivenLabels, dataset: Dataset, has_own_space: bool) -> Note:
    """Say whether a model's labels are its fit's or predictions, and where they are scored."""
    name, scale = type(last_step(given.model)).__name__, dataset.scaling.method
    whose = (
        f"{name}'s predictions for these rows" if given.predicted else f"those of {name}'s own fit"
    )
    where = f"on the table's columns, {'unscaled' if scale == 'none' else f'scaled ({scale})'}"
    if has_own_space:
        where = f"in the space that {name} saw, whatever Scaling and Columns say"
    return Note("model", (), f"The labels are {whose}, scored {where}.")


def first_usable(rows: Rows, settings: Settings, wanted: Any) -> Any:
    """Return the ``wanted`` labeling's name or, if it has no silhouettes, the first that has."""
    for name in dict.fromkeys([wanted, *dict(settings.labels)]):
        with suppress(ValueError):
            shown = settings.replace(labeling=name)
            labeling_of(rows, shown_labels(rows, shown), shown)
            return name
    return wanted


def _expand(change: Change) -> Values:
    if "labels" not in change:
        return {}
    given = change.asked["labels"]
    several = isinstance(given, Mapping)
    if not (labelings := dict(given) if several else {"labels": given}):
        raise ValueError("labels is an empty dict. Give at least one labeling.")
    # Use the models' input columns only if all are models, since plain labels tell of none.
    models = list(labelings.values()) if all(map(is_model, labelings.values())) else []
    read = model_input(models, change.asked["data"])
    own = {"labels": labelings, "several": several, "model_input": read}
    source = change.asked["data"].source
    own["labelled"] = min(_count_labelled(each, source) for each in labelings.values())
    if "metric" not in change:
        own["metric"], power = shared_metric(list(labelings.values()))
        own |= {} if power is None else {"p": power}
    columns = distance_columns(source, (change.asked | own)["metric"])
    return own | ({"features": columns} if columns and change.asked.get("features") is None else {})


def _count_labelled(labels: Any, source: Any) -> int:
    """Count the rows that have a label, or return 0 for a model, whose labels come later."""
    if pd.api.types.is_scalar(labels):
        labels = table_of(source).get(labels)
    return int(np.sum(pd.notna(labels))) if pd.api.types.is_list_like(labels) else 0


def labels_in_code(result: Result) -> tuple[Code, str]:
    """Return the code that fits the model, if the card did, and an expression for the labels."""
    settings = result.settings
    given = shown_labels(result.found.rows, settings)
    own = f"labels[{codegen.literal(settings.labeling)}]" if settings.several else "labels"
    if given.column is not None:
        return [], column_in_code(given.column, settings.data)
    if given is dict(settings.labels)[settings.labeling]:
        return [LABELS_NOTE], own if given.model is None else "labels"
    fit = [f"model = seeded({own}, 0, keep_own=True)", "labels = fit_to(dataset, model)"]
    return [*map(codegen.import_of, (seeded, fit_to)), LABELS_NOTE, *fit], "labels"


def _as_code(name: str, value: Any) -> str:
    return name if callable(value) else codegen.literal(value)


def report_code(result: Result, labels: str = "labels") -> Code:
    """Write the call of `silhouette`."""
    settings, scored_rows = result.settings, result.found.origin.space_in_code
    if result.found.origin.own_space:
        yield codegen.import_of(own_space)
    options = {e.name: settings[e.name] for e in SCORING if settings[e.name] != e.default}
    options.pop("p", None)  # it is written only for a metric that uses it
    options |= _metric_params(settings)
    written = [f"{name}={_as_code(name, value)}" for name, value in options.items()]
    yield codegen.import_of(silhouette)
    yield codegen.call("silhouette", scored_rows, labels, *written, target="report")


def _code(result: Result) -> Code:
    lines, labels = labels_in_code(result)
    yield from (*lines, *report_code(result, labels))
    yield from ['labels = report.rows["cluster"]'] * result.is_relabelled


def _arguments(result: Result) -> Arguments:
    """Write ``labels`` and ``compare`` for the call that reopens the widget."""
    settings = result.settings

    def written(given: Any, variable: str) -> str:
        if not isinstance(given, GivenLabels):
            return variable
        if given.column is None:
            return variable if given.model is None else "model"
        return codegen.column(given.column, result.source)

    models = [getattr(each, "model", each) for _, each in settings.labels]
    is_stated = settings.metric != "euclidean" or any(each is not None for each in models)
    return {
        "metric": _as_code("metric", settings.metric) if is_stated else None,
        "labels": written(None if settings.several else settings.labels[0][1], "labels"),
        "compare": settings.compare and written(settings.compare, "compare"),
        "labeling": codegen.literal(settings.labeling) if settings.several else None,
    }


GIVEN_LABELS = Clusterer(
    settings=(SEVERAL, LABELS, COMPARE, LABELING, *SCORING),
    reads=("data",),
    expand=_expand,
    cluster=lambda rows, settings, workers: score(
        rows, shown_labels(rows, settings), settings, workers
    ),
    sample=_sample,
    code=_code,
    arguments=_arguments,
)
