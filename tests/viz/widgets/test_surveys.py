"""The widgets on tables with categories and gaps, in any order of their rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import ksil_viz
from ksil_core import KSil, compare, load, prepare, silhouette
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector, plot_profiles
from ksil_viz.clusterers.any_estimator import CLUSTERERS
from tests import oracles
from tests.viz import page_side

SURVEY, SEGMENTS = oracles.survey(400)
GROUPS, TRUTH = oracles.three_groups(300)


def selector(data, **more):
    return KSelector(data, **{"k_values": [3], "num_samples": 1, **more})


def rerun(widget, **names):
    names = {**vars(ksil_viz), **names}
    reopened = eval(widget.to_code().splitlines()[-1][2:], dict(names))
    exec(widget.to_code(), names)
    return names, reopened


def assert_reproduced(widget, data):
    names, reopened = rerun(widget, data=data)
    for labels in (names["labels"], reopened.labels, widget.predict(data)):
        pd.testing.assert_series_equal(labels, widget.labels)


@pytest.mark.parametrize("make", [KSilExplorer, selector])
def test_a_survey_needs_no_options(make):
    widget = make(SURVEY)
    placed = widget.labels.notna()
    assert metrics.adjusted_rand_score(SEGMENTS[placed], widget.labels[placed]) > 0.95
    assert (widget.missing, set(SURVEY) - set(widget.features)) == (
        "impute",
        {"respondent_id", "weight", "favourite_colour"},
    )
    assert_reproduced(widget, SURVEY)
    told = [widget.to_code(), *widget.descriptions["text"], str(widget._about)]
    assert not [text for text in told if "lives_in =" in text]
    assert widget.descriptions["text"].str.contains("% Agree or Strongly agree, against").any()


@pytest.mark.parametrize(
    "make",
    [
        lambda data: KSilExplorer(data, n_clusters=6),
        lambda data: KSilExplorer(data, n_clusters=5, spherical=True, sample_size=0.5),
        *[lambda data, c=c: selector(data, k_values=[6], clusterer=c) for c in CLUSTERERS],
    ],
    ids=["explorer", "on a sample", *CLUSTERERS],
)
def test_any_order_of_the_rows_gives_the_same_labels_from_the_largest_down(make):
    first, second = make(SURVEY), make(SURVEY.sample(frac=1, random_state=1))
    pd.testing.assert_series_equal(second.labels.sort_index(), first.labels)
    assert first.labels.value_counts().sort_index().is_monotonic_decreasing
    model, labels = second.model, second.labels.dropna()
    assert_array_equal(getattr(model, "labels_", labels), labels)
    if hasattr(model, "predict"):
        assert_array_equal(model.predict(SURVEY.loc[labels.index]), labels)


def test_a_large_table_and_its_estimate_do_not_depend_on_the_order():
    X = oracles.cloud(6_000)
    order = np.random.default_rng(0).permutation(len(X))
    first, second = (KSil(4, sensitivity=2, approximation="sampled").fit(e) for e in (X, X[order]))
    assert_array_equal(second.labels_, first.labels_[order])
    for at in (0, first.history_.best_iteration):
        assert_array_equal(
            second.history_.frame(at).weights, first.history_.frame(at).weights[order]
        )
    report = silhouette(X[order], second.labels_, approximation="sampled", random_state=42)
    assert report.macro == pytest.approx(first.score_, abs=1e-5)


def test_the_sweep_does_not_depend_on_the_order():
    tables = (SURVEY, SURVEY[::-1])
    first, second = (KSelector(each, k_values=[2, 5], num_samples=2) for each in tables)
    pd.testing.assert_frame_equal(first.results, second.results)


def test_one_start_is_the_published_fit_under_numbers_by_size():
    explorer = KSilExplorer(SURVEY, n_clusters=5, init_method="random", guard=False)
    published = KSil(5, n_init=1, sensitivity=2).fit_predict(prepare(SURVEY))
    assert_array_equal(explorer.labels.dropna(), oracles.by_size(published))
    assert_reproduced(explorer, SURVEY)


def test_weights_are_a_setting_and_are_saved(tmp_path):
    explorer = KSilExplorer(GROUPS, [*"abc"], column_weights={"a": 3, "c": 0})
    assert_allclose(explorer.dataset.X, prepare(GROUPS[["a", "b"]]).X * [3, 1])
    assert not explorer.descriptions.query("column == 'c'")["clustered"].any()
    assert_reproduced(explorer, GROUPS)
    reopened = KSilExplorer(GROUPS, model=load(explorer.save(tmp_path / "weighted.json")))
    reopened.sensitivity = 1
    assert_array_equal(reopened.dataset.X, explorer.dataset.X)
    explorer.column_weights = {"c": 2}
    assert_allclose(explorer.dataset.X, prepare(GROUPS).X * [1, 1, 2])
    with pytest.raises(ValueError, match="column_weights"):
        explorer.features = {"a": 3, "b": 1}


@pytest.mark.filterwarnings("ignore:1 all-zero row")
@pytest.mark.parametrize("make", [KSilExplorer, selector])
def test_profiles_are_clustered_by_shape_and_an_empty_one_is_not_placed(make):
    loads, shapes = oracles.loads(sizes=1)
    loads.iloc[0] = 0
    widget = make(loads, spherical=True)
    assert widget.labels.isna().tolist() == [True] + [False] * (len(loads) - 1)
    assert metrics.adjusted_rand_score(shapes[1:], widget.labels[1:]) > 0.99
    expected = metrics.silhouette_score(normalize(loads[1:]), widget.labels[1:])
    assert widget.report.micro == pytest.approx(expected)
    assert_reproduced(widget, loads)
    widget.spherical = False
    assert widget.scale == "balanced"


def test_the_inspector_unscaled_equals_scikit_learn_and_balanced_reads_everything():
    table = GROUPS.assign(rating=np.resize([1, 2, 3, 4, 5, 9], 300), member=["Yes", "No"] * 150)
    table.iloc[:9, 0] = np.nan
    inspector = SilhouetteInspector(table, TRUTH)
    numbers = table.select_dtypes("number")[9:]
    assert inspector.report.micro == pytest.approx(metrics.silhouette_score(numbers, TRUTH[9:]))
    inspector.scale = "balanced"
    assert (inspector.missing, inspector.features) == ("impute", list(table)[:-1])
    inspector.update(missing="drop")
    inspector.update(scale="auto")
    assert inspector.missing == "drop"


def test_a_copy_of_the_labels_with_a_gap_is_no_feature():
    table = GROUPS.assign(found=pd.Series(TRUTH).mask(GROUPS.index == 7))
    assert SilhouetteInspector(table, TRUTH).features == [*"abc"]


def test_a_pipeline_reads_its_own_texts_and_fills_its_own_gaps():
    words = [
        f"{['parcel', 'refund', 'login'][group]} number {at}" for at, group in enumerate(TRUTH)
    ]
    table = GROUPS.mask(np.eye(300, 3, dtype=bool)).assign(message=words)
    steps = (TfidfVectorizer(min_df=2), "message"), (SimpleImputer(), ["a"])
    for front, read in ((steps, ["message", "a"]), (steps[:1], ["message"])):
        pipeline = make_pipeline(make_column_transformer(*front), KMeans(3))
        inspector = SilhouetteInspector(table, pipeline)
        assert (inspector.features, inspector.labels.count()) == (read, 300)
        names = rerun(inspector, data=table, labels=pipeline)[0]
        assert names["report"].micro == pytest.approx(inspector.report.micro)


def test_a_category_is_one_axis_and_one_colour_with_its_levels_joined():
    table = SURVEY.assign(lives_in=SURVEY["lives_in"].mask(SURVEY.index % 9 == 0, "centre "))
    explorer = KSilExplorer(table, x="cycles", y="lives_in", color_by="lives_in")
    page_side.rest(explorer)
    places = ["Centre", "Inner ring", "Suburb", "Village"]
    lanes = [axis["levels"] for axis in explorer._scene["axes"]]
    assert lanes == [[*oracles.FREQUENCY, "(missing)"], [*places, "(missing)"]]
    assert explorer._shading["column"]["words"] == ["", *places]
    assert [name for name, _ in explorer._about["controls"]["x"]["options"]].count("lives_in") == 1


def test_profiles_use_what_each_column_has():
    table = GROUPS.mask(np.random.default_rng(0).random((300, 3)) < 0.3)
    ax = plot_profiles(table, TRUTH)
    order = [each.get_text() for each in ax.get_yticklabels()]
    drawn = np.reshape([float(each.get_text()) for each in ax.texts], (4, 3))[:3]
    assert_allclose(drawn, table.groupby(TRUTH).mean()[order], atol=0.05)
    assert ax.get_xticklabels()[0].get_text().split() == ["0", "(n=100)"]


def test_the_selector_opens_with_its_clusters_in_order():
    widget = KSelector(SURVEY, k_values=[2, 3], num_samples=2)
    page_side.rest(widget)
    assert widget._result["frames"]["order"] == [0, 1, 2]


def test_a_gap_in_a_column_that_no_model_reads_costs_no_row_in_a_ranking():
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), KMeans(3))
    table = GROUPS.assign(salary=np.where(TRUTH == 0, np.nan, 1.5 * np.arange(300)))
    with_salary, without = (compare(each, {"own": pipeline}) for each in (table, GROUPS))
    pd.testing.assert_frame_equal(with_salary, without)
