"""Each kind of column, however it was typed, in the fit and in new rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import scale

from ksil_core import describe, prepare
from tests import oracles
from tests.oracles import AGREEMENT, FREQUENCY

N = 300
GROUPS = oracles.three_groups(N)[0]
STEPS = np.random.default_rng(0).integers(5, size=N)
SKIPS = np.arange(N) % 10 == 3


def beside(values, name="answer", **options):
    """The column is named, since it is unrelated to the groups."""
    table = GROUPS.assign(**{name: values})
    return prepare(table, **{"features": list(table), **options})


def thrice(values, **options):
    """A code belongs to a file, so it shows in several columns."""
    table = GROUPS.assign(**{name: np.roll(values, 10 * at) for at, name in enumerate("pqr")})
    return prepare(table, list(table), **options)


def notes(dataset):
    return " ".join(dataset.notes)


@pytest.mark.parametrize(
    "words", [("No", "Yes"), ("n", "y"), (" FALSE", "True "), ("f", "t"), (False, True), ("0", "1")]
)
def test_yes_and_no_are_1_and_0(words):
    flags = STEPS % 2
    plain, typed = beside(flags), beside(np.take(words, flags))
    assert_array_equal(typed.X, plain.X)
    assert_array_equal(beside(pd.Categorical(np.take(words, flags))).X, plain.X)
    assert_array_equal(plain.transform(typed.source), typed.transform(plain.source))


@pytest.mark.parametrize(
    "scale_",
    [
        AGREEMENT,
        FREQUENCY,
        [word.upper().replace(" ", "_") for word in AGREEMENT],
        ["Strongly disagree", "Somewhat disagree", "Neutral", "Somewhat agree", "Strongly agree"],
        ["Disagree strongly", "Disagree a little", "Neither", "Agree a little", "Agree strongly"],
        ["Very dissatisfied", "Dissatisfied", "Neutral", "Satisfied", "Very satisfied"],
        [f"{how} likely" for how in ("Not at all", "Slightly", "Moderately", "Very", "Extremely")],
        ["Never", "Once a year", "Monthly", "Weekly", "Daily"],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
        [f"{word} ({at})" for at, word in enumerate(AGREEMENT, 1)],
        ["Much worse", "Somewhat worse", "About the same", "Somewhat better", "Much better"],
        ["None at all", "A little", "A moderate amount", "A lot", "A great deal"],
        ["1 - Strongly disagree", "2", "3", "4", "5 - Strongly agree"],
    ],
    ids=lambda words: words[0],
)
def test_a_worded_scale_is_its_ranks(scale_):
    worded = beside(np.take(scale_, STEPS))
    assert_array_equal(worded.X, beside(STEPS + 1).X)
    assert f"as ranks, from '{scale_[0]}' up to '{scale_[-1]}'" in notes(worded)


def test_an_ordered_categorical_is_its_ranks():
    sizes = pd.Categorical.from_codes(STEPS % 3, ["tall", "grande", "venti"], ordered=True)
    assert_array_equal(beside(sizes).X, beside(STEPS % 3 + 1).X)
    enum = pl.Series(np.asarray(sizes), dtype=pl.Enum(["tall", "grande", "venti"]))
    assert_array_equal(
        prepare(pl.from_pandas(GROUPS).with_columns(answer=enum), [*"abc", "answer"]).X,
        beside(sizes).X,
    )


def test_a_step_that_the_fit_lacked_lies_between_its_neighbours():
    dataset = beside(np.take(AGREEMENT, np.where(STEPS == 3, 4, STEPS)))
    new = dataset.transform(GROUPS[:5].assign(answer=[word.lower() for word in AGREEMENT]))
    assert (np.diff(new[:, -1]) > 0).all()
    with pytest.raises(ValueError, match=r"'answer' must hold the steps of its scale.*'Often'"):
        dataset.transform(GROUPS.assign(answer="Often"))


@pytest.mark.parametrize(
    "word", ["n/a", "?", " ", "Don’t know", "REFUSED", "9 - Don't know", "Prefer not to say"]
)
@pytest.mark.parametrize(
    "values",
    [
        STEPS * 1.5,
        np.take(AGREEMENT, STEPS),
        np.take(["No", "Yes"], STEPS % 2),
    ],
    ids=["number", "scale", "flag"],
)
def test_no_answer_is_missing_in_the_fit_and_in_new_rows(values, word):
    column, features = pd.Series(values, dtype=object), ["a", "b", "answer"]
    clean, typed = (beside(column.mask(SKIPS, no), features=features) for no in (None, word))
    assert_array_equal(typed.X, clean.X)
    assert_array_equal(clean.transform(typed.source), clean.X)


@pytest.mark.parametrize("word", ["n/a", "?", " ", "#REF!"])
def test_a_placeholder_is_no_level(word):
    column = pd.Series(np.take([*"vwxyz"], STEPS), dtype=object)
    assert_array_equal(beside(column.mask(SKIPS, word)).X, beside(column.mask(SKIPS)).X)


@pytest.mark.parametrize("codes", [[-1], [9], [8, 9], [99], [-9, 98], [-999]], ids=str)
def test_a_surveys_codes_are_missing(codes):
    values = np.where(SKIPS, np.resize(np.repeat(codes, 10), N), STEPS + 1)
    coded, clean = thrice(values), thrice(np.where(SKIPS, np.nan, STEPS + 1))
    assert_array_equal(coded.X, clean.X)
    assert_array_equal(coded.transform(coded.source), clean.X)
    assert f"{codes[-1]} as missing" in notes(coded)
    unscaled = thrice(values, scale="none")
    assert unscaled.X[:, 3].tolist() == values.tolist()
    assert f"give {{'missing': {codes}}} in plan=" in notes(unscaled)


@pytest.mark.parametrize(
    ("values", "code"), [(STEPS + 1, 9), (STEPS + 1, -1), (18 + np.arange(N) % 60, 999)]
)
def test_a_lone_columns_code_is_kept_and_asked_about(values, code):
    coded, told = np.where(SKIPS, code, values), {"answer": {"missing": [code]}}
    assert beside(coded).n_filled is None
    assert f"{code} in 'answer' is read as a real value" in notes(beside(coded))
    assert_array_equal(beside(coded, plan=told).X, beside(np.where(SKIPS, np.nan, values)).X)
    assert "real value" not in notes(beside(coded, plan={"answer": {"missing": []}}))


def test_a_files_code_that_only_new_rows_have_in_a_rating():
    table = thrice(np.where(SKIPS, 9, STEPS + 1)).source.assign(answer=STEPS + 1)
    dataset = prepare(table, list(table))
    coded, empty = (dataset.transform(table.assign(answer=each)) for each in (9, np.nan))
    assert_array_equal(coded, empty)


@pytest.mark.parametrize(
    "values",
    [
        STEPS - 2,
        STEPS % 3 - 1,
        STEPS - 1,
        np.take([-2, -1, 1, 2, 2], STEPS),
        np.arange(N) % 9 + 1,
        np.arange(N) % 11,
        np.arange(N) % 100,
        np.r_[np.random.default_rng(0).poisson(1.5, N - 1).clip(max=6), 9],
        np.take([3, 4, 5, 6, 8], STEPS),
        np.take([1, 3, 5, 7, 9], STEPS),
    ],
    ids=[
        "-2 to 2",
        "-1 to 1",
        "a change",
        "no middle",
        "1 to 9",
        "0 to 10",
        "to 99",
        "a count",
        "cylinders",
        "odd",
    ],
)
def test_real_values_are_no_codes(values):
    assert thrice(values).n_filled is None


def test_missing_values_are_filled_without_favouring_a_level():
    table = pd.DataFrame(
        {
            "kind": np.take([*"aaabc"], STEPS),
            "flag": STEPS > 0,
            "rating": np.take([1, 2, 3, 3, 3], STEPS),
        }
    ).mask(np.arange(N)[:, None] % 10 == np.arange(3))
    dataset = prepare(table, list(table))
    filled = dataset.to_original(dataset.X[:3])
    assert filled["kind"][0] == pytest.approx(table["kind"].value_counts(normalize=True).to_dict())
    assert_allclose(
        [filled["flag"][1], filled["rating"][2]], table[["flag", "rating"]].astype(float).mean()
    )


def test_levels_that_differ_in_case_or_spaces_are_one():
    clean = np.take(["North", "North", "North", "Far south", "Far south"], STEPS)
    typed = np.where(
        SKIPS, np.take(["north", "North ", "NORTH", " far  south", "FAR SOUTH"], STEPS), clean
    )
    plain, messy = (beside(each, features=["a", "answer"]) for each in (clean, typed))
    assert messy.features == ["a", "answer = Far south", "answer = North"]
    assert_array_equal(messy.X, plain.X)
    assert_array_equal(plain.transform(messy.source), plain.X)
    assert "differ only in case or spaces" in notes(messy)
    traits = describe(messy.source[["answer"]], STEPS > 2)
    assert traits["text"][0] == "answer is North in 100%, against 0% in the rest"


@pytest.mark.parametrize("power", [0, 1])
def test_rare_levels_are_pooled(power):
    odds = 1 / np.arange(1, 301) ** power
    towns = np.random.default_rng(0).choice(
        [f"town {n}" for n in range(300)], 900, p=odds / odds.sum()
    )
    table = oracles.three_groups(900)[0].assign(town=towns)
    dataset = prepare(table, list(table))
    assert "Pooled the rare levels of 'town'." in dataset.notes
    assert len(dataset.features) <= 34
    assert_array_equal(dataset.X[:, 3:].sum(axis=1), 1)
    assert dataset.transform(table[:1].assign(town="Atlantis"))[0, -1] == 1


def test_dates_as_text_are_dates_and_never_categories():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(STEPS * 40, "D")
    for written in ("%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y"):
        table = pd.DataFrame({"kind": np.take([*"vwxyz"], STEPS), "when": days.strftime(written)})
        assert prepare(table).columns == ["kind"]
    named = {"features": ["a", "answer"]}
    assert_allclose(beside(days.strftime("%Y-%m-%d"), **named).X, beside(days, **named).X)
    with pytest.raises(ValueError, match=r"must hold dates.*2024-12-31"):
        beside(days.strftime("%d/%m/%Y"), **named)


def test_one_slip_does_not_turn_a_scale_into_categories():
    typed = beside(np.r_[["Agre"], np.take(AGREEMENT, STEPS[1:])])
    assert_array_equal(typed.X, beside(np.r_[np.nan, STEPS[1:] + 1]).X)
    assert "Read 'answer' with write-ins as missing." in typed.notes
    assert typed.plan["answer"]["missing"] == ["Agre"]


def test_one_error_names_every_unreadable_column():
    with pytest.raises(ValueError, match=r"(?s)'price'.*'\$1,200'.*'share'.*'12%'"):
        prepare(GROUPS.assign(price=["$1,200", "$9"] * 150, share=["12%", "5%"] * 150))


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("ORDERNUMBER", 10_100 + np.arange(N) // 8, "identifiers"),
        ("signup", 44_000 + 3 * np.arange(N), "dates written as numbers"),
        ("cluster", STEPS, "earlier clusters"),
        ("kmeans_label", STEPS, "earlier clusters"),
        ("target", STEPS % 2, "known classes or earlier clusters"),
        ("Class", np.take(["No", "Yes"], STEPS % 2), "known classes or earlier clusters"),
        ("postcode", np.where(SKIPS, "EC2 5NT", 10_000 + 7 * np.arange(N)), "postcodes"),
        ("where", np.where(SKIPS, "EC2 5NT", 10_000 + 7 * np.arange(N)), "identifiers"),
        ("sample_weight", 100.5 * (1 + STEPS), "likely sampling weights"),
        ("weight", 0.6 + 0.2 * STEPS, "likely sampling weights"),
        ("rownames", 61_617 + 3 * np.arange(N), "identifiers"),
    ],
)
def test_what_is_no_measurement_is_left_out_and_noted(name, values, why):
    dataset = beside(values, name, features=None)
    assert dataset.columns == ["a", "b", "c"]
    assert f"{why}: '{name}'" in notes(dataset)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("target", STEPS * 1.37),
        ("sales_target", 1000 * STEPS),
        ("passenger_class", STEPS),
        ("cluster_size", STEPS),
        ("signup_bonus", 30_000 + STEPS),
        ("weight", 60.5 + 5 * STEPS),
    ],
)
def test_a_measurement_may_have_such_a_name(name, values):
    table = pd.DataFrame({"steps": STEPS + GROUPS["a"] / 9, name: values})
    assert_allclose(prepare(table).X[:, -1], scale(values))


def test_a_body_weight_stays_in_a_survey():
    table, segments = oracles.survey(N)
    assert "weight" in prepare(table.assign(weight=60.5 + STEPS + 5 * segments)).columns


def test_a_files_codes_count_in_columns_of_every_sort():
    answers = {"rating": STEPS + 1, "age": 18 + np.arange(N) % 48, "nps": np.arange(N) % 11}
    table = pd.DataFrame(answers).assign(again=STEPS[::-1] + 1).join(GROUPS).astype(float)
    codes = np.resize([-1, 99], (len(SKIPS[SKIPS]), 1))
    coded, empty = table.copy(), table.copy()
    coded.iloc[SKIPS, :4], empty.iloc[SKIPS, :4] = np.tile(codes, 4), np.nan
    assert_array_equal(prepare(coded, list(table)).X, prepare(empty, list(table)).X)


def test_a_scale_keeps_its_order_beside_an_opt_out_and_in_an_alphabetical_categorical():
    words = pd.Series(np.take(AGREEMENT, STEPS))
    opted, told = words.mask(SKIPS, "Not my area"), {"answer": {"missing": ["Not my area"]}}
    assert "The place of 'Not my area' on the scale of 'answer'" in notes(beside(opted))
    assert_array_equal(beside(opted, plan=told).X, beside(words.mask(SKIPS)).X)
    dataset = beside(pd.Categorical(words, ordered=True))
    assert_array_equal(dataset.X, beside(STEPS + 1).X)
    assert_array_equal(
        dataset.transform(dataset.source.assign(answer=words.replace(AGREEMENT[2], "Neutral"))),
        dataset.X,
    )


@pytest.mark.parametrize(
    "levels", [["Approved", "Refused"], ["A", "B", "DK", "Prefer not to say", "Unsure"]]
)
def test_words_that_are_real_levels(levels):
    dataset = beside(np.take(levels, STEPS % len(levels)), features=["answer"])
    assert dataset.features == [f"answer = {level}" for level in levels]


def test_a_survey_tools_export():
    own = {"Progress": 100 - STEPS, "Duration (in seconds)": 60.0 + np.arange(N) ** 1.1}
    assert prepare(GROUPS.assign(**own)).columns == ["a", "b", "c"]
    headed = pd.concat([pd.DataFrame([["How old?"] * 3], columns=[*"abc"]), GROUPS.astype(str)])
    with pytest.raises(ValueError, match="more headings"):
        prepare(headed)


def test_a_row_of_totals_below_a_survey():
    table = oracles.survey(N)[0]
    table.loc[N] = table[["weight", "rates_the_council"]].sum()
    with pytest.raises(ValueError, match="total of the rows above"):
        prepare(table)


@pytest.mark.parametrize("code", [-1, 9, 99])
@pytest.mark.parametrize("chosen", [[1, 2, 4, 5], [2, 3, 4, 5], [1, 2, 6, 7]], ids=str)
def test_codes_beside_a_rating_with_a_step_that_nobody_chose(chosen, code):
    ratings = np.take(chosen, STEPS % 4)
    if (chosen[-1], code) == (7, 9):  # 9 is nearer to 7 than 6 is to 2, so there is no break
        assert thrice(np.where(SKIPS, code, ratings)).n_filled is None
        return
    coded, empty = (thrice(np.where(SKIPS, each, ratings)) for each in (code, np.nan))
    assert_array_equal(coded.X, empty.X)
