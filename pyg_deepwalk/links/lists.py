"""Ranks the candidates of short walks by their probabilities and by the vectors' scores."""

from typing import NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu.threads import in_shares, num_threads
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.links.list_walks import Allowed, Queries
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
# The number of features in _describe, and the positions of those that have fixed weights.
_NUM_FEATURES, _PRODUCT, _POPULARITY = 8, 2, 5


def best_lists(
    graph: Structure,
    tables: LinkTables,
    ranker: ListRanker | None,
    queries: Queries,
    k: int,
    allowed: Allowed,
    barred: Graph | None,
    alike: bool,
    budget: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns rows and scores as ``top_k`` does. A query's result depends on no other query.

    Args:
        graph: That of the model.
        tables: The model's.
        ranker: ``None`` stands for fixed weights.
        queries: Nodes or baskets.
        k: The length of each list.
        allowed: The nodes that may be found.
        barred: The graph whose edges must not be found.
        alike: Whether those nodes are two steps from the query, and never one or three.
        budget: The most edges of one step. With ``None``, all allowed nodes are ranked exactly.
    """
    total = len(allowed.popular)
    count = max(1, total if budget is None else min(total, max(CANDIDATES, 2 * k)))
    found = np.empty((queries.size, min(k, count)), np.int64)
    scores, size = np.empty(found.shape, np.float32), max(1, _PAIRS_AT_A_TIME // count)
    walks, (of_product, of_popularity) = graph.walks, _FIXED_ALIKE if alike else _FIXED
    plain = graph.unweighted if ranker and len(ranker.mean) > _NUM_FEATURES else None

    def rank(first: int, last: int) -> None:
        for start in range(first, last, size):
            part = queries.part(start, stop := min(start + size, last))
            rows, chances = walks(part, allowed, barred, count, 2 if alike else 3, budget)
            x = _describe(graph, tables, part, rows, chances)
            if ranker is None:
                score = np.log(chances.sum(axis=2) + _FLOOR * graph.share[rows])
                score += of_product * x[_PRODUCT] + of_popularity * x[_POPULARITY]
            else:
                x += [_unweighted(plain, part, rows, allowed, alike, budget)] if plain else []
                score = ranker(_stacked(x).reshape(rows.size, -1)).reshape(rows.shape)
            score = np.where(rows < 0, -np.inf, score).astype(np.float32)
            order = np.lexsort((rows, -score))[:, :k]
            found[start:stop] = np.take_along_axis(rows, order, axis=1)
            scores[start:stop] = np.take_along_axis(score, order, axis=1)

    in_shares(rank, queries.size, min(num_threads(), 1 + queries.size // size))
    return found, scores


class ListExamples(NamedTuple):
    """Queries and their candidates. A held-out one is worth what it adds to its list's recall."""

    given: list[np.ndarray]
    rows: np.ndarray
    chances: np.ndarray
    worth: np.ndarray
    more: list[np.ndarray]

    @classmethod
    def find(
        cls,
        graph: Structure,
        examples: list[tuple[np.ndarray, np.ndarray]],
        rng: np.random.Generator,
        alike: bool,
        budget: int,
    ) -> "ListExamples | None":
        """Finds the candidates, unless too few of the lists hold a node that they should find.

        Args:
            graph: The graph without the held-out edges.
            examples: The rows of each query, and the rows that it should find.
            rng: It draws the random nodes of each list.
            alike: As for :func:`best_lists`.
            budget: Likewise.
        """
        if len(examples) < _MIN_QUERIES:
            return None
        given, wanted = zip(*examples, strict=True)
        pool = Allowed.of(graph.partners[0][graph.node_type] & graph.live, graph.share)
        # With a filter or an exact search the ranker meets unlikely nodes, so it must know some.
        extra = rng.choice(pool.popular, (len(given), _RANDOM_NODES))
        queries, steps = Queries.of(given), 2 if alike else 3
        rows, chances = graph.walks(queries, pool, graph.graph, CANDIDATES, steps, budget, extra)
        rows[:, CANDIDATES:][(extra[:, :, None] == rows[:, None, :CANDIDATES]).any(axis=2)] = -1
        worth = np.stack([np.isin(*pair) / len(pair[1]) for pair in zip(rows, wanted, strict=True)])
        if len(useful := np.flatnonzero(worth.any(axis=1))) < _MIN_QUERIES:
            return None
        asking, rows, more = [given[i] for i in useful], rows[useful], []
        if graph.graph.weight is not None:
            more = [_unweighted(graph.unweighted, Queries.of(asking), rows, pool, alike, budget)]
        return cls(asking, rows, chances[useful], worth[useful], more)

    def features(self, graph: Structure, tables: LinkTables) -> np.ndarray:
        """Returns ``[num_lists, length, num_features]``, from a model of ``graph``."""
        size, parts = _PAIRS_AT_A_TIME // CANDIDATES, []
        for start in range(0, len(self.given), size):
            at = slice(start, start + size)
            queries = Queries.of(self.given[at])
            x = _describe(graph, tables, queries, self.rows[at], self.chances[at])
            parts.append(_stacked(x + [column[at] for column in self.more]))
        return np.concatenate(parts)


def _unweighted(
    graph: Structure,
    queries: Queries,
    rows: np.ndarray,
    allowed: Allowed,
    alike: bool,
    budget: int | None,
) -> np.ndarray:
    """The log of the probability that walks which ignore the weights end at the candidates."""
    chances = graph.walks(queries, allowed, None, 0, 2 if alike else 3, budget, rows)[1]
    return np.asarray(np.log(chances.sum(axis=2) + _FLOOR * graph.share[rows]))


def _describe(
    graph: Structure, tables: LinkTables, queries: Queries, rows: np.ndarray, chances: np.ndarray
) -> list[np.ndarray]:
    """Returns the features of each candidate. Saved weights follow their order.

    They are the probabilities after two and three steps, the vectors' product and cosine, the
    product with the query's neighbours, the popularity, and the degrees of candidate and query.
    For a weighted graph, the callers add :func:`_unweighted`.
    """
    inputs, contexts = (queries.mean(table[queries.rows]) for table in tables)
    around = queries.mean(tables.summed_inputs(graph.mean[queries.rows]))
    product, cosine, near = products = np.empty((3, *rows.shape), np.float32)
    for part in chunks(rows.shape[1]):
        u, v = (table[rows[:, part]] for table in tables)
        product[:, part] = (_dot(v, inputs[:, None]) + _dot(u, contexts[:, None])) / 2
        norms = np.sqrt(_dot(u, u) * _dot(inputs, inputs)[:, None])
        cosine[:, part] = _dot(u, inputs[:, None]) / np.where(norms > 0, norms, 1)
        near[:, part] = _dot(v, around[:, None])
    # No walk leaves its component, so the products across two of them mean nothing.
    own = np.arange(queries.size, dtype=np.int64) << 32
    members = graph.component[queries.rows] + np.repeat(own, np.diff(queries.starts))
    products *= np.isin(graph.component[rows] + own[:, None], members)
    share = graph.share[rows]
    return [
        *(np.log(chances[..., step] + _FLOOR * share) for step in (1, 2)),
        *products,
        np.log(share),
        np.log(np.maximum(graph.degree[rows], 1)),
        queries.mean(np.log(np.maximum(graph.degree[queries.rows], 1)))[:, None],
    ]


def _stacked(features: list[np.ndarray]) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*features), axis=-1, dtype=np.float32)


def _dot(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("...i,...i->...", x, y))
