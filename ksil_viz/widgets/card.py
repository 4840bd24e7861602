"""The base of every widget: settings in, one outcome out, and the last good one kept."""

import base64
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import anywidget
import ipywidgets
import numpy as np
import pandas as pd
import traitlets
from matplotlib.figure import Figure

from ksil_core import SilhouetteReport
from ksil_core.cache import Recent
from ksil_viz.geometry import palette
from ksil_viz.page import modules
from ksil_viz.page.codec import pack
from ksil_viz.plots.style import Picture
from ksil_viz.widgets import dashboard, offline
from ksil_viz.widgets.outcome import Outcome
from ksil_viz.widgets.setting import Setting, SettingError

QUIET_SECONDS = 0.25  # quicker work shows no progress
Values = dict[str, Any]


class Card(anywidget.AnyWidget):
    """What the five widgets share. A subclass declares settings and writes ``_compute``."""

    _title: ClassVar[str]
    _question: ClassVar[str]
    _entry: ClassVar[str]
    _shown: ClassVar[tuple[str, ...]]  # the controls, in order; the other settings fold away
    _placed: ClassVar[tuple[str, ...]] = ()  # controls that the page puts beside a panel

    error = traitlets.Unicode("", help="Why the last change failed, or empty.").tag(sync=True)
    selection: Any = traitlets.Any([], help="The selected rows' positions in the input.")

    _card = traitlets.Dict().tag(sync=True)
    _scene = traitlets.Dict().tag(sync=True)
    _result = traitlets.Dict().tag(sync=True)
    _later = traitlets.Dict().tag(sync=True)
    _marked = traitlets.Dict().tag(sync=True)
    _pending = traitlets.Int(0).tag(sync=True)  # a ticket for the next step; 0 when there is none
    _progress = traitlets.Float(None, allow_none=True).tag(sync=True)

    def __init__(self, **given: Any) -> None:
        self._outcome: Outcome | None = None
        self._asked: Values = {}
        self._tickets, self._began = 0, 0.0
        self._assigning = True
        # JupyterLab delivers the page's messages on a thread of their own while a cell runs.
        self._lock = threading.RLock()
        known = [name for name in self.trait_names() if name in self._settings or name == "layout"]
        afterwards = {name: given.pop(name) for name in ("selection", "iteration") if name in given}
        if unknown := [name for name in given if name not in known]:
            raise TypeError(
                f"{type(self).__name__} has no setting {unknown[0]!r}. It has {', '.join(known)}."
            )
        self._esm, self._css = modules.linked(self._entry), modules.stylesheet()
        for name, value in given.items():
            setattr(self, name, value)
        self._assign(self._implied(given, self._values()))
        self._assign(self._first_values())
        self._publish(self._compute(self._values()))
        super().__init__()
        self.observe(self._refresh, list(self._settings))
        self.on_msg(self._on_message)
        for name, value in afterwards.items():
            setattr(self, name, value)

    def _compute(self, values: Values) -> Outcome:
        """Work out the outcome of some settings, changing no trait."""
        raise NotImplementedError

    def _implied(self, changed: Values, values: Values) -> Values:
        """Give the settings that must follow those that changed."""
        return {}

    def _first_values(self) -> Values:
        """Give settings that can be worked out only once the given ones are in place."""
        return {}

    def _draw(self, figure: Picture) -> None:
        """Draw the current outcome with matplotlib."""
        raise NotImplementedError

    def _default_grid(self) -> Mapping[str, Sequence[Any]]:
        """Give the settings that work in an exported page."""
        return {}

    def _act(self, message: Values) -> None:
        """Answer a button, or a drag."""
        raise NotImplementedError

    def _after_step(self) -> None:
        """React to slow work having advanced."""

    @property
    def _settings(self) -> dict[str, Setting]:
        return {name: t for name, t in self.traits().items() if isinstance(t, Setting)}

    def _values(self) -> Values:
        return {name: getattr(self, name) for name in self._settings}

    def _assign(self, values: Values) -> None:
        self._assigning = True
        try:
            for name, value in values.items():
                setattr(self, name, value)
        finally:
            self._assigning = False

    def _refresh(self, _: Any = None) -> None:
        with self._lock:
            values = self._values()
            changed = {name: v for name, v in values.items() if v != self._asked.get(name)}
            if self._assigning or not changed or self._outcome is None:
                return
            self._assign(self._implied(changed, values))
            before, self._asked = self._asked, self._values()
            computed = [name for name, s in self._settings.items() if not s.control.page_only]
            if any(before[name] != self._asked[name] for name in computed):
                with self._working():
                    self._publish(self._compute(self._asked))

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Show progress and any failure in the card: an observer's exception reaches no cell."""
        self._began = time.monotonic()
        try:
            yield
        except KeyboardInterrupt:
            self.error = "Interrupted before the new result was ready."
            raise
        except Exception as error:
            self.error = str(error) or type(error).__name__
        finally:
            self._progress, self._began = None, 0.0

    def _report_progress(self, done: int, total: int) -> None:
        if self._began and time.monotonic() > self._began + QUIET_SECONDS:
            self._progress = round(done / total, 2)

    def _publish(self, outcome: Outcome) -> None:
        self._outcome = outcome
        with self.hold_sync():
            self._assign(outcome.settled)
            self._asked = self._values()
            self._card = self._card_payload()
            self._scene = outcome.scene.payload
            self._result = {**outcome.payload, "code": outcome.code}
            self.error = ""
            self._publish_later()
            self._publish_selection()

    def _card_payload(self) -> dict[str, Any]:
        named = (*self._shown, *self._placed)
        return {
            "title": self._title,
            "question": self._question,
            "controls": {name: s.for_page(self) for name, s in self._settings.items()},
            "shown": list(self._shown),
            "folded": [name for name in self._settings if name not in named],
            "notes": self._notes(),
            "palette": {
                "noise": palette.NOISE,
                "micro": palette.MICRO,
                "macro": palette.MACRO,
                "diverging": list(palette.DIVERGING),
            },
        }

    def _notes(self) -> list[str]:
        return list(self._current.scene.dataset.notes)

    def _publish_later(self) -> None:
        later = self._current.later
        self._tickets += 1
        self._later = later.payload() if later else {}
        wanted = later and not later.done and not self._later.get("stopped")
        self._pending = self._tickets if wanted else 0

    def _on_message(self, _: Any, message: dict[str, Any], buffers: Any) -> None:
        with self._lock, self._working():
            if "select" in message:
                self.selection = self._current.rows_for(message["select"])
            elif "step" not in message:
                self._act(message)
            elif message["step"] == self._pending and self._current.later:
                self._pending = 0
                self._current.later.step()
                self._after_step()
                with self.hold_sync():
                    self._publish_later()

    @traitlets.validate("selection")
    def _check_selection(self, proposal: Any) -> list[int]:
        n_rows = len(self._current.scene.dataset.input_index)
        rows = np.array([] if proposal.value is None else list(np.atleast_1d(proposal.value)))
        if rows.dtype == bool and len(rows) == n_rows:
            rows = np.flatnonzero(rows)
        if len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows):
            raise SettingError(
                f"selection must be row positions from 0 to {n_rows - 1}, or a mask."
            )
        return np.unique(rows).tolist()

    @traitlets.observe("selection")
    def _publish_selection(self, _: Any = None) -> None:
        drawn = self._current.scene.drawn_among(self.selection)
        self._marked = {"count": len(self.selection), "drawn": pack(drawn, np.int32)}

    @contextmanager
    def showing_bad_values(self) -> Iterator[None]:
        """Show a refused value in the card instead of raising, as a control needs."""
        try:
            yield
        except traitlets.TraitError as error:
            self.error = str(error)

    def set_state(self, sync_data: Values) -> None:
        """Take settings from the page, and send back any that it may not have."""
        with self.showing_bad_values():
            try:
                super().set_state(sync_data)
            except traitlets.TraitError:
                self.send_state(list(sync_data))
                raise

    @property
    def _current(self) -> Outcome:
        if self._outcome is None:
            raise RuntimeError(f"This {type(self).__name__} has been closed.")
        return self._outcome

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

    def close(self) -> None:
        """Remove the widget from the page and let go of its data."""
        super().close()
        self._outcome = None
        self._scene = self._result = self._later = {}
        for held in vars(self).values():
            if isinstance(held, Recent):
                held.clear()

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        # The still picture shows where widgets do not: in nbconvert, and in untrusted notebooks.
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        picture = base64.b64encode(self._picture()._repr_png_()).decode()
        return {**data, "image/png": picture}, metadata

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._shown)
        return f"{type(self).__name__}({shown})"
