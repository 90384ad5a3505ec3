from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from pyg_deepwalk import (
    DeepWalk,
    Embedder,
    Embeddings,
    InputError,
    Recommender,
    recommend,
    recommend_all,
)
from pyg_deepwalk.cli import main
from pyg_deepwalk.datasets import load_dataset
from pyg_deepwalk.evaluation import split_edges
from pyg_deepwalk.links.fitting import Ranking
from pyg_deepwalk.links.models import ListRanker


def all_scores(model, score):
    u, c = (table.double().numpy() for table in model.model.tables[:2])
    z = model.embeddings().vectors.astype(float)
    z /= np.linalg.norm(z, axis=1, keepdims=True) if score == "cosine" else 1
    if score in ("cosine", "dot"):
        return z @ z.T
    popularity = np.log(model.model.graph.to_scipy().sum(axis=0))
    return (u @ c.T + c @ u.T) / 2 + (popularity if score == "link" else 0)


@pytest.mark.parametrize("neighbors", [False, True])
@pytest.mark.parametrize("score", ["link", "context", "cosine", "dot"])
def test_equals_brute_force(model, monkeypatch, score, neighbors):
    monkeypatch.setattr("pyg_deepwalk.links.recommending._BLOCK_RESULTS", 350)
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
    split = split_edges(load_dataset("copurchase").graph, validation=0.1)
    model, ids = Embedder(DeepWalk(split.train, 32, seed=0)), split.train.ids
    sources, targets = split.positives["validation"][:, :1000]

    def recall(**options):
        lists = Recommender(model, **options).for_each(ids[row] for row in sources)
        return np.mean([ids[b] in [m.id for m in ms] for b, ms in zip(targets, lists, strict=True)])

    popularity, walks = recall(score="link"), recall()
    model.fit()
    assert recall() > max(2 * popularity, 1.1 * walks, 0.97 * recall(score="link"))
    assert recall(score="link") > 2 * max(popularity, recall(score="cosine") / 1.5)


def test_the_fixed_mix_equals_brute_force(model):
    graph = model.model.graph
    edges = graph.to_scipy().toarray().astype(float)
    step, share = edges / edges.sum(axis=1, keepdims=True), edges.sum(axis=0) / edges.sum()
    walks, products = step + step @ step + step @ step @ step, all_scores(model, "context")
    for rows in ([7], [3, 90, 200]):
        scores = np.log(walks[rows].mean(axis=0) + 0.05 * share) + products[rows].mean(axis=0) / 2
        scores += np.log(share) / 4
        scores[rows] = scores[edges[rows].any(axis=0)] = -np.inf
        for exact in (False, True):
            found = recommend(model, [graph.ids[row] for row in rows], 5, exact=exact)
            assert [m.id for m in found] == [graph.ids[row] for row in np.argsort(-scores)[:5]]
            assert [m.score for m in found] == pytest.approx(np.sort(scores)[:-6:-1], abs=1e-4)


@pytest.fixture(scope="module")
def log():
    """Each customer buys in one of 10 categories, and in the last days only its new products."""
    rng, size = np.random.default_rng(0), 14_000
    user, day = rng.integers(400, size=size), np.sort(rng.uniform(0, 100, size))
    item = user % 10 * 60 + np.where(day < 80, *rng.integers([[0], [40]], [[40], [60]], (2, size)))
    item = np.where(rng.random(size) < 0.05, rng.integers(600, size=size), item)
    return pd.DataFrame({"user": user, "item": item, "day": day})


@pytest.fixture(scope="module")
def shop(log):
    reading = {"bipartite": True, "time": "day", "time_format": "days", "half_life": 10}
    return Embedder.of(log, columns=["user", "item"], embedding_dim=16, seed=0, **reading).fit()


