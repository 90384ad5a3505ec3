"""Vectors as points in the plane."""

import logging

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.progress import progress
from pyg_deepwalk.plots.options import METHODS, Projection

logger = logging.getLogger(__name__)

PERPLEXITY = 30


def sample(x: np.ndarray, how: Projection) -> tuple[np.ndarray, str]:
    """Returns the rows to draw and a caption. They are shuffled, so no class covers another."""
    placed = np.flatnonzero(x.any(axis=1))
    if len(placed) < 4:
        raise InputError(f"A map needs 4 vectors that are not all zeros, not {len(placed)}.")
    rows = np.random.default_rng(how.seed).permutation(placed)[: how.max_nodes]
    which = f"a random {len(rows):,} of " if len(rows) < len(placed) else ""
    caption = f"{METHODS[how.method]} of {which}{len(placed):,} nodes, seed {how.seed}."
    if zeros := len(x) - len(placed):
        caption += f" Left out: {zeros:,} whose vector is zero or missing."
    return rows, caption


def project(x: np.ndarray, how: Projection) -> np.ndarray:
    """Returns a point for each row. It never sees their labels."""
    if how.method == "pca":
        return pca(x)
    logger.info("Running t-SNE on %s nodes.", f"{len(x):,}")
    with progress("t-SNE"):
        return tsne(x, how.seed)


def pca(x: np.ndarray) -> np.ndarray:
    """Returns the first two principal components."""
    from sklearn.decomposition import PCA

    if x.shape[1] < 2:
        raise InputError("A map needs vectors of at least 2 dimensions.")
    if not np.ptp(x, axis=0).any():
        raise InputError("The vectors do not differ, so there is nothing to map.")
    return PCA(2, random_state=0).fit_transform(x.astype(np.float64))


def tsne(x: np.ndarray, seed: int = 0) -> np.ndarray:
    """Returns the t-SNE of the rows scaled to length 1, on the threads that OpenMP allows."""
    from openTSNE import TSNE, initialization
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import normalize

    from pyg_deepwalk.evaluation.threads import allowed_threads

    x = normalize(x)
    start = initialization.jitter(initialization.rescale(pca(x)), random_state=seed)
    threads = allowed_threads()
    # Exact search is a matrix product, which at these sizes beats the approximate default.
    count = min(3 * PERPLEXITY, len(x) - 1)
    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(x)
    distances, neighbours = search.kneighbors()
    nearest = PrecomputedNeighbors(neighbours, distances.astype(np.float64))
    affinities = PerplexityBasedNN(perplexity=count / 3, knn_index=nearest, n_jobs=threads)
    # Steps cost more as the map spreads, and past 300 they barely change its neighbourhoods.
    layout = TSNE(early_exaggeration_iter=200, n_iter=300, n_jobs=threads, random_state=seed)
    return np.array(layout.fit(affinities=affinities, initialization=start))
