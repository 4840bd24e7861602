"""Steps of the lesson whose answers hold whatever the screen shows."""

from typing import NamedTuple


class Question(NamedTuple):
    """Something to guess at, with the place of the ``right`` choice and the reason for it."""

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
