"""Find the clusters that hold several groups."""

import numpy as np

from ksil_core.arrays import Matrix
from ksil_core.data.labels import Labeling
from ksil_core.distances.points import Points
from ksil_core.ordering import canonical_order
from ksil_core.scoring.findings import Finding
from ksil_core.selection.fixed_sample import FixedSample
from ksil_core.selection.levels import USABLE_ROWS
from ksil_core.steps import Steps

PARTS_TRIED = (2, 3, 4)  # halves that each hold several groups may have no gap between them


def has_gap_inside(X: Matrix) -> Steps[bool]:
    """Tell whether gaps part one cluster's rows into groups of some size."""
    if X.shape[0] < 2 * USABLE_ROWS:
        return False
    sample = FixedSample(Points(X), canonical_order(X), None, spherical=False)
    if sample.may_feign_gaps:
        return False
    cuts = yield from sample.cuts(PARTS_TRIED)
    return any(cut.is_parted and cut.smallest >= USABLE_ROWS for cut in cuts.values())


def finding(cluster: int, labeling: Labeling, is_merge: bool) -> Finding:
    """Say that a cluster has a gap inside. A merge was meant, so no split is offered for it."""
    name, rows = labeling.names[cluster], np.flatnonzero(labeling.codes == cluster)
    if is_merge:
        text = f"Cluster {name} is a merge of groups with a gap between them."
        return Finding("merge", f"{text} Its averages may describe neither.", 2.1, rows)
    text = f"Cluster {name} has a gap inside, so it holds more than one group."
    return Finding("inside", text, 2.1, rows, divides=cluster)
