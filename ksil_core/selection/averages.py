"""Micro and macro silhouettes of several labelings, from one pass over the rows' distances."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.labels import Labeling
from ksil_core.data.matrix import GivenMatrix
from ksil_core.data.table import check_finite
from ksil_core.distances import metrics
from ksil_core.distances.exact import Space, exact_sums
from ksil_core.distances.points import Points
from ksil_core.distances.values import RowScores, cluster_means, from_sums
from ksil_core.limits import MAX_CLUSTERS, MAX_ROWS_TIMES_CLUSTERS
from ksil_core.parallel import SERIAL, Workers
from ksil_core.scoring.silhouette import Method, report_of
from ksil_core.steps import Steps, in_turn, phase

PASS_VALUES = MAX_ROWS_TIMES_CLUSTERS // 8  # more sums than this take several passes, for memory


class Averages(NamedTuple):
    """A labeling's two mean silhouettes over its clustered rows, or why it has none."""

    micro: float = np.nan
    macro: float = np.nan
    is_estimate: bool = False
    problem: str = ""


def averages_of(scores: RowScores, codes: Array) -> Averages:
    """Average the rows' silhouettes, over the rows and over the clusters."""
    means = cluster_means(scores.values, codes, codes.max() + 1)
    return Averages(float(scores.values.mean()), float(means.mean()))


def exact_averages(
    space: Space, labelings: Sequence[Array], workers: Workers = SERIAL
) -> Steps[list[Averages]]:
    """Score labelings of the same rows. Noise, coded -1, is summed as a cluster and ignored."""
    with_noise = [np.where(codes < 0, codes.max() + 1, codes) for codes in labelings]
    counts, half = [int(codes.max()) + 1 for codes in with_noise], len(labelings) // 2
    if half and sum(counts) * space.X.shape[0] > PASS_VALUES:
        halves = [exact_averages(space, e, workers) for e in (labelings[:half], labelings[half:])]
        first, second = yield from in_turn(halves)
        return first + second
    tables = (yield from exact_sums(space, with_noise, counts, workers)) if labelings else []
    found = []
    for sums, codes in zip(tables, labelings, strict=True):
        kept = codes[codes >= 0]
        sizes = np.bincount(kept)
        scores = from_sums(sums[: len(sizes)].compress(codes >= 0, axis=1), kept, sizes)
        found.append(averages_of(scores, kept))
        yield 1
    return found


def score_all(
    table: GivenMatrix,
    labelings: Mapping[Any, Labeling],
    method: Method,
    workers: Workers,
    found: dict[Any, Averages],
) -> Steps[None]:
    """Put in ``found``, by name, what `silhouette` would give for each labeling."""
    sharing = {
        name: labeling
        for name, labeling in labelings.items()
        if method.approximation_for(labeling.sizes, table.X) is False
        and len(labeling.names) < MAX_CLUSTERS
    }
    # A closed form needs no pass, and a fitted metric depends on which rows are noise.
    if method.metric not in (*metrics.CLOSED_FORMS, *metrics.FITTED) and table.weights is None:
        with suppress(ValueError):  # the metric may be undefined for rows that only some keep
            steps = _in_one_pass(table, sharing, method, workers)
            found |= yield from phase(steps, 0, len(labelings), len(sharing))
    for at, (name, labeling) in enumerate(labelings.items()):
        if name in found:
            continue
        try:
            scoring = report_of(table, labeling, method, workers)
            report = yield from phase(scoring, at, len(labelings))
            found[name] = Averages(report.micro, report.macro, report.is_estimate)
        except ValueError as error:
            found[name] = Averages(problem=str(error))


def _in_one_pass(
    table: GivenMatrix, labelings: Mapping[Any, Labeling], method: Method, workers: Workers
) -> Steps[dict[Any, Averages]]:
    """Score all the labelings, or none if they share so few rows that a pass for each is less."""
    codes = [labeling.codes[table.positions] for labeling in labelings.values()]
    rows = np.flatnonzero(np.any([own >= 0 for own in codes], axis=0))
    if len(rows) ** 2 >= sum(len(labeling.kept) ** 2 for labeling in labelings.values()):
        return {}
    X = table.X if len(rows) == table.X.shape[0] else table.X[rows]
    check_finite(X, range(X.shape[1]), allow_missing=method.metric == "nan_euclidean")
    found = yield from exact_averages(method.space(Points(X)), [e[rows] for e in codes], workers)
    return dict(zip(labelings, found, strict=True))
