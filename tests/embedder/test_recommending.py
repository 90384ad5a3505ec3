import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import DeepWalk, Embedder, InputError, recommend, recommend_all
from pyg_deepwalk.datasets import load_dataset
from pyg_deepwalk.embedder.options import SCORES
from pyg_deepwalk.evaluation import split_edges


def all_scores(model, score):
    u, c = (table.double().numpy() for table in model.model.tables[:2])
    z = model.embeddings().vectors.astype(float)
    z /= np.linalg.norm(z, axis=1, keepdims=True) if score == "cosine" else 1
    if score in ("cosine", "dot"):
        return z @ z.T
    popularity = np.log(model.model.graph.to_scipy().sum(axis=0))
    return (u @ c.T + c @ u.T) / 2 + (popularity if score == "link" else 0)


@pytest.mark.parametrize("neighbors", [False, True])
@pytest.mark.parametrize("score", SCORES)
def test_equals_brute_force(model, monkeypatch, score, neighbors):
    monkeypatch.setattr("pyg_deepwalk.embedder.recommending._BLOCK_RESULTS", 350)
    graph, scores = model.model.graph, all_scores(model, score)
    barred = np.eye(graph.num_nodes, dtype=bool)
    barred[graph.row, graph.col] = not neighbors
    options = {"score": score, "include_neighbors": neighbors}

    def check(found, rows):
        mean = np.where(barred[rows].any(axis=0), -np.inf, scores[rows].mean(axis=0))
        best = np.sort(mean)[:-6:-1]
        assert len({match.id for match in found}) == 5
        assert [mean[graph.ids.index(m.id)] for m in found] == pytest.approx(best, abs=1e-5)
        assert [match.score for match in found] == pytest.approx(best, abs=1e-5)

    lists = dict(recommend_all(model, 5, **options))
    assert list(lists) == graph.ids
    for row, node in enumerate(graph.ids):
        check(lists[node], [row])
    check(recommend(model, graph.ids[7], 5, **options), [7])
    check(recommend(model, [graph.ids[i] for i in (3, 90, 200, 3)], 5, **options), [3, 90, 200])


def test_the_default_finds_held_out_edges():
    split = split_edges(load_dataset("copurchase").graph)
    model, ids = DeepWalk(split.train, 32, seed=0), split.train.ids

    def recall(**options):
        found = {n: [m.id for m in ms] for n, ms in recommend_all(Embedder(model), **options)}
        return np.mean([ids[b] in found[ids[a]] for a, b in split.positives["validation"].T])

    popularity = recall()
    model.fit()
    assert recall() > 2 * max(popularity, recall(score="cosine") / 1.5)


@pytest.mark.parametrize("score", ["link", "context"])
def test_no_match_is_of_another_component(score):
    table = pd.DataFrame({"source": list("abcdx"), "target": list("bcdey")})
    model = Embedder.of(table, embedding_dim=4, seed=0).fit()
    options = {"score": score, "include_neighbors": True}
    lists = dict(recommend_all(model, **options))
    for node, others in {"x": "y", "a": "bcde"}.items():
        for found in (lists[node], recommend(model, node, **options)):
            assert {match.id for match in found} == set(others)
    assert {match.id for match in recommend(model, ["a", "x"], **options)} == set("bcdey")
    assert len(recommend(model, "x", score="cosine")) == 5


def test_a_file_of_vectors_is_not_called_a_damaged_model(model, tmp_path):
    model.embeddings().save(tmp_path / "z.parquet")
    with pytest.raises(InputError, match="Make one by embed with --save_model"):
        recommend(tmp_path / "z.parquet", "a")


def test_kinds_and_names():
    table = pd.DataFrame({"user": list("112233"), "item": list("abbccd")})
    model = Embedder.of(table, bipartite=True, embedding_dim=4, seed=0).fit()
    found = recommend(model, "1", kind="item", names={"c": "Cup"})
    assert {(m.id, m.name) for m in found} == {("item:c", "Cup"), ("item:d", "item:d")}
    lists = dict(recommend_all(model, kind="item", for_kind="user"))
    assert list(lists) == ["user:1", "user:2", "user:3"]
    with pytest.raises(InputError, match="Choose item or user"):
        recommend(model, "1", kind="shop")


def test_direction_and_nodes_without_edges(small):
    model = small("a b, b c, idle idle", directed=True)
    found = {node: sorted(m.id for m in matches) for node, matches in recommend_all(model)}
    assert found == {"a": ["c"], "b": ["a"], "c": ["a", "b"], "idle": []}
    assert recommend(model, "idle") == []
    assert recommend(model, {"idle", "c"}) == recommend(model, "c")


@pytest.mark.parametrize(
    ("nodes", "options", "message"),
    [
        (10, {}, "no node 10"),
        ([], {}, "basket is empty"),
        (1, {"k": 0}, "k must be"),
        (1, {"score": "l2"}, "score must be"),
        (1, {"kind": "item"}, "with bipartite"),
    ],
)
def test_mistakes(model, nodes, options, message):
    with pytest.raises(InputError, match=message):
        recommend(model, nodes, **options)
