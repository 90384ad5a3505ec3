import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from pyg_deepwalk import DeepWalk, Embedder, InputError, embed
from pyg_deepwalk.cli import main
from pyg_deepwalk.datasets import planted_partition
from pyg_deepwalk.evaluation import split_edges

OPTIONS = {"embedding_dim": 16, "walks_per_node": 4, "seed": 0}


@pytest.fixture(scope="module")
def split():
    return split_edges(planted_partition(600, 7000, num_blocks=12, mixing=0.1).graph, validation=0)


@pytest.fixture(scope="module")
def held(split):
    return np.hstack([split.positives["test"], split.negatives["test"]]).T


@pytest.fixture(scope="module")
def whole(split):
    return Embedder.of(split.train, **OPTIONS).fit()


@pytest.fixture
def trainings(monkeypatch):
    """The number of edges in the graph of each training from now on."""
    seen, new_run = [], DeepWalk.new_run

    def record(self, *args):
        seen.append(self.graph.num_edges)
        return new_run(self, *args)

    monkeypatch.setattr(DeepWalk, "new_run", record)
    return seen


def auc(scores):
    return roc_auc_score(np.arange(len(scores)) < len(scores) / 2, scores)


def test_the_blend_finds_unseen_edges_and_ranks_existing_ones_high(whole, split, held):
    scores = whole.score(held)
    assert auc(scores) > max(0.85, auc(whole.score(held, score="link")) - 0.01)
    assert np.median(whole.score(split.positives["train"].T)) > 0 > np.median(scores[-100:])
    assert_array_equal(whole.score(held[:, ::-1]), scores)
    assert [whole.score([pair])[0] for pair in held[:5]] == scores[:5].tolist()
    assert whole.score([]).shape == (0,)


def test_only_the_first_score_or_save_trains(split, held, trainings, tmp_path):
    embed(split.train, **OPTIONS)
    model = Embedder.of(split.train, **OPTIONS).fit()
    before = model.vectors().copy()
    model.score(held, score="link"), model.edge_vectors(held), model.recommend(0, score="link")
    assert len(trainings) == 2
    model.save(tmp_path / "model.pt")
    assert_array_equal(Embedder.load(tmp_path / "model.pt").score(held), model.score(held))
    assert Embedder.load(tmp_path / "model.pt").recommend(0) == model.recommend(0)
    assert list(model.ranking.mixes) == ["nodes"]
    assert len(trainings) == 3
    assert trainings[2] < trainings[0]
    assert_array_equal(model.vectors(), before)
    assert model.fit().blend is None


def test_the_blend_survives_an_update(whole, held, trainings, tmp_path):
    whole.save(tmp_path / "model.pt")
    trainings.clear()
    late = pd.DataFrame({"source": "new", "target": [0, 1, 2]})
    Embedder.load(tmp_path / "model.pt").update(late, save_model=tmp_path / "model.pt")
    model = Embedder.load(tmp_path / "model.pt")
    assert_array_equal(model.blend.weights, whole.blend.weights)
    assert_array_equal(model.ranking.mixes["nodes"].weights, whole.ranking.mixes["nodes"].weights)
    assert auc(model.score(held)) > 0.85
    assert np.isfinite(model.score([("new", 5)])).all()
    assert len(trainings) == 1


def test_a_saved_blend_needs_no_scikit_learn(whole, tmp_path):
    whole.save(tmp_path / "model.pt")
    script = (
        "import sys; from pyg_deepwalk import Embedder\n"
        "print(Embedder.load('model.pt').score([(0, 1)])[0], 'sklearn' in sys.modules)"
    )
    out = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert out.split() == [str(whole.score([(0, 1)])[0]), "False"]


def test_a_model_with_no_blend_gives_its_own_score(small, trainings):
    model = small("a b 2, b c 1, c a 4, a d 1", directed=True)
    u, v = (table.numpy().astype(float) for table in model.model.tables[:2])
    product = (u[0] @ v[1] + u[1] @ v[0]) / 2
    assert_allclose(model.score([("a", "b"), ("b", "a")]), product + np.log([3 * 2, 1 * 4]))
    (match,) = model.recommend("a", score="link")
    assert match.score == pytest.approx(model.score([("a", "c")])[0] - np.log(3), abs=1e-5)
    old = Embedder.load(Path(__file__).parents[1] / "fixtures" / "model_v1.pt")
    assert old.score([("ann", "pot")]) == old.score([("ann", "pot")], score="link")
    assert len(trainings) == 1


