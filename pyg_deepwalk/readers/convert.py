"""What a user passes as a graph and its labels, converted once at the public boundary."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import as_labels, with_split
from pyg_deepwalk.core.matching import in_row_order
from pyg_deepwalk.core.types import is_data, is_hetero, is_instance, is_path
from pyg_deepwalk.readers.objects import node_data
from pyg_deepwalk.readers.source import Source, load_source


def as_graph(source: Any) -> Graph:
    """Takes a ``Graph`` or ``Data`` as it is, with repeats and self-loops, and reads all else."""
    return Graph.from_data(source) if is_data(source) else load_source(source).graph


def as_source(source: Any, labels: Any = None) -> Source:
    """As :func:`as_graph`, with the features and masks, and with checked labels.

    Args:
        source: Any graph source.
        labels: Labels in row order or by id, or a PyG object that holds them. By default they are
            the source's own, but a ``Data`` gives its ``y`` only when it is passed here too. The
            user knows the rows of a ``Graph`` or ``Data``, so a Series follows them by position,
            unless its index holds the ids.
    """
    by_position = is_data(source) or isinstance(source, Graph)
    if is_data(source):
        graph = Graph.from_data(source)
        own: dict[str, Any] = node_data(source, graph.num_nodes) | {"labels": None}
        source = replace(load_source(graph), **own)
    if holds_graph(labels) and not is_data(labels):
        labels = None if labels is source else load_source(labels).labels
    by_id = has_ids(labels) or (is_instance(labels, "pandas", "Series") and not by_position)
    data = load_source(source, labels=labels if by_id else None)
    if (labels := data.labels if by_id or labels is None else labels) is None:
        return data
    labels = as_labels(in_row_order(labels, data.graph.ids, "labels"), data.graph.num_nodes)
    return replace(data, labels=with_split(labels, data.split, data.labels and data.labels.split))


def holds_graph(labels: Any) -> bool:
    """Whether labels come in a PyG object that has their graph too."""
    is_dataset = is_instance(labels, "torch_geometric.data", "Dataset")
    return is_dataset or is_hetero(labels) or (is_data(labels) and labels.num_edges > 0)


def has_ids(labels: Any) -> bool:
    """Whether labels are a table to join by id, as opposed to rows in the graph's order."""
    if is_instance(labels, "pandas", "DataFrame"):  # Or else it is a 0/1 column for each class.
        return labels.shape[1] > 1 and not labels.isin([0, 1]).all(axis=None)
    return is_path(labels) or isinstance(labels, Mapping)
