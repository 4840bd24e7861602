"""Run independent tasks through joblib: on threads, or on the backend that the user set."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from ksil_core.checks import is_whole, refuse
from ksil_core.progress import Report, silent

T = TypeVar("T")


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
    """Hold BLAS and OpenMP to one thread: our tiles are too small to share out."""
    with one_blas_thread, _libraries("openmp").limit(limits=1):
        yield


def _run_task(function: Callable[..., T], *arguments: Any) -> T:
    with one_thread():
        return function(*arguments)


class Workers:
    """Where one job's tasks run. It remembers what it has already sent to a cluster."""

    def __init__(self, n_jobs: int | None) -> None:
        if n_jobs is not None and (not is_whole(n_jobs) or n_jobs == 0):
            refuse("n_jobs", "None, a count of workers, or -1 for all cores", n_jobs)
        self.n_jobs = n_jobs
        self._sent: dict[int, tuple[Any, Any]] = {}

    def map(
        self,
        function: Callable[..., T],
        shared: Sequence[Any],
        tasks: Sequence[Any],
        *,
        small: bool = False,
        report: Report = silent,
    ) -> Iterator[T]:
        """Yield ``function(*shared, task)`` for each task, in order.

        ``small`` work stays on this thread, where it ends sooner than a pool would start,
        unless the user has chosen a backend.
        """
        backend, _ = get_active_backend(prefer="threads")
        on_threads = getattr(backend, "uses_threads", False)
        if self.n_jobs == 1 or (on_threads and (small or len(tasks) < 2)):
            results = (_run_task(function, *shared, task) for task in tasks)
        else:
            handles = [self._send(backend, value) for value in shared]
            pool = Parallel(self.n_jobs, prefer="threads", return_as="generator", batch_size=1)
            results = pool(delayed(_run_task)(function, *handles, task) for task in tasks)
        with one_blas_thread:
            try:
                for done, result in enumerate(results, 1):
                    report(done / len(tasks))
                    yield result
            except BaseException:
                # Told of an interrupt, joblib drops its tasks at once and without a warning.
                with suppress(KeyboardInterrupt):
                    results.throw(KeyboardInterrupt())
                raise

    def _send(self, backend: Any, value: Any) -> Any:
        # joblib would send the data to a Dask cluster again for every stage of a fit.
        client = getattr(backend, "client", None)
        if client is None:
            return value
        if id(value) not in self._sent:
            self._sent[id(value)] = value, client.scatter([value], broadcast=True, hash=False)[0]
        return self._sent[id(value)][1]


SERIAL = Workers(1)
