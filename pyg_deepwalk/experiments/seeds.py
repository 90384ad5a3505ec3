"""Training for an evaluation: once or with several seeds, and timed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import FeatureSource, GraphSource
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import EMBEDDING, Config
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.links.evaluate import check_features
from pyg_deepwalk.evaluation.links.splits import EdgeSplit
from pyg_deepwalk.experiments.options import Seeds
from pyg_deepwalk.experiments.runner import count_workers, train_all
from pyg_deepwalk.links.sources import load_training_source
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.source import Source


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
    options |= {"seeds": seeds, "seed": seed}
    how, config, read = split_options(options, Seeds, Config, ReadOptions)
    return train_seeds(load_training_source(source, read), config, how, progress)


def train_seeds(source: Source, config: Config, how: Seeds, show: bool = True) -> Trainings:
    """Does the work of :func:`embed_seeds`. Each result has the tables that link scores need."""
    workers = count_workers(source.graph, config, how)
    trained = train_all([(source, config)], how.seeds, workers, Embedder.with_tables, show)
    return Trainings([vectors for vectors, _ in trained], [seconds for _, seconds in trained])


def trainer(
    source: Source, truth: Labels | EdgeSplit | None, config: Config, how: Seeds
) -> Callable[[Graph], Trainings]:
    """Returns the training as a function of the graph.

    Args:
        source: The whole graph.
        truth: What the vectors will be scored on, which their features must not give away.
        config: How to train.
        how: How often to train.
    """
    source = for_scoring(source, truth, *config.inputs)
    return lambda graph: train_seeds(source.with_graph(graph), config, how)


def for_scoring(
    source: Source,
    truth: Labels | EdgeSplit | None,
    features: FeatureSource | None = None,
    init: object = None,
) -> Source:
    """Returns the source to train on. ``features`` and ``init`` must not give ``truth`` away."""
    if not isinstance(truth, EdgeSplit):
        return replace(source, target=truth)
    check_features(features, truth, init)
    return source.with_graph(truth.train)
