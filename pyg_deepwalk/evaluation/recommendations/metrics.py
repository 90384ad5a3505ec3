"""Recall, NDCG and catalogue coverage of ranked lists."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array


def list_metrics(
    blocks: Iterable[tuple[np.ndarray, np.ndarray]], bought: csr_array
) -> dict[str, float]:
    """Returns the mean recall and NDCG of some customers, and the share of products listed.

    Args:
        blocks: Rows of ``bought`` that are not empty, with their lists ``[rows, k]``. A list holds
            columns, best first, and is padded with -1.
        bought: Booleans ``[customers, products]``: what the lists should hold.
    """
    recall, ndcg, listed = [], [], np.zeros(bought.shape[1], bool)
    for rows, lists in blocks:
        truth, real = bought[rows], lists >= 0
        hits = np.zeros(lists.shape, bool)
        if real.any():
            hits[real] = truth[real.nonzero()[0], lists[real]]
        wanted, gains = truth.sum(axis=1), 1 / np.log2(np.arange(lists.shape[1]) + 2)
        recall.append(hits.sum(axis=1) / wanted)
        ndcg.append((hits * gains).sum(axis=1) / gains.cumsum()[np.minimum(wanted, len(gains)) - 1])
        listed[lists[real]] = True
    means = (np.concatenate(recall).mean(), np.concatenate(ndcg).mean(), listed.mean())
    return dict(zip(("recall", "ndcg", "coverage"), map(float, means), strict=True))
