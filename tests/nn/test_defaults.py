"""The defaults follow the corpus as it is. Each test's control is a default that does not."""

import logging

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from pyg_deepwalk import DeepWalk, embed
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.walks.corpus import RandomWalks


def accuracy(z, y):
    return cross_val_score(KNeighborsClassifier(metric="cosine"), z, y, cv=3).mean()


def trained(graph, **options):
    return DeepWalk(graph, 32, seed=0, **options).fit()().detach().numpy()


@pytest.fixture(scope="module")
def shop():
    """Users who point to items, mostly those of their own group of ten."""
    rng, users = np.random.default_rng(0), np.repeat(np.arange(300), 15)
    group = np.where(rng.random(len(users)) < 0.1, rng.integers(10, size=len(users)), users % 10)
    return Graph.from_edges(users, 300 + 10 * rng.integers(30, size=len(users)) + group)


@pytest.mark.parametrize("heavy", [1e9, 1e12])
def test_one_heavy_edge_does_not_take_all_the_negatives(blocks, monkeypatch, heavy):
    graph = blocks.graph
    weight = np.where(np.isin(graph.keys, [graph.col[0], int(graph.col[0]) << 32]), heavy, 1)
    graph = Graph.from_edges(graph.row, graph.col, weight)
    assert accuracy(trained(graph), blocks.labels.y) > 0.97
    monkeypatch.setattr(RandomWalks, "frequency", lambda self, _: self.graph.strength)
    assert accuracy(trained(graph), blocks.labels.y) < 0.9


def test_a_dense_part_that_few_walks_reach_gets_its_share_of_the_visits():
    graph = Graph.from_edges(*nx.adjacency_matrix(nx.lollipop_graph(200, 1800)).nonzero())
    frequency = DeepWalk(graph, 4).corpus().frequency(1)
    assert frequency[:200].sum() / frequency.sum() == pytest.approx(0.1, abs=0.01)


def test_degrees_stand_in_where_they_fit(blocks):
    assert (DeepWalk(blocks.graph, 4).corpus().frequency(1) == blocks.graph.degree).all()


def test_walks_that_end_early_are_made_up_for(shop, caplog):
    caplog.set_level(logging.INFO)
    groups = np.arange(600) % 10
    assert accuracy(trained(shop), groups) > 0.95
    assert "the mean walk length is 2.0 of 40 nodes" in caplog.text
    assert accuracy(trained(shop, walks_per_node=10, lr=0.12), groups) < 0.6


def test_given_options_hold(shop):
    model = DeepWalk(shop, 4, walks_per_node=3, lr=0.05, batch_size=7).fit()
    assert (len(model.corpus()), model.settings.lr, model.settings.batch_size) == (900, 0.05, 7)
    assert embed([[1, 2], [2, 3]], sequences=True, epochs=1).metadata["epochs"] == 1


@pytest.mark.parametrize("most", [2, 100])
def test_baskets_are_as_good_as_after_20_epochs(real_data, most):
    orders = pd.read_csv(real_data / "shop" / "orders.csv.xz")
    category = pd.read_csv(real_data / "shop" / "products.csv", index_col=0).category
    baskets = [basket[:most] for basket in orders.groupby("order_id").product_id.agg(list)]

    def score(**options):
        vectors = embed(baskets, sequences=True, embedding_dim=32, seed=0, **options)
        return accuracy(vectors.vectors, category[vectors.ids].to_numpy(str))

    default = score()
    assert default > score(epochs=20) - 0.02
    assert default > score(epochs=1, lr=0.12) + 0.1
