"""The selector's recommendation, in a card that has a slider for k."""

from dataclasses import replace

from ksil_core import checks
from ksil_core.parallel import Workers
from ksil_core.selection.clusterer_space import clusterer_space
from ksil_core.selection.levels import Choice, choosing
from ksil_core.steps import Steps
from ksil_viz.addons.k_curve import ks_around
from ksil_viz.clusterers.ksil_settings import N_CLUSTERS
from ksil_viz.engine.parts import AddOn, Change
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Setting, Settings, Values


def _expand(change: Change) -> Values:
    if "n_clusters" not in change:
        return {}
    is_auto = checks.is_word(change.asked["n_clusters"], "auto")
    return {"follows_best": is_auto} | ({"n_clusters": change.before.n_clusters} if is_auto else {})


def _compute(rows: Rows, settings: Settings, _: Workers) -> Steps[Choice]:
    return choosing(clusterer_space(rows.dataset, None, spherical=settings.spherical).fixed_sample)


def _choose(choice: Choice, _: Rows, __: Settings) -> Values:
    """Move the slider once, as the search for a sensitivity does."""
    k = choice.recommended()
    return {"n_clusters": k, "curve_ks": ks_around(k), "follows_best": False}


AUTO_K = AddOn(
    name="choice",
    settings=(
        replace(
            N_CLUSTERS.with_control(extra={"auto": True}),
            doc='The number of clusters, k. "auto" moves it to the `KSelector`\'s ``best_k``.',
        ),
        Setting("follows_best", False),
    ),
    expand=_expand,
    compute=_compute,
    needs=("rows",),
    reads=("spherical",),
    choose={"follows_best": _choose},
)
