"""Training for an evaluation: once or with several seeds, and timed."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

from pyg_deepwalk.backends.devices import check_device
from pyg_deepwalk.core.errors import check_int
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.options import takes_options
from pyg_deepwalk.core.types import GraphSource
from pyg_deepwalk.embedder.functions import embed
from pyg_deepwalk.embedder.options import EMBEDDING, Seeds
from pyg_deepwalk.embedder.workers import count_workers, devices_of, train_all
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.links.evaluate import check_features
from pyg_deepwalk.evaluation.links.splits import EdgeSplit
from pyg_deepwalk.nn.settings import MAX_SEED
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.source import Source, load_source


@takes_options(Seeds, *EMBEDDING)
def embed_seeds(
    source: GraphSource, seeds: int, *, seed: int = 0, progress: bool = False, **options: Any
) -> Trainings:
    """Trains DeepWalk several times, side by side, for a mean and a standard deviation.

    Args:
        source: A graph, as for :func:`~pyg_deepwalk.embed`.
        seeds: The number of trainings.
        seed: The seed of the first training. The others have ``seed + 1`` and so on.
        progress: Whether to show progress during a long run.
        **options: ``workers``, and those of ``embed``.

    Returns:
        The vectors and the time of each training. ``evaluate``, ``compare`` and ``evaluate_links``
        take them in place of one set of vectors.

    Example:
        >>> import networkx as nx
        >>> from pyg_deepwalk import embed_seeds
        >>> trainings = embed_seeds(nx.karate_club_graph(), 3, embedding_dim=16)
        >>> [each.metadata["settings"]["seed"] for each in trainings.vectors]
        [0, 1, 2]
    """
    how, reading = (
        Seeds(seeds=seeds, workers=options.pop("workers", None)),
        take(options, ReadOptions),
    )
    data, options = load_source(source, reading), options | {"seed": seed}
    workers = count_workers(data.graph, options, how)
    return train_seeds(data, [options], seeds, workers, progress)[0]


def trainer(
    source: Source, truth: Labels | EdgeSplit | None, options: dict[str, Any]
) -> Callable[[Graph], Embeddings | Trainings]:
    """Returns the training as a function of the graph, with its kernels loaded for timing.

    Args:
        source: The whole graph.
        truth: What the vectors will be scored on, which their features must not give away.
        options: Those of ``embed`` and ``Seeds``.
    """
    how = take(options := dict(options), Seeds)
    source = for_scoring(source, truth, options.get("features"), options.get("init"))
    workers = count_workers(source.graph, options, how)
    _load_kernels(source.graph, options)

    def train(graph: Graph) -> Embeddings | Trainings:
        (trainings,) = train_seeds(source.with_graph(graph), [options], how.seeds, workers)
        return scored(trainings)

    return train


def train_seeds(
    source: Source, cells: Sequence[dict[str, Any]], seeds: int, workers: int, show: bool = True
) -> list[Trainings]:
    """Trains each set of ``embed``'s options with ``seeds`` seeds, from its own ``seed`` on."""
    jobs = []
    for options in cells:
        first = check_int("seed", options["seed"], 0, MAX_SEED - seeds + 1)
        jobs += [options | {"seed": seed} for seed in range(first, first + seeds)]
        _load_kernels(source.graph, options)
    vectors, seconds = map(list, zip(*train_all(source, jobs, workers, show), strict=True))
    starts = range(0, len(jobs), seeds)
    return [Trainings(vectors[i : i + seeds], seconds[i : i + seeds]) for i in starts]


def scored(trainings: Trainings) -> Embeddings | Trainings:
    """One training is scored as plain vectors, whose spread is that over the splits."""
    return trainings if trainings.vectors[1:] else trainings.vectors[0]


def take(options: dict[str, Any], kind: Any) -> Any:
    """Removes the options of one dataclass, and returns it."""
    names = [item.name for item in fields(kind) if item.name in options]
    return kind(**{name: options.pop(name) for name in names})


def _load_kernels(graph: Graph, options: dict[str, Any]) -> None:
    pair = Graph.from_edge_index([[0, 1], [1, 0]], None if graph.weight is None else [1.0, 1.0])
    for device in map(check_device, devices_of(options)):
        names = ["p", "q", "walker"]
        if device.type == "cuda":  # The Triton step is compiled for each of these.
            names += ["embedding_dim", "walk_length", "window_size"]
        given = {name: options[name] for name in names if name in options}
        embed(pair, seed=0, device=device, **given)


def for_scoring(
    source: Source, truth: Labels | EdgeSplit | None, features: Any, init: Any = None
) -> Source:
    """Returns the source to train on. ``features`` and ``init`` must not give ``truth`` away."""
    if not isinstance(truth, EdgeSplit):
        return replace(source, target=truth)
    check_features(features, truth, init)
    return source.with_graph(truth.train)
