"""Connect the engine to a widget: handle the browser's messages, and send back what changed."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from IPython import get_ipython

from ksil_viz.engine.card import Card
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Values, thawed
from ksil_viz.page import actions, messages, payloads
from ksil_viz.widgets.saved_picture import SavedPicture

QUICK_SECONDS = 0.25  # quicker work shows no progress
SILENCE_SECONDS = 0.05  # after so long without a message, assume that none is on its way


def _kernel_request() -> dict[str, Any]:
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel.get_parent() if hasattr(kernel, "get_parent") else {}  # type: ignore[union-attr]


class Inbox:
    """Lets a cell wait for the page's earlier messages, if another thread delivers those.

    JupyterLab's subshells do so. With one thread, messages are handled before the cell begins.
    """

    def __init__(self) -> None:
        self._thread: int | None = None
        self._waited_in: Any = None
        self._open, self._last = 0, 0.0  # messages being handled, and when the last one ended
        self.is_awaited = False

    def __enter__(self) -> None:
        self._thread = threading.get_ident()
        self._open += 1

    def __exit__(self, *_: object) -> None:
        self._open, self._last = self._open - 1, time.monotonic()

    def wait(self) -> None:
        """Return once no message has been handled for a moment. Each cell waits only once."""
        if self._thread in (None, threading.get_ident()):
            return
        cell = _kernel_request().get("header", {}).get("msg_id")
        if cell is None or cell == self._waited_in:
            return
        self._waited_in, self.is_awaited, began = cell, True, time.monotonic()
        try:
            while self._open or time.monotonic() < max(began, self._last) + SILENCE_SECONDS:
                time.sleep(SILENCE_SECONDS / 10)
        finally:
            self.is_awaited = False


class Link:
    """Mirrors a session in a widget's traits. All access to the session goes through `working`."""

    def __init__(self, widget: Any, card: Card, given: Values) -> None:
        self._widget = widget
        # Some hosts deliver the page's messages on a thread of their own, while a cell runs.
        self.lock, self.inbox = threading.RLock(), Inbox()
        self._shown: tuple[Result, View] | None = None  # what the page was last sent
        self._sent: Values = {}  # the last status
        self.turn, self._began = "", 0.0  # the last message's id, and when the work began
        # A program such as nbconvert runs cells with no page, and may save the traits in a file.
        self.is_headless = _kernel_request().get("content", {}).get("allow_stdin") is False
        self.session: Session | None = Session(card, given, self._show_progress)
        self.shell = payloads.shell(card, secrets.token_hex(6))
        self.picture = SavedPicture(self.shell["id"])

    @contextmanager
    def working(self) -> Iterator[Session]:
        """Lock and yield the session after any earlier messages, and then update the traits."""
        self.inbox.wait()
        with self.lock:
            if (session := self.session) is None:
                raise RuntimeError(f"This {type(self._widget).__name__} has been closed.")
            self._began = time.monotonic()
            try:
                yield session
            finally:
                try:
                    self._mirror(session)
                except KeyboardInterrupt:  # there is no telling what has reached the page
                    self._shown = None
                    self._mirror(session)
                    self._widget.send_state()
                    raise

    def receive(self, message: messages.Message) -> None:
        """Handle a message from the browser. Background steps are skipped while a cell waits."""
        with self.inbox, self.working() as session:
            work = self._next_work(session) if message["action"] == "step" else None
            is_due = work is None or (work and not self.inbox.is_awaited)
            if work == "picture":
                self.picture.update(session)
            elif is_due and (file := actions.act(session, message)):
                self._widget.send({"file": file.name, "turn": message["turn"]}, [file.content])
            self.turn = message["turn"]
            if self.is_headless:
                self.is_headless = False
                self._widget.send_state()

    def close(self) -> None:
        """Release the data."""
        self.session, self._shown, self.picture = None, None, SavedPicture("")

    def _mirror(self, session: Session) -> None:
        widget, before = self._widget, self._shown
        if self.is_headless and self.picture.is_stale(session):
            session.finish(session.awaited)
            self.picture.update(session)
        self.picture.keep_edits(session)
        now = session.result, session.view
        changed, self._shown = payloads.traits(session.card, *now, before), now
        changed |= {"_shell": self.shell, "_look": dict(session.view.page), "error": session.error}
        changed["_status"] = self._sent = dict(self._status(session))
        with widget.hold_sync():
            for name, value in changed.items():
                setattr(widget, name, value)
            # Observers run last, and may change the widget again, so each value is read afresh.
            for name in session.card.traits:
                self._show(name, thawed(session.settings[name]))
            self._show("iteration", session.view.frame)
            if before is None or before[1].selection is not session.view.selection:
                self._show("selection", session.view.selection.tolist())

    def _show(self, name: str, value: Any) -> None:
        getattr(type(self._widget), name).show(self._widget, value)

    def _status(self, session: Session) -> messages.Status:
        job, unfinished = session.job, session.job.is_pending(session.awaited)
        return {
            "turn": self.turn,
            "next": self._next_work(session),
            "busy": unfinished and not session.stopped,
            "stopped": job.is_pending() and session.stopped,
            "picture": self.picture.version,
            "fraction": round(job.fraction, 2) if unfinished else None,
        }

    def _next_work(self, session: Session) -> Literal["", "result", "extras", "picture"]:
        """Choose the next background work. After an edit, the picture goes before the add-ons."""
        job, picture = session.job, self.picture
        if not (session.stopped or job.final):
            return "result"
        is_urgent = picture.lacks_an_edit(session)
        first = session.awaited if is_urgent else session.card.priority_addons(session.settings)
        if picture.is_stale(session) and (session.stopped or not job.is_pending(first)):
            return "picture"
        return "extras" if job.is_pending() and not session.stopped else ""

    def _show_progress(self, fraction: float) -> None:
        if self._shown and time.monotonic() > self._began + QUICK_SECONDS:
            busy = {"next": "", "busy": True, "fraction": round(fraction, 2)}
            self._widget.set_trait("_status", self._sent | busy)