def test_a_log_is_fitted_on_its_latest_rows_also_after_an_update(shop, log):
    updated = shop.update(pd.DataFrame({"user": [0], "item": [599], "day": [100.0]}))
    for model in (updated, shop):
        lists = recommend_all(model, 3, prefixes=False, as_frame=True)
        user, item = (lists[column].astype(int) for column in ("for", "id"))
        assert np.mean((item // 60 == user % 10) & (item % 60 >= 40)) > 0.9
        assert set(model.ranking.mixes) == {"nodes", "baskets"}
    assert lists.columns.tolist() == ["for", "rank", "id", "name", "score", "popular"]
    assert len(lists) == 3 * 400
    assert not set(zip(user, item, strict=True)) & set(zip(log.user, log.item, strict=True))


def test_a_stored_ranker_keeps_its_features(shop):
    """Format 2 had eight features. This ranker takes the last but one, the match's degree."""
    weights = np.eye(8 + 36 + 1)[6]
    old = ListRanker(np.full(8, -99), np.full(8, 99), np.zeros(8), np.ones(8), weights)
    model, graph = Embedder(shop.model, shop.schema), shop.model.graph
    model.ranking = Ranking(mixes={"nodes": old})
    for match in model.recommend("user:1"):
        assert match.score == pytest.approx(np.log(graph.degree[graph.ids.index(match.id)]))
    assert len(shop.fit_ranking().ranking.mixes["nodes"].mean) == 9


def test_a_model_keeps_the_budget_of_its_walks(shop, tmp_path):
    model = Embedder(shop.model, shop.schema)
    model.ranking = replace(shop.fit_ranking().ranking, budget=50)
    model.save(tmp_path / "m.pt")
    lists = [list(recommend_all(each)) for each in (tmp_path / "m.pt", model, shop)]
    assert lists[0] == lists[1] != lists[2]


def test_the_fit_never_trains_on_a_logs_held_out_edges(shop, monkeypatch):
    train, seen, fit = split_edges(shop.model.graph).train, [], DeepWalk.fit
    model = Embedder(DeepWalk(train, 4, walks_per_node=1, seed=0).fit(), shop.schema)
    monkeypatch.setattr(DeepWalk, "fit", lambda self, n: seen.append(self.graph) or fit(self, n))
    assert model.fit_ranking().blend is not None
    assert [graph.without(train).num_edges for graph in seen] == [0]


def test_lists_agree_with_single_queries_the_exact_search_and_any_threads(shop, monkeypatch):
    lists = dict(recommend_all(shop, 5))
    assert all(shop.recommend(node, 5) == lists[node] for node in list(lists)[::50])
    exact = dict(recommend_all(shop, 5, exact=True))
    assert np.mean([match in exact[node] for node in lists for match in lists[node]]) > 0.95
    for threads in (1, 3):
        monkeypatch.setattr("pyg_deepwalk.links.lists.num_threads", lambda n=threads: n)
        assert dict(recommend_all(shop, 5)) == lists


def test_each_query_gets_the_right_kind(shop):
    def kinds(matches):
        return {match[0].partition(":")[0] for match in matches}

    assert (
        kinds(shop.recommend("user:1")) == kinds(shop.recommend("user:1", score="dot")) == {"item"}
    )
    assert kinds(shop.recommend("item:1")) == {"user"}
    assert kinds(shop.recommend("item:1", 300, kind="any")) == {"user", "item"}
    assert shop.recommend("item:1", kind="item") == shop.recommend(["item:1"])
    basket = shop.recommend([101, 102], 5, prefixes=False)
    assert {int(match.id) // 60 for match in basket} == {1}
    assert [f"item:{m.id}" for m in basket] == [
        m.id for m in shop.recommend(["item:101", 102.0], 5, for_kind="item")
    ]
    vectors = shop.embeddings()
    assert kinds(vectors.most_similar("item:1", 100)) == {"item"}
    assert kinds(vectors.most_similar("item:1", 100, kind="user")) == {"user"}
    assert kinds(vectors.most_similar("item:1", 100, kind="any")) == {"user", "item"}
    with pytest.raises(InputError, match=r"'user:1' or 'item:1'\. Add its prefix, or set for_kind"):
        shop.recommend(1)


@pytest.fixture(scope="module")
def typed():
    """Users rate movies, whose type comes first in the alphabet and so in the rows."""
    types = {"source_type": "user", "target_type": "movie"}
    return pd.DataFrame({"source": [1, 1, 2, 2, 3, 3], "target": [1, 2, 2, 3, 3, 4], **types})


def test_the_source_type_of_a_typed_graph_is_the_customer(typed):
    model = Embedder.of(typed, embedding_dim=4, seed=0).fit()
    assert {m.id for m in model.recommend(["movie:1", "movie:2"])} == {"movie:3", "movie:4"}
    assert {m.id for m in model.recommend(1, prefixes=False)} == {"3", "4"}
    assert {m.id for m in model.recommend("user:new", 2)} == {"movie:2", "movie:3"}
    assert {m.id[:4] for m in model.recommend("movie:new", unknown="popular")} == {"user"}


@pytest.mark.parametrize("score", ["link", "cosine"])
def test_a_node_that_no_metapath_visits_has_no_vector_to_rank_by(typed, score):
    genres = pd.DataFrame([[1, 1, "movie", "genre"], [2, 2, "movie", "genre"]], columns=list(typed))
    table, how = pd.concat([typed, genres]), {"embedding_dim": 4, "seed": 0}
    init = Embedder.of(table, **how).fit().embeddings()
    model = Embedder.of(table, metapath="user-movie-user", init=init, **how).fit()
    assert not model.embeddings()["genre:1"].any()
    assert model.recommend("genre:1", score=score) == []
    assert {m.id for m in model.recommend("movie:4", score=score)} == {"user:1", "user:2"}
    assert model.recommend("genre:1")[0].id == "movie:2"  # Short walks still find its matches.


def test_an_id_with_no_prefix_is_matched_by_its_text():
    table = pd.DataFrame({"user": ["7.0", "7.0", "8.0"], "item": ["a", "b", "b"]})
    model = Embedder.of(table, bipartite=True, embedding_dim=4, seed=0).fit()
    assert [(m.id, m.popular) for m in model.recommend(8, prefixes=False)] == [("a", False)]


def test_colons_alone_do_not_make_two_sides(small):
    model = small("x:a x:b, x:b y:c, x:b x:d, y:c y:e")
    assert {match.id for match in model.recommend("x:a")} == {"y:c", "x:d", "y:e"}
    with pytest.raises(InputError, match='with types="prefix"'):
        model.recommend("x:a", kind="y")
    pages = Embeddings(["http://a", "https://b", "http://c"], [[1, 0], [1, 0], [0, 1]])
    assert pages.most_similar("http://a", 1) == [("https://b", 1.0)]


@pytest.mark.parametrize("score", ["mix", "link"])
def test_only_allowed_products_are_found(shop, score):
    everything = shop.recommend("user:1", 600, score=score, exact=True)
    stock = [everything[i].id for i in (2, 50, -1)]
    given = [stock[0], int(stock[1][5:]), stock[2], "never sold"]
    assert [m.id for m in shop.recommend("user:1", score=score, only=given)] == stock
    assert {m.id for m in shop.recommend("user:new", score=score, only=given)} == set(stock)
    assert shop.recommend("user:1", score=score, only=[]) == []
    with pytest.raises(InputError, match="No id of only"):
        shop.recommend("user:1", score=score, only=["sku-1"])


def test_unknown_ids(shop, log, caplog):
    sales = (2 ** ((log.day - log.day.max()) / 10)).groupby(log.item).sum().nlargest(3)
    found = shop.recommend(500, 3, prefixes=False)  # There is a product 500, but no such user.
    assert [(int(m.id), m.popular) for m in found] == [(item, True) for item in sales.index]
    assert "given popular matches: 1 id" in caplog.text
    assert shop.recommend(["item:1", "item:new"]) == shop.recommend(["item:1"])
    assert "skipped: 1 id ('item:new')" in caplog.text
    assert not any(match.popular for match in shop.recommend("user:1"))
    for query in ("usr:1", "item:new", ["item:new"]):
        with pytest.raises(InputError, match="has no node"):
            shop.recommend(query)
        assert shop.recommend(query, unknown="popular", as_frame=True).popular.sum() == 10
    for query in ("user:new", ["item:1", "item:new"]):
        with pytest.raises(InputError, match="has no node"):
            shop.recommend(query, unknown="error")


def test_the_command_serves_a_shop(shop, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shop.save("m.pt")
    Path("stock.txt").write_text("\n".join(map(str, range(0, 600, 2))))
    for nodes, query in {"1": 1, "1 2": [1, 2], "new": "new"}.items():
        main(f"recommend m.pt {nodes} --prefixes false --only stock.txt --output out.csv".split())
        expected = shop.recommend(query, prefixes=False, only=range(0, 600, 2), as_frame=True)
        columns = ["rank", "id", "popular"]
        assert pd.read_csv("out.csv", dtype={"id": str})[columns].equals(expected[columns])
    main(["recommend", "m.pt", "user:new"])
    assert capsys.readouterr().out.count("popular") == 10


@pytest.mark.parametrize("score", ["mix", "link", "cosine"])
def test_a_query_rebuilds_nothing_until_the_model_changes(small, monkeypatch, score):
    model = small("a b, b c, c d, d e")
    before = model.recommend("a", score=score)
    with monkeypatch.context() as patch:
        for name in ("unit", "PairFeatures"):
            patch.setattr(f"pyg_deepwalk.links.searching.{name}", None)
        assert model.recommend("a", score=score) == before
    assert model.fit().recommend("a", score=score) != before
    before = model.recommend("a", score=score)
    model.model.embedding.weight.detach()[0] *= -1
    model.model.mark_changed()
    assert model.recommend("a", score=score) != before


def test_a_model_serves_in_inference_mode(model, tmp_path):
    model.save(tmp_path / "m.pt")
    with torch.inference_mode():
        assert recommend(tmp_path / "m.pt", 1) == model.recommend(1)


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
    with pytest.raises(InputError, match="Choose user or item"):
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
