import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.decomposition import PCA

from pyg_deepwalk import Embedder, InputError, embed, infer, update
from pyg_deepwalk.embeddings.features import fit_features
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.evaluation import evaluate
from pyg_deepwalk.readers.source import Source

RING = nx.cycle_graph(4)
TABLE = pd.DataFrame({"id": [3, 2, 1, 0], "price": [4e3, 3e3, 2e3, 1e3], "size": [1, 2, 2, 5]})


def blended(features, graph=RING, **options):
    return embed(graph, embedding_dim=4, seed=0, features=features, **options).vectors[:, 4:]


def test_features_reveal_what_structure_cannot(blocks):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    words = rng.random((400, 60)) < np.where(np.arange(60) % 2 == y[:, None], 0.3, 0.05)

    def f1(**options):
        vectors = embed(blocks.graph, embedding_dim=8, seed=0, **options)
        return evaluate(vectors, y, classifiers=["logistic"]).scores["logistic/micro_f1"]

    assert f1() < 0.65
    assert f1(features=csr_array(words), feature_dim=4) > 0.9


def test_the_projection_equals_pca(blocks):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3)) @ rng.normal(size=(3, 40)) + rng.normal(5, 0.1, (400, 40))
    values = fit_features(x, Source(blocks.graph), Sharpening(feature_dim=3)).values
    expected = PCA(3).fit_transform((x - x.mean(axis=0)) / x.std(axis=0))
    assert_allclose(abs(values), abs(expected) / np.linalg.norm(expected) * 20, atol=1e-4)


@pytest.mark.parametrize("columns", [100, 2000])
def test_one_hot_columns_of_equal_counts_give_the_same_bytes_each_time(blocks, columns):
    """All their principal components have the same variance, so no axis is preferred."""
    x = csr_array(np.eye(columns)[np.arange(400) % 100])
    first, second = (blended(x, blocks.graph, walks_per_node=1) for _ in range(2))
    assert_array_equal(first, second)
    assert np.linalg.matrix_rank(first) == 64


def test_fewer_nodes_than_components_keep_their_distances():
    x = np.random.default_rng(0).normal(size=(4, 100))
    values, scaled = blended(x), (x - x.mean(axis=0)) / x.std(axis=0) / 10
    assert_allclose(values @ values.T, scaled @ scaled.T, atol=1e-5)


def test_every_kind_of_source_agrees(tmp_path):
    x = TABLE.to_numpy()[::-1, 1:].copy()
    expected = (x - x.mean(axis=0)) / x.std(axis=0) / np.sqrt(2)
    TABLE.assign(name="tea").to_csv(tmp_path / "table.csv", index=False, sep=";")
    for source in (x, csr_array(x), torch.tensor(x), TABLE, dict(enumerate(x))):
        assert_allclose(blended(source), expected, atol=1e-6)
    chosen = {"feature_columns": ["price", "size"], "feature_weight": 2}
    assert_allclose(blended(tmp_path / "table.csv", **chosen), 2 * expected, atol=1e-6)
    data = Embedder.of(RING).model.graph.to_data()
    data.x = torch.tensor(x)
    assert_allclose(blended(True, data), expected, atol=1e-6)


def test_categories_equal_their_one_hot_columns_and_free_text_is_left_out():
    table = TABLE.assign(name=list("wxyz"), brand=["b", "a", "b", "a"])
    by_hand = pd.get_dummies(table.drop(columns="name"), dtype=float)
    assert_allclose(blended(table), blended(by_hand), atol=1e-6)
    record = embed(RING, embedding_dim=4, features=table).metadata["features"]
    assert record["columns"] == ["price", "size", "brand"]


def test_a_category_that_repeats_the_labels_is_left_out(blocks):
    y, rng = blocks.labels.y, np.random.default_rng(0)
    colours = rng.choice(["red", "blue"], 400)
    table = pd.DataFrame({"id": range(400), "colour": colours, "copy": np.array([*"abcd"])[y]})
    table["part"] = np.where(y == 0, "first", colours)
    features = fit_features(table, Source(blocks.graph, target=blocks.labels), Sharpening())
    assert (features.columns, features.values.shape[1]) == (["colour"], 2)


def test_an_absent_node_is_average(caplog):
    values = blended(TABLE[1:])
    assert_allclose([values[3], values[:3].mean(axis=0)], 0, atol=1e-6)
    assert "No features for 1 node" in caplog.text


@pytest.mark.parametrize("grow", [infer, lambda *a, **k: update(*a, **k).embeddings()])
def test_new_nodes_go_through_the_first_projection(tmp_path, caplog, grow):
    path, late = tmp_path / "model.pt", nx.Graph([(0, 8), (0, 9), (1, 9)])
    old = embed(RING, embedding_dim=4, features=TABLE, save_model=path)
    new = grow(path, late, features=pd.DataFrame({"size": [1], "id": [8], "price": [4e3]}))
    assert_array_equal(new[8][4:], old[3][4:])
    assert_allclose(new[9][4:], (old[0] + old[1])[4:] / 2, atol=1e-6)
    assert [r.getMessage()[:26] for r in caplog.records] == ["No features for 1 new node"]
    with pytest.raises(InputError, match="no column 'size'"):
        grow(path, late, features=pd.DataFrame({"id": [8], "price": [1], "mass": [2]}))
    with pytest.raises(InputError, match="have 3 columns"):
        grow(path, late, features={8: [1, 2, 3]})


def test_update_takes_changed_features():
    model = Embedder.of(RING, embedding_dim=4, features=TABLE).fit()
    new = update(model, features={0: [4e3, 1]}).vectors()
    assert_array_equal(new[0, 4:], new[3, 4:])
    assert_array_equal(new[1:], model.vectors()[1:])


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.ones((3, 2)), "each of the 4 nodes"),
        (np.full((4, 2), np.nan), "missing or infinite"),
        (np.full((4, 2), 0.1), "same for every node"),
        (True, "no features of its own"),
        (TABLE.assign(size=["1", "2", "n/a", "5"]), "option feature_columns"),
        (TABLE.assign(price=["$1", "$1", "$2", "$2"]), "option feature_columns"),
        (TABLE[["id"]].assign(name=list("abcd")), "free text"),
        (TABLE.assign(id=list("abcd")), "no id matches"),
    ],
)
def test_mistakes(features, message):
    with pytest.raises(InputError, match=message):
        blended(features)
