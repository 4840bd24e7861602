"""`silhouette`, which scores any clustering: exactly, by sampling or by the centroid formula."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ksil_core import checks
from ksil_core.arrays import Array, Matrix, frozen, row_width, scatter_into
from ksil_core.checks import Approximation
from ksil_core.data.labels import Labeling
from ksil_core.data.matrix import GivenMatrix, read_matrix
from ksil_core.data.table import check_finite
from ksil_core.distances import metrics
from ksil_core.distances.exact import Space, exact_sums
from ksil_core.distances.metrics import Metric, MetricSpace
from ksil_core.distances.points import Points
from ksil_core.distances.pruned import pruned_sums
from ksil_core.distances.references import sampling_pays
from ksil_core.distances.sampled import SampledScores
from ksil_core.distances.values import RowScores, centroid_scores, from_sums
from ksil_core.limits import EXACT_WORK, check_size, exact_work
from ksil_core.parallel import Workers
from ksil_core.progress import Progress, track
from ksil_core.scoring.context import Context, context_of
from ksil_core.scoring.report import SilhouetteReport
from ksil_core.steps import Steps, silent

POINTS_METRICS = (*metrics.EUCLIDEAN, *metrics.CLOSED_FORMS)


@dataclass(frozen=True, eq=False)
class Method:
    """The arguments of `silhouette` that say how to score."""

    metric: Metric = "euclidean"
    approximation: Any = "auto"
    seed: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    most_work: float = EXACT_WORK  # up to which "auto" is exact
    centers: Array | None = None  # for the centroid formula, in place of the clusters' means

    def __post_init__(self) -> None:
        metric = self.metric
        if not (isinstance(metric, str) or callable(metric)):
            checks.refuse("metric", "the name of a metric or a function of two rows", metric)
        if self.options and metric in POINTS_METRICS:
            option = next(iter(self.options))
            raise TypeError(f"Neither silhouette() nor {metric!r} takes {option!r}.")
        if checks.approximation_for(self.approximation) is True and metric not in metrics.EUCLIDEAN:
            raise ValueError("approximation=True is a Euclidean formula. Use 'sampled' or False.")

    def space(self, points: Points) -> Space:
        """Return the object that measures distances between the rows by this metric."""
        if self.metric in POINTS_METRICS:
            return points
        return MetricSpace(points.X, self.metric, self.options)

    def approximation_for(self, sizes: Array, X: Matrix) -> Approximation:
        """Resolve "auto" for a matrix whose clusters have these sizes."""
        is_auto = checks.is_word(self.approximation, "auto")
        no_gain = is_auto and not sampling_pays(sizes, euclidean=self.metric in POINTS_METRICS)
        if no_gain or self.metric in metrics.CLOSED_FORMS:
            return False
        work = exact_work(int(sizes.sum()), row_width(X))
        return checks.approximation_for(self.approximation, work > self.most_work)


def silhouette(
    X: Any,
    labels: Any,
    *,
    sample_weight: Any = None,
    metric: Metric = "euclidean",
    approximation: bool | str = "auto",
    noise_label: Any = -1,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    progress: Progress = "auto",
    **metric_options: Any,
) -> SilhouetteReport:
    """Compute the silhouettes of a clustering, on the features exactly as given.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix or Dataset
        The rows. A flat list is one feature. Nothing is scaled; see `prepare` for that.
    labels : sequence or Series
        A label of any type for each row. A Series is aligned with a frame by index. Rows without
        a label are left out and counted.
    sample_weight : array, Series or column name, optional
        How much each row counts in the means, medians and shares; by default, a Dataset's own
        weights. They change no row's own silhouette, but a row of weight 0 is left out.
    metric : str or callable
        Any scikit-learn or SciPy metric, or "precomputed" for a square matrix of distances or
        the condensed one that ``pdist`` gives.
    approximation : {"auto", False, True, "sampled"}
        False is exact, True the centroid formula and "sampled" an estimate in linear time. "auto"
        is exact up to 50,000 rows of 16 columns or an equal cost, and whenever sampling would
        be no quicker. Cosine, squared Euclidean and precomputed are always exact.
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
    method = Method(metric, approximation, checks.seed_from(random_state), metric_options)
    X = metrics.square_if_condensed(X, labels) if metric == "precomputed" else X
    table = read_matrix(X, sample_weight)
    labeling = table.labeling(labels, noise_label)
    return track(report_of(table, labeling, method, Workers(n_jobs)), progress, "Silhouettes")


def report_of(
    table: GivenMatrix,
    labeling: Labeling,
    method: Method,
    workers: Workers,
    known: RowScores | None = None,
) -> Steps[SilhouetteReport]:
    """Do the work of `silhouette` in steps. Scores already ``known`` by this method are reused."""
    metric, sizes, codes = method.metric, labeling.sizes, labeling.codes[labeling.kept]
    check_size(len(codes), len(sizes))
    rows = np.searchsorted(table.positions, labeling.kept)
    if metric == "precomputed":
        # A Dataset that leaves some rows out still has a column for each.
        is_part = table.X.shape[0] < table.X.shape[1] == len(table.index)
        pairs = table.X[:, table.positions] if is_part else table.X
        sums = metrics.precomputed_sums(pairs, rows, codes, len(sizes))
        return _report(labeling, from_sums(sums, codes, sizes), metric, False, (0, 0), Context())
    matrix = table.X if len(rows) == table.X.shape[0] else table.X[rows]
    check_finite(matrix, table.features, allow_missing=metric == "nan_euclidean")
    points = Points(matrix)
    space = method.space(points)
    approximation, margins = method.approximation_for(sizes, matrix), (0.0, 0.0)
    yield 0
    if approximation == "sampled":
        sampled = SampledScores(space, method.seed)
        margins = yield from silent(sampled.margins(codes, sizes))
        scores = known or (yield from sampled.scores(codes, sizes, workers))
    elif approximation:
        centers = points.means(codes, len(sizes)) if method.centers is None else method.centers
        scores, margins = centroid_scores(points, codes, sizes, centers), (math.nan, math.nan)
    else:
        scores = known or (yield from _exact_scores(space, codes, sizes, metric, workers))
    context = context_of(table, rows, points, codes, metric)
    return _report(labeling, scores, metric, approximation, margins, context)


def _exact_scores(
    space: Space, codes: Array, sizes: Array, metric: Metric, workers: Workers
) -> Steps[RowScores]:
    if isinstance(space, MetricSpace):
        [sums] = yield from exact_sums(space, [codes], [len(sizes)], workers)
    elif metric == "cosine":
        sums = metrics.cosine_sums(space.X, codes, sizes)
    elif metric == "sqeuclidean":
        sums = metrics.squared_sums(space, codes, sizes, space.means(codes, len(sizes)))
    else:
        sums = yield from pruned_sums(space, codes, sizes, workers)
    return from_sums(sums, codes, sizes)


def _report(
    labeling: Labeling,
    scores: RowScores,
    metric: Metric,
    method: Approximation,
    margins: tuple[float, float],
    context: Context,
) -> SilhouetteReport:
    def to_input_rows(values: Matrix, fill: float = math.nan) -> Array:
        return frozen(scatter_into(values, labeling.kept, len(labeling.codes), fill))

    return SilhouetteReport(
        labeling,
        values=to_input_rows(scores.values),
        a=to_input_rows(scores.a),
        b=to_input_rows(scores.b),
        neighbors=to_input_rows(scores.neighbor, -1),
        metric=metrics.metric_name(metric),
        approximation=method,
        micro_error=float(margins[0]),
        macro_error=float(margins[1]),
        context=context,
    )
