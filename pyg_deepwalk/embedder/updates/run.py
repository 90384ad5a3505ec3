"""An update from start to end: reading the change, training, and saving."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pyg_deepwalk.backends.devices import check_device
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.core.types import GraphSource
from pyg_deepwalk.embedder.history import Applied
from pyg_deepwalk.embedder.options import UpdateOptions
from pyg_deepwalk.embedder.state import ModelView, check_targets
from pyg_deepwalk.embedder.updates.attributes import grow_features, read_given
from pyg_deepwalk.embedder.updates.batches import Batch, read_batch
from pyg_deepwalk.embedder.updates.changes import NONE, Change, apply_change, change_log
from pyg_deepwalk.embedder.updates.repeats import drop_counted_rows
from pyg_deepwalk.embedder.updates.times import fade_anew, refuse_gap
from pyg_deepwalk.embedder.updates.warm_start import carry_over, kept_rows, retrain, train_changes
from pyg_deepwalk.embeddings.neighbours import both_ways
from pyg_deepwalk.embeddings.sharpening import rotate_whitening
from pyg_deepwalk.io.locking import Snapshot, unchanged
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.links.keys import among
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.typed import check_relations
from pyg_deepwalk.readers import ReadOptions
from pyg_deepwalk.readers.id_lists import read_nodes
from pyg_deepwalk.readers.logs import age_graph

logger = logging.getLogger(__name__)
#: An update trains anew if earlier ones have changed the first share of the edges since the last
#: full training, or if it brings that share to the second.
STALE, TOO_LARGE = 0.08, 0.25


def update_model[State: ModelView](
    old: State, edges: GraphSource | None, options: UpdateOptions, how: ReadOptions
) -> State:
    """Does the work of ``Embedder.update``."""
    freeze, device, log = bool(options.freeze), check_device(options.device), old.log()
    _check_job(old, edges, options)
    target = None if options.save_model is None else Snapshot.of(options.save_model)
    if target and old.origin.file and old.origin.file.path == target.path:
        target = old.origin.file

    graph, unseen, drift = old.model.graph, np.zeros(old.model.num_nodes), old.history.drift
    if old.held_out is not None:  # They come back, and are trained on like new edges.
        restored = apply_change(graph, Batch(old.held_out, old.schema))
        graph, unseen, drift = restored.graph, restored.share, restored.drift
    read = read_batch(edges, graph, old.schema, how)
    batch, batches = _new_rows(old, graph, read, options)
    batch, given = read_given(old, batch, options.features, how.encoding)
    cut_edges, cut_rows = _removals(graph, batch, options, how)
    # A node that only rows of earlier batches name was removed since, and must not come back.
    back = np.flatnonzero(~read.graph.isolated & batch.graph.isolated[: read.graph.num_nodes])
    back = np.setdiff1d(back[back >= graph.num_nodes], NONE if given is None else given.rows)
    graph, schema = age_graph(graph, old.schema, batch.schema), batch.schema
    change = apply_change(graph, batch, options.repeats, cut_edges, np.r_[cut_rows, back])
    change = replace(change, share=np.maximum(change.share, unseen[change.origin]))
    log = log and change_log(log, batch, options.repeats, cut_edges, change.stays)
    check_targets(options.output, options.save_model, change.graph.ids)
    settings = replace(old.model.requested, seed=old.model.seed)
    check_relations(settings, schema)

    kept, drift = kept_rows(old.model.graph, change), drift + (1 - drift) * change.drift
    changed = not change.graph.same_edges(graph) or bool(change.share.any())
    anew = _retrains(old, options, changed and (old.history.drift > STALE or drift > TOO_LARGE))
    if anew and log is not None and schema.auto_half_life:
        faded, schema = fade_anew(change.graph, log, schema)
        change = replace(change, graph=faded)
    around = both_ways(change.graph) if schema.directed else change.graph
    features = grow_features(old.features, given, change, around)
    trained = DeepWalk.from_settings(change.graph, settings)
    if anew:
        logger.info("Training anew. Since the last time, %.0f%% of the edges changed.", 100 * drift)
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
        log=log,
        drift=0.0 if anew else drift,
        epochs=0 if anew else old.history.epochs + spent,
        unfinished=None if anew else old.history.unfinished,
    )
    embedder: Callable[..., State] = type(old)
    new = embedder(trained, schema, old.sharpening, features, history)
    new.ranking = None if anew else old.ranking  # After a full training it is due again.
    new.origin = old.origin._replace(file=target or old.origin.file, updated=True)
    if old.steps and anew:
        _sharpen_anew(new, old.vectors()[change.origin[kept]], kept)
    elif old.steps:  # The whitening stays, and smoothing must not move the rows that are still.
        before, idle = old.sharpened(), not changed and given is None
        if old.features and features:
            kept |= features.unlinked & old.features.unlinked[change.origin] & (change.origin >= 0)
        still = kept & (freeze or idle)
        new.sharpen(before.whitening).vectors[still] = before.vectors[change.origin[still]]
    # The model goes last: if anything fails before, the same command can simply run again.
    with unchanged(target):
        if options.output is not None:
            new.embeddings().save(options.output)
        if options.save_model is not None:
            new.save(options.save_model, ranking=options.ranking)
    _report(graph, change, schema.directed)
    return new


def _check_job(old: ModelView, edges: GraphSource | None, options: UpdateOptions) -> None:
    sources = edges, options.remove_edges, options.remove_nodes, options.features
    if all(source is None for source in sources) and not options.retrain:
        raise InputError("There is nothing to change. Give edges to add, or something to remove.")
    if options.retrain and old.schema.sequences:
        raise InputError(
            "The model was trained on sequences, which it does not keep. Drop retrain, or embed "
            "the sequences again."
        )
    check_targets(options.output, options.save_model)
    check_outputs(options.output, inputs=old.origin.inputs)
    check_outputs(options.output, options.save_model, inputs=sources)
    if options.save_model is not None:
        old.origin.refuse_data_file(options.save_model)
    old.check_whole()


def _new_rows(
    old: ModelView, graph: Graph, batch: Batch, options: UpdateOptions
) -> tuple[Batch, tuple[Applied, ...]]:
    """Returns the part of a batch that counts, and the model's batches with this one."""
    listed, log, batches = batch.listed, old.log(), old.applied()
    if batch.graph.num_nodes > graph.num_nodes and batch.graph.isolated[: graph.num_nodes].all():
        like = some(graph.ids)
        logger.warning("None of these nodes is in the model, whose ids are like %s.", like)
    if listed is not None and log is not None:
        refuse_gap(listed, log, old.schema, options.max_gap)
    if listed is None or options.repeats == "replace":
        return batch, batches
    batches = batches or (Applied.of_edges(graph, old.schema.directed),)
    batch, added = drop_counted_rows(batch, *(((), None) if options.new_batch else (batches, log)))
    return batch, (*batches, added) if len(added.rows) else batches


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
    graph: Graph, batch: Batch, options: UpdateOptions, how: ReadOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the keys of the edges and the rows of the nodes. Those not found are reported."""
    keys = rows = NONE
    if options.remove_edges is not None:
        how = replace(how, weight=None, sequences=False)
        time = batch.schema.time_column if how.time else None
        schema = replace(batch.schema, time_column=time, quantity_column=None)
        keys = read_batch(options.remove_edges, batch.graph, schema, how).graph.keys
        there = among(keys, graph.keys) | among(keys, batch.graph.keys)
        if absent := int((~there).sum()) // (1 if schema.directed else 2):
            logger.warning("Not in the graph, and so not removed: %s.", count(absent, "edge"))
    if options.remove_nodes is not None:
        nodes = read_nodes(options.remove_nodes, how.encoding)
        rows = NodeFinder.of(batch.graph).match(nodes, name="remove_nodes")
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
