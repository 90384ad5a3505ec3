"""What the ``PairClassifier`` knows of a pair of nodes.

Saved models hold weights for these columns in this order, so a change needs a new model format.
"""

from functools import cached_property

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.links.operators import cosine, on_pairs
from pyg_deepwalk.links.pair_walks import count_walks
from pyg_deepwalk.links.structure import Structure
from pyg_deepwalk.links.tables import LinkTables

# Added to the walk probabilities before their log is taken, for edges of mean weight.
_FLOOR = 1e-3


class PairFeatures:
    """Describes pairs ``[2, num_pairs]`` of one graph's rows, with one row of float64 for each.

    A row depends on its own pair alone. In an undirected graph, ``(a, b)`` and ``(b, a)`` get the
    same one. What is derived from the graph is kept, so a later call costs only its own pairs.
    """

    def __init__(self, graph: Graph) -> None:
        self.structure = Structure(graph)

    def __call__(self, tables: LinkTables, pairs: np.ndarray) -> np.ndarray:
        """Returns the columns of :meth:`from_graph`, and then those of :meth:`from_vectors`."""
        return np.hstack([self.from_graph(pairs), self.from_vectors(tables, pairs)])

    def from_graph(self, pairs: np.ndarray) -> np.ndarray:
        """Degrees, counts of short walks, and whether any walk joins the two nodes."""
        counts, popularity = count_walks(self.structure, pairs), self.structure.popularity
        columns = [
            *np.log(np.maximum(np.sort(self.structure.degree[pairs], axis=0), 1)),
            popularity(pairs),
            popularity(pairs) - popularity(pairs[::-1]),
            np.log1p(counts.common_neighbors),
            np.log1p(counts.adamic_adar),
            np.log(counts.two_steps / self._mean_weight + _FLOOR),
            np.log(counts.three_steps / self._mean_weight + _FLOOR),
            self.connected(pairs),
        ]
        return np.stack(columns, axis=1, dtype=np.float64)

    def from_vectors(self, tables: LinkTables, pairs: np.ndarray) -> np.ndarray:
        """Products and cosines of the two nodes' vectors, and of their neighbours' mean vectors."""
        nodes, local = np.unique(pairs, return_inverse=True)
        local = local.reshape(pairs.shape)
        around = LinkTables(
            tables.summed_inputs(self.structure.mean[nodes]), tables.contexts[nodes]
        )
        columns = [
            tables.product(pairs),
            on_pairs(cosine, tables.inputs, tables.inputs, pairs),
            around.product(local),
            on_pairs(cosine, around.inputs, around.inputs, local),
        ]
        return np.stack(columns, axis=1)

    def connected(self, pairs: np.ndarray) -> np.ndarray:
        """A mask of the pairs that lie within one connected component."""
        return np.asarray(np.equal(*self.structure.component[pairs]))

    @cached_property
    def _mean_weight(self) -> float:
        weight = self.structure.simple.weight
        return 1.0 if weight is None else float(weight.mean(dtype=np.float64))
