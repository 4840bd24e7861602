"""The explorer widget's add-ons for choosing k: scores at nearby k, and the recommended k."""

from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ksil_core import checks
from ksil_core.parallel import Workers
from ksil_core.selection.clusterer_space import clusterer_space
from ksil_core.selection.levels import Choice, choose_k
from ksil_core.steps import Steps, phase
from ksil_viz.clusterers import ksil_run
from ksil_viz.clusterers.fit import fit_ksil
from ksil_viz.clusterers.ksil_settings import N_CLUSTERS
from ksil_viz.engine.parts import AddOn, Change, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Setting, Settings, Values
from ksil_viz.page import curves, messages

N_KS = 9
SCORES = ["objective", "micro", "macro"]
CurveSteps = Generator["float | KCurve", None, "KCurve"]  # yields progress, or the curve so far


@dataclass(frozen=True, eq=False)
class KCurve:
    """The scores by k, NaN where undefined or not yet known, and the sample's size if any."""

    scores: pd.DataFrame
    sample_rows: int = 0


def ks_around(k: int) -> range:
    """Return the range of k that the curve covers while ``k`` is shown."""
    first = 2 if k < 2 + N_KS else k - N_KS // 2
    return range(first, first + N_KS)


def _empty(_: Rows, settings: Settings) -> KCurve:
    return KCurve(pd.DataFrame(np.nan, settings.curve_ks, SCORES))


def _compute(full: Rows, settings: Settings, workers: Workers) -> CurveSteps:
    rows, curve = full.for_preview(), _empty(full, settings)  # a sample, which previews reuse
    for at, k in enumerate(settings.curve_ks):
        scores = curve.scores.copy()
        scores.loc[k] = yield from phase(_scores(rows, settings, k, workers), at, N_KS)
        yield (curve := KCurve(scores, 0 if rows is full else rows.dataset.X.shape[0]))
    return curve


def _scores(rows: Rows, settings: Settings, k: int, workers: Workers) -> Steps[list[float]]:
    start = settings.init_method if isinstance(settings.init_method, str) else "k-means++"
    model = ksil_run.estimator(settings.replace(n_clusters=k, init_method=start))
    try:
        answer = (yield from fit_ksil(rows, model, settings.by_size, workers)).answer
    except ValueError:  # the settings are invalid for this k
        return [np.nan] * len(SCORES)
    objective = settings.alpha * answer.micro + (1 - settings.alpha) * answer.macro
    return [objective, answer.micro, answer.macro]


class KCurves(messages.Curves):
    """The scores over k, and the k that the selector recommends, once that is known."""

    recommended: int | None


def _payload(result: Result, _: View) -> KCurves:
    # No peak is marked: it is usually at the smallest k, and would be mistaken for advice.
    found, choice = result.extras["k_curve"], result.extras.get("choice")
    return {
        "ks": found.scores.index.tolist(),
        "curves": [curves.curve(name, found.scores[name]) for name in SCORES],
        "recommended": choice and choice.k,
        "notes": [f"sample of {found.sample_rows:,} rows"] if found.sample_rows else [],
    }


def _expand_auto(change: Change) -> Values:
    """Turn ``n_clusters="auto"`` into ``follows_best``, and keep the present k meanwhile."""
    if "n_clusters" not in change:
        return {}
    is_auto = checks.is_word(change.asked["n_clusters"], "auto")
    return {"follows_best": is_auto} | ({"n_clusters": change.before.n_clusters} if is_auto else {})


def _recommend(rows: Rows, settings: Settings, _: Workers) -> Steps[Choice]:
    return choose_k(clusterer_space(rows.dataset, None, spherical=settings.spherical).fixed_sample)


def _choose(choice: Choice, _: Rows, __: Settings) -> Values:
    """Move the slider to the recommended k, and leave it there when the data changes."""
    k = choice.recommended()
    return {"n_clusters": k, "curve_ks": ks_around(k), "follows_best": False}


K_CURVE = AddOn(
    name="k_curve",
    settings=(Setting("curve_ks"),),
    follow=lambda settings, _: {"curve_ks": ks_around(settings.n_clusters)},
    compute=_compute,
    initial=_empty,
    needs=("rows",),
    reads=("curve_ks", *(name for name in ksil_run.NAMES if name != "n_clusters")),
    payloads=(Payload("k_curve", _payload, ("k_curve", "choice")),),
)
AUTO_K = AddOn(
    name="choice",
    settings=(
        replace(
            N_CLUSTERS.with_control(extra={"auto": True}),
            doc='The number of clusters, k. "auto" moves it to the `KSelector`\'s ``best_k``.',
        ),
        Setting("follows_best", False),
    ),
    expand=_expand_auto,
    compute=_recommend,
    needs=("rows",),
    reads=("spherical",),
    choose={"follows_best": _choose},
)
