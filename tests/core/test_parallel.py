"""One thread, two, and a Dask cluster give the same results."""

from collections import Counter

import joblib
import pytest
from distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info

from ksil_core import CompSil, KSil, silhouette
from ksil_core.distances.points import Points
from tests import oracles

X, LABELS = oracles.blobs(5200, 4, 6)
JOBS = {
    "exact blocks": lambda n: silhouette(X, LABELS, n_jobs=n).values,
    "search": lambda n: KSil(6, n_jobs=n).fit(X).history_.centers,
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
