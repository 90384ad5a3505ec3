import networkx as nx
import numpy as np
import pytest

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.datasets import planted_partition


@pytest.fixture(scope="session")
def blocks():
    """A graph of three blocks, its labels, and noisy vectors that tell the blocks apart."""
    data = planted_partition(450, 3600, num_blocks=3, mixing=0.05)
    x = np.random.default_rng(0).normal(size=(450, 8)) + 4 * np.eye(3, 8)[data.labels.y]
    return data.graph, data.labels, x


@pytest.fixture(scope="session")
def from_networkx():
    def convert(graph):
        matrix = nx.to_scipy_sparse_array(graph, format="coo")
        weight = matrix.data if nx.is_weighted(graph) else None
        return Graph.from_edges(matrix.row, matrix.col, weight, ids=list(graph))

    return convert
