"""Node classification and regression."""

import logging
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import as_labels
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource, Matrix
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation import inputs
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS, check_size
from pyg_deepwalk.evaluation.nodes.metrics import class_tables
from pyg_deepwalk.evaluation.nodes.runs import record_choices, run_splits, vector_predictor
from pyg_deepwalk.evaluation.nodes.splits import Protocol
from pyg_deepwalk.evaluation.nodes.twins import find_twins
from pyg_deepwalk.evaluation.options import EVALUATE, EvaluateOptions
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.evaluation.rows import Row

logger = logging.getLogger(__name__)


@takes_options(*EVALUATE)
def evaluate(
    vectors: Embeddings | Matrix | Trainings,
    labels: LabelSource | None = None,
    *,
    graph: GraphSource | None = None,
    **options: Any,
) -> Report:
    """Scores how well the vectors predict the labels, on the given split or on random ones.

    Args:
        vectors: ``Embeddings``, or an array or a tensor with one row for each node. For
            ``Trainings``, the mean and the standard deviation are over its sets of vectors.
        labels: A file, a table or a mapping of ids and labels, as for ``read_labels``. Or in the
            order of the nodes: ``Labels``, a ``Data``, or a ``y`` that holds a class, a 0/1 row or
            a float for each node. By default, those of the graph.
        graph: Any graph source, as for ``embed``. ``Embeddings`` are matched to it by id. The
            masks of a ``Data``, here or as ``labels``, are the split.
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
    trainings = Trainings.of(vectors)
    first = trainings.vectors[0]
    graph = inputs.graph_for(first, labels, graph)
    if graph is None and labels is not None:
        sets = [inputs.as_vectors(each) for each in trainings.vectors]
        if len({len(x) for x in sets}) > 1:
            raise InputError(
                "The trainings have unequal numbers of rows. Give graph to match them."
            )
        labels = as_labels(labels, len(sets[0]))
    else:
        nodes = inputs.without_edges(first) if graph is None else graph
        graph, labels = inputs.labelled_source(nodes, labels)
        sets = [inputs.as_vectors(each, graph, labels.known) for each in trainings.vectors]
    for each, x in zip(trainings.vectors, sets, strict=True):
        inputs.check_unseen(each, x, labels, graph)
    splits = protocol.splits(labels)
    for name in names:
        check_size(name, splits, labels)
    twins, twin_notes = find_twins(graph, labels)

    rows: list[Row] = []
    tables: dict[str, Any] = {}
    chosen: dict[str, list[str]] = {}
    for classifier in names:
        name = classifier.replace("logistic", "ridge") if labels.kind == "numeric" else classifier
        if len(names) > 1:
            logger.info("Fitting %s", name)
        predictors = [vector_predictor(classifier, x, labels) for x in sets]
        for share, group in splits.items():
            row, outcomes = run_splits(name, predictors, labels, group, share, twins)
            del row.runs["fit_seconds"]
            rows.append(row)
            record_choices(chosen, name, outcomes)
        if labels.kind != "numeric":  # Pooled over the splits; in a curve, of the largest share.
            truth, guess = (np.concatenate([outcome[i] for outcome in outcomes]) for i in (0, 1))
            details = class_tables(truth, guess, labels.class_names)
            tables |= {f"{name}/{key}": table for key, table in details.items()}

    title = "Node regression" if labels.kind == "numeric" else "Node classification"
    settings = {"classifiers": names, "chosen": chosen or None, **protocol.settings(labels)}
    settings["embedding_dim"] = sets[0].shape[1]
    notes = protocol.notes(labels) + trainings.notes("Each row") + twin_notes
    notes += inputs.origin_notes(first, graph)
    return Report(title, rows, settings, notes, tables, trainings.metadata)
