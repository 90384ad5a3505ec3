"""What a model remembers of its updates."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.graph import Graph, hash_ids
from pyg_deepwalk.readers.logs import EdgeRows


class Applied(NamedTuple):
    """The hashes of the ``rows`` that a batch added. If it had ``grown``, it also had old ones."""

    rows: np.ndarray
    grown: bool = False

    @classmethod
    def of_edges(cls, graph: Graph, directed: bool) -> "Applied":
        """Takes each edge for one row, where a graph came without its rows."""
        assert graph.weight is not None
        rows = EdgeRows(graph.row, graph.col, graph.weight)
        return cls(
            hash_rows(rows.take(directed | (rows.source < rows.target)), graph.ids, directed)
        )


@dataclass(frozen=True, eq=False)
class History:
    """What the start of training and the updates leave behind that the graph does not show.

    Attributes:
        updates: How many have changed the graph.
        removed: Whether any edge was removed, which the vectors have seen all the same.
        incomplete: Whether the graph lacks held-out edges, which format 1 did not keep.
        batches: The weighted batches that were added, beginning with the first graph.
        drift: The share of the edges that have changed since the last full training.
        epochs: How many of the model's epochs were those of updates, on a part of the graph.
        log: The rows of a log with times, from which the half-life and the ranking are fitted.
        init: The record of the vectors that training started from.
        unfinished: The steps and the planned steps of a run that was cut short.
    """

    updates: int = 0
    removed: bool = False
    incomplete: bool = False
    batches: tuple[Applied, ...] = ()
    drift: float = 0.0
    epochs: int = 0
    log: EdgeRows | None = None
    init: dict[str, Any] | None = None
    unfinished: dict[str, int] | None = None


def hash_rows(rows: EdgeRows, ids: Sequence[Hashable], directed: bool) -> np.ndarray:
    """Returns an int64 for each row, from the text of its two ids, its weight and its time."""
    used, (first, second) = np.zeros(len(ids), bool), np.empty((2, len(ids)), np.uint64)
    used[rows.source] = used[rows.target] = True
    first[used], second[used] = hash_ids(list(compress(ids, used.tolist())))
    hashes = first[rows.source] * second[rows.target]
    if not directed:
        hashes += first[rows.target] * second[rows.source]
    hashes += rows.weight.view(np.uint32) * np.uint64(0x9E3779B97F4A7C15)
    if rows.time is not None:
        hashes += rows.time.view(np.uint64) * np.uint64(0xD1B54A32D192ED03)
    return hashes.view(np.int64)
