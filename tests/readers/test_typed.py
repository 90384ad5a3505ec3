"""Typed graphs as sources, and through the whole job."""

import numpy as np
import pandas as pd
import pytest
import torch
import torch_geometric.transforms as T
from torch_geometric.data import Data, HeteroData, InMemoryDataset

from pyg_deepwalk import AddDeepWalk, Embedder, Embeddings, embed
from pyg_deepwalk.cli import main
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.evaluation import compare, evaluate
from pyg_deepwalk.readers import ReadOptions
from pyg_deepwalk.readers.source import load_source

RATES, BACK = ("user", "rates", "movie"), ("movie", "rev_rates", "user")
QUICK = {"embedding_dim": 16, "seed": 0}
ROWS = pd.DataFrame(
    {
        "source": [0, 0, 1, 0],
        "source_type": ["user", "user", "user", "movie"],
        "target": [0, 1, 1, 0],
        "target_type": ["movie", "movie", "movie", "genre"],
        "relation": ["rates", "rates", "rates", "has"],
        "weight": [1, 2, 3, 4],
    }
)
EDGES = {"movie:0 user:0": 1, "movie:1 user:0": 2, "movie:1 user:1": 3, "genre:0 movie:0": 4}


def edges_of(source, **options):
    graph = load_source(source, ReadOptions(**options)).graph
    assert graph.is_undirected
    weights = [1] * graph.num_edges if graph.weight is None else graph.weight
    ends = zip(graph.row, graph.col, weights, strict=True)
    return {" ".join(sorted([graph.ids[a], graph.ids[b]])): w for a, b, w in ends}


