from collections import Counter

import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import Embedder, Embeddings, InputError, Recommender
from pyg_deepwalk.cli import main


@pytest.fixture(scope="module")
def shop():
    """Customers and products share their numbers."""
    user, item = np.random.default_rng(0).integers(60, size=(2, 500))
    log = pd.DataFrame({"user": user, "item": item})
    return Embedder.of(log, bipartite=True, embedding_dim=8, seed=0).fit()


def ids(matches):
    return [match[0] for match in matches]


@pytest.mark.parametrize("score", ["mix", "link"])
def test_a_calls_filters_narrow_the_recommenders_and_do_not_last(shop, score, tmp_path):
    recommender = Recommender(shop, score=score, prefixes=False, only=range(0, 60, 2))
    calls = {
        "customer": lambda **how: recommender(1, 60, **how),
        "stranger": lambda **how: recommender("new", 60, **how),
        "basket": lambda **how: recommender([1, 2], 60, **how),
        "each": lambda **how: next(recommender.for_each([1], 60, **how)),
        "all": lambda **how: next(recommender.for_all(60, **how))[1],
    }
    for call in calls.values():
        usual = ids(call())
        (tmp_path / "gone.txt").write_text(f"{usual[0]}\nitem:{usual[2]}\nnever sold\n")
        assert ids(call(exclude=tmp_path / "gone.txt")) == usual[1:2] + usual[3:]
        assert ids(call(only=[*usual[:3], 7], exclude=usual[1:2])) == [usual[0], usual[2]]
        assert ids(call()) == usual


def test_similar_products_are_filtered(shop):
    vectors = shop.embeddings()
    usual = ids(vectors.most_similar("item:1", 5))
    assert ids(vectors.most_similar("item:1", 4, exclude=[usual[0][5:]])) == usual[1:]
    assert ids(vectors.most_similar("item:1", only=[*usual[3:], "user:1"])) == usual[3:]


def test_a_column_of_numeric_ids_is_a_list(shop):
    column = pd.Series([9, 5, 7, 8], name="item")[1:]
    for only in (column, pd.Index(column).to_series(), column.set_axis(["order"] * 3)):
        assert shop.recommend("user:1", only=only) == shop.recommend("user:1", only=[5, 7, 8])


@pytest.mark.parametrize(
    "value",
    [
        {"2": False},
        Counter("122"),
        pd.Series({"2": True}),
        pd.Series({"2": 5}),
        pd.Series([7, 5, 5]).value_counts().rename_axis("item"),
    ],
)
def test_weights_and_flags_are_refused(shop, value):
    for call in (
        lambda: shop.recommend("user:1", only=value),
        lambda: Recommender(shop)("user:1", exclude=value),
        lambda: shop.recommend(value, prefixes=False),
        lambda: shop.embeddings().most_similar("item:1", only=value),
    ):
        with pytest.raises(InputError, match="list the ids that you mean"):
            call()


def test_an_exclusion_that_matches_nothing_is_reported(shop, caplog):
    assert shop.recommend("user:1", exclude=["sku-1"]) == shop.recommend("user:1")
    assert "No id of exclude is in the model" in caplog.text


def test_a_catalogue_may_name_products_that_never_sold(shop, caplog):
    names = {f"item:{i}": f"Product {i}" for i in range(100)}
    assert shop.recommend("user:1", names=names)[0].name.startswith("Product")
    assert "matched no node" not in caplog.text


def test_the_inner_product_of_retrieval_vectors_is_the_link_score(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop.save("m.pt")
    main(["retrieval", "m.pt", "--queries", "q.npz", "--items", "i.parquet", "--prefixes", "false"])
    queries, items = Embeddings.load("q.npz"), Embeddings.load("i.parquet")
    assert queries.vectors.shape == items.vectors.shape == (60, 17)
    recommender = Recommender(shop, score="link", prefixes=False, include_neighbors=True)
    for user, matches in recommender.for_all(60):
        products = items.vectors.astype(float) @ queries[user]
        assert [items.ids[row] for row in np.argsort(-products)] == ids(matches)
        assert np.sort(products)[::-1] == pytest.approx([m.score for m in matches], abs=1e-5)
    with pytest.raises(SystemExit, match=r"m\.pt"):
        main(["retrieval", "m.pt", "--queries", "q.npz", "--items", "m.pt"])


def test_retrieval_vectors_take_kinds_and_filters(shop):
    queries, items = shop.retrieval_vectors(for_kind="item", only=["user:1", "user:2"])
    assert (queries.ids[0], items.ids) == ("item:0", ["user:1", "user:2"])


def test_products_that_no_longer_sell_are_not_similar_to_best_sellers(real_data):
    log = pd.read_csv(real_data / "retail/orders.csv.xz", dtype={"StockCode": str})
    log = log[(log.Quantity > 0) & log.CustomerID.notna() & (log.InvoiceDate < "2011-10-11")]
    how = {"columns": ["CustomerID", "StockCode"], "time": "InvoiceDate", "half_life": 10}
    vectors = Embedder.of(log, seed=0, **how).fit().embeddings()
    is_stale = log.groupby("StockCode").InvoiceDate.max() < "2011-07-13"

    def stale():
        best = log.StockCode.value_counts().index[:100]
        found = (vectors.most_similar(item, kind="StockCode", prefixes=False) for item in best)
        return np.mean([is_stale[ids(matches)].mean() for matches in found])

    centred = stale()
    del vectors.metadata["centre"]
    assert centred < 0.1 < stale()
