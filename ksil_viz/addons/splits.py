"""The add-on that splits a cluster on request, and finds clusters with a density gap inside."""

from typing import Any

import numpy as np

from ksil_core import checks
from ksil_core.arrays import Matrix, members
from ksil_core.parallel import Workers
from ksil_core.scoring.ties import level_spans
from ksil_core.selection.inner_gaps import find_inner_gaps, sample_of
from ksil_core.selection.levels import choose_k
from ksil_core.selection.splitting import split_rows
from ksil_core.steps import Steps, finish
from ksil_core.wording import listing
from ksil_viz.addons.edits import cluster_of_rows, clusters_of
from ksil_viz.addons.stability import cached_evidence
from ksil_viz.edits.applying import rows_to_split, uses_cosine
from ksil_viz.edits.making import TITLE, splitting_edit
from ksil_viz.engine.clustering import MAX_CLUSTERS, Clustering
from ksil_viz.engine.parts import AddOn
from ksil_viz.engine.result import Result
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Settings
from ksil_viz.page.messages import Message


def split(session: Session, cluster: Any, n_clusters: int | str) -> None:
    """Split the cluster with the given label or name into ``n_clusters`` parts."""
    result = session.finish()
    _split(session, _find_cluster(result, cluster), n_clusters)


def _split_clicked(session: Session, message: Message) -> None:
    shown = cluster_of_rows(session.finish(), message["rows"][0])
    if shown is None:
        raise ValueError("Nothing was split, since that cluster has gone.")
    _split(session, shown, "auto")


def _find_cluster(result: Result, cluster: Any) -> int:
    names = result.clustering.answer.names.tolist()
    known = {str(label): at for at, labels in enumerate(result.members) for label in labels}
    known |= {str(name): at for at, name in enumerate(names)}
    if (code := known.get(str(cluster), known.get(TITLE.sub("", str(cluster))))) is None:
        checks.refuse("cluster", f"one of {listing(list(map(repr, names)), 12)}", cluster)
    return code


def _split(session: Session, shown: int, n_clusters: int | str) -> None:
    result = session.finish()
    rows = np.flatnonzero(result.merged.answer.codes == shown)
    X, most_parts = rows_to_split(result.found, rows), MAX_CLUSTERS + 1 - len(result.groups)
    if checks.is_word(n_clusters, "auto"):
        sample = sample_of(X, _spans(result.found, X))
        n_clusters = max(finish(choose_k(sample)).levels, default=2)
    n_parts = checks.integer("n_clusters", n_clusters, 2, "'auto' or ")
    if n_parts > most_parts:
        raise ValueError(f"That would pass a widget's limit of {MAX_CLUSTERS:,} clusters.")
    if (parts := finish(split_rows(X, n_parts))) is None:
        name = result.clustering.answer.names[shown]
        raise ValueError(f"Cluster {name} has too few distinct rows for {n_parts} parts.")
    log, each = result.settings.edits, [rows[own] for own in members(parts[0], n_parts)]
    edit = splitting_edit(log, clusters_of(result.found), each)
    session.change({"edits": log.then(edit)}, "The split")


def _spans(found: Clustering, X: Matrix) -> list[slice]:
    return level_spans(X, None if uses_cosine(found) else found.scored_by()[0].dataset)


def _find_divisible(
    found: Clustering, merged: Clustering, _: Settings, __: Workers
) -> Steps[tuple[int, ...]]:
    if merged.answer.metric == "precomputed":
        return ()
    if known := cached_evidence(found, merged):
        return known.divisible
    X = rows_to_split(found, np.arange(len(merged.answer.codes)))
    return (yield from find_inner_gaps(X, merged.answer.codes, _spans(found, X)))


SPLITS = AddOn(
    name="divisible",
    compute=_find_divisible,
    needs=("found", "merged"),
    actions={"split": _split_clicked},
)
