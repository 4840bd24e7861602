"""The clusters' centres and what lies between them, which importance and reasons are made of."""

import numpy as np

from ksil_core.describing.separation import Separation, separation
from ksil_core.parallel import Workers
from ksil_core.steps import Steps
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import Settings


def _separate(
    found: Clustering, merged: Clustering, _: Settings, workers: Workers
) -> Steps[Separation | None]:
    """A fit's own centres serve, as long as each of its clusters is whole."""
    own, codes, centers = found.answer, merged.answer.codes, None
    if own.metric == "precomputed":
        return None
    groups = np.full(len(own.names) + 1, -1)
    groups[own.codes] = codes
    if own.centers is not None and np.array_equal(groups[own.codes], codes):
        centers = own.centers, groups[:-1]
    return (yield from separation(found.space, found.rows.whole, codes, centers))


def separation_of(result: Result) -> Separation:
    """Return it from a result that has waited for it."""
    if (found := result.extras["separation"]) is None:
        raise ValueError("The data are distances, so there are no columns to weigh.")
    return found


SEPARATION = AddOn(name="separation", compute=_separate, needs=("found", "merged"))
