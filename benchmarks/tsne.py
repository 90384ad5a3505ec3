"""Times our t-SNE beside scikit-learn's: ``python benchmarks/tsne.py VECTORS``."""

import sys
from time import perf_counter

import numpy as np
import page
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from pyg_deepwalk import Embeddings
from pyg_deepwalk.plots.projection import tsne

METHODS = {"pyg-deepwalk": tsne, "scikit-learn": TSNE(random_state=0, n_jobs=-1).fit_transform}


def quality(x, points, k=10, queries=2000):
    """Trustworthiness and the share of the k nearest that are kept, over a sample of the nodes.

    scikit-learn's ``trustworthiness`` would hold several matrices of nodes by nodes.
    """
    rows = np.random.default_rng(0).permutation(len(x))[:queries]
    near = NearestNeighbors(n_neighbors=k).fit(points).kneighbors(return_distance=False)
    ranks = []
    for row in rows:
        similarity = x @ x[row]
        similarity[row] = -np.inf
        ranks.append(1 + (similarity > similarity[near[row], None]).sum(axis=1))
    excess = np.maximum(np.array(ranks) - k, 0)
    return 1 - 2 * excess.mean() / (2 * len(x) - 3 * k - 1), (excess == 0).mean()


if __name__ == "__main__":
    x = normalize(Embeddings.load(sys.argv[1]).vectors)
    lines = []
    for name, method in METHODS.items():
        start = perf_counter()
        points = method(x)
        seconds = perf_counter() - start
        trust, kept = quality(x, points)
        lines.append([name, f"{seconds:.1f}", f"{trust:.4f}", f"{kept:.1%}"])
    print(text := page.table(["", "Seconds", "Trustworthiness", "Neighbours kept"], lines))
    page.fill("plots.md", "tsne", text)
