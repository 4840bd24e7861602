"""The steps of the lesson widget, which teaches silhouettes, in the order that they are taken.

The first two have eight points on a board, whose silhouettes the browser computes. Then come the
scenarios, which have generated data and sliders, and last a quiz.
"""

import copy
from typing import Any, NamedTuple

from ksil_viz.lessons import scenarios


class Question(NamedTuple):
    """A multiple-choice question. ``right`` indexes ``choices``, and ``answer`` explains it."""

    question: str
    choices: tuple[str, ...]
    right: int
    answer: str


class Step(NamedTuple):
    """A story, its questions, and a sentence to remember."""

    title: str
    story: str
    questions: tuple[Question, ...]
    takeaway: str


BOARD = (13, 8)  # the largest x and y
# The first point's distances to A and B are integers, and one in B has a negative silhouette.
POINTS = ((3, 4), (0, 4), (3, 8), (3, 2), (7, 7), (10, 4), (9, 1), (12, 1))
CODES = (0, 0, 0, 0, 1, 1, 2, 2)  # each point's cluster: A, B or C

ONE_SILHOUETTE = Step(
    "One silhouette, by hand",
    "Eight points have been sorted into three groups, or clusters: A, B and C. A point's "
    "silhouette is one number that says how well it sits in its cluster. Pick any point to see "
    "its silhouette worked out, and drag it to see that change.",
    (
        Question(
            "A point lies nearer to another cluster than to its own. What is its silhouette?",
            ("Near 1", "Exactly 0", "Below 0"),
            2,
            "Its a is larger than its b, so b \N{MINUS SIGN} a is negative.",
        ),
    ),
    "A silhouette is near 1 deep inside a cluster, near 0 on a border, and below 0 when another "
    "cluster is nearer.",
)
TWO_AVERAGES = Step(
    "From bars to two averages",
    "Each point, which is also called a row, has a bar as long as its silhouette. One score "
    "for the whole clustering needs an average, and there are two. Micro is the mean of all the "
    "bars. Macro takes each cluster's mean first, and then the mean of those.",
    (
        Question(
            "Suppose that B's mean falls, and the other two stay. Which average falls more?",
            ("Micro", "Macro", "Both the same"),
            1,
            "B has 2 of the 8 rows, so it is a quarter of micro. It is 1 of the 3 clusters, so it "
            "is a third of macro.",
        ),
    ),
    "In micro every row counts equally, and in macro every cluster does.",
)
QUIZ = Step(
    "Check yourself",
    "Choose an answer to each question, and then have them marked.",
    (
        Question(
            "A row lies 1 and 3 from the two other rows of its cluster. Its mean distance is 5 to "
            "one other cluster, and 8 to the third. What is its silhouette?",
            ("0.20", "0.60", "0.75", "3"),
            1,
            "a = (1 + 3) / 2 = 2. The nearest other cluster gives b = 5. So the silhouette is "
            "(5 \N{MINUS SIGN} 2) / 5 = 0.60.",
        ),
        Question(
            "One cluster has 90 rows, with a mean silhouette of 0.8. The other has 10 rows, with a "
            "mean of 0.2. What is micro?",
            ("0.26", "0.50", "0.74"),
            2,
            "Every row counts equally: (90 \N{MULTIPLICATION SIGN} 0.8 + 10 "
            "\N{MULTIPLICATION SIGN} 0.2) / 100 = 0.74.",
        ),
        Question(
            "And what is macro, for the same two clusters?",
            ("0.26", "0.50", "0.74"),
            1,
            "Every cluster counts equally: (0.8 + 0.2) / 2 = 0.50.",
        ),
        Question(
            "In another clustering, macro is far above micro. What does that tell you?",
            (
                "The small clusters score better",
                "The large clusters score better",
                "All have one size",
            ),
            0,
            "The small clusters score better, since macro gives them more say than micro does. "
            "Check that they are real groups, and not a few outliers.",
        ),
    ),
    "Micro and macro differ only when the clusters differ both in size and in score. Then report "
    "both: micro speaks for the typical row, and macro for the typical cluster.",
)
COURSE: dict[str, Step | scenarios.Scenario] = {
    "one_silhouette": ONE_SILHOUETTE,
    "two_averages": TWO_AVERAGES,
    **scenarios.SCENARIOS,
    "quiz": QUIZ,
}


def texts() -> dict[str, dict[str, Any]]:
    """Return each step's texts. Several questions, and their answers, take a line each."""
    return {
        name: _texts_of(step) if isinstance(step, Step) else copy.deepcopy(scenarios.texts()[name])
        for name, step in COURSE.items()
    }


def _texts_of(step: Step) -> dict[str, Any]:
    return {
        "title": step.title,
        "preset": {},
        "story": step.story,
        "question": "\n".join(each.question for each in step.questions),
        "takeaway": step.takeaway,
        "shows": {},
        "answer": "\n".join(each.answer for each in step.questions),
    }
