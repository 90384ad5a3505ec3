"""A warm start on a changed graph."""

import logging
from dataclasses import asdict, replace
from typing import Any, TypeVar

import numpy as np

from pyg_deepwalk.backends.devices import check_device
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.embedder.options import UpdateOptions
from pyg_deepwalk.embedder.state import ModelState, check_targets
from pyg_deepwalk.embedder.updates.batches import Batch, grow_features, read_batch, read_nodes
from pyg_deepwalk.embedder.updates.changes import Change, apply_change
from pyg_deepwalk.embedder.updates.repeats import drop_applied_rows
from pyg_deepwalk.embedder.updates.warm_start import carry_over, train_changes
from pyg_deepwalk.embeddings.neighbours import both_ways
from pyg_deepwalk.io.locking import Snapshot, unchanged
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.readers import Reading, ReadOptions

logger = logging.getLogger(__name__)


State = TypeVar("State", bound=ModelState)


def update_model(old: State, edges: Any, options: UpdateOptions, how: ReadOptions) -> State:
    """Does the work of ``Embedder.update``."""
    freeze, features, device = bool(options.freeze), options.features, check_device(options.device)
    output, save_model = options.output, options.save_model
    sources = edges, options.remove_edges, options.remove_nodes, features
    if all(source is None for source in sources):
        raise InputError("There is nothing to change. Give edges to add, or something to remove.")
    check_targets(output, save_model)
    check_outputs(output, inputs=old.origin.inputs)
    check_outputs(output, save_model, inputs=sources)
    old.check_whole()
    target = None if save_model is None else Snapshot.of(save_model)
    if target and old.origin.file and old.origin.file.path == target.path:
        target = old.origin.file

    graph, unseen = old.model.graph, np.zeros(old.model.num_nodes)
    if old.held_out is not None:  # They come back, and are trained on like new edges.
        restored = apply_change(graph, Batch.among(old.held_out, old.reading.directed))
        graph, unseen = restored.graph, restored.share
    batch, batches = read_batch(edges, graph.ids, old.reading, how), old.applied()
    if batch.new_ids and len(batch.new_ids) == len(batch.rows):
        logger.warning(
            "None of these nodes is in the model, whose ids are like %s.", some(graph.ids)
        )
    if options.repeats == "add":
        batch, batches = drop_applied_rows(old, graph, batch, edges, options.new_batch)
    cuts = _removals(graph, old.reading, batch, options.remove_edges, options.remove_nodes, how)
    change = apply_change(graph, batch, options.repeats, *cuts)
    change = replace(change, share=np.maximum(change.share, unseen[change.origin]))
    check_targets(output, save_model, change.graph.ids)
    around = both_ways(change.graph) if old.reading.directed else change.graph
    values = grow_features(old, features, around, change.origin, how.encoding)

    settings = replace(old.model.requested, seed=old.model.seed)
    trained = DeepWalk(change.graph, **asdict(settings))
    kept = carry_over(old.model, trained, change, around, freeze)
    changed = not change.graph.same_edges(old.model.graph) or bool(change.share.any())
    train_changes(trained.to(device), change.share, kept & freeze, options)

    history = replace(
        old.history,
        updates=old.history.updates + changed,
        removed=old.history.removed or change.removed > 0,
        batches=batches,
    )
    blended = (
        old.features.extended(values, features) if old.features and values is not None else None
    )
    new = type(old)(trained, replace(old.reading, rows=None), old.sharpening, blended, history)
    new.blend = old.blend
    new.origin = old.origin._replace(file=target or old.origin.file, updated=True)
    if old.steps:  # The first whitening stays, and smoothing must not move the rows that are still.
        before, still = old.sharpened(), kept & (freeze or (not changed and features is None))
        new.sharpen(before.whitening).vectors[still] = before.vectors[change.origin[still]]
    # The model goes last: if anything fails before, the same command can simply run again.
    with unchanged(target):
        if output is not None:
            new.embeddings().save(output)
        if save_model is not None:
            new.save(save_model)
    _report(graph, change, old.reading.directed)
    return new


def _removals(
    graph: Graph, like: Reading, batch: Batch, edges: Any, nodes: Any, options: ReadOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the keys of the edges and the rows of the nodes. Those not found are reported."""
    keys = rows = np.empty(0, np.int64)
    if edges is not None:
        ids = [*graph.ids, *batch.new_ids]
        keys = read_batch(edges, ids, like, replace(options, weight=None, sequences=False)).keys()
        there = np.r_[graph.keys, batch.keys()]
        if absent := int((~np.isin(keys, there)).sum()) // (1 if like.directed else 2):
            logger.warning("Not in the graph, and so not removed: %s.", count(absent, "edge"))
    if nodes is not None:
        nodes = read_nodes(nodes, options.encoding)
        rows = NodeFinder([*graph.ids, *batch.new_ids]).match_each(nodes)
        if strays := [nodes[i] for i in np.flatnonzero(rows < 0)]:
            what = count(len(strays), "id")
            logger.warning("Not in the graph, and so not removed: %s (%s).", what, some(strays))
    return keys, rows[rows >= 0]


def _report(before: Graph, change: Change, directed: bool) -> None:
    after, stored, come = change.graph, 1 if directed else 2, int((change.origin < 0).sum())
    logger.info(
        "Added %s and %s; removed %s and %s; the neighbours of %s changed.",
        count(come, "node"),
        count((after.num_edges - before.num_edges + change.removed) // stored, "edge"),
        count(before.num_nodes + come - after.num_nodes, "node"),
        count(change.removed // stored, "edge"),
        count(int((change.share > 0).sum()), "node"),
    )
