"""Micro and macro of several labelings of one table, from as few passes as will do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ksil_core.data.labels import Labeling
from ksil_core.data.matrix import GivenMatrix
from ksil_core.data.table import check_finite
from ksil_core.distances import metrics
from ksil_core.distances.exact import exact_sums
from ksil_core.distances.points import Points
from ksil_core.distances.values import cluster_means, from_sums
from ksil_core.limits import MAX_CLUSTERS
from ksil_core.parallel import Workers
from ksil_core.scoring.silhouette import Method, scoring
from ksil_core.selection.trial import PASS_VALUES
from ksil_core.steps import Steps, part


@dataclass(frozen=True)
class Averages:
    """A labeling's two averages over its clustered rows, or why it has none."""

    micro: float = np.nan
    macro: float = np.nan
    is_estimate: bool = False
    problem: str = ""


def averaging(
    table: GivenMatrix,
    labelings: Mapping[Any, Labeling],
    method: Method,
    workers: Workers,
    found: dict[Any, Averages],
) -> Steps[None]:
    """Put in ``found`` what `silhouette` would give for each labeling, as each pass ends."""
    done, total = 0, len(labelings)
    for names in _passes(table, labelings, method):
        sharing = _together(table, [labelings[name] for name in names], method, workers)
        try:
            shared = yield from part(sharing, done, total, len(names))
        except ValueError:  # the metric may be undefined only for rows that some of them leave out
            shared = []
        if shared:
            found.update(zip(names, shared, strict=True))
        else:
            for at, name in enumerate(names, done):
                alone = _alone(table, labelings[name], method, workers)
                found[name] = yield from part(alone, at, total)
        done += len(names)


def _passes(
    table: GivenMatrix, labelings: Mapping[Any, Labeling], method: Method
) -> Iterator[list[Any]]:
    """Group the labelings that are scored exactly, as many at a time as memory allows."""
    # A closed form needs no pass, and a fitted metric differs with the rows that are noise.
    by_pairs = (
        method.metric not in (*metrics.CLOSED_FORMS, *metrics.FITTED) and table.weights is None
    )
    group: list[Any] = []
    lines, n_rows = 0, table.X.shape[0]
    for name, labeling in labelings.items():
        count = len(labeling.names) + 1
        exact = method.approximation_for(labeling.sizes, table.X) is False
        if not (by_pairs and exact) or count > MAX_CLUSTERS:
            yield [name]
            continue
        if group and (lines + count) * n_rows > PASS_VALUES:
            yield group
            group, lines = [], 0
        group.append(name)
        lines += count
    if group:
        yield group


def _alone(
    table: GivenMatrix, labeling: Labeling, method: Method, workers: Workers
) -> Steps[Averages]:
    try:
        report = yield from scoring(table, labeling, method, workers)
    except ValueError as error:
        return Averages(problem=str(error))
    return Averages(report.micro, report.macro, report.is_estimate)


def _together(
    table: GivenMatrix, given: list[Labeling], method: Method, workers: Workers
) -> Steps[list[Averages]]:
    """Sum the distances once, with each labeling's noise as one more cluster that is ignored."""
    labelings = [labeling.codes[table.positions] for labeling in given]
    rows = np.flatnonzero(np.any([own >= 0 for own in labelings], axis=0))
    if len(rows) ** 2 >= sum(len(labeling.kept) ** 2 for labeling in given):
        return []  # they are better scored apart: there is just one, or each keeps a few other rows
    X = table.X if len(rows) == table.X.shape[0] else table.X[rows]
    labelings = [own[rows] for own in labelings]
    check_finite(X, range(X.shape[1]), allow_missing=method.metric == "nan_euclidean")
    space = method.space(Points(X))
    whole = [np.where(codes < 0, codes.max() + 1, codes) for codes in labelings]
    summing = exact_sums(space, whole, [int(codes.max()) + 1 for codes in whole], workers)
    tables, found = (yield from summing), []
    for sums, codes in zip(tables, labelings, strict=True):
        kept = codes[codes >= 0]
        sizes = np.bincount(kept)
        values = from_sums(sums[: len(sizes)].compress(codes >= 0, axis=1), kept, sizes).values
        macro = cluster_means(values, kept, len(sizes)).mean()
        found.append(Averages(float(values.mean()), float(macro)))
        yield 1
    return found
