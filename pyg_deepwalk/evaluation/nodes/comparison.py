"""Vectors beside the five baselines of the DeepWalk paper and two controls, on the same splits."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from pyg_deepwalk.core.errors import InputError, check_choice, check_int
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.progress import progress
from pyg_deepwalk.core.types import GraphSource, LabelSource
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.evaluation import inputs
from pyg_deepwalk.evaluation.adjacency import undirected_view
from pyg_deepwalk.evaluation.baselines.controls import ONE_HOP, adjacency_rows, random_vectors
from pyg_deepwalk.evaluation.baselines.edge_cluster import edge_cluster
from pyg_deepwalk.evaluation.baselines.eigen import modularity, spectral
from pyg_deepwalk.evaluation.baselines.voting import majority, wvrn
from pyg_deepwalk.evaluation.inputs import Trainings, Vectors
from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS, Prediction
from pyg_deepwalk.evaluation.nodes.runs import MAIN_METRIC, Predictor, Scoring
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit, Protocol
from pyg_deepwalk.evaluation.options import COMPARE, CompareOptions
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.evaluation.rows import Row, wins

logger = logging.getLogger(__name__)

_EMBEDDERS = {"SpectralClustering": spectral, "Modularity": modularity, "EdgeCluster": edge_cluster}
_VOTERS, _CONTROLS = ("wvRN", "Majority"), ("LINK", "RandomVectors")
_WITH_VECTORS = (*_EMBEDDERS, "RandomVectors")
BASELINES = (*_EMBEDDERS, *_VOTERS, *_CONTROLS)
DEFAULT_DIM = 128

# The eigensolver's time grows with nodes * dimensions**2. This allows 500 on 50,000 nodes.
MAX_EIGEN_WORK = 50_000 * 500**2
# The paper's multi-label protocol neither scales nor chooses C, and its penalty flattens short
# eigenvectors to the majority class. Rows of this length at C = 1 are rows of length 1 at C = 10.
ROW_LENGTH = math.sqrt(10)


@dataclass(frozen=True)
class PerSplit:
    """Vectors that are chosen with labels, and so must be chosen anew for each split.

    Attributes:
        choose: Takes a split, and returns the vectors and a description of what was chosen. It
            must not read the labels of the split's test nodes.
    """

    choose: Callable[[NodeSplit], tuple[Trainings, str]]


#: What stands for one row: vectors, or a way to make them.
type Entry = Vectors | Trainings | PerSplit | Callable[[Graph], Vectors | Trainings]


class _Method(NamedTuple):
    """A row before it is scored. The baselines that use no vectors have only a predictor."""

    predictors: list[Predictor]
    seconds: Sequence[float] = ()
    dim: int = 0
    trainings: Trainings | None = None


@takes_options(*COMPARE)
def compare(
    graph: GraphSource,
    labels: LabelSource | None = None,
    vectors: Mapping[str, Entry] | Entry | None = None,
    *,
    seconds: Mapping[str, float] | None = None,
    **options: Any,
) -> Report:
    """Scores sets of vectors and the baselines on the splits that :func:`evaluate` would use.

    ``RandomVectors`` has the post-processing of the first smoothed vectors in the table, or else
    one hop and whitening. The cost of eigenvectors grows with nodes times dimensions squared, and
    is limited to that of 500 dimensions on 50,000 nodes. For multi-label data, the baselines' rows
    are scaled to length √10, because C = 1 would flatten shorter ones.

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
    baselines = inputs.check_choices("baselines", how.baselines, BASELINES)
    classifier = check_choice("classifier", how.classifier, CLASSIFIERS)
    scoring = Scoring(graph, labels, protocol, [classifier])
    graph, labels = scoring.graph, scoring.labels
    named, seconds = _named(vectors, baselines), seconds or {}
    if unknown := [name for name in seconds if name not in named]:
        raise InputError(f"seconds names {unknown[0]!r}, but vectors holds only {list(named)}.")
    if how.baseline_dim is not None:  # Refuses it before any training.
        _dimensions(how.baseline_dim, graph.num_nodes, baselines)
    (adjacency, directed), notes = undirected_view(graph), scoring.notes
    notes += directed
    link = adjacency_rows(adjacency, labels) if "LINK" in baselines else None

    methods = dict.fromkeys(named, _Method([]))
    # Given vectors go first, so that a fault in them shows before any training.
    for name in sorted(named, key=lambda n: isinstance(named[n], PerSplit) or callable(named[n])):
        if isinstance(entry := named[name], PerSplit):
            methods[name] = _searched(name, entry, classifier, scoring)
        else:
            methods[name] = _embedded(name, entry, classifier, scoring, seconds)
    given = {name: each.trainings for name, each in methods.items() if each.trainings}
    widest = max((each.dim for each in methods.values()), default=DEFAULT_DIM)
    dims = _dimensions(how.baseline_dim or widest, graph.num_nodes, baselines)
    recorded = (trainings.metadata.get("sharpening") for trainings in given.values())
    steps = next((Sharpening(**each) for each in recorded if each and each["smooth"]), ONE_HOP)

    for name in baselines:
        if name in _VOTERS:
            methods[name] = _Method([partial(_vote, adjacency if name == "wvRN" else None, labels)])
            continue
        x, start = link, perf_counter()
        if name in dims:
            logger.info("Embedding with %s in %d dimensions", name, dims[name])
            with progress(name):
                if name in _EMBEDDERS:
                    x = _EMBEDDERS[name](adjacency, dims[name], protocol.seed)
                else:
                    x = random_vectors(graph, dims[name], protocol.seed, steps)
                    notes.append(f"{name} is random vectors + {' + '.join(steps.steps(False))}.")
        times = [perf_counter() - start] * (name in dims)
        x = normalize(x) * ROW_LENGTH if labels.kind == "multi" else x
        predictor = scoring.predictor(classifier if name in dims else "logistic", x)
        methods[name] = _Method([predictor], times)

    rows = [row for share in scoring.splits for row in _score(methods, len(named), scoring, share)]
    for name, trainings in given.items():
        method = trainings.metadata.get("method", name)
        notes += [f"{name} is {method}."] * (method != name) + trainings.notes(name)
        notes += inputs.origin_notes(trainings, graph, f"The vectors of {name}")
    settings = {"classifier": classifier, "baselines": baselines, "baseline_dim": dims}
    metadata = {"vectors": {name: trainings.metadata for name, trainings in given.items()}}
    return Report("Comparison", rows, settings | scoring.settings, notes, metadata=metadata)


