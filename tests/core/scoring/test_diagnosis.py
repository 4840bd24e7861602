import numpy as np
import pandas as pd
import pytest

from ksil_core import compare, prepare, silhouette
from ksil_core.scoring.diagnosis import cross_table, match_labels, moved_mask


@pytest.mark.parametrize(
    ("first", "second", "differing"),
    [
        ([0, 0, 1, 1, -1], [1, 1, 0, 0, -1], []),
        ([0, 0, 0, 1, 1], [1, 1, -1, 0, 0], [2]),
        ([0, 0, 0, 0, 0], [1, 1, 1, 0, 0], [3, 4]),
        ([-1, -1, -1], [0, 0, -1], [0, 1]),
        ([0, 0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0, 0], [0, 1, 2]),  # the largest cell would lose
    ],
)
def test_the_rows_on_which_two_labelings_differ(first, second, differing):
    for pair in ((first, second), (second, first)):
        one, other = map(np.array, pair)
        assert (
            np.flatnonzero(moved_mask(one, other, match_labels(one, other))).tolist() == differing
        )


def test_the_cross_table_has_a_line_for_noise_but_not_for_dropped_rows():
    dataset = prepare([0, 1, 5, 9, 10, np.nan], scale="none")
    labels, classes = [0, 0, -1, 1, 1, -1], pd.Series(list("aaabbb"))
    found = cross_table(silhouette(dataset, labels).labeling, classes, "kind", dataset.positions)
    assert found.table.T.to_dict("list") == {0: [2, 0], 1: [0, 2], "noise": [1, 0]}
    assert found.lines.tolist() == [0, 0, 2, 1, 1, -1]
    ranked = compare(dataset, {"only": labels}, classes=classes)
    assert found.scores["ARI"] == ranked["ARI"].item() < 1
