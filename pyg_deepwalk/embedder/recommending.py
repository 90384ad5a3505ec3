"""The best matches for a node, a basket, or all nodes."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.messages import quote, some
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import NodeIds
from pyg_deepwalk.embedder.options import RecommendOptions
from pyg_deepwalk.embedder.state import ModelSource, ModelState
from pyg_deepwalk.embeddings.links.own import LinkTables, Popularity
from pyg_deepwalk.embeddings.sharpening import unit
from pyg_deepwalk.readers import ReadOptions, read_names
from pyg_deepwalk.readers.source import is_dataset, load_source
from pyg_deepwalk.similarity import top_k

# Of the results for all nodes, only so many are held at a time.
_BLOCK_RESULTS = 2**15


class Recommendation(NamedTuple):
    """One match. Its name is its id as text, unless names were given."""

    id: Hashable
    name: str
    score: float


@takes_options(RecommendOptions)
class Recommender:
    """Answers many queries on one model. A node with no edge finds nothing and is never found.

    Args:
        model: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or the path of a saved model or
            of a checkpoint.
        **options: Those of ``RecommendOptions``.

    Attributes:
        ids: The model's ids.
        names: A display name for each.

    Example:
        >>> from pyg_deepwalk import Embedder, Recommender
        >>> recommender = Recommender(Embedder.of("copurchase", seed=0).fit())
        >>> [len(matches) for matches in recommender.for_each(["sku-0001", "sku-0002"], k=3)]
        [3, 3]
    """

    def __init__(self, model: ModelSource, **options: Any) -> None:
        (how,), model = split_options(options, RecommendOptions), ModelState.open(model)
        model.check_whole()
        graph = model.model.graph
        self.ids, self._finder = graph.ids, NodeFinder(graph.ids)
        self.names = _display_names(graph.ids, how)
        self._live = ~graph.isolated
        self._allowed = self._live & self._of_kind(how.kind)
        self._queries, self._candidates = _factors(model, how.score)
        edges = graph.to_scipy().astype(bool)
        # No walk leaves its component, so the products across two of them mean nothing.
        self._component = np.zeros(graph.num_nodes, np.int32)
        if how.score in ("link", "context"):
            self._component = connected_components(edges, directed=False)[1]
        self._barred = eye_array(graph.num_nodes, dtype=bool, format="csr")
        if not how.include_neighbors:
            self._barred = self._barred + edges
            if model.held_out is not None:
                self._barred = self._barred + model.held_out.to_scipy().astype(bool)

    def __call__(self, nodes: Hashable | NodeIds, k: int = 10) -> list[Recommendation]:
        """Finds the best matches for a node or a basket.

        Args:
            nodes: An id, or a list or set of them: a basket, whose members' scores are averaged.
            k: The number of matches.

        Returns:
            Up to ``k`` matches, best first, with ties in row order.
        """
        given: Any = nodes.tolist() if hasattr(nodes, "tolist") else nodes
        single = isinstance(given, Hashable) and not isinstance(given, frozenset | range)
        nodes = [given] if single else list(given)
        if not nodes:
            raise InputError("The basket is empty. Name at least one node.")
        rows, k = self._rows(nodes), check_int("k", k)
        rows = np.unique(rows[self._live[rows]])
        if not len(rows):
            return []
        query = self._queries[rows].mean(axis=0, keepdims=True)
        near = np.isin(self._component, self._component[rows])
        barred = csr_array(self._barred[rows].sum(axis=0)[None])
        return next(self._search(query, k, exclude=barred, mask=self._allowed & near))

    def for_each(self, nodes: Iterable[Hashable], k: int = 10) -> Iterator[list[Recommendation]]:
        """Finds each node's own matches, much faster than one call for each.

        Args:
            nodes: The ids.
            k: The number of matches for each.

        Returns:
            An iterator over the lists of matches, in the order of ``nodes``.
        """
        return self._in_blocks(self._rows(list(nodes)), check_int("k", k))

    def for_all(
        self, k: int = 10, kind: str | None = None
    ) -> Iterator[tuple[Hashable, list[Recommendation]]]:
        """Finds the matches of all nodes, in bounded memory.

        Args:
            k: The number of matches for each node.
            kind: The one kind of node to recommend for, such as ``user``.

        Returns:
            An iterator over each node's id and its matches, in row order.
        """
        mask = self._of_kind(kind)
        lists = self._in_blocks(np.flatnonzero(mask), check_int("k", k))
        return zip(compress(self.ids, mask), lists, strict=True)

    def _rows(self, nodes: list[Any]) -> np.ndarray:
        rows = self._finder.match_each(nodes)
        if (rows < 0).any():
            raise InputError(
                f"The model has no node {quote(nodes[rows.argmin()])}. Its ids are like "
                f"{some(self.ids)}. To add a node, call update and save the new model."
            )
        return rows

    def _in_blocks(self, rows: np.ndarray, k: int) -> Iterator[list[Recommendation]]:
        size = max(1, _BLOCK_RESULTS // k)
        for start in range(0, len(rows), size):
            block = rows[start : start + size]
            groups = (self._component[block], self._component) if self._component.any() else None
            limits = {"exclude": self._barred[block], "mask": self._allowed, "groups": groups}
            lists = self._search(self._queries[block], k, **limits)
            for live, matches in zip(self._live[block], lists, strict=True):
                yield matches if live else []

    def _search(self, queries: np.ndarray, k: int, **limits: Any) -> Iterator[list[Recommendation]]:
        best = top_k(queries, self._candidates, k, metric="dot", **limits)
        for rows, scores in zip(*(part.tolist() for part in best), strict=True):
            pairs = zip(rows, scores, strict=True)
            yield [Recommendation(self.ids[r], self.names[r], s) for r, s in pairs if r >= 0]

    def _of_kind(self, kind: str | None) -> np.ndarray:
        if kind is None:
            return np.ones(len(self.ids), bool)
        prefix = f"{str(kind).removesuffix(':')}:"
        mask = np.array([isinstance(node, str) and node.startswith(prefix) for node in self.ids])
        if not mask.any():
            kinds = " or ".join(known[:-1] for known in self._finder.prefixes)
            remedy = f"Choose {kinds}." if kinds else "Read the graph with bipartite, or drop it."
            raise InputError(f"No node is of the kind {kind!r}. {remedy}")
        return mask


def _factors(model: ModelState, score: str) -> tuple[np.ndarray, np.ndarray]:
    """Returns a query and a candidate row for each node, whose dot product is the score."""
    if score in ("cosine", "dot"):
        vectors = unit(model.vectors()) if score == "cosine" else model.vectors()
        return vectors, vectors
    popularity = Popularity.of(model.model.graph) if score == "link" else None
    return LinkTables.of(model.model).factors(popularity)


def _display_names(ids: Sequence[Hashable], how: RecommendOptions) -> list[str]:
    if (names := how.names) is None:
        if how.name_column is not None:
            raise InputError("name_column describes a table. Give that table as names.")
        return list(map(str, ids))
    if is_dataset(names):
        data = load_source(names, ReadOptions(root=how.root))
        if data.names is None:
            raise InputError(f"{names} has no display names. Leave out names.")
        names = dict(zip(data.graph.ids, data.names, strict=True))
    return read_names(names, ids, column=how.name_column, encoding=how.encoding)
