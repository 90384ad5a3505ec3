from hashlib import blake2b

import numpy as np
import pytest
import torch

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph


@pytest.mark.parametrize("block", [1, 7, 30, 1000])
def test_the_fingerprint_is_a_sum_over_the_edges_in_blocks_of_any_size(block, monkeypatch):
    monkeypatch.setattr("pyg_deepwalk.core.graph._NODES_AT_A_TIME", block)
    edges = np.random.default_rng(0).integers(3, 26, size=(2, 40))
    digests = [blake2b(str(i).encode(), digest_size=16).digest() for i in range(30)]
    total = sum(
        int.from_bytes(digests[a][:8], "little") * int.from_bytes(digests[b][8:], "little")
        for a, b in edges.T
    )
    assert Graph.from_edge_index(edges, num_nodes=30).fingerprint == f"{total % 2**64:016x}"


def test_types_stay_with_the_nodes():
    graph = Graph.from_edge_index([[0, 1, 2], [2, 2, 0]], ids=["ann", "bo", "tea"])
    graph = graph.with_types([0, 0, 1], ["user", "item"])
    one_edge = graph.with_edges(np.array([0]), np.array([2]))
    for derived in (one_edge, graph.without(one_edge), Graph.from_data(graph.to_data())):
        assert (derived.node_type.tolist(), derived.type_names) == ([0, 0, 1], ("user", "item"))
    part = Graph.from_data(graph.to_data().subgraph(torch.tensor([1, 2])))
    assert (part.ids, part.node_type.tolist()) == (["bo", "tea"], [0, 1])


@pytest.mark.parametrize("node_type", [None, [0], [0, 2], [-1, 0], [0.0, 1.0]])
def test_types_that_do_not_fit_are_refused(node_type):
    with pytest.raises(InputError, match="node_type must hold an integer from 0 to 1"):
        Graph.from_edge_index([[0], [1]]).with_types(node_type, ["user", "item"])
