"""Turns what users hand to a plot into checked arrays and reports."""

from typing import Any, NamedTuple, cast

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.types import StrPath, is_path
from pyg_deepwalk.evaluation.inputs import as_vectors, graph_for
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.readers.convert import as_source


class Nodes(NamedTuple):
    """Vectors, ids and labels in one row order."""

    x: np.ndarray
    ids: Any
    labels: Labels | None
    names: Any
    graph: Graph


def as_nodes(vectors: Any, labels: Any, graph: Any) -> Nodes:
    """Lines the vectors up with the graph and the labels, as ``evaluate`` does."""
    data = as_source(graph_for(vectors, labels, graph), labels)
    x = as_vectors(vectors, data.graph)
    return Nodes(x, data.graph.ids, data.labels, data.names, data.graph)


def as_report(report: Report | StrPath) -> Report:
    """Takes a ``Report``, or the JSON file that it saved."""
    return Report.load(report) if is_path(report) else cast(Report, report)
