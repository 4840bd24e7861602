"""A cluster that was split is saved as a second choice among its parts' centres."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

from ksil_core import load, prepare
from ksil_core.saving.making import record_fit, saved_from
from ksil_viz import KSilExplorer

RNG = np.random.default_rng(0)
TABLE, LATER = (pd.DataFrame(RNG.random((400, 2)), columns=["x", "y"]) for _ in range(2))
DATASET = prepare(TABLE, scale="none")


def three_models():
    """Split clusters 0 and 2 together into 10, 11 and 12, and then 11 into 20 and 21."""
    first = KMeans(4, random_state=0).fit(DATASET.X)
    inside = DATASET.X[np.isin(first.labels_, [0, 2])]
    second = KMeans(3, random_state=0).fit(inside)
    return first, second, KMeans(2, random_state=0).fit(inside[second.labels_ == 1])


def stages(table):
    first, second, third = (pd.Series(each.predict(table.to_numpy())) for each in three_models())
    second = (second + 10).where(first.isin([0, 2]))
    return first, second, (third + 20).where(second == 11)


def split_twice(names):
    first, *parts = stages(TABLE)
    centers = [model.cluster_centers_ for model in three_models()]
    splits = list(zip(parts, centers[1:], strict=True))
    saved = saved_from(DATASET, first, names=names, settings={}, centers=centers[0], splits=splits)
    return record_fit(saved, TABLE, ())


def test_a_row_goes_to_its_centre_and_then_to_its_parts(tmp_path):
    saved = load(split_twice({}).save(tmp_path / "split.json"))
    first, second, third = stages(LATER)
    assert [split.of for split in saved.splits] == [(0, 2), (11,)]
    assert saved.predict(LATER).tolist() == third.fillna(second).fillna(first).tolist()
    assert KSilExplorer(LATER, model=saved).labels.tolist() == saved.predict(LATER).tolist()
    assert "6 clusters: 1, 3, 10, 12, 20 and 21" in repr(saved)


def test_parts_are_named_and_merged_like_centres(tmp_path):
    saved = load(split_twice({1: "A", 20: "A", 12: "B"}).save(tmp_path / "split.json"))
    plain = split_twice({}).predict(LATER).astype(str)
    assert saved.predict(LATER).tolist() == plain.replace({"1": "A", "20": "A", "12": "B"}).tolist()


def test_parts_that_centres_cannot_give_or_with_taken_labels_are_refused():
    first, second, _ = stages(TABLE)
    options = {"names": {}, "settings": {}, "centers": three_models()[0].cluster_centers_}
    by_chance = pd.Series(10 + np.arange(400) % 2).where(first == 0)
    with pytest.raises(ValueError, match="another centre is nearer"):
        saved_from(DATASET, first, splits=[(by_chance, None)], **options)
    with pytest.raises(ValueError, match="labels of their own"):
        saved_from(DATASET, first, splits=[(second - 10, None)], **options)


def test_a_runner_up_is_a_cluster_that_rows_end_in_and_shares_are_of_those():
    saved = split_twice({})
    details = saved.predict(LATER, details=True)
    assert set(details.runner_up) == set(details.cluster) == {1, 3, 10, 12, 20, 21}
    assert (details.runner_up != details.cluster).all()
    # A row that can cross a border by so small a step is next to it.
    crossed = saved.predict(LATER + 0.01)
    moved = details[crossed != details.cluster]
    assert moved.margin.max() < 0.2 < details.margin.median()
    assert (moved.runner_up == crossed[moved.index]).mean() > 0.8
    assert "in cluster 21" in saved.check(LATER[details.cluster == 21]).text.iloc[-1]
    assert not saved.check(LATER).shifted.any()
