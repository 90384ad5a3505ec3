import pytest

from pyg_deepwalk.embedder.sweeps import cells


@pytest.fixture
def trained(monkeypatch):
    """The options of each cell that is trained."""
    calls, train = [], cells.train_seeds
    monkeypatch.setattr(cells, "train_seeds", lambda *job: calls.extend(job[1]) or train(*job))
    return calls
