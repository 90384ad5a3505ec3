"""Digests of how a column groups the nodes, by which a copy of the labels is recognised.

Each node has a 64-bit key, and the digest of a set of nodes is the sum of their keys. So a digest
depends neither on the order of the rows nor on the values that stand for the groups.
"""

from base64 import b64decode, b64encode
from collections.abc import Hashable, Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import product
from typing import Any

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.io.ids import id_text

# An honest column can coincide with a tiny class. Copies must give away more labels than these.
_MIN_NODES, _MIN_FRACTION = 20, 0.01
# To keep the metadata small, it records only the largest groups of a column.
_MAX_GROUPS, _MIN_RECORDED_FRACTION = 100, 0.001
_QUANTILES, _MAX_FITTED_NODES = 64, 5000
# Starts the record of which nodes had features: a bit for each node, in the order of their keys.
_LISTED = "#"


def copies_of(labels: Labels, x: Any, rows: np.ndarray) -> list[int]:
    """Returns the columns of ``x`` that repeat the labels on every labelled node.

    A copy has a value that marks exactly one class, or puts numbers in their order or its reverse.
    A column that only predicts the labels well is no copy.

    Args:
        labels: In the graph's rows.
        x: A dense or sparse matrix.
        rows: The graph's row for each of its rows.
    """
    used = np.flatnonzero(labels.known[rows])
    keys = np.random.default_rng(0).integers(2**64, size=len(used), dtype=np.uint64)
    return _matches(_digest_columns(x[used], keys, 2), labels.y[rows[used]], keys)


def has_class_nodes(labels: Labels, graph: Graph, visited: np.ndarray) -> bool:
    """Whether most labels are of classes that have a visited node joined to just their members."""
    known = labels.known
    keys = np.random.default_rng(0).integers(2**64, size=len(known), dtype=np.uint64) * known
    outgoing, incoming = neighbours = np.zeros((2, len(known)), np.uint64)
    for row, edges in graph.blocks():
        np.add.at(outgoing, row, keys[graph.col[edges]])
        np.add.at(incoming, graph.col[edges], keys[row])
    sums, sizes = _groups(labels.y[known], keys[known])
    joined = np.isin(sums, neighbours[:, visited & ~known]) & (sizes >= _MIN_NODES)
    return bool(2 * sizes[joined].sum() > sizes.sum())


def record_digests(
    x: Any, names: Sequence[str] | None, ids: Iterable[Hashable], rows: np.ndarray
) -> list[str]:
    """Returns the digests as text: for each column with its name, or for all unnamed ones.

    Args:
        x: A dense or sparse matrix.
        names: The names of its columns.
        ids: All nodes of the graph.
        rows: The graph's row for each of its rows.
    """
    keys = _keys(ids)
    columns = list(_digest_columns(x, keys[rows], max(2, len(rows) * _MIN_RECORDED_FRACTION)))
    named = zip(columns, names, strict=True) if names else [(np.concatenate(columns), "")]
    records = [f"{b64encode(each.astype('<u8').data).decode()} {name}" for each, name in named]
    if len(rows) < len(keys):
        bits = np.packbits(np.isin(keys.argsort(), rows))
        records.append(_LISTED + b64encode(bits.data).decode())
    return records


def find_recorded(
    records: list[str], labels: Labels, ids: Sequence[Hashable], vectors: np.ndarray | None
) -> list[str]:
    """Returns the names of the recorded columns that copy the labels of their nodes."""
    if not records:
        return []
    parts = [record.partition(" ") for record in records if not record.startswith(_LISTED)]
    columns, keys = [np.frombuffer(b64decode(text), "<u8") for text, _, _ in parts], _keys(ids)
    masks = [np.ones(len(keys), bool)]
    for bits in (b64decode(record[1:]) for record in records if record.startswith(_LISTED)):
        listed = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(keys)) > 0
        masks.append(listed[keys.argsort().argsort()])
    trials = [(labels.y, mask & labels.known) for mask in masks]
    if vectors is not None and labels.kind != "numeric" and not labels.known.all():
        trials += product([_completed(labels, vectors)], masks)
    found = {i for y, mask in trials for i in _matches(columns, y[mask], keys[mask])}
    return sorted({parts[i][2] for i in found})


