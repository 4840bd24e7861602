"""The eight points that the lesson begins with. The page works out their silhouettes."""

from ksil_viz.lessons.questions import Question, Step

BOARD = (13, 8)
# The first lies a whole distance from each of A and B, and one of B has a negative silhouette.
POINTS = ((3, 4), (0, 4), (3, 8), (3, 2), (7, 7), (10, 4), (9, 1), (12, 1))
CODES = (0, 0, 0, 0, 1, 1, 2, 2)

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
