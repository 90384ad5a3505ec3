"""Walks on a GPU. They are the very walks of the built-in walker, for the same key."""

import numpy as np
import torch
from torch import Tensor

from pyg_deepwalk.backends.gpu import draws
from pyg_deepwalk.backends.gpu.support import use_triton
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.walks.device_edges import device_edges
from pyg_deepwalk.walks.native import Bias, NativeWalker
from pyg_deepwalk.walks.walker import Walker


def device_walker(walker: Walker, device: torch.device) -> Walker | None:
    """Returns a walker of tensors on ``device``, or ``None`` if only the host has these walks."""
    if not isinstance(walker, NativeWalker):
        return None
    if use_triton(device, "walker", _triton_agrees, len(walker.edges.weight) > 0, walker.bias):
        from pyg_deepwalk.walks.triton_walker import TritonWalker

        return TritonWalker(walker, device)
    # Rejection loops until it accepts, which plain torch could learn only by asking the host.
    return TorchWalker(walker, device) if walker.bias == (1, 1, 1) else None


def _triton_agrees(device: torch.device, weighted: bool, bias: Bias) -> bool:
    """Compares the two walkers on a tiny graph with self-loops, repeated edges and dead ends."""
    from pyg_deepwalk.walks.triton_walker import TritonWalker

    rng, nodes = np.random.default_rng(0), 12
    edges = rng.integers(1, nodes, 60), rng.integers(nodes, size=60)
    graph = Graph.from_edges(*edges, rng.uniform(0.2, 5, 60) if weighted else None)
    walker, starts = NativeWalker(graph, 1 / bias.back, 1 / bias.far), np.arange(45) % nodes
    found = TritonWalker(walker, device)(torch.tensor(starts, device=device), 5, 2**62 + 1, 1)
    return np.array_equal(found.cpu(), walker(starts, 5, 2**62 + 1, 1))


class TorchWalker:
    """Uniform and weighted walks in plain torch. All walks take each step together."""

    def __init__(self, walker: NativeWalker, device: torch.device) -> None:
        self.edges = device_edges(walker, device)

    def __call__(self, starts: Tensor, length: int, key: int, threads: int) -> Tensor:
        first, degree, col, entries = self.edges
        bits = draws.random_bits(key, (len(starts), length), starts.device)
        quantiles, fractions = draws.quantile(bits), draws.fraction(bits)
        nodes = [starts.int()]
        for step in range(1, length):
            here = nodes[-1].long()
            edge = first[here] + (quantiles[:, step] * degree[here]).long()
            if entries is None:
                nodes.append(col[edge])
            else:
                nodes.append(draws.own_or_other(entries[edge], fractions[:, step]))
        return torch.stack(nodes, dim=1)
