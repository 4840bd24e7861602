"""Estimate every row's silhouette in linear time, from a few members of each cluster."""

from dataclasses import dataclass

import numpy as np

from ksil_core.arrays import Array, Matrix, members, slices, spread_rows
from ksil_core.parallel import SERIAL, Workers
from ksil_core.progress import Report, silent
from ksil_core.scoring.exact import Space
from ksil_core.scoring.points import Points, distances, extend, flip, product
from ksil_core.scoring.references import Strata, draw, lottery, stratify
from ksil_core.scoring.values import RowScores, cluster_means, from_sums, joined

TASK_ROWS = 16_384
TASK_VALUES = 2**21
TILE_ROWS = 768
THREADED_ROWS = 30_000
REPLICATES = 6
PROBE_ROWS = 128  # rows of each cluster on which the replicates are compared
STUDENT_95 = 2.57  # for five degrees of freedom


@dataclass(frozen=True, eq=False)
class _Sample:
    """What a task needs to know of the clusters."""

    sizes: Array
    body_sizes: Array
    whole: list[Array]
    drawn: list[Array]
    weights: list[Array]
    centers: Array
    spreads: Array


def _sample(strata: Strata, sizes: Array, tickets: Array) -> _Sample:
    drawn = draw(strata, tickets)
    weights = [1 / strata.chance[rows] / (1 / strata.chance[rows]).sum() for rows in drawn]
    body_sizes = np.array([len(body) for body in strata.bodies])
    return _Sample(sizes, body_sizes, strata.whole, drawn, weights, strata.centers, strata.spreads)


class Estimator:
    """Sampled silhouettes of one data matrix, for any labels."""

    def __init__(self, space: Space, seed: int) -> None:
        self.space = space
        self.tickets = lottery(space, seed)

    def scores(
        self, codes: Array, sizes: Array, workers: Workers = SERIAL, report: Report = silent
    ) -> RowScores:
        """Estimate every row's scores."""
        return self._scores(stratify(self.space, codes, sizes), codes, sizes, workers, report)

    def scores_with_margins(
        self, codes: Array, sizes: Array, workers: Workers = SERIAL, report: Report = silent
    ) -> tuple[RowScores, float, float]:
        """Also give 95% margins for micro and macro, from how much other draws disagree."""
        strata = stratify(self.space, codes, sizes)
        groups = members(codes, len(sizes))
        probe = np.concatenate([rows[spread_rows(len(rows), PROBE_ROWS)] for rows in groups])
        means = []
        for shift in np.arange(REPLICATES) / REPLICATES:
            sample = _sample(strata, sizes, (self.tickets + shift) % 1)
            values = _score_rows(self.space, sample, (probe, codes[probe])).values
            means.append(cluster_means(values, codes[probe], len(sizes)))
        micro = np.std(np.average(means, axis=1, weights=sizes), ddof=1)
        macro = np.std(np.mean(means, axis=1), ddof=1)
        scores = self._scores(strata, codes, sizes, workers, report)
        return scores, float(STUDENT_95 * micro), float(STUDENT_95 * macro)

    def _scores(
        self, strata: Strata, codes: Array, sizes: Array, workers: Workers, report: Report
    ) -> RowScores:
        width = len(sizes) + (0 if _is_sparse(self.space) else self.space.n_features)
        step = int(np.clip(TASK_VALUES // width, 512, TASK_ROWS))
        tasks = [(span, codes[span]) for span in slices(len(codes), step)]
        shared = (self.space, _sample(strata, sizes, self.tickets))
        small = len(codes) < THREADED_ROWS
        return joined(list(workers.map(_score_rows, shared, tasks, small=small, report=report)))


def _is_sparse(space: Space) -> bool:
    return not isinstance(space.X, np.ndarray)


def _score_rows(space: Space, sample: _Sample, task: tuple[slice | Array, Array]) -> RowScores:
    rows, codes = space.X[task[0]], task[1]
    sums = np.zeros((len(sample.sizes), len(codes)))
    for cluster, whole in enumerate(sample.whole):
        if len(whole):
            sums[cluster] = _weighted_distances(space, rows, whole, np.ones(len(whole)))
    if isinstance(space, Points):
        sums += _body_sums(space, sample, rows, codes, sums)
    else:
        for cluster in np.flatnonzero(sample.body_sizes).tolist():
            weights = sample.weights[cluster] * sample.body_sizes[cluster]
            sums[cluster] += _weighted_distances(space, rows, sample.drawn[cluster], weights)
    return from_sums(sums, codes, sample.sizes)


def _weighted_distances(space: Space, rows: Matrix, references: Array, weights: Array) -> Array:
    others = space.X[references]
    spans = slices(rows.shape[0], TILE_ROWS // 2)
    if not isinstance(space, Points):
        return np.concatenate([space.between(rows[span], others) @ weights for span in spans])
    origin = space.origin_near(others)
    right, left = flip(extend(others, origin)), extend(rows, origin)
    return np.concatenate([distances(left[span], right) @ weights for span in spans])


def _body_sums(points: Points, sample: _Sample, rows: Matrix, codes: Array, known: Array) -> Array:
    """Estimate the sums to the bodies, skipping clusters that cannot be a row's neighbour."""
    squared = Points(rows).squared_to(sample.centers)
    # A mean distance lies between the distance to the centre and the root-mean-square distance.
    least, most = np.sqrt(squared), np.sqrt(squared + sample.spreads[:, None])
    counts, own = sample.body_sizes[:, None], (codes, np.arange(len(codes)))
    ceilings = (known + counts * most) / sample.sizes[:, None]
    ceilings[own] = np.inf
    needed = (known + counts * least) / sample.sizes[:, None] <= ceilings.min(axis=0)
    needed[own] = True
    for cluster in np.flatnonzero((sample.body_sizes > 0) & (sample.spreads > 0)).tolist():
        chosen = np.flatnonzero(needed[cluster])
        if len(chosen):
            ratio = _mean_over_rms(points, sample, cluster, rows[chosen])
            most[cluster, chosen] = np.maximum(
                most[cluster, chosen] * ratio, least[cluster, chosen]
            )
    return counts * most


def _mean_over_rms(points: Points, sample: _Sample, cluster: int, rows: Matrix) -> Array:
    """Give the mean over the root-mean-square distance, a ratio that samples estimate well."""
    origin = points.origin if points.is_sparse else sample.centers[cluster]
    unit = float(np.sqrt(sample.spreads[cluster]))
    # About the cluster's centre float32 errs far less than the sample does, at twice the speed.
    dtype = np.float64 if points.is_sparse else np.float32
    weights = sample.weights[cluster].astype(dtype)
    with np.errstate(all="ignore"):
        right = flip(extend(points.X[sample.drawn[cluster]], origin, dtype, unit))
        left = extend(rows, origin, dtype, unit)
        spans = slices(left.shape[0], TILE_ROWS)
        mean = np.concatenate([distances(left[span], right) @ weights for span in spans])
        ratio = mean / np.sqrt(product(left, (weights @ right)[None])[:, 0])
    return np.fmin(ratio, 1)  # a row too far away for float32 sees the cluster as one point