def _embedded(
    name: str, entry: Entry, classifier: str, scoring: Scoring, seconds: Mapping[str, float]
) -> _Method:
    start, times = perf_counter(), [seconds[name]] if name in seconds else []
    if inputs.is_method(entry):
        logger.info("Embedding with %s", name)
        entry = Trainings.of(entry(scoring.graph))
        times = [(perf_counter() - start) / len(entry.vectors)]
    trainings = Trainings.of(entry)
    sets = scoring.rows_of(trainings, f"The vectors of {name}")
    predictors = [scoring.predictor(classifier, x) for x in sets]
    times = list(trainings.seconds) or times
    return _Method(predictors, times, max(x.shape[1] for x in sets), trainings)


def _searched(name: str, search: PerSplit, classifier: str, scoring: Scoring) -> _Method:
    start, splits = perf_counter(), [split for group in scoring.splits.values() for split in group]
    found, choices = zip(*map(search.choose, splits), strict=True)
    seconds = (perf_counter() - start) / len(splits)
    counts = Counter(choices).most_common()
    listed = "; ".join(f"{choice} ({count(number, 'split')})" for choice, number in counts)
    scoring.notes.append(f"{name} was chosen for each split, without its test nodes: {listed}.")
    methods = [_embedded(name, each, classifier, scoring, {}) for each in found]
    own = dict(zip(map(id, splits), methods, strict=True))

    def predict(training: int, split: NodeSplit) -> Prediction:
        return own[id(split)].predictors[training](split)

    predictors: list[Predictor] = [partial(predict, i) for i in range(len(found[0].vectors))]
    return _Method(predictors, [seconds], max(each.dim for each in methods))


def _score(
    methods: dict[str, _Method], ours: int, scoring: Scoring, share: float | None
) -> list[Row]:
    """Returns a row for each method, and notes the baselines that beat the first ``ours``."""
    logger.info("Scoring%s", f" with {share:.0%} labelled" if share else "")
    rows = [scoring.run(name, method.predictors, share)[0] for name, method in methods.items()]
    for row in rows:
        if seconds := methods[row.name].seconds:
            row.runs["embed_seconds"] = list(map(float, seconds))
    kind = scoring.labels.kind
    metrics = [MAIN_METRIC[kind]] if kind == "numeric" else [MAIN_METRIC[kind], "macro_f1"]
    # A control that wins is named even if another baseline is better still.
    for names in [(*_EMBEDDERS, *_VOTERS), *zip(_CONTROLS)] * bool(ours):
        rivals = [row for row in rows[ours:] if row.name in names]
        scoring.notes += wins(rivals, rows[:ours], metrics)
    return rows


def _dimensions(dim: int, num_nodes: int, baselines: list[str]) -> dict[str, int]:
    """Returns the dimensions of each baseline that has any."""
    dims = {name: check_int("baseline_dim", dim) for name in baselines if name in _WITH_VECTORS}
    most = math.isqrt(MAX_EIGEN_WORK // num_nodes)
    for name in dims.keys() & {"SpectralClustering", "Modularity"}:
        dims[name] = min(dims[name], max(num_nodes // 4, 1))
        if dims[name] > most:
            raise InputError(
                f"{dims[name]} eigenvectors of {num_nodes:,} nodes would take too long. Set "
                f"baseline_dim to at most {most}, or leave out SpectralClustering and Modularity."
            )
    return dims


def _named(vectors: Mapping[str, Entry] | Entry | None, baselines: list[str]) -> dict[str, Entry]:
    if vectors is not None and not isinstance(vectors, Mapping):
        vectors = {Trainings.of(vectors).metadata.get("method", "vectors"): vectors}
    if not vectors and not baselines:
        raise InputError("There is nothing to compare. Give vectors or baselines.")
    if taken := [name for name in vectors or () if not isinstance(name, str) or name in baselines]:
        raise InputError(f"vectors has the name {taken[0]!r}. Use text that names no baseline.")
    return dict(vectors or {})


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
