"""Other libraries' tables give what their plain pandas twins do."""

import datetime
import warnings

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import font_manager
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ksil_core import describe, prepare, silhouette
from ksil_viz import KSilExplorer, SilhouetteInspector, plot_silhouette
from ksil_viz.plots import fonts
from tests import oracles
from tests.annotated import Annotated
from tests.viz import page_side

X, GROUPS = oracles.blobs(120, 3, 3)
TABLE = pd.DataFrame(X, columns=[*"abc"])
DAYS = pd.Series(
    pd.Timestamp("2024-01-01") + pd.to_timedelta(GROUPS * 100 + np.arange(120) % 9, "D")
)


@pytest.mark.filterwarnings("error")
def test_a_dask_frame_keeps_its_index():
    table = TABLE.set_axis([f"r{n:03}" for n in range(120)])
    frame, labels = dd.from_pandas(table, 3), pd.Series(GROUPS, table.index)[::-1]
    assert KSilExplorer(frame).labels.index.tolist() == table.index.tolist()
    expected = silhouette(X, GROUPS).micro
    assert SilhouetteInspector(frame, labels).report.micro == pytest.approx(expected)
    assert silhouette(frame, labels).micro == pytest.approx(expected)


@pytest.mark.parametrize("first", [np.ones(2), None])
def test_a_column_of_arrays_is_ignored(first):
    table = TABLE.assign(tags=[first, *(np.arange(n % 4) for n in range(119))])
    explorer = KSilExplorer(table, hover=["tags"])
    page_side.rest(explorer)
    assert (explorer.error, set(explorer.descriptions["column"]) <= set("abc")) == ("", True)


def test_the_last_date_of_all_is_a_date():
    ends = [
        datetime.date.max if group == 0 else day.date()
        for group, day in zip(GROUPS, DAYS, strict=True)
    ]
    table = TABLE.assign(ends=ends)
    assert "9999" in " ".join(describe(table, GROUPS).query("column == 'ends'")["text"])
    days = prepare(table, ["ends"], scale="none").X[:, 0]
    assert days.tolist() == [(each - min(ends)).days for each in ends]


@pytest.mark.parametrize(
    ("twin", "kind"),
    [
        (DAYS, pa.timestamp("us")),
        (DAYS.dt.tz_localize("Europe/Athens"), pa.timestamp("ns", "Europe/Athens")),
        (DAYS, pa.date32()),
        (DAYS - DAYS.min(), pa.duration("s")),
        (
            pd.Series(np.take([*"xyz"], GROUPS), dtype="category"),
            pa.dictionary(pa.int8(), pa.string()),
        ),
    ],
    ids=["timestamp", "zoned", "date", "duration", "dictionary"],
)
def test_arrows_columns_read_as_their_twins(twin, kind):
    twin = twin.mask(twin.index == 4)
    own = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(twin).cast(kind)))
    one, other = (TABLE.assign(it=each) for each in (own, twin))
    assert_allclose(prepare(one, ["a", "it"]).X, prepare(other, ["a", "it"]).X)
    assert describe(one, GROUPS)["text"].tolist() == describe(other, GROUPS)["text"].tolist()


def test_polars_widest_integers():
    numbers = (X[:, 0] * 100).astype(int)
    frame = pl.DataFrame({"n": pl.Series(numbers, dtype=pl.Int128), "b": X[:, 1]})
    assert_array_equal(prepare(frame).X, prepare(pd.DataFrame({"n": numbers, "b": X[:, 1]})).X)


@pytest.mark.parametrize("columns", [["a"], [*"abc"]])
def test_sparse_columns_whose_fill_is_nan_have_gaps(columns):
    gappy = TABLE.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    frame = gappy.astype(dict.fromkeys(columns, pd.SparseDtype(float, np.nan)))
    assert_array_equal(prepare(frame).X, prepare(gappy).X)
    assert describe(frame, GROUPS).equals(describe(gappy, GROUPS))


