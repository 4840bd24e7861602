"""A memoising decorator whose key includes only the settings that a function declares."""

from collections.abc import Callable
from functools import wraps
from inspect import isgeneratorfunction
from typing import Any, TypeVar, cast

from ksil_core.parallel import Workers
from ksil_viz.engine.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])


def cached(*reads: str, hold: bool = False) -> Callable[[F], F]:
    """Cache a function's values in the ``memo`` (the shared cache) of its first argument.

    The function is passed only the settings named in ``reads``, so no other setting can make a
    value stale. With ``hold``, the latest value is never evicted.
    """

    def decorate(function: F) -> F:
        @wraps(function)
        def call(*given: Any) -> Any:
            arguments = [each.only(reads) if isinstance(each, Settings) else each for each in given]
            key = function, *(each for each in arguments if not isinstance(each, Workers))
            memo = given[0].memo
            get = memo.steps if isgeneratorfunction(function) else memo.get
            value = get(key, lambda: function(*arguments))
            if hold:
                memo.held[function, given[0]] = value
            return value

        return cast(F, call)

    return decorate
