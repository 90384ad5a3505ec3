import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import ndcg_score

from pyg_deepwalk.evaluation.recommendations.metrics import list_metrics


def test_the_metrics_match_scikit_learn_and_plain_sets():
    rng = np.random.default_rng(0)
    bought = rng.random((40, 200)) < rng.uniform(0.01, 0.2, (40, 1))
    bought[:, 0] = True
    scores = rng.random(bought.shape) + 0.2 * bought
    lists, rows = np.argsort(-scores)[:, :7], np.arange(40)
    found = list_metrics([(rows[:9], lists[:9]), (rows[9:], lists[9:])], csr_array(bought))
    truths = [set(np.flatnonzero(line)) for line in bought]
    recall = np.mean([len(t & set(top)) / len(t) for t, top in zip(truths, lists, strict=True)])
    ndcg, coverage = ndcg_score(bought, scores, k=7), len(set(lists.flat)) / 200
    assert found == pytest.approx({"recall": recall, "ndcg": ndcg, "coverage": coverage})


def test_padding_is_no_hit_on_the_last_product():
    bought, row = csr_array(np.array([[False, True, True]])), np.array([0])
    assert list_metrics([(row, np.array([[0, 1, -1]]))], bought) == pytest.approx(
        {"recall": 0.5, "ndcg": 1 / (np.log2(3) + 1), "coverage": 2 / 3}
    )
    assert set(list_metrics([(row, np.full((1, 3), -1))], bought).values()) == {0}
