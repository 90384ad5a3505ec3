"""Reading new edges, nodes and features in the same way as the model's first graph."""

import csv
import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex, as_text
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.embedder.state import ModelState
from pyg_deepwalk.embedder.updates.spelling import refuse_respelled
from pyg_deepwalk.embeddings.neighbours import fill_outwards
from pyg_deepwalk.io.spreadsheet import unescape
from pyg_deepwalk.readers import Reading, ReadOptions, load_graph
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.ids import number_as_met
from pyg_deepwalk.readers.reading import EdgeRows

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    """Edges that came later.

    Attributes:
        graph: The edges, among their own nodes only.
        rows: The row of each of those nodes in the model. New nodes follow its last row.
        new_ids: The ids of the new nodes.
        directed: Whether the edges are directed, here as in the model.
        listed: The rows of a weighted source, in the node numbers of ``graph``.
    """

    graph: Graph
    rows: np.ndarray
    new_ids: list[Hashable]
    directed: bool
    listed: EdgeRows | None = None

    @classmethod
    def among(cls, graph: Graph, directed: bool) -> "Batch":
        """Returns edges between the model's own rows as a batch."""
        return cls(graph, np.arange(graph.num_nodes), [], directed)

    def keys(self) -> np.ndarray:
        """Each edge as one number, its source's row above its target's."""
        return self.rows[self.graph.row] << 32 | self.rows[self.graph.col]


def read_batch(source: Any, ids: Sequence[Hashable], like: Reading, options: ReadOptions) -> Batch:
    """Reads edges as the model's first source was read, and finds their nodes among ``ids``."""
    if source is None:
        none = np.empty(0, np.int64)
        return Batch(Graph.from_edges(none, none, ids=[]), none, [], like.directed)
    if options.directed not in (None, like.directed):
        raise InputError("The model's graph settles the direction. Drop directed.")
    if options.bipartite not in (None, bool(like.prefixes)):
        raise InputError("The model's graph settles the kinds of node. Drop bipartite.")
    # In a file, known ids also help to tell a first edge from a header.
    is_file = is_path(source)
    graph, reading = load_graph(source, options, like=like, known_ids=ids if is_file else ())
    if like.weights == "none" and graph.weight is not None:
        raise InputError("The model's graph has no weights. Drop weight, or embed again with it.")
    rows, new_ids = _number(graph.ids, ids, matched=is_file and not reading.sequences)
    listed = reading.rows
    if np.bincount(rows).max(initial=0) > 1:  # Two spellings of one id: their edges must merge.
        rows, local = np.unique(rows, return_inverse=True)
        names = [ids[row] if row < len(ids) else new_ids[row - len(ids)] for row in rows]
        edges = local[graph.row], local[graph.col], graph.weight
        graph = clean_graph(*edges, ids=names, directed=True)
        listed = listed and EdgeRows(local[listed.source], local[listed.target], listed.weight)
    return Batch(graph, rows, new_ids, like.directed, listed)


def read_nodes(source: Any, encoding: str) -> list[Any]:
    """Returns the ids of an iterable, or of a file with one to a line."""
    if not is_path(source):
        if hasattr(source, "columns") or not hasattr(source, "__iter__"):
            raise InputError("remove_nodes must be a list of ids, or a file with one to a line.")
        return source.tolist() if hasattr(source, "tolist") else list(source)
    file = File.at(source, encoding)
    file.refuse_foreign()
    delimiter = "," if file.suffix == ".csv" else "\t"
    with file.parsed_as("a list of ids"), file.text() as lines:
        rows = [
            [c.strip() for c in row if c.strip()] for row in csv.reader(lines, delimiter=delimiter)
        ]
    for line, row in enumerate(rows, 1):
        if len(row) > 1:
            raise InputError(f"{file}, line {line}: {some(row)} is not one id. Keep the ids alone.")
    return [unescape(row[0]) for row in rows if row]


def grow_features(
    model: ModelState,
    source: Any,
    graph: Graph,
    origin: np.ndarray,
    encoding: str,
) -> np.ndarray | None:
    """Returns the features of a changed graph. A new node with none takes its neighbours' mean.

    Args:
        model: The model before the change.
        source: A table of new or changed features, or ``None``.
        graph: The changed graph, without direction.
        origin: For each of its rows, the row in ``model``, or -1.
        encoding: The table's encoding.
    """
    if model.features is None:
        if source is not None:
            raise InputError("The model was made without features. Drop them, or embed again.")
        return None
    values, known = model.features.values[origin], origin >= 0
    values[~known] = 0
    if source is not None:
        rows, values_given = model.features.read_more(source, graph.ids, encoding)
        values[rows], known[rows] = values_given, True
    if not known.all():
        lacking = count(int((~known).sum()), "new node")
        logger.warning("No features for %s, so the neighbours' mean is used.", lacking)
        fill_outwards(graph, known, values)
    return values


def _number(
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
