import numpy as np
import pytest

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.evaluation import compare, evaluate
from pyg_deepwalk.lightning.data import GraphDataModule
from pyg_deepwalk.lightning.options import Scoring
from pyg_deepwalk.lightning.scoring import score


def test_twins_give_random_labels_away_but_not_the_twin_free_score():
    rng = np.random.default_rng(0)
    family = np.r_[np.arange(100), np.arange(100), np.arange(100, 200)]
    y = np.r_[rng.integers(2, size=200)[family], np.full(200, -1)]
    edges = np.c_[[np.arange(300), 300 + family], [[100, 101], [100, 301]]]  # A loop and a repeat.
    graph = Graph.from_edge_index(edges)
    x = rng.normal(size=(200, 300))[np.r_[family, np.arange(200)]]
    how = {"split": {"train": np.arange(100), "test": np.arange(100, 300)}}

    report = evaluate(x, y, graph=graph, classifiers="logistic", **how)
    free = report.scores["logistic/twin_free_accuracy"]
    alone = evaluate(x, y, classifiers="logistic", split=how["split"] | {"test": range(200, 300)})
    assert free == alone.scores["logistic/accuracy"] == pytest.approx(0.5, abs=0.15)
    assert report.scores["logistic/accuracy"] == pytest.approx((1 + free) / 2)
    assert "67% of the labelled nodes have a twin" in str(report)
    assert (
        compare(graph, y, x, baselines="none", **how).scores["vectors/twin_free_accuracy"] == free
    )
    data = GraphDataModule(graph, Labels(y, **how))
    assert (
        score(x, data, "test", Scoring(["logistic"], 1))[0].scores["logistic/twin_free_accuracy"]
        == free
    )


def test_a_graph_without_twins_has_no_such_score(blocks):
    graph, labels, x = blocks
    assert "twin" not in str(evaluate(x, labels, graph=graph, classifiers="knn", repeats=1))
