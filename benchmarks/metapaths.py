"""Paper classes on ACM: plain walks, metapaths, and PyG's MetaPath2Vec, in CPU seconds.

    python benchmarks/metapaths.py FOLDER choose    # Every setting, on validation papers.
    python benchmarks/metapaths.py FOLDER test --setting NAME
    python benchmarks/metapaths.py FOLDER pyg --metapath p-a-p-s-p --seconds 200

FOLDER holds OpenHINE's edge.txt and label.txt. A fixed fifth of the papers is kept for the test.
"""

import argparse
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import normalize

from pyg_deepwalk import embed
from pyg_deepwalk.readers import ReadOptions
from pyg_deepwalk.readers.source import Source, load_source

PATHS = ("p-a-p", "p-a-p-s-p", "p-a-p,p-s-p", "p-a-p,p-a-p-s-p", "p-a-p-a-p-a-p-s-p")
SETTINGS: dict[str, dict[str, Any]] = {"no types": {}}
SETTINGS |= {path: {"metapath": path} for path in PATHS}
SETTINGS |= {f"{path} typed": {"metapath": path, "typed_negatives": True} for path in PATHS}
VARIANTS: dict[str, dict[str, Any]] = {
    "window": {"window_size": 10},
    "small": {"embedding_dim": 32},
    "large": {"embedding_dim": 256},
    "large enhanced": {"embedding_dim": 256, "recipe": "enhanced"},
    "enhanced": {"recipe": "enhanced"},
}
SETTINGS |= {
    f"{name} {variant}": SETTINGS[name] | options
    for name in ("no types", f"{PATHS[-1]} typed")
    for variant, options in VARIANTS.items()
}


def micro_f1(x: np.ndarray, y: np.ndarray, part: str) -> float:
    """Validation is five-fold within four fifths of the papers. The test trains on all of those."""
    x, order = normalize(x), np.random.default_rng(0).permutation(len(y))
    test, rest = np.split(order, [len(y) // 5])
    model = LogisticRegression(C=10, max_iter=1000)
    if part == "validation":
        return 100 * float(cross_val_score(model, x[rest], y[rest], cv=5).mean())
    return 100 * float(model.fit(x[rest], y[rest]).score(x[test], y[test]))


def ours(data: Source, options: dict[str, Any], seed: int) -> tuple[np.ndarray, float]:
    start = time.process_time()
    vectors = embed(data, seed=seed, **options).vectors
    return vectors[[node.startswith("p:") for node in data.graph.ids]], time.process_time() - start


def pyg(data: Source, metapath: str, seconds: float) -> Iterator[tuple[np.ndarray, float]]:
    """Yields the papers' vectors now and then, with the settings of PyG's own example."""
    from torch_geometric.nn import MetaPath2Vec

    graph = data.graph
    types = np.array([node[0] for node in graph.ids])
    index = np.arange(graph.num_nodes) - np.searchsorted(types, types)
    path, edges = [(a, "to", b) for a, b in pairwise(metapath.split("-"))], {}
    for step in path:
        fits = (types[graph.row] == step[0]) & (types[graph.col] == step[2])
        edges[step] = torch.from_numpy(np.stack([index[graph.row[fits]], index[graph.col[fits]]]))
    torch.manual_seed(0)
    model = MetaPath2Vec(edges, 128, path, 50, 7, 5, 5, sparse=True)
    optimizer = torch.optim.SparseAdam(list(model.parameters()), lr=0.01)
    spent, shown = 0.0, 0.0
    while spent < seconds:
        start = time.process_time()
        for positive, negative in model.loader(batch_size=128, shuffle=True):
            optimizer.zero_grad()
            model.loss(positive, negative).backward()
            optimizer.step()
            spent += time.process_time() - start
            if spent >= min(shown + seconds / 6, seconds):
                shown = spent
                yield model("p").detach().numpy(), spent
                if spent >= seconds:
                    return
            start = time.process_time()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("task", choices=["choose", "test", "pyg"])
    parser.add_argument("--setting", nargs="+", default=list(SETTINGS), choices=list(SETTINGS))
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--metapath", default="p-a-p-s-p")
    parser.add_argument("--seconds", type=float, default=200)
    args = parser.parse_args()
    data = load_source(
        args.folder / "edge.txt", ReadOptions(weight=None), args.folder / "label.txt"
    )
    assert data.labels is not None
    y, part = data.labels.y[data.labels.known], "validation" if args.task == "choose" else "test"
    if args.task == "pyg":
        for x, seconds in pyg(data, args.metapath, args.seconds):
            print(f"MetaPath2Vec: {micro_f1(x, y, part):.1f} in {seconds:.0f} s", flush=True)
        return
    ours(data, {"metapath": "p-a-p", "walks_per_node": 1}, 0)  # Loads the kernels.
    for name in args.setting:
        runs = [ours(data, SETTINGS[name], seed) for seed in range(args.seeds)]
        scores, seconds = [micro_f1(x, y, part) for x, _ in runs], np.mean([s for _, s in runs])
        print(
            f"{name}: {np.mean(scores):.1f} ± {np.std(scores):.1f} in {seconds:.1f} s", flush=True
        )


if __name__ == "__main__":
    main()
