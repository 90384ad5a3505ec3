"""Adding edges to a graph, and taking edges and nodes out."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.embedder.updates.batches import Batch
from pyg_deepwalk.links.keys import among
from pyg_deepwalk.readers.logs import EdgeRows

NONE = np.empty(0, np.int64)
_TINY = np.finfo(np.float64).tiny


@dataclass(frozen=True)
class Change:
    """A graph after a change. The old rows keep their order, and the new ones follow.

    Attributes:
        graph: The changed graph.
        origin: For each row, its row before, or -1 for a new node.
        share: For each row, how much its neighbours changed, from 0 to 1 for a new node.
        removed: How many stored edges of the old graph went.
        drift: The share of the edges that changed, from 0 to 1.
        stays: A mask of the old and the new nodes that were not removed.
    """

    graph: Graph
    origin: np.ndarray
    share: np.ndarray
    removed: int
    drift: float
    stays: np.ndarray


def apply_change(
    old: Graph,
    batch: Batch,
    repeats: str = "add",
    cut_edges: np.ndarray = NONE,
    cut_rows: np.ndarray = NONE,
) -> Change:
    """Adds a batch and then removes, so that a removal wins.

    Args:
        old: It is left as it is.
        batch: The edges to add.
        repeats: What becomes of the weight of an edge that is there: add or replace.
        cut_edges: The edges to remove, as sorted ``Graph.keys``.
        cut_rows: The nodes to remove.
    """
    added = batch.graph
    keys, before, after = _merge(old, added, repeats)
    source, target = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    stays = np.ones(added.num_nodes, bool)
    stays[cut_rows] = False
    if len(cut_edges) or len(cut_rows):
        after[among(keys, cut_edges) | ~stays[source] | ~stays[target]] = 0
    ends = (source, target) if batch.schema.directed else (source,)
    share, drift = _shares(ends, before, after, len(stays)), _drift(before, after)
    removed = np.count_nonzero(before[~(kept := after > 0)])
    if not kept.all() or not stays.all():
        number = np.cumsum(stays, dtype=np.int32) - 1
        source, target, after = number[source[kept]], number[target[kept]], after[kept]
    if not len(source):
        raise InputError("The change would leave no edge, so there is nothing to train on.")
    ids = list(compress(added.ids, stays.tolist()))
    rowptr = np.searchsorted(source, np.arange(len(ids) + 1, dtype=np.int32))
    types = None if added.node_type is None else added.node_type[stays]
    graph = Graph(
        rowptr, target, None if old.weight is None else after, ids, types, added.type_names
    )
    origin = np.flatnonzero(stays)
    origin[origin >= old.num_nodes] = -1
    return Change(graph, origin, share[stays], int(removed), drift, stays)


def change_log(
    log: EdgeRows, batch: Batch, repeats: str, cut_edges: np.ndarray, stays: np.ndarray
) -> EdgeRows:
    """Does to the rows of a log what :func:`apply_change` does to its graph."""

    def without(rows: EdgeRows, keys: np.ndarray) -> EdgeRows:
        if not len(keys):
            return rows
        return rows.take(~among(rows.source.astype(np.int64) << 32 | rows.target, keys))

    if (new := batch.listed) is not None:
        if new.time is None:
            new = replace(new, time=np.full(len(new.source), batch.schema.latest_time))
        log = without(log, batch.graph.keys if repeats == "replace" else NONE)
        log = EdgeRows(*map(np.concatenate, zip(log, new, strict=True)))
    log = log if stays.all() else log.take(stays[log.source] & stays[log.target])
    log, number = without(log, cut_edges), np.cumsum(stays, dtype=np.int32) - 1
    return EdgeRows(number[log.source], number[log.target], log.weight, log.time)


def _merge(old: Graph, new: Graph, repeats: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the sorted keys of all edges, and their weights before and after."""
    keys, added, before, weight = old.keys, new.keys, _weights(old), _weights(new)
    at = np.searchsorted(keys, added)
    there = keys.take(at, mode="clip") == added
    after = before.copy()
    if old.weight is not None:
        with np.errstate(over="ignore"):
            after[at[there]] = weight[there] + (before[at[there]] if repeats == "add" else 0)
        if not np.isfinite(after).all():
            raise InputError("An edge's weights add up past float32. Scale the weights down.")
    at, added, weight = at[~there], added[~there], weight[~there]
    return np.insert(keys, at, added), np.insert(before, at, 0), np.insert(after, at, weight)


def _weights(graph: Graph) -> np.ndarray:
    return np.ones(graph.num_edges, np.float32) if graph.weight is None else graph.weight


def _drift(before: np.ndarray, after: np.ndarray) -> float:
    """The share of the edges that changed. One that only changed its weight counts in part."""
    larger = np.maximum(before, after)
    at = np.flatnonzero(before != after)
    changes = np.abs(after[at] - before[at]) / larger[at]
    return float(changes.sum(dtype=np.float64) / np.count_nonzero(larger))


def _shares(
    ends: tuple[np.ndarray, ...], before: np.ndarray, after: np.ndarray, size: int
) -> np.ndarray:
    """The total variation distance between each node's first steps, before and after.

    It ignores a common factor in the weights, which changes no walk.
    """
    touched = np.zeros(size, bool)
    for nodes in ends:
        touched[nodes[before != after]] = True
    edges = [np.flatnonzero(touched[nodes]) for nodes in ends]
    owner = np.concatenate([nodes[at] for nodes, at in zip(ends, edges, strict=True)])
    weights = (weight[np.concatenate(edges)] for weight in (before, after))
    chances = [w / np.maximum(np.bincount(owner, w, size), _TINY)[owner] for w in weights]
    in_common = np.bincount(owner, np.minimum(*chances), size)
    return np.where(touched, (1 - in_common).round(6), 0.0)
