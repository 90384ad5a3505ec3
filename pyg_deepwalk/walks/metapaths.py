"""Metapath walks, as ordinary walks on a directed graph of states.

A state is a node at one position of one metapath. Its edges lead to the node's neighbours of the
next type, at the next position. So every walker, on any device, can follow a metapath.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import PAD, Graph
from pyg_deepwalk.core.matching import types_from_prefixes
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.walks.metapath_text import Step, metapath_text, parse_metapaths
from pyg_deepwalk.walks.options import WalkOptions


@dataclass(frozen=True, eq=False)
class States:
    """The states that a graph's metapaths can reach.

    Attributes:
        graph: The steps between the states.
        nodes: The node of each state, and last ``PAD``, so that a dead end maps to itself.
        starts: The states at the first position of a metapath that have a way out.
        walked: The graph of the nodes, with only the edges that some step takes.
    """

    graph: Graph
    nodes: np.ndarray
    starts: np.ndarray
    walked: Graph

    def at(self, nodes: np.ndarray) -> np.ndarray:
        """Returns the states from which walks leave these nodes.

        They are a node's ``starts``. A node that has none joins the metapaths where it stands.
        """
        usable = (self.graph.degree > 0) & ~np.isin(self.nodes[:-1], self.nodes[self.starts])
        usable[self.starts] = True
        states = np.flatnonzero(usable)
        states = states[np.argsort(self.nodes[states], kind="stable")]
        first, stop = (np.searchsorted(self.nodes[states], nodes, s) for s in ("left", "right"))
        counts = stop - first
        return states[np.repeat(stop - counts.cumsum(), counts) + np.arange(counts.sum())]


_LATEST: WeakKeyDictionary[Graph, tuple[object, States]] = WeakKeyDictionary()


def states_of(graph: Graph, settings: WalkOptions) -> States | None:
    """Returns the states of ``settings.metapath``, if there is one. A graph keeps its latest."""
    if settings.metapath is None:
        return None
    latest = _LATEST.get(graph)
    if latest is None or latest[0] != settings.metapath:
        states = _build_states(typed(graph, "metapath"), parse_metapaths(settings.metapath))
        latest = _LATEST[graph] = settings.metapath, states
    return latest[1]


def walked_graph(graph: Graph, settings: WalkOptions) -> Graph:
    """Returns the graph with only the edges that walks can take."""
    return states.walked if (states := states_of(graph, settings)) else graph


def typed(graph: Graph, option: str) -> Graph:
    """Returns the graph with types, which ``option`` needs. It implies ``types="prefix"``."""
    if not graph.type_names:
        graph = graph.with_types(*types_from_prefixes(graph.ids, stated=True))
    if not graph.type_names:
        raise InputError(
            f"{option} needs types of node. Give a HeteroData, a table with columns of types "
            "(--types), --bipartite true, or ids of the form type:id."
        )
    return graph


def _build_states(graph: Graph, paths: Sequence[Sequence[Step]]) -> States:
    names, types = graph.type_names, graph.node_type
    assert types is not None
    if unknown := [t for path in paths for step in path for t in step[::2] if t not in names]:
        raise InputError(f"metapath has the type {unknown[0]!r}. Choose from {some(names, 12)}.")
    row, target_type = graph.row, types[graph.col]
    nodes, starts, edges, sources, targets, size = [], [], [], [], [], 0
    for path in paths:
        # Walks start at every node of the first type, so a second cycle reaches nothing new.
        first = here = np.flatnonzero(types == names.index(path[0].source))
        numbers = first_numbers = np.zeros(graph.num_nodes, np.int64)
        numbers[first] = size + np.arange(len(first))
        nodes.append(first)
        size += len(first)
        for position, step in enumerate(path):
            fits = np.isin(row, here, kind="table") & (target_type == names.index(step.target))
            if not len(taken := np.flatnonzero(fits)):
                raise InputError(
                    f"No walk can follow the metapath {metapath_text([path])} from {step.source!r} "
                    f"to {step.target!r}. Name types that edges join, in a direction they have."
                )
            edges.append(taken)
            sources.append(numbers[row[taken]])
            if position == 0:
                starts.append(np.unique(sources[-1]))
            if position == len(path) - 1 and step.target == path[0].source:
                numbers = first_numbers
            else:
                here, numbers = np.unique(graph.col[taken]), np.zeros_like(numbers)
                numbers[here] = size + np.arange(len(here))
                nodes.append(here)
                size += len(here)
            targets.append(numbers[graph.col[taken]])
    taken = np.concatenate(edges)
    weight = None if graph.weight is None else graph.weight[taken]
    steps = Graph.from_edges(np.hstack(sources), np.hstack(targets), weight, num_nodes=size)
    taken = np.unique(taken)
    walked = Graph.from_edges(row[taken], graph.col[taken], num_nodes=graph.num_nodes)
    return States(steps, np.hstack([*nodes, PAD]).astype(np.int32), np.hstack(starts), walked)
