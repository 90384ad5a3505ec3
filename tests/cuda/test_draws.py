"""A GPU's walks and negatives are those of the CPU, whose probabilities tests/walks checks."""

import numpy as np
import pytest
import torch

from pyg_deepwalk import DeepWalk
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.skipgram.negatives import DeviceNegatives, NegativeSampler
from pyg_deepwalk.walks.device import device_walker
from pyg_deepwalk.walks.native import NativeWalker
from pyg_deepwalk.walks.sequences import Sequences

both_weightings = pytest.mark.parametrize("weighted", [False, True])


def rough_graph(weighted):
    """Directed, with repeated edges, self-loops, and dead ends at the first and last nodes."""
    rng = np.random.default_rng(0)
    edges = np.stack([rng.integers(1, 13, 60), rng.integers(0, 14, 60)])
    return Graph.from_edge_index(edges, rng.uniform(0.2, 5, 60) if weighted else None)


def assert_same_walks(walker, device, count, length, key):
    starts = np.arange(count) % 14
    found = device_walker(walker, device)(torch.tensor(starts, device=device), length, key, 1)
    assert (found.device.type, found.dtype) == (device.type, torch.int32)
    np.testing.assert_array_equal(found.cpu(), walker(starts, length, key, 1))


@both_weightings
@pytest.mark.parametrize(("length", "key"), [(2, 0), (40, 2**63 - 1)])
def test_first_order_walks_are_the_native_ones(device, step, weighted, length, key):
    count = 45 if (device.type, step) == ("cpu", "TritonStep") else 5000
    assert_same_walks(NativeWalker(rough_graph(weighted)), device, count, length, key)


@pytest.mark.parametrize(
    ("weighted", "p", "q", "key"),
    [
        (False, 0.25, 4, 1),
        (True, 0.01, 0.5, 2**31),
        (False, 4, 0.25, 2**63 - 1),
        (True, 300, 100, 5),  # Most of these steps give up on rejection.
    ],
)
def test_biased_walks_are_the_native_ones(device, triton, weighted, p, q, key):
    count, length = (50_000, 40) if device.type == "cuda" else (31 if q > 4 else 45, 4)
    assert_same_walks(NativeWalker(rough_graph(weighted), p, q), device, count, length, key)


@pytest.mark.parametrize(
    ("p", "q", "bridge"), [(1e6, 1e6, None), (1e6, 1e6, 1e6), (1e6, 1e-6, 1e9)]
)
def test_extreme_walks_at_hubs_are_the_native_ones(device, triton, p, q, bridge):
    """The hubs 0 and 1 are linked, and share the leaf 2."""
    leaves = np.arange(2, 142)
    edges = np.array([np.r_[0, 1, leaves % 2], np.r_[1, 2, leaves]])
    weight = bridge and np.tile(np.r_[bridge, 1, 1 + leaves % 3], 2)
    walker = NativeWalker(Graph.from_edge_index(np.hstack([edges, edges[::-1]]), weight), p, q)
    assert bool(len(walker.edges.ready)) == bool(bridge)
    count, length = (50_000, 40) if device.type == "cuda" else (14, 3 if bridge is None else 4)
    assert_same_walks(walker, device, count, length, 3)


def test_negatives_are_those_of_the_host(device):
    sampler = NegativeSampler(np.random.default_rng(0).integers(0, 99, 1000).astype(float))
    found = DeviceNegatives(sampler, device)(3000, 16, 2**62)
    assert (found.device.type, found.dtype) == (device.type, torch.int32)
    np.testing.assert_array_equal(found.cpu(), sampler(3000, 16, 2**62))


@pytest.mark.parametrize("kind", ["walks", "starts", "sequences"])
def test_a_corpus_keeps_its_order_walks_and_frequencies_on_the_device(device, kind):
    model = DeepWalk(rough_graph(True), walk_length=5, seed=0)
    corpus = model.corpus(np.array([3, 3, 5, 9]) if kind == "starts" else None)
    if kind == "sequences":
        corpus = Sequences.on(model.graph, [range(n % 14) for n in range(40)], 5, seed=0)
    moved = corpus.to(device)
    for epoch, start, stop in [(0, 0, len(corpus)), (1, 3, 30)]:
        found = moved.walks(epoch, start, stop, 1)
        assert found.device.type == device.type
        np.testing.assert_array_equal(found.cpu(), corpus.walks(epoch, start, stop, 1))
    np.testing.assert_array_equal(moved.frequency(1), corpus.frequency(1))
