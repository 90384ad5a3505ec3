"""Measures training on one GPU, for docs/gpu.md."""

import os
import sys
from functools import cache
from itertools import count, product
from statistics import median
from time import perf_counter
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import page
import torch
from contest import WALKS, f1_scores, run
from ranks import train as train_ranks
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import normalize
from torch_geometric.nn.models import node2vec

from pyg_deepwalk import DeepWalk
from pyg_deepwalk.backends.gpu.support import TRITON_VARIABLE
from pyg_deepwalk.datasets import load_dataset, planted_partition
from pyg_deepwalk.nn.defaults import WALKS_PER_NODE
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.skipgram.tables import Shard
from pyg_deepwalk.walks.native import NativeWalker

DEVICE, NODES = "cuda", 1_000_000
# The graph on which the CPU's threads are measured has so many nodes.
CPU_NODES, THREADS = 400_000, (16, 1, 8, 4, 2)
# Accuracies that differ by less count as equal.
TOLERANCE = 0.005
# Node2Vec's batch sizes and learning rates, how long each may run, and how often it is scored.
PYG_SETTINGS = [(1024, 0.1), (128, 0.01)]
PYG_SECONDS, PYG_INTERVAL = 40, 0.5
TIMING = ["Training, s", "With set-up, s", "Accuracy"]


class Timing(NamedTuple):
    training: float
    total: float
    accuracy: float

    def cells(self):
        return f"{self.training:.2f}", f"{self.total:.2f}", f"{self.accuracy:.1%}"


@cache
def planted():
    return planted_partition(NODES, 10 * NODES, num_blocks=20, mixing=0.5)


def now():
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return perf_counter()


def accuracy(z):
    """Of a linear classifier on a fixed sample of the planted nodes, of which half are held out."""
    nodes = np.random.default_rng(0).permutation(NODES)[:20_000]
    x, y = normalize(z.detach()[nodes].cpu().numpy()), planted().labels.y[nodes]
    return RidgeClassifier().fit(x[::2], y[::2]).score(x[1::2], y[1::2])


def train(graph, device=DEVICE, runs=3, module=DeepWalk, **settings):
    """Returns a trained model, and the median seconds of ``fit`` and of that with set-up."""
    warm = module(graph, **settings).to(device).new_run(1)
    warm.train(warm.chunk(0))  # Compiles and checks the kernels.
    del warm
    seconds = []
    for _ in range(page.repeats(runs)):
        start = now()
        model = module(graph, seed=0, **settings).to(device)
        ready = now()
        model.fit()
        end = now()
        seconds.append((end - ready, end - start))
    return model, *map(median, zip(*seconds, strict=True))


@cache
def ours(runs=3, **settings):
    model, *seconds = train(planted().graph, runs=runs, **settings)
    return Timing(*seconds, accuracy(model()))


def step_of(model):
    """The step that this model really takes."""
    return type(model.new_run(1).step).__name__.removesuffix("Step")


def rate(nodes, seconds):
    return f"{nodes * WALKS_PER_NODE * Settings.walk_length / seconds / 1e6:.1f}"


def shown(*cells):
    """Prints a row as soon as it is measured, in case the run is cut short."""
    print(*cells, sep=" | ", file=sys.stderr, flush=True)
    return cells


def defaults():
    graph, lines = planted().graph, []
    for name in ("First in the process", "Second", "Third"):
        start = now()
        model = DeepWalk(graph, seed=0).to(DEVICE)
        ready = now()
        model.fit()
        end = now()
        timing = Timing(end - ready, end - start, accuracy(model()))
        chosen = step_of(model), model.settings.batch_size
        lines.append(shown(name, *chosen, rate(NODES, timing.training), *timing.cells()))
    return page.table(["Run", "Step", "`batch_size`", "M tokens/s", *TIMING], lines)


def speed():
    lines = []

    def measure(name, timing):
        lines.append(shown(name, rate(NODES, timing.training), *timing.cells()))

    for settings in [*({"batch_size": size} for size in (128, 512, 1024, 2048, 4096)), {"q": 0.5}]:
        measure(named(settings), ours(**settings))
    with patch.dict(os.environ, {TRITON_VARIABLE: "0"}):
        measure(f"`{TRITON_VARIABLE}=0`", ours.__wrapped__(runs=1))
    return page.table(["Settings", "M tokens/s", *TIMING], lines)


def real():
    lines = []
    for name in ("facebook", "blogcatalog"):
        data = load_dataset(name)
        for device in (DEVICE, "cpu"):
            model, *seconds = train(data.graph, device)
            scores = f1_scores(model().detach().cpu().numpy(), data)
            cells = *(f"{each:.3f}" for each in seconds), " / ".join(f"{s:.2f}" for s in scores)
            lines.append(shown(name, device, *cells))
    return page.table(["Graph", "Device", *TIMING[:2], "F1"], lines)


