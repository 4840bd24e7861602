"""What the notebook around a widget is doing."""

import threading
import time
from typing import Any

from IPython import get_ipython

QUIET_SECONDS = 0.05


def _request() -> dict[str, Any]:
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel.get_parent() if hasattr(kernel, "get_parent") else {}  # type: ignore[union-attr]


def is_unattended() -> bool:
    """Tell whether a program such as nbconvert runs this cell, with no page and no person."""
    return _request().get("content", {}).get("allow_stdin") is False


class Inbox:
    """Lets a cell wait for the page's earlier messages, where another thread delivers them.

    On one thread, the kernel has dealt with them before the cell begins.
    """

    def __init__(self) -> None:
        self._thread: int | None = None
        self._waited_in: Any = None
        self._open, self._last = 0, 0.0
        self.is_awaited = False

    def __enter__(self) -> None:
        self._thread = threading.get_ident()
        self._open += 1

    def __exit__(self, *_: object) -> None:
        self._open, self._last = self._open - 1, time.monotonic()

    def wait(self) -> None:
        """Return once no message has been in hand for a moment. Once a cell is enough."""
        if self._thread in (None, threading.get_ident()):
            return
        cell = _request().get("header", {}).get("msg_id")
        if cell is None or cell == self._waited_in:
            return
        self._waited_in, self.is_awaited, began = cell, True, time.monotonic()
        try:
            while self._open or time.monotonic() < max(began, self._last) + QUIET_SECONDS:
                time.sleep(QUIET_SECONDS / 10)
        finally:
            self.is_awaited = False
