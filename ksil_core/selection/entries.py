"""One labeling in a comparison: its clusters, and whether it deserves a rank."""

from dataclasses import dataclass, field

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.labels import Labeling
from ksil_core.data.matrix import GivenMatrix
from ksil_core.scoring.diagnosis import class_scores
from ksil_core.scoring.findings import TINY
from ksil_core.scoring.given_labels import GivenLabels
from ksil_core.wording import count, percent

NEARLY_ALL = 0.9
PAIR = 2
REAL_CLUSTER = 50  # rows that are a cluster, however large the table
MANY_CLUSTERS = 10


@dataclass(frozen=True, eq=False)
class Entry:
    """A labeling as read. What it lacks, ``problem`` explains."""

    given: GivenLabels | None = None
    codes: Array | None = None  # by input row
    labeling: Labeling | None = None  # if it has silhouettes
    figures: dict[str, float] = field(default_factory=dict)  # those that need no distances
    problem: str = ""


def read_entry(
    given: GivenLabels, table: GivenMatrix, noise_label: object, classes: Array | None
) -> Entry:
    """Encode labels, and count their clusters. ``classes`` are codes by input row."""
    labeling = table.labeling(given.labels.array, noise_label, lenient=True)
    own, sizes = labeling.codes[table.positions], labeling.sizes
    figures = {
        "clusters": len(sizes),
        "noise": float(np.mean(own < 0)),
        "smallest": int(sizes.min()) if len(sizes) else np.nan,
    }
    if classes is not None:
        figures |= class_scores(classes[table.positions], own)
    if problem := _without_silhouettes(sizes):
        return Entry(given, labeling.codes, None, figures, problem)
    return Entry(given, labeling.codes, labeling, figures, _gaming(sizes))


def _without_silhouettes(sizes: Array) -> str:
    if len(sizes) < 2:
        return "There is only one cluster." if len(sizes) else "Every row is noise."
    return "Every row is its own cluster." if sizes.max() == 1 else ""


def _gaming(sizes: Array) -> str:
    """Say how clusters of these sizes get a high silhouette without dividing the rows."""
    total, (second, largest) = sizes.sum(), np.sort(sizes)[-2:]
    if largest >= NEARLY_ALL * total and second < np.clip(TINY * total, PAIR + 1, REAL_CLUSTER):
        return (
            f"One cluster holds {percent(largest / total)} of the clustered rows, "
            f"and no other has more than {count(second, 'row')}."
        )
    if len(sizes) > MANY_CLUSTERS and sizes[sizes <= PAIR].sum() > total / 2:
        return "Most clustered rows are alone or in pairs."
    return ""
