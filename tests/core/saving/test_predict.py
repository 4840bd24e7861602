"""Raw rows in, names out."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from ksil_core import SphericalKSil, load, prepare
from ksil_core.saving.making import saved_from
from ksil_core.saving.space import Space
from tests.annotated import Annotated
from tests.core.saving.tables import FEATURES, clustered, customers

TABLE = customers()


@pytest.fixture(scope="module", params=["fresh", "loaded"])
def fit(request, tmp_path_factory):
    saved, labels = clustered(TABLE, FEATURES, scale="log")
    if request.param == "loaded":
        saved = load(saved.save(tmp_path_factory.mktemp("saved") / "fit.json"))
    return saved, labels


def test_the_fitted_rows_get_their_labels_in_any_column_order(fit):
    saved, labels = fit
    pd.testing.assert_series_equal(saved.predict(TABLE), labels)
    pd.testing.assert_series_equal(saved.predict(TABLE[FEATURES[::-1]].assign(new=1)), labels)
    assert saved.predict(TABLE[:0]).empty


@pytest.mark.parametrize(
    "form",
    [
        lambda rows: rows.to_numpy(),
        lambda rows: rows[FEATURES].to_numpy().tolist(),
        lambda rows: rows.to_dict("records"),
        lambda rows: rows.astype(str).replace({"grade": {"1.0": "1", "4.0": "4"}}),
        lambda rows: pl.from_pandas(rows.astype({"grade": float})),
    ],
)
def test_other_forms_of_a_table(fit, form):
    saved, labels = fit
    assert saved.predict(form(TABLE)).tolist() == labels.tolist()


@pytest.mark.parametrize("at", range(3))
def test_one_row_alone_is_read_exactly_as_in_the_batch(fit, at):
    saved, labels = fit
    row = TABLE.iloc[at]
    for alone in (TABLE.iloc[[at]], row, row.to_dict(), row.tolist(), row[FEATURES].tolist()):
        assert saved.predict(alone).tolist() == [labels.iloc[at]]
    assert len(saved.predict({**row, "tags": ["a", "b"]})) == 1
    assert saved.predict(row).index.tolist() == [row.name]
    placed = Space(saved.preparation).place(row.to_frame().T)[0]
    np.testing.assert_allclose(placed[0], prepare(TABLE, FEATURES, scale="log").X[at])


@pytest.mark.parametrize(
    "values",
    [
        pd.Categorical([1.0, 2.5]),
        pd.Categorical([1, 2]),
        pd.Categorical([True, False]),
        pd.Categorical(pd.to_datetime(["2024-01-01 00:00", "2024-01-02 09:30"])),
        pd.Categorical(["a", 1.0]),
    ],
)
def test_a_category_does_not_depend_on_the_other_rows(values):
    table = pd.DataFrame({"kind": values}).iloc[[0, 1, 0, 1]]
    dataset = prepare(table, ["kind"])
    for at in (0, 1):
        assert (dataset.transform({"kind": [values[at]]}) == dataset.X[at]).all()


@pytest.mark.parametrize("bad", [np.nan, None, "n/a", np.inf, -np.inf, 1e300, 0, -5.0])
def test_a_row_that_cannot_be_placed_is_missing_and_spoils_no_other(fit, bad):
    saved, labels = fit
    rows = TABLE[:4].assign(income=[bad, *TABLE.income[1:4]])
    assert saved.predict(rows).tolist() == [pd.NA, *labels[1:4]]
    assert saved.predict(rows).dtype == "Int64"
    assert saved.predict(rows.iloc[0]).isna().all()


@pytest.mark.parametrize(
    ("column", "bad"), [("age", "1,5"), ("joined", "01/02/2024"), ("joined", 45000), ("wait", 5)]
)
def test_an_unreadable_value_is_never_guessed_or_filled(column, bad):
    saved, labels = clustered(TABLE, FEATURES, missing="impute")
    rows = TABLE[:4].assign(**{column: [bad, None, *TABLE[column][2:4]]})
    with pytest.warns(UserWarning, match=f"1 row without a cluster. Column '{column}'"):
        assert saved.predict(rows).tolist() == [pd.NA, *labels[1:4]]
    with pytest.raises(ValueError, match=f"Column '{column}' must hold"):
        saved.predict(TABLE.assign(**{column: bad}))


def test_a_missing_column_is_named(fit):
    for rows in (TABLE.drop(columns="age"), TABLE.iloc[0].drop("age")):
        with pytest.raises(ValueError, match="lack 'age'"):
            fit[0].predict(rows)
    with pytest.raises(ValueError, match=r"lack 'age'.* are 'email' and 'years'"):
        fit[0].predict(TABLE.rename(columns={"age": "years"}))


def test_names_merge_and_turn_the_other_labels_into_text():
    saved, labels = clustered(TABLE, names={0: "Savers", 2: "Savers", 7: "Gone"})
    assert saved.names == {0: "Savers", 2: "Savers"}
    assert saved.predict(TABLE).tolist() == [["Savers", "1", "Savers"][at] for at in labels]


def test_with_one_feature_a_flat_list_is_a_column():
    saved, labels = clustered(TABLE, ["age"])
    for rows in (TABLE.age, TABLE.age.tolist(), TABLE.age.to_numpy(float)):
        assert saved.predict(rows).tolist() == labels.tolist()
    assert saved.predict(TABLE.iloc[1]).tolist() == [labels.iloc[1]]


def test_some_columns_of_a_matrix(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 4)).astype(np.float32)
    saved, labels = clustered(X, [3, 1], scale="standard")
    saved = load(saved.save(tmp_path / "matrix.json"))
    for rows in (X, sparse.csr_matrix(X), pd.DataFrame(X, columns=list("abcd"))):
        assert saved.predict(rows).tolist() == labels.tolist()
    assert saved.predict(X[5]).tolist() == [labels[5]]
    with pytest.raises(ValueError, match="3 columns, but the fitted ones had 4"):
        saved.predict(X[:, :3])


def test_sparse_rows_on_the_sphere():
    X = sparse.csr_array(np.random.default_rng(0).poisson(0.6, (60, 20)).astype(float))
    model, dataset = SphericalKSil(3, random_state=0).fit(X), prepare(X)
    labels = dataset.align(model.labels_)
    saved = saved_from(dataset, labels, names={}, settings={}, model=model)
    rows = sparse.vstack([7 * X[:3], sparse.csr_array([[0] * 20, [np.inf] * 20])])
    assert saved.predict(rows).tolist() == [*labels[:3], pd.NA, pd.NA]


@pytest.mark.parametrize("features", [None, ["g4", "g1", "g2"], "X_pca"])
def test_cells_are_read_by_gene_name_or_from_their_coordinates(features, tmp_path):
    rng, genes = np.random.default_rng(0), pd.Index([f"g{at}" for at in range(6)])
    X, obs = sparse.csr_array(rng.poisson(1, (40, 6)).astype(float)), TABLE[:40]
    spaces = {"X_pca": rng.normal(size=(40, 3))}
    saved, labels = clustered(Annotated(X, obs, genes, spaces), features)
    saved = load(saved.save(tmp_path / "cells.json"))
    reordered = Annotated(X[:, ::-1], obs, genes[::-1], spaces)
    pd.testing.assert_series_equal(saved.predict(reordered), labels)
