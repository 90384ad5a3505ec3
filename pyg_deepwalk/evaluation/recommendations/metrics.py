"""Recall, NDCG and catalogue coverage of ranked lists."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array

from pyg_deepwalk.links.holdout import recall


def list_metrics(
    blocks: Iterable[tuple[np.ndarray, np.ndarray]], bought: csr_array
) -> dict[str, float]:
    """Returns the mean recall and NDCG of some customers, and the share of products listed.

    Args:
        blocks: Rows of ``bought`` that are not empty, with their lists ``[rows, k]``. A list holds
            columns, best first, and is padded with -1.
        bought: Booleans ``[customers, products]``: what the lists should hold.
    """
    recalls, ndcg, listed = [], [], np.zeros(bought.shape[1], bool)
    for rows, lists in blocks:
        found, hits = recall(lists, truth := bought[rows])
        wanted, gains = truth.sum(axis=1), 1 / np.log2(np.arange(lists.shape[1]) + 2)
        recalls.append(found)
        ndcg.append((hits * gains).sum(axis=1) / gains.cumsum()[np.minimum(wanted, len(gains)) - 1])
        listed[lists[lists >= 0]] = True
    means = (np.concatenate(recalls).mean(), np.concatenate(ndcg).mean(), listed.mean())
    return dict(zip(("recall", "ndcg", "coverage"), map(float, means), strict=True))
