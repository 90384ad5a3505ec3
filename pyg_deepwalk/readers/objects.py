"""Graphs that a library already holds: networkx and PyG."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy, ids_of, with_edge_index
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.reading import RawEdges, Reading, parse_weights


def read_networkx(graph: Any, name: str, options: ReadOptions, like: Reading | None) -> RawEdges:
    rows = {node: row for row, node in enumerate(graph)}
    listed = list(graph.edges(data=True))
    source, target = (np.array([rows[edge[i]] for edge in listed], np.int32) for i in (0, 1))
    edges = RawEdges(source, target, list(rows), directed=graph.is_directed())
    edges.two_way = np.full(len(listed), not edges.directed)
    present = {attribute: None for _, _, attributes in listed for attribute in attributes}
    wanted = options.weight_attribute(like and like.weight_column)
    if options.weight == "auto" and wanted not in present:
        wanted = "weight"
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
    """Takes a ``Data``'s direction as PyG does: it is directed unless every edge goes both ways."""
    data = with_edge_index(data)
    wanted = options.weight_attribute("edge_weight")
    weight = getattr(data, wanted, None) if wanted else None
    if weight is None and options.weight == "auto":
        wanted, weight = "weight", getattr(data, "weight", None)  # As from_networkx names it.
    if weight is not None:
        weight = as_numpy(weight)
        weight = weight[:, 0] if weight.shape[1:] == (1,) else weight
    ids = ids_of(data)
    size = data.num_nodes if ids is None or "num_nodes" in data or "x" in data else None
    graph = Graph.from_edge_index(data.edge_index, weight, num_nodes=size, ids=ids)
    if ids is not None and len(set(ids)) != len(ids):
        twice = Counter(ids).most_common(1)[0][0]
        raise InputError(
            f"node_ids holds {quote(twice)} more than once. Give each node its own id."
        )
    used = None if weight is None else wanted
    edges = RawEdges(graph.row, graph.col, graph.ids, graph.weight, used, not graph.is_undirected)
    edges.unused = [name for name in ("edge_weight", "edge_attr") if name in data and name != used]
    return edges
