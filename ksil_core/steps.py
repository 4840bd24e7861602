"""Interruptible work: a slow function is a generator (`Steps`) that yields its progress, 0 to 1.

The caller decides when to resume it: `finish` runs it to its end, and a widget takes a few steps
at a time. So a step must never hold a lock or a thread limit across a ``yield``.

The highest fraction so far is shown. A function with several stages gives each a `phase` of its
progress, or passes on the fractions of the longest stage and runs the others `silent`.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Steps: TypeAlias = Generator[float, None, T]


def phase(steps: Steps[T], at: float, count: int, length: float = 1) -> Steps[T]:
    """Rescale the progress of ``steps`` to run from ``at / count`` to ``(at + length) / count``."""
    return _reporting(steps, lambda fraction: (at + fraction * length) / count)


def silent(steps: Steps[T]) -> Steps[T]:
    """Run ``steps`` without reporting their progress: each yields 0."""
    return _reporting(steps, lambda _: 0.0)


def _reporting(steps: Steps[T], report: Callable[[float], float]) -> Steps[T]:
    while True:
        try:
            fraction = next(steps)
        except StopIteration as end:
            return end.value
        yield report(fraction)


def in_turn(tasks: Sequence[Steps[T]]) -> Steps[list[T]]:
    """Run tasks one after another, each with an equal share of the progress, and list results."""
    results = []
    for at, task in enumerate(tasks):
        results.append((yield from phase(task, at, len(tasks))))
        yield (at + 1) / len(tasks)
    return results


def finish(steps: Steps[T], listen: Callable[[float], Any] = float) -> T:
    """Run ``steps`` to the end and return the result, calling ``listen`` with the progress."""
    fraction = 0.0
    while True:
        try:
            fraction = max(fraction, next(steps))
        except StopIteration as end:
            return end.value
        listen(fraction)
