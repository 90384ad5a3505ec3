import json
import pickle
from copy import deepcopy

import networkx as nx
import numpy as np
import pytest
import torch
import torch_geometric.transforms as T
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch_geometric import EdgeIndex, seed_everything
from torch_geometric.data import Data, HeteroData
from torch_geometric.loader.utils import filter_data
from torch_geometric.utils import from_networkx

from pyg_deepwalk import AddDeepWalk, DeepWalk, Embedder, InputError, PagePageDataset, embed
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.evaluation import EdgeSplit, evaluate_links, split_edges

SMALL = {"embedding_dim": 8, "walks_per_node": 1}
EDGES = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])


def test_it_adds_the_vectors_of_fit_and_leaves_its_input_alone():
    data = Data(edge_index=EDGES, edge_weight=torch.tensor([1.0, 1, 3, 3]), num_nodes=4)
    result = AddDeepWalk(epochs=2, embedding_dim=8, seed=1)(data)
    model = DeepWalk(EDGES, 8, edge_weight=data.edge_weight, num_nodes=4, seed=1)
    assert torch.equal(result.deepwalk, model.fit(2)())
    assert not result.deepwalk.requires_grad
    assert "deepwalk" not in data


@pytest.mark.parametrize(("x", "width"), [(None, 0), (torch.ones(3), 1), (torch.ones(3, 2), 2)])
def test_with_no_name_it_appends_to_x(x, width):
    result = AddDeepWalk(None, embedding_dim=8, seed=1)(Data(x, EDGES, num_nodes=3))
    assert (result.x[:, :width] == 1).all()
    z = DeepWalk(EDGES, 8, seed=1).fit()()
    assert torch.allclose(result.x[:, width:], z / z.square().mean().sqrt() if width else z)


def test_a_graph_with_no_edges_gets_zeros():
    result = AddDeepWalk(embedding_dim=4)(Data(edge_index=EDGES[:, :0], num_nodes=2))
    assert torch.equal(result.deepwalk, torch.zeros(2, 4))


def test_its_text_tells_settings_apart_and_other_data_is_refused():
    assert repr(AddDeepWalk(q=2)) != repr(AddDeepWalk())
    with pytest.raises(InputError, match="edge_index"):
        AddDeepWalk()(HeteroData())


class SparseTensor:
    """The part of torch-sparse's class that is used."""

    def __init__(self, dense):
        self.entries = dense.to_sparse()

    def sparse_sizes(self):
        return tuple(self.entries.shape)

    def coo(self):
        return *self.entries.indices(), self.entries.values()


ONE_WAY = torch.tensor([[0, 0, 1, 2, 2, 3], [1, 2, 2, 0, 3, 0]])
WEIGHTS = torch.tensor([1, 8, 2, 0.5, 4, 1])


def vectors(edges, **how):
    return DeepWalk(edges, 8, seed=1, **how).fit()().detach()


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("weight", [None, WEIGHTS, WEIGHTS.bfloat16()])
@pytest.mark.parametrize(
    "form", [Tensor.to_sparse_coo, Tensor.to_sparse_csr, Tensor.to_sparse_csc, SparseTensor]
)
def test_adj_t_is_transposed_and_has_its_own_size(form, weight):
    dense = torch.zeros(6, 6, dtype=torch.float if weight is None else weight.dtype)
    dense[ONE_WAY[1], ONE_WAY[0]] = 1 if weight is None else weight
    expected = vectors(ONE_WAY, edge_weight=None if weight is None else WEIGHTS, num_nodes=6)
    data = Data(adj_t=form(dense))
    assert torch.equal(vectors(form(dense)), expected)
    assert not torch.equal(vectors(form(dense.T.contiguous())), expected)
    assert torch.equal(AddDeepWalk(embedding_dim=8, seed=1)(data).deepwalk, expected)
    assert np.array_equal(embed(data, embedding_dim=8, seed=1), expected)
    assert "edge_index" not in data


@pytest.mark.parametrize("kind", [torch.half, torch.bfloat16, torch.double])
def test_an_edge_index_has_its_own_size_and_weights_have_any_float_type(kind):
    edges, weight = EdgeIndex(ONE_WAY, sparse_size=(6, 6)), WEIGHTS.to(kind)
    expected = vectors(ONE_WAY, edge_weight=WEIGHTS, num_nodes=6)
    data = Data(edge_index=edges, edge_weight=weight)
    assert torch.equal(vectors(edges, edge_weight=weight), expected)
    assert torch.equal(AddDeepWalk(embedding_dim=8, seed=1)(data).deepwalk, expected)
    assert np.array_equal(embed(data, embedding_dim=8, seed=1), expected)


