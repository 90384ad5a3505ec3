"""Reading new edges as the model's first graph was read, and finding their nodes in the model."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex, NodeFinder, as_text, types_from_prefixes
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.core.types import GraphSource, is_path
from pyg_deepwalk.embedder.updates.spelling import refuse_respelled
from pyg_deepwalk.readers.ids import number_as_met
from pyg_deepwalk.readers.logs import EdgeRows
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.readers.source import load_batch


class Batch(NamedTuple):
    """Edges that came later.

    Attributes:
        graph: Only these edges, among the model's nodes and then the new ones.
        schema: The model's schema, with the latest time and the relations that they add.
        listed: Their rows before any were merged, if they have weights.
    """

    graph: Graph
    schema: EdgeSchema
    listed: EdgeRows | None = None


def read_batch(
    source: GraphSource | None, known: Graph, schema: EdgeSchema, options: ReadOptions
) -> Batch:
    """Reads edges by a model's schema. ``known`` gives the nodes that it has."""
    if source is None:
        return Batch(known.with_edges(known.col[:0], known.col[:0]), schema)
    is_file, like = is_path(source), schema
    # Types that the schema does not describe came in a Data, or from the ids' prefixes.
    described = schema.kinds or not known.type_names
    by_prefix = not described and bool(NodeFinder.of(known).prefixes)
    if not described and not by_prefix and len(known.type_names) == 2:
        like = replace(schema, kinds=list(known.type_names))
    # In a file, known ids also help to tell a first edge from a header.
    data = load_batch(source, options, like, known.ids if is_file else ())
    read, listed = data.graph, data.rows
    if by_prefix and not read.type_names:
        read = read.with_types(*types_from_prefixes(read.ids, stated=True))
    names = tuple(dict.fromkeys(known.type_names + read.type_names)) if known.type_names else ()
    types = np.full(read.num_nodes, -1)
    if names and read.type_names:
        types = np.array([names.index(name) for name in read.type_names])[read.node_type]
    matched = is_file and not schema.sequences
    nodes, rows = add_nodes(replace(known, type_names=names), read.ids, types, matched=matched)
    # Two spellings of one id are now one node, so edges may have to merge again.
    graph = clean_graph(rows[read.row], rows[read.col], read.weight, ids=nodes.ids, directed=True)
    listed = listed and replace(listed, source=rows[listed.source], target=rows[listed.target])
    later = data.schema
    schema = replace(
        schema,
        time_format=later.time_format,
        latest_time=later.latest_time,
        relations=later.relations,
    )
    return Batch(graph.with_types(nodes.node_type, names), schema, listed)


def add_nodes(
    graph: Graph, nodes: Sequence[Hashable], types: np.ndarray, *, matched: bool = False
) -> tuple[Graph, np.ndarray]:
    """Returns a graph with the nodes that it lacked as its last rows, and the row of each node.

    Args:
        graph: Its edges stay as they are.
        nodes: Known and new ids.
        types: The type of each, or -1 if only its prefix can tell.
        matched: Whether known ids are already spelled as in the graph.
    """
    spellings = set(map(type, graph.ids))
    whole = spellings | set(map(type, nodes)) == {int}  # A whole number has just one spelling.
    rows = IdIndex(graph.ids).find_all(nodes, exact=matched or whole)
    others = list(compress(nodes, (new := rows < 0).tolist()))
    if others and not whole:
        others = [_spelled_like(node, spellings) for node in others]
        refuse_respelled(others, graph.ids, matched=len(nodes) - len(others))
    new_ids, numbers = number_as_met(others)
    rows[new] = graph.num_nodes + numbers
    rowptr, ids = np.pad(graph.rowptr, (0, len(new_ids)), "edge"), [*graph.ids, *new_ids]
    node_type = _grown_types(graph, ids, rows, types) if graph.type_names else None
    return replace(graph, rowptr=rowptr, ids=ids, node_type=node_type), rows.astype(np.int32)


def _grown_types(
    old: Graph, ids: list[Hashable], rows: np.ndarray, types: np.ndarray
) -> np.ndarray:
    """Returns the types of all ``ids``, and refuses a node that has none or two."""
    finder, names = NodeFinder.of(old), old.type_names
    node_type = np.empty(len(ids), np.int32)
    node_type[rows] = types
    node_type[: old.num_nodes] = finder.node_type
    if (other := (types >= 0) & (node_type[rows] != types)).any():
        row, given = rows[other.argmax()], names[types[other.argmax()]]
        raise InputError(
            f"{quote(ids[row])} is of the kind {names[node_type[row]]} in the model, and of the "
            f"kind {given} in the new rows. Check the columns, or embed again with bipartite."
        )
    for row in np.flatnonzero(node_type < 0).tolist():
        node_type[row] = finder.named_type(ids[row])
        if node_type[row] < 0:
            remedy = "Add its prefix" if finder.prefixes else "Give the edges as a table"
            raise InputError(f"The new node {quote(ids[row])} has no type. {remedy}.")
    return node_type


def _spelled_like(node: Hashable, spellings: set[type]) -> Hashable:
    """A new id takes the Python type that all the others have, where that keeps its text."""
    if spellings == {str} and isinstance(node, int | float):
        return as_text(node)
    if spellings == {int} and (text := as_text(node)).removeprefix("-").isdecimal():
        return int(text) if len(text) < 40 and str(int(text)) == text else node
    return node
