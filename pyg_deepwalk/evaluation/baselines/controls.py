"""LINK and RandomVectors, which show how much of a score needs no training."""

import numpy as np
from scipy.sparse import csr_array

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.memory import require_memory
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.sharpening import check_room, sharpen

#: The whitened rows of D^-1/2 A times the vectors.
ONE_HOP = Sharpening(smooth=1, self_weight=0, degree_power=0.5, whiten=True)
# L-BFGS keeps some 25 float64 copies of the coefficients.
_BYTES_PER_COEFFICIENT = 200


def adjacency_rows(adjacency: csr_array, labels: Labels) -> csr_array:
    """The features of LINK (Zheleva and Getoor, 2009), with the indices that liblinear takes."""
    num_nodes = adjacency.shape[0]
    classes = len(labels.class_names) if labels.kind == "single" else 1
    require_memory(
        _BYTES_PER_COEFFICIENT * num_nodes * classes,
        f"LINK on {num_nodes:,} nodes and {classes:,} classes",
        "Leave it out of baselines.",
    )
    indices = (part.astype(np.int32) for part in (adjacency.indices, adjacency.indptr))
    return csr_array((adjacency.data / adjacency.max(), *indices), shape=adjacency.shape)


def random_vectors(graph: Graph, dim: int, seed: int, steps: Sharpening) -> np.ndarray:
    """Gaussian vectors after the post-processing ``steps``."""
    check_room(graph.num_nodes, dim)
    rows = np.random.default_rng(seed).standard_normal((graph.num_nodes, dim), np.float32)
    return sharpen(rows, None, graph, steps)[0]
