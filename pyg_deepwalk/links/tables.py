"""The model's own score for a pair of nodes, which needs both of its tables and no fitting."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.links.operators import dot, on_pairs


class Popularity(NamedTuple):
    """The log of the total weight of the edges that leave each node, and of those that enter it.

    A node with no such edge counts as the least popular of the others.
    """

    leaving: np.ndarray
    entering: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> "Popularity":
        totals = graph.strength, np.bincount(graph.col, graph.weight, graph.num_nodes)
        return cls(*(np.log(np.maximum(total, total[total > 0].min())) for total in totals))

    def __call__(self, pairs: np.ndarray) -> np.ndarray:
        """The log of how often each pair would be linked by chance, up to a constant."""
        return self.leaving[pairs[0]] + self.entering[pairs[1]]


class LinkTables(NamedTuple):
    """The input and context rows of a model, as float32 arrays.

    Skip-Gram fits the product of an input row and a context row to the log of how much more often
    than by chance the two nodes meet. There are two such products for each pair, and their mean is
    less noisy. With the pair's :class:`Popularity` it gives the log of how often they meet, which
    is the model's own score.
    """

    inputs: np.ndarray
    contexts: np.ndarray

    @classmethod
    def of(cls, model: Any) -> "LinkTables":
        """Returns the tables of a ``DeepWalk``. They may be its own memory."""
        return cls(*(as_numpy(table.float()) for table in model.tables[:2]))

    def product(self, pairs: np.ndarray) -> np.ndarray:
        """The mean of the two products of each of ``pairs [2, num_pairs]``."""
        return (on_pairs(dot, *self, pairs) + on_pairs(dot, *self, pairs[::-1])) / 2

    def own_score(self, popularity: Popularity, pairs: np.ndarray) -> np.ndarray:
        """The own score of each pair."""
        return self.product(pairs) + popularity(pairs)

    def factors(self, popularity: Popularity | None) -> tuple[np.ndarray, np.ndarray]:
        """Returns a query row and a candidate row for each node, for a search of the best pairs.

        Their dot product is :meth:`product`, or with ``popularity`` it is :meth:`own_score` without
        the query's own term, which is the same for all of its candidates.
        """
        queries, candidates = [self.inputs / 2, self.contexts / 2], [self.contexts, self.inputs]
        if popularity is not None:
            queries.append(np.ones((len(self.inputs), 1), np.float32))
            candidates.append(popularity.entering.astype(np.float32)[:, None])
        return np.hstack(queries), np.hstack(candidates)


#: Trains a model's settings on a part of its graph, if it can, and returns the new tables.
Retrain = Callable[[Graph], LinkTables | None]


class WithTables(Embeddings):
    """Final vectors together with the model's tables in the same rows, for link prediction."""

    def __init__(
        self,
        graph: Graph,
        vectors: np.ndarray,
        metadata: dict[str, Any],
        tables: LinkTables,
        retrain: Retrain,
    ) -> None:
        super().__init__(graph.ids, vectors, metadata, graph.node_type, graph.type_names)
        self.tables, self.retrain = tables, retrain
