"""KSilExplorer: what do k, sensitivity, weighting and objective do to my clusters?"""

from typing import Any

from ksil_core import KSil, SavedClustering
from ksil_viz.study.explorer import ExplorerStudy
from ksil_viz.study.reopened import ReopenedStudy
from ksil_viz.study.setting import Values
from ksil_viz.widgets.described import DescribedWidget


class KSilExplorer(DescribedWidget):
    """Live K-Sil: move a slider, and the silhouettes and centroid paths follow.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix, AnnData or Dataset
    features, scale, missing, column_weights, excluded
        As in `prepare`.
    model : KSil, SphericalKSil or SavedClustering, optional
        A configured estimator to take the settings from, which is cloned, or what `load` gave.
    n_clusters, sensitivity, weighting, silhouette_objective, alpha, random_state
        As in `KSil`, as are ``approximation`` and ``sample_size``.
    init_method, n_init
        It opens on the best of several starts. Naming an ``init_method`` runs that one alone.
    guard : bool
        Whether frames that only game the silhouette are refused.
    spherical : bool
        Cluster by direction, as `SphericalKSil` does.
    about : DataFrame, optional
        More columns about the rows, for hover, colour and descriptions. They are not clustered on.
    names : dict, optional
        Each cluster's name, by its label. Clusters with one name are merged.
    embedding : array or frame of shape (rows, 2), two column names, or a key of ``obsm``, optional
        Your own coordinates for the scatter, as from UMAP.
    projection : {"pca", "separating", "neighbour", "tsne", "embedding"}
        The plane that the rows are drawn in.
    x, y, color_by, cluster
        The columns to plot, what the points' colour shows, and the cluster in focus.
    hover : list, optional
        The columns that hovering shows. By default, the first eight features.
    selection, iteration, layout
        The rows selected, the frame shown and the ipywidgets layout to begin with.

    Attributes
    ----------
    model, report, labels, dataset
        The fit, its silhouettes, its labels on the input's index, and the prepared data.
    descriptions, stability
        What sets each cluster apart, and how well it survives a refit.
    selection, selected_rows
        The selected rows' positions, which can be set, and the rows themselves.
    error : str
        Why the last change failed, or empty.

    See Also
    --------
    KSelector : How many clusters there are.

    Examples
    --------
    >>> from ksil_core import make_overlapping
    >>> explorer = KSilExplorer(make_overlapping()[0])
    >>> explorer.n_clusters = 4
    >>> explorer.labels.nunique()
    4
    """

    study_type = ExplorerStudy

    def __init__(
        self,
        data: Any,
        features: Any = None,
        *,
        model: KSil | SavedClustering | None = None,
        n_clusters: int = 3,
        sensitivity: float | str = 2.0,
        weighting: str = "power",
        silhouette_objective: str = "macro",
        alpha: float = 0.0,
        init_method: Any = "k-means++",
        n_init: int | str = "auto",
        guard: bool = True,
        random_state: Any = 42,
        approximation: bool | str = "auto",
        sample_size: float = -1,
        spherical: bool = False,
        scale: str = "auto",
        missing: str = "auto",
        column_weights: Any = None,
        about: Any = None,
        embedding: Any = None,
        names: Any = None,
        excluded: Any = None,
        cluster: Any = None,
        projection: str = "pca",
        x: Any = None,
        y: Any = None,
        color_by: Any = "cluster",
        hover: Any = None,
        selection: Any = None,
        iteration: int | None = None,
        layout: Any = None,
    ) -> None:
        self._open(locals())

    def _study_of(self, given: Values) -> ExplorerStudy:
        is_saved = isinstance(given.get("model"), SavedClustering)
        return (ReopenedStudy if is_saved else ExplorerStudy)(**given)

    def search_sensitivity(self) -> None:
        """Find the sensitivity with the best objective, and move the slider."""
        self.update(sensitivity="auto")
        self._final()
