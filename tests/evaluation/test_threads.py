import io
import time
from threading import get_ident

import pytest
from scipy.io import mmread
from threadpoolctl import threadpool_limits

from pyg_deepwalk.evaluation.threads import map_threads


@pytest.fixture(autouse=True)
def _two_threads():
    with threadpool_limits(2):
        yield


def test_jobs_keep_their_order_also_after_scipy_has_added_its_own_pool():
    text = "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n2 1\n"
    mmread(io.StringIO(text), spmatrix=False)
    assert map_threads(abs, range(0, -9, -1)) == list(range(9))


def test_ctrl_c_drops_the_queued_jobs():
    started = []

    def job(number):
        started.append(number)
        if number == 0:
            raise KeyboardInterrupt
        time.sleep(0.05)

    with pytest.raises(KeyboardInterrupt):
        map_threads(job, range(1000))
    assert len(started) < 500


def test_a_cpu_quota_caps_the_threads(monkeypatch):
    for quota in (1, 2):
        monkeypatch.setattr("pyg_deepwalk.evaluation.threads.cpu_limit", lambda n=quota: n)
        assert len(set(map_threads(lambda _: time.sleep(0.01) or get_ident(), range(8)))) == quota
