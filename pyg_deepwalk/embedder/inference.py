"""Vectors for new nodes, with no training."""

import logging
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice, check_int
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.embedder.options import METHODS
from pyg_deepwalk.embedder.state import Embedder, check_targets, split_options
from pyg_deepwalk.embedder.updates.batches import Batch, grow_features, open_model, read_batch
from pyg_deepwalk.embedder.updates.changes import apply_change
from pyg_deepwalk.embeddings.neighbours import average_walks, both_ways, fill_outwards
from pyg_deepwalk.embeddings.options import MAX_HOPS
from pyg_deepwalk.embeddings.sharpening import sharpen
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.output import StrPath, check_outputs
from pyg_deepwalk.readers import ReadOptions
from pyg_deepwalk.readers.source import paths_among

logger = logging.getLogger(__name__)


def infer(
    model: Embedder | StrPath,
    edges: Any,
    *,
    method: str = METHODS[0],
    steps: int = 2,
    features: Any = None,
    output: StrPath | None = None,
    **reading: Any,
) -> Embeddings:
    """Returns vectors for the nodes of ``edges`` that the model has none for. It stays as it is.

    A node that had no edge counts as new. One that reaches no known node gets zeros and a warning.

    Args:
        model: An ``Embedder``, a saved model or a checkpoint.
        edges: Anything that :func:`~pyg_deepwalk.read_graph` takes, read as the first graph was.
        method: ``walks`` is the mean over all short walks from the node, and ``tfidf`` the same
            with less weight for often visited nodes. ``mean`` takes the neighbours alone.
        steps: The length of those walks.
        features: A table of the new nodes' features, for a model that blends them in.
        output: Where to save the vectors.
        **reading: Those of :func:`~pyg_deepwalk.read_graph`, where this source differs.
    """
    check_choice("method", method, METHODS)
    steps = check_int("steps", steps, 1, MAX_HOPS)
    (options,) = split_options(reading, ReadOptions)
    check_targets(output, None)
    check_outputs(output, inputs=paths_among(model, edges, features))
    model = open_model(model, output)
    _check_not_all_vectors(output, model.model.graph.ids)
    batch = read_batch(edges, model.model.graph.ids, model.reading, options)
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
        table, lost = _on_whole_graph(model, batch, method, steps, features, options.encoding)
        vectors, lost = table[batch.rows[wanted]], lost[batch.rows[wanted]]
    vectors[lost] = 0
    all_ids = [*model.model.graph.ids, *batch.new_ids]
    ids = [all_ids[row] for row in batch.rows[wanted].tolist()]
    _report([ids[i] for i in np.flatnonzero(lost)])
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
        index = IdIndex(ids)
        rows = [index.find(node) for node in existing.ids]
        trained = rows[:2] == [0, 1] or 2 * sum(row >= 0 for row in rows) > len(ids)
    if trained:
        raise InputError(
            f"{output} holds {count(len(existing), 'trained vector')}, and infer writes only the "
            "new ones. Choose another output, or use update to write all vectors."
        )


def _on_whole_graph(
    model: Embedder, batch: Batch, method: str, steps: int, features: Any, encoding: str
) -> tuple[np.ndarray, np.ndarray]:
    """Returns final vectors for the grown graph, and a mask of the rows that nothing reaches."""
    change = apply_change(model.model.graph, batch)
    graph, origin = both_ways(change.graph), change.origin
    known = (origin >= 0) & ~model.model.graph.isolated[origin]
    table = model.rows()[origin]
    table[~known] = 0
    lost = fill_outwards(graph, known, table)
    if method != "mean":
        average_walks(graph, known, table, steps, by_rarity=method == "tfidf")
    values = grow_features(model, features, graph, origin, encoding)
    if model.steps:
        table, _ = sharpen(table, values, graph, model.sharpening, model.sharpened().whitening)
    return table, lost


def _report(lost: list[Hashable]) -> None:
    if lost:
        logger.warning(
            "Zeros for %s with no path to a known node: %s.",
            *(count(len(lost), "new node"), some(lost)),
        )
