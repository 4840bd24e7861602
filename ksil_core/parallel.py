"""Run independent tasks through joblib: on threads, or on the backend that the user set."""

import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from ksil_core.checks import is_integer, refuse
from ksil_core.steps import Steps, finish, phase

Task = Callable[..., Any]
Take = Callable[[Any, Any], Any]  # a callback, called with each task and its result


@cache
def _libraries(user_api: str) -> ThreadpoolController:
    # Finding the loaded libraries takes milliseconds, which is more than a small fit does.
    return ThreadpoolController().select(user_api=user_api)


class _OneBlasThread:
    """The BLAS limit is process-wide, so only the last of overlapping users may lift it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.limit: Any = None

    def __enter__(self) -> None:
        with self.lock:
            if self.users == 0:
                self.limit = _libraries("blas").limit(limits=1)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0:
                self.limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS and OpenMP to one thread, for products too small to gain from more."""
    with one_blas_thread, _libraries("openmp").limit(limits=1):
        yield


@contextmanager
def thread_isolation() -> Iterator[None]:
    """Hold BLAS to one thread, and restore the process's warning filters afterwards.

    scikit-learn swaps the warning filters in and out, and two threads that do so can restore each
    other's. So the calling thread puts its own back, once no task is running.
    """
    with warnings.catch_warnings(), one_blas_thread:
        yield


class _Running:
    """The tasks of one call that are running on this process's threads."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running, self._over = 0, False

    def __reduce__(self) -> tuple[Any, ...]:
        return _Running, ()  # tasks in another process cannot disturb this one

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._changed:
            self._stop_if_over()
            self._running += 1
        try:
            with one_thread():
                result = function(*arguments)
                takes_steps = isinstance(result, Generator)
                return finish(result, self._stop_if_over) if takes_steps else result
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def end(self) -> None:
        """Stop every task at its next step, and wait for that."""
        with self._changed:
            self._over = True
            self._changed.wait_for(lambda: self._running == 0)

    def _stop_if_over(self, _: float = 0) -> None:
        if self._over:
            raise InterruptedError


class Workers:
    """Where one job's tasks run. It remembers what it has already sent to a Dask cluster.

    ``n_jobs`` may change between two steps: a widget takes short steps on its own thread, and
    every core once somebody waits for the result.
    """

    def __init__(self, n_jobs: int | None) -> None:
        if n_jobs is not None and (not is_integer(n_jobs) or n_jobs == 0):
            refuse("n_jobs", "None, a count of workers, or -1 for all cores", n_jobs)
        self.n_jobs = n_jobs
        self._sent: dict[int, tuple[Any, Any]] = {}

    def map(
        self, function: Task, shared: Sequence[Any], tasks: Sequence[Any], small: bool
    ) -> Steps[list[Any]]:
        """Return ``function(*shared, task)`` for each task, run as in `gather`."""
        results: list[Any] = []
        yield from self.gather(function, shared, tasks, lambda _, e: results.append(e), small)
        return results

    def gather(
        self, function: Task, shared: Sequence[Any], tasks: Sequence[Any], take: Take, small: bool
    ) -> Steps[None]:
        """Call ``take(task, function(*shared, task))`` for each task, in order.

        ``function`` may return `Steps`. Unless the user has chosen a backend, ``small`` work runs
        on this thread, since starting a pool would take longer.
        """
        backend, _ = get_active_backend(prefer="threads")
        on_threads, total = getattr(backend, "uses_threads", False), len(tasks)
        for at, task in enumerate(tasks):
            if self.n_jobs != 1 and not (on_threads and (small or total - at < 2)):
                rest = self._in_parallel(function, shared, tasks[at:], take)
                return (yield from phase(rest, at, total, total - at))
            result = function(*shared, task)
            if isinstance(result, Generator):
                result = yield from phase(result, at, total)
            take(task, result)
            yield (at + 1) / total

    def _in_parallel(
        self, function: Task, shared: Sequence[Any], tasks: Sequence[Any], take: Take
    ) -> Steps[None]:
        backend, _ = get_active_backend(prefer="threads")
        handles, running = [self._send(backend, value) for value in shared], _Running()
        # With prefer="threads", joblib would take None as 1 whatever `parallel_config` says.
        n_jobs = effective_n_jobs(None) if self.n_jobs is None else self.n_jobs
        form = "generator" if backend.supports_return_generator else "list"
        pool = Parallel(n_jobs, prefer="threads", return_as=form, batch_size=1)
        found = pool(delayed(running.run)(function, *handles, task) for task in tasks)
        results = found if form == "generator" else (each for each in found)
        try:
            for done, (task, result) in enumerate(zip(tasks, results, strict=True), 1):
                take(task, result)
                yield done / len(tasks)
        except BaseException:
            # On a KeyboardInterrupt, joblib cancels its tasks at once and without a warning.
            with suppress(KeyboardInterrupt):
                results.throw(KeyboardInterrupt())
            raise
        finally:
            running.end()

    def _send(self, backend: Any, value: Any) -> Any:
        # joblib would send the data to a Dask cluster again for every stage of a fit.
        client = getattr(backend, "client", None)
        if client is None:
            return value
        if id(value) not in self._sent:
            self._sent[id(value)] = value, client.scatter([value], broadcast=True, hash=False)[0]
        return self._sent[id(value)][1]


SERIAL = Workers(1)
