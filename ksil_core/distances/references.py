"""Choose the reference rows: the members of each cluster that a sampled silhouette measures."""

from dataclasses import dataclass

import numpy as np

from ksil_core.arrays import CHUNK_VALUES, Array, divisor, members, slices, spaced_rows
from ksil_core.distances.exact import Space
from ksil_core.distances.points import Points, rough_median
from ksil_core.ordering import canonical_order
from ksil_core.steps import Steps

REFERENCES = 256  # drawn from each cluster, on average
PLAIN_REFERENCES = 1024  # other metrics have no closed form to correct the sample with
GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Strata:
    """Each cluster's rows, split into ``whole`` (all measured) and ``bodies`` (sampled).

    Small clusters and far outliers are in ``whole``. ``chance`` is each body row's probability
    of being drawn; ``centers`` and ``spreads`` are the bodies' means and mean squared radii, or
    the cluster's if it has no body.
    """

    whole: list[Array]
    bodies: list[Array]
    chance: Array
    centers: Array
    spreads: Array


def stratify(space: Space, codes: Array, sizes: Array) -> Steps[Strata]:
    """Build the `Strata`. Outlying rows are favoured, as missing one would bias every distance."""
    n_clusters = len(sizes)
    if not isinstance(space, Points):
        in_body = sizes[codes] > PLAIN_REFERENCES
        chance = PLAIN_REFERENCES / sizes[codes]
        return _strata(codes, in_body, chance, np.empty((n_clusters, 0)), np.empty(n_clusters))
    is_small = sizes[codes] <= 2 * REFERENCES
    in_body = ~is_small
    for passes_left in (3, 2, 1, 0):
        weights = (in_body | is_small).astype(np.float64)
        centers = space.means(codes, n_clusters, weights)
        squared = space.squared_to_own(centers, codes) * weights
        counts = np.maximum(np.bincount(codes, weights, n_clusters), 1)
        totals = np.bincount(codes, squared, n_clusters)
        share = squared / divisor(totals)[codes]
        outlying = (share * REFERENCES > 2) & in_body
        yield 1 - passes_left / 4
        if not passes_left or not outlying.any():
            break
        in_body &= ~outlying
    chance = np.minimum(REFERENCES * (share + 1 / counts[codes]) / 2, 1)
    return _strata(codes, in_body, chance, centers, totals / counts)


def sampling_pays(sizes: Array, *, euclidean: bool) -> bool:
    """Tell whether sampling measures fewer pairs than the n² / 2 of the exact sums."""
    most = 2 * REFERENCES if euclidean else PLAIN_REFERENCES
    return bool(np.minimum(sizes, most).sum() < sizes.sum() / 2)


def _strata(codes: Array, in_body: Array, chance: Array, centers: Array, spreads: Array) -> Strata:
    groups = members(codes, len(spreads))
    whole = [rows[~in_body[rows]] for rows in groups]
    return Strata(whole, [rows[in_body[rows]] for rows in groups], chance, centers, spreads)


def random_keys(space: Space, seed: int) -> Array:
    """Give each row a fixed number in [0, 1). A row is drawn if that is under its chance.

    The keys depend neither on the rows' order nor on the labels, so nearly equal partitions draw
    nearly equal samples and K-Sil can converge. Nearby rows get very different keys, so a draw
    covers a cluster evenly.
    """
    rng = np.random.default_rng(seed)
    n_rows = space.X.shape[0]
    order, keys = canonical_order(space.X), np.empty(n_rows)
    if not isinstance(space, Points) or space.is_sparse:
        keys[order] = rng.random(n_rows)
    else:
        keys[_z_order(space, order)] = (np.arange(n_rows) * GOLDEN + rng.random()) % 1
    return keys


def _z_order(points: Points, order: Array) -> Array:
    """Sort rows in Morton (Z) order of their projection on two principal directions."""
    sample = points.X[order[spaced_rows(points.n_rows, 256)]]
    origin = rough_median(sample)
    sample = sample - origin
    axes = np.linalg.svd(sample, full_matrices=False)[2][:2]
    width = 2 * np.median(np.abs(sample @ axes[0])) or 1.0
    spans = slices(points.n_rows, CHUNK_VALUES // 8 // points.n_features + 1)
    projected = np.vstack([(points.X[span] - origin) @ axes.T for span in spans])
    cells = ((projected / (np.abs(projected) + width) + 1) * 32767).astype(np.uint32)
    # Space out each coordinate's 16 bits, so that the two can be interleaved.
    for shift, mask in ((8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
        cells = (cells | (cells << np.uint32(shift))) & np.uint32(mask)
    key = (cells[:, 0] * 2 + cells[:, -1]).astype(np.uint64)[order]
    # A row's place in the low bits makes the order of ties the same on every machine.
    numbered = (key << np.uint64(32)) | np.arange(points.n_rows, dtype=np.uint64)
    return order[(np.sort(numbered) & np.uint64(0xFFFFFFFF)).astype(np.intp)]
