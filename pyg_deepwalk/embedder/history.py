"""What a model remembers of its updates, so that no row's weight is added twice.

The rows of each weighted batch are kept as hashes. A later batch that contains all the rows of an
earlier one is that batch again, or that batch with more rows, and only the other rows count. A
batch that shares just some rows with an earlier one is new: people buy the same product again.
A row with a time cannot come again by chance, so such rows are recognised one by one.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.graph import hash_ids
from pyg_deepwalk.readers.logs import EdgeRows

# So many different rows do not all come again by chance.
CONCLUSIVE_ROWS = 16


class Applied(NamedTuple):
    """One batch. It held ``rows``, and the earlier batches whose positions are in ``extends``."""

    rows: np.ndarray
    extends: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class History:
    """What the start of training and the updates leave behind that the graph does not show.

    Attributes:
        updates: How many have changed the graph.
        removed: Whether any edge was removed, which the vectors have seen all the same.
        incomplete: Whether the graph lacks held-out edges, which format 1 did not keep.
        batches: The weighted batches that were added, beginning with the first graph.
        unrecorded: Whether the graph also has weights from rows that ``batches`` lacks.
        files: Format 1 kept only a digest of the name and edges of each file that was added.
        drift: The share of the edges that have changed since the last full training.
        epochs: How many of the model's epochs were those of updates, on a part of the graph.
        log: The rows of a log with times, by which the link scores are fitted again.
        init: The record of the vectors that training started from.
    """

    updates: int = 0
    removed: bool = False
    incomplete: bool = False
    batches: tuple[Applied, ...] = ()
    unrecorded: bool = False
    files: tuple[str, ...] = ()
    drift: float = 0.0
    epochs: int = 0
    log: EdgeRows | None = None
    init: dict[str, Any] | None = None


def hash_rows(rows: EdgeRows, ids: Sequence[Hashable], directed: bool) -> np.ndarray:
    """Returns an int64 for each row, from the text of its two ids, its weight and its time."""
    first, second = hash_ids(ids)
    hashes = first[rows.source] * second[rows.target]
    if not directed:
        hashes += first[rows.target] * second[rows.source]
    hashes += rows.weight.view(np.uint32) * np.uint64(0x9E3779B97F4A7C15)
    if rows.time is not None:
        hashes += rows.time.view(np.uint64) * np.uint64(0xD1B54A32D192ED03)
    return hashes.view(np.int64)


def find_new_timed_rows(hashes: np.ndarray, batches: Sequence[Applied]) -> np.ndarray:
    """Returns the positions of the new rows. Each earlier row accounts for one equal row."""
    order = np.argsort(hashes, kind="stable")
    values, counts = np.unique(hashes, return_counts=True)
    earlier = np.sort(np.concatenate([hashes[:0], *(batch.rows for batch in batches)]))
    known = np.searchsorted(earlier, values, "right") - np.searchsorted(earlier, values)
    first_new = np.repeat(np.cumsum(counts) - counts + known, counts)
    return np.sort(order[np.arange(len(hashes)) >= first_new])


def find_new_rows(
    hashes: np.ndarray, batches: Sequence[Applied]
) -> tuple[np.ndarray, tuple[int, ...]]:
    """Returns the positions of the new rows, and of the earlier batches that hold the others."""
    new, present = np.arange(len(hashes)), np.sort(hashes)
    found: list[int] = []
    for number, (rows, extends) in enumerate(batches):
        if len(rows) > len(new) or not set(extends) <= set(found):
            continue
        if (present.take(np.searchsorted(present, rows[:32]), mode="clip") != rows[:32]).any():
            continue  # This rules out most batches without a sort.
        if (repeated := _find_batch(hashes[new], rows, certain=bool(extends))) is not None:
            new = np.delete(new, repeated)
            found.append(number)
    return new, tuple(found)


def _find_batch(hashes: np.ndarray, rows: np.ndarray, certain: bool) -> np.ndarray | None:
    """Returns where ``hashes`` holds ``rows``, unless some are missing or it may be by chance."""
    if np.array_equal(hashes[: len(rows)], rows):
        return np.arange(len(rows))
    order = np.argsort(hashes, kind="stable")
    values, counts = np.unique(rows, return_counts=True)
    start, stop = (np.searchsorted(hashes[order], values, side) for side in ("left", "right"))
    if (stop - start < counts).any():
        return None
    # Among few nodes, a busy day contains the rows of a quiet one, but most of them more often.
    same_counts = np.mean(stop - start == counts) >= 0.5
    large = 2 * len(rows) >= len(hashes) or len(values) >= CONCLUSIVE_ROWS
    if not (certain or (same_counts and large)):
        return None
    return order[np.repeat(start - np.cumsum(counts) + counts, counts) + np.arange(len(rows))]
