"""Each node keeps its type through saving and updates, however its id is spelled."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pyg_deepwalk import Embedder, Embeddings, InputError, embed, read_graph
from pyg_deepwalk.evaluation import EdgeSplit, split_edges

FIXTURES = Path(__file__).parents[1] / "fixtures"
SMALL = {"embedding_dim": 4, "walks_per_node": 2, "seed": 0}


def orders(*rows):
    return pd.DataFrame([row.split() for row in rows], columns=["Email", "SKU"])


def typed(*rows):
    names = ["source_type", "source", "target_type", "target"]
    return pd.DataFrame([row.split() for row in rows], columns=names).assign(weight=1.0)


def types_of(nodes):
    return {node: nodes.type_names[t] for node, t in zip(nodes.ids, nodes.node_type, strict=True)}


def similar(vectors, node):
    return {found for found, _ in vectors.most_similar(node)}


ORDERS = orders("ann cup", "ann pot", "bo pot", "bo tea", "cy tea", "cy cup")


def test_a_colon_in_an_id_is_no_type(edges, tmp_path):
    terms = edges("GO:1 HP:2, HP:2 GO:3, GO:3 GO:1, GO:3 HP:4")
    vectors = embed(terms, output=tmp_path / "v.parquet", save_model=tmp_path / "m.pt", **SMALL)
    for each in (vectors, *map(Embeddings.load, (tmp_path / "v.parquet", tmp_path / "m.pt"))):
        assert similar(each, "GO:1") == {"HP:2", "GO:3", "HP:4"}
    for asked in ({"types": "prefix"}, {"metapath": "GO-HP-GO"}):
        assert similar(embed(terms, **asked, **SMALL), "GO:1") == {"GO:3"}


@pytest.mark.parametrize("suffix", [".pt", ".parquet", ".npz"])
def test_types_without_prefixes_are_saved(tmp_path, suffix):
    path = tmp_path / f"saved{suffix}"
    embed(ORDERS, **{"save_model" if suffix == ".pt" else "output": path}, **SMALL)
    assert similar(Embeddings.load(path), "cup") == {"pot", "tea"}


def test_a_metapath_follows_types_without_prefixes():
    model = Embedder.of(ORDERS, metapath="SKU-Email-SKU", typed_negatives=True, **SMALL).model
    starts = {model.graph.ids[walk[0]] for walks in model.walks() for walk in walks.tolist()}
    assert starts == {"cup", "pot", "tea"}


def test_new_nodes_get_their_types(tmp_path):
    prices = pd.DataFrame({"SKU": ["cup", "pot", "tea"], "price": [1, 2, 4]})
    Embedder.of(ORDERS, features=prices, **SMALL).fit().save(tmp_path / "m.pt")
    model, today = Embedder.load(tmp_path / "m.pt"), orders("di cup", "ann saw")
    unsold = {"features": pd.DataFrame({"id": ["jug"], "price": [3]})}
    new = {"di": "Email", "saw": "SKU", "jug": "SKU"}
    assert types_of(model.infer(today, **unsold)) == new
    expected = types_of(model.model.graph) | new
    del expected["bo"]
    assert types_of(model.update(today, remove_nodes=["bo"], **unsold).embeddings()) == expected


@pytest.mark.parametrize("bipartite", [None, True])
def test_a_model_of_a_data_types_the_nodes_of_a_table(bipartite):
    model = Embedder.of(read_graph(ORDERS, bipartite=bipartite), **SMALL).fit()
    today = orders("Email:di SKU:saw" if bipartite else "di saw")
    assert list(types_of(model.infer(today)).values()) == ["Email", "SKU"]


def test_a_known_node_cannot_change_its_type():
    with pytest.raises(InputError, match="'ann' is of the kind Email in the model"):
        Embedder.of(ORDERS, **SMALL).fit().update(orders("di ann"))


def test_a_batch_may_bring_a_new_type():
    model = Embedder.of(typed("user 1 item 1", "user 2 item 1"), **SMALL).fit()
    graph = model.update(typed("item 1 brand a", "item 2 brand a")).model.graph
    assert types_of(graph) == {node: node.split(":")[0] for node in graph.ids}
    assert graph.type_names == ("user", "item", "brand")


def test_types_from_prefixes_grow_by_prefixes(edges):
    model = Embedder.of(edges("GO:1 HP:2, HP:2 GO:3"), metapath="GO-HP-GO", **SMALL).fit()
    assert types_of(model.infer(edges("MP:4 GO:1, HP:5 GO:1"))) == {"MP:4": "MP", "HP:5": "HP"}
    with pytest.raises(InputError, match="new node 'x' has no type"):
        model.update(edges("x GO:1"))


def test_a_split_keeps_the_types(tmp_path):
    split_edges(ORDERS, validation=0).save(tmp_path)
    expected = dict.fromkeys(ORDERS.Email, "Email") | dict.fromkeys(ORDERS.SKU, "SKU")
    assert types_of(EdgeSplit.load(tmp_path).train) == expected


@pytest.mark.parametrize("change", ["update", "infer"])
def test_float_ids_that_lost_digits_are_refused_in_a_batch(change):
    big = 2**53
    first = pd.DataFrame({"customer": [big + 1, big + 2], "product": ["cup", "pot"]})
    model = Embedder.of(first, **SMALL).fit()
    with pytest.raises(InputError, match=r"9\.?007199254740"):
        getattr(model, change)(pd.DataFrame({"customer": [float(big + 1)], "product": ["tea"]}))


@pytest.mark.parametrize(
    ("name", "first"),
    [("model_v1", "user"), ("model_v2_bipartite", "user"), ("model_v2_typed", "paper")],
)
def test_older_models_get_their_types_from_the_prefixes(name, first):
    path = FIXTURES / f"{name}.pt"
    for nodes in (Embedder.load(path).model.graph, Embeddings.load(path)):
        assert types_of(nodes) == {node: node.split(":")[0] for node in nodes.ids}
        assert nodes.type_names[0] == first


def test_an_older_bipartite_model_recommends_as_it_did():
    model = Embedder.load(FIXTURES / "model_v2_bipartite.pt")
    ids, _, scores = zip(*model.recommend("user:2", 5), strict=True)
    assert ids == ("item:cup", "item:1")
    assert_allclose(scores, [-0.73466, -3.33233], atol=1e-4)
    assert model.schema.auto_half_life
    assert not Embedder.load(FIXTURES / "model_v2.pt").schema.auto_half_life


def test_an_older_typed_model_trains_on_and_knows_its_batches():
    model = Embedder.load(FIXTURES / "model_v2_typed.pt")
    again = model.update(typed("paper 3 author 2", "paper 3 venue kdd"))
    assert again.model.graph.same_edges(model.model.graph)
    assert_allclose(model.fit().vectors()[0], [-2.7552, -2.9033, -2.5888, -2.8767], atol=1e-2)
