import os
import signal
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real graphs' raw files."""
    folder = os.environ.get("PYG_DEEPWALK_DATA")
    if not folder:
        pytest.skip("PYG_DEEPWALK_DATA names no folder of real graphs")
    return Path(folder)


@pytest.fixture(scope="session", params=["native", "torch_cluster"])
def walker(request):
    if request.param == "torch_cluster" and not find_spec("torch_cluster"):
        pytest.skip("torch-cluster is not installed: run make torch-cluster")
    return request.param


@pytest.fixture(scope="session")
def blocks():
    """A small graph of four planted communities, which are its labels."""
    from pyg_deepwalk.datasets import planted_partition

    return planted_partition(400, 4000, num_blocks=4, mixing=0.15)


@pytest.fixture
def small_chunks(monkeypatch):
    """Gives even a small graph several chunks in an epoch."""
    monkeypatch.setattr("pyg_deepwalk.nn.run.MIN_TOKENS", 1)


@pytest.fixture
def set_threads():
    """``torch.set_num_threads``, undone after the test."""
    import torch

    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Makes Ctrl-C work in each test and its child processes. A background job ignores SIGINT."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI, a test may skip only for want of a GPU."""
    report = yield
    if report.skipped and os.environ.get("CI") and "GPU" not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr}"
    return report
