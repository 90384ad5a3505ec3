"""``DeepWalk`` as an ordinary torch module."""

import pytest
import torch

from pyg_deepwalk import DeepWalk, InputError


def loss_and_gradients(model, batch):
    model.zero_grad()
    (loss := model.loss(*batch)).backward()
    return loss, [table.grad.to_dense() for table in model.parameters()]


def test_torchs_function_transforms_pass_through_the_loss(blocks):
    model = DeepWalk(blocks.graph, 12, seed=0).fit().double()
    batch, weights = model.sample(range(7)), dict(model.named_parameters())
    _, gradients = loss_and_gradients(model, batch)
    model.forward = model.loss
    _, slope = torch.func.jvp(
        lambda at: torch.func.functional_call(model, at, batch), (weights,), (weights,)
    )
    expected = sum((g * w).sum() for g, w in zip(gradients, weights.values(), strict=True))
    torch.testing.assert_close(slope, expected)


def test_fit_refuses_a_frozen_table(blocks):
    model = DeepWalk(blocks.graph, 12, seed=0)
    model.context.requires_grad_(False)
    with pytest.raises(InputError, match="frozen"):
        model.fit()


def test_tied_tables_train_as_in_double_precision(blocks):
    models = [DeepWalk(blocks.graph, 64, walks_per_node=1, seed=0) for _ in range(2)]
    for model in (models[0], models[1].double()):
        model.context.weight = model.embedding.weight
        model.fit()
    torch.testing.assert_close(models[0]().double(), models[1](), atol=1e-4, rtol=0)


def test_a_loop_under_autocast_gets_the_gradients_to_its_precision(blocks):
    model = DeepWalk(blocks.graph, 12, seed=0).fit()
    batch = model.sample(range(7))
    with torch.autocast("cpu"):
        loss = model.loss(*batch)
    found = torch.autograd.grad(loss, [*model.parameters()])
    torch.testing.assert_close(found, loss_and_gradients(model, batch)[1], atol=2e-3, rtol=0.05)


def test_on_a_device_the_loss_never_waits_for_the_host(blocks):
    model = DeepWalk(blocks.graph, 12, seed=0)
    batch = [nodes.to("meta") for nodes in model.sample(range(7))]
    model.to("meta").loss(*batch).backward()  # The meta device refuses every wait.
    assert model.context.weight.grad.shape == (400, 12)
