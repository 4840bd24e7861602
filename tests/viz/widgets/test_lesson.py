"""Each scenario's claim, checked against plainly computed scores."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ksil_viz import MicroMacroLesson
from ksil_viz.codegen import reopening_line
from ksil_viz.lessons.course import QUIZ
from ksil_viz.lessons.scenarios import SCENARIOS
from ksil_viz.plots.results import saved_figure
from tests import oracles


class Case:
    def __init__(self, name):
        self.lesson = MicroMacroLesson()
        self.lesson.scenario = name
        self.answer = self.lesson.scenarios[name]["answer"]
        self.X, self.labels = self.lesson.dataset.X, self.lesson.labels.to_numpy(str)
        values = oracles.silhouettes(self.X, self.labels)
        self.means = {name: values[self.labels == name].mean() for name in np.unique(self.labels)}
        self.micro, self.macro = values.mean(), np.mean(list(self.means.values()))

    def quotes(self, *numbers):
        return all(re.search(rf"({n:.2f}|{n:.3f})\b", self.answer) for n in numbers)


def test_balanced_clusters_agree():
    case = Case("balanced")
    assert case.micro == pytest.approx(case.macro)
    assert case.quotes(case.micro)


def test_a_big_cluster_hides_poor_small_ones():
    case = Case("micro_misleads")
    assert max(case.means["B"], case.means["C"]) < 0.25
    assert case.micro > 0.7 > 0.4 > case.macro
    assert case.means["A"] - case.micro < 0.1
    assert case.quotes(case.micro, case.macro, *case.means.values())


def test_outliers_inflate_macro():
    case = Case("macro_misleads")
    real = np.mean([case.means[name] for name in "ABC"])
    assert (case.labels == "outliers").sum() == 3
    assert case.macro > real + 0.1
    assert abs(case.micro - real) < 0.03
    assert case.quotes(case.micro, case.macro, real, case.means["outliers"])


def test_they_choose_different_k():
    case = Case("different_k")
    fits = {k: KMeans(k, n_init=20, random_state=0).fit_predict(case.X) for k in range(2, 7)}
    values = {k: oracles.silhouettes(case.X, labels) for k, labels in fits.items()}
    assert max(fits, key=lambda k: values[k].mean()) == 3
    assert max(fits, key=lambda k: oracles.macro(values[k], fits[k])) == 2
    assert "micro picks k = 3 and macro picks k = 2" in case.answer
    merged = fits[2] == fits[2][-1]
    assert list(merged) == list(case.labels != "A")
    assert values[2][merged].mean() < values[2][~merged].mean()
    assert list(case.lesson.results[["avg S_micro", "avg S_macro"]].idxmax()) == [3, 2]


def test_a_uniform_sample_loses_a_small_cluster():
    case = Case("sampling")
    case.lesson.sampling = "uniform"
    (lost,) = set("ABC") - set(case.lesson.report.clusters.index)
    assert f"no row of {lost}" in case.answer
    case.lesson.sampling = "per cluster"
    assert list(case.lesson.report.clusters["size"]) == [8, 8, 8]
    rng = np.random.default_rng(0)
    losses = [len(set(rng.choice(case.labels, 24, replace=False))) < 3 for _ in range(5000)]
    stated = int(case.answer.split("%")[0].split()[-1]) / 100
    assert np.mean(losses) == pytest.approx(stated, abs=0.025)


def test_sliders_and_code():
    lesson = MicroMacroLesson(scenario="balanced", imbalance=7, sampling="per cluster")
    assert (lesson.imbalance, lesson.overlap) == (7, 0.2)
    for sampling in ("per cluster", "all rows"):
        lesson.sampling, namespace = sampling, {}
        exec(lesson.to_code(), namespace)
        assert namespace["report"].micro == pytest.approx(lesson.report.micro)
    sizes = lesson.report.clusters["size"]
    assert sizes.max() / sizes.min() == 7


def test_a_selected_point_stays_selected_as_the_sliders_move():
    lesson = MicroMacroLesson(scenario="micro_misleads", selection=[3, 400, 470])
    before = lesson.selected_rows[["x", "y", "cluster"]].to_numpy()
    lesson.imbalance = 2
    np.testing.assert_array_equal(lesson.selected_rows[["x", "y", "cluster"]], before[[0, 2]])
    lesson.scenario = "balanced"
    assert (lesson.selection, lesson.error) == ([], "")


def test_a_teachers_own_table(penguins):
    lesson = MicroMacroLesson(penguins, "species", oracles.MEASUREMENTS)
    assert list(lesson.report.clusters["size"]) == [151, 68, 123]
    namespace = {"data": penguins}
    exec(lesson.to_code(), namespace)
    assert namespace["report"].macro == pytest.approx(lesson.report.macro)
    with pytest.raises(ValueError, match="both data and labels"):
        MicroMacroLesson(penguins)


@pytest.mark.parametrize(("sizes", "scored"), [((600, 300, 3), 24), ((900, 3), 903)])
def test_a_sample_that_loses_a_teachers_cluster_says_so(sizes, scored):
    labels = np.repeat(["big", "middling", "rare"][-len(sizes) :], sizes)
    X = np.random.default_rng(0).normal(size=(len(labels), 2))
    lesson = MicroMacroLesson(X, labels, sampling="uniform")
    assert (lesson.error, lesson.report.clusters["size"].sum()) == ("", scored)
    assert "lost rare" in lesson.report.caveats[0]
    namespace = {"data": X, "labels": labels}
    exec(lesson.to_code(), namespace)
    assert namespace["report"].macro == pytest.approx(lesson.report.macro)


def test_the_curves_are_in_the_space_of_a_teachers_pipeline():
    X = oracles.three_groups(150)[0] * [1, 1000, 1]
    lesson = MicroMacroLesson(X, make_pipeline(StandardScaler(), KMeans(3, n_init=5)).fit(X))
    assert lesson.results["avg S_micro"][3] == pytest.approx(lesson.report.micro, abs=0.02)


@pytest.mark.parametrize("columns", [["x", "y"], ["x1", "x2"], [0, 1]])
def test_a_blackboard_table_is_scored_on_both_its_columns(columns):
    X, labels = np.array([[1, 2, 3, 4, 5, 6], [1, 1, 2, 8, 9, 8]]).T, list("aaabbb")
    lesson = MicroMacroLesson(pd.DataFrame(X, columns=columns), labels)
    assert lesson.report.micro == pytest.approx(silhouette_score(X, labels))


@pytest.mark.parametrize(("name", "values"), [("x", range(1, 25)), ("year", range(2001, 2007))])
def test_a_teachers_numbers_are_all_used_but_for_a_key(name, values):
    rows = np.arange(len(values))
    table = pd.DataFrame({"student_id": 100 + rows, name: values, "mark": np.sqrt(rows)})
    assert list(MicroMacroLesson(table, rows // 3).dataset.columns) == [name, "mark"]


def test_the_lesson_takes_the_keyword_that_its_error_advises():
    X, labels = np.sqrt(np.arange(12)).reshape(6, 2), [1, 1, 1, -1, -1, -1]
    with pytest.raises(ValueError, match="noise_label=None"):
        MicroMacroLesson(X, labels)
    lesson, namespace = MicroMacroLesson(X, labels, noise_label=None), {"data": X, "labels": labels}
    exec(lesson.to_code(), namespace)
    assert lesson.report.micro == pytest.approx(silhouette_score(X, labels))
    assert namespace["report"].micro == pytest.approx(lesson.report.micro)
    assert "noise_label=None" in reopening_line(lesson.card, lesson.result)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_saved_picture_asks_the_question_and_keeps_the_answer(scenario):
    lesson = MicroMacroLesson(scenario=scenario)

    def saved_words():
        figure = saved_figure(lesson.card, lesson.result, lesson._link.session.view)
        return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())

    assert lesson.scenarios[scenario]["question"] in saved_words()
    assert f"macro {lesson.report.macro:.3f}" not in saved_words()
    lesson.imbalance = 7
    assert f"macro {lesson.report.macro:.3f}" in saved_words()


def test_the_lesson_begins_with_eight_points_that_python_scores_too():
    lesson = MicroMacroLesson()
    assert list(lesson.scenarios)[::7] == [lesson.scenario, "quiz"]
    assert lesson.report.rows.loc[0, ["a", "b", "silhouette"]].tolist() == [3, 6, 0.5]
    lesson.points = [[1, 2], *lesson.points[1:]]
    assert lesson.report.micro == pytest.approx(silhouette_score(lesson.points, lesson.labels))
    namespace = {"MicroMacroLesson": MicroMacroLesson}
    exec(lesson.to_code(), namespace)
    again = eval(reopening_line(lesson.card, lesson.result), namespace)
    assert namespace["report"].micro == again.report.micro == lesson.report.micro
    for bad, cause in (([[1, 2]], "8 pairs"), ([[1, 99]] * 8, "on the board")):
        with pytest.raises(ValueError, match=cause):
            lesson.points = bad


def test_a_slider_leads_from_the_eight_points_to_its_own_rows():
    lesson = MicroMacroLesson()
    lesson.imbalance = 7
    for each in (lesson, MicroMacroLesson(imbalance=7)):
        assert (each.scenario, each.overlap, len(each.labels)) == ("micro_misleads", 0.85, 270)
    lesson.scenario = "quiz"
    assert reopening_line(lesson.card, lesson.result) == "MicroMacroLesson(scenario='quiz')"


def test_the_quiz_is_marked_as_a_calculator_would():
    one = oracles.silhouettes(
        np.array([[0], [1], [-3], [5], [5], [-8], [-8]]), [0, 0, 0, 1, 1, 2, 2]
    )
    values, labels = np.repeat([0.8, 0.2], [90, 10]), np.repeat([0, 1], [90, 10])
    rights = [float(each.choices[each.right]) for each in QUIZ.questions[:3]]
    assert rights == pytest.approx([one[0], values.mean(), oracles.macro(values, labels)])
