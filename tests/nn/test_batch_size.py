"""The default batch size on a GPU, for which the meta device stands in."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import normalize

from pyg_deepwalk import DeepWalk
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.datasets import planted_partition
from pyg_deepwalk.nn.batch_size import batch_size_on
from pyg_deepwalk.nn.defaults import resolve
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.nn.sharded import ShardedDeepWalk

GPU = torch.device("meta")


def ring(nodes):
    return Graph.from_edges(np.arange(nodes), (np.arange(nodes) + 1) % nodes)


@pytest.mark.parametrize(
    ("nodes", "dim", "on_cpu", "on_gpu"),
    [
        (34, 128, 2, 2),
        (22_470, 128, 64, 128),
        (163_839, 128, 64, 512),
        (163_840, 128, 64, 1024),  # 1,024 walks of 40 nodes are a quarter of these.
        (2_000_000, 128, 64, 4096),
        (2_000_000, 2, 64, 4096),
        (2_000_000, 1024, 64, 512),
        (2_000_000, 16_384, 32, 32),
    ],
)
def test_a_gpu_takes_as_many_walks_as_quality_and_memory_allow(nodes, dim, on_cpu, on_gpu):
    settings = resolve(Settings(embedding_dim=dim), graph := ring(nodes))
    assert settings.batch_size == on_cpu
    assert batch_size_on(GPU, graph, settings, None) == on_gpu


def test_a_large_update_on_a_gpu_takes_large_batches_of_its_short_walks():
    model = DeepWalk(ring(200_000), 1)
    corpus = model.corpus(np.arange(100_000), walk_length=16, walks_per_node=1)
    assert batch_size_on(GPU, model.graph, model.settings, corpus) == 1024


def test_walks_that_end_early_keep_the_gradients_of_a_batch_within_256_mib():
    users = np.arange(20_000)
    graph = Graph.from_edges(users, 20_000 + users % 5_000)
    settings = resolve(Settings(walk_length=1024, embedding_dim=512), graph)
    for size in (settings.batch_size, batch_size_on(GPU, graph, settings, None)):
        assert size * 2 * 1024 * 512 * 4 <= 2**28


def test_a_given_size_holds():
    assert DeepWalk(ring(100_000), 1, batch_size=200).to(GPU).settings.batch_size == 200


def test_every_number_of_ranks_takes_the_same_size(monkeypatch):
    monkeypatch.setattr("pyg_deepwalk.nn.batch_size._MAX_VALUES", 2**15 * 8)
    monkeypatch.setattr(torch.distributed, "get_rank", lambda: 1)
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 4)
    models = (kind(ring(100_000), 8).to(GPU) for kind in (DeepWalk, ShardedDeepWalk))
    assert [model.settings.batch_size for model in models] == [256, 256]


def test_the_cpu_trains_as_well_with_the_size_for_a_gpu():
    data = planted_partition(42_000, 210_000, num_blocks=4, mixing=0.2)
    options = {"walk_length": 10, "walks_per_node": 20, "seed": 0}

    def accuracy(batch_size):
        z = normalize(DeepWalk(data.graph, 16, batch_size=batch_size, **options).fit()().detach())
        return RidgeClassifier().fit(z[::2], data.labels.y[::2]).score(z[1::2], data.labels.y[1::2])

    model = DeepWalk(data.graph, 16, **options)
    on_cpu, on_gpu = model.settings.batch_size, model.to(GPU).settings.batch_size
    assert on_gpu >= 4 * on_cpu
    usual = accuracy(on_cpu)
    assert usual > 0.9
    assert accuracy(on_gpu) > usual - 0.02
    assert accuracy(64 * on_gpu) < usual - 0.1