def test_a_faulty_adj_t_is_refused():
    with pytest.raises(InputError, match=r"square.*\[2, 3\]"):
        DeepWalk(torch.ones(2, 3).to_sparse())
    with pytest.raises(InputError, match="own weights"):
        DeepWalk(torch.ones(2, 2).to_sparse(), edge_weight=torch.ones(4))
    with pytest.raises(InputError, match="no edge_index or sparse adj_t"):
        AddDeepWalk()(Data(x=torch.ones(2, 2)))


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("between", [[], [T.AddSelfLoops()], [T.GCNNorm()], [T.ToSparseTensor()]])
@pytest.mark.parametrize(
    "how",
    [
        {"is_undirected": True},
        {"is_undirected": True, "disjoint_train_ratio": 0.3, "split_labels": True, "key": "link"},
        {"is_undirected": True, "num_val": 0, "add_negative_train_samples": False},
    ],
)
def test_the_parts_of_a_link_split_share_the_vectors_of_its_training_edges(blocks, how, between):
    options = {"embedding_dim": 8, "walks_per_node": 1, "seed": 1}
    steps = T.Compose([T.RandomLinkSplit(**how), *between, AddDeepWalk(**options)])
    for seed in (0, 1):  # The second split must not get the vectors of the first.
        seed_everything(seed)
        parts = steps(blocks.graph.to_data())
        expected = AddDeepWalk(**options)(parts[0]).deepwalk
        assert all(torch.equal(part.deepwalk, expected) for part in parts)
        assert len({part.deepwalk.data_ptr() for part in parts}) == 3


def test_no_other_graph_gets_the_vectors_of_a_split(blocks):
    seed_everything(0)
    whole, split = blocks.graph.to_data(), T.RandomLinkSplit(is_undirected=True)
    (train, _, _), others = split(whole), split(whole)
    unlabelled = Data(edge_index=train.edge_index, num_nodes=400)
    add = AddDeepWalk(embedding_dim=8, walks_per_node=1)  # With no seed, no two trainings agree.
    for other in (*others, whole, unlabelled, train):
        assert not torch.equal(add(train).deepwalk, add(other).deepwalk)


@pytest.mark.parametrize("disjoint", [0.0, 0.3])
def test_the_parts_of_a_split_are_never_silently_in_different_spaces(blocks, disjoint, caplog):
    split = T.RandomLinkSplit(is_undirected=True, disjoint_train_ratio=disjoint)
    train, val, test = split(blocks.graph.to_data())
    add = AddDeepWalk(**SMALL)
    expected = add(train).deepwalk
    assert all(torch.equal(add(part).deepwalk, expected) for part in (test, val, test, val))
    add = AddDeepWalk(**SMALL)
    add(test)
    assert "call fit on the training graph" in caplog.text
    for earlier in (train, val):
        with pytest.raises(InputError, match="training graph first"):
            add(earlier)


def typed_graph(reverse=True):
    pairs = torch.unique(torch.randint(40, (2, 600), generator=torch.manual_seed(0)), dim=1)
    data = HeteroData()
    data["user"].pos, data["item"].n_id = torch.zeros(45, 2), torch.arange(42)
    data["user", "buys", "item"].edge_index = pairs
    return T.ToUndirected()(data) if reverse else data


def test_a_split_that_leaves_the_reverse_of_its_test_edges_is_refused(blocks):
    add, whole = AddDeepWalk(**SMALL), blocks.graph.to_data()
    with pytest.raises(InputError, match="is_undirected=True"):
        T.Compose([T.RandomLinkSplit(), add])(whole)
    buys, bought = typed_graph().edge_types
    with pytest.raises(InputError, match="rev_edge_types"):
        T.Compose([T.RandomLinkSplit(edge_types=buys), add])(typed_graph())
    whole.edge_index = whole.edge_index[:, torch.rand(whole.num_edges) < 0.8]  # Often both ways.
    train, _, test = T.Compose([T.RandomLinkSplit(), add])(whole)
    assert torch.equal(train.deepwalk, test.deepwalk)
    split = T.RandomLinkSplit(edge_types=buys, rev_edge_types=bought)
    train, _, test = T.Compose([split, add])(typed_graph())
    assert torch.equal(train["item"].deepwalk, test["item"].deepwalk)
    assert [len(z) for z in train.deepwalk_dict.values()] == [45, 42]


