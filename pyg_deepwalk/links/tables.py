"""The model's own score for a pair of nodes, which needs both of its tables and no fitting."""

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.links.operators import dot, on_pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ROWS_AT_A_TIME = 2**15


class Popularity(NamedTuple):
    """The log of the total weight of the edges that leave each node, and of those that enter it.

    A node with no such edge counts as the least popular of the others.
    """

    leaving: np.ndarray
    entering: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> "Popularity":
        totals = [graph.strength] * 2
        if not graph.is_undirected:
            totals[1] = np.bincount(graph.col, graph.weight, graph.num_nodes)
        return cls(*(np.log(np.maximum(total, total[total > 0].min())) for total in totals))

    def __call__(self, pairs: np.ndarray) -> np.ndarray:
        """The log of how often each pair would be linked by chance, up to a constant."""
        return self.leaving[pairs[0]] + self.entering[pairs[1]]


class Widened:
    """A bfloat16 table whose rows are turned into float32 as they are read."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return as_numpy(self.table[rows.astype(np.int64)])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return as_numpy(self.table)


class LinkTables(NamedTuple):
    """The input and context rows of a model, as float32 arrays or :class:`Widened`.

    Skip-Gram fits the product of an input row and a context row to the log of how much more often
    than by chance the two nodes meet. There are two such products for each pair, and their mean is
    less noisy. With the pair's :class:`Popularity` it gives the log of how often they meet, which
    is the model's own score.
    """

    inputs: Any
    contexts: Any

    @classmethod
    def of(cls, model: Any) -> "LinkTables":
        """Returns the tables of a ``DeepWalk``. They may be its own memory."""
        tables = model.tables[:2]
        return cls(*(Widened(t.cpu()) if t.itemsize == 2 else as_numpy(t.float()) for t in tables))

    def summed_inputs(self, weights: "csr_array") -> np.ndarray:
        """Returns ``weights @ inputs``. Of a widened table it reads only the rows that count."""
        if isinstance(self.inputs, np.ndarray):
            return np.asarray(weights @ self.inputs)
        sums, cuts = [], np.flatnonzero(np.diff(weights.indptr[1:] // _ROWS_AT_A_TIME)) + 1
        for part in (weights[a:b] for a, b in pairwise([0, *cuts, weights.shape[0]])):
            used, places = np.unique(part.indices, return_inverse=True)
            narrow = type(part)((part.data, places, part.indptr), (part.shape[0], len(used)))
            sums.append(narrow @ self.inputs[used])
        return np.concatenate(sums)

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
        inputs, contexts = map(np.asarray, self)
        queries, candidates = [inputs / 2, contexts / 2], [contexts, inputs]
        if popularity is not None:
            queries.append(np.ones((len(inputs), 1), np.float32))
            candidates.append(popularity.entering.astype(np.float32)[:, None])
        return np.hstack(queries), np.hstack(candidates)


#: Trains a model's settings on a part of its graph, and returns the new tables.
type Retrain = Callable[[Graph], LinkTables]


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
