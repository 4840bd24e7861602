"""Turn a request for names, a split or excluded rows into one undoable `Edit` for the log."""

import re

import numpy as np

from ksil_core.arrays import NO_ROWS, Array, members
from ksil_core.data.row_set import RowSet
from ksil_core.describing.suggestions import make_unique
from ksil_core.wording import listing
from ksil_viz.edits.log import LONGEST_NAME, Edit, Exclusion, Log, Naming, Split
from ksil_viz.edits.matching import Clusters, matches
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.settings import Pairs

TITLE = re.compile(r"(?i)^cluster +(?=\d+$)")  # the card calls cluster 2 "Cluster 2"
# Below this Jaccard similarity, a cluster has only inherited a name, such as from another k.
SAME_CLUSTER = 0.9


def naming_edit(log: Log, clusters: Clusters, names: Pairs) -> Edit:
    """Replace the names shown. Those that match no cluster now stay, unless ``names`` is empty."""
    namings = log.namings
    if not names:
        return Edit((), tuple(namings))
    now, labels = matches(namings, clusters), list(map(str, clusters.labels))
    wanted = _by_code(names, clusters, now.texts)

    def is_replaced(number: int, codes: tuple[int, ...]) -> bool:
        """Tell whether a logged name is shown, alone or in a merge, and ``names`` changes it."""
        name = namings[number].name or now.texts[codes[0]]
        is_showing = all(now.texts[code] == name for code in codes)
        typed = {wanted.get(code) for code in codes}
        is_inherited = clusters.match(namings[number])[0] < SAME_CLUSTER
        if len(typed) == 1 and None not in typed and is_inherited:
            return False  # keep an inherited name in the log, for the cluster it was given to
        return is_showing and any(now.names.get(code) != wanted.get(code) for code in codes)

    replaced = tuple(n for n, codes in now.matched.items() if is_replaced(n, codes))
    # Add a naming for each wanted name, except those that the remaining namings give already.
    left = matches({n: each for n, each in namings.items() if n not in replaced}, clusters)
    in_place = {(left.texts[codes[0]], *sorted(codes)) for codes in left.applied.values()}
    groups: dict[str, list[int]] = {}
    for code, label in enumerate(labels):
        groups.setdefault(wanted.get(code, label), []).append(code)
    if len(groups) < 2:
        raise ValueError("All the clusters would have one name, and silhouettes need two clusters.")
    rows, changes = members(clusters.codes, len(labels)), []
    for text, codes in groups.items():
        if (text, *codes) not in in_place and any(code in wanted for code in codes):
            codes = sorted(codes, key=wanted.__contains__)  # one that keeps its label goes first
            own = tuple(clusters.rows_for_log(rows[code]) for code in codes)
            changes.append(Naming(wanted.get(codes[0]), own, clusters.checksums[0]))
    return Edit(tuple(changes), replaced)


def _by_code(names: Pairs, clusters: Clusters, shown: list[str]) -> dict[int, str]:
    """Check names, and key them by code. "Cluster 2" merges with cluster 2 if that has no name."""
    names = Pairs(pair for pair in names if pair[1])
    codes = {str(label): code for code, label in enumerate(clusters.labels)}
    if unknown := [label for label, _ in names if str(label) not in codes]:
        raise ValueError(
            f"names has the key {unknown[0]!r}, which is no cluster's label. "
            f"The labels are {listing([repr(label) for label in clusters.labels], 12)}."
        )
    if taken := [name for _, name in names if name in clusters.noise]:
        raise ValueError(f"{taken[0]!r} is the label of the noise, so it cannot name a cluster.")
    wanted = {codes[str(label)]: name for label, name in names}
    unnamed = {text for text, code in codes.items() if code not in wanted}
    titles = {name: TITLE.sub("", name) for name in wanted.values() if name not in shown}
    return {c: titles[name] if titles.get(name) in unnamed else name for c, name in wanted.items()}


def splitting_edit(log: Log, clusters: Clusters, parts: list[Array]) -> Edit:
    """Split a cluster into ``parts``, which are named after it: "Name 1", "Name 2" and so on.

    The edit cancels the cluster's name, and any merge that would join the parts again.
    """
    codes, now = np.unique(clusters.codes[np.concatenate(parts)]), matches(log.namings, clusters)
    inside = {number: own for number, own in now.matched.items() if np.isin(own, codes).all()}
    replaced = tuple(n for n, own in inside.items() if len(own) > 1 or n in now.applied)
    of = tuple(clusters.rows_for_log(np.flatnonzero(clusters.codes == code)) for code in codes)
    into = tuple(map(clusters.rows_for_log, parts))
    given = [name for n in replaced if n in now.applied and (name := log.namings[n].name)]
    wanted = [f"{name[: LONGEST_NAME - 10]} {at + 1}" for name in given for at in range(len(into))]
    names = zip(make_unique(wanted, now.texts), into, strict=False)
    return Edit((Split(of, into), *(Naming(n, (rows,), 0) for n, rows in names)), replaced)


def excluding_edit(log: Log, wanted: RowSet, refitted: Clustering | None) -> Edit:
    """Exclude exactly the ``wanted`` rows. Pass the clustering as ``refitted`` if k may drop."""
    exclusions = log.exclusions.items()
    replaced = [n for n, e in exclusions if not np.isin(e.rows.positions, wanted.positions).all()]
    staying = log.then(Edit((), tuple(replaced))).excluded
    new = np.setdiff1d(wanted.positions, staying.positions, assume_unique=True)
    # Each whole cluster is a separate change, so that reverting it raises k by one again.
    whole = _whole_clusters(new, refitted) if refitted else []
    rest = np.setdiff1d(new, np.concatenate([NO_ROWS, *whole]), assume_unique=True)
    changes = [Exclusion(RowSet(rows), 1) for rows in whole]
    changes += [Exclusion(RowSet(rest))] if len(rest) else []
    return Edit(tuple(changes), tuple(replaced))


def _whole_clusters(rows: Array, found: Clustering) -> list[Array]:
    """List the clusters that lie wholly in ``rows``, but so few that two others remain."""
    positions, answer = found.rows.whole.positions, found.answer
    goes, clusters = np.isin(positions, rows), members(answer.codes, len(answer.names))
    return [positions[own] for own in clusters if goes[own].all()][: len(clusters) - 2]
