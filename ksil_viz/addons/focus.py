"""The add-on for the setting ``cluster``: the one cluster that every panel highlights."""

from pandas.api.types import is_hashable

from ksil_core import checks
from ksil_core.parallel import Workers
from ksil_viz.engine.parts import AddOn, Change, Revision
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import Control, Options, Setting, Settings, Values


def _options(result: Result) -> Options:
    shown = zip(result.members, result.clustering.answer.names, strict=True)
    return [(None, "all"), *((labels[0], str(name)) for labels, name in shown)]


def _clear_focus(settings: Settings, change: Change) -> Values:
    """Clear the focus when the labels change meaning: at a refit, or in another labeling."""
    is_renumbered = "labeling" in change if "labeling" in settings else change.refits
    return {"cluster": None} if is_renumbered and "cluster" not in change else {}


def _resolve_focus(shown: Revision, _: Workers) -> Revision:
    """Turn a cluster's name into its label, and clear the focus if that cluster has gone."""
    settings, labels = shown.settings, [None, *shown.found.answer.names.tolist()]
    known = {name: label for label, name in settings.get("names", ())} | {e: e for e in labels}
    is_known = is_hashable(settings.cluster) and settings.cluster in known
    if "cluster" in settings.asked and not is_known:
        checks.refuse("cluster", f"one of {labels[:21]}", settings.cluster)
    return shown.with_settings(cluster=known.get(settings.cluster))


FOCUS = AddOn(
    name="focus",
    settings=(
        Setting(
            "cluster",
            doc="The cluster in focus, by its label or its name.",
            control=Control("select", "Focus", "One cluster in every panel"),
            options=_options,
            incidental=True,
            page_only=lambda settings: settings.get("projection") != "neighbour",
        ),
    ),
    follow=_clear_focus,
    revise=_resolve_focus,
)
