"""The evaluations take any graph source, and match labels to it by id."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import Embeddings, InputError, read_graph
from pyg_deepwalk.evaluation import cluster, compare, evaluate, split_edges


@pytest.mark.parametrize("form", ["file", "frame", "networkx"])
@pytest.mark.parametrize("labels", ["file", "frame", "series", "mapping"])
def test_any_source_with_labels_in_another_order(form, labels, tmp_path):
    graph = nx.relabel_nodes(nx.karate_club_graph(), "n{}".format)
    clubs = pd.Series(nx.get_node_attributes(graph, "club")).sample(frac=1, random_state=0)
    exact = Embeddings(list(clubs.index), np.eye(2)[(clubs == "Officer").astype(int)])
    edges, table = nx.to_pandas_edgelist(graph), pd.DataFrame({"id": clubs.index, "label": clubs})
    edges.to_csv(tmp_path / "edges.csv", index=False)
    table.to_csv(tmp_path / "labels.csv", index=False)
    source = {"file": tmp_path / "edges.csv", "frame": edges, "networkx": graph}[form]
    forms = {"file": tmp_path / "labels.csv", "frame": table, "mapping": dict(clubs)}
    y = forms.get(labels, clubs)
    report = evaluate(exact, y, graph=source, classifiers="logistic", repeats=1)
    assert report.scores["logistic/accuracy"] == 1
    assert compare(source, y, exact, baselines=[], repeats=1).scores["vectors/accuracy"] == 1
    assert cluster(exact, source, y, repeats=1).scores["kmeans/nmi"] == 1
    assert sum(part.shape[1] for part in split_edges(source).positives.values()) == len(edges)
    with pytest.raises(InputError, match="no labels"):
        evaluate(exact, graph=source)


@pytest.mark.parametrize("name", ["n{}".format, lambda row: 1000 + row], ids=["text", "integers"])
def test_pandas_objects_that_are_indexed_by_node_follow_their_index(name):
    graph = nx.relabel_nodes(nx.karate_club_graph(), name)
    clubs = pd.Series(nx.get_node_attributes(graph, "club")).sample(frac=1, random_state=0)
    data, one_hot = read_graph(graph), pd.get_dummies(clubs).astype(int)
    exact = Embeddings(data.node_ids, one_hot.loc[list(data.node_ids)], {"graph": ""})
    how = {"classifiers": "logistic", "repeats": 3}
    reports = [
        evaluate(exact, clubs, **how),
        evaluate(exact, clubs, graph=data, **how),
        evaluate(exact, one_hot, graph=data, **how),
        evaluate(one_hot, dict(clubs), graph=data, **how),
    ]
    assert [report.scores["logistic/micro_f1"] for report in reports] == [1] * 4


def test_an_index_that_may_be_ids_or_earlier_row_numbers_is_refused():
    y = pd.Series(np.arange(40) % 2).sample(frac=1, random_state=0)
    z, how = np.eye(2)[y], {"classifiers": "logistic", "repeats": 1}
    with pytest.raises(InputError, match="index of labels"):
        evaluate(z, y, **how)
    for index in (range(40), range(1, 41), [f"n{i}" for i in y.index]):
        assert evaluate(z, y.set_axis(index), **how).scores["logistic/accuracy"] == 1


def test_a_pyg_dataset_stands_for_its_one_graph():
    from torch_geometric.datasets import KarateClub

    dataset = KarateClub()
    z = np.random.default_rng(0).normal(size=(34, 4))
    how = {"classifiers": ["knn"], "split": "random"}
    assert evaluate(z, dataset, **how).scores == evaluate(z, dataset[0], **how).scores
    assert split_edges(dataset).train.same_edges(split_edges(dataset[0]).train)


def test_the_masks_of_a_saved_data_serve_labels_from_elsewhere(tmp_path):
    import torch

    from pyg_deepwalk import read_graph

    data, rows = read_graph(nx.karate_club_graph()), torch.arange(34)
    data.train_mask, data.test_mask = rows < 20, rows >= 20
    torch.save(data, tmp_path / "data.pt")
    z = np.random.default_rng(0).normal(size=(34, 4))
    for labels in (rows.numpy() % 2, {node: "ab"[node % 2] for node in range(34)}):
        report = evaluate(z, labels, graph=tmp_path / "data.pt", classifiers=["knn"])
        assert report.settings["split"] == "given"
