from hashlib import blake2b

import numpy as np
import pytest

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
