"""What vectors have seen, and whether their features give the labels away."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.messages import key
from pyg_deepwalk.core.types import StrPath, is_path
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.vectors import MODEL_SUFFIXES
from pyg_deepwalk.io.vectors.common import HEADER_KEY, read_header
from pyg_deepwalk.readers.files import File

# On few nodes a column can match the labels by chance. It counts as a copy if that is rarer.
_MAX_CHANCE = 1e-4


def read_record(source: Any) -> dict[str, Any]:
    """Returns the metadata of features that are themselves vectors, and nothing for others."""
    if (vectors := as_embeddings(source)) is not None:
        return vectors.metadata
    if not is_path(source) or not _has_suffix(source, ".parquet", ".pq"):
        return {}
    import pyarrow.parquet as pq

    file = File.at(source, "utf-8")
    with file.parsed_as("Parquet"):
        return read_header((pq.read_schema(file.path).metadata or {}).get(HEADER_KEY.encode()))[1]


def as_embeddings(source: Any) -> Embeddings | None:
    """Returns features that are vectors and no table, or else ``None``."""
    if is_path(source) and _has_suffix(source, ".npz", *MODEL_SUFFIXES):
        return Embeddings.load(source)
    return source if isinstance(source, Embeddings) else None


def _has_suffix(path: StrPath, *suffixes: str) -> bool:
    return Path(path).suffix.lower() in suffixes


def seen_by(metadata: dict[str, Any]) -> dict[str, list[str]]:
    """The feature ``columns`` and the fingerprints of the ``graphs`` that went into vectors."""
    seen = {"columns": [], "graphs": [metadata["graph"]] if "graph" in metadata else []}
    for inherited in map(metadata.get, ("features", "init")):
        if isinstance(inherited, dict):
            seen = {name: own + inherited.get(name, []) for name, own in seen.items()}
    return seen


def is_named(labels: Labels | None, column: str) -> bool:
    """Whether a column has the name of the one that the labels came from."""
    name = labels and labels.column
    return isinstance(name, str) and (key(name) or name) == (key(column) or column)


def refuse_blended(metadata: dict[str, Any], labels: Labels, what: str) -> None:
    """Refuses vectors that record the labels' column among their features."""
    if any(is_named(labels, column) for column in seen_by(metadata)["columns"]):
        raise InputError(
            f"{what} have the column {labels.column!r} blended in, which is what they should "
            "predict. Embed again, with feature_columns that leave it out."
        )


def copies_of(
    labels: Labels, x: Any, rows: np.ndarray, columns: Sequence[int | str] = ()
) -> list[int]:
    """Returns the columns of ``x`` that repeat the labels on every labelled node.

    A copy gives each class a code of its own, marks exactly one class, or puts numbers in exactly
    their order or its reverse. A column that predicts the labels well, but not so, is no copy.

    Args:
        labels: In the graph's rows.
        x: A dense or sparse matrix.
        rows: The graph's row for each of its rows.
        columns: What its table calls each column. Where the labels had that place in theirs, a
            match is never put down to chance.
    """
    used = np.flatnonzero(labels.known[rows])
    if len(used) < 2:
        return []
    y = labels.y[rows[used]]
    find = _marked_labels if labels.kind == "multi" else _recoded_labels
    odds = dict(find(y, _columns(x, used)))
    enough = np.log(x.shape[1] / _MAX_CHANCE)
    sure = any(
        log_odds > enough or (len(columns) and columns[i] == labels.column)
        for i, log_odds in odds.items()
    )
    # One sure match also settles the one-hot columns of rare classes.
    return list(odds) if sure else []


def _columns(x: Any, rows: np.ndarray) -> Iterator[np.ndarray]:
    from scipy.sparse import issparse

    if not issparse(x):
        yield from (x[rows, i] for i in range(x.shape[1]))
        return
    x = x[rows].tocsc()
    for start, stop in zip(x.indptr, x.indptr[1:], strict=False):
        yield np.bincount(x.indices[start:stop], x.data[start:stop], len(rows))


def _recoded_labels(y: np.ndarray, columns: Iterable[np.ndarray]) -> Iterator[tuple[int, float]]:
    """Yields each column that repeats one label a node, with the log of the odds against that."""
    _, first, group = np.unique(y, return_index=True, return_inverse=True)
    for i, column in enumerate(columns):
        codes = column[first]
        if (codes[group] != column).any() or (codes == codes[0]).all():
            continue
        repeats = np.unique(codes, return_counts=True)[1]
        one_hot = len(repeats) == 2 and repeats.min() == 1
        if y.dtype.kind != "f" and len(repeats) == len(codes):
            yield i, _log_orders(column) - math.lgamma(len(codes) + 1)
        elif one_hot and (y.dtype.kind != "f" or 2 * len(codes) < len(y)):
            yield i, _log_orders(column) - np.log(len(codes))
        elif y.dtype.kind == "f" and 2 * len(repeats) > len(codes):  # Rounding merges a few.
            rising, falling = codes[1:] >= codes[:-1], codes[1:] <= codes[:-1]
            if rising.all() or falling.all():
                yield i, _log_orders(column) - np.log(2)


def _marked_labels(y: np.ndarray, columns: Iterable[np.ndarray]) -> Iterator[tuple[int, float]]:
    """As :func:`_recoded_labels`, where a node has several labels."""
    patterns = {np.packbits(marks == marks[0]).tobytes() for marks in y.T}
    for i, column in enumerate(columns):
        if np.packbits(column == column[0]).tobytes() in patterns and len(np.unique(column)) == 2:
            yield i, _log_orders(column) - np.log(len(patterns))


def _log_orders(column: np.ndarray) -> float:
    """The log of the number of ways to deal these values out to the nodes."""
    from scipy.special import gammaln

    counts = np.unique(column, return_counts=True)[1]
    return float(gammaln(len(column) + 1) - gammaln(counts + 1).sum())
