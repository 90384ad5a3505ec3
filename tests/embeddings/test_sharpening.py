import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import fractional_matrix_power
from threadpoolctl import threadpool_limits

from pyg_deepwalk import DeepWalk, Embedder, Embeddings, InputError, embed, infer, update
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.sharpening import sharpen
from pyg_deepwalk.readers.source import load_source

ALL = {
    "smooth": [1, 3],
    "self_weight": 0.1,
    "degree_power": 0.5,
    "whiten_power": 0.5,
    "degree_weight": 0.2,
    "norm": 2,
}
ROWS = np.random.default_rng(0).standard_normal((35, 6), np.float32)


def club(kind=nx.Graph, scale=1):
    """The weighted karate club, with each edge one way, and a last node with no edge."""
    graph, edges = kind(), nx.karate_club_graph().edges(data="weight")
    graph.add_nodes_from(range(35))
    graph.add_weighted_edges_from((a, b, weight * scale) for a, b, weight in edges)
    return graph


def sharpened(graph, features=None, **options):
    return sharpen(ROWS, features, load_source(graph).graph, Sharpening(**options))[0]


def unit(x):
    return x / np.linalg.norm(x, axis=1, keepdims=True)


@pytest.mark.parametrize(("kind", "scale"), [(nx.Graph, 1), (nx.DiGraph, 1), (nx.Graph, 1e-20)])
@pytest.mark.parametrize("blended", [False, True])
def test_all_steps_equal_a_dense_calculation(kind, scale, blended):
    features = np.random.default_rng(1).standard_normal((35, 2), np.float32) if blended else None
    adjacency = nx.to_numpy_array(nx.karate_club_graph())
    degree = adjacency.sum(axis=1, keepdims=True)
    step, parts = 0.1 * np.eye(34) + 0.9 * adjacency / degree, []
    x = (np.hstack([unit(ROWS), features]) if blended else ROWS)[:34]
    for part in (step @ x[:, :3], step @ step @ step @ x[:, 3:]):
        part = part * degree**0.5
        covariance = np.cov(part.T, bias=True)
        covariance += 1e-4 * covariance.diagonal().mean() * np.eye(len(covariance))
        parts.append(unit((part - part.mean(axis=0)) @ fractional_matrix_power(covariance, -0.25)))
    expected, logs = unit(np.hstack(parts)), np.log(degree[:, 0])
    expected[:, 5] = 0.2 * (logs - logs.mean()) / logs.std()
    found = sharpened(club(kind, scale), features, **ALL)
    assert_allclose(found[:34], 2 * unit(expected), atol=1e-4)
    assert not found[34].any()


@pytest.mark.parametrize("name", sorted(set(ALL) - {"self_weight"}))
def test_each_option_changes_the_vectors_and_is_named_whatever_the_unit_of_the_weights(name):
    others = {key: value for key, value in ALL.items() if key != name}
    assert not np.allclose(sharpened(club(), **ALL), sharpened(club(), **others), atol=0.01)
    alone = sharpened(club(), **{name: ALL[name]})
    assert not np.allclose(alone, sharpened(club()), atol=0.01)
    assert_allclose(sharpened(club(scale=1000), **{name: ALL[name]}), alone, atol=1e-4)
    assert len(Sharpening(**{name: ALL[name]}).steps(features=False)) == 1


@pytest.mark.parametrize(("power", "norm"), [(1, 6**0.5), (0.5, 6**0.25)])
def test_the_norm_follows_the_whitening(power, norm):
    assert_allclose(np.linalg.norm(sharpened(club(), whiten_power=power)[:34], axis=1), norm, 1e-5)


def test_a_regular_graph_gets_an_empty_degree_column():
    found = sharpened(nx.cycle_graph(35), **ALL)
    assert_allclose(found[:, -1], 0, atol=1e-6)
    assert_allclose(np.linalg.norm(found, axis=1), 2, 1e-5)


def test_the_bytes_do_not_depend_on_the_threads(blocks):
    rows, found = np.random.default_rng(0).standard_normal((400, 256), np.float32), []
    for threads in (1, 4):
        with threadpool_limits(threads):
            found.append(sharpen(rows, None, blocks.graph, Sharpening(**ALL))[0])
    assert_array_equal(*found)


def test_a_saved_model_keeps_all_steps_through_infer_and_update(tmp_path):
    model = Embedder.of(club(), embedding_dim=6, seed=0, **ALL).fit()
    assert model.metadata()["method"] == (
        "DeepWalk + smoothing (1 and 3 hops) + degree scaling (power 0.5) + whitening (power 0.5)"
        " + degree column + norm 2"
    )
    model.save(path := tmp_path / "model.pt")
    assert Embedder.load(path).sharpening == model.sharpening
    late = nx.Graph([(0, "new", {"weight": 1}), (1, "new", {"weight": 2})])
    frozen = update(path, late, freeze=True)
    assert_array_equal(frozen.vectors()[:35], model.vectors())
    assert_array_equal(frozen.sharpened().whitening.matrix, model.sharpened().whitening.matrix)
    logs = np.log(nx.to_numpy_array(nx.karate_club_graph()).sum(axis=1))
    inferred = infer(path, late)["new"]
    assert_array_equal(inferred, infer(model, late)["new"])
    for vector in (inferred, frozen.embeddings()["new"]):
        # The degree is on the first graph's scale, beside five columns of norm at most 1.
        degree = 0.2 * (np.log(3) - logs.mean()) / logs.std()
        assert vector[-1] / np.linalg.norm(vector[:-1]) <= degree < 0
        assert np.linalg.norm(vector) == pytest.approx(2, 1e-5)


def test_too_few_columns_are_refused_before_training():
    with pytest.raises(InputError, match="need 3 columns"):
        Embedder.of(club(), embedding_dim=2, **ALL)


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
        {"smooth": []},
        {"smooth": [1, 33]},
        {"self_weight": 1},
        {"degree_power": 2},
        {"whiten_power": 0},
        {"degree_weight": -1},
        {"norm": True},
        {"whiten": 1},
        {"feature_dim": 0},
        {"feature_weight": float("nan")},
        {"feature_columns": "price"},
    ],
)
def test_bad_options(options):
    with pytest.raises(InputError, match=f"{next(iter(options))} must"):
        Sharpening(**options)
