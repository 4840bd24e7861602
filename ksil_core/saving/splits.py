"""Clusters that were split: a row goes to its nearest centre, and then to the nearest part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ksil_core.arrays import Array, Matrix
from ksil_core.distances.points import Points


@dataclass(frozen=True, eq=False)
class Split:
    """The rows that have come to any label in ``of`` go on to the nearest of ``centers``.

    Attributes
    ----------
    of : tuple of int or str
        The cluster that is split: one label, or those of a merge. Each is a centre's, or that of a
        part of an earlier split, and no row ends with it.
    labels : tuple of int or str
        The label of each part, which no other centre or part has.
    centers : ndarray of shape (parts, features)
        In the space of the clustering's own centres.
    """

    of: tuple[Any, ...]
    labels: tuple[Any, ...]
    centers: Array


def all_labels(labels: Sequence[Any], splits: Sequence[Split]) -> list[Any]:
    """List the centres' labels and then the parts'. A row's code is a position in this list."""
    return [*labels, *(label for split in splits for label in split.labels)]


def final_labels(labels: Sequence[Any], splits: Sequence[Split]) -> list[Any]:
    """List the labels that a row can end with, or say why the splits do not follow from them."""
    final, taken = list(labels), set(labels)
    for split in splits:
        if not split.of or not set(split.of) <= set(final):
            raise ValueError(f"A split must be of clusters that are there; got {list(split.of)}.")
        if len(set(split.labels) - taken) < max(len(split.labels), 1):
            raise ValueError(f"A split's parts need labels of their own; got {list(split.labels)}.")
        final = [*(label for label in final if label not in split.of), *split.labels]
        taken |= set(split.labels)
    return final


def margins_to(X: Matrix, labels: Sequence[Any], centers: Array, splits: Sequence[Split]) -> Array:
    """Return each row's margin over each of `all_labels`: 0 for its own, and at most 1.

    Among one set of centres it is 1 - a / b, for the distances to the nearest and to the one in
    question. A part has the largest margin on the path to it, and a label that was split infinity.
    """
    points, place = Points(X), all_labels(labels, splits).index
    margins = _margins(points, centers)
    for split in splits:
        of = list(map(place, split.of))
        parts = np.maximum(margins[of].min(axis=0), _margins(points, split.centers))
        margins[of] = np.inf
        margins = np.vstack([margins, parts])
    return margins


def _margins(points: Points, centers: Array) -> Array:
    distances = np.sqrt(np.maximum(points.squared_to(centers), 0))
    return (distances - distances.min(axis=0)) / np.maximum(distances, np.finfo(float).tiny)
