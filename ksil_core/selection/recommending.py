"""The selector's recommendation at its default settings, for those who need only a k."""

from typing import Any

from ksil_core.parallel import Workers
from ksil_core.selection.clusterer_space import clusterer_space
from ksil_core.selection.compsil import CompSil
from ksil_core.selection.levels import default_range
from ksil_core.selection.verdict import Verdict
from ksil_core.steps import Steps, stage


def recommending(data: Any, spherical: bool, workers: Workers) -> Steps[Verdict]:
    """Judge k-means' clusters of some rows, over a range of k that widens by itself."""
    space = clusterer_space(data, None, spherical=spherical)
    k_values = yield from stage(default_range(space.fixed_sample), 0, 0.1)
    compsil = CompSil(space, k_values=k_values, progress=False)
    return (yield from stage(compsil.judging(False, workers), 0.1, 1))
