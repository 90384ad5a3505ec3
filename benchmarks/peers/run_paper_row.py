"""A row of a paper's table by gensim and scikit-learn, with this package's default settings.

python run_paper_row.py GRAPH.npz SEEDS SCORES.json

It is as quick as such a script gets: no torch, walks by NumPy, and gensim's ``corpus_file``.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

data = dict(np.load(sys.argv[1]))
y, (train, val, test) = data["y"], (data[f"{part}_mask"] for part in ("train", "val", "test"))
edges = data["edge_index"]
adjacency = csr_array((np.ones(edges.shape[1]), tuple(edges)), shape=(len(y), len(y)))
degree, scores = np.diff(adjacency.indptr), []
for seed in range(int(sys.argv[2])):
    rng = np.random.default_rng(seed)
    steps = [np.concatenate([rng.permutation(np.flatnonzero(degree)) for _ in range(10)])]
    for _ in range(39):
        here = steps[-1]
        steps.append(adjacency.indices[adjacency.indptr[here] + rng.integers(degree[here])])
    with tempfile.NamedTemporaryFile() as walks:
        np.savetxt(walks.name, np.transpose(steps), "%d")
        how = {"vector_size": 128, "window": 5, "sg": 1, "negative": 5, "epochs": 1, "workers": 2}
        words = Word2Vec(corpus_file=walks.name, min_count=0, sample=0, seed=seed, **how).wv
    x = np.zeros((len(y), 128))
    x[list(map(int, words.index_to_key))] = normalize(words.vectors)
    fits = [LogisticRegression(C=c).fit(x[train], y[train]) for c in (0.1, 1, 10, 100)]
    scores.append(max(fits, key=lambda fit: fit.score(x[val], y[val])).score(x[test], y[test]))
Path(sys.argv[3]).write_text(json.dumps(scores))
