"""Inspect and fit a scikit-learn-style clusterer: bare, in a Pipeline, in a grid search or frozen.

Models are recognised by their parameters and fitted attributes (duck typing). Only `LINEAR`, for
saving, lists classes, since no attribute says that a step is linear.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn import decomposition, preprocessing, random_projection
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from ksil_core.arrays import Array, dense

NOISE = -1
# What other libraries raise for bad input, where scikit-learn raises ValueError.
INPUT_ERRORS = (AssertionError, NotImplementedError)
METRIC_KWARGS = "_metric_kwargs"  # where hdbscan keeps its metric's options, which `clone` loses
MINKOWSKI = {1: "manhattan", 2: "euclidean"}
ALIASES = {"l1": "manhattan", "cityblock": "manhattan", "l2": "euclidean", "infinity": "chebyshev"}
LINEAR = (
    *(preprocessing.StandardScaler, preprocessing.RobustScaler, preprocessing.MaxAbsScaler),
    *(preprocessing.MinMaxScaler, preprocessing.OneHotEncoder),
    *(decomposition.PCA, decomposition.IncrementalPCA, decomposition.TruncatedSVD),
    *(decomposition.FastICA, decomposition.FactorAnalysis),
    *(random_projection.GaussianRandomProjection, random_projection.SparseRandomProjection),
)


def is_model(given: Any) -> bool:
    """Tell whether the argument is a model, rather than labels or a column name."""
    return hasattr(given, "get_params") or callable(getattr(given, "fit", None))


def parameters(model: Any) -> dict[str, Any]:
    """Return ``get_params()``, nested estimators included, or {} if the model has none."""
    return model.get_params() if hasattr(model, "get_params") else {}


def _is_search(model: Any) -> bool:
    own = () if isinstance(model, type) else getattr(model, "__dict__", ())
    return "estimator" in own and "refit" in own


def unwrap(model: Any) -> Any:
    """Return what a frozen model holds or a finished search has chosen, or else the model."""
    if isinstance(model, FrozenEstimator):
        return unwrap(model.estimator)
    if not (_is_search(model) and hasattr(model, "cv_results_")):
        return model
    if not hasattr(model, "best_estimator_"):
        raise ValueError(
            f"This {type(model).__name__} has refit=False, so it holds no fitted model."
        )
    return unwrap(model.best_estimator_)


def steps_of(model: Any) -> list[Any]:
    """List a model's steps, unwrapped and flattened, without any "passthrough"."""
    model = unwrap(model)
    if isinstance(model, Pipeline):
        return [inner for _, step in model.steps for inner in steps_of(step)]
    return [] if model is None or isinstance(model, str) else [model]


def last_step(model: Any) -> Any:
    """Return the clusterer at the end of a model."""
    return next(reversed(steps_of(model)), None)


def first_step(model: Any) -> Any:
    """Return a model's first step, which receives the raw rows."""
    return next(iter(steps_of(model)), None)


def template_of(model: Any) -> Any:
    """Return the ``estimator`` of a search that has not run, or else the unwrapped model."""
    model = unwrap(model)
    return template_of(model.estimator) if _is_search(model) else model


def is_pipeline(model: Any) -> bool:
    """Tell whether a model is or wraps a Pipeline, and so takes unscaled rows."""
    return isinstance(template_of(model), Pipeline)


def preparation_of(model: Any) -> Any:
    """Return the `Preparation` of a `Preparer` or of a model of a `Dataset`, and otherwise None."""
    return getattr(unwrap(model), "preparation_", None)


def prepares_rows(model: Any) -> bool:
    """Tell whether a model does its own preprocessing before it clusters."""
    return is_pipeline(model) or preparation_of(model) is not None


def is_unfitted(given: Any) -> bool:
    """Tell whether the argument is a model that has not been fitted. False for labels."""
    if not is_model(given):
        return False
    last = last_step(given)
    if isinstance(last, type):
        return True
    if hasattr(last, "__sklearn_is_fitted__"):
        return not last.__sklearn_is_fitted__()
    learnt = (name for name in getattr(last, "__dict__", ()) if not name.startswith("__"))
    return not any(name.endswith("_") for name in learnt)


def to_last_step(model: Any, rows: Any) -> Any:
    """Transform rows by all of a fitted model's steps but the last."""
    front = steps_of(model)[:-1]
    rows = writable_copy(rows) if front else rows
    for step in front:
        if not hasattr(step, "transform"):
            raise ValueError(f"{type(step).__name__} cannot transform new rows.")
        rows = step.transform(rows)
    return rows


