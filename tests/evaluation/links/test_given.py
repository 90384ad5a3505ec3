import json

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score
from torch_geometric import seed_everything
from torch_geometric.data import HeteroData
from torch_geometric.transforms import RandomLinkSplit, ToSparseTensor, ToUndirected

from pyg_deepwalk import Embedder, embed
from pyg_deepwalk.cli import main
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation import EdgeSplit, evaluate_links, split_edges
from pyg_deepwalk.readers import load_graph

RING = np.stack([np.arange(20), np.roll(np.arange(20), 1)], axis=1)
CHORDS = np.array([[0, 5], [1, 7], [2, 9]])


def unordered(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).reshape(2, -1).T.tolist()}


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"is_undirected": False},
        {"split_labels": True},
        {"split_labels": True, "num_val": 0, "add_negative_train_samples": False},
        {"add_negative_train_samples": False},
        {"disjoint_train_ratio": 0.3},
        {"num_val": 0},
        {"neg_sampling_ratio": 0.0},
        {"neg_sampling_ratio": 2.0, "key": "truth"},
    ],
    ids=str,
)
def test_every_form_of_random_link_split_keeps_its_pairs(blocks, how):
    graph, _, x = blocks
    data, how = graph.to_data(), {"is_undirected": True, "key": "edge_label"} | how
    if not how["is_undirected"]:
        data.edge_index = data.edge_index[:, graph.row < graph.col]
    data.edge_weight = data.edge_index.sum(0) + 1.0
    data.node_ids = [f"n{row}" for row in range(450)]
    seed_everything(0)
    train, val, test = RandomLinkSplit(**how)(data)
    split, key = EdgeSplit.from_pyg(train, val, test, key=how["key"]), how["key"]

    assert split.train.ids == data.node_ids
    assert unordered([split.train.row, split.train.col]) == unordered(train.edge_index)
    np.testing.assert_array_equal(split.train.weight, split.train.row + split.train.col + 1)
    held = unordered(split.negatives["test"]) | unordered(split.negatives["validation"])
    assert not held & unordered(split.negatives["train"])
    for part in split.settings["drawn_negatives"]:
        assert not unordered(split.negatives[part]) & unordered(data.edge_index)
    if "split_labels" in how:
        pairs = torch.hstack([test.pos_edge_label_index, test.neg_edge_label_index])
        truth = torch.cat([test.pos_edge_label, test.neg_edge_label])
    else:
        pairs, truth = test[f"{key}_index"], test[key]
    report = evaluate_links(x, split, scores=["dot", "hadamard"], baselines=())
    assert report.scores["hadamard/auc"] > 0.7
    assert "given (RandomLinkSplit)" in str(report)
    assert unordered(split.positives["test"]) == unordered(pairs[:, truth == 1])
    if not truth.all():
        expected = roc_auc_score(truth, x[pairs.numpy()].prod(0).sum(1))
        assert report.scores["dot/auc"] == pytest.approx(expected, abs=1e-5)


def test_the_leak_of_random_link_splits_default_is_refused(blocks):
    seed_everything(0)
    data = blocks[0].to_data()
    with pytest.raises(InputError, match=r"also in the training graph.*is_undirected=True"):
        EdgeSplit.from_pyg(*RandomLinkSplit()(data))
    with pytest.raises(InputError, match="must be a Data with edge_label_index"):
        EdgeSplit.from_pyg(data, data, data)


def test_negatives_for_each_edge_in_every_form(tmp_path):
    rng = np.random.default_rng(0)
    x, targets = rng.integers(3, size=(20, 2)), rng.integers(20, size=(3, 6))
    ranks = [
        rankdata(-x[[b, *others]] @ x[a])[0] for (a, b), others in zip(CHORDS, targets, strict=True)
    ]
    citation = {"source_node": CHORDS[:, 0], "target_node": CHORDS[:, 1]}
    citation["target_node_neg"] = torch.tensor(targets)
    heart = np.stack([CHORDS[:, :1].repeat(6, axis=1), targets], axis=2)
    (first := EdgeSplit.from_pairs({"edge": torch.tensor(RING)}, None, citation)).save(tmp_path)
    np.save(tmp_path / "heart.npy", heart)
    np.savetxt(tmp_path / "test_pos.txt", CHORDS, "%d", "\t")
    for split in (
        first,
        EdgeSplit.from_pairs(RING.T, test=CHORDS.T, test_negatives=heart),
        EdgeSplit.load(tmp_path),
        EdgeSplit.from_pairs(tmp_path / "train.edges", test=tmp_path / "test.pairs"),
        EdgeSplit.from_pairs(
            tmp_path / "train.edges",
            test=tmp_path / "test_pos.txt",
            test_negatives=tmp_path / "heart.npy",
        ),
    ):
        report = evaluate_links(Embeddings(range(20), x), split, scores="dot", hits=[3])
        assert report.scores["dot/mrr"] == pytest.approx(np.mean(1 / np.array(ranks)))
        assert report.scores["dot/hits@3"] == pytest.approx(np.mean(np.array(ranks) <= 3))
        assert "6 non-edges of its own" in str(report)


