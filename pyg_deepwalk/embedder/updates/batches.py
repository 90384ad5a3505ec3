"""Reading new edges and nodes in the same way as the model's first graph."""

import logging
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex, as_text
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.embedder.updates.spelling import refuse_respelled
from pyg_deepwalk.readers import Reading, ReadOptions, load_graph
from pyg_deepwalk.readers.ids import number_as_met

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    """Edges that came later.

    Attributes:
        graph: The edges, among their own nodes only.
        rows: The row of each of those nodes in the model. New nodes follow its last row.
        new_ids: The ids of the new nodes.
        reading: How they were read. Its ``rows`` are in the node numbers of ``graph``.
    """

    graph: Graph
    rows: np.ndarray
    new_ids: list[Hashable]
    reading: Reading

    @classmethod
    def among(cls, graph: Graph, reading: Reading) -> "Batch":
        """Returns edges between the model's own rows as a batch."""
        return cls(graph, np.arange(graph.num_nodes), [], replace(reading, rows=None))

    def keys(self) -> np.ndarray:
        """Each edge as one number, its source's row above its target's."""
        return self.rows[self.graph.row] << 32 | self.rows[self.graph.col]

    def types_with(self, old: Graph) -> tuple[np.ndarray, tuple[str, ...]]:
        """Returns the types of the model's nodes and then the new ones, and the types' names."""
        node_type = np.zeros(old.num_nodes + len(self.new_ids), np.int32)
        if old.node_type is None:
            return node_type, ()
        names = tuple(dict.fromkeys(old.type_names + self.graph.type_names))
        if self.graph.node_type is not None:
            numbers = np.array([names.index(name) for name in self.graph.type_names])
            node_type[self.rows] = numbers[self.graph.node_type]
        node_type[: old.num_nodes] = old.node_type
        return node_type, names


def read_batch(source: Any, ids: Sequence[Hashable], like: Reading, options: ReadOptions) -> Batch:
    """Reads edges as the model's first source was read, and finds their nodes among ``ids``."""
    if source is None:
        none = np.empty(0, np.int64)
        return Batch.among(Graph.from_edges(none, none, ids=[]), like)
    if options.directed not in (None, like.directed):
        raise InputError("The model's graph settles the direction. Drop directed.")
    if options.bipartite not in (None, bool(like.prefixes)):
        raise InputError("The model's graph settles the kinds of node. Drop bipartite.")
    if options.half_life not in (None, like.half_life or math.inf):
        raise InputError("The model's graph settles the half-life. Drop half_life, or embed again.")
    if options.time is not None and like.time_column is None:
        raise InputError("The model's graph has no times. Drop time, or embed again with it.")
    # In a file, known ids also help to tell a first edge from a header.
    is_file = is_path(source)
    graph, reading = load_graph(source, options, like=like, known_ids=ids if is_file else ())
    if like.weights == "none" and graph.weight is not None:
        raise InputError("The model's graph has no weights. Drop weight, or embed again with it.")
    rows, new_ids = number_nodes(graph.ids, ids, matched=is_file and not reading.sequences)
    listed = reading.rows
    if np.bincount(rows).max(initial=0) > 1:  # Two spellings of one id: their edges must merge.
        rows, local = np.unique(rows, return_inverse=True)
        names = [ids[row] if row < len(ids) else new_ids[row - len(ids)] for row in rows]
        edges = local[graph.row], local[graph.col], graph.weight
        graph = clean_graph(*edges, ids=names, directed=True)
        listed = listed and replace(
            listed, source=local[listed.source], target=local[listed.target]
        )
    return Batch(graph, rows, new_ids, replace(reading, directed=like.directed, rows=listed))


def number_nodes(
    nodes: Sequence[Hashable], ids: Sequence[Hashable], *, matched: bool
) -> tuple[np.ndarray, list[Hashable]]:
    """Returns each node's row, and the new ids. ``matched`` says that spellings agree already."""
    kinds = set(map(type, ids))
    whole = kinds | set(map(type, nodes)) == {int}  # A whole number has just one spelling.
    rows = IdIndex(ids).find_all(nodes, exact=matched or whole)
    others = list(compress(nodes, (rows < 0).tolist()))
    if others and not whole:
        others = [_as_kind(node, kinds) for node in others]
        refuse_respelled(others, ids, matched=len(nodes) - len(others))
    new_ids, numbers = number_as_met(others)
    rows[rows < 0] = len(ids) + numbers
    return rows, new_ids


def _as_kind(node: Hashable, kinds: set[type]) -> Hashable:
    """A new id takes the type that all the others have, where that keeps its text."""
    if kinds == {str} and isinstance(node, int | float):
        return as_text(node)
    if kinds == {int} and (text := as_text(node)).removeprefix("-").isdecimal():
        return int(text) if len(text) < 40 and str(int(text)) == text else node
    return node
