"""The micro and macro mean silhouettes as functions, also for scikit-learn's ``scoring=``."""

from typing import Any

from sklearn.base import clone

from ksil_core import models
from ksil_core.scoring.report import SilhouetteReport
from ksil_core.scoring.silhouette import silhouette


def micro_score(subject: Any, given: Any, y: Any = None, **options: Any) -> float:
    """Return the mean silhouette over rows.

    Call it as ``micro_score(X, labels)``, or pass it to scikit-learn as ``scoring=micro_score``.

    Parameters
    ----------
    subject, given
        The rows and their labels, or a fitted clusterer and the rows. A Pipeline is scored on
        the input of its last step.
    y : ignored
        Only there for scikit-learn's interface.
    **options
        Passed to `silhouette`.
    """
    return _report(subject, given, options).micro


def macro_score(
    subject: Any, given: Any, y: Any = None, *, weights: Any = None, **options: Any
) -> float:
    """Return the mean of the clusters' mean silhouettes.

    Call it as ``macro_score(X, labels)``, or pass it to scikit-learn as ``scoring=macro_score``.

    Parameters
    ----------
    subject, given
        The rows and their labels, or a fitted clusterer and the rows.
    y : ignored
        Only there for scikit-learn's interface.
    weights : mapping or sequence, optional
        A weight for each cluster; see `SilhouetteReport.weighted_macro`.
    **options
        Passed to `silhouette`.
    """
    report = _report(subject, given, options)
    return report.macro if weights is None else report.weighted_macro(weights)


def _report(subject: Any, given: Any, options: dict[str, Any]) -> SilhouetteReport:
    if not hasattr(subject, "get_params"):
        return silhouette(subject, given, **options)
    last, X = models.last_step(subject), models.to_last_step(subject, given)
    # A clusterer such as DBSCAN cannot label new rows, so a copy of it clusters them.
    can_predict = models.can_predict(last)
    labels = models.predict_labels(last, X) if can_predict else models.fit_last(clone(last), X)
    return silhouette(X, labels, **options)
