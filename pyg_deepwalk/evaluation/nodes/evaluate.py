"""Node classification and regression."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.evaluation.inputs import (
    as_graph,
    as_labels,
    as_vectors,
    check_choices,
    check_unseen,
    metadata_of,
    origin_notes,
)
from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS, check_size, fit_predict
from pyg_deepwalk.evaluation.nodes.metrics import class_tables, node_metrics, top_labels
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit, Protocol
from pyg_deepwalk.evaluation.report import Report, Row
from pyg_deepwalk.evaluation.threads import map_threads

logger = logging.getLogger(__name__)

Predictor = Callable[[NodeSplit], np.ndarray]


class Outcome(NamedTuple):
    """What one predictor made of one split."""

    truth: np.ndarray
    guess: np.ndarray
    metrics: dict[str, float]
    seconds: float


def evaluate(
    vectors: Any,
    labels: Any,
    *,
    graph: Any = None,
    classifiers: Iterable[str] = ("logistic", "mlp"),
    part: str = "test",
    shares: Sequence[float] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    seed: int = 0,
) -> Report:
    """Scores how well the vectors predict the labels, by default on five stratified 80/20 splits.

    Args:
        vectors: An array, a tensor or ``Embeddings``.
        labels: ``Labels``, a ``Data``, or a ``y``: for each node a class, a 0/1 row, or a float.
        graph: The graph whose rows the labels follow. ``Embeddings`` line up with it by id.
        classifiers: Any of ``logistic``, ``mlp``, ``svm``, ``knn``, ``tree`` and ``forest``, or
            ``all``. For numbers each is its regression form, and ``logistic`` becomes ``ridge``.
        part: ``"validation"`` sets the first split's test nodes aside and splits the others again.
        shares: The shares of the labelled nodes to train on, for a curve.
        folds: The number of folds, for stratified cross-validation.
        repeats: How often to draw the splits: 5 by default, or once with ``folds``.
        seed: Fixes the splits and the models.
    """
    protocol = Protocol(part, shares, folds, repeats, seed)
    names = check_choices("classifiers", classifiers, CLASSIFIERS)
    if not names:
        raise InputError(f"classifiers is empty. Name any of {', '.join(CLASSIFIERS)}.")
    if graph is None and getattr(labels, "edge_index", None) is not None:
        graph = labels
    if graph is None:
        x = as_vectors(vectors)
        labels = as_labels(labels, len(x))
    else:
        graph = as_graph(graph)
        labels = as_labels(labels, graph.num_nodes)
        x = as_vectors(vectors, graph, labels.known)
    check_unseen(vectors, x, labels)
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
    notes = protocol.notes(labels) + origin_notes(vectors, graph)
    return Report(title, rows, settings, notes, tables, metadata_of(vectors))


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
