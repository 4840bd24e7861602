"""The findings of a report: sentences on what stands out in a clustering."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ksil_core.arrays import NO_ROWS, Array, divisor, sum_by_cluster
from ksil_core.data.labels import Labeling
from ksil_core.scoring.context import Context
from ksil_core.scoring.valleys import Borders, Pair
from ksil_core.wording import as_typed, count, dominance_text, listing, percent, quoted

WEAK = 0.25  # the usual reading: no substantial structure at or below this mean
TINY = 0.01  # of the rows: such a cluster is often a few outliers
DIFFERENCE = 0.05  # between micro and macro, below which it hardly matters which one is read
MORE_MISSING = 0.4  # how far a cluster's share of incomplete rows must exceed the rest's
MOST_OF_A_KIND = 3  # more findings of one kind become one sentence
LEVEL = 0.8  # of the between-cluster sum of squares: above it, overall rating level dominates


@dataclass(frozen=True, eq=False)
class Finding:
    """One sentence, how much it matters, and the input positions of the rows behind it."""

    kind: str
    text: str
    importance: float
    rows: Array
    columns: tuple[Any, ...] = ()  # those that the sentence names
    halves: tuple[int, ...] = ()  # the two clusters, if it says that they may be one cloud
    divides: int | None = None  # the cluster, if it says that it is several groups


def list_findings(
    labeling: Labeling, values: Array, neighbors: Array, means: Array, context: Context
) -> tuple[Finding, ...]:
    """List the findings, most important first."""
    borders = context.borders
    found = [
        *_column_findings(context),
        *_outliers(labeling, context),
        *_one_value(labeling, context),
        *_rating_level(context),
        *_imputed_clusters(labeling, context),
        *_tiny_clusters(labeling, means, context),
        *_weak_clusters(labeling, means, borders),
        *_micro_and_macro(labeling, means),
        *_overlaps(labeling, borders.crowded),
        *_curved(labeling, borders.curved),
        *_misplaced(labeling, values, neighbors, borders.curved),
    ]
    gaps = _real_gaps(labeling, borders)
    if not found:
        text = (
            f"Nothing stands out: every cluster averages {means.min():z.2f} or more, "
            f"and no row sits closer to another cluster. {gaps}"
        )
        return (Finding("sound", text.strip(), 0, NO_ROWS),)
    found += [Finding("separate", gaps, 0.5, NO_ROWS)] if gaps else []
    return tuple(sorted(found, key=lambda finding: -finding.importance))


def rows_in(labeling: Labeling, clusters: Any) -> Array:
    """Return the positions of the rows in some clusters."""
    return np.flatnonzero(np.isin(labeling.codes, clusters))


def _column_findings(context: Context) -> Iterator[Finding]:
    if context.dominant:
        yield Finding("column", dominance_text(*context.dominant), 3, NO_ROWS, context.dominant[:1])
    for note in context.dataset.record if context.dataset else ():
        if note.kind == "unrelated":
            yield Finding("unrelated", note.text, 2.5, NO_ROWS, note.columns)


def _outliers(labeling: Labeling, context: Context) -> Iterator[Finding]:
    """Count the rows that were clipped, and quote one outlier of each column."""
    if (dataset := context.dataset) is None or not len(dataset.clipped[0]):
        return
    (rows, features), examples = dataset.clipped, {}
    for feature, first in zip(*np.unique(features, return_index=True), strict=True):
        column, value = dataset.cell(rows[first], feature)
        name = labeling.index[dataset.positions[rows[first]]]
        examples[column] = f"{quoted(column)} is {as_typed(value)} in row {name}"
    rows = np.unique(dataset.positions[rows])
    are = "is an outlier, and was" if len(rows) == 1 else "are outliers, and were"
    text = f"{count(len(rows), 'row')} {are} clipped so as not to distort the clusters: "
    yield Finding("far", f"{text}{listing([*examples.values()])}.", 2.2, rows, tuple(examples))


def _one_value(labeling: Labeling, context: Context) -> Iterator[Finding]:
    for column, values in context.one_value.items():
        subject = clusters_that(labeling, list(values), "is", "are each")
        text = (
            f"{subject} just one value of {quoted(column)}: "
            f"{listing([as_typed(value) for value in values.values()])}. "
            "To look past that, leave the column out."
        )
        yield Finding("value", text, 2.4, rows_in(labeling, list(values)), (column,))


def _rating_level(context: Context) -> Iterator[Finding]:
    """Flag survey clusters that differ mainly in how high people rate everything."""
    dataset, X, codes = context.dataset, context.sample, context.codes
    if X is None or codes is None or not dataset or dataset.preparation.relative:
        return
    if not dataset.batteries or X.shape[1] != dataset.X.shape[1]:
        return
    sizes, spans = np.bincount(codes), dataset.preparation.spans
    sums = sum_by_cluster(X - X.mean(axis=0), codes, len(sizes))
    offsets = sums / np.sqrt(divisor(sizes))[:, None]  # squares add up to the between-cluster SS
    items = [[spans[at].start for at in battery] for battery in dataset.batteries]
    level = sum(len(each) * (offsets[:, each].mean(axis=1) ** 2).sum() for each in items)
    if level > LEVEL * (offsets**2).sum():
        text = (
            "The clusters differ mainly in level: some rate everything higher than others do. "
            "To group people by what they prefer, use relative=True."
        )
        yield Finding("level", text, 2.7, NO_ROWS)


def _imputed_clusters(labeling: Labeling, context: Context) -> Iterator[Finding]:
    """Flag clusters of mostly imputed rows, which may be alike only in being average."""
    if context.dataset is None or (n_filled := context.dataset.n_filled) is None:
        return
    positions, usual = context.dataset.positions, int(np.quantile(n_filled, 0.25))
    codes, sizes = labeling.codes[positions], labeling.sizes
    is_filled = (n_filled > 2 * usual) & (codes >= 0)
    counts = np.bincount(codes[is_filled], minlength=len(sizes))
    filled, totals = labeling.weight_of(positions[is_filled]), labeling.totals
    own, rest = filled / totals, (filled.sum() - filled) / (totals.sum() - totals)
    missing = f"more than {count(2 * usual, 'missing value')}" if usual else "missing values"
    is_suspect = (own > 0.5) & (own - rest > MORE_MISSING) & (counts >= 5)
    for cluster in np.flatnonzero(is_suspect).tolist():
        text = (
            f"Cluster {labeling.names[cluster]} is mainly rows that had {missing}: "
            f"{percent(own[cluster])} of it, against {percent(rest[cluster])} of the rest. "
            "It may show which rows are incomplete, and not a group."
        )
        yield Finding("filled", text, 2.6, positions[is_filled & (codes == cluster)])


def _tiny_clusters(labeling: Labeling, means: Array, context: Context) -> Iterator[Finding]:
    sizes = labeling.sizes
    alone = np.flatnonzero(sizes == 1)
    # Among very many clusters, 1% of the rows is an ordinary size.
    tiny = np.flatnonzero((sizes < TINY * sizes.sum()) & (sizes < 0.2 * sizes.mean()))
    if len(alone):
        subject = clusters_that(labeling, alone, "has", "each have")
        text = f"{subject} only one row, which scores 0 by convention."
        yield Finding("single", text, 1.2, rows_in(labeling, alone))
    if len(tiny):
        macro, without = means.mean(), np.delete(means, tiny).mean()
        effect = f", and macro is {macro:z.2f} with them but {without:z.2f} without"
        advice = ' A column has a long tail or outliers, so try scale="balanced".'
        text = (
            f"{clusters_that(labeling, tiny, 'has', 'each have')} under 1% of the rows "
            f"({listing([f'{size:,}' for size in sizes[tiny]])} of {sizes.sum():,})"
            f"{effect if macro > without + 0.01 else ''}."
            f"{advice if context.needs_balancing else ''}"
        )
        yield Finding("tiny", text, 2 + macro - without, rows_in(labeling, tiny))


def clusters_that(labeling: Labeling, clusters: Any, singular: str, plural: str) -> str:
    """Begin a sentence about some clusters, with the verb that agrees."""
    names = listing(list(labeling.names[clusters]))
    return f"Cluster {names} {singular}" if len(clusters) == 1 else f"Clusters {names} {plural}"


def _weak_clusters(labeling: Labeling, means: Array, borders: Borders) -> Iterator[Finding]:
    """Flag low silhouettes, but only with overlap: in many dimensions all groups score low."""
    exempt = {*np.ravel(list(borders.grades))} - {*np.ravel(borders.crowded)}
    low = (c for c in np.argsort(means) if means[c] < WEAK and labeling.sizes[c] > 1)
    weak = np.array([cluster for cluster in low if cluster not in exempt])
    if len(weak) > MOST_OF_A_KIND:
        text = (
            f"{len(weak):,} of {len(means):,} clusters are weak, with a mean silhouette under "
            f"{WEAK}. The weakest is {labeling.names[weak[0]]}, at {means[weak[0]]:z.2f}."
        )
        yield Finding("weak", text, 2 - means[weak[0]], rows_in(labeling, weak))
        return
    for cluster in weak.tolist():
        text = (
            f"Cluster {labeling.names[cluster]} is weak: its "
            f"{count(labeling.sizes[cluster], 'row')} average {means[cluster]:z.2f}."
        )
        yield Finding("weak", text, 2 - means[cluster], rows_in(labeling, cluster))


def _micro_and_macro(labeling: Labeling, means: Array) -> Iterator[Finding]:
    """Name the cluster that does most to make the two averages differ."""
    shares = labeling.totals / labeling.totals.sum()
    micro, macro = float(shares @ means), float(means.mean())
    if abs(micro - macro) >= DIFFERENCE:
        pull = (shares - 1 / len(means)) * (means - macro) * np.sign(micro - macro)
        cluster, side = int(np.argmax(pull)), "above" if micro > macro else "below"
        text = (
            f"Micro ({micro:z.2f}) is {side} macro ({macro:z.2f}), "
            f"mostly because cluster {labeling.names[cluster]} averages {means[cluster]:z.2f} and "
            f"counts for {percent(shares[cluster])} of micro "
            f"but {percent(1 / len(means))} of macro."
        )
        yield Finding("averages", text, 1.3 + abs(micro - macro), rows_in(labeling, cluster))


def _overlaps(labeling: Labeling, pairs: list[Pair]) -> Iterator[Finding]:
    cut = "may be one cloud, cut in two"
    if len(pairs) > MOST_OF_A_KIND:
        named = _named_pairs(labeling, pairs)
        text = f"{len(pairs)} pairs of neighbours overlap, and each {cut}: {named}."
        yield Finding("overlap", text, 1.5, rows_in(labeling, np.unique(pairs)))
        return
    for pair in pairs:
        text = f"Clusters {_named_pairs(labeling, [pair])} overlap, with no gap: they {cut}."
        yield Finding("overlap", text, 1.5, rows_in(labeling, pair), halves=pair)


def _curved(labeling: Labeling, pairs: list[Pair]) -> Iterator[Finding]:
    if pairs:
        text = (
            f"Clusters {_named_pairs(labeling, pairs)} do not touch, but they are not round, "
            "and the silhouette misjudges such shapes."
        )
        yield Finding("shape", text, 2, rows_in(labeling, np.unique(pairs)))


def _real_gaps(labeling: Labeling, borders: Borders) -> str:
    if len(gaps := borders.gaps) == len(labeling.sizes) - 1:
        return "A real gap lies between all neighbours."
    return f"A real gap lies between clusters {_named_pairs(labeling, gaps)}." if gaps else ""


def _named_pairs(labeling: Labeling, pairs: list[Pair]) -> str:
    written = [f"{labeling.names[first]} and {labeling.names[second]}" for first, second in pairs]
    if len(written) > MOST_OF_A_KIND:
        written[MOST_OF_A_KIND:] = [f"and {count(len(written) - MOST_OF_A_KIND, 'more pair')}"]
    return "; ".join(written)


def _misplaced(
    labeling: Labeling, values: Array, neighbors: Array, curved: list[Pair]
) -> Iterator[Finding]:
    rows = np.flatnonzero(values < 0)
    for pair in curved:
        rows = rows[~(np.isin(labeling.codes[rows], pair) & np.isin(neighbors[rows], pair))]
    if len(rows):
        n_clusters, totals = len(labeling.sizes), labeling.totals
        share = labeling.weight_of(rows).sum() / totals.sum()
        part = percent(share) + ("" if labeling.weights is None else " weighted")
        pairs = labeling.codes[rows] * n_clusters + neighbors[rows]
        moves, counts = np.unique(pairs, return_counts=True)
        source, target = labeling.names[list(divmod(moves[counts.argmax()], n_clusters))]
        sit = "sits" if len(rows) == 1 else "sit"
        text = (
            f"{count(len(rows), 'row')} ({part}) {sit} closer to another cluster, "
            f"{'' if len(moves) == 1 else f'{counts.max():,} of them '}in cluster {source} "
            f"leaning toward {target}."
        )
        yield Finding("misplaced", text, 1 + share, rows)
