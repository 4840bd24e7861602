"""Say why a row is unlike any that was fitted, or why it has no cluster."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array, Matrix
from ksil_core.data.columns.reader import Reader
from ksil_core.saving.measures import KnownWords, Length, measures, watched, written
from ksil_core.saving.space import Space, is_usable
from ksil_core.saving.summaries import Summaries, nearest_and_distance

ROUNDING = 1e-6
Reasons = Iterator[tuple[Array, str]]  # some rows, as a mask or positions, and what holds for them


def first_reasons(reasons: Iterable[tuple[Array, str]], n_rows: int) -> Array:
    """Give each row the first reason that holds for it, or None."""
    codes = np.zeros(n_rows, np.intp)
    texts: list[str | None] = [None]
    for rows, text in reasons:
        codes[rows] = np.where(codes[rows] == 0, len(texts), codes[rows])
        texts.append(text)
    return np.array(texts, dtype=object)[codes]


def why_unplaced(space: Space, values: Matrix) -> Reasons:
    """Go through what keeps rows from being placed. Each of these rows has something."""
    preparation = space.preparation
    columns = measures(watched(preparation, values), values)
    for reader, column in columns:
        if isinstance(reader, KnownWords):
            yield column == 0, f"no word of {reader.column} was in the fit"
        yield np.isinf(column), f"{_subject(reader)} cannot be read"
    if preparation.fills is None:
        for reader, column in columns:
            yield np.isnan(column), f"{_subject(reader)} is missing"
    filled = preparation.filled(values)
    if not sparse.issparse(filled):
        yield np.isnan(filled).any(axis=1), "most of the row is missing"
    for at, scale in enumerate(preparation.scaling.columns):
        if scale.curve == "log":
            yield filled[:, at] <= 0, f"{preparation.column_of(at)} has no logarithm"
    yield ~is_usable(filled) | (not space.spherical), "a value is too large"
    yield np.arange(values.shape[0]), "the row has no direction"


def odd_values(space: Space, summaries: Summaries, values: Matrix) -> Reasons:
    """Go through the values that are unlike any that were fitted."""
    for histogram, column in summaries.beside(values):
        reader, (floor, ceiling) = histogram.reader, histogram.limits or (-np.inf, np.inf)
        if isinstance(reader, KnownWords):
            is_odd = (column == 0) | (column < floor)
            yield is_odd, f"most words of {reader.column} were not in the fit"
        elif histogram.usual and not space.ignores_length:
            usual = " to ".join(written(reader, end) for end in histogram.usual)
            for rows, side in ((column > ceiling, "above"), (column < floor, "below")):
                text = f"{_subject(reader)} is far {side} the usual {usual}"
                yield rows & np.isfinite(column), text


def far_rows(space: Space, summaries: Summaries, centers: Array, X: Matrix, kept: Array) -> Reasons:
    """Go through the rows beyond their centre's reach, by the column that takes them furthest."""
    codes, distances = nearest_and_distance(X, centers)
    far = np.flatnonzero(distances > np.take(summaries.reaches, codes) + ROUNDING)
    preparation = space.preparation
    if space.affine or preparation.is_space or sparse.issparse(X):
        yield kept[far], "the row is far from its centre"
        return
    starts = [span.start for span in preparation.spans]
    worst = np.add.reduceat((X[far] - centers[codes[far]]) ** 2, starts, axis=1).argmax(axis=1)
    for at in np.unique(worst).tolist():
        yield kept[far[worst == at]], f"{preparation.columns[at]} is unusual for its cluster"


def _subject(reader: Reader) -> str:
    return "the row's length" if type(reader) is Length else str(reader.column)
