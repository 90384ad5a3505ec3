"""Uniform walks by torch-cluster."""

import threading
from importlib import import_module

import numpy as np
import torch

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import PAD, Graph

CLUSTER_REMEDY = 'Run "pip install --no-build-isolation torch-cluster", or use walker "native".'
# torch-cluster draws from torch's global generator, which trainings on other threads share.
_GENERATOR = threading.Lock()


class ClusterWalker:
    """Calls torch-cluster's operator on a ready CSR, which its Python wrapper would sort anew."""

    def __init__(self, graph: Graph) -> None:
        # Arrays, because tensors would reach a loader's workers through scarce shared memory.
        self.rowptr, self.col = graph.rowptr.copy(), graph.col.astype(np.int64)
        self.has_dead_ends = bool((graph.degree == 0).any())

    def __call__(self, starts: np.ndarray, length: int, key: int, threads: int) -> np.ndarray:
        try:
            import_module("torch_cluster")
        except (ImportError, OSError, RuntimeError) as error:
            raise InputError(f"torch-cluster does not load: {error}. {CLUSTER_REMEDY}") from error
        arrays = map(torch.from_numpy, (self.rowptr, self.col, starts.astype(np.int64)))
        with _GENERATOR, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(key)
            nodes, edges = torch.ops.torch_cluster.random_walk(*arrays, length - 1, 1.0, 1.0)
        walks = nodes.numpy().astype(np.int32)
        if self.has_dead_ends:  # There it repeats the node, and reports the edge -1.
            walks[:, 1:][edges.numpy() < 0] = PAD
        return walks
