"""Express a Pipeline's transformers as a `Space`, which a saved file can hold."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import Normalizer

from ksil_core.arrays import Array, Matrix, dense, slices, spaced_rows
from ksil_core.data.dataset import Dataset
from ksil_core.data.preparation import Preparation
from ksil_core.data.prepare import prepare_no_copy
from ksil_core.data.sources import rows_of
from ksil_core.models import nonlinear_steps, preparation_of, steps_of
from ksil_core.saving.space import Affine, Space
from ksil_core.scoring.model_inputs import fitted_columns, possible_preparations
from ksil_core.scoring.model_labels import own_space
from ksil_core.wording import listing

CHECKED_ROWS, PROBES_AT_ONCE = 5_000, 500  # which bound the time and the memory
MOST_WEIGHTS = 10_000_000  # the file is then about 200 MB
SAME = 1e-4  # of a column's largest value, which leaves room for steps that work in float32


def space_of_model(model: Any, source: Any, dataset: Dataset) -> Space:
    """Return the space of a model that prepares its own rows, checked on the dataset's."""
    *steps, last = steps_of(model)
    spherical = bool(getattr(last, "spherical", False))
    if not steps and preparation_of(last):
        return Space(last.preparation_, spherical=spherical)
    own, linear, normalizes = _split(steps)
    if others := list(nonlinear_steps(linear)):
        raise _not_linear(others)
    seen = own_space(model, source, dataset)
    if seen is None:
        raise ValueError("This model cannot be saved: it was fitted to other columns than these.")
    few = spaced_rows(len(dataset.positions), CHECKED_ROWS)
    rows, target = rows_of(source, dataset.positions[few]), seen.X[few]
    own = preparation_of(model) or own
    bases = [own] if own else _bases(model, dataset)
    for space in _candidates(bases, linear, normalizes, rows, target):
        X, kept = space.place(rows)
        if len(kept) and _are_same(X, target[kept]):
            return replace(space, spherical=spherical or space.spherical)
    raise _not_linear(steps)


def _not_linear(steps: list[Any]) -> ValueError:
    names = [type(step).__name__ + "(clip=True)" * getattr(step, "clip", False) for step in steps]
    return ValueError(
        f"This pipeline cannot be saved: what {listing(names)} do to the rows is not known to be "
        "a preparation followed by a linear map, which is all that the file can hold. Use "
        "Preparer, scalers and PCA, or keep the pipeline itself with joblib.dump."
    )


def _split(steps: list[Any]) -> tuple[Preparation | None, list[Any], bool]:
    """Split steps into a leading `Preparer`'s preparation, the rest, and a final `Normalizer`."""
    own = preparation_of(steps[0]) if steps else None
    steps = steps[1:] if own else steps
    spherical = bool(steps) and isinstance(steps[-1], Normalizer) and steps[-1].norm == "l2"
    return own, steps[:-1] if spherical else steps, spherical


def _candidates(
    bases: list[Preparation], steps: list[Any], spherical: bool, rows: Any, target: Matrix
) -> Iterator[Space]:
    """Yield each preparation with the linear map that may take its rows to ``target``."""
    for base in bases:
        # A step may refuse made-up rows, and the rows may not suit this base.
        with suppress(ValueError, TypeError, KeyError):
            X = Space(base).place(rows)[0]
            yield Space(base, _probed(partial(_through, steps), X) if steps else None, spherical)
    for base in bases:
        X, kept = Space(base).place(rows)
        if not sparse.issparse(X) and len(X) > 2 * (X.shape[1] + 1):
            yield Space(base, _regressed(X, target[kept]))


def _bases(model: Any, dataset: Dataset) -> list[Preparation]:
    """List the preparations whose rows a pipeline may have been fitted to."""
    bases, source = possible_preparations(model, dataset), dataset.source
    if isinstance(source, pd.DataFrame):
        columns = fitted_columns(model) or list(source.select_dtypes(["number", "bool"]))
        with suppress(ValueError):  # some of these cannot be features
            if columns != dataset.columns:
                bases.append(prepare_no_copy(source, columns, "none", dataset.missing).preparation)
    return bases


def _through(steps: list[Any], X: Any) -> Matrix:
    if (names := getattr(steps[0], "feature_names_in_", None)) is not None:
        X = pd.DataFrame(dense(X), columns=names)
    X = X.copy()  # a step may work in place
    with warnings.catch_warnings(action="ignore"):  # about rows that the user never gave
        for step in steps:
            X = step.transform(X)
    return X if sparse.issparse(X) else np.asarray(X, dtype=np.float64)


def _probed(transform: Callable[[Matrix], Matrix], X: Matrix) -> Affine:
    """Find a linear map by moving one column at a time, so that it holds for any new row too."""
    width, is_sparse = X.shape[1], sparse.issparse(X)
    origin = np.zeros(width) if is_sparse else X.mean(axis=0, dtype=np.float64)
    strides = np.ones(width) if is_sparse else np.ptp(X, axis=0).astype(np.float64)
    strides[strides == 0] = 1
    moves = sparse.diags_array(strides, format="csr")
    start = dense(transform(sparse.csr_array((1, width)) if is_sparse else origin[None]))[0]
    pieces = []
    for span in slices(width, PROBES_AT_ONCE):
        moved = transform(moves[span] if is_sparse else moves[span].toarray() + origin)
        pieces.append(sparse.csr_array(dense(moved) - start if start.any() else moved))
    weights = sparse.diags_array(1 / strides) @ sparse.vstack(pieces, format="csr")
    offset = start - origin @ weights
    if len(start) == width and weights.count_nonzero() == np.count_nonzero(weights.diagonal()):
        return Affine(weights.diagonal(), offset)
    if width * len(start) > MOST_WEIGHTS:
        raise ValueError("The map is too large for a file.")
    return Affine(weights.toarray(), offset)


def _regressed(X: Array, target: Matrix) -> Affine:
    """Find the map by least squares, for steps that refuse made-up rows, as an encoder does."""
    target, middle, spread = dense(target), X.mean(axis=0), X.std(axis=0)
    spread[spread == 0] = 1
    solved = np.linalg.lstsq((X - middle) / spread, target - target.mean(axis=0), rcond=1e-10)[0]
    weights = solved / spread[:, None]
    return Affine(weights, target.mean(axis=0) - middle @ weights)


def _are_same(X: Matrix, target: Matrix) -> bool:
    if X.shape != target.shape:
        return False
    errors, sizes = (np.ravel(dense(abs(each).max(axis=0))) for each in (X - target, target))
    return bool((errors <= SAME * sizes + 1e-9 * sizes.max()).all())
