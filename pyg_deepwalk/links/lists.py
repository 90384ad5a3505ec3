"""Ranks the candidates of short walks by their probabilities and by the vectors' scores."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu.threads import in_shares, num_threads
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.links.list_walks import Allowed, Queries, ShortWalks
from pyg_deepwalk.links.models import ListRanker
from pyg_deepwalk.links.operators import chunks
from pyg_deepwalk.links.structure import Structure
from pyg_deepwalk.links.tables import LinkTables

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
    """What a ``ListRanker`` knows of each candidate. Saved weights follow this order."""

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


class ListFinder:
    """Finds the best nodes for queries on one graph, with the tables of a model of that graph."""

    def __init__(self, structure: Structure, tables: LinkTables) -> None:
        self._structure, self._tables = structure, tables

    def best(
        self,
        ranker: ListRanker | None,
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
            ranker: What :meth:`fit` returned. ``None`` stands for fixed weights.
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
                x = self._describe(part, rows, chances)
                if ranker is None:
                    score = self._log(chances.sum(axis=2), rows)
                    score += of_product * x.product + of_popularity * x.popularity
                else:
                    score = ranker(x.stacked().reshape(rows.size, -1)).reshape(rows.shape)
                score = np.where(rows < 0, -np.inf, score).astype(np.float32)
                order = np.lexsort((rows, -score))[:, :k]
                found[start:stop] = np.take_along_axis(rows, order, axis=1)
                scores[start:stop] = np.take_along_axis(score, order, axis=1)

        in_shares(rank, queries.size, min(num_threads(), 1 + queries.size // size))
        return found, scores

    def fit(
        self,
        given: list[np.ndarray],
        wanted: list[np.ndarray],
        allowed: np.ndarray,
        rng: np.random.Generator,
        *,
        alike: bool = False,
    ) -> ListRanker | None:
        """Learns to put held-out nodes first among the candidates, unless too few are among them.

        Args:
            given: The rows of each query.
            wanted: The rows that each should find.
            allowed: A mask of the nodes that may be found.
            rng: It draws the random nodes of each list.
            alike: As for :meth:`best`.
        """
        if len(given) < _MIN_QUERIES:
            return None
        graph, steps = self._structure.graph, 2 if alike else 3
        pool = Allowed.of(allowed & ~graph.isolated, self._structure.share)
        # With a filter or an exact search the ranker meets unlikely nodes, so it must know some.
        extra = rng.choice(pool.popular, (len(given), _RANDOM_NODES))
        queries = Queries.of(given)
        rows, chances = self._walks(queries, pool, graph, CANDIDATES, steps, extra=extra)
        rows[:, CANDIDATES:][(extra[:, :, None] == rows[:, None, :CANDIDATES]).any(axis=2)] = -1
        # A hit is worth what it adds to its list's recall.
        worth = np.stack([np.isin(*pair) / len(pair[1]) for pair in zip(rows, wanted, strict=True)])
        if len(useful := np.flatnonzero(worth.any(axis=1))) < _MIN_QUERIES:
            return None
        features = [
            self._describe(Queries.of([given[i] for i in at]), rows[at], chances[at])
            for at in np.array_split(useful, 1 + len(useful) * CANDIDATES // _PAIRS_AT_A_TIME)
        ]
        x = np.concatenate([part.stacked() for part in features])
        return ListRanker.fit(x, worth[useful], rows[useful] >= 0)

    def _describe(self, queries: Queries, rows: np.ndarray, chances: np.ndarray) -> Features:
        tables, graph = self._tables, self._structure
        inputs, contexts = (queries.mean(table[queries.rows]) for table in tables)
        around = queries.mean(graph.mean[queries.rows] @ tables.inputs)
        product, cosine, near = np.empty((3, *rows.shape), np.float32)
        for part in chunks(rows.shape[1]):
            u, v = (table[rows[:, part]] for table in tables)
            product[:, part] = (_dot(v, inputs[:, None]) + _dot(u, contexts[:, None])) / 2
            norms = np.sqrt(_dot(u, u) * _dot(inputs, inputs)[:, None])
            cosine[:, part] = _dot(u, inputs[:, None]) / np.where(norms > 0, norms, 1)
            near[:, part] = _dot(v, around[:, None])
        # No walk leaves its component, so the products across two of them mean nothing.
        own = np.arange(queries.size, dtype=np.int64) << 32
        members = graph.component[queries.rows] + np.repeat(own, np.diff(queries.starts))
        joined = np.isin(graph.component[rows] + own[:, None], members)
        return Features(
            self._log(chances[..., 1], rows),
            self._log(chances[..., 2], rows),
            product * joined,
            cosine * joined,
            near * joined,
            np.log(graph.share[rows]),
            np.log(np.maximum(graph.degree[rows], 1)),
            queries.mean(np.log(np.maximum(graph.degree[queries.rows], 1)))[:, None],
        )

    def _log(self, chance: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(chance + _FLOOR * self._structure.share[rows]))

    @cached_property
    def _walks(self) -> ShortWalks:
        return ShortWalks(self._structure.simple)


def _dot(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("...i,...i->...", x, y))
