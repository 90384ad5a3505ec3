"""The node classification tables of docs/results.md.

Each finished measurement is kept in ``FOLDER``, so a run that was stopped goes on. Delete that
folder to measure again. With ``SO_FAR=1`` nothing is measured, and the tables show what is there.
"""

import json
import os
import shutil
from functools import cache, wraps
from pathlib import Path
from statistics import fmean
from time import process_time

from contest import CACHE, PACKAGES, run
from page import table

from pyg_deepwalk import Embedder, embed, searched, sweep
from pyg_deepwalk.embedder.recipes import RECIPES
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.evaluation import compare
from pyg_deepwalk.readers.source import load_source

PACKAGES["prone"] = ["nodevectors==0.1.23"]
FOLDER = CACHE.parent / "accuracy"
NETWORKS = ("facebook", "chameleon", "crocodile", "squirrel")
FIVE = ("SpectralClustering", "Modularity", "EdgeCluster", "wvRN", "Majority")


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


@kept
def recipes(name, dim, seed):
    model = Embedder.of(load(name), embedding_dim=dim, seed=seed).fit()
    plain = model.embeddings()
    model.sharpening = Sharpening(**RECIPES["enhanced"])
    return scores(name, {"plain": plain, "enhanced": model.embeddings()})


@kept
def baseline(name, dim, method, splits=None):
    return scores(name, baselines=method, baseline_dim=dim, repeats=splits)


@kept
def search(name, dim, splits):
    data = load(name)
    row = searched(data, embedding_dim=dim)
    shares = [0.5] if name == "blogcatalog" else None
    report = compare(data, None, {"Searched": row}, baselines="none", repeats=splits, shares=shares)
    choices = next(note for note in report.notes if note.startswith("Searched was"))
    return {"mean": report.rows[0].mean, "choices": choices.split(": ", 1)[1]}


@kept
def search_seconds():
    data = load("facebook")
    embed(data, walks_per_node=1)  # Loads the kernels.
    start = process_time()
    report = sweep(data)
    return {"seconds": process_time() - start, "cells": len(report.rows) - 1}


@kept
def against_prone(name):
    def score(vectors, _):
        return scores(name, {"ProNE": vectors})["ProNE"]

    how = {"threads": 1, "embedding_dim": 128}
    ours = run("ours", load(name), recipe="enhanced", **how)
    return {"ours": ours, "ProNE": run("prone", load(name), score=score, **how)}


def trainings(name, dim):
    """The scores of plain and enhanced for each of up to three seeds."""
    return list(filter(None, (recipes(name, dim, seed) for seed in range(3))))


def best_search(name, dim):
    """The search on five splits, or with ``SO_FAR`` on as many as are there, and their number."""
    return next(((found, n) for n in range(5, 0, -1) if (found := search(name, dim, n))), (None, 0))


def means_of(name, dim, method, splits=5):
    """A baseline's means on the first splits."""
    dim = 128 if method in ("wvRN", "Majority", "LINK") else dim  # These have no dimension.
    result = baseline(name, dim, method, *[splits] * (splits != 5))
    return result and result[method]


def cell(means):
    """Micro-F1, and in brackets the twin-free score."""
    if not means:
        return "-"
    whole, free = (
        [m[key] for m in means if key in m] for key in ("micro_f1", "twin_free_accuracy")
    )
    return f"{100 * fmean(whole):.1f}" + (f" ({100 * fmean(free):.1f})" if free else "")


def networks(dim):
    rows = {}
    for name in NETWORKS:
        runs, found = trainings(name, dim), search(name, dim, 5)
        column = {
            recipe: cell([run[recipe][0] for run in runs]) for recipe in ("plain", "enhanced")
        }
        column["searched"] = cell(found and [found["mean"]])
        for method in (*FIVE, "LINK", "RandomVectors"):
            column[method] = cell(means_of(name, dim, method))
        column["Seeds of plain and enhanced"] = len(runs)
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
        if race := against_prone(name):
            ours = recipes(name, 128, 0)["enhanced"], race["ours"]
            for method, (means, timing) in {
                "enhanced": ours,
                "ProNE": (race["ProNE"]["scores"], race["ProNE"]),
            }.items():
                score = " / ".join(cell([mean]) for mean in means)
                lines.append([f"{name}, {method}", score, f"{timing['cpu_seconds']:.1f}"])
    return table(["", "Micro-F1 %", "CPU seconds"], lines)


def search_choices():
    lines, choices = [], []
    for name, dim in [("blogcatalog", 128), *((name, d) for d in (128, 500) for name in NETWORKS)]:
        found, splits = best_search(name, dim)
        if not found:
            continue
        rivals = () if name == "blogcatalog" else FIVE
        theirs = [cell(means_of(name, dim, method, splits)) for method in rivals] or ["-"] * 5
        lines.append([f"{name}, {dim}", splits, cell([found["mean"]]), *theirs])
        choices.append([f"{name}, {dim}", found["choices"][:-1]])
    text = table(["Graph and dimension", "Splits", "searched", *FIVE], lines)
    text += "\n\n" + table(["Graph and dimension", "Choices"], choices)
    if timed := search_seconds():
        work = f"{timed['cells']} combinations in {timed['seconds']:.0f} CPU seconds"
        text += f"\n\n`sweep facebook` tried {work}."
    return text