@pytest.mark.parametrize("name", ["deepwalk", None])
def test_vectors_from_before_a_split_are_refused_by_link_prediction(blocks, name, tmp_path):
    add, split = AddDeepWalk(name, **SMALL), T.RandomLinkSplit(is_undirected=True)
    data, key = blocks.graph.to_data(), name or "x"
    torch.save(add(data).to_dict(), tmp_path / "data.pt")
    early = Data(**torch.load(tmp_path / "data.pt", weights_only=True))
    with pytest.raises(InputError, match="Split first"):
        EdgeSplit.from_pyg(*split(early))
    for other in (split_edges(early), EdgeSplit.from_pyg(*split(data))):
        with pytest.raises(InputError, match="Split first"):
            evaluate_links(early[key], other, scores="dot")
    parts = T.Compose([split, add, T.AddSelfLoops()])(data)
    report = evaluate_links(parts[2][key], EdgeSplit.from_pyg(*parts), scores="dot", baselines=())
    assert "do not name their graph" not in str(report)


def test_the_weights_of_from_networkx_count_everywhere():
    graph = nx.karate_club_graph()
    data = from_networkx(graph)
    assert np.array_equal(AddDeepWalk(**SMALL, seed=0)(data).deepwalk, embed(data, **SMALL, seed=0))
    train = EdgeSplit.from_pyg(*T.RandomLinkSplit(is_undirected=True)(data)).train
    expected = [graph.edges[pair]["weight"] for pair in zip(train.row, train.col, strict=True)]
    assert train.weight.tolist() == expected


@pytest.mark.parametrize("ids", ["subset", "n_id", "node_ids"])
@pytest.mark.parametrize("features", [None, True])
def test_after_fit_unseen_nodes_are_inferred_in_the_same_space(blocks, ids, features):
    y, seen = blocks.labels.y, torch.arange(400) % 4 > 0
    data = Data(torch.eye(4)[y] + torch.randn(400, 4), blocks.graph.to_data().edge_index)
    add = AddDeepWalk(embedding_dim=16, features=features, seed=0)
    if ids == "subset":
        add.fit(data, subset=seen)
    else:
        data[ids] = torch.arange(400) + 1000
        add.fit(data.subgraph(seen))
    z = add(data).deepwalk
    assert LogisticRegression().fit(z[seen], y[seen]).score(z[~seen], y[~seen]) > 0.9
    if ids != "subset":
        assert torch.equal(add(data.subgraph(seen)).deepwalk, z[seen])
    if ids == "node_ids":
        model = Embedder.of(data.subgraph(seen), embedding_dim=16, features=features, seed=0).fit()
        new = data.edge_subgraph(~seen[data.edge_index].all(dim=0))
        x = features and dict(
            zip(data.node_ids[~seen].tolist(), data.x[~seen].numpy(), strict=True)
        )
        expected = model.infer(new, features=x).aligned(data.node_ids[~seen])
        np.testing.assert_allclose(z[~seen], expected, atol=1e-5)


def test_fit_uses_no_edge_of_a_node_outside_the_subset(blocks):
    data, seen = blocks.graph.to_data(), torch.arange(400) % 4 > 0
    cut = data.edge_subgraph(seen[data.edge_index].all(dim=0))
    vectors = [
        AddDeepWalk(**SMALL, seed=0).fit(graph, subset)(data).deepwalk
        for graph, subset in [(data, seen), (cut, None), (data, seen.nonzero()[:, 0])]
    ]
    assert all(torch.equal(z, vectors[0]) for z in vectors)


def test_after_fit_nodes_that_cannot_be_matched_are_refused(blocks):
    data, seen = (
        Data(None, blocks.graph.to_data().edge_index, num_nodes=400),
        torch.arange(1, 400, 2),
    )
    whole, part = AddDeepWalk(**SMALL).fit(data), data.subgraph(seen)
    for add, other in [(AddDeepWalk(**SMALL).fit(part), data), (whole, part)]:
        with pytest.raises(InputError, match="node_ids or n_id"):
            add(other)
    part.n_id = seen  # As in a batch of NeighborLoader.
    assert torch.equal(whole(part).deepwalk, whole(data).deepwalk[seen])
    assert torch.equal(pickle.loads(pickle.dumps(whole))(data).deepwalk, whole(data).deepwalk)


