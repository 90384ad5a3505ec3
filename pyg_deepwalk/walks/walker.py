"""Choosing the walker."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Protocol

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.walks.cluster import CLUSTER_REMEDY, ClusterWalker
from pyg_deepwalk.walks.metapaths import states_of
from pyg_deepwalk.walks.native import NativeWalker
from pyg_deepwalk.walks.options import WalkOptions


class Walker(Protocol):
    def __call__(self, starts: Any, length: int, key: int, threads: int) -> Any:
        """Returns int32 walks ``[len(starts), length]`` that hold ``PAD`` after a dead end.

        A walker of the host takes and returns arrays, and one of a device tensors.
        The same ``key`` gives the same walks, at any number of threads.
        """


def choose_walker(graph: Graph, settings: WalkOptions) -> str:
    """Returns the name of the walker that ``settings.walker`` stands for, if it suits the graph."""
    if settings.walker != "torch_cluster":
        return "native"
    if graph.weight is not None or settings.is_biased:
        raise InputError('walker "torch_cluster" takes no weights, p or q. Use walker "native".')
    if find_spec("torch_cluster") is None:
        raise InputError(f'walker "torch_cluster" needs torch-cluster. {CLUSTER_REMEDY}')
    return settings.walker


def damped(graph: Graph, settings: WalkOptions) -> Graph:
    """Returns the graph with its weights to the power ``weight_power``."""
    if graph.weight is None or settings.weight_power == 1:
        return graph
    return replace(graph, weight=graph.weight**settings.weight_power)


def make_walker(graph: Graph, settings: WalkOptions) -> Walker:
    """Returns a walker of the nodes or, with a metapath, of their states."""
    if states := states_of(graph, settings):
        graph = states.graph
    if choose_walker(graph, settings) == "torch_cluster":
        return ClusterWalker(graph)
    return NativeWalker(graph, settings.p, settings.q)
