"""Vectors for new nodes, with no training."""

import logging
from collections.abc import Hashable, Sequence

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.core.types import GraphSource, StrPath
from pyg_deepwalk.embedder.options import InferOptions
from pyg_deepwalk.embedder.state import ModelView, check_targets
from pyg_deepwalk.embedder.updates.attributes import Given, grow_features, read_given
from pyg_deepwalk.embedder.updates.batches import Batch, read_batch
from pyg_deepwalk.embedder.updates.changes import apply_change
from pyg_deepwalk.embeddings.neighbours import average_walks, both_ways, fill_outwards
from pyg_deepwalk.embeddings.sharpening import sharpen
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.readers import ReadOptions
from pyg_deepwalk.readers.logs import age_graph
from pyg_deepwalk.walks.metapaths import walked_graph
from pyg_deepwalk.walks.walker import damped

logger = logging.getLogger(__name__)


def infer_vectors(
    model: ModelView, edges: GraphSource | None, options: InferOptions, how: ReadOptions
) -> Embeddings:
    """Does the work of ``Embedder.infer``."""
    method, features, output = options.method, options.features, options.output
    if edges is None and features is None:
        raise InputError("There is nothing to infer from. Give new edges, or features.")
    check_targets(output, None)
    check_outputs(output, inputs=[edges, features, *model.origin.inputs])
    _check_not_all_vectors(output, model.model.graph.ids)
    batch = read_batch(edges, old := model.model.graph, model.schema, how)
    wanted = ~batch.graph.isolated
    wanted[old.num_nodes :] = True
    wanted[: old.num_nodes] &= old.isolated
    found = np.flatnonzero(wanted)
    batch, given = read_given(model, batch, features, how.encoding)
    graph = batch.graph
    walked = walked_graph(old, model.model.settings)  # A metapath may leave nodes untrained.
    trained = np.pad(~walked.isolated, (0, graph.num_nodes - old.num_nodes))
    if method == "mean" and not model.steps:
        vectors, lost = _on_batch(model, batch, trained, found)
    else:
        table, lost, unlinked = _on_whole_graph(model, batch, trained, given, options)
        found = np.r_[found, np.setdiff1d(unlinked, found)]
        vectors, lost = table[found], lost[found]
    vectors[lost] = 0
    ids = [graph.ids[row] for row in found.tolist()]
    if zeros := [ids[i] for i in np.flatnonzero(lost)]:
        what = count(len(zeros), "new node")
        logger.warning("Zeros for %s with no path to a known node: %s.", what, some(zeros))
    # They have seen edges that the model's graph lacks, so they must not bear its fingerprint.
    metadata = model.metadata("inferred") | {"inferred": method}
    metadata.pop("centre", None)  # The mean of a few new nodes is not that of their type.
    node_type = None if graph.node_type is None else graph.node_type[found]
    result = Embeddings(ids, vectors, metadata, node_type, graph.type_names)
    if output is not None:
        result.save(output)
    return result


def _check_not_all_vectors(output: StrPath | None, ids: Sequence[Hashable]) -> None:
    """Refuses to replace a model's exported vectors. An earlier result of ``infer`` may go."""
    if output is None:
        return
    try:
        existing = Embeddings.load(output)
    except InputError:  # There is no file, or it holds no vectors.
        return
    if "method" in existing.metadata:
        trained = "inferred" not in existing.metadata
    else:  # An export starts with the model's first row, and an old one may have few of the rest.
        rows = IdIndex(ids).find_all(existing.ids).tolist()
        trained = rows[:2] == [0, 1] or 2 * sum(row >= 0 for row in rows) > len(ids)
    if trained:
        raise InputError(
            f"{output} holds {count(len(existing), 'trained vector')}, and infer writes only the "
            "new ones. Choose another output, or use update to write all vectors."
        )


def _on_batch(
    model: ModelView, batch: Batch, trained: np.ndarray, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the neighbours' mean for the ``found`` rows, and a mask of those that have none.

    A new node's edges are all in the batch, so the rest of the graph is never touched.
    """
    edges, used = batch.graph, ~batch.graph.isolated
    used[found] = True
    nodes, number = np.flatnonzero(used), np.cumsum(used, dtype=np.int32) - 1
    rowptr = np.append(edges.rowptr[nodes], edges.num_edges)
    graph = Graph(rowptr, number[edges.col], edges.weight, range(len(nodes)))
    graph = damped(graph, model.model.settings)
    table = model.rows(np.minimum(nodes, model.model.num_nodes - 1))
    lost = fill_outwards(
        both_ways(graph) if model.schema.directed else graph, trained[nodes], table
    )
    return table[number[found]], lost[number[found]]


def _on_whole_graph(
    model: ModelView, batch: Batch, known: np.ndarray, given: Given | None, options: InferOptions
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the grown graph's final vectors, and a mask of the rows that nothing reaches.

    The last result lists the rows without an edge that were placed by the ``given`` features.
    """
    change = apply_change(age_graph(model.model.graph, model.schema, batch.schema), batch)
    graph, origin = both_ways(damped(change.graph, model.model.settings)), change.origin
    table = model.rows(origin)
    table[~known] = 0
    lost = fill_outwards(graph, known, table)
    if options.method != "mean":
        average_walks(graph, known, table, options.steps, by_rarity=options.method == "tfidf")
    table[(origin >= 0) & ~model.model.graph.isolated[origin] & ~known] = 0
    features, unlinked = grow_features(model.features, given, change, graph), np.empty(0, np.int64)
    if model.steps:
        values = None if features is None else features.values
        table, _ = sharpen(table, values, graph, model.sharpening, model.sharpened().whitening)
    if features is not None and given is not None:
        table[lost] = 0
        features.place_unlinked(table)
        lost, unlinked = lost & ~features.unlinked, given.rows[features.unlinked[given.rows]]
    return table, lost, unlinked
