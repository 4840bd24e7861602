"""Estimate every row's silhouette in linear time, from a few members of each cluster."""

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array, Matrix, members, slices, spaced_rows
from ksil_core.distances.exact import Space
from ksil_core.distances.points import Points, extend, flip, product
from ksil_core.distances.references import Strata, random_keys, stratify
from ksil_core.distances.values import RowScores, cluster_means, concat_scores, from_sums
from ksil_core.parallel import SERIAL, Workers
from ksil_core.steps import Steps, phase, silent

TASK_ROWS = 16_384
TASK_VALUES = 2**21
TILE_ROWS = 768
THREADED_ROWS = 30_000
REPLICATES = 6
PROBE_ROWS = 128  # rows of each cluster on which the replicates are compared
STUDENT_95 = 2.57  # Student's t quantile, for REPLICATES - 1 degrees of freedom
POOLED_BIAS = REPLICATES**-0.5  # the most of one draw's bias that remains in the pooled sums


class _Sample:
    """One draw of reference rows from `Strata.bodies`: those whose key is under their chance."""

    def __init__(self, strata: Strata, sizes: Array, keys: Array) -> None:
        self.whole, self.centers, self.spreads = strata.whole, strata.centers, strata.spreads
        self.sizes, self.body_sizes = sizes, np.array([len(body) for body in strata.bodies])
        self.drawn, self.weights = [], []
        for body in strata.bodies:
            odds = keys[body] / strata.chance[body]
            rows = body[odds <= max(1, odds.min(initial=np.inf))]
            self.drawn.append(rows)
            self.weights.append(1 / strata.chance[rows] / (1 / strata.chance[rows]).sum())


