"""The node classification and link prediction tables of docs/results.md.

Each finished measurement is kept in ``FOLDER``, so a run that was stopped goes on. Delete that
folder to measure again. With ``SO_FAR=1`` nothing is measured, and the tables show what is there.

Scores are means of five splits and three training seeds. The search runs for each split with the
first seed, and its winner is trained with all three. ``SEARCH_EACH_SEED=1`` searches for each too.
"""

import json
import os
import shutil
from collections import Counter
from functools import cache, lru_cache, wraps
from pathlib import Path
from statistics import fmean, median
from time import perf_counter, process_time

import numpy as np
import torch
from contest import CACHE, PACKAGES, WALKS, run
from page import table
from threadpoolctl import threadpool_limits

from pyg_deepwalk import Embedder, Labels, embed, searched, sweep
from pyg_deepwalk.datasets import planted_partition
from pyg_deepwalk.embedder.options import Config
from pyg_deepwalk.evaluation import EdgeSplit, compare, evaluate_links, split_edges
from pyg_deepwalk.evaluation.nodes.comparison import PerSplit
from pyg_deepwalk.evaluation.nodes.splits import Protocol
from pyg_deepwalk.experiments.options import Seeds, SweepOptions
from pyg_deepwalk.experiments.sweeps.grid import name_of
from pyg_deepwalk.experiments.sweeps.search import search_split
from pyg_deepwalk.experiments.sweeps.trials import TrialCache
from pyg_deepwalk.readers.source import load_source

PACKAGES["prone"] = ["nodevectors==0.1.23"]
FOLDER = CACHE.parent / "accuracy"
NETWORKS = ("facebook", "chameleon", "crocodile", "squirrel")
FIVE = ("SpectralClustering", "Modularity", "EdgeCluster", "wvRN", "Majority")
SEEDS = range(3)
HEURISTICS = ["common_neighbors", "adamic_adar", "preferential_attachment"]


def kept(measure):
    @wraps(measure)
    def cached(*args):
        path = FOLDER / f"{'-'.join(map(str, (measure.__name__, *args)))}.json"
        if not path.exists() and os.environ.get("SO_FAR"):
            return None
        if not path.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            start = process_time()
            path.write_text(json.dumps(measure(*args)))
            print(f"{path.stem}: {process_time() - start:.0f} CPU seconds", flush=True)
        return json.loads(path.read_text())

    return cached


