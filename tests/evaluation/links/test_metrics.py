from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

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


@given(tied_scores, tied_scores, st.integers(1, 14))
def test_shared_negatives_count_as_in_ogb(edges, non_edges, k):
    """OGB wants a score above the k-th negative. HeaRT's MRR takes the middle of the ties."""
    bar = sorted(non_edges)[-k] if len(non_edges) >= k else -1
    found = link_metrics(np.array(edges), np.array(non_edges), [k], as_ogb=True)
    assert found[f"hits@{k}"] == pytest.approx(np.mean(np.array(edges) > bar))
    ranks = [rankdata(-np.array([edge, *non_edges]))[0] for edge in edges]
    assert found["mrr"] == pytest.approx(mean(1 / rank for rank in ranks))


def test_an_edge_is_ranked_against_its_own_negatives_as_in_ogb():
    scores = np.random.default_rng(0).integers(5, size=(200, 9))
    ranks = rankdata(-scores, axis=1)[:, 0]
    found = link_metrics(scores[:, 0], scores[:, 1:], [1, 3], as_ogb=True)
    expected = [np.mean(ranks <= 1), np.mean(ranks <= 3), np.mean(1 / ranks)]
    assert [found[name] for name in ("hits@1", "hits@3", "mrr")] == pytest.approx(expected)
