from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyg_deepwalk.evaluation.links.metrics import link_metrics

tied_scores = st.lists(st.integers(0, 4), min_size=1, max_size=12)


@given(tied_scores, tied_scores, st.integers(1, 6))
def test_metrics_agree_with_counting(edges, non_edges, k):
    def ranks(edge):
        """Each place at which the edge could stand in a sorted list."""
        ordered = sorted([*non_edges, edge], reverse=True)
        return [place for place, score in enumerate(ordered, 1) if score == edge]

    def precision(threshold):
        found = sum(score >= threshold for score in edges)
        return found / (found + sum(score >= threshold for score in non_edges))

    assert link_metrics(np.array(edges), np.array(non_edges), [k]) == pytest.approx(
        {
            "auc": mean((a > b) + (a == b) / 2 for a in edges for b in non_edges),
            "ap": mean(map(precision, edges)),
            f"hits@{k}": mean(mean(int(rank <= k) for rank in ranks(edge)) for edge in edges),
            "mrr": mean(mean(1 / rank for rank in ranks(edge)) for edge in edges),
        }
    )
