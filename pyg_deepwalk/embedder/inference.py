"""Vectors for new nodes, with no training."""

import logging
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.embedder.options import InferOptions
from pyg_deepwalk.embedder.state import ModelState, check_targets
from pyg_deepwalk.embedder.updates.batches import Batch, grow_features, read_batch
from pyg_deepwalk.embedder.updates.changes import apply_change
from pyg_deepwalk.embeddings.neighbours import average_walks, both_ways, fill_outwards
from pyg_deepwalk.embeddings.sharpening import sharpen
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.readers import ReadOptions

logger = logging.getLogger(__name__)


def infer_vectors(
    model: ModelState, edges: Any, options: InferOptions, how: ReadOptions
) -> Embeddings:
    """Does the work of ``Embedder.infer``."""
    method, features, output = options.method, options.features, options.output
    check_targets(output, None)
    check_outputs(output, inputs=[edges, features, *model.origin.inputs])
    _check_not_all_vectors(output, model.model.graph.ids)
    batch = read_batch(edges, model.model.graph.ids, model.reading, how)
    rows = model.rows()
    had_edges = ~model.model.graph.isolated
    known = np.r_[had_edges, np.zeros(len(batch.new_ids), bool)][batch.rows]
    wanted = ~known & ((batch.rows >= len(rows)) | ~batch.graph.isolated)
    if method == "mean" and not model.steps and features is None:
        # A new node's edges are all in the batch, so the rest of the graph is never touched.
        table = rows.take(batch.rows, axis=0, mode="clip")
        graph = both_ways(batch.graph) if model.reading.directed else batch.graph
        lost = fill_outwards(graph, known, table)[wanted]
        vectors = table[wanted]
    else:
        table, lost = _on_whole_graph(model, batch, options, how.encoding)
        vectors, lost = table[batch.rows[wanted]], lost[batch.rows[wanted]]
    vectors[lost] = 0
    all_ids = [*model.model.graph.ids, *batch.new_ids]
    ids = [all_ids[row] for row in batch.rows[wanted].tolist()]
    if zeros := [ids[i] for i in np.flatnonzero(lost)]:
        what = count(len(zeros), "new node")
        logger.warning("Zeros for %s with no path to a known node: %s.", what, some(zeros))
    # They have seen edges that the model's graph lacks, so they must not bear its fingerprint.
    result = Embeddings(ids, vectors, model.metadata("inferred") | {"inferred": method})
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


def _on_whole_graph(
    model: ModelState, batch: Batch, options: InferOptions, encoding: str
) -> tuple[np.ndarray, np.ndarray]:
    """Returns final vectors for the grown graph, and a mask of the rows that nothing reaches."""
    change = apply_change(model.model.graph, batch)
    graph, origin = both_ways(change.graph), change.origin
    known = (origin >= 0) & ~model.model.graph.isolated[origin]
    table = model.rows()[origin]
    table[~known] = 0
    lost = fill_outwards(graph, known, table)
    if options.method != "mean":
        average_walks(graph, known, table, options.steps, by_rarity=options.method == "tfidf")
    values = grow_features(model, options.features, graph, origin, encoding)
    if model.steps:
        table, _ = sharpen(table, values, graph, model.sharpening, model.sharpened().whitening)
    return table, lost
