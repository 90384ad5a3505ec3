"""Measures link scores and recommendations with their default settings.

python benchmarks/recommend.py ddi retail latest gowalla graphs --part validation --seeds 3
python benchmarks/recommend.py search faiss growth latency

The data is read from the folder in PYG_DEEPWALK_DATA. Times are CPU seconds.
"""

import argparse
import logging
import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array

from pyg_deepwalk import DeepWalk, Embedder, Graph, Recommender, backtest, sweep
from pyg_deepwalk.datasets import load_dataset, planted_partition
from pyg_deepwalk.evaluation import split_edges

DATA = Path(os.environ.get("PYG_DEEPWALK_DATA", "data"))
PERIODS = {"validation": ("2011-10-11", "2011-11-10"), "test": ("2011-11-10", "2012")}
RETAIL = {"columns": ["CustomerID", "StockCode"], "time": "InvoiceDate"}


def recall(lists, wanted):
    """The mean share of each set that its list of ids or of matches holds, in percent."""
    found = ({getattr(match, "id", match) for match in each} for each in lists)
    return 100 * np.mean(
        [len(ids & want) / len(want) for ids, want in zip(found, wanted, strict=True)]
    )


@cache
def ddi_data():
    arrays = np.load(DATA / "ddi/ddi.npz")
    edges = arrays["train_edge"].astype(np.int64)
    return arrays, Graph.from_edges(*np.r_[edges, edges[:, ::-1]].T)


def ddi(part, seed, **options):
    """OGB's Hits@20, from a model that has seen the training edges alone."""
    (arrays, graph), start = ddi_data(), process_time()
    model = Embedder.of(graph, seed=seed, **options or {"recipe": "links"}).fit()
    name = "test_edge" if part == "test" else "valid_edge"
    edges, others = model.score(arrays[name]), model.score(arrays[f"{name}_neg"])
    return {"Hits@20": 100 * np.mean(edges > np.sort(others)[-20]), "s": process_time() - start}


def search(part, seed):
    """The built-in search on ogbl-ddi's training edges, and then its winner as in ``ddi``."""
    start = process_time()
    report = sweep(ddi_data()[1], task="links", seed=seed)
    seconds = process_time() - start
    print(report)
    return {"search, s": seconds} | ddi(part, seed, recipe="plain", **report.best)


@cache
def retail_log():
    log = pd.read_csv(DATA / "retail/orders.csv.xz", dtype=str).astype({"Quantity": int})
    log = log[log.CustomerID.notna() & (log.Quantity > 0)].sort_values("InvoiceDate", kind="stable")
    return log.assign(CustomerID=log.CustomerID.str.removesuffix(".0"))


def retail_periods(part):
    log, (start, end) = retail_log(), PERIODS[part]
    return log[log.InvoiceDate < start], log[log.InvoiceDate.between(start, end, "left")]


def bought(rows, by="CustomerID"):
    return rows.groupby(by).StockCode.agg(set)


def ease(rows, baskets):
    """The lists of EASE on who bought what, with a penalty that was chosen on validation data."""
    pairs = rows.drop_duplicates(RETAIL["columns"])
    (customer, _), (product, ids) = (pd.factorize(pairs[name]) for name in RETAIL["columns"])
    x = csr_array((np.ones(len(pairs), np.float32), (customer, product)))
    inverse = np.linalg.inv((x.T @ x).toarray() + 300 * np.eye(len(ids), dtype=np.float32))
    weights = -inverse / inverse.diagonal()
    for own in (ids.get_indexer(list(basket)) for basket in baskets):
        scores = weights[own].sum(axis=0)
        scores[own] = -np.inf
        yield ids[np.argsort(-scores)[:10]]


