"""What holds for any table, whatever its columns hold."""

import json

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ksil_core import prepare
from ksil_core.saving.file_format import preparation_as_json, preparation_from
from tests.oracles import AGREEMENT

POOLS = [
    [1, 2, 3, 4, 5, 9, -1, 99],
    [0, 1, -1],
    [0.5, 1.25, -3.0, 40.0, 1e4, -999.0],
    [True, False],
    ["Yes", "no", "Y", "Refused", "-9", ""],
    [*AGREEMENT, "agree ", "Don't know", "Never"],
    ["North", "north", "South", "(other)", "NA", "n/a", "99", "{}"],
    ["1", "2.5", "?", "3 or more"],
    ["2024-01-02", "2024-05-06", "n/a"],
]
NAMES = ["a", "weight", "class", "lat", "lon", "week 1", "week 2", "week 3", "week 4"]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    n_rows, columns = draw(st.sampled_from([3, 12, 40, 150])), {}
    for name in draw(st.lists(st.sampled_from(NAMES), min_size=1, unique=True)):
        pool = draw(st.lists(st.sampled_from(draw(st.sampled_from(POOLS))), min_size=2, max_size=7))
        column = pd.Series([pool[at] for at in rng.integers(len(pool), size=n_rows)])
        column = column.mask(rng.random(n_rows) < draw(st.sampled_from([0, 0.2, 0.7])))
        kind = draw(st.sampled_from([None, None, object, False, True]))
        kind = pd.CategoricalDtype(ordered=kind) if isinstance(kind, bool) else kind
        columns[name] = column if kind is None else column.astype(kind)
    return pd.DataFrame(columns)


@given(tables(), st.sampled_from(["balanced", "standard", "none"]), st.booleans())
def test_the_fit_new_rows_another_order_and_the_file_agree(table, scale, named):
    options = {"features": list(table) if named else None, "scale": scale, "missing": "impute"}
    try:
        dataset = prepare(table, **options)
    except ValueError as error:
        refusal = str(error)
    else:
        refusal = None
    if refusal:
        assert refusal.startswith(("Column '", "The table has no", "Dropped", "The last row"))
        return
    assert np.isfinite(dataset.X).all()
    stored = json.loads(json.dumps(preparation_as_json(dataset.preparation), allow_nan=False))
    for preparation in (dataset.preparation, preparation_from(stored)):
        X = preparation.transform(table)
        assert_array_equal(X[dataset.positions], dataset.X)
        assert np.isnan(np.delete(X, dataset.positions, axis=0)).any(axis=1).all()
        assert_array_equal(preparation.transform(table[-1:]), X[-1:])
    assert_allclose(prepare(table[::-1], **options).X[::-1], dataset.X, atol=1e-9)
