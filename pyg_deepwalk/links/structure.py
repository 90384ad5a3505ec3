"""What the scores of pairs and of lists derive from a graph alone."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.embeddings.neighbours import mean_operator
from pyg_deepwalk.links.components import join
from pyg_deepwalk.links.list_walks import ShortWalks
from pyg_deepwalk.links.tables import Popularity

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Structure:
    """Computes each property of one graph when it is first needed, and keeps it.

    Attributes:
        live: A mask of the nodes that have an edge.
        node_type: The graph's, or zeros.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph, self.popularity, self.live = graph, Popularity.of(graph), ~graph.isolated
        untyped = np.zeros(graph.num_nodes, np.int32)
        self.node_type = untyped if graph.node_type is None else graph.node_type

    @cached_property
    def partners(self) -> np.ndarray:
        """A square mask of the types that each type of node is recommended by default.

        They are those that it has edges with. A type with edges inside itself gets all types.
        """
        graph = self.graph
        linked = np.zeros((max(len(graph.type_names), 1),) * 2, bool)
        for row, edges in graph.blocks():
            linked[self.node_type[row], self.node_type[graph.col[edges]]] = True
        return np.asarray(linked | linked.T | linked.diagonal()[:, None])

    @property
    def is_two_sided(self) -> bool:
        """Whether there are two types of node, and every edge joins one of each."""
        return len(self.partners) == 2 and not self.partners.trace()

    @cached_property
    def simple(self) -> Graph:
        """The graph without direction, repeats and self-loops. A clean graph is not copied."""
        graph = self.graph
        blocks = ((row, graph.col[edges]) for row, edges in graph.blocks())
        if graph.is_undirected and all(
            (a != b).all() and np.diff(a << 32 | b).all() for a, b in blocks
        ):
            return graph
        return clean_graph(graph.row, graph.col, graph.weight, ids=graph.ids)

    @cached_property
    def degree(self) -> np.ndarray:
        """The number of each node's neighbours."""
        return self.simple.degree

    @cached_property
    def strength(self) -> np.ndarray:
        """The total weight of the edges to each node's neighbours."""
        return self.simple.strength

    @cached_property
    def share(self) -> np.ndarray:
        """Each node's share of the weight of all edges, by those that enter it."""
        entering = np.exp(self.popularity.entering)
        return np.asarray(entering / entering.sum())

    @cached_property
    def mean(self) -> csr_array:
        """The matrix that turns each row into the mean of its neighbours' rows."""
        return mean_operator(self.simple)

    @cached_property
    def component(self) -> np.ndarray:
        """The least node of each node's connected component."""
        join(label := np.arange(self.graph.num_nodes), self.graph.row, self.graph.col)
        return label

    @cached_property
    def walks(self) -> ShortWalks:
        """The short walks that find the candidates of lists."""
        return ShortWalks(self.simple)

    @cached_property
    def unweighted(self) -> Structure:
        """The same graph without weights, in which an old edge counts as much as a new one."""
        return Structure(replace(self.simple, weight=None))
