"""GRAPE's Skip-Gram, which makes its own walks."""

import ensmallen
import numpy as np
from job import FOLDER, edges, finish, job, timed

pairs = edges()
np.savetxt(FOLDER / "edges.tsv", pairs[:, pairs[0] < pairs[1]].T, "%d", "\t")
graph = ensmallen.Graph.from_csv(
    edge_path=str(FOLDER / "edges.tsv"),
    directed=False,
    edge_list_header=False,
    sources_column_number=0,
    destinations_column_number=1,
    verbose=False,
)
model = ensmallen.models.SkipGram(
    embedding_size=job.embedding_dim,
    epochs=job.epochs,
    walk_length=job.walk_length,
    iterations=job.walks_per_node,
    window_size=job.window_size,
    number_of_negative_samples=job.num_negative_samples,
    learning_rate=0.025,
    random_state=job.seed + 1,
    verbose=False,
)
with timed():
    vectors = model.fit_transform(graph)[0]
finish(vectors, graph.get_node_names())