def _completed(labels: Labels, vectors: np.ndarray) -> np.ndarray:
    """Returns the members of the large classes, with the unlabelled ones predicted.

    A digest covers those nodes too, and vectors that hold a copy give their classes away. A wrong
    prediction can only prevent a match, so no honest column is refused because of one.
    """
    y, known = labels.y, np.flatnonzero(labels.known)
    sizes = y.sum(axis=0) if y.ndim == 2 else np.bincount(y[known])
    large = np.argsort(-sizes)[: min((sizes >= _MIN_NODES).sum(), _MAX_GROUPS)]
    members = y[:, large] if y.ndim == 2 else y[:, None] == large
    fitted = np.random.default_rng(0).permutation(known)[:_MAX_FITTED_NODES]
    x = np.c_[vectors[fitted], np.ones(len(fitted))]
    weights = np.linalg.lstsq(x, members[fitted], rcond=1e-5)[0].astype(np.float32)
    return np.where(labels.known[:, None], members, vectors @ weights[:-1] + weights[-1] > 0.5)


def _keys(ids: Iterable[Hashable]) -> np.ndarray:
    texts = (id_text(node).encode(errors="replace") for node in ids)
    return np.frombuffer(b"".join(blake2b(text, digest_size=8).digest() for text in texts), "<u8")


def _digest_columns(x: Any, keys: np.ndarray, min_size: float) -> Iterator[np.ndarray]:
    """Yields each column's digests. A sparse column's zeros form no group, which keeps it cheap."""
    from scipy.sparse import issparse

    x = x.tocsc() if (sparse := issparse(x)) else x
    for i in range(x.shape[1]):
        part = slice(*x.indptr[i : i + 2]) if sparse else slice(None)
        rows, column = (x.indices[part], x.data[part]) if sparse else (part, x[:, i])
        sums, sizes = _groups(column, keys[rows])
        if 2 * len(sizes) > len(keys):
            dense = x[:, [i]].toarray().ravel() if sparse else column
            yield np.array([_digest_order(dense, keys)])
        else:
            groups = np.flatnonzero(sizes >= min_size)
            yield sums[groups[np.argsort(-sizes[groups], kind="stable")[:_MAX_GROUPS]]]


def _groups(column: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the digest and the number of the nodes with each value, or in each of some masks."""
    if column.ndim == 2:
        return np.array([keys[mask].sum() for mask in column.T], np.uint64), column.sum(axis=0)
    _, group, sizes = np.unique(column, return_inverse=True, return_counts=True)
    sums = np.zeros(len(sizes), np.uint64)
    np.add.at(sums, group, keys)
    return sums, sizes


def _digest_order(column: np.ndarray, keys: np.ndarray) -> np.uint64:
    """Digests each node's quantile, which rounding changes less often than its exact rank."""
    column = column.astype(np.float32)
    bounds = np.sort(column)[np.arange(1, _QUANTILES) * len(column) // _QUANTILES]
    return (keys * np.searchsorted(bounds, column).astype(np.uint64)).sum()


def _matches(columns: Iterable[np.ndarray], y: np.ndarray, keys: np.ndarray) -> list[int]:
    """Returns the columns that have the digest of a class, of its complement, or of the order."""
    if len(y) < _MIN_NODES:
        return []
    sums, sizes = _groups(y, keys)
    proper = (sizes > 1) & (sizes < len(y))  # A class of one node gives nothing away.
    digests = np.r_[sums[proper], keys.sum() - sums[proper]].tolist()
    revealed = dict(zip(digests, np.tile(sizes[proper], 2).tolist(), strict=True))
    if y.ndim == 1 and len(sizes) == 2:  # Either class gives the other away.
        revealed = dict.fromkeys(digests, len(y))
    if y.dtype.kind == "f":
        revealed |= {int(_digest_order(sign * y, keys)): len(y) for sign in (1, -1)}
    found = [revealed.keys() & digests.tolist() for digests in columns]
    total = sum(revealed[digest] for digest in set().union(*found))
    enough = total >= max(_MIN_NODES, _MIN_FRACTION * len(y))
    return [i for i, digests in enumerate(found) if digests and enough]
