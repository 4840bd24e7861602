import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core import prepare
from ksil_core.scoring.ties import level_spans

TOWNS = np.arange(60) % 3
X = np.c_[np.random.default_rng(0).normal(size=60), np.eye(3)[TOWNS]]


def test_a_matrix_is_guessed_at():
    for rows, dataset in ((X, None), (sparse.csr_array(X), None), (X, prepare(X, scale="none"))):
        assert level_spans(rows, dataset) == [slice(1, 4)]


def test_a_table_tells_its_categories_though_some_rows_lack_a_level():
    table = pd.DataFrame({"size": X[:, 0], "town": np.take([*"uvw"], TOWNS)})
    dataset = prepare(table, ["size", "town"])
    assert level_spans(dataset.X[TOWNS < 2], dataset) == [slice(1, 4)]
