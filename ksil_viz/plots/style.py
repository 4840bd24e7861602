"""The look that the figures share. It is set on each Axes, never in rcParams."""

import io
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
