"""The base of every widget: what Python reads from it, draws and saves."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ksil_core import SilhouetteReport
from ksil_viz.plots.style import Picture
from ksil_viz.widgets import dashboard, offline
from ksil_viz.widgets.live import Live
from ksil_viz.widgets.outcome import Outcome


class Card(Live):
    """What the five widgets offer alike."""

    def _draw(self, figure: Picture) -> None:
        """Draw the current outcome with matplotlib."""
        raise NotImplementedError

    def _default_grid(self) -> Mapping[str, Sequence[Any]]:
        """Give the settings that work in an exported page."""
        return {}

    @property
    def _settled(self) -> Outcome:
        """The outcome that Python reads, which may first have work to finish."""
        return self._current

    @property
    def model(self) -> Any:
        """The fitted model behind the picture, or None if only labels were given."""
        return self._settled.model

    @property
    def report(self) -> SilhouetteReport:
        """The silhouettes of `labels`, lined up with the input."""
        return self._settled.report

    @property
    def labels(self) -> pd.Series:
        """Each row's cluster, on the input's index; missing for a dropped row."""
        outcome = self._settled
        return outcome.scene.dataset.align(outcome.codes)

    @property
    def selected_rows(self) -> pd.DataFrame:
        """The selected rows, with their cluster, a, b, neighbor and silhouette."""
        return self._rows_at(self.selection)

    def _rows_at(self, positions: Any) -> pd.DataFrame:
        table, scores = self._settled.scene.table, self.report.rows.iloc[positions]
        if isinstance(table, np.ndarray):
            table = pd.DataFrame(table, copy=False)
        if not isinstance(table, pd.DataFrame):
            return scores
        own = table.iloc[positions]
        own = own.rename(columns={name: f"{name} (input)" for name in scores if name in own})
        both = pd.concat([own.reset_index(drop=True), scores.reset_index(drop=True)], axis=1)
        return both.set_axis(scores.index)

    def controls(self, *names: str) -> ipywidgets.VBox:
        """Give settings as linked ipywidgets, for a dashboard of your own.

        Parameters
        ----------
        *names : str
            The settings wanted. By default, those at the top of the card.

        Returns
        -------
        VBox
            With a child for each setting, in order.
        """
        settings = self._settings
        if unknown := [name for name in names if name not in settings]:
            raise ValueError(f"There is no setting {unknown[0]!r}. Choose from {list(settings)}.")
        made = [dashboard.linked_control(self, settings[name]) for name in names or self._shown]
        return ipywidgets.VBox(made)

    def figure(self) -> Figure:
        """Draw the current result with matplotlib, in the card's colours.

        Returns
        -------
        Figure
        """
        self._settled  # noqa: B018
        return self._picture()

    def _picture(self) -> Picture:
        figure = Picture(10.5, 4.4)
        with self._lock:
            self._draw(figure)
        return figure

    def to_code(self) -> str:
        """Write Python that gives the current result. It reads your table from ``data``.

        Returns
        -------
        str
        """
        return self._settled.code

    def to_html(self, path: str | Path, grid: Mapping[str, Sequence[Any]] | None = None) -> Path:
        """Save one page that works offline, without Python. It contains the data that it shows.

        Parameters
        ----------
        path : str or Path
        grid : mapping, optional
            For each setting that is to work in the page, its values. Every combination is
            computed now. ``{}`` saves the current result alone.

        Returns
        -------
        Path
        """
        self._settled  # noqa: B018
        with self._lock:
            text = offline.page(self, self._default_grid() if grid is None else grid)
        Path(path).write_text(text, encoding="utf-8")
        return Path(path)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        # The still picture shows where widgets do not: in nbconvert, and in untrusted notebooks.
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        picture = base64.b64encode(self._picture()._repr_png_()).decode()
        return {**data, "image/png": picture}, metadata

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._shown)
        return f"{type(self).__name__}({shown})"
