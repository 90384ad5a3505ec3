"""Lists of products that need no training. All use the weights that the model is trained on."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from pyg_deepwalk.embeddings.links.candidates import Allowed, Queries, ShortWalks
from pyg_deepwalk.evaluation.recommendations.splits import LogSplit

#: Takes customers, k, and whether their earlier purchases may be listed. Returns the columns of
#: products ``[customers, k]``, best first and padded with -1.
Ranker: TypeAlias = Callable[[np.ndarray, int, bool], np.ndarray]
BUY_AGAIN = "Buy again"
# The number of scores that are held at a time.
_TILE = 2**21


def baselines(split: LogSplit) -> dict[str, Ranker]:
    """Returns each baseline by name. None lists a product whose score is 0."""
    past = split.past
    rankers: dict[str, Ranker] = {"Popularity": partial(_popular, past, past.sum(axis=0))}
    if split.recent is not None:
        rankers["Recent popularity"] = partial(_popular, past, split.recent)
    rankers[BUY_AGAIN] = partial(_best, past, lambda rows: past[rows].toarray())
    rankers["Item cosine"] = partial(_best, past, _item_cosine(past))
    return rankers | {"Short walks": _short_walks(split)}


def _popular(
    past: csr_array, sales: np.ndarray, rows: np.ndarray, k: int, repeats: bool
) -> np.ndarray:
    """No list reaches further down the best sellers than k and a customer's own purchases."""
    own = past[rows]
    top = np.argsort(-sales, kind="stable")[: k + np.diff(own.indptr).max()]
    everyone = np.arange(len(rows))
    lists = _best(
        own[:, top], lambda part: np.tile(sales[top], (len(part), 1)), everyone, k, repeats
    )
    return np.where(lists < 0, -1, top[lists])


def _item_cosine(past: csr_array) -> Callable[[np.ndarray], np.ndarray]:
    """Adds up a product's cosines with the customer's purchases, each times its weight."""
    lengths = np.sqrt(past.astype(np.float64).power(2).sum(axis=0))
    unit = past.multiply(1 / np.where(lengths > 0, lengths, 1)).T.tocsr().astype(np.float32)
    # In this order of the products, no matrix of all the cosines is ever made.
    return lambda rows: (unit @ (past[rows] @ unit).T.toarray(order="C")).T


def _short_walks(split: LogSplit) -> Ranker:
    """Ranks by the probability that a walk from the customer is at a product in 1 or 3 steps."""
    graph, first = split.train.graph, split.past.shape[0]
    walks = ShortWalks(graph)
    products = Allowed.of(np.arange(graph.num_nodes) >= first, graph.strength)

    def rank(rows: np.ndarray, k: int, repeats: bool) -> np.ndarray:
        barred = None if repeats else graph
        found, chances = walks(Queries.each(rows), products, barred, k, exact=True)
        scores = chances.sum(axis=2)
        order = np.lexsort((found, -scores))
        return np.take_along_axis(np.where(scores > 0, found - first, -1), order, axis=1)

    return rank


def _best(
    past: csr_array,
    score: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray,
    k: int,
    repeats: bool,
) -> np.ndarray:
    """Ranks by a function from customers to all their scores. Ties go to the earlier column."""
    lists, size = np.full((len(rows), k), -1), max(1, _TILE // max(past.shape))
    last = min(k, past.shape[1])
    for start in range(0, len(rows), size):
        part = rows[start : start + size]
        scores = np.ascontiguousarray(score(part))
        if not repeats:
            scores[past[part].nonzero()] = 0
        least = np.partition(scores, -last, axis=1)[:, -last, None]
        least = np.maximum(least, np.finfo(scores.dtype).smallest_subnormal)
        row, column = np.divmod(np.flatnonzero(scores >= least), scores.shape[1])
        column = column[np.lexsort((-scores[row, column], row))]
        rank = np.arange(len(row)) - np.searchsorted(row, row)
        lists[start + row[rank < k], rank[rank < k]] = column[rank < k]
    return lists
