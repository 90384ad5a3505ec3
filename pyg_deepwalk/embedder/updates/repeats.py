"""Taking the rows that were applied before out of a batch."""

import logging
from dataclasses import replace
from hashlib import blake2b
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.embedder.history import (
    CONCLUSIVE_ROWS,
    Applied,
    find_new_rows,
    find_new_timed_rows,
    hash_rows,
)
from pyg_deepwalk.embedder.state import ModelView
from pyg_deepwalk.embedder.updates.batches import Batch
from pyg_deepwalk.readers.logs import EdgeRows, graph_of

logger = logging.getLogger(__name__)


def drop_applied_rows(
    model: ModelView, graph: Graph, batch: Batch, source: Any, new_batch: bool
) -> tuple[Batch, tuple[Applied, ...]]:
    """Returns the rows of ``batch`` that count, and the model's batches with this one.

    Args:
        model: The model before the update.
        graph: Its whole graph.
        batch: The edges that were read from ``source``.
        source: What the user gave.
        new_batch: Whether all rows count, whatever came before.
    """
    batches, listed = model.applied(), batch.listed
    if listed is None or not len(listed.source):
        return batch, batches
    ids = [*graph.ids, *batch.new_ids]
    hashes = hash_rows(listed, [ids[row] for row in batch.rows.tolist()], batch.schema.directed)
    earlier, extends = () if new_batch else batches, tuple[int, ...]()
    if listed.time is None:
        new, extends = find_new_rows(hashes, earlier)
    else:
        new = find_new_timed_rows(hashes, earlier)
    if len(new):
        batches = (*batches, Applied(hashes[new], extends))
    if not new_batch and not extends and _known_without_rows(model, graph, batch, source):
        new = new[:0]
    if len(new) == len(hashes):
        return batch, batches
    logger.warning(
        "Applied before, and not counted again: %s of %s. If they are new, give --new_batch.",
        *(f"{len(hashes) - len(new):,}", count(len(hashes), "row")),
    )
    return _only_rows(batch, listed.take(new), graph.num_nodes), batches


def _only_rows(batch: Batch, rest: EdgeRows, num_nodes: int) -> Batch:
    """Also drops the new nodes of the other rows: they were removed, and must not come back."""
    stays = batch.rows < num_nodes
    stays[rest.source] = stays[rest.target] = True
    rows, number = batch.rows[stays], np.cumsum(stays, dtype=np.int32) - 1
    new, place = np.unique(rows[rows >= num_nodes], return_inverse=True)
    rows[rows >= num_nodes] = num_nodes + place
    rest = replace(rest, source=number[rest.source], target=number[rest.target])
    return replace(
        batch,
        graph=graph_of(rest, list(compress(batch.graph.ids, stays)), batch.schema),
        rows=rows,
        new_ids=[batch.new_ids[row - num_nodes] for row in new.tolist()],
        listed=rest,
    )


def _known_without_rows(model: ModelView, graph: Graph, batch: Batch, source: Any) -> bool:
    """Recognises a repeated batch without its rows, which format 1 and a bare ``Graph`` lack."""
    edges = batch.graph
    unrecorded = model.history.unrecorded or not model.applied()
    if unrecorded and edges.weight is not None and graph.weight is not None:
        keys, known = batch.keys(), graph.keys
        at = np.searchsorted(known, keys).clip(max=len(known) - 1)
        surplus = np.where(known[at] == keys, graph.weight[at], 0) - edges.weight
        # A new day has some new edge, or at least changes most of the weights that it touches.
        large = edges.num_edges >= min(2 * CONCLUSIVE_ROWS, graph.num_edges)
        if large and (surplus >= 0).all() and np.mean(surplus == 0) >= 0.5:
            return True
    if not (model.history.files and is_path(source)):
        return False
    digest = blake2b(ascii([Path(source).name, list(map(str, edges.ids))]).encode(), digest_size=16)
    for array in (edges.rowptr, edges.col, edges.weight):
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest() in model.history.files