def test_ids_are_matched_and_a_node_may_have_only_held_out_edges():
    train = pd.DataFrame({"source": list("edcb"), "target": list("dcba")})
    split = EdgeSplit.from_pairs(train, test=[("a", "new")], test_negatives=[("a", "c")])
    assert [split.train.ids[row] for row in split.positives["test"][:, 0]] == ["a", "new"]
    x = np.array([[1.0], [1], [1], [1], [1], [2]])
    for count, auc in [(6, 1), (5, 0)]:
        vectors = Embeddings([*"abcde", "new"][:count], x[:count])
        report = evaluate_links(vectors, split, scores="dot", baselines=())
        assert report.scores["dot/auc"] == auc
    assert "1 of the 1 test edges and 0 of the 1 non-edges touch" in str(report)
    assert EdgeSplit.from_pairs(RING, test=np.array([[0, 24]])).train.num_nodes == 25


def test_drawn_negatives_are_in_no_other_part(blocks):
    own = split_edges(blocks[0], validation=0.3, test=0.3)
    edges = [own.positives[part] for part in ("validation", "test")]
    split = EdgeSplit.from_pairs(own.train, *edges, test_negatives=own.negatives["test"])
    sets = [unordered(p) for side in (split.positives, split.negatives) for p in side.values()]
    assert len(set().union(*sets)) == sum(map(len, sets))
    assert split.negatives["validation"].shape == edges[0].shape
    assert split.whole == blocks[0].fingerprint


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"test": RING[:3, ::-1]}, "3 of the 3 test edges.*in the training graph"),
        ({"validation": CHORDS[:1, ::-1]}, "also validation edges"),
        ({"test": CHORDS[:2]}, "rows or its columns"),
        ({"test": CHORDS / 2}, "must hold nodes"),
        ({"test": -CHORDS}, "rows -9 to 0"),
        ({"test": CHORDS + 15, "num_nodes": 20}, "has 20 nodes"),
        ({"test": None}, "no test edges"),
        ({"test": [(0, "x")]}, "such as 'x'"),
        ({"test": [0, 5]}, "list of pairs"),
        ({"test": {"head": []}}, "the key edge"),
        ({"test_negatives": np.zeros((4, 5, 2), int)}, "negatives for 4"),
        ({"test": pd.DataFrame({"u": [0], "v": [5], "y": [0]})}, "more columns"),
        ({"test": pd.DataFrame({"u": [0], "v": [5], "label": [2]})}, "must be 1"),
    ],
)
def test_bad_pairs_are_refused(how, message):
    with pytest.raises(InputError, match=message):
        EdgeSplit.from_pairs(RING, **{"test": CHORDS} | how)