def test_fit_takes_a_subset_of_each_node_type():
    data, seen = typed_graph(), torch.arange(45) < 30
    add = AddDeepWalk(**SMALL).fit(data, {"user": seen})
    users = add(data)["user"].deepwalk
    assert users.any(dim=1).tolist() == [True] * 40 + [False] * 5
    data["user"].pos = torch.zeros(46, 2)  # A new user has bought what user 35 has.
    edges = data["buys"].edge_index
    added = torch.stack([torch.tensor(45).expand((edges[0] == 35).sum()), edges[1, edges[0] == 35]])
    data["buys"].edge_index = torch.hstack([edges, added])
    data["rev_buys"].edge_index = data["buys"].edge_index.flip(0)
    grown = add(data)["user"].deepwalk
    assert torch.equal(grown[:30], users[:30])
    assert torch.allclose(grown[45], grown[35])


def test_a_growing_graph_does_not_keep_the_vectors_of_its_first_snapshot(blocks):
    edges, add = blocks.graph.to_data().edge_index, AddDeepWalk(embedding_dim=8, seed=1)
    snapshots = [
        Data(edge_index=edges[:, :end], edge_label_index=edges[:, end : end + 500], num_nodes=400)
        for end in range(2000, 4000, 500)
    ]
    last = [add(snapshot) for snapshot in snapshots][-1]
    assert torch.equal(last.deepwalk, vectors(last.edge_index, num_nodes=400))


def shop():
    data = PagePageDataset("unused", "copurchase")[0]
    data.row = torch.arange(data.num_nodes)
    data.edge_index = data.edge_index[:, (data.edge_index % 3 > 0).all(0)]
    return data


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize(
    "transform",
    [
        T.RemoveIsolatedNodes(),
        T.LargestConnectedComponents(),
        T.Compose([deepcopy, T.RemoveIsolatedNodes(), T.LargestConnectedComponents()]),
        T.RandomNodeSplit(),
        lambda data: T.RandomLinkSplit(is_undirected=True)(data)[2],
        T.ToUndirected(),
        T.AddSelfLoops(),
        T.ToSparseTensor(),
        lambda data: data.subgraph(torch.tensor([8, 2, 5])),
        lambda data: data.subgraph(data.y == 1),
    ],
)
def test_ids_and_names_follow_their_nodes_through_pyg(transform):
    data = shop()
    result = transform(data)
    assert result.node_ids == [f"sku-{row:04d}" for row in result.row]
    assert result.names == [data.names[row] for row in result.row.tolist()]
    assert Graph.from_data(result).ids == result.node_ids


def test_ids_are_a_list_that_is_saved_as_plain_data(tmp_path):
    data = shop()
    assert json.loads(json.dumps(data.node_ids))[1:3] == data.node_ids[1:3]
    assert data.node_ids[torch.tensor(2)] == "sku-0002"
    assert data.node_ids[data.row % 2000 == 1] == ["sku-0001", "sku-2001"]
    torch.save(data.to_dict(), tmp_path / "data.pt")
    loaded = torch.load(tmp_path / "data.pt", weights_only=True)
    assert (type(loaded["node_ids"]), loaded["names"]) == (list, data.names)


def test_a_sampled_batch_finds_its_ids_as_the_manual_says():
    data, nodes = shop(), torch.tensor([8, 2])
    ids, _ = data.pop("node_ids"), data.pop("names")
    batch = filter_data(data, nodes, nodes[:0], nodes[:0], nodes[:0])  # As NeighborLoader does.
    assert ids[batch.row] == ["sku-0008", "sku-0002"]


def test_fit_refuses_a_bad_subset_and_the_held_out_edges_of_a_later_split(blocks):
    data = blocks.graph.to_data()
    for subset in (torch.ones(399, dtype=torch.bool), torch.tensor([400]), {"user": [0]}):
        with pytest.raises(InputError, match="subset"):
            AddDeepWalk().fit(data, subset)
    train, val, test = T.RandomLinkSplit(is_undirected=True)(data)
    with pytest.raises(InputError, match="Split first"):
        AddDeepWalk(**SMALL).fit(data)(test)
    add = AddDeepWalk(**SMALL).fit(train)
    assert torch.equal(add(test).deepwalk, add(val).deepwalk)
    EdgeSplit.from_pyg(*map(add, (train, val, test)))


