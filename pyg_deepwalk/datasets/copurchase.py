"""A made-up shop, in which an edge joins two products that were bought together.

``python -m pyg_deepwalk.datasets.copurchase FOLDER`` writes it as CSV files, with a log of orders.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.datasets.labelled import LabelledGraph
from pyg_deepwalk.io.spreadsheet import write_csv

CATALOGUE = {
    "books": ("atlas", "biography", "cookbook", "novel", "poetry book"),
    "clothing": ("hat", "jacket", "scarf", "shirt", "sweater"),
    "electronics": ("camera", "charger", "keyboard", "monitor", "speaker"),
    "garden": ("hose", "planter", "rake", "shears", "trowel"),
    "kitchen": ("grater", "kettle", "knife", "pan", "whisk"),
    "music": ("drum", "flute", "guitar", "metronome", "ukulele"),
    "pets": ("aquarium", "collar", "feeder", "lead", "scratching post"),
    "sports": ("ball", "helmet", "racket", "skates", "yoga mat"),
    "tools": ("chisel", "drill", "hammer", "saw", "wrench"),
    "toys": ("doll", "kite", "puzzle", "robot", "train set"),
}
STYLES = ("Basic", "Classic", "Compact", "Deluxe", "Everyday", "Large", "Modern", "Travel")
NUM_PRODUCTS = 3000
# Of a product's pairs, the shares drawn from the whole shop and from its category.
# The rest come from its own shelf, which holds one kind of product.
SHOP_SHARE, CATEGORY_SHARE = 0.25, 0.35
NUM_CUSTOMERS, NUM_ORDERS, NUM_DAYS, FIRST_DAY = 2000, 12_000, 120, "2024-01-01"
GUEST_SHARE, RETURN_SHARE, REPEAT_SHARE = 0.05, 0.02, 0.15


def copurchase(seed: int = 0) -> LabelledGraph:
    """Returns 3,000 products with ids like ``sku-0042``, display names and 10 categories."""
    rng = np.random.default_rng(check_int("seed", seed, 0))
    kinds = [kind for shelves in CATALOGUE.values() for kind in shelves]
    shelf = rng.integers(len(kinds), size=NUM_PRODUCTS)
    category = shelf // (len(kinds) // len(CATALOGUE))
    popularity = rng.lognormal(sigma=1.0, size=NUM_PRODUCTS)

    source = np.repeat(np.arange(NUM_PRODUCTS), 2 + rng.poisson(2 * popularity))
    scope = np.digitize(rng.random(len(source)), [SHOP_SHARE, SHOP_SHARE + CATEGORY_SHARE])
    target = np.empty_like(source)
    for level, group in enumerate([np.zeros_like(shelf), category, shelf]):
        target[scope == level] = _partners(source[scope == level], group, popularity, rng)

    ids = [f"sku-{i:04d}" for i in range(NUM_PRODUCTS)]
    styles = rng.choice(STYLES, NUM_PRODUCTS)
    names = [f"{styles[i]} {kinds[shelf[i]]} no. {i}" for i in range(NUM_PRODUCTS)]
    graph = clean_graph(source, target, ids=ids)
    return LabelledGraph(graph, Labels(category, list(CATALOGUE)), names)


def write_copurchase(folder: StrPath, seed: int = 0) -> None:
    """Writes ``purchases.csv``, ``products.csv`` and ``orders.csv``.

    They hold the edges (source, target), the products (id, category, name), and a log of orders
    for those products (order, customer, product, time, quantity).
    """
    shop = copurchase(seed)
    assert shop.labels is not None
    assert shop.names is not None
    ids = shop.graph.ids
    edges = zip(shop.graph.row, shop.graph.col, strict=True)
    pairs = ((ids[a], ids[b]) for a, b in edges if a < b)
    write_csv(Path(folder, "purchases.csv"), ["source", "target"], pairs)
    categories = [shop.labels.class_names[y] for y in shop.labels.y]
    products = zip(ids, categories, shop.names, strict=True)
    write_csv(Path(folder, "products.csv"), ["id", "category", "name"], products)
    header = ["order", "customer", "product", "time", "quantity"]
    write_csv(Path(folder, "orders.csv"), header, _order_lines(shop, seed))


def _order_lines(shop: LabelledGraph, seed: int) -> Iterator[list[object]]:
    """Yields an order log. A guest has no customer id, and a return has a negative quantity.

    An order starts from a product that is in fashion in one of the customer's two categories, or
    from one that they bought before, and adds products that the graph joins to it.
    """
    assert shop.labels is not None
    rng, graph = np.random.default_rng([seed, 1]), shop.graph
    members = [np.flatnonzero(shop.labels.y == category) for category in range(len(CATALOGUE))]
    peak = rng.uniform(-20, NUM_DAYS + 20, NUM_PRODUCTS)
    days = np.arange(NUM_DAYS)[:, None]
    demand = graph.degree * (0.03 + np.exp(-(((days - peak) / 12) ** 2)))
    tastes = rng.integers(len(CATALOGUE), size=(NUM_CUSTOMERS, 2))
    activity = rng.lognormal(sigma=0.7, size=NUM_CUSTOMERS)
    customers = rng.choice(NUM_CUSTOMERS, NUM_ORDERS, p=activity / activity.sum())
    seconds = np.sort(rng.integers(NUM_DAYS * 86_400, size=NUM_ORDERS))
    bought: list[list[int]] = [[] for _ in range(NUM_CUSTOMERS)]

    def in_demand(products: list[int] | np.ndarray, second: int) -> int:
        chance = demand[second // 86_400, products].cumsum()
        return int(products[np.searchsorted(chance, rng.random() * chance[-1])])

    for order, (customer, second) in enumerate(zip(customers, seconds, strict=True)):
        time = str(np.datetime64(FIRST_DAY, "s") + second).replace("T", " ")
        guest = rng.random() < GUEST_SHARE
        name, past = ("", []) if guest else (f"c{customer:04d}", bought[customer])
        kind = rng.random() if past else 1
        if kind < RETURN_SHARE:
            yield [f"o{order:05d}", name, graph.ids[past[-1]], time, -1]
            continue
        again = kind < RETURN_SHARE + REPEAT_SHARE
        first = in_demand(past if again else members[tastes[customer, rng.integers(2)]], second)
        partners = graph.col[graph.rowptr[first] : graph.rowptr[first + 1]]
        others = [in_demand(partners, second) for _ in range(rng.poisson(2))]
        for product in dict.fromkeys([first, *others]):
            past.append(product)
            yield [f"o{order:05d}", name, graph.ids[product], time, 1 + rng.poisson(0.3)]


def _partners(
    source: np.ndarray, group: np.ndarray, popularity: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draws for each source another product of its group, in proportion to popularity."""
    target = source.copy()
    for value in np.unique(group):
        members = np.flatnonzero(group == value)
        chance = popularity[members] / popularity[members].sum()
        while (unpaired := (target == source) & (group[source] == value)).any():
            target[unpaired] = rng.choice(members, np.count_nonzero(unpaired), p=chance)
    return target


if __name__ == "__main__":
    parser = ArgumentParser(description="Writes the CSV files of a made-up shop.")
    parser.add_argument("folder")
    parser.add_argument("--seed", type=int, default=0)
    try:
        write_copurchase(**vars(parser.parse_args()))
    except InputError as error:
        raise SystemExit(str(error)) from None
