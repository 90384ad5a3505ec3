"""Measures our Lanczos, Louvain and MLP beside SciPy, networkx and scikit-learn.

    OMP_NUM_THREADS=1 python benchmarks/libraries.py {lanczos,louvain,mlp} DATASET [SECONDS]

Times are the CPU time of this process. A run is stopped after SECONDS, which is 60 by default.
"""

import signal
import sys
import warnings
from functools import partial
from time import process_time
from unittest.mock import patch

import networkx as nx
import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh, lobpcg
from sklearn.metrics import f1_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from pyg_deepwalk import Embedder
from pyg_deepwalk.evaluation.adjacency import undirected_view
from pyg_deepwalk.evaluation.baselines import eigen
from pyg_deepwalk.evaluation.baselines.lanczos import TOLERANCE, top_eigenvectors
from pyg_deepwalk.evaluation.baselines.louvain import louvain, modularity_of
from pyg_deepwalk.evaluation.nodes.mlp import MLP
from pyg_deepwalk.evaluation.nodes.splits import Protocol
from pyg_deepwalk.readers.source import load_source

# Each comparison returns its methods, a function that scores a result, and a number of seeds.


def compare_lanczos(source, count=500):
    """The eigenvectors that SpectralClustering asks for, to the same tolerance."""
    with patch.object(eigen, "top_eigenvectors") as call:
        call.side_effect = lambda product, size, *_: np.empty((size, 0))
        eigen.spectral(undirected_view(source.graph)[0], count, 0)
    product, size, count, _ = call.call_args.args
    operator = LinearOperator(
        (size, size), lambda x: product(x.reshape(size, 1)), matmat=product, dtype=np.float32
    )
    tolerance = 2 * TOLERANCE  # Without isolated nodes, the operator's norm is 2.

    def start(seed, *shape):
        return np.random.default_rng(seed).standard_normal(shape, np.float32)

    def score(vectors):
        image = product(vectors)
        values = (vectors * image).sum(axis=0, dtype=float)
        residual = np.linalg.norm(image - vectors * values, axis=0).max()
        return {"largest residual": residual, "sum of eigenvalues": values.sum()}

    methods = {
        "pyg-deepwalk": partial(top_eigenvectors, product, size, count),
        "eigsh": lambda s: eigsh(operator, count, which="LA", v0=start(s, size), tol=tolerance)[1],
        "lobpcg": lambda s: lobpcg(operator, start(s, size, count), tol=tolerance, maxiter=500)[1],
    }
    return methods, score, 1


def compare_louvain(source):
    """networkx is not charged for building its graph, nor Numba for loading its kernel."""
    adjacency = undirected_view(source.graph)[0]
    graph = nx.from_scipy_sparse_array(adjacency)
    louvain(adjacency, 0)

    def by_networkx(seed):
        community = np.empty(len(graph), int)
        for number, nodes in enumerate(nx.community.louvain_communities(graph, seed=seed)):
            community[list(nodes)] = number
        return community

    methods = {"pyg-deepwalk": partial(louvain, adjacency), "networkx": by_networkx}
    return methods, lambda found: {"modularity": modularity_of(adjacency, found)}, 3


def compare_mlp(source):
    """Default vectors, scored on the validation splits of ``evaluate``."""
    x, y = Embedder.of(source.graph, seed=0).fit().embeddings().vectors, source.labels.y
    splits = Protocol("validation", repeats=10 if len(y) < 5000 else 3).splits(source.labels)[None]

    def run(make, seed):
        train, validation, *_ = splits[seed]
        scaler = StandardScaler().fit(x[train])
        model = make(seed).fit(scaler.transform(x[train]), y[train])
        return model, scaler.transform(x[validation]), y[validation]

    def score(result):
        model, rows, truth = result
        guess = model.predict(rows)
        if y.ndim == 2:  # As in the paper, a node gets as many classes as it has.
            rank = np.argsort(np.argsort(-model.predict_proba(rows)))
            guess = rank < truth.sum(axis=1, keepdims=True)
        return {f"{k} F1": f1_score(truth, guess, average=k) for k in ("micro", "macro")}

    def library(**options):
        same = {"hidden_layer_sizes": (256,), "alpha": 0.1, "learning_rate_init": 3e-3}
        return partial(run, lambda seed: MLPClassifier(random_state=seed, **same, **options))

    methods = {
        "pyg-deepwalk": partial(run, MLP),
        "MLPClassifier, early_stopping": library(early_stopping=True),
        "MLPClassifier": library(),
    }
    return methods, score, len(splits)


def stop(*_):
    raise TimeoutError


def main(job, dataset, limit=60):
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, stop)
    methods, score, seeds = globals()[f"compare_{job}"](load_source(dataset))
    for name, method in methods.items():
        runs = []
        try:
            for seed in range(seeds):
                signal.setitimer(signal.ITIMER_PROF, float(limit))
                start = process_time()
                result = method(seed)
                seconds = process_time() - start
                signal.setitimer(signal.ITIMER_PROF, 0)
                runs.append({"seconds": seconds, **score(result)})
        except TimeoutError:
            print(f"{name}: stopped after {limit} seconds", flush=True)
            continue
        columns = {key: [run[key] for run in runs] for key in runs[0]}
        means = (f"{key} {np.mean(v):.5g} ± {np.std(v):.2g}" for key, v in columns.items())
        print(f"{name}: {', '.join(means)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
