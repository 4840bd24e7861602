"""K-Sil's scores over k at the explorer's settings, one k a step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import KSil
from ksil_core.fitting.estimators import fit_in
from ksil_core.fitting.workspace import Workspace
from ksil_viz.page import curves

MOST_ROWS = 5_000
MOST_VALUES = 400_000  # a step must stay short, since a slider move waits behind it
LEAST_ROWS = 1_000
NAMES = ("objective", "micro", "macro")
UNDEFINED = (np.nan,) * len(NAMES)


def curve_workspace(whole: Workspace) -> Workspace:
    """Give the workspace itself if it is small, else one for a sample of its rows."""
    points = whole.points
    count = int(np.clip(MOST_VALUES * points.n_rows // points.X.size, LEAST_ROWS, MOST_ROWS))
    if points.n_rows <= count:
        return whole
    rows = np.random.default_rng(0).choice(points.n_rows, count, replace=False)
    return Workspace(points.X[np.sort(rows)], whole.spherical)


class KCurve:
    """The fits of one model at several k."""

    def __init__(self, workspace: Workspace, model: KSil, ks: Sequence[int], n_rows: int) -> None:
        self._workspace, self._ks, self._n_rows = workspace, list(ks), n_rows
        # Parameters only: a fitted model would keep its whole run alive.
        self._kind, self._params = type(model), model.get_params()
        if not isinstance(model.init_method, str):
            self._params.update(init_method="k-means++")
        if workspace.points.n_rows < n_rows:
            share = model.min_cluster_size / (n_rows if model.min_cluster_size >= 1 else 1)
            self._params.update(min_cluster_size=share, sample_size=-1)
        self._scores: dict[int, tuple[float, ...]] = {}

    @property
    def done(self) -> bool:
        """Whether every k has been fitted."""
        return len(self._scores) == len(self._ks)

    def step(self) -> None:
        """Fit the next k."""
        k = self._ks[len(self._scores)]
        model = self._kind(**{**self._params, "n_clusters": k})
        try:
            run = fit_in(self._workspace, model, False)
        except ValueError:  # the settings suit another k, so it is this k that they cannot serve
            self._scores[k] = UNDEFINED
        else:
            best = model.history_.best_iteration
            self._scores[k] = (model.score_, run.micro[best], run.macro[best])

    def finish(self) -> None:
        """Fit every k that is left."""
        while not self.done:
            self.step()

    def payload(self) -> dict[str, Any]:
        """Give the curves so far. A best k is marked only once all are in."""
        scores = np.array([self._scores.get(k, UNDEFINED) for k in self._ks])
        table = {name: pd.Series(scores[:, at], self._ks) for at, name in enumerate(NAMES)}
        make = curves.with_best if self.done else curves.curve
        rows = self._workspace.points.n_rows
        return {
            "ks": self._ks,
            "curves": [make(NAMES[0], table[NAMES[0]])]
            + [curves.curve(name, table[name]) for name in NAMES[1:]],
            "note": f"on a sample of {rows:,} rows" if rows < self._n_rows else "",
            "fraction": len(self._scores) / len(self._ks),
        }
