"""Generated tables with known groups: nested, unequal and overlapping."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tests import oracles

Labelled = tuple[str, pd.DataFrame, np.ndarray]
# The groups within each far group, and the columns.
NESTED = (
    *(((2, 2), 2), ((3, 3), 2), ((2, 2, 2), 3), ((3, 3, 3), 4), ((2, 3), 5)),
    *(((4, 4), 3), ((1, 3), 2), ((3, 2, 3), 8), ((2, 2, 2, 2), 6), ((4, 4, 4), 4)),
)
# The groups' sizes, and the columns.
UNEQUAL = (
    *(((1000, 200, 50), 2), ((600, 300, 150, 75, 40), 4), ((800, 800, 60, 60), 3)),
    *(((500, 100, 100, 100, 100, 100), 6), ((900, 100), 5), ((60, 40, 30, 20), 3)),
)
# The number of groups, the columns, and the standard deviations between the nearest centres.
OVERLAPPING = ((3, 2, 3.0), (4, 3, 3.5), (5, 5, 3.0), (6, 2, 3.5), (4, 10, 3.0), (7, 6, 4.0))


def nested_tables(seed: int) -> Iterator[Labelled]:
    """Yield far groups that are each made of clear ones."""
    for at, (parts, n_columns) in enumerate(NESTED):
        rng = np.random.default_rng([seed, 0, at])
        far = _centers(rng, len(parts), n_columns, 40)
        near = [_centers(rng, count, n_columns, 7) for count in parts]
        centers = np.vstack([middle + own for middle, own in zip(far, near, strict=True)])
        sizes = rng.integers(60, 140, len(centers))
        yield f"nested, {' + '.join(map(str, parts))}", *_around(rng, centers, sizes)


def unequal_tables(seed: int) -> Iterator[Labelled]:
    """Yield clear groups of very different sizes."""
    for at, (sizes, n_columns) in enumerate(UNEQUAL):
        rng = np.random.default_rng([seed, 1, at])
        centers = _centers(rng, len(sizes), n_columns, 7)
        yield f"unequal, {sizes[0]} to {sizes[-1]} rows", *_around(rng, centers, sizes)


def overlapping_tables(seed: int) -> Iterator[Labelled]:
    """Yield groups that touch, then a survey and a table of customers, both with gaps."""
    for at, (k, n_columns, apart) in enumerate(OVERLAPPING):
        rng = np.random.default_rng([seed, 2, at])
        centers, sizes = _centers(rng, k, n_columns, apart), rng.integers(100, 200, k)
        yield f"overlapping, {k} in {n_columns} columns", *_around(rng, centers, sizes)
    yield "survey", *oracles.survey(seed=seed)
    yield "customers", *oracles.customers(seed=seed)


def _centers(rng: np.random.Generator, count: int, n_columns: int, apart: float) -> np.ndarray:
    """Put each centre just so far from an earlier one, and no nearer to any."""
    centers = np.zeros((1, n_columns))
    while len(centers) < count:
        way = rng.normal(size=n_columns)
        new = rng.choice(centers) + apart * way / np.linalg.norm(way)
        if np.linalg.norm(centers - new, axis=1).min() > 0.99 * apart:
            centers = np.vstack([centers, new])
    return centers - centers.mean(axis=0)


def _around(
    rng: np.random.Generator, centers: np.ndarray, sizes: np.ndarray | tuple[int, ...]
) -> tuple[pd.DataFrame, np.ndarray]:
    groups = np.repeat(np.arange(len(centers)), sizes)
    return pd.DataFrame(
        rng.normal(centers[groups]), columns=[*"abcdefghij"][: centers.shape[1]]
    ), groups
