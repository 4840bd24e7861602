"""Silhouettes, K-Sil fits and CompSil tables. Numbers only: no plotting or widget library."""

from ksil_core.data.dataset import Dataset
from ksil_core.data.lessons import make_elongated, make_imbalanced, make_outliers, make_overlapping
from ksil_core.data.prepare import prepare
from ksil_core.data.preparer import Preparer
from ksil_core.describing.describe import describe, profile
from ksil_core.fitting.estimators import KSil, SphericalKSil
from ksil_core.fitting.history import Frame, History
from ksil_core.fitting.kmeans import SampledKMeans
from ksil_core.saving.saved import SavedClustering, load
from ksil_core.scoring.migration import migration
from ksil_core.scoring.report import SilhouetteReport
from ksil_core.scoring.scorers import macro_score, micro_score
from ksil_core.scoring.silhouette import silhouette
from ksil_core.selection.candidates import candidates
from ksil_core.selection.comparing import compare
from ksil_core.selection.compsil import CompSil

__all__ = [
    "CompSil",
    "Dataset",
    "Frame",
    "History",
    "KSil",
    "Preparer",
    "SampledKMeans",
    "SavedClustering",
    "SilhouetteReport",
    "SphericalKSil",
    "candidates",
    "compare",
    "describe",
    "load",
    "macro_score",
    "make_elongated",
    "make_imbalanced",
    "make_outliers",
    "make_overlapping",
    "micro_score",
    "migration",
    "prepare",
    "profile",
    "silhouette",
]
