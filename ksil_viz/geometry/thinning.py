"""Subsample a large table: the rows to draw, and the rows to fit a 2D projection on."""

import numpy as np

from ksil_core.arrays import Array, members

MOST_DRAWN = 20_000
RESERVED = 4_000  # of those, for small clusters and the worst rows
CELLS = 600  # along each side of a figure, where a cell is smaller than a point's mark
EQUAL_SHARE = 0.25  # of a map's sample, which is shared equally among the clusters
SEED = 7_341_977  # not 0, or labels simulated from that stream would decide the sample


def drawn_rows(codes: Array, values: Array) -> Array:
    """Return all rows, or a fixed sample that keeps small clusters and the lowest silhouettes."""
    n_rows, n_clusters = len(codes), int(codes.max()) + 1
    if n_rows <= MOST_DRAWN:
        return np.arange(n_rows)
    rng = np.random.default_rng(0)
    picks = [rng.choice(n_rows, MOST_DRAWN - RESERVED, replace=False)]
    quota = max(RESERVED // (4 * n_clusters), 1)
    ranked = np.nan_to_num(values.astype(np.float32), nan=2)  # unscored rows sort last
    for rows in members(codes, n_clusters):
        picks.append(_lowest(rows, ranked, quota))
        if len(rows) * MOST_DRAWN < 2 * quota * n_rows:  # too few would be drawn by chance
            picks.append(rng.choice(rows, min(len(rows), 2 * quota), replace=False))
    picks.append(_lowest(np.arange(n_rows), ranked, RESERVED // 8))
    return np.unique(np.concatenate(picks))


def visible_rows(points: Array, codes: Array) -> Array:
    """Shuffle rows, so that no cluster lies on top, and skip those that a later one would cover."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(points).any(axis=1)))
    places = points[order] - points[order].min(axis=0)
    x, y = (CELLS * places / np.maximum(places.max(axis=0), 1e-300)).astype(np.intp).T
    on_top = np.full((CELLS + 1, CELLS + 1), -1)
    on_top[x, y] = np.arange(len(order))
    always = drawn_rows(codes[order], np.zeros(len(order)))
    return order[np.union1d(on_top[on_top >= 0], always)]


def stratified_sample(codes: Array, size: int) -> Array:
    """Sample roughly ``size`` sorted positions, stratified, with a minimum for each cluster."""
    if len(codes) <= size:
        return np.arange(len(codes))
    strata = codes.astype(np.intp) + 1  # noise, -1, becomes stratum 0
    sizes = np.bincount(strata)
    least = np.minimum(sizes, EQUAL_SHARE * size / np.count_nonzero(sizes))
    quotas = least + (size - least.sum()) * (sizes - least) / (sizes - least).sum()
    chances = quotas / np.maximum(sizes, 1)
    return np.flatnonzero(np.random.default_rng(SEED).random(len(codes)) < chances[strata])


def _lowest(rows: Array, values: Array, count: int) -> Array:
    return rows if len(rows) <= count else rows[np.argpartition(values[rows], count)[:count]]
