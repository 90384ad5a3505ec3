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
#: The rows of a query, and the rows that it should find.
type Task = tuple[np.ndarray, np.ndarray]


class ListExamples(NamedTuple):
    """Queries and their candidates. A held-out one is worth what it adds to its list's recall."""

    given: list[np.ndarray]
    rows: np.ndarray
    chances: np.ndarray
    worth: np.ndarray
    more: list[np.ndarray]

    def features(self, graph: Structure, tables: LinkTables) -> np.ndarray:
        """Returns ``[num_lists, length, num_features]``, from a model of ``graph``."""
        size, parts = _PAIRS_AT_A_TIME // CANDIDATES, []
        for start in range(0, len(self.given), size):
            at = slice(start, start + size)
            queries = Queries.of(self.given[at])
            x = _describe(graph, tables, queries, self.rows[at], self.chances[at])
            parts.append(_stacked(x + [column[at] for column in self.more]))
        return np.concatenate(parts)


class Lister(NamedTuple):
    """Finds the candidates of lists, in the same way for a query and for a ranker's examples.

    Attributes:
        graph: The graph that is walked.
        allowed: The nodes that may be found.
        barred: The graph whose edges must not be found.
        alike: Whether those nodes are two steps from the query, and never one or three.
        budget: The most edges of one step. With ``None``, all allowed nodes are ranked exactly.
    """

    graph: Structure
    allowed: Allowed
    barred: Graph | None
    alike: bool
    budget: int | None

    def best(
        self, queries: Queries, k: int, tables: LinkTables, ranker: ListRanker | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns rows and scores as ``top_k`` does. A query's result depends on no other query.

        Without a ``ranker``, the features get fixed weights.
        """
        graph, total = self.graph, len(self.allowed.popular)
        count = max(1, total if self.budget is None else min(total, max(CANDIDATES, 2 * k)))
        found = np.empty((queries.size, min(k, count)), np.int64)
        scores, size = np.empty(found.shape, np.float32), max(1, _PAIRS_AT_A_TIME // count)
        walks, (of_product, of_popularity) = graph.walks, _FIXED_ALIKE if self.alike else _FIXED
        plain = graph.unweighted if ranker and len(ranker.mean) > _NUM_FEATURES else None

        def rank(first: int, last: int) -> None:
            for start in range(first, last, size):
                part = queries.part(start, stop := min(start + size, last))
                rows, chances = walks(part, self.allowed, self.barred, count, *self._limits)
                x = _describe(graph, tables, part, rows, chances)
                if ranker is None:
                    score = np.log(chances.sum(axis=2) + _FLOOR * graph.share[rows])
                    score += of_product * x[_PRODUCT] + of_popularity * x[_POPULARITY]
                else:
                    x += [self._reach(plain, part, rows)] if plain else []
                    score = ranker(_stacked(x).reshape(rows.size, -1)).reshape(rows.shape)
                score = np.where(rows < 0, -np.inf, score).astype(np.float32)
                order = np.lexsort((rows, -score))[:, :k]
                found[start:stop] = np.take_along_axis(rows, order, axis=1)
                scores[start:stop] = np.take_along_axis(score, order, axis=1)

        in_shares(rank, queries.size, min(num_threads(), 1 + queries.size // size))
        return found, scores

    def examples(self, tasks: list[Task], rng: np.random.Generator) -> ListExamples | None:
        """Finds the candidates, unless too few of the lists hold a node that they should find."""
        if len(tasks) < _MIN_QUERIES:
            return None
        graph, (given, wanted) = self.graph, zip(*tasks, strict=True)
        # With a filter or an exact search the ranker meets unlikely nodes, so it must know some.
        extra = rng.choice(self.allowed.popular, (len(given), _RANDOM_NODES))
        search = Queries.of(given), self.allowed, self.barred
        rows, chances = graph.walks(*search, CANDIDATES, *self._limits, extra)
        rows[:, CANDIDATES:][(extra[:, :, None] == rows[:, None, :CANDIDATES]).any(axis=2)] = -1
        worth = np.stack([np.isin(*pair) / len(pair[1]) for pair in zip(rows, wanted, strict=True)])
        if len(useful := np.flatnonzero(worth.any(axis=1))) < _MIN_QUERIES:
            return None
        asking, rows, more = [given[i] for i in useful], rows[useful], []
        if graph.graph.weight is not None:
            more = [self._reach(graph.unweighted, Queries.of(asking), rows)]
        return ListExamples(asking, rows, chances[useful], worth[useful], more)

    @property
    def _limits(self) -> tuple[int, int | None]:
        return 2 if self.alike else 3, self.budget

    def _reach(self, graph: Structure, queries: Queries, rows: np.ndarray) -> np.ndarray:
        """The log of the probability that walks on ``graph`` end at the candidates."""
        chances = graph.walks(queries, self.allowed, None, 0, *self._limits, rows)[1]
        return np.asarray(np.log(chances.sum(axis=2) + _FLOOR * graph.share[rows]))


def _describe(
    graph: Structure, tables: LinkTables, queries: Queries, rows: np.ndarray, chances: np.ndarray
) -> list[np.ndarray]:
    """Returns the features of each candidate. Saved weights follow their order.

    They are the probabilities after two and three steps, the vectors' product and cosine, the
    product with the query's neighbours, the popularity, and the degrees of candidate and query.
    For a weighted graph, the callers add the probability of walks that ignore the weights.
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
