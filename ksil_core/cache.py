"""Caches of values that can be recomputed. All of them share one memory budget."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from ksil_core.steps import Steps

T = TypeVar("T")

BUDGET_BYTES = 256 * 2**20
LEAST_BYTES = 2**18  # the least that a value is charged, which bounds the number of entries

_lock = threading.RLock()
_recent: OrderedDict[tuple["weakref.ref[Memo]", int], int] = OrderedDict()  # bytes, by memo and id


class HasNbytes:
    """A mixin that gives a cached value ``nbytes``: the total size of the arrays in its fields."""

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return _bytes_in(tuple(vars(self).values()))


def _bytes_in(value: Any) -> int:
    return sum(map(_bytes_in, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)


@dataclass(eq=False)
class _Boxed(HasNbytes):
    """A tuple, a dict, a string or None, since those cannot be weakly referenced themselves."""

    value: Any


def _unboxed(kept: Any) -> Any:
    return kept.value if isinstance(kept, _Boxed) else kept


class Memo:
    """A cache that keeps values until others need the memory, or until it is itself deleted.

    A value counts for its ``nbytes``. An evicted one that can be weakly referenced is still found
    while something else holds it, so it is never in memory twice.
    """

    def __init__(self) -> None:
        self._kept: dict[int, Any] = {}
        self.held: dict[Hashable, Any] = {}  # values that are never evicted, however large
        self._alive: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()  # a copy starts empty

    def find(self, key: Hashable) -> Any:
        """Return the value kept under ``key``, or None."""
        return _unboxed(self._alive.get(key))

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return the value kept under ``key``, making it first if need be."""
        value = self._alive.get(key)
        return self._keep(key, make() if value is None else value)

    def steps(self, key: Hashable, make: Callable[[], Steps[T]]) -> Steps[T]:
        """Like `get`, but ``make`` is a generator that yields its progress."""
        value = self._alive.get(key)
        return self._keep(key, (yield from make()) if value is None else value)

    def _keep(self, key: Hashable, value: Any) -> Any:
        value = value if type(value).__weakrefoffset__ else _Boxed(value)
        entry, size = (weakref.ref(self), id(value)), max(getattr(value, "nbytes", 0), LEAST_BYTES)
        with _lock:
            self._alive[key] = value
            if size <= BUDGET_BYTES / 4:  # a larger one would evict the values that go with it
                self._kept[id(value)], _recent[entry] = value, size
                _recent.move_to_end(entry)
                _make_room()
        return _unboxed(value)


def _make_room() -> None:
    if sum(_recent.values()) <= BUDGET_BYTES:
        return
    for entry in [entry for entry in _recent if entry[0]() is None]:
        del _recent[entry]
    while sum(_recent.values()) > BUDGET_BYTES:
        # Evict the highest age × √size, or a few large results would push out all small ones.
        ages = enumerate(reversed(_recent.items()))
        owner, number = entry = max(ages, key=lambda aged: aged[0] * aged[1][1] ** 0.5)[1][0]
        del _recent[entry]
        if (memo := owner()) is not None:
            del memo._kept[number]
