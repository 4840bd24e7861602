"""How often the test for structure is right: on noise, and on tables with known classes."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.classic import labelled_tables, mixed_tables
from benchmarks.measure import print_table
from ksil_core import CompSil, prepare
from tests import oracles

SEEDS = range(10)
NOISE_ROWS = 500
SCALES = ("auto", "none")


def _has_structure(make: Callable[[int], pd.DataFrame], scale: str, seed: int) -> bool:
    dataset = prepare(make(seed), scale=scale)
    return CompSil(dataset, random_state=100 * seed, n_jobs=1, progress=False).has_structure


def _found(make: Callable[[int], pd.DataFrame]) -> list[str]:
    runs = Parallel(-1)
    return [
        str(sum(runs(delayed(_has_structure)(make, scale, s) for s in SEEDS))) for scale in SCALES
    ]


def _in_random_answers(kind: str, seed: int) -> bool:
    data = oracles.RANDOM_ANSWERS[kind](np.random.default_rng(seed), NOISE_ROWS)
    return CompSil(data, random_state=100 * seed, n_jobs=1, progress=False).has_structure


def _in_ratings(seed: int) -> bool:
    ratings = oracles.ratings_of_one_thing(6 + seed, 0.6 + 0.3 * seed / SEEDS[-1])
    return CompSil(prepare(ratings), n_jobs=1, progress=False).has_structure


def _noise(kind: str, seed: int) -> pd.DataFrame:
    return pd.DataFrame(oracles.NOISE[kind](np.random.default_rng(seed), NOISE_ROWS))


def rows() -> Iterator[tuple[str, ...]]:
    """Count the seeds in which structure is found."""
    for kind in oracles.NOISE:
        yield f"noise: {kind}", *_found(partial(_noise, kind))
    for kind in oracles.RANDOM_ANSWERS:
        found = Parallel(-1)(delayed(_in_random_answers)(kind, seed) for seed in SEEDS)
        yield f"random: {kind}", str(sum(found)), ""
    found = Parallel(-1)(map(delayed(_in_ratings), SEEDS))
    yield "ratings that measure one thing", str(sum(found)), ""
    far = pd.DataFrame(np.r_[oracles.three_groups(150)[0], [[25, 25, 25]]])
    mixed = [(f"{name}, mixed", table) for name, table, _ in mixed_tables()]
    for name, table, *_ in (("three groups, with a far row", far), *labelled_tables(), *mixed):
        # No seed changes the verdict on one table.
        found = (_has_structure(lambda _, table=table: table, scale, 0) for scale in SCALES)
        yield name, *("yes" if each else "no" for each in found)


if __name__ == "__main__":
    print_table(("data", "structure found (in noise, of 10 draws)", "unscaled"), rows())
