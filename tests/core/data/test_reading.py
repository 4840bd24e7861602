"""No guess erases a value that could be real, and neither names nor spellings change clusters."""

import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from ksil_core import describe, prepare, profile
from tests import oracles, questionnaire
from tests.oracles import AGREEMENT

GROUPS, TRUTH = oracles.three_groups()
N = len(TRUTH)
SATISFIED = [f"{how}satisfied".capitalize() for how in ("not at all ", "slightly ", "", "very ")]
SCALES = [
    AGREEMENT,
    ["Not at all satisfied", "Not very satisfied", "Neutral", "Satisfied", "Very satisfied"],
    [*SATISFIED[:2], "Moderately satisfied", *SATISFIED[2:]],
    ["Not at all useful", "Not so useful", "Somewhat useful", "Very useful", "Extremely useful"],
    ["Poor", "Fair", "Good", "Excellent", "Outstanding"],
    ["Very low", "Low", "Medium", "High", "Critical"],
    ["Never", "Monthly", "Fortnightly", "Weekly", "Daily"],
    ["SD", "D", "N", "A", "SA"],
    ["Very unfavorably", "Somewhat unfavorably", "Neutral", "Somewhat favorably", "Very favorably"],
    ["Not at all", "Not much", "A little", "Some", "A lot"],
    questionnaire.AGES,
    ["Under $40k", "$40k–$59,999", "$60-80k", "$80,000 to $149,999", "$150k or more"],
    ["Less than 6 months", "6-12 months", "1-2 years", "3 to 5 years", "More than 5 years"],
    ["Strongly disagree", "2", "3", "4", "Strongly agree"],
    ["1 (Never)", "2", "3 Not sure", "4", "5 (Always)"],
    ["0", "1", "2", "3-5", "6 or more"],
    [f"{at} - {word}" for at, word in enumerate(AGREEMENT, 1)],
]
LOADED_NAMES = [
    *("Trust: Postal Service", "salary_start", "flight_segments", "has_id", "final_weight"),
    *("medicaid", "zip", "year", "date", "phone", "mobile", "name", "code", "hour", "ticket"),
    *("logins_day_1", "logins_day_7", "logins_day_30", "logins_day_365", "Progress", "Status"),
]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def steps(rng, count, top=4, n_rows=N):
    middles = np.array([rng.permutation(np.linspace(0, top, 3)) for _ in range(count)]).T
    return np.clip(np.rint(rng.normal(middles[TRUTH[:n_rows]], 0.7)), 0, top).astype(int)


def battery(values):
    return pd.DataFrame(values, columns=[f"about {chr(97 + at)}" for at in range(values.shape[1])])


def agreement(dataset, groups=TRUTH):
    labels = KMeans(3, n_init=5, random_state=0).fit_predict(dataset.X)
    return adjusted_rand_score(groups, dataset.align(labels).fillna(-1))


@settings(max_examples=60)
@given(
    st.lists(st.integers(-300, 1000) | st.floats(-300, 1000, width=16), min_size=2, max_size=12),
    st.integers(0, 999),
)
def test_a_column_of_numbers_is_never_refused_and_loses_no_value(pool, seed):
    values = np.random.default_rng(seed).choice(np.array(pool, float), N)
    dataset = prepare(GROUPS.assign(amount=values), [*GROUPS, "amount"])
    assert (dataset.plan["amount"]["missing"], dataset.n_filled) == ([], None)
    assert (np.diff(dataset.X[np.argsort(values), -1]) >= 0).all()


@settings(max_examples=25)
@given(st.lists(st.sampled_from(SCALES), min_size=4, max_size=4), st.integers(0, 999))
def test_the_same_answers_give_the_same_rows_however_they_are_spelled(scales, seed):
    rng = np.random.default_rng(seed)
    ranks, flags = steps(rng, 4), steps(rng, 3, top=1)
    no_and_yes = [("No", "Yes"), (None, "x"), (-1, 1), ("north", "south"), (False, True), (1, 2)]
    worded = [np.take(scale, column) for scale, column in zip(scales, ranks.T, strict=True)]
    worded += [np.array(no_and_yes[rng.integers(6)], object)[column] for column in flags.T]
    typed, plain = (
        prepare(battery(np.array(worded, object).T)),
        prepare(battery(np.c_[ranks + 1, flags])),
    )
    assert_allclose(*(np.linalg.norm(e.X - e.X[0], axis=1) for e in (typed, plain)), atol=1e-9)


