"""Scores and edge vectors for a user's own pairs of ids."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.messages import count, quote, some
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.links.operators import OPERATORS, on_pairs
from pyg_deepwalk.links.options import PairReading
from pyg_deepwalk.links.searching import Searchable
from pyg_deepwalk.readers import EdgeSchema, ReadOptions
from pyg_deepwalk.readers.pairs import as_pairs

logger = logging.getLogger(__name__)


class Pairs(NamedTuple):
    """Pairs in the user's order.

    Attributes:
        ids: The ids that they name.
        places: ``[2, num_pairs]``, the place of each end in ``ids``.
        rows: ``[2, num_pairs]``, the model's row for each end, or -1.
    """

    ids: Sequence[Any]
    places: np.ndarray
    rows: np.ndarray

    @property
    def known(self) -> np.ndarray:
        """A mask of the pairs whose two nodes are both in the model."""
        return np.asarray((self.rows >= 0).all(axis=0))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Returns the ``values`` of the known pairs in their places, with NaN for the others."""
        if len(values) == self.rows.shape[1]:
            return values
        out = np.full((self.rows.shape[1], *values.shape[1:]), np.nan, values.dtype)
        out[self.known] = values
        return out


def find_pairs(finder: NodeFinder, source: Any, like: EdgeSchema, how: PairReading) -> Pairs:
    """Finds the model's rows for a list, an array, a DataFrame or a file of pairs."""
    reading = ReadOptions(
        header=how.header, columns=how.columns, weight=None, encoding=how.encoding
    )
    name = str(source) if is_path(source) else "pairs"
    given = as_pairs(source, name, reading, like, finder)
    ids, places = list(given.ids), np.stack([given.source, given.target])
    pairs = Pairs(ids, places, finder.match(ids, name=name)[places])
    if (known := pairs.known).all():
        return pairs
    first = int(known.argmin())
    node = ids[places[pairs.rows[:, first].argmin(), first]]
    what = f"{name} has {count(int((~known).sum()), 'pair')} with a node that the model lacks"
    if how.unknown == "error":
        raise InputError(
            f"{what}, first {quote(node)} in pair {first + 1:,}. Its ids are like "
            f"{some(finder.ids)}. Add the nodes with update, or set unknown to nan."
        )
    logger.warning("%s, such as %s. Such pairs get NaN.", what, quote(node))
    return pairs


def score_pairs(model: Searchable, pairs: Pairs, score: str) -> np.ndarray:
    """Returns the blend's score for each pair, or the own score."""
    search, rows = model.search(), pairs.rows[:, pairs.known]
    if search.structure.is_two_sided:
        first, second = search.structure.node_type[rows]
        if (same := first == second).any():
            a, b = (quote(search.finder.ids[row]) for row in rows[:, same.argmax()])
            raise InputError(
                f"{a} and {b} are of one kind, so no edge of this bipartite graph can join them. "
                "To compare them, use most_similar."
            )
        rows = np.where(first < second, rows, rows[::-1])
    if score == "link" or (classifier := model.query_ranking().blend) is None:
        return pairs.spread(search.tables.own_score(search.structure.popularity, rows))
    return pairs.spread(classifier(search.features(search.tables, rows)))


def edge_vectors(model: Searchable, pairs: Pairs, operator: str) -> np.ndarray:
    """Combines the final vectors of each pair's two nodes."""
    combine, x = OPERATORS[check_choice("operator", operator, OPERATORS)], model.vectors()
    return pairs.spread(on_pairs(combine, x, x, pairs.rows[:, pairs.known]))
