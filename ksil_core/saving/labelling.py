"""Label new rows, and give the details: the runner-up, the margin, and why a row is unusual.

Throughout, ``values`` are the cells as `Space.read` gives them, and a row's code is the position of
its label in ``saved.all_labels``, or -1 if it cannot be placed.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix
from ksil_core.data.columns.reader import Reader
from ksil_core.data.sources import index_of
from ksil_core.distances.points import Points, column_minima
from ksil_core.saving.mismatch import new_levels
from ksil_core.saving.space import Space, is_usable
from ksil_core.saving.splits import final_labels, margins_to
from ksil_core.saving.summaries import (
    KnownWords,
    RowLength,
    Summaries,
    checked_columns,
    checked_readers,
)
from ksil_core.wording import quoted

if TYPE_CHECKING:
    from ksil_core.saving.saved import SavedClustering

ROUNDING = 1e-6  # so that a radius of 0 holds the rows that lie on the centre
Reasons = Iterator[tuple[Array, str]]  # some rows, as a mask or positions, and what holds for them


def row_codes(saved: "SavedClustering", values: Matrix) -> Array:
    """Return each row's code."""
    codes = np.full(values.shape[0], -1)
    for X, kept in saved.space.chunks(values):
        codes[kept] = saved.codes_of(X)
    return codes


def labels_of(saved: "SavedClustering", codes: Array, source: Any) -> pd.Series:
    """Turn codes into what `predict` gives, on the index of ``source``."""
    answers = pd.Series(saved.answers)
    answers = answers.convert_dtypes() if (codes < 0).any() else answers
    return pd.Series(answers.array.take(codes, allow_fill=True), index_of(source), name="cluster")


def sum_by_name(saved: "SavedClustering", values: Any) -> pd.DataFrame:
    """Add up a number or a row for each of ``all_labels``, by the cluster that `predict` gives."""
    final = set(final_labels(saved.labels, saved.splits))
    is_final = [label in final for label in saved.all_labels]
    return pd.DataFrame(values, saved.answers)[is_final].groupby(level=0, sort=False).sum()


def nearest_and_distance(X: Matrix, centers: Array) -> tuple[Array, Array]:
    """Return each row's nearest centre, and how far it is."""
    codes, squared = column_minima(Points(X).squared_to(centers))
    return codes, np.sqrt(np.maximum(squared, 0))


def details_of(saved: "SavedClustering", source: Any, values: Matrix) -> pd.DataFrame:
    """Return the table of ``predict(details=True)``."""
    codes, n_rows = row_codes(saved, values), values.shape[0]
    seconds, margins = np.full(n_rows, -1), np.full(n_rows, np.nan)
    merged = pd.factorize(pd.Series(saved.answers))[0]
    for X, kept in saved.space.chunks(values):
        missed = margins_to(X, saved.labels, saved.centers, saved.splits)
        missed[merged[:, None] == merged[codes[kept]]] = np.inf
        if np.isfinite(least := missed.min(axis=0)).all():  # or else there is only one cluster
            seconds[kept], margins[kept] = missed.argmin(axis=0), least
    odd = _why_unusual(saved, saved.summaries, source, values) if saved.summaries else ()
    reasons = _first_reasons(odd, n_rows)
    unusual = pd.notna(reasons) if saved.summaries else pd.array([None] * n_rows, "boolean")
    if len(lost := np.flatnonzero(codes < 0)):
        reasons[lost] = _first_reasons(_why_unplaced(saved.space, values[lost]), len(lost))
    table = labels_of(saved, codes, source).to_frame()
    table["runner_up"] = labels_of(saved, seconds, source).array
    return table.assign(margin=margins, unusual=unusual, reason=pd.array(reasons, "string"))


def _first_reasons(reasons: Iterable[tuple[Array, str]], n_rows: int) -> Array:
    """Give each row the first reason that holds for it, or None."""
    codes = np.zeros(n_rows, np.intp)
    texts: list[str | None] = [None]
    for rows, text in reasons:
        codes[rows] = np.where(codes[rows] == 0, len(texts), codes[rows])
        texts.append(text)
    return np.array(texts, dtype=object)[codes]


def _why_unplaced(space: Space, values: Matrix) -> Reasons:
    """Yield the reasons why rows got no label. One of them holds for each of these rows."""
    preparation = space.preparation
    columns = checked_columns(checked_readers(preparation, values), values)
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


def _why_unusual(
    saved: "SavedClustering", summaries: Summaries, source: Any, values: Matrix
) -> Reasons:
    """Yield the rows with a new level, with a value beyond the limits, or beyond the radius."""
    preparation = saved.preparation
    for reader, rows in new_levels(preparation, source, values):
        yield rows, f"{reader.column} is not among the fitted levels"
    for histogram, column in summaries.paired_with(values):
        reader, (floor, ceiling) = histogram.reader, histogram.possible
        if isinstance(reader, KnownWords):
            is_odd = (column == 0) | (column < floor)
            yield is_odd, f"most words of {reader.column} were not in the fit"
        elif histogram.usual and not saved.space.ignores_length:
            usual = " to ".join(histogram.write(end) for end in histogram.usual)
            for rows, side in ((column > ceiling, "above"), (column < floor, "below")):
                text = f"{_subject(reader)} is far {side} the usual {usual}"
                yield rows & np.isfinite(column), text
    for X, kept in saved.space.chunks(values):
        codes, distances = nearest_and_distance(X, saved.centers)
        far = np.flatnonzero(distances > np.take(summaries.radii, codes) + ROUNDING)
        if saved.affine or preparation.is_space or sparse.issparse(X):
            yield kept[far], "the row is far from its centre"
            continue
        squares = (X[far] - saved.centers[codes[far]]) ** 2
        starts = [span.start for span in preparation.spans]
        worst = np.add.reduceat(squares, starts, axis=1).argmax(axis=1)
        for at in np.unique(worst).tolist():
            yield kept[far[worst == at]], f"{preparation.columns[at]} is unusual for its cluster"


def _subject(reader: Reader) -> str:
    return "the row's length" if type(reader) is RowLength else str(reader.column)


def cluster_title(name: Any) -> str:
    """Name a cluster within a sentence."""
    return f"cluster {name}" if str(name).isdigit() else quoted(name)
