"""Reading new edges and nodes in the same way as the model's first graph."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex, as_text
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.embedder.updates.spelling import refuse_respelled
from pyg_deepwalk.readers import EdgeSchema, ReadOptions
from pyg_deepwalk.readers.ids import number_as_met
from pyg_deepwalk.readers.logs import EdgeRows
from pyg_deepwalk.readers.source import load_batch

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    """Edges that came later.

    Attributes:
        graph: The edges, among their own nodes only.
        rows: The row of each of those nodes in the model. New nodes follow its last row.
        new_ids: The ids of the new nodes.
        schema: How they were read.
        listed: Their weighted rows, in the node numbers of ``graph``.
    """

    graph: Graph
    rows: np.ndarray
    new_ids: list[Hashable]
    schema: EdgeSchema
    listed: EdgeRows | None = None

    @classmethod
    def among(cls, graph: Graph, schema: EdgeSchema) -> "Batch":
        """Returns edges between the model's own rows as a batch."""
        return cls(graph, np.arange(graph.num_nodes), [], schema)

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


def read_batch(
    source: Any, ids: Sequence[Hashable], like: EdgeSchema, options: ReadOptions
) -> Batch:
    """Reads edges as the model's first source was read, and finds their nodes among ``ids``."""
    if source is None:
        none = np.empty(0, np.int64)
        return Batch.among(Graph.from_edges(none, none, ids=[]), like)
    # In a file, known ids also help to tell a first edge from a header.
    is_file = is_path(source)
    data = load_batch(source, options, like, ids if is_file else ())
    graph, schema, listed = data.graph, data.schema, data.rows
    rows, new_ids = number_nodes(graph.ids, ids, matched=is_file and not schema.sequences)
    if np.bincount(rows).max(initial=0) > 1:  # Two spellings of one id: their edges must merge.
        rows, local = np.unique(rows, return_inverse=True)
        names = [ids[row] if row < len(ids) else new_ids[row - len(ids)] for row in rows]
        edges = local[graph.row], local[graph.col], graph.weight
        graph = clean_graph(*edges, ids=names, directed=True)
        listed = listed and replace(
            listed, source=local[listed.source], target=local[listed.target]
        )
    return Batch(graph, rows, new_ids, replace(schema, directed=like.directed), listed)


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
