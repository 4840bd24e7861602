"""Make a `SavedClustering` from a fit: first its centres and splits, and then its summaries."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, frozen, spaced_rows
from ksil_core.data.dataset import Dataset
from ksil_core.data.matrix import read_matrix
from ksil_core.data.preparation import Preparation
from ksil_core.data.sources import rows_of
from ksil_core.data.table import as_source
from ksil_core.saving.centers import centers_for, centers_for_parts
from ksil_core.saving.digest import digest_of
from ksil_core.saving.labelling import nearest_and_distance
from ksil_core.saving.mismatch import refuse_mismatches
from ksil_core.saving.saved import SavedClustering
from ksil_core.saving.space import Space
from ksil_core.saving.splits import Split, final_labels
from ksil_core.saving.summaries import radii_of, summaries_of

SCREENED_ROWS = 50_000  # more would not make the histograms any better


def saved_from(
    dataset: Dataset,
    labels: pd.Series,
    *,
    names: Mapping[Any, str],
    settings: Mapping[str, Any],
    model: Any = None,
    source: Any = None,
    spherical: bool = False,
    centers: Array | None = None,
    noise_label: Any = -1,
    splits: Sequence[tuple[pd.Series, Array | None]] = (),
) -> SavedClustering:
    """Keep a clustering as centres that are checked to give its labels on the fitted rows.

    ``labels`` are unnamed, and on the input's index. ``centers`` lie in the space of ``dataset.X``,
    one for each sorted label; without them, the ``model``'s serve, or else the clusters' means.
    ``source`` is the table as the model reads it, by default the dataset's.

    ``labels`` are those from before any split, and ``splits`` are as `with_splits` takes them.
    ``names`` may name parts as well, and a shared name merges any centres and parts. The result
    has no summaries or digest, which labelling does not need; `record_fit` adds them.
    """
    source = dataset.source if source is None else as_source(source)
    labeling = read_matrix(dataset).labeling(labels, noise_label)
    clusters = _plain_labels(labeling.names)
    space, found = centers_for(
        dataset,
        labeling,
        source=source,
        model=model,
        spherical=spherical,
        centers=centers,
        noise_label=noise_label,
    )
    whole = SavedClustering(
        labels=clusters,
        names={},
        centers=frozen(found),
        preparation=replace(space.preparation, extent=None, screen=None),
        affine=space.affine,
        spherical=space.spherical,
        settings=_plain_settings(settings),
    )
    saved = with_splits(whole, source, splits)
    named = [label for label in saved.all_labels if names.get(label) not in (None, "")]
    return replace(saved, names={label: str(names[label]) for label in named})


def with_splits(
    saved: SavedClustering, source: Any, splits: Sequence[tuple[pd.Series, Array | None]]
) -> SavedClustering:
    """Add splits, in their order, as centres that are checked to give the parts' rows their labels.

    Each split is a pair. Its Series has an entry for each row of ``source``: the label of the row's
    part, which is a new whole number or text, or a missing value outside the cluster that is split.
    Its array has a centre for each sorted label, in the space that was clustered. If that is None
    or does not give the labels, the parts' means are used.
    """
    for parts, centers in splits:
        inside = np.flatnonzero(parts.notna())
        X, kept = saved.space.place(rows_of(source, inside))
        codes, labels = pd.factorize(parts.iloc[inside[kept]].convert_dtypes(), sort=True)
        split = Split(
            of=tuple(saved.all_labels[code] for code in np.unique(saved.codes_of(X))),
            labels=_plain_labels(labels),
            centers=frozen(centers_for_parts(X, codes, centers, saved.space)),
        )
        final_labels(saved.labels, (*saved.splits, split))  # raises if the labels are taken
        if summaries := saved.summaries:
            # These may be other rows than were fitted, so they give only the parts' proportions.
            n_rows = sum(summaries.sizes[saved.all_labels.index(label)] for label in split.of)
            sizes = [round(n_rows * size / len(codes)) for size in np.bincount(codes).tolist()]
            summaries = replace(summaries, sizes=(*summaries.sizes, *sizes))
        saved = replace(saved, splits=(*saved.splits, split), summaries=summaries)
    return saved


def record_fit(saved: SavedClustering, source: Any, excluded: Sequence[int]) -> SavedClustering:
    """Add all else that a file holds: summaries, the excluded rows, and their table's digest."""
    saved = replace(summarise(saved, source, excluded), excluded=tuple(map(int, excluded)))
    return replace(saved, digest=digest_of(source, saved.preparation.columns))


def summarise(saved: SavedClustering, source: Any, excluded: Sequence[int]) -> SavedClustering:
    """Add summaries of a table's rows, unless the clustering has some.

    Rows that were dropped for their missing values count, as new rows have such too.
    """
    if saved.summaries:
        return saved
    rows = rows_of(source, np.delete(np.arange(source.shape[0]), excluded)) if excluded else source
    values = saved.space.read(rows, quietly=True)
    chunks = saved.space.chunks(values)
    placed = ((saved.codes_of(X), *nearest_and_distance(X, saved.centers)) for X, _ in chunks)
    codes, nearest, distances = map(np.concatenate, zip(*placed, strict=True))
    summaries = replace(
        summaries_of(saved.preparation, values),
        sizes=tuple(np.bincount(codes, minlength=len(saved.all_labels)).tolist()),
        radii=radii_of(nearest, distances, len(saved.centers)),
    )
    return replace(saved, summaries=summaries)


def strict_preparation(dataset: Dataset, spherical: bool) -> Preparation:
    """Return a dataset's preparation, made to refuse the batches that `predict` would refuse."""
    space, source = Space(dataset.preparation, spherical=spherical), dataset.source
    if space.ignores_length or not space.preparation.knows_names:
        return space.preparation
    rows = np.delete(np.arange(source.shape[0]), dataset.excluded)
    values = space.read(rows_of(source, rows[spaced_rows(len(rows), SCREENED_ROWS)]), quietly=True)
    screen = partial(refuse_mismatches, space, summaries_of(space.preparation, values))
    return replace(space.preparation, screen=screen)


def _plain_labels(found: pd.Index) -> tuple[Any, ...]:
    labels = [each.item() if isinstance(each, np.generic) else each for each in found]
    if odd := [label for label in labels if not isinstance(label, int | str)]:
        raise ValueError(
            f"Only labels that are whole numbers or text can be saved; got {odd[0]!r}. "
            "Pass labels.astype(str)."
        )
    return tuple(labels)


def _plain_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Copy them through JSON, so that they are the same before and after a save."""
    try:
        return json.loads(json.dumps(dict(settings), allow_nan=False, default=np.generic.item))
    except (TypeError, ValueError) as error:
        raise ValueError(f"The settings must be plain JSON values: {error}.") from None
