"""Settings in, one outcome out, and the last good one kept."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import anywidget
import numpy as np
import pandas as pd
import traitlets

from ksil_core import Dataset
from ksil_core.cache import Recent
from ksil_core.data.labels import by_index
from ksil_viz.geometry import palette
from ksil_viz.page import modules
from ksil_viz.widgets.outcome import Outcome
from ksil_viz.widgets.setting import Setting, SettingError

QUIET_SECONDS = 0.25  # quicker work shows no progress
Values = dict[str, Any]


class Live(anywidget.AnyWidget):
    """Keeps the page in step. A subclass declares settings and writes ``_compute``."""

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
        self._answered: Values = {}  # the settings behind the outcome: others, after a failure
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

    def _computed(self, values: Values) -> Values:
        page_only = {name for name, each in self._settings.items() if each.control.page_only}
        return {name: value for name, value in values.items() if name not in page_only}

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
            if self._computed(before) != self._computed(self._asked):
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
            self._asked = self._answered = self._values()
            self._card = self._card_payload()
            self._scene = outcome.scene.payload
            self._result = self._result_payload(outcome)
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
            "palette": {
                "noise": palette.NOISE,
                "micro": palette.MICRO,
                "macro": palette.MACRO,
                "diverging": list(palette.DIVERGING),
            },
        }

    def _result_payload(self, outcome: Outcome) -> dict[str, Any]:
        return {
            **outcome.payload,
            "code": outcome.code,
            "notes": self._notes(outcome.scene.dataset),
        }

    def _notes(self, dataset: Dataset) -> list[str]:
        return list(dataset.notes)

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
        dataset, given = self._current.scene.dataset, proposal.value
        n_rows = len(dataset.input_index)
        if isinstance(given, pd.Series) and pd.api.types.is_bool_dtype(given):
            if isinstance(dataset.source, pd.DataFrame):
                given = by_index(given, dataset.input_index, "selection")
            given = given.to_numpy(bool, na_value=False)
        rows = np.array([] if given is None else list(np.atleast_1d(given)))
        if rows.dtype == bool and len(rows) == n_rows:
            rows = np.flatnonzero(rows)
        if len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows):
            raise SettingError(
                f"selection must be row positions from 0 to {n_rows - 1}, or a mask."
            )
        return np.unique(rows).tolist()

    @traitlets.observe("selection")
    def _publish_selection(self, _: Any = None) -> None:
        self._marked = self._current.scene.marked(self.selection)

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

    def close(self) -> None:
        """Remove the widget from the page and let go of its data."""
        super().close()
        self._outcome = None
        self._scene = self._result = self._later = {}
        for held in vars(self).values():
            if isinstance(held, Recent):
                held.clear()
