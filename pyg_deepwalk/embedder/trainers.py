"""Training as a function of the graph, for the evaluations that run and time it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pyg_deepwalk.backends.devices import check_device
from pyg_deepwalk.core.errors import check_int
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.embedder.functions import embed
from pyg_deepwalk.embedder.state import Embedder
from pyg_deepwalk.embeddings.features import own_features
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation.links.evaluate import check_features
from pyg_deepwalk.evaluation.links.splits import EdgeSplit
from pyg_deepwalk.readers.source import paths_among


def for_bare_graph(
    options: dict[str, Any],
    source: Any,
    encoding: str,
    root: str = "datasets",
    *,
    truth: Labels | EdgeSplit | None,
) -> dict[str, Any]:
    """Returns options that mean for a loaded ``Graph`` what they meant for its ``source``.

    ``truth`` is what the vectors will be scored on, which their features must not give away.
    """
    features = options.get("features")
    if features is None or features is False:
        return options
    if isinstance(truth, EdgeSplit):
        check_features(features, truth)
    else:
        options = options | {"target": truth}
    if features is True:
        return options | {"features": own_features(source, root)}
    return options | {"encoding": encoding} if paths_among(features) else options


def check_training(graph: Graph, options: dict[str, Any]) -> dict[str, Any]:
    """Refuses what ``embed`` would, without training. Returns the settings that would hold."""
    options = dict(options)
    check_int("epochs", options.pop("epochs", 1))
    check_device(options.pop("device", "cpu"))
    return Embedder.of(graph, **options).metadata()


def trainer(graph: Graph, options: dict[str, Any]) -> Callable[[Graph], Embeddings]:
    """Returns ``embed`` with these options, and its kernels loaded so that a timing is fair."""
    walking = {name: options[name] for name in ("p", "q", "walker", "device") if name in options}
    pair = Graph.from_edge_index([[0, 1], [1, 0]], None if graph.weight is None else [1.0, 1.0])
    embed(pair, seed=0, **walking)
    return partial(embed, progress=True, **options)
