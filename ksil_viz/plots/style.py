"""The look that the figures share. It is set on each Axes, never in rcParams."""

import io
from collections.abc import Iterable
from itertools import pairwise
from os.path import commonprefix
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# For anything a user wrote: a dollar sign in a column name is no formula.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
SMALL = 8.5


class NotebookFigure(Figure):
    """A figure that pyplot does not hold on to, and that a notebook shows all the same."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=96)
        return image.getvalue()


def axes_or_new(ax: Axes | None, width: float = 6.4, height: float = 4.2) -> Axes:
    """Return the Axes to draw in, without its top and right spines."""
    if ax is None:
        import matplotlib.pyplot as plt  # here, since importing it chooses a backend

        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL)
    return ax


def ink() -> str:
    """Return the text colour of the user's style."""
    return mpl.rcParams["text.color"]


def legend_above(ax: Axes, columns: int) -> None:
    """Put the legend in a row over the plot, where it hides nothing."""
    ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize=SMALL,
        borderaxespad=0.1,
        columnspacing=1.2,
    )


def shortened(name: Any, most: int = 36) -> str:
    """Write a name, cut where it would squeeze the plot away."""
    text = str(name)
    return text if len(text) <= most else text[: most - 1] + "…"


def told_apart(names: Iterable[Any], most: int = 36) -> list[str]:
    """Shorten names. One that would lose what tells it from another loses its beginning instead."""
    texts = [str(name) for name in names]
    shared = dict.fromkeys(texts, 0)
    for pair in pairwise(sorted(shared)):
        shared |= {text: max(shared[text], len(commonprefix(pair))) for text in pair}  # noqa: RUF071
    return [_cut_after(text, shared[text], most) for text in texts]


def _cut_after(text: str, shared: int, most: int) -> str:
    if len(text) <= most or shared + 4 < most:
        return shortened(text, most)
    return shortened("…" + text[min(len(text) - most + 1, shared - most // 3) :], most)
