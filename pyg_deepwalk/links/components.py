"""Connected components and spanning forests, in less memory than SciPy's take."""

import numpy as np

from pyg_deepwalk.backends.cpu.jit import inline, kernel


def join(label: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Merges the components at the two ends of each edge, in the order of the edges.

    Args:
        label: The least node of each node's component, at first ``arange``. It is updated.
        source: One end of each edge.
        target: The other end.

    Returns:
        A mask of the edges that joined two components, which form a spanning forest.
    """
    forest = np.zeros(len(source), bool)
    _join(label, source, target, forest)
    return forest


@kernel
def _join(label: np.ndarray, source: np.ndarray, target: np.ndarray, forest: np.ndarray) -> None:
    for e in range(len(source)):
        a, b = _root(label, source[e]), _root(label, target[e])
        forest[e], label[max(a, b)] = a != b, min(a, b)
    for node in range(len(label)):
        label[node] = label[label[node]]


@inline
def _root(label: np.ndarray, node: int) -> int:
    while label[node] != node:
        label[node] = label[label[node]]
        node = label[node]
    return node
