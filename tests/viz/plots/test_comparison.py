import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import DBSCAN

from ksil_core import candidates, compare
from ksil_viz import plot_comparison

ROWS, GOOD = [0, 1, 2, 10, 11, 12], [0, 0, 0, 1, 1, 1]


def test_bars_problems_and_names_as_typed():
    long = "a mixture with full covariances, from $\\nonsense$ at "
    labelings = {f"{long}3": GOOD, f"{long}4": [0, 0, -1, 1, 1, 1], "$\\x$": DBSCAN("$\\y$")}
    ranking = compare(ROWS, labelings, classes=GOOD, approximation=True)
    ax = plot_comparison(ranking)
    ax.figure.canvas.draw()
    assert_allclose([bar.get_width() for bar in ax.patches], ranking["score"][:2])
    assert [name.get_text()[-3:] for name in ax.get_yticklabels()] == ["t 3", "t 4", "\\x$"]
    texts = " ".join(text.get_text() for text in ax.texts)
    assert "17% noise" in texts
    assert "The 'eps' parameter" in texts
    assert "estimated" in ax.get_xlabel()


def test_a_long_ranking_with_nothing_to_rank():
    ax = plot_comparison(compare(ROWS, candidates(DBSCAN(), eps=np.arange(1, 43) / 100)))
    assert "first 40 of 42" in ax.get_xlabel()


def test_it_takes_only_a_ranking():
    with pytest.raises(TypeError, match="compare"):
        plot_comparison({"a": GOOD})
