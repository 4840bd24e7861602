"""JupyterLab widgets and static figures that show why a clustering is good or bad."""

from ksil_viz.cards.explorer import KSilExplorer
from ksil_viz.cards.inspector import SilhouetteInspector
from ksil_viz.cards.lesson import MicroMacroLesson
from ksil_viz.cards.player import TrajectoryPlayer
from ksil_viz.cards.selector import KSelector
from ksil_viz.plots.aggregation import plot_aggregation
from ksil_viz.plots.animation import animate_trajectories
from ksil_viz.plots.comparison import plot_comparison
from ksil_viz.plots.dots import plot_markers, plot_neighbours
from ksil_viz.plots.drift import plot_drift
from ksil_viz.plots.flow import plot_flow
from ksil_viz.plots.grid import plot_silhouette_grid
from ksil_viz.plots.iterations import plot_convergence, plot_weights
from ksil_viz.plots.k_selection import plot_k_selection
from ksil_viz.plots.profiles import plot_profiles
from ksil_viz.plots.scatter import plot_map
from ksil_viz.plots.sensitivity import plot_sensitivity
from ksil_viz.plots.silhouette import plot_silhouette
from ksil_viz.plots.trajectories import plot_trajectories

__all__ = [
    "KSelector",
    "KSilExplorer",
    "MicroMacroLesson",
    "SilhouetteInspector",
    "TrajectoryPlayer",
    "animate_trajectories",
    "plot_aggregation",
    "plot_comparison",
    "plot_convergence",
    "plot_drift",
    "plot_flow",
    "plot_k_selection",
    "plot_map",
    "plot_markers",
    "plot_neighbours",
    "plot_profiles",
    "plot_sensitivity",
    "plot_silhouette",
    "plot_silhouette_grid",
    "plot_trajectories",
    "plot_weights",
]
