"""Measures infer, update and sharpening on real graphs.

python benchmarks/living_graph.py quality --graphs facebook github
python benchmarks/living_graph.py speed --graphs facebook github
python benchmarks/living_graph.py nightly --graphs shop retail --data FOLDER
python benchmarks/living_graph.py sharpening --graphs facebook chameleon --part validation
"""

import argparse
import logging
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pyg_deepwalk import DeepWalk, Embedder, Embeddings, embed, infer, update
from pyg_deepwalk.datasets import load_dataset
from pyg_deepwalk.datasets.sources import URLS
from pyg_deepwalk.embedder.functions import Recommender
from pyg_deepwalk.embedder.options import METHODS
from pyg_deepwalk.embeddings.features import fit_features
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.evaluation import evaluate
from pyg_deepwalk.links.options import SCORES
from pyg_deepwalk.readers.source import load_source

DAYS, K = 10, 10
NIGHTS = 60
#: Each log's columns, the first day of its test period, and that period's length in days.
LOGS = {
    "shop": (["customer_id", "product_id", "timestamp", "quantity"], "2026-11-24", 7),
    "retail": (["CustomerID", "StockCode", "InvoiceDate", "Quantity"], "2011-11-10", 30),
}
RECIPES = {
    "plain": (False, {}),
    "smooth 2": (False, {"smooth": 2}),
    "smooth 1, self_weight 0, whiten": (False, {"smooth": 1, "self_weight": 0, "whiten": True}),
    "smooth 2, whiten": (False, {"smooth": 2, "whiten": True}),
    "features, smooth 4, self_weight 0.6, whiten": (
        True,
        {"smooth": 4, "self_weight": 0.6, "whiten": True},
    ),
}


class Trial:
    """Hides a tenth of the nodes, a hundredth for each day, and holds out a fifth to score."""

    def __init__(self, name, seed, part="test"):
        data = load_dataset(name)
        graph, self.y = data.graph, data.labels.y
        once = graph.row < graph.col
        self.edges = pd.DataFrame({"source": graph.row[once], "target": graph.col[once]})
        order, size = np.random.default_rng(seed).permutation(len(self.y)), len(self.y) // 10
        if part == "validation":  # The nodes that the test hides and scores take no part.
            unused, order = np.split(order, [3 * size])
            order = np.r_[order, unused]
        self.new = order[:size]
        arrival = np.zeros(len(order), int)
        arrival[self.new] = 1 + np.arange(size) * DAYS // size
        self.day = np.maximum(arrival[self.edges.source], arrival[self.edges.target])
        self.early, self.late = self.edges[self.day == 0], self.edges[self.day > 0]
        # An old node whose edges are all hidden has no vector that an update could spoil.
        parts = np.split(order[size : None if part == "test" else -3 * size], [2 * size])
        self.test, self.train = (nodes[np.isin(nodes, self.early)] for nodes in parts)

    def classifier(self, vectors):
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        return model.fit(vectors.aligned(self.train), self.y[self.train])

    def f1(self, classifier, new, old):
        """Micro-F1 on the new nodes and on the held-out old ones."""
        pairs = (new, self.new), (old, self.test)
        return [100 * classifier.score(v.aligned(nodes), self.y[nodes]) for v, nodes in pairs]


def quality(name, args):
    rows = defaultdict(list)
    for seed in range(args.seeds):
        trial = Trial(name, seed, args.part)
        whole = embed(trial.edges, seed=seed)
        rows["retraining"].append(trial.f1(trial.classifier(whole), whole, whole))
        model = daily = Embedder.of(trial.early, seed=seed).fit()
        before = model.embeddings()
        classifier = trial.classifier(before)
        for method in METHODS:
            new = infer(model, trial.late, method=method)
            rows[f"infer, {method}"].append(trial.f1(classifier, new, before))
        for day in range(1, DAYS + 1):
            daily = update(daily, trial.edges[trial.day == day], retrain=False)
        for label, result in {
            "update": update(model, trial.late),
            "update, freeze": update(model, trial.late, freeze=True),
            "update, 5 epochs": update(model, trial.late, epochs=5),
            "ten updates": daily,
        }.items():
            rows[label].append(trial.f1(classifier, *[result.embeddings()] * 2))
    for label, runs in rows.items():
        show(name, label, "new {:.2f} | old {:.2f}".format(*np.mean(runs, axis=0)))


def speed(name, args):
    trial = Trial(name, 0)
    with tempfile.TemporaryDirectory() as folder:
        names = "whole.csv", "early.csv", "late.csv", "model.pt"
        whole, early, late, saved = (Path(folder, file) for file in names)
        for path, edges in {whole: trial.edges, early: trial.early, late: trial.late}.items():
            edges.to_csv(path, index=False)
        for label, (first, new, everything) in {
            "DataFrame": (trial.early, trial.late, trial.edges),
            "CSV file": (early, late, whole),
        }.items():
            embed(first, seed=0, save_model=saved)
            model = Embedder.load(saved)
            update(model, new)  # Loads the kernels.
            times = {
                "embed": seconds(embed, everything, seed=0, runs=5),
                "infer": seconds(infer, model, new, runs=9),
                "update": seconds(update, model, new, runs=5),
            }
            for call, taken in times.items():
                share = taken / times["embed"]
                show(name, f"{call}, {label}", f"{1000 * taken:,.0f} ms | {share:.1%}")


