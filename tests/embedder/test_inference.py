import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pyg_deepwalk import DeepWalk, Embedder, Embeddings, InputError, infer, update
from pyg_deepwalk.core.graph import Graph

SQUARE = "a b 1, b c 2, c d 1, d a 4"


@pytest.mark.parametrize("options", [{"method": "mean"}, {"method": "walks", "steps": 1}])
def test_the_zeros_of_nodes_that_no_metapath_visits_do_not_count(edges, options):
    graph = edges("user:1 film:1, user:2 film:1, user:2 film:2, film:1 genre:1")
    model = Embedder.of(graph, metapath="user-film-user", embedding_dim=4, seed=0).fit()
    new = model.infer(edges("film:3 user:1, film:3 genre:1"), **options)
    assert new.ids == ["film:3"]
    assert_allclose(new["film:3"], model.embeddings()["user:1"], rtol=1e-5)


@pytest.mark.parametrize("directed", [False, True])
def test_the_mean_goes_by_weight_whichever_way_an_edge_leads(small, edges, directed):
    model = small(SQUARE, directed=directed)
    old = model.embeddings()
    new = infer(model, edges("x a 3, b x 1, c sink 2, source d 5, a c 9"), method="mean")
    assert sorted(new) == ["sink", "source", "x"]
    assert_allclose(new["x"], (3 * old["a"] + old["b"]) / 4, atol=1e-6)
    assert_array_equal(new.aligned(["sink", "source"]), old.aligned(["c", "d"]))
    assert_array_equal(model.embeddings().vectors, old.vectors)


@pytest.mark.parametrize("options", [{}, {"smooth": 1, "whiten": True}])
@pytest.mark.parametrize("method", ["mean", "walks", "tfidf"])
def test_far_nodes_are_reached_and_islands_get_zeros(small, edges, caplog, method, options):
    model = small("a b, b c, c d", **options)
    new = infer(model, edges("a v, v w, w x, x y, p q, z z"), method=method)
    assert new.aligned(list("vwxy")).any(axis=1).all()
    assert not new.aligned(list("pqz")).any()
    assert "Zeros for 3 new nodes with no path to a known node: 'p', 'q', 'z'" in caplog.text


def test_a_node_between_new_nodes_takes_their_mean(small, edges):
    model = small(SQUARE)
    old, new = model.embeddings(), infer(model, edges("a x 1, b y 1, x z 1, y z 3"), method="mean")
    assert_allclose(new["z"], (old["a"] + 3 * old["b"]) / 4, atol=1e-6)


@pytest.mark.parametrize("method", ["walks", "tfidf"])
def test_walks_equal_an_enumeration(small, edges, method):
    model, late = small(SQUARE), edges("x a 3, x y 1, y c 2")
    graph = nx.from_pandas_edgelist(pd.concat([edges(SQUARE), late]), edge_attr="weight")
    old, strength = model.embeddings(), dict(graph.degree(weight="weight"))
    visits = dict.fromkeys(graph, 0.0)
    for first, edge in graph["x"].items():
        visits[first] += (chance := edge["weight"] / strength["x"])
        for second, onward in graph[first].items():
            visits[second] += chance * onward["weight"] / strength[first]
    rarity = {n: np.log(sum(strength.values()) / strength[n]) for n in old}
    weights = [visits[n] * (rarity[n] if method == "tfidf" else 1) for n in old]
    expected = np.average(old.vectors, axis=0, weights=weights)
    assert_allclose(infer(model, late, method=method)["x"], expected, atol=1e-6)
    assert np.allclose(infer(model, late)["x"], expected, atol=1e-6) == (method == "tfidf")


def test_a_node_that_had_no_edge_is_new(small, edges):
    model = small("a b, b c, idle idle, other other")
    new = infer(model, edges("idle a, other other"), method="mean")
    assert new.ids == ["idle"]
    assert_array_equal(new["idle"], model.embeddings()["a"])


def test_known_nodes_alone_give_an_empty_file(small, edges, tmp_path):
    assert not len(infer(small("a b, b c"), edges("a c"), output=tmp_path / "new.csv"))
    assert len((tmp_path / "new.csv").read_text().splitlines()) == 1


def test_ids_match_across_types(model, small, tmp_path):
    (tmp_path / "day.csv").write_text("source,target\n1,500\n2.0,500\n2,500.0\n007,3\n")
    new, old = infer(model, tmp_path / "day.csv", method="mean"), model.embeddings()
    assert set(new) == {500, "007"}
    assert_allclose(new[500], (old[1] + old[2]) / 2, atol=1e-6)
    assert infer(small("1 2, 2 3"), pd.DataFrame({"source": [1], "target": [4]})).ids == ["4"]


def test_a_bare_model_is_read_as_its_graph_shows(edges):
    graph = Graph.from_edges(*np.array([[0, 1], [1, 2]]), np.ones(2), ids=list("abc"))
    model = Embedder(DeepWalk(graph, 8, seed=0).fit())
    assert (model.schema.directed, model.schema.weights) == (True, "column")
    old = model.embeddings()
    new = infer(model, edges("a x 3, c x 1"), method="mean")
    assert_allclose(new["x"], (3 * old["a"] + old["c"]) / 4, 1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "median"}, "method must be one of"),
        ({"directed": True}, "settles the direction"),
        ({"bipartite": True}, "settles the kinds"),
        ({"weight": "count"}, "has no weights"),
        ({"features": {"x": [1]}}, "made without features"),
        ({"epochs": 2}, "not an option"),
    ],
)
def test_mistakes(small, edges, options, message):
    with pytest.raises(InputError, match=message):
        infer(small("a b, b c"), edges("a x"), **options)


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_infer_replaces_its_own_output_and_no_other(small, edges, tmp_path, suffix):
    model, whole, new = small("a b, b c, c d"), tmp_path / f"all{suffix}", tmp_path / f"new{suffix}"
    model.embeddings().save(whole)
    before = whole.read_bytes()
    with pytest.raises(InputError, match="4 trained vectors"):
        infer(model, edges("a x"), output=whole)
    assert whole.read_bytes() == before
    infer(model, edges("a x"), output=new)
    infer(update(model, edges("a x")), edges("b y"), output=new)
    assert Embeddings.load(new).ids == ["y"]


def test_two_new_products_with_the_same_customers_are_alike(edges):
    model = Embedder.of(edges("a x, a y, b y, b z"), bipartite=True, embedding_dim=4, seed=0).fit()
    new = model.infer(edges("a u, b u, a v, b v"))
    assert new.most_similar("target:u") == [("target:v", pytest.approx(1, abs=1e-5))]
