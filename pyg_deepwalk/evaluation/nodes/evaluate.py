"""Node classification and regression."""

from typing import Any

import numpy as np

from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource
from pyg_deepwalk.evaluation import inputs
from pyg_deepwalk.evaluation.inputs import Trainings, Vectors
from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS
from pyg_deepwalk.evaluation.nodes.metrics import class_tables
from pyg_deepwalk.evaluation.nodes.runs import Scoring
from pyg_deepwalk.evaluation.nodes.splits import Protocol
from pyg_deepwalk.evaluation.options import EVALUATE, EvaluateOptions
from pyg_deepwalk.evaluation.report import Report


@takes_options(*EVALUATE)
def evaluate(
    vectors: Vectors | Trainings,
    labels: LabelSource | None = None,
    *,
    graph: GraphSource | None = None,
    **options: Any,
) -> Report:
    """Scores how well the vectors predict the labels, on the given split or on random ones.

    The classifiers are these. Above its limit, each raises an error before anything is fitted.

    - ``logistic`` is logistic or ridge regression, on up to 10⁹ / classes training nodes.
    - ``mlp`` has 256 hidden units, and uses Adam, weight averaging and early stopping. It runs for
      at most 60 epochs and about 2,500 steps, which may be too few from 100,000 nodes on.
    - ``svm`` has an RBF kernel, or a linear one for multi-label data. It takes 40,000 nodes.
    - ``knn`` uses the 5 nearest neighbours by cosine similarity. It takes 250,000 nodes.
    - ``tree`` is one decision tree. It takes 250,000 nodes, and at most 10⁸ / classes.
    - ``forest`` has 100 trees, each on at most 20,000 nodes.

    Rows are scaled to equal length, except for trees. With 1,000 training nodes or more,
    ``logistic`` and ``svm`` standardise the columns instead, unless that is clearly worse. Their C
    is a power of ten. The report's ``chosen`` setting lists these choices.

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
    names = inputs.check_choices("classifiers", how.classifiers, CLASSIFIERS, required=True)
    trainings = Trainings.of(vectors)
    graph = inputs.graph_for(trainings.vectors[0], labels, graph)
    scoring = Scoring(graph, labels, protocol, names)
    graph, labels, sets = scoring.graph, scoring.labels, scoring.rows_of(trainings)
    rows, tables = [], dict[str, Any]()
    for classifier in names:
        name = classifier.replace("logistic", "ridge") if labels.kind == "numeric" else classifier
        predictors = [scoring.predictor(classifier, x) for x in sets]
        for share in scoring.splits:
            row, outcomes = scoring.run(name, predictors, share)
            del row.runs["fit_seconds"]
            rows.append(row)
        if labels.kind != "numeric":  # Pooled over the splits; in a curve, of the largest share.
            truth, guess = (np.concatenate([outcome[i] for outcome in outcomes]) for i in (0, 1))
            details = class_tables(truth, guess, labels.class_names)
            tables |= {f"{name}/{key}": table for key, table in details.items()}

    title = "Node regression" if labels.kind == "numeric" else "Node classification"
    settings = {"classifiers": names, **scoring.settings, "embedding_dim": sets[0].shape[1]}
    notes = scoring.notes + trainings.notes("Each row") + inputs.origin_notes(trainings, graph)
    return Report(title, rows, settings, notes, tables, trainings.metadata)
