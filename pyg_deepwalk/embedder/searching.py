"""All that recommendations derive from a model. It is kept until the model changes."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.embedder.state import ModelView
from pyg_deepwalk.embeddings.links.kinds import Kinds
from pyg_deepwalk.embeddings.sharpening import unit
from pyg_deepwalk.links.list_walks import Allowed, Queries
from pyg_deepwalk.links.structure import Structure
from pyg_deepwalk.links.tables import LinkTables
from pyg_deepwalk.similarity import top_k

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_searches: WeakKeyDictionary[Any, tuple[Any, "Search"]] = WeakKeyDictionary()


class Factors(NamedTuple):
    """A query row and a candidate row for each node, whose dot product is a score.

    ``usable`` is a mask of the nodes whose vector is not zeros, as it is where no metapath leads.
    """

    queries: np.ndarray
    candidates: np.ndarray
    usable: np.ndarray


class Search:
    """The prepared state of one model. Get it with :meth:`of`.

    Attributes:
        live: A mask of the nodes that have an edge.
        partners: As ``Kinds.partners`` returns it.
        known: The edges of the graph, with any that link prediction held out.
    """

    def __init__(self, model: ModelView) -> None:
        self.known = graph = model.model.graph
        self.finder, self.structure = NodeFinder(graph.ids), Structure(graph)
        self.kinds = Kinds(self.finder, model.reading.relations)
        self.tables = LinkTables.of(model.model)
        self.live, self.partners = ~graph.isolated, self.kinds.partners(graph)
        if (held := model.held_out) is not None:
            ends = np.r_[graph.row, held.row], np.r_[graph.col, held.col]
            self.known = Graph.from_edges(*ends, ids=graph.ids)
        self._allowed: dict[Hashable, Allowed] = {}
        self._factors: Factors | None = None
        self._recipe: tuple[Any, ...] = ()

    @classmethod
    def of(cls, model: ModelView) -> "Search":
        """Returns the model's search, which is made anew after any training."""
        module = model.model
        # torch counts the changes to a tensor, unless it was made in inference mode.
        tables = [(t.data_ptr(), t.is_inference() or t._version) for t in module.tables[:2]]
        graphs = module.graph, model.held_out, model.reading.relations
        state = graphs, module.seed, module.epochs_trained, tables
        if (kept := _searches.get(module)) is None or kept[0] != state:
            kept = _searches[module] = state, cls(model)
        return kept[1]

    def allowed(self, key: Hashable, mask: Callable[[], np.ndarray]) -> Allowed:
        """Returns the live nodes of a mask, which is made only once for each key."""
        if key not in self._allowed:
            self._allowed[key] = Allowed.of(mask() & self.live, self.structure.share)
        return self._allowed[key]

    def factors(self, model: ModelView, score: str) -> Factors:
        """Returns the factors of any score but the mix. Those of the latest score are kept."""
        if self._factors is None or self._recipe != (score, model.sharpening, model.features):
            if score in ("cosine", "dot"):
                vectors = unit(model.vectors()) if score == "cosine" else model.vectors()
                rows = vectors, vectors
            else:
                popularity = self.structure.popularity if score == "link" else None
                vectors, rows = self.tables.inputs, self.tables.factors(popularity)
            self._factors = Factors(*rows, np.asarray(vectors.any(axis=1)))
            self._recipe = score, model.sharpening, model.features
        return self._factors

    def by_vectors(
        self,
        factors: Factors,
        queries: Queries,
        k: int,
        mask: np.ndarray,
        *,
        neighbors: bool,
        within_components: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Searches all nodes of ``mask``, for several single nodes or for one basket."""
        from scipy.sparse import csr_array

        shape, groups, mask = (queries.size, len(mask)), None, mask & factors.usable
        barred = csr_array((np.ones(len(queries.rows), bool), queries.rows, queries.starts), shape)
        if not neighbors:
            barred = barred + barred @ self._edges
        if within_components and (component := self.structure.component).any():
            if queries.size == 1:
                mask = mask & np.isin(component, component[queries.rows])
            else:
                groups = component[queries.rows], component
        vectors = queries.mean(factors.queries[queries.rows])
        rows, scores = top_k(
            vectors, factors.candidates, k, metric="dot", exclude=barred, mask=mask, groups=groups
        )
        rows[~np.logical_or.reduceat(factors.usable[queries.rows], queries.starts[:-1])] = -1
        return rows, scores

    @cached_property
    def _edges(self) -> "csr_array":
        return replace(self.known, weight=None).to_scipy().astype(bool)
