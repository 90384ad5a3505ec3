"""Vectors beside the five baselines of the DeepWalk paper and two controls, on the same splits."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from pyg_deepwalk.core.errors import InputError, check_choice, check_int
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.progress import progress
from pyg_deepwalk.core.types import GraphSource, LabelSource, Matrix
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation import inputs
from pyg_deepwalk.evaluation.baselines.controls import ONE_HOP, adjacency_rows, random_vectors
from pyg_deepwalk.evaluation.baselines.edge_cluster import edge_cluster
from pyg_deepwalk.evaluation.baselines.eigen import modularity, spectral
from pyg_deepwalk.evaluation.baselines.voting import majority, wvrn
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS, Prediction, check_size
from pyg_deepwalk.evaluation.nodes.runs import (
    Predictor,
    record_choices,
    run_splits,
    vector_predictor,
)
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit, Protocol
from pyg_deepwalk.evaluation.nodes.twins import find_twins
from pyg_deepwalk.evaluation.options import COMPARE, CompareOptions
from pyg_deepwalk.evaluation.pairs import undirected_view
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.evaluation.rows import wins

logger = logging.getLogger(__name__)

_EMBEDDERS = {"SpectralClustering": spectral, "Modularity": modularity, "EdgeCluster": edge_cluster}
_VOTERS, _CONTROLS = ("wvRN", "Majority"), ("LINK", "RandomVectors")
BASELINES = (*_EMBEDDERS, *_VOTERS, *_CONTROLS)
DEFAULT_DIM = 128

# The eigensolver's time grows with nodes * dimensions**2. This allows 500 on 50,000 nodes.
MAX_EIGEN_WORK = 50_000 * 500**2
# The paper's multi-label protocol neither scales nor chooses C, and its penalty flattens short
# eigenvectors to the majority class. Rows of this length at C = 1 are rows of length 1 at C = 10.
ROW_LENGTH = math.sqrt(10)

Vectors: TypeAlias = Embeddings | Matrix | Trainings


@dataclass(frozen=True)
class PerSplit:
    """Vectors that are chosen with labels, and so must be chosen anew for each split.

    Attributes:
        choose: Takes a split, and returns the vectors and a description of what was chosen. It
            must not read the labels of the split's test nodes.
    """

    choose: Callable[[NodeSplit], tuple[Trainings, str]]


@takes_options(*COMPARE)
def compare(
    graph: GraphSource,
    labels: LabelSource | None = None,
    vectors: Mapping[str, Vectors | Callable | PerSplit] | Vectors | None = None,
    *,
    seconds: Mapping[str, float] | None = None,
    **options: Any,
) -> Report:
    """Scores sets of vectors and the baselines on the splits that :func:`evaluate` would use.

    Args:
        graph: Any graph source, as for ``embed``. Baselines use weights and ignore direction.
        labels: A file, a table or a mapping of ids and labels, as for ``read_labels``. Or in the
            order of the nodes: ``Labels``, a ``Data``, or a ``y`` that holds a class, a 0/1 row or
            a float for each node. By default, those of the graph.
        vectors: A ``dict`` from a row's name to its vectors, or one set of vectors. In place of
            a set, a function from the graph to vectors is run and timed once all else is checked.
            For ``Trainings``, the mean and the standard deviation are over its sets of vectors.
            ``searched(graph)`` stands for the vectors of the built-in search.
        seconds: How long each named set took to make, for the table.
        **options: Those of ``COMPARE``.

    Returns:
        A report with a row for each set of vectors and each baseline.

    Example:
        >>> import networkx as nx
        >>> from pyg_deepwalk import embed
        >>> graph = nx.karate_club_graph()
        >>> clubs = nx.get_node_attributes(graph, "club")
        >>> report = compare(graph, clubs, embed(graph, seed=0), baselines=["Majority"])
        >>> [row.name for row in report.rows]
        ['DeepWalk', 'Majority']
    """
    how, protocol = split_options(options, CompareOptions, Protocol)
    graph, labels = inputs.labelled_source(graph, labels)
    baselines = inputs.check_choices("baselines", how.baselines, BASELINES)
    classifier = check_choice("classifier", how.classifier, CLASSIFIERS)
    splits = protocol.splits(labels)
    check_size(classifier, splits, labels)
    named = _named(vectors, baselines, seconds or {})
    if how.baseline_dim is not None:  # Refuses it before any training.
        _dimensions(how.baseline_dim, graph.num_nodes, baselines)
    adjacency, notes = undirected_view(graph)
    link = adjacency_rows(adjacency, labels) if "LINK" in baselines else None
    times = {name: [float(value)] for name, value in (seconds or {}).items()}
    predictors: dict[str, Any] = dict.fromkeys(named)
    searches = {name: named.pop(name) for name in list(named) if isinstance(named[name], PerSplit)}
    widths = []

    def predictors_of(name: str, trainings: Trainings) -> list[Predictor]:
        sets = [inputs.as_vectors(each, graph, labels.known) for each in trainings.vectors]
        for each, x in zip(trainings.vectors, sets, strict=True):
            inputs.check_unseen(each, x, labels, graph, f"The vectors of {name}")
            widths.append(x.shape[1])
        return [vector_predictor(classifier, x, labels) for x in sets]

    # Given vectors go first, so that a fault in them shows before any training.
    for name in sorted(named, key=lambda name: inputs.is_method(named[name])):
        if inputs.is_method(named[name]):
            logger.info("Embedding with %s", name)
            start = perf_counter()
            named[name] = Trainings.of(named[name](graph))
            times[name] = [(perf_counter() - start) / len(named[name].vectors)]
        named[name] = Trainings.of(named[name])
        if len(named[name].seconds):
            times[name] = [float(value) for value in named[name].seconds]
        predictors[name] = predictors_of(name, named[name])
    every = [split for group in splits.values() for split in group]
    for name, search in searches.items():
        start, found = perf_counter(), [search.choose(split) for split in every]
        times[name] = [(perf_counter() - start) / len(every)]
        by_training = zip(*(predictors_of(name, each) for each, _ in found), strict=True)
        predictors[name] = [partial(_on_own_split, every, each) for each in by_training]
        choices = Counter(choice for _, choice in found).most_common()
        listed = "; ".join(f"{choice} ({count(number, 'split')})" for choice, number in choices)
        notes.append(f"{name} was chosen for each split, without its test nodes: {listed}.")
    ours = len(predictors)

    dim = max(widths, default=DEFAULT_DIM) if how.baseline_dim is None else how.baseline_dim
    dims = _dimensions(dim, graph.num_nodes, baselines)
    metadata = {"vectors": {name: each.metadata for name, each in named.items()}}
    for name in baselines:
        if name in _VOTERS:
            predictors[name] = [partial(_vote, adjacency if name == "wvRN" else None, labels)]
            continue
        x: Any = link
        if name in dims:
            logger.info("Embedding with %s in %d dimensions", name, dims[name])
            start = perf_counter()
            with progress(name):
                if name in _EMBEDDERS:
                    x = _EMBEDDERS[name](adjacency, dims[name], protocol.seed)
                else:
                    x = _random(graph, dims[name], protocol.seed, metadata["vectors"], notes)
            times[name] = [perf_counter() - start]
        x = normalize(x) * ROW_LENGTH if labels.kind == "multi" else x
        predictors[name] = [vector_predictor(classifier if name in dims else "logistic", x, labels)]

    rows, chosen = [], dict[str, list[str]]()
    twins, twin_notes = find_twins(graph, labels)
    metrics = ["r2"] if labels.kind == "numeric" else ["micro_f1", "macro_f1"]
    for share, group in splits.items():
        logger.info("Scoring%s", f" with {share:.0%} labelled" if share else "")
        new = []
        for name, each in predictors.items():
            row, outcomes = run_splits(name, each, labels, group, share, twins)
            row.runs.update({"embed_seconds": times[name]} if name in times else {})
            new.append(row)
            record_choices(chosen, name, outcomes)
        # A control that wins is named even if another baseline is better still.
        for names in [(*_EMBEDDERS, *_VOTERS), *zip(_CONTROLS)] * bool(ours):
            notes += wins([row for row in new[ours:] if row.name in names], new[:ours], metrics)
        rows += new
    settings: dict[str, Any] = {
        "classifier": classifier,
        "baselines": baselines,
        "baseline_dim": dims,
    }
    for name, about in metadata["vectors"].items():
        notes += [f"{name} is {about['method']}."] if about.get("method", name) != name else []
        notes += named[name].notes(name)
        notes += inputs.origin_notes(named[name], graph, f"The vectors of {name}")
    settings |= {"chosen": chosen or None, **protocol.settings(labels)}
    notes = protocol.notes(labels) + twin_notes + notes
    return Report("Comparison", rows, settings, notes, metadata=metadata)


def _on_own_split(
    splits: list[NodeSplit], predictors: Sequence[Predictor], split: NodeSplit
) -> Prediction:
    return next(p for own, p in zip(splits, predictors, strict=True) if own is split)(split)


def _random(
    graph: Graph, dim: int, seed: int, metadata: dict[str, Any], notes: list[str]
) -> np.ndarray:
    """Post-processes random vectors like the first smoothed vectors, and adds a note of how."""
    recorded = (about.get("sharpening") for about in metadata.values())
    steps = next((Sharpening(**each) for each in recorded if each and each["smooth"]), ONE_HOP)
    notes.append(f"RandomVectors is random vectors + {' + '.join(steps.steps(False))}.")
    return random_vectors(graph, dim, seed, steps)


def _dimensions(dim: int, num_nodes: int, baselines: list[str]) -> dict[str, int]:
    """Returns the dimensions of each baseline that has any."""
    sized = [name for name in baselines if name in (*_EMBEDDERS, "RandomVectors")]
    dims = {name: check_int("baseline_dim", dim) for name in sized}
    most = math.isqrt(MAX_EIGEN_WORK // num_nodes)
    for name in dims.keys() & {"SpectralClustering", "Modularity"}:
        dims[name] = min(dims[name], max(num_nodes // 4, 1))
        if dims[name] > most:
            raise InputError(
                f"{dims[name]} eigenvectors of {num_nodes:,} nodes would take too long. Set "
                f"baseline_dim to at most {most}, or leave out SpectralClustering and Modularity."
            )
    return dims


def _named(vectors: Any, baselines: list[str], seconds: Mapping[str, float]) -> dict[str, Any]:
    if vectors is not None and not isinstance(vectors, Mapping):
        vectors = {inputs.metadata_of(vectors).get("method", "vectors"): vectors}
    named = dict(vectors or {})
    if not named and not baselines:
        raise InputError("There is nothing to compare. Give vectors or baselines.")
    for name in named:
        if not isinstance(name, str) or name in baselines:
            raise InputError(f"vectors has the name {name!r}. Use text that names no baseline.")
    for name in seconds:
        if name not in named:
            raise InputError(f"seconds names {name!r}, but vectors holds only {list(named)}.")
    return named


def _vote(adjacency: csr_array | None, labels: Labels, split: NodeSplit) -> Prediction:
    """Runs wvRN, or with no adjacency Majority. For numbers, both take means."""
    y = labels.y[split.train]
    known = y[:, None] == np.arange(len(labels.class_names)) if labels.kind == "single" else y
    known = known.reshape(len(y), -1)
    if adjacency is None:
        scores = majority(known, len(split.test))
    else:
        scores = wvrn(adjacency, split.train, known)[split.test]
    if labels.kind == "multi":
        return Prediction(scores)
    return Prediction(scores.argmax(axis=1) if labels.kind == "single" else scores[:, 0])
