"""The player widget's clustering step: run K-Sil and k-means from the same initial centroids."""

from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from ksil_core.parallel import Workers
from ksil_core.steps import Steps
from ksil_viz.clusterers import ksil_settings as ksil
from ksil_viz.clusterers.fit import Fit
from ksil_viz.clusterers.ksil_run import BY_SIZE, KSIL_RUN
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import Arguments, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Settings, names_of
from ksil_viz.lessons.outcome import GUESSES, QUESTION, Side, outcome
from ksil_viz.page import messages, rows

# The player shows no control for these: it has one start, and only ``model`` sets the others.
HIDDEN = (ksil.APPROXIMATION, ksil.SAMPLE_SIZE, ksil.SPHERICAL, ksil.N_INIT)


class RaceResult(TypedDict):
    """The page's data: both runs, the question of which wins, and the ``right`` choice's index."""

    frames: messages.Frames
    scene: str | None
    alpha: float
    sensitivity: float
    kmeans: messages.Frames
    question: str
    choices: list[str]
    right: int
    verdict: str
    reasons: str


def both_fits(result: Result) -> tuple[Fit, Fit]:
    """Return the K-Sil fit and the k-means fit."""
    fit: Any = result.found
    return fit, fit.baseline


def _cluster(own: Rows, settings: Settings, workers: Workers) -> Steps[Clustering]:
    """Fit, and tie colours to centroids, unless a preview's sample draws different centroids."""
    fit, whole = (yield from KSIL_RUN.cluster(own, settings, workers)), own.all_rows
    start_varies = isinstance(settings.init_method, str) and whole.for_preview() is not whole
    return fit if start_varies else replace(fit, slots=tuple(range(settings.n_clusters)))


def _payload(result: Result, view: View) -> RaceResult:
    (own, kmeans), settings = both_fits(result), result.settings
    sides = [Side(fit.run, fit.best, fit.refused) for fit in (own, kmeans)]
    right, verdict, reasons = outcome(sides[0], sides[1], settings.alpha)
    return {
        "frames": rows.frames(result, view),
        "scene": settings.scene,
        "alpha": settings.alpha,
        "sensitivity": own.run.sensitivity,
        "kmeans": rows.frames(result, view, kmeans),
        "question": QUESTION + " The guard is on, and can refuse an iteration." * settings.guard,
        "choices": list(GUESSES),
        "right": right,
        "verdict": verdict if result.final else f"In this preview: {verdict}",
        "reasons": reasons,
    }


def _drag(session: Session, message: messages.Message) -> None:
    """Refit, with one initial centroid moved to where the user dropped it on the map."""
    centers = np.array(session.result.clustering.partition(0).centers)
    centers[message["cluster"]] = session.result.scene.projection.unproject(np.array(message["to"]))
    session.change({"init_method": centers})


def _arguments(result: Result) -> Arguments:
    return {**KSIL_RUN.arguments(result), **dict.fromkeys(names_of(*HIDDEN))}


KSIL_RACE = KSIL_RUN.but(
    *(replace(each, doc="") for each in HIDDEN),
    replace(BY_SIZE, default=False),  # so a cluster has the same number on both sides
    ksil.N_CLUSTERS.with_control(max=8),
    replace(ksil.INIT_METHOD, default="random"),
    replace(ksil.GUARD, default=False),
    follow=lambda settings, change: {**KSIL_RUN.follow(settings, change), "n_init": 1},
    cluster=_cluster,
    payloads=(Payload("result", _payload, rows.FRAMES_NEED),),
    actions={"drag": _drag},
    arguments=_arguments,
)
