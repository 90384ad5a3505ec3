"""Communities from vectors, beside Louvain's."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.preprocessing import normalize

from pyg_deepwalk.core.errors import check_int
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource
from pyg_deepwalk.evaluation.adjacency import undirected_view
from pyg_deepwalk.evaluation.baselines.louvain import louvain, modularity_of
from pyg_deepwalk.evaluation.inputs import Trainings, Vectors, as_unseen, metadata_of, origin_notes
from pyg_deepwalk.evaluation.options import ClusterOptions
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.evaluation.rows import Row, wins
from pyg_deepwalk.evaluation.threads import map_threads
from pyg_deepwalk.readers.convert import as_source

MAX_CLUSTERS = 1000
# k-means is fitted on a sample of at most this many nodes, and then assigns all of them.
MAX_FITTED_NODES = 50_000


@takes_options(ClusterOptions)
def cluster(
    vectors: Vectors, graph: GraphSource, labels: LabelSource | None = None, **options: Any
) -> Report:
    """Runs k-means on the vectors' directions and Louvain on the graph, and scores both.

    k-means is fitted on at most 50,000 nodes, and finds up to 1,000 clusters.

    Args:
        vectors: ``Embeddings``, or an array or a tensor with one row for each node.
        graph: Any graph source, as for ``embed``. Weights count and direction does not.
        labels: One class for each node, as for :func:`evaluate`, for NMI and ARI over the labelled
            nodes that have edges. By default, those of a dataset that is given by name.
        **options: Those of ``ClusterOptions``.

    Returns:
        A report with a row for each method. Its ``tables["assignments"]`` holds each node's
        community in the run that has the highest modularity, with -1 for a node that has no edge.
    """
    (how,), data = split_options(options, ClusterOptions), as_source(graph, labels)
    graph, labels, repeats, seed = data.graph, data.labels, how.repeats, how.seed
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
    adjacency, notes = undirected_view(graph)
    notes += origin_notes(Trainings.of(vectors), graph)
    linked = np.diff(adjacency.indptr) > 0
    x = as_unseen(vectors, graph, linked, labels, "The vectors")
    x, adjacency = normalize(x[linked]), adjacency[linked][:, linked]
    y = _classes(labels, linked, notes)
    k = how.num_clusters
    k = len(np.unique(y[y >= 0])) if k is None and y is not None else k
    if k is not None:
        k = check_int("num_clusters", k, 1, min(len(x), MAX_CLUSTERS))
    if not linked.all():
        notes.append(f"{(~linked).sum():,} nodes have no edge and are left out.")

    def run(method: Callable[[int], np.ndarray], seed: int) -> tuple[dict[str, float], np.ndarray]:
        start = perf_counter()
        found = method(seed)
        seconds, scores = perf_counter() - start, {"modularity": modularity_of(adjacency, found)}
        if y is not None:
            scores["nmi"] = normalized_mutual_info_score(y[y >= 0], found[y >= 0])
            scores["ari"] = adjusted_rand_score(y[y >= 0], found[y >= 0])
        return scores | {"clusters": len(np.unique(found)), "seconds": seconds}, found

    def best_of(name: str, method: Callable[[int], np.ndarray]) -> tuple[Row, np.ndarray]:
        """Returns the scores of all runs, and the communities with the best modularity."""
        runs = map_threads(partial(run, method), seeds, f"Running {name}")
        best = max(runs, key=lambda run: run[0]["modularity"])[1]
        return Row.of(name, [scores for scores, _ in runs]), best

    baseline, by_louvain = best_of("louvain", partial(louvain, adjacency))
    k = k or max(int((np.bincount(by_louvain) * MAX_CLUSTERS >= len(x)).sum()), 1)
    row, by_kmeans = best_of("kmeans", partial(_kmeans, x, k))
    found = np.full((graph.num_nodes, 2), -1)
    found[linked] = np.stack([by_kmeans, by_louvain], axis=1)
    ids = pd.Index(graph.ids, object, tupleize_cols=False)
    tables = {"assignments": pd.DataFrame(found, ids, ["kmeans", "louvain"])}
    notes += wins([baseline], [row], ["modularity", *([] if y is None else ["nmi", "ari"])])
    settings = {"num_clusters": k, "repeats": repeats, "seed": seed, "embedding_dim": x.shape[1]}
    return Report("Communities", [row, baseline], settings, notes, tables, metadata_of(vectors))


def _classes(labels: Labels | None, linked: np.ndarray, notes: list[str]) -> np.ndarray | None:
    if labels is None:
        return None
    if labels.kind != "single" or not labels.known[linked].any():
        notes.append("NMI and ARI need linked nodes with one class each, so labels are not used.")
        return None
    if unknown := int((~labels.known[linked]).sum()):
        notes.append(f"NMI and ARI leave out {unknown:,} nodes that have no label.")
    return labels.y[linked]


def _kmeans(x: np.ndarray, k: int, seed: int) -> np.ndarray:
    sample = np.random.default_rng(seed).permutation(len(x))[:MAX_FITTED_NODES]
    return KMeans(k, n_init=3, random_state=seed).fit(x[sample]).predict(x)
