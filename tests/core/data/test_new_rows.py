"""A fitted preparation, applied to other rows."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ksil_core import KSil, Preparer, prepare
from tests import oracles
from tests.oracles import MEASUREMENTS

TABLE = oracles.customers(300)[0].assign(
    joined=pd.date_range("2024", periods=300), tier=pd.Categorical([1, 2, 3] * 100)
)
FEATURES = ["age", "spend", "visits", "is_staff", "channel", "joined", "tier"]


@parametrize_with_checks([Preparer(), Preparer(scale="balanced", missing="impute")])
def test_transformer_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("missing", ["drop", "impute"])
@pytest.mark.parametrize("scale", ["balanced", "standard", "robust", "log", "none"])
def test_any_rows_are_prepared_as_the_fitted_ones(scale, missing):
    dataset = prepare(TABLE, FEATURES, scale=scale, missing=missing)
    preparer = pickle.loads(pickle.dumps(Preparer(FEATURES, scale, missing).fit(TABLE)))
    assert list(preparer.get_feature_names_out()) == dataset.features
    assert preparer.notes_ == dataset.notes
    rows = TABLE.iloc[dataset.positions, ::-1].assign(extra="new").drop(columns="postcode")
    for transform in (dataset.transform, preparer.transform):
        assert_array_equal(transform(rows), dataset.X)
        assert_array_equal(transform(rows.iloc[[7]]), dataset.X[[7]])
        assert_array_equal(transform(rows.astype(str).mask(rows.isna())), dataset.X)


def test_new_rows_are_scaled_as_scikit_learn_would(penguins):
    old, new = penguins.dropna()[::2], penguins.dropna()[1::2]
    expected = StandardScaler().fit(old[MEASUREMENTS]).transform(new[MEASUREMENTS])
    for rows in (new, pl.from_pandas(new), new[MEASUREMENTS].to_numpy()):
        assert_allclose(prepare(old).transform(rows), expected)


def test_missing_values_unseen_categories_and_sentinels():
    new = pd.DataFrame({"age": [None, 9e9], "channel": ["post", None], "tier": [2, None]})
    dropping, filling = (prepare(TABLE, list(new), missing=how) for how in ("drop", "impute"))
    out = dropping.transform(new)
    assert_array_equal(out[0], [np.nan, 0, 0, 0, 0, 1, 0])
    assert_array_equal(out[1], [dropping.X[:, 0].max(), *[np.nan] * 6])
    assert filling.transform(new)[0, 0] == pytest.approx(np.median(filling.X[:, 0]))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (TABLE.drop(columns="spend"), "lack 'spend'"),
        (TABLE.assign(spend="much"), "'spend' must hold numbers, but holds 'much'"),
        (TABLE.assign(spend=np.inf), "'spend' has an infinite"),
        (TABLE.assign(spend=0), "'spend' has a value of 0 or less"),
        (TABLE.assign(joined="soon"), "'joined' must hold dates"),
        (np.ones((2, 3)), "3 columns"),
    ],
)
@pytest.mark.filterwarnings("ignore:Could not infer format")
def test_rows_that_cannot_be_prepared(rows, message):
    with pytest.raises(ValueError, match=message):
        prepare(TABLE, FEATURES, scale="log").transform(rows)


def test_in_a_pipeline_on_a_raw_table(penguins):
    pipeline = make_pipeline(Preparer(missing="impute"), KSil(sensitivity=2))
    dataset = prepare(penguins)
    assert_array_equal(pipeline.fit(penguins)[0].transform(penguins)[dataset.positions], dataset.X)
    assert_array_equal(pipeline.predict(penguins), pipeline[-1].labels_)  # the two empty rows too
    assert list(pipeline[0].set_output(transform="pandas").transform(penguins)) == MEASUREMENTS


def test_a_model_of_a_dataset_labels_raw_rows_rightly_or_refuses(penguins):
    dataset = prepare(penguins)
    model, raw = KSil(sensitivity=2).fit(dataset), penguins.iloc[dataset.positions]
    for rows in (raw, raw.iloc[:, ::-1], dataset, dataset.X, prepare(penguins, scale="log")):
        assert_array_equal(model.predict(rows), model.labels_)
    for rows, message in [
        (raw[MEASUREMENTS].to_numpy(), "look raw"),
        (pd.DataFrame(dataset.X, columns=MEASUREMENTS), "looks scaled already"),
        (penguins, "missing value"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(rows)
