"""Turns what users hand to a plot into checked arrays and reports."""

import numpy as np

from pyg_deepwalk.core.types import GraphSource, LabelSource, StrPath
from pyg_deepwalk.evaluation.inputs import Vectors, as_vectors, graph_for
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.readers.convert import as_source
from pyg_deepwalk.readers.source import Source


def as_nodes(
    vectors: Vectors, labels: LabelSource | None, graph: GraphSource | None
) -> tuple[np.ndarray, Source]:
    """Lines the vectors up with the graph and the labels, as ``evaluate`` does."""
    data = as_source(graph_for(vectors, labels, graph), labels)
    return as_vectors(vectors, data.graph), data


def as_report(report: Report | StrPath) -> Report:
    """Takes a ``Report``, or the JSON file that it saved."""
    return report if isinstance(report, Report) else Report.load(report)
