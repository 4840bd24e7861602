"""Name the variants of an estimator, and recognise a sweep over one of its parameters."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone

from ksil_core import checks
from ksil_core.models import last_prefix, last_step, parameters


def candidates(estimator: Any, **values: Any) -> dict[str, Any]:
    """Make an unfitted copy of an estimator for each combination of values.

    Parameters
    ----------
    estimator : estimator or Pipeline
        It is left as it is.
    **values : list
        For each parameter, the values to try. A Pipeline's go by ``step__parameter``, or by the
        bare name for its last step.

    Returns
    -------
    dict
        The copies, by names such as ``"eps=0.5, min_samples=10"``.

    See Also
    --------
    compare : Fit and rank them.

    Examples
    --------
    >>> from sklearn.cluster import DBSCAN
    >>> candidates(DBSCAN(), eps=[0.3, 1])
    {'eps=0.3': DBSCAN(eps=0.3), 'eps=1': DBSCAN(eps=1)}
    """
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        checks.refuse("estimator", "a scikit-learn estimator or Pipeline", estimator)
    own, prefix = parameters(estimator), last_prefix(estimator)
    keys = [name if name in own or "__" in name else prefix + name for name in values]
    found = {}
    for chosen in product(*(_named(name, each).items() for name, each in values.items())):
        settings = {key: clone(v, safe=False) for key, (_, v) in zip(keys, chosen, strict=True)}
        name = ", ".join(text for text, _ in chosen) or type(last_step(estimator)).__name__
        found[name] = clone(estimator).set_params(**settings)
    return found


def _named(name: str, values: Any) -> dict[str, Any]:
    several = np.iterable(values) and not isinstance(values, str | Mapping)
    listed = list(values) if several and not hasattr(values, "get_params") else [values]
    if not listed:
        checks.refuse(name, "at least one value", values)
    listed = [value.item() if isinstance(value, np.generic) else value for value in listed]
    short = [f"{value:.4g}" if isinstance(value, float) else str(value) for value in listed]
    texts = short if len(set(short)) == len(short) else map(str, listed)
    return {f"{name}={' '.join(text.split())}": v for text, v in zip(texts, listed, strict=True)}


def swept_parameter(models: Mapping[Any, Any]) -> tuple[str, dict[Any, float]] | None:
    """If some estimators differ in just one numeric parameter, return it and their values."""
    settings = [_plain_settings(model) for model in models.values()]
    if len(settings) < 2 or any(set(each) != set(settings[0]) for each in settings):
        return None
    differing = [n for n in settings[0] if not _are_same([each[n] for each in settings])]
    if len(differing) != 1:
        return None
    name = differing[0]
    values = [each[name] for each in settings]
    if not all(map(checks.is_number, values)) or len(set(values)) < len(values):
        return None
    prefix = last_prefix(next(iter(models.values())))
    return name.removeprefix(prefix), dict(zip(models, values, strict=True))


def _plain_settings(model: Any) -> dict[str, Any]:
    """Return the parameters, with each nested estimator as its class: its own are listed too."""
    return {name: _plain(value) for name, value in {"": model, **parameters(model)}.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return type(value) if hasattr(value, "fit") else value


def _are_same(values: list[Any]) -> bool:
    if isinstance(values[0], np.ndarray):
        return all(np.array_equal(values[0], each) for each in values)
    return len({each if checks.is_number(each) else repr(each) for each in values}) == 1
