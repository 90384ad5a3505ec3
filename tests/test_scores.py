import pytest
import torch

from pyg_deepwalk import DeepWalk, scores


def loss_and_gradients(model, batch):
    model.zero_grad()
    (loss := model.loss(*batch)).backward()
    return loss, [table.grad.to_dense() for table in model.parameters()]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("block", [1, 5000, 2**30])
def test_the_loss_and_its_gradients_equal_the_plain_lookups(blocks, monkeypatch, sparse, block):
    monkeypatch.setattr(scores, "BLOCK_VALUES", block)
    model = DeepWalk(blocks.graph, 12, walk_length=9, sparse=sparse, seed=0).fit().double()
    walks, negatives = model.sample(range(7))
    walks[3, 4:] = -1
    found = loss_and_gradients(model, (walks, negatives))
    if sparse:
        assert model.embedding.weight.grad._nnz() == len(walks[walks >= 0].unique())
    monkeypatch.setattr("pyg_deepwalk.device.HOST_TYPES", ())
    torch.testing.assert_close(found, loss_and_gradients(model, (walks, negatives)))
    assert all(gradient.any() for gradient in found[1])


def test_the_gradient_can_be_differentiated_again():
    torch.manual_seed(0)
    u, v = torch.randn(2, 4, 3, dtype=torch.double, requires_grad=True)
    rows = torch.randint(4, (2, 3)), torch.randint(4, (2, 5))
    assert torch.autograd.gradgradcheck(
        lambda u, v: scores.block_scores(u.__getitem__, v.__getitem__, *rows), (u, v)
    )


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
