"""The add-ons that draw a track (a curve of scores) on the sensitivity and objective sliders."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import pandas as pd

from ksil_core.fitting.weights import WEIGHTINGS
from ksil_core.parallel import Workers
from ksil_core.steps import phase
from ksil_viz.clusterers import ksil_run
from ksil_viz.clusterers.fit import Fit
from ksil_viz.clusterers.ksil_settings import objective_at
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Settings, Values
from ksil_viz.engine.snapshot import Changes, Snapshot

STOPS = {
    "weighting": tuple(WEIGHTINGS),
    "sensitivity": tuple(step / 2 for step in range(21)),
    "alpha": tuple(step / 20 for step in range(21)),
}
CURVE_COLUMNS = ["sensitivity", "weighting", "micro", "macro", "objective", "changed"]
FitSteps = Generator["float | Fits", None, "Fits"]  # yields progress, or the fits so far


class Stop(TypedDict):
    """The scores of the fit at one stop (position) of a slider."""

    sensitivity: float
    weighting: str
    alpha: float
    micro: float
    macro: float
    objective: float
    frame: int  # the iteration that was kept
    changed: float  # the share of the rows that differ from k-means
    moved: int | None  # the rows that differ from the stop before, if that has a fit


class Track(TypedDict):
    """The stops that are fitted so far, and the number of rows that they were fitted to."""

    stops: list[Stop]
    rows: int
    is_sample: bool
    done: bool


@dataclass(frozen=True, eq=False)
class Fits:
    """Wraps a `Track`, since the cache needs weak references, which a dict does not allow."""

    track: Track

    def curve(self) -> pd.DataFrame:
        """Return a row for each stop. If the fits used a sample, the heading says so."""
        table, track = pd.DataFrame(self.track["stops"], columns=CURVE_COLUMNS), self.track
        if track["is_sample"]:
            table.columns.name = f"on a sample of {track['rows']:,} rows"
        return table


def _stops(name: str, settings: Settings) -> Sequence[Any]:
    """Return a slider's stops. An exported page has only those of its grid."""
    if not settings.exported:
        return STOPS[name]
    return sorted(each for each in dict(settings.exported.grid).get(name, ()) if each != "auto")


def _count_moved(before: Fit, after: Fit) -> int:
    return len(Changes(Snapshot("move", before), after).rows)


def _stop(fit: Fit, last: Fit | None, settings: Settings) -> Stop:
    answer, alpha = fit.answer, settings.alpha
    assert isinstance(fit.baseline, Fit)
    return {
        "sensitivity": settings.sensitivity,
        "weighting": settings.weighting,
        "alpha": alpha,
        "micro": answer.micro,
        "macro": answer.macro,
        "objective": alpha * answer.micro + (1 - alpha) * answer.macro,
        "frame": fit.best,
        "changed": _count_moved(fit.baseline, fit) / len(answer.codes),
        "moved": _count_moved(last, fit) if last else None,
    }


def _fits(full: Rows, lines: list[list[Values]], settings: Settings, workers: Workers) -> FitSteps:
    """Fit at each stop of each line (a list of settings). The slider then finds the fits cached."""
    rows, total = full.for_preview(), sum(map(len, lines))
    n_rows, is_sample = len(rows.dataset.positions), rows is not full
    stops: list[Stop] = []
    for line in lines:
        last = None
        for values in line:
            own = settings.replace(**values)
            try:
                fit = yield from phase(ksil_run.cluster(rows, own, workers), len(stops), total)
            except ValueError:  # no partition is allowed here, so the line has a break
                last = None
                continue
            stops, last = [*stops, _stop(fit, last, own)], fit
            yield Fits(Track(stops=stops, rows=n_rows, is_sample=is_sample, done=False))
    return Fits(Track(stops=stops, rows=n_rows, is_sample=is_sample, done=True))


def _over_sensitivity(rows: Rows, settings: Settings, workers: Workers) -> FitSteps:
    lines = [
        [{"weighting": weighting, "sensitivity": each} for each in _stops("sensitivity", settings)]
        for weighting in _stops("weighting", settings)
    ]
    return _fits(rows, lines, settings, workers)


def _over_objective(rows: Rows, settings: Settings, workers: Workers) -> FitSteps:
    return _fits(rows, [list(map(objective_at, _stops("alpha", settings)))], settings, workers)


def _track_addon(name: str, compute: Any, *varied: str) -> AddOn:
    def payload(result: Result, _: View) -> Track | None:
        return result.extras[name] and result.extras[name].track

    return AddOn(
        name=name,
        compute=compute,
        needs=("rows",),
        reads=("exported", *(each for each in ksil_run.NAMES if each not in varied)),
        when=lambda settings: not settings.get("is_saved"),
        payloads=(Payload(name, payload, (name,)),),
    )


SENSITIVITY_TRACK = _track_addon("sensitivity_track", _over_sensitivity, "sensitivity", "weighting")
OBJECTIVE_TRACK = _track_addon("objective_track", _over_objective, "alpha", "silhouette_objective")