def retail(part, seed):
    """New purchases, the baskets of unseen customers, and stale products among similar ones."""
    before, after = retail_periods(part)
    model = Embedder.of(before, seed=seed, **RETAIL).fit()
    by_order = RETAIL | {"columns": ["InvoiceNo", "StockCode"]}
    orders = Recommender(Embedder.of(before, seed=seed, **by_order).fit(), prefixes=False)
    past, known, customers = (
        bought(before),
        set(before.StockCode),
        Recommender(model, prefixes=False),
    )
    new = {c: (items - past[c]) & known for c, items in bought(after).items() if c in past.index}
    new = {customer: items for customer, items in new.items() if items}

    rng, unseen = np.random.default_rng(0), after[~after.CustomerID.isin(past.index)]
    baskets = [rng.permutation(sorted(b & known)).tolist() for b in bought(unseen, "InvoiceNo")]
    given, rest = zip(
        *((b[: len(b) // 2], set(b[len(b) // 2 :])) for b in baskets if len(b) > 1), strict=True
    )
    vectors, last_sale = model.embeddings(), before.groupby("StockCode").InvoiceDate.max()
    stale = pd.to_datetime(last_sale) < pd.Timestamp(PERIODS[part][0]) - pd.Timedelta(days=90)
    best = before.StockCode.value_counts().index[:200]
    similar = [
        i for p in best for i, _ in vectors.most_similar(p, kind="StockCode", prefixes=False)
    ]
    return {
        "new purchases": recall(customers.for_each(new), new.values()),
        "baskets, by customers": recall(map(customers, given), rest),
        "baskets, by orders": recall(map(orders, given), rest),
        "baskets, EASE": recall(ease(before, given), rest),
        "stale %": 100 * stale[similar].mean(),
    }


def latest(part, seed):
    """The last five new products of each customer with 20, or for validation the five before."""
    log, skipped = retail_log(), 5 * (part == "validation")
    first = log.drop_duplicates(RETAIL["columns"])
    first = first[first.groupby("CustomerID").StockCode.transform("size") >= 20]
    rank = first.groupby("CustomerID").cumcount(ascending=False)
    pairs = [
        pd.MultiIndex.from_frame(x[RETAIL["columns"]]) for x in (log, first[rank < skipped + 5])
    ]
    train, wanted = log[~pairs[0].isin(pairs[1])], bought(first[rank.between(skipped, skipped + 4)])
    result = {"EASE": recall(ease(train, bought(train)[wanted.index]), wanted)}
    for name, how in {"with time": RETAIL, "without": {"bipartite": True}}.items():
        model = Embedder.of(
            train[RETAIL["columns"] + ["InvoiceDate"] * ("time" in how)], seed=seed, **how
        )
        result[name] = recall(
            Recommender(model.fit(), prefixes=False).for_each(wanted.index), wanted
        )
    return result


def faiss(part, seed):
    """Whether FAISS, which must be installed, finds the lists of ``score="link"``."""
    from faiss import IndexFlatIP

    model = Embedder.of(retail_periods(part)[0], seed=seed, **RETAIL).fit()
    queries, items = model.retrieval_vectors()
    index = IndexFlatIP(items.vectors.shape[1])
    index.add(items.vectors)
    found = [[items.ids[row] for row in rows] for rows in index.search(queries.vectors, 10)[1]]
    lists = Recommender(model, score="link", include_neighbors=True).for_each(queries.ids)
    same = [ids == [m.id for m in matches] for ids, matches in zip(found, lists, strict=True)]
    return {"customers": len(same), "same lists": sum(same)}


def gowalla(part, seed):
    source = DATA / "gowalla/train.csv.xz"
    held = pd.read_csv(DATA / f"gowalla/{'test' if part == 'test' else 'train'}.csv.xz")
    if part == "validation":
        chosen = np.random.default_rng(0).random(len(held)) < 0.15
        source, held = held[~chosen], held[chosen]
    wanted, start = held.astype(str).groupby("user").item.agg(set), process_time()
    model = Embedder.of(source, bipartite=True, seed=seed).fit()
    lists = Recommender(model, prefixes=False).for_each(wanted.index, 20)
    return {"Recall@20": recall(lists, wanted), "s": process_time() - start}


def graphs(part, seed, names=("facebook", "chameleon")):
    """Recall@10 of 2,000 nodes' held-out edges."""
    result = {}
    for name in names:
        split = split_edges(load_dataset(name).graph)
        graph, pairs = replace(split.train, ids=range(split.train.num_nodes)), split.positives
        ends = pd.DataFrame(np.c_[pairs[part], pairs[part][::-1]].T)
        wanted = ends.groupby(0)[1].agg(set).sample(frac=1, random_state=0)[:2000]
        model = Embedder.of(graph, seed=seed).fit()
        result[name] = recall(Recommender(model).for_each(wanted.index), wanted)
    return result


def generated_log(size):
    """A customer has 20 rows on average, mostly from one shelf, whose best sellers change."""
    rng, customers, shelves = np.random.default_rng(0), size // 20, size // 10_000

    def draw(weights):
        return rng.choice(len(weights), size, p=weights / weights.sum())

    customer, day = draw(rng.lognormal(size=customers)), rng.uniform(0, 365, size)
    shelf = np.where(
        rng.random(size) < 0.7, customer % shelves, draw(1 / np.arange(1, shelves + 1))
    )
    product = shelf * 100 + (draw(1 / np.arange(1, 101)) + day // 30).astype(int) % 100
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D").round("s")
    return pd.DataFrame({"customer": customer, "product": product, "time": time})


def growth(_, seed):
    """The time of a backtest, and of the lists for all customers."""
    how, result = {"columns": ["customer", "product"], "time": "time", "seed": seed}, {}
    backtest(generated_log(20_000), **how)  # It loads the kernels.
    for size in (200_000, 2_000_000):
        log, start = generated_log(size), process_time()
        backtest(log, **how)
        result[f"backtest of {size:,} rows, s"] = process_time() - start
        # The time of a list does not depend on how well the vectors are trained.
        model = Embedder.of(log, half_life=30, walks_per_node=1, **how).fit()
        recommender, start = Recommender(model, prefixes=False), process_time()
        assert all(matches for _, matches in recommender.for_all())
        result[f"lists of {size:,} rows, s"] = process_time() - start
    return result


def latency(_, seed):
    """Single queries on a million nodes. The tables stay random, and the ranking is borrowed."""
    graph = planted_partition(10**6, 10**7, num_blocks=1000).graph
    model, times = Embedder(DeepWalk(graph, seed=seed)), []
    model.ranking = Embedder.of("copurchase", seed=seed).fit().fit_ranking().ranking
    for node in graph.ids[::3333]:
        start = process_time()
        model.recommend(node)
        times.append(process_time() - start)
    return {"first query, s": times[0], "median, ms": 1000 * np.median(times)}


def main():
    tasks = (ddi, search, retail, latest, faiss, gowalla, graphs, growth, latency)
    by_name = {task.__name__: task for task in tasks}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=by_name)
    parser.add_argument("--part", choices=PERIODS, default="validation")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    logging.disable(logging.WARNING)
    for name in args.tasks:
        runs = pd.DataFrame([by_name[name](args.part, seed) for seed in range(args.seeds)])
        runs.loc["mean"] = runs.mean()
        print(f"{name}, {args.part}\n{runs.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main()