def test_the_commands_take_pair_files(blocks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (own := split_edges(blocks[0])).save("own")
    Embeddings(range(450), blocks[2], {"graph": load_graph("own/train.edges")[0].fingerprint}).save(
        "z.npz"
    )
    given = "own/train.edges --test_pairs own/test.pairs --validation_pairs own/validation.pairs"
    main(f"split {given} --output again".split())
    expected = evaluate_links(blocks[2], own, scores="dot", baselines=()).scores["dot/auc"]
    for source in (given, "--split again"):
        main(f"links {source} --vectors z.npz --scores dot --output r.json".split())
        assert json.loads((tmp_path / "r.json").read_text())["rows"][0]["mean"]["auc"] == expected
    for flags, message in [
        (f"{given} --test 0.2", "--test has no effect"),
        (f"{given} --vectors z.npz --epochs 2", "--epochs has no effect"),
        ("own/train.edges --test_negatives own/test.pairs", "needs --test_pairs"),
        ("own/train.edges --test_pairs r.csv --output r.csv", "also an input"),
    ]:
        (tmp_path / "r.csv").touch()
        with pytest.raises(SystemExit, match=message):
            main(f"links {flags}".split())


def test_drawn_negatives_of_a_directed_graph_do_not_follow_the_order_of_the_rows(blocks):
    edges = np.stack([blocks[0].row, blocks[0].col])
    edges = np.random.default_rng(0).permutation(edges[:, edges[0] > edges[1]], axis=1)
    train = Graph.from_edge_index(edges[:, 1000:], num_nodes=450)
    split = EdgeSplit.from_pairs(train, edges[:, :500], edges[:, 500:1000])
    for first, second in split.negatives.values():
        assert np.mean(first > second) == pytest.approx(0.5, abs=0.08)


@pytest.mark.filterwarnings("ignore:Sparse")
def test_the_parts_of_a_split_may_hold_adj_t(blocks):
    seed_everything(0)
    parts = RandomLinkSplit(is_undirected=True)(blocks[0].to_data())
    plain, sparse = EdgeSplit.from_pyg(*parts), EdgeSplit.from_pyg(*map(ToSparseTensor(), parts))
    assert sparse.train.same_edges(plain.train)
    assert np.array_equal(sparse.positives["test"], plain.positives["test"])


@pytest.mark.parametrize("reverse", [True, False])
@pytest.mark.parametrize("negatives", [1.0, 0.0])
def test_one_relation_of_a_typed_graph(reverse, negatives):
    seed_everything(0)
    data, buys = HeteroData(), ("user", "buys", "item")
    data["item"].num_nodes, data["user"].num_nodes, data["tag"].num_nodes = 50, 70, 5
    data[buys].edge_index = (torch.rand(70, 50) < 0.2).nonzero().T
    data["item", "has", "tag"].edge_index = torch.stack([torch.arange(50), torch.arange(50) % 5])
    how = {"edge_types": buys, "neg_sampling_ratio": negatives}
    if reverse:
        data = ToUndirected()(data)
        with pytest.raises(InputError, match="rev_edge_types"):
            EdgeSplit.from_pyg(*RandomLinkSplit(**how)(data))
        how["rev_edge_types"] = ("item", "rev_buys", "user")
    parts = RandomLinkSplit(**how)(data)
    split = EdgeSplit.from_pyg(*parts)
    ids, test = np.array(split.train.ids), parts[2][buys]
    expected = test.edge_label_index[:, test.edge_label == 1].T.tolist()
    assert ids[split.positives["test"]].T.tolist() == [
        [f"user:{u}", f"item:{i}"] for u, i in expected
    ]
    edges = {(f"user:{u}", f"item:{i}") for u, i in data[buys].edge_index.T.tolist()}
    for pairs in split.negatives.values():
        assert {(u[:4], i[:4]) for u, i in ids[pairs].T} == {("user", "item")}
        assert not edges & set(map(tuple, ids[pairs].T))
    model = Embedder.of(split.train, embedding_dim=8, seed=0).fit()
    assert evaluate_links(model, split).scores["link/auc"] == pytest.approx(0.5, abs=0.15)


def test_pairs_that_recur_by_design_need_an_option_which_the_report_states(tmp_path):
    train = {"edge": np.vstack([RING, RING[:4]]), "weight": np.ones((24, 1)), "year": np.arange(24)}
    valid, test = (
        {"edge": np.vstack([CHORDS, RING[:1]])},
        {"edge": np.array([*RING[:2], [0, 5], [3, 9]])},
    )
    with pytest.raises(InputError, match="allow_repeats"):
        EdgeSplit.from_pairs(train, valid, test)
    EdgeSplit.from_pairs(train, valid, test, allow_repeats=True).save(tmp_path)
    split = EdgeSplit.load(tmp_path)
    assert split.train.weight.sum() == 2 * 24
    assert split.positives["test"].T.tolist() == test["edge"].tolist()
    assert "With allow_repeats, 3 of the test edges" in str(evaluate_links(np.eye(20), split))
    given = f"{tmp_path}/train.edges --test_pairs {tmp_path}/test.pairs --allow_repeats"
    main(f"split {given} --output {tmp_path}/again".split())
    assert EdgeSplit.load(tmp_path / "again").settings["repeats"]["test"] == 2


def test_on_a_given_split_the_blend_is_not_fitted_on_the_validation_pairs(blocks):
    own, how = split_edges(blocks[0]), {"scores": "blend", "baselines": "blend_without_vectors"}
    edges, non_edges = own.positives["validation"], own.negatives["validation"]
    test = {"test": own.positives["test"], "test_negatives": own.negatives["test"]}
    splits = [
        EdgeSplit.from_pairs(own.train, edges, validation_negatives=non_edges, **test),
        EdgeSplit.from_pairs(own.train, **test),
    ]
    options = {"embedding_dim": 16, "walks_per_node": 4, "seed": 0}
    model = Embedder.of(own.train, **options).fit()
    report, without = (evaluate_links(model, split, **how) for split in splits)
    assert report.scores == without.scores
    assert "held out of the training graph" in str(report)
    by_function = evaluate_links(lambda graph: embed(graph, **options), splits[0], **how)
    fitted_on_validation = evaluate_links(model, own, **how).scores["blend/auc"]
    for each in (report, by_function):
        assert each.scores["blend/auc"] == pytest.approx(fitted_on_validation, abs=0.03)
    with pytest.raises(InputError, match="second training"):
        evaluate_links(model.embeddings(), splits[0], **how)
