"""Run a generator of steps to its end, with a progress bar or a user's callback."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, TypeAlias, TypeVar

from tqdm import tqdm

from ksil_core.checks import is_word, refuse
from ksil_core.parallel import thread_isolation
from ksil_core.steps import Steps, finish

T = TypeVar("T")
Progress: TypeAlias = str | bool | Callable[[int, int], Any] | None

TOTAL = 1000
QUIET_SECONDS = 2.0
ESTIMATE_AFTER = 0.2  # before this much is done, the time left would be a guess


class _LateBar:
    """A tqdm bar that is not even created for quick work."""

    def __init__(self, label: str, delay: float) -> None:
        self.label, self.delay = label, delay
        self.began = time.monotonic()
        self.bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        elapsed = time.monotonic() - self.began
        if self.bar is None and done < total and elapsed >= self.delay:
            layout = "{desc}: {percentage:3.0f}%|{bar}|{postfix}"
            self.bar = tqdm(
                desc=self.label, total=total, bar_format=layout, leave=False, miniters=1
            )
        if self.bar is not None:
            if done >= ESTIMATE_AFTER * total:
                # From the mean pace: tqdm's estimate uses the latest steps, which vary widely.
                left = tqdm.format_interval(elapsed * (total - done) / done)
                self.bar.set_postfix_str(f"about {left} left", refresh=False)
            self.bar.update(done - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


def track(steps: Steps[T], progress: Progress, label: str) -> T:
    """Run ``steps`` to the end and return the result, reporting as ``progress`` asks."""
    is_off = progress is False or progress is None
    if not (is_off or callable(progress) or progress is True or is_word(progress, "auto")):
        refuse("progress", "'auto', False or a callable that takes (done, total)", progress)
    bar = _LateBar(label, 0 if progress is True else QUIET_SECONDS)
    show = progress if callable(progress) else bar
    shown = -1

    def listen(fraction: float) -> None:
        nonlocal shown
        if not is_off and (done := round(fraction * TOTAL)) > shown:
            shown = done
            show(done, TOTAL)

    with thread_isolation(), closing(bar), closing(steps):
        result = finish(steps, listen)
        listen(1)
        return result
