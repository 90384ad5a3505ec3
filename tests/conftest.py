import os
import signal
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Workers take these files first. The first four compile the kernels that the others then find in
# the cache, or need none. The rest are slow, and would leave a worker idle if they came last.
FIRST = (
    "skipgram/test_steps.py",
    "plots/test_webpage.py",
    "skipgram/test_sharded_steps.py",
    "backends/",
    "lightning/test_cli.py",
    "lightning/test_ranks.py",
    "test_manual.py",
    "test_package.py",
    "cuda/",
    "lightning/",
    "embedder/",
)


@pytest.fixture(scope="session", autouse=True)
def _warning_filters_in_child_processes(pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONWARNINGS", ",".join(pytestconfig.getini("filterwarnings")))
        yield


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


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Orders the tests for the workers of pytest-xdist."""
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: [not item.nodeid.startswith(f"tests/{at}") for at in FIRST])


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
