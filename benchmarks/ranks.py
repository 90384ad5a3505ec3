"""Measures several gloo ranks on this machine, for docs/distributed.md."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import page
from contest import HERE, f1_scores, measure

from pyg_deepwalk import DeepWalk
from pyg_deepwalk.datasets import load_dataset


def train(name, ranks, accelerator="cpu", backend=None, **settings):
    """Returns rank 0's measurements and the vectors."""
    with tempfile.TemporaryDirectory() as scratch:
        job = {"name": name, "ranks": ranks, "settings": settings, "folder": scratch}
        job |= {"accelerator": accelerator, "backend": backend}
        measure([sys.executable, HERE / "peers/run_ranks.py", json.dumps(job)], threads=1)
        return json.loads(Path(scratch, "result.json").read_text()), np.load(f"{scratch}/z.npy")


def quality():
    lines = []
    for name in ("facebook", "blogcatalog"):
        data = load_dataset(name)
        alone = DeepWalk(data.graph, seed=0).fit()().detach().numpy()
        for ranks in (1, 2, 3, 4):
            z = train(name, ranks)[1]
            scores = " / ".join(f"{score:.2f}" for score in f1_scores(z, data))
            lines.append([name, ranks, scores, f"{np.abs(z - alone).max():.1e}"])
    return page.table(["Graph", "Ranks", "F1", "Largest difference from `fit()`"], lines)


def costs():
    lines, alone = [], {}
    for size, counts in ((128, (1, 2, 3, 4)), (1024, (1, 2))):
        for ranks in counts:
            own = train("large", ranks, walks_per_node=1, batch_size=size)[0]
            one = alone.setdefault(size, own)
            speed = f"{one['seconds'] / own['seconds']:.2f}" if ranks < 3 else ""
            memory = (
                f"{own[key] / one[key] * ranks:.2f}" for key in ("table_bytes", "grown_bytes")
            )
            traffic = (f"{own[key] / own['tokens']:.1f}" for key in ("reduced_bytes", "sent_bytes"))
            lines.append([size, ranks, speed, *memory, *traffic])
    head = ["`batch_size`", "Ranks (R)", "Speed against 1 rank", "Tables, in 1/R"]
    return page.table(
        [*head, "Process growth, in 1/R", "Bytes reduced a token", "Bytes sent a token"], lines
    )


if __name__ == "__main__":
    page.main("distributed.md", [quality, costs], __doc__)
