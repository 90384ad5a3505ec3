"""All that recommendations derive from a model. It is kept until the model changes."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.embedder.state import ModelState
from pyg_deepwalk.embeddings.links.candidates import Allowed, Queries
from pyg_deepwalk.embeddings.links.kinds import Kinds
from pyg_deepwalk.embeddings.links.own import LinkTables, Popularity
from pyg_deepwalk.embeddings.links.ranking import Ranker
from pyg_deepwalk.embeddings.sharpening import unit
from pyg_deepwalk.similarity import top_k

_searches: WeakKeyDictionary[Any, tuple[Any, "Search"]] = WeakKeyDictionary()


class Search:
    """The prepared state of one model. Get it with :meth:`of`.

    Attributes:
        live: A mask of the nodes that have an edge.
        partners: As ``Kinds.partners`` returns it.
        known: The edges of the graph, with any that link prediction held out.
    """

    def __init__(self, model: ModelState) -> None:
        self.known = graph = model.model.graph
        self.finder, self.ranker = NodeFinder(graph.ids), Ranker(graph)
        self.kinds, self.tables = Kinds(self.finder), LinkTables.of(model.model)
        self.live, self.partners = ~graph.isolated, self.kinds.partners(graph)
        if (held := model.held_out) is not None:
            ends = np.r_[graph.row, held.row], np.r_[graph.col, held.col]
            self.known = Graph.from_edges(*ends, ids=graph.ids)
        self._allowed: dict[Hashable, Allowed] = {}
        self._factors: tuple[Any, Any] = None, None

    @classmethod
    def of(cls, model: ModelState) -> "Search":
        """Returns the model's search, which is made anew after any training."""
        module = model.model
        # torch counts the changes to a tensor, unless it was made in inference mode.
        tables = [(t.data_ptr(), t.is_inference() or t._version) for t in module.tables[:2]]
        state = module.graph, model.held_out, module.seed, module.epochs_trained, tables
        if (kept := _searches.get(module)) is None or kept[0] != state:
            kept = _searches[module] = state, cls(model)
        return kept[1]

    def allowed(self, key: Hashable, mask: Callable[[], np.ndarray]) -> Allowed:
        """Returns the live nodes of a mask, which is made only once for each key."""
        if key not in self._allowed:
            self._allowed[key] = Allowed.of(mask() & self.live, self.ranker.share)
        return self._allowed[key]

    def factors(self, model: ModelState, score: str) -> tuple[np.ndarray, np.ndarray]:
        """Returns a query and a candidate row for each node, whose dot product is the score."""
        recipe, factors = self._factors
        if recipe != (wanted := (score, model.sharpening, model.features)):
            if score in ("cosine", "dot"):
                factors = (unit(model.vectors()) if score == "cosine" else model.vectors(),) * 2
            else:
                graph = self.ranker.graph
                factors = self.tables.factors(Popularity.of(graph) if score == "link" else None)
            self._factors = wanted, factors
        return factors[0], factors[1]

    def by_vectors(
        self,
        factors: tuple[np.ndarray, np.ndarray],
        queries: Queries,
        k: int,
        mask: np.ndarray,
        *,
        neighbors: bool,
        within_components: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Searches all nodes of ``mask``, for several single nodes or for one basket."""
        shape, groups = (queries.size, len(mask)), None
        barred = csr_array((np.ones(len(queries.rows), bool), queries.rows, queries.starts), shape)
        if not neighbors:
            barred = barred + barred @ self._edges
        if within_components and (component := self.ranker.component).any():
            if queries.size == 1:
                mask = mask & np.isin(component, component[queries.rows])
            else:
                groups = component[queries.rows], component
        vectors = queries.mean(factors[0][queries.rows])
        return top_k(vectors, factors[1], k, metric="dot", exclude=barred, mask=mask, groups=groups)

    @cached_property
    def _edges(self) -> csr_array:
        return replace(self.known, weight=None).to_scipy().astype(bool)