def test_ogb_gives_each_weight_a_row_of_its_own():
    data = Data(edge_index=ONE_WAY, edge_weight=WEIGHTS[:, None], num_nodes=4)
    found = AddDeepWalk(embedding_dim=8, seed=1)(data).deepwalk
    assert torch.equal(found, vectors(ONE_WAY, edge_weight=WEIGHTS))


def test_fit_refuses_a_split_if_it_saw_some_of_the_held_out_edges(blocks):
    seed_everything(0)
    data, split = blocks.graph.to_data(), T.RandomLinkSplit(is_undirected=True)
    data.n_id, (other, _, _), (_, _, test) = torch.arange(400), split(data), split(data)
    for graph in (other, data.subgraph(torch.arange(300))):
        with pytest.raises(InputError, match="Split first"):
            AddDeepWalk(**SMALL).fit(graph)(test)


def test_fit_allows_held_out_edges_of_unseen_nodes(blocks):
    data, seen = blocks.graph.to_data(), torch.arange(400) < 300
    edges = data.edge_index
    held = ~seen[edges].all(dim=0) & (edges.sum(dim=0) % 5 == 0)
    test = Data(None, edges[:, ~held], num_nodes=400, edge_label_index=edges[:, held])
    assert AddDeepWalk(**SMALL).fit(data, seen)(test).deepwalk[~seen].any()


def test_a_sampled_batch_may_lack_its_own_training_edges(blocks):
    data = blocks.graph.to_data()
    train, _, test = T.RandomLinkSplit(is_undirected=True)(data)

    def batch(part):  # As from LinkNeighborLoader.
        pairs, rest = part.edge_label_index[:, :50], part.edge_index[:, 50:500]
        how = {"edge_label_index": pairs, "n_id": torch.arange(400), "input_id": torch.arange(50)}
        return Data(None, rest, num_nodes=400, **how)

    add = AddDeepWalk(**SMALL).fit(train)
    assert torch.equal(add(batch(train)).deepwalk, add(train).deepwalk)
    with pytest.raises(InputError, match="Split first"):
        AddDeepWalk(**SMALL).fit(data)(batch(test))


@pytest.mark.parametrize("name", ["deepwalk", None])
def test_a_copy_of_vectors_from_before_a_split_is_refused(blocks, name):
    data = blocks.graph.to_data().update(Data(x=torch.rand(400, 2)))
    early = AddDeepWalk(name, **SMALL)(data).clone()
    split, z = split_edges(early), early[name or "x"]
    for copy in (z.double(), z.numpy()):
        with pytest.raises(InputError, match="Split first"):
            evaluate_links(copy, split, scores="dot", baselines=())
    assert evaluate_links(data.x, split, scores="dot", baselines=()).rows


def test_a_second_transform_does_not_hide_vectors_from_before_the_split(blocks):
    data, split = blocks.graph.to_data(), T.RandomLinkSplit(is_undirected=True)

    def parts(first):
        return T.Compose([AddDeepWalk(first, **SMALL), split, AddDeepWalk(**SMALL)])(data)

    with pytest.raises(InputError, match="Split first"):
        EdgeSplit.from_pyg(*parts(None))
    EdgeSplit.from_pyg(*parts("deepwalk"))  # The second one has replaced them.


def test_after_fit_the_parts_of_a_sparse_split_share_their_vectors():
    seed_everything(0)
    data = from_networkx(nx.path_graph(200))
    train, val, test = T.RandomLinkSplit(is_undirected=True, num_val=0.3)(data)
    add = AddDeepWalk(**SMALL).fit(train)
    z = add(test).deepwalk
    assert all(torch.equal(add(part).deepwalk, z) for part in (train, val, test))
    assert evaluate_links(z, EdgeSplit.from_pyg(train, val, test), scores="dot", baselines=()).rows
    inferred = AddDeepWalk(**SMALL).fit(train, z.any(dim=1))(test).deepwalk
    assert inferred.any(dim=1).sum() > z.any(dim=1).sum()
