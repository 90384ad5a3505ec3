"""Scores and edge vectors for a user's own pairs of ids."""

import logging
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.matching import as_text
from pyg_deepwalk.core.messages import count, quote, some
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.links.operators import OPERATORS, on_pairs
from pyg_deepwalk.links.options import PairReading
from pyg_deepwalk.links.searching import Search, Searchable
from pyg_deepwalk.readers import EdgeSchema, ReadOptions
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.ids import number_as_met
from pyg_deepwalk.readers.load import is_instance
from pyg_deepwalk.readers.pairs import read_pairs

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


def find_pairs(search: Search, source: Any, like: EdgeSchema, how: PairReading) -> Pairs:
    """Finds the model's rows for a list, an array, a DataFrame or a file of pairs."""
    reading = ReadOptions(header=how.header, columns=how.columns, encoding=how.encoding)
    name, finder = str(source) if is_path(source) else "pairs", search.finder
    if is_path(source) or is_instance(source, "pandas", "DataFrame"):
        table = File.at(source, how.encoding) if is_path(source) else source
        reading = replace(reading, weight=None, bipartite=bool(like.prefixes))
        edges = read_pairs(table, name, reading, like, finder)
        ids, places = list(edges.ids), np.stack([edges.source, edges.target])
    elif reading.describe_edges:
        raise InputError("header and columns describe a table. Drop them for a list of pairs.")
    else:
        ids, places = _from_list(source, like.prefixes)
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


def _from_list(source: Any, prefixes: list[str] | None) -> tuple[list[Any], np.ndarray]:
    source = source.tolist() if hasattr(source, "tolist") else source
    if not isinstance(source, Iterable) or isinstance(source, Set):
        raise InputError("pairs must be a list of pairs of ids, a DataFrame or a file.")
    ends: list[Any] = []
    for number, given in enumerate(source, 1):
        pair = given.tolist() if hasattr(given, "tolist") else given
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(
                f"pairs: item {number:,} is {quote(pair)}, and not two ids. Give a list such as "
                "[(a, b)], or for an edge_index its transpose."
            )
        pair = [node.tolist() if hasattr(node, "tolist") else node for node in pair]
        ends += _with_prefixes(pair, prefixes) if prefixes else pair
    try:
        ids, places = number_as_met(ends)
    except TypeError as error:
        raise InputError(f"pairs holds something that is no id ({error}). Give ids.") from None
    return ids, places.reshape(-1, 2).T


def _with_prefixes(pair: list[Any], prefixes: list[str]) -> list[str]:
    """An id with no prefix is of the kind of its column in the model's graph."""
    texts = zip(map(as_text, pair), prefixes, strict=True)
    return [text if text.startswith(tuple(prefixes)) else own + text for text, own in texts]
