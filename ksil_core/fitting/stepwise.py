"""Fit one of this project's estimators a step at a time."""

from typing import Any

from sklearn.cluster import KMeans

from ksil_core.distances.points import Points
from ksil_core.fitting.estimators import KSil, fitting, is_canonical
from ksil_core.fitting.kmeans import SampledKMeans, placing
from ksil_core.fitting.workspace import Workspace
from ksil_core.parallel import Workers
from ksil_core.steps import Steps


def fits_in_steps(model: Any) -> bool:
    """Tell whether a model is one of ours, and no subclass that has a ``fit`` of its own."""
    return getattr(type(model), "fit", None) is KSil.fit or type(model) is SampledKMeans


def fit_in_steps(
    model: Any, points: Points, workers: Workers, canonical: bool = False
) -> Steps[None]:
    """Fit such a model. A ``canonical`` K-Sil ignores the rows' order, whatever its settings."""
    if isinstance(model, KSil):
        workspace = Workspace(points.X, model.spherical, canonical or is_canonical(model))
        yield from fitting(workspace, model, workers)
    else:
        yield from placing(model, points)
        yield 0.7
        KMeans.fit(model, points.X)
