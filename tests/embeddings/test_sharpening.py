import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pyg_deepwalk import DeepWalk, Embedder, Embeddings, InputError, embed, infer, update
from pyg_deepwalk.embeddings.options import Sharpening


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_smoothing_equals_its_formula(kind):
    graph = kind()
    graph.add_weighted_edges_from([(0, 1, 1), (1, 2, 3), (2, 0, 2), (2, 3, 5)])
    graph.add_node(4)
    adjacency = nx.to_numpy_array(graph.to_undirected())
    step = 0.25 * np.eye(5) + 0.75 * adjacency / np.maximum(adjacency.sum(1, keepdims=True), 1)
    plain, smooth = embed(graph, seed=0), embed(graph, seed=0, smooth=2, self_weight=0.25)
    assert_allclose(smooth.vectors, step @ step @ plain.vectors, atol=1e-6)
    assert plain.metadata["method"] == "DeepWalk"
    assert smooth.metadata["method"] == "DeepWalk + smoothing (2 hops)"


def test_whitening_follows_training_and_stays_through_updates(blocks, tmp_path):
    model = Embedder(DeepWalk(blocks.graph, 8, seed=0), sharpening=Sharpening(whiten=True))
    model.header()
    mean, matrix = model.fit().sharpened().whitening
    white = (model.rows() - mean) @ matrix
    assert_allclose(np.cov(white.T, bias=True), np.eye(8), atol=0.02)
    assert_allclose(model.vectors(), white / np.sqrt((white**2).mean(axis=1))[:, None], atol=1e-4)

    model.save(tmp_path / "model.pt")
    assert_array_equal(Embeddings.load(tmp_path / "model.pt").vectors, model.vectors())
    further = Embedder.load(tmp_path / "model.pt").fit()
    assert not np.allclose(further.vectors(), model.vectors())
    late = nx.Graph([(0, "new")])
    assert_array_equal(
        further.vectors(), Embedder(further.model, sharpening=model.sharpening).vectors()
    )
    for later in (update(model, late), update(update(model, late), remove_nodes=[1])):
        assert_array_equal(later.sharpened().whitening.matrix, matrix)


def test_infer_applies_the_stored_steps(blocks):
    model = Embedder.of(blocks.graph, embedding_dim=8, smooth=1, whiten=True).fit()
    mean, matrix = model.sharpened().whitening
    expected = (model.rows()[[3, 5]].mean(axis=0) - mean) @ matrix
    found = infer(model, nx.Graph([(3, "new"), (5, "new")]), method="mean")
    assert_allclose(found["new"], expected / np.sqrt((expected**2).mean()), atol=4e-4)
    assert found.metadata["method"] == "DeepWalk + smoothing (1 hop) + whitening"


def test_a_node_without_edges_stays_zero():
    graph = nx.path_graph(4)
    graph.add_node(4)
    options = {"smooth": 1, "whiten": True, "features": np.arange(10.0).reshape(5, 2)}
    assert embed(graph, **options).vectors.any(axis=1).tolist() == [True] * 4 + [False]


@pytest.mark.parametrize(
    "options",
    [
        {"smooth": -1},
        {"smooth": True},
        {"self_weight": 1},
        {"whiten": 1},
        {"feature_dim": 0},
        {"feature_weight": float("nan")},
        {"feature_columns": "price"},
    ],
)
def test_bad_options(options):
    with pytest.raises(InputError, match=f"{next(iter(options))} must"):
        Sharpening(**options)
