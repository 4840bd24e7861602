"""Tables as people have them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import robust_scale, scale

from ksil_core import KSil, prepare, silhouette
from tests.oracles import MEASUREMENTS

VALUES = [12, 3.5, 7, 1, 9, 4, 8, 2.5, 6, 11]


def table(**columns):
    return pd.DataFrame({"x": np.square(VALUES), **columns})


def notes(dataset):
    return " ".join(dataset.notes)


def test_raw_penguins(penguins):
    dataset = prepare(penguins, MEASUREMENTS)
    labels = dataset.align(KSil(sensitivity=1).fit_predict(dataset.X))
    assert dataset.X.shape == (342, 4)
    assert len(labels) == 344
    assert list(labels.index[labels.isna()]) == [3, 271]
    assert "Dropped 2 of 344 rows" in notes(dataset)
    assert "Standardised" in notes(dataset)


@pytest.mark.parametrize(
    "index",
    [
        np.random.default_rng(0).permutation(344),
        [f"bird {n}" for n in range(344)],
        np.arange(344) % 7,
        pd.MultiIndex.from_product([range(43), [*"abcdefgh"]]),
    ],
    ids=["shuffled", "text", "duplicated", "two-level"],
)
def test_every_output_lines_up_with_the_index(penguins, index):
    plain = silhouette(prepare(penguins, MEASUREMENTS), penguins["species"]).rows
    frame = penguins.set_axis(index)
    dataset = prepare(frame, MEASUREMENTS)
    rows = silhouette(dataset, frame["species"]).rows
    assert rows.index.equals(frame.index)
    assert dataset.index.equals(frame.index.delete([3, 271]))
    assert dataset.align(np.arange(342)).index.equals(frame.index)
    assert_array_equal(rows["silhouette"], plain["silhouette"])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(1, 11)),
        ("Unnamed: 0", np.arange(10)[::-1]),
        ("CustomerID", np.arange(10) ** 2 + 500),
        ("store_id", np.arange(10) % 3 + 70),
        ("zip", [f"0{n}134" for n in range(10)]),
        *[
            (name, np.arange(10) ** 2 + 500)
            for name in (
                "EmployeeNumber",
                "InvoiceNo",
                "CustomerKey",
                "EMPID",
                "PassengerId",
                "acct_num",
                "SKU",
            )
        ],
        ("year", [2007, 2008] * 5),
        ("YearBuilt", np.arange(10) * 7 + 1950),
        ("ZipCode", [10115, 80331, 20095, 50667, 10115] * 2),
        ("order_date", np.arange(10) * 11.5 + 45_000),
        ("DateKey2", np.arange(10) * 100 + 20240105),
        ("created_at", np.arange(10) ** 5 + 1_700_000_000),
        ("time", np.arange(10) ** 5 + 1_700_000_000),
        ("constant", 4.0),
        ("when", pd.date_range("2024-01-01", periods=10)),
        ("city", [*"ababababcc"]),
        ("grade", pd.Categorical([1, 2] * 5)),
    ],
)
def test_non_measurements_are_left_out_unless_asked_for(name, values):
    frame = table(y=VALUES, **{name: values})
    assert prepare(frame).features == ["x", "y"]
    assert f"'{name}'" in notes(prepare(frame))
    asked = prepare(frame, ["x", name])
    assert len(asked.features) > 1
    assert np.isfinite(asked.X).all()


@pytest.mark.parametrize("name", ["paid", "HUMID", "age", "years_at_company", "zip_ties"])
def test_distinct_integers_are_not_always_an_identifier(name):
    assert prepare(table(**{name: np.arange(10) ** 2 + 20})).features == ["x", name]


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("votes_for_candidate", 6_000),
        ("add_on", 6_000),
        ("response_time", 30_000),
        ("salary_at_hire_date", 30_000),
        ("median_income_zip", 30_000),
        ("zip_population", 30_000),
        ("hours_per_year", 1_900),
        ("price_index", 100),
    ],
)
def test_a_measurement_may_be_named_after_a_date_or_a_place(name, least):
    assert prepare(table(**{name: np.arange(10) ** 2 + least})).features == ["x", name]


@pytest.mark.parametrize("dates", [["2024-01-02", "2024-03-04"] * 5, ["01.02.2024", "3/4/24"] * 5])
def test_dates_as_text_are_text(dates):
    assert prepare(table(when=dates)).features == ["x"]


@pytest.mark.parametrize("empty", [np.nan, None, " "])
def test_an_empty_column(empty):
    assert "empty: 'blank'" in notes(prepare(table(blank=empty)))
    with pytest.raises(ValueError, match="'blank' is empty"):
        prepare(table(blank=empty), ["x", "blank"])


def test_numbers_as_text_give_the_same_result():
    typed = prepare(table(y=["12", " 3.5", "7 ", "", "9", None, "8", "2.5e0", 6, "+11"]))
    clean = prepare(table(y=[12, 3.5, 7, None, 9, None, 8, 2.5, 6, 11]))
    assert_array_equal(typed.X, clean.X)
    assert "Read 'y' from text" in notes(typed)


@pytest.mark.parametrize("odd", ["1,5", "1,200", "$3", "12%", "1.234,5", "twelve"])
@pytest.mark.parametrize("features", [None, ["x", "price"]])
def test_unclear_numbers_are_never_guessed(odd, features):
    with pytest.raises(ValueError, match="'price'") as raised:
        prepare(table(price=[*map(str, VALUES[:9]), odd]), features)
    assert f"'{odd}'" in str(raised.value)
    assert (".str.strip" if odd in ("$3", "12%") else "decimal=") in str(raised.value)


def test_a_whole_column_of_decimal_commas():
    with pytest.raises(ValueError, match="'price' looks like numbers but holds '1,5'"):
        prepare(table(price=["1,5", "2,25"] * 5))


@pytest.mark.parametrize("separator", [";", "\t"])
@pytest.mark.parametrize("features", [None, ["a", "b"]])
def test_the_wrong_separator(separator, features):
    frame = pd.read_csv(io.StringIO("a,b\n1,2\n3,4\n".replace(",", separator)))
    with pytest.raises(ValueError, match="sep="):
        prepare(frame, features)


@pytest.mark.parametrize("title", ["Sales,,,,", "Sales", "sep=,"])
def test_a_title_above_the_header(title):
    with pytest.raises(ValueError, match="skiprows="):
        prepare(pd.read_csv(io.StringIO(f"{title}\na,b,c,d,e\n1,2,3,4,5\n4,5,6,7,9\n")))


def test_missing_values_in_a_text_feature_are_counted_once_under_its_own_name(penguins):
    assert "in 'sex' (11) and 'body_mass_g' (2)." in " ".join(
        prepare(penguins, ["body_mass_g", "sex"], missing="drop").notes
    )


def test_true_and_false_as_text():
    typed = prepare(table(flag=[" True", "FALSE", "false", None, "True"] * 2))
    assert_array_equal(typed.X, prepare(table(flag=[True, False, False, None, True] * 2)).X)


def test_a_typeset_minus_is_a_minus():
    assert prepare(pd.DataFrame({"x": ["−1.5", "2"]}), scale="none").X.tolist() == [[-1.5], [2]]


def test_a_row_of_totals_named_in_a_column_of_numbers():
    frame = pd.DataFrame({"account": [*"3141592", "Total"], "x": np.arange(8.0) ** 2})
    with pytest.raises(ValueError, match=r"holds 'Total'\. Drop the row of totals"):
        prepare(frame)


def test_a_row_of_totals():
    frame = table(y=VALUES)
    frame.loc["Total"] = frame.sum()
    with pytest.raises(ValueError, match="total of the rows above"):
        prepare(frame)


def test_a_mostly_missing_column():
    frame = table(rare=[1, 2, 6] + [np.nan] * 7)
    assert prepare(frame).X.shape == (10, 1)
    assert "Left out as mostly empty: 'rare'" in notes(prepare(frame))
    assert prepare(frame[["rare"]]).features == ["rare"]
    asked = prepare(frame, ["x", "rare"], missing="drop")
    assert "7 of 10 rows for missing values in 'rare'" in notes(asked)
    assert 'missing="impute"' in notes(asked)
    filled = prepare(frame, ["x", "rare"], missing="impute", scale="none")
    assert list(filled.X[:, 1]) == [1, 2, 6] + [2] * 7
    assert "Filled 7" in notes(filled)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (table(y=[np.inf, *VALUES[1:]]), {}, "'y' has an infinite"),
        (table(weight=VALUES), {"features": ["wieght"]}, "'wieght'.*mean 'weight'"),
        (table(y=VALUES).set_axis(["x", "x"], axis=1), {}, "named 'x'"),
        (table(), {"scale": "minmax"}, "scale must be one of"),
        (table(), {"missing": "zero"}, "missing must be one of"),
        (table(), {"features": []}, "at least one column"),
        (table().iloc[:0], {}, "empty"),
        (pd.DataFrame({"name": [*"abc"]}), {}, "no column of measurements"),
        ("penguins.csv", {}, "pandas"),
        (sparse.eye(3), {"scale": "standard"}, "dense"),
    ],
)
def test_errors_name_the_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        prepare(data, **options)


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("standard", scale),
        ("robust", robust_scale),
        ("log", lambda X: scale(np.c_[np.log(X[:, 0]), np.sign(X[:, 1]) * np.log1p(abs(X[:, 1]))])),
        ("none", np.asarray),
    ],
)
def test_scalings_and_the_way_back(how, expected):
    frame = table(y=np.subtract(VALUES, 4))
    dataset = prepare(frame, scale=how)
    assert_allclose(dataset.X, expected(frame.to_numpy()), atol=1e-12)
    assert_allclose(dataset.to_original(dataset.X), frame, atol=1e-9)
    assert bool(dataset.notes) == (how != "none")


def test_auto_leaves_an_array_alone_and_later_edits_do_not_reach_it():
    X = table(y=VALUES).to_numpy(np.float32, copy=True)
    dataset, before = prepare(X), X.copy()
    X[:] = 0
    assert dataset.X.dtype == np.float32
    assert_array_equal(dataset.X, before)


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pa.table])
def test_other_frames_equal_pandas(penguins, make):
    other = make({c: [None if pd.isna(v) else v for v in penguins[c]] for c in penguins})
    for features in (None, ["sex", "body_mass_g"]):
        theirs, ours = prepare(other, features), prepare(penguins, features)
        assert (theirs.features, theirs.notes) == (ours.features, ours.notes)
        assert_array_equal(theirs.X, ours.X)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("odd", [[1, 2], b"\xff\x00", {"a": 1}], ids=["list", "bytes", "struct"])
def test_lists_and_bytes_are_left_out(make, odd):
    frame = make({"x": [float(value) for value in VALUES], "odd": [odd] * 10})
    assert prepare(frame).features == ["x"]
    with pytest.raises(ValueError, match="'odd' holds lists or bytes"):
        prepare(frame, ["x", "odd"])
