"""Carrying a model's tables over to a changed graph, and training where it changed or anew."""

import numpy as np
import torch

from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.embedder.options import UpdateOptions
from pyg_deepwalk.embedder.updates.changes import Change
from pyg_deepwalk.embeddings.alignment import rotate
from pyg_deepwalk.embeddings.neighbours import average_walks, fill_outwards, mean_operator
from pyg_deepwalk.nn.model import DeepWalk

# A longer walk would spend most of its steps where nothing changed.
WALK_LENGTH = 16


def kept_rows(old: Graph, change: Change) -> np.ndarray:
    """Returns a mask of the nodes that had an edge before the change and still have one."""
    return (change.origin >= 0) & ~old.isolated[change.origin] & ~change.graph.isolated


def retrain(old: DeepWalk, new: DeepWalk, change: Change, epochs: int, progress: bool) -> None:
    """Trains a fresh model on the whole graph, and rotates it into the old one's space.

    Vectors that were fitted to a sparser graph hold noise in the directions that its structure
    left free. More training hardly removes it, so only a random start gives the full quality.
    """
    kept = kept_rows(old.graph, change)
    tables = [as_numpy(table) for table in new.fit(epochs, progress=progress).tables[:2]]
    rotate(tables[0][kept], as_numpy(old.tables.inputs)[change.origin[kept]], *tables)
    _store(new, tables)


def carry_over(old: DeepWalk, new: DeepWalk, change: Change, around: Graph, freeze: bool) -> None:
    """Copies the trained rows into a fresh model, and starts the others from their neighbours.

    Args:
        old: The trained model.
        new: An untrained one on the CPU. Rows that reach no trained row keep their random start.
        change: What led from the one's graph to the other's.
        around: The new graph, without direction.
        freeze: Whether the copies must be exact.
    """
    kept = kept_rows(old.graph, change)
    rows, earlier = np.flatnonzero(kept), change.origin[kept]
    share = np.zeros(len(rows)) if freeze else change.share[rows]
    tables, trained = list(map(as_numpy, new.tables)), list(map(as_numpy, old.tables))
    for table, before in zip(tables[:2], trained[:2], strict=True):
        table[rows] = before[earlier]
    for state, before in zip(tables[2:], trained[2:], strict=True):
        # Adagrad's sum slows a row for good, so it forgets as much as the neighbours changed.
        state[rows] = before[earlier] ** (1 - share) * state[rows] ** share
    fill_outwards(around, kept, *tables[:2])
    # The plain mean would make a hub's new leaf look like the hub, and not like its other leaves.
    average_walks(around, kept, tables[0], steps=2, by_rarity=True)
    if (moved := share > 0.5).any():  # A few walks cannot carry a row to another community.
        mean, pull = mean_operator(around)[rows[moved]], 2 * share[moved, None] - 1
        for table in tables[:2]:
            table[rows[moved]] += pull * (mean @ table - table[rows[moved]])
    _store(new, tables)
    new.set_extra_state(old.get_extra_state())  # With the rate that the sums were gathered at.


def _store(model: DeepWalk, arrays: list[np.ndarray]) -> None:
    """Writes arrays back to the first tables. Of bfloat16 or GPU tables, they were copies."""
    for table, array in zip(model.tables, arrays, strict=False):
        table.copy_(torch.from_numpy(array))
    model.mark_changed()


def train_changes(
    model: DeepWalk, share: np.ndarray, frozen: np.ndarray, options: UpdateOptions
) -> None:
    """Trains on short walks. Each node starts its ``share`` of ``walks_per_node``."""
    length, walks = model.settings.walk_length, model.settings.walks_per_node
    # Rounding the running total gives a hub with one new edge its small chance of a walk.
    wanted = np.cumsum(share * (model.graph.degree > 0) * (walks or 0))
    counts = np.diff(np.ceil(wanted - 1e-6).astype(np.int64), prepend=0)
    if not counts.any():
        return
    rows = torch.from_numpy(np.flatnonzero(frozen))
    states = [(state, state[rows]) for state in model.tables[2:]]
    for state, _ in states:  # Adagrad divides by the state, so these rows take steps of 0.
        state[rows] = torch.inf
    starts = np.repeat(np.arange(model.num_nodes), counts)
    corpus = model.corpus(starts, walk_length=min(length, WALK_LENGTH), walks_per_node=1)
    model.fit_corpus(corpus, options.epochs or 1, options.progress)
    for state, before in states:
        state[rows] = before
