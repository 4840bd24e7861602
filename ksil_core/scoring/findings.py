"""What stands out in a clustering, in plain sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ksil_core.arrays import NO_ROWS, Array
from ksil_core.data.labels import Labeling
from ksil_core.scoring.context import Context
from ksil_core.scoring.valleys import Border
from ksil_core.wording import as_typed, count, dominance, listing, percent, quoted

BORDER = 0.4  # of a weak mean: a row under this lies between its cluster and its neighbour
OVERLAP = 0.15  # share of the smaller cluster's size that lies on a pair's border
TINY = 0.01
GAP = 0.05
GAPPIER = 0.4  # by so much must a cluster's share of rows with gaps exceed the rest's
MOST_OF_A_KIND = 3
MOST_CELLS = 4
# Two clusters with a gap between them do not overlap, however low their silhouettes.
BETWEEN = {
    "cut": " No gap lies between them: they are one cloud, cut in two.",
    "unclear": "",
}
Pair = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Finding:
    """One sentence, how much it matters, and the input positions of the rows behind it."""

    kind: str
    text: str
    importance: float
    rows: Array
    columns: tuple[Any, ...] = ()  # those that the sentence names
    halves: tuple[int, ...] = ()  # the two clusters, if it says that they are one cloud
    divides: int | None = None  # the cluster, if it says that it is several groups


def find(
    labeling: Labeling, values: Array, neighbors: Array, means: Array, context: Context
) -> tuple[Finding, ...]:
    """List the findings, most important first."""
    overlaps = _overlaps(labeling, values, neighbors, round(BORDER * context.weak_below, 3))
    borders = _borders(context, list(overlaps))
    found = [
        *_dominant_column(context),
        *_far_rows(labeling, context),
        *_one_value(labeling, context),
        *_unrelated(context),
        *_made_by_gaps(labeling, context),
        *_tiny_clusters(labeling, means, context),
        *_weak_clusters(labeling, means, context.weak_below),
        *_gap(labeling, means),
        *(
            _with_border(finding, pair, borders[pair])
            for pair, finding in overlaps.items()
            if borders[pair] != "gap"
        ),
        *_cuts(labeling, [p for p, kind in borders.items() if kind == "cut" and p not in overlaps]),
        *_misplaced(labeling, values, neighbors),
    ]
    parted = _parted(labeling, borders)
    if not found:
        text = (
            f"Nothing stands out: every cluster averages {means.min():z.2f} or more, "
            f"and no row sits closer to another cluster. {parted}"
        )
        return (Finding("sound", text.strip(), 0, NO_ROWS),)
    found += [Finding("parted", parted, 0.5, NO_ROWS)] if parted else []
    return tuple(sorted(found, key=lambda finding: -finding.importance))


def _rows_of(labeling: Labeling, clusters: Any) -> Array:
    return np.flatnonzero(np.isin(labeling.codes, clusters))


def _dominant_column(context: Context) -> Iterator[Finding]:
    if context.dominant:
        yield Finding("column", dominance(*context.dominant), 3, NO_ROWS, context.dominant[:1])


def _far_rows(labeling: Labeling, context: Context) -> Iterator[Finding]:
    rows, cells = context.far_cells
    if len(rows):
        examples = [
            f"{quoted(cell.column)} is {as_typed(cell.value)} in row {labeling.index[cell.row]}"
            for cell in cells
        ]
        lie = (
            "1 row lies far out, and was"
            if len(rows) == 1
            else f"{len(rows):,} rows lie far out, and were"
        )
        text = f"{lie} pulled in so as not to bend the clusters: {listing(examples, MOST_CELLS)}."
        yield Finding("far", text, 2.2, rows, tuple(cell.column for cell in cells))


def _one_value(labeling: Labeling, context: Context) -> Iterator[Finding]:
    by_column: dict[Any, dict[int, Any]] = {}
    for cluster, cell in context.one_value:
        by_column.setdefault(cell.column, {})[cluster] = cell.value
    for column, values in by_column.items():
        names = listing(list(labeling.names[list(values)]))
        subject = f"Cluster {names} is" if len(values) == 1 else f"Clusters {names} are each"
        text = (
            f"{subject} just one value of {quoted(column)}: "
            f"{listing([as_typed(value) for value in values.values()])}. "
            "To look past that, leave the column out."
        )
        yield Finding("value", text, 2.4, _rows_of(labeling, list(values)), (column,))


def _unrelated(context: Context) -> Iterator[Finding]:
    for note in context.dataset.record if context.dataset else ():
        if note.kind == "unrelated":
            yield Finding("unrelated", note.text, 2.5, NO_ROWS, note.columns)


def _made_by_gaps(labeling: Labeling, context: Context) -> Iterator[Finding]:
    """Filled rows are alike in being average, which can be all that holds a cluster together."""
    if context.dataset is None or (n_filled := context.dataset.n_filled) is None:
        return
    positions, usual = context.dataset.positions, int(np.quantile(n_filled, 0.25))
    codes, sizes = labeling.codes[positions], labeling.sizes
    has_gaps = (n_filled > 2 * usual) & (codes >= 0)
    counts = np.bincount(codes[has_gaps], minlength=len(sizes))
    own, rest = counts / sizes, (counts.sum() - counts) / (sizes.sum() - sizes)
    gaps = f"more than {count(2 * usual, 'gap')}" if usual else "gaps"
    for cluster in np.flatnonzero((own > 0.5) & (own - rest > GAPPIER) & (counts >= 5)).tolist():
        text = (
            f"Cluster {labeling.names[cluster]} is mainly rows that had {gaps}: "
            f"{percent(own[cluster])} of it, against {percent(rest[cluster])} of the rest. "
            "It may show who left cells empty, and not a group."
        )
        yield Finding("filled", text, 2.6, positions[has_gaps & (codes == cluster)])


def _tiny_clusters(labeling: Labeling, means: Array, context: Context) -> Iterator[Finding]:
    sizes = labeling.sizes
    alone = np.flatnonzero(sizes == 1)
    # Among very many clusters, 1% of the rows is an ordinary size.
    tiny = np.flatnonzero((sizes < TINY * sizes.sum()) & (sizes < 0.2 * sizes.mean()))
    if len(alone):
        text = f"{_clusters_have(labeling, alone)} only one row, which scores 0 by convention."
        yield Finding("single", text, 1.2, _rows_of(labeling, alone))
    if len(tiny):
        macro, without = means.mean(), np.delete(means, tiny).mean()
        effect = f", and macro is {macro:z.2f} with them but {without:z.2f} without"
        advice = ' A column has a long tail or far values, so try scale="balanced".'
        text = (
            f"{_clusters_have(labeling, tiny)} under 1% of the rows "
            f"({listing([f'{size:,}' for size in sizes[tiny]])} of {sizes.sum():,})"
            f"{effect if macro > without + 0.01 else ''}."
            f"{advice if context.needs_balancing else ''}"
        )
        yield Finding("tiny", text, 2 + macro - without, _rows_of(labeling, tiny))


def _clusters_have(labeling: Labeling, clusters: Array) -> str:
    names = listing(list(labeling.names[clusters]))
    return f"Cluster {names} has" if len(clusters) == 1 else f"Clusters {names} each have"


def _weak_clusters(labeling: Labeling, means: Array, bar: float) -> Iterator[Finding]:
    weak = np.array([c for c in np.argsort(means) if means[c] < bar and labeling.sizes[c] > 1])
    if len(weak) > MOST_OF_A_KIND:
        text = (
            f"{len(weak):,} of {len(means):,} clusters are weak, with a mean silhouette under "
            f"{bar:.2g}. The weakest is {labeling.names[weak[0]]}, at {means[weak[0]]:z.2f}."
        )
        yield Finding("weak", text, 2 - means[weak[0]], _rows_of(labeling, weak))
        return
    for cluster in weak.tolist():
        text = (
            f"Cluster {labeling.names[cluster]} is weak: its "
            f"{count(labeling.sizes[cluster], 'row')} average {means[cluster]:z.2f}."
        )
        yield Finding("weak", text, 2 - means[cluster], _rows_of(labeling, cluster))


def _gap(labeling: Labeling, means: Array) -> Iterator[Finding]:
    shares = labeling.sizes / labeling.sizes.sum()
    micro, macro = float(shares @ means), float(means.mean())
    if abs(micro - macro) >= GAP:
        pull = (shares - 1 / len(means)) * (means - macro) * np.sign(micro - macro)
        cluster, side = int(np.argmax(pull)), "above" if micro > macro else "below"
        text = (
            f"Micro ({micro:z.2f}) is {side} macro ({macro:z.2f}), "
            f"mostly because cluster {labeling.names[cluster]} averages {means[cluster]:z.2f} and "
            f"counts for {percent(shares[cluster])} of micro "
            f"but {percent(1 / len(means))} of macro."
        )
        yield Finding("gap", text, 1.3 + abs(micro - macro), _rows_of(labeling, cluster))


def _overlaps(
    labeling: Labeling, values: Array, neighbors: Array, edge: float
) -> dict[Pair, Finding]:
    codes, sizes, n_clusters = labeling.codes, labeling.sizes, len(labeling.sizes)
    border = np.flatnonzero((values < edge) & (sizes[codes] > 1))
    ends = np.sort([codes[border], neighbors[border]], axis=0)
    pairs = ends[0] * n_clusters + ends[1]
    distinct, counts = np.unique(pairs, return_counts=True)
    firsts, seconds = np.divmod(distinct, n_clusters)
    shares = counts / np.minimum(sizes[firsts], sizes[seconds]) * (counts > 2)
    found = {}
    for at in np.argsort(-shares, kind="stable")[:MOST_OF_A_KIND]:
        if shares[at] >= OVERLAP:
            first, second = int(firsts[at]), int(seconds[at])
            text = (
                f"Clusters {labeling.names[first]} and {labeling.names[second]} overlap: "
                f"{counts[at]:,} of their {sizes[first] + sizes[second]:,} rows lie on or past "
                f"the border between them (silhouette under {edge:.2g})."
            )
            importance = 1.4 + 0.3 * min(shares[at], 1)
            found[first, second] = Finding(
                "overlap", text, importance, border[pairs == distinct[at]]
            )
    return found


def _with_border(overlap: Finding, pair: Pair, border: Border) -> Finding:
    halves = pair if border == "cut" else ()
    return replace(overlap, text=overlap.text + BETWEEN[border], halves=halves)


def _borders(context: Context, more: list[Pair]) -> dict[Pair, Border]:
    """Judge the borders between neighbours, and between some ``more`` pairs."""
    if (valleys := context.valleys) is None:
        return dict.fromkeys(more, "unclear")
    return {pair: valleys.border(*pair) for pair in [*valleys.neighbours(), *more]}


def _cuts(labeling: Labeling, pairs: list[Pair]) -> Iterator[Finding]:
    if len(pairs) > MOST_OF_A_KIND:
        text = (
            f"No gap lies between {len(pairs)} pairs of neighbours, so each is one cloud, cut in "
            f"two: {_named_pairs(labeling, pairs)}."
        )
        yield Finding("cut", text, 1.5, _rows_of(labeling, np.unique(pairs)))
        return
    for pair in pairs:
        names = listing(list(labeling.names[list(pair)]))
        text = f"No gap lies between clusters {names}: they are one cloud, cut in two."
        yield Finding("cut", text, 1.5, _rows_of(labeling, pair), halves=pair)


def _parted(labeling: Labeling, borders: dict[Pair, Border]) -> str:
    gaps = [pair for pair, kind in borders.items() if kind == "gap"]
    if len(gaps) == len(borders) >= len(labeling.sizes) - 1:
        return "A real gap lies between all neighbours."
    return f"A real gap lies between clusters {_named_pairs(labeling, gaps)}." if gaps else ""


def _named_pairs(labeling: Labeling, pairs: list[Pair]) -> str:
    written = [f"{labeling.names[first]} and {labeling.names[second]}" for first, second in pairs]
    more = len(written) - MOST_OF_A_KIND
    return "; ".join(
        [*written[:MOST_OF_A_KIND], *([f"and {count(more, 'more pair')}"] if more > 0 else [])]
    )


def _misplaced(labeling: Labeling, values: Array, neighbors: Array) -> Iterator[Finding]:
    rows = np.flatnonzero(values < 0)
    if len(rows):
        n_clusters, share = len(labeling.sizes), len(rows) / len(labeling.kept)
        moves, counts = np.unique(
            labeling.codes[rows] * n_clusters + neighbors[rows], return_counts=True
        )
        source, target = labeling.names[list(divmod(moves[counts.argmax()], n_clusters))]
        sit = "sits" if len(rows) == 1 else "sit"
        text = (
            f"{count(len(rows), 'row')} ({percent(share)}) {sit} closer to another cluster, "
            f"{'' if len(moves) == 1 else f'{counts.max():,} of them '}in cluster {source} "
            f"leaning toward {target}."
        )
        yield Finding("misplaced", text, 1 + share, rows)
