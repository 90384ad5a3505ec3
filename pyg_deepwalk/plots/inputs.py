"""Turns what users hand to a plot into checked arrays and reports."""

from typing import Any, NamedTuple, cast

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels, as_labels
from pyg_deepwalk.core.types import StrPath, is_path
from pyg_deepwalk.evaluation.inputs import as_vectors, graph_for, linked_vectors
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.readers.convert import as_source


class Nodes(NamedTuple):
    """Vectors, ids and labels in one row order."""

    x: np.ndarray
    ids: Any
    labels: Labels | None
    names: Any = None
    graph: Graph | None = None


def as_nodes(vectors: Any, labels: Any, graph: Any) -> Nodes:
    """Lines the vectors up with the graph and the labels, as ``evaluate`` does."""
    if (graph := graph_for(vectors, labels, graph)) is not None:
        data = as_source(graph, labels)
        x = linked_vectors(vectors, data.graph)
        return Nodes(x, data.graph.ids, data.labels, data.names, data.graph)
    # With no labels to match, any order will do.
    x = as_vectors(getattr(vectors, "vectors", vectors) if labels is None else vectors)
    ids = getattr(vectors, "ids", range(len(x)))
    return Nodes(x, ids, None if labels is None else as_labels(labels, len(x)))


def as_report(report: Report | StrPath) -> Report:
    """Takes a ``Report``, or the JSON file that it saved."""
    return Report.load(report) if is_path(report) else cast(Report, report)
