"""Times each way of using the package, for docs/performance.md."""

import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import page
from contest import HERE, measure, python_of
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.loggers import CSVLogger
from processes import COMMAND, INSTALLED, commands, entry_points, write_files

from pyg_deepwalk import DeepWalk
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.datasets import load_dataset
from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk


def seconds_of(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def in_turn(calls, rounds=7):
    """The first call's median seconds, and each other's median ratio to it within a round.

    The machine's speed drifts less within a round than between them. A first round compiles.
    """
    times = np.array([[call() for call in calls] for _ in range(page.repeats(rounds) + 1)])[1:]
    return [np.median(times[:, 0]), *np.median(times[:, 1:] / times[:, :1], axis=0)]


class Stopwatch(Callback):
    def on_fit_start(self, *_):
        self.start = time.perf_counter()

    def on_train_end(self, *_):
        self.seconds = time.perf_counter() - self.start


def lightning():
    warnings.simplefilter("ignore")
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    lines = []
    for name in ("chameleon", "facebook", "github"):
        graph = load_dataset(name).graph

        def through_lightning(graph=graph):
            with tempfile.TemporaryDirectory() as folder:
                logs = {"logger": CSVLogger(folder), "log_every_n_steps": 1}
                off = {"enable_checkpointing": False, "enable_model_summary": False}
                trainer = Trainer(
                    accelerator="cpu", callbacks=[watch := Stopwatch()], **logs, **off
                )
                trainer.fit(LitDeepWalk(seed=0), datamodule=GraphDataModule(graph))
            return watch.seconds

        def plain(graph=graph):
            return seconds_of(DeepWalk(graph, seed=0).fit)

        ours, ratio = in_turn([plain, through_lightning])
        lines.append([name, f"{ours:.2f}", f"{ratio:.2f}"])
    return page.table(["Graph", "`fit()` seconds", "Lightning, as a multiple"], lines)


def walk_kinds():
    biases = [(0.25, 4), (4, 0.25), (0.5, 2), (0.25, 0.25)]
    lines = []
    for name in ("facebook", "github"):
        graph = load_dataset(name).graph
        weight = 1.0 + (graph.row.astype(np.int64) * graph.col) % 97
        weighted = Graph.from_edges(graph.row, graph.col, weight)
        cases = [
            (graph, 1, 1),
            (weighted, 1, 1),
            *((graph, *pq) for pq in biases),
            (weighted, 0.25, 4),
        ]
        calls = [
            lambda g=g, p=p, q=q: seconds_of(lambda: DeepWalk(g, p=p, q=q).fit())
            for g, p, q in cases
        ]
        plain, *others = in_turn(calls, rounds=3)
        lines.append([name, f"{plain:.2f} s", *(f"{other:.2f}" for other in others)])
    kinds = ["Weighted", *(f"p={p}, q={q}" for p, q in biases), "Weighted, p=0.25, q=4"]
    return page.table(["Graph", "Uniform", *kinds], lines)


def whole_process():
    with tempfile.TemporaryDirectory() as scratch:
        write_files(load_dataset("facebook"), Path(scratch))
        embed = [*COMMAND, "embed", "edges.csv", "--output", "z.txt"]
        script = [python_of("gensim"), HERE / "peers/run_script.py", "edges.csv", "y.txt"]
        cases = {
            "`pyg-deepwalk embed`, the first run, which compiles": embed,
            "`pyg-deepwalk embed`, kernels cached": embed,
            '`python -c "import torch"`': [sys.executable, "-c", "import torch"],
            "`pyg-deepwalk --help`": [*COMMAND, "--help"],
            "`pyg-deepwalk embed --help`": [*COMMAND, "embed", "--help"],
            "`pyg-deepwalk fit --help`": [*COMMAND, "fit", "--help"],
        }
        runs = []
        for number in range(page.repeats(3)):
            cache = {"NUMBA_CACHE_DIR": f"{scratch}/cache{number}", **INSTALLED}
            runs.append([measure(c, cwd=scratch, **cache)["seconds"] for c in cases.values()])
        peer = measure(script, cwd=scratch)["seconds"]
    medians = zip(cases, np.median(runs, axis=0), strict=True)
    lines = [[label, f"{x:.2f}"] for label, x in [("A networkx and gensim script", peer), *medians]]
    return page.table(["", "Seconds"], lines)


if __name__ == "__main__":
    sections = [lightning, walk_kinds, whole_process, commands, entry_points]
    page.main("performance.md", sections, __doc__)
