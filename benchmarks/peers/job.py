"""What each contestant's process shares. It runs in the contestant's own environment."""

import json
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np

FOLDER = Path(sys.argv[1])
job = SimpleNamespace(**json.loads((FOLDER / "job.json").read_text()))
result = {}


def edges():
    """Each undirected edge, both ways."""
    return np.load(FOLDER / "edges.npy")


@contextmanager
def timed():
    start, cpu = time.perf_counter(), time.process_time()
    yield
    result["cpu_seconds"] = result.get("cpu_seconds", 0) + time.process_time() - cpu
    result["seconds"] = result.get("seconds", 0) + time.perf_counter() - start


def finish(vectors, ids=None):
    """Saves the vectors, whose rows belong to ``ids``, in the order of the graph."""
    ordered = vectors
    if ids is not None:
        ordered = np.zeros((job.num_nodes, vectors.shape[1]), np.float32)
        ordered[np.array(ids, int)] = vectors
    np.save(FOLDER / "vectors.npy", ordered)
    (FOLDER / "result.json").write_text(json.dumps(result))