@cache
def load(name):
    if name not in ("Cora", "CiteSeer"):
        return load_source(name)
    from torch_geometric.datasets import Planetoid

    if (local := Path(os.environ.get("PYG_DEEPWALK_DATA", "datasets"), name.lower())).is_dir():
        raw = FOLDER / name / "raw"
        shutil.copytree(local, raw, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return load_source(Planetoid(FOLDER, name)[0])


def scores(name, vectors=None, **options):
    """For each row, the means at each train ratio. BlogCatalog has two, and the others one."""
    usual = {"baselines": "none", "shares": [0.1, 0.5] if name == "blogcatalog" else None}
    rows = {}
    for row in compare(load(name), vectors=vectors, **usual | options).rows:
        rows.setdefault(row.name, []).append(row.mean)
    return rows


class Shared(TrialCache):
    """Makes each cell's vectors once, for all splits and rows."""

    def __init__(self, name, dim, seed):
        super().__init__(load(name), Config(embedding_dim=dim, seed=seed), Seeds(), keep=True)
        self.made = {}

    def vectors(self, cell):
        if (key := name_of(cell)) not in self.made:
            self.made[key] = super().vectors(cell)
        return self.made[key]


shared = lru_cache(1)(Shared)


@kept
def recipes(name, dim, seed):
    cells = {"plain": {}, "enhanced": {"recipe": "enhanced"}}
    maker = shared(name, dim, seed)
    return scores(name, {row: maker.vectors(cell).vectors[0] for row, cell in cells.items()})


@kept
def baseline(name, dim, method):
    return scores(name, baselines=method, baseline_dim=dim)[method]


@kept
def winner(name, dim, seed, split):
    data = load(name)
    (splits,) = Protocol(shares=search_shares(name)).splits(data.labels).values()
    how = SweepOptions(seed=seed)
    return search_split(splits[split], shared(name, dim, seed), how)


@kept
def search(name, dim, seed, search_seed):
    cells = [winner(name, dim, search_seed, split) for split in range(5)]
    in_turn = iter(shared(name, dim, seed).vectors(cell) for cell in cells)
    row = PerSplit(lambda _: (next(in_turn), ""))
    (mean,) = scores(name, {"searched": row}, shares=search_shares(name))["searched"]
    return {"mean": mean, "choices": list(map(name_of, cells))}


def search_shares(name):
    return [0.5] if name == "blogcatalog" else None


@kept
def search_shuffled(name):
    graph, y = load(name).graph, load(name).labels.y
    labels = Labels(np.random.default_rng(0).permutation(y))
    report = compare(graph, labels, {"searched": searched(graph, labels)}, baselines="Majority")
    return {row.name: row.mean["accuracy"] for row in report.rows}


@kept
def search_seconds():
    """The whole search on Facebook and one training of gensim, each on two threads."""
    data = load("facebook")
    embed(data, walks_per_node=1)  # Loads the kernels.
    torch.set_num_threads(2)
    with threadpool_limits(2):
        start = perf_counter()
        cells = len(sweep(data).rows) - 1
        seconds = perf_counter() - start
    gensim = run("gensim", data, **WALKS)
    return {"cells": cells, "seconds": seconds, "gensim": gensim["seconds"]}


@kept
def against_prone(name, seed):
    def score(vectors, _):
        return scores(name, {"ProNE": vectors})["ProNE"]

    how = {"seed": seed, "embedding_dim": 128}
    ours = run("ours", load(name), recipe="enhanced", **how)
    return {"enhanced": ours, "ProNE": run("prone", load(name), score=score, **how)}


@kept
def link_scores(name, number):
    """One split's scores, as means over the seeds. Cora is split as PyG's examples do it."""
    if name == "Cora":
        from torch_geometric import seed_everything
        from torch_geometric.transforms import RandomLinkSplit

        seed_everything(number)
        parts = RandomLinkSplit(0.05, 0.1, is_undirected=True)(load(name).graph.to_data())
        split = EdgeSplit.from_pyg(*parts)
    else:
        data = planted_partition(5_000, 50_000, num_blocks=1) if name == "random" else load(name)
        split = split_edges(data.graph, seed=number)
    rows = {"scores": ["blend", "link"], "baselines": ["blend_without_vectors", *HEURISTICS]}
    models = (Embedder.of(split.train, seed=seed).fit() for seed in SEEDS)
    runs = [evaluate_links(model, split, **rows).scores for model in models]
    return {key: fmean(run[key] for run in runs) for key in runs[0]}


def trainings(name, dim):
    """For each seed, the scores of the recipes and of any search, which share their trainings."""
    runs = []
    for seed in SEEDS:
        found = None
        if name in (*NETWORKS, "blogcatalog"):
            found = search(name, dim, seed, seed if os.environ.get("SEARCH_EACH_SEED") else 0)
        if done := recipes(name, dim, seed):
            runs.append(done | ({"searched": [found["mean"]], **found} if found else {}))
    return runs


def means(runs, row, share=0):
    return [run[row][share] for run in runs if row in run]


def means_of(name, dim, method):
    dim = 128 if method in ("wvRN", "Majority", "LINK") else dim  # These have no dimension.
    return baseline(name, dim, method)


def cell(runs):
    """Micro-F1, and in brackets the twin-free score."""
    if not runs:
        return "-"
    whole, free = ([m[key] for m in runs if key in m] for key in ("micro_f1", "twin_free_accuracy"))
    return f"{100 * fmean(whole):.1f}" + (f" ({100 * fmean(free):.1f})" if free else "")


def networks(dim):
    rows = {}
    for name in NETWORKS:
        runs = trainings(name, dim)
        column = {row: cell(means(runs, row)) for row in ("plain", "enhanced", "searched")}
        for method in (*FIVE, "LINK", "RandomVectors"):
            column[method] = cell(means_of(name, dim, method))
        column["Training seeds"] = len(runs)
        for row, value in column.items():
            rows.setdefault(row, []).append(value)
    lines = [[row, *cells] for row, cells in rows.items() if set(cells) != {"-"}]
    return table([f"{dim} dimensions", *NETWORKS], lines)


def baselines():
    return "\n\n".join(map(networks, (128, 500)))


def enhanced():
    lines, gains = [], []
    for name in ("Cora", "CiteSeer", *NETWORKS, "github", "blogcatalog"):
        runs = trainings(name, 128)
        for i, label in enumerate([", 10%", ", 50%"] if name == "blogcatalog" else [""]):
            plain, better = (
                100 * fmean(run[recipe][i]["micro_f1"] for run in runs)
                for recipe in ("plain", "enhanced")
            )
            gains.append(better - plain)
            lines.append(
                [name + label, len(runs), f"{plain:.1f}", f"{better:.1f}", f"{gains[-1]:+.1f}"]
            )
    lines.append(["Mean", "", "", "", f"{fmean(gains):+.1f}"])
    return table(["", "Seeds", "plain", "enhanced", "Gain"], lines)


def prone():
    lines = []
    for name in ("facebook", "blogcatalog"):
        races = list(filter(None, (against_prone(name, seed) for seed in SEEDS)))
        runs = trainings(name, 128) + [{"ProNE": race["ProNE"]["scores"]} for race in races]
        for method in ("enhanced", "ProNE") if races else ():
            shares = range(len(runs[-1]["ProNE"]))
            score = " / ".join(cell(means(runs, method, share)) for share in shares)
            seconds = median(race[method]["seconds"] for race in races)
            lines.append([f"{name}, {method}", score, f"{seconds:.1f}"])
    return table(["", "Micro-F1 %", "Seconds"], lines)


def search_choices():
    lines = []
    for name, dim in [("blogcatalog", 128), *((name, d) for d in (128, 500) for name in NETWORKS)]:
        if runs := [run for run in trainings(name, dim) if "searched" in run]:
            choices = Counter(runs[0]["choices"]).most_common()
            listed = "; ".join(f"{choice} ({number})" for choice, number in choices)
            lines.append([f"{name}, {dim}", len(runs), cell(means(runs, "searched")), listed])
    text = table(["Graph and dimension", "Seeds", "searched", "Choices (splits)"], lines)
    if found := search_shuffled("squirrel"):
        ours, chance = (f"{100 * found[row]:.1f}" for row in ("searched", "Majority"))
        text += (
            f"\n\nWith squirrel's labels shuffled, the search scores {ours} and Majority {chance}."
        )
    if timed := search_seconds():
        text += (
            f"\n\nOn two threads, `sweep facebook` tried {timed['cells']} combinations in "
            f"{timed['seconds']:.0f} seconds. One training of gensim took {timed['gensim']:.0f}."
        )
    return text


def link_means():
    return link_table({"auc": "AUC", "hits@100": "Hits@100"})


def link_precision():
    return link_table({"ap": "AP"})


def link_table(metrics):
    lines = []
    for name in (*NETWORKS, "github", "Cora", "random"):
        splits = list(filter(None, (link_scores(name, number) for number in range(5))))
        for metric, label in metrics.items():
            rows = "blend", "link", "blend_without_vectors", *HEURISTICS
            values = (fmean(split[f"{row}/{metric}"] for split in splits) for row in rows)
            lines += [[name, label, *(f"{value:.4f}" for value in values)]] if splits else []
    head = ["`blend`", "`link`", "Blend without vectors", "Common neighbours", "Adamic-Adar"]
    return table(["Graph", "Metric", *head, "Preferential attachment"], lines)
