"""Measures the default recommendations: their recall, their time for all nodes, and one query.

python benchmarks/recommend.py gowalla retail shop baskets graphs --part validation
python benchmarks/recommend.py scale latency

The data is read from the folder in PYG_DEEPWALK_DATA. Times are CPU seconds.
"""

import argparse
import os
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from pyg_deepwalk import DeepWalk, Embedder, Recommender
from pyg_deepwalk.datasets import load_dataset, planted_partition
from pyg_deepwalk.evaluation import split_edges

DATA = Path(os.environ.get("PYG_DEEPWALK_DATA", "data"))
# The columns of the customer, the order, the product, the time and the quantity.
COLUMNS = {
    "retail": ["CustomerID", "InvoiceNo", "StockCode", "InvoiceDate", "Quantity"],
    "shop": ["customer_id", "order_id", "product_id", "timestamp", "quantity"],
}
PERIODS = {
    "retail": {"validation": ("2011-10-11", "2011-11-10"), "test": ("2011-11-10", "2012")},
    "shop": {"validation": ("2026-11-17", "2026-11-24"), "test": ("2026-11-24", "2027")},
}


def recall(lists, wanted):
    pairs = zip(lists, wanted, strict=True)
    return 100 * np.mean([len({m.id for m in found} & want) / len(want) for found, want in pairs])


def show(*cells):
    print(
        "|", " | ".join(f"{c:.2f}" if isinstance(c, float) else c for c in cells), "|", flush=True
    )


def gowalla(args):
    source = DATA / "gowalla/train.csv.xz"
    held = pd.read_csv(DATA / f"gowalla/{'test' if args.part == 'test' else 'train'}.csv.xz")
    if args.part == "validation":
        chosen = np.random.default_rng(0).random(len(held)) < 0.15
        source, held = held[~chosen], held[chosen]
    wanted = held.astype(str).groupby("user").item.agg(set)
    start = time.process_time()
    model = Embedder.of(source, bipartite=True, seed=0).fit()
    trained = time.process_time()
    recommender = Recommender(model, prefixes=False)
    fitted = time.process_time()
    lists = dict(recommender.for_all(20))
    stages = np.diff([start, trained, fitted, time.process_time()])
    show("gowalla", "Recall@20", recall([lists.get(user, []) for user in wanted.index], wanted))
    show("gowalla", "reading and training, fitting, all lists", *stages)
    some = wanted.sample(2000, random_state=0)
    for label, how in {"default": {}, "exact": {"exact": True}, "link": {"score": "link"}}.items():
        found = Recommender(model, prefixes=False, **how).for_each(some.index, 20)
        show("gowalla", f"2,000 users, {label}", recall(found, some))
    time_queries("gowalla", model, [f"user:{user}" for user in some.index[:300]])


def read_log(name, part, source):
    """Returns a model of the rows before the period, those rows, and the period's purchases."""
    _, _, product, when, quantity = COLUMNS[name]
    log = pd.read_csv(DATA / name / "orders.csv.xz", dtype=str).astype({quantity: int})
    start, end = PERIODS[name][part]
    before = log[log[when] < start]
    model = Embedder.of(before, columns=[source, product], bipartite=True, time=when, seed=0).fit()
    bought = log[(log[quantity] > 0) & log[source].notna()]
    bought = bought.assign(**{source: bought[source].str.removesuffix(".0")})
    late = (bought[when] >= start) & (bought[when] < end)
    parts = bought[bought[when] < start], bought[late]
    return model, *(rows.groupby(source)[product].agg(set) for rows in parts)


def purchases(name, args):
    """New purchases of the customers who had bought before. New products count as misses."""
    model, before, after = read_log(name, args.part, COLUMNS[name][0])
    new = {c: items - before[c] for c, items in after.items() if c in before.index}
    new = {customer: items for customer, items in new.items() if items}
    show(name, f"{len(new):,} customers, half-life {model.schema.half_life}")
    for label, how in {"default": {}, "exact": {"exact": True}, "link": {"score": "link"}}.items():
        found = Recommender(model, prefixes=False, **how).for_each(new, 10)
        show(name, f"Recall@10, {label}", recall(found, new.values()))


def baskets(args):
    """A random half of each order's products is given, and the other half is to be found."""
    for name in args.logs:
        model, before, after = read_log(name, args.part, COLUMNS[name][1])
        products = pd.Index(sorted(set().union(*before)))
        counts = np.zeros((len(products),) * 2, np.float32)
        for rows in map(products.get_indexer, map(list, before)):
            counts[np.ix_(rows, rows)] += 1
        rng, recommender, found = np.random.default_rng(0), Recommender(model, prefixes=False), []
        for items in after:
            items = rng.permutation(sorted(items)).tolist()
            wanted = set(items[len(items) // 2 :])
            if given := [item for item in items[: len(items) // 2] if item in products]:
                scores = counts[rows := products.get_indexer(given)].sum(axis=0)
                scores[rows] = -1
                lists = [m.id for m in recommender(given)], products[np.argsort(-scores)[:10]]
                found.append([len(wanted & set(ids)) / len(wanted) for ids in lists])
        label = f"{len(found):,} baskets, Recall@10 of the default and of co-occurrence"
        show(name, label, *100 * np.mean(found, axis=0))


def graphs(args):
    for name in args.graphs:
        split = split_edges(load_dataset(name).graph)
        graph, pairs = replace(split.train, ids=range(split.train.num_nodes)), split.positives
        ends = pd.DataFrame(np.c_[pairs[args.part], pairs[args.part][::-1]].T)
        wanted = ends.groupby(0)[1].agg(set).sample(frac=1, random_state=0)[:2000]
        model = Embedder.of(graph, seed=0).fit()
        lists = (Recommender(model, score=s).for_each(wanted.index) for s in ("mix", "link"))
        show(name, "Recall@10 of mix and link", *(recall(found, wanted) for found in lists))


def untrained(num_nodes):
    """Times do not depend on the vectors, so the tables stay random and the mix is borrowed."""
    graph = planted_partition(num_nodes, 10 * num_nodes, num_blocks=num_nodes // 1000).graph
    model = Embedder(DeepWalk(graph, seed=0))
    model.ranking = small_model().ranking
    return model


@cache
def small_model():
    model = Embedder.of("copurchase", seed=0).fit()
    model.recommend("sku-0001")  # This fits the mix and loads the kernels.
    return model


def scale(_):
    for num_nodes in (20_000, 200_000):
        model, start = untrained(num_nodes), time.process_time()
        total = sum(len(matches) for _, matches in Recommender(model).for_all())
        show(f"{num_nodes:,} nodes", f"{total:,} matches", time.process_time() - start)


def latency(_):
    model = untrained(10**6)
    time_queries("1,000,000 nodes", model, model.model.graph.ids[::3333])


def time_queries(name, model, nodes):
    times = []
    for node in nodes:
        start = time.process_time()
        model.recommend(node)
        times.append(1000 * (time.process_time() - start))
    show(
        name,
        "first, median and slowest later query, ms",
        times[0],
        np.median(times),
        max(times[1:]),
    )


def main():
    tasks = {task.__name__: task for task in (gowalla, baskets, graphs, scale, latency)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=[*tasks, *COLUMNS])
    parser.add_argument("--part", choices=["validation", "test"], default="validation")
    parser.add_argument("--graphs", nargs="+", default=["facebook", "github", "chameleon"])
    parser.add_argument("--logs", nargs="+", default=list(COLUMNS), help="For baskets.")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    for name in args.tasks:
        purchases(name, args) if name in COLUMNS else tasks[name](args)


if __name__ == "__main__":
    main()
