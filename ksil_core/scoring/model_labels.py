"""Find the labels that a fitted model gives a table, and the features that it clustered.

Its ``labels_`` are used if it was fitted to these rows in this order. Otherwise its predictions
are, if the rows are on the scale of its training data. Otherwise an error is raised.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from ksil_core import models
from ksil_core.arrays import Array, Matrix, spaced_rows
from ksil_core.data.dataset import Dataset
from ksil_core.data.matrix import GivenMatrix, read_matrix
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.models import labels_of_fit, last_step, prepares_rows
from ksil_core.scoring.model_inputs import PROBED_ROWS, possible_inputs
from ksil_core.scoring.ties import LEAST_ROWS

NEIGHBOUR_ROWS = 5_000  # nearest neighbours are sought among this many rows, to bound the time
# Limits on `_misfit`. Below the first, the rows are on the very scale of the fit, so predictions
# must match its labels. Above the second, they are on another scale, and predictions mean nothing.
SAME_SPACE, SIMILAR_SPACE = 0.02, 0.25
DEVIATIONS = 3  # standard deviations, past which an agreement is not chance


@dataclass(frozen=True, eq=False)
class _Trial:
    """One possible input after a model's transformers, and how well it suits the clusterer."""

    seen: GivenMatrix  # the input of the model's last step
    predictions: Array | None
    misfit: float  # NaN if the model has no centres to tell by


def own_space(model: Any, table: Any, dataset: Dataset) -> GivenMatrix | None:
    """Return a dataset's rows after a model's own transformers, or None if it has none."""
    trial = _best_trial(model, table, dataset) if prepares_rows(model) else None
    if trial is None:
        return None
    return read_matrix(dataset).with_values(trial.seen.X, trial.seen.features)


def last_step_input(model: Any, table: Any, dataset: Dataset) -> Matrix:
    """Return the input of a model's last step, or raise an error if it cannot be recovered."""
    trial = _best_trial(model, table, dataset)
    if trial is None or trial.misfit > SIMILAR_SPACE:
        raise ValueError(cannot_refit_text(model))
    return trial.seen.X


def cannot_refit_text(model: Any) -> str:
    """Write the error for a model that was fitted to differently prepared rows."""
    return (
        f"The {type(last_step(model)).__name__} was fitted to other columns or on another scale, "
        "so it cannot be refitted here. Pass the rows as they were fitted, or a Pipeline."
    )


def labels_of_model(model: Any, table: Any, dataset: Dataset) -> tuple[pd.Series, bool]:
    """Return labels on the input's index, and whether they are predictions, not ``labels_``."""
    if models.is_unfitted(model):
        raise NotFittedError(f"This {type(last_step(model)).__name__} is not fitted yet.")
    own, trial = labels_of_fit(model), _best_trial(model, table, dataset)
    whole = len(own) == len(dataset.input_index)
    kept = own[dataset.positions] if whole else own
    predictions = None if trial is None or trial.misfit > SIMILAR_SPACE else trial.predictions
    same_length = len(kept) == len(dataset.positions)
    if same_length and _are_of_these_rows(kept, trial, dataset):
        labels = pd.Series(own, dataset.input_index) if whole else dataset.align(own)
        return labels, False
    if predictions is not None:
        return dataset.align(predictions), True
    raise ValueError(_why_not(last_step(model), own, same_length, trial is not None))


def _are_of_these_rows(labels: Array, trial: _Trial | None, dataset: Dataset) -> bool:
    """Tell whether a fit's labels belong to these rows, in this order."""
    if trial is not None and trial.predictions is not None:
        if np.mean(trial.predictions == labels) > 0.99:  # a fit's last step can move a few rows
            return True
        if trial.misfit <= SAME_SPACE:
            return False
    spaces = [dataset.X, *([] if trial is None or trial.seen.X is dataset.X else [trial.seen.X])]
    agreement = max(_agreement(X, labels) for X in spaces)
    index = dataset.index
    if agreement > 0 and index.dtype.kind == "i" and not index.is_monotonic_increasing:
        # A table sorted after the fit can still agree in part, but its index tells the old order.
        unsorted = labels[np.argsort(np.argsort(index))]
        return max(_agreement(X, unsorted) for X in spaces) < agreement + 0.1
    return agreement > 0