@settings(max_examples=25)
@given(st.permutations(LOADED_NAMES), st.integers(0, 999))
def test_a_name_alone_decides_nothing(names, seed):
    rng = np.random.default_rng(seed)
    table = GROUPS.assign(
        weight=70 + GROUPS["a"] + rng.normal(0, 4, N),
        salary=np.rint(40_000 + 900 * GROUPS["b"] + rng.normal(0, 900, N)),
        rating=1 + steps(rng, 1)[:, 0],
        flag=steps(rng, 1, top=1)[:, 0],
        scale=np.take(AGREEMENT, steps(rng, 1)[:, 0]),
    ).set_axis([*"abcdefgh"], axis=1)
    renamed = prepare(table.set_axis(names[:8], axis=1))
    # Whole numbers of five digits that hardly repeat may well be postcodes, dates or keys.
    if names[4] in ("zip", "date", "has_id", "code", "ticket") and names[4] not in renamed.columns:
        table = table.drop(columns="e")
    assert_array_equal(renamed.X, prepare(table).X)


@pytest.mark.parametrize("values", [[1.5, *range(1, 300)], [4.8, *range(30, 431, 8)], range(300)])
def test_numbers_are_read_as_they_are(values):
    assert prepare(pd.DataFrame({"x": values}), scale="none").X[:, 0].tolist() == list(values)


@pytest.mark.parametrize("scale", SCALES, ids=lambda scale: scale[0])
def test_every_step_keeps_its_place(scale, rng):
    dataset = prepare(battery(np.take(scale, steps(rng, 5))))
    assert [entry["order"] for entry in dataset.plan.values()] == [scale] * 5
    assert (len(dataset.positions), dataset.n_filled) == (N, None)


@pytest.mark.parametrize("unknown", ["No experience", "Stellar"])
def test_a_step_without_a_plain_place_makes_a_category_to_put_in_order(unknown, rng):
    order = [unknown, "Poor", "Fair", "Good", "Excellent"]
    table = battery(np.take(order, ranks := steps(rng, 3)))
    dataset = prepare(table)
    assert (dataset.plan["about a"]["kind"], dataset.n_filled) == ("category", None)
    assert f"The place of '{unknown}' on the scale of" in " ".join(dataset.notes)
    ordered = prepare(table, plan={name: {"order": order} for name in table})
    assert_array_equal(ordered.X, prepare(battery(ranks + 1)).X)


def test_a_step_that_nobody_chose_shows_in_the_other_questions(rng):
    ranks = steps(rng, 3)
    ranks[ranks[:, 0] == 3, 0], ranks[:, 1] = 4, 4 * (ranks[:, 1] > 2)
    assert_array_equal(prepare(battery(np.take(AGREEMENT, ranks))).X, prepare(battery(ranks + 1)).X)


def test_a_numbered_answer_beyond_the_last_step_is_off_the_scale(rng):
    table = battery(np.take(SCALES[-1], steps(rng, 3)))
    table.iloc[::6, 0] = "6 - Not relevant"
    entry = prepare(table).plan["about a"]
    assert (entry["order"], entry["missing"]) == (SCALES[-1], ["6 - Not relevant"])


@pytest.mark.parametrize(
    "pool",
    [
        [9, 19, 49, 99],
        ["--", "-", "+"],
        [2, 4, 5, 7, 9],
        [4, 5, 8, 9],
        range(-2, 9),
        ["DE", "DK", "NA"],
        ["No", *"123"],
    ],
    ids=str,
)
@pytest.mark.parametrize("code", [-1, 9, 99])
def test_real_values_stay_also_beside_a_survey_with_that_code(pool, code, rng):
    table = battery(steps(rng, 4) + 1).mask(rng.random((N, 4)) < 0.1, code)
    table = table.assign(**{name: rng.choice(list(pool), N) for name in "xyz"})
    plan = prepare(table, list(table)).plan
    assert [entry["missing"] for entry in plan.values()] == [[code]] * 4 + [[]] * 3


