"""Fit any library's clusterer, bare or in a Pipeline, and number its clusters by size."""

import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn import cluster, mixture
from sklearn.utils.validation import validate_data

from ksil_core import models
from ksil_core.arrays import Array, Matrix, scatter_into, spaced_rows
from ksil_core.data.dataset import Dataset
from ksil_core.data.matrix import read_matrix
from ksil_core.data.prepared_models import with_renumbering
from ksil_core.data.table import check_finite
from ksil_core.distances.points import Points
from ksil_core.fitting.estimators import fit_in_steps, fits_in_steps
from ksil_core.models import can_predict
from ksil_core.ordering import ranks_by_size, renumber
from ksil_core.parallel import SERIAL, Workers
from ksil_core.scoring.model_inputs import PROBED_ROWS, rows_to_fit
from ksil_core.steps import Steps, finish

# These can be fitted to reordered rows, since `restore_order` knows all their per-row attributes.
REORDERABLE = (
    cluster.KMeans,
    cluster.MiniBatchKMeans,
    cluster.BisectingKMeans,
    cluster.AgglomerativeClustering,
    mixture.GaussianMixture,
    mixture.BayesianGaussianMixture,
)
BY_CLUSTER = ("cluster_centers_", "means_", "weights_")
UNLESS_TIED = ("covariances_", "precisions_", "precisions_cholesky_")


def fit_labels(model: Any, rows: Any, workers: Workers) -> Steps[Array]:
    """Fit a model and give its labels: in steps if it is one of ours, otherwise at one go."""
    last, seen = models.last_step(model), models.fit_transformers(model, rows)
    if last is not model:
        yield 0
    if not fits_in_steps(last):
        return models.fit_last(last, seen)
    table = read_matrix(seen)
    check_finite(table.X, table.features)
    yield from fit_in_steps(last, Points(table.X), workers)
    validate_data(last, seen, skip_check_array=True)  # notes the columns' names, as `fit` would
    return last.labels_


def fit_to(dataset: Dataset, model: Any) -> pd.Series:
    """Fit a model to a dataset, and return its labels on the input's index."""
    return dataset.align(finish(fit_labels(model, rows_to_fit(dataset, model), SERIAL)))


def restore_order(model: Any, labels: Array, order: Array) -> Array:
    """Restore the input's order in a model, and its labels, after a fit to ``X[order]``."""
    labels = scatter_into(labels, order, len(order), -1)
    if hasattr(model, "labels_"):
        model.labels_ = labels
    if hasattr(model, "children_"):
        model.children_ = np.r_[order, len(order) : 2 * len(order)][model.children_]
    return labels


def renumber_by_size(model: Any, labels: Array, X: Matrix) -> tuple[Any, Array]:
    """Return a model fitted to ``X``, and its labels, with the largest cluster as 0.

    A model whose ``predict`` would then disagree with its labels keeps its own numbers.
    """
    numbers, rows = ranks_by_size(labels), X[spaced_rows(len(labels), PROBED_ROWS)]
    renumbered = _with_order(model, np.argsort(numbers[:-1]))
    if hasattr(model, "medoid_indices_") or (hasattr(model, "predict") and not can_predict(model)):
        return model, labels  # there is no telling what it would then predict
    if hasattr(model, "predict"):
        before, after = model.predict(rows), renumbered.predict(rows)
        if not np.array_equal(after, renumber(before, numbers)):
            if not np.array_equal(after, before):
                return model, labels
            renumbered = with_renumbering(renumbered, numbers)  # it needs more than its centres
    if hasattr(model, "labels_"):
        renumbered.labels_ = numbers[labels].astype(labels.dtype)
    return renumbered, numbers[labels]


def _with_order(model: Any, order: Array) -> Any:
    changed = copy.copy(model)
    is_tied = getattr(model, "covariance_type", None) == "tied"
    for name in BY_CLUSTER if is_tied else BY_CLUSTER + UNLESS_TIED:
        if isinstance(values := vars(model).get(name), np.ndarray):
            setattr(changed, name, values[np.r_[order, len(order) : len(values)]])
    return changed
