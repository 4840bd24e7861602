"""One thread, two, and a Dask cluster give the same results."""

import threading
import warnings
from collections import Counter
from contextlib import nullcontext
from multiprocessing.dummy import DummyProcess

import joblib
import pytest
from distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from ksil_core import CompSil, KSil, silhouette
from ksil_core.distances.points import Points
from ksil_core.parallel import Workers
from ksil_core.steps import finish
from tests import oracles

X, LABELS = oracles.blobs(5200, 4, 6)
JOBS = {
    "exact blocks": lambda n: silhouette(X, LABELS, n_jobs=n).values,
    "search": lambda n: KSil(6, approximation=False, n_jobs=n).fit(X).history_.centers,
    "restarts": lambda n: KSil(6, n_init=6, sensitivity=2, n_jobs=n).fit(X).labels_,
    "subsamples": lambda n: CompSil(X, k_values=[3, 6], num_samples=6, n_jobs=n).results_df,
}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        client.run(exec, "import ksil_core")
        yield client


@pytest.mark.parametrize("job", JOBS)
def test_threads_change_nothing(job):
    before = threadpool_info()
    assert_array_equal(JOBS[job](1), JOBS[job](2))
    assert threadpool_info() == before


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.release
def test_dask_workers_do_the_work_and_get_the_data_once(client, job, monkeypatch):
    sent, reduce = [], Points.__reduce__
    monkeypatch.setattr(Points, "__reduce__", lambda self: sent.append(self) or reduce(self))
    with get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        result = JOBS[job](-1)
    assert_allclose(result, JOBS[job](1), atol=1e-12)
    by_worker = Counter(task["worker"] for task in stream.data)
    assert len(by_worker) == 2
    assert by_worker.total() >= 5
    assert len(sent) == 1


@pytest.mark.release
def test_a_fit_on_samples_is_the_same_on_one_thread_two_and_dask(client):
    data = oracles.cloud(9_000)
    one, two = (KSil(4, sensitivity=2, n_jobs=n).fit(data) for n in (1, 2))
    with joblib.parallel_config(backend="dask"):
        spread = KSil(4, sensitivity=2).fit(data)
    for other in (two, spread):
        assert_array_equal(other.labels_, one.labels_)
        assert other.score_ == pytest.approx(one.score_, abs=1e-12)


def test_no_n_jobs_follows_the_joblib_configuration():
    def threads():
        mapping = Workers(None).map(lambda _: threading.get_ident(), (), range(4), small=False)
        return set(finish(mapping))

    assert threads() == {threading.get_ident()}
    with joblib.parallel_config(n_jobs=2):
        assert threading.get_ident() not in threads()


@pytest.mark.parametrize("interrupted", [False, True])
def test_the_process_is_left_as_it_was(interrupted):
    def progress(done, total):
        if interrupted and done:
            raise KeyboardInterrupt

    sweep = CompSil(
        X[:2600], None, [2, 3], 6, clusterer=KSil(sensitivity=1), n_jobs=2, progress=progress
    )
    with threadpool_limits(2):
        before = threadpool_info(), list(warnings.filters)
        with pytest.raises(KeyboardInterrupt) if interrupted else nullcontext():
            sweep.evaluate()
        for thread in threading.enumerate():
            if isinstance(thread, DummyProcess):
                thread.join(30)
        assert (threadpool_info(), warnings.filters) == before
