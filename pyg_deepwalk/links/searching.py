"""All that queries derive from a model. The model keeps it until it changes."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import ANY, NodeFinder
from pyg_deepwalk.embeddings.sharpening import unit
from pyg_deepwalk.links.fitting import Ranking
from pyg_deepwalk.links.list_walks import Allowed, Queries
from pyg_deepwalk.links.options import RecommendOptions
from pyg_deepwalk.links.pair_features import PairFeatures
from pyg_deepwalk.links.tables import LinkTables
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.similarity import top_k

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: A query row and a candidate row for each node, whose dot product is a score, and a mask of the
#: nodes whose vector is not zeros, as it is where no metapath leads.
type Factors = tuple[np.ndarray, np.ndarray, np.ndarray]


class Searchable(Protocol):
    """An ``Embedder``."""

    def search(self) -> "Search": ...
    def vectors(self) -> np.ndarray: ...
    def query_ranking(self) -> Ranking: ...
    def check_whole(self) -> None: ...


class Search:
    """The prepared state of one model.

    Attributes:
        known: The edges of the graph, with any that link prediction held out.
    """

    def __init__(self, model: DeepWalk, held: Graph | None) -> None:
        self.known = graph = model.graph
        self.features, self.tables = PairFeatures(graph), LinkTables.of(model)
        self.structure, self.finder = self.features.structure, NodeFinder.of(graph)
        if held is not None:
            self.known = graph.with_edges(np.r_[graph.row, held.row], np.r_[graph.col, held.col])
        self._allowed: dict[bytes, Allowed] = {}
        self._factors: dict[str, Factors] = {}

    def types(self, kind: str) -> np.ndarray:
        """Returns a mask of the types of node that ``kind`` names: one, or all for ``any``."""
        names = self.finder.type_names
        if (name := str(kind).removesuffix(":")) not in (*names, ANY):
            option = 'types="prefix"' if self.finder.prefixes else "bipartite"
            remedy = f"Choose {' or '.join(names)}" if names else f"Read the graph with {option}"
            raise InputError(f"No node is of the kind {kind!r}. {remedy}, or leave it out.")
        return np.array([own == name or name not in names for own in names or [ANY]])

    def allowed(self, types: np.ndarray) -> Allowed:
        """Returns the nodes of some types that have an edge."""
        if (key := types.tobytes()) not in self._allowed:
            graph = self.structure
            self._allowed[key] = Allowed.of(types[graph.node_type] & graph.live, graph.share)
        return self._allowed[key]

    def factors(self, model: Searchable, score: str) -> Factors:
        """Returns the factors of any score but the mix. Those of the latest score are kept."""
        if (factors := self._factors.get(score)) is None:
            if score in ("cosine", "dot"):
                vectors = unit(model.vectors()) if score == "cosine" else model.vectors()
                rows = vectors, vectors
            else:
                popularity = self.structure.popularity if score == "link" else None
                vectors, rows = np.asarray(self.tables.inputs), self.tables.factors(popularity)
            factors = *rows, np.asarray(vectors.any(axis=1))
            self._factors = {score: factors}
        return factors

    def by_vectors(
        self, factors: Factors, queries: Queries, k: int, mask: np.ndarray, how: RecommendOptions
    ) -> tuple[np.ndarray, np.ndarray]:
        """Searches all nodes of ``mask``, for several single nodes or for one basket."""
        from scipy.sparse import csr_array

        query_rows, items, usable = factors
        shape, groups, mask = (queries.size, len(mask)), None, mask & usable
        barred = csr_array((np.ones(len(queries.rows), bool), queries.rows, queries.starts), shape)
        if not how.include_neighbors:
            barred = barred + barred @ self._edges
        if how.score in ("link", "context") and (component := self.structure.component).any():
            if queries.size == 1:
                mask = mask & np.isin(component, component[queries.rows])
            else:
                groups = component[queries.rows], component
        x = queries.mean(query_rows[queries.rows])
        rows, scores = top_k(x, items, k, metric="dot", exclude=barred, mask=mask, groups=groups)
        rows[~np.logical_or.reduceat(usable[queries.rows], queries.starts[:-1])] = -1
        return rows, scores

    @cached_property
    def _edges(self) -> "csr_array":
        return replace(self.known, weight=None).to_scipy().astype(bool)
