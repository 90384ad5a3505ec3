"""The lists that a model is compared with. All baselines use the weights that it is trained on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.types import to_list
from pyg_deepwalk.evaluation.recommendations.splits import LogSplit
from pyg_deepwalk.links.options import PairReading
from pyg_deepwalk.links.scoring import find_pairs

#: Takes customers, k, and whether their earlier purchases may be listed. Returns the columns of
#: products ``[customers, k]``, best first and padded with -1.
type Ranker = Callable[[np.ndarray, int, bool], np.ndarray]
type Scorer = Callable[[np.ndarray], csr_array]
BUY_AGAIN = "Buy again"
# The most scores that are held at a time.
_TILE = 2**23
# A matrix of product pairs saves much time, and is kept if it has at most so many entries.
_MAX_PAIRS = 2**27
#: EASE inverts a dense matrix of all product pairs.
MAX_EASE_PRODUCTS = 8000
# Times the mean of that matrix's diagonal. It was chosen on validation data of the retail log.
_EASE_PENALTY = 5


def baselines(split: LogSplit) -> dict[str, Ranker]:
    """Returns each baseline by name. None lists a product whose score is 0."""
    past = split.past
    rankers: dict[str, Ranker] = {"Popularity": partial(_popular, past, past.sum(axis=0))}
    if split.recent is not None:
        rankers["Recent popularity"] = partial(_popular, past, split.recent)
    rankers[BUY_AGAIN] = partial(_best, past, past.__getitem__)
    lengths = np.sqrt(past.astype(np.float64).power(2).sum(axis=0))
    unit = _divided(past.T.tocsr(), lengths)
    rankers["Item cosine"] = partial(_best, past, _item_based(past, unit, unit.T.tocsr()))
    out, back = _divided(past, past.sum(axis=1)), _divided(past.T.tocsr(), past.sum(axis=0))
    three_steps = _item_based(out, back, out)
    rankers["Short walks"] = partial(_best, past, lambda rows: out[rows] + three_steps(rows))
    if past.shape[1] <= MAX_EASE_PRODUCTS:
        rankers["EASE"] = partial(_best, past, _ease(past))
    return rankers


def given_lists(split: LogSplit, lists: object) -> Ranker:
    """Reads a user's lists. A product that training has not seen keeps its place, as a miss."""
    if isinstance(lists, Mapping):
        lists = [(customer, item) for customer, items in lists.items() for item in to_list(items)]
    graph, how = split.train.graph, PairReading(unknown="nan", encoding=split.train.encoding)
    pairs = find_pairs(NodeFinder.of(graph), lists, split.train.schema, how)
    types = np.asarray(graph.node_type)[pairs.rows[:, pairs.known]]
    if not types.size or (types != [[0], [1]]).any():
        raise InputError("lists must pair the log's customers, in the first place, with products.")
    ranked: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for customer, product, place in zip(*split.column[pairs.rows], pairs.places[1], strict=True):
        ranked[customer][place] = product  # A product that is listed again counts once.
    return lambda rows, k, repeats: without_own(
        split.past, rows, (np.fromiter(ranked[row].values(), int) for row in rows), k, repeats
    )


def without_own(
    past: csr_array, rows: np.ndarray, ranked: Iterable[np.ndarray], k: int, repeats: bool
) -> np.ndarray:
    """Returns the first ``k`` columns of each customer's ranking that its list may hold."""
    lists = np.full((len(rows), k), -1)
    for line, row, columns in zip(lists, rows, ranked, strict=True):
        own = past.indices[:0] if repeats else past.indices[slice(*past.indptr[row : row + 2])]
        best = (head := columns[: k + len(own)])[~np.isin(head, own, kind="table")][:k]
        line[: len(best)] = best
    return lists


def _popular(
    past: csr_array, sales: np.ndarray, rows: np.ndarray, k: int, repeats: bool
) -> np.ndarray:
    best = np.argsort(-sales, kind="stable")[: np.count_nonzero(sales)]
    return without_own(past, rows, [best] * len(rows), k, repeats)


def _divided(matrix: csr_array, totals: np.ndarray) -> csr_array:
    return matrix.multiply(1 / np.where(totals > 0, totals, 1)[:, None]).tocsr().astype(np.float32)


def _item_based(start: csr_array, back: csr_array, out: csr_array) -> Scorer:
    """Returns rows of ``start @ back @ out``, through products, customers and products again."""
    if min(out.shape[1] ** 2, np.square(np.diff(out.indptr), dtype=float).sum()) > _MAX_PAIRS:
        return lambda rows: start[rows] @ back @ out
    between = back @ out
    return lambda rows: start[rows] @ between


def _ease(past: csr_array) -> Scorer:
    """EASE (Steck, 2019): a ridge regression of each product's purchases on those of the others."""
    x = past.minimum(1).astype(np.float32)
    gram = (x.T @ x).toarray()
    gram[np.diag_indices(len(gram))] += _EASE_PENALTY * gram.diagonal().mean()
    weights = np.ascontiguousarray(inv(gram, overwrite_a=True))
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    return lambda rows: csr_array(x[rows] @ weights)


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