def test_a_mostly_empty_sparse_frame_stays_sparse_unless_it_stores_zeros():
    values = np.where(np.random.default_rng(0).random((120, 20)) < 0.3, X[:, :1], np.nan)
    kind = pd.SparseDtype(float, np.nan)
    assert_array_equal(
        prepare(pd.DataFrame(values).astype(kind)).X.toarray(), np.nan_to_num(values)
    )
    values[0, 0] = 0
    with pytest.raises(ValueError, match=r"empty|missing"):
        prepare(pd.DataFrame(values).astype(kind), scale="none")


def test_only_the_named_space_is_read():
    class Unreadable:
        def __array__(self, *_, **__):
            pytest.fail("it was read")

    spaces = {"other": Unreadable(), "counts": sparse.csr_matrix(np.abs(X))}
    cells = Annotated(X, obsm=spaces)
    explorer = KSilExplorer(cells, "counts", embedding="counts", excluded=[2])
    page_side.rest(explorer)
    assert_array_equal(explorer.dataset.X.toarray(), np.delete(np.abs(X), 2, axis=0))
    spaces["counts"].data *= 2
    assert KSilExplorer(cells, "counts").dataset.X.sum() == pytest.approx(2 * np.abs(X).sum())


def test_labels_past_the_pages_numbers_stay_exact():
    labels = 2**60 + GROUPS
    inspector = SilhouetteInspector(X, labels)
    members = inspector._result["frames"]["members"]
    assert members == [[str(2**60 + at)] for at in range(3)]
    page_side.change(inspector, cluster=members[1][0])
    assert (inspector.cluster, inspector.error) == (2**60 + 1, "")


@pytest.mark.parametrize("make", [lambda table: pl.from_pandas(table).lazy(), duckdb.from_df])
def test_the_code_runs_on_a_lazy_frame(make):
    data = make(TABLE.assign(kind=GROUPS))
    for widget in (KSilExplorer(data, [*"abc"]), SilhouetteInspector(data, "kind", names={0: "A"})):
        exec(widget.to_code(), names := {"data": data})
        assert names["labels"].equals(widget.labels)


@pytest.mark.parametrize(("letters", "messages"), [("⌓⌭", 0), ("客户分群", 1)])
def test_letters_that_the_font_lacks(letters, messages, monkeypatch, tmp_path):
    own = [each for each in font_manager.fontManager.ttflist if "mpl-data" in each.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    fonts._family_with.cache_clear()
    report = silhouette(X, np.take([letters, "b", "c"], GROUPS))
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        plot_silhouette(report).figure.savefig(tmp_path / "a.png")
    fonts._family_with.cache_clear()
    assert [str(each.message) for each in said] == [fonts.NO_FONT] * messages


def test_dask_labels_are_lined_up_by_their_index():
    shuffled = TABLE.sample(frac=1, random_state=0)
    labels = dd.from_pandas(pd.Series(GROUPS), 2)
    assert SilhouetteInspector(shuffled, labels).report.micro == pytest.approx(
        silhouette(X, GROUPS).micro
    )


@pytest.mark.parametrize(
    "make",
    [
        pa.Table.from_pandas,
        pa.RecordBatch.from_pandas,
        lambda table: pa.Table.from_pandas(table).to_pandas(types_mapper=pd.ArrowDtype),
        lambda table: duckdb.from_df(table.drop(columns="month")),
    ],
    ids=["table", "batch", "in pandas", "duckdb"],
)
def test_arrow_and_duckdb_tables_keep_orders_and_durations_and_hide_their_index(make):
    table = TABLE.assign(
        tier=pd.Categorical.from_codes(GROUPS, ["gold", "bronze", "silver"], ordered=True),
        wait=DAYS - DAYS.min(),
        month=DAYS.dt.to_period("M"),
    )[TABLE["b"] > TABLE["b"].median()]
    for features in (["a", "tier", "wait"], None):
        twin = table.drop(columns="month") if "duck" in repr(type(make(table))) else table
        own, expected = prepare(make(table), features), prepare(twin, features)
        assert own.features == expected.features
        assert_allclose(own.X, expected.X)


def test_a_polars_column_of_intervals_stops_nothing():
    frame = pl.from_pandas(TABLE.assign(band=pd.cut(TABLE["a"], 3).astype("interval")))
    assert prepare(frame).columns == [*"abc"]
