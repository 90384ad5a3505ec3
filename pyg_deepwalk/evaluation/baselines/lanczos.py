"""The top eigenvectors of a symmetric operator, by block Lanczos with thick restarts.

ARPACK works on one vector at a time, so for hundreds of eigenvectors it waits on memory. Blocks
turn that work into matrix products. On one core, SpectralClustering's 500 eigenvectors of the
Facebook graph (22,470 nodes) take 14 seconds, and SciPy's ``eigsh`` and ``lobpcg`` each take over
45 (``benchmarks/libraries.py``).
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import qr
from threadpoolctl import threadpool_limits

from pyg_deepwalk.core.errors import InputError

type Product = Callable[[np.ndarray], np.ndarray]

MAX_BLOCK = 16
MAX_RESTARTS = 1000
#: The largest residual of an eigenvector, as a share of the operator's norm.
TOLERANCE = 2e-5


def top_eigenvectors(product: Product, size: int, count: int, seed: int) -> np.ndarray:
    """Returns float32 ``[size, count]``, from the highest eigenvalue down.

    Args:
        product: Multiplies the operator by columns ``[size, block]``.
        size: The operator's rows, at least four times ``count``.
        count: The number of eigenvectors.
        seed: Fixes the start.
    """
    if not count:
        return np.empty((size, 0), np.float32)
    # Over this many small products, BLAS threads that wait for each other stall a busy machine.
    with threadpool_limits(1, "blas"):
        return _iterate(product, size, count, np.random.default_rng(seed))


def _iterate(product: Product, size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    block = min(max(count // 8, 1), MAX_BLOCK)
    full = min(2 * count + 40, size - block) // block * block
    kept = min((3 * count + full) // 4 // block + 1, full // block - 1) * block
    basis = np.empty((full + block, size), np.float32)
    basis[:block] = _orthonormal(rng.standard_normal((block, size), np.float32))
    projected, start = np.zeros((full, full)), 0
    for _ in range(MAX_RESTARTS):
        for row in range(start, full, block):
            # The operator leads from a block to its neighbours alone, except after a restart.
            near = slice(0 if row == start else row - block, row + block)
            image = np.ascontiguousarray(product(basis[row : row + block].T).T)
            projected[near, row : row + block] = overlap = basis[near] @ image.T
            image -= overlap.T @ basis[near]
            basis[row + block : row + 2 * block] = _beyond(basis[: row + block], image, rng)
        values, rotation = np.linalg.eigh(projected, "U")
        values, rotation = values[::-1], rotation[:, ::-1].astype(np.float32)
        residual = np.linalg.norm(basis[full:] @ image.T @ rotation[-block:, :count], axis=0)
        if (residual <= TOLERANCE * np.abs(values).max()).all():
            return basis[:full].T @ rotation[:, :count]
        basis[:kept] = rotation[:, :kept].T @ basis[:full]
        basis[kept : kept + block] = basis[full:]
        projected, start = np.diag(np.where(np.arange(full) < kept, values, 0)), kept
    raise InputError("The eigenvectors do not settle. Leave out SpectralClustering and Modularity.")


def _beyond(basis: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Returns orthonormal rows that span what ``rows`` adds to ``basis``, or else random ones."""
    rows = _orthonormal(rows)
    while True:
        overlap = rows @ basis.T
        rows -= overlap @ basis
        lost = np.linalg.norm(overlap, 2)
        if lost > 0.999:  # The basis holds a whole invariant subspace, so start afresh.
            rows += rng.standard_normal(rows.shape, np.float32) * (1e-3 / rows.shape[1] ** 0.5)
        if lost < 1e-4:
            return rows
        rows = _orthonormal(rows)
        if lost < 0.5:
            return rows


def _orthonormal(rows: np.ndarray) -> np.ndarray:
    return qr(rows.T, mode="economic", check_finite=False)[0].T