def threads():
    graphs = {
        "facebook": (load_dataset("facebook"), WALKS),
        "planted": (planted_partition(CPU_NODES, 10 * CPU_NODES), WALKS | {"walks_per_node": 1}),
    }
    lines = []
    for wanted, (name, (data, options)) in product(THREADS, graphs.items()):
        if wanted > os.cpu_count():
            continue
        torch.set_num_threads(wanted)
        _, training, total = train(data.graph, "cpu", walks_per_node=options["walks_per_node"])
        peer = run("grape", data, threads=wanted, **options)["seconds"]
        cells = f"{training:.3f}", f"{total:.3f}", f"{peer:.2f}", f"{peer / total:.1f}"
        lines.append(shown(name, wanted, *cells))
    return page.table(["Graph", "Threads", *TIMING[:2], "GRAPE, s", "Ratio"], sorted(lines))


def ranks():
    alone = DeepWalk(load_dataset("facebook").graph, seed=0).to(DEVICE).fit()
    lines = []
    for backend, number in (("nccl", 1), ("gloo", 2)):
        own, z = train_ranks("facebook", number, accelerator=DEVICE, backend=backend)
        difference = np.abs(z - alone().detach().cpu().numpy()).max()
        lines.append(shown(backend, number, f"{own['seconds']:.2f}", f"{difference:.1e}"))
    return page.table(["Back end", "Ranks", TIMING[0], "Largest difference from `fit()`"], lines)


class OneRank(DeepWalk):
    """Does the work of one of ``ranks`` ranks, and exchanges nothing."""

    ranks = 1

    def _own_columns(self):
        return range(self.embedding_dim // self.ranks)

    @property
    def shard(self):
        return Shard(self.embedding_dim, lambda tensor: None)


def shares():
    lines = [shown(1, Settings.embedding_dim, f"{ours().training:.2f}", "1.00")]
    for OneRank.ranks in (2, 4, 8):
        model, seconds, _ = train(planted().graph, module=OneRank)
        bound = ours().training / seconds
        lines.append(shown(OneRank.ranks, len(model.columns), f"{seconds:.2f}", f"{bound:.2f}"))
    return page.table(["Ranks", "Columns", TIMING[0], "Highest possible speed-up"], lines)


def new_node2vec(graph, edge_index):
    """Node2Vec needs pyg-lib only to walk on the CPU. Without it, our own CPU walker stands in."""
    sizes = Settings.embedding_dim, Settings.walk_length, Settings.window_size + 1
    arguments = edge_index, *sizes, WALKS_PER_NODE
    if node2vec.WITH_PYG_LIB:
        return node2vec.Node2Vec(*arguments, num_nodes=NODES, sparse=True)
    walker = NativeWalker(graph)
    walker(np.zeros(1, int), 2, 0, 1)  # Loads the kernel before the workers are forked.

    def walk(rowptr, col, starts, steps, p, q):
        key = int(torch.randint(2**62, ()))
        return torch.from_numpy(walker(starts.numpy(), steps + 1, key, 1)).long()

    with (
        patch.object(node2vec, "WITH_PYG_LIB", True),
        patch.object(torch.ops.pyg, "random_walk", walk, create=True),
    ):
        return node2vec.Node2Vec(*arguments, num_nodes=NODES, sparse=True)


def theirs(target, batch_size, lr):
    """Trains Node2Vec until it reaches ``target`` or runs out of time. Scoring is not timed."""
    torch.manual_seed(0)
    edge_index, start = planted().graph.to_data().edge_index, now()
    with torch.device(DEVICE):  # Sorting the edges and filling the table are quicker there.
        model = new_node2vec(planted().graph, edge_index.to(DEVICE))
    optimizer = torch.optim.SparseAdam(model.parameters(), lr=lr)
    workers = min(8, torch.get_num_threads())
    loader = model.loader(batch_size=batch_size, shuffle=True, num_workers=workers, pin_memory=True)
    batches = (batch for _ in count() for batch in loader)
    set_up, seconds, best = None, 0.0, 0.0
    for batch in batches:
        optimizer.zero_grad()
        model.loss(*(walks.to(DEVICE, non_blocking=True) for walks in batch)).backward()
        optimizer.step()
        if set_up is None:  # Starting the workers and the optimizer counts as set-up.
            set_up, start = now() - start, now()
        elif perf_counter() - start > PYG_INTERVAL:
            seconds += now() - start
            best = max(best, accuracy(model()))
            if best >= target or seconds > PYG_SECONDS:
                return Timing(seconds, set_up + seconds, best)
            start = now()


def race():
    lines = [shown("Ours", named({}), *ours().cells())]
    target = ours().accuracy - TOLERANCE
    # Node2Vec stops as soon as it is good enough, so we too take the fewest walks that are.
    short = ({"walks_per_node": walks} for walks in count(1))
    tuned = next(each for each in short if ours(**each).accuracy >= target)
    lines.append(shown("Ours", named(tuned), *ours(**tuned).cells()))
    for size, lr in PYG_SETTINGS:
        timing = theirs(target, size, lr)
        name = "Node2Vec" if timing.accuracy >= target else "Node2Vec, stopped short"
        lines.append(shown(name, named({"batch_size": size, "lr": lr}), *timing.cells()))
    return page.table(["", "Settings", *TIMING], lines)


def named(settings):
    return ", ".join(f"`{name}={value}`" for name, value in settings.items()) or "Defaults"


if __name__ == "__main__":
    page.main("gpu.md", [defaults, race, real, speed, ranks, shares, threads], __doc__)
