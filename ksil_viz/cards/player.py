"""TrajectoryPlayer: how does K-Sil move its centroids, beside k-means from the same start?"""

from dataclasses import replace
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from ksil_core import KSil
from ksil_core.data.prepared_models import copy_model
from ksil_viz.addons.axes import AXES
from ksil_viz.clusterers.ksil_race import KSIL_RACE, both_fits
from ksil_viz.engine.card import Card, Grid, Plot
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.settings import Values
from ksil_viz.lessons.outcome import QUESTION
from ksil_viz.page.modules import FRONTEND
from ksil_viz.plots.results import BANDS_AND_MAP, draw_iteration, draw_map, question_plot
from ksil_viz.plots.style import SMALL, font_size
from ksil_viz.plots.trajectories import draw_centers
from ksil_viz.sources.scenes import SCENES_SOURCE, TABLE_WITHOUT_SCENE
from ksil_viz.widgets.base import CardWidget, search_sensitivity

WEIGHT_GRID: Grid = {"sensitivity": (0, 1, 2, 4, 7, 10), "weighting": ("power", "exponential")}
SEEDS = (42, 43, 44)  # enough to see that a win depends on the start


def _draw_side(name: str, ax: Axes, result: Result, view: View) -> None:
    (own, kmeans), alpha = both_fits(result), result.settings.alpha
    fit = own if name == "K-Sil" else kmeans
    ended = view.frame == own.best and view.page.get("ended")  # playback has finished
    shown = draw_iteration(ax, result, view, fit, fit.best if ended else view.frame)
    objective = alpha * shown.micro + (1 - alpha) * shown.macro
    ax.set_title(
        f"{name}: objective {objective:.3f}", loc="left", size="medium", pad=2 * font_size(SMALL)
    )


def _draw_start(ax: Axes, result: Result, view: View) -> None:
    """Draw the start alone, since the paths would tell who wins."""
    fit, projection = both_fits(result)[0], result.scene.projection
    centers = projection.axis_units(projection.transform(fit.run.steps[0].centers))
    draw_map(ax, result, view, fit.partition(0), centers)
    draw_centers(ax, centers, result.colors(view))


SIDES = {name.lower(): Plot(partial(_draw_side, name)) for name in ("k-means", "K-Sil")}
STORY = "k-means and K-Sil both start from these centroids."
QUIZ = Plot(_draw_start), question_plot(STORY, QUESTION)


def _has_centers(result: Result) -> bool:
    return not isinstance(result.settings.init_method, str)


def _grid(result: Result) -> Grid:
    return WEIGHT_GRID if _has_centers(result) else {"n_clusters": range(2, 6), **WEIGHT_GRID}


def _grid_of_scenes(result: Result) -> Grid:
    starts = {} if _has_centers(result) else {"random_state": SEEDS}
    return {**WEIGHT_GRID, **starts, "guard": (True, False)}


PLAYER = Card(
    source=TABLE_WITHOUT_SCENE,
    clusterer=KSIL_RACE,
    addons=(AXES,),
    name="TrajectoryPlayer",
    title="Trajectory player",
    question="How do K-Sil and k-means move from the same start?",
    layout=FRONTEND / "widgets/player.js",
    plots=BANDS_AND_MAP | SIDES,
    default_plots=tuple(SIDES),
    shown=("n_clusters", "sensitivity", "weighting", "init_method", "random_state"),
    placed=("silhouette_objective", "guard", "scene"),
    grid=_grid,
    last_frame=lambda result: max(fit.n_frames for fit in both_fits(result)) - 1,
    keeps_frame=True,  # so that a slider's effect on this very step can be seen
)
ON_SCENES = replace(
    PLAYER,
    source=SCENES_SOURCE,
    quiz_plots=lambda _: QUIZ,
    shown=("scene", *PLAYER.shown),
    grid=_grid_of_scenes,
    lesson_start={},
)


class TrajectoryPlayer(CardWidget):
    """k-means and K-Sil side by side from one start, stepping through assign, score, weigh, move.

    With two features the Voronoi borders are drawn, and the starting centroids can be dragged.
    Without ``data``, it shows built-in example data sets, its scenes.

    {parameters}

    Attributes
    ----------
    model, kmeans : KSil
        The two fits. ``kmeans`` has sensitivity 0, and like ``model`` holds its best iteration.
        The last iteration of k-means is ``kmeans.history_.frame(-1)``.

    Examples
    --------
    >>> player = TrajectoryPlayer(scene="win")
    >>> round(player.model.score_, 2), round(player.kmeans.score_, 2)
    (0.51, 0.39)
    """

    card = PLAYER

    def __init__(
        self,
        data: Any = None,
        features: Any = None,
        *,
        scene: str | None = None,
        model: KSil | None = None,
        n_clusters: int = 3,
        sensitivity: float | str = 2.0,
        weighting: str = "power",
        silhouette_objective: str = "macro",
        alpha: float = 0.0,
        init_method: Any = "random",
        guard: bool = False,
        random_state: Any = 42,
        scale: str = "auto",
        missing: str = "auto",
        column_weights: Any = None,
        sample_weight: Any = None,
        relative: bool = False,
        plan: Any = None,
        excluded: Any = None,
        x: Any = None,
        y: Any = None,
        palette: Any = None,
        hover: Any = None,
        selection: Any = None,
        iteration: int | None = None,
        layout: Any = None,
    ) -> None:
        self._open(locals())

    def _card_for(self, given: Values) -> tuple[Card, Values]:
        if "data" in given and "scene" in given:
            raise ValueError("A scene brings its own data. Pass data or scene, not both.")
        return PLAYER if "data" in given else ON_SCENES, given

    @property
    def kmeans(self) -> KSil:
        """The k-means side: the same model at sensitivity 0."""
        return copy_model(both_fits(self.result)[1].origin.model)

    search_sensitivity = search_sensitivity
