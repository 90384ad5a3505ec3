import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from pyg_deepwalk.links.models import PairClassifier


def test_the_blend_finds_the_true_log_odds_of_two_gaussians():
    rng = np.random.default_rng(0)
    edges, others = rng.normal([1, 0], [1, 1], (4000, 2)), rng.normal(0, [1, 2], (12000, 2))
    x = rng.uniform(-2, 2, (50, 2))
    exact = x[:, 0] - 0.5 - 3 / 8 * x[:, 1] ** 2 + np.log(2)
    assert_allclose(PairClassifier.fit(edges, others)(x), exact, atol=0.25)


def test_features_count_only_within_the_range_of_the_fit():
    rng = np.random.default_rng(0)
    edges, others = (np.c_[rng.normal(mean, 1, 200), np.full(200, 0.1)] for mean in (2, 0))
    blend = PairClassifier.fit(edges, others)
    assert_array_equal(blend(np.array([[1e6, 9.0]])), blend(edges.max(axis=0)[None]))
