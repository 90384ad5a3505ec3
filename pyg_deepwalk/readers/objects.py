"""Graphs that a library already holds: networkx and PyG."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy, weight_name, with_edge_index
from pyg_deepwalk.core.labels import Labels, masks_of
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.readers.edges import RawEdges, parse_weights
from pyg_deepwalk.readers.options import ReadOptions


def read_networkx(graph: Any, name: str, options: ReadOptions) -> RawEdges:
    rows = {node: row for row, node in enumerate(graph)}
    listed = list(graph.edges(data=True))
    source, target = (np.array([rows[edge[i]] for edge in listed], np.int32) for i in (0, 1))
    edges = RawEdges(source, target, list(rows), directed=graph.is_directed())
    edges.two_way = np.full(len(listed), not edges.directed)
    present = {attribute: None for _, _, attributes in listed for attribute in attributes}
    wanted = options.weight_attribute()
    found = [a for a in present if a == wanted] or [a for a in present if str(a).lower() == wanted]
    if found:
        default = graph.graph.get("edge_default", {}).get(found[0], 1)
        values = (attributes.get(found[0], default) for _, _, attributes in listed)
        texts = pa.array([str(v.item() + 0 if hasattr(v, "item") else v) for v in values])
        edges.weight = parse_weights(texts, lambda i: f"{name}, edge {quote(listed[i][:2])}")
        edges.weight_column = wanted
    edges.unused = [str(attribute) for attribute in present if attribute not in found[:1]]
    return edges


def check_one_graph(graphs: int, name: str) -> None:
    """Refuses a PyG dataset that does not hold exactly one graph."""
    if graphs != 1:
        raise InputError(f"{name} holds {graphs:,} graphs. Give one of them, such as dataset[0].")


def read_data(data: Any, options: ReadOptions) -> RawEdges:
    data = with_edge_index(data)
    used = weight_name(data, options.weight_attribute("auto"))
    graph = Graph.from_data(data, used)
    edges = edges_of(graph, used)
    edges.node_data = node_data(data, graph.num_nodes)
    edges.unused = [name for name in ("edge_weight", "edge_attr") if name in data and name != used]
    return edges


def edges_of(graph: Graph, weight_column: str | None) -> RawEdges:
    """Takes the direction as PyG does: a graph is directed unless every edge goes both ways."""
    weight = graph.weight if weight_column else None
    edges = RawEdges(graph.row, graph.col, graph.ids, weight, directed=not graph.is_undirected)
    edges.weight_column = None if weight is None else weight_column
    edges.node_type, edges.type_names = graph.node_type, graph.type_names
    return edges


def node_data(data: Any, num_nodes: int) -> dict[str, Any]:
    """Returns the ``labels``, ``features`` and ``split`` of a ``Data``, as fields of a source."""
    split = masks_of(data)
    by_node = "y" in data and as_numpy(data.y).shape[:1] == (num_nodes,)
    labels = Labels(as_numpy(data.y), split=split) if by_node else None
    features = partial(getattr, data, "x") if "x" in data else None
    return {"labels": labels, "features": features, "split": split}


def stated_size(attributes: dict[str, Any]) -> int | None:
    """Returns the number of nodes that the attributes of one node type show, if they show one."""
    if attributes.get("num_nodes") is not None:
        return int(attributes["num_nodes"])
    if sized := [name for name in ("x", "node_ids") if name in attributes]:
        return len(attributes[sized[0]])
    if not attributes:
        return None
    from torch_geometric.data import Data  # The usual cases above spare a file this slow import.

    with warnings.catch_warnings(action="ignore"):  # That it has to guess.
        return Data(**attributes).num_nodes