@pytest.mark.parametrize("code", [-200, -127, 65535, -99.9, -32768])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_outages_are_missing(code, kind, rng):
    table = (GROUPS.assign(d=GROUPS["a"] - GROUPS["c"]) * 4 + 10).astype(kind)
    dataset = prepare(table.mask(rng.random(table.shape) < 0.08, kind(code)))
    assert [entry["missing"] for entry in dataset.plan.values()] == [[code]] * 4
    assert agreement(dataset) > 0.9


def test_0_for_skipped_is_a_step_and_one_question(rng):
    dataset = prepare(battery(steps(rng, 15) + 1).mask(rng.random((N, 15)) < 0.1, 0))
    [asked] = [note for note in dataset.record if note.kind == "question"]
    assert (len(asked.columns), dataset.n_filled) == (15, None)
    assert asked.text.startswith("0 in 'about a', 'about b' and 13 more is read as a real value.")


def test_unsure_is_a_level_of_a_category_and_a_share_beside_a_scale(rng):
    is_unsure = (TRUTH == 0) & (rng.random(N) < 0.5)
    table = GROUPS.assign(pick=rng.choice([*"AB"], N), view=rng.choice(AGREEMENT, N))
    table.loc[is_unsure, ["pick", "view"]] = "Unsure"
    found, own = profile(table, TRUTH)[0], table[TRUTH == 0]
    assert found["pick = A"] == pytest.approx((own["pick"] == "A").mean())
    assert found["pick = Unsure"] == found["view = Unsure"] == is_unsure[TRUTH == 0].mean()
    ranks = own["view"].map({word: at for at, word in enumerate(AGREEMENT, 1)})
    assert found["view"] == pytest.approx(ranks.mean())


@pytest.mark.parametrize("unticked", [-1, np.nan])
def test_tick_boxes_are_flags_even_where_minus_one_is_a_code(unticked, rng):
    ticked, ratings = steps(rng, 8, top=1), battery(steps(rng, 4) + 1)
    ratings = ratings.mask(rng.random(ratings.shape) < 0.1, -1)
    boxes, flags = (ratings.join(pd.DataFrame(np.where(ticked, 1, no))) for no in (unticked, 0))
    assert_array_equal(prepare(boxes).X, prepare(flags).X)


@pytest.mark.parametrize(
    ("options", "separator"),
    [([*questionnaire.OPTIONS, *"EFGHIJKL"], ", "), ([*"ABCDEFGHIJKL"], ";"), (range(1, 13), ",")],
)
def test_several_ticks_in_a_cell_are_a_flag_for_each_option(options, separator, rng):
    ticked = rng.random((N, 12)) < np.where(np.arange(12) % 3 == TRUTH[:, None], 0.85, 0.07)
    options = list(map(str, options))
    table = pd.DataFrame({"heard": questionnaire.ticks(ticked, options, separator)})
    dataset, names = prepare(table), [f"heard = {each}" for each in options]
    assert_allclose(pd.DataFrame(dataset.X, columns=dataset.features)[names], 2**0.5 * ticked)
    assert agreement(dataset) > 0.9
    expected = pd.DataFrame(ticked, columns=names).groupby(TRUTH).mean().T
    assert_allclose(profile(table, TRUTH).loc[names].iloc[:, :3], expected)
    assert describe(table, TRUTH)["text"].str.match(r"heard includes .* in \d+%").all()


@pytest.mark.parametrize(
    "pool",
    [
        ["Portland, OR", "Salem, OR", "Seattle, WA", "Washington, DC", "Spokane, Washington"],
        ["Yes, often", "Yes, sometimes", "No", "No, never"],
    ],
)
def test_a_comma_alone_makes_no_ticks(pool, rng):
    assert prepare(GROUPS.assign(x=rng.choice(pool, N))).plan["x"]["kind"] == "category"