def test_a_tree_has_no_edges_to_spare_and_is_saved_all_the_same(tmp_path):
    options = {"embedding_dim": 2, "walks_per_node": 1, "walk_length": 6}
    embed(nx.path_graph(6000), save_model=tmp_path / "model.pt", **options)
    assert Embedder.load(tmp_path / "model.pt").blend is None


def test_all_sources_keep_their_order_and_repeats(model, tmp_path):
    pairs = [(7, 3), (1, 2), (7, 3), (5, 5), (3, 7)]
    expected = [model.score([pair])[0] for pair in pairs]
    frame = pd.DataFrame(pairs, columns=["source", "target"]).assign(note="x")
    frame.to_csv(tmp_path / "pairs.csv", index=False)
    frame.to_parquet(tmp_path / "pairs.parquet")
    np.savetxt(tmp_path / "pairs.txt", pairs, "%d")
    for source in (pairs, iter(pairs), np.array(pairs), frame, *tmp_path.iterdir()):
        assert model.score(source).tolist() == expected


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([(1, 2), (3, "x")], "1 pair with a node that the model lacks, first 'x' in pair 2"),
        ((1, 2), "item 1 is 1, and not two ids"),
        (np.ones((2, 3), int), "its transpose"),
        ([([1], 2)], "not two ids"),
        (7, "must be a list"),
        (pd.DataFrame({"source": [1, None], "target": [2, 3]}), "the source is missing"),
    ],
)
def test_bad_pairs(model, pairs, message):
    with pytest.raises(InputError, match=message):
        model.score(pairs)


def test_unknown_ids_can_get_nan(model):
    scores = model.score([("x", 2), (1, 2)], unknown="nan")
    assert_array_equal(scores, [np.nan, *model.score([(1, 2)])])


def test_a_bipartite_pair_takes_one_node_of_each_kind():
    orders = pd.DataFrame({"user": [1, 1, 2, 3], "item": [1, 2, 2, 2]})
    model = Embedder.of(orders, bipartite=True, **OPTIONS).fit()
    scores = model.score([(2, 1), ("user:2", "item:1"), ("item:1", "user:2"), (1, 2)])
    assert scores[0] == scores[1] == scores[2] != scores[3]
    assert model.score(pd.DataFrame({"item": [1], "user": [2]})) == scores[0]
    with pytest.raises(InputError, match="of one kind"):
        model.score([("user:1", "user:2")])


def test_edge_vectors(model):
    a, b = model.embeddings().aligned([1, 2])
    expected = {"hadamard": a * b, "average": (a + b) / 2, "l1": abs(a - b), "l2": (a - b) ** 2}
    for operator, vector in expected.items():
        assert_array_equal(model.edge_vectors([(1, 2)], operator), [vector])
    with pytest.raises(InputError, match="operator"):
        model.edge_vectors([(1, 2)], "sum")


def test_the_command(small, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = small("a b, b c, c =d")
    model.save("model.pt")
    Path("pairs.csv").write_text("source,target\nc,a\nx,a\n=d,a\n")
    with pytest.raises(SystemExit, match="first 'x' in pair 2"):
        main(["score", "model.pt", "pairs.csv"])
    command = ["score", "model.pt", "pairs.csv", "--unknown", "nan"]
    main(command)
    main([*command, "--output", "scores.csv"])
    assert capsys.readouterr().out == Path("scores.csv").read_text()
    table = pd.read_csv("scores.csv")
    assert table.source.tolist() == ["c", "x", "'=d"]
    assert_allclose(table.score, model.score("pairs.csv", unknown="nan"))
    main([*command, "--operator", "l1", "--output", "edges.csv"])
    expected = model.edge_vectors("pairs.csv", "l1", unknown="nan")
    assert_array_equal(pd.read_csv("edges.csv").iloc[:, 2:].to_numpy(np.float32), expected)
    with pytest.raises(SystemExit, match=r"pairs\.csv"):
        main([*command, "--output", "pairs.csv"])