def nightly(name, args):
    """Daily updates beside a retraining, on the new purchases of the days that follow."""
    columns, cutoff, length = LOGS[name]
    customer, product, when, quantity = columns
    log = pd.read_csv(Path(args.data, name, "orders.csv.xz"), usecols=columns, parse_dates=[when])
    log = log[log[quantity] > 0].dropna().astype({customer: int})[columns[:3]]
    day, length = log[when].dt.normalize(), pd.Timedelta(days=length)
    cutoff = pd.Timestamp(cutoff) - length * int(args.part == "validation")
    days = sorted(set(day[(day < cutoff) & (day >= day.min() + pd.Timedelta(days=7))]))
    days = days if args.first_week else days[-NIGHTS:]
    pairs = pd.DataFrame({c: c + ":" + log[c].astype(str) for c in (customer, product)})
    known = pairs[day < cutoff]
    new = pairs[(day >= cutoff) & (day < cutoff + length) & pairs[customer].isin(known[customer])]
    new = pd.MultiIndex.from_frame(new).difference(pd.MultiIndex.from_frame(known))
    wanted = new.to_frame(index=False).groupby(customer)[product].agg(set)

    def recalls(model):
        for score in (SCORES[0], "link"):
            lists = Recommender(model, score=score).for_each(wanted.index, K)
            found = zip(lists, wanted, strict=True)
            yield 100 * np.mean(
                [len({m.id for m in got} & want) / len(want) for got, want in found]
            )

    def timed(job, *inputs):
        start = time.process_time()
        job(*inputs)
        return time.process_time() - start

    with tempfile.TemporaryDirectory() as folder:
        path, other = Path(folder, "nightly.pt"), Path(folder, "retrained.pt")

        def train(end, target, seed=0):
            how = {"columns": [customer, product], "bipartite": True, "time": when}
            embed(log[day < end], **how, seed=seed, save_model=target)

        def night(today):
            update(path, log[day == today], save_model=path, retrain=args.retrain)

        train(days[0], path)
        first = Embeddings.load(path)
        taken = sum(timed(night, today) for today in days)
        model = Embedder.load(path)
        # The mean of a few retrainings, spread over the period, stands for all.
        times = [timed(train, days[len(days) * i // 6], other) for i in (1, 3, 5)]
        scores = []
        for seed in range(args.seeds):
            train(cutoff, other, seed)
            scores.append(list(recalls(Embedder.load(other))))
    cells = "default {:.2f} | link {:.2f} | {:.0f} CPU s"
    show(name, "updates", cells.format(*recalls(model), taken), f"drift {model.history.drift:.3f}")
    show(name, "retraining", cells.format(*np.mean(scores, axis=0), len(days) * np.mean(times)))
    show(name, "retraining, each seed", str(np.round(scores, 2).tolist()))
    if (products := Path(args.data, name, "products.csv")).exists():
        y = pd.read_csv(products, index_col=product).category.rename(f"{product}:{{}}".format)
        y = y[y.index.isin(first.ids)]
        classifier = LogisticRegression(max_iter=1000).fit(first.aligned(y.index[::2]), y[::2])
        for label, vectors in {"first day": first, "last day": model.embeddings()}.items():
            accuracy = classifier.score(vectors.aligned(y.index[1::2]), y[1::2])
            show(name, f"first day's classifier, {label}", f"{100 * accuracy:.1f}")


def sharpening(name, args):
    data, rows = load_dataset(name), defaultdict(list)
    for seed in range(args.seeds):
        model, vectors = DeepWalk(data.graph, seed=seed).fit(), {}
        for label, (blend, options) in RECIPES.items():
            if blend and "features" not in URLS.get(name, ()):
                continue
            options = Sharpening(**options)
            features = fit_features(blend, load_source(name), options)
            vectors[label] = Embedder(model, sharpening=options, features=features).vectors()
            if features:
                vectors["features alone"] = features.values
        for label, x in vectors.items():
            # Validation keeps one set of test nodes out, so its seed stays.
            split = {"repeats": 3} if args.part == "validation" else {"repeats": 1, "seed": seed}
            report = evaluate(x, data.labels, classifiers=["mlp"], part=args.part, **split)
            rows[label].append(100 * report.scores["mlp/micro_f1"])
    for label, scores in rows.items():
        show(name, label, f"MLP micro-F1 {np.mean(scores):.2f} ± {np.std(scores):.2f}")


def seconds(function, *args, runs=3, **options):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        function(*args, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def show(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    tasks = {task.__name__: task for task in (quality, speed, nightly, sharpening)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--graphs", nargs="+", default=["facebook", "github"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--part", choices=["validation", "test"], default="test")
    parser.add_argument("--data", help="For nightly, the folder that holds NAME/orders.csv.xz.")
    parser.add_argument("--no_retrain", dest="retrain", action="store_const", const=False)
    parser.add_argument("--first_week", action="store_true", help="For nightly, start on one week.")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in args.graphs:
        tasks[args.task](name, args)


if __name__ == "__main__":
    main()
