"""Measures a DeepWalk row for a paper's table, for docs/performance.md.

PYG_DEEPWALK_DATA may name a folder with the raw Planetoid files in cora/ and citeseer/. Without it,
PyG downloads them.
"""

import json
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from statistics import fmean, median, stdev

import numpy as np
import page
from contest import HERE, measure, python_of
from processes import COMMAND, INSTALLED
from torch_geometric.datasets import Planetoid

from pyg_deepwalk.evaluation import Report

SEEDS, ROUNDS = 10, 3
PUBLISHED = {"Cora": 67.2, "CiteSeer": 43.2}  # By Yang, Cohen and Salakhutdinov (2016).
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
# Our processes keep the user's settings. Only the peer's OpenBLAS is left to pick its best kernels.
OURS = INSTALLED | {name: value for name, value in os.environ.items() if "OPENBLAS_" in name}
# Ten seeds by one worker or two, without the imports and the scoring that follow no worker count.
TRAININGS = """import json, sys, time, pyg_deepwalk as dw
from pyg_deepwalk.readers import load_graph
graph = load_graph(sys.argv[1])[0]
dw.embed_seeds(graph, 1)
start = time.perf_counter()
dw.embed_seeds(graph, int(sys.argv[2]), workers=int(sys.argv[3]))
with open("seconds.json", "w") as file:
    json.dump(time.perf_counter() - start, file)
"""


@cache
def processed(name):
    """Returns PyG's file of a dataset, after a first command that caches the kernels."""
    if data := os.environ.get("PYG_DEEPWALK_DATA"):
        shutil.copytree(Path(data, name.lower()), FOLDER / name / "raw")
    dataset = Planetoid(str(FOLDER), name)
    arrays = {key: value.numpy() for key, value in dataset[0].items() if key != "x"}
    np.savez(FOLDER / f"{name}.npz", **arrays)
    measure([*COMMAND, "compare", dataset.processed_paths[0], "--baselines", "none"], **OURS)
    return dataset.processed_paths[0]


def ours(name, *flags, threads=2):
    """Returns the seconds of the whole command, and the accuracy of each seed."""
    flags = "--seeds", str(SEEDS), "--baselines", "none", "--output", "row.json", *flags
    run = measure([*COMMAND, "compare", processed(name), *flags], threads, FOLDER, **OURS)
    return run["seconds"], Report.load(FOLDER / "row.json").rows[0].runs["micro_f1"]


def peer(name):
    processed(name)
    script = [python_of("gensim"), HERE / "peers/run_paper_row.py", f"{name}.npz", str(SEEDS)]
    run = measure([*script, "peer.json"], cwd=FOLDER)
    return run["seconds"], json.loads((FOLDER / "peer.json").read_text())


def training_seconds(workers):
    script = [sys.executable, "-c", TRAININGS, processed("Cora"), str(SEEDS), str(workers)]
    measure(script, 1, FOLDER, **OURS)
    return json.loads((FOLDER / "seconds.json").read_text())


def spread(scores):
    return f"{100 * fmean(scores):.1f} ± {100 * stdev(scores):.1f}"


def paper_scores():
    lines = [[name, spread(ours(name)[1]), score] for name, score in PUBLISHED.items()]
    return page.table(["Graph", f"Accuracy over {SEEDS} seeds", "Published"], lines)


def paper_time():
    rounds = [(ours("Cora"), peer("Cora")) for _ in range(page.repeats(ROUNDS))]
    times = [median(seconds for seconds, _ in runs) for runs in zip(*rounds, strict=True)]
    names = "`pyg-deepwalk compare`", "gensim and scikit-learn"
    lines = [
        [name, f"{seconds:.1f} s", f"{seconds / times[0]:.1f}", spread(scores)]
        for name, seconds, (_, scores) in zip(names, times, rounds[0], strict=True)
    ]
    return page.table([f"Cora, {SEEDS} seeds", "Whole process", "Ratio", "Accuracy"], lines)


def paper_workers():
    runs = [
        [ours("Cora", "--workers", n, threads=1) for n in "12"] for _ in range(page.repeats(ROUNDS))
    ]
    if len({tuple(scores) for pair in runs for _, scores in pair}) > 1:
        raise SystemExit("The scores depend on the number of workers.")
    times = {
        "The trainings": [
            [training_seconds(n) for n in (1, 2)] for _ in range(page.repeats(ROUNDS))
        ],
        "The whole command": [[seconds for seconds, _ in pair] for pair in runs],
    }
    medians = {name: np.median(pairs, axis=0) for name, pairs in times.items()}
    lines = [[name, f"{a:.2f} s", f"{b:.2f} s", f"{a / b:.2f}"] for name, (a, b) in medians.items()]
    return page.table([f"Cora, {SEEDS} seeds", "One worker", "Two workers", "Speed-up"], lines)


if __name__ == "__main__":
    page.main("performance.md", [paper_scores, paper_time, paper_workers], __doc__)
