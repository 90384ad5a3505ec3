"""Node classification and regression."""

import logging
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource, Matrix
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation import inputs
from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS, check_size, fit_predict
from pyg_deepwalk.evaluation.nodes.metrics import class_tables, node_metrics, top_labels
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit, Protocol
from pyg_deepwalk.evaluation.options import EVALUATE, EvaluateOptions
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.evaluation.rows import Row
from pyg_deepwalk.evaluation.threads import map_threads

logger = logging.getLogger(__name__)

Predictor = Callable[[NodeSplit], np.ndarray]


class Outcome(NamedTuple):
    """What one predictor made of one split."""

    truth: np.ndarray
    guess: np.ndarray
    metrics: dict[str, float]
    seconds: float


@takes_options(*EVALUATE)
def evaluate(
    vectors: Embeddings | Matrix,
    labels: LabelSource | None = None,
    *,
    graph: GraphSource | None = None,
    **options: Any,
) -> Report:
    """Scores how well the vectors predict the labels, by default on five stratified 80/20 splits.

    Args:
        vectors: ``Embeddings``, or an array or a tensor with one row for each node.
        labels: A file, a table or a mapping of ids and labels, as for ``read_labels``. Or in the
            order of the nodes: ``Labels``, a ``Data``, or a ``y`` that holds a class, a 0/1 row or
            a float for each node. By default, those of the graph.
        graph: Any graph source, as for ``embed``. ``Embeddings`` are matched to it by id.
        **options: Those of ``EVALUATE``.

    Returns:
        A report with a row for each classifier, and tables of the scores of each class.

    Example:
        >>> import networkx as nx
        >>> from pyg_deepwalk import embed
        >>> graph = nx.karate_club_graph()
        >>> clubs = nx.get_node_attributes(graph, "club")
        >>> report = evaluate(embed(graph, seed=0), clubs, classifiers=["logistic"])
        >>> report.scores["logistic/accuracy"] > 0.8
        True
    """
    how, protocol = split_options(options, EvaluateOptions, Protocol)
    names = inputs.check_choices("classifiers", how.classifiers, CLASSIFIERS)
    if not names:
        raise InputError(f"classifiers is empty. Name any of {', '.join(CLASSIFIERS)}.")
    graph = inputs.graph_for(vectors, labels, graph)
    if graph is None and labels is not None:
        x = inputs.as_vectors(vectors)
        labels = inputs.as_labels(labels, len(x))
    else:
        nodes = inputs.without_edges(vectors) if graph is None else graph
        graph, labels = inputs.labelled_source(nodes, labels)
        x = inputs.as_vectors(vectors, graph, labels.known)
    inputs.check_unseen(vectors, x, labels)
    splits = protocol.splits(labels)
    for name in names:
        check_size(name, splits)
    predictors = {name: vector_predictor(name, x, labels) for name in names}
    if labels.kind == "numeric":
        predictors = {name.replace("logistic", "ridge"): p for name, p in predictors.items()}

    rows: list[Row] = []
    tables: dict[str, Any] = {}
    for name, predictor in predictors.items():
        if len(predictors) > 1:
            logger.info("Fitting %s", name)
        for share, group in splits.items():
            outcomes = run_splits(name, predictor, labels, group)
            rows.append(Row.of(name, [outcome.metrics for outcome in outcomes], share))
        if labels.kind != "numeric":  # Pooled over the splits; in a curve, of the largest share.
            truth, guess = (np.concatenate([outcome[i] for outcome in outcomes]) for i in (0, 1))
            details = class_tables(truth, guess, labels.class_names)
            tables |= {f"{name}/{key}": table for key, table in details.items()}

    title = "Node regression" if labels.kind == "numeric" else "Node classification"
    settings = {"classifiers": names, **protocol.settings(labels), "embedding_dim": x.shape[1]}
    notes = protocol.notes(labels) + inputs.origin_notes(vectors, graph)
    return Report(title, rows, settings, notes, tables, inputs.metadata_of(vectors))


def vector_predictor(classifier: str, x: Any, labels: Labels, *, scale: bool = True) -> Predictor:
    """Returns the predictor that fits ``classifier`` on a split's training rows of ``x``."""
    return lambda split: fit_predict(
        classifier, x[split.train], labels.y[split.train], x[split.test], split.seed, scale=scale
    )


def run_splits(
    name: str, predictor: Predictor, labels: Labels, splits: list[NodeSplit]
) -> list[Outcome]:
    """Runs and scores a predictor on each split."""
    return map_threads(partial(_run, predictor, labels), splits, f"Fitting {name}")


def _run(predictor: Predictor, labels: Labels, split: NodeSplit) -> Outcome:
    start = perf_counter()
    guess, truth = predictor(split), labels.y[split.test]
    seconds = perf_counter() - start
    if labels.kind == "multi":
        guess = top_labels(guess, truth)
    return Outcome(truth, guess, node_metrics(truth, guess), seconds)
