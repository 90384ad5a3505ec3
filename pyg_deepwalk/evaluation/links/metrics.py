"""How well scores rank edges above non-edges."""

from collections.abc import Iterable

import numpy as np
from scipy.special import digamma
from sklearn.metrics import average_precision_score, roc_auc_score


def link_metrics(edges: np.ndarray, non_edges: np.ndarray, hits: Iterable[int]) -> dict[str, float]:
    """Returns AUC, average precision, Hits@k and MRR from the two sets of scores.

    Hits@k and MRR rank each edge against all the non-edges. They are exact means over every order
    of the ties, so a score that is often constant neither gains nor loses by it.
    """
    truth = np.repeat([True, False], [len(edges), len(non_edges)])
    scores = np.concatenate([edges, non_edges])
    ascending = np.sort(non_edges)
    above = len(ascending) - np.searchsorted(ascending, edges, "right")
    places = len(ascending) - np.searchsorted(ascending, edges, "left") - above + 1
    # The difference of digammas is the sum of 1 / rank over the places that the edge may take.
    reciprocal = (digamma(above + places + 1) - digamma(above + 1)) / places
    return {
        "auc": roc_auc_score(truth, scores),
        "ap": average_precision_score(truth, scores),
        **{f"hits@{k}": np.clip((k - above) / places, 0, 1).mean() for k in hits},
        "mrr": reciprocal.mean(),
    }
