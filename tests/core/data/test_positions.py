import numpy as np
import pandas as pd
import pytest

from ksil_core.data.row_set import RowSet
from ksil_core.data.sources import positions_of

TABLE = pd.DataFrame({"flag": [0, 0, 1, 0, 1]}, [*"abcde"])
FLAGS = TABLE["flag"]


def read(given, table=TABLE):
    return positions_of(given, table, "excluded").tolist()


@pytest.mark.parametrize(
    "given",
    [
        *(FLAGS.astype(kind) for kind in (int, float, object, "Int8", "boolean", "category")),
        *(FLAGS[::-1], FLAGS.where(FLAGS > 0), FLAGS.astype("Int64").where(FLAGS > 0)),
        *(FLAGS.to_numpy(np.uint8), FLAGS.to_numpy(float), FLAGS.tolist(), pd.Series([4, 2])),
    ],
)
def test_flags_as_long_as_the_table_are_a_mask(given):
    assert read(given) == [2, 4]


def test_positions_and_labels_stay_what_they_are():
    assert read([0, 1]) == read(pd.Series([1, 0])) == read([0, 1, 1]) == [0, 1]
    assert read(pd.Index([0, 1, 1, 0, 0]), TABLE.reset_index()) == [0, 1]
    assert (read([0] * 5), read([1] * 5)) == ([], [0, 1, 2, 3, 4])


def test_on_two_rows_every_set_of_rows_reads_back():
    for rows in map(RowSet, ([], [0], [1], [0, 1])):
        for form in (rows, rows.plain(), rows.packed, rows.positions):
            assert read(form, TABLE[:2]) == rows.positions.tolist()
    assert read(FLAGS[1:3], TABLE[1:3]) == [1]


@pytest.mark.parametrize("given", [FLAGS[:4], FLAGS.astype(str), FLAGS.astype(str).tolist()])
def test_flags_of_other_rows_and_texts_are_refused(given):
    with pytest.raises(ValueError, match="excluded"):
        read(given)