def is_precomputed(model: Any) -> bool:
    """Tell whether a model's last step takes a precomputed matrix of distances or affinities."""
    own = parameters(last_step(template_of(model)))
    return any(str(own.get(name)).startswith("precomputed") for name in ("metric", "affinity"))


def metric_of(model: Any) -> tuple[Any, float | None]:
    """Return a model's metric, as `silhouette` takes it, and the Minkowski ``p`` or None."""
    for search in filter(_is_search, steps_of(model)):
        tried = getattr(search, "param_grid", getattr(search, "param_distributions", ()))
        names = [name for grid in (tried if isinstance(tried, list) else [tried]) for name in grid]
        if any(name.rpartition("__")[2] in ("metric", "affinity", "p") for name in names):
            raise ValueError(
                "This search chooses the metric. Fit it first, or name one to score by."
            )
    last = last_step(template_of(model))
    own = {} if isinstance(last, type) else parameters(last)
    if own.get("affinity") == "precomputed":
        raise ValueError(
            f"This {type(last).__name__} takes similarities, and silhouettes need distances. Pass "
            "its labels with a matrix of distances and metric='precomputed', or with the rows."
        )
    if own.get("affinity") == "precomputed_nearest_neighbors":
        return "precomputed", None
    metric = own.get("metric") or ("cosine" if own.get("affinity") == "cosine" else "euclidean")
    options = {**(own.get("metric_params") or {}), **getattr(last, METRIC_KWARGS, {})}
    power = options.pop("p", own.get("p")) or 2
    if options:
        raise ValueError(
            f"This {type(last).__name__} has options for its metric, which are not read. Name a "
            "metric to score by instead, or pass its labels with a matrix of distances."
        )
    if metric in ("minkowski", "p"):
        return (MINKOWSKI[power], None) if power in MINKOWSKI else ("minkowski", power)
    return ALIASES.get(metric, metric), None


def shared_metric(labelings: Sequence[Any]) -> tuple[Any, float | None]:
    """Return the metric that all the models cluster by, and its power, or else Euclidean.

    If any model's is "precomputed", the table must hold distances, so that one is returned.
    """
    metrics = {metric_of(each) for each in labelings if is_model(each)}
    if ("precomputed", None) in metrics:
        return "precomputed", None
    return metrics.pop() if len(metrics) == 1 else ("euclidean", None)


def as_labels(labels: Any) -> Array:
    """Return a model's labels as signed integers, with all of HDBSCAN's noise labels as -1."""
    labels = np.asarray(labels)
    return np.maximum(labels.astype(np.intp), NOISE) if labels.dtype.kind in "iu" else labels


def labels_of_fit(model: Any) -> Array:
    """Return a model's ``labels_``, or an empty array if it stores none."""
    last = last_step(model)
    _refuse_columns(last)
    return as_labels(getattr(last, "labels_", getattr(last, "row_labels_", ())))


def _refuse_columns(last: Any) -> None:
    if hasattr(last, "pooling_func"):  # FeatureAgglomeration
        raise ValueError(f"{type(last).__name__} clusters columns, and not rows.")


def centers_of(model: Any) -> Array | None:
    """Return a fitted clusterer's means, centres or subcluster centres, if it has any."""
    names = ("means_", "cluster_centers_", "subcluster_centers_")
    found = (getattr(last_step(model), name, None) for name in names)
    return next((np.asarray(dense(each)) for each in found if each is not None), None)


def has_rows_as_centers(model: Any) -> bool:
    """Tell whether a model's centres are medoids or exemplars, rather than cluster means."""
    last = last_step(model)
    return hasattr(last, "medoid_indices_") or hasattr(last, "cluster_centers_indices_")


def can_predict(model: Any) -> bool:
    """Tell whether a fitted clusterer labels other rows as its fit would have."""
    last = last_step(model)
    if not hasattr(last, "predict") or is_precomputed(last):
        return False
    if parameters(last).get("cluster_all") is False:  # MeanShift, whose `predict` ignores noise
        return False
    # Without a width or centres, as for k-modes, the input of `predict` cannot be checked.
    is_checkable = hasattr(last, "n_features_in_") or centers_of(last) is not None
    return is_checkable or not hasattr(last, "labels_")


