"""Pick the best of several k-means starts, by running them all at once on a weighted sample.

On small data scikit-learn's ``n_init`` spends most of its time on each start's overhead.
"""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ksil_core.arrays import CHUNK_VALUES, Array
from ksil_core.distances.points import Points, extend
from ksil_core.fitting.sampling import by_importance
from ksil_core.selection.resampling import ROWS_PER_CLUSTER

SAMPLE_ROWS = 1_000
MOST_FEATURES = 48  # wider rows are reduced by SVD, which keeps what k-means goes by
STEPS = 12  # by then it is plain which start is the best
CANDIDATES = 3  # for each new centre, as in greedy k-means++


class Restarts:
    """A small sample of some rows, on which starts compete at any k up to ``largest_k``."""

    def __init__(self, points: Points, largest_k: int, seed: int) -> None:
        self._seed = seed
        count = max(SAMPLE_ROWS, ROWS_PER_CLUSTER * largest_k)
        rows, self._weights = by_importance(points, count, np.random.default_rng(seed))
        self._sample = points.take(rows)
        X = self._sample.X if points.is_sparse else self._sample.X - self._sample.origin
        if points.n_features > max(MOST_FEATURES, largest_k):
            left, lengths, _ = randomized_svd(X, max(MOST_FEATURES, largest_k), random_state=seed)
            X = left * lengths
        elif points.is_sparse:
            X = X.toarray() - self._sample.origin
        self._X = X / (np.abs(X).max() or 1)
        # As in `points`: one product gives squared distances, and one the weighted sums.
        self._extended = extend(self._X, np.zeros(self._X.shape[1]))
        self._weighted = self._extended[:, :-1] * self._weights[:, None]

    def best_centers(self, k: int, n_starts: int) -> Array:
        """Return the centres of the start that ends with the least sum of squares.

        One that spends a cluster on a lone row comes last, or every outlier would add one to k.
        """
        rng = np.random.default_rng([self._seed, k])
        together = max(CHUNK_VALUES // (k * len(self._X)), 1)
        counts = np.diff([*range(0, n_starts, together), n_starts])
        found = [self._improved(self._seeded(k, count, rng)) for count in counts]
        return self._sample.means(min(found, key=lambda each: each[0])[1], k, self._weights)

    def _squared_to(self, centers: Array) -> Array:
        """Take centres of shape (…, features) to squared distances of shape (…, rows)."""
        flat = centers.reshape(-1, centers.shape[-1])
        ends = np.column_stack([np.einsum("ij,ij->i", flat, flat), np.ones(len(flat))])
        squared = np.hstack([-2 * flat, ends]) @ self._extended.T
        return squared.reshape(*centers.shape[:-1], -1)

    def _seeded(self, k: int, n_starts: int, rng: np.random.Generator) -> Array:
        """Return k-means++ centres, of shape (k, starts, features)."""
        starts, weights = np.arange(n_starts), self._weights
        centers = [self._X[rng.choice(len(weights), n_starts, p=weights / weights.sum())]]
        nearest = np.abs(self._squared_to(centers[0]))
        for _ in range(k - 1):
            running = np.cumsum(nearest * weights, axis=1)
            drawn = rng.random((CANDIDATES, n_starts, 1)) * running[:, [-1]]
            candidates = self._X[(running < drawn).sum(axis=2)]
            after = np.minimum(np.abs(self._squared_to(candidates)), nearest)
            best = (after @ weights).argmin(axis=0)
            centers.append(candidates[best, starts])
            nearest = after[best, starts]
        return np.stack(centers)

    def _improved(self, centers: Array) -> tuple[tuple[bool, float], Array]:
        """Take k-means' steps from every start, and give the best one's rank and labels."""
        k, n_starts, _ = centers.shape
        members = np.zeros((k, n_starts * len(self._X)), dtype=bool)
        for _ in range(STEPS):
            squared = self._squared_to(centers).reshape(k, -1)
            least = squared.min(axis=0)
            before, members = members, squared == least
            if np.array_equal(before, members):
                break
            np.copyto(squared, members)
            sums = (squared.reshape(k * n_starts, -1) @ self._weighted).reshape(k, n_starts, -1)
            np.divide(sums[..., :-1], sums[..., -1:], out=centers, where=sums[..., -1:] > 0)
        costs = least.reshape(n_starts, -1) @ self._weights
        members = members.reshape(k, n_starts, -1)
        lone = ((members @ self._weights).round() == 1).any(axis=0)
        best = np.lexsort((costs, lone))[0]
        return (bool(lone[best]), float(costs[best])), members[:, best].argmax(axis=0)
