"""What stands out in a clustering, in plain sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.data.labels import Labeling
from ksil_core.wording import count, listing, percent, quoted

WEAK = 0.25  # the customary reading: no substantial structure at or below this mean
BORDER = 0.1  # a row under this lies between its cluster and its neighbour
OVERLAP = 0.15  # share of the smaller cluster's size that lies on a pair's border
TINY = 0.01
GAP = 0.05
MOST_OF_A_KIND = 3
NO_ROWS: Array = np.empty(0, dtype=np.intp)


@dataclass(frozen=True, eq=False)
class Finding:
    """One sentence, how much it matters, and the input positions of the rows behind it."""

    kind: str
    text: str
    importance: float
    rows: Array


def find(
    labeling: Labeling, values: Array, neighbors: Array, means: Array, variance_shares: pd.Series
) -> tuple[Finding, ...]:
    """List the findings, most important first."""
    found = [
        *_dominant_column(variance_shares),
        *_tiny_clusters(labeling, means),
        *_weak_clusters(labeling, means),
        *_gap(labeling, means),
        *_overlaps(labeling, values, neighbors),
        *_misplaced(labeling, values, neighbors),
    ]
    if not found:
        text = (
            f"Nothing stands out: every cluster averages {means.min():z.2f} or more, "
            "and no row sits closer to another cluster."
        )
        return (Finding("sound", text, 0, NO_ROWS),)
    return tuple(sorted(found, key=lambda finding: -finding.importance))


def _rows_of(labeling: Labeling, clusters: Array | int) -> Array:
    return np.flatnonzero(np.isin(labeling.codes, clusters))


def _dominant_column(shares: pd.Series) -> Iterator[Finding]:
    # With two columns one always holds half, so the bar is higher there.
    if len(shares) > 1 and shares.max() > max(0.6, 1.8 / len(shares)):
        text = (
            f"Column {quoted(shares.idxmax())} holds {percent(shares.max())} of the variance, so "
            'it dominates the distances. If the columns should count alike, use scale="standard".'
        )
        yield Finding("column", text, 3, NO_ROWS)


def _tiny_clusters(labeling: Labeling, means: Array) -> Iterator[Finding]:
    sizes = labeling.sizes
    alone = np.flatnonzero(sizes == 1)
    # Among very many clusters, 1% of the rows is an ordinary size.
    tiny = np.flatnonzero((sizes < TINY * sizes.sum()) & (sizes < 0.2 * sizes.mean()))
    if len(alone):
        text = f"{_clusters_have(labeling, alone)} only one row, which scores 0 by convention."
        yield Finding("single", text, 1.2, _rows_of(labeling, alone))
    if len(tiny):
        macro, without = means.mean(), np.delete(means, tiny).mean()
        effect = f", and macro is {macro:z.2f} with them but {without:z.2f} without"
        text = (
            f"{_clusters_have(labeling, tiny)} under 1% of the rows "
            f"({listing([f'{size:,}' for size in sizes[tiny]])} of {sizes.sum():,})"
            f"{effect if macro > without + 0.01 else ''}. Splitting off a few outliers inflates "
            'silhouettes: try scale="log" for heavy-tailed columns, or min_cluster_size.'
        )
        yield Finding("tiny", text, 2 + macro - without, _rows_of(labeling, tiny))


def _clusters_have(labeling: Labeling, clusters: Array) -> str:
    names = listing(list(labeling.names[clusters]))
    return f"Cluster {names} has" if len(clusters) == 1 else f"Clusters {names} each have"


def _weak_clusters(labeling: Labeling, means: Array) -> Iterator[Finding]:
    weak = np.array([c for c in np.argsort(means) if means[c] < WEAK and labeling.sizes[c] > 1])
    if len(weak) > MOST_OF_A_KIND:
        text = (
            f"{len(weak):,} of {len(means):,} clusters are weak, with a mean silhouette under "
            f"{WEAK}. The weakest is {labeling.names[weak[0]]}, at {means[weak[0]]:z.2f}."
        )
        yield Finding("weak", text, 2 - means[weak[0]], _rows_of(labeling, weak))
        return
    for cluster in weak.tolist():
        text = (
            f"Cluster {labeling.names[cluster]} is weak: its "
            f"{count(labeling.sizes[cluster], 'row')} average {means[cluster]:z.2f}."
        )
        yield Finding("weak", text, 2 - means[cluster], _rows_of(labeling, cluster))


def _gap(labeling: Labeling, means: Array) -> Iterator[Finding]:
    shares = labeling.sizes / labeling.sizes.sum()
    micro, macro = float(shares @ means), float(means.mean())
    if abs(micro - macro) >= GAP:
        pull = (shares - 1 / len(means)) * (means - macro) * np.sign(micro - macro)
        cluster, side = int(np.argmax(pull)), "above" if micro > macro else "below"
        text = (
            f"Micro ({micro:z.2f}) is {side} macro ({macro:z.2f}), "
            f"mostly because cluster {labeling.names[cluster]} averages {means[cluster]:z.2f} and "
            f"counts for {percent(shares[cluster])} of micro "
            f"but {percent(1 / len(means))} of macro."
        )
        yield Finding("gap", text, 1.3 + abs(micro - macro), _rows_of(labeling, cluster))


def _overlaps(labeling: Labeling, values: Array, neighbors: Array) -> Iterator[Finding]:
    codes, sizes, n_clusters = labeling.codes, labeling.sizes, len(labeling.sizes)
    border = np.flatnonzero((values < BORDER) & (sizes[codes] > 1))
    ends = np.sort([codes[border], neighbors[border]], axis=0)
    pairs = ends[0] * n_clusters + ends[1]
    distinct, counts = np.unique(pairs, return_counts=True)
    firsts, seconds = np.divmod(distinct, n_clusters)
    shares = counts / np.minimum(sizes[firsts], sizes[seconds]) * (counts > 2)
    for at in np.argsort(-shares, kind="stable")[:MOST_OF_A_KIND]:
        if shares[at] >= OVERLAP:
            first, second = firsts[at], seconds[at]
            text = (
                f"Clusters {labeling.names[first]} and {labeling.names[second]} overlap: "
                f"{counts[at]:,} of their {sizes[first] + sizes[second]:,} rows lie on or past "
                f"the border between them (silhouette under {BORDER})."
            )
            importance = 1.4 + 0.3 * min(shares[at], 1)
            yield Finding("overlap", text, importance, border[pairs == distinct[at]])


def _misplaced(labeling: Labeling, values: Array, neighbors: Array) -> Iterator[Finding]:
    rows = np.flatnonzero(values < 0)
    if len(rows):
        n_clusters, share = len(labeling.sizes), len(rows) / len(labeling.kept)
        moves, counts = np.unique(
            labeling.codes[rows] * n_clusters + neighbors[rows], return_counts=True
        )
        source, target = labeling.names[list(divmod(moves[counts.argmax()], n_clusters))]
        sit = "sits" if len(rows) == 1 else "sit"
        text = (
            f"{count(len(rows), 'row')} ({percent(share)}) {sit} closer to another cluster, "
            f"{'' if len(moves) == 1 else f'{counts.max():,} of them '}in {source} "
            f"leaning toward {target}."
        )
        yield Finding("misplaced", text, 1 + share, rows)
