"""Ranks the candidates of short walks by a mix of their probabilities and the vectors' scores."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu.threads import in_shares, num_threads
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.embeddings.links.blend import Blend
from pyg_deepwalk.embeddings.links.candidates import Allowed, Queries, ShortWalks
from pyg_deepwalk.embeddings.links.edges import chunks
from pyg_deepwalk.embeddings.links.own import LinkTables, Popularity
from pyg_deepwalk.embeddings.neighbours import both_ways, mean_operator

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: How many nodes are ranked for a query, unless that is fewer than twice the length of its list.
CANDIDATES = 200
# The weights of the vectors' product and of the log of popularity, beside the log of the walks'
# probability. The first pair is for edges, and the second for nodes that share neighbours.
_FIXED, _FIXED_ALIKE = (0.5, 0.25), (0.25, 0.0)
# So much of a node's share of all edges is added to a probability before its log is taken.
_FLOOR = 0.05
_MIN_QUERIES, _RANDOM_NODES = 100, 40
_PAIRS_AT_A_TIME = 2**13


class Features(NamedTuple):
    """What a fitted mix knows of each candidate. Saved models hold weights for these, in order."""

    two_steps: np.ndarray
    three_steps: np.ndarray
    product: np.ndarray
    cosine: np.ndarray
    product_with_neighbours: np.ndarray
    popularity: np.ndarray
    degree: np.ndarray
    query_degree: np.ndarray

    def stacked(self) -> np.ndarray:
        return np.stack(np.broadcast_arrays(*self), axis=-1, dtype=np.float32)


class Ranker:
    """Ranks nodes of one graph. It keeps what it derives from the graph, and none of the tables.

    Attributes:
        share: Each node's share of the weight of all edges, by those that enter it.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph, entering = graph, np.exp(Popularity.of(graph).entering)
        self.share = entering / entering.sum()

    def best(
        self,
        tables: LinkTables,
        mix: Blend | None,
        queries: Queries,
        k: int,
        allowed: Allowed,
        barred: Graph | None,
        *,
        alike: bool = False,
        exact: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns rows and scores as ``top_k`` does. A query's result depends on no other query.

        Args:
            tables: The model's.
            mix: What :meth:`fit` returned. ``None`` stands for a fixed mix.
            queries: Nodes or baskets.
            k: The length of each list.
            allowed: The nodes that may be found.
            barred: The graph whose edges must not be found.
            alike: Whether those nodes are two steps from the query, and never one or three.
            exact: Whether to follow all short walks, and to rank all allowed nodes.
        """
        total = len(allowed.popular)
        count = max(1, total if exact else min(total, max(CANDIDATES, 2 * k)))
        found = np.empty((queries.size, min(k, count)), np.int64)
        scores, size = np.empty(found.shape, np.float32), max(1, _PAIRS_AT_A_TIME // count)
        walks, (of_product, of_popularity) = self._walks, _FIXED_ALIKE if alike else _FIXED

        def rank(first: int, last: int) -> None:
            for start in range(first, last, size):
                part = queries.part(start, stop := min(start + size, last))
                rows, chances = walks(part, allowed, barred, count, 2 if alike else 3, exact)
                x = self._describe(tables, part, rows, chances)
                if mix is None:
                    score = self._log(chances.sum(axis=2), rows)
                    score += of_product * x.product + of_popularity * x.popularity
                else:
                    score = mix(x.stacked().reshape(rows.size, -1)).reshape(rows.shape)
                score = np.where(rows < 0, -np.inf, score).astype(np.float32)
                order = np.lexsort((rows, -score))[:, :k]
                found[start:stop] = np.take_along_axis(rows, order, axis=1)
                scores[start:stop] = np.take_along_axis(score, order, axis=1)

        in_shares(rank, queries.size, min(num_threads(), 1 + queries.size // size))
        return found, scores

    def fit(
        self,
        tables: LinkTables,
        given: list[np.ndarray],
        wanted: list[np.ndarray],
        allowed: np.ndarray,
        rng: np.random.Generator,
        *,
        alike: bool = False,
    ) -> Blend | None:
        """Learns to put held-out nodes first among the candidates, unless too few are among them.

        Args:
            tables: Of a model that was trained on this ranker's graph.
            given: The rows of each query.
            wanted: The rows that each should find.
            allowed: A mask of the nodes that may be found.
            rng: It draws the random nodes of each list.
            alike: As for :meth:`best`.
        """
        if len(given) < _MIN_QUERIES:
            return None
        pool, steps = Allowed.of(allowed & ~self.graph.isolated, self.share), 2 if alike else 3
        # With a filter or an exact search the mix also meets unlikely nodes, so it must know some.
        extra = rng.choice(pool.popular, (len(given), _RANDOM_NODES))
        queries = Queries.of(given)
        rows, chances = self._walks(queries, pool, self.graph, CANDIDATES, steps, extra=extra)
        rows[:, CANDIDATES:][(extra[:, :, None] == rows[:, None, :CANDIDATES]).any(axis=2)] = -1
        # A hit is worth what it adds to its list's recall.
        worth = np.stack([np.isin(*pair) / len(pair[1]) for pair in zip(rows, wanted, strict=True)])
        if len(useful := np.flatnonzero(worth.any(axis=1))) < _MIN_QUERIES:
            return None
        features = [
            self._describe(tables, Queries.of([given[i] for i in at]), rows[at], chances[at])
            for at in np.array_split(useful, 1 + len(useful) * CANDIDATES // _PAIRS_AT_A_TIME)
        ]
        x = np.concatenate([part.stacked() for part in features])
        return Blend.fit_lists(x, worth[useful], rows[useful] >= 0)

    @cached_property
    def component(self) -> np.ndarray:
        """The number of each node's connected component."""
        from scipy.sparse.csgraph import connected_components

        return np.asarray(connected_components(self._mean, directed=False)[1])

    def _describe(
        self, tables: LinkTables, queries: Queries, rows: np.ndarray, chances: np.ndarray
    ) -> Features:
        inputs, contexts = (queries.mean(table[queries.rows]) for table in tables)
        around = queries.mean(self._mean[queries.rows] @ tables.inputs)
        product, cosine, near = np.empty((3, *rows.shape), np.float32)
        for part in chunks(rows.shape[1]):
            u, v = (table[rows[:, part]] for table in tables)
            product[:, part] = (_dot(v, inputs[:, None]) + _dot(u, contexts[:, None])) / 2
            norms = np.sqrt(_dot(u, u) * _dot(inputs, inputs)[:, None])
            cosine[:, part] = _dot(u, inputs[:, None]) / np.where(norms > 0, norms, 1)
            near[:, part] = _dot(v, around[:, None])
        # No walk leaves its component, so the products across two of them mean nothing.
        members = self.component[queries.rows] + (queries.owner << 32)
        joined = np.isin(self.component[rows] + (np.arange(queries.size)[:, None] << 32), members)
        return Features(
            self._log(chances[..., 1], rows),
            self._log(chances[..., 2], rows),
            product * joined,
            cosine * joined,
            near * joined,
            np.log(self.share[rows]),
            self._log_degree[rows],
            queries.mean(self._log_degree[queries.rows])[:, None],
        )

    def _log(self, chance: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(chance + _FLOOR * self.share[rows]))

    @cached_property
    def _both_ways(self) -> Graph:
        return both_ways(self.graph)

    @cached_property
    def _walks(self) -> ShortWalks:
        return ShortWalks(self._both_ways)

    @cached_property
    def _mean(self) -> csr_array:
        return mean_operator(self._both_ways)

    @cached_property
    def _log_degree(self) -> np.ndarray:
        return np.log(np.maximum(self._both_ways.degree, 1))


def _dot(x: np.ndarray, y: np.ndarray) -> Any:
    return np.einsum("...i,...i->...", x, y)
