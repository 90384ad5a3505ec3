"""Exact top-k search in bounded memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice, check_int

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# One tile of scores is alive at a time.
QUERY_BLOCK, CANDIDATE_BLOCK = 512, 4096


def top_k(
    queries: np.ndarray,
    candidates: np.ndarray,
    k: int,
    *,
    metric: str = "cosine",
    exclude: csr_array | None = None,
    mask: np.ndarray | None = None,
    groups: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Finds the best candidates for each query. Of equal scores, the earlier row comes first.

    Args:
        queries: Finite vectors ``[num_queries, dim]``.
        candidates: Finite vectors ``[num_candidates, dim]``.
        k: How many to find. It is capped at the number of candidates.
        metric: ``cosine``, which is 0 for a row of zeros, or ``dot``.
        exclude: A sparse ``[num_queries, num_candidates]`` matrix of the pairs to leave out.
        mask: Booleans ``[num_candidates]``: the candidates that may be found.
        groups: A group number for each query and each candidate. Only the same group is searched.

    Returns:
        int64 rows and float32 scores, both ``[num_queries, k]``, best first. Where a query runs
        out of candidates, its rows are -1 and its scores are minus infinity.

    Example:
        >>> import numpy as np
        >>> top_k(np.array([[1, 0]]), np.array([[0, 1], [2, 1], [5, 0]]), k=2)[0].tolist()
        [[2, 1]]
    """
    k = min(check_int("k", k), len(candidates))
    check_choice("metric", metric, ("cosine", "dot"))
    _check_shape("queries", queries, (len(queries), candidates.shape[1]))
    _check_shape("exclude", exclude, (len(queries), len(candidates)))
    _check_shape("mask", mask, (len(candidates),))
    rows = np.full((len(queries), k), -1, np.int64)
    scores = np.full((len(queries), k), -np.inf, np.float32)
    for start in range(0, len(candidates), CANDIDATE_BLOCK):
        columns = slice(start, start + CANDIDATE_BLOCK)
        block = _prepared(candidates[columns], metric)
        for first in range(0, len(queries), QUERY_BLOCK):
            part = slice(first, first + QUERY_BLOCK)
            tile = (_prepared(queries[part], metric) @ block.T).astype(np.float32)
            if mask is not None:
                tile[:, np.logical_not(mask[columns])] = -np.inf
            if groups is not None:
                tile[groups[0][part, None] != groups[1][columns]] = -np.inf
            if exclude is not None:
                tile[exclude[part, columns].nonzero()] = -np.inf
            _merge(rows[part], scores[part], tile, start)
    return rows, scores


def _check_shape(name: str, array: np.ndarray | csr_array | None, shape: tuple[int, ...]) -> None:
    if array is not None and array.shape != shape:
        raise InputError(f"{name} must have the shape {list(shape)}, not {list(array.shape)}.")


def _prepared(vectors: np.ndarray, metric: str) -> np.ndarray:
    # BLAS rounds differently by position in a tile. Working in float64 and then rounding to
    # float32 hides that, so that equal vectors tie.
    vectors = vectors.astype(np.float64)
    if metric == "cosine":
        norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
        vectors /= np.where(norms > 0, norms, 1)
    return vectors


def _merge(rows: np.ndarray, scores: np.ndarray, tile: np.ndarray, start: int) -> None:
    """Updates the best ``rows`` and ``scores`` so far with a tile of later candidates."""
    num_queries, k = rows.shape
    hits = tile > scores[:, -1:]
    if np.count_nonzero(hits) > 4 * rows.size:  # Selecting first is then cheaper than sorting all.
        hits &= tile >= np.partition(tile, -k, axis=1)[:, -k, None]
    query, column = np.divmod(np.flatnonzero(hits), tile.shape[1])
    all_scores = np.concatenate([scores.ravel(), tile[query, column]])
    all_rows = np.concatenate([rows.ravel(), column + start])
    owner = np.concatenate([np.repeat(np.arange(num_queries), k), query])
    order = np.lexsort((-all_scores, owner))  # Stable, so ties stay in row order.
    best = order[np.searchsorted(owner[order], np.arange(num_queries))[:, None] + np.arange(k)]
    rows[:], scores[:] = all_rows[best], all_scores[best]
