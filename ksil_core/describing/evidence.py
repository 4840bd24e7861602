"""Whether two shares differ by more than chance, and by enough to mention."""

import numpy as np
from scipy.special import rel_entr

from ksil_core.arrays import Array

CHANCE = 0.05  # of a false trait in a cluster, over all the columns
LEAST_GAP = 0.15
# A smaller gap still tells where one share is a multiple of the other, as with most words.
LEAST_RARE_GAP, LEAST_RATIO = 0.05, 3
LOWERED = 0.5  # what a cluster lacks says less about it than what it has


def is_large(own: Array, other: Array) -> Array:
    """Tell which differences are worth a reader's time."""
    gap = np.abs(own - other)
    multiple = np.maximum(own, other) >= LEAST_RATIO * np.minimum(own, other)
    return (gap >= LEAST_GAP) | (multiple & (gap >= LEAST_RARE_GAP))


def is_sure(own: Array, other: Array, n_own: Array, n_other: Array, n_tests: int) -> Array:
    """Test by the likelihood ratio, which holds for rare values where a z-test does not.

    Its tail is about ``2 exp(-ratio)``, also at the widest gap between two distributions.
    """
    pooled = (own * n_own + other * n_other) / np.maximum(n_own + n_other, 1)
    ratio = n_own * _divergence(own, pooled) + n_other * _divergence(other, pooled)
    return (n_own > 0) & (n_other > 0) & (ratio > np.log(2 * n_tests / CHANCE))


def _divergence(share: Array, pooled: Array) -> Array:
    share, pooled = np.clip(share, 0, 1), np.clip(pooled, 1e-12, 1 - 1e-12)
    return rel_entr(share, pooled) + rel_entr(1 - share, 1 - pooled)
