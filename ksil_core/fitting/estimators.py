"""K-Sil as scikit-learn estimators."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted, validate_data

from ksil_core import checks
from ksil_core.arrays import Array, Matrix, scatter_into, take_rows
from ksil_core.data.dataset import Dataset
from ksil_core.data.matrix import without_weights
from ksil_core.data.preparation import Preparation
from ksil_core.data.prepared_models import rows_for_model
from ksil_core.data.table import AS_MATRIX, as_floats, as_source, check_finite
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.fitting.history import History, number_by_size, reorder_rows
from ksil_core.fitting.kmeans import SampledKMeans, set_init
from ksil_core.fitting.run import Run
from ksil_core.fitting.search import search
from ksil_core.fitting.settings import micro_share, read_settings
from ksil_core.fitting.workspace import Workspace
from ksil_core.parallel import Workers
from ksil_core.progress import Progress, track
from ksil_core.scoring.silhouette import silhouette
from ksil_core.steps import Steps
from ksil_core.wording import count


class KSil(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """k-means whose centres are weighted means, in which rows with a high silhouette weigh most.

    The result is the iteration with the best objective, which is often not the last one.

    Parameters
    ----------
    n_clusters : int
        2 or more.
    init_method : {"random", "k-means++"} or array of shape (n_clusters, n_features)
        How to start. An array of centres is used as given.
    max_iter : int
        The most iterations in a run.
    random_state : int, RandomState or None
        The seed of every random draw.
    silhouette_objective : {"macro", "micro", "convex"}
        What to maximise: the mean of the clusters' mean silhouettes, the mean over rows, or a mix.
    approximation : {"auto", False, True, "sampled"}
        Exact silhouettes, the centroid formula or the sampled estimate. Unless it is False, a large
        table is fitted on samples, and only the result is scored on all rows. "auto" scores it
        exactly if that is quick, and else by the sampled estimate.
    sample_size : int or float
        The rows used to score and update centres: -1 for all rows, a share in (0, 1] or a count.
    weighting : {"power", "exponential"}
        Whether weights follow the silhouettes' values or their ranks.
    sensitivity : "auto" or float
        How strongly weights differ; 0 gives k-means' steps. "auto" searches 0.5 to 10.
    n_jobs : int or None
        Workers, as in joblib.
    alpha : float
        The "convex" objective is ``alpha * micro + (1 - alpha) * macro``.
    tol : float
        Stop once the centres move less than this, in units of the data's spread.
    n_init : "auto" or int
        "auto" runs from the ``init_method`` start and from converged k-means, gives the same
        clusters in any order of the rows, and numbers them from the largest down. An int is that
        many ``init_method`` starts, and 1 is the published method.
    guard : "auto" or bool
        Refuse partitions that explain under 99% of the variance that k-means does, or whose
        smallest cluster is under half of k-means' smallest. "auto" is on with ``n_init="auto"``.
    min_cluster_size : int or float
        Partitions with a cluster under this count or share of the rows are not chosen.
    progress : "auto", False or callable
        A bar after two seconds, nothing, or a function given ``(done, total)``.

    Attributes
    ----------
    labels_ : ndarray
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    means_ : ndarray of shape (n_clusters, n_features)
        The clusters' means. The centres are weighted by the silhouettes as well.
    preparation_ : object or None
        After a fit to a `Dataset`, how its table was prepared.
    weight_column_ : object or None
        The column that was named as ``sample_weight``. It is dropped from new rows too.
    n_iter_ : int
        Iterations in the winning run, each of which scores one partition.
    converged_ : bool
        False if that run cycled, reached ``max_iter``, or was stopped early by the guard.
    score_ : float
        The objective of ``labels_``, as the fit measured it.
    sensitivity_ : float
    sensitivity_search_ : DataFrame
        Every start and sensitivity tried.
    approximation_ : False, True or "sampled"
    history_ : History

    Examples
    --------
    >>> KSil(n_clusters=2).fit([[1, 2], [1, 4], [1, 5], [2, 8], [3, 6], [5, 7]]).labels_.tolist()
    [0, 0, 0, 1, 1, 1]
    """

    spherical: ClassVar[bool] = False
    preparation_: Preparation | None
    weight_column_: Any

    def __init__(
        self,
        n_clusters: int = 3,
        init_method: Any = "random",
        max_iter: int = 100,
        random_state: Any = 42,
        silhouette_objective: str = "macro",
        approximation: bool | str = "auto",
        sample_size: float = -1,
        weighting: str = "power",
        sensitivity: float | str = "auto",
        n_jobs: int | None = -1,
        alpha: float = 0.5,
        tol: float = 1e-4,
        *,
        n_init: int | str = "auto",
        guard: bool | str = "auto",
        min_cluster_size: float = 1,
        progress: Progress = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.init_method = init_method
        self.max_iter = max_iter
        self.random_state = random_state
        self.silhouette_objective = silhouette_objective
        self.approximation = approximation
        self.sample_size = sample_size
        self.weighting = weighting
        self.sensitivity = sensitivity
        self.n_jobs = n_jobs
        self.alpha = alpha
        self.tol = tol
        self.n_init = n_init
        self.guard = guard
        self.min_cluster_size = min_cluster_size
        self.progress = progress

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or Dataset
            Used as given. After a fit to a `Dataset`, the other methods prepare a DataFrame in the
            same way, and take an array as prepared already.
        y : ignored
            Only there for scikit-learn's interface.
        sample_weight : array, Series or column name, optional
            Sampling weights or counts; by default, a Dataset's own. They weigh the starts, the
            centres and the objective. A row of weight 0 only gets its nearest centre's label.
        """
        X, weights = without_weights(X, sample_weight)
        rows = self._read(rows_for_model(X, None), True)
        weights = take_rows(weights, X.positions) if isinstance(X, Dataset) else weights
        workspace = Workspace(rows, self.spherical, is_canonical(self), weights)
        _warn_of_zero_rows(workspace.n_input - len(workspace.kept) - len(workspace.weightless))
        preparation = X.preparation if isinstance(X, Dataset) else None
        steps = fit_workspace(workspace, self, Workers(self.n_jobs), preparation)
        track(steps, self.progress, "K-Sil")
        self.weight_column_ = sample_weight if np.isscalar(sample_weight) else None
        return self

    def predict(self, X: Any) -> Array:
        """Return each row's nearest centre.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or Dataset
            Rows with the columns of the fit.

        Returns
        -------
        ndarray
        """
        points = self._points(X)
        labels = points.nearest(self.cluster_centers_)
        if self.spherical and (zero := np.ravel(abs(points.X).sum(axis=1)) == 0).any():
            _warn_of_zero_rows(int(zero.sum()))
            labels[zero] = -1
        return labels

    def transform(self, X: Any) -> Array:
        """Return each row's distance to each centre.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or Dataset
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (rows, n_clusters)
        """
        return np.sqrt(self._points(X).squared_to(self.cluster_centers_)).T

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the objective of the rows under their predicted labels. Higher is better.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or Dataset
            Rows with the columns of the fit.
        y : ignored
            Only there for scikit-learn's interface.
        sample_weight : array, Series or column name, optional
            How much each row counts, as in `fit`.
        """
        weights = without_weights(X, sample_weight)[1]
        report = silhouette(
            self._points(X).X,
            self.predict(X),
            sample_weight=take_rows(weights, X.positions) if isinstance(X, Dataset) else weights,
            approximation=self.approximation,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
            progress=self.progress,
        )
        return report.convex(micro_share(self.silhouette_objective, self.alpha))

    def _read(self, X: Any, reset: bool) -> Matrix:
        if isinstance(X, list | tuple) and np.ndim(X) == 1:
            X = np.reshape(X, (-1, 1))
        X = validate_data(self, X, reset=reset, **AS_MATRIX)
        prepared = None if reset else self.preparation_
        names = prepared.features if prepared else getattr(self, "feature_names_in_", None)
        check_finite(X, range(X.shape[1]) if names is None else names)
        return as_floats(X) if sparse.issparse(X) else X

    def _points(self, X: Any) -> Points:
        check_is_fitted(self, "cluster_centers_")
        if self.preparation_ is None and self.weight_column_ in getattr(X, "columns", ()):
            X = as_source(X).drop(columns=self.weight_column_)
        X = self._read(rows_for_model(X, self.preparation_), reset=False)
        return Points(unit_rows(X) if self.spherical else X)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


class SphericalKSil(KSil):
    """K-Sil by cosine similarity, for text and embeddings.

    Rows and centres are scaled to unit length. Silhouettes are Euclidean on that sphere, which
    orders distances as cosine does but gives other values. An all-zero row gets the label -1.

    It takes the parameters of `KSil`, but its ``weighting`` is exponential by default.
    """

    spherical = True

    def __init__(
        self,
        n_clusters: int = 3,
        init_method: Any = "random",
        max_iter: int = 100,
        random_state: Any = 42,
        silhouette_objective: str = "macro",
        approximation: bool | str = "auto",
        sample_size: float = -1,
        weighting: str = "exponential",
        sensitivity: float | str = "auto",
        n_jobs: int | None = -1,
        alpha: float = 0.5,
        tol: float = 1e-4,
        *,
        n_init: int | str = "auto",
        guard: bool | str = "auto",
        min_cluster_size: float = 1,
        progress: Progress = "auto",
    ) -> None:
        # scikit-learn reads defaults from the signature, so changing one means repeating them all.
        given = locals()
        super().__init__(**{name: given[name] for name in KSil().get_params()})


# Append the Parameters and Attributes sections of KSil's docstring.
SphericalKSil.__doc__ = f"{SphericalKSil.__doc__}".rstrip() + "\n\n".join(
    ["", *f"{KSil.__doc__}".split("\n\n")[2:4]]
)


def is_canonical(model: KSil) -> bool:
    """Tell whether a fit sorts its rows. The published method, an int ``n_init``, does not."""
    return checks.is_word(model.n_init, "auto")


def fit_workspace(
    workspace: Workspace,
    model: KSil,
    workers: Workers,
    preparation: Preparation | None = None,
    numbered: bool = False,
) -> Steps[tuple[Run, Run]]:
    """Fit ``model`` to a workspace's data, reusing its cache, and return the whole winning run.

    The run is returned twice: with its rows in the workspace's order, and in the input's. Clusters
    are numbered by size if ``numbered``, and always in a canonical workspace.
    """
    workspace.check_divisible(checks.integer("n_clusters", model.n_clusters, 2))
    settings = read_settings(model.get_params(), workspace.points.X, model.spherical)
    run, best, goal, model.sensitivity_search_ = yield from search(workspace, settings, workers)
    run = number_by_size(run, best, workspace.points) if numbered or workspace.canonical else run
    model.score_ = float(run.objective(goal)[best])
    labels = run.labels_at(best)
    model.cluster_centers_ = run.steps[best].centers.copy()
    input_labels = scatter_into(labels, workspace.kept, workspace.n_input, -1)
    model.labels_ = workspace.with_weightless(input_labels, model.cluster_centers_)
    model.means_ = workspace.points.means(labels, settings.n_clusters, workspace.points.weights)
    model.preparation_, model.weight_column_ = preparation, None
    model.n_features_in_ = workspace.points.n_features
    model.n_iter_ = len(run.steps)
    model.converged_ = run.converged
    model.sensitivity_ = run.sensitivity
    model.approximation_ = settings.scoring.approximation
    given = to_input_order(run, workspace)
    model.history_ = History(given, goal, best, workspace.usable, workspace.n_input)
    return run, given


def to_input_order(run: Run, workspace: Workspace) -> Run:
    """Put a run's rows back in the order in which they were given."""
    return reorder_rows(run, workspace.places) if workspace.canonical else run


def _warn_of_zero_rows(n_zero: int) -> None:
    if n_zero:
        text = f"{count(n_zero, 'all-zero row')} had no direction and got the label -1."
        warnings.warn(text, stacklevel=3)


def fits_in_steps(model: Any) -> bool:
    """Tell whether a model is a `KSil` or `SampledKMeans` whose ``fit`` is not overridden."""
    return getattr(type(model), "fit", None) is KSil.fit or type(model) is SampledKMeans


def fit_in_steps(
    model: Any, points: Points, workers: Workers, canonical: bool = False
) -> Steps[None]:
    """Fit a model that `fits_in_steps`. With ``canonical``, K-Sil ignores the rows' order."""
    if isinstance(model, KSil):
        canonical = canonical or is_canonical(model)
        workspace = Workspace(points.X, model.spherical, canonical, points.weights)
        yield from fit_workspace(workspace, model, workers)
    else:
        yield from set_init(model, points)
        yield 0.7
        KMeans.fit(model, points.X, sample_weight=points.weights)
