import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn import functional

from pyg_deepwalk.evaluation.nodes import mlp

LOSSES = {
    "classes": (lambda x: x.argmax(axis=1), functional.cross_entropy),
    "labels": (
        lambda x: x > 0,
        lambda out, y: 3 * functional.binary_cross_entropy_with_logits(out, y.float()),
    ),
    "numbers": (lambda x: x[:, 0], lambda out, y: functional.mse_loss(out[:, 0], y) / 2),
}


@pytest.mark.parametrize("kind", LOSSES)
def test_the_steps_are_those_of_torch(kind, monkeypatch):
    monkeypatch.setattr(mlp, "MAX_STEPS", 1)
    x = np.random.default_rng(0).normal(size=(20, 3)).astype(np.float32)
    y, loss = LOSSES[kind][0](x), LOSSES[kind][1]
    model = mlp.MLP(0).fit(x, y)
    weights, gradient, *_ = state = np.zeros((4, len(model.weights)), np.float32)
    weights += model.weights
    a, b, c, d = tensors = [torch.tensor(w, requires_grad=True) for w in model._layers(weights)]
    adam = torch.optim.Adam(tensors, mlp.LEARNING_RATE)
    for step in range(1, 6):
        model._backward(weights, x, y, gradient)
        mlp._adam(state, step, len(x))
        adam.zero_grad()
        out = (c @ (a @ torch.tensor(x).T + b).relu() + d).T
        penalty = mlp.PENALTY * (a.square().sum() + c.square().sum()) / 2 / len(x)
        (loss(out, torch.tensor(y)) + penalty).backward()
        adam.step()
    for ours, theirs in zip(model._layers(weights), tensors, strict=True):
        assert_allclose(ours, theirs.detach(), atol=2e-5)


def test_many_nodes_get_a_bounded_number_of_steps(monkeypatch):
    steps, adam = [], mlp._adam
    monkeypatch.setattr(mlp, "_adam", lambda *state: steps.append(adam(*state)))
    monkeypatch.setattr(mlp, "MAX_STEPS", 128)
    x = np.random.default_rng(0).normal(size=(50_000, 2)).astype(np.float32)
    y = (x[:, 0] * x[:, 1] > 0).astype(int)
    assert np.mean(mlp.MLP(0).fit(x, y).predict(x) == y) > 0.93
    assert len(steps) == 128
