"""Find the clusters that hold several groups, by trying k-means on each one's own rows."""

from itertools import compress

import numpy as np

from ksil_core.arrays import Array, Matrix
from ksil_core.data.labels import Labeling
from ksil_core.distances.points import Points
from ksil_core.ordering import canonical_order
from ksil_core.scoring.findings import Finding
from ksil_core.scoring.ties import USABLE_ROWS, Spans
from ksil_core.scoring.valleys import Grade
from ksil_core.selection.fixed_sample import FixedSample
from ksil_core.selection.levels import usable_ks
from ksil_core.steps import Steps, in_turn

PARTS_TRIED = (2, 3, 4)  # halves that each hold several groups may have no gap between them
MOST_SEARCHED = 30  # clusters, from the largest down, since each takes three fits


def find_inner_gaps(X: Matrix, codes: Array, spans: Spans) -> Steps[tuple[int, ...]]:
    """List the clusters whose rows fall into groups of some size, with gaps between them."""

    def has_gap(code: int) -> Steps[bool]:
        fits = yield from sample_of(X[np.flatnonzero(codes == code)], spans).partitions(PARTS_TRIED)
        return any(fits[k].borders.grade == Grade.SEPARATE for k in usable_ks(fits))

    sizes = np.bincount(codes[codes >= 0])
    largest = np.argsort(-sizes)[:MOST_SEARCHED]
    searched = np.sort(largest[sizes[largest] >= 2 * USABLE_ROWS]).tolist()
    return tuple(compress(searched, (yield from in_turn(list(map(has_gap, searched))))))


def sample_of(X: Matrix, spans: Spans) -> FixedSample:
    """Return the sample on which k-means is tried inside one cluster."""
    return FixedSample(Points(X), canonical_order(X), None, spans)


def finding(cluster: int, labeling: Labeling, is_merge: bool) -> Finding:
    """Say that a cluster has a gap inside. A merge was meant, so no split is offered for it."""
    name, rows = labeling.names[cluster], np.flatnonzero(labeling.codes == cluster)
    if is_merge:
        text = f"Cluster {name} is a merge of groups with a gap between them."
        return Finding("merge", f"{text} Its averages may describe neither.", 2.1, rows)
    text = f"Cluster {name} has a gap inside, so it holds more than one group."
    return Finding("inside", text, 2.1, rows, divides=cluster)
