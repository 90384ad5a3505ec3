"""Random graphs with known communities, for tests and benchmarks."""

from numbers import Real

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.graph import MAX_NODES
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.datasets.labelled import LabelledGraph


def planted_partition(
    num_nodes: int, num_edges: int, num_blocks: int = 10, mixing: float = 0.2, seed: int = 0
) -> LabelledGraph:
    """Returns an undirected graph of equal blocks, labelled by block, with the nodes shuffled.

    Args:
        num_nodes: The number of nodes.
        num_edges: The number of pairs drawn. Repeats and self-loops are then removed.
        num_blocks: The number of blocks. One gives a uniformly random graph.
        mixing: The probability that an edge joins two different blocks.
        seed: The random seed.

    Returns:
        The ``graph``, and each node's block as its ``labels``.

    Example:
        >>> planted = planted_partition(100, 500, num_blocks=2)
        >>> planted.graph.num_nodes, planted.labels.class_names
        (100, ['block 0', 'block 1'])
    """
    num_nodes = check_int("num_nodes", num_nodes, 1, MAX_NODES)
    num_edges = check_int("num_edges", num_edges, 0)
    num_blocks = check_int("num_blocks", num_blocks, 1, num_nodes)
    if not isinstance(mixing, Real) or not 0 <= mixing <= 1:
        raise InputError(f"mixing must be a number from 0 to 1, not {mixing!r}.")
    rng = np.random.default_rng(check_int("seed", seed, 0))

    # Before the shuffle, node i is in block i % num_blocks.
    source = rng.integers(num_nodes, size=num_edges, dtype=np.int32)
    block = source % num_blocks
    if num_blocks > 1:
        crosses = rng.random(num_edges, dtype=np.float32) < mixing
        shift = rng.integers(1, num_blocks, size=np.count_nonzero(crosses))
        block[crosses] = (block[crosses] + shift) % num_blocks
    block_size = (num_nodes - 1 - block) // num_blocks + 1
    target = block + num_blocks * rng.integers(block_size, dtype=np.int32)

    shuffled = rng.permutation(num_nodes).astype(np.int32)
    y = np.empty(num_nodes, np.int64)
    y[shuffled] = np.arange(num_nodes) % num_blocks
    graph = clean_graph(shuffled[source], shuffled[target], ids=range(num_nodes))
    return LabelledGraph(graph, Labels(y, [f"block {i}" for i in range(num_blocks)]))
