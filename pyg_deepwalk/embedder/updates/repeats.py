"""Counting each row once, by the hashes of the batches that a model has counted.

A row with a time hardly comes again by chance, so such rows are recognised one by one. A row with
none does, because people buy the same product again. Those are recognised only as whole batches.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.embedder.history import Applied, hash_rows
from pyg_deepwalk.embedder.updates.batches import Batch
from pyg_deepwalk.readers.logs import EdgeRows, graph_of, show_time

logger = logging.getLogger(__name__)
# So many different rows do not all come again by chance.
_CONCLUSIVE_ROWS = 16


def drop_counted_rows(
    batch: Batch, counted: Sequence[Applied], log: EdgeRows | None
) -> tuple[Batch, Applied]:
    """Returns a batch without the rows that were counted before, and the record of the others.

    Args:
        batch: Weighted edges.
        counted: The model's earlier batches.
        log: The model's rows, if they have times.
    """
    listed, ids, directed = batch.listed, batch.graph.ids, batch.schema.directed
    assert listed is not None
    hashes = hash_rows(listed, ids, directed)
    if listed.time is not None:
        new = _unmatched(hashes, np.concatenate([hashes[:0], *(each.rows for each in counted)]))
        _refuse_split_day(listed.time, np.delete(listed.time, new), hashes, counted, log)
    else:
        new = _outside_batches(hashes, counted)
    if log is not None:  # The export may have lost its times, or give them less exactly.
        past = listed.take(new if listed.time is None else new[listed.time[new] <= log.times.max()])
        if len(past.source) >= _CONCLUSIVE_ROWS:
            given, own = (hash_rows(replace(r, time=None), ids, directed) for r in (past, log))
            _refuse_overlap(given, [own], "write their times as the first log did")
    if grown := len(new) < len(hashes):
        logger.warning(
            "Applied before, and not counted again: %s of %s. If they are new, give --new_batch.",
            *(f"{len(hashes) - len(new):,}", count(len(hashes), "row")),
        )
        graph = graph_of(listed := listed.take(new), ids, batch.schema)
        graph = graph.with_types(batch.graph.node_type, batch.graph.type_names)
        batch = Batch(graph, batch.schema, listed)
    return batch, Applied(hashes[new], grown)


def _refuse_split_day(
    time: np.ndarray,
    known: np.ndarray,
    hashes: np.ndarray,
    batches: Sequence[Applied],
    log: EdgeRows | None,
) -> None:
    """Refuses a batch whose ``known`` times may be those of second purchases on one date.

    An export that overlaps an earlier batch holds its first or last row, or all its rows of that
    day. The other part of a day that was split between two files only shares a few rows with it.
    """
    if len(days := np.unique(known)) != 1 or 2 * len(known) >= (time == days[0]).sum():
        return
    whole_day = log is not None and len(known) >= (log.times == days[0]).sum()
    if not whole_day and not np.isin([each.rows[[0, -1]] for each in batches], hashes).any():
        raise InputError(
            f"The batch shares {count(len(known), 'row')} of {show_time(days[0])} with an earlier "
            "one, and lacks that one's other rows. If all its rows are new, give --new_batch. "
            "If the exports overlap, give the whole day."
        )


def _outside_batches(hashes: np.ndarray, batches: Sequence[Applied]) -> np.ndarray:
    """Returns the positions of the rows that remain once the batches among them are taken out."""
    new, present, found = np.arange(len(hashes)), np.sort(hashes), list[int]()
    # The largest go first, so that a small batch cannot take a row of theirs by chance.
    for number, (rows, _) in sorted(enumerate(batches), key=lambda each: -len(each[1].rows)):
        if not _counts(rows[:32], present).all():  # This rules out most batches without a sort.
            continue
        if len(rest := _unmatched(hashes[new], rows)) == len(new) - len(rows):
            new, found = new[rest], [*found, number]
    if found and _may_be_chance(np.delete(hashes, new), hashes, batches[min(found)]):
        new, found = np.arange(len(hashes)), []
    if others := [each.rows for number, each in enumerate(batches) if number not in found]:
        _refuse_overlap(hashes[new], others, "give each row its time, in embed too (--time)")
    return new


def _may_be_chance(old: np.ndarray, hashes: np.ndarray, first: Applied) -> bool:
    """Whether a new batch could hold the ``old`` rows, of batches that begin with ``first``."""
    if not first.grown and np.array_equal(hashes[: len(first.rows)], first.rows):
        return False
    same, different = _equal_counts(old, hashes)
    few = different < _CONCLUSIVE_ROWS and 2 * len(old) < len(hashes)
    # Among few nodes, a busy day contains the rows of a quiet one, but most of them more often.
    return few or 2 * same < different


def _refuse_overlap(hashes: np.ndarray, batches: Sequence[np.ndarray], remedy: str) -> None:
    """Refuses rows that are mostly the latest ones again, as in an export of the last seven days.

    They are compared with as many rows at the end of the ``batches``, and at the start of the last
    one, which may list its newest rows first. If rows come independently, at most 28% of
    the different ones come equally often in both, however often people buy the same products.
    """
    for latest in (np.concatenate(batches)[::-1][: len(hashes)], batches[-1][: len(hashes)]):
        same, different = _equal_counts(hashes, latest)
        if same >= max(different / 2, _CONCLUSIVE_ROWS):
            raise InputError(
                f"{same / different:.0%} of the new rows repeat the latest ones that the model has "
                f"counted. If the exports overlap, {remedy}. "
                "If all the rows are new, give --new_batch."
            )


def _unmatched(hashes: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Returns the positions of the rows that remain if each earlier row takes one equal row."""
    order = np.argsort(hashes, kind="stable")
    values = hashes[order]
    rank = np.arange(len(values)) - np.searchsorted(values, values)
    return np.sort(order[rank >= _counts(values, np.sort(earlier))])


def _equal_counts(rows: np.ndarray, others: np.ndarray) -> tuple[int, int]:
    """Returns how many different rows occur equally often in ``others``, and how many there are."""
    values, counts = np.unique(rows, return_counts=True)
    return int((_counts(values, np.sort(others)) == counts).sum()), len(values)


def _counts(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return np.asarray(np.searchsorted(ordered, values, "right") - np.searchsorted(ordered, values))
