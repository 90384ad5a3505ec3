"""Training as a function of the graph, for the evaluations that run and time it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.embedder.functions import embed
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation.links.evaluate import check_features
from pyg_deepwalk.evaluation.links.splits import EdgeSplit
from pyg_deepwalk.readers.source import Source


def trainer(
    source: Source, truth: Labels | EdgeSplit | None, options: dict[str, Any]
) -> Callable[[Graph], Embeddings]:
    """Returns ``embed`` as a function of the training graph, with its kernels loaded for timing.

    Args:
        source: The whole graph.
        truth: What the vectors will be scored on, which their features must not give away.
        options: Those of ``embed``.
    """
    source = for_scoring(source, truth, options.get("features"))
    walking = {name: options[name] for name in ("p", "q", "walker", "device") if name in options}
    weight = None if source.graph.weight is None else [1.0, 1.0]
    embed(Graph.from_edge_index([[0, 1], [1, 0]], weight), seed=0, **walking)
    return lambda graph: embed(source.with_graph(graph), progress=True, **options)


def for_scoring(source: Source, truth: Labels | EdgeSplit | None, features: Any) -> Source:
    """Returns the source to train on, whose ``features`` do not give ``truth`` away."""
    if not isinstance(truth, EdgeSplit):
        return replace(source, target=truth)
    check_features(features, truth)
    return source.with_graph(truth.train)
