"""How well scores rank edges above non-edges."""

from collections.abc import Iterable

import numpy as np
from scipy.special import digamma
from sklearn.metrics import average_precision_score, roc_auc_score


def link_metrics(
    edges: np.ndarray, non_edges: np.ndarray, hits: Iterable[int], *, as_ogb: bool = False
) -> dict[str, float]:
    """Returns AUC, average precision, Hits@k and MRR from the two sets of scores.

    Args:
        edges: The scores ``[n]``.
        non_edges: The scores ``[m]`` that all edges are ranked against, or ``[n, k]``, a row for
            each edge. AUC and average precision pool them.
        hits: The values of k.
        as_ogb: Whether a tied edge takes the middle rank, and loses the tie for Hits@k among shared
            non-edges, as in OGB. Otherwise Hits@k and MRR are exact means over every order of the
            ties, so a score that is often constant neither gains nor loses by it.
    """
    truth = np.repeat([True, False], [len(edges), non_edges.size])
    scores = np.concatenate([edges, non_edges.ravel()])
    if shared := non_edges.ndim == 1:
        ascending = np.sort(non_edges)
        above = len(ascending) - np.searchsorted(ascending, edges, "right")
        tied = len(ascending) - np.searchsorted(ascending, edges, "left") - above
    else:
        above = (non_edges > edges[:, None]).sum(axis=1)
        tied = (non_edges == edges[:, None]).sum(axis=1)
    if as_ogb:
        middle = above + 1 + tied / 2
        reciprocal, rank = 1 / middle, above + 1 + tied if shared else middle
        found = {k: rank <= k for k in hits}
    else:
        # The difference of digammas is the sum of 1 / rank over the places that the edge may take.
        reciprocal = (digamma(above + tied + 2) - digamma(above + 1)) / (tied + 1)
        found = {k: np.clip((k - above) / (tied + 1), 0, 1) for k in hits}
    return {
        "auc": roc_auc_score(truth, scores),
        "ap": average_precision_score(truth, scores),
        **{f"hits@{k}": values.mean() for k, values in found.items()},
        "mrr": reciprocal.mean(),
    }