class SampledScores:
    """Sampled silhouettes of one data matrix, for any labels."""

    def __init__(self, space: Space, seed: int) -> None:
        self.space = space
        self.keys = random_keys(space, seed)
        self.nbytes = self.keys.nbytes

    def scores(self, codes: Array, sizes: Array, workers: Workers = SERIAL) -> Steps[RowScores]:
        """Estimate every row's scores."""
        strata = yield from silent(stratify(self.space, codes, sizes))
        width = len(sizes) + (0 if sparse.issparse(self.space.X) else self.space.n_features)
        step = int(np.clip(TASK_VALUES // width, 512, TASK_ROWS))
        tasks = [(span, codes[span]) for span in slices(len(codes), step)]
        shared = (self.space, _Sample(strata, sizes, self.keys))
        work = workers.map(_score_rows, shared, tasks, small=len(codes) < THREADED_ROWS)
        return concat_scores((yield from work))

    def margins(self, codes: Array, sizes: Array) -> Steps[tuple[float, float]]:
        """Return 95% margins of error for micro and macro, from the spread of repeated draws."""
        strata = yield from phase(stratify(self.space, codes, sizes), 0, 2)
        groups = members(codes, len(sizes))
        probe = np.concatenate([rows[spaced_rows(len(rows), PROBE_ROWS)] for rows in groups])

        def averages(sums: Array) -> Array:
            values = from_sums(sums, codes[probe], sizes).values
            means = cluster_means(values, codes[probe], len(sizes))
            return np.array([np.average(means, weights=sizes), means.mean()])

        draws, pooled = [], np.zeros((len(sizes), len(probe)))
        for shift in np.arange(REPLICATES) / REPLICATES:
            sample = _Sample(strata, sizes, (self.keys + shift) % 1)
            sums = _sums(self.space, sample, self.space.X[probe], codes[probe])
            pooled += sums / REPLICATES
            draws.append(averages(sums))
            yield 0.5 + shift / 2
        # Where clusters nearly tie for nearest, the minimum of their estimates is biased low.
        bias = np.abs(np.mean(draws, axis=0) - averages(pooled)) / (1 - POOLED_BIAS)
        micro, macro = STUDENT_95 * np.std(draws, axis=0, ddof=1) + bias
        return float(micro), float(macro)


def _score_rows(space: Space, sample: _Sample, task: tuple[slice, Array]) -> RowScores:
    span, codes = task
    return from_sums(_sums(space, sample, space.X[span], codes), codes, sample.sizes)


def _sums(space: Space, sample: _Sample, rows: Matrix, codes: Array) -> Array:
    sums = np.zeros((len(sample.sizes), len(codes)))
    for cluster, whole in enumerate(sample.whole):
        if len(whole) and (sample.body_sizes[cluster] or not isinstance(space, Points)):
            sums[cluster] = _weighted_distances(space, rows, whole, np.ones(len(whole)))
    if isinstance(space, Points):
        return sums + _bounded_sums(space, sample, rows, codes, sums)
    for cluster in np.flatnonzero(sample.body_sizes).tolist():
        weights = sample.weights[cluster] * sample.body_sizes[cluster]
        sums[cluster] += _weighted_distances(space, rows, sample.drawn[cluster], weights)
    return sums


def _weighted_distances(space: Space, rows: Matrix, references: Array, weights: Array) -> Array:
    others = space.X[references]
    spans = slices(rows.shape[0], TILE_ROWS // 2)
    if not isinstance(space, Points):
        return np.concatenate([space.between(rows[span], others) @ weights for span in spans])
    origin = space.origin_near(others)
    right, left = flip(extend(others, origin)), extend(rows, origin)
    return np.concatenate([_clipped_distances(left[span], right) @ weights for span in spans])


def _bounded_sums(
    points: Points, sample: _Sample, rows: Matrix, codes: Array, known: Array
) -> Array:
    """Return the sums to bodies and small clusters, skipping any that cannot be a neighbour."""
    squared = Points(rows).squared_to(sample.centers)
    # A mean distance lies between the distance to the centre and the root-mean-square distance.
    least, most = np.sqrt(squared), np.sqrt(squared + sample.spreads[:, None])
    counts = np.where(sample.body_sizes, sample.body_sizes, sample.sizes)[:, None]
    own = codes, np.arange(len(codes))
    ceilings = (known + counts * most) / sample.sizes[:, None]
    ceilings[own] = np.inf
    needed = (known + counts * least) / sample.sizes[:, None] <= ceilings.min(axis=0)
    needed[own] = True
    for cluster in np.flatnonzero((sample.spreads > 0) & needed.any(axis=1)).tolist():
        chosen, whole = np.flatnonzero(needed[cluster]), sample.whole[cluster]
        if sample.body_sizes[cluster]:
            mean = most[cluster, chosen] * _mean_over_rms(points, sample, cluster, rows, chosen)
        else:
            evenly = np.ones(len(whole)) / len(whole)
            mean = _weighted_distances(points, rows[chosen], whole, evenly)
        most[cluster, chosen] = np.maximum(mean, least[cluster, chosen])
    return counts * most


def _mean_over_rms(
    points: Points, sample: _Sample, cluster: int, rows: Matrix, chosen: Array
) -> Array:
    """Estimate the ratio of mean to root-mean-square distance, which varies little by sample."""
    origin = points.origin if points.is_sparse else sample.centers[cluster]
    # Scaling keeps float64 rows within the range of float32.
    unit = 1.0 if points.dtype is np.float32 else float(np.sqrt(sample.spreads[cluster]))
    # About the cluster's centre float32 errs far less than the sample does, at twice the speed.
    dtype = np.float64 if points.is_sparse else np.float32
    weights = sample.weights[cluster].astype(dtype)
    ratios = np.empty(len(chosen))
    with np.errstate(all="ignore"):
        right = flip(extend(points.X[sample.drawn[cluster]], origin, dtype, unit))
        mean_right = (weights @ right)[None]
        # Wide rows are extended a tile at a time, so that they stay in the cache.
        for some in slices(len(chosen), TILE_ROWS if points.is_wide else len(chosen) + 1):
            left = extend(rows[chosen[some]], origin, dtype, unit)
            tiles = (_clipped_distances(left[e], right) for e in slices(left.shape[0], TILE_ROWS))
            means = np.concatenate([tile @ weights for tile in tiles])
            ratios[some] = means / np.sqrt(product(left, mean_right)[:, 0])
    return np.fmin(ratios, 1)  # a row too far away for float32 sees the cluster as one point


def _clipped_distances(left: Matrix, right: Matrix) -> Array:
    """Return the distances between flipped and extended rows, with negative squares as 0."""
    squared = product(left, right)
    zeros = np.zeros(squared.shape[1], squared.dtype)  # NumPy vectorises this, but not a scalar 0
    return np.sqrt(np.maximum(squared, zeros, out=squared), out=squared)
