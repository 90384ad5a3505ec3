"""A product with attributes and no sale."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pyg_deepwalk import Embedder, InputError

RNG = np.random.default_rng(0)
# Customer and product i belong to the group i % 4, and the products from 80 on are unsold.
BUYERS = RNG.integers(120, size=1200)
ORDERS = pd.DataFrame({"user": BUYERS, "item": 4 * RNG.integers(20, size=1200) + BUYERS % 4})
ITEMS = pd.DataFrame({"id": range(120), "price": RNG.random(120)})
ITEMS = ITEMS.assign(name=[f"Item {i}" for i in range(120)], shelf=[*"abcd"] * 30)
UNSOLD = [f"item:{i}" for i in range(80, 120)]


def train(items):
    sold = items[:80].rename(columns={"id": "item"})
    return Embedder.of(ORDERS, bipartite=True, features=sold, embedding_dim=8, seed=0).fit()


@pytest.fixture(scope="module")
def shop():
    return train(ITEMS)


@pytest.mark.parametrize("method", ["infer", "update"])
def test_it_lies_near_the_customers_of_similar_products(method):
    def hits(items):
        model = train(items)
        new = getattr(model, method)(features=items[80:])
        new = new if method == "infer" else new.embeddings()
        assert new.ids[-40:] == UNSOLD
        users = model.embeddings().aligned([f"user:{i}" for i in range(120)])
        nearest = (new.aligned(UNSOLD)[:, :8] @ users[:, :8].T).argmax(axis=1)
        return np.mean(nearest % 4 == np.arange(80, 120) % 4)

    assert hits(ITEMS) == 1
    assert hits(ITEMS.assign(shelf=np.random.default_rng(1).permutation(ITEMS.shelf))) < 0.6


def test_it_keeps_its_vector_until_its_first_sale(shop, tmp_path):
    ITEMS.to_csv(table := tmp_path / "items.csv", index=False)
    once = shop.update(features=table, save_model=tmp_path / "model.pt")
    assert_array_equal(once.vectors()[:200], shop.vectors())
    assert_array_equal(once.vectors()[200:], shop.infer(features=table).vectors)
    model = Embedder.load(tmp_path / "model.pt")
    assert_array_equal(model.update(features=table).vectors(), once.vectors())
    sale = pd.DataFrame({"user": [1], "item": [80]})
    frozen = model.update(sale, freeze=True).embeddings()
    assert_array_equal(frozen.aligned(UNSOLD[1:]), once.vectors()[201:])
    later = model.update(sale, remove_nodes=["item:81"], features=table).embeddings()
    assert "item:81" not in later
    nearest = [node for node, _ in later.most_similar("item:82", k=5)]
    assert {int(node[5:]) % 4 for node in nearest} == {2}
    assert (later["item:80"][:8] @ later["user:1"][:8]) > later["item:80"][:8] @ later["user:0"][:8]


def test_an_unseen_or_missing_category_counts_as_none(shop):
    table = pd.DataFrame({"shelf": ["z", None, "a"], "price": 0.5, "item": [200, 201, 202]})
    unseen, missing, known = shop.update(features=table).features.values[-3:]
    assert_array_equal(unseen, missing)
    assert not np.array_equal(unseen, known)


def test_infer_needs_something(shop):
    with pytest.raises(InputError, match="nothing to infer"):
        shop.infer()
