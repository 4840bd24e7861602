"""Choose the rows that a map is fitted on."""

import numpy as np

from ksil_core.arrays import Array, slices
from ksil_core.steps import Steps

CHUNK_ROWS = 500_000
# Not 0: labels simulated from the same stream would decide which rows are drawn.
SEED = 7_341_977
RESERVED = 0.25  # of the sample, to be shared equally among the clusters


def sampling(codes: Array, size: int) -> Steps[Array]:
    """Return about ``size`` positions, in order: in proportion, but with enough of each cluster."""
    if len(codes) <= size:
        return np.arange(len(codes))
    spans, sizes = list(slices(len(codes), CHUNK_ROWS)), np.zeros(int(codes.max()) + 2)
    for span in spans:
        sizes += np.bincount(codes[span].astype(np.intp) + 1, minlength=len(sizes))
        yield span.stop / len(codes) / 2
    least = np.minimum(sizes, RESERVED * size / np.count_nonzero(sizes))
    quotas = least + (size - least.sum()) * (sizes - least) / (sizes - least).sum()
    chances = np.roll(quotas / np.maximum(sizes, 1), -1)  # the last is then that of code -1
    rng, picks = np.random.default_rng(SEED), []
    for span in spans:
        drawn = rng.random(span.stop - span.start) < chances[codes[span]]
        picks.append(span.start + np.flatnonzero(drawn))
        yield 0.5 + span.stop / len(codes) / 2
    return np.concatenate(picks)