def _agreement(X: Matrix, labels: Array) -> float:
    """Say how often nearest neighbours share a label: 1 for always, 0 for within chance."""
    rows = spaced_rows(len(labels), NEIGHBOUR_ROWS)
    codes = pd.factorize(labels[rows])[0]
    rows = rows[(np.bincount(codes)[codes] >= LEAST_ROWS) & (labels[rows] != -1)]
    X, codes = X[rows], pd.factorize(labels[rows])[0]
    if len(rows) == 0 or codes.max() == 0:
        return 1.0
    probes = spaced_rows(len(rows), PROBED_ROWS)
    chance = np.mean(np.bincount(codes)[codes]) / len(rows)
    shares = []
    for space in [X] if sparse.issparse(X) else [X, scale(X - X.mean(axis=0))]:
        pairs = NearestNeighbors(n_neighbors=2).fit(space).kneighbors(space[probes], None, False)
        others = np.where(pairs[:, 0] == probes, pairs[:, 1], pairs[:, 0])
        shares.append(np.mean(codes[others] == codes[probes]))
    agreement = (max(shares) - chance) / (1 - chance)
    # Neighbours come in mutual pairs, which halves the number of independent observations.
    by_chance = DEVIATIONS * np.sqrt(2 * chance / (1 - chance) / len(probes))
    # The cap lets a table of a few rows pass, where that margin would be out of reach.
    return float(agreement) if agreement > min(by_chance, 0.6) else 0.0


def _best_trial(model: Any, table: Any, dataset: Dataset) -> _Trial | None:
    """Try each possible input, and keep the one whose clusters lie nearest the model's centres."""
    trials = []
    for rows in possible_inputs(model, table, dataset):
        with suppress(ValueError):  # it has other columns or, like t-SNE, cannot transform
            trials.append(_try_input(model, rows))
    return min(trials, key=lambda trial: trial.misfit, default=None)


def _try_input(model: Any, rows: Any) -> _Trial:
    if models.is_pipeline(model) and (preparation := models.preparation_of(model)):
        rows = preparation.transform(rows)  # as `with_preparation` does before the first step
    last, rows = last_step(model), models.to_last_step(model, rows)
    if preparation := models.preparation_of(last):
        rows = preparation.transform(rows)
    seen = read_matrix(rows)
    if models.is_precomputed(last):
        return _Trial(seen, None, np.nan)
    centers, width = models.centers_of(last), seen.X.shape[1]
    if width != getattr(last, "n_features_in_", width if centers is None else centers.shape[-1]):
        raise ValueError("The model was fitted to another number of columns.")
    predictions = models.predict_labels(last, rows) if models.can_predict(last) else None
    return _Trial(seen, predictions, _misfit(last, centers, seen.X, predictions))


def _misfit(last: Any, centers: Array | None, X: Matrix, predictions: Array | None) -> float:
    """Return the squared distance of the clusters' means from the centres, over X's variance."""
    if centers is None or len(centers) == 0:
        return np.nan
    X = unit_rows(X) if getattr(last, "spherical", False) else X
    if predictions is None or hasattr(last, "subcluster_centers_"):  # which are not its clusters
        predictions = Points(X).nearest(centers)
    placed = np.flatnonzero(predictions >= 0)
    points, codes = Points(X[placed]), predictions[placed]
    shares = np.bincount(codes, minlength=len(centers)) / len(placed)
    means, variance = points.means(codes, len(centers)), points.variances.sum() or 1
    means = np.where(shares[:, None] > 0, means, centers)
    misfit = shares @ ((means - centers) ** 2).sum(axis=1) / variance
    if models.has_rows_as_centers(last):  # a row lies about as far from the mean as the others do
        misfit -= 1 - shares @ ((means - shares @ means) ** 2).sum(axis=1) / variance
    # The means of a few rows differ from the centres by chance alone.
    return float(misfit - len(centers) / len(placed) / 2)


def _why_not(model: Any, own: Array, same_length: bool, can_read: bool) -> str:
    name, causes = type(model).__name__, []
    if same_length:
        causes.append(
            f"The labels of this {name} do not belong to these rows: neighbouring rows do not "
            "share them. Was the table shuffled, sorted or changed after the fit?"
        )
    elif len(own):
        causes.append(f"This {name} was fitted to {len(own):,} other rows.")
    if not hasattr(model, "predict"):
        causes.append(f"{name} cannot predict.")
    elif not models.can_predict(model):
        causes.append(f"This {name} cannot label other rows.")
    elif can_read:
        far = f"The rows lie far from the {name}'s centres"
        causes.append(f"{far}, so it was fitted on another scale.")
    else:
        causes.append(f"The {name} was fitted to other columns, so it cannot predict these rows.")
    remedy = "Pass the rows as they were fitted, a Pipeline, or the labels themselves."
    return " ".join([*causes, remedy])
