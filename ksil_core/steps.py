"""Slow work as short steps. A function that takes long is a generator, which yields how far it is.

Whoever drives the generator decides when to go on: `finish` runs it to its end, and a widget takes
a few steps at a time. So a step must never hold a lock or a thread limit across a ``yield``.

The highest fraction so far counts. Work that has several phases passes on the fractions of its
longest one and takes the others `silent`, or gives each phase an equal `phase`.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Steps: TypeAlias = Generator[float, None, T]


def phase(steps: Steps[T], at: float, count: int, length: float = 1) -> Steps[T]:
    """Count some steps as ``length`` of the whole's ``count`` equal parts, from part ``at`` on."""
    return _reporting(steps, lambda fraction: (at + fraction * length) / count)


def silent(steps: Steps[T]) -> Steps[T]:
    """Take some steps without counting them as progress."""
    return _reporting(steps, lambda _: 0.0)


def _reporting(steps: Steps[T], report: Callable[[float], float]) -> Steps[T]:
    while True:
        try:
            fraction = next(steps)
        except StopIteration as end:
            return end.value
        yield report(fraction)


def in_turn(tasks: Sequence[Steps[T]]) -> Steps[list[T]]:
    """Give each task an equal share of the whole, and list their results."""
    results = []
    for at, task in enumerate(tasks):
        results.append((yield from phase(task, at, len(tasks))))
        yield (at + 1) / len(tasks)
    return results


def finish(steps: Steps[T], listen: Callable[[float], Any] = float) -> T:
    """Take every step, telling ``listen`` how far the work is, and give the result."""
    fraction = 0.0
    while True:
        try:
            fraction = max(fraction, next(steps))
        except StopIteration as end:
            return end.value
        listen(fraction)
