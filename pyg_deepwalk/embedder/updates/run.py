"""An update from start to end: reading the change, training, and saving."""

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
from pyg_deepwalk.embedder.state import ModelView, check_targets
from pyg_deepwalk.embedder.updates.attributes import grow_features, read_given
from pyg_deepwalk.embedder.updates.batches import Batch, read_batch
from pyg_deepwalk.embedder.updates.changes import Change, apply_change, change_log
from pyg_deepwalk.embedder.updates.repeats import drop_applied_rows
from pyg_deepwalk.embedder.updates.warm_start import carry_over, kept_rows, retrain, train_changes
from pyg_deepwalk.embeddings.neighbours import both_ways
from pyg_deepwalk.embeddings.sharpening import rotate_whitening
from pyg_deepwalk.io.locking import Snapshot, unchanged
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.typed import check_relations
from pyg_deepwalk.readers import EdgeSchema, ReadOptions
from pyg_deepwalk.readers.id_lists import read_nodes
from pyg_deepwalk.readers.logs import age_graph

logger = logging.getLogger(__name__)
#: An update trains anew if earlier ones have changed the first share of the edges since the last
#: full training, or if it brings that share to the second.
STALE, TOO_LARGE = 0.08, 0.25

State = TypeVar("State", bound=ModelView)


def update_model(old: State, edges: Any, options: UpdateOptions, how: ReadOptions) -> State:
    """Does the work of ``Embedder.update``."""
    freeze, features, device = bool(options.freeze), options.features, check_device(options.device)
    output, save_model = options.output, options.save_model
    sources = edges, options.remove_edges, options.remove_nodes, features
    if all(source is None for source in sources) and not options.retrain:
        raise InputError("There is nothing to change. Give edges to add, or something to remove.")
    if options.retrain and old.schema.sequences:
        raise InputError(
            "The model was trained on sequences, which it does not keep. Drop retrain, or embed "
            "the sequences again."
        )
    check_targets(output, save_model)
    check_outputs(output, inputs=old.origin.inputs)
    check_outputs(output, save_model, inputs=sources)
    old.check_whole()
    target = None if save_model is None else Snapshot.of(save_model)
    if target and old.origin.file and old.origin.file.path == target.path:
        target = old.origin.file

    graph, unseen, drift = old.model.graph, np.zeros(old.model.num_nodes), old.history.drift
    if old.held_out is not None:  # They come back, and are trained on like new edges.
        restored = apply_change(graph, Batch.among(old.held_out, old.schema))
        graph, unseen, drift = restored.graph, restored.share, restored.drift
    batch, batches = read_batch(edges, graph.ids, old.schema, how), old.applied()
    if batch.new_ids and len(batch.new_ids) == len(batch.rows):
        logger.warning(
            "None of these nodes is in the model, whose ids are like %s.", some(graph.ids)
        )
    if options.repeats == "add":
        batch, batches = drop_applied_rows(old, graph, batch, edges, options.new_batch)
    batch, given = read_given(old, batch, features, how.encoding)
    graph = age_graph(graph, old.schema, batch.schema)
    cuts = _removals(graph, old.schema, batch, options.remove_edges, options.remove_nodes, how)
    change = apply_change(graph, batch, options.repeats, *cuts)
    change = replace(change, share=np.maximum(change.share, unseen[change.origin]))
    check_targets(output, save_model, change.graph.ids)
    around = both_ways(change.graph) if old.schema.directed else change.graph
    blended = grow_features(old.features, given, change, around)

    settings = replace(old.model.requested, seed=old.model.seed)
    check_relations(settings, batch.schema)
    trained = DeepWalk(change.graph, **asdict(settings))
    kept, drift = kept_rows(old.model.graph, change), drift + (1 - drift) * change.drift
    changed = not change.graph.same_edges(graph) or bool(change.share.any())
    due = changed and (old.history.drift > STALE or drift > TOO_LARGE)
    if anew := _retrains(old, options, due):
        logger.info("Training anew, as %.0f%% of the edges have changed.", 100 * drift)
        retrain(old.model, trained.to(device), change, old.full_epochs, options.progress)
    else:
        carry_over(old.model, trained, change, around, freeze)
        train_changes(trained.to(device), change.share, kept & freeze, options)
    spent = trained.epochs_trained - old.model.epochs_trained

    history = replace(
        old.history,
        updates=old.history.updates + changed,
        removed=old.history.removed or change.removed > 0,
        batches=batches,
        unrecorded=old.history.unrecorded or not old.applied(),
        log=change_log(old.log(), batch, options.repeats, cuts[0], change.stays),
        drift=0.0 if anew else drift,
        epochs=0 if anew else old.history.epochs + spent,
    )
    schema = replace(
        old.schema,
        time_format=batch.schema.time_format,
        latest_time=batch.schema.latest_time,
        relations=batch.schema.relations,
    )
    new = type(old)(trained, schema, old.sharpening, blended, history)
    if not anew:  # After a full training it is due again, as after fit.
        new.ranking = old.ranking
    new.origin = old.origin._replace(file=target or old.origin.file, updated=True)
    if old.steps and anew:
        _sharpen_anew(new, old.vectors()[change.origin[kept]], kept)
    elif old.steps:  # The whitening stays, and smoothing must not move the rows that are still.
        before, idle = old.sharpened(), not changed and features is None
        if old.features and blended:
            kept |= blended.unlinked & old.features.unlinked[change.origin] & (change.origin >= 0)
        still = kept & (freeze or idle)
        new.sharpen(before.whitening).vectors[still] = before.vectors[change.origin[still]]
    # The model goes last: if anything fails before, the same command can simply run again.
    with unchanged(target):
        if output is not None:
            new.embeddings().save(output)
        if save_model is not None:
            new.save(save_model, ranking=options.ranking)
    _report(graph, change, old.schema.directed)
    return new


def _retrains(old: ModelView, options: UpdateOptions, due: bool) -> bool:
    """Whether to train anew. Random walks cannot replace the user's sequences, which are gone."""
    if options.retrain is not None:
        return options.retrain
    if due and (options.freeze or old.schema.sequences):
        remedy = "Update once without freeze" if options.freeze else "Embed the sequences again"
        logger.warning("Much has changed since the last full training. %s.", remedy)
        return False
    return due


def _sharpen_anew(new: ModelView, before: np.ndarray, kept: np.ndarray) -> None:
    """Fits a whitening that leads into the old space. The old one would magnify the new noise."""
    vectors, whitening = new.sharpen()
    if whitening is not None and new.sharpening.whiten:
        rotate_whitening(whitening, vectors[kept], before, new.model.embedding_dim, new.sharpening)
        new.sharpen(whitening)


def _removals(
    graph: Graph, like: EdgeSchema, batch: Batch, edges: Any, nodes: Any, options: ReadOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the keys of the edges and the rows of the nodes. Those not found are reported."""
    keys = rows = np.empty(0, np.int64)
    if edges is not None:
        ids = [*graph.ids, *batch.new_ids]
        plain = replace(options, weight=None, sequences=False)
        timed = like if options.time else replace(like, time_column=None)
        keys = read_batch(edges, ids, timed, plain).keys()
        there = np.r_[graph.keys, batch.keys()]
        if absent := int((~np.isin(keys, there)).sum()) // (1 if like.directed else 2):
            logger.warning("Not in the graph, and so not removed: %s.", count(absent, "edge"))
    if nodes is not None:
        nodes = read_nodes(nodes, options.encoding)
        rows = NodeFinder([*graph.ids, *batch.new_ids]).match(nodes, name="remove_nodes")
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
