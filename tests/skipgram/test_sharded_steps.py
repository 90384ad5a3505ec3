"""Ranks as threads of one process, each with some columns, against the whole torch step."""

import pytest
from steps import assert_matches_torch, in_ranks, problem

from pyg_deepwalk.skipgram.cpu.sharded import ShardedCpuStep
from pyg_deepwalk.skipgram.reference import TorchStep
from pyg_deepwalk.skipgram.tables import Objective, Shape, Tables


def on_cpu(tables, objective, shape, shard, chunk, rank):
    arrays = Tables(*(table.numpy() for table in tables))
    ShardedCpuStep(arrays, objective, shape, shard)(chunk, threads=rank + 1)


def in_torch(tables, objective, shape, shard, chunk, rank):
    TorchStep(tables, objective, shape, shard)(chunk)


@pytest.mark.parametrize("step", [on_cpu, in_torch])
@pytest.mark.parametrize(
    ("nodes", "dim", "ranks", "shape", "window"),
    [
        (300, 128, 2, Shape(16, 40, 16), 5),
        (9, 37, 3, Shape(5, 11, 24, 8), 20),
        (80, 64, 2, Shape(12, 5, 20, 4, 6), 4),
        (50, 4, 4, Shape(1, 2, 16), 1),
    ],
)
def test_ranks_together_take_the_whole_step(step, nodes, dim, ranks, shape, window):
    tables, chunk = problem(nodes, dim, shape, window)
    objective = Objective(window, 5, 0.6)

    def train(part, shard, rank):
        step(part, objective, shape, shard, chunk, rank)

    assert_matches_torch(tables, objective, shape, chunk, lambda: in_ranks(tables, ranks, train))
