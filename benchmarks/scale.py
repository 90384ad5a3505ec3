"""Measures large graphs, growth and what limits many threads, for docs/performance.md."""

import sys
import time
from itertools import product
from statistics import fmean, median
from unittest import mock

import numpy as np
import page
import torch
from contest import WALKS, run
from race import RACED, WIKIPEDIA
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

from pyg_deepwalk import DeepWalk
from pyg_deepwalk.backends.cpu import threads as pool
from pyg_deepwalk.backends.cpu.jit import kernel
from pyg_deepwalk.backends.cpu.threads import await_phase, claim, finish
from pyg_deepwalk.datasets import load_dataset, planted_partition
from pyg_deepwalk.evaluation import evaluate

MANY = 32


def nmi(vectors, data):
    """Of k-means on a sample of 100,000 nodes."""
    rows = np.random.default_rng(0).choice(len(vectors), 100_000, replace=False)
    found = KMeans(len(data.labels.class_names), n_init=3, random_state=0)
    clusters = found.fit_predict(normalize(vectors[rows]))
    return normalized_mutual_info_score(data.labels.y[rows], clusters)


def large():
    small, big = (planted_partition(nodes, 10 * nodes) for nodes in (200_000, 2_000_000))
    lines = []
    for data, walks in ((small, 10), (small, 30), (big, 10)):
        graph, options = data.graph, WALKS | {"walks_per_node": walks}
        own = run("ours", data, score=nmi, **options)
        held = 8 * graph.num_nodes * 128 + graph.rowptr.nbytes + graph.col.nbytes
        rate = graph.num_nodes * walks * 40 / own["seconds"]
        cells = [
            f"{graph.num_nodes:,}",
            f"{graph.num_edges // 2:,}",
            walks,
            f"{own['seconds']:.1f}",
        ]
        cells += [f"{rate / 1e6:.2f}", f"{own['peak_bytes'] / 1e6:,.0f}"]
        lines.append([*cells, f"{own['peak_bytes'] / held:.2f}", f"{own['scores']:.3f}"])
    peer = run("gensim", big, sample_chunks=2, **WALKS)
    peer_rate = peer["tokens"] / peer["seconds"]
    head = ["Nodes", "Edges", "Walks a node", "Seconds", "M tokens/s", "Peak MB"]
    return (
        page.table([*head, "Peak / (tables + graph)", "NMI"], lines)
        + f"\n\nOn the first {peer['tokens'] / 1e6:.1f} M tokens of the largest graph's walks, "
        f"gensim has {peer_rate / 1e6:.3f} M tokens/s. Ours is {rate / peer_rate:.1f} times that."
    )


def bfloat16():
    def f1(data, **settings):
        z = DeepWalk(data.graph, **settings).fit()().detach().float().numpy()
        scores = evaluate(z, data.labels, classifiers=["logistic"]).scores
        return 100 * scores[f"logistic/{'micro' if data.labels.kind == 'multi' else 'weighted'}_f1"]

    lines, seeds = [], range(page.repeats(3))
    for name, walks in product((*RACED, *WIKIPEDIA), (10, 80)):
        data = load_dataset(name)
        full, half = (
            fmean(f1(data, walks_per_node=walks, dtype=dtype, seed=seed) for seed in seeds)
            for dtype in ("float32", "bfloat16")
        )
        lines.append([name, walks, f"{full:.2f}", f"{half:.2f}", f"{half - full:+.2f}"])
        print(*lines[-1], file=sys.stderr, flush=True)
    return page.table(["Graph", "Walks a node", "float32", "bfloat16", "Difference"], lines)


@kernel
def empty_phases(board, thread, phases):
    parts = len(board) - 1
    for phase in range(phases):
        await_phase(board, phase)
        for turn in range(parts):
            if claim(board, phase, (thread + turn) % parts):
                finish(board)


def barrier_seconds(parts, phases=100_000):
    board, start = pool.new_board(parts), time.perf_counter()
    pool.in_threads(lambda i: empty_phases(board, i * parts // 2, phases), 2)
    return (time.perf_counter() - start) / phases


def serial_share(graph):
    """Times a one-thread run, and the part of it that threads would share out."""
    shared, calls, original = [0.0], [0], pool.in_threads

    def timed(task, threads):
        start = time.perf_counter()
        original(task, threads)
        shared[0] += time.perf_counter() - start
        calls[0] += 1

    torch.set_num_threads(1)
    with (
        mock.patch("pyg_deepwalk.backends.cpu.threads.in_threads", timed),
        mock.patch("pyg_deepwalk.skipgram.cpu.step.in_threads", timed),
    ):
        start = time.perf_counter()
        model = DeepWalk(graph, seed=0).fit()
        total = time.perf_counter() - start
    phases = 2 * len(model.corpus()) / model.settings.batch_size
    return total, total - shared[0], calls[0], phases


def threads():
    DeepWalk(load_dataset("copurchase").graph).fit()
    barrier_seconds(2, 1)
    two, many = (median(barrier_seconds(parts) for _ in range(5)) for parts in (2, MANY))
    wake = []
    for _ in range(200):
        start = time.perf_counter()
        pool.in_threads(lambda i: None, MANY)
        wake.append(time.perf_counter() - start)
    lines = []
    graphs = {
        "facebook": load_dataset("facebook"),
        "200,000 nodes": planted_partition(200_000, 2_000_000),
    }
    for name, data in graphs.items():
        total, serial, calls, phases = serial_share(data.graph)
        costs = serial, calls * median(wake), phases * many
        bound = total / ((total - serial) / MANY + sum(costs))
        shares = [f"{100 * cost / total:.2f}%" for cost in costs]
        lines.append([name, f"{total:.2f}", *shares, f"{bound:.0f}"])
    head = ["Graph", "Seconds on 1 thread", "Serial", f"Waking {MANY} threads", "Barriers"]
    return (
        page.table([*head, f"Bound on the speed-up of {MANY} threads"], lines)
        + f"\n\nA barrier takes {two * 1e6:.2f} µs for two threads, and {many * 1e6:.2f} µs when "
        f"they share out {MANY} parts. Waking {MANY} threads takes {median(wake) * 1e3:.2f} ms."
    )


if __name__ == "__main__":
    page.main("performance.md", [large, bfloat16, threads], __doc__)