def predict_labels(model: Any, rows: Any) -> Array:
    """Predict with a model's last step, for rows that are already preprocessed."""
    last = last_step(model)
    found = as_labels(last.predict(writable_copy(rows)))
    if not hasattr(last, "medoid_indices_"):
        return found
    # Some k-medoids predict the medoid's row number, so map that to the cluster's number.
    answers = as_labels(last.predict(last.cluster_centers_))
    order = np.argsort(answers)
    return order[np.searchsorted(answers[order], found)]


def writable_copy(rows: Any) -> Any:
    """Copy rows for a model, since some change them in place, or refuse a read-only array."""
    return rows.copy() if hasattr(rows, "copy") else rows


def seeded(model: Any, seed: int, *, keep_own: bool) -> Any:
    """Clone a model and set each ``random_state`` in it; with ``keep_own``, only unset ones."""
    if isinstance(model, type):
        raise ValueError(f"{model.__name__} is a class. Pass {model.__name__}() instead.")
    seeds = {
        name: seed
        for name, value in parameters(model).items()
        if name.rpartition("__")[2] == "random_state" and (value is None or not keep_own)
    }
    fresh = clone(model, safe=False)
    if options := getattr(last_step(model), METRIC_KWARGS, None):
        setattr(last_step(fresh), METRIC_KWARGS, options)
    return fresh.set_params(**seeds) if seeds else fresh


def _innermost(model: Pipeline) -> Iterator[Pipeline]:
    """Yield a Pipeline, then its last step if that is a Pipeline too, and so on."""
    while isinstance(model, Pipeline):
        yield model
        model = model[-1]


def last_prefix(model: Any) -> str:
    """Return the last step's prefix for ``set_params``, such as "kmeans__", or "" if bare."""
    return "".join(f"{each.steps[-1][0]}__" for each in _innermost(model))


def fit_transformers(model: Any, rows: Any) -> Any:
    """Fit all but the last step of a model, and return the transformed rows."""
    for pipeline in _innermost(model):
        while not steps_of(pipeline.steps[-1][1]):  # "passthrough" after the clusterer
            del pipeline.steps[-1]
        if len(pipeline) > 1:
            front = pipeline[:-1]
            rows = front.fit_transform(writable_copy(rows))
            pipeline.steps[:-1] = front.steps  # a Pipeline with a memory fits copies of its steps
    return rows


def fit_last(last: Any, rows: Any) -> Array:
    """Fit a clusterer, or a grid search over one, and return the rows' labels."""
    _refuse_columns(last)
    name, rows = type(last).__name__, writable_copy(rows)
    if is_precomputed(last) and rows.shape[0] != rows.shape[1]:
        raise ValueError(f"This {name} takes a square matrix, as its metric is 'precomputed'.")
    try:
        if hasattr(last, "fit_predict") and getattr(last, "compute_labels", True):
            return as_labels(last.fit_predict(rows))
        last.fit(rows)
    except INPUT_ERRORS as error:
        raise ValueError(f"{name} cannot be fitted to rows alone. {error}") from error
    if len(labels := labels_of_fit(last)):
        return labels
    if not hasattr(last, "predict"):
        raise ValueError(f"{name} is no clusterer: it gives no labels.")
    return as_labels(last.predict(rows))


def with_last_steps(front: Any, *steps: tuple[str, Any]) -> Any:
    """Replace a Pipeline's last step with ``steps``. With None for ``front``, chain just those."""
    if front is None:
        return Pipeline(list(steps)) if len(steps) > 1 else steps[0][1]
    *_, inner = _innermost(front)
    inner.steps[-1:] = [*steps[:-1], (inner.steps[-1][0], steps[-1][1])]
    return front


def nonlinear_steps(steps: list[Any]) -> Iterator[Any]:
    """Yield the fitted steps, and the parts of them, that are not known to be linear."""
    for step in steps:
        if isinstance(step, ColumnTransformer | FeatureUnion):
            parts = getattr(step, "transformers_", None) or step.transformer_list
            yield from nonlinear_steps([each for part in parts for each in steps_of(part[1])])
        elif type(step) is preprocessing.FunctionTransformer:
            yield from [] if step.func is None else [step]
        elif getattr(step, "clip", False) or not (
            type(step) in LINEAR or isinstance(step, SelectorMixin)
        ):
            yield step
