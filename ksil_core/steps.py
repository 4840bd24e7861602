"""Slow work as short steps. A function that takes long is a generator, which yields how far it is.

Whoever drives the generator decides when to go on: `finish` runs it to its end, and a widget takes
a few steps at a time. So a step must never hold a lock or a thread limit across a ``yield``.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Steps: TypeAlias = Generator[float, None, T]


def stage(steps: Steps[T], start: float, stop: float) -> Steps[T]:
    """Let some steps count their own 0 to 1 as ``start`` to ``stop`` of the whole."""
    while True:
        try:
            fraction = next(steps)
        except StopIteration as end:
            return end.value
        yield start + fraction * (stop - start)


def in_turn(tasks: Sequence[Steps[T]]) -> Steps[list[T]]:
    """Give each task an equal share of the whole, and list their results."""
    results = []
    for at, task in enumerate(tasks):
        results.append((yield from stage(task, at / len(tasks), (at + 1) / len(tasks))))
        yield (at + 1) / len(tasks)
    return results


def finish(steps: Steps[T], listen: Callable[[float], Any] = float) -> T:
    """Take every step, telling ``listen`` of each, and give the result."""
    while True:
        try:
            fraction = next(steps)
        except StopIteration as end:
            return end.value
        listen(fraction)
