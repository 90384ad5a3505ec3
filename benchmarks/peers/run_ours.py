"""``embed``: building the model, walking, training and any sharpening, with compiled kernels."""

import numpy as np
import torch
from job import edges, finish, job, timed

from pyg_deepwalk import Embedder, embed
from pyg_deepwalk.core.graph import Graph

options = {name: value for name, value in vars(job).items() if name not in ("num_nodes", "threads")}
untrained = options.pop("untrained", False)
torch.set_num_threads(job.threads)
ring = np.arange(300)
embed(Graph.from_edges(np.r_[ring, np.roll(ring, 1)], np.r_[np.roll(ring, 1), ring]), **options)
pairs = edges()
graph = Graph.from_edge_index(pairs, num_nodes=job.num_nodes)
del pairs
with timed():
    vectors = (
        Embedder.of(graph, **options).vectors() if untrained else embed(graph, **options).vectors
    )
finish(vectors)
