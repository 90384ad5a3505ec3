"""Lists of products that need no training. All use the weights that the model is trained on."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from pyg_deepwalk.evaluation.recommendations.splits import LogSplit
from pyg_deepwalk.links.list_walks import Allowed, Queries, ShortWalks

#: Takes customers, k, and whether their earlier purchases may be listed. Returns the columns of
#: products ``[customers, k]``, best first and padded with -1.
Ranker: TypeAlias = Callable[[np.ndarray, int, bool], np.ndarray]
BUY_AGAIN = "Buy again"
# The most scores that are held at a time.
_TILE = 2**23


def baselines(split: LogSplit) -> dict[str, Ranker]:
    """Returns each baseline by name. None lists a product whose score is 0."""
    past = split.past
    rankers: dict[str, Ranker] = {"Popularity": partial(_popular, past, past.sum(axis=0))}
    if split.recent is not None:
        rankers["Recent popularity"] = partial(_popular, past, split.recent)
    rankers[BUY_AGAIN] = partial(_best, past, lambda rows: past[rows])
    rankers["Item cosine"] = partial(_best, past, _item_cosine(past))
    return rankers | {"Short walks": _short_walks(split)}


def _popular(
    past: csr_array, sales: np.ndarray, rows: np.ndarray, k: int, repeats: bool
) -> np.ndarray:
    """No list reaches further down the best sellers than k and a customer's own purchases."""
    own = past[rows]
    top = np.argsort(-sales, kind="stable")[: k + np.diff(own.indptr).max()]
    everyone = np.arange(len(rows))
    scores = csr_array(sales[None, top])
    lists = _best(own[:, top], lambda part: scores[np.zeros_like(part)], everyone, k, repeats)
    return np.where(lists < 0, -1, top[lists])


def _item_cosine(past: csr_array) -> Callable[[np.ndarray], csr_array]:
    """Adds up a product's cosines with the customer's purchases, each times its weight."""
    lengths = np.sqrt(past.astype(np.float64).power(2).sum(axis=0))
    unit = past.multiply(1 / np.where(lengths > 0, lengths, 1)).T.tocsr().astype(np.float32)
    by_customer = unit.T.tocsr()
    # In this order of the products, no matrix of all the cosines is ever made.
    return lambda rows: past[rows] @ unit @ by_customer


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
    score: Callable[[np.ndarray], csr_array],
    rows: np.ndarray,
    k: int,
    repeats: bool,
) -> np.ndarray:
    """Ranks by a function from customers to all their scores. Ties go to the earlier column."""
    lists, size = np.full((len(rows), k), -1), max(1, _TILE // max(past.shape))
    unlisted = np.zeros(past.shape[1], bool)
    for start in range(0, len(rows), size):
        part = rows[start : start + size]
        scores = score(part)
        for i, row in enumerate(part):
            own = past.indices[:0] if repeats else past.indices[slice(*past.indptr[row : row + 2])]
            entries = slice(*scores.indptr[i : i + 2])
            columns, values = scores.indices[entries], scores.data[entries]
            if len(values) > (enough := k + len(own)):
                high = values >= np.partition(values, -enough)[-enough]
                columns, values = columns[high], values[high]
            unlisted[own] = True
            ranked = np.lexsort((columns, -values))
            best = columns[ranked[(values[ranked] > 0) & ~unlisted[columns[ranked]]][:k]]
            lists[start + i, : len(best)], unlisted[own] = best, False
    return lists
