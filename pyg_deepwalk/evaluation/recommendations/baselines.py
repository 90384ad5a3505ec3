"""Lists of products that need no training. All use the weights that the model is trained on."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from pyg_deepwalk.evaluation.recommendations.splits import LogSplit
from pyg_deepwalk.links.list_walks import Allowed, ShortWalks

#: Takes customers, k, and whether their earlier purchases may be listed. Returns the columns of
#: products ``[customers, k]``, best first and padded with -1.
Ranker: TypeAlias = Callable[[np.ndarray, int, bool], np.ndarray]
Scorer: TypeAlias = Callable[[np.ndarray], csr_array]
BUY_AGAIN = "Buy again"
# The most scores that are held at a time.
_TILE = 2**23


def baselines(split: LogSplit) -> dict[str, Ranker]:
    """Returns each baseline by name. None lists a product whose score is 0."""
    past = split.past
    rankers: dict[str, Ranker] = {"Popularity": partial(_popular, past, past.sum(axis=0))}
    if split.recent is not None:
        rankers["Recent popularity"] = partial(_popular, past, split.recent)
    rankers[BUY_AGAIN] = partial(_best, past, past.__getitem__)
    rankers["Item cosine"] = partial(_best, past, _item_cosine(past))
    return rankers | {"Short walks": _short_walks(split)}


def without_own(
    past: csr_array, rows: np.ndarray, ranked: Iterable[np.ndarray], k: int, repeats: bool
) -> np.ndarray:
    """Returns the first ``k`` columns of each customer's ranking that its list may hold."""
    lists = np.full((len(rows), k), -1)
    for line, row, columns in zip(lists, rows, ranked, strict=True):
        own = past.indices[:0] if repeats else past.indices[slice(*past.indptr[row : row + 2])]
        best = (head := columns[: k + len(own)])[~np.isin(head, own, kind="sort")][:k]
        line[: len(best)] = best
    return lists


def _popular(
    past: csr_array, sales: np.ndarray, rows: np.ndarray, k: int, repeats: bool
) -> np.ndarray:
    best = np.argsort(-sales, kind="stable")[: np.count_nonzero(sales)]
    return without_own(past, rows, [best] * len(rows), k, repeats)


def _item_cosine(past: csr_array) -> Scorer:
    """Adds up a product's cosines with the customer's purchases, each times its weight."""
    lengths = np.sqrt(past.astype(np.float64).power(2).sum(axis=0))
    unit = past.multiply(1 / np.where(lengths > 0, lengths, 1)).T.tocsr().astype(np.float32)
    by_customer = unit.T.tocsr()
    # In this order of the products, no matrix of all the cosines is ever made.
    return lambda rows: past[rows] @ unit @ by_customer


def _short_walks(split: LogSplit) -> Ranker:
    """Ranks by the probability that a walk from the customer is at a product in 1 or 3 steps."""
    graph = split.train.graph
    walks, products = ShortWalks(graph), Allowed.of(graph.node_type == 1, graph.strength)
    return lambda rows, k, repeats: split.column[
        walks.likeliest(split.customers[rows], products, None if repeats else graph, k)
    ]


def _best(past: csr_array, score: Scorer, rows: np.ndarray, k: int, repeats: bool) -> np.ndarray:
    """Ranks by a function from customers to all their scores. Ties go to the earlier column."""

    def ranked() -> Iterator[np.ndarray]:
        for part in np.array_split(rows, 1 + len(rows) * max(past.shape) // _TILE):
            scores = score(part)
            for i, enough in enumerate(k + past.indptr[part + 1] - past.indptr[part]):
                entries = slice(*scores.indptr[i : i + 2])
                columns, values = scores.indices[entries], scores.data[entries]
                least = np.partition(values, -enough)[-enough] if len(values) > enough else 0
                high = (values >= least) & (values > 0)
                yield columns[high][np.lexsort((columns[high], -values[high]))]

    return without_own(past, rows, ranked(), k, repeats)
