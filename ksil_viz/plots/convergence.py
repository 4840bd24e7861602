"""The scores of a run, iteration by iteration."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ksil_core import KSil
from ksil_viz.geometry import palette
from ksil_viz.plots.style import axes_or_new, ink, legend_above
from ksil_viz.plots.trajectories import history_of


def plot_convergence(model: KSil, *, ax: Axes | None = None) -> Axes:
    """Draw micro, macro and the objective by iteration, with the best one marked.

    Parameters
    ----------
    model : fitted KSil
        Its ``history_`` is what is drawn.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    history = history_of(model)
    table, best = history.to_frame(), history.best_iteration
    ax = axes_or_new(ax, height=3.4)
    ax.plot(table["objective"], color=ink(), linewidth=4, alpha=0.22, label="objective")
    ax.plot(table["micro"], ".--", color=palette.MICRO, label="micro")
    ax.plot(table["macro"], ".:", color=palette.MACRO, label="macro")
    ax.plot(best, table["objective"][best], "D", color=ink(), label=f"best ({model.score_:.3f})")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    exact = model.approximation_ is False and model.sample_size == -1
    ax.set(xlabel="Iteration", ylabel="Mean silhouette" + ("" if exact else " (estimate)"))
    legend_above(ax)
    return ax
