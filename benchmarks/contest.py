"""Runs one contestant in its own process and environment, and scores its vectors."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import chain, islice
from pathlib import Path
from statistics import fmean, median

import numpy as np
import page

from pyg_deepwalk import Embedder
from pyg_deepwalk.evaluation import evaluate
from pyg_deepwalk.io.walks import write_walks

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "pyg-deepwalk", "peers")
PEER_PYTHON = "python=3.13"  # The last for which gensim has a build.
PACKAGES = {
    "gensim": ["gensim==4.4.0", "networkx==3.7", "scikit-learn"],
    "grape": ["ensmallen==0.8.100"],
    "cleora": ["pycleora==3.2.1", "numpy", "scipy"],
    # Node2Vec needs pyg-lib, which is on conda-forge and not on PyPI.
    "node2vec": [
        "python=3.11",
        "pytorch=2.7.*=cpu*",
        "pyg-lib",
        "pytorch_geometric",
        "scikit-learn",
    ],
}
# Our defaults, spelled out for the peers.
WALKS = {
    "embedding_dim": 128,
    "walk_length": 40,
    "walks_per_node": 10,
    "window_size": 5,
    "num_negative_samples": 5,
    "epochs": 1,
}
_SCORES = {}


@dataclass
class Result:
    """The runs of one contestant on one graph."""

    runs: list[dict] = field(default_factory=list)

    @property
    def seconds(self):
        return median(run["seconds"] for run in self.runs)

    @property
    def spread(self):
        seconds = [run["seconds"] for run in self.runs]
        return f"{min(seconds):.2f} to {max(seconds):.2f}" if len(seconds) > 1 else "one run"

    @property
    def megabytes(self):
        return max(run["peak_bytes"] for run in self.runs) / 1e6

    @property
    def scores(self):
        scored = [run["scores"] for run in self.runs if "scores" in run]
        return [fmean(values) for values in zip(*scored, strict=True)]

    @property
    def quality(self):
        return " / ".join(f"{score:.1f}" for score in self.scores)

    def equals(self, peer):
        """Whether no score is more than half a point below the peer's."""
        return all(a >= b - 0.5 for a, b in zip(self.scores, peer.scores, strict=True))


def python_of(name):
    """Returns the interpreter of a peer's environment, which it installs on first use.

    The peers that ``INSTALLED_PEERS`` names run in this environment.
    """
    if name not in PACKAGES or name in os.environ.get("INSTALLED_PEERS", "").split():
        return sys.executable
    home, marker = CACHE / name, CACHE / name / "installed.json"
    if not marker.exists() or json.loads(marker.read_text()) != PACKAGES[name]:
        install = ["micromamba", "create", "-qy", "-p", home, "-c", "conda-forge"]
        if name != "node2vec":
            subprocess.run([*install, PEER_PYTHON, "pip"], check=True)
            install = [home / "bin/pip", "install", "--quiet"]
        subprocess.run([*install, *PACKAGES[name]], check=True)
        marker.write_text(json.dumps(PACKAGES[name]))
    return home / "bin/python"


def measure(command, threads=2, cwd=None, **variables):
    """Runs a process to its end, and returns its wall time and peak memory."""
    # Unset, these let OpenBLAS pick its best kernels for the processor.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    environment |= dict.fromkeys(("OMP_NUM_THREADS", "RAYON_NUM_THREADS"), str(threads))
    with tempfile.NamedTemporaryFile("r") as usage:
        # A child's peak starts from its parent's size, so a small process stands between.
        launch = [sys.executable, "-S", HERE / "peers/watch.py", usage.name, *command]
        done = subprocess.run(launch, env=environment | variables, cwd=cwd, capture_output=True)
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr.decode()}")
        return json.load(usage)


def run(name, data, *, script=None, threads=2, seed=0, score=None, variables=None, **options):
    """Runs one contestant once. ``score(vectors, data)`` gives the run's scores."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, graph = Path(scratch), data.graph
        job = {"num_nodes": graph.num_nodes, "threads": threads, "seed": seed, **options}
        (folder / "job.json").write_text(json.dumps(job))
        np.save(folder / "edges.npy", np.stack([graph.row, graph.col]))
        np.save(folder / "labels.npy", data.labels.y)
        if name == "gensim":
            _write_walks(graph, folder / "walks.txt", job)
        command = [python_of(name), HERE / f"peers/run_{script or name}.py", folder]
        result = measure(command, threads, **variables or {})
        result |= json.loads((folder / "result.json").read_text())
        if score is not None:
            result["scores"] = score(np.load(folder / "vectors.npy"), data)
    print(f"  {name} {options}: {result}", file=sys.stderr, flush=True)
    return result


def f1_scores(vectors, data):
    """Weighted F1 of logistic regression and an MLP; with several labels, micro- and macro-F1."""
    key = blake2b(vectors.tobytes()).digest()
    if key not in _SCORES:
        _SCORES[key] = _f1_scores(vectors, data)
    return _SCORES[key]


def _f1_scores(vectors, data):
    if data.labels.kind == "multi":
        scores = evaluate(vectors, data.labels, classifiers=["logistic"]).scores
        return [100 * scores[f"logistic/{kind}_f1"] for kind in ("micro", "macro")]
    scores = evaluate(vectors, data.labels).scores
    return [100 * scores[f"{name}/weighted_f1"] for name in ("logistic", "mlp")]


def contest(data, entries, rounds=3, peer_rounds=3):
    """Runs ``{label: (name, options)}`` in turn, with a new seed in each round."""
    results = {label: Result() for label in entries}
    for seed in range(page.repeats(rounds)):
        for label, (name, options) in entries.items():
            if name == "ours" or seed < peer_rounds:
                results[label].runs.append(run(name, data, seed=seed, score=f1_scores, **options))
    return results


def _write_walks(graph, path, job):
    settings = {name: job[name] for name in ("walk_length", "walks_per_node", "seed")}
    model = Embedder.of(graph, embedding_dim=1, **settings).model
    walks = chain.from_iterable(map(model.walks, range(job["epochs"])))
    chunks = islice(walks, job.get("sample_chunks"))
    write_walks(path, range(graph.num_nodes), chunks)
