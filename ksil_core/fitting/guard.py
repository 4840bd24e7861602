"""The guard: it refuses partitions whose higher silhouette comes from a worse fit to the data.

Splitting off a handful of rows raises the silhouette and explains little of the variance. So each
partition is compared with that of plain k-means, which is itself always allowed.
"""

from dataclasses import replace

from ksil_core.fitting.assignment import Assignment
from ksil_core.fitting.settings import Goal

LEAST_EXPLAINED = 0.99  # of the variance that k-means explains
LEAST_SIZE = 0.5  # of k-means' smallest cluster


def with_guard(goal: Goal, kmeans: Assignment) -> Goal:
    """Add to a goal the lower bounds that k-means' partition sets."""
    if kmeans.refilled or kmeans.sizes.min() < goal.min_rows:
        return goal  # k-means is itself ruled out, so it is no reference
    return replace(
        goal,
        guard_rows=LEAST_SIZE * kmeans.sizes.min(),
        guard_explained=LEAST_EXPLAINED * kmeans.explained,
    )
