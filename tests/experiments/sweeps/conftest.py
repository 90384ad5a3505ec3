import pytest

from pyg_deepwalk import Embedder


@pytest.fixture
def trained(monkeypatch):
    """The options of each training, but for those on one edge that only load the kernels."""
    calls, fit = [], Embedder.fit

    def spy(model, **options):
        if model.model.num_nodes > 2:
            calls.append(vars(model.model.requested) | {"epochs": model.epochs})
        return fit(model, **options)

    monkeypatch.setattr(Embedder, "fit", spy)
    return calls
