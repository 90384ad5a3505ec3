import pytest

from pyg_deepwalk.experiments import runner


@pytest.fixture
def trained(monkeypatch):
    """The given options of each training."""
    calls, train = [], runner.train

    def spy(source, config, show):
        calls.append(config.given)
        return train(source, config, show)

    monkeypatch.setattr(runner, "train", spy)
    return calls
