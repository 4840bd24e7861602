"""Score any clustering."""

import math
from typing import Any

import numpy as np

from ksil_core import checks
from ksil_core.arrays import Array, Matrix, frozen, scatter_into
from ksil_core.checks import Approximation
from ksil_core.data.finite import check_finite
from ksil_core.data.labels import Labeling, read_labels
from ksil_core.data.matrix import read_matrix
from ksil_core.limits import check_size
from ksil_core.parallel import Workers, one_blas_thread
from ksil_core.progress import Progress, Report, track
from ksil_core.scoring import metrics
from ksil_core.scoring.centroid import centroid_scores
from ksil_core.scoring.context import Context, context_of
from ksil_core.scoring.exact import Space, exact_sums
from ksil_core.scoring.metrics import Metric, MetricSpace
from ksil_core.scoring.points import Points
from ksil_core.scoring.pruned import pruned_sums
from ksil_core.scoring.report import SilhouetteReport
from ksil_core.scoring.sampled import Estimator
from ksil_core.scoring.values import RowScores, from_sums


def silhouette(
    X: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
    approximation: bool | str = "auto",
    noise_label: Any = -1,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    progress: Progress = "auto",
    **metric_options: Any,
) -> SilhouetteReport:
    """Score a clustering, in the space given.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix or Dataset
        The rows. A flat list is one feature. Nothing is scaled; see `prepare` for that.
    labels : sequence or Series
        A label of any type for each row. A Series is aligned with a frame by index. Rows without
        a label are left out and counted.
    metric : str or callable
        Any scikit-learn or SciPy metric, or "precomputed" for a square matrix of distances or
        the flat one that ``pdist`` gives.
    approximation : {"auto", False, True, "sampled"}
        False is exact, True the centroid formula and "sampled" an estimate in linear time. "auto"
        is exact up to 50,000 rows. Cosine, squared Euclidean and precomputed are always exact.
    noise_label : object
        Rows with this label are left out and counted. None scores them as a cluster.
    random_state : int, RandomState or None
        Seeds the sampled estimate.
    n_jobs : int or None
        Workers, as in joblib.
    progress : "auto", False or callable
        A bar after two seconds, nothing, or a function given ``(done, total)``.
    **metric_options
        Passed to the metric, such as ``p=3`` for "minkowski".

    Returns
    -------
    SilhouetteReport

    Examples
    --------
    >>> silhouette([0, 2, 10], [0, 0, 1]).values.tolist()
    [0.8, 0.75, 0.0]
    """
    if not (isinstance(metric, str) or callable(metric)):
        checks.refuse("metric", "the name of a metric or a function of two rows", metric)
    if metric_options and metric in (*metrics.EUCLIDEAN, *metrics.CLOSED_FORMS):
        raise TypeError(
            f"Neither silhouette() nor {metric!r} takes {next(iter(metric_options))!r}."
        )
    table = read_matrix(metrics.square_if_condensed(X, labels) if metric == "precomputed" else X)
    labeling = read_labels(labels, table.index, table.has_index, noise_label, table.positions)
    kept, sizes = labeling.kept, labeling.sizes
    codes = labeling.codes[kept]
    check_size(len(kept), len(sizes))
    method = _method(approximation, metric, len(kept))
    seed, workers = checks.seed_from(random_state), Workers(n_jobs)
    rows = np.searchsorted(table.positions, kept)

    with track(progress, "Silhouettes") as report, one_blas_thread:
        if metric == "precomputed":
            sums = metrics.precomputed_sums(table.X, rows, codes, len(sizes))
            return _report(
                labeling, from_sums(sums, codes, sizes), metric, False, (0, 0), Context()
            )
        matrix = table.X if len(rows) == table.X.shape[0] else table.X[rows]
        check_finite(matrix, table.features, allow_missing=metric == "nan_euclidean")
        points = Points(matrix)
        plain = metric in (*metrics.EUCLIDEAN, *metrics.CLOSED_FORMS)
        space = points if plain else MetricSpace(matrix, metric, metric_options)
        scores, margins = _score(space, codes, sizes, metric, method, seed, workers, report)
        context = context_of(table, rows, points, codes, metric)
    return _report(labeling, scores, metric, method, margins, context)


def _method(approximation: Any, metric: Metric, n_rows: int) -> Approximation:
    method = checks.approximation_for(approximation, n_rows)
    if method is True and metric not in metrics.EUCLIDEAN:
        raise ValueError("approximation=True is a Euclidean formula. Use 'sampled' or False.")
    return False if metric in metrics.CLOSED_FORMS else method


def _score(
    space: Space,
    codes: Array,
    sizes: Array,
    metric: Metric,
    method: Approximation,
    seed: int,
    workers: Workers,
    report: Report,
) -> tuple[RowScores, tuple[float, float]]:
    if method == "sampled":
        estimator = Estimator(space, seed)
        scores, micro, macro = estimator.scores_with_margins(codes, sizes, workers, report)
        return scores, (micro, macro)
    if isinstance(space, MetricSpace):
        sums = exact_sums(space, [codes], [len(sizes)], workers, report)[0]
    elif method is True:
        centers = space.means(codes, len(sizes))
        return centroid_scores(space, codes, sizes, centers), (math.nan, math.nan)
    elif metric == "cosine":
        sums = metrics.cosine_sums(space.X, codes, sizes)
    elif metric == "sqeuclidean":
        sums = metrics.squared_sums(space, codes, sizes, space.means(codes, len(sizes)))
    else:
        sums = pruned_sums(space, codes, sizes, workers, report)
    return from_sums(sums, codes, sizes), (0, 0)


def _report(
    labeling: Labeling,
    scores: RowScores,
    metric: Metric,
    method: Approximation,
    margins: tuple[float, float],
    context: Context,
) -> SilhouetteReport:
    def lined_up(values: Matrix, fill: float = math.nan) -> Array:
        return frozen(scatter_into(values, labeling.kept, len(labeling.codes), fill))

    return SilhouetteReport(
        labeling,
        values=lined_up(scores.values),
        a=lined_up(scores.a),
        b=lined_up(scores.b),
        neighbors=lined_up(scores.neighbor, -1),
        metric=metrics.metric_name(metric),
        approximation=method,
        micro_error=float(margins[0]),
        macro_error=float(margins[1]),
        context=context,
    )
