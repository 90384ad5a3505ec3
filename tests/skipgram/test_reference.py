import math
from itertools import cycle

import numpy as np
import pytest
import torch

from pyg_deepwalk import DeepWalk
from pyg_deepwalk.skipgram.negatives import NegativeSampler
from pyg_deepwalk.skipgram.reference import TorchStep, mean_loss, table_rows
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Tables

WALKS = torch.tensor([[0, 1, 0, 2, 3, 1], [4, 2, 2, -1, -1, -1], [3, -1, -1, -1, -1, -1]])
NEGATIVES = torch.tensor([[1, 4, 4], [0, 2, 3], [1, 1, 0]])


def word2vec_loss(u, v, window, per_pair):
    """Pair by pair, averaged over every radius that the shrinking window can take."""
    loss, pairs = 0, 0
    for walk, negatives in zip(WALKS.tolist(), NEGATIVES, strict=True):
        walk = [node for node in walk if node >= 0]
        for radius in range(1, window + 1):
            for i, centre in enumerate(walk):
                for j, other in enumerate(walk):
                    if 0 < abs(i - j) <= radius:
                        noise = torch.sigmoid(-v[negatives] @ u[centre]).log().mean()
                        loss -= (u[centre] @ v[other]).sigmoid().log() + per_pair * noise
                        pairs += 1
    return loss / window, pairs / window


@pytest.fixture
def weights():
    return torch.randn(2, 5, 7, generator=torch.Generator().manual_seed(0), dtype=torch.float64)


@pytest.mark.parametrize("window", [1, 3, 9])
def test_the_loss_is_word2vecs_in_expectation(weights, window):
    u, v = weights
    u_rows, v_rows = table_rows(WALKS, NEGATIVES)
    loss, pairs = word2vec_loss(u, v, window, 4)
    found = mean_loss(u[u_rows] @ v[v_rows].mT, WALKS, Objective(window, 4))
    assert math.isclose(found, loss / pairs, rel_tol=1e-8)


def sampled_loss(u, v, negatives, windows, objective):
    """Pair by pair, for tiles of two walks in which four tokens in a row share four negatives."""
    loss, weights = 0, objective.pair_weights(WALKS.size(1))
    for walks, drawn, window in zip(WALKS.split(2), negatives, windows, strict=True):
        turns = cycle(drawn.view(-1, 4).repeat_interleave(4, dim=0))
        for walk in ([node for node in walk if node >= 0] for walk in walks.tolist()):
            for i, centre in enumerate(walk):
                noise = torch.sigmoid(-v[next(turns)] @ u[centre]).log().mean()
                for j, other in enumerate(walk):
                    if 0 < abs(i - j) <= window:
                        pull = (u[centre] @ v[other]).sigmoid().log()
                        loss -= weights[abs(i - j)] * (
                            pull + objective.num_negative_samples * noise
                        )
    return loss


def test_a_step_is_row_wise_adagrad_on_the_sampled_loss(weights):
    negatives = torch.tensor([[1, 4, 4, 0, 2, 3, 0, 0], [1, 1, 0, 2, 3, 3, 3, 4]])
    windows, objective = np.int32([3, 2]), Objective(4, 3, 0.6)
    start = weights.clone().requires_grad_()
    (gradient,) = torch.autograd.grad(sampled_loss(*start, negatives, windows, objective), start)
    state = torch.full((2, 5), 2.0, dtype=torch.float64)
    step = TorchStep(Tables(*weights, *state), objective, Shape(4, 6, 8, 4, 2))
    step(Chunk(WALKS, negatives, windows, np.array([0.3])))
    expected = 2 + gradient.square().mean(dim=2)
    torch.testing.assert_close(state, expected)
    torch.testing.assert_close(weights, start - 0.3 * gradient / expected.sqrt()[..., None])


@pytest.mark.parametrize(("window", "length"), [(1, 40), (2, 40), (5, 40), (7, 40), (10, 4)])
def test_in_a_run_each_distance_has_word2vecs_weight_on_average(blocks, window, length):
    model = DeepWalk(blocks.graph, 4, window_size=window, walk_length=length, seed=0)
    run, distance = model.new_run(1), np.arange(1, min(window, length - 1) + 1)
    share = (run.chunk(0).windows[:, None] >= distance).mean(axis=0)
    found = share * run.objective.pair_weights(length)[1:]
    np.testing.assert_allclose(found, (window + 1 - distance) / window, atol=0.005)


def test_negatives_follow_frequency_to_the_power_three_quarters():
    drawn = NegativeSampler(np.array([1.0, 0, 16, 81, 0]))(10_000, 16, key=1)
    shares = np.bincount(drawn.ravel(), minlength=5) / drawn.size
    np.testing.assert_allclose(shares, np.array([1, 0, 8, 27, 0]) / 36, rtol=0.05)
