"""One piece of slow work. It outlives its job if the next one needs the same."""

from collections.abc import Callable, Generator, Hashable
from typing import Any

from ksil_core.cache import Memo


class Task:
    """A generator under way, with its value so far. Once done, it is cached under its key."""

    def __init__(self, memo: Memo, key: Hashable, value: Any = None) -> None:
        self._memo, self.key, self.value = memo, key, value
        self._steps: Generator[Any, None, Any] | None = None
        self.fraction, self.done = 0.0, False

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return getattr(self.value, "nbytes", 0)

    def step(self, begin: Callable[[], Generator[Any, None, Any]]) -> None:
        """Take one step, after beginning the work if need be."""
        self._steps = self._steps or begin()
        try:
            found = next(self._steps)
        except StopIteration as end:
            self.end(end.value)
        except BaseException:
            self._steps = None
            raise
        else:
            if isinstance(found, float | int):
                self.fraction = max(self.fraction, found)
            else:
                self.value = found

    def end(self, value: Any) -> None:
        """Take the final value."""
        self.value, self.done, self._steps = value, True, None
        self._memo.get(self.key, lambda: self)

    def abandon(self) -> None:
        """End the work in hand. It is begun again if it is ever wanted."""
        steps, self._steps = self._steps, None
        if steps is not None:
            steps.close()