@pytest.mark.parametrize("others", [["StartDate"], [f"V{at}" for at in range(1, 11)]])
def test_a_survey_tools_records_only_describe(others, rng):
    own = {name: pd.date_range("2024", periods=N, freq="h").astype(str) for name in others}
    own |= {f"Location{axis}": rng.normal(40 + TRUTH, 0.1) for axis in ("Latitude", "Longitude")}
    own["where"] = [".".join(map(str, rng.integers(100, 255, 4))) for _ in range(N)]
    dataset = prepare(battery(steps(rng, 4) + 1).assign(**own))
    assert not set(own) & set(dataset.columns)
    assert [dataset.plan[name]["role"] for name in ("LocationLatitude", "where")] == [
        "describe",
        "id",
    ]


def test_rare_amounts_points_and_a_declared_middle_step_stay(rng):
    steps_ = ["No way", "Not sure", "Sure"]
    table = battery(rng.choice([0, 1, 3, 9], (N, 4))).assign(
        children=np.r_[["5+", "more than 6"], rng.choice([*"0123"], N - 2)],
        buys=pd.Categorical(rng.choice(steps_, N), [*steps_, "Refused"], ordered=True),
    )
    dataset = prepare(table, list(table))
    assert (dataset.n_filled, dataset.plan["buys"]["order"]) == (None, steps_)


def test_a_battery_of_unknown_words_is_asked_about(rng):
    dataset = prepare(battery(np.take(questionnaire.MOODS, steps(rng, 3, top=3))))
    assert "are read without an order. Otherwise, give their order" in " ".join(dataset.notes)


def test_a_notation_among_numbers_is_a_question_and_no_refusal(rng):
    table = pd.DataFrame(rng.normal(size=(N, 3)).round(2), columns=["heat", "wind", "rain"])
    typed = table.assign(rain=table["rain"].astype(str).mask(np.arange(N) % 20 == 7, "T"))
    dataset = prepare(typed)
    assert list(dataset.features) == ["heat", "wind"]
    assert "Otherwise, give {'missing': ['T']} in plan=" in " ".join(dataset.notes)
    assert "rain" in prepare(typed, plan={"rain": {"missing": ["T"]}}).features


def test_one_slip_changes_no_reading():
    table = questionnaire.answers()[0]
    slipped = table.copy()
    slipped.loc[0, ["heard", "newsletter", "age"]] = "Friends, family", "Newsletter.", "forty"
    assert set(prepare(slipped).features) == {*prepare(table).features, "heard = (other)"}


def test_more_headings_above_worded_answers(rng):
    header, rows = (
        battery(np.take(AGREEMENT, steps(rng, 5, n_rows=120))).to_csv(index=False).split("\n", 1)
    )
    more = [",".join(f"{start} {at}" for at in range(5)) for start in ("How is item", "ImportId")]
    with pytest.raises(ValueError, match="skiprows="):
        prepare(pd.read_csv(io.StringIO("\n".join([header, *more, rows]))))


@pytest.mark.parametrize("word", ["किताबें", "புத்தகம்", "বইগুলি", "résumé", "5G", "2FA"])
def test_words_stay_whole(word):
    texts = [f"{unicodedata.normalize('NFD', word)} topic{at} again" for at in range(20)]
    assert prepare(pd.Series(texts)).features == [unicodedata.normalize("NFC", word.lower())]


def test_texts_without_spaces_are_refused_with_the_cause():
    texts = [f"我的包裹还没有到{chr(0x4E00 + at)}，请帮我查一下" for at in range(200)]
    with pytest.raises(ValueError, match="no spaces between their words"):
        prepare(pd.Series(texts))


@pytest.mark.parametrize("form", [str, lambda text: pd.Timestamp(text).date()])
def test_far_dates_lie_in_the_future(form):
    days = ["2020-01-01", "2400-01-01", "9999-12-31"]
    dataset = prepare(pd.DataFrame({"when": list(map(form, days))}), ["when"], scale="none")
    expected = np.array(days, "datetime64[D]") - np.datetime64(days[0])
    assert dataset.X[:, 0].tolist() == expected.astype(float).tolist()
