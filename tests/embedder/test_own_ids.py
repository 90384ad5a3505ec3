"""A log's own ids and columns serve every query."""

import pandas as pd
import pytest

from pyg_deepwalk import Embedder

LOG = pd.DataFrame(
    {
        "customer": [1.0, 1.0, 2.0, 2.0, 3.0, 3.0],
        "product": list("abbccd"),
        "title": ["Axe", "Bag", "Bag", "Cup", "Cup", "Dye"],
    }
)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    LOG.to_csv(path := tmp_path_factory.mktemp("log") / "log.csv", index=False)
    how = {"columns": ["customer", "product"], "bipartite": True}
    return Embedder.of(path, embedding_dim=8, seed=0, **how).fit(), path


def test_a_number_saved_as_a_float_matches_after_its_prefix(shop):
    model, path = shop
    expected = model.score([(f"customer:{c:.0f}", f"product:{p}") for c, p, _ in LOG.to_numpy()])
    assert model.score(path).tolist() == model.score(LOG).tolist() == expected.tolist()
    assert model.recommend("customer:1.0") == model.recommend("customer:1")


def test_names_in_the_log_belong_to_the_products(shop):
    model, path = shop
    matches = model.recommend("customer:1", names=path, name_column="title")
    assert {match.name for match in matches} == {"Cup", "Dye"}


def test_similar_products_without_prefixes(shop):
    vectors = shop[0].embeddings()
    expected = [(node[-1], score) for node, score in vectors.most_similar("product:a")]
    assert vectors.most_similar("a", kind="product", prefixes=False) == expected


def test_a_basket_gets_products_among_three_kinds():
    pairs = [(f"customer:{c:.0f}", f"product:{p}") for c, p, _ in LOG.to_numpy()]
    pairs += [("product:a", "brand:x"), ("product:d", "brand:x")]
    model = Embedder.of(pairs, types="prefix", embedding_dim=8, seed=0).fit()
    matches = model.recommend(["product:a", "product:b"])
    assert {match.id for match in matches} == {"product:c", "product:d"}