@pytest.fixture
def films():
    """Three tastes among 90 users and 60 movies, and genres that say nothing of them."""
    rng, data = np.random.default_rng(0), HeteroData()
    users = np.repeat(np.arange(90), 6)
    data["user"].num_nodes, data["movie"].y = 90, torch.arange(60) % 3
    data["movie"].x = torch.rand(60, 2, generator=torch.Generator().manual_seed(0))
    data["movie"].train_mask, data["movie"].test_mask = torch.arange(60) < 21, torch.arange(60) > 20
    rated = np.unique([users, rng.integers(0, 20, len(users)) * 3 + users % 3], axis=1)
    data[RATES].edge_index = torch.from_numpy(rated)
    data["movie", "has", "genre"].edge_index = torch.stack(
        [torch.arange(60), torch.arange(60) // 15]
    )
    return data


def test_a_hetero_data_keeps_its_weights_with_or_without_reverse_relations(tmp_path):
    data = HeteroData()
    data[RATES].edge_index = torch.tensor([[0, 0, 1], [0, 1, 1]])
    data[RATES].edge_weight = torch.tensor([1.0, 2, 3])
    data["movie", "has", "genre"].edge_index = torch.tensor([[0], [0]])
    data["user", "knows", "user"].edge_index = torch.tensor([[0, 1], [1, 0]])
    data["user", "knows", "user"].edge_weight = torch.tensor([5.0, 5])
    expected = EDGES | {"genre:0 movie:0": 1, "user:0 user:1": 5}
    assert edges_of(data) == expected
    data[BACK].edge_index = data[RATES].edge_index.flip(0, 1)
    assert edges_of(data) == expected
    data[BACK].edge_weight = data[RATES].edge_weight.flip(0)
    assert edges_of(data) == expected
    assert load_source(data, ReadOptions(directed=True)).graph.num_edges == 9
    torch.save(data, tmp_path / "data.pt")
    InMemoryDataset.save([data], str(tmp_path / "processed.pt"))
    assert edges_of(tmp_path / "data.pt") == edges_of(tmp_path / "processed.pt") == expected
    InMemoryDataset.save([data] * 2, str(tmp_path / "two.pt"))
    with pytest.raises(InputError, match="2 graphs"):
        edges_of(tmp_path / "two.pt")
    data["user"].num_nodes = 1
    with pytest.raises(InputError, match="node 1 of the type 'user'"):
        edges_of(data)


def test_columns_of_types_in_any_order(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(12):
        ROWS[rng.permutation(ROWS.columns)].to_csv(tmp_path / "edges.csv", index=False)
        assert edges_of(tmp_path / "edges.csv") == EDGES
    assert edges_of(ROWS, columns=["target", "source"]) == EDGES
    renamed = ROWS.set_axis([*"abcde", "weight"], axis=1)
    assert edges_of(renamed, columns=["a", "c"], types=["b", "d", "e"]) == EDGES
    assert list(load_source(ROWS, ReadOptions(types=[])).graph.ids) == [0, 1]


def test_a_column_of_edge_types_and_labels_such_as_p0(tmp_path):
    edges, labels = tmp_path / "edge.txt", tmp_path / "label.txt"
    edges.write_text("0\t0\tp-a\t2\n0\t0\ta-p\t2\n1\t0\tp-a\t3\n0\t1\ta-p\t3\n1\t0\tp-s\t1\n")
    labels.write_text("p0\tx\np1\ty\n")
    assert edges_of(edges, weight=3) == {"a:0 p:0": 2, "a:0 p:1": 3, "p:1 s:0": 1}
    data = load_source(edges, ReadOptions(weight=None), labels)
    assert data.labels.y.tolist() == [-1, 0, 1, -1]
    assert Embedder.of(data, metapath=[("p", "p-a", "a"), ("a", "a-p", "p")])
    edges.write_text("source,target,relation\n0,1,part-of\n1,2,part-of\n")
    with pytest.raises(InputError, match="--types relation"):
        edges_of(edges)
    assert edges_of(edges, types=[]) == {"0 1": 1, "1 2": 1}


def test_evaluation_takes_one_type_with_its_masks(films):
    vectors = embed(films, metapath=[RATES, BACK], **QUICK)
    how = {"classifiers": ["logistic"]}
    assert evaluate(vectors, films, **how).scores["logistic/accuracy"] > 0.95
    genres = embed(films, metapath="movie-genre-movie", **QUICK)
    assert evaluate(genres, films, **how).scores["logistic/accuracy"] < 0.5
    assert load_source(films).labels.split["test_mask"].sum() == 39
    assert load_source(films).features().shape == (154, 2)
    assert embed(films, features=True, **QUICK).vectors.shape == (154, 18)
    films["user"].y = torch.arange(90) % 2
    assert evaluate(vectors, "user", graph=films, **how).scores["logistic/accuracy"] < 0.8
    report = compare(films, "movie", vectors, baselines=[])
    assert report.rows[0].runs["accuracy"][0] > 0.95


def test_two_relations_between_the_same_types_are_never_mixed_by_name(films):
    both = T.ToUndirected()(films.clone())
    model = Embedder.of(both, metapath=[RATES, BACK], **QUICK).fit()
    with pytest.raises(InputError, match=r"No relation 'buys'.*'rates', 'rev_rates'"):
        Embedder.of(films, metapath="user-[buys]-movie-user")
    films["user", "hides", "movie"].edge_index = torch.tensor([[0], [1]])
    for attempt in (
        lambda: Embedder.of(films, metapath=[RATES, BACK]),
        lambda: model.update(films),
    ):
        with pytest.raises(InputError, match=r"also follow 'hides'.*metapath user-movie-user"):
            attempt()
    assert Embedder.of(films, metapath="user-movie-user")
    prefixed = pd.DataFrame({"source": ["user:0"] * 2, "target": "movie:0", "why": ["x", "y"]})
    with pytest.raises(InputError, match="'why' may hold several"):
        Embedder.of(prefixed, metapath=[RATES, BACK])


def test_saving_updating_and_threads(films, tmp_path):
    options = QUICK | {"metapath": [RATES, BACK], "typed_negatives": True}
    model = Embedder.of(films, **options).fit()
    threads = torch.get_num_threads()
    torch.set_num_threads(3 if threads == 1 else 1)
    try:
        assert np.array_equal(embed(films, **options).vectors, model.vectors())
    finally:
        torch.set_num_threads(threads)
    model.save(tmp_path / "model.pt")
    loaded = Embedder.load(tmp_path / "model.pt")
    assert loaded.metadata()["method"] == "metapath2vec (typed negatives)"
    assert np.array_equal(loaded.fit().vectors(), model.fit().vectors())
    new = pd.DataFrame({"source": range(0, 30, 3), "target": "new"})
    updated = loaded.update(new.assign(source_type="user", target_type="movie"))
    assert {
        int(m.id[6:]) % 3 for m in updated.recommend("movie:new", 5, kind="movie", score="cosine")
    } == {0}
    off_path = updated.update(pd.DataFrame({"source": ["genre:0"], "target": ["genre:9"]}))
    assert not off_path.embeddings()["genre:9"].any()
    assert (
        len(
            updated.score(
                pd.concat([ROWS[:1], ROWS[:1].set_axis(ROWS.columns[[2, 3, 0, 1, 4, 5]], axis=1)])
            )
        )
        == 2
    )
    with pytest.raises(InputError, match="has no type"):
        loaded.update(new)


def test_the_transform_writes_a_tensor_for_each_type(films):
    data, vectors = AddDeepWalk(**QUICK)(films), embed(films, **QUICK)
    assert np.array_equal(data["movie"].deepwalk[7], vectors["movie:7"])
    assert all(store.deepwalk.any(dim=1).all() for store in data.node_stores)
    assert AddDeepWalk(None, **QUICK)(films)["movie"].x.shape == (60, 18)
    films["genre"].num_nodes = 4
    torch.manual_seed(0)
    split = T.RandomLinkSplit(edge_types=RATES, rev_edge_types=BACK)
    train, _, test = T.Compose([T.ToUndirected(), split, AddDeepWalk(embedding_dim=4)])(films)
    assert torch.equal(train["user"].deepwalk, test["user"].deepwalk)


def test_the_commands_give_the_same_bytes_also_after_a_resume(films, tmp_path, monkeypatch):
    from lightning.pytorch import Trainer

    from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk

    monkeypatch.chdir(tmp_path)
    torch.save(films, "films.pt")
    options = QUICK | {"metapath": "user-movie-user,movie-genre-movie", "typed_negatives": True}
    flags = [f"--{name}={value}" for name, value in options.items()]
    main(["embed", "films.pt", *flags, "--epochs=2", "--output=a.npz"])
    how = {"accelerator": "cpu", "logger": False, "enable_progress_bar": False}
    how |= {"enable_checkpointing": False, "limit_val_batches": 0}
    first = Trainer(max_steps=1, **how)
    first.fit(LitDeepWalk(2, **options), datamodule=GraphDataModule(films))
    first.save_checkpoint("half.ckpt")
    module, trainer = LitDeepWalk(2, **options), Trainer(**how)
    trainer.fit(module, datamodule=GraphDataModule(films), ckpt_path="half.ckpt")
    assert np.array_equal(module.embeddings().vectors, Embeddings.load("a.npz").vectors)


def test_a_data_of_dictionaries_as_ogbn_mag_has_is_a_typed_graph():
    writes, rows, typed = ("author", "writes", "paper"), torch.arange(60), HeteroData()
    edges, x, y = torch.stack([rows % 2, rows]), torch.rand(60, 2), rows[:, None] % 3
    typed["author"].num_nodes, typed["paper"].x, typed["paper"].y = 4, x, y
    typed[writes].edge_index = edges
    mag = Data(
        num_nodes_dict={"author": 4, "paper": 60},
        edge_index_dict={writes: edges},
        x_dict={"paper": x},
        y_dict={"paper": y},
        node_year={"paper": rows},
    )
    how = {"embedding_dim": 8, "features": True, "seed": 0}
    vectors, expected = embed(mag, **how), embed(typed, **how)
    assert (vectors.ids, vectors.vectors.tolist()) == (expected.ids, expected.vectors.tolist())
    split = {"train": {"paper": rows[:30]}, "test": {"paper": rows[30:]}}
    for report in (
        evaluate(vectors, mag, split=split, classifiers="knn"),
        evaluate(vectors, graph=mag, split=split, classifiers="knn"),
    ):
        assert report.scores == evaluate(expected, typed, split=split, classifiers="knn").scores
    with pytest.raises(InputError, match="HeteroData"):
        AddDeepWalk()(mag)
