"""Progress: inner code reports a fraction, and ``track`` turns it into a bar or callbacks."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from tqdm import tqdm

from ksil_core.checks import is_word, refuse

Report: TypeAlias = Callable[[float], None]
Progress: TypeAlias = str | bool | Callable[[int, int], Any] | None

TOTAL = 1000
QUIET_SECONDS = 2.0


def silent(fraction: float) -> None:
    """Report to nobody."""


def part(report: Report, start: float, stop: float) -> Report:
    """Let a stage report its own 0 to 1 as ``start`` to ``stop`` of the whole."""
    return lambda fraction: report(start + fraction * (stop - start))


class _LateBar:
    """A tqdm bar that is not even created for quick work."""

    def __init__(self, label: str, delay: float) -> None:
        self.label = label
        self.due = time.monotonic() + delay
        self.bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        if self.bar is None and done < total and time.monotonic() >= self.due:
            layout = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
            self.bar = tqdm(
                desc=self.label, total=total, initial=done, bar_format=layout, leave=False
            )
        if self.bar is not None:
            self.bar.update(done - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


@contextmanager
def track(progress: Progress, label: str) -> Iterator[Report]:
    """Open the user's ``progress`` setting for one piece of work."""
    if progress is False or progress is None:
        yield silent
        return
    if not (callable(progress) or progress is True or is_word(progress, "auto")):
        refuse("progress", "'auto', False or a callable that takes (done, total)", progress)
    bar = _LateBar(label, 0 if progress is True else QUIET_SECONDS)
    show = progress if callable(progress) else bar
    shown = -1

    def report(fraction: float) -> None:
        nonlocal shown
        if (done := round(fraction * TOTAL)) > shown:
            shown = done
            show(done, TOTAL)

    try:
        yield report
        report(1)
    finally:
        bar.close()
