import numpy as np
import pytest
from sklearn.manifold import TSNE, trustworthiness
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from pyg_deepwalk import InputError
from pyg_deepwalk.plots.options import Projection
from pyg_deepwalk.plots.projection import pca, sample, tsne


def test_tsne_is_as_trustworthy_as_scikit_learns(clouds):
    x = normalize(clouds[0])
    points = tsne(x)
    theirs = trustworthiness(x, TSNE(random_state=0).fit_transform(x))
    assert trustworthiness(x, points) > theirs - 0.01
    assert trustworthiness(x, np.random.default_rng(0).permutation(points)) < 0.6


def test_tsne_follows_its_seed_at_any_thread_count(clouds):
    with threadpool_limits(1):
        first, other = tsne(clouds[0], 3), tsne(clouds[0], 4)
    with threadpool_limits(2):
        np.testing.assert_array_equal(tsne(clouds[0], 3), first)
    assert not np.allclose(first, other)


@pytest.mark.parametrize("x", [np.eye(4), np.repeat(np.eye(3), 50, axis=0)], ids=["few", "twins"])
def test_tsne_places_degenerate_vectors(x):
    points = tsne(x)
    assert np.isfinite(points).all()
    assert np.ptp(points) > 0


def test_pca_agrees_with_the_singular_vectors(clouds):
    u, s, _ = np.linalg.svd(clouds[0] - clouds[0].mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(np.abs(pca(clouds[0])), np.abs(u * s)[:, :2], atol=1e-8)


def test_the_sample_is_seeded_and_stated_and_has_no_zeros():
    x = np.ones((1500, 2))
    x[:300] = 0
    rows, caption = sample(x, Projection("pca", 1000, 7))
    assert len(set(rows)) == 1000
    assert rows.min() >= 300
    assert caption.startswith("PCA of a random 1,000 of 1,200 nodes, seed 7. Left out: 300")
    assert (rows == sample(x, Projection("pca", 1000, 7))[0]).all()
    assert set(rows) != set(sample(x, Projection("pca", 1000, 8))[0])


@pytest.mark.parametrize("how", [{"method": "umap"}, {"max_nodes": 10**6}, {"seed": -1}])
def test_bad_options_are_refused(how):
    with pytest.raises(InputError, match=next(iter(how))):
        Projection(**how)
